"""Chernoff's method, and the steps on numbers that bounds on tails end in."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from .._base.errors import Inconclusive
from .._checker.algebra import Algebra
from .._checker.expectations import context_of
from .._checker.goal import Goal, Proof
from .._expr.arithmetic import ONE, PI, ZERO
from .._expr.conditions import defined
from .._expr.derivative import derivative
from .._expr.functions import exp, log, sqrt
from .._expr.logic import is_comparison, negation
from .._expr.probability import indicator
from .._expr.tree import Expr, make, replace, substitute, subtrees, symbol
from .._search.climb import seems_false
from .._search.equations import solutions
from .averaging import (
    Lemma,
    adding,
    bounded,
    by_numbers,
    forget,
    lemma,
    linearly,
    outer_means,
    plausible,
    settle,
    theorem,
    with_lemmas,
)
from .cumulants import S, both_signs, cumulants, excess
from .drafts import Draft, capped
from .prover import ALGEBRAIC, by, evident, first, having, prove, up_to, view


def by_logarithms(goal: Goal) -> Proof | None:
    """Compare a power or a product of many factors with an exponential, by their logarithms."""
    claim = goal.claim
    if not is_comparison(claim) or claim.op not in ("<=", ">="):
        return None
    small, large = claim.args if claim.op == "<=" else claim.args[::-1]
    parts = subtrees(small)
    if any(part.op in ("exp", "log") for part in subtrees(claim, inside=False)):
        for fold in (part for part in parts if part.op == "prod" and part.free <= claim.free):
            draft = Draft(goal)
            if draft.step("logarithms", [prove], fold=fold):
                draft.step("rewrite", [evident], old=fold, new=draft.goal.facts[-1].args[1])
                return draft.keep(goal.facts.__contains__).close(first(by_logarithms, prove))
    if "log" in (small.op, large.op):
        return _in_normal_form(goal)
    if not any(p.op in ("prod", "exp") or (p.op == "pow" and p.args[1].free) for p in parts):
        if large.op != "exp" or not any(p.op == "log" for p in subtrees(*goal.facts)):
            return None
    if large.op == "add" or any(p.op in ("erf", "piecewise") for p in parts):
        return None

    def cite(known: Goal) -> Proof | None:
        instances = [["log increases", large, small]]
        return by(known, "theorem", lambda g: by(g, "contradiction", evident), instances=instances)

    def compare(known: Goal) -> Proof | None:
        return having(known, [log(small) <= log(large)], cite, _in_normal_form)

    return having(goal, [large > 0, small > 0], compare)


def _in_normal_form(goal: Goal) -> Proof | None:
    algebra = view(goal)
    plain = make(goal.claim.op, *(algebra.tree(algebra(side)) for side in goal.claim.args))
    return evident(goal) or having(goal, [plain], evident, first(linearly, prove))


def normal_tails(goal: Goal) -> Proof | None:
    """Put a bound in place of the tail of the error function."""
    algebra = view(goal)
    points = [side * a.args[0] for a in algebra.atoms.values() if a.op == "erf" for side in (1, -1)]
    points = [x for x in points if algebra.holds(x >= 0)]
    if len(points) != 1 or goal.claim.op not in ("<", "<=", ">", ">="):
        return None
    top, bottom = algebra(points[0])  # A root in the denominator would not square away.
    x = algebra.tree(algebra.reduced(top * bottom)) / algebra.tree(algebra.reduced(bottom**2))
    peak = exp(-(x**2))
    tail, slack = make("erfc", x), algebra.tree(algebra(excess(goal.claim)))
    for name, relation in (
        ("tail of the error function", tail <= peak),
        ("Mills' ratio", tail < peak / (sqrt(PI) * x)),
        ("Mills' ratio", tail > 2 * x * peak / (sqrt(PI) * (2 * x**2 + 1))),
    ):
        (atom,) = (a for a in algebra.atoms.values() if a.op == "erf")
        edge = (1 if algebra.holds(atom.args[0] >= 0) else -1) * (1 - relation.args[1])
        enough = replace(slack, atom, edge) >= 0
        if not seems_false(goal.asking(enough)):
            draft = Draft(goal)
            if draft.have(enough, prove) and draft.have(
                relation, lambda g, n=name: by(g, "theorem", instances=[[n, x]])
            ):
                if proof := draft.close(up_to(ALGEBRAIC)):
                    return proof
    return None


def exponential_lemmas(goal: Goal) -> Iterator[list[Lemma]]:
    """For a claim on a generating function."""
    with suppress(Inconclusive):
        for average in outer_means(goal.claim)[:3]:
            if average.op == "E" and (body := average.args[0]).op == "exp":
                yield from filter(None, (k.lemmas(ONE) for _, k in cumulants(goal, body.args[0])))


def chernoff(goal: Goal) -> Proof | None:
    """An exponential bound on the probability of an event, or of its complement."""
    chances = [m for m in outer_means(goal.claim) if m.op == "P"]
    parts = subtrees(goal.claim, *goal.facts)
    if len(chances) != 1 or goal.claim.op not in ("<=", ">=") or not any(map(_grows, parts)):
        return None
    at, mark, chance, event = context_of(goal), symbol("`"), chances[0], chances[0].args[0]
    line = at.line(replace(excess(goal.claim), chance, mark), mark, lambda e: mark.name in e.free)
    if not line or not at.sign(line[0]):
        return None
    room, own = -line[1] / line[0], indicator(event)
    if at.sign(line[0]) > 0:
        event, room, own, chance = negation(event), 1 - room, 1 - own, 1 - chance
    sides = _sides(event)
    level = at.simplified(log(at.simplified(room) / max(len(sides), 1)))
    draft, tails = Draft(goal), []
    for w in sides:
        if not (tail := _tail(draft, w, level)):
            return None
        tails.append(tail)
    union = bounded(
        chance <= make("add", *(make("P", w >= 0) for w in sides)),
        own <= make("add", *(indicator(w >= 0) for w in sides)),
    )
    known = draft.goal.facts

    def alone(each: Lemma) -> Lemma:
        def how(own: Goal) -> Proof | None:
            return Draft(own).keep(known.__contains__).close(lambda g: each.add(g, evident))

        return lemma(each.fact, how)._replace(doubtful=True)

    lemmas = list(map(alone, [union, *tails]))
    return (
        draft.close(lambda known: with_lemmas(known, lemmas, first(linearly, prove)))
        if tails
        else None
    )


def _grows(part: Expr) -> bool:
    return part.op in ("exp", "log") or (part.op == "pow" and bool(part.args[1].free))


def _sides(event: Expr) -> list[Expr]:
    """The event implies that one of these is at least 0."""
    if event.op == "or":
        each = list(map(_sides, event.args))
        return [w for sides in each for w in sides] * all(each)
    if not is_comparison(event) or event.op in ("=", "!="):
        return []
    return both_signs(excess(event))


def _tail(draft: Draft, w: Expr, level: Expr) -> Lemma | None:
    """That P(w >= 0) <= exp(level). The draft learns that some s >= 0 is good enough."""
    goal = draft.goal

    def has(fact: Expr) -> bool:
        return fact in draft.goal.facts or draft.have(fact, capped(70_000, settle))

    with suppress(Inconclusive):
        for _, bound in cumulants(goal, w):
            for s in dict.fromkeys(_minimisers(goal, bound.value, level)):
                value = substitute(bound.value, {S.name: s})
                needed = [_simplified(goal, value - level) <= 0, s >= 0]
                if all(plausible(goal, fact) for fact in needed) and all(map(has, needed)):
                    return theorem(
                        "Chernoff", w, level, s, last=partial(_below, value, bound.lemmas(s))
                    )
    return None


def _below(value: Expr, lemmas: list[Lemma], goal: Goal) -> Proof | None:
    logarithm, draft = goal.claim.args[0], Draft(goal)

    def numbers(plain: Goal) -> Proof | None:
        return by_numbers(plain, first(linearly, by_logarithms, prove))

    if draft.have(logarithm <= value, lambda g: adding(g, lemmas, lambda h: settle(h, numbers))):
        return forget(draft, logarithm).close(lambda g: settle(g, numbers))
    return None


def _simplified(goal: Goal, expr: Expr) -> Expr:
    algebra = Algebra([*context_of(goal).facts, *defined(expr)], [expr])
    return algebra.tree(algebra(expr))


def _minimisers(goal: Goal, value: Expr, level: Expr) -> Iterator[Expr]:
    """Where the slope is 0; Bernstein's choice; and those that the claimed bound suggests."""
    value = _simplified(goal, value)
    fixed = [part for part in subtrees(value, inside=False) if part.operator.binds]
    marks = {part: symbol(f"`{i}") for i, part in enumerate([*fixed, *outer_means(value)])}
    for part, mark in marks.items():
        value = value if S.name in part.free else replace(value, part, mark)
    found = []
    with suppress(Inconclusive):
        slopes = [derivative(value, S)]
        slopes += [derivative(slopes[0], S), derivative(derivative(slopes[0], S), S)]
        t, v, skew = (substitute(slope, {S.name: ZERO}) for slope in slopes)
        roots = [
            s
            for s in solutions(slopes[0], S)
            if "sqrt" not in (p.op for p in subtrees(s))
            or "sqrt" in (p.op for p in subtrees(value))
        ]
        back = {mark.name: part for part, mark in marks.items()}
        found = [substitute(s, back) for s in (*roots, -t / (v - t * skew / (3 * v)))]
        found.append(2 * level / substitute(t, back))
    found += [
        x
        for x in subtrees(level)
        if x.op == "symbol" and x.name in goal.claim.free and x.type.is_scalar and not x.type.random
    ][:4]
    for s in found:
        with suppress(ValueError):
            yield _simplified(goal, s)
