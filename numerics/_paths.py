"""The paths λ(ε) along which a bound in ε and λ is likeliest to fail.

Along λ = ε^α, a sum of monomials has an order that is piecewise linear in α. It is highest, and so
the bound tightest, at a corner or at an end of the range. The estimators change regime at whole α.

The adversarial estimator is only piecewise analytic: its worst attacks jump where a slope reverses
(at some λ = cε²), and where a sample stops being interpolated (at some λ = cε). Such a window is
only O(ε) wide, so c is solved for, and the path is λ = cε^α(1 + ε).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from itertools import pairwise
from typing import Any

import mpmath
import sympy as sp
from mpmath import mpf

import kernlemma as kl

from ._estimators import adversarial_limit, gradient, ridge

STEP = Fraction(1, 12)  # corners are sought among its multiples


@dataclass(frozen=True)
class Path:
    alpha: Fraction
    constant: Callable[[int], mpf] | None = None  # c, to so many digits

    def __call__(self, eps: mpf) -> mpf:
        digits = 80 * (1 + (15 - int(mpmath.log10(eps))) // 80)
        with mpmath.workdps(digits):
            power = mpmath.root(eps, self.alpha.denominator) ** self.alpha.numerator
            return self.constant(digits) * power * (1 + eps) if self.constant else power

    def __str__(self) -> str:
        if not self.constant:
            return f"lam = eps^({self.alpha})"
        return f"lam = c*eps^{self.alpha}*(1 + eps), c = {mpmath.nstr(self.constant(80), 20)}..."


@cache
def evaluator(bound: str) -> Callable[[mpf, mpf], mpf]:
    return sp.lambdify(sp.symbols("eps lam"), sp.sympify(bound), "mpmath")


@cache
def exponents(bound: str, low: Fraction, high: Fraction) -> tuple[Fraction, ...]:
    """The ends of the range of α, the whole numbers in it, and the bound's corners."""
    eps = mpf(2) ** -12000

    def order(alpha: Fraction) -> mpf:
        return mpmath.log(evaluator(bound)(eps, Path(alpha)(eps)), eps)

    def is_corner(alpha: Fraction) -> bool:
        return abs(order(alpha - STEP) - 2 * order(alpha) + order(alpha + STEP)) > 1e-3

    inner = (low + k * STEP for k in range(1, int((high - low) / STEP)))
    return tuple(sorted({low, high, *(a for a in inner if a.denominator == 1 or is_corner(a))}))


@cache
def critical(problem: kl.Problem, alpha: int) -> tuple[Path, ...]:
    """The paths on which the worst attacks jump, for α = 1 or 2."""
    constants = _releases(problem) if alpha == 1 else _reversals(problem)
    return tuple(Path(Fraction(alpha), cache(constant)) for constant in constants)


def _releases(problem: kl.Problem) -> Iterator[Callable[[int], mpf]]:
    """A sample is interpolated while ridge's residual there is below ε‖∇f̂₀‖."""

    def constant(x: Any, y: Any, digits: int) -> mpf:
        with mpmath.workdps(2 * digits):
            lam = mpf(10) ** -digits
            pull = abs(mpf(sp.N(y, 2 * digits)) - ridge(problem, lam=lam)(x)) / lam
            slope = mpmath.norm(gradient(ridge(problem, lam=0), x))
            return slope / pull if pull > mpmath.sqrt(lam) else mpf(0)

    constants = (
        partial(constant, x, y) for x, y in dict(zip(problem.x, problem.y, strict=True)).items()
    )
    return (each for each in constants if each(30))


def _reversals(problem: kl.Problem) -> Iterator[Callable[[int], mpf]]:
    """The values of μ = λ/ε², from 1/1000 to 1000, at which g′_μ's slope at a sample reverses."""

    def along(x: Any, direction: list[mpf], mu: mpf) -> mpf:
        return mpmath.fdot(direction, gradient(adversarial_limit(problem, mu=mu, lam=0), x))

    def root(x: Any, direction: list[mpf], bracket: tuple[mpf, mpf], digits: int) -> mpf:
        with mpmath.workdps(digits):
            slope = partial(along, x, [a / mpmath.norm(direction) for a in direction])
            return mpmath.findroot(slope, bracket, solver="anderson", verify=False, maxsteps=60)

    grid = [mpf(4) ** k for k in range(-5, 6)]
    fits = [adversarial_limit(problem, mu=mu, lam=0) for mu in grid]
    for x in dict.fromkeys(problem.x):
        slopes = [(mu, s) for mu, g in zip(grid, fits, strict=True) if any(s := gradient(g, x))]
        for (low, before), (high, after) in pairwise(slopes):
            if mpmath.fdot(before, after) < 0:
                yield partial(root, x, before, (low, high))
