"""Halve the domain until intervals settle the claim on each box."""

from .._checker.boxes import Cover, halves
from .._checker.goal import Goal, Proof
from .._expr.logic import is_comparison
from .prover import ALGEBRAIC, by, tactic

_MOST_HALVINGS = 40  # of one variable


@tactic(ALGEBRAIC + 4, 25_000)
def intervals(goal: Goal) -> Proof | None:
    if not is_comparison(goal.claim) or goal.claim.op == "=" or not 0 < len(goal.claim.free) < 5:
        return None
    cover = Cover(goal)
    names, marks, waiting = list(cover.root), [], [(cover.root, 0)]
    while waiting:
        box, depth = waiting.pop()
        if cover.settles(box):
            marks.append(".")
        elif depth > _MOST_HALVINGS * len(names):
            return None
        else:
            marks.append(str(depth % len(names)))
            waiting += [(half, depth + 1) for half in halves(box, names[depth % len(names)])]
    return by(goal, "boxes", tree="".join(marks))
