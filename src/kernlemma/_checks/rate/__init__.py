"""Statements of the form error = O(bound)."""
