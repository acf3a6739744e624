"""Tactics, which propose proofs to the checker. Importing the package fills their table."""

from . import (
    calculus,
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
    "calculus",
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
