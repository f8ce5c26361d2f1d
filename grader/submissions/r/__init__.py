"""R code in, the program of one function out. R itself is never run here."""
