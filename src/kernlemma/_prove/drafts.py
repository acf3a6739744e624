"""A proof that is built step by step, while one goal stays open."""

from collections.abc import Callable, Sequence

from .._base.budget import within
from .._checker.goal import Goal, Proof
from .._expr.tree import Expr
from .prover import Prover, by, effort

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
            self.steps.append(proof)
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

    def close(self, how: Prover) -> Proof | None:
        proof = how(self.goal)
        for step in reversed(self.steps) if proof else ():
            then = step["then"]
            assert isinstance(then, list)
            proof = {**step, "then": [*then[:-1], proof]}
        return proof


def capped(work: float, how: Prover) -> Prover:
    """With a budget of its own, which grows with the effort."""
    return lambda goal: within(work * effort(), lambda: how(goal))
