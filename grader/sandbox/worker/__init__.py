"""What runs in the same process as a student's code. The judge trusts none of it."""
