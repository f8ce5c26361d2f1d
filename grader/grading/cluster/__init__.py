"""Grading on a Dask cluster, whose workers share no disk with this machine."""
