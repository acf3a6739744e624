"""The steps that the tactics for random variables share."""

from collections.abc import Callable, Sequence
from itertools import combinations, permutations, product
from typing import NamedTuple

from .._checker.algebra import Algebra
from .._checker.expectations import context_of, means, outcome
from .._checker.goal import Goal, Proof
from .._checker.logic import instance
from .._checker.means import has_means
from .._checker.moment_theorems import instance as cited
from .._checker.variables import Model
from .._expr.logic import branches, conjuncts, gap, is_comparison, negation
from .._expr.probability import MEANS, mean
from .._expr.tree import INTEGER, REAL, Expr, make, number, replace, subtrees
from .._search.climb import seems_false
from .drafts import Draft, capped
from .products import linear_facts
from .prover import Prover, by, evident, having, prove, view


class Lemma(NamedTuple):
    fact: Expr
    add: Callable[[Goal, Prover], Proof | None]  # proves it, and goes on with it
    doubtful: bool = False  # it is likelier to fail than not to be enough


def averaged(relation: Expr, doubtful: bool = False) -> Lemma:
    def add(goal: Goal, then: Prover) -> Proof | None:
        return by(goal, "average", [prove, prove, then], fact=relation)

    return Lemma(make(relation.op, *map(mean, relation.args)), add, doubtful)


def theorem(name: str, *terms: Expr, last: Prover = prove) -> Lemma:
    """`last` proves the last of its hypotheses."""
    *hypotheses, conclusion = cited(name, terms)

    def add(goal: Goal, then: Prover) -> Proof | None:
        steps = [*[prove] * len(hypotheses), last if hypotheses else prove, then]
        return by(goal, "moment theorem", steps, name=name, terms=terms)

    return Lemma(conclusion, add)


def lemma(fact: Expr, how: Prover) -> Lemma:
    return Lemma(fact, lambda goal, then: by(goal, "have", [how, then], fact=fact))


def bounded(fact: Expr, relation: Expr) -> Lemma:
    """What the mean of the relation says, in other words."""

    def directly(goal: Goal) -> Proof | None:
        return settle(goal, evident)

    return lemma(fact, lambda goal: directly(goal) or averaged(relation).add(goal, directly))


def adding(goal: Goal, lemmas: Sequence[Lemma], then: Prover) -> Proof | None:
    return lemmas[0].add(goal, lambda g: adding(g, lemmas[1:], then)) if lemmas else then(goal)


def with_lemmas(goal: Goal, lemmas: Sequence[Lemma], then: Prover = prove) -> Proof | None:
    """Lemmas are proved only if they seem to be enough.

    A probability that they bound is not taken apart, even where its law is known.
    """
    facts = [each.fact for each in lemmas]
    chances = [m for m in outer_means(*facts) if m.op == "P"]

    def hidden(known: Goal) -> Draft:
        draft = Draft(known)
        for chance in chances:
            forget(draft, chance)
        return draft

    def last(rest: Goal) -> Proof | None:
        return settle(rest, lambda plain: by_numbers(plain, then))

    if (
        lemmas
        and not any(each.doubtful for each in lemmas)
        and not plausible(hidden(goal.knowing(*facts)).goal)
    ):
        return None
    return adding(goal, lemmas, lambda known: hidden(known).close(last))


def plausible(goal: Goal, claim: Expr | None = None) -> bool:
    """Whether it may follow from the normal form alone."""
    plain = outcome(normal_form(goal.asking(claim or goal.claim)))[0]
    return not seems_false(_pruned(Draft(plain)).goal)


def forget(draft: Draft, term: Expr) -> Draft:
    """Put a symbol for it, of which nothing is known."""
    if draft.step("name", term=term, stem="u"):
        equation = draft.goal.facts[-1]
        draft.keep(lambda fact: fact != equation)
    return draft


def is_random(goal: Goal) -> bool:
    """Whether it has a mean or a random variable that a plain symbol could stand for."""
    if not any(x.type.random for x in goal.symbols.values()):
        return False
    parts = subtrees(goal.claim, *goal.facts, inside=False)
    return any(part.type.random or part.operator.averages for part in parts)


def by_numbers(goal: Goal, then: Prover = prove) -> Proof | None:
    """For a goal in which nothing is random any more."""
    if proof := evident(goal):
        return proof
    draft = _pruned(Draft(goal))
    if seems_false(draft.goal):
        return None
    conditions = [c for part in _branching(goal) for c in subtrees(*part.args[1::2], inside=False)]
    inner = [c.args[0] for c in conditions if c.op == "abs"]
    inner += [side for c in conditions if is_comparison(c) for side in c.args if side.op != "abs"]
    sizes = [c for c in conditions if c.op in ("abs", "norm")]
    for term in dict.fromkeys(
        [
            *sizes,
            *(t for t in inner if t.op == "add"),
            *(c for c in conditions if c.op in ("sum", "index")),
        ]
    ):
        if term not in subtrees(draft.goal.claim):
            continue
        wider = Draft(draft.goal)
        if term in sizes:
            wider.have(term >= 0, evident)
        wider = _pruned(forget(wider, term))
        if not term.free <= wider.goal.claim.free and not seems_false(wider.goal):
            draft.goal, draft.steps = wider.goal, draft.steps + wider.steps
    return draft.close(lambda plain: _by_branches(plain, then))


def _pruned(draft: Draft) -> Draft:
    """Without the facts that cannot bear on the claim."""
    claim, facts = draft.goal.claim, list(draft.goal.facts)
    sequences = {name for name, x in draft.goal.symbols.items() if x.type.entry}

    def matters(fact: Expr) -> bool:
        if has_means(fact) and not has_means(claim):
            return False
        if fact.op == "forall":
            return fact.args[1].type != INTEGER or bool(fact.free & sequences)
        if fact.op == "or":
            plain = [other for other in facts if is_comparison(other)]
            return not Algebra(plain, [fact]).holds(fact)
        elsewhere = claim.free.union(*(other.free for other in facts if other != fact))
        alone = [side for side in fact.args if side.op == "symbol" and side.name not in elsewhere]
        return not (is_comparison(fact) and alone)

    for _ in range(2):
        facts = list(filter(matters, facts))
    near = claim.free
    for _ in facts:
        near = near.union(*(fact.free for fact in facts if fact.free & near))
    return draft.keep(
        lambda fact: fact in facts and bool(fact.free & near or (fact.free and not near))
    )


def _branching(goal: Goal) -> list[Expr]:
    return [part for part in subtrees(goal.claim, inside=False) if part.op == "piecewise"]


def _by_branches(goal: Goal, then: Prover) -> Proof | None:
    """Take cases until no indicator is left."""
    if proof := evident(goal):
        return proof
    truth = view(goal).truth
    for part in _branching(goal):
        condition = next((c for c in part.args[1::2] if truth(c) is not False), None)
        if condition is None:
            return then(goal)
        if truth(condition) is None:
            open_ = (c for c in subtrees(condition) if is_comparison(c) and truth(c) is None)
            return by(goal, "cases", lambda g: _by_branches(g, then), on=next(open_, condition))
    if not _branching(goal):
        return linearly(goal) or _by_powers(goal) or then(goal)
    claim = goal.claim
    for part in reversed(_branching(goal)):
        claim = replace(claim, part, next(a for a, c in branches(*part.args) if truth(c)))
    return having(goal, [claim], evident, lambda plain: _by_branches(plain, then))


def _by_powers(goal: Goal) -> Proof | None:
    powers = [
        p.args for p in subtrees(goal.claim, inside=False) if p.op == "pow" and p.args[1].free
    ]
    found = [["powers increase", u, v, p] for (u, p), (v, q) in permutations(powers, 2) if p == q]
    rates = [p.args[0] for p in subtrees(goal.claim, inside=False) if p.op == "exp"]
    found += [
        ["cosh", u]
        for u, v in combinations(rates, 2)
        if u.free and view(goal).holds(make("=", u, -v))
    ]
    return by(goal, "theorem", linearly, instances=found) if found else None


def linearly(goal: Goal) -> Proof | None:
    """By a combination of the facts, with cases at absolute values if all is linear in them."""
    if proof := evident(goal) or capped(10_000, linear_facts)(goal):
        return proof
    algebra = view(goal)
    sizes = [atom for atom in algebra.atoms.values() if atom.op == "abs"]
    relations = filter(is_comparison, [goal.claim, *algebra.literals])
    if not 0 < len(sizes) < 6 or any(algebra(gap(r)).top.total_degree() > 1 for r in relations):
        return None
    case = sizes[0].args[0] >= 0
    return by(goal, "cases", linearly, on=case) if algebra.truth(case) is None else None


def settle(goal: Goal, then: Prover = by_numbers, densities: bool = False) -> Proof | None:
    """Go on with a goal about numbers."""

    def ranges(conditions: Goal) -> Proof | None:
        return evident(conditions) or by(conditions, "outcome")

    def plain(normal: Goal) -> Proof | None:
        return by(normal, "outcome", then)

    # A fact on a whole family of means is costly, and of use only through its instances.
    draft = Draft(goal).keep(lambda fact: not _is_family(fact))
    options = {"densities": True} if densities else {}
    return draft.close(lambda own: by(own, "means", [ranges, plain], **options))


def _is_family(fact: Expr) -> bool:
    quantifiers = (part for part in subtrees(fact) if part.op == "forall")
    return fact.op == "forall" and any(q.args[1].type == REAL and has_means(q) for q in quantifiers)


def without_means(goal: Goal, then: Prover) -> Proof | None:
    """First without the facts on means and the long ones, which are costly and seldom needed."""
    draft = Draft(goal).keep(lambda f: not has_means(f) and (f.operator.averages or f.size < 12))
    return (draft.steps and draft.close(then)) or then(goal)


def instantiated(goal: Goal, then: Prover) -> Proof | None:
    """With the facts on all terms of a random sequence, at 1 and at the indices in the claim."""
    entries = [part for part in subtrees(goal.claim) if part.op == "index" and part.type.random]
    indices = [x.args[1] for x in entries if x.args[1].free <= goal.claim.free]
    first = [number(1)] * any(fact.op == "is_iid" for fact in goal.facts)
    indices = [i for i in dict.fromkeys([*first, *indices]) if i.type == INTEGER]
    random = {name for name, x in goal.symbols.items() if x.type.random}
    found = [
        (fact, index)
        for fact, index in product(goal.facts, indices)
        if fact.op == "forall" and fact.args[1].type == INTEGER and fact.free & random
    ]
    drawn = [c for fact, i in found for c in _conclusions(goal, instance(fact, [i]))]
    draft = Draft(goal)
    if new := [c for c in dict.fromkeys(drawn) if c not in goal.facts and not _is_idle(c)]:
        draft.have(make("and", *new), lambda g: by(g, "use", evident, instances=found))
    model = Model(goal.facts)
    for fact in (fact for fact in goal.facts if fact.op == "=" and model.names_a_law(fact)):
        for x, value in permutations(fact.args):
            if x.op == "symbol" and x.type.random and not model.law(x) and x.name not in value.free:
                draft.step("rewrite", [evident], old=x, new=value, facts=False)
    return draft.keep(lambda fact: not _is_idle(fact)).close(then)


def _is_idle(fact: Expr) -> bool:
    """Whether it says no more than that an index is in range."""
    if fact.op == "forall":
        conclusion = fact.args[0].args[-1] if fact.args[0].op == "or" else fact.args[0]
        return conclusion.free <= {fact.args[1].name}
    return not (fact.args[-1] if fact.op == "or" and fact.args else fact).free


def _conclusions(goal: Goal, fact: Expr) -> Sequence[Expr]:
    """Those of an implication whose premises are evident."""
    if fact.op != "or":
        return conjuncts(fact)
    at = context_of(goal)
    left = [
        p
        for p in fact.args
        if not (
            is_comparison(p) and not p.type.random and not has_means(p) and at.holds(negation(p))
        )
    ]
    return conjuncts(left[0]) if len(left) == 1 else ()


def outer_means(*trees: Expr) -> list[Expr]:
    return [part for part in subtrees(*trees, inside=False) if part.op in MEANS]


def normal_form(goal: Goal) -> Goal:
    return means(Draft(goal).keep(lambda fact: not _is_family(fact)).goal)[1]
