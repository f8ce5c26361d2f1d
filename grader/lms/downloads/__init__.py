"""Tells from a platform's bulk download who handed in which files."""
