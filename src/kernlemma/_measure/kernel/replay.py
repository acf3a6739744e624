"""Check a kernel's certificate again, from its text and with no search.

| `proof["rule"]` | what is checked |
|---|---|
| `negative-form` | the `points` meet the assumptions, and Σ wᵢwⱼK(xᵢ, xⱼ) < 0 for the `weights` |
| `asymmetry` | the two `points` meet the assumptions, and K(x, z) != K(z, x) |
| `negative-transform`, `oscillating-transform` | Bochner's condition fails: see `fourier` |
| any other | it is the rule of that name in `rules`, and `from` proves what that asks for |

A point's coordinates beyond those listed are 0.
"""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import flint
import numpy as np
import sympy as sp

from ..._base.arithmetic import Balls
from ..._base.errors import Inconclusive, InputError, Undecided
from ..._numbers.refine import MOST_DIGITS, refine
from ..._rkhs.families import written_out
from ..._rkhs.formulas import exact
from ..._rkhs.kernel import Kernel, checked_dimension
from ..._rkhs.points import Coordinates
from ..._rkhs.variables import ATOMS, distances, index_of, on_diagonal, with_distances
from . import fourier
from .domain import Domain
from .forms import Matrices, quadratic_form
from .monotone import value_at_zero
from .rules import follow
from .shapes import S

RULES = ("kernel-rules",)
_STATEMENT = re.compile(r"\s*is_kernel\((.*),\s*([0-9]{1,9})\s*\)\s*", re.DOTALL)


def replay(certificate: Mapping[str, Any]) -> tuple[str, ...]:
    """The procedures that the verdict trusts. Raises `ValueError` if it does not follow."""
    try:
        found = _STATEMENT.fullmatch(certificate["statement"])
        if not found or certificate.get("let"):
            raise ValueError("the statement is not is_kernel(FORMULA, DIMENSION), with no `let`")
        domain = Domain(certificate.get("assume", ()), checked_dimension(int(found[2])))
        return follows(Kernel(found[1]), domain, certificate["verdict"], certificate["proof"])
    except (InputError, Inconclusive, Undecided) as error:
        raise ValueError(str(error)) from None
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"the certificate is malformed: {error!r}") from None


def follows(
    kernel: Kernel, domain: Domain, verdict: str, proof: Mapping[str, Any]
) -> tuple[str, ...]:
    if verdict == "proved":
        _points([proof["example"]], kernel, domain)  # so that no proof is of an empty domain
        if not follow(kernel, domain, proof):
            raise ValueError(f"the proof by {proof['rule']} does not go through")
        return RULES
    if verdict != "refuted":
        raise ValueError(f"a certificate is for proved or refuted, not {verdict!r}")
    if proof["rule"] in ("negative-form", "asymmetry"):
        return _on_points(kernel, domain, proof)
    if not fourier.refutes(kernel, domain, proof):
        raise ValueError(f"{proof['rule']} does not show that the transform is negative")
    return RULES


def _points(rows: list[list[str]], kernel: Kernel, domain: Domain) -> Coordinates:
    names = kernel._formula.free_symbols.union(*(g.free_symbols for g in kernel._radicands))
    width = max(domain.width, *map(len, rows), *(index_of(n) + 1 for n in names - set(ATOMS)), 1)
    if width > domain.dimension:
        raise ValueError(f"a point has more than {domain.dimension} coordinates")
    read = cache(exact)
    points = [(*map(read, row), *[read("0")] * (width - len(row))) for row in rows]
    coordinates = Coordinates.exactly(points)
    if not domain.contains(coordinates).all():
        raise ValueError("a point does not meet the assumptions")
    return coordinates


def _on_points(kernel: Kernel, domain: Domain, proof: Mapping[str, Any]) -> tuple[str, ...]:
    points = _points(proof["points"], kernel, domain)
    diagonal, is_limit = _diagonal(with_distances(kernel._formula, domain.dimension))
    matrices = Matrices(kernel, domain.dimension, diagonal)

    def attempt() -> None:
        balls = Balls(flint.ctx.dps)
        matrix = matrices(points, balls)
        if proof["rule"] == "asymmetry":
            value = -abs(matrix[0, 1] - matrix[1, 0])
        else:
            weights = [exact(weight) for weight in proof["weights"]]
            if len(weights) != len(matrix):
                raise ValueError("there are not as many weights as points")
            value = quadratic_form(matrix, np.ravel(balls.array(weights)), balls)
        if value >= 0:
            raise ValueError(f"the points show no {proof['rule'].replace('-', ' ')}")
        if not value < 0:
            raise Undecided("the sign is not settled, or the formula is undefined at the points")

    refine(attempt, MOST_DIGITS)
    return RULES if is_limit else ()


def _diagonal(formula: sp.Expr) -> tuple[sp.Expr, bool]:
    """K(x, x), and whether substitution alone does not give it."""
    tree = formula
    for distance in distances(formula):
        if (tree := value_at_zero(tree.xreplace({distance: S}))) is None:
            raise ValueError("the formula's limit at x = z could not be checked")
    return written_out(tree := on_diagonal(tree)), tree != on_diagonal(formula)
