"""A kernel's derivatives, all taken by SymPy."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import sympy as sp

from .._base.errors import InputError
from .families import written_out
from .profiles import NOT_FINITE, profile_derivative
from .variables import (
    ATOMS,
    DIST2,
    DOT,
    DOT_XX,
    DOT_ZZ,
    at,
    coordinate,
    distances,
    index_of,
    on_diagonal,
    with_distances,
)

# A partial derivative, as the coordinates differentiated: (0, 0, 1) is ∂³/∂x1²∂x2.
Partial = tuple[int, ...]


def coincidences(formula: sp.Expr, points: Sequence[tuple[Any, ...]]) -> np.ndarray:
    """For each pair of exact points, a bit for each of the formula's distances that is 0."""
    origin = [sp.Dummy(real=True) for _ in points[0]]
    bits = np.zeros((len(points), len(points)), dtype=np.int64)
    for bit, distance in enumerate(distances(with_distances(formula, len(origin)))):
        numbering: dict[tuple[Any, ...], int] = {}
        images = (tuple(at(gap, p, origin) for gap in distance.args) or p for p in points)
        labels = np.array([numbering.setdefault(image, len(numbering)) for image in images])
        bits = bits if bit < 62 else bits.astype(object)
        bits += (labels[:, None] == labels).astype(bits.dtype) << bit
    return bits


@cache
def near_coincidence(formula: sp.Expr, dimension: int, partial: Partial, same: int) -> sp.Expr:
    """Where a distance is 0 only the first terms in it count, and they are found as limits."""
    formula = with_distances(formula, dimension)
    for bit, distance in enumerate(distances(formula)):
        if same & (1 | 1 << bit):
            order = sum(_moves(distance, j) for j in partial)
            terms = [profile_derivative(formula, distance, k) for k in range((order + 3) // 2)]
            formula = sp.Add(*(t * distance**k / sp.factorial(k) for k, t in enumerate(terms)))
    return formula


@cache
def derivative(formula: sp.Expr, dimension: int, dx: Partial, dz: Partial, same: int) -> sp.Expr:
    """∂^dx ∂^dz K, away from kinks. `same` is from `coincidences`; its first bit means x = z."""
    formula = near_coincidence(formula, dimension, dx + dz, same)
    tree = formula if formula.has(*NOT_FINITE) else differentiated(formula, dx, dz)
    tree = on_diagonal(tree) if same & 1 else tree
    if tree.has(*NOT_FINITE, sp.I):
        if not dx + dz:
            raise InputError("the kernel has no finite value at x = z")
        raise InputError(
            f"the kernel is not smooth enough: it is not differentiable to order {len(dx + dz)} "
            "at x = z"
        )
    return written_out(tree)


def _moves(distance: sp.Expr, index: int) -> bool:
    names = distance.free_symbols
    return not names.isdisjoint(ATOMS) or index in map(index_of, names)


@cache
def differentiated(formula: sp.Expr, dx: Partial, dz: Partial) -> sp.Expr:
    """By the chain rule, with the distance and the inner products kept whole."""
    if not dx and not dz:
        return formula
    inner = differentiated(formula, dx, dz[:-1]) if dz else differentiated(formula, dx[:-1], dz)
    x, z, u = (coordinate(letter, (dz or dx)[-1]) for letter in "xzu")
    if dz:
        rates = {z: 1, u: -1, DIST2: -2 * u, DOT: x, DOT_ZZ: 2 * z}
    else:
        rates = {x: 1, u: 1, DIST2: 2 * u, DOT: z, DOT_XX: 2 * x}
    return sp.Add(*(inner.diff(name) * rate for name, rate in rates.items()))
