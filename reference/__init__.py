"""Readable implementations of every sampler and model in the catalogue."""
