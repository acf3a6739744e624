"""Values of one symbol at which something happens: a part of a formula vanishes, or turns."""

import math
from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from ..._base.errors import Inconclusive, Undecided, Undefined
from .cells import LIGHT, roots_of
from .numbers import ball
from .points import Coordinate, Point, formula, sign_at, value_at
from .ring import Ring, solved_for
from .statement import CONDITIONAL, Statement, switches
from .trees import minus, replaced, subtrees

_PI_MULTIPLES = ("1", "1/2", "-1", "-1/2", "1/4", "2", "3/2", "3/4", "-1/4", "1/3", "1/6", "5/4")
FAMILIAR: list[sp.Expr] = [
    *map(sp.Rational, ("0", "1", "-1", "2", "1/2", "-2", "3", "-1/2", "4")),
    *(sp.E, 1 / sp.E, sp.log(2)),
    *(sp.Rational(multiple) * sp.pi for multiple in _PI_MULTIPLES),
]


def inner_parts(statement: Statement) -> list[sp.Expr]:
    """The sums and the operands of functions, whose zeros are where narrow features sit."""
    parts = list(subtrees(*statement.gaps, opaque=CONDITIONAL))
    found = [part for part in parts if part.is_Add]
    found += [switch for part in parts for switch in switches(part)]
    found += [guard.gap for guard in statement.guards]
    return [part for part in dict.fromkeys(found) if part.free_symbols]


def crests(statement: Statement, point: Point) -> list[sp.Expr]:
    """Each angle, less the multiples of π/2 that are next to its value at the point."""
    waves = (
        part
        for part in subtrees(*statement.gaps, opaque=CONDITIONAL)
        if isinstance(part, sp.sin | sp.cos)
    )
    found = []
    for angle in dict.fromkeys(wave.args[0] for wave in waves):
        with suppress(Inconclusive, Undefined):
            if abs(value := ball(value_at(angle, point))) < 10**14:
                nearest = round(2 * float(value) / math.pi)
                found += [minus(angle, (nearest + k) * sp.pi / 2) for k in range(-3, 5)]
    return found


def zeros_and_turns(part: sp.Expr, symbol: sp.Symbol, others: Point) -> Iterator[Coordinate]:
    """The exact zeros of a part that is linear or rational in the symbol, and of its derivative."""
    with suppress(Inconclusive, Undefined):
        line = replaced(part, {s: formula(v) for s, v in others.items() if s != symbol})
        ring = Ring.of(line)
        if ring.atoms == [symbol]:
            top, bottom = ring.quotient(line)
            slope = top.derivative(0) * bottom - top * bottom.derivative(0)
            for polynomial in (top, slope):
                yield from roots_of(polynomial, 0, LIGHT) if not polynomial.is_zero() else ()
        elif (linear := solved_for(line, symbol)) and linear.value.is_finite:
            yield linear.value


def landmarks(statement: Statement, gap: sp.Expr) -> dict[sp.Symbol, list[sp.Expr]]:
    """Where to cut a box first: where the gap is not smooth, or may touch 0."""
    own = Statement(statement.goal)
    edges = [guard.gap for guard in own.guards]
    edges += [switch for part in subtrees(gap) for switch in switches(part)]
    found = {}
    for symbol in gap.free_symbols:
        values: list[sp.Expr] = []
        alone = gap.free_symbols == {symbol}
        for part in edges + inner_parts(own):
            for zero in zeros_and_turns(part, symbol, {}) if part.free_symbols == {symbol} else ():
                with suppress(Inconclusive):
                    if part in edges or (alone and _may_vanish(gap, {symbol: zero})):
                        values.append(formula(zero))
        if alone:
            values += [value for value in FAMILIAR if _may_vanish(gap, {symbol: value})]
        else:
            values += [sp.S.Zero, sp.S.One]
        found[symbol] = values
    return found


def _may_vanish(gap: sp.Expr, point: Point) -> bool:
    try:
        return sign_at(gap, point, 30) == 0
    except (Undecided, Undefined):
        return True
