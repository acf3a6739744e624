"""Points of a domain: simple ones first, then of all sizes, and what a claim does at each."""

import random
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from itertools import count, islice, product

from flint import fmpq

from .._base.budget import spend
from .._base.errors import Inconclusive, InputError, Undecided
from .._checker.algebra import Algebra
from .._checker.goal import Goal
from .._expr.conditions import defined
from .._expr.evaluator import Evaluator, Kind, Value
from .._expr.logic import FALSE, conjuncts, gap, is_comparison
from .._expr.tree import Expr, make, subtrees
from .._numbers import reals
from .._numbers.intervals import Interval
from .._numbers.reals import Unevaluable
from .._numbers.refine import refine
from .equations import Chart, charts, solutions

Rationals = dict[str, fmpq]
SIMPLE = [fmpq(*each) for each in ((1, 1), (0, 1), (2, 1), (-1, 1), (1, 2), (3, 1), (-2, 1))]
SIMPLE += [fmpq(*each) for each in ((-1, 2), (1, 3), (4, 1), (3, 2), (-3, 1), (5, 1), (10, 1))]


class Outcome(Enum):
    OUTSIDE = "a fact fails, or a formula is undefined"
    HOLDS = "the claim holds"
    FAILS = "the claim fails"
    CLOSE = "the digits do not tell the sides of the claim apart"
    UNKNOWN = "the digits do not settle a fact"


def free_symbols(*trees: Expr) -> list[Expr]:
    """In the order in which they first stand, which no renaming changes."""
    free = frozenset().union(*(tree.free for tree in trees))
    found = [part for part in subtrees(*trees) if part.name in free]
    sizes = [size for s in found for size in (s.type.entry or s.type).shape if size.free]
    return list({s.name: s for s in (*(free_symbols(*sizes) if sizes else ()), *found)}.values())


def outcome(facts: Sequence[Expr], claim: Expr, at: Evaluator) -> Outcome:
    """Raises `Unevaluable` where a formula has no numerical value."""
    unknown = False
    try:
        for fact in facts:
            try:
                if not at(fact):
                    return Outcome.OUTSIDE
            except Undecided:
                unknown = True
        if unknown:
            return Outcome.UNKNOWN
        return Outcome.HOLDS if at(claim) else Outcome.FAILS
    except InputError:
        return Outcome.OUTSIDE
    except Undecided:
        return Outcome.CLOSE


def drawn(rng: random.Random, whole: bool, wide: bool) -> fmpq:
    """A short rational of either sign; if `wide`, of any size."""
    kind = rng.random()
    if kind < 0.25:
        value = rng.choice(SIMPLE)
    elif whole:
        value = fmpq(rng.randint(0, 12 if kind < 0.8 or not wide else 10 ** rng.randint(2, 3)))
    elif kind < 0.7 or not wide:
        value = fmpq(rng.randint(1, 40), rng.choice([2, 3, 4, 5, 7, 10, 10, 20, 50]))
    else:
        digits = rng.choice([1, 1, 2, 2, 3, 4, 6, 9, 15, 40, 400]) * rng.choice([-1, 1])
        value = rng.randint(1, 9) * fmpq(10) ** digits
    value = fmpq(value.ceil()) if whole else value
    return -value if rng.random() < 0.35 else value


class Domain:
    """The values of scalar symbols that meet some facts, on one chart of their equations."""

    def __init__(self, symbols: Sequence[Expr], facts: Sequence[Expr], chart: Chart) -> None:
        self.chart, self.symbols = chart, symbols
        self.free = [x for x in symbols if x.name not in chart.solved]
        equations = [f for f in facts if f.op == "=" and is_comparison(f)]
        self.facts = [f for f in facts if f not in equations or gap(f) in chart.unsolved]
        whole = [x for x in symbols if x.name in chart.solved and x.type.kind == "integer"]
        self.facts[:0] = [make("=", make("floor", x), x) for x in whole]
        # A formula that solves an equation may have been squared, or taken on the wrong branch.
        self._solved = [gap(f) for f in equations if f not in self.facts]
        self._edges: dict[str, list[Expr]] | None = None
        self._ranges: dict[str, Interval] = {}

    def evaluator(self, point: Mapping[str, Value], kind: Kind = "exact") -> Evaluator:
        own = Evaluator(point, kind)
        return Evaluator({**point, **{n: own(v) for n, v in self.chart.solved.items()}}, kind)

    def outcome(self, claim: Expr, point: Mapping[str, Value], digits: int = 30) -> Outcome:
        found = Outcome.OUTSIDE

        def attempt() -> None:
            nonlocal found
            found = Outcome.UNKNOWN
            at = self.evaluator(point)
            found = outcome(self.facts, claim, at)
            if found != Outcome.OUTSIDE and not all(
                reals.ball(at(z)).contains(0) for z in self._solved
            ):
                found = Outcome.OUTSIDE
            if found in (Outcome.CLOSE, Outcome.UNKNOWN):
                raise Undecided(found.value)

        try:
            refine(attempt, digits)
        except InputError:
            return Outcome.OUTSIDE
        except Undecided:
            pass
        return found

    def points(self, wide: bool, seed: int = 0) -> Iterator[Rationals]:
        """Without end, unless there is one point only. Not all of them meet the facts."""
        names = [x.name for x in self.free]
        if not names:
            yield {}
            return
        rng = random.Random(seed)
        width = max(2, min(len(SIMPLE), int(40 ** (1 / len(names)))))
        ranks = sorted(islice(product(range(width), repeat=len(names)), 64), key=sum)
        for step in count():
            spend(3 * len(names))
            if ranks and (step < 7 or step % 2):
                values = [SIMPLE[rank] for rank in ranks.pop(0)]
                if all(
                    v.q == 1 or x.type.kind == "real"
                    for x, v in zip(self.free, values, strict=True)
                ):
                    yield dict(zip(names, values, strict=True))
            else:
                yield self._inside(rng, wide and step > 8)

    def _inside(self, rng: random.Random, wide: bool) -> Rationals:
        """Draw one symbol after another, each near or between the bounds that the others set."""
        point: Rationals = {}
        order = rng.sample(self.free, len(self.free))
        for x in order:
            due = [f for f in self.facts if x.name in f.free and f.free <= {x.name, *point}]
            whole, edges = x.type.kind == "integer", self._edges_at(x, point)
            for _ in range(8):
                value, kind = drawn(rng, whole, wide), rng.random()
                if len(edges) > 1 and kind < 0.5:
                    low, high = rng.sample(edges, 2)
                    value = low + (high - low) * min(
                        abs(drawn(rng, False, wide)) / 4, fmpq(rng.randint(1, 19), 20)
                    )
                elif edges and kind < 0.8:
                    value += rng.choice(edges)
                elif point and kind > 0.95:
                    value = rng.choice(list(point.values()))
                point[x.name] = fmpq(value.floor()) if whole else value
                if outcome(due, FALSE, Evaluator(point)) != Outcome.OUTSIDE:
                    break
        return {x.name: point[x.name] for x in self.free}

    def _edges_at(self, x: Expr, point: Rationals) -> list[fmpq]:
        if self._edges is None:
            facts = [f for f in self.facts if is_comparison(f) and f.size < 60 and f.op != "!="]
            self._edges = {
                y.name: [e for f in facts for e in solutions(gap(f), y)][:8] for y in self.free
            }
            algebra = Algebra(
                [*facts, *(make("=", z, 0) for z in self._solved if z.size < 60)], self.free
            )
            self._ranges = {y.name: algebra.range(algebra(y)) for y in self.free}
        span, at = self._ranges[x.name], Evaluator(point)
        found = [
            shortened(reals.midpoint(e), 30)
            for e in (span.low, span.high)
            if e.is_zero() or 1e-300 < abs(e) < 1e300
        ]
        for edge in self._edges[x.name]:
            if edge.free <= point.keys():
                try:
                    value = at(edge)
                    if abs(reals.ball(value)) < 10**1000:
                        found.append(
                            value
                            if isinstance(value, fmpq)
                            else shortened(reals.midpoint(value.ball), 20)
                        )
                except (InputError, Inconclusive):
                    continue
        return list(dict.fromkeys(found))


def shortened(value: fmpq, digits: int) -> fmpq:
    """The simplest rational that agrees with it to so many digits."""
    room = abs(value) / 10**digits
    return reals.simplest_between(value - room, value + room) if value else value


def domains(
    symbols: Sequence[Expr], facts: Sequence[Expr], zeros: Sequence[Expr] = ()
) -> list[Domain]:
    """One for each way to meet the equations among the facts, and to make these trees vanish."""
    equations = [gap(f) for f in facts if f.op == "=" and is_comparison(f)]
    found = charts([*equations, *zeros], symbols, Chart())
    return [Domain(symbols, facts, chart) for chart in found]


def looks_false(goal: Goal) -> bool:
    """Whether a few points show that there is no proof to be found."""
    facts = [part for fact in (*goal.facts, *defined(goal.claim)) for part in conjuncts(fact)]
    symbols = free_symbols(goal.claim, *facts)
    if not all(x.type.is_scalar and not x.type.random for x in symbols):
        return False
    try:
        for domain in domains(symbols, facts)[:2]:
            for point in islice(domain.points(False), 24):
                if domain.outcome(goal.claim, point) == Outcome.FAILS:
                    return True
    except Unevaluable:
        pass
    return False
