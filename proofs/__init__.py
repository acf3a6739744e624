"""Statements that SymPy settles exactly."""
