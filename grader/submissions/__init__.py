"""Files in, source out. Nothing here runs a student's code."""
