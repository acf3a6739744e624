"""Equations between matrices: the completion of the rules, and coordinates."""

from ..._base.budget import spend
from ..._checker.abstraction import has_matrices
from ..._checker.algebra import Algebra
from ..._checker.coordinates import is_small
from ..._checker.goal import Goal, Proof
from ..._checker.matrices import associated
from ..._checker.words import Word, Words, words
from ..._expr.arithmetic import ONE
from ..._expr.logic import SIGNS, gap, is_comparison
from ..._expr.shapes import is_matrix, shape
from ..._expr.tree import Expr, make, subtrees
from ..prover import DIRECT, Settled, by, evident, having, tactic, view
from .common import as_scalars, citing, is_about_matrices, with_premises

Overlap = tuple[Word, Word, Word]


def _overlap(w: Words, longest: int, done: set[Overlap]) -> Overlap | None:
    """The shortest word LMR on which the rules for LM and for MR disagree."""
    found = [
        (left[:-k], right[:k], right[k:])
        for left in w.rules
        for right in w.rules
        for k in range(1, min(len(left), len(right)))
        if left[-k:] == right[:k] and len(left) + len(right) - k <= longest
    ]
    spend(len(w.rules) ** 2 / 10)
    for left, middle, right in sorted(set(found) - done, key=lambda o: (sum(map(len, o)), o)):
        done.add((left, middle, right))
        ways = (w.rules[left + middle], {right: w.one}), ({left: w.one}, w.rules[middle + right])
        if w.minus(*(w.reduced(w.product(*way)) for way in ways)):
            return left, middle, right
    return None


def completion(goal: Goal, most: int, longest: int) -> tuple[list[list[Expr]], bool]:
    """Overlaps of rules that give new ones, as in Buchberger's algorithm; and if they suffice."""
    if not _overlap(words(view(goal)), longest, set()):
        return [], False
    algebra = Algebra(goal.facts, [goal.claim], 60 + 4 * most)
    w, found, done = words(algebra), list[list[Expr]](), set[Overlap]()
    while len(found) < most and (overlap := _overlap(w, longest, done)):
        found.append([w.word_tree(word, ONE) for word in overlap])
        algebra.assume(make("=", associated(w, *found[-1]), 0))
        if goal.claim.op == "=" and algebra.holds(goal.claim):
            return found, True
    return found, False


def by_cofactors(goal: Goal) -> Proof | None:
    """An equation that follows from the rules, once they are completed."""
    if proof := evident(goal):
        return proof
    found, enough = completion(goal, 40, 12)
    return by(goal, "cofactors", by_cofactors, overlaps=found) if enough else None


@tactic(6, 60_000, nesting=2)
def identities(goal: Goal) -> Proof | None:
    return by_cofactors(goal) if is_about_matrices(goal) and goal.claim.op == "=" else None


@tactic(DIRECT + 2, nesting=1)
def more_rules(goal: Goal) -> Proof | None:
    """A few short consequences of the rules, for the tactics that follow."""
    found = completion(goal, 10, 6)[0] if is_about_matrices(goal) else []
    if found:
        raise Settled(by(goal, "cofactors", overlaps=found))
    return None


@tactic(5, nesting=1)
def one_sided_inverses(goal: Goal) -> Proof | None:
    if not is_about_matrices(goal):
        return None
    w, found = words(view(goal)), []
    for a, b in (goal.claim.args, goal.claim.args[::-1]) if goal.claim.op == "=" else ():
        if a.op == "inv" and w(a.args[0] * b) == {(): w.one}:
            return citing(goal, [("inverse", *a.args, b)])
    for lead, tail in list(w.rules.items()):
        if len(lead) == 2 and tail == {(): w.one} and w.rows(lead[1]) == w.columns(lead[1]):
            a, b = (w.letters[k] for k in lead)
            if w(b * a) != tail:
                found.append(("inverse", a, b))
    return citing(goal, found) if found else None


@tactic(DIRECT + 6, 60_000, nesting=2)
def equations(goal: Goal) -> Proof | None:
    """By cases on a rule's coefficient, by the claim's coefficients, or by a uniqueness theorem."""
    claim = goal.claim
    if not is_about_matrices(goal) or claim.op != "=":
        return None
    algebra = view(goal)
    w = words(algebra)
    for form in w.unused:
        lead = max(form, key=w.order)
        case = make("=", algebra.tree(form[lead].top), 0)
        if lead and algebra.truth(case) is None and not has_matrices(case):
            return by(goal, "cases", on=case)
    if is_comparison(claim):
        return None
    zeros = [make("=", algebra.tree(c), 0) for c in w.minus(w(gap(claim)), {}).values()]
    if (
        len(zeros) <= 4
        and all(zero.free for zero in zeros)
        and (proof := having(goal, zeros, evident, as_scalars))
    ):
        return proof
    names, ways = {"sqrtm": "root", "pinv": "Penrose"}, (claim.args, claim.args[::-1])
    roots = [(names[a.op], *a.args, b) for a, b in ways if a.op in names]
    attempts = (with_premises(goal, each, evident) for each in [*roots, ("zero", gap(claim))])
    return next(filter(None, attempts), None)


@tactic(5, 120_000, nesting=1)
def in_coordinates(goal: Goal) -> Proof | None:
    """For sums over entries, and for equations with operators that act on entries."""
    parts = subtrees(goal.claim)
    if goal.claim.op not in SIGNS or not any(map(is_matrix, parts)):
        return None
    if any(p.op == "entry" and p.args[1].free - goal.claim.free for p in parts):
        return by(goal, "coordinates")
    if goal.claim.op == "=" and any(p.op in ("hadamard", "diag", "entry") for p in parts):
        return by(goal, "coordinates")
    return None


@tactic(DIRECT + 14, 120_000, nesting=1)
def at_last_in_coordinates(goal: Goal) -> Proof | None:
    if not is_about_matrices(goal):
        return None
    parts = subtrees(goal.claim)
    if all(is_small(*shape(part)) for part in parts if is_matrix(part)):
        return by(goal, "coordinates", as_scalars)
    ops = {part.op for part in (*parts, *goal.facts)}
    if "entry" in ops and (proof := by(goal, "unit vectors")):
        return proof
    has_an_order = any(part.op == "norm" and part.args[1:] for part in parts)
    is_entrywise = has_an_order or ops & {"hadamard", "diag", "entry", "is_diagonal"}
    return by(goal, "coordinates") if is_entrywise else None
