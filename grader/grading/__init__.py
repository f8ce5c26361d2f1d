"""A whole class: whose work is whose, what is left to judge, and what has moved since."""
