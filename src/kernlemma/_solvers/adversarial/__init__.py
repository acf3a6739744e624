"""Estimators that minimise a worst case."""
