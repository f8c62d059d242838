"""Profiling, cleaning, splits, cross-validation and query by example."""
