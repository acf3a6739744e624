"""A proof that is built step by step, while one goal stays open."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import cast

from .._base.budget import within
from .._checker.goal import Goal, Json, Proof
from .._expr.tree import Expr
from .prover import Prover, by, depth, effort, given_up

_OPEN: Proof = {"rule": "open"}


class Draft:
    def __init__(self, goal: Goal) -> None:
        self.goal = goal
        self.steps: list[Proof] = []

    def step(self, rule: str, sides: Sequence[Prover] = (), /, **parameters: object) -> bool:
        """Apply a rule, if all its goals but the last can be proved. The last one stays open."""
        left = []

        def keep(goal: Goal) -> Proof:
            left.append(goal)
            return _OPEN

        if proof := by(self.goal, rule, [*sides, keep], **parameters):
            self.goal = left[0]
            self.steps = [*self.steps, proof]  # A copy of the draft keeps its own.
        return bool(proof)

    def have(self, lemma: Expr, how: Prover) -> bool:
        """Whether the lemma is new, and was proved."""
        return lemma not in self.goal.facts and self.step("have", [how], fact=lemma)

    def extend(self, other: "Draft") -> None:
        """Go on as a draft does that began at this one's goal."""
        self.goal, self.steps = other.goal, [*self.steps, *other.steps]

    def keep(self, wanted: Callable[[Expr], bool]) -> "Draft":
        places = [place for place, fact in enumerate(self.goal.facts) if wanted(fact)]
        if len(places) < len(self.goal.facts):
            self.step("only", facts=places)
        return self

    def forget(self, fact: Expr) -> "Draft":
        return self.keep(lambda each: each != fact)

    def without(self, x: Expr) -> "Draft":
        """Forget the facts in which the symbol stands."""
        return self.keep(lambda fact: x.name not in fact.free)

    def finish(self, rule: str, /, **parameters: object) -> Proof | None:
        """With a rule that leaves no goal."""
        return self.close(lambda goal: by(goal, rule, **parameters))

    def close(self, how: Prover) -> Proof | None:
        proof = how(self.goal)
        for step in reversed(self.steps) if proof else ():
            then = cast(list[Proof], step["then"])
            proof = {**step, "then": [*then[:-1], proof]}
        return proof


def from_only(fact: Expr, how: Prover) -> Prover:
    return lambda goal: Draft(goal).keep(lambda each: each == fact).close(how)


def capped(work: float, how: Prover) -> Prover:
    """An attempt with a budget of its own, which grows with the effort."""

    def attempt(goal: Goal) -> Proof | None:
        with suppress(ValueError, ArithmeticError):  # Some guess has no such form or value.
            return within(work * effort(), lambda: how(goal))
        return None

    return attempt


class _Postponed(dict[str, Json]):
    """The place of a proof that is still to be found."""

    def __init__(self, goal: Goal, how: Prover) -> None:
        super().__init__(_OPEN)
        self.goal, self.how = goal, how


_planning: list[int | None] = [None]  # the depth at which a plan is being made


def later(goal: Goal, how: Prover) -> Proof | None:
    """For a goal that looks true. Within `planned`, its proof waits until the plan is complete."""
    if (goal.facts, goal.claim) in given_up():
        return None
    return _Postponed(goal, how) if _planning[-1] == depth() else how(goal)


def planned(how: Prover) -> Prover:
    """Most guesses end in a goal that looks false, and then their lemmas need not be proved."""

    def attempt(goal: Goal) -> Proof | None:
        if _planning[-1] == depth():
            return how(goal)
        for _ in range(4):
            _planning.append(depth())
            try:
                proof = how(goal)
            finally:
                _planning.pop()
            if proof is None or (proof := _completed(proof)):
                return proof
        return None

    return attempt


def _completed(proof: Proof) -> Proof | None:
    """The last goals come first, since they are the likeliest to fail."""
    if isinstance(proof, _Postponed):
        if not (found := proof.how(proof.goal)):
            given_up().add((proof.goal.facts, proof.goal.claim))
        return found
    then = []
    for step in reversed(cast(list[Proof], proof.get("then", []))):
        if not (done := _completed(step)):
            return None
        then.append(done)
    return {**proof, "then": then[::-1]} if then else proof
