"""Shows that the checks accept right answers and reject wrong ones."""
