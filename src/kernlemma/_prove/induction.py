"""Induction on a length, an index or an exponent, with guesses at what more the step needs.

The claim about n is shown for each m from a start up to n, so the facts about n stay as they are.
"""

from collections.abc import Callable, Iterator
from itertools import islice, permutations

from .._checker.algebra import Algebra
from .._checker.folds import offset
from .._checker.goal import Goal, Proof
from .._expr.arithmetic import ONE, ZERO
from .._expr.conditions import defined
from .._expr.logic import SIGNS, gap, implies, is_comparison
from .._expr.sequences import guarded, is_finite, term_at
from .._expr.tree import INTEGER, Expr, make, number, substitute, subtrees
from .._numbers.reals import midpoint
from .bounds import slack
from .drafts import Draft, capped
from .entries import (
    by_numbers,
    discrete_parts,
    entries_in,
    folds_in,
    is_quantified,
    opened_up,
    outline,
    plainly,
)
from .prover import ANALYTIC, Prover, evident, prove, tactic, view

Family = Callable[[Expr], Expr]  # a formula for each whole number
_MOST_ADDENDS = 40


def induct(
    draft: Draft,
    claim_at: Family,
    start: Expr,
    end: Expr | None,
    how: Prover = by_numbers,
    bases: int = 1,
    back: int = 1,
) -> bool:
    """Add the lemma that the claim holds from the start to the end, and its last instance.

    The first `bases` cases are proved directly, and each later one from the `back` before it.
    """
    m = draft.goal.introducing("m", INTEGER)[1]
    lemma = make("forall", implies([m >= start, *([m <= end] if end else [])], claim_at(m)), m)

    def general(goal: Goal) -> Proof | None:
        inner = Draft(goal)
        if not (inner.step("split") and inner.step("split")):
            return None
        if not inner.step("induction", [plainly, plainly], on=m, start=start):
            return None
        earlier = inner.goal.facts[-1]
        for i in range(bases):
            if not inner.step("cases", [base(start + i, earlier)], on=m <= start + i):
                return None
        inner.step("use", instances=[[earlier, m - j] for j in range(1, back + 1)])
        return inner.keep(lambda fact: fact != earlier).close(how)

    def base(value: Expr, earlier: Expr) -> Prover:
        def attempt(goal: Goal) -> Proof | None:
            inner = Draft(goal).keep(lambda fact: fact != earlier)
            inner.step("rewrite", [plainly], old=m, new=value)
            return inner.keep(lambda fact: m.name not in fact.free).close(how)

        return attempt

    if not draft.have(lemma, general):
        return False
    if end:
        known = draft.goal.facts[-1]
        draft.step("use", instances=[[known, end]])
        draft.keep(lambda fact: fact != known)
    return True


def counters(goal: Goal) -> list[Expr]:
    """The whole symbols that stand in the end of a range, in an index, or in an exponent."""
    places = []
    for part in subtrees(goal.claim, inside=False)[::-1]:
        if part in folds_in(part):
            places += [(0, part.args[3])]
        elif part.op in ("index", "pow", "matpow"):
            places += [(1 + (part.op != "index"), part.args[1])]
        elif part.op in ("factorial", "gamma", "binomial"):
            places += [(2, arg) for arg in part.args]
        elif part.operator.averages:
            places += [(1, fold.args[3]) for fold in folds_in(*part.args)]
            places += [(1, entry.args[1]) for entry in entries_in(*part.args)]
    ordered = (tree for _, tree in sorted(places, key=lambda each: each[0]))
    found = (part for tree in ordered for part in subtrees(tree) if part.op == "symbol")
    return [n for n in dict.fromkeys(found) if n.type == INTEGER]


def start_of(goal: Goal, n: Expr) -> Expr | None:
    """The best lower bound on n among the facts: another symbol if possible, or else a number."""
    algebra = outline(goal)
    for fact in algebra.literals:
        if (
            is_comparison(fact)
            and fact.op != "!="
            and n.name in fact.free
            and fact.free != {n.name}
        ):
            for side in (1, -1):
                bound = algebra.tree(algebra(n - side * gap(fact))) if fact.size < 12 else n
                if n.name not in bound.free and bound.type == INTEGER and algebra.holds(n >= bound):
                    return bound + 1 if algebra.holds(n > bound) else bound
    low = algebra.range(algebra(n)).low
    return number(midpoint(low).ceil()) if low.is_finite() else None


def step_facts(goal: Goal) -> Iterator[tuple[Expr, Expr, dict[Expr, list[int]]]]:
    """Each relation that holds for all t, with that fact and the shifts of each sequence in it."""
    algebra = Algebra([])
    for fact in filter(is_quantified, goal.facts):
        variables, relations = opened_up(fact)
        for relation in relations if len(variables) == 1 else ():
            shifts: dict[Expr, list[int]] = {}
            for entry in entries_in(relation) if relation.op in SIGNS else ():
                base, shift = offset(algebra, entry.args[1])
                if base == variables[0] and shift not in shifts.setdefault(entry.args[0], []):
                    shifts[entry.args[0]].append(shift)
            if shifts:
                yield fact, relation, shifts


def _order(goal: Goal) -> int:
    """How far back the recurrences look."""
    spans = (max(own) - min(own) for *_, shifts in step_facts(goal) for own in shifts.values())
    return min(max([1, *spans]), 4)


def plain_induction(goal: Goal, how: Prover, late: int = 0) -> Proof | None:
    """With `late`, so many more cases are proved directly."""
    for n in counters(goal)[:2]:
        start = start_of(goal, n)
        for back in dict.fromkeys([1, _order(goal)]) if start else ():
            draft = Draft(goal)
            if start and induct(draft, _at(goal.claim, n), start, n, how, back + late, back):
                return draft.close(_concluded)
    return None


def _concluded(goal: Goal) -> Proof | None:
    """The claim is the last instance of a lemma."""
    draft = Draft(goal).keep(lambda fact: fact == goal.facts[-1] or not discrete_parts(fact))
    return draft.close(lambda g: evident(g) or prove(g))


def _at(tree: Expr, n: Expr) -> Family:
    return lambda m: substitute(tree, {n.name: m})


def addends(tree: Expr) -> list[Expr]:
    """With products multiplied out, but not powers."""
    if tree.op == "add":
        return [each for part in tree.args for each in addends(part)]
    found = [ONE]
    for factor in tree.args if tree.op == "mul" else ():
        found = [a * b for a in found for b in addends(factor)]
        if len(found) > _MOST_ADDENDS:
            return [tree]
    return found if tree.op == "mul" else [tree]


def tidied(tree: Expr) -> Expr:
    """In normal form, where it is defined."""
    algebra = Algebra([c for c in defined(tree) if c.op != "forall"], [tree])
    return algebra.tree(algebra(tree))


def with_a_potential(goal: Goal, how: Prover) -> Proof | None:
    """A telescoping sum leaves a last term, which the claim has dropped and the step needs."""
    if not is_comparison(goal.claim) or goal.claim.op in ("=", "!="):
        return None
    sign = ">" + goal.claim.op[1:]
    for n in counters(goal)[:1]:
        start = start_of(goal, n)
        for last in islice(dict.fromkeys(_potentials(goal, n)), 5) if start else ():
            draft = Draft(goal)
            if not by_numbers(goal.asking(last >= 0)):
                continue
            if start and induct(draft, _at(make(sign, slack(goal.claim), last), n), start, n, how):
                return draft.close(by_numbers)
    return None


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
    for fact, relation, shifts in list(step_facts(draft.goal)):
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
    entries = [e for e in entries_in(*algebra.atoms.values()) if e.args[0] in stepping]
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


@tactic(ANALYTIC - 12, 80_000, nesting=1)
def on_an_exponent(goal: Goal) -> Proof | None:
    """For powers and factorials, where no sequence or sum stands."""
    if goal.claim.op not in SIGNS or entries_in(goal.claim) or folds_in(goal.claim):
        return None
    return (
        plain_induction(goal, prove) or plain_induction(goal, prove, 2) if counters(goal) else None
    )
