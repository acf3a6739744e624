"""Where counterexamples hide: at familiar values, on the edges of cells, and in narrow dips."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, pairwise, product

import numpy as np
import sympy as sp
from flint import fmpq

from ..._base.arithmetic import Float64
from ..._base.errors import Inconclusive, InputError, Undefined
from ..._base.evaluator import Program
from ..._base.formulas import evaluated
from .cells import LIGHT, line_samples, sample_points
from .draws import FAR, SMALL
from .landmarks import FAMILIAR, crests, inner_parts, zeros_and_turns
from .numbers import Crossing, Root, simplest_between
from .points import SHALLOW, Coordinate, Point, is_simple, sign_at, value_at
from .projection import is_algebraic
from .ring import Ring
from .search import Search
from .statement import JUMPS

_FLOATS = 100_000
_STEPS = (*JUMPS, sp.floor, sp.ceiling, sp.Mod, sp.KroneckerDelta, sp.Sum, sp.Product)


def explore(search: Search) -> None:
    symbols = search.symbols
    familiar = map(_coordinate, FAMILIAR)
    grid = product(familiar if len(symbols) < 3 else SMALL, repeat=len(symbols))
    for values in islice(grid, 600):
        search.attempt(dict(zip(symbols, values, strict=True)))
    if not symbols:
        return
    for points in (_cell_points(search), _centres(search)):
        with suppress(Inconclusive, Undefined):
            for point in points:
                search.attempt(point)
    search.scatter(len(search.inside) + 150, 1500)
    for point in _closest_in_floats(search):
        search.attempt(point)
    for start in _starts(search):
        for symbol in symbols if len(symbols) == 1 else (symbols * 2)[:6]:
            start = _along(search, symbol, start)


def _cell_points(search: Search) -> Iterator[Point]:
    """A point from each cell on which the algebraic parts, and then their slopes, keep a sign."""
    domain = [relation for relation in search.free.domain if is_algebraic(relation.gap)]
    parts = [part for part in inner_parts(search.free) if is_algebraic(part)]
    smooth = [evaluated(part) for part in parts if not part.atoms(sp.Function, sp.Min, sp.Max)]
    slopes = [sp.diff(part, s) for part in smooth for s in sorted(part.free_symbols, key=str)]
    for trees in ([], parts, parts + slopes):
        yield from sample_points([*search.symbols, *trees], domain, False, LIGHT)


def _centres(search: Search) -> Iterator[Point]:
    """Points where parts in one symbol vanish together, and where a quadratic part is level."""
    parts = inner_parts(search.free)
    zeros = [
        dict.fromkeys(
            zero
            for part in parts
            if part.free_symbols == {s}
            for zero in zeros_and_turns(part, s, {})
        )
        or [fmpq(0)]
        for s in search.symbols
    ]
    for values in islice(product(*zeros), 200):
        yield dict(zip(search.symbols, values, strict=True))
    for part in parts:
        ring = Ring.of(part)
        top, bottom = ring.quotient(part)
        moving = {index: atom for index, atom in enumerate(ring.atoms) if atom.free_symbols}
        symbols = list(moving.values())
        degree = max((sum(powers[index] for index in moving) for powers in top.monoms()), default=0)
        if degree == 2 and all(s.is_Symbol for s in symbols) and not ring.tree(bottom).free_symbols:
            for level in sp.linsolve([ring.tree(top.derivative(i)) for i in moving], symbols):
                centre = level.subs(dict.fromkeys(symbols, 1))
                yield dict(zip(symbols, map(_coordinate, centre), strict=True))


def _coordinate(constant: sp.Expr) -> Coordinate:
    return fmpq(constant.p, constant.q) if constant.is_Rational else constant


def _closest_in_floats(search: Search) -> Iterator[Point]:
    """Short rationals near the points where float64 finds the statement nearest to failing."""
    goal, assumed = search.free.goal, search.free.assumed
    columns = search.draws.floats(_FLOATS)
    try:
        program = Program([goal.left, goal.right, *(relation.gap for relation in assumed)])
        left, right, *gaps = program(Float64(), columns)
    except InputError:
        return
    with np.errstate(all="ignore"):
        margin = (left - right) / (1e-6 + abs(left) + abs(right)) * np.ones(_FLOATS)
        margin = -abs(margin) if goal.operator == "=" else -margin if -1 in goal.signs else margin
    for relation, gap in zip(assumed, gaps, strict=True):
        margin = np.where(np.isin(np.sign(gap), list(relation.signs)), margin, np.nan)
    for row in np.argsort(margin)[:10]:
        for slack in (fmpq(1, 10**3), fmpq(1, 10**9)) if np.isfinite(margin[row]) else ():
            exact = {s: fmpq(*column[row].as_integer_ratio()) for s, column in columns.items()}
            yield {
                s: x
                if s.is_integer or not x
                else simplest_between(x - abs(x) * slack, x + abs(x) * slack)
                for s, x in exact.items()
            }


def _starts(search: Search) -> list[Point]:
    """The simple point that is closest to failing and a typical one, or else random points."""
    simple = [
        (margin, key)
        for key, margin in search.margins.items()
        if margin is not None and all(is_simple(value, 40) for value in key)
    ]
    simple.sort(key=lambda pair: pair[0])
    keys = [key for _, key in simple[:1] + simple[len(simple) // 2 :][:1]]
    starts: list[Point] = [dict(zip(search.symbols, key, strict=True)) for key in keys]
    return (starts or list(search.draws.points(2, 6)))[: 1 if len(search.symbols) == 1 else None]


def _along(search: Search, symbol: sp.Symbol, start: Point) -> Point:
    """Search the line on which only this symbol moves, and return its best rational point."""
    parts = [part for part in inner_parts(search.free) if symbol in part.free_symbols][:30]
    found = (zeros_and_turns(part, symbol, start) for part in parts + crests(search.free, start))
    exact = list(dict.fromkeys(zero for zeros in found for zero in zeros))
    grid = search.draws.grid(symbol, exact[:8], dense=len(search.symbols) == 1)
    with suppress(Inconclusive):
        exact += line_samples([x for x in exact if isinstance(x, fmpq | Root)], True, False)
    line = _Line(symbol, start, grid)
    hidden = () if symbol.is_integer else _hidden_features(search, line, parts)
    best, lowest = start, search.attempt(start)
    values: Iterable[Coordinate]
    for values in (exact, sorted(grid, key=fmpq.height_bits), hidden, FAR):
        for value in values:
            margin = search.attempt(point := {**start, symbol: value})
            if is_simple(value, 120) and margin is not None and (lowest is None or margin < lowest):
                best, lowest = point, margin
    return best


class _Line:
    def __init__(self, symbol: sp.Symbol, start: Point, grid: list[fmpq]) -> None:
        self.symbol, self.start, self._grid = symbol, start, grid

    def _sign(self, tree: sp.Expr, value: fmpq, digits: int) -> int:
        with suppress(Inconclusive, Undefined):
            return sign_at(tree, {**self.start, self.symbol: value}, digits)
        return 0

    def sign_changes(self, tree: sp.Expr) -> Iterator[list[tuple[fmpq, fmpq]]]:
        """For each of the sign changes nearest to 0, ever narrower intervals around it."""
        changes, halvings = (6, 200) if len(self.start) == 1 else (2, 40)
        signed = [(x, sign) for x in self._grid if (sign := self._sign(tree, x, 30))]
        brackets = [(a, b, sign) for (a, sign), (b, other) in pairwise(signed) if sign != other]
        for low, high, side in sorted(brackets, key=lambda bracket: abs(bracket[0]))[:changes]:
            nested = [(low, high)]
            while len(nested) <= halvings and (sign := self._sign(tree, (low + high) / 2, SHALLOW)):
                low, high = ((low + high) / 2, high) if sign == side else (low, (low + high) / 2)
                nested.append((low, high))
            yield nested


def _hidden_features(search: Search, line: _Line, parts: list[sp.Expr]) -> Iterator[Coordinate]:
    """Where the gap turns, and where it or a transcendental part or equation changes sign."""
    goal = search.free.goal
    trees = [relation.gap for relation in search.free.assumed if relation.operator == "="]
    if goal.operator == "!=":
        trees.append(goal.gap)
    elif goal.operator != "=":
        with suppress(Exception):  # SymPy cannot differentiate everything.
            trees.append(sp.diff(evaluated(goal.gap), line.symbol))
    trees += [part for part in parts if not is_algebraic(part) and part != goal.gap]
    for tree in list(dict.fromkeys(trees))[:5]:
        for nested in line.sign_changes(tree):
            for low, high in nested[5:41:7] + nested[-1:]:
                yield simplest_between(low, high)
            with suppress(Inconclusive, Undefined):
                # A finite enclosure over the interval shows that the sign change is no pole.
                value_at(tree, {**line.start, line.symbol: Crossing(sp.Dummy(), *nested[-1])})
                yield from () if tree.has(*_STEPS) else [Crossing(tree, *nested[-1])]
