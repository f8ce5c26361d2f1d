"""Autograders for Gradescope, PrairieLearn and Classroom 50: their making and running."""
