"""Real numbers whose comparisons are certain, ties included.

A number is a recipe for Arb enclosures at any precision. No enclosure shows that two numbers are
equal, so each also carries a height: the bound of Burnikel, Funke, Mehlhorn, Schirra and Schmitt
on how near to 0 an algebraic expression can come without being 0.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import flint
import sympy as sp
from flint import arb, fmpz_poly

from .._base.arithmetic import Balls
from .._base.errors import InputError, Undecided, Undefined
from .._base.formulas import exact
from .._base.result import Basis

PRECISIONS = tuple(2**k for k in range(7, 19))  # bits


@dataclass(frozen=True)
class Comparison:
    """A decided comparison, which is true if it holds."""

    holds: bool
    basis: Basis
    detail: str  # what was found
    ratio: float | None = None  # the side that should be smaller over the other, if that is > 0

    def __bool__(self) -> bool:
        return self.holds


class Height(NamedTuple):
    """The number is a quotient of algebraic integers with conjugates below 2^top and 2^bottom."""

    top: float
    bottom: float
    irrationals: frozenset[tuple[object, int]] = frozenset()  # each with its degree

    def separation(self) -> float:
        """Unless the number is 0, its size is at least 2 to minus this."""
        degree = math.prod(degree for _, degree in self.irrationals)
        return self.bottom + self.top * degree if degree < PRECISIONS[-1] else math.inf


class Real:
    """An exact real number, with `+ - * /`, rational powers, `abs` and certain comparisons."""

    def __init__(self, enclose: Callable[[], arb], height: Height) -> None:
        self._enclose, self._height = enclose, height
        self._balls: dict[int, arb] = {}

    def _ball(self) -> arb:
        if flint.ctx.prec not in self._balls:
            self._balls[flint.ctx.prec] = self._enclose()
        return self._balls[flint.ctx.prec]

    def _settled(self) -> arb:
        """Exactly 0, or an enclosure with a dozen right digits."""
        separation = self._height.separation()
        for bits in PRECISIONS:
            with flint.ctx.workprec(bits):
                ball = self._ball()
                if ball.is_finite() and ball.rel_accuracy_bits() > 40:
                    return ball
                if separation < math.inf and abs(ball) < arb(2) ** -math.ceil(separation):
                    return arb(0)
        raise Undecided(f"{PRECISIONS[-1]} bits do not tell two numbers apart, or show them equal")

    def __repr__(self) -> str:
        return self._settled().str(6, radius=False)

    def __bool__(self) -> bool:
        return not self._settled().is_zero()

    def __add__(self, other: Any) -> "Real":
        term = real(other)
        a, b = self._height, term._height
        top = max(a.top + b.bottom, b.top + a.bottom) + 1
        height = Height(top, a.bottom + b.bottom, a.irrationals | b.irrationals)
        return Real(lambda: self._ball() + term._ball(), height)

    def __mul__(self, other: Any) -> "Real":
        factor = real(other)
        a, b = self._height, factor._height
        height = Height(a.top + b.top, a.bottom + b.bottom, a.irrationals | b.irrationals)
        return Real(lambda: self._ball() * factor._ball(), height)

    def __pow__(self, exponent: Any) -> "Real":
        power = _constant(exponent)
        if not isinstance(power, Fraction):
            raise InputError(f"the exponent {exponent} is not rational")
        if not self:
            if power < 0:
                raise Undefined("a comparison divides by zero")
            return real(int(power == 0))
        top, bottom, irrationals = self._height
        if power.denominator > 1:
            if self._settled() < 0:
                raise Undefined(f"a comparison takes a root of the negative number {self}")
            top, irrationals = max(top, bottom), irrationals | {(object(), power.denominator)}
        if power < 0:
            top, bottom = bottom, top
        times = abs(power.numerator) or 1
        height = Height(top * times, bottom * times, irrationals)
        return Real(lambda: Balls(flint.ctx.dps + 1).power(self._ball(), power), height)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Real":
        return Real(lambda: -self._ball(), self._height)

    def __abs__(self) -> "Real":
        return Real(lambda: abs(self._ball()), self._height)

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


def _compare(left: Real, relation: Callable[[int, int], bool], right: Real) -> Comparison:
    difference = (left - right)._settled()
    sign = (difference > 0) - (difference < 0)
    ratio = None
    if relation in (operator.le, operator.lt) and right._settled() > 0:
        with flint.ctx.workprec(PRECISIONS[0]):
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
        top, bottom = number.as_integer_ratio()
        return Real(lambda: arb(top) / bottom, Height(top.bit_length(), bottom.bit_length()))
    if number.is_Add or number.is_Mul:
        return reduce(operator.add if number.is_Add else operator.mul, map(real, number.args))
    if number.is_Pow and number.exp.is_Rational:
        return real(number.base) ** number.exp
    return Real(lambda: Balls(flint.ctx.dps + 1).number(number), Height(math.inf, math.inf))


def extreme_root(polynomial: fmpz_poly, pick: Callable[[arb, arb], arb]) -> Real:
    """The `arb.max` or `arb.min` of the roots of a polynomial that has only real ones."""
    simple = polynomial // polynomial.gcd(polynomial.derivative())
    if simple.degree() == 1:
        return real(Fraction(-int(simple[0]), int(simple[1])))
    # The leading coefficient times a root is an algebraic integer, within Cauchy's bound.
    bits = simple.height_bits() + 1
    height = Height(bits, bits, frozenset({(object(), simple.degree())}))
    return Real(lambda: reduce(pick, [root.real for root, _ in simple.complex_roots()]), height)
