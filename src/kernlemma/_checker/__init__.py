"""The checker: only what it has replayed is `proved`, or `refuted` with a certificate.

It imports neither SymPy nor any tactic. Importing the package fills the tables of rules.
"""

from . import (
    abstraction,
    boxes,
    classical,
    convergence,
    coordinates,
    derivatives,
    expectations,
    finite,
    folds,
    inequalities,
    integrals,
    laws,
    logic,
    matrices,
    matrix_laws,
    matrix_sums,
    matrix_theorems,
    openings,
    orders,
    recursion,
    sums,
    theorems,
)

__all__ = [
    "abstraction",
    "boxes",
    "classical",
    "convergence",
    "coordinates",
    "derivatives",
    "expectations",
    "finite",
    "folds",
    "inequalities",
    "integrals",
    "laws",
    "logic",
    "matrices",
    "matrix_laws",
    "matrix_sums",
    "matrix_theorems",
    "openings",
    "orders",
    "recursion",
    "sums",
    "theorems",
]
