"""The statement language: trees, their operators, and how they are read, printed and evaluated.

Importing the package fills the table of operators.
"""

from . import (
    arithmetic,
    calculus,
    functions,
    integrals,
    interpolants,
    logic,
    matrices,
    probability,
    sequences,
)

__all__ = [
    "arithmetic",
    "calculus",
    "functions",
    "integrals",
    "interpolants",
    "logic",
    "matrices",
    "probability",
    "sequences",
]
