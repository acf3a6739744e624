"""A quick look, in floats, at whether a goal with many symbols and facts can be true.

It only saves the search for a proof some time. No verdict rests on it.
"""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress

from .._base.budget import spend
from .._checker.goal import Goal
from .._expr.evaluator import Evaluator
from .._expr.logic import SIGNS, is_comparison
from .._expr.tree import Expr
from .._numbers.reals import Unevaluable
from .points import free_symbols

_ROUNDING = 1e-9


def seems_false(goal: Goal, points: int = 30) -> bool:
    symbols = free_symbols(goal.claim, *goal.facts)
    if not all(x.type.is_scalar for x in symbols):
        return False
    rng, best = random.Random(0), symbols
    try:
        for _ in range(points):
            order = best if rng.random() < 0.3 else rng.sample(symbols, len(symbols))
            order = sorted(order, key=lambda x: x.type.kind != "integer")
            if at := _point(order, goal.facts, rng):
                best = order
                with suppress(ValueError, OverflowError, ZeroDivisionError):
                    if not _holds(goal.claim, at, 1e-7):
                        return True
    except Unevaluable:
        pass
    return False


def _holds(formula: Expr, at: Evaluator, rounding: float, is_fact: bool = False) -> bool:
    if formula.op in ("and", "or"):
        each = (_holds(part, at, rounding, is_fact) for part in formula.args)
        return all(each) if formula.op == "and" else any(each)
    if not is_comparison(formula):
        return bool(at(formula))
    left, right = map(at, formula.args)
    if not math.isfinite(left - right):
        raise OverflowError
    if abs(left - right) <= rounding * (1 + abs(left) + abs(right)):
        return 0 in SIGNS[formula.op] or not (is_fact or left == right == 0)
    return (1 if left > right else -1) in SIGNS[formula.op]


def _point(order: Sequence[Expr], facts: Sequence[Expr], rng: random.Random) -> Evaluator | None:
    """One symbol after another, each so that the facts which it completes hold."""
    at, waiting = Evaluator({}, "float"), list(facts)
    for x in order:
        known = {x.name, *at.point}
        due = [fact for fact in waiting if fact.free <= known]
        waiting = [fact for fact in waiting if not fact.free <= known]
        for value in _values(at, x, due, rng):
            spend(1 + len(due))
            there = at.at(x, value)
            with suppress(ValueError, OverflowError, ZeroDivisionError):
                if all(_holds(fact, there, _ROUNDING / 1000, True) for fact in due):
                    at = there
                    break
        else:
            return None
    return at if order or all(_holds(fact, at, 0, True) for fact in facts) else None


def _values(at: Evaluator, x: Expr, due: Sequence[Expr], rng: random.Random) -> Iterator[float]:
    """On, near and between the edges, which are right for the facts that are linear in x."""
    edges, probes = [], (at.at(x, 1.0), at.at(x, 2.0))
    for fact in (part for each in due for part in (each.args if each.op == "or" else [each])):
        if is_comparison(fact) and fact.op != "!=":
            with suppress(ValueError, OverflowError, ZeroDivisionError):
                one, two = (probe(fact.args[0]) - probe(fact.args[1]) for probe in probes)
                edges.append(1 - one / (two - one))
                if fact.op == "=" and fact in due:
                    yield float(round(edges[-1])) if x.type.kind == "integer" else edges[-1]
                    return
    for _ in range(8):
        size, kind = rng.choice((0.03, 0.3, 1, 1, 3, 20)) * rng.uniform(0.2, 2), rng.random()
        value = size if rng.random() < 0.6 else -size
        if edges and kind < 0.3:
            value = rng.choice(edges)
        elif edges[1:] and kind < 0.6:
            value = rng.uniform(*rng.sample(edges, 2))
        elif edges and kind < 0.9:
            value += rng.choice(edges)
        yield float(round(value)) if x.type.kind == "integer" else value
