"""Closed intervals that may be unbounded, which Arb's balls cannot be.

An operation encloses its values at those points of its arguments where it is defined.
"""

from collections.abc import Callable
from dataclasses import dataclass

from flint import arb, fmpq

INFINITY = arb.pos_inf()
_ZERO = arb(0)


@dataclass(frozen=True, slots=True)
class Interval:
    low: arb  # both exact
    high: arb

    @staticmethod
    def of(low: arb | fmpq | float, high: arb | fmpq | float | None = None) -> "Interval":
        """From the bottom of one ball to the top of another; a ball that is nan bounds nothing."""
        bottom, top = arb(low).lower(), arb(low if high is None else high).upper()
        return Interval(
            bottom if bottom < INFINITY else -INFINITY, top if top > -INFINITY else INFINITY
        )

    def __add__(self, other: "Interval") -> "Interval":
        return Interval.of(self.low + other.low, self.high + other.high)

    def __neg__(self) -> "Interval":
        return Interval.of(-self.high, -self.low)

    def __mul__(self, other: "Interval") -> "Interval":
        products = [
            _ZERO if a.is_zero() or b.is_zero() else a * b
            for a in (self.low, self.high)
            for b in (other.low, other.high)
        ]
        return Interval(min(p.lower() for p in products), max(p.upper() for p in products))

    def __abs__(self) -> "Interval":
        return self.larger(-self) & NONNEGATIVE

    def __and__(self, other: "Interval") -> "Interval":
        return Interval(max(self.low, other.low), min(self.high, other.high))

    def __or__(self, other: "Interval") -> "Interval":
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def __pow__(self, exponent: fmpq | int) -> "Interval":
        exponent = fmpq(exponent)
        if exponent <= 0:
            return (self**-exponent).inverse() if exponent else Interval.of(1)
        base = self & NONNEGATIVE if exponent.q > 1 else self if exponent.p % 2 else abs(self)

        def power(x: arb) -> arb:
            if x.is_zero() or not x.is_finite():
                return x
            return x ** int(exponent.p) if exponent.q == 1 else x**exponent

        return base.increasing(power)

    def inverse(self) -> "Interval":
        if self.low < 0:
            return -(-self).inverse() if self.high <= 0 else LINE
        top = INFINITY if self.low.is_zero() else 1 / self.low
        return Interval.of(1 / self.high if self.high.is_finite() else 0, top) & NONNEGATIVE

    def larger(self, other: "Interval") -> "Interval":
        return Interval(max(self.low, other.low), max(self.high, other.high))

    def smaller(self, other: "Interval") -> "Interval":
        return Interval(min(self.low, other.low), min(self.high, other.high))

    def increasing(self, function: Callable[[arb], arb]) -> "Interval":
        return Interval.of(function(self.low), function(self.high))

    @property
    def ball(self) -> arb:
        return self.low.union(self.high)

    @property
    def signs(self) -> frozenset[int]:
        """The signs of its members. An empty interval has none."""
        if self.low > self.high:
            return frozenset()
        possible = self.low < 0, self.low <= 0 <= self.high, self.high > 0
        return frozenset(sign for sign in (-1, 0, 1) if possible[sign + 1])


LINE = Interval(-INFINITY, INFINITY)
NONNEGATIVE = Interval(_ZERO, INFINITY)
