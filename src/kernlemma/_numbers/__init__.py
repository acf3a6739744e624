"""Exact, ball and interval arithmetic, on python-flint alone."""
