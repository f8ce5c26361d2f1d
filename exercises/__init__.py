"""The built-in catalogue: one module per topic."""
