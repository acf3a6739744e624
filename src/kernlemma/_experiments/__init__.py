"""Experiments in float64: Section 5 of the paper, and users' own tables."""
