"""Chernoff's method, and the steps on numbers that bounds on tails end in."""

from collections.abc import Iterator
from contextlib import suppress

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
from .averaging import Lemma, adding, bounded, outer_means, settle, theorem
from .cumulants import Cumulants, S, both_signs, cumulants, excess
from .drafts import Draft
from .prover import ALGEBRAIC, by, evident, having, prove, up_to, view


def by_logarithms(goal: Goal) -> Proof | None:
    """Compare a power or a product of many factors with an exponential, by their logarithms."""
    claim = goal.claim
    if not is_comparison(claim) or claim.op not in ("<=", ">="):
        return None
    small, large = claim.args if claim.op == "<=" else claim.args[::-1]
    if large.op != "exp" and not any(part.op == "prod" for part in subtrees(small)):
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
    """For a claim on a generating function, or an exponential bound on a probability."""
    parts = subtrees(goal.claim, *goal.facts)
    is_exponential = any(
        p.op in ("exp", "log") or (p.op == "pow" and p.args[1].free) for p in parts
    )
    with suppress(Inconclusive):
        for average in (
            outer_means(goal.claim)[:3] if goal.claim.op in ("<=", ">=", "<", ">") else ()
        ):
            body = average.args[0]
            if average.op == "E" and body.op == "exp":
                yield from filter(None, (k.lemmas(ONE) for _, k in cumulants(goal, body.args[0])))
            elif average.op == "P" and is_exponential:
                yield from _chernoff(goal, average)


def _chernoff(goal: Goal, chance: Expr) -> Iterator[list[Lemma]]:
    """An event that is claimed to be likely has an unlikely complement."""
    at, mark, event = context_of(goal), symbol("`"), chance.args[0]
    line = at.line(replace(excess(goal.claim), chance, mark), mark, lambda e: mark.name in e.free)
    if not line or not at.sign(line[0]):
        return
    room, own = -line[1] / line[0], indicator(event)
    if at.sign(line[0]) > 0:
        event, room, own, chance = negation(event), 1 - room, 1 - own, 1 - chance
    sides = _sides(event)
    union = bounded(
        chance <= make("add", *(make("P", w >= 0) for w in sides)),
        own <= make("add", *(indicator(w >= 0) for w in sides)),
    )
    level = at.simplified(log(at.simplified(room) / len(sides)))
    each = [dict(cumulants(goal, w)) for w in sides]
    for kind in (kind for kind in each[0] if all(kind in found for found in each)):
        chosen = [_exponent(goal, found[kind], level) for found in each]
        if all(chosen):
            tails = zip(sides, each, chosen, strict=True)
            yield [union, *(_tail(w, found[kind], level, *s) for w, found, s in tails)]


def _sides(event: Expr) -> list[Expr]:
    """The event implies that one of these is at least 0."""
    if event.op == "or":
        return [w for part in event.args for w in _sides(part)]
    if not is_comparison(event) or event.op in ("=", "!="):
        raise Inconclusive("the event is no tail")
    return both_signs(excess(event))


def _exponent(goal: Goal, bound: Cumulants, level: Expr) -> tuple[Expr, Expr] | None:
    """An s at which the bound is low enough, and the inequality that says so."""
    for s in dict.fromkeys(_minimisers(goal, bound.value, level)):
        value = substitute(bound.value, {S.name: s})
        low_enough = _simplified(goal, value - level) <= 0
        if prove(goal.asking(s >= 0)) and settle(goal.asking(low_enough)):
            return s, low_enough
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


def _tail(w: Expr, bound: Cumulants, level: Expr, s: Expr, low_enough: Expr) -> Lemma:
    def last(goal: Goal) -> Proof | None:
        small = goal.claim.args[0] <= substitute(bound.value, {S.name: s})
        draft = Draft(goal)
        draft.have(low_enough, settle)
        draft.have(small, lambda g: adding(g, bound.lemmas(s), settle))
        return draft.close(settle) if small in draft.goal.facts else None

    return theorem("Chernoff", w, level, s, last=last)
