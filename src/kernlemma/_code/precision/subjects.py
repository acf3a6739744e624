"""What a study can be about: here a formula, or the user's own code."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import mpmath
import numpy as np
import sympy as sp
from mpmath import mpf

from ..._base.accuracy import Difficulty, Estimate, decades, length, settle
from ..._base.arithmetic import Arithmetic, Balls, Float64, Mpmath
from ..._base.errors import Inconclusive, InputError, Undecided, Undefined
from ..._base.evaluator import evaluate
from ..._rkhs.formulas import evaluated, exact, expression, parse, to_text
from ..tracing import function_name, passing
from .grid import Point

# How a computation may end when round-off leads it astray.
BREAKDOWNS = (ArithmeticError, Undefined)


class Subject(ABC):
    """A computation that can be repeated in each arithmetic, and whose true result can be found."""

    name: str
    enclosed = True  # whether the true values rest on enclosures
    formulations: tuple[str, ...] = ("plain",)  # that run in float64

    def __init__(self) -> None:
        self.notices: dict[str, None] = {}

    @abstractmethod
    def values(self, point: Point, arithmetic: Arithmetic, formulation: str) -> Sequence[Any]:
        """The results as that arithmetic gets them, round-off and all."""

    @abstractmethod
    def truth(self, point: Point, digits: int) -> tuple[list[Estimate], int]:
        """The results right to these digits, and the working digits that this took."""

    def condition(self, point: Point, working: int, formulation: str) -> mpf | None:
        """Σ|x·∂f/∂x| / |f|, by a step as small as the round-off of a precision that suffices."""
        fine, step = Mpmath(2 * working), Fraction(1, 10**working)
        with fine.active():
            centre = self.values(point, fine, formulation)
            changes = [mpf(0)] * len(centre)
            for name, value in point.items():
                moved = self.values(point | {name: value * (1 - step)}, fine, formulation)
                changes = [s + abs(a - b) for s, a, b in zip(changes, moved, centre, strict=True)]
            ratios = [s / abs(a) * 10**working for s, a in zip(changes, centre, strict=True) if a]
            if not ratios or max(ratios) > 10 ** (working - 15):  # a jump has no derivative
                return None
            return mpmath.chop(max(ratios), 1e-30)


_LARGEST_BITS = 20_000  # mpmath works with this many extra, to reduce such an argument
_NUMBER = re.compile(r"(?<![\w.])([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+−]?[0-9]+)?")


class Formula(Subject):
    """A formula, computed operation by operation in the order in which it was typed."""

    def __init__(self, source: str | sp.Expr, names: Sequence[str]) -> None:
        super().__init__()
        self._tree = expression(source)
        self.name = source.strip() if isinstance(source, str) else to_text(source)
        used = {found.name for found in self._tree.free_symbols}
        if missing := sorted(used - set(names)):
            raise InputError(f'{missing[0]} needs a value, such as "{missing[0]} = 1e-12"')
        if unused := [name for name in names if name not in used]:
            self.notices[f"the formula does not hold {', '.join(unused)}"] = None
        # The parser would work out 1 + 1e-20 - 1 exactly, so each number goes in as a name.
        self._numbers: dict[sp.Expr, sp.Expr] = {}
        if isinstance(source, str):
            calls: dict[str, Any] = {"n": self._stand_in}
            self._tree = parse(_NUMBER.sub(r" n(\g<0>)", source), calls)

    def _stand_in(self, number: sp.Expr) -> sp.Expr:
        self._numbers[name := sp.Dummy(real=True)] = number
        return name

    def values(self, point: Point, arithmetic: Arithmetic, formulation: str) -> Sequence[Any]:
        def compute(tree: sp.Expr) -> Any:
            if tree.is_Symbol:
                number = self._numbers[tree] if tree in self._numbers else point[tree.name]
                return arithmetic.number(number)
            if tree.is_Mul:
                value = arithmetic.number(1)
                for factor in tree.args:
                    divides = factor.is_Pow and factor.exp == -1
                    value = value / compute(factor.base) if divides else value * compute(factor)
                return value
            if tree.is_Pow and (exponent := self._exponent(tree)) is not None:
                return arithmetic.power(compute(tree.base), exponent)
            if not tree.args:
                return arithmetic.number(tree)
            operands = {sp.Dummy(): compute(part) for part in tree.args}
            if not (tree.is_Add or tree.func is sp.log) and any(
                isinstance(operand, mpf) and mpmath.mag(operand) > _LARGEST_BITS
                for operand in operands.values()
            ):
                raise Inconclusive("a function's argument is too large to work with")
            return evaluate(tree.func(*operands, evaluate=False), arithmetic, operands)

        with arithmetic.active():
            return [compute(self._tree)]

    def _exponent(self, power: sp.Pow) -> Fraction | None:
        if not power.exp.free_symbols <= self._numbers.keys():
            return None
        value = evaluated(power.exp).xreplace(self._numbers)
        return exact(value) if value.is_Rational and abs(value) < 2**64 else None

    def truth(self, point: Point, digits: int) -> tuple[list[Estimate], int]:
        def measure(arithmetic: Arithmetic) -> list[tuple[Any, int]]:
            return [(value, 0) for value in self.values(point, arithmetic, "plain")]

        # With a scale of 0 nothing is negligible: 1 - erf(30) is no zero.
        inputs = sum(map(length, [*point.values(), *self._numbers.values()]))
        try:
            estimates, used = settle(measure, Balls, digits, Difficulty(0, 0, inputs))
        except Inconclusive:
            try:
                self.values(point, Mpmath(2000), "plain")
            except ZeroDivisionError:
                raise Undefined("the formula divides by zero") from None
            raise Inconclusive("the value cannot be told from 0, or from a singularity") from None
        return estimates, used.digits


class Code(Subject):
    """A function of mpmath's numbers. Its true value is taken from two precisions that agree."""

    enclosed = False
    formulations = ()

    def __init__(self, function: Callable[..., Any], names: Sequence[str]) -> None:
        super().__init__()
        self.name, self._call = function_name(function), _caller(function, names)

    def values(self, point: Point, arithmetic: Arithmetic, formulation: str) -> Sequence[Any]:
        with arithmetic.active():
            results = self._call(point, arithmetic)
            if mpmath.mp.dps != arithmetic.digits:
                raise InputError(f"{self.name} sets mpmath's precision, which the study must do")
        if any(isinstance(result, float | np.floating) for result in results):
            raise InputError(
                f'{self.name} returns a float; give dtype="float64" to judge it as NumPy code'
            )
        if not all(isinstance(result, mpf | int) for result in results):
            raise Undefined(f"{self.name} does not return real mpmath numbers")
        return results

    def truth(self, point: Point, digits: int) -> tuple[list[Estimate], int]:
        def measure(arithmetic: Arithmetic) -> list[tuple[Any, int]]:
            try:
                values = self.values(point, arithmetic, "plain")
            except ZeroDivisionError:
                raise Undecided(f"{self.name} divides by zero") from None
            if not all(map(mpmath.isfinite, values)):
                raise Undecided(f"{self.name} is not finite")
            return [(value, 0) for value in values]

        # Two low precisions can round the same small term away, and agree. So start far above.
        lost = 100 + 4 * sum(map(decades, point.values()))
        estimates, used = settle(measure, Mpmath, digits, Difficulty(lost))
        if any(45 < estimate.middle.bc <= 53 for estimate in estimates):
            notice = f"{self.name} gives a 53-bit result at any precision: does it use floats?"
            self.notices[notice] = None
        return estimates, used.digits


class FloatCode(Subject):
    """A NumPy function, judged by a reference that computes the same thing."""

    def __init__(
        self, function: Callable[..., Any], reference: Subject, names: Sequence[str]
    ) -> None:
        self.name, self._call = function_name(function), _caller(function, names)
        self._reference = reference
        self.enclosed, self.notices = reference.enclosed, reference.notices

    def values(self, point: Point, arithmetic: Arithmetic, formulation: str) -> Sequence[Any]:
        if not isinstance(arithmetic, Float64):
            return self._reference.values(point, arithmetic, formulation)
        with arithmetic.active():
            results = self._call(point, arithmetic)
        if any(isinstance(result, mpf) for result in results):
            raise InputError(f"{self.name} returns mpmath's numbers, so it needs no reference")
        return [np.nan if np.iscomplexobj(result) else float(result) for result in results]

    def truth(self, point: Point, digits: int) -> tuple[list[Estimate], int]:
        return self._reference.truth(point, digits)


def _caller(
    function: Callable[..., Any], names: Sequence[str]
) -> Callable[[Point, Arithmetic], list[Any]]:
    apply = passing(function, names)

    def call(point: Point, arithmetic: Arithmetic) -> list[Any]:
        try:
            result = apply(function, {name: arithmetic.number(point[name]) for name in names})
        except ValueError as error:  # such as math.log of a difference that has cancelled to 0
            raise Undefined(f"{function_name(function)} raised ValueError: {error}") from error
        listed = result.tolist() if isinstance(result, mpmath.matrix) else result
        # Unary plus turns a constant such as mpmath.pi into a number.
        flat = np.array(listed, dtype=object).ravel()
        return [+value if hasattr(value, "_mpf_") else value for value in flat]

    return call
