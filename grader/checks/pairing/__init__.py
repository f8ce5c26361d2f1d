"""Paired tests: the code under test and a right answer, on the same random numbers."""
