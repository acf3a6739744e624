"""Tactics for integrals, derivatives and unknown functions."""

from . import (
    alignment,
    comparisons,
    convergence,
    derivatives,
    exchanges,
    logarithms,
    taylor,
    values,
)

__all__ = [
    "alignment",
    "comparisons",
    "convergence",
    "derivatives",
    "exchanges",
    "logarithms",
    "taylor",
    "values",
]
