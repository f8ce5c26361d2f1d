"""Finds a student's answers and judges them: for a class, a self-check or an audit."""
