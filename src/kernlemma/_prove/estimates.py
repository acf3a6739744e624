"""Closed forms and bounds for sums whose terms are given by a formula."""

from contextlib import suppress

from .._checker.convergence import known_series
from .._checker.folds import folded
from .._checker.goal import Goal, Proof
from .._expr.arithmetic import INFINITY
from .._expr.logic import implies
from .._expr.sequences import over, term_at
from .._expr.tree import INTEGER, REAL, Expr, make, substitute
from .._search.drawing import seems_true
from .calculus.primitives import primitive
from .drafts import Draft, capped
from .entries import by_numbers, folds_in, has_sequences, outline, plainly, termwise
from .induction import Family, family, induct
from .infinite import summed
from .prover import Prover, evident, first, prove
from .sum_lemmas import written_sums
from .tables import antidifference, binomial_parts

_step = capped(25_000, by_numbers)


def _explicit(goal: Goal) -> list[Expr]:
    sums = written_sums(goal.claim, *(fact for fact in goal.facts if fact.op != "forall"))
    atoms = outline(goal.asking(make("add", *sums) > 0))
    plain = [each for each in sums if not has_sequences(each) and not folds_in(each.args[0])]
    return [each for each in plain if folds_in(atoms.tree(atoms(each)))][:4]


def closed_forms(draft: Draft, how: Prover) -> bool:
    return any(
        [_binomial(draft, fold) or _telescoped(draft, fold) for fold in _explicit(draft.goal)]
    )  # noqa: C419


def _telescoped(draft: Draft, fold: Expr) -> bool:
    k, (low, high) = draft.goal.introducing("k", INTEGER)[1], fold.args[2:]
    with suppress(ValueError, ArithmeticError):
        if g := antidifference(term_at(fold, k), k):
            first = substitute(g, {k.name: low})

            def claim_at(m: Expr) -> Expr:
                return make("=", over(fold, low, m), substitute(g, {k.name: m + 1}) - first)

            return induct(draft, claim_at, low, high, _step)
    return False


def _binomial(draft: Draft, fold: Expr) -> bool:
    """The binomial theorem and its kin. The sum may lack its first terms."""
    k, (low, high) = draft.goal.introducing("k", INTEGER)[1], fold.args[2:]
    with suppress(ValueError, ArithmeticError):
        parts = binomial_parts(term_at(fold, k), k, high) if low.value in range(3) else None
        if not parts:
            return False
        own, terms = Draft(draft.goal), []
        for factor, name, values, _ in parts:
            own.step("known series", [plainly], name=name, terms=values)
            terms.append(factor * term_at(known_series(name, values)[0], k))
        same = make("=", fold, folded("sum", make("add", *terms), k, low, high))
        if own.have(same, termwise(capped(30_000, prove))):
            draft.extend(own)
            return True
    return False


def whole_series(draft: Draft, how: Prover) -> bool:
    """Where the terms keep their sign, the rest of a known series has that sign."""
    found = False
    for fold in _explicit(draft.goal):
        low, high = fold.args[2:]
        own, rest = Draft(draft.goal), over(fold, high + 1, INFINITY)
        series = over(fold, low, INFINITY)
        if summed(own, series) and own.step("restart", [prove], series=series, start=high + 1):
            if any(own.have(make(sign, rest, 0), termwise(_step)) for sign in (">", ">=", "<")):
                draft.extend(own)
                found = True
    return found


def integrals(draft: Draft, how: Prover, reverse: bool = False) -> bool:
    """Monotone terms lie between the integrals over the steps before and after them.

    A sum on the larger side of the claim is bounded below and any other above, or the reverse.
    """
    found, claim = False, draft.goal.claim
    for fold in _explicit(draft.goal) if claim.op in ("<", "<=", ">", ">=") else ():
        wider, u = draft.goal.introducing("u", REAL)
        sign = ">=" if (fold in folds_in(claim.args[claim.op[0] == "<"])) != reverse else "<="
        with suppress(ValueError, ArithmeticError):
            if guess := primitive(
                draft.goal, wider.supposing(u >= fold.args[2]), u, term_at(fold, u)
            ):
                area = family(guess.whole, u)
                found |= any(
                    _integral(draft, fold, area, shift, sign)
                    for shift in (0, 1)[:: 1 if sign == "<=" else -1]
                )
    return found


def other_integrals(draft: Draft, how: Prover) -> bool:
    return integrals(draft, how, True)


def _integral(draft: Draft, fold: Expr, area: Family, shift: int, sign: str) -> bool:
    """The term at m against the area over the step that ends at m plus the shift."""
    low, high = fold.args[2:]

    def claim_at(m: Expr) -> Expr:
        bound = term_at(fold, low) + area(m + shift) - area(low + shift)
        return make(sign, over(fold, low, m), bound)

    def step(goal: Goal) -> Proof | None:
        m = goal.claim.args[0].args[3]
        if m == low:
            return _step(goal)
        own, u, side = Draft(goal), goal.introducing("u", REAL)[1], 2 * shift - 1

        def strip(end: Expr) -> Expr:
            return make(sign, side * (end - m) * term_at(fold, m), side * (area(end) - area(m)))

        def by_slopes(case: Goal) -> Proof | None:  # for a part of the step, as its end moves
            inner, between = Draft(case), [u >= m + shift - 1, u <= m + shift]
            if inner.have(make("forall", implies(between, strip(u)), u), capped(30_000, prove)):
                inner.step("use", instances=[[inner.goal.facts[-1], m + side]])
                return inner.close(evident)
            return None

        def alone(case: Goal) -> Proof | None:
            plain = Draft(case).keep(lambda fact: fact.op != "forall" and not folds_in(fact))
            if seems_true(plain.goal) is False:
                return None
            return plain.close(first(capped(12_000, prove), by_slopes))

        return own.close(_step) if own.have(strip(m + side), alone) else None

    return induct(draft, claim_at, low, high, step)
