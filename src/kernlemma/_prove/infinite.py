"""Tactics for series: that they converge, their values, and bounds on them."""

import math
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from itertools import islice

from flint import fmpq

from .._checker.convergence import known_series, series_in
from .._checker.folds import folded, offset
from .._checker.goal import Goal, Proof
from .._checker.sums import in_range
from .._expr.arithmetic import INFINITY, ONE, ZERO
from .._expr.evaluator import Evaluator
from .._expr.logic import is_comparison
from .._expr.sequences import over, term_at
from .._expr.tree import INTEGER, Expr, make, number, replace, substitute, subtrees
from .._numbers.reals import ball, midpoint
from .._search.points import shortened
from .bounds import addends, slack, tidied
from .drafts import Draft, capped
from .entries import by_numbers, entries_in, has_sequences, outline, termwise
from .potentials import weighted_facts
from .prover import DIRECT, Settled, by, evident, prove, tactic, unrestricted
from .recursion import special_indices
from .sum_lemmas import bounded
from .tables import Part, antidifference, decomposed

_shortly = capped(30_000, prove)


def _limit(goal: Goal) -> Proof | None:
    """A condition about a limit, for which there is only the procedure."""
    with unrestricted(True):
        return capped(60_000, prove)(goal)


def _index(goal: Goal) -> Expr:
    return goal.introducing("k", INTEGER)[1]


def _plain(series: Expr) -> bool:
    return series.args[3] == INFINITY and series.args[2].type == INTEGER and series.type.is_scalar


@tactic(DIRECT - 5, nesting=3)
def convergent(goal: Goal) -> Proof | None:
    if goal.claim.op != "summable" or not _plain(series := make("sum", *goal.claim.args)):
        return None
    for way in (_like_a_known_one, summed, _by_a_potential, _by_a_bound, _by_decay):
        if way(draft := Draft(goal), series):
            raise Settled(draft.close(evident))
    raise Settled(None)


def summed(draft: Draft, series: Expr) -> Expr | None:
    """Add its value, from the table of series. First terms that do not fit are set aside."""
    if has_sequences(series) or not _plain(series):
        return None
    k, low = _index(draft.goal), series.args[2]
    skipped = max([0, *(i + 1 - int(low.value or 0) for i in special_indices(series))])
    for skip in (skipped, skipped + 2):
        term = term_at(series, k + low + skip)
        for table in (p for p in subtrees(term) if p.op == "piecewise" and skipped):
            term = replace(term, table, table.args[-2])
        with suppress(ValueError, ArithmeticError):
            if (parts := [] if tidied(term) == ZERO else decomposed(term, k)) is None:
                return None
            own, later = Draft(draft.goal), over(series, low + skip, INFINITY)
            value = _combined(own, later, parts)
            if value and (not skip or _extended(own, series, later)):
                draft.extend(own)
                return over(series, low, low + (skip - 1)) + value
    return None


def _combined(draft: Draft, series: Expr, parts: list[Part]) -> Expr | None:
    pairs, total = [], ZERO
    for factor, name, terms, start in parts:
        fold, _, value = known_series(name, terms)
        if not draft.step("known series", [_shortly], name=name, terms=terms):
            return None
        if start:
            draft.step("restart", [evident], series=fold, start=number(start))
        pairs.append([factor, over(fold, number(start), INFINITY)])
        total += factor * (value - over(fold, ZERO, number(start - 1)))
    return (
        total
        if draft.step("combination", [evident, _shortly], series=series, parts=pairs)
        else None
    )


def _extended(draft: Draft, series: Expr, later: Expr) -> bool:
    """From a series that converges to the one that has more terms before it."""
    return draft.step("restart", [evident], series=later, start=series.args[2])


def _like_a_known_one(draft: Draft, series: Expr) -> bool:
    """Its terms are a combination of those of series in the facts, or no larger than theirs."""
    goal, k = draft.goal, _index(draft.goal)
    known = [make("sum", *fact.args) for fact in goal.facts if fact.op == "summable"]
    known = [each for each in known if _plain(each) and has_sequences(each)]
    if not known or not has_sequences(series):
        return False
    if combination_of(draft, series, known):
        return True
    term = term_at(series, k)
    constant = [f for f in (term.args if term.op == "mul" else ()) if k.name not in f.free]
    start = make("max", series.args[2], *(each.args[2] for each in known))
    start = outline(goal).tree(outline(goal)(start))
    own = Draft(goal)
    for scale in dict.fromkeys([ONE, make("abs", make("mul", *constant)) + 2]):
        larger = [folded("sum", scale * term_at(e, k), k, *e.args[2:]) for e in known]
        for each, plain in zip(larger, known, strict=True):
            own.step("combination", [evident, evident], series=each, parts=[[scale, plain]])
        if own.step("series_dominated", [evident, _shortly], series=series, by=larger, start=start):
            draft.extend(own)
            return True
    return False


def combination_of(draft: Draft, series: Expr, known: list[Expr]) -> bool:
    """Each addend of its term is a multiple of the term of a known series, from some index on."""
    own, k, parts = Draft(draft.goal), _index(draft.goal), []
    algebra, low = outline(draft.goal), series.args[2]
    for part in addends(term_at(series, k)):
        for each, shift in ((each, shift) for shift in (0, 1, -1) for each in known):
            factor = tidied(part / term_at(each, k + shift))
            if k.name not in factor.free:
                start = algebra.tree(algebra(low + shift))
                if start != each.args[2]:
                    own.step("restart", [evident], series=each, start=start)
                parts.append([factor, over(each, start, INFINITY)])
                break
        else:
            return False
    if found := own.step("combination", [evident, _shortly], series=series, parts=parts):
        draft.extend(own)
    return found


def _by_a_potential(draft: Draft, series: Expr) -> bool:
    """A fact says that something of a fixed sign falls by the term at each step."""
    k = in_range(draft.goal, series)[1]
    for weight, _, relation in weighted_facts(draft.goal, addends(term_at(series, k))):
        entries = entries_in(relation)
        now = [
            e
            for e in entries
            if substitute(e, {k.name: k + 1}) != e
            and any(
                other != e
                and other.args[0] == e.args[0]
                and tidied(other.args[1] - e.args[1]) == ONE
                for other in entries
            )
        ]
        falling = make(
            "add", *(p for p in addends(slack(relation)) if set(entries_in(p)) & set(now))
        )
        for side in (-1, 1):
            if draft.step("tail", [_shortly], series=series, bound=side * weight * falling):
                return True
    return False


def _by_a_bound(draft: Draft, series: Expr) -> bool:
    """The facts bound its entries."""
    k = _index(draft.goal)
    for term in bounded(draft.goal, term_at(series, k), k):
        larger = folded("sum", make("abs", term), k, *series.args[2:])
        sizes = [larger, folded("sum", term, k, *series.args[2:])][::-1]
        for each in sizes if not has_sequences(term) else ():
            steps = [prove, _shortly]
            if draft.step(
                "series_dominated", steps, series=series, by=[each], start=series.args[2]
            ):
                return True
    return False


def _by_decay(draft: Draft, series: Expr) -> bool:
    if has_sequences(series):
        return False
    term, k = series.args[:2]
    own = [p.args[1] for p in subtrees(term) if p.op == "pow" and p.args[0] == k and p.args[1].free]
    powers = [
        number(fmpq(21, 20)),
        *(side * p for p in own for side in (1, -1) if k.name not in p.free),
    ]
    return (
        any(draft.step("series_converges", [_limit], series=series, power=p) for p in powers)
        or draft.step("series_converges", [_limit], series=series)
        or _with_a_tail(draft, series, 4)
    )


@tactic(DIRECT - 5, nesting=1)
def with_series(goal: Goal) -> Proof | None:
    found = list(filter(_plain, series_in(goal.claim))) if is_comparison(goal.claim) else []
    if not found:
        return None
    draft = Draft(goal)
    known = [
        each for each in series_in(*(f for f in goal.facts if is_comparison(f))) if _plain(each)
    ]
    left = [
        each
        for each in found
        if not summed(draft, each)
        and (each in known or not (known and combination_of(draft, each, known)))
    ]
    for each in filter(has_sequences, left):
        _between_known_ones(draft, each)
    special = any(p.op in ("polygamma", "zeta") and p.free for p in subtrees(*draft.goal.facts))
    proof = None if special and goal.claim.op != "=" else draft.close(by_numbers)
    for length in (8, 60, 600) if left and not any(each.free for each in left) else ():
        own = copy(draft)
        if not proof and all(_with_a_tail(own, each, length) for each in left):
            proof = own.close(by_numbers)
    if left or goal.claim.op != "=":
        proof = proof or _in_the_limit(goal) or _by_terms(goal)
    if proof or not goal.claim.type.random:
        raise Settled(proof)
    return None


def _between_known_ones(draft: Draft, series: Expr) -> None:
    """With bounds from the facts for its entries, it may be a series of the table."""
    k, signs = _index(draft.goal), ["<=", ">="]
    for term in islice(bounded(draft.goal, term_at(series, k), k), 4):
        if summed(own := Draft(draft.goal), other := folded("sum", term, k, *series.args[2:])):
            for sign in signs:
                if own.have(make(sign, series, other), termwise(capped(20_000, by_numbers))):
                    draft.extend(own)
                    signs.remove(sign)
                    break


def _by_terms(goal: Goal) -> Proof | None:
    """As a strict inequality needs."""
    parts = [p for p in addends(slack(goal.claim)) if series_in(p)]
    k, series, draft = _index(goal), series_in(goal.claim), Draft(goal)
    pairs = [[tidied(replace(p, series_in(p)[0], ONE)), series_in(p)[0]] for p in parts]
    term = make(
        "add", *(c * term_at(each, k - series[0].args[2] + each.args[2]) for c, each in pairs)
    )
    total = folded("sum", term, k, *series[0].args[2:])
    signed = (draft.have(make(sign, total, 0), termwise(_shortly)) for sign in (">", ">="))
    joined = draft.step("combination", [prove, evident], series=total, parts=pairs)
    return draft.close(by_numbers) if joined and any(signed) else None


def _in_the_limit(goal: Goal) -> Proof | None:
    """The claim holds for all partial sums, or but for the rest of a telescoping sum."""
    claim, series, k = goal.claim, series_in(goal.claim), _index(goal)
    lows = [each.args[2] for each in series]
    start = outline(goal).tree(outline(goal)(make("max", *lows, *lows))) + 1
    firsts = [entries_in(term_at(each, k))[:1] for each in series]
    lags = [-offset(outline(goal), own[0].args[1])[1] if own else 0 for own in firsts]
    for shifts in dict.fromkeys([tuple(lags), (0,) * len(series)]):
        if proof := by(goal, "partial sums", capped(160_000, prove), start=start, shifts=shifts):
            return proof
    rest = _rest(series[0], k) if not series[1:] else None
    if rest is None:
        return None
    gap = claim.args[0] - claim.args[1]
    factor = tidied(replace(gap, series[0], ONE) - replace(gap, series[0], ZERO))
    error = substitute(factor * rest, {k.name: goal.introducing("n", INTEGER)[1]})
    return by(goal, "partial sums", [_limit, prove], start=start, shifts=[0], error=error)


def _rest(series: Expr, k: Expr) -> Expr | None:
    """What the terms after the k-th add up to, if the series telescopes."""
    found = antidifference(term_at(series, k), k, True)
    return found and -substitute(found, {k.name: k + 1})


def _with_a_tail(draft: Draft, series: Expr, length: int) -> bool:
    """Enclose it, by its first terms and a bound on the others."""
    k, low = in_range(draft.goal, series)[1], series.args[2]
    if low.value is None:
        return False
    own, later = Draft(draft.goal), over(series, low + length, INFINITY)
    term, start = term_at(series, k), int(low.value) + length
    waves = any(
        p.op in ("pow", "cos") and k.name in p.free and p.args[0] == -ONE for p in subtrees(term)
    )
    if not (waves and own.step("alternating", [_shortly, _limit], series=later)):
        bounds = _tail_bounds(term, k, start)
        if not any(own.step("tail", [_shortly], series=later, bound=g) for g in bounds):
            return False
    if not _extended(own, series, later):
        return False
    head = over(series, low, low + (length - 1))
    if not head.free:
        value = midpoint(ball(Evaluator({})(head)))
        ends = (shortened(value + side * (abs(value) + 1) / 10**25, 30) for side in (-1, 1))
        for end, sign in zip(ends, (">=", "<="), strict=True):
            own.have(make(sign, head, number(end)), lambda g: by(g, "evaluate", digits=120))
    draft.extend(own)
    return True


def _tail_bounds(term: Expr, k: Expr, start: int) -> Iterator[Expr]:
    """Guesses at G, from how fast the terms fall: like a geometric series, or like a power."""
    for wave in (p for p in subtrees(term) if p.op in ("sin", "cos")):
        term = replace(term, wave, ONE)
    size = make("abs", term)
    with suppress(ValueError, ArithmeticError):
        at = [ball(Evaluator({k.name: fmpq(i)})(size)).log() for i in (start, start + 1, 2 * start)]
        ratio, power = math.exp(float(at[1] - at[0])), float(at[0] - at[2]) / math.log(2)
        if ratio < 0.999 and power > 6:
            yield number(math.ceil(2 / (1 - ratio))) * size
        if power > 1.02:
            yield number(math.ceil(2 / (power - 1))) * k * size
            q = fmpq(min(math.floor(2 * power - 1.9), 20), 2) if power > 1.5 else fmpq(1, 8)
            scale = math.exp(float(at[0]) + (float(q) + 1) * math.log(start)) / float(q)
            yield number(shortened(fmpq(*(2 * scale).as_integer_ratio()), 2)) * (k - 1) ** -q
