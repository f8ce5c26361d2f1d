"""The HTML pages: their templates, and what is worked out for them."""
