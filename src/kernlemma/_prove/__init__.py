"""Tactics, which propose proofs to the checker. Importing the package fills their table."""

from . import (
    calculus,
    cones,
    instances,
    limits,
    matrices,
    pieces,
    probability,
    products,
    recursion,
    squares,
    structure,
    sums,
    tangents,
    theorems,
)

__all__ = [
    "calculus",
    "cones",
    "instances",
    "limits",
    "matrices",
    "pieces",
    "probability",
    "products",
    "recursion",
    "squares",
    "structure",
    "sums",
    "tangents",
    "theorems",
]
