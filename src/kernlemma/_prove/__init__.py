"""Tactics, which propose proofs to the checker. Importing the package fills their table."""

from . import analysis, cones, instances, limits, products, structure, theorems

__all__ = ["analysis", "cones", "instances", "limits", "products", "structure", "theorems"]
