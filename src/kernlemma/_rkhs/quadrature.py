"""Gauss rules and exact moments for the unit sphere, the unit ball and the standard normal law."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from math import prod

import flint
import mpmath
from mpmath import mpf

from .formulas import exact

SHAPES = ("sphere", "ball", "gaussian")

Rule = list[tuple[tuple[Fraction, ...], Fraction]]


def moment(shape: str, dimension: int, coordinates: Sequence[int]) -> Fraction:
    """The mean of the product of the listed coordinates."""
    powers, degree = Counter(coordinates).values(), len(coordinates)
    if any(power % 2 for power in powers):
        return Fraction(0)
    normal = Fraction(prod(prod(range(1, power, 2)) for power in powers))
    if shape == "gaussian":
        return normal
    # The ball is the shadow of the sphere two dimensions up.
    first = dimension + 2 * (shape == "ball")
    return normal / prod(range(first, first + degree, 2))


def rule_size(shape: str, dimension: int, order: int) -> int:
    return 2 * order ** (dimension - 1) if shape == "sphere" else order**dimension


@lru_cache(maxsize=64)
def rule(
    shape: str, dimension: int, order: int, digits: int, cuts: tuple[Fraction, ...] = ()
) -> Rule:
    """Nodes and weights, rounded to `digits`, for the mean of polynomials below degree 2·order.

    With `cuts`, the ball is the interval [-1, 1], and each part of it gets a rule of its own.
    """
    if cuts:
        return [
            ((a + (b - a) * (1 + node) / 2,), weight * (b - a) / 2)
            for a, b in pairwise([Fraction(-1), *cuts, Fraction(1)])
            for (node,), weight in rule(shape, 1, order, digits)
        ]
    with mpmath.workdps(digits + 10):
        return [
            (tuple(map(exact, node)), exact(weight))
            for node, weight in _rule(shape, dimension, order)
        ]


def _rule(shape: str, dimension: int, order: int) -> list[tuple[tuple[mpf, ...], mpf]]:
    if dimension == 0:
        return [((), mpf(1))]
    if shape == "sphere" and dimension == 1:
        return [((mpf(side),), mpf(0.5)) for side in (-1, 1)]
    if shape == "ball" and dimension == 1:
        with flint.ctx.workprec(mpmath.mp.prec + 20):  # far quicker than mpmath's eigenvalues
            roots = [flint.arb.legendre_p_root(order, k, weight=True) for k in range(order)]
        return [((mpf(node),), mpf(weight) / 2) for node, weight in roots]
    if shape == "gaussian":
        nodes, weights = mpmath.gauss_quadrature(order, "hermite")
        slices = [(mpmath.sqrt(2) * node, mpf(1)) for node in nodes]
    else:
        # The first coordinate has density (1 - t²)^power; the rest is a smaller ball or sphere.
        power = mpf(dimension - (3 if shape == "sphere" else 1)) / 2
        kind = "chebyshev1" if power < 0 else "jacobi"
        nodes, weights = mpmath.gauss_quadrature(order, kind, power, power)
        slices = [(node, mpmath.sqrt(1 - node**2)) for node in nodes]
    total, smaller = mpmath.fsum(weights), _rule(shape, dimension - 1, order)
    return [
        ((first, *(radius * other for other in rest)), weight * share / total)
        for (first, radius), weight in zip(slices, weights, strict=True)
        for rest, share in smaller
    ]
