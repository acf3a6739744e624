"""Limits in one variable.

A limit is taken through the points at which the body is defined, so `x*log(x)` has one at 0. On
each side the body must be defined everywhere or nowhere near the point, and on one side everywhere.
At infinity it is enough that it is defined at the whole numbers, as `(-1/2)^x` is.
"""

from contextlib import suppress

from ..._base.errors import Inconclusive, Undecided
from ..._expr.arithmetic import INFINITY, ZERO, infinite
from ..._expr.conditions import defined
from ..._expr.logic import implies
from ..._expr.tree import INTEGER, Expr, fresh, make, replace, substitute, subtrees, symbol
from .expansion import Expansion, explore
from .regimes import Holds, Regime, variables


def approaching(regime: Regime, x: Expr, point: Expr, side: int = 0) -> list[Regime]:
    """A part for each side from which x may tend to the point, without reaching it."""
    if infinite(point):
        return [regime.where(x, infinite(point) * regime.new("large", x.type))]
    if x.type == INTEGER:
        raise Inconclusive(f"{x} is a whole number, so it cannot tend to {point}")
    return [regime.where(x, point + s / regime.new("large")) for s in ([side] if side else [1, -1])]


def ends(body: Expr, x: Expr, point: Expr, side: int, holds: Holds) -> list[tuple[Regime, Expr]]:
    """The limit in each regime."""
    body, x = _renamed(body, x, point)
    if infinite(point):  # A function of floor(x) alone is a sequence.
        n = symbol(fresh("n", (part.name for part in subtrees(body))), INTEGER)
        terms = replace(body, make("floor", x), n)
        body, x = (body, x) if x.name in terms.free else (terms, n)

    def examine(at: Expansion) -> Expr | None:
        try:
            if not at.truth(make("and", *defined(point, body))):
                return None
        except Undecided:
            terms = substitute(body, {x.name: make("floor", x)})
            if not (infinite(point) and at.truth(make("and", *defined(terms)))):
                raise
        if direction := at.direction(body):
            return direction * INFINITY
        value = at.parts(at(body))[1].tree
        if variables(value):
            raise Inconclusive(f"{body} oscillates, or tends to a number that has no name here")
        return value

    found = []
    for start in approaching(Regime({x.name: x}), x, point, side):
        regimes = []
        for regime, end in explore([start], holds, examine):
            if isinstance(end, Inconclusive):
                raise Inconclusive(str(end))
            regimes.append((regime, end))
        real = [(regime, end) for regime, end in regimes if end is not None]
        if 0 < len(real) < len(regimes):
            raise Inconclusive(f"{body} need not have a real value near {point}")
        found += real
    if not found:
        raise Inconclusive(f"{body} has no real value near {point}")
    return found


def ends_along(
    points: Expr, t: Expr, body: Expr, x: Expr, point: Expr, side: int, holds: Holds
) -> list[tuple[Regime, Expr]]:
    """Those of the body at points that tend to the point, from the side, as t tends to infinity."""
    tends_to(point, points, t, INFINITY, 0, holds)
    there = substitute(body, {x.name: points})
    if not infinite(point):
        there = make("piecewise", there, make(("!=", ">", "<")[side], points, point))
    return ends(there, t, INFINITY, 0, holds)


def _renamed(body: Expr, x: Expr, *others: Expr) -> tuple[Expr, Expr]:
    taken = (body.free - {x.name}).union(*(other.free for other in others))
    own = symbol(fresh(x.name, taken) if x.name in taken else x.name, x.type)
    return substitute(body, {x.name: own}), own


def tends_to(value: Expr, body: Expr, x: Expr, point: Expr, side: int, holds: Holds) -> None:
    """Raise `Inconclusive` unless this is the limit, for all values of the other symbols."""
    body, x = _renamed(body, x, value)
    for regime, end in ends(body if infinite(value) else body - value, x, point, side, holds):
        if infinite(end) or infinite(value):
            if end != value:
                raise Inconclusive(f"{body} may tend to {end}")
        elif end != ZERO and not holds(implies(regime.conditions, make("=", end, 0))):
            raise Inconclusive(f"{body} may tend to {value + end}")


def limit(body: Expr, x: Expr, point: Expr, side: int = 0, holds: Holds = lambda _: False) -> Expr:
    """The limit, which may be oo or -oo, or a `piecewise` of the other symbols.

    The side is -1, 1, or 0 for both. A variable of integer type runs through whole numbers.
    `holds` is asked about formulas in the other symbols, and may say no when it is unsure.
    """
    found = ends(body, x, point, side, holds)
    values = list(dict.fromkeys(end for _, end in found))
    if len(values) == 1:
        return values[0]
    if not any(map(infinite, values)):
        pairs = dict.fromkeys((end, make("and", *regime.conditions)) for regime, end in found)
        for value in (*values, make("piecewise", *(part for pair in pairs for part in pair))):
            with suppress(Inconclusive):
                tends_to(value, body, x, point, side, holds)
                return value
    raise Inconclusive(f"{body} tends to {values[0]} or to {values[1]}, as the case may be")
