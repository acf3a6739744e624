"""Measure the size of a formula or a function at a point, and know when round-off hides it."""

import math
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

import flint
import mpmath
import numpy as np
from flint import arb
from mpmath import mpf

from ..._base.budget import spend, within
from ..._base.errors import Undecided
from ..._expr.tree import Expr
from ..._numbers.refine import MOST_DIGITS, refine
from .statement import Point, Statement, enclosures

LARGEST_LOG = 1e60  # of a value from which slopes are still worked out
_WORK_FOR_A_VALUE = 20_000  # which a sum of many terms exceeds
_FLOAT_NOISE = 1e-4  # the most that a reading may carry, in its logarithm


@dataclass(frozen=True)
class Reading:
    size: mpf
    resolved: bool = True  # if not, `size` is only a ceiling
    noise: float = 1e-11  # in its logarithm
    nothing: bool = False  # whether it cannot be told from 0


UNREADABLE = Reading(mpmath.inf, resolved=False)


def log10(size: mpf) -> float:
    """The logarithm of a number whose exponent may itself be too large for a float."""
    _, mantissa, exponent, bits = size._mpf_
    if not mantissa:
        return math.inf if size else -math.inf
    whole = max(-(10**100), min(int(exponent + bits), 10**100))
    dropped = max(0, bits - 64)
    return math.log10(int(mantissa >> dropped) / 2 ** (bits - dropped)) + whole * math.log10(2)


def midpoint(value: arb) -> mpf:
    """That of a finite ball, without rounding."""
    mantissa, exponent = map(int, value.mid().man_exp())
    return mpmath.mp.make_mpf(mpmath.libmp.from_man_exp(mantissa, exponent))


def fineness(point: Point) -> int:
    """The digits that it takes to tell the point from its neighbours."""
    return max(u.numerator.bit_length() for u in point) // 3


class Evaluable:
    rounds = False  # whether more precision cannot lift its round-off floor
    method = ""
    digits = 0  # the most that were used
    loss_rate = 0.0  # digits lost for each decade of depth
    price = 200  # of a call, in work: enough for the time limit to be looked at

    def __init__(self, statement: Statement) -> None:
        self._statement = statement
        self._readings: dict[Point, Reading] = {}
        self._glances: dict[Point, Reading] = {}

    def __call__(self, point: Point) -> Reading:
        if point not in self._readings:
            spend(self.price)
            self._readings[point] = self._read(point)
        return self._readings[point]

    def glance(self, point: Point) -> Reading:
        """A reading from one call, unchecked: good for searching, but not as evidence."""
        if point not in self._glances:
            spend(self.price)
            self._glances[point] = self._readings.get(point) or self._glance(point)
        return self._glances[point]

    def _read(self, point: Point) -> Reading:
        raise NotImplementedError

    def _glance(self, point: Point) -> Reading:
        return self(point)

    def _note_loss(self, point: Point, digits: float) -> None:
        """What a point loses by lying close to a ridge says nothing of other points."""
        digits -= 2 * fineness(point) if max(u.denominator for u in point) > 2**12 else 0
        if digits > 3 + math.log10(max(1.0, float(max(point)))):  # a rounded exponent loses that
            self.loss_rate = max(self.loss_rate, digits / max(float(max(point)), 2))

    def _unless_noisy(self, point: Point, size: mpf) -> Reading:
        """The reading, if high-order differences around the point show no float64 noise."""
        counts = all(p.whole for p in self._statement.parameters)
        if counts and log10(size) > max(point) - 8:  # far above what n roundings add up to
            return Reading(size, noise=1e-8)
        coarse = self._roughness(point, 4e-4)
        if coarse < _FLOAT_NOISE:
            return Reading(size, noise=2 * coarse + 1e-12)
        # An oscillation or a staircase is smooth on a finer scale. Deep down, round-off is too.
        step = min(10 ** -(min(float(max(point)), 9) + 2), 5e-5)
        if max(point) <= 6 and min(self._roughness(point, s) for s in (step, -step)) < _FLOAT_NOISE:
            return Reading(size, noise=2 * coarse if coarse < 5e-3 else _FLOAT_NOISE)
        return Reading(10 * size, resolved=False, nothing=self.rounds and 1e-17 < size < 1e-14)

    def _roughness(self, point: Point, step: float) -> float:
        logs = []
        for j in range(7):
            nearby = []
            for index, depth in enumerate(point):
                if not self._statement.parameters[index].whole or depth > 12:
                    nearby.append(depth - j * Fraction(step * (1 + index / 3)))
                    continue
                count = round(10 ** float(depth))
                if count < 200:  # too coarse for differences
                    return max(1e-8, float(1e-16 / self.glance(point).size)) if self.rounds else 0
                stride = 2 * max(1, round(count * abs(step)))  # keeps the parity
                nearby.append(Fraction(math.log10(count - j * stride)))
            logs.append(log10(self.glance(tuple(nearby)).size))
        if not np.isfinite(logs).all():
            return math.inf
        # Once a step is absorbed, the round-off that is left is a constant, and looks smooth.
        if self.rounds and not np.ptp(logs) and logs[0] < self._largest() - 10:
            return math.inf
        return float(np.abs(np.diff(logs, 4)).max()) / 8

    def _largest(self) -> float:
        sizes = (reading.size for reading in self._readings.values() if reading.resolved)
        return log10(max(sizes, default=mpf(0)))


class Formula(Evaluable):
    method = "Arb"
    price = 5

    def __init__(self, statement: Statement, tree: Expr) -> None:
        super().__init__(statement)
        self._tree = tree

    def _read(self, point: Point) -> Reading:
        start, last = 30 + fineness(point), [arb.nan()]

        def reading() -> Reading:
            digits = flint.ctx.dps
            values = self._statement.values(point, digits)
            work = _WORK_FOR_A_VALUE + self._tree.size * (digits / 400) ** 1.5
            if (found := within(work, lambda: enclosures([self._tree], values))) is None:
                return UNREADABLE
            (ball,) = last[:] = found
            if not (ball.is_zero() or (ball.is_finite() and ball.rel_accuracy_bits() > 45)):
                raise Undecided("too few digits are known")
            self.digits = max(self.digits, digits)
            if digits > start and ball.rad():
                self._note_loss(point, digits - ball.rel_accuracy_bits() * math.log10(2))
            return Reading(abs(midpoint(ball)))

        # Beyond this depth, no affordable precision would get through a cancellation.
        most = min(MOST_DIGITS, 2000 + int(40 * max(point))) if max(point) < MOST_DIGITS else 2000
        with suppress(Undecided):
            return refine(reading, most, start)
        return Reading(midpoint(last[0].abs_upper()), False) if last[0].is_finite() else UNREADABLE
