"""Assignments, classes and the runs that grade them."""
