"""The search for a counterexample. It is deterministic, and each point is certified by itself."""

import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice, pairwise, product

import sympy as sp
from flint import arb, fmpq

from ..._base.errors import Inconclusive, Undecided, Undefined
from ..._base.formulas import evaluated
from .cells import LIGHT, Effort, line_samples, sample_points, survey
from .landmarks import FAMILIAR, inner_parts, zeros_and_turns
from .numbers import Root, Unevaluable, ball, midpoint, sign, simplest_between
from .points import DEEP, SHALLOW, Coordinate, Point, Values, at, formula
from .projection import is_algebraic
from .reductions import eliminated
from .region import Region
from .ring import is_zero
from .statement import Relation, Statement
from .trees import node

_SMALL = [
    fmpq(*pair) for pair in ((1, 1), (2, 1), (0, 1), (-1, 1), (1, 2), (3, 1), (-2, 1), (-1, 2))
]
_SCALES = (1, 2, 3, 4, 6, 9, 13, 20, 40, 100, 400)
_FAR = [
    node(sp.Pow, sp.Integer(base), sp.Integer(side * (10**k + 1)))
    for k in (3, 4, 6)
    for side in (1, -1)
    for base in (10, -10)
]


class Refutation(Exception):
    def __init__(self, goal: Relation, point: Point, gap: sp.Expr) -> None:
        self.goal = goal
        self.point = point
        self.gap = gap  # a form of the gap whose sign there is certified, or exactly 0


def _is_modest(value: Coordinate) -> bool:
    return value.height_bits() < 20 if isinstance(value, fmpq) else value not in _FAR


class Search:
    """Tries points, counts those where the statement holds, and raises `Refutation` otherwise."""

    def __init__(self, statement: Statement, solve: bool = True) -> None:
        self.statement = statement
        self.inside: list[Point] = []  # where it holds, or the sides agree to the digits tried
        self.unsettled = 0  # points where a strict inequality could not be told from equality
        self.unevaluable: str | None = None
        self.vanishes: Callable[[sp.Expr], bool] = is_zero  # proves that a constant is 0
        self._free, self._solved = eliminated(statement) if solve else (statement, {})
        self._symbols = [s for s in statement.symbols if s not in self._solved]
        self._ends = Region(self._free.domain).ends
        self._assumed: list[Point] = []
        self._random = random.Random(0)
        self._margins: dict[tuple[Coordinate, ...], arb | None] = {}

    @property
    def may_miss_points(self) -> bool:
        """Whether an equation was solved by a division, which leaves out the divisor's zeros."""
        return any(sp.denom(value).free_symbols for value in self._solved.values())

    def tried(self) -> list[Point]:
        """The points tried that meet the assumptions, whether or not the goal had a value there."""
        return self._assumed

    def attempt(self, free: Point, digits: int = 30, gap: sp.Expr | None = None) -> arb | None:
        """How far the statement is from failing there, or None if that is not in the domain."""
        key = tuple(free.get(symbol, fmpq(1)) for symbol in self._symbols)
        fresh = key not in self._margins
        if fresh or digits > 30 or gap is not None:
            self._margins[key] = None
            with suppress(Undefined, Undecided):
                try:
                    point = self._completed(dict(zip(self._symbols, key, strict=True)))
                    self._margins[key] = self._margin(point, digits, gap)
                except Unevaluable as error:
                    self.unevaluable = str(error)
                if fresh and self._margins[key] is not None:
                    self.inside.append(point)
        return self._margins[key]

    def _completed(self, point: dict[sp.Symbol, Coordinate]) -> Point:
        for symbol, tree in reversed(self._solved.items()):
            value = at(point, lambda values, tree=tree: values(tree), 30)  # type: ignore[misc]
            point[symbol] = value if isinstance(value, fmpq) else tree
        if any(s.is_integer and not (isinstance(v, fmpq) and v.q == 1) for s, v in point.items()):
            raise Undefined("an integer is not whole")
        return point

    def _margin(self, point: Point, digits: int, form: sp.Expr | None) -> arb | None:
        goal = self.statement.goal
        gap = goal.gap if form is None else form
        if not all(self._holds(relation, point) for relation in self.statement.assumed):
            return None
        self._assumed.append(point)

        def measure(values: Values) -> arb:
            size = abs(ball(values(goal.left))) + abs(ball(values(goal.right)))
            if not ball(values(gap)).rad() < 1e-20 * (1 + size.upper()):
                raise Undecided("the sides are not known to enough digits")
            margin = ball(values(gap)).mid() / (size.mid() or 1)
            return (-margin if -1 in goal.signs else margin).mid()

        margin = at(point, measure, max(digits, 480))
        try:
            if at(point, lambda values: sign(values(gap)), digits) not in goal.signs:
                raise Refutation(goal, point, gap)
        except Undecided:
            if 0 not in goal.signs:
                if not all(map(_is_modest, point.values())):
                    if digits < SHALLOW:
                        return self._margin(point, 480, form)
                    raise  # Far out, a strict inequality is often too close to call.
                if self._is_zero(gap, point):
                    raise Refutation(goal, point, sp.S.Zero) from None
                if digits < DEEP:
                    return self._margin(point, DEEP, form)
                self.unsettled += 1
        return margin

    def _holds(self, relation: Relation, point: Point) -> bool:
        try:
            return at(
                point,
                lambda values: values.holds(relation),
                DEEP if is_algebraic(relation.gap) else SHALLOW,
            )
        except Undecided:
            return 0 in relation.signs and self._is_zero(relation.gap, point)

    def _is_zero(self, tree: sp.Expr, point: Point) -> bool:
        with suppress(Unevaluable):
            relation = Relation(tree, "=")
            for symbol, value in reversed(list(point.items())):
                relation = relation.substituted({symbol: formula(value)})
            # A formula that is undefined at the point has raised by now, or been undecided there.
            at(point, lambda values: values(tree), SHALLOW)
            return self.vanishes(relation.left)
        return False

    def scatter(self, wanted: int, tries: int) -> None:
        """Small numbers first, then random ones of every size, until enough are in the domain."""
        if self._symbols:
            first = {s: self._simplest(s, k) for k, s in enumerate(self._symbols)}
            small = (
                {s: self._random.choice(_SMALL) for s in self._symbols} for _ in range(wanted // 3)
            )
            drawn = ({s: self._draw(s) for s in self._symbols} for _ in range(tries))
            for points in ([first], small, drawn):
                for point in points:
                    if len(self.inside) >= wanted:
                        return
                    self.attempt(point)
        else:
            self.attempt({}, DEEP)

    def _span(self, symbol: sp.Symbol) -> list[fmpq | None]:
        def near(end: sp.Expr) -> fmpq | None:
            with suppress(Inconclusive, Undefined):
                value = at({}, lambda values: values(end), 30)
                if isinstance(value, fmpq):
                    return value
                return midpoint(ball(value)) if 1e-300 < abs(ball(value)) < 1e300 else None
            return None

        return [near(end) for end in self._ends.get(symbol, (-sp.oo, sp.oo))]

    def _simplest(self, symbol: sp.Symbol, rank: int) -> fmpq:
        low, high = self._span(symbol)
        if high is None:
            return fmpq(max(0, (low or fmpq(0)).floor()) + 1 + rank)
        if low is None:
            return fmpq(min(0, high.ceil()) - 1 - rank)
        return simplest_between(low, high) if low < high and not symbol.is_integer else low

    def _draw(self, symbol: sp.Symbol) -> fmpq:
        rng = self._random
        size = fmpq(rng.randint(1, 99), rng.choice((7, 10, 13, 31)))
        if rng.random() < 0.4:
            size *= fmpq(10) ** (rng.choice((1, -1)) * rng.choice(_SCALES[: rng.choice((3, 11))]))
        low, high = self._span(symbol)
        if low is not None and high is not None:
            value = (low * size + high) / (1 + size)
        elif low is None and high is None:
            value = rng.choice((1, -1)) * size
        else:
            value = high - size if low is None else low + size
        return fmpq(value.floor()) if symbol.is_integer else value

    def cells(self, effort: Effort) -> None:
        """The point of a cell on which an algebraic statement fails, or else of any cell."""
        found = survey(self._free, effort)
        for point in (found.failure, found.inside):
            if point is not None:
                self.attempt(point, DEEP)

    def widely(self) -> None:
        """Grids of familiar values, the cells of the algebraic parts, and lines through the best."""
        familiar = [fmpq(v.p, v.q) if v.is_Rational else v for v in FAMILIAR]
        values = familiar if len(self._symbols) < 3 else _SMALL
        self._each(islice(product(values, repeat=len(self._symbols)), 600))
        with suppress(Inconclusive, Undefined):
            self._algebraic_parts()
        self.scatter(len(self.inside) + 150, 1500)
        ranked = sorted((m, i) for i, m in enumerate(self._margins.values()) if m is not None)
        keys = [key for key in self._margins]
        rational = [
            keys[i]
            for _, i in ranked
            if all(isinstance(v, fmpq) and v.height_bits() < 40 for v in keys[i])
        ]
        starts = rational[:1] + rational[len(rational) // 2 :][:1] or [
            tuple(self._draw(s) for s in self._symbols) for _ in range(12)
        ]
        for key in starts[: 1 if len(self._symbols) == 1 else None]:
            point = dict(zip(self._symbols, key, strict=True))
            for symbol in (self._symbols * (1 if len(self._symbols) == 1 else 2))[:6]:
                point = self._along(symbol, point)

    def _each(self, keys: Iterable[tuple[Coordinate, ...]]) -> None:
        for key in keys:
            self.attempt(dict(zip(self._symbols, key, strict=True)))

    def _algebraic_parts(self) -> None:
        domain = [relation for relation in self._free.domain if is_algebraic(relation.gap)]
        parts = [part for part in inner_parts(self._free) if is_algebraic(part)]
        plain = [evaluated(part) for part in parts if not part.atoms(sp.Function, sp.Min, sp.Max)]
        slopes = [sp.diff(part, symbol) for part in plain for symbol in part.free_symbols]
        for trees in ([], parts, parts + slopes):
            for point in sample_points([*self._symbols, *trees], domain, False, LIGHT):
                self.attempt(point)

    def _along(
        self, symbol: sp.Symbol, start: dict[sp.Symbol, Coordinate]
    ) -> dict[sp.Symbol, Coordinate]:
        """Search the line on which only this symbol moves, and return its best rational point."""
        parts = [part for part in inner_parts(self._free) if symbol in part.free_symbols][:30]
        exact = {zero for part in parts for zero in zeros_and_turns(part, symbol, start)}
        algebraic = [zero for zero in exact if isinstance(zero, fmpq | Root)]
        grid = self._grid(symbol, exact)
        with suppress(Inconclusive):
            exact |= set(line_samples(algebraic, False, False))
        best, lowest = start, self.attempt(start)
        features = () if symbol.is_integer else self._features(parts, symbol, start, grid)
        for values in (sorted(exact, key=str), sorted(grid, key=fmpq.height_bits), features, _FAR):
            for value in values:
                margin = self.attempt(point := {**start, symbol: value})
                simple = isinstance(value, fmpq) and value.height_bits() < 120
                if simple and margin is not None and (lowest is None or margin < lowest):
                    best, lowest = point, margin
        return best

    def _grid(self, symbol: sp.Symbol, marks: set[Coordinate]) -> list[fmpq]:
        """Rationals of every size, evenly across a bounded range, and closing in on each mark."""
        alone = len(self._symbols) == 1
        centres = {fmpq(0)}
        for mark in sorted(marks, key=str)[:8]:
            with suppress(Inconclusive, Undefined):
                value = at({symbol: mark}, lambda values: values(symbol), 30)
                if isinstance(value, fmpq) or 1e-300 < abs(ball(value)) < 1e300:
                    centres.add(value if isinstance(value, fmpq) else midpoint(ball(value)))
        scales = _SCALES if alone else _SCALES[::3]
        steps = [s * fmpq(10) ** (e * k) for k in scales for e in (1, -1) for s in (1, -1)]
        grid = {centre + step for centre in centres for step in steps}
        count = 200 if alone else 16
        low, high = self._span(symbol)
        first = (-10 if high is None else high - 20) if low is None else low
        width = fmpq(20) if high is None else high - first
        grid |= {first + width * k / count for k in range(count + 1)}
        if symbol.is_integer:
            grid = {fmpq(value.floor() + k) for value in grid | centres for k in (0, 1)}
            grid |= {fmpq(k) + first.floor() for k in range(2 * count)}
        return sorted(grid)

    def _features(
        self, parts: list[sp.Expr], symbol: sp.Symbol, start: Point, grid: list[fmpq]
    ) -> Iterator[fmpq]:
        """Ever closer rationals to where a transcendental part changes sign, or the gap turns."""
        trees = [part for part in parts if not is_algebraic(part) and part != self._free.goal.gap]
        if self._free.goal.operator != "=":
            with suppress(Exception):  # SymPy cannot differentiate everything.
                trees.insert(0, sp.diff(evaluated(self._free.goal.gap), symbol))

        def sign_there(tree: sp.Expr, value: fmpq, digits: int) -> int:
            with suppress(Inconclusive, Undefined):
                return at({**start, symbol: value}, lambda values: sign(values(tree)), digits)
            return 0

        for tree in trees[:4]:
            signed = [(x, s) for x in grid if (s := sign_there(tree, x, 30))]
            brackets = [(a, b, s) for (a, s), (b, t) in pairwise(signed) if s != t]
            brackets.sort(key=lambda bracket: abs(bracket[0]))
            for low, high, side in brackets[: 6 if len(self._symbols) == 1 else 2]:
                for halving in range(1, 201 if len(self._symbols) == 1 else 41):
                    middle = (low + high) / 2
                    found = sign_there(tree, middle, SHALLOW)
                    if not found:
                        yield middle
                        break
                    low, high = (middle, high) if found == side else (low, middle)
                    if halving in (5, 10, 20, 40, 100, 200):
                        yield simplest_between(low, high)
