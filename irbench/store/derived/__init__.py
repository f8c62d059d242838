"""Judged runs and scores: what can be deleted at any time, and is made again."""
