"""Tactics for random variables: add lemmas on means, take the normal form, and forget the laws."""

from collections.abc import Iterator
from functools import partial

from .._base.budget import within
from .._checker.goal import Goal, Proof
from .._checker.means import has_means
from .._expr.logic import is_comparison
from .averaging import Lemma, instantiated, is_random, settle, with_lemmas, without_means
from .maxima import maxima
from .moments import moment_lemmas, norm_lemmas, pointwise_lemmas, vector_lemmas
from .noisy_recurrences import recurring_means
from .prover import Settled, ceiling, effort, first, prove, tactic
from .tails import by_logarithms, chernoff, exponential_lemmas, normal_tails

_RANK = 3


@tactic(_RANK - 1)
def almost_surely(goal: Goal) -> Proof | None:
    """Alternatives may differ from one outcome to the next, so none can be supposed false."""
    return (
        instantiated(goal, settle)
        if goal.claim.op == "or" and sum(part.type.random for part in goal.claim.args) > 1
        else None
    )


@tactic(_RANK, nesting=6)
def expectations(goal: Goal) -> Proof | None:
    if not is_random(goal):
        return None
    if goal.claim.op == "has_mean":
        raise Settled(without_means(goal, lambda plain: settle(plain, densities=True)))
    is_closed = all(x.type.random for x in goal.symbols.values())
    if is_closed and (proof := within(30_000, lambda: settle(goal, densities=True))):
        return proof
    if ceiling() <= _RANK or goal.claim.type.random or not has_means(goal.claim):
        raise Settled(instantiated(goal, settle))
    raise Settled(instantiated(goal, _with_some_lemmas))


def _attempts(goal: Goal) -> Iterator[list[Lemma]]:
    if is_comparison(goal.claim):
        yield from exponential_lemmas(goal)
    yield []
    if is_comparison(goal.claim):
        yield from vector_lemmas(goal)
        yield from norm_lemmas(goal)
        yield from pointwise_lemmas(goal)
        yield from moment_lemmas(goal)


def _with_some_lemmas(goal: Goal) -> Proof | None:
    then = first(normal_tails, by_logarithms, prove)
    if proof := first(recurring_means, maxima, chernoff)(goal):
        return proof
    for lemmas in _attempts(goal):
        if proof := within(
            130_000 * effort(),
            partial(with_lemmas, goal, lemmas, then),
        ):
            return proof
    return settle(goal, densities=True)
