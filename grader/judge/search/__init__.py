"""Finds a student's answers by what their functions do, whatever they are called."""
