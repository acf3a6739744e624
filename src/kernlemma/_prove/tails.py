"""Chernoff's method, and the steps on numbers that bounds on tails end in."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from .._base.errors import Inconclusive
from .._checker.algebra import Algebra
from .._checker.expectations import context_of
from .._checker.goal import Goal, Proof
from .._expr.arithmetic import ONE, ZERO
from .._expr.conditions import defined
from .._expr.derivative import derivative
from .._expr.functions import log
from .._expr.logic import is_comparison, negation
from .._expr.probability import indicator
from .._expr.tree import Expr, make, replace, substitute, subtrees, symbol
from .._search.equations import solutions
from .averaging import Lemma, adding, bounded, linearly, outer_means, settle, theorem, with_lemmas
from .cumulants import S, both_signs, cumulants, excess
from .drafts import Draft, capped
from .moments import plausible
from .prover import ALGEBRAIC, by, evident, first, having, prove, up_to, view


def by_logarithms(goal: Goal) -> Proof | None:
    """Compare a power or a product of many factors with an exponential, by their logarithms."""
    claim = goal.claim
    if not is_comparison(claim) or claim.op not in ("<=", ">="):
        return None
    small, large = claim.args if claim.op == "<=" else claim.args[::-1]
    parts = subtrees(small)
    if not any(p.op in ("prod", "exp") or (p.op == "pow" and p.args[1].free) for p in parts):
        if large.op != "exp" or not any(p.op == "log" for p in subtrees(*goal.facts)):
            return None
    if large.op == "add" or any(p.op in ("erf", "piecewise") for p in parts):
        return None

    def cite(known: Goal) -> Proof | None:
        instances = [["log increases", large, small]]
        return by(known, "theorem", lambda g: by(g, "contradiction", evident), instances=instances)

    return having(goal, [large > 0, small > 0, log(small) <= log(large)], cite)


def normal_tails(goal: Goal) -> Proof | None:
    """Cite the bounds on the tail of the error function."""
    points = [atom.args[0] for atom in view(goal).atoms.values() if atom.op == "erf"]
    points = [side * x for x in points for side in (1, -1) if view(goal).holds(side * x >= 0)]
    names = ("tail of the error function", "Mills' ratio")
    instances = [[name, x] for name in names for x in points]
    return by(goal, "theorem", up_to(ALGEBRAIC), instances=instances) if points else None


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
    lemmas = [union._replace(doubtful=True), *tails]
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
    bound = goal.claim.args[0] <= value
    return having(goal, [bound], settle, lambda own: adding(own, lemmas, settle))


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
