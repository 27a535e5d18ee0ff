"""Matrices too large for one answer, computed in blocks, here or on a Dask cluster."""
