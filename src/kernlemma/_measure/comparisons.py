"""Real numbers with Python's operators, whose comparisons are certain, ties included.

Each is a recipe for a number of `_numbers.reals`, followed again at higher precisions until the
sign that is asked for is settled.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cmp_to_key, reduce
from typing import Any

import flint
import sympy as sp
from flint import arb, fmpq, fmpq_poly, fmpz_poly

from .._base.arithmetic import Balls
from .._base.errors import InputError, Undecided, Undefined
from .._base.result import Basis
from .._numbers import reals
from .._numbers.reals import Number, Root
from .._numbers.refine import refine
from .._rkhs.formulas import exact

_MOST_DIGITS = 80_000


@dataclass(frozen=True)
class Comparison:
    """A decided comparison, which is true if it holds."""

    holds: bool
    basis: Basis
    detail: str  # what was found
    ratio: float | None = None  # the side that should be smaller over the other, if that is > 0

    def __bool__(self) -> bool:
        return self.holds


class Real:
    """An exact real number, with `+ - * /`, rational powers, `abs` and certain comparisons."""

    def __init__(self, recipe: Callable[[], Number]) -> None:
        self._recipe = recipe
        self._by_precision: dict[int, Number] = {}

    def _number(self) -> Number:
        if flint.ctx.prec not in self._by_precision:
            self._by_precision[flint.ctx.prec] = self._recipe()
        return self._by_precision[flint.ctx.prec]

    def _settled(self) -> arb:
        """Exactly 0, or an enclosure with a dozen right digits."""

        def attempt() -> arb:
            ball = reals.ball(self._number())
            if not (ball.is_finite() and ball.rel_accuracy_bits() > 40):
                raise Undecided(f"{_MOST_DIGITS} digits do not tell two numbers apart, or equal")
            return ball

        return refine(attempt, _MOST_DIGITS)

    def __repr__(self) -> str:
        return self._settled().str(6, radius=False)

    def __bool__(self) -> bool:
        return not self._settled().is_zero()

    def __add__(self, other: Any) -> "Real":
        return _applied(reals.add, self, real(other))

    def __mul__(self, other: Any) -> "Real":
        return _applied(reals.multiply, self, real(other))

    __radd__, __rmul__ = __add__, __mul__

    def __pow__(self, exponent: Any) -> "Real":
        power = _constant(exponent)
        if not isinstance(power, Fraction):
            raise InputError(f"the exponent {exponent} is not rational")
        if power < 0 and not self:
            raise Undefined("a comparison divides by zero")
        if power.denominator > 1 and self._settled() < 0:
            raise Undefined(f"a comparison takes a root of the negative number {self}")
        return _applied(lambda base: reals.power(base, fmpq(*power.as_integer_ratio())), self)

    def __neg__(self) -> "Real":
        return _applied(reals.negative, self)

    def __abs__(self) -> "Real":
        return _applied(reals.absolute, self)

    def __sub__(self, other: Any) -> "Real":
        return self + -real(other)

    def __rsub__(self, other: Any) -> "Real":
        return -self + other

    def __truediv__(self, other: Any) -> "Real":
        return self * real(other) ** -1

    def __rtruediv__(self, other: Any) -> "Real":
        return self**-1 * other

    def __le__(self, other: Any) -> Comparison:
        return _compare(self, operator.le, real(other))

    def __lt__(self, other: Any) -> Comparison:
        return _compare(self, operator.lt, real(other))

    def __ge__(self, other: Any) -> Comparison:
        return real(other) <= self

    def __gt__(self, other: Any) -> Comparison:
        return real(other) < self

    def __eq__(self, other: Any) -> Comparison:  # type: ignore[override]
        return _compare(self, operator.eq, real(other))

    def __ne__(self, other: Any) -> Comparison:  # type: ignore[override]
        return _compare(self, operator.ne, real(other))


def _applied(operation: Callable[..., Number], *operands: Real) -> Real:
    return Real(lambda: operation(*(operand._number() for operand in operands)))


def _compare(left: Real, relation: Callable[[int, int], bool], right: Real) -> Comparison:
    difference = (left - right)._settled()
    sign = (difference > 0) - (difference < 0)
    ratio = None
    if relation in (operator.le, operator.lt) and right._settled() > 0:
        with flint.ctx.workprec(128):
            ratio = float(left._settled() / right._settled())
    detail = f"{left} {'=><'[sign]} {right}"
    if sign and repr(left) == repr(right):
        detail += f", by {abs(left - right)}"
    return Comparison(relation(sign, 0), "enclosure", detail, ratio)


def _constant(value: Any) -> Fraction | sp.Expr:
    # 0.5 means a half, but 1/3 has been rounded before it arrives, which would decide a tie.
    floats = value.atoms(sp.Float) if isinstance(value, sp.Expr) else [value]
    for number in floats:
        if isinstance(number, float | sp.Float) and float(f"{float(number):.12g}") != float(number):
            raise InputError(f"{number} is a rounded float; use Fraction or sympy.Rational")
    return exact(value)


def real(value: Any) -> Real:
    """Any exact constant, as a `Real`."""
    if isinstance(value, Real):
        return value
    number = _constant(value)
    if isinstance(number, Fraction):
        return Real(lambda: fmpq(number.numerator, number.denominator))
    if number.is_Add or number.is_Mul:
        return reduce(operator.add if number.is_Add else operator.mul, map(real, number.args))
    if number.is_Pow and number.exp.is_Rational:
        return real(number.base) ** number.exp
    return Real(lambda: reals.enclosed(Balls(flint.ctx.dps + 1).number(number)))


def extreme_root(polynomial: fmpz_poly, pick: Callable[..., Number]) -> Real:
    """The `max` or `min` of the roots of a polynomial that has only real ones."""
    roots = reals.roots(fmpq_poly(polynomial))

    def extreme() -> Number:
        numbers = (root.number() if isinstance(root, Root) else root for root in roots)
        return pick(numbers, key=cmp_to_key(reals.compare))

    return Real(extreme)
