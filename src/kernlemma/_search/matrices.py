"""Counterexamples among matrices and functions of a class: the least sizes, with small entries."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, product

from flint import fmpq, fmpq_mat

from .._base.budget import within
from .._base.errors import Inconclusive, InputError
from .._checker.goal import Goal
from .._expr.conditions import defined
from .._expr.evaluator import Evaluator, Value
from .._expr.logic import FALSE, conjuncts
from .._expr.matrix_values import algebra, entries, filled
from .._expr.shapes import is_matrix
from .._expr.statement import Statement
from .._expr.tree import Expr, make, subtrees
from .._numbers.reals import ball
from .arrays import (
    PATTERNS,
    Pattern,
    literal,
    rows_of,
)
from .candidates import Candidate, Findings, at_values, search
from .matrix_points import STEPS, Point, Sampler
from .points import SIMPLE, Outcome, free_symbols


@search
def matrices(statement: Statement, findings: Findings, level: int) -> Iterator[Candidate]:
    types = [s.type for s in statement.symbols.values()]
    if (
        statement.goal.op == "big_o"
        or any(t.random for t in types)
        or not any(t.shape for t in types)
    ):
        return
    if all(t.shape or t.is_scalar for t in types):
        yield from MatrixHunt(
            statement.symbols, statement.hypotheses, statement.goal, findings, level
        ).run()


def fails_at_a_glance(goal: Goal) -> bool:
    """Whether a few small matrices show that there is no proof to be found."""
    facts = [*goal.facts, *defined(goal.claim)]
    symbols = {s.name: s for s in free_symbols(goal.claim, *facts)}
    if any(part.op == "forall" for part in subtrees(*facts, goal.claim)):
        return False
    if not all((s.type.shape or s.type.is_scalar) and not s.type.random for s in symbols.values()):
        return False
    return MatrixHunt(symbols, facts, goal.claim, Findings(), 0).fails_soon()


class MatrixHunt(Sampler):
    def run(self) -> Iterator[Candidate]:
        """Each round goes through the sizes from the least, so a small witness comes first."""
        shapes = self._shapes()
        rounds = [[(1, 10)], [(2, 24), (10, 10)], [(14, 10), (60, 6)]][self.level]
        for most, tries in rounds if self.draws else ():
            for sizes in shapes[:most]:
                for _ in range(tries * (1 + 2 * bool(self.classes))):
                    if (point := self._drawn(sizes)) and self._fails(point):
                        yield self._candidate(self._shrunk(point, shapes[: shapes.index(sizes)]))
            for _, point in sorted(self.seen, key=lambda each: each[0])[: 2 * self.level**2]:
                if (worse := self._climbed(point)) and self._fails(worse):
                    yield self._candidate(self._shrunk(worse, []))
            self.seen.clear()
            if self.level == 2 and most < 20 and not self.classes:
                yield from map(self._candidate, islice(self._large(), 1))

    def _large(self) -> Iterator[Point]:
        """A constant that ought to grow with the size fails only for large, regular matrices."""
        is_flat = all(s.type.shape[1].value == 1 for s in self.others)
        start = next(filter(None, map(self._drawn, self._shapes()[:1] * 5)), None)
        choices = list(product(PATTERNS, repeat=len(self.others))) if len(self.others) < 4 else []

        def at(n: int, patterns: Sequence[Pattern]) -> Point:
            point = (start or {}) | dict.fromkeys(self.sizes, fmpq(n))
            for s, pattern in zip(self.others, patterns, strict=True):
                rows, columns = (int(Evaluator(point)(size)) for size in s.type.shape)
                point[s.name] = filled(rows, columns, pattern)
            return point

        def fails(n: int, patterns: Sequence[Pattern]) -> bool:
            found = within(20_000, lambda: self._outcome(at(n, patterns), self.facts, self.claim))
            return found == Outcome.FAILS

        for most in ((40, 1200) if is_flat else (12, 40)) if start and self.sizes else ():
            for patterns in sorted(choices, key=lambda each: len(set(each)))[
                : 9 if most < 40 + is_flat else 2
            ]:
                if fails(most, patterns):
                    yield at(
                        bisect_left(range(most), True, 1, key=partial(fails, patterns=patterns)),
                        patterns,
                    )

    def fails_soon(self) -> bool:
        points = map(self._drawn, self._shapes()[1::-1] * 3) if self.draws else ()
        return any(map(self._fails, filter(None, points)))

    def _fails(self, point: Point) -> bool:
        found = self._outcome(point, self.facts, self.claim)
        if found in (Outcome.HOLDS, Outcome.CLOSE, Outcome.FAILS):
            self.findings.inside += 1
            self.findings.held += found != Outcome.FAILS
        if found == Outcome.CLOSE and self.claim.op in ("<", ">", "!="):
            self.findings.doubt = "the digits do not tell the sides apart at some point"
        if found == Outcome.HOLDS and self.level and self.claim.op != "=":
            self.seen.append((self._margin(point), point))
        return found == Outcome.FAILS

    def _with_entry(self, point: Point, s: Expr, i: int, j: int, value: fmpq) -> Point:
        if not is_matrix(s):
            return point | {s.name: value}
        a = fmpq_mat(point[s.name])
        a[i, j] = a[(j, i) if s.type.symmetric else (i, j)] = value
        return point | {s.name: rows_of(a)}

    def _entries(self, point: Point) -> Iterator[tuple[Expr, int, int, fmpq]]:
        yield from ((x, 0, 0, point[x.name]) for x in self.numbers if x.type.kind == "real")
        for s in filter(is_matrix, self.others):
            for i, row in enumerate(point[s.name]):
                yield from (
                    (s, i, j, x) for j, x in enumerate(row) if j >= i or not s.type.symmetric
                )

    def _margin(self, point: Point) -> float:
        """How well the claim holds, on a scale from -1 to 1. Where both sides are 0 it is safe."""
        found = [math.inf]
        for relation in conjuncts(self.claim):
            with suppress(ValueError, Inconclusive):  # An entry may be too large for a float.
                if relation.op in ("<", "<=", ">", ">="):
                    at = self._evaluator(point)
                    low, high = map(at, relation.args[:: 1 if relation.op[0] == "<" else -1])
                    low, high = (
                        _floats(v if isinstance(v, tuple) else ((v,),)) for v in (low, high)
                    )
                    own = algebra("float")
                    least = own.lambda_min(own.symmetric_part(own.minus(high, low)))
                    size = sum(map(abs, entries(low) + entries(high)))
                    found += [least / (size + 1e-3) + (least == 0)] * math.isfinite(size)
        return min(found)

    def _climbed(self, point: Point) -> Point | None:
        """Change one entry at a time, where that brings the claim nearer to failing."""
        best = self._margin(point)
        for _ in range(60 * self.level):
            if not 0 <= best < math.inf or not (choices := list(self._entries(point))):
                break
            s, i, j, x = self.rng.choice(choices)
            step = self.rng.choice(STEPS)
            value = x + step if self.rng.random() < 0.6 else x * (1 + step) if step < 0 else 2 * x
            moved = self._with_entry(point, s, i, j, value)
            due = [fact for fact in self.facts if s.name in fact.free]
            if (
                self._outcome(moved, due, FALSE) != Outcome.OUTSIDE
                and (margin := self._margin(moved)) < best
            ):
                point, best = moved, margin
        return point if best < 0 else None

    def _shrunk(self, point: Point, smaller: Sequence[Point]) -> Point:
        def fails(other: Point) -> bool:
            return self._outcome(other, self.facts, self.claim) == Outcome.FAILS

        def shrink() -> None:
            nonlocal point
            others = (self._drawn(sizes) for sizes in smaller[:8] for _ in range(6))
            point = next((other for other in others if other and fails(other)), point)
            for s, i, j, x in list(self._entries(point)):
                near = [
                    SIMPLE[1],
                    SIMPLE[0],
                    *SIMPLE[2:5],
                    *(fmpq((x * k).round(), k) for k in (1, 2, 10)),
                ]
                simpler = near[: near.index(x)] if x in near else near
                tried = (
                    self._with_entry(point, s, i, j, value) for value in dict.fromkeys(simpler)
                )
                point = next(filter(fails, tried), point)

        within([4000, 15_000, 40_000][self.level], shrink)
        return point

    def _candidate(self, point: Point) -> Candidate:
        """A function is given by its rows at the points that the statement has."""
        values = {name: literal(point[name]) for name in self.symbols if name not in self.classes}
        at, shown = self._evaluator(point), {}
        for part in subtrees(self.claim, *self.facts, inside=False):
            if part.op in ("apply", "gradient"):
                with suppress(InputError, Inconclusive):
                    at(part)
        for name in self.classes:
            member = at.point[name]
            if not member.rows or any(fact.op == "forall" for fact in self.facts):
                member(member.centre)
            rows = [[literal(v) for v in (x, *rest)] for x, rest in member.rows.items()]
            values[name] = make(
                "interpolant", *member.curvatures, *(v for row in rows for v in row)
            )
            each = (f"{name}({x}) = {v}, grad({name}, {x}) = {g}" for x, v, g in rows)
            shown[name] = f"a member of its class with {', '.join(each)}"
        return at_values(values, shown)


def _floats(a: Value) -> Value:
    return tuple(tuple(float(ball(x)) for x in row) for row in a)
