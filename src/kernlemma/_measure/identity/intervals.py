"""Bounds on a formula over a box that may be unbounded, at the points where it is defined.

A ball cannot hold [1, ∞), and is loose when wide, so these are pairs of exact Arb end points.
"""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, TypeAlias

import sympy as sp
from flint import arb

from ..._base.errors import Inconclusive, Undefined
from .numbers import ball
from .points import Values

Interval: TypeAlias = tuple[arb, arb]

INFINITY = arb.pos_inf()
EVERYTHING: Interval = (-INFINITY, INFINITY)
_ZERO, _ONE = arb(0), arb(1)
_HALF_LINE: Interval = (_ZERO, INFINITY)


class Bounds:
    """Use inside one working precision."""

    def __init__(self, box: Mapping[sp.Symbol, Interval]) -> None:
        self._known: dict[sp.Expr, Interval] = dict(box)

    def __call__(self, tree: sp.Expr) -> Interval:
        if tree not in self._known:
            self._known[tree] = self._bounds(tree)
        return self._known[tree]

    def _bounds(self, tree: Any) -> Interval:
        if tree.is_Add or tree.is_Mul:
            return reduce(_add if tree.is_Add else _multiply, map(self, tree.args))
        if not tree.free_symbols:
            try:
                return _hull(ball(Values({})(tree)))
            except (Inconclusive, Undefined):
                return EVERYTHING
        if tree.is_Pow:
            return self._power(self(tree.base), tree.exp)
        if tree.func in _FUNCTIONS:
            return _FUNCTIONS[tree.func](*map(self, tree.args))
        return EVERYTHING

    def _power(self, base: Interval, exponent: Any) -> Interval:
        if exponent.is_Rational:
            if exponent < 0:
                return _reciprocal(self._power(base, -exponent))
            if exponent.q > 1:
                base = (max(base[0], _ZERO), max(base[1], _ZERO))
            elif exponent.p % 2 == 0:
                base = _absolute(base)
            size = arb(int(exponent.p)) / int(exponent.q)
            return _hull(*(end if _is_fixed(end) and exponent else end**size for end in base))
        if base[0] >= 0:
            return _FUNCTIONS[sp.exp](_multiply(self(exponent), _FUNCTIONS[sp.log](base)))
        return (-_ONE, _ONE) if base == (-1, -1) else EVERYTHING


def _is_fixed(end: arb) -> bool:
    return end.is_zero() or not end.is_finite()


def _hull(*values: arb) -> Interval:
    if not all(value.is_finite() or abs(value) == INFINITY for value in values):
        return EVERYTHING
    lower = min(value.lower() if value.is_finite() else value for value in values)
    return lower, max(value.upper() if value.is_finite() else value for value in values)


def _add(x: Interval, y: Interval) -> Interval:
    return _hull(x[0] + y[0], x[1] + y[1])


def _multiply(x: Interval, y: Interval) -> Interval:
    return _hull(*(_ZERO if a.is_zero() or b.is_zero() else a * b for a in x for b in y))


def _reciprocal(x: Interval) -> Interval:
    if x[0] < 0 < x[1] or x[0] == x[1] == 0:
        return EVERYTHING
    pole = INFINITY if x[1] > 0 else -INFINITY
    return _hull(*(pole if end.is_zero() else 1 / end if end.is_finite() else _ZERO for end in x))


def _absolute(x: Interval) -> Interval:
    low, high = _hull(abs(x[0]), abs(x[1]))
    return (_ZERO if x[0] < 0 < x[1] else low), high


def _monotone(
    function: Callable[[arb], arb],
    limits: Callable[[], Interval] = lambda: EVERYTHING,
    domain: Interval = EVERYTHING,
) -> Callable[[Interval], Interval]:
    """Bounds for a monotone function with these limits at the two ends of its domain."""

    def bounds(x: Interval) -> Interval:
        first, last = limits()
        low, high = _hull(first, last)
        ends = (first if e <= domain[0] else last if e >= domain[1] else function(e) for e in x)
        found = [_hull(end) for end in ends]
        return max(low, min(end[0] for end in found)), min(high, max(end[1] for end in found))

    return bounds


def _wave(function: Callable[[arb], arb], crest: float) -> Callable[[Interval], Interval]:
    """Bounds for sine or cosine, which is 1 at `crest` times π."""

    def bounds(x: Interval) -> Interval:
        if not x[1] - x[0] < 7:
            return -_ONE, _ONE
        low, high = _hull(*map(function, x))

        def reaches(half_turns: float) -> bool:
            first, last = ((end / arb.pi() - half_turns) / 2 for end in x)
            return not first.lower().ceil() > last.upper()

        return (
            -_ONE if reaches(crest + 1) else max(low, -_ONE),
            _ONE if reaches(crest) else min(high, _ONE),
        )

    return bounds


_UNIT: Interval = (-_ONE, _ONE)
_sine, _cosine = _wave(arb.sin, 0.5), _wave(arb.cos, 0)
_FUNCTIONS: dict[Any, Callable[..., Interval]] = {
    sp.exp: _monotone(arb.exp, lambda: _HALF_LINE),
    sp.log: _monotone(arb.log, domain=_HALF_LINE),
    sp.sin: _sine,
    sp.cos: _cosine,
    sp.tan: lambda x: _multiply(_sine(x), _reciprocal(_cosine(x))),
    sp.sinh: _monotone(arb.sinh),
    sp.cosh: lambda x: _monotone(arb.cosh, lambda: (_ONE, INFINITY), _HALF_LINE)(_absolute(x)),
    sp.tanh: _monotone(arb.tanh, lambda: _UNIT),
    sp.asin: _monotone(arb.asin, lambda: (-arb.pi() / 2, arb.pi() / 2), _UNIT),
    sp.acos: _monotone(arb.acos, lambda: (arb.pi(), _ZERO), _UNIT),
    sp.atan: _monotone(arb.atan, lambda: (-arb.pi() / 2, arb.pi() / 2)),
    sp.asinh: _monotone(arb.asinh),
    sp.acosh: _monotone(arb.acosh, lambda: _HALF_LINE, (_ONE, INFINITY)),
    sp.atanh: _monotone(arb.atanh, domain=_UNIT),
    sp.erf: _monotone(arb.erf, lambda: _UNIT),
    sp.erfc: _monotone(arb.erfc, lambda: (arb(2), _ZERO)),
    sp.gamma: lambda x: _hull(x[0].union(x[1]).gamma()),
    sp.Abs: _absolute,
    sp.sign: lambda x: (x[0].sgn(), x[1].sgn()),
    sp.floor: lambda x: _add(x, (-_ONE, _ZERO)),
    sp.ceiling: lambda x: _add(x, (_ZERO, _ONE)),
    sp.Min: lambda *xs: (min(x[0] for x in xs), min(x[1] for x in xs)),
    sp.Max: lambda *xs: (max(x[0] for x in xs), max(x[1] for x in xs)),
}
