"""The steps that the tactics for random variables share."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

from .._checker.expectations import instance as cited
from .._checker.expectations import means
from .._checker.goal import Goal, Proof
from .._checker.logic import instance
from .._checker.means import has_means
from .._checker.variables import Model, variables
from .._expr.logic import conjuncts
from .._expr.probability import MEANS, mean
from .._expr.tree import INTEGER, Expr, make, number, subtrees
from .._search.climb import seems_false
from .prover import Prover, by, evident, prove


class Lemma(NamedTuple):
    fact: Expr
    add: Callable[[Goal, Prover], Proof | None]  # proves it, and goes on with it
    doubtful: bool = False  # it is likelier to fail than not to be enough


def averaged(relation: Expr, doubtful: bool = False) -> Lemma:
    def add(goal: Goal, then: Prover) -> Proof | None:
        return by(goal, "average", [prove, prove, then], fact=relation)

    return Lemma(make(relation.op, *map(mean, relation.args)), add, doubtful)


def theorem(name: str, *terms: Expr, how: Prover = prove) -> Lemma:
    *hypotheses, conclusion = cited(name, terms)

    def add(goal: Goal, then: Prover) -> Proof | None:
        steps = [prove, *[prove] * (len(hypotheses) - 1), *[how] * bool(hypotheses), then]
        return by(goal, "moment theorem", steps, name=name, terms=terms)

    return Lemma(conclusion, add)


def lemma(fact: Expr, how: Prover) -> Lemma:
    return Lemma(fact, lambda goal, then: by(goal, "have", [how, then], fact=fact))


def bounded(fact: Expr, relation: Expr) -> Lemma:
    """What the mean of the relation says, in other words."""
    return lemma(fact, lambda goal: averaged(relation).add(goal, lambda g: settle(g, evident)))


def with_lemmas(goal: Goal, lemmas: Sequence[Lemma], then: Prover = prove) -> Proof | None:
    """Lemmas are proved only once they are seen to be enough.

    A probability that they bound is not computed, even where its law is known.
    """
    facts = [each.fact for each in lemmas]
    hidden = [m for m in outer_means(*facts) if m.op == "P"]
    hidden = (
        hidden if any(map(Model(goal.facts).law, variables(*(m.args[0] for m in hidden)))) else []
    )

    def likely(plain: Goal) -> Proof | None:
        return evident(plain) or (None if seems_false(plain) else then(plain))

    def last(known: Goal, left: Sequence[Expr] = hidden) -> Proof | None:
        def forget(named: Goal) -> Proof | None:
            kept = list(range(len(named.facts) - 1))
            return by(named, "only", lambda rest: last(rest, left[1:]), facts=kept)

        return by(known, "name", forget, term=left[0], stem="p") if left else settle(known, likely)

    if lemmas and not any(each.doubtful for each in lemmas) and not last(goal.knowing(*facts)):
        return None
    return adding(goal, lemmas, last)


def adding(goal: Goal, lemmas: Sequence[Lemma], then: Prover) -> Proof | None:
    return lemmas[0].add(goal, lambda g: adding(g, lemmas[1:], then)) if lemmas else then(goal)


def is_random(goal: Goal) -> bool:
    """Whether it has a mean or a random variable that a plain symbol could stand for."""
    if not any(x.type.random for x in goal.symbols.values()):
        return False
    parts = subtrees(goal.claim, *goal.facts, inside=False)
    return any(part.type.random or part.operator.averages for part in parts)


def settle(goal: Goal, then: Prover = prove, densities: bool = False) -> Proof | None:
    """Go on with a goal about numbers."""

    def ranges(conditions: Goal) -> Proof | None:
        return evident(conditions) or by(conditions, "outcome")

    def plain(normal: Goal) -> Proof | None:
        return by(normal, "outcome", then)

    return by(goal, "means", [ranges, plain], **{"densities": True} if densities else {})


def plain_facts(goal: Goal, then: Prover) -> Proof | None:
    """First without the facts on means, which are costly and seldom needed."""
    kept = [place for place, fact in enumerate(goal.facts) if not has_means(fact)]
    fewer = len(kept) < len(goal.facts) and by(goal, "only", then, facts=kept)
    return fewer or then(goal)


def instantiated(goal: Goal, then: Prover) -> Proof | None:
    """With the facts on all terms of a random sequence, at 1 and at the indices in the claim."""
    entries = [part for part in subtrees(goal.claim) if part.op == "index" and part.type.random]
    indices = [x.args[1] for x in entries if x.args[1].free <= goal.claim.free]
    indices = [i for i in dict.fromkeys([number(1), *indices]) if i.type == INTEGER]
    random = {name for name, x in goal.symbols.items() if x.type.random}
    found = [
        [fact, index]
        for fact, index in product(goal.facts, indices)
        if fact.op == "forall" and fact.args[1].type == INTEGER and fact.free & random
        if not set(conjuncts(instance(fact, [index]))) <= set(goal.facts)
    ]
    return by(goal, "use", then, instances=found) if found else then(goal)


def outer_means(*trees: Expr) -> list[Expr]:
    return [part for part in subtrees(*trees, inside=False) if part.op in MEANS]


def normal_form(goal: Goal) -> Goal:
    return means(goal)[1]
