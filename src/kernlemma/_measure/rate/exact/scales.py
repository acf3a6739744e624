"""Regimes near the limit, in each of which any two monomials can be compared.

A coefficient may depend on *bounded unknowns*: the value of an oscillating factor, or the quotient
of two quantities of the same size. Every sequence has a subsequence on which they converge, so a
coefficient that is non-zero over an unknown's whole range counts as a non-zero constant.
"""

import math
from fractions import Fraction
from functools import cmp_to_key
from typing import Any

import sympy as sp

from ...._base import arithmetic
from ...._base.errors import Undecided
from ...._base.evaluator import evaluate
from ..monomials import PLANE, Monomial, in_plane, monomial, times

X, Y = sp.symbols("X Y", positive=True)
QUOTIENT = sp.Symbol("z", positive=True)  # of two quantities that tie
ALPHA = sp.Symbol("alpha", positive=True)  # log Y / log X

# Y outruns X ever faster through three zones, at a position (zone, p, s):
POWERS = 0  # Y = X^p * log(X)^s
QUASI_POWERS = 1  # log Y = log(X)^p
EXPONENTIALS = 2  # log Y = X^p * log(X)^s
Position = tuple[int, Fraction, Fraction]
DIAGONAL: Position = (POWERS, Fraction(1), Fraction(0))
PAST_POWERS: Position = (QUASI_POWERS, Fraction(1), Fraction(0))
END: Position = (EXPONENTIALS + 1, Fraction(0), Fraction(0))

Term = tuple[Monomial, sp.Expr]
_MAX_DEGREE = 40


class Vanishes(Exception):
    """A coefficient whose sign is needed vanishes at this value of `QUOTIENT`."""

    def __init__(self, root: sp.Expr) -> None:
        self.root = root


class Line:
    """One parameter. Its monomials may hold iterated logarithms and exponentials."""

    has_exponentials = True

    def __init__(self, tie: Position | None = None, span: Any = (sp.S.Zero, sp.oo)) -> None:
        self.tie = tie
        self.span = span  # the open interval in which QUOTIENT lies
        self.key = cmp_to_key(self._compare)

    def _compare(self, left: Monomial, right: Monomial) -> int:
        return self.growth(times(left, right, -1))

    def second(self) -> Term:
        """Y, as a term."""
        return self._tied()

    def _tied(self) -> Term:
        assert self.tie is not None
        zone, p, s = self.tie
        return monomial({1: p} if zone == QUASI_POWERS else {0: p, 1: s}), QUOTIENT

    def logarithm(self, generator: Any) -> Term:
        inner = generator if isinstance(generator, frozenset) else monomial({generator + 1: 1})
        return inner, sp.S.One

    def growth(self, term: Monomial) -> int:
        """1 if the monomial tends to infinity, -1 if to 0, and 0 if it is 1."""
        if not term:
            return 0
        if all(isinstance(generator, int) for generator, _ in term):
            _, exponent = min(term, key=lambda pair: pair[0])
        else:
            _, exponent = max(term, key=lambda pair: self.key(self.logarithm(pair[0])[0]))
        return _nonzero(arithmetic.sign(exponent))

    def sign(self, value: sp.Expr) -> int:
        """The sign of a coefficient, which must be the same for all values of its unknowns."""
        if not value.free_symbols:
            return _nonzero(arithmetic.sign(value))
        if value in (QUOTIENT, ALPHA) or isinstance(value, sp.exp):
            return 1
        if value.is_Mul:
            return math.prod(map(self.sign, value.args))
        if value.is_Pow:
            base = self.sign(value.base)
            return base ** int(value.exp % 2) if value.exp.is_Integer else _nonzero(max(base, 0))
        if isinstance(value, sp.log):
            return self.sign(sp.factor(value.args[0] - 1))
        if isinstance(value, sp.erf | sp.atan | sp.tanh | sp.sinh):
            return self.sign(value.args[0])
        if not value.free_symbols & {QUOTIENT, ALPHA}:
            swings = dict.fromkeys(value.free_symbols, arithmetic.arb(0, 1))
            ball = evaluate(value, arithmetic.Balls(30), swings)
            return _nonzero((ball > 0) - (ball < 0))
        if not value.is_Add:
            raise Undecided(f"the sign of {value} is not known")
        try:
            if len(signs := set(map(self.sign, value.args))) == 1:
                return signs.pop()
        except Vanishes:
            pass
        return self._sign_between_roots(value)

    def _sign_between_roots(self, value: sp.Expr) -> int:
        if len(value.free_symbols) > 1:
            raise Undecided(f"the sign of {value} is not known")
        (unknown,) = value.free_symbols
        low, high = self._range(unknown)
        for root in _positive_roots(value, unknown):
            above = arithmetic.sign(root - low)
            below = 1 if high is sp.oo else arithmetic.sign(high - root)
            if unknown == QUOTIENT and min(above, below) > 0:
                raise Vanishes(root)
            if unknown == ALPHA and min(above, below) >= 0:
                raise Undecided(f"{value} vanishes")
        return self.sign(value.xreplace({unknown: inside(low, high)}))

    def _range(self, unknown: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
        return self.span


class Cell(Line):
    """Two parameters, from one position up to the next at which two monomials tie.

    That next position, `end`, is found as comparisons are made. With `tied`, the cell is instead
    the position itself, which must lie past the zone of powers.
    """

    has_exponentials = False

    def __init__(self, start: Position, *, tied: bool = False, span: Any = None) -> None:
        super().__init__(start if tied else None, span)
        self.start = start
        self.end = PAST_POWERS if start[0] == POWERS else END

    def second(self) -> Term:
        return monomial({"Y": 1}), sp.S.One

    def logarithm(self, generator: Any) -> Term:
        if generator == 0:
            return monomial({1: 1}), sp.S.One
        if generator != "Y":
            raise Undecided("a logarithm of a logarithm, in two parameters")
        if self.tie:
            return self._tied()
        if self.start[0] == POWERS:
            return monomial({1: 1}), ALPHA
        return monomial({"log Y": 1}), sp.S.One

    def growth(self, term: Monomial) -> int:
        if not all(g in PLANE and isinstance(exponent, Fraction) for g, exponent in term):
            raise Undecided("an irrational exponent, in two parameters")
        a, b, c, d = in_plane(term)
        # Through the zones, a monomial turns from small to large, or back, at most once.
        if b:
            turn, after = (POWERS, -a / b, -(c + d) / b), b
        elif a * d < 0:
            turn, after = (EXPONENTIALS, -a / d, -c / d), d
        elif not a and d and -c / d > 1:
            turn, after = (QUASI_POWERS, -c / d, Fraction(0)), d
        else:
            return arithmetic.sign(a or d or c)
        if turn <= self.start:
            return arithmetic.sign(after)
        self.end = min(self.end, turn)
        return -arithmetic.sign(after)

    def _range(self, unknown: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
        if unknown != ALPHA:
            return self.span
        high = sp.Rational(self.end[1]) if self.end[0] == POWERS else sp.oo
        return sp.Rational(self.start[1]), high


def _nonzero(sign: int) -> int:
    if not sign:
        raise Undecided("a leading coefficient may vanish")
    return sign


def inside(low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """A simple number between two others, or their common value."""
    if high is sp.oo:
        return sp.floor(low) + 1
    if low == high or not (low.is_Rational and high.is_Rational):
        return (low + high) / 2
    whole = sp.floor(low)
    if whole + 1 < high:
        return whole + 1
    return whole + 1 / inside(1 / (high - whole), sp.oo if low == whole else 1 / (low - whole))


def _positive_roots(value: sp.Expr, unknown: sp.Symbol) -> list[sp.Expr]:
    """The roots of a sum of powers, where they can be written in radicals."""
    by_power: dict[sp.Expr, sp.Expr] = {}
    for term in value.args:
        coefficient, power = term.as_coeff_exponent(unknown)
        if coefficient.free_symbols or not power.is_Rational:
            raise Undecided(f"the roots of {value} are not known")
        by_power[power] = by_power.get(power, 0) + coefficient
    if len(by_power) <= 2:
        (p, first), *others = by_power.items()
        return [
            (-second / first) ** (1 / (p - q))
            for q, second in others
            if arithmetic.sign(second / first) < 0
        ]
    lowest = min(by_power)
    step = sp.gcd([power - lowest for power in by_power])
    if (max(by_power) - lowest) / step > _MAX_DEGREE or not all(
        coefficient.is_Rational for coefficient in by_power.values()
    ):
        raise Undecided(f"the roots of {value} are not known")
    polynomial = sp.Poly({(int((p - lowest) / step),): c for p, c in by_power.items()}, unknown)
    roots = [root for root in set(polynomial.real_roots()) if root.is_positive]
    if any(root.has(sp.CRootOf) for root in roots):
        raise Undecided(f"the roots of {value} have no closed form")
    return sorted(root ** (1 / step) for root in roots)
