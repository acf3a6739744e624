"""Tactics, which propose proofs to the checker. Importing the package fills their table."""

from . import analysis, cones, instances, products, structure

__all__ = ["analysis", "cones", "instances", "products", "structure"]
