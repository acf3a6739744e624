"""Tactics for random variables: add lemmas on means, take the normal form, and forget the laws."""

from collections.abc import Iterator
from itertools import chain

from .._base.budget import within
from .._checker.goal import Goal, Proof
from .._checker.means import has_means
from .._expr.logic import is_comparison
from .averaging import Lemma, instantiated, is_random, plain_facts, settle, with_lemmas
from .moments import moment_lemmas, pointwise_lemmas
from .prover import Settled, effort, evident, first, prove, tactic
from .tails import by_logarithms, exponential_lemmas


@tactic(3, 150_000)
def equal_means(goal: Goal) -> Proof | None:
    if not is_random(goal):
        return None
    if goal.claim.op == "has_mean":
        raise Settled(plain_facts(goal, lambda plain: settle(plain, evident)))
    return instantiated(goal, settle) if effort() and _is_glance(goal) else None


def _is_glance(goal: Goal) -> bool:
    from .prover import _searches

    return _searches[-1].ceiling <= 3


@tactic(4, nesting=4)
def lemmas_on_means(goal: Goal) -> Proof | None:
    if not is_random(goal):
        return None
    if goal.claim.type.random or not has_means(goal.claim):
        raise Settled(instantiated(goal, settle))
    raise Settled(instantiated(goal, _with_some_lemmas))


def _with_some_lemmas(goal: Goal) -> Proof | None:
    then = first(prove, by_logarithms)
    attempts: Iterator[list[Lemma]] = iter([[]])
    if is_comparison(goal.claim):
        attempts = chain(
            exponential_lemmas(goal), attempts, pointwise_lemmas(goal), moment_lemmas(goal)
        )
    for lemmas in attempts:
        if proof := within(40_000 * effort(), lambda own=lemmas: with_lemmas(goal, own, then)):
            return proof
    return settle(goal, densities=True)
