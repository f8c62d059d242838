"""Spreading work over Dask workers."""
