"""Readable implementations of every sampler and model in the catalogue.

Samplers are built from `rng.random` alone and return one draw per row. Exponential and gamma laws
take a rate, normal laws a standard deviation. Log-likelihoods are totals, with every constant.
"""
