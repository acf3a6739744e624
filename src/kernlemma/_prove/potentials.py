"""What an induction may need beyond the claim: a last term, an invariant, or monotonicity."""

from collections.abc import Iterator
from itertools import chain, islice, permutations

from .._checker.algebra import Algebra
from .._checker.goal import Goal, Proof
from .._expr.arithmetic import ONE, ZERO
from .._expr.logic import is_comparison
from .._expr.sequences import guarded, is_finite, term_at
from .._expr.tree import INTEGER, Expr, make, replace, substitute
from .bounds import addends, slack, tidied
from .drafts import Draft, capped
from .entries import (
    by_numbers,
    entries_in,
    folds_in,
    outline,
)
from .induction import Family, counters, family, induct, start_of, step_facts
from .prover import Prover, view


def with_a_potential(goal: Goal, how: Prover) -> Proof | None:
    """A telescoping sum leaves a last term, which the claim has dropped and the step needs."""
    if not is_comparison(goal.claim) or goal.claim.op in ("=", "!="):
        return None
    n = next(iter(counters(goal)), None)
    if n is None or (start := start_of(goal, n)) is None:
        return None
    lasts = islice(dict.fromkeys(_potentials(goal, n)), 5)
    sign, signed = ">" + goal.claim.op[1:], (u for u in lasts if by_numbers(goal.asking(u >= 0)))
    claims = (make(sign, slack(goal.claim), last) for last in signed)
    for stronger in chain(claims, islice(_with_a_history(goal), 2)):
        if induct(draft := Draft(goal), family(stronger, n), start, n, how):
            return draft.close(by_numbers)
    return None


def _with_a_history(goal: Goal) -> Iterator[Expr]:
    """As in Gronwall's lemma, an entry is bounded by a sum of the earlier ones: bound that."""
    for fact, relation, _ in step_facts(goal):
        for entry in entries_in(goal.claim):
            there = substitute(relation, {fact.args[1].name: entry.args[1]})
            for side, bound in (there.args, there.args[::-1]):
                if side == entry and any(entry.args[0].name in f.free for f in folds_in(bound)):
                    yield replace(goal.claim, entry, bound)


def _potentials(goal: Goal, n: Expr) -> Iterator[Expr]:
    algebra, parts = outline(goal), addends(slack(goal.claim))
    gains = []  # what the last term of each sum adds to the slack
    for part in parts:
        factors = part.args if part.op == "mul" else (part,)
        for fold in (f for f in factors if f.op == "sum" and n.name in f.args[3].free):
            rest = make("mul", *(f for f in factors if f != fold))
            gains += addends(rest * term_at(fold, fold.args[3]))
    yield from _latest(gains)
    for weight, _, relation in weighted_facts(goal, gains):
        yield from _latest(addends(-weight * slack(relation)))
    # What the claim has of the first entry, it may lack of the last.
    ends = [fold.args[3] for fold in folds_in(goal.claim) if is_finite(fold)]
    for first in (e for e in entries_in(goal.claim) if e.args[1].value is not None):
        own = make("add", *(part for part in parts if first in entries_in(part)))
        for end in ends[:1]:
            for later in (algebra.tree(algebra(end + 1)), end):
                yield _moved(own, first.args[1], later)


def _moved(tree: Expr, old: Expr, new: Expr) -> Expr:
    if tree.op == "index" and tree.args[1] == old:
        return make("index", tree.args[0], new)
    if not tree.args or tree.operator.binds:
        return tree
    return make(tree.op, *(_moved(arg, old, new) for arg in tree.args))


def _latest(parts: list[Expr]) -> Iterator[Expr]:
    """For each sequence that stands at two indices, the parts with the later one."""
    algebra = Algebra([])
    for early, late in permutations(entries_in(*parts), 2):
        if early.args[0] == late.args[0] and algebra(late.args[1] - early.args[1]).constant == 1:
            yield make("add", *(part for part in parts if late in entries_in(part)))


def weighted_facts(goal: Goal, parts: list[Expr]) -> Iterator[tuple[Expr, Expr, Expr]]:
    """Instances of step facts whose slack, times a weight, has one of the parts as an addend.

    Each comes as the weight, the fact and the instance's relation.
    """
    for fact, relation, shifts in step_facts(goal):
        t = fact.args[1]
        if not is_comparison(relation) or relation.op == "!=" or max(map(len, shifts.values())) < 2:
            continue
        for part in parts:
            for entry in entries_in(part):
                for shift in shifts.get(entry.args[0], ()):
                    there = substitute(relation, {t.name: tidied(entry.args[1] - shift)})
                    for own in addends(slack(there)):
                        if (weight := _weight(part, own, shifts, entry)) is not None:
                            yield weight, fact, there


def _weight(part: Expr, own: Expr, shifts: dict[Expr, list[int]], entry: Expr) -> Expr | None:
    if entry.args[0] not in {each.args[0] for each in entries_in(own)}:
        return None
    weight = tidied(part / own)
    left = {each.args[0] for each in entries_in(weight)}
    return None if entry.args[0] in left or any(shifts.get(s, ())[1:] for s in left) else weight


def invariants(draft: Draft) -> bool:
    """Add the signs and the bounds that each recurrence keeps. True if there was one."""
    found = False
    for fact, _, shifts in list(step_facts(draft.goal)):
        for sequence, own in shifts.items():
            entry = make("index", sequence, fact.args[1] + max(own) if max(own) else fact.args[1])
            lows = guarded(*fact.args)[0]
            if len(own) < 2 or not lows or not entry.type.is_scalar:
                continue
            start, back = _greatest(draft.goal, lows) + min(own), max(own) - min(own)
            for choices in _bounds(draft.goal, sequence, start):
                found |= any(_kept(draft, each, start, back) for each in choices)
    return found


def _greatest(goal: Goal, lows: list[Expr]) -> Expr:
    return max(lows, key=lambda low: sum(view(goal).holds(low >= other) for other in lows))


def _bounds(goal: Goal, sequence: Expr, start: Expr) -> Iterator[list[Family]]:
    """Lists of guesses, the strongest first."""

    def guess(sign: str, bound: Expr) -> Family:
        return lambda t: make(sign, make("index", sequence, t), bound)

    first = make("index", sequence, start)
    yield [guess(">=", ONE), guess(">", ZERO), guess(">=", ZERO)]
    yield [guess("<=", first), guess(">=", first)]
    yield [guess("<", ONE), guess("<=", ONE)]


def _kept(draft: Draft, claim_at: Family, start: Expr, back: int) -> bool:
    t = draft.goal.introducing("t", INTEGER)
    known = by_numbers(t[0].supposing(t[1] >= start).asking(claim_at(t[1])))
    return bool(known) or induct(
        draft, claim_at, start, None, capped(15_000, by_numbers), back, back
    )


def far_apart(draft: Draft) -> bool:
    """Compare entries at any distance, by a fact about neighbours. True if some were compared."""
    algebra, found = outline(draft.goal), False
    stepping = {
        sequence
        for _, relation, shifts in step_facts(draft.goal)
        for sequence, own in shifts.items()
        if own[1:] and relation.op != "="
    }
    entries = [
        e for e in entries_in(*algebra.atoms.values()) if e.args[0] in stepping and e.type.is_scalar
    ]
    for early, late in permutations(entries, 2):
        (sequence, i), j = early.args, late.args[1]
        if sequence == late.args[0] and (j - i).free and algebra(j - i).constant is None:
            for sign in ("<=", ">=") if algebra.holds(i <= j) else ():

                def claim_at(m: Expr, sign: str = sign, early: Expr = early) -> Expr:
                    return make(sign, make("index", early.args[0], m), early)

                if induct(draft, claim_at, i, j, capped(10_000, by_numbers)):
                    found = True
                    break
    return found
