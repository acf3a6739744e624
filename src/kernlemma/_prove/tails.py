"""Chernoff's method, and the steps on numbers that bounds on tails end in."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from .._base.errors import Inconclusive
from .._checker.algebra import Algebra
from .._checker.expectations import context_of
from .._checker.goal import Goal, Proof
from .._checker.polynomials import factors
from .._expr.arithmetic import ONE, PI, ZERO
from .._expr.conditions import defined
from .._expr.derivative import derivative
from .._expr.functions import exp, log, sqrt
from .._expr.logic import gap, is_comparison, negation
from .._expr.probability import indicator, mean
from .._expr.sequences import FOLDS
from .._expr.tree import REAL, Expr, make, replace, substitute, subtrees, symbol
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
)
from .cumulants import Cumulants, S, as_given, both_signs, cumulants, excess
from .drafts import Draft, capped
from .prover import ALGEBRAIC, Prover, by, evident, first, having, prove, up_to, view


def by_logarithms(goal: Goal) -> Proof | None:
    """Compare a power or a product of many factors with an exponential, by their logarithms."""
    claim = goal.claim
    if not is_comparison(claim) or claim.op not in ("<=", ">="):
        return None
    small, large = claim.args if claim.op == "<=" else claim.args[::-1]
    parts = subtrees(small, inside=False)
    if any(map(_grows, subtrees(claim, inside=False))):
        for fold in (part for part in parts if part.op == "prod"):
            return _as_a_sum(goal, fold)
    if "log" in (small.op, large.op):
        return _in_normal_form(goal)
    is_bounded = large.op == "exp" and any(part.op == "log" for part in subtrees(*goal.facts))
    if not (any(map(_grows, parts)) or is_bounded) or large.op == "add":
        return None
    draft = Draft(goal)
    if not all(draft.have(side > 0, prove) or (side > 0) in goal.facts for side in (large, small)):
        return None
    if not draft.have(log(small) <= log(large), _in_normal_form):
        return None
    draft.step("theorem", instances=[["log increases", large, small]])
    return draft.close(lambda known: by(known, "contradiction", evident))


def _as_a_sum(goal: Goal, fold: Expr) -> Proof | None:
    """With the sum of the bounds that the facts have on the logarithms of its factors."""
    draft, low, high = Draft(goal), *fold.args[2:]

    def by_the_facts(own: Goal) -> Proof | None:
        k = [*own.symbols.values()][-1]
        bounds = [f for f in own.facts if f.op == "forall" and not f.free.isdisjoint(fold.free)]
        instances = [
            [f, k] for f in bounds if f.args[1].type == k.type and f.free <= goal.claim.free
        ]
        return by(own, "use", evident, instances=instances) or prove(own)

    if not draft.step("logarithms", [by_the_facts], fold=fold):
        return None
    draft.step("rewrite", [evident], old=fold, new=draft.goal.facts[-1].args[1])
    for fact in (fact for fact in goal.facts if fact.op == "forall" and fact.args[0].op == "or"):
        said, k = fact.args[0].args[-1], fact.args[1]
        if said.op == "<=" and said.args[0].op == "log" and k.type.kind == "integer":
            total = make("<=", *(make("sum", side, k, low, high) for side in said.args))
            draft.have(total, lambda g: by(g, "termwise", [by_the_facts, evident]))
    is_summed = any(fact.op == "<=" and fact not in goal.facts for fact in draft.goal.facts)
    draft.keep(lambda fact: fact.op != "forall" if is_summed else fact in goal.facts)
    return draft.close(first(by_logarithms, prove))


def _by_normal_form(goal: Goal) -> Proof | None:
    return settle(goal, lambda plain: by_numbers(plain, _in_normal_form))


def _in_normal_form(goal: Goal) -> Proof | None:
    algebra = view(goal)
    sides = [algebra.tree(algebra(side)) for side in goal.claim.args]
    if not any(part.operator.binds for part in subtrees(*sides)):
        top, bottom = algebra(gap(goal.claim))
        for factor, times in factors(top)[1] if len(top) > 1 else ():
            if len(factor) == 1 and algebra.holds(algebra.tree(factor) >= 0):
                top /= factor**times
        sides = [algebra.tree(algebra.quotient(top, bottom)), ZERO]
    plain = make(goal.claim.op, *sides)
    return evident(goal) or having(goal, [plain], first(evident, prove), by_numbers)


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
        draft = Draft(goal)
        if not seems_false(goal.asking(enough)) and draft.have(enough, prove):
            draft.have(relation, partial(_citing, [name, x]))
            return draft.close(up_to(ALGEBRAIC))
    return None


def _citing(instance: Sequence[object], goal: Goal) -> Proof | None:
    return by(goal, "theorem", instances=[instance])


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
    chance, event = chances[0], chances[0].args[0]
    (side, room), own = bound_on(goal, chance), indicator(event)
    if not side:
        return None
    if side > 0:
        event, room, own, chance = negation(event), 1 - room, 1 - own, 1 - chance
    sides = _sides(event)
    if not sides:
        return None
    level = simplified(goal, log(simplified(goal, room) / len(sides)))
    draft, tails = Draft(goal), []
    for w in sides:
        if not (tail := _tail(draft, w, level)):
            return None
        tails.append(tail)
    union = bounded(
        chance <= make("add", *(make("P", w >= 0) for w in sides)),
        own <= make("add", *(indicator(w >= 0) for w in sides)),
    )
    known, steps = draft.goal.facts, [lemma(len(sides) * exp(level) <= room, settle), union, *tails]
    for step in steps:
        if not draft.have(step.fact, partial(_alone, step, known if step in tails else goal.facts)):
            return None
    draft.have(chance <= room, partial(chained, [step.fact for step in steps], [room, exp(level)]))
    draft.keep(lambda fact: fact in (*goal.facts, chance <= room))
    return forget(draft, chances[0]).close(settle)


def _alone(step: Lemma, facts: Sequence[Expr], goal: Goal) -> Proof | None:
    return Draft(goal).keep(facts.__contains__).close(lambda own: step.add(own, evident))


def chained(facts: Sequence[Expr], terms: Sequence[Expr], goal: Goal) -> Proof | None:
    """The claim is a linear consequence of these facts, whatever the terms and means are."""
    draft = Draft(goal).keep(facts.__contains__)
    for term in sorted(terms, key=lambda term: -term.size):
        if term.args and term in subtrees(draft.goal.claim, *draft.goal.facts):
            forget(draft, term)
    return draft.close(lambda own: by(own, "outcome", linearly))


def bound_on(goal: Goal, average: Expr) -> tuple[int, Expr]:
    """What the claim says of a mean: 1 and a lower bound, -1 and an upper one, or 0."""
    at, mark = context_of(goal), symbol("`")
    if goal.claim.op not in ("<=", ">="):
        return 0, ZERO
    line = at.line(replace(excess(goal.claim), average, mark), mark, lambda e: mark.name in e.free)
    return (side, -line[1] / line[0]) if line and (side := at.sign(line[0])) else (0, ZERO)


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
        return fact in draft.goal.facts or draft.have(fact, capped(70_000, _by_normal_form))

    with suppress(Inconclusive):
        for _, bound in cumulants(goal, w):
            for s in dict.fromkeys(_minimisers(goal, bound.value, level)):
                value = substitute(bound.value, {S.name: s})
                needed = [value <= level, s >= 0]
                if all(plausible(goal, fact) for fact in needed) and all(map(has, needed)):
                    return theorem("Chernoff", w, level, s, last=partial(below, bound, w, s))
    return None


def below(bound: Cumulants, w: Expr, s: Expr, goal: Goal) -> Proof | None:
    """The claim that log(E(exp(s*w))) is at most a level, which the bound at s does not exceed."""
    logarithm, draft = goal.claim.args[0], Draft(goal)

    def numbers(plain: Goal) -> Proof | None:
        return by_numbers(plain, first(linearly, by_logarithms, prove))

    def at(rate: Expr) -> Prover:
        return lambda own: adding(own, bound.lemmas(rate), lambda last: settle(last, numbers))

    def for_any_rate(own: Goal) -> Proof | None:
        short = Draft(own).keep(lambda fact: not any(p.op in FOLDS for p in subtrees(fact)))
        return short.close(at([*own.symbols.values()][-1]))

    wanted = logarithm <= substitute(bound.value, {S.name: s})
    if any(part.over for part, _ in bound.parts) and s.args:  # A long s would stand in each term.
        t = goal.introducing("s", REAL)[1]
        every = make("forall", substitute(log(mean(exp(S * w))) <= bound.value, {S.name: t}), t)
        if draft.have(every, lambda own: by(own, "split", for_any_rate)):
            draft.step("use", instances=[[every, s]])
            draft.keep(lambda fact: fact != every)
    if wanted in draft.goal.facts or draft.have(wanted, at(s)):
        links = [wanted, wanted.args[1] <= goal.claim.args[1]]
        return draft.close(
            first(partial(chained, links, links[1].args), lambda rest: settle(rest, numbers))
        )
    return None


def simplified(goal: Goal, expr: Expr) -> Expr:
    algebra = Algebra([*context_of(goal).facts, *defined(expr)], [expr])
    return algebra.tree(algebra(expr))


def _minimisers(goal: Goal, value: Expr, level: Expr) -> Iterator[Expr]:
    """Where the slope is 0; Bernstein's choice; and those that the claimed bound suggests."""
    value = simplified(goal, as_given(goal, value, ("=", "<=")))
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
            yield simplified(goal, s)
