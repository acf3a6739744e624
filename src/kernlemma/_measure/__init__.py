"""Checks: each turns a statement into a result."""
