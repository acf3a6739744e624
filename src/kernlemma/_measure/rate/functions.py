"""A user's function, which may compute on mpmath, in float64, or in a mix of both."""

import math
from collections.abc import Callable
from fractions import Fraction
from numbers import Number, Rational
from typing import Any

import mpmath
import numpy as np
from flint import arb
from mpmath import mpf

from ..._base.errors import Inconclusive, InputError, Undecided
from ..._expr.tree import Expr
from ..._numbers.refine import MOST_DIGITS
from .evaluable import (
    UNREADABLE,
    Evaluable,
    Formula,
    Reading,
    fineness,
    log10,
    midpoint,
)
from .statement import Point, Statement

_AGREED_DIGITS = 12
_NO_VALUE = (ZeroDivisionError, OverflowError, FloatingPointError, np.linalg.LinAlgError, Undecided)


class MpmathFunction(Evaluable):
    """A function on mpmath's numbers, called at rising precision until two answers agree.

    Agreement alone can mislead: `exp(h) - 1 - h` is `-h` at every precision too low for `1 + h`.
    So the digits lost at shallow points set the precision at deeper ones.
    """

    method = "mpmath"

    def __init__(self, statement: Statement, integers: frozenset[str]) -> None:
        super().__init__(statement)
        self.integers = integers
        self.frugal = False  # spend few calls, at low precision
        self._checked: dict[Fraction, Fraction] = {}  # by direction, to what depth
        self._answers: dict[tuple[Point, int], Any] = {}

    def call(self, point: Point, digits: int) -> Any:
        if (point, digits) in self._answers:
            return self._answers[point, digits]
        values = self._statement.values(point, digits + 5)
        with mpmath.workdps(digits):
            answer = _call(self._statement, values, self.integers, lambda v: +midpoint(v))
        self._answers[point, digits] = answer
        return answer

    def size(self, point: Point, digits: int) -> mpf:
        self.digits = max(self.digits, digits)
        answer = self.call(point, digits)
        with mpmath.workdps(digits):
            return _size(answer)

    def enough_digits(self, point: Point) -> int:
        pairs = zip(self._statement.parameters, point, strict=True)
        whole = max(depth if parameter.whole else 0 for parameter, depth in pairs)
        return 20 + fineness(point) + int(whole + 1.3 * self.loss_rate * float(max(point)))

    def _glance(self, point: Point) -> Reading:
        digits = self.enough_digits(point) + 2 * fineness(point)
        size = self.size(point, digits) if digits <= MOST_DIGITS else mpmath.inf
        return Reading(size, resolved=0 < size < math.inf)

    def _read(self, point: Point) -> Reading:
        depth = float(max(point))
        digits = self.enough_digits(point)
        if digits > MOST_DIGITS:
            return UNREADABLE
        low = self.size(point, digits)
        direction = point[-1] / point[0]
        checked = max(point) <= self._checked.get(direction, 0)
        if self.frugal and checked and not self.loss_rate and 0 < low < math.inf:
            return Reading(low)
        for _ in range(4):
            more = 2 * digits + (0 if self.frugal else 100 + int(2 * min(depth, 150)))
            high = self.size(point, more)
            if 0 < high < math.inf and low < math.inf:
                with mpmath.workdps(more):
                    agreed = -log10(abs(low - high) / high)
                if agreed > _AGREED_DIGITS:
                    self._note_loss(point, digits - agreed)
                    self._checked[direction] = max(*point, self._checked.get(direction, point[0]))
                    # Arithmetic on an int, such as 1/n, is in float64 whatever the precision.
                    counts = any(p.whole for p in self._statement.parameters) and not self.frugal
                    return self._unless_noisy(point, high) if counts else Reading(high)
            digits, low = more, high
            if 2 * digits > MOST_DIGITS or (digits > 300 + 20 * depth and not 0 < low < math.inf):
                break
        if low == math.inf:
            return UNREADABLE
        return Reading(max(10 * low, mpf(10) ** (-digits // 2)), resolved=False)


class FloatFunction(Evaluable):
    """A function that rounds to float64 somewhere. Its noise shows in high-order differences."""

    rounds = True
    method = "float64"

    def size(self, point: Point) -> mpf:
        values = self._statement.values(point, 25)
        varying = [v for name, v in values.items() if name not in self._statement.fixed]
        if not all(1e-300 < abs(float(value)) < 1e300 for value in varying):
            return mpmath.inf
        with mpmath.workprec(53), np.errstate(all="ignore"):
            return _size(_call(self._statement, values, self._statement.counts, float))

    def _glance(self, point: Point) -> Reading:
        size = self.size(point)
        return Reading(size, resolved=1e-290 < size < math.inf)

    def _read(self, point: Point) -> Reading:
        size = self.size(point)
        if size == math.inf:
            return UNREADABLE
        if size < 1e-290:
            return Reading(mpf(1e-15), resolved=False, nothing=True)
        return self._unless_noisy(point, size)


def _call(
    statement: Statement,
    values: dict[str, arb],
    integers: frozenset[str],
    convert: Callable[[arb], Any],
) -> Any:
    positional, named = [], {}
    for name, argument in statement.arguments.items():
        ball = values[name]
        if not ball.is_finite():
            return math.nan
        constant = statement.fixed.get(name)
        if constant is not None and constant.value is not None and constant.value.q == 1:
            value = int(constant.value)
        else:
            value = int(midpoint(ball)) if name in integers else convert(ball)
        if argument.kind is argument.POSITIONAL_ONLY:
            positional.append(value)
        else:
            named[argument.name] = value
    assert not isinstance(statement.error, Expr)
    try:
        return statement.error(*positional, **named)
    except _NO_VALUE:
        return math.nan
    except ValueError as error:
        if "math domain" in str(error) or "expected a" in str(error):
            return math.nan
        raise


def _size(answer: Any) -> mpf:
    """The absolute value of a function's answer, and infinity where it is no real number."""
    if isinstance(answer, np.ndarray) and answer.size == 1:
        answer = answer.item()
    if isinstance(answer, arb):
        answer = midpoint(answer) if answer.is_finite() else math.nan
    elif getattr(answer, "is_number", False) is True:  # from SymPy
        answer = answer.evalf(mpmath.mp.dps)
    elif isinstance(answer, Rational) and not isinstance(answer, bool):
        answer = mpmath.fdiv(int(answer.numerator), int(answer.denominator))
    elif isinstance(answer, bool) or not (isinstance(answer, Number) or hasattr(answer, "_mpf_")):
        raise InputError(f"the function must return a number, not {type(answer).__name__}")
    value = mpmath.mpmathify(answer)
    return abs(value) if mpmath.isfinite(value) and not value.imag else mpmath.inf


def evaluable_error(statement: Statement, shallow: Point, *, frugal: bool = False) -> Evaluable:
    """The evaluable that suits the error, found by trying a function at a shallow point."""
    if isinstance(statement.error, Expr):
        return Formula(statement, statement.error)
    for integers in dict.fromkeys([statement.wholes, statement.counts]):
        evaluable = MpmathFunction(statement, integers)
        evaluable.frugal = frugal
        try:
            answer = evaluable.call(shallow, evaluable.enough_digits(shallow))
        except (InputError, Inconclusive):
            return evaluable  # it may still have values at the depths that matter
        except Exception:  # it wants integers or floats; a real fault will be raised again
            continue
        if isinstance(answer, float | complex | np.inexact | np.ndarray) and answer != 0:
            break
        try:
            if not (evaluable(shallow).resolved and _rounds_inside(evaluable, shallow)):
                return evaluable
        except (InputError, Inconclusive):
            return evaluable
    return FloatFunction(statement)


def _rounds_inside(evaluable: MpmathFunction, point: Point) -> bool:
    """Whether part of the function, such as `math.exp(h)`, ignores a step too small for floats."""
    digits = evaluable.digits  # the point has been read at this many, 40 or more
    start = evaluable.size(point, digits)
    slopes = []
    for step, needed in ((Fraction(1, 10**20), digits), (Fraction(1, 10**7), digits - 13)):
        moved = evaluable.size(tuple(u + step * (2 + i) for i, u in enumerate(point)), needed)
        if not (0 < start < math.inf and moved < math.inf):
            return False
        with mpmath.workdps(digits):
            slopes.append(float((moved / start - 1) * step.denominator))
    return abs(slopes[0] - slopes[1]) > 1e-2 * max(map(abs, slopes)) + 1e-4
