"""The values of the named functions and constants: exact where they can be, and else balls."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import flint
import sympy as sp
from flint import arb, fmpq

from ..._base.errors import Undecided, Undefined
from . import numbers
from .numbers import Number, Real, Unevaluable, ball, compare, enclosed, sign

MOST_TERMS = 3000  # of a sum or a sequence
_ONE = fmpq(1)
BALL_FUNCTIONS = {
    getattr(sp, name): getattr(arb, name)
    for name in (
        *("exp", "log", "sinh", "cosh", "tanh", "coth", "sech", "csch"),
        *("asin", "acos", "atan", "asinh", "acosh", "atanh", "erf", "erfc", "erfi"),
    )
} | {sp.Si: arb.si, sp.sinc: arb.sinc}
CONSTANTS: dict[sp.Expr, Callable[[], arb]] = {
    sp.E: arb.const_e,
    sp.EulerGamma: arb.const_euler,
    sp.Catalan: arb.const_catalan,
}


def whole(x: Number) -> int:
    below = _floor(x)
    if compare(x, below):
        raise Undefined("a whole number is needed")
    return int(below.p)


def _floor(x: Number) -> fmpq:
    if isinstance(x, fmpq):
        return fmpq(x.floor())
    if not (x.ball.rad() < 0.25 and abs(x.ball) < arb(2) ** 100_000):
        raise Undecided("a ball is too wide to round")
    near = fmpq((x.ball.mid() + 0.5).floor().mid().unique_fmpz())
    return near if compare(x, near) >= 0 else near - 1


def _negative(x: Number) -> Number:
    return numbers.multiply(-_ONE, x)


def _over(x: Number, y: Number) -> Number:
    return numbers.multiply(x, numbers.power(y, -_ONE))


def _absolute(x: Number) -> Number:
    if isinstance(x, Real) and x.ball.contains(0):
        return Real(abs(x.ball).nonnegative_part(), x.height)
    return x if sign(x) >= 0 else _negative(x)


def _larger(x: Number, y: Number) -> Number:
    try:
        return x if compare(x, y) >= 0 else y
    except Undecided:
        return Real(ball(x).max(ball(y)))


def _gamma(x: Number) -> Number:
    if isinstance(x, fmpq) and x.q == 1 and x < 5000:
        if x <= 0:
            raise Undefined("gamma has a pole there")
        return fmpq(flint.fmpz.fac_ui(int(x.p) - 1))
    return enclosed(ball(x).gamma())


def _binomial(top: Number, count: Number) -> Number:
    if _is_count(top) and _is_count(count):
        return fmpq(math.comb(whole(top), whole(count)))
    if not (isinstance(count, fmpq) and count.q == 1 and count < 300):
        rest = numbers.add(numbers.add(top, _ONE), _negative(count))
        below = ball(numbers.add(count, _ONE)).rgamma() * ball(rest).rgamma()
        return enclosed(ball(_gamma(numbers.add(top, _ONE))) * below)
    factors = (_over(numbers.add(top, fmpq(-k)), fmpq(k + 1)) for k in range(int(count.p)))
    return reduce(numbers.multiply, factors, fmpq(int(count >= 0)))


def _is_count(x: Number) -> bool:
    return isinstance(x, fmpq) and x.q == 1 and 0 <= x < MOST_TERMS


def _harmonic(count: Number, order: Number = _ONE) -> Number:
    if _is_count(count) and _is_count(order) and whole(count) * whole(order) < 1000:
        return sum((fmpq(1, k ** whole(order)) for k in range(1, whole(count) + 1)), fmpq(0))
    after = ball(numbers.add(count, _ONE))
    if order == 1:
        return enclosed(after.digamma() + arb.const_euler())
    return enclosed(ball(order).zeta() - ball(order).zeta(after))


def _sequence(function: Any) -> Callable[..., Number]:
    def value(*operands: Number) -> Number:
        if not all(map(_is_count, operands)):
            raise Unevaluable(f"{function.__name__} is evaluated only at small whole numbers")
        found = function(*map(whole, operands))
        if not found.is_Integer:
            raise Unevaluable(f"{found} has no certified numerical value")
        return fmpq(int(found))

    return value


def _zeta(x: Number, shift: Number = _ONE) -> Number:
    if x == 1:
        raise Undefined("zeta has a pole at 1")
    return enclosed(ball(x).zeta(ball(shift)))


HALF_TURNS = {
    (function, fmpq(halves, 2)): fmpq(twelfths, 12)
    for function, table in {
        sp.asin: {-2: -6, -1: -2, 1: 2, 2: 6},
        sp.acos: {-2: 12, -1: 8, 0: 6, 1: 4},
        sp.atan: {-2: -3, 2: 3},
    }.items()
    for halves, twelfths in table.items()
}
EXACT_FUNCTIONS: dict[Any, Callable[..., Number]] = {
    sp.sin: numbers.sine,
    sp.cos: numbers.cosine,
    sp.tan: lambda x: _over(numbers.sine(x), numbers.cosine(x)),
    sp.cot: lambda x: _over(numbers.cosine(x), numbers.sine(x)),
    sp.sec: lambda x: _over(_ONE, numbers.cosine(x)),
    sp.csc: lambda x: _over(_ONE, numbers.sine(x)),
    sp.Abs: _absolute,
    sp.sign: lambda x: fmpq(sign(x)),
    sp.Heaviside: lambda x, middle: (fmpq(0), middle, _ONE)[sign(x) + 1],
    sp.KroneckerDelta: lambda x, y: fmpq(int(compare(x, y) == 0)),
    sp.Max: lambda *xs: reduce(_larger, xs),
    sp.Min: lambda *xs: _negative(reduce(_larger, map(_negative, xs))),
    sp.floor: _floor,
    sp.ceiling: lambda x: -_floor(_negative(x)),
    sp.Mod: lambda x, y: numbers.add(x, numbers.multiply(-_floor(_over(x, y)), y)),
    sp.gamma: _gamma,
    sp.factorial: lambda x: _gamma(numbers.add(x, _ONE)),
    sp.binomial: _binomial,
    sp.zeta: _zeta,
    sp.harmonic: _harmonic,
    **{f: _sequence(f) for f in (sp.fibonacci, sp.lucas, sp.factorial2, sp.catalan)},
}
