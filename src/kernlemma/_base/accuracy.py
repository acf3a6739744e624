"""The one loop that raises the working precision until the digits asked for are right."""

import math
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from fractions import Fraction
from typing import Any

import mpmath
from flint import arb
from mpmath import mpf
from sympy import Rational

from .arithmetic import Arithmetic, Balls, Exact, Mpmath
from .errors import Inconclusive, Undecided

MAX_WORKING_DIGITS = 10_000
_GUARD_DIGITS = 3

# A computed number, and a bound on any error in it that is not round-off.
Reading = tuple[Any, Any]


@dataclass(frozen=True)
class Estimate:
    """`middle` ± `radius`: an enclosure on Arb; on mpmath, the spread of two precisions."""

    middle: mpf
    radius: mpf

    @property
    def may_be_zero(self) -> bool:
        # Without rounding, which the caller's precision would otherwise apply.
        return mpmath.fneg(self.radius, exact=True) <= self.middle <= self.radius

    @property
    def correct_digits(self) -> float:
        if not self.radius:
            return math.inf
        return 0 if self.may_be_zero else float(mpmath.log10(abs(self.middle) / self.radius))

    def rounded(self, digits: int) -> mpf:
        """The value with no digits beyond these, at whatever precision it is later printed."""
        return mpf(0 if self.may_be_zero else mpmath.nstr(self.middle, digits), dps=2 * digits + 20)

    def enclosure(self, digits: int) -> str:
        """Text that Arb reads back as a ball around the whole estimate."""
        with Balls(digits + 10).active():
            return arb(self.middle, self.radius).str(digits, radius=True)


@dataclass(frozen=True)
class Difficulty:
    """What the inputs' scales predict, before anything is computed."""

    lost_digits: int = 0
    scale: Any = 1  # beside which a result counts as zero
    input_digits: int = 0  # of the longest input, which a true result can be as small as

    def __or__(self, other: "Difficulty") -> "Difficulty":
        return Difficulty(*map(max, astuple(self), astuple(other)))


def magnitude(value: Exact) -> mpf:
    return abs(Mpmath(30).number(value))


def decades(value: Exact | None) -> int:
    """How many powers of ten lie between a number and 1."""
    return int(abs(mpmath.log10(magnitude(value) or 1)) + 0.5) if value else 0


def length(value: Exact) -> int:
    """About how many digits it takes to write a number down."""
    if isinstance(value, Fraction):
        return max(value.numerator.bit_length(), value.denominator.bit_length()) * 3 // 10
    sizes = (max(abs(part.p), part.q).bit_length() for part in value.atoms(Rational))
    return max(sizes, default=0) * 3 // 10


def settle(
    measure: Callable[[Arithmetic], Sequence[Reading]],
    kind: type[Arithmetic],
    digits: int,
    difficulty: Difficulty,
) -> tuple[list[Estimate], Arithmetic]:
    """Measure at rising precision until every value has `digits` right, or is negligibly near 0.

    Starting above the predicted loss matters on mpmath: two precisions that both round a small
    term away would agree with each other.
    """
    needed = digits + _GUARD_DIGITS + difficulty.lost_digits
    zero_depth = 2 * (needed + difficulty.input_digits) + 20
    negligible = difficulty.scale * mpf(10) ** -zero_depth
    cap = min(max(2000, 4 * zero_depth), MAX_WORKING_DIGITS)
    working, previous, reason = _rung(needed), None, "round-off would not go away"
    while working <= cap:
        arithmetic = kind(working)
        try:
            with arithmetic.active():
                readings = measure(arithmetic)
                estimates = [_estimate(arithmetic, *reading) for reading in readings]
        except Undecided as error:
            working, previous, reason = _rung(2 * working), None, str(error)
            continue
        if kind is not Balls:
            earlier, previous = previous, estimates
            if earlier is None:
                working = _rung(working + 1)
                continue
            estimates = [
                Estimate(now.middle, now.radius + 2 * abs(now.middle - before.middle))
                for before, now in zip(earlier, estimates, strict=True)
            ]
        missing = [
            digits + _GUARD_DIGITS - estimate.correct_digits
            for estimate in estimates
            if not (estimate.may_be_zero and estimate.radius <= negligible)
        ]
        # Two exact zeros may both be a small term rounded away.
        zeros = kind is not Balls and negligible and not all(e.middle for e in estimates)
        hasty = zeros and working < 2 * zero_depth
        shortfall = digits if hasty else max(missing, default=0)
        if shortfall <= 0:
            return estimates, arithmetic
        working = _rung(
            working + math.ceil(shortfall) + (working // 2 if shortfall >= digits else 0)
        )
    raise Inconclusive(f"{digits} digits are out of reach of {cap} working digits: {reason}")


def _rung(digits: int) -> int:
    """The next precision on a fixed ladder, so that related questions share cached solves."""
    rung = 19
    while rung < digits:
        rung += 19 * (1 + rung // 133)  # 19 digits fill a machine word
    return rung - 1 if rung - 1 >= digits else _rung(digits + 1)


def _estimate(arithmetic: Arithmetic, value: Any, error: Any) -> Estimate:
    if isinstance(arithmetic, Balls):
        radius = (arb(value).rad() + arb(error).abs_upper()).abs_upper()
        return Estimate(arithmetic.midpoint(arb(value)), arithmetic.midpoint(radius))
    return Estimate(mpf(value), abs(mpf(error)))
