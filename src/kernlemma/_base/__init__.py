"""Arithmetic, typed mathematics and worker processes."""
