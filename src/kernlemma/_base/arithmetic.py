"""One small interface over mpmath, Arb balls and float64.

Matrices are NumPy arrays of an arithmetic's numbers. Operators work on them inside
`with arithmetic.active():`, which sets the precision and then restores the caller's.
"""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache, partial
from typing import Any, ClassVar, TypeAlias

import flint
import mpmath
import numpy as np
import sympy as sp
from flint import arb
from mpmath.libmp import dps_to_prec, from_rational

from .errors import Undecided, Undefined, unknown
from .evaluator import evaluate
from .systems import from_flint, solve_enclosed, solve_rounded, to_flint

Exact: TypeAlias = Fraction | sp.Expr
Array: TypeAlias = np.ndarray


@dataclass(frozen=True)
class Arithmetic(ABC):
    digits: int

    name: ClassVar[str]
    dtype: ClassVar[type] = object

    @abstractmethod
    def active(self) -> AbstractContextManager[Any]: ...

    @abstractmethod
    def _rational(self, numerator: int, denominator: int) -> Any: ...

    @staticmethod
    @abstractmethod
    def function(name: str) -> Callable[..., Any]:
        """The named operation, applied to numbers or elementwise to arrays."""

    @abstractmethod
    def matmul(self, left: Array, right: Array) -> Array:
        """The product of two matrices."""

    @abstractmethod
    def solve(self, matrix: Array, right: Array) -> Array:
        """Solve a symmetric positive definite system for a matrix of right sides.

        Raises `Undecided` if the matrix looks singular at this precision.
        """

    def number(self, value: Exact | int) -> Any:
        if isinstance(value, Fraction | int):
            return self._rational(value.numerator, value.denominator)
        return evaluate(value, self)

    def array(self, values: Any) -> Array:
        """Nested sequences of exact numbers, rounded to this arithmetic."""
        exact = np.array(values, dtype=object)
        return np.asarray(np.frompyfunc(self.number, 1, 1)(exact), dtype=self.dtype)

    def ratios(self, numerators: Array, denominator: int) -> Array:
        """Whole numbers over one denominator. Call it while the arithmetic is active."""
        return np.frompyfunc(self._rational, 2, 1)(numerators, denominator).astype(self.dtype)

    def power(self, base: Any, exponent: Fraction) -> Any:
        if exponent.denominator == 2:
            base, exponent = self.function("sqrt")(base), exponent * 2
        if exponent.denominator > 1:
            return self.function("pow")(base, self.number(exponent))
        return self.function("whole_power")(base, exponent.numerator)

    def midpoint(self, value: Any) -> mpmath.mpf:
        """The number as an mpf, without rounding."""
        with mpmath.workdps(self.digits + 10):
            return mpmath.mpf(value)


def elementwise(function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*operands: Any) -> Any:
        if np.ndarray in map(type, operands):
            return np.frompyfunc(function, len(operands), 1)(*operands)
        return function(*operands)

    return apply


_NOT_FINITE = tuple(value._mpf_ for value in (mpmath.nan, mpmath.inf, mpmath.ninf))


def _real(name: str, function: Callable[..., Any], *operands: Any) -> mpmath.mpf:
    try:
        value = function(*operands)
    except (ZeroDivisionError, ValueError):
        value = mpmath.nan
    if isinstance(value, mpmath.mpc) or getattr(value, "_mpf_", None) in _NOT_FINITE:
        where = ", ".join(mpmath.nstr(operand, 6) for operand in operands)
        raise Undefined(f"{name.removeprefix('whole_')}({where}) has no real value")
    return value


_OPERATORS = {"add": operator.add, "mul": operator.mul}
_MPMATH: dict[str, Callable[..., Any]] = {
    "pow": operator.pow,
    "whole_power": operator.pow,
    "abs": abs,
    "min": min,
    "max": max,
    "pi": lambda: +mpmath.pi,
    "diracdelta": lambda x: mpmath.mpf(0) if x else mpmath.nan,
}


@lru_cache(maxsize=4096)
def _rounded_ratio(numerator: int, denominator: int, digits: int) -> mpmath.mpf:
    return mpmath.mp.make_mpf(from_rational(numerator, denominator, dps_to_prec(digits), "n"))


class Mpmath(Arithmetic):
    name = "mpmath"

    def active(self) -> AbstractContextManager[Any]:
        return mpmath.workdps(self.digits)

    def _rational(self, numerator: int, denominator: int) -> mpmath.mpf:
        return _rounded_ratio(numerator, denominator, self.digits)

    @staticmethod
    @cache
    def function(name: str) -> Callable[..., Any]:
        if name in _OPERATORS:
            return elementwise(_OPERATORS[name])
        return elementwise(partial(_real, name, _MPMATH.get(name) or getattr(mpmath, name)))

    def matmul(self, left: Array, right: Array) -> Array:
        columns = right.T.tolist()
        product = [[mpmath.fdot(row, column) for column in columns] for row in left.tolist()]
        return np.array(product, dtype=object).reshape(len(left), len(columns))

    def solve(self, matrix: Array, right: Array) -> Array:
        solved = solve_rounded(matrix.tolist(), right.T.tolist())
        return np.array(solved, dtype=object).reshape(right.shape[::-1]).T


def _whole_power(base: arb, exponent: int) -> arb:
    # Arb's own power is NaN for a ball around 0.
    if exponent < 0:
        return 1 / _whole_power(base, -exponent)
    if exponent < 2:
        return base if exponent else 1 + 0 * base
    half = _whole_power(base, exponent // 2)
    return half * half * base if exponent % 2 else (half * half).nonnegative_part()


def _polygamma(order: arb, x: arb) -> arb:
    return flint.acb(x).polygamma(order).real


_ARB: dict[str, Callable[..., Any]] = _OPERATORS | {
    "pow": operator.pow,
    "whole_power": _whole_power,
    "abs": lambda x: abs(x).nonnegative_part(),
    "sign": arb.sgn,
    "polygamma": _polygamma,
    "besselk": lambda order, x: x.bessel_k(order),
    "diracdelta": lambda x: arb(0) if x != 0 else arb.nan(),
}


class Balls(Arithmetic):
    """Arb's balls, which enclose the true value. A comparison that they leave open is false."""

    name = "arb"

    def active(self) -> AbstractContextManager[Any]:
        return flint.ctx.workdps(self.digits)

    def _rational(self, numerator: int, denominator: int) -> arb:
        if flint.ctx.dps == self.digits:  # entering the context costs more than the division
            return arb(numerator) / denominator
        with self.active():
            return arb(numerator) / denominator

    def ratios(self, numerators: Array, denominator: int) -> Array:
        return np.frompyfunc(arb(denominator).__rtruediv__, 1, 1)(numerators)

    @staticmethod
    @cache
    def function(name: str) -> Callable[..., Any]:
        return elementwise(_ARB.get(name) or getattr(arb, name))

    def matmul(self, left: Array, right: Array) -> Array:
        return from_flint(to_flint(left) * to_flint(right))

    def solve(self, matrix: Array, right: Array) -> Array:
        return solve_enclosed(matrix, right)

    def midpoint(self, value: arb) -> mpmath.mpf:
        if not value.is_finite():
            raise Undecided("a value has no finite enclosure")
        mantissa, exponent = map(int, value.mid().man_exp())
        return mpmath.mp.make_mpf(mpmath.libmp.from_man_exp(mantissa, exponent))


_NUMPY: dict[str, Callable[..., Any]] = _OPERATORS | {
    "whole_power": np.float_power,
    "min": np.minimum,
    "max": np.maximum,
    "pi": lambda: np.float64(np.pi),
    "cot": lambda x: 1 / np.tan(x),
    "coth": lambda x: 1 / np.tanh(x),
    "diracdelta": lambda x: np.where(x == 0, np.nan, 0.0),
}


@dataclass(frozen=True)
class Float64(Arithmetic):
    digits: int = 16

    name = "float64"
    dtype = float

    def active(self) -> AbstractContextManager[Any]:
        return np.errstate(all="ignore")

    def _rational(self, numerator: int, denominator: int) -> np.float64:
        try:
            return np.float64(numerator / denominator)
        except OverflowError:
            return np.float64(np.inf if numerator > 0 else -np.inf)

    def ratios(self, numerators: Array, denominator: int) -> Array:
        if numerators.dtype == object:
            return super().ratios(numerators, denominator)
        return numerators * self._rational(1, denominator)

    @staticmethod
    def function(name: str) -> Callable[..., Any]:
        if name in _NUMPY or hasattr(np, name):
            return _NUMPY.get(name) or getattr(np, name)
        from scipy import special

        return special.kv if name == "besselk" else getattr(special, name)

    def matmul(self, left: Array, right: Array) -> Array:
        return left @ right

    def solve(self, matrix: Array, right: Array) -> Array:
        try:
            return np.linalg.solve(matrix, right)
        except np.linalg.LinAlgError:
            raise Undecided("a linear system is singular in float64") from None


def arithmetic_named(name: str) -> type[Arithmetic]:
    kinds: dict[str, type[Arithmetic]] = {"arb": Balls, "mpmath": Mpmath, "float64": Float64}
    if name.lower() not in kinds:
        raise unknown("arithmetic", name, kinds)
    return kinds[name.lower()]


def sign(value: Exact) -> int:
    """The sign of an exact number, taken from an enclosure since SymPy's can be wrong."""
    if isinstance(value, Fraction | int):
        return (value > 0) - (value < 0)
    for digits in (30, 300, 3000):
        ball = evaluate(value, Balls(digits))
        if ball > 0 or ball < 0 or ball.is_zero():
            return (ball > 0) - (ball < 0)
    if sp.expand(value) == 0:
        return 0
    raise Undecided(f"the sign of {value} is not settled by {digits} digits")
