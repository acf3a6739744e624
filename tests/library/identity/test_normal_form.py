"""A wrong rewriting would prove false statements, so each is compared with mpmath's values."""

import mpmath
import pytest
import sympy as sp

from kernlemma._measure.identity.normal import _DEFINITIONS, Normaliser
from kernlemma._measure.identity.trees import node

x, y = sp.symbols("x y", real=True)
GRID = [sp.Rational(k, 7) for k in (-29, -13, -9, -3, -1, 0, 2, 5, 8, 12, 31)]
REGIONS = {
    "any sign": GRID,
    "positive": [v for v in GRID if v > 0],
    "negative": [v for v in GRID if v < 0],
    "not positive": [v for v in GRID if v <= 0],
    "not zero": [v for v in GRID if v],
    "small": [v for v in GRID if abs(v) < 1],
}
TREES = [
    *(node(function, x) for function in _DEFINITIONS),
    node(sp.Abs, x**3 - x),
    node(sp.Abs, x),
    node(sp.Pow, x**2, sp.S.Half),
    node(sp.Pow, x**3 - x**2, sp.Rational(3, 2)),
    node(sp.Pow, x**2, y),
    node(sp.log, 12 * x**2 / 5),
    node(sp.log, x**2 - x),
    node(sp.exp, y * x + 3 * node(sp.log, x**2)),
    node(sp.Max, x, x**2 - 1),
    node(sp.Min, x, -x, y),
    node(sp.sign, x),
    node(sp.asin, node(sp.sin, x)),
    node(sp.acos, node(sp.cos, x)),
    node(sp.atan, node(sp.tan, x)),
    node(sp.erfc, -x),
    node(sp.gamma, x + 3),
    node(sp.gamma, x - 2),
]


def real_values(tree, points):
    function = sp.lambdify([x, y], tree, [{"ceiling": mpmath.ceil}, "mpmath"])
    values = {}
    for point in points:
        try:
            value = function(mpmath.mpf(point.p) / point.q, mpmath.mpf(3) / 5)
        except (ZeroDivisionError, ValueError):
            continue
        if not isinstance(value, mpmath.mpc) and mpmath.isfinite(value):
            values[point] = value
    return values


@pytest.mark.parametrize("tree", TREES, ids=str)
def test_a_rewriting_keeps_the_values(tree):
    compared = 0
    with mpmath.workdps(40):
        for points in REGIONS.values():
            before = real_values(tree, points)
            if not before:
                continue

            def signs(part, defined=before):
                return frozenset(int(mpmath.sign(v)) for v in real_values(part, defined).values())

            after = real_values(Normaliser(signs)(tree), before)
            assert after.keys() == before.keys()
            assert all(abs(after[p] - before[p]) < 1e-30 for p in before)
            compared += len(before)
    assert compared > 5
