"""Kernel regression in float64, and the paper's experiments with it."""
