"""Estimators: any method is right whose results land where they should, in most runs."""
