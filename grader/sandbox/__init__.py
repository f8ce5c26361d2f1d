"""Calls a function somewhere else, and brings back plain data."""
