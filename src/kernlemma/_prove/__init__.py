"""Tactics, which propose proofs to the checker. Importing the package fills their table."""

from . import (
    cones,
    instances,
    limits,
    matrices,
    pieces,
    probability,
    products,
    squares,
    structure,
    theorems,
)

__all__ = [
    "cones",
    "instances",
    "limits",
    "matrices",
    "pieces",
    "probability",
    "products",
    "squares",
    "structure",
    "theorems",
]
