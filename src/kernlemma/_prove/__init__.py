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
    spectra,
    squares,
    structure,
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
    "spectra",
    "squares",
    "structure",
    "theorems",
]
