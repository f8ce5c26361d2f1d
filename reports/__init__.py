"""The result records, and every rendering of them."""
