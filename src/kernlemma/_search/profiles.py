"""Counterexamples that need many terms: sequences of a few shapes, followed in floats.

All trials run a short way, and those whose sides come closest run further.
"""

import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice

from flint import fmpq

from .._base.budget import spend, within
from .._expr.arithmetic import ONE, ZERO
from .._expr.evaluator import Evaluator
from .._expr.functions import sqrt
from .._expr.logic import FALSE, SIGNS, TRUE, conjuncts, is_comparison, negation
from .._expr.recurrences import Recurrence, unrolled
from .._expr.sequences import FOLDS
from .._expr.statement import Statement
from .._expr.tree import Expr, make, number, substitute, subtrees
from .candidates import Candidate, Findings
from .continuation import Terms, candidate, clipped, following, index_for, meets, tight_rules
from .drawing import roughly
from .points import Outcome, domains, outcome
from .unrolling import lengths_of, own_facts

# By level: the number of trials, and then how many of them go on to which length.
_PLANS = {1: (24, [(24, 20), (3, 150), (1, 4000)]), 2: (120, [(120, 30), (10, 300), (2, 2**14)])}
_STARTS = [fmpq(*each) for each in ((1, 1), (1, 1), (1, 2), (1, 2), (2, 1), (0, 1), (-1, 1))]
_ROUNDING = 1e-10


def is_about_sequences(statement: Statement) -> bool:
    types = [each.type for each in statement.symbols.values()]
    if statement.goal.op == "big_o" or any(type.random for type in types):
        return False
    return any(type.entry for type in types) or any(p.op in FOLDS for p in subtrees(statement.goal))


class _Trial:
    """Values for all symbols but one length, in which the others may be given."""

    def __init__(
        self, statement: Statement, n: Expr, values: Mapping[str, Expr], terms: Mapping[str, Terms]
    ) -> None:
        self.statement, self.n, self.values, self.terms = statement, n, values, terms
        self.reached, self.margin = -1, math.inf
        self._margins: list[float] = []  # at lengths that grow by a quarter each time
        self._tied = {name: value for name, value in values.items() if value.free}
        point = {name: Evaluator({}, "float")(v) for name, v in values.items() if not v.free}
        self._formulas = {name: e.value for name, e in terms.items() if isinstance(e.value, Expr)}
        point |= {name: _float_terms(formula, point) for name, formula in self._formulas.items()}
        self._point, self._rules = (
            point,
            [e.value for e in terms.values() if isinstance(e.value, Recurrence)],
        )
        self._at = unrolled(self._rules, point, "float")
        steps = (tree for rule in self._rules for tree in (rule.step, *rule.initial.values()))
        self._moves = any(
            tree and tree.free & {n.name, *self._tied}
            for tree in (*steps, *self._formulas.values())
        )

    def at(self, length: int) -> Evaluator:
        own = Evaluator({self.n.name: float(length)}, "float")
        moving = {self.n.name: float(length)} | {name: own(v) for name, v in self._tied.items()}
        if self._moves:
            spend(3 * length)
            point = self._point | moving
            point |= {name: _float_terms(tree, point) for name, tree in self._formulas.items()}
            return unrolled(self._rules, point, "float")
        at = self._at
        for name, value in moving.items():
            at = at.at(self.statement.symbols[name], value)
        return at

    def margin_at(self, length: int, facts: Sequence[Expr]) -> float:
        """From -1 to 1, and below 0 if the goal fails. It is infinite where a fact does."""
        try:
            at = self.at(length)
            if all(roughly(fact, at) for fact in facts):
                found = min(margin(relation, at) for relation in conjuncts(self.statement.goal))
                return found if math.isfinite(found) else math.inf
        except (ValueError, ArithmeticError, RecursionError):
            pass
        return math.inf

    def first_failure(self, last: int, facts: Sequence[Expr]) -> int | None:
        held = self.reached
        while self.reached < last:
            self.reached = length = min(last, self.reached + 1 + max(self.reached, 0) // 4)
            spend((length - held) * 1.5)
            self.margin = self.margin_at(length, facts)
            if self.margin < -_ROUNDING:
                while length - held > 1:
                    middle = (held + length) // 2
                    fails = self.margin_at(middle, facts) < -_ROUNDING
                    held, length = (held, middle) if fails else (middle, length)
                return length
            held = length
            self._margins.append(self.margin)
        return None

    @property
    def tested(self) -> int:
        return sum(map(math.isfinite, self._margins))

    def outlook(self, last: int) -> float:
        """The margin at this length, if its changes go on shrinking or growing at their rate."""
        if len(self._margins) < 8 or not all(map(math.isfinite, self._margins[-8:])):
            return self.margin
        early, middle, late = self._margins[-8::3]
        ratio = min((middle - late) / (early - middle), 1.5) if early > middle > late else 0
        doublings = math.ceil(math.log2(last / self.reached)) + 1
        return late - 1.1 * (middle - late) * sum(ratio**i for i in range(1, doublings + 1))


def _float_terms(formula: Expr, point: Mapping[str, float]) -> Callable[[int], float]:
    at, (body, t) = Evaluator(dict(point), "float"), formula.args
    return cache(lambda i: at.at(t, float(i))(body))


def margin(relation: Expr, at: Evaluator, rounding: float = 1e-6) -> float:
    if not is_comparison(relation):
        return 1.0 if at(relation) else -1.0
    left, right = map(at, relation.args)
    side = (1 in SIGNS[relation.op]) - (-1 in SIGNS[relation.op])
    gap = (left - right) / (abs(left) + abs(right) + 1e-300)
    return side * gap if side else abs(gap) if relation.op == "!=" else min(0, rounding - abs(gap))


def long_sequences(statement: Statement, findings: Findings, level: int) -> Iterator[Candidate]:
    lengths = lengths_of(statement)
    if not lengths or not all(
        (s.type.entry or s.type).is_scalar for s in statement.symbols.values()
    ):
        return
    count, stages = _PLANS[level]
    facts = own_facts(statement)
    plain = [f for f in facts if not any(p.op == "forall" for p in subtrees(f))]
    quantified = [clipped(fact, 12) for fact in facts if fact not in plain]
    trials: list[_Trial] = []
    found = _trials(
        statement, lengths, [f for f in quantified if lengths[0].name not in f.free], level
    )
    within(400 * count, lambda: trials.extend(islice(found, count)))
    for kept, last in stages:
        trials = sorted(trials, key=lambda trial: trial.outlook(2**14))[:kept]
        if level == 1 and last > 1000:
            trials = [trial for trial in trials if trial.outlook(2**14) < 0]
        for trial in list(trials):
            length = trial.first_failure(last, plain)
            if length is None:
                if last < 100 and math.isfinite(trial.margin_at(last, quantified)):
                    findings.inside += trial.tested
                    findings.held += trial.tested
                    findings.remarks.append("The longer sums among them were taken in floats.")
                continue
            trials.remove(trial)
            if math.isfinite(trial.margin_at(length, quantified)):
                yield from _candidates(statement, trial, length, plain)
        trials = [trial for trial in trials if math.isfinite(trial.margin)]


def _candidates(
    statement: Statement, trial: _Trial, length: int, facts: Sequence[Expr]
) -> Iterator[Candidate]:
    there = {trial.n.name: number(length)}
    values = there | {name: substitute(value, there) for name, value in trial.values.items()}
    if length > 200 or meets([negation(statement.goal), *facts], values, trial.terms):
        ended = _ended(statement, trial.terms, length + 1)
        early = [clipped(fact, length + 4) for fact in own_facts(statement)]
        if ended != trial.terms and meets(early, values, ended):
            yield candidate(values, ended)
        yield candidate(values, trial.terms)


def _ended(statement: Statement, terms: Mapping[str, Terms], last: int) -> dict[str, Terms]:
    """With zeros after this index, where we chose a recurrence. The facts are then easy to show."""
    found = dict(terms)
    for name, each in terms.items():
        rule = each.value
        if isinstance(rule, Recurrence) and name not in statement.recurrences and last < 100:
            step = make("piecewise", rule.step, rule.variable <= last, ZERO, TRUE)
            shown = f"{each.shown[:-1]} up to {rule.variable} = {last}, then 0)"
            found[name] = Terms(replace(rule, step=step), shown)
    return found


def _trials(
    statement: Statement, lengths: Sequence[Expr], endless: Sequence[Expr], level: int
) -> Iterator[_Trial]:
    """Those that meet the facts about all indices, as far as the first few show."""
    rng, seen, (n, *others) = random.Random(level), set(), lengths
    numbers = {name: each for name, each in statement.symbols.items() if not each.type.entry}
    facts = [f for f in own_facts(statement) if f.free <= numbers.keys() and f.size < 60]
    facts = [f for f in facts if not any(p.operator.binds for p in subtrees(f))]
    names = [name for name in statement.symbols if name not in numbers]
    shapes = {name: _shapes(statement, name) for name in names}
    for domain in domains(list(numbers.values())[::-1], facts)[:1]:
        points = domain.points(False, level)
        for attempt in range(400):
            point = next(points, {})
            if not point or n.name in domain.chart.solved:
                return
            if (
                outcome(
                    [f for f in domain.facts if n.name not in f.free],
                    FALSE,
                    domain.evaluator(point),
                )
                == Outcome.OUTSIDE
            ):
                continue
            values = {name: number(value) for name, value in point.items() if name != n.name}
            for m in (m for m in others if m.name in values and attempt % 2):
                values[m.name] = rng.choice([n, n - 1, make("floor", n / 2), 2 * n])
            values |= {name: substitute(v, values) for name, v in domain.chart.solved.items()}
            terms: dict[str, Terms] = {}
            scales = [
                ONE,
                ONE,
                *(v for v in values.values() if v.value),
                number(fmpq(1, 10)),
                number(10),
            ]
            with suppress(ValueError, ArithmeticError):
                for name in names:
                    due = [
                        f
                        for f in endless
                        if name in f.free and f.free.isdisjoint(names[len(terms) + 1 :])
                    ]
                    for tried in range(8):
                        shape = shapes[name][0] if attempt + tried < 2 else rng.choice(shapes[name])
                        terms[name] = shape(
                            rng.choice(scales) if tried or attempt % 3 == 2 else ONE, rng
                        )
                        if _allows(_Trial(statement, n, values, terms), due):
                            break
                    else:
                        raise ValueError
                key = *values.values(), *(each.shown for each in terms.values())
                if key not in seen:
                    seen.add(key)
                    yield _Trial(statement, n, values, terms)
            if not names and len(point) == 1:
                return


def _allows(trial: _Trial, facts: Sequence[Expr]) -> bool:
    at = trial.at(12)
    for fact in facts:
        try:
            if not at(fact):  # A fact that holds with equality may fail by rounding.
                return _is_tight(trial, fact)
        except (ValueError, ArithmeticError) as error:
            if "has no value here" not in str(error):
                return False
    return True


def _is_tight(trial: _Trial, fact: Expr) -> bool:
    values = {name: substitute(v, {trial.n.name: number(12)}) for name, v in trial.values.items()}
    recursive = any(isinstance(each.value, Recurrence) for each in trial.terms.values())
    return recursive and meets([fact], values, trial.terms)


Shape = Callable[[Expr, random.Random], Terms]  # takes a scale


def _shapes(statement: Statement, name: str) -> list[Shape]:
    t, rule = index_for(statement), statement.recurrences.get(name)

    totals = [
        (fold, total)
        for fact in own_facts(statement)
        for fold, total in ((fact.args, fact.args[::-1]) if fact.op == "=" else ())
        if fold.op == "sum" and fold.args[0] == make("index", statement.symbols[name], fold.args[1])
    ]

    def starts(count: int, scale: Expr, rng: random.Random) -> dict[int, Expr]:
        return {i: scale * rng.choice(_STARTS) for i in range(count)}

    def tight(own: Recurrence) -> Shape:
        def shape(scale: Expr, rng: random.Random) -> Terms:
            initial = starts(own.first, scale, rng)
            listed = [f"{name}[{i}] = {value}" for i, value in initial.items()]
            shown = ", ".join([*listed, f"{name}[{own.variable}] = {own.step}"])
            return Terms(replace(own, initial=initial), f"({shown})")

        return shape

    def formula(unit: Expr) -> Shape:
        def shape(scale: Expr, _: random.Random) -> Terms:
            term = scale * unit
            for fold, total in totals[:1]:  # A fact says what the terms add up to.
                own = make("sum", substitute(unit, {t.name: fold.args[1]}), *fold.args[1:])
                term = total * unit / (fold.args[3] + (1 - fold.args[2]) if unit == ONE else own)
            return Terms(make("lambda", term, t), f"({name}[{t}] = {term})")

        return shape

    if rule and rule.step:
        return [lambda scale, rng: following(statement, name, starts(rule.first, scale, rng))]
    units = [ONE, ONE, 1 / (t + 1), 1 / sqrt(t + 1), t + 1, sqrt(t + 1), 1 / (t + 1) ** 2, -ONE]
    units += [number(r) ** t for r in (-1, fmpq(1, 2), fmpq(9, 10), 2, fmpq(11, 10))]
    units += [(1 + number(-1) ** t) / 2, t / (t + 1)]
    spikes = [make("=", t, 1), make("=", t, 16), t <= 8, t >= 16]
    units += [
        make("piecewise", ONE, where, low, TRUE) for where in spikes for low in (ZERO, ONE / 100)
    ]
    return [*map(tight, tight_rules(statement, name) * 25), *map(formula, units)]
