"""Kernels, and the functions that they span."""
