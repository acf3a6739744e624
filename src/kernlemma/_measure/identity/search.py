"""Trying points. Each is certified by itself, so how it was proposed does not matter."""

from collections.abc import Callable
from contextlib import suppress

import sympy as sp
from flint import arb, fmpq

from ..._base.errors import Undecided, Undefined
from .cells import Effort, survey
from .draws import FAR, Draws
from .numbers import Unevaluable, ball, sign
from .points import (
    DEEP,
    MEDIUM,
    SHALLOW,
    Coordinate,
    Point,
    Values,
    at,
    formula,
    is_simple,
    value_at,
)
from .projection import is_algebraic
from .reductions import eliminated
from .ring import is_zero
from .statement import Relation, Statement


class Refutation(Exception):
    def __init__(self, goal: Relation, point: Point, gap: sp.Expr) -> None:
        self.goal = goal
        self.point = point
        self.gap = gap  # a form of the gap whose sign there is certified, or exactly 0


class Search:
    """Keeps the points where the statement holds, and raises `Refutation` where it fails.

    With `solve`, symbols that linear equations determine are computed from the free ones.
    """

    def __init__(self, statement: Statement, solve: bool = True) -> None:
        self.statement = statement
        self.free, self.solved = eliminated(statement) if solve else (statement, {})
        self.symbols = [symbol for symbol in statement.symbols if symbol not in self.solved]
        self.draws = Draws(self.symbols, self.free.domain)
        self.margins: dict[tuple[Coordinate, ...], arb | None] = {}
        self.assumed: list[Point] = []  # where the assumptions hold
        self.inside: list[Point] = []  # and the goal too, or its sides agree to the digits tried
        self.unsettled = False  # somewhere a strict inequality could not be told from equality
        self.unevaluable: str | None = None
        self.untested: Point | None = None  # a plain point at which a side may well diverge
        self.vanishes: Callable[[sp.Expr], bool] = is_zero  # proves that a constant is 0

    def scatter(self, wanted: int, tries: int) -> None:
        """Try points until so many are in the domain."""
        if not self.symbols:
            self.attempt({}, DEEP)
            return
        for point in self.draws.points(wanted // 3, tries):
            if len(self.inside) >= wanted:
                return
            self.attempt(point)

    def cells(self, effort: Effort) -> None:
        """Try the point of a cell on which an algebraic statement fails, or else of any cell."""
        found = survey(self.free, effort)
        for point in (found.failure, found.inside):
            if point is not None:
                self.attempt(point, DEEP)

    def attempt(self, free: Point, digits: int = MEDIUM, gap: sp.Expr | None = None) -> arb | None:
        """How far the statement is from failing there, or None if the point is of no use.

        `gap` is another form of the goal's gap, with the same value throughout the domain.
        """
        key = tuple(free.get(symbol, fmpq(1)) for symbol in self.symbols)
        before = self.margins.get(key)
        if key not in self.margins or digits > MEDIUM or gap is not None:
            self.margins[key] = before
            try:
                point = self._completed(dict(zip(self.symbols, key, strict=True)))
                if all(self._holds(relation, point) for relation in self.statement.assumed):
                    self.assumed.append(point)
                    self.margins[key] = self._margin(point, digits, gap)
                    self.inside += [point] if before is None else []
            except Unevaluable as error:
                self.unevaluable = str(error)
                if self.untested is None and all(is_simple(value, 5) for value in key):
                    self.untested = dict(zip(self.symbols, key, strict=True))
            except (Undefined, Undecided):
                pass
        return self.margins[key]

    def _completed(self, point: dict[sp.Symbol, Coordinate]) -> Point:
        for symbol, linear in reversed(self.solved.items()):
            value = value_at(linear.value, point)
            point[symbol] = value if isinstance(value, fmpq) else linear.value
        if any(s.is_integer and not (isinstance(v, fmpq) and v.q == 1) for s, v in point.items()):
            raise Undefined("an integer is not whole")
        return point

    def _margin(self, point: Point, digits: int, form: sp.Expr | None) -> arb:
        goal = self.statement.goal
        gap = goal.gap if form is None else form

        def measure(values: Values) -> arb:
            size = abs(ball(values(goal.left))) + abs(ball(values(goal.right)))
            difference = ball(values(gap))
            if difference.contains(0) and not difference.rad() < 1e-20 * (1 + size.upper()):
                raise Undecided("the sides are not known to enough digits")
            margin = (difference.mid() / (size.mid() or 1)).mid()
            return -margin if -1 in goal.signs else margin

        margin = at(point, measure, digits)
        try:
            found = at(point, lambda v: sign(v(gap)), digits)
        except Undecided:
            if 0 in goal.signs:
                return margin
            if not all(map(_is_modest, point.values())):
                raise  # Far out, a true strict inequality is often too close to call.
            if self._is_zero(gap, point):
                raise Refutation(goal, point, sp.S.Zero) from None
            if digits < DEEP:
                return self._margin(point, DEEP, form)
            self.unsettled = True
            return margin
        if found not in goal.signs:
            raise Refutation(goal, point, gap)
        return margin

    def _holds(self, relation: Relation, point: Point) -> bool:
        try:
            digits = DEEP if is_algebraic(relation.gap) else SHALLOW
            return at(point, lambda values: values.holds(relation), digits)
        except Undecided:
            return 0 in relation.signs and self._is_zero(relation.gap, point)

    def _is_zero(self, tree: sp.Expr, point: Point) -> bool:
        if any(value in FAR for value in point.values() if isinstance(value, sp.Expr)):
            return False
        with suppress(Unevaluable):
            relation = Relation(tree, "=")
            for symbol, value in reversed(list(point.items())):
                relation = relation.substituted({symbol: formula(value)})
            value_at(tree, point)  # raises unless the formula is certain to be defined there
            return self.vanishes(relation.left)
        return False


def _is_modest(value: Coordinate) -> bool:
    return value.height_bits() < 20 if isinstance(value, fmpq) else value not in FAR
