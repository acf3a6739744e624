"""Points that meet many facts in many symbols, drawn without any algebra."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from flint import fmpq

from .._base.budget import spend
from .._base.errors import Undecided
from .._checker.goal import Goal
from .._expr.evaluator import Evaluator, Kind, Value
from .._expr.logic import SIGNS, is_comparison
from .._expr.shapes import is_matrix
from .._expr.tree import Expr, number, substitute, symbol
from .._numbers.reals import Unevaluable, ball
from .points import free_symbols

_FAILURES = (ValueError, OverflowError, ZeroDivisionError, Undecided)
_SIZES = [fmpq(p, q) for q in (1, 1, 2, 3, 10) for p in (1, 2, 3)]
_SIZES += [fmpq(0), fmpq(1, 100), fmpq(5), fmpq(10), fmpq(40)]


def seems_true(goal: Goal) -> bool | None:
    """By floats, or None if too few points were found. No verdict rests on it."""
    symbols, held = free_symbols(goal.claim, *goal.facts), 0
    if any(x.type.shape for x in symbols):
        with suppress(ValueError):
            return False if seems_true(_in_one_dimension(goal, symbols)) is False else None
    if not all(x.type.is_scalar for x in symbols):
        return None
    with suppress(Unevaluable):
        for at in points(symbols, goal.facts, goal.claim, "float", 20):
            try:
                if not _holds(goal.claim, at, 1e-7):
                    return False
                held += 1
            except _FAILURES as error:  # Only an overflow leaves the claim defined.
                held -= 100 * (not isinstance(error, OverflowError))
    return True if held > 5 * bool(symbols) else None


def _in_one_dimension(goal: Goal, symbols: Sequence[Expr]) -> Goal:
    sizes = [size for x in symbols for size in x.type.shape if size.value != 1]
    if not all(size.name for size in sizes) or any(
        x.type.shape and not is_matrix(x) for x in symbols
    ):
        raise ValueError("a size is given")
    values = {x.name: symbol(x.name) for x in symbols if is_matrix(x)}
    values |= {size.name: number(1) for size in sizes}
    claim, *facts = (substitute(each, values) for each in (goal.claim, *goal.facts))
    return Goal({}, tuple(facts), claim)


def roughly(fact: Expr, at: Evaluator) -> bool:
    """Whether it holds in floats, but for rounding."""
    return _holds(fact, at, 1e-12, True)


def _holds(formula: Expr, at: Evaluator, rounding: float, is_fact: bool = False) -> bool:
    if formula.op in ("and", "or"):
        each = (_holds(part, at, rounding, is_fact) for part in formula.args)
        return all(each) if formula.op == "and" else any(each)
    if not is_comparison(formula):
        return bool(at(formula))
    left, right = map(at, formula.args)
    if not math.isfinite(left - right):
        raise OverflowError
    if abs(left - right) <= rounding * (
        (not is_fact or formula.op == "=") + abs(left) + abs(right)
    ):
        return 0 in SIGNS[formula.op] or not (is_fact or left == right == 0)
    return (1 if left > right else -1) in SIGNS[formula.op]


def points(
    symbols: Sequence[Expr],
    facts: Sequence[Expr],
    claim: Expr,
    kind: Kind,
    tries: int,
    seed: int = 0,
) -> Iterator[Evaluator]:
    """Points that meet the facts, and then some nearer to failing the claim than those were."""
    rng, best = random.Random(seed), symbols
    found: list[Evaluator] = []
    for _ in range(3 * tries if symbols else 1):
        if len(found) == tries:
            break
        order = best if rng.random() < 0.4 else rng.sample(symbols, len(symbols))
        order = sorted(
            order,
            key=lambda x: (
                x.type.kind != "integer",
                x.type.kind == "integer" and x.name not in claim.free,
            ),
        )
        if at := _point(Evaluator({}, kind), order, facts, rng):
            best = order
            found.append(at)
            yield at
    for at in sorted(found, key=lambda at: _room(claim, at))[: tries // 8]:
        for x in [x for x in symbols if x.name in claim.free] * 2:
            due = [fact for fact in facts if x.name in fact.free]
            moves = (at.at(x, value) for value in islice(_values(at, x, due, rng), 6))
            better = [each for each in moves if _room(claim, each) < _room(claim, at)]
            better.sort(key=lambda each: _room(claim, each))
            at = next((each for each in better if _meets(due, each)), at)
        yield at


def _room(claim: Expr, at: Evaluator) -> float:
    """How well an inequality holds, on a scale from -1 to 1."""
    if is_comparison(claim) and claim.op not in ("=", "!="):
        with suppress(*_FAILURES):
            left, right = (float(v if at.kind == "float" else ball(v)) for v in map(at, claim.args))
            room = (left - right) / (abs(left) + abs(right))
            return room if claim.op[0] == ">" else -room
    return math.inf


def _point(
    at: Evaluator, order: Sequence[Expr], facts: Sequence[Expr], rng: random.Random
) -> Evaluator | None:
    waiting = list(facts)
    for x in order:
        known = {x.name, *at.point}
        due = [fact for fact in waiting if fact.free <= known]
        waiting = [fact for fact in waiting if not fact.free <= known]
        drawn = (at.at(x, value) for value in _values(at, x, due, rng))
        if (there := next((each for each in drawn if _meets(due, each)), None)) is None:
            return None
        at = there
    return at if _meets(waiting, at) else None


def _meets(facts: Sequence[Expr], at: Evaluator) -> bool:
    spend(2 + len(facts))
    with suppress(*_FAILURES):
        return all(at(f) if at.kind == "exact" else roughly(f, at) for f in facts)
    return False


def _values(at: Evaluator, x: Expr, due: Sequence[Expr], rng: random.Random) -> Iterator[Value]:
    """On, near and between the edges, which are right for the facts that are linear in x."""
    edges, probes = [], [at.at(x, at.number(value)) for value in (1, 2)]

    def typed(value: Value) -> Value:
        whole = value.round() if at.kind == "exact" else round(value)
        return at.number(whole) if x.type.kind == "integer" else value

    for fact in (part for each in due for part in (each.args if each.op == "or" else [each])):
        if is_comparison(fact) and fact.op != "!=":
            with suppress(*_FAILURES, TypeError):  # An irrational number has no such arithmetic.
                one, two = (probe(fact.args[0]) - probe(fact.args[1]) for probe in probes)
                edges.append(typed(1 - one / (two - one)))
                if fact.op == "=" and fact in due:
                    yield edges[-1]
                    return
    for _ in range(8):
        value, kind = at.number(rng.choice(_SIZES) * rng.choice((1, 1, -1))), rng.random()
        if edges and kind < 0.35:
            step = 1 if x.type.kind == "integer" else fmpq(1, 1000 if at.kind == "float" else 100)
            value = rng.choice(edges) + at.number(step * rng.choice((0, 0, 1, -1)))
        elif edges[1:] and kind < 0.6:
            low, high = rng.sample(edges, 2)
            value = low + (high - low) * at.number(fmpq(rng.randint(1, 9), 10))
        elif edges and kind < 0.9:
            value += rng.choice(edges)
        yield typed(value)
