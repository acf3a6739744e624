"""Real numbers whose sign can be certified: rationals, and Arb balls that know how they arose.

A non-zero algebraic number cannot be arbitrarily small for its degree and height (the bound of
Burnikel, Funke, Mehlhorn, Schirra and Schmitt), so a narrow enough ball around 0 proves it 0.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

import flint
from flint import arb, fmpq, fmpq_poly, fmpz_poly

from .._base.budget import spend
from .._base.errors import Inconclusive, Undecided, Undefined

_MOST_BITS = 60_000  # of a rational that is kept exactly
_MOST_ROOTS = 200  # in a sum whose height is kept


class Unevaluable(Inconclusive):
    """The formula holds something that has no rigorous numerical value here."""


@dataclass(frozen=True)
class Height:
    """An algebraic number is U/L for algebraic integers, in the field that `roots` generate."""

    top: float  # log2 of a bound on U's conjugates
    bottom: float  # and on L's
    roots: frozenset[tuple[object, int]] = frozenset()  # each with a bound on its degree

    def least_bits(self) -> float:
        """If the number is not 0, it is at least 2 to the minus this."""
        degree = min(math.prod(degree for _, degree in self.roots), 10**12)
        return 1.001 * ((degree - 1) * self.top + self.bottom) + 2


@dataclass(frozen=True)
class Real:
    ball: arb
    height: Height | None = None  # if it is algebraic
    half_turns: fmpq | None = None  # if it is this multiple of π


Number: TypeAlias = fmpq | Real


@dataclass(frozen=True)
class Root:
    """A real root of an irreducible polynomial of degree 2 or more, counted from the left."""

    coefficients: tuple[int, ...]  # from the constant term up
    index: int

    def number(self) -> Real:
        *lower, leading = map(abs, self.coefficients)
        spend(len(lower) ** 2 * (flint.ctx.prec / 1000) ** 1.5)
        top = math.log2(leading + max(lower))  # Cauchy's bound, times the leading coefficient
        height = Height(top, math.log2(leading), frozenset({(self, len(lower))}))
        return Real(real_roots(self.coefficients, flint.ctx.prec)[self.index], height)


@lru_cache(maxsize=4096)
def real_roots(coefficients: tuple[int, ...], bits: int) -> list[arb]:
    with flint.ctx.workprec(bits):
        roots = fmpz_poly(list(coefficients)).complex_roots()
        return sorted((root.real for root, _ in roots if root.imag.is_zero()), key=arb.mid)


def roots(polynomial: fmpq_poly) -> list[fmpq | Root]:
    """The distinct real roots, in no order."""
    found: list[fmpq | Root] = []
    for factor, _ in polynomial.numer().factor()[1]:
        whole = tuple(map(int, factor.coeffs()))
        if len(whole) == 2:
            found.append(fmpq(-whole[0], whole[1]))
        else:
            bits = factor.height_bits()  # Arb is slow to find roots that are huge or crowded.
            spend(len(whole) ** 2 * (2 + bits / 20 + (bits / 200) ** 3))
            found += [Root(whole, k) for k in range(len(real_roots(whole, 128)))]
    return found


def ball(x: Number) -> arb:
    return x.ball if isinstance(x, Real) else arb(x)


def height(x: Number) -> Height | None:
    if isinstance(x, Real):
        return x.height
    return Height(math.log2(max(1, abs(int(x.p)))), math.log2(int(x.q)))


def enclosed(value: arb) -> Number:
    """The number in a ball that nothing else is known of."""
    if not value.is_finite():
        raise Undecided("a value has no finite enclosure")
    if value.is_exact() and abs(value.man_exp()[1]) < 1000:
        return midpoint(value)
    return Real(value)


def midpoint(value: arb) -> fmpq:
    mantissa, exponent = value.mid().man_exp()
    if abs(exponent) > 10**6:  # FLINT would end the process for want of memory.
        raise Unevaluable("a number is too large or too small to write out")
    return mantissa * fmpq(2) ** int(exponent)


def simplest_between(low: fmpq | None, high: fmpq | None) -> fmpq:
    """The rational of least denominator strictly between two others. None is no bound."""
    if low is None or low < 0:
        if high is None or high > 0:
            return fmpq(0)
        return -simplest_between(-high, None if low is None else -low)
    wholes = []  # the continued fraction that both ends share
    while high is not None and low.floor() + 1 >= high:
        wholes.append(whole := low.floor())
        low, high = 1 / (high - whole), None if low == whole else 1 / (low - whole)
    value = fmpq(low.floor() + 1)
    for whole in reversed(wholes):
        value = whole + 1 / value
    return value


def sign(x: Number) -> int:
    if isinstance(x, Real):
        if not (x.ball > 0 or x.ball < 0):
            raise Undecided("a ball around 0 leaves a sign open")
        return 1 if x.ball > 0 else -1
    return (x > 0) - (x < 0)


def compare(x: Number, y: Number) -> int:
    return sign(add(x, negative(y)))


def negative(x: Number) -> Number:
    return multiply(fmpq(-1), x)


def _kept(x: fmpq) -> Number:
    return x if x.height_bits() < _MOST_BITS else Real(arb(x))


def add(x: Number, y: Number) -> Number:
    if isinstance(x, fmpq) and isinstance(y, fmpq):
        return _kept(x + y)
    if x == 0 or y == 0:
        return y if x == 0 else x
    if isinstance(x, Real) and isinstance(y, Real) and x.half_turns and y.half_turns:
        return multiply(x.half_turns + y.half_turns, pi())
    total, g, h = ball(x) + ball(y), height(x), height(y)
    if g is None or h is None or len(g.roots) + len(h.roots) > _MOST_ROOTS:
        return Real(total)
    top = max(g.top + h.bottom, h.top + g.bottom) + 1
    joint = Height(top, g.bottom + h.bottom, g.roots | h.roots)
    if total.contains(0) and abs(total) < arb(2) ** -math.ceil(joint.least_bits()):
        return fmpq(0)
    return Real(total, joint)


def multiply(x: Number, y: Number) -> Number:
    if isinstance(x, fmpq) and isinstance(y, fmpq):
        return _kept(x * y)
    if x == 0 or y == 0:
        return fmpq(0)
    x, y = (y, x) if isinstance(y, fmpq) else (x, y)
    assert isinstance(y, Real)
    g, h = height(x), y.height
    return Real(
        ball(x) * y.ball,
        Height(g.top + h.top, g.bottom + h.bottom, g.roots | h.roots) if g and h else None,
        x * y.half_turns if isinstance(x, fmpq) and y.half_turns else None,
    )


def power(x: Number, exponent: fmpq, name: object = None) -> Number:
    """A rational power. Roots with one name, which stands for their radicand, are one root."""
    whole, degree = int(exponent.p), int(exponent.q)
    if whole < 0 and sign(x) == 0:
        raise Undefined("division by zero")
    if degree > 1:
        x = _root(x, degree, name)
    if whole == 0 or x in (0, 1, -1):
        return x ** (2 - whole % 2) if whole and isinstance(x, fmpq) else fmpq(1)
    h = height(x)
    if h and abs(whole) > _MOST_BITS / max(h.top, h.bottom, 1e-3):
        h = None
    if isinstance(x, fmpq) and h:
        return x**whole
    if h:
        top, bottom = (h.top, h.bottom) if whole > 0 else (h.bottom, h.top)
        h = Height(abs(whole) * top, abs(whole) * bottom, h.roots)
    value = ball(x)
    # Arb has no power of a ball around 0.
    value = arb(0, value.abs_upper() ** whole) if value.contains(0) else value**whole
    return Real(value, h) if h else enclosed(value)


def _root(x: Number, degree: int, name: object) -> Number:
    if sign(x) < 0:
        raise Undefined("a root of a negative number")
    if x in (0, 1):
        return x
    if degree > 10**6:
        return enclosed(ball(x) ** fmpq(1, degree))
    if isinstance(x, fmpq):
        root, name = fmpq(x.p.root(degree), x.q.root(degree)), x
        if root**degree == x:
            return root
    h = height(x)
    if h:
        top = (h.top + (degree - 1) * h.bottom) / degree
        h = Height(top, h.bottom, h.roots | {(name or object(), degree)})
    return Real(ball(x).root(degree), h)


def pi() -> Real:
    return Real(arb.pi(), half_turns=fmpq(1))


def cosine(x: Number) -> Number:
    if isinstance(x, fmpq) or not x.half_turns or x.half_turns.q > 10**6:
        return enclosed(ball(x).cos())
    value, order = arb.cos_pi_fmpq(x.half_turns), int(x.half_turns.q)
    if order <= 3:
        return enclosed(value)
    # Twice the cosine is an algebraic integer in the real part of a cyclotomic field.
    degree = int(flint.fmpz(2 * order).euler_phi()) // 2
    return Real(value, Height(1, 1, frozenset({(("cos", order), degree)})))


def sine(x: Number) -> Number:
    if isinstance(x, Real) and x.half_turns:
        return cosine(add(x, multiply(fmpq(-1, 2), pi())))
    return enclosed(ball(x).sin())


def floor(x: Number) -> fmpq:
    if isinstance(x, fmpq):
        return fmpq(x.floor())
    if not (x.ball.rad() < 0.25 and abs(x.ball) < arb(2) ** 100_000):
        raise Undecided("a ball is too wide to round")
    near = fmpq((x.ball.mid() + 0.5).floor().mid().unique_fmpz())
    return near if compare(x, near) >= 0 else near - 1


def whole(x: Number) -> int:
    below = floor(x)
    if compare(x, below):
        raise Undefined("a whole number is needed")
    return int(below.p)


def absolute(x: Number) -> Number:
    if isinstance(x, Real) and x.ball.contains(0):
        return Real(abs(x.ball).nonnegative_part(), x.height)
    return x if sign(x) >= 0 else negative(x)


def larger(x: Number, y: Number) -> Number:
    try:
        return x if compare(x, y) >= 0 else y
    except Undecided:
        return Real(ball(x).max(ball(y)))


def smaller(x: Number, y: Number) -> Number:
    return negative(larger(negative(x), negative(y)))
