"""Closed forms and bounds for sums whose terms are given by a formula."""

from contextlib import suppress

from .._checker.convergence import known_series
from .._checker.folds import folded
from .._checker.goal import Goal, Proof
from .._checker.sums import in_range
from .._expr.arithmetic import INFINITY
from .._expr.logic import implies
from .._expr.sequences import over, term_at
from .._expr.tree import INTEGER, REAL, Expr, make, replace, substitute
from .._search.drawing import seems_true
from .bounds import tidied
from .calculus.primitives import primitive
from .drafts import Draft, capped, later
from .entries import by_numbers, discrete_parts, folds_in, has_sequences, outline, plainly, termwise
from .induction import Family, family
from .infinite import summed
from .prover import Prover, evident, first, prove
from .sum_lemmas import written_sums
from .tables import antidifference, binomial_parts

_step = capped(25_000, by_numbers)


def _explicit(goal: Goal) -> list[Expr]:
    """As they are written if possible, and otherwise as the normal form has them."""
    algebra = outline(goal)
    found: list[Expr] = []
    for fold in written_sums(goal.claim, *goal.facts):
        atoms = written_sums(algebra.tree(algebra(fold)))
        found += [fold] * bool(atoms) if _is_formula(fold) else filter(_is_formula, atoms)
    return list(dict.fromkeys(found))[:4]


def _is_formula(fold: Expr) -> bool:
    return not has_sequences(fold) and not folds_in(fold.args[0])


def closed_forms(draft: Draft, how: Prover) -> bool:
    return (
        sum(_binomial(draft, fold) or _telescoped(draft, fold) for fold in _explicit(draft.goal))
        > 0
    )


def _telescoped(draft: Draft, fold: Expr) -> bool:
    k = in_range(draft.goal, fold)[1]
    with suppress(ValueError, ArithmeticError):
        if g := antidifference(term_at(fold, k), k):
            partial = substitute(g, {k.name: k + 1})
            return draft.step("telescope", [_term, plainly], fold=fold, sign="=", partial=partial)
    return False


def _plain(goal: Goal) -> Draft:
    return Draft(goal).keep(lambda f: f.op not in ("forall", "summable") and not discrete_parts(f))


def _term(goal: Goal) -> Proof | None:
    """A claim about one term, which has neither entries nor sums."""
    draft, how = _plain(goal), capped(25_000, prove)
    guess = seems_true(draft.goal) if goal.claim.op != "forall" else None
    return None if guess is False else draft.close((lambda g: later(g, how)) if guess else how)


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
        cut = summed(own, series) and own.step("restart", [prove], series=series, start=high + 1)
        if cut and any(own.have(make(sign, rest, 0), termwise(_step)) for sign in (">", ">=", "<")):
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
    """The term at k against the area over the step that ends at k plus the shift."""
    later, k = over(fold, fold.args[2] + 1, fold.args[3]), in_range(draft.goal, fold)[1]

    def by_slopes(goal: Goal) -> Proof | None:
        """For a part of the step, as its end moves away from k."""
        own, u, side = Draft(goal), goal.introducing("u", REAL)[1], 2 * shift - 1
        strip = make(sign, side * (u - k) * term_at(fold, k), side * (area(u) - area(k)))
        lemma = make("forall", implies([u >= k + shift - 1, u <= k + shift], strip), u)
        if seems_true(_plain(goal).goal) and own.have(lemma, _term):
            own.step("use", instances=[[lemma, k + side]])
            return own.close(evident)
        return None

    sides = [first(_term, by_slopes), plainly]
    return draft.step("telescope", sides, fold=later, sign=sign, partial=area(k + shift))


def running_totals(draft: Draft, how: Prover) -> bool:
    """Terms a[k]*f(S), where S is the total of the a so far, against the integral of f."""
    found, claim = False, draft.goal.claim
    for fold in written_sums(claim) if claim.op in ("<", "<=", ">", ">=") else ():
        wider, k = in_range(draft.goal, fold)
        wider, u = wider.introducing("u", REAL)
        term, sign = (
            term_at(fold, k),
            ">=" if fold in folds_in(claim.args[claim.op[0] == "<"]) else "<=",
        )
        for total in (each for each in written_sums(term) if k.name in each.args[3].free):
            with suppress(ValueError, ArithmeticError):
                f = tidied(replace(term, total, u) / term_at(total, k))
                guess = k.name not in f.free and primitive(draft.goal, wider.supposing(u > 0), u, f)
                if guess:
                    partial = substitute(guess.whole, {u.name: over(total, total.args[2], k)})
                    sides = [capped(40_000, by_numbers), plainly]
                    found |= draft.step("telescope", sides, fold=fold, sign=sign, partial=partial)
    return found
