"""Taylor models of a residual, in ball arithmetic, on boxes of offsets and arcs of the sphere."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import flint
import numpy as np
from flint import arb, arb_mat, arb_series, fmpq, fmpq_mat

from ..._base.arithmetic import Array, Balls
from ..._base.evaluator import Program
from ..._rkhs.kernel import in_dimension
from ..._rkhs.variables import value_of
from .balls import Ball
from .features import Attack, Mixture, Values, has_cusp

_OUTLINE_ORDER = 10

Box = tuple[tuple[arb, arb], ...]
Arc = tuple[int, int, int]  # the larger coordinate, and the signs of the larger and the smaller
Terms = list[list[arb]]
Curves = list[list[arb_series]]


class Models:
    """Of y - f near one sample. A kernel that Arb cannot expand in series gets order 2 only."""

    def __init__(self, features: Values, ball: Ball, f: Mixture, sample: int) -> None:
        self.features, self.ball, self.f, self.sample = features, ball, f, sample
        formula = features.problem.kernel._formula
        self.program = Program([in_dimension(formula, ball.dimension)])
        self.centres, self.coefficients = features.points(f.attacks).T, f.coefficients
        self.is_analytic = not has_cusp(formula, ball.dimension)
        self.outline: Terms | None = None
        if self.is_analytic:
            self.is_analytic = self._taylor([arb(0)] * ball.dimension, None, 3) is not None
        if self.is_analytic and ball.dimension == 2:
            self.outline = self._outline()

    def expand(self, box: Box, arc: Arc | None, anchor: list[arb], order: int) -> Terms | None:
        """Taylor coefficients at the anchor, by degree; the last are enclosed over the box."""
        order = order if self.is_analytic else 2
        along = self._along_outline if self.outline and order <= _OUTLINE_ORDER else None
        over = self._taylor([low.union(high) for low, high in box], arc, order, along)
        at = over and self._taylor(anchor, arc, order - 1)
        return [*at, over[-1]] if at and over else None

    def _outline(self) -> Terms | None:
        """One model for the whole ball, if it is tight.

        By Taylor's theorem its derivatives enclose the residual's, up to its order. The attacks'
        large terms have cancelled in its coefficients, which they would not do in a ball.
        """
        terms = self.expand(((arb(-1), arb(1)),) * 2, None, [arb(0)] * 2, _OUTLINE_ORDER)
        if terms and 1000 * sum(map(abs, terms[-1])) < sum(map(abs, terms[1] + terms[2])):
            return terms
        return None

    def _along_outline(self, curves: Curves) -> list[arb_series]:
        assert self.outline
        found = []
        for first, second in curves:
            total = arb_series([])
            for j in reversed(range(len(self.outline))):
                column = arb_series([])
                for row in reversed(self.outline[j:]):
                    column = column * first + row[j]
                total = total * second + column
            found.append(total)
        return found

    def _taylor(
        self, centre: list[arb], arc: Arc | None, order: int, along: Any = None
    ) -> Terms | None:
        """Row k lists the coefficients of d₁ᵏ, d₁ᵏ⁻¹d₂, ... None if they are not finite."""
        slopes = _slopes(order) if len(centre) == 2 else [fmpq(0)]
        with _series_length(order + 1):
            try:
                lines = [
                    [arb_series([c, v]) for c, v in zip(centre, (1, s), strict=False)]
                    for s in slopes
                ]
                found = (along or self._along)([self.on_arc(lines[0][0], arc)] if arc else lines)
            except (ArithmeticError, ValueError, AttributeError, TypeError):
                return None
        rows = [[series[k] for series in found[: k + 1]] for k in range(order + 1)]
        if not all(entry.is_finite() for row in rows for entry in row):
            return None
        # Along (1, s) the terms of degree k add up to a polynomial in s; interpolate it.
        return [
            (arb_mat(_interpolation(len(r) - 1)) * arb_mat(len(r), 1, r)).entries() for r in rows
        ]

    def _along(self, curves: Curves) -> list[arb_series]:
        """The residual along curves of offsets, which all start at one point."""
        features = self.features
        if not self.is_analytic:
            start = np.array([series[0] for series in curves[0]])
            jets = features.jets(self.f, [Attack(self.sample, 1, start)])
            value, slope, hessian = (jet[0] for jet in jets)
            moves = [_vector([arb_series([0, s[1], s[2]]) for s in curve]) for curve in curves]
            return [(hessian @ d / 2 + slope) @ d + value for d in moves]
        series, found = _Series(features.arithmetic.digits), []
        for curve in curves:
            x = (_vector(curve) * features.eps + features.x[self.sample])[:, None]
            names = {name: value_of(name, x, list(self.centres)) for name in self.program.symbols}
            values = self.program(series, names)[0] * self.coefficients
            found.append(arb_series([features.y[self.sample]]) - values.sum())
        return found

    def on_arc(self, t: Any, arc: Arc) -> list[Any]:
        """The point of the sphere in the direction (1, t), reflected into the arc's octant."""
        major, side, turn = arc
        larger = 1 + 0 * t
        if not self.ball.is_box:
            p = self.ball.exponent
            power = t ** int(p) if p.denominator == 1 else t ** (arb(p.numerator) / p.denominator)
            larger = ((1 + power).log() * -p.denominator / p.numerator).exp()
        return [side * larger, turn * t * larger][:: -1 if major else 1]


def _slopes(order: int) -> list[fmpq]:
    """0, 1, -1, 1/2, -1/2, 3/4, ...: every first few of them are well spread."""
    sizes = [fmpq(eighths, 8) for eighths in (8, 4, 6, 2, 7, 3, 5, 1)]
    return [fmpq(0), *(side * size for size in sizes for side in (1, -1))][: order + 1]


@cache
def _interpolation(degree: int) -> fmpq_mat:
    return fmpq_mat([[s**k for k in range(degree + 1)] for s in _slopes(degree)]).inv()


def _vector(entries: Sequence[arb_series]) -> Array:
    return np.fromiter(entries, dtype=object)


@contextmanager
def _series_length(length: int) -> Iterator[None]:
    before, flint.ctx.cap = flint.ctx.cap, length
    try:
        yield
    finally:
        flint.ctx.cap = before


class _Series(Balls):
    """Truncated power series with balls as coefficients. An operation that Arb lacks raises."""

    @staticmethod
    def function(name: str) -> Callable[..., Any]:  # type: ignore[override]
        if name in ("add", "mul", "pi"):
            return Balls.function(name)
        if name == "pow":
            return np.frompyfunc(lambda base, exponent: (base.log() * exponent).exp(), 2, 1)
        if name == "whole_power":
            return np.frompyfunc(_whole_power, 2, 1)
        apply = np.frompyfunc(lambda operand: getattr(operand, name)(), 1, 1)
        return lambda operand: apply(operand)  # a second operand must not be taken for `out`


def _whole_power(base: Any, exponent: int) -> Any:
    if exponent < 0:
        return 1 / _whole_power(base, -exponent)
    return (
        Balls.function("whole_power")(base, exponent) if isinstance(base, arb) else base**exponent
    )
