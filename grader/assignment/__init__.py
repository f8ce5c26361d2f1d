"""An assignment: its file, the catalogue, overrides, and what an exercise depends on."""
