"""Lemmas about the sums of a goal. Each function adds some to a draft, and says if it did."""

from collections.abc import Iterator
from itertools import combinations, islice, permutations

from .._checker.folds import folded
from .._checker.goal import Goal, Proof
from .._expr.arithmetic import ZERO
from .._expr.logic import is_comparison
from .._expr.sequences import is_finite, over, term_at, throughout
from .._expr.tree import INTEGER, Expr, make, replace, substitute, subtrees
from .bounds import addends, ratio_of, sized, slack, tidied
from .drafts import Draft, capped
from .entries import (
    at_a_term,
    by_numbers,
    entries_in,
    focused,
    folds_in,
    has_sequences,
    outline,
    plainly,
    termwise,
)
from .induction import step_facts
from .potentials import weighted_facts
from .prover import Prover, view

FOR_A_TERM = 35_000


def sum_atoms(goal: Goal) -> list[Expr]:
    atoms = outline(goal).atoms.values()
    return [atom for atom in atoms if atom.op == "sum" and is_finite(atom)]


def written_sums(*trees: Expr) -> list[Expr]:
    return [f for f in folds_in(*trees) if f.op == "sum" and is_finite(f) and f.type.is_scalar]


def by_range(sums: list[Expr]) -> list[list[Expr]]:
    groups: dict[tuple[Expr, ...], list[Expr]] = {}
    for each in dict.fromkeys(sums):
        groups.setdefault(each.args[2:], []).append(each)
    return list(groups.values())


def proportional(draft: Draft, how: Prover) -> bool:
    """Two sums whose terms are in a fixed ratio, by laws that hold only within their range."""
    goal, found = draft.goal, False
    algebra = outline(goal)
    for a, b in islice(combinations(sum_atoms(goal), 2), 15):
        low, high = (algebra(a.args[i] - b.args[i]).constant for i in (2, 3))
        if low is None or high is None or _entries(a) != _entries(b) or all(map(_is_plain, (a, b))):
            continue
        core = (a if low >= 0 else b).args[2], (a if high <= 0 else b).args[3]
        inner, k = at_a_term(goal, over(a, *core), [a, b])
        ratio = ratio_of(inner, term_at(a, k), term_at(b, k))
        if ratio and k.name not in ratio.free:
            scaled = folded("sum", ratio * term_at(b, k), k, *core)
            found |= draft.have(make("=", over(a, *core), scaled), termwise(how))
    return found


def _sequences(fold: Expr) -> set[Expr]:
    return {part.args[0] for part in subtrees(fold) if part.op == "index"}


def _entries(fold: Expr) -> set[Expr]:
    return set(entries_in(term_at(fold, ZERO)))


def _is_plain(fold: Expr) -> bool:
    """Whether its term is a polynomial in entries, which no fact about the range can simplify."""
    parts = [p for p in subtrees(fold.args[0], inside=False) if p.args]
    powers = all(p.args[1].value in range(2, 20) for p in parts if p.op == "pow")
    return powers and all(p.op in ("index", "add", "mul", "pow") for p in parts)


def swapped(draft: Draft, how: Prover) -> bool:
    """A double sum over a rectangle or a triangle, in the other order."""
    found = False
    for fold in dict.fromkeys([*written_sums(draft.goal.claim), *sum_atoms(draft.goal)][:6]):
        wider, i = draft.goal.introducing("i", INTEGER)
        j = wider.introducing("j", INTEGER)[1]
        term, (a, b) = term_at(fold, i), fold.args[2:]
        factors = list(term.args) if term.op == "mul" else [term]
        inner = [f for f in factors if f.op == "sum" and is_finite(f) and i.name in f.free]
        if len(inner) != 1:
            continue
        factors.remove(inner[0])
        entry, (c, d) = make("mul", *factors, term_at(inner[0], j)), inner[0].args[2:]
        outer, ends = [c, d], [a, b]
        if i.name in d.free:  # j <= i + shift
            outer[1], ends[0] = substitute(d, {i.name: b}), tidied(j - d + i)
        if i.name in c.free:
            outer[0], ends[1] = substitute(c, {i.name: a}), tidied(j - c + i)
        if any(i.name in end.free for end in ends):
            continue
        old = make("sum", make("sum", entry, j, c, d), i, a, b)
        new = make("sum", make("sum", entry, i, *ends), j, *outer)
        if draft.step("swap", [plainly, plainly], old=old, new=new):
            found = True
            if _against(draft, new, how):
                break
    return found


def _against(draft: Draft, new: Expr, how: Prover) -> bool:
    """Put the sum in its new order in the claim, and compare that term by term."""
    old, claim = draft.goal.facts[-1].args[0], draft.goal.claim
    algebra = outline(draft.goal)
    own = (f for f in written_sums(claim) if algebra.equal(algebra(f), algebra(old)))
    return any(
        draft.have(replace(claim, fold, new), lambda g: focused(g).close(how)) for fold in own
    )


def single_terms(draft: Draft, how: Prover) -> bool:
    """Cut a sum where an entry of the goal stands in it, or where another sum of its terms ends."""
    goal, found = draft.goal, False
    algebra, sums = view(goal), written_sums(goal.claim)
    for fold in sums:
        low, high = fold.args[2:]
        places = [e.args[1] for e in entries_in(goal.claim) if e.args[0] in _sequences(fold)]
        cuts = [end for index in places for end in (index - 1, index)]
        for other in sums:
            if other != fold and _sequences(other) == _sequences(fold):
                cuts += [other.args[2] - 1, other.args[3]]
        for cut in dict.fromkeys(cuts):
            lengths = [algebra(cut - low + 1).constant, algebra(high - cut).constant]
            if None in lengths and 0 not in lengths and algebra.holds(low <= cut + 1, cut <= high):
                found |= draft.step("cut", [plainly], fold=fold, after=cut)
    return found


def _extremes(goal: Goal) -> list[Expr]:
    return [f for f in folds_in(goal.claim) if f.op in ("maximum", "minimum") and is_finite(f)]


def extremes(draft: Draft, how: Prover) -> bool:
    """Put a maximum or a minimum for its term: in a sum, or in a fact that is then added up."""
    goal, found = draft.goal, False
    k = goal.introducing("k", INTEGER)[1]
    for fold in _extremes(goal):
        u, lemmas = term_at(fold, k), []
        for each in written_sums(goal.claim):
            if (term := replace(term_at(each, k), u, fold)) != term_at(each, k):
                other = folded("sum", term, k, *each.args[2:])
                lemmas.append([each <= other, each >= other][:: 1 if fold.op == "maximum" else -1])
        for _, _, relation in islice(dict.fromkeys(weighted_facts(goal, addends(u))), 2):
            total = folded("sum", replace(slack(relation), u, fold), k, *fold.args[2:])
            lemmas.append([total >= 0, total <= 0][: 1 + (relation.op == "=")])
        for options in lemmas:
            found |= any(draft.have(each, termwise(capped(FOR_A_TERM, how))) for each in options)
    return found


def summed_facts(draft: Draft, how: Prover) -> bool:
    """Add up a fact that links neighbouring entries, with the weight that the claim suggests."""
    goal, found = draft.goal, False
    for fold in written_sums(goal.claim):
        k = goal.introducing("k", INTEGER)[1]
        options = weighted_facts(goal, addends(term_at(fold, k)))
        for weight, _, relation in islice(dict.fromkeys(options), 3):
            for side in (-1, 1)[: 1 + (relation.op != "=")]:
                total = folded("sum", side * weight * slack(relation), k, *fold.args[2:])
                lemma = make("=" if relation.op == "=" else ">=", total, 0)
                if draft.have(lemma, termwise(capped(FOR_A_TERM, how))):
                    found = True
                    break
    return found


def bounded_terms(draft: Draft, how: Prover) -> bool:
    """Put bounds from the facts for the entries in a sum."""
    goal, found = draft.goal, False
    k = goal.introducing("k", INTEGER)[1]
    for fold in dict.fromkeys(written_sums(goal.claim) or sum_atoms(goal)):
        signs = ["<=", ">="]
        for term in islice(bounded(goal, term_at(fold, k), k), 6):
            other = folded("sum", term, k, *fold.args[2:])
            if not has_sequences(other) or is_known(goal, other):
                for sign in signs:
                    if draft.have(make(sign, fold, other), termwise(capped(FOR_A_TERM, how))):
                        signs, found = [each for each in signs if each != sign], True
                        break
    return found


def bounded(goal: Goal, term: Expr, k: Expr) -> Iterator[Expr]:
    """The term with bounds that the facts give in the place of its entries, or of some."""
    bounds: dict[Expr, list[Expr]] = {}
    for fact, relation, shifts in step_facts(goal):
        for entry in entries_in(term) if is_comparison(relation) and relation.op != "!=" else ():
            for shift in shifts.get(entry.args[0], ()):
                there = substitute(relation, {fact.args[1].name: entry.args[1] + -shift})
                for side, bound in (there.args, there.args[::-1]):
                    if entries_in(side) and bound != ZERO and entry.args[0].name not in bound.free:
                        bounds.setdefault(side, []).append(bound)
                        if side.op == "abs" or (side.op == "pow" and side.args[1].value == 2):
                            size = bound if side.op == "abs" else make("sqrt", bound)
                            bounds.setdefault(side.args[0], []).extend([size, -size])
    found = [term]
    for side in sorted(bounds, key=lambda side: -side.size):
        found = [replace(each, side, b) for each in found for b in bounds[side][:2]] + found
    yield from (each for each in dict.fromkeys(found) if each != term)


def triangle(draft: Draft, how: Prover) -> bool:
    """The size of a sum is at most the sum of the sizes."""
    goal, found = draft.goal, False
    for part in subtrees(goal.claim, inside=False):
        for fold in written_sums(part) if part.op == "abs" else ():
            size = make("abs", fold.args[0])
            for sign, term in ("<=", size), (">=", -size):
                found |= draft.have(
                    make(sign, fold, make("sum", term, *fold.args[1:])), termwise(how)
                )
    return found


def is_known(goal: Goal, *folds: Expr) -> bool:
    """Whether their normal forms have no sum that the goal lacks."""
    own = written_sums(goal.claim, *goal.facts)
    before, after = (goal.asking(make("add", *each) > 0) for each in (own, [*own, *folds]))
    return len(sum_atoms(after)) <= len(sum_atoms(before))


def parts_of_a_total(draft: Draft, how: Prover) -> bool:
    """A fact bounds a sum whose terms are at least 0. Then it bounds each of them."""
    found, j = False, draft.goal.introducing("j", INTEGER)[1]
    for fact in filter(is_comparison, draft.goal.facts):
        fold, bound = fact.args[:: -1 if fact.args[1].op == "sum" else 1]
        if fold in written_sums(fold) and has_sequences(fold) and not folds_in(bound):

            def one(goal: Goal, fold: Expr = fold) -> Proof | None:
                own = Draft(goal)
                cuts = (own.step("cut", [plainly], fold=fold, after=at) for at in (j - 1, j))
                ready = own.step("split") and own.step("split") and all(cuts)
                return own.close(by_numbers) if ready else None

            if bound != ZERO and _sequences(fold) & _sequences(draft.goal.claim):
                found |= draft.have(
                    throughout([term_at(fold, j) <= bound], j, *fold.args[2:])[0], one
                )
    return found


def differences(draft: Draft, how: Prover) -> bool:
    """Add up a bound on the steps of a sequence, between two of its entries in the claim."""
    goal, found = draft.goal, False
    algebra, k = outline(goal), goal.introducing("k", INTEGER)[1]
    for early, late in permutations(entries_in(goal.claim), 2):
        (sequence, i), j = early.args, late.args[1]
        if (
            sequence != late.args[0]
            or algebra(j - i).constant is not None
            or not algebra.holds(i <= j)
        ):
            continue
        for fact, relation, shifts in step_facts(goal):
            if len(own := shifts.get(sequence, [])) == 2 and is_comparison(relation):
                there = substitute(relation, {fact.args[1].name: k - min(own)})
                for each in sized(there):
                    found |= draft.have(folded("sum", slack(each), k, i, j - 1) >= 0, termwise(how))
    return found
