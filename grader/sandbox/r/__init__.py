"""Workers for R: the `.R` files are the worker, and the rest starts it and translates for it."""
