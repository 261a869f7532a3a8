"""Measuring algorithms on held-out rows: splits, metrics, cross-validation and tuning."""
