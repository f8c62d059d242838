"""Validation, pooling, agreement, reusability and fusion."""
