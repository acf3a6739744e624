"""Points of a domain that has matrices, or functions of a class."""

import random
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice, product

from flint import fmpq, fmpq_mat

from .._base.errors import Inconclusive, InputError
from .._expr.evaluator import Evaluator, Value
from .._expr.interpolants import curvatures
from .._expr.logic import FALSE, SIGNS, conjuncts, gap
from .._expr.matrix_values import entries
from .._expr.shapes import is_matrix
from .._expr.tree import Expr
from .._numbers import reals
from .._numbers.reals import Unevaluable
from .arrays import SQUARE, Member, Recipe, drawn_matrix, drawn_recipe, literal, rows_of
from .candidates import Findings
from .points import Outcome, domains, drawn, outcome

Point = dict[str, Value]  # a function's value is its `Recipe`
STEPS = [fmpq(side, k) for k in (1, 2, 4, 10, 50) for side in (1, -1)]


class Sampler:
    """Values for matrices, functions and numbers that meet some facts."""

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

    def _drawn(self, sizes: Point) -> Point | None:
        """Where a fact fails, one of its symbols is drawn again, or solved for."""
        chart, points = self.rng.choice(self.draws)
        point = dict(sizes)
        with suppress(InputError, Inconclusive, OverflowError):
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
                return edge + side * abs(self.rng.choice([fmpq(0), *STEPS]))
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


def _is_rational(a: Value) -> bool:
    return all(isinstance(x, fmpq) for x in entries(a))
