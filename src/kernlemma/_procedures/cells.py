"""Cylindrical algebraic decomposition: one point from each cell decides a polynomial system."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import TypeAlias

import flint
from flint import arb, fmpq, fmpq_poly

from .._base.budget import spend
from .._base.errors import Inconclusive, Undefined
from .._checker.polynomials import Polynomial, generators, terms
from .._expr.logic import Signs
from .._numbers import reals
from .._numbers.reals import Number, Root
from .._numbers.refine import MOST_DIGITS, refine
from .projection import Radical, projection, resultant

Algebraic: TypeAlias = fmpq | Root
Constraint: TypeAlias = tuple[Polynomial, Signs]


@dataclass(frozen=True)
class System:
    """The generators are the variables, then the roots, each in those before it, then a spare."""

    constraints: Sequence[Constraint]
    variables: int
    roots: Sequence[Radical]

    def solution(self, sectors_only: bool, whole: bool = False) -> list[Algebraic] | None:
        """A point that meets every constraint, if any does; `whole` is of the first variable."""
        polynomials = [p for p, _ in self.constraints]
        levels = projection(polynomials, self.variables, self.roots, sectors_only)
        depths = [self._depth(p) for p in polynomials]

        def lift(point: list[Algebraic]) -> list[Algebraic] | None:
            due = [c for c, d in zip(self.constraints, depths, strict=True) if d == len(point)]
            if not refine(lambda: self._meets(due, point), MOST_DIGITS):
                return None
            if len(point) == self.variables:
                return point
            roots = {root for p in levels[len(point)] for root in _roots_above(p, point)}
            values = line_samples(roots, sectors_only, whole and not point)
            return next(filter(None, (lift([*point, value]) for value in values)), None)

        return lift([])

    def _depth(self, p: Polynomial) -> int:
        """How many of the variables it takes to give the polynomial a value."""
        each = (
            i + 1 if i < self.variables else self._depth(self.roots[i - self.variables][0])
            for i in generators(p)
        )
        return max(each, default=0)

    def _meets(self, constraints: Iterable[Constraint], point: Sequence[Algebraic]) -> bool:
        known = {i: x.number() if isinstance(x, Root) else x for i, x in enumerate(point)}
        rational = {i: x for i, x in known.items() if isinstance(x, fmpq)}

        def generator(index: int) -> Number:
            if index not in known:
                radicand, degree = self.roots[index - self.variables]
                known[index] = reals.power(value(radicand), fmpq(1, degree), index)
            return known[index]

        def value(p: Polynomial) -> Number:
            total: Number = fmpq(0)
            spend(2 + len(p) / 20)
            for c, powers in terms(p.subs(rational)):
                spend((1 + len(powers)) * (2 + (flint.ctx.prec / 1000) ** 1.5))
                each = (reals.power(generator(i), fmpq(e)) for i, e in powers)
                total = reals.add(total, reduce(reals.multiply, each, c))
            return total

        try:
            return all(reals.sign(value(p)) in signs for p, signs in constraints)
        except Undefined:  # A radicand is negative.
            return False


def _roots_above(p: Polynomial, below: Sequence[Algebraic]) -> list[Algebraic]:
    """The real roots in the next variable. Those of conjugate points may be among them."""
    norm, ring = p, p.context()
    for index, value in enumerate(below):
        x = ring.gen(index)
        if isinstance(value, Root):
            minimal = sum((c * x**k for k, c in enumerate(value.coefficients)), 0 * x)
        else:
            minimal = x - value
        spend(1 + len(norm) / 20)
        while (norm % minimal).is_zero():  # Lazard's rule for a polynomial that vanishes there
            norm /= minimal
        if not isinstance(value, Root):
            norm = norm.subs({index: value})
        elif norm.degrees()[index]:
            norm = resultant(norm, minimal, index)
    roots = roots_of(norm)
    if not any(isinstance(value, Root) for value in below):
        return roots
    with flint.ctx.workprec(128):
        return [root for root in roots if _enclosure(p, [*below, root]).contains(0)]


def _enclosure(p: Polynomial, point: Sequence[Algebraic]) -> arb:
    balls, total = list(map(_ball, point)), arb(0)
    for c, powers in terms(p):
        total += reduce(arb.__mul__, (balls[i] for i, e in powers for _ in range(e)), arb(c))
    return total


def _ball(value: Algebraic) -> arb:
    return reals.ball(value.number() if isinstance(value, Root) else value)


def roots_of(p: Polynomial) -> list[Algebraic]:
    """The real roots of a polynomial in one generator."""
    found = {sum(e for _, e in powers): c for c, powers in terms(p)}
    spend(max(found) ** 2 * (1 + max(c.height_bits() for c in found.values()) / 100) / 10)
    return reals.roots(fmpq_poly([found.get(k, 0) for k in range(max(found) + 1)]))


def line_samples(roots: Iterable[Algebraic], sectors_only: bool, whole: bool) -> list[Algebraic]:
    """A simple number from each gap between the roots, simplest first, and then the roots."""
    spans = _separated(set(roots))
    ends = [None, *(end for _, low, high in spans for end in (low, high)), None]
    between = [reals.simplest_between(*gap) for gap in zip(ends[::2], ends[1::2], strict=True)]
    between.sort(key=lambda value: (abs(value.p) + value.q, value < 0))
    found = [*between, *([] if sectors_only else [root for root, _, _ in spans])]
    return [v for v in found if isinstance(v, fmpq) and v.q == 1] if whole else found


def _separated(roots: set[Algebraic]) -> list[tuple[Algebraic, fmpq, fmpq]]:
    """The roots in order, in disjoint intervals that hold no whole number but a root itself."""
    for bits in (128, 1024, 8192, 65536):
        spans: list[tuple[Algebraic, fmpq, fmpq]] = []
        spend(len(roots) * (bits / 64) ** 1.5)
        with flint.ctx.workprec(bits):
            for root in roots:
                value = _ball(root)
                low, high = reals.midpoint(value.lower()), reals.midpoint(value.upper())
                spans.append((root, low, high) if isinstance(root, Root) else (root, root, root))
        spans.sort(key=lambda span: span[1])
        if all(before[2] < after[1] for before, after in pairwise(spans)) and all(
            low == high or low.ceil() > high for _, low, high in spans
        ):
            return spans
    raise Inconclusive("two roots are too close to tell apart")
