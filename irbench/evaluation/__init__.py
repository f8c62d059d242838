"""Scoring runs: sources, results and curves."""
