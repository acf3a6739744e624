"""Statements that the high-precision solvers measure."""
