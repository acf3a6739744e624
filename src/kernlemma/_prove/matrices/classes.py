"""What the class of a function says of its points, and of its least value."""

from itertools import permutations

from ..._checker.abstraction import has_matrices
from ..._checker.goal import Goal, Proof
from ..._checker.words import words
from ..._expr.interpolants import curvatures, rows_of
from ..._expr.logic import is_comparison
from ..._expr.tree import subtrees
from ..prover import ALGEBRAIC, DIRECT, by, evident, tactic, up_to, view
from .common import Instance, citing, sides, with_premises

_MOST_POINTS = 5


def class_instances(goal: Goal, everywhere: bool = True) -> list[Instance]:
    """What each function's class says of two of its points, or of those that have gradients."""
    algebra, found = view(goal), list[Instance]()
    parts, standard = subtrees(goal.claim, *goal.facts, inside=False), words(algebra).standard
    known = [fact for fact in algebra.literals if curvatures(fact)]
    for fact in known:
        (f, *parameters), op = fact.args, fact.op
        if op == "is_convex" and any(
            k.op == "is_strongly_convex" and k.args[0] == f for k in known
        ):
            continue
        calls = [p for p in parts if p.op in ("apply", "gradient") and p.args[0] == f]
        points = list(dict.fromkeys(standard(call.args[1]) for call in calls))[:_MOST_POINTS]
        bases = [standard(call.args[1]) for call in calls if everywhere or call.op == "gradient"]
        name = op[3:].replace("smooth_", "smooth and ").replace("_", " ")
        found += [(name, f, x, y, *parameters) for x, y in permutations(points, 2) if x in bases]
    return found


@tactic(DIRECT + 4, nesting=1)
def facts_at_all_points(goal: Goal) -> Proof | None:
    """The gradient is 0 at a minimum. A lower bound on a smooth function is best after a step.

    A bound on the gradient is of use wherever the function is evaluated.
    """
    if not any(map(curvatures, goal.facts)):
        return None
    facts, parts, instances = view(goal).literals, subtrees(goal.claim, inside=False), []
    for fact in (fact for fact in facts if fact.op == "forall" and fact.args[0].op in ("<=", ">=")):
        (low, high), y = sides(fact.args[0]), fact.args[1]
        if any(part.op == "gradient" and part.args[1] == y for part in subtrees(fact)):
            points = (part.args[1] for part in parts if part.op in ("apply", "gradient"))
            instances += [[fact, x] for x in dict.fromkeys(points) if x.type.shape == y.type.shape]
        if high.op != "apply" or high.args[1] != y or y.name in low.free:
            continue
        f = high.args[0]
        if low.op == "apply" and low.args[0] == f:
            return with_premises(goal, ("Fermat", *low.args))
        slopes = [part for part in parts if part.op == "gradient" and part.args[0] == f]
        bounds = [own.args[1] for own in facts if own.op == "is_smooth" and own.args[0] == f]
        instances += [[fact, g.args[1] - g / bound] for g in slopes for bound in bounds]
    return by(goal, "use", instances=instances[:_MOST_POINTS]) if instances else None


@tactic(DIRECT + 6, 100_000, nesting=1)
def classes_on_the_line(goal: Goal) -> Proof | None:
    if not any(map(curvatures, goal.facts)) or has_matrices(goal.claim):
        return None
    has_calls = any(part.op in ("apply", "gradient") for part in subtrees(goal.claim))
    found = class_instances(goal) if has_calls and is_comparison(goal.claim) else []
    return citing(goal, found, up_to(ALGEBRAIC)) if found else None


@tactic(4, nesting=1)
def least_value_of_a_witness(goal: Goal) -> Proof | None:
    """A convex interpolant is least where its gradient is 0."""
    claim = goal.claim
    if claim.op not in ("<=", ">="):
        return None
    low, high = sides(claim)
    if high.op != "apply" or high.args[0].op != "interpolant" or low.free:
        return None
    f, y = high.args
    for x, _, slope in rows_of(f.args):
        if all(part.value == 0 for part in slope.args[1:] or [slope]):
            return with_premises(goal, ("minimum", f, x, y, low), evident)
    return None
