"""Finds the code that submissions share. It never runs any, and has no part in a grade."""
