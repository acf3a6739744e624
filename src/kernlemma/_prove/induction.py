"""Induction on a length, an index or an exponent, with guesses at what more the step needs.

The claim about n is shown for each m from a start up to n, so the facts about n stay as they are.
"""

from collections.abc import Callable, Iterator

from .._checker.algebra import Algebra
from .._checker.folds import offset
from .._checker.goal import Goal, Proof
from .._expr.arithmetic import ZERO
from .._expr.conditions import defined
from .._expr.logic import SIGNS, gap, implies, is_comparison
from .._expr.tree import INTEGER, Expr, make, number, substitute, subtrees
from .._numbers.reals import midpoint
from .drafts import Draft
from .entries import (
    by_numbers,
    discrete_parts,
    entries_in,
    focused,
    folds_in,
    is_quantified,
    opened_up,
    outline,
    plainly,
)
from .prover import ALGEBRAIC, Prover, evident, prove, tactic

Family = Callable[[Expr], Expr]  # a formula for each whole number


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
        inner = focused(goal)
        if not (inner.step("split") and inner.step("split")):
            return None
        if not inner.step("induction", [plainly, plainly], on=m, start=start):
            return None
        earlier = inner.goal.facts[-1]
        for i in range(bases):
            if not inner.step("cases", [base(start + i, earlier)], on=m <= start + i):
                return None
        inner.step("use", instances=[[earlier, m - j] for j in range(1, back + 1)])
        return inner.forget(earlier).close(how)

    def base(value: Expr, earlier: Expr) -> Prover:
        def attempt(goal: Goal) -> Proof | None:
            inner = Draft(goal).forget(earlier)
            inner.step("rewrite", [plainly], old=m, new=value)
            return inner.without(m).close(how)

        return attempt

    if not draft.have(lemma, general):
        return False
    if end:
        known = draft.goal.facts[-1]
        draft.step("use", instances=[[known, end]])
        draft.forget(known)
    return True


def counters(goal: Goal) -> list[Expr]:
    """The whole symbols that stand in the end of a range, in an index, or in an exponent."""
    places = []
    for part in subtrees(goal.claim, inside=False)[::-1]:
        if part in folds_in(part):
            places += [(0, part.args[3])]
        elif part.op in ("index", "pow", "matpow") and part.args[1].type == INTEGER:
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
        for start in starts(goal, n)[: 1 if late else 2]:
            for back in dict.fromkeys([1, _order(goal)]):
                draft = Draft(goal)
                if induct(draft, family(goal.claim, n), start, n, how, back + late, back):
                    return draft.close(_concluded)
    return None


def starts(goal: Goal, n: Expr) -> list[Expr]:
    """The least n that the facts allow, and then where the sums or the recurrences begin."""
    algebra, own = outline(goal), start_of(goal, n)
    ends = [fold.args[2:] for fold in folds_in(goal.claim) if n.name in fold.args[3].free]
    lows = [algebra.tree(algebra(n - high + low - 1)) for low, high in ends[-1:]] or [ZERO]
    if own is None:
        return []
    for low in (lows[0], lows[0] + 1) if lows[0].value is not None else ():
        there = substitute(goal.claim, {n.name: low})
        conditions = (c for c in defined(there) if c.op != "forall")
        if (
            algebra.holds(lows[0] + bool(ends) < own)
            and low != own
            and all(algebra.truth(c) is not False for c in conditions)
        ):
            return [own, low]
    return [own]


def _concluded(goal: Goal) -> Proof | None:
    """The claim is the last instance of a lemma."""
    draft = Draft(goal).keep(lambda fact: fact == goal.facts[-1] or not discrete_parts(fact))
    return draft.close(lambda g: evident(g) or prove(g))


def family(tree: Expr, n: Expr) -> Family:
    return lambda m: substitute(tree, {n.name: m})


@tactic(ALGEBRAIC + 1, 50_000, nesting=1)
def on_an_exponent(goal: Goal) -> Proof | None:
    """For powers and factorials, where no sequence or sum stands."""
    if goal.claim.op not in SIGNS or entries_in(goal.claim) or folds_in(goal.claim):
        return None
    return (
        plain_induction(goal, prove) or plain_induction(goal, prove, 2) if counters(goal) else None
    )
