"""Counterexamples among matrices and functions of a class: the least sizes, with small entries."""

import math
import random
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, product

from flint import fmpq, fmpq_mat

from .._base.budget import within
from .._base.errors import Inconclusive, InputError
from .._checker.goal import Goal
from .._expr.conditions import defined
from .._expr.evaluator import Evaluator, Value
from .._expr.interpolants import curvatures
from .._expr.logic import FALSE, SIGNS, conjuncts, gap
from .._expr.matrix_values import algebra, entries, filled
from .._expr.shapes import is_matrix
from .._expr.statement import Statement
from .._expr.tree import Expr, make, subtrees
from .._numbers import reals
from .._numbers.reals import Unevaluable
from .arrays import (
    PATTERNS,
    SQUARE,
    Member,
    Pattern,
    Recipe,
    drawn_matrix,
    drawn_recipe,
    literal,
    rows_of,
)
from .candidates import Candidate, Findings, at_values, search
from .points import SIMPLE, Outcome, domains, drawn, free_symbols, outcome

Point = dict[str, Value]  # a function's value is its `Recipe`
_STEPS = [fmpq(side, k) for k in (1, 2, 4, 10, 50) for side in (1, -1)]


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


class MatrixHunt:
    def __init__(
        self,
        symbols: Mapping[str, Expr],
        given: Sequence[Expr],
        claim: Expr,
        findings: Findings,
        level: int,
    ) -> None:
        self.symbols, self.claim, self.findings = symbols, claim, findings
        self.level, self.rng = level, random.Random(level)
        facts = [part for fact in given for part in conjuncts(fact)]
        narrowest_last = sorted(facts, key=lambda fact: (len(fact.args), len(fact.op)))
        self.classes = {f.args[0].name: own for f in narrowest_last if (own := curvatures(f))}
        self.structures = {f.args[0].name: f.op[3:] for f in facts if f.op.startswith("is_")}
        self.facts = [fact for fact in facts if not curvatures(fact)]
        named = {name for s in self.symbols.values() for size in s.type.shape for name in size.free}
        self.sizes = [name for name in self.symbols if name in named]
        self.numbers = [
            s for s in self.symbols.values() if s.type.is_scalar and s.name not in named
        ]
        self.others = [s for s in self.symbols.values() if s.type.shape]
        names = {x.name for x in self.numbers}
        charts = domains(self.numbers, [f for f in self.facts if f.free <= names])
        self.draws = [(chart, chart.points(False, level)) for chart in charts]
        self.seen: list[tuple[float, Point]] = []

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

    def _shapes(self) -> list[Point]:
        def allowed(point: Point) -> bool:
            due = [fact for fact in self.facts if fact.free <= point.keys()]
            return self._outcome(point, due, FALSE) != Outcome.OUTSIDE

        each = [
            list(islice((fmpq(k) for k in range(1, 25) if allowed({name: fmpq(k)})), 5))
            for name in self.sizes
        ]
        every = islice(product(*(own[: 8 // len(each) + 1] for own in each)), 300)
        ranked = sorted(every, key=lambda sizes: (max(sizes, default=0), sum(sizes)))
        found = [dict(zip(self.sizes, sizes, strict=True)) for sizes in ranked]
        found = list(filter(allowed, found))
        # With many sizes, the first few differ too little: so one of them is equal throughout.
        found[1:1] = [each for each in found[3:] if set(each.values()) == {2}]
        return found or []

    def _evaluator(self, point: Point) -> Evaluator:
        values = dict(point)
        for name, (least, most) in self.classes.items():
            if isinstance(recipe := point.get(name), Recipe):
                low = Evaluator(point)(least)
                origin = tuple((fmpq(0),) for _ in recipe.shares)
                high = Evaluator(point)(most) if most else reals.add(low, recipe.span)
                is_scalar = self.symbols[name].type.shape[0].value == 1
                centre = point.get(recipe.centre, fmpq(0) if is_scalar else origin)
                values[name] = Member(recipe, low, high, centre)
        return Evaluator(values)

    def _outcome(self, point: Point, facts: Sequence[Expr], claim: Expr) -> Outcome:
        try:
            at = self._evaluator(point)
            if all(self._seems(fact, at) for fact in facts if fact.op == "forall"):
                return outcome([fact for fact in facts if fact.op != "forall"], claim, at)
        except Unevaluable as error:
            self.findings.skipped = str(error)
        except (InputError, Inconclusive):
            pass
        return Outcome.OUTSIDE

    def _seems(self, fact: Expr, at: Evaluator) -> bool:
        """A few instances of a `forall`. It is for the checker to see that all hold."""
        if fact.op != "forall":
            return outcome([fact], FALSE, at) != Outcome.OUTSIDE
        (body, x), rng = fact.args, random.Random(0)
        values: list[Value] = [fmpq(k) for k in (*range(7), -1, -100, 100)]
        if is_matrix(x):
            m, n = (int(at(size)) for size in x.type.shape)
            some = [drawn_matrix(rng, m, n, "") * fmpq(10) ** (k % 5 - 2) for k in range(10)]
            near = [at(s) for s in self.others if s.type.shape == x.type.shape and is_matrix(s)]
            values = [rows_of(fmpq_mat(a) + b) for a in near[:3] for b in some[:3]]
            values += map(rows_of, some)
        return all(self._seems(body, at.at(x, value)) for value in values)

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

    def _drawn(self, sizes: Point) -> Point | None:
        """Where a fact fails, one of its symbols is drawn again, or solved for."""
        chart, points = self.rng.choice(self.draws)
        point = dict(sizes)
        with suppress(InputError, Inconclusive):
            for _ in range(10):
                free = next(points, {})
                if chart.outcome(FALSE, free) != Outcome.OUTSIDE:
                    break
            point |= chart.evaluator(free).point
            if not all(isinstance(value, fmpq) for value in point.values()):
                return None
            for s in self.others:
                point[s.name] = self._value(s, point, self.structures.get(s.name, ""))
            place, tries = 0, 0
            while place < len(self.facts):
                fact = self.facts[place]
                if self._outcome(point, [fact], FALSE) != Outcome.OUTSIDE:
                    place += 1
                    continue
                names = sorted(fact.free - sizes.keys())
                if (tries := tries + 1) > 25 or not names:
                    return None
                lone = [side.name for side in fact.args if side.name in names and fact.op == "="]
                s = self.symbols[self.rng.choice(lone if lone and tries % 2 else names)]
                changed = point | {s.name: self._mended(s, point, fact)}
                due = [f for f in self.facts[:place] if s.name in f.free]
                point = point if self._outcome(changed, due, FALSE) == Outcome.OUTSIDE else changed
            return point
        return None

    def _value(self, s: Expr, point: Point, structure: str) -> Value:
        if s.type.is_scalar:
            return drawn(self.rng, s.type.kind == "integer", False)
        m, n, *_ = (*(int(Evaluator(point)(size)) for size in s.type.shape), 1)
        if s.type.kind == "function":
            centres = [x.name for x in self.others if x.type.shape == (*s.type.shape, literal(1))]
            return drawn_recipe(
                self.rng,
                m,
                centres or [x.name for x in self.numbers if m == 1 and s.type.shape[0].value],
            )
        return rows_of(drawn_matrix(self.rng, m, n, structure))

    def _mended(self, s: Expr, point: Point, fact: Expr) -> Value:
        own, kind = self.structures.get(s.name, ""), self.rng.random()
        if s.type.kind == "function" or fact.op not in SIGNS:
            return self._value(s, point, own)
        if fact.op == "=" and s in fact.args and s.name not in fact.args[s == fact.args[0]].free:
            other = self._evaluator(point)(fact.args[s == fact.args[0]])
            if _is_rational(other if is_matrix(s) else ((other,),)) and s.type.kind != "integer":
                return other
        if fact.op == "=" and kind < 0.5 and (solved := self._solved(s, point)) is not None:
            return solved
        if s in fact.args and kind < 0.7:  # near the other side
            other = self._evaluator(point)(fact.args[s == fact.args[0]])
            side = (1 if 1 in SIGNS[fact.op] else -1) * (1 if s == fact.args[0] else -1)
            if is_matrix(s) and fact.op not in ("=", "!=") and _is_rational(other):
                return rows_of(fmpq_mat(other) + fmpq_mat(self._value(s, point, "psd")) * side)
            if s.type.kind == "real":
                edge = other if isinstance(other, fmpq) else fmpq(round(float(other.ball) * 10), 10)
                return edge + side * abs(self.rng.choice([fmpq(0), *_STEPS]))
        if is_matrix(s) and not own:
            is_square = len(point[s.name]) == len(point[s.name][0])
            own = self.rng.choice(["", "", "orthogonal", *SQUARE * is_square])
        return self._value(s, point, own)

    def _solved(self, s: Expr, point: Point) -> Value | None:
        """A value that meets the equations, if they are linear in the symbol."""
        gaps = [gap(fact) for fact in self.facts if fact.op == "=" and s.name in fact.free]
        start = point[s.name] if is_matrix(s) else ((point[s.name],),)
        places = [p for p in product(range(len(start)), range(len(start[0])))]  # noqa: C416
        self.rng.shuffle(places)

        def moved(steps: Mapping[tuple[int, int], fmpq]) -> Value:
            a = fmpq_mat(start)
            for (i, j), step in steps.items():
                for place in {(i, j), (j, i) if s.type.symmetric else (i, j)}:
                    a[place] += step
            return rows_of(a) if is_matrix(s) else a[0, 0]

        def misses(steps: Mapping[tuple[int, int], fmpq]) -> list[Value]:
            values = map(self._evaluator(point | {s.name: moved(steps)}), gaps)
            return [x for v in values for x in (entries(v) if isinstance(v, tuple) else [v])]

        with suppress(InputError, Inconclusive):
            columns = [*(misses({place: fmpq(1)}) for place in places), misses({})]
            if s.type.kind != "integer" and _is_rational(tuple(columns)):
                system = [
                    [x - row[-1] for x in row[:-1]] + [-row[-1]]
                    for row in zip(*columns, strict=True)
                ]
                reduced, rank = fmpq_mat(system).rref()
                rows = reduced.tolist()[:rank]
                pivots = [next(k for k, x in enumerate(row) if x) for row in rows]
                if len(places) not in pivots:
                    return moved({places[k]: row[-1] for k, row in zip(pivots, rows, strict=True)})
        return None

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
            with suppress(InputError, Inconclusive):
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
            step = self.rng.choice(_STEPS)
            value = x + step if self.rng.random() < 0.6 else x * (1 + step) if step < 0 else 2 * x
            moved = self._with_entry(point, s, i, j, value)
            due = [fact for fact in self.facts if s.name in fact.free]
            if self._outcome(moved, due, FALSE) != Outcome.OUTSIDE:
                if (margin := self._margin(moved)) < best:
                    point, best = moved, margin
        return point if best < 0 else None

    def _shrunk(self, point: Point, smaller: Sequence[Point]) -> Point:
        def fails(other: Point | None) -> bool:
            return (
                bool(other) and self._outcome(other or {}, self.facts, self.claim) == Outcome.FAILS
            )

        def shrink() -> None:
            nonlocal point
            others = (self._drawn(sizes) for sizes in smaller[:8] for _ in range(6))
            point = next(filter(fails, others), None) or point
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


def _is_rational(a: Value) -> bool:
    return all(isinstance(x, fmpq) for x in entries(a))


def _floats(a: Value) -> Value:
    return tuple(tuple(float(x if isinstance(x, fmpq) else x.ball) for x in row) for row in a)
