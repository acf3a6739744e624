"""Two samples at ±h with labels m ∓ d, and the fits that their conditions define.

The paper's r is 2h. Positions are t = x/h, so that the segment is −1 ≤ t ≤ 1.
"""

from functools import cache
from typing import Any

import sympy as sp
from sympy import Matrix, oo

import kernlemma as kl

t, m, d = sp.symbols("t m d", real=True)
h, mu = sp.symbols("h mu", positive=True)
GAUSSIAN = kl.Kernel("gaussian(gamma=1/2)")
PAPERS_LABELS = {m: 0, d: 1}
TRUTH = m + d * t


@cache
def cubic() -> sp.Expr:
    """The cubic that meets both labels with zero slope."""
    unknowns = sp.symbols("c0:4")
    g = sp.Add(*(c * t**k for k, c in enumerate(unknowns)))
    conditions = [(g - TRUTH).subs(t, end) for end in (-1, 1)]
    conditions += [g.diff(t).subs(t, end) for end in (-1, 1)]
    return sp.collect(g.subs(sp.solve(conditions, unknowns)), d)


def mean(f: sp.Expr) -> sp.Expr:
    return sp.factor(sp.integrate(sp.expand(f), (t, -1, 1)) / 2)


@cache
def gaussian_fit(mu: Any) -> tuple[sp.Expr, sp.Expr]:
    """The Gaussian kernel's g_μ and its squared norm; μ = 0 gives g₀, and μ = ∞ gives f̂₀.

    It meets the labels, and minimises the mean squared slope at the samples plus μ‖f‖².
    """
    basis = [(x, dx) for dx in ([()] if mu is oo else [(), (0,)]) for x in (-h, h)]
    q = sp.Dummy(positive=True)
    gram = Matrix([[GAUSSIAN(x, z, dx=dx, dz=dz) for z, dz in basis] for x, dx in basis])
    penalty = sp.diag(*(2 * mu if dx else 0 for _, dx in basis))
    targets = Matrix([0 if dx else TRUTH.subs(t, x / h) for x, dx in basis])
    system = (gram + penalty).subs(GAUSSIAN(-h, h), q)
    (solved,) = sp.linsolve((system, targets))
    weights = Matrix(solved).applyfunc(sp.factor).subs(q, GAUSSIAN(-h, h))
    function = weights.dot(Matrix([GAUSSIAN(x, h * t, dx=dx) for x, dx in basis]))
    return function, weights.dot(gram * weights)


def leading(f: sp.Expr, order: int) -> sp.Expr:
    """f up to and including h^order, as the samples close in."""
    top, bottom = sp.fraction(sp.together(f))
    # Both are sums of exponentials of polynomials, so their Taylor polynomials are exact.
    depth = order + 2
    while not _taylor(bottom, depth):
        depth += 4
    shift = min(power for (power,) in sp.Poly(_taylor(bottom, depth), h).monoms())
    top, bottom = (_taylor(part, order + 2 * shift) for part in (top, bottom))
    inverse = sp.series(h**shift / bottom, h, 0, order + shift + 1).removeO()
    return sp.expand(_taylor(top * inverse, order + shift) / h**shift)


def _taylor(f: sp.Expr, order: int) -> sp.Expr:
    def exponential(power: sp.Expr) -> sp.Expr:  # every power here is a multiple of h²
        return sum(power**k / sp.factorial(k) for k in range(order // 2 + 1))

    terms = sp.poly(sp.expand(f).replace(sp.exp, exponential), h).terms()
    return sp.Add(*(factor * h**power for (power,), factor in terms if power <= order))
