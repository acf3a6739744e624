"""A proven bound on a formula's rounding error in a box, by interval branch and bound.

Each operation's computed value lies within R·|v| + A of its exact value v, throughout a cell. One
rounding adds the unit round-off to R, and half the least subnormal number to A (Higham, Accuracy
and Stability of Numerical Algorithms, 2.2). Errors pass through a function by the mean value
theorem. Nothing is linearised, and the cell with the largest bound is split again and again.
"""

import heapq
import math
from collections.abc import Iterable
from decimal import ROUND_CEILING, Context
from functools import cache
from itertools import count
from typing import NamedTuple

import flint
import numpy as np
from flint import arb

from ..._base.budget import within
from ..._base.errors import Inconclusive, Undecided, Undefined
from ..._expr.conditions import defined, smooth
from ..._expr.derivative import derivative
from ..._expr.evaluator import Evaluator
from ..._expr.logic import SIGNS
from ..._expr.tree import Expr, make, symbol
from ..._numbers.intervals import Interval
from .box import Box
from .program import ELEMENTARY, Program

LIBRARY_ULPS = 4  # what exp, log, sin and the like are taken to be off by, at most
_SPLITS, _WORK = 200, 40_000
_USELESS = 1e100  # ulps, as where an inexact result may be 0
_ZERO = arb(0)
_THROUGH_ZERO = {"sin", "tan", "sinh", "tanh", "asin", "atan", "asinh", "atanh", "expm1", "log1p"}


class Unbounded(Exception):
    """No bound was found on this cell."""


class Enclosure(NamedTuple):
    exact: Interval
    relative: arb = _ZERO
    absolute: arb = _ZERO

    @property
    def most(self) -> arb:
        return abs(self.exact).high

    @property
    def least(self) -> arb:
        return abs(self.exact).low

    @property
    def error(self) -> arb:
        return (self.relative * self.most + self.absolute).upper()

    @property
    def computed(self) -> Interval:
        return self.exact + Interval.of(-self.error, self.error)

    def as_relative(self) -> arb:
        """Below 1, so that the computed value has the right sign."""
        error = self.relative + (0 if self.absolute.is_zero() else self.absolute / self.least)
        if not error < 1:
            raise Unbounded
        return error


def bound(program: Program, box: Box, attained: float) -> float | None:
    """In ulps, at every point where the facts hold and the formula is defined."""
    order = count()
    wide = np.flatnonzero(box.low < box.high)

    def entry(low: np.ndarray, high: np.ndarray, depth: int, known: float) -> tuple:
        try:
            ulps = min(known, _Cell(program, low, high, constants).ulps())
        except (Unbounded, Inconclusive, Undefined):
            ulps = known
        return -ulps, -next(order), depth, low, high

    def split() -> None:
        for _ in range(_SPLITS * bool(len(wide))):
            ulps, _, depth, low, high = cells[0]
            if -ulps <= 1.1 * attained:
                return
            axis = np.arange(len(low)) == wide[depth % len(wide)]
            middle = _middle(low[axis].item(), high[axis].item())
            halves = (low, np.where(axis, middle, high)), (np.where(axis, middle, low), high)
            # Both are bounded before the whole is given up, since the work may run out.
            first, second = (entry(a, b, depth + 1, -ulps) for a, b in halves)
            heapq.heapreplace(cells, first)
            heapq.heappush(cells, second)

    constants = [value[0] for value in program.run(box.low[None])]
    with flint.ctx.workprec(128):
        cells = [entry(box.low, box.high, 0, math.inf)]
        within(_WORK, split)
    ulps = float(Context(prec=3, rounding=ROUND_CEILING).create_decimal(-cells[0][0] * (1 + 1e-9)))
    return ulps if ulps < _USELESS else None


def _middle(low: float, high: float) -> float:
    if low < 0 < high:
        return 0.0
    near, far = sorted((low, high), key=abs)
    if abs(far) > 4 * abs(near):
        return math.copysign(abs(far) ** 0.5 * abs(near) ** 0.5, far) if near else far / 16
    return min(max(low / 2 + high / 2, low), high)


class _Cell:
    def __init__(self, program: Program, low: np.ndarray, high: np.ndarray, constants: list):
        self._program, self._format, self._constants = program, program.format, constants
        sides = map(Interval.of, low.tolist(), high.tolist())
        self._at = Evaluator(dict(zip(program.names, sides, strict=True)), "interval")
        self._known: dict[int, Enclosure] = {}

    def ulps(self) -> float:
        if any(_truth(self._at, fact) is False for fact in self._program.facts):
            return 0
        result = self._enclosure(self._program.result)
        spacing = self._format.spacing(result.least)
        scaled = result.relative * 2**self._format.bits + result.absolute / spacing
        return float(min(scaled.upper(), (result.error / spacing).upper()))

    def _enclosure(self, place: int) -> Enclosure:
        if place not in self._known:
            found = self._computed(place)
            if not (found.relative < 1 and found.most + found.error < self._format.largest):
                raise Unbounded
            self._known[place] = found
        return self._known[place]

    def _computed(self, place: int) -> Enclosure:
        name, places, tree = self._program.operations[place]
        value = self._at(tree)
        if name == "piecewise":
            return self._branches(value, places)
        if name == "constant":
            return self._constant(value, float(self._constants[place]))
        operands = [self._enclosure(each) for each in places]
        if name in ("input", "negative", "abs", "max", "min"):
            return _either(value, operands)
        if name in ("add", "subtract"):
            x, y = operands
            return self._rounded(_sum(value, x, y, name == "subtract"), underflows=False)
        if name in ("multiply", "divide"):
            x, y = operands
            found = _product(value, x, y if name == "multiply" else _power(y.exact**-1, y, arb(-1)))
            scalings = [self._is_power_of_two(p) for p in places[name == "divide" :]]
            return self._rounded(found, roundings=int(not any(scalings)))
        if name == "sqrt":
            return self._rounded(_power(value, operands[0], arb(0.5)), underflows=False)
        if name not in ELEMENTARY:
            raise Unbounded
        x, y = operands[0], operands[-1]
        is_fixed = y.error.is_zero() and y.exact.low == y.exact.high
        if name == "pow" and is_fixed and (x.absolute.is_zero() or x.least > 0):
            return self._rounded(_power(value, x, y.exact.low), 2 * LIBRARY_ULPS)
        return self._rounded(_function(value, name, operands), 2 * LIBRARY_ULPS)

    def _constant(self, value: Interval, rounded: float) -> Enclosure:
        error = abs(value.ball - rounded)
        return Enclosure(value, _ZERO if error.is_zero() else (error / abs(value.ball)).upper())

    def _is_power_of_two(self, place: int) -> bool:
        is_constant = self._program.operations[place].name == "constant"
        return is_constant and abs(math.frexp(self._constants[place])[0]) == 0.5

    def _rounded(self, x: Enclosure, roundings: int = 1, underflows: bool = True) -> Enclosure:
        unit = roundings * arb(self._format.unit)
        subnormal = underflows * max(roundings, 1) * self._format.spacing(_ZERO) / 2
        relative, absolute = x.relative + unit * (1 + x.relative), x.absolute * (1 + unit)
        return Enclosure(x.exact, relative.upper(), (absolute + subnormal).upper())

    def _branches(self, value: Interval, places: tuple[int, ...]) -> Enclosure:
        taken, may_flip = [], False
        for branch, test in zip(places[::2], places[1::2], strict=True):
            outcome, is_safe = self._outcome(test)
            may_flip |= not is_safe
            taken += [branch] * (outcome is not False)
            if outcome:
                break
        else:
            raise Unbounded
        found = [self._enclosure(branch) for branch in taken]
        if not may_flip:
            return _either(value, found)
        trees = (self._program.operations[branch].exact for branch in taken)
        if not all(_truth(self._at, condition) for condition in defined(*trees)):
            raise Unbounded
        reach = [(x.computed + -value) for x in found]
        return Enclosure(value, _ZERO, max(abs(gap).high for gap in reach))

    def _outcome(self, place: int) -> tuple[bool | None, bool]:
        """A test's outcome, if it has but one, and whether round-off cannot change it."""
        name, places, tree = self._program.operations[place]
        if name not in SIGNS:
            is_safe = all(self._outcome(part)[1] for part in places)
            return _truth(self._at, tree) if is_safe else None, is_safe
        x, y = map(self._enclosure, places)
        possible = (x.computed + -y.computed).signs
        if possible <= SIGNS[name] or not possible & SIGNS[name]:
            return possible <= SIGNS[name], True
        if [self._program.operations[p].name for p in places] == ["input", "constant"]:
            # No input lies between a constant and its rounding, so only the rounding can differ.
            rounded = Interval.of(float(self._constants[places[1]]))
            there = _truth(Evaluator({tree.args[0].name: rounded}, "interval"), tree)
            return None, there == (0 in SIGNS[name])
        return None, x.error.is_zero() and y.error.is_zero()


def _truth(at: Evaluator, condition: Expr) -> bool | None:
    try:
        return at(condition)
    except Undecided:
        return None


def _either(value: Interval, operands: Iterable[Enclosure]) -> Enclosure:
    errors = [(_ZERO, _ZERO), *((x.relative.upper(), x.absolute.upper()) for x in operands)]
    return Enclosure(value, *map(max, zip(*errors, strict=True)))


def _sum(value: Interval, x: Enclosure, y: Enclosure, subtracted: bool) -> Enclosure:
    found = Enclosure(value, _ZERO, x.absolute + y.absolute)
    carried = x.relative * x.most + y.relative * y.most
    options = [(carried / found.least).upper()] if found.least > 0 else []
    if not {-1, 1} <= x.exact.signs | (-y.exact if subtracted else y.exact).signs:
        options.append(_either(value, (x, y)).relative)
    if options:
        return found._replace(relative=min(options))
    return found._replace(absolute=found.absolute + carried)


def _product(value: Interval, x: Enclosure, y: Enclosure) -> Enclosure:
    absolute = x.absolute * (y.most + y.error) + y.absolute * x.most * (1 + x.relative)
    return Enclosure(value, x.relative + y.relative + x.relative * y.relative, absolute)


def _power(value: Interval, x: Enclosure, exponent: arb) -> Enclosure:
    error = x.as_relative()
    changes = (abs(((side * error).log1p() * exponent).expm1()).upper() for side in (-1, 1))
    found = Enclosure(value, max(changes))
    if not (found.relative.is_finite() and found.most.is_finite()):
        raise Unbounded
    return found


@cache
def _calculus(name: str, place: int, arity: int) -> tuple[Expr, list[Expr]]:
    """A function's partial derivative, and the conditions under which it is right."""
    variables = [symbol(f"t{i}") for i in range(arity)]
    tree = make(name, *variables)
    return derivative(tree, variables[place]), [*defined(tree), *smooth(tree, variables[place])]


def _function(value: Interval, name: str, operands: list[Enclosure]) -> Enclosure:
    found, error = Enclosure(value), _ZERO
    at = Evaluator({f"t{i}": x.computed for i, x in enumerate(operands)}, "interval")
    for place, x in enumerate(operands):
        if x.error.is_zero():
            continue
        tree, conditions = _calculus(name, place, len(operands))
        if not all(_truth(at, condition) for condition in conditions):
            raise Unbounded
        slope = abs(at(tree))
        if name in _THROUGH_ZERO and 0 in x.computed.signs and slope.low > 0:
            # Then |f(x)| is at least the least slope times |x|.
            return Enclosure(value, x.relative * slope.high / slope.low, x.absolute * slope.high)
        error += slope.high * x.error
    if error < found.least / 2:
        return found._replace(relative=error / found.least)
    return found._replace(absolute=error)
