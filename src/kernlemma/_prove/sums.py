"""Tactics for goals with sums, products and sequences, and the order in which they are tried."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product

from .._checker.folds import folded, offset
from .._checker.goal import Goal, Proof
from .._expr.arithmetic import ONE, ZERO
from .._expr.logic import FALSE, SIGNS, is_comparison
from .._expr.sequences import FOLDS, is_finite, over, term_at
from .._expr.tree import INTEGER, Expr, alike, make, number, replace, subtrees
from .._numbers.reals import midpoint
from . import convexity, estimates, sum_lemmas
from .bounds import addends, sized, slack, tidied
from .drafts import Draft, capped, planned
from .entries import (
    by_numbers,
    discrete_parts,
    folds_in,
    has_sequences,
    is_quantified,
    outline,
    plainly,
    termwise,
)
from .induction import counters, plain_induction, step_facts
from .potentials import far_apart, invariants, with_a_potential
from .prover import ALGEBRAIC, DIRECT, Prover, Settled, by, evident, first, prove, tactic, view

Lemmas = Callable[[Draft, Prover], bool]  # adds some to the draft, and says whether it did
_CALCULUS = ("limit", "has_limit", "tends_to_oo", "integral", "integrable")
_ESTIMATES = (estimates.closed_forms, estimates.integrals, estimates.whole_series)
_LEMMAS = (
    sum_lemmas.swapped,
    sum_lemmas.single_terms,
    sum_lemmas.summed_facts,
    sum_lemmas.differences,
    estimates.running_totals,
    sum_lemmas.bounded_terms,
    *_ESTIMATES,
    sum_lemmas.triangle,
    convexity.jensen,
    estimates.other_integrals,
)


def _is_discrete(goal: Goal) -> bool:
    if goal.claim.op not in SIGNS and goal.claim != FALSE:
        return False
    return bool(discrete_parts(goal.claim, *goal.facts)) or any(map(is_quantified, goal.facts))


def _is_mixed(goal: Goal) -> bool:
    """Whether chance or calculus has a part in it, so that their tactics come first."""
    return any(p.type.random or p.op in _CALCULUS for p in subtrees(goal.claim))


@tactic(DIRECT - 4, nesting=2)
def over_the_range(goal: Goal) -> Proof | None:
    if _is_discrete(goal) and not _is_mixed(goal) and discrete_parts(goal.claim):
        return _settled(goal, by_lengths(goal, _thoroughly))
    return None


@tactic(DIRECT - 3)
def at_the_entries(goal: Goal) -> Proof | None:
    return _settled(goal, simply(goal)) if _is_discrete(goal) and not _is_mixed(goal) else None


def _settled(goal: Goal, proof: Proof | None) -> Proof | None:
    """The tactics for numbers have had such a goal, once its entries had become symbols."""
    parts = subtrees(goal.claim, *goal.facts)
    if all(not p.type.random and p.op not in _CALCULUS for p in parts):
        raise Settled(proof)
    return proof


@tactic(ALGEBRAIC + 6, 100_000, nesting=2)
def mixed_sums(goal: Goal) -> Proof | None:
    if not (_is_discrete(goal) and _is_mixed(goal) and discrete_parts(goal.claim)):
        return None
    return by_lengths(
        goal, lambda case: by_numbers(case) or compared(case, prove) or plain_induction(case, prove)
    )


def by_lengths(goal: Goal, how: Prover) -> Proof | None:
    """Take cases where a range may be empty, or too short for its ends to be split off."""
    algebra = outline(goal)
    for n in counters(goal):
        span, draft = algebra.range(algebra(n)), Draft(goal)
        if span.low == span.high and draft.step(
            "rewrite", [plainly], old=n, new=number(midpoint(span.low))
        ):
            draft.without(n)
            return draft.close(lambda g: by_lengths(g, how) if _is_discrete(g) else prove(g))
    folds = [fold for fold in folds_in(goal.claim) if is_finite(fold)]
    cases = [fold.args[2] <= fold.args[3] for fold in folds]
    atoms = [a for a in algebra.atoms.values() if a in folds_in(a) and is_finite(a)]
    for a, b in combinations(atoms, 2):
        if alike(over(a, ZERO, ZERO)) == alike(over(b, ZERO, ZERO)) and (
            core := common(goal, [a, b])
        ):
            cases.append(core[0] <= core[1] + int(a.op in ("sum", "prod")))
    case = next((c for c in cases if algebra.truth(c) is None and not c.type.random), None)
    if case is None:
        return how(goal)
    # The short case is the quicker to fail.
    return by(goal, "cases", lambda g: by_lengths(g, how), on=case.args[0] > case.args[1])


def common(goal: Goal, folds: list[Expr]) -> tuple[Expr, Expr] | None:
    """The part that the ranges share, if their ends differ by constants."""
    lows, highs = ([offset(outline(goal), fold.args[i]) for fold in folds] for i in (2, 3))
    if len({base for base, _ in lows}) > 1 or len({base for base, _ in highs}) > 1:
        return None
    low, high = lows[0][0] + max(c for _, c in lows), highs[0][0] + min(c for _, c in highs)
    return (low, high) if low.type == high.type == INTEGER else None


def simply(goal: Goal) -> Proof | None:
    """By the entries that occur, or term by term."""
    if not _is_discrete(goal) or _is_mixed(goal):
        return capped(45_000, prove)(goal)
    if not folds_in(goal.claim):
        return by_numbers(goal)
    return by_lengths(goal, _simple_case)


def _simple_case(goal: Goal) -> Proof | None:
    proof = by_numbers(goal, sparing=True) or compared(goal, simply)
    return proof or _with_lemmas(goal, [estimates.closed_forms])


def _by_terms(goal: Goal) -> Proof | None:
    """For a step that has left a sum whose terms depend on the length, or a product of sums."""
    algebra = outline(goal)
    left = [fold for fold in folds_in(*algebra.atoms.values()) if fold.op == "sum"]
    moving = any(fold.args[0].free & fold.args[3].free for fold in folds_in(goal.claim))
    return compared(goal, simply) if left and moving else None


def _step(goal: Goal) -> Proof | None:
    """Of an induction. The terms of a sum may have changed with its length."""
    if not _is_discrete(goal):
        return simply(goal)
    draft, earlier = Draft(goal), folds_in(goal.facts[-1]) if goal.facts else []
    sum_lemmas.proportional(draft, by_numbers)
    return draft.close(
        lambda g: (
            by_numbers(g, sparing=bool(earlier))
            or (by_lengths(g, _by_terms) if folds_in(g.claim) else None)
        )
    )


def _thoroughly(goal: Goal) -> Proof | None:
    if proof := planned(_simple_case)(goal):
        return proof
    draft = Draft(goal)
    related = sum_lemmas.proportional(draft, by_numbers) | far_apart(draft)
    if related and (proof := draft.close(by_numbers)):
        return proof
    attempts: list[Prover] = [
        _side_by_side,
        _by_a_classic,
        _at_an_extreme,
        lambda g: _with_lemmas(g, _LEMMAS[:2]) if g.claim.op == "=" else None,
        lambda g: plain_induction(g, _step),
        lambda g: with_a_potential(g, _step),
        lambda g: _with_lemmas(g, _LEMMAS),
        lambda g: by_numbers(g, 1),
        lambda g: _compared_knowing(g, sum_lemmas.parts_of_a_total),
        _without_a_logarithm,
        _with_invariants,
        lambda g: plain_induction(g, _step, 3) if not _has_free_terms(g) else None,
        lambda g: compared(g, prove) if _has_deep_terms(g) else None,
    ]
    return next(
        filter(None, (draft.close(capped(130_000, planned(each))) for each in attempts)), None
    )


def _side_by_side(goal: Goal) -> Proof | None:
    """A bound on the size of something with a fold is a bound on either side."""
    sides, draft = sized(goal.claim), Draft(goal)
    if not sides or not folds_in(sides[0].args[0]):
        return None

    def how(side: Goal) -> Proof | None:
        return simply(side) or _at_an_extreme(side)

    if not all(draft.have(side, how) for side in sides):
        return None
    return draft.keep(lambda fact: fact in sides).close(by_numbers)


def _at_an_extreme(goal: Goal) -> Proof | None:
    """At the index where one maximum or minimum is attained."""
    for fold in folds_in(goal.claim):
        draft = Draft(goal)
        if fold.op in ("maximum", "minimum") and draft.step("extreme", fold=fold, attained=True):
            j = list(draft.goal.symbols.values())[-1]
            draft.have(make("and", j >= fold.args[2], j <= fold.args[3]), evident)
            for each, cut in product(sum_lemmas.written_sums(goal.claim), (j - 1, j)):
                draft.step("cut", [plainly], fold=each, after=cut)
            if proof := draft.close(by_numbers):
                return proof
    return None


def _without_a_logarithm(goal: Goal) -> Proof | None:
    """By log(S) <= S - 1, for a sum that is near 1."""
    for part in subtrees(goal.claim, inside=False):
        if part.op == "log" and part.args[0].op == "sum":
            draft = Draft(goal)
            if draft.have(replace(goal.claim, part, part.args[0] - 1), simply):
                draft.step("theorem", instances=[["log below its tangents", part.args[0], ONE]])
                return draft.close(by_numbers)
    return None


def _compared_knowing(goal: Goal, family: Lemmas) -> Proof | None:
    return draft.close(_simple_case) if family(draft := Draft(goal), simply) else None


def _by_a_classic(goal: Goal) -> Proof | None:
    """Where one of these lemmas fits, an induction would have to prove it anew."""
    finished = first(by_numbers, lambda g: _with_lemmas(g, _ESTIMATES))
    families = [sum_lemmas.extremes, convexity.cauchy_schwarz, convexity.chebyshev]
    for family in families + [convexity.jensen] * _has_a_mean(goal):
        if family(draft := Draft(goal), simply) and (proof := draft.close(finished)):
            return proof
    return None


def _has_a_mean(goal: Goal) -> bool:
    """Whether a function is taken of a sum, or the facts give the value of one."""
    parts = [p for p in subtrees(goal.claim, inside=False) if p.type.is_scalar]
    under = folds_in(*(a for p in parts if p.op not in ("add", "mul", *FOLDS) for a in p.args))
    return bool(under or folds_in(*(fact for fact in goal.facts if fact.op == "=")))


def _has_free_terms(goal: Goal) -> bool:
    return any(has_sequences(fold) for fold in folds_in(goal.claim))


def _with_lemmas(goal: Goal, families: Sequence[Lemmas]) -> Proof | None:
    draft = Draft(goal)
    for family in families:
        if family(draft, simply) and (proof := draft.close(by_numbers)):
            return proof
    return None


def _has_deep_terms(goal: Goal) -> bool:
    """Whether a claim about one term may itself need an induction."""
    linked = any(own[1:] for *_, shifts in step_facts(goal) for own in shifts.values())
    return any(linked or folds_in(fold.args[0]) for fold in folds_in(goal.claim))


def _with_invariants(goal: Goal) -> Proof | None:
    draft = Draft(goal)
    if not invariants(draft) or not draft.steps:
        return None
    return draft.close(
        lambda g: _simple_case(g) or plain_induction(g, _step) or with_a_potential(g, _step)
    )


def compared(goal: Goal, how: Prover) -> Proof | None:
    """Term by term, with whatever stands outside the sums spread over their terms."""
    claim = goal.claim
    if claim.op not in SIGNS or claim.op == "!=":
        return None
    if claim.args[0].op == claim.args[1].op in ("prod", "maximum", "minimum") and (
        proof := termwise(how)(goal)
    ):
        return proof
    rest: Prover = by_numbers if is_comparison(claim) else prove
    for total in _as_one_sum(goal):
        for sign in dict.fromkeys([">" + claim.op[1:], ">="] if claim.op != "=" else "="):
            draft = Draft(goal)
            if draft.have(make(sign, total, 0), termwise(how)) and (proof := draft.close(rest)):
                return proof
    return None


def _as_one_sum(goal: Goal) -> Iterator[Expr]:
    found: list[tuple[Expr, Expr]] = []
    others = []
    for part in addends(slack(goal.claim)):
        factors = list(part.args) if part.op == "mul" else [part]
        sums = [f for f in factors if f.op == "sum" and is_finite(f)]
        sums = [f for f in sums if common(goal, [f, *(fold for _, fold in found)])]
        if sums:
            factors.remove(fold := max(sums, key=lambda each: each.size))
            found.append((make("mul", *factors), fold))
        else:
            others.append(part)
    if not found or not (core := common(goal, [fold for _, fold in found])):
        return
    k = goal.introducing("k", INTEGER)[1]
    term = make("add", *(c * term_at(fold, k) for c, fold in found))
    rest = make("add", *others)
    if len({fold.args[2:] for _, fold in found}) > 1 and is_comparison(goal.claim):
        algebra = view(goal.asking(slack(goal.claim) >= folded("sum", term, k, *core)))
        rest = algebra.tree(algebra(slack(goal.claim) - folded("sum", term, k, *core)))
        yield folded("sum", term, k, *core)
    if rest == ZERO or any(fold.op == "sum" for fold in folds_in(rest)):
        if rest == ZERO or not any(
            part.op in ("pow", "sqrt", "log") and folds_in(part) for part in subtrees(rest)
        ):
            yield folded("sum", term, k, *core)
        return
    yield folded("sum", term + rest / tidied(core[1] - core[0] + 1), k, *core)
    # A fact may give the total of some weights, by which the rest can be shared out.
    for fact in filter(is_comparison, goal.facts):
        for weights, total in (fact.args, fact.args[::-1]):
            if weights.op == "sum" and weights.args[2:] == found[0][1].args[2:] and total != ZERO:
                yield folded("sum", term + rest * term_at(weights, k) / total, k, *core)
