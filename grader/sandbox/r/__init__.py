"""Workers for R: the `.R` files are the worker, and the rest hosts it and translates for it."""
