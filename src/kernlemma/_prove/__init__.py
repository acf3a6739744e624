"""Tactics, which propose proofs to the checker. Importing the package fills their table."""

from . import (
    cones,
    gram,
    instances,
    limits,
    matrices,
    norms,
    pieces,
    probability,
    products,
    recursion,
    spectra,
    squares,
    structure,
    sums,
    theorems,
)

__all__ = [
    "cones",
    "gram",
    "instances",
    "limits",
    "matrices",
    "norms",
    "pieces",
    "probability",
    "products",
    "recursion",
    "spectra",
    "squares",
    "structure",
    "sums",
    "theorems",
]
