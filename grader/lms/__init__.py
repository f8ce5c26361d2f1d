"""Learning platforms: their downloads, rosters and gradebooks, and the tables that hold them."""
