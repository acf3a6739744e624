"""The law of an error in one or two parameters: the bound that is attained on every path.

With two, the error is expanded on the paths second = first^alpha, with alpha a symbol. Its leading
term changes only where the sign of something linear in alpha does, and those are the corners of
its Newton polygon. Whatever is found is a guess, until the procedure has shown it to be sharp.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from flint import fmpq

from .._base.budget import within
from .._base.errors import Inconclusive, InputError
from .._expr.arithmetic import ZERO
from .._expr.evaluator import Evaluator
from .._expr.logic import gap, is_comparison
from .._expr.tree import Expr, make, symbol
from .._measure.rate.monomials import Exponents, law_text
from .._measure.rate.statement import Parameter, formula
from .._numbers.reals import ball
from .._procedures.series.expansion import Expansion, explore
from .._procedures.series.monomials import Log, Monomial
from .._procedures.series.orders import Order
from .._procedures.series.regimes import Holds, Regime, variable
from .._search.readable import size_of

_ALPHA, _X = symbol("`alpha"), variable("large", "first")
_STEP = fmpq(1, 10**12)  # past a corner
_MOST_CORNERS, _WORK_WITH_ONE_HELD = 60, 20_000


@dataclass(frozen=True)
class Law:
    size: Expr | None = None
    order: float | None = None  # with one parameter
    held: tuple[str, ...] = ()  # what stays inside the coefficients, in its proof


@dataclass(frozen=True)
class Polygon:
    corners: tuple[Fraction, ...] = ()
    pieces: tuple[Exponents | None, ...] = ()  # where the facts allow


def law_of(order: Order, holds: Holds, parameters: Sequence[Parameter], polygon: Polygon) -> Law:
    if law := within(_WORK_WITH_ONE_HELD, lambda: _held_law(order, holds)):
        return law
    tried = set()
    for law in _guesses(order, holds, parameters, polygon):
        if law.size is not None and law.size not in tried:
            tried.add(law.size)
            against = replace(order, bound=law.size)
            if against.holds(holds) and against.is_sharp(holds):
                return law
    return Law()


def _held_law(order: Order, holds: Holds) -> Law | None:
    """Where terms in one parameter cancel to every order, the other may still give the size."""
    small = [name for name, end in order.limits.items() if end == ZERO]
    for name in small if len(order.limits) > 1 else ():
        start = order.regimes([name])[0]
        regime, found = next(explore([start], holds, lambda at: at.lead(at(order.error))[0]))
        if isinstance(found, Monomial):
            against = replace(order, bound=size_of([found], regime))
            if against.bound.free <= order.moving.keys() and against.is_sharp(holds, [name]):
                return Law(against.bound, held=(name,))
    return None


def _guesses(
    order: Order, holds: Holds, parameters: Sequence[Parameter], polygon: Polygon
) -> Iterator[Law]:
    if polygon.pieces and None not in polygon.pieces:
        yield Law(formula(law_text(list(filter(None, polygon.pieces)), parameters)))

    if parameters[1:] and not polygon.pieces:
        yield from _in_bands(order, holds)

    def largest(at: Expansion) -> Sequence[Monomial]:
        error = at(order.error)
        if not error.terms:
            at.sign(error)  # which asks for a longer series
        return at.bound(error).rest

    regimes = explore(order.regimes(), holds, largest)
    for (regime, found), _ in zip(regimes, range(8), strict=False):
        if not isinstance(found, Inconclusive):
            size = size_of(found, regime) if found else ZERO
            if size.free <= order.moving.keys():
                yield Law(size, _order(found[0]) if found and not parameters[1:] else None)
    if parameters[1:] and polygon.pieces:
        yield from _in_bands(order, holds)


def _in_bands(order: Order, holds: Holds) -> Iterator[Law]:
    """The facts may leave only a band, along which one parameter is enough."""

    def lead(at: Expansion) -> Monomial | None:
        return at.lead(at(order.error))[0] if at.truth(make("and", *order.facts)) else None

    for (regime, found), _ in zip(explore(order.regimes(), holds, lead), range(40), strict=False):
        if (
            isinstance(found, Monomial)
            and (size := size_of([found], regime)).free <= order.moving.keys()
        ):
            yield Law(size)


def _order(monomial: Monomial) -> float | None:
    if not all(isinstance(generator, Log) for generator in monomial.powers):
        return None
    powers = [e.tree for g, e in monomial.factors if isinstance(g, Log) and not g.depth]
    try:
        return float(-ball(Evaluator({})(make("add", *powers)))) + 0.0
    except Inconclusive:
        return None


def polygon_of(order: Order, parameters: Sequence[Parameter]) -> Polygon:
    if len(parameters) != 2:
        return Polygon()
    sizes = zip(parameters, (_X, _X**_ALPHA), strict=True)
    regime = Regime(order.moving, {p.name: size if p.grows else 1 / size for p, size in sizes})
    corners, pieces = [fmpq(0)], []
    while len(corners) < _MOST_CORNERS:
        piece, later = _piece(order, regime, corners[-1] + _STEP)
        pieces += piece
        if not later:
            break
        corners.append(min(later))
    return Polygon(tuple(Fraction(str(corner)) for corner in corners[1:]), tuple(pieces))


def _piece(order: Order, regime: Regime, alpha: fmpq) -> tuple[list[Exponents | None], set[fmpq]]:
    """The leading term at this alpha, if the facts hold, and later alphas that may change it."""
    later = set()

    def holds(question: Expr) -> bool:
        with suppress(Inconclusive, InputError):
            if is_comparison(question):
                a, b = (Evaluator({_ALPHA.name: fmpq(k)})(gap(question)) for k in (1, 2))
                if isinstance(a, fmpq) and isinstance(b, fmpq) and a != b:
                    later.add(1 - a / (b - a))
            return bool(Evaluator({_ALPHA.name: alpha})(question))
        return False

    def examine(at: Expansion) -> list[Exponents | None]:
        if not at.truth(make("and", *order.facts)):
            return []
        at.bound(at(order.bound))  # Its corners are worth showing too.
        monomial, coefficient = at.lead(at(order.error))
        powers = {g: e.tree for g, e in monomial.factors}
        power, logs = powers.pop(Log(_X), ZERO), powers.pop(Log(_X, 1), ZERO).value
        a, a_b = (Evaluator({_ALPHA.name: fmpq(k)})(power) for k in (0, 1))
        if powers or not all(isinstance(each, fmpq) for each in (a, a_b, logs)):
            return [None]
        # Powers of alpha tell the second logarithm from the first.
        d = coefficient.factors[1].get(_ALPHA, fmpq(0))
        return [tuple(Fraction(str(e)) for e in (a, a_b - a, logs - d, d))]

    _, found = next(explore([regime], holds, examine))
    return [None] if isinstance(found, Inconclusive) else found, {c for c in later if c > alpha}
