"""Confusion matrices, thresholds, and ROC and PR curves of classifiers."""
