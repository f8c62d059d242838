"""Significance tests, corrections, intervals and rank correlation."""
