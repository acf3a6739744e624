"""A quick search in floats that keeps to simple rationals, for goals with many facts and jumps."""

import math
import random
from collections.abc import Mapping
from contextlib import suppress
from itertools import product

from flint import fmpq

from .._base.budget import spend, within
from .._base.errors import Inconclusive, InputError
from .._checker.goal import Goal
from .._expr.conditions import defined
from .._expr.evaluator import Evaluator
from .._expr.logic import SIGNS, TRUE, conjuncts, is_comparison
from .._expr.tree import INTEGER, Expr, make, number, substitute, symbol
from .._numbers.reals import Unevaluable
from .candidates import Findings
from .points import SIMPLE, Domain, Outcome, Rationals, domains, drawn, free_symbols

_PROBES = [number(fmpq(p, q)) for p, q in ((1, 1), (-1, 1), (1, 10), (-1, 10), (3, 1), (-3, 1))]


def seems_false(goal: Goal) -> bool:
    """Whether a few points show that there is no proof. A sequence has three different terms."""
    t, tables = symbol("`", INTEGER), {}
    for x in free_symbols(goal.claim, *goal.facts):
        if x.type.entry and x.type.entry.is_scalar and not x.type.random:
            a, b, c = (symbol(f"{x.name}`{i}", x.type.entry) for i in range(3))
            tables[x.name] = make("lambda", make("piecewise", a, t <= 1, b, t <= 2, c, TRUE), t)

    def attempt() -> Rationals | None:
        claim = substitute(goal.claim, tables)
        given = (substitute(fact, tables) for fact in (*goal.facts, *defined(goal.claim)))
        facts = list(dict.fromkeys(each for fact in given for each in probed(fact)))
        symbols = free_symbols(claim, *facts)
        if all(x.type.is_scalar and not x.type.random for x in symbols):
            for domain in domains(symbols, facts)[:1]:
                return Climb(domain, claim, Findings()).run(80, 0)
        return None

    with suppress(ValueError, ArithmeticError):
        return within(6000, attempt) is not None
    return False


def probed(fact: Expr) -> list[Expr]:
    """A few instances in place of a quantifier."""
    if fact.op in ("and", "or"):
        parts = [make("and", *probed(part)) for part in fact.args]
        if fact.op == "or" and (open_ := [part for part in parts if part.free]):
            with suppress(InputError, Inconclusive):
                return (
                    []
                    if any(Evaluator({})(p) for p in parts if not p.free)
                    else list(conjuncts(make("or", *open_)))
                )
        return list(conjuncts(make(fact.op, *parts)))
    if fact.op != "forall":
        return [fact]
    body, x = fact.args
    probes = map(number, range(4)) if x.type == INTEGER else _PROBES
    return list(dict.fromkeys(f for p in probes for f in probed(substitute(body, {x.name: p}))))


class Climb:
    """Draws simple rationals, and changes one at a time towards a failure of the claim."""

    def __init__(
        self,
        domain: Domain,
        claim: Expr,
        findings: Findings,
        weights: Mapping[str, int] | None = None,
    ) -> None:
        self.domain, self.claim, self.findings = domain, claim, findings
        self.rng = random.Random(0)
        self.weights = weights or {}  # each with the number of rows of its table
        self.whole = {x.name for x in domain.free if x.type.kind == "integer"}
        self.names = [x.name for x in domain.free]
        self.relations = [c for c in conjuncts(claim) if is_comparison(c)]
        self.is_strict = any(0 not in SIGNS[c.op] for c in self.relations)

    def run(self, steps: int, exact: int) -> Rationals | None:
        best: tuple[float, Rationals] | None = None
        checked = 0
        for step in range(steps if self.names else 1):
            climbing = best and step % 60 >= 24
            point = self._changed(best[1]) if best and climbing else self._drawn(step)
            margin = self._margin(point)
            if margin == math.inf:
                continue
            suspect = margin < (1e-12 if self.is_strict else -1e-9)
            if suspect or checked < exact:
                checked += 1
                outcome = self.domain.outcome(self.claim, point, 60)
                self.findings.inside += outcome not in (Outcome.OUTSIDE, Outcome.UNKNOWN)
                self.findings.held += outcome in (Outcome.HOLDS, Outcome.CLOSE)
                if outcome == Outcome.FAILS:
                    return point
            # Where the sides agree, the law is mostly degenerate, and there is no way on.
            if margin > 1e-9 and (not best or margin <= best[0] or step % 120 == 0):
                best = margin, point
        self.findings.exhausted |= not (self.names or self.weights)
        return None

    def simplest(self, point: Rationals) -> Rationals:
        def attempt() -> None:
            for name, value in product(self.names, SIMPLE[:7]):
                simpler = point | {name: value}
                if (
                    value.height_bits() < point[name].height_bits()
                    and (value.q == 1 or name not in self.whole)
                    and self._margin(simpler) < -1e-3
                    and self.domain.outcome(self.claim, simpler) == Outcome.FAILS
                ):
                    point.update(simpler)

        within(3000, attempt)
        return point

    def _one(self, name: str, step: int) -> fmpq:
        rng, rows = self.rng, self.weights.get(name)
        if rows:
            if step < 6 or rng.random() < 0.4:
                return fmpq(1, rows)
            small = fmpq(1, rng.choice([3, 4, 4, 5, 8, 10, 20, 100]))
            return 1 - small if rng.random() < 1 / rows else small
        if name in self.whole and rng.random() < 0.6:
            return fmpq(rng.choice([1, 1, 2, 2, 3, 4, 5, 10, 0, -1]))
        if name not in self.whole and (step < 6 or rng.random() < 0.6):
            return rng.choice(SIMPLE[: 7 if step < 6 else None])
        return drawn(rng, name in self.whole, False)

    def _drawn(self, step: int) -> Rationals:
        """Draw again a symbol of the first fact that fails, until none does."""
        point = {name: self._one(name, step) for name in self.names}
        for again in range(30):
            spend(2)
            failing = self._failing(point)
            solved = self.domain.chart.solved.keys()
            names = [
                n for n in self.names if failing and (n in failing.free or solved & failing.free)
            ]
            if not names:
                break
            name = self.rng.choice(names)
            point[name] = self._one(name, step + again)
        return point

    def _changed(self, point: Rationals) -> Rationals:
        rng, name = self.rng, self.rng.choice(self.names)
        old, size = point[name], rng.choice([2, 2, fmpq(3, 2), 4, fmpq(5, 4), fmpq(11, 10)])
        scale = fmpq(size) ** rng.choice([1, -1])
        near = [old * scale, old * scale, 1 - (1 - old) * scale]
        near += [point[rng.choice(self.names)] * k for k in (1, rng.choice([-1, 2, 3]))]  # a tie
        value = rng.choice([*near, self._one(name, 10)])
        if value.height_bits() > 14:
            value = fmpq(round(float(value) * 1024), 1024)
        return point | {name: fmpq(min(value.ceil(), 300)) if name in self.whole else value}

    def _floats(self, point: Rationals) -> Evaluator:
        spend(2 + len(point) / 2)
        return self.domain.evaluator({name: float(v) for name, v in point.items()}, "float")

    def _failing(self, point: Rationals, at: Evaluator | None = None) -> Expr | None:
        fact = self.claim
        try:
            at = at or self._floats(point)
            for fact in self.domain.facts:
                if not at(fact):
                    return fact
        except Unevaluable:
            raise
        except (ValueError, ArithmeticError):
            return fact
        return None

    def _margin(self, point: Rationals) -> float:
        """How well the claim holds, from -1 to 1."""
        try:
            at = self._floats(point)
            if self._failing(point, at):
                return math.inf
            found = [1.0 if at(self.claim) else -1.0] * (
                len(self.relations) < len(conjuncts(self.claim))
            )
            for relation in self.relations:
                a, b = map(at, relation.args)
                side = (1 in SIGNS[relation.op]) - (-1 in SIGNS[relation.op])
                apart = side * (a - b) if side else abs(a - b) * (1 if relation.op == "!=" else -1)
                found.append(apart / (abs(a) + abs(b) + 1e-6))
            return min(found) if all(map(math.isfinite, found)) and found else math.inf
        except Unevaluable:
            raise
        except (ValueError, ArithmeticError):
            return math.inf
