"""Arrays in, evidence out. Nothing here knows of students or exercises."""
