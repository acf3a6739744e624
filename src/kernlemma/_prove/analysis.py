"""Tactics for transcendental inequalities: intervals away from equality, derivatives near it."""

from collections.abc import Iterator
from itertools import islice

from flint import fmpq

from .._checker.boxes import Cover, halves
from .._checker.goal import Goal, Proof
from .._checker.polynomials import coefficients, generators
from .._checker.signs import NONZERO
from .._expr.arithmetic import ONE, ZERO
from .._expr.derivative import derivative
from .._expr.logic import gap, is_comparison
from .._expr.tree import Expr, make, substitute, subtrees
from .._search.equations import solutions
from .._search.points import looks_false
from .prover import (
    ALGEBRAIC,
    ANALYTIC,
    DIRECT,
    LAST,
    by,
    evident,
    having,
    prove,
    tactic,
    up_to,
    view,
)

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


@tactic(ANALYTIC - 15, 100_000, nesting=2)
def logarithm_alone(goal: Goal) -> Proof | None:
    """Divide by the coefficient of a logarithm or an arc, which one derivative then removes."""
    if not is_comparison(goal.claim) or goal.claim.op == "!=":
        return None
    algebra = view(goal)
    top, bottom = algebra(gap(goal.claim))
    for index in generators(top):
        atom, parts = algebra.atoms[index], coefficients(top, index)
        if atom.op not in ("log", "atan", "asin", "erf") or max(parts) > 1 or not atom.free:
            continue
        slope = algebra.tree(algebra.quotient(parts[1], bottom))
        if not slope.free & atom.free:
            continue
        if algebra.signs(slope) >= NONZERO or 0 in algebra.signs(slope):
            case = slope > 0 if algebra.truth(slope > 0) is None else slope < 0
            return by(goal, "cases", on=case)
        alone = algebra.tree(algebra.quotient(top, parts[1]))
        side = min(algebra.signs(slope))
        return having(goal, [make(goal.claim.op, side * alone, 0)], evident, derivatives)
    return None


@tactic(ANALYTIC - 10, 200_000, nesting=7)
def derivatives(goal: Goal) -> Proof | None:
    """The claim holds at an anchor, and the difference of its sides moves the right way from it."""
    if not is_comparison(goal.claim) or goal.claim.op == "!=":
        return None
    algebra = view(goal)
    atoms = [algebra.atoms[i] for i in generators(algebra(gap(goal.claim)).top)]
    curved = [a for a in atoms if a.args and a.op not in ("abs", "index", "sqrt")] or atoms
    moving = [s for s in subtrees(*curved, inside=False) if s.op == "symbol" and s.type.is_scalar]
    if not any(atom.args for atom in atoms):
        return None
    for x in sorted(moving, key=lambda x: sum(x.name in atom.free for atom in curved))[:3]:
        for anchor in islice(_anchors(goal, x), 4):
            if proof := _from_anchor(goal, x, anchor):
                return proof
    return None


def _anchors(goal: Goal, x: Expr) -> Iterator[Expr]:
    """Where the sides meet, and then the bounds on the variable."""
    algebra, difference = view(goal), gap(goal.claim)
    edges = [gap(f) for f in algebra.literals if is_comparison(f) and x.name in f.free]
    inner = [p.args[0] - (p.op == "log") for p in subtrees(difference) if p.op in ("log", "exp")]
    others = [s for s in subtrees(difference) if s.op == "symbol" and s != x and s.type.is_scalar]
    bounds = [value for edge in edges for value in solutions(edge, x, goal.facts)]
    turning = [
        value
        for part in (*inner, derivative(difference, x))
        for value in solutions(part, x, goal.facts)
    ]
    candidates = list(dict.fromkeys([ZERO, ONE, *bounds, *turning, *others]))
    tight = [a for a in candidates if _vanishes(goal, difference, x, a)]
    yield from tight
    ends = (a for a in dict.fromkeys(bounds) if algebra.holds(x >= a) or algebra.holds(x <= a))
    yield from (a for a in ends if a not in tight)
    if goal.claim.op == "=":
        yield from (a for a in (ZERO, ONE) if a not in tight)


def _vanishes(goal: Goal, difference: Expr, x: Expr, anchor: Expr) -> bool:
    try:
        return bool(evident(goal.asking(make("=", substitute(difference, {x.name: anchor}), 0))))
    except ValueError:
        return False


def _from_anchor(goal: Goal, x: Expr, anchor: Expr) -> Proof | None:
    tight = _vanishes(goal, gap(goal.claim), x, anchor)
    strict = tight and goal.claim.op in ("<", ">")

    def along(case: Goal, side: int) -> Proof | None:
        def slope(last: Goal) -> Proof | None:
            return None if looks_false(last) else _tidied(last)

        easy = up_to(ANALYTIC - 11)
        steps = [easy, prove, easy, easy, slope]
        return by(case, "monotone", steps, variable=x, anchor=anchor, side=side, strict=strict)

    def on_side(side: int) -> object:
        def attempt(case: Goal) -> Proof | None:
            if proof := evident(case) or along(case, side):
                return proof
            for width in (fmpq(1), fmpq(1, 4)) if tight and len(goal.claim.free) == 1 else ():
                near = side * (x - anchor) <= width
                if view(case).truth(near) is None:
                    steps = [lambda close: along(close, side), prove]
                    if proof := by(case, "cases", steps, on=near):
                        return proof
            return None

        return attempt

    for side, known in (1, x >= anchor), (-1, x <= anchor):
        if view(goal).holds(known):
            return on_side(side)(goal)
    return by(goal, "cases", [on_side(1), on_side(-1)], on=x >= anchor)


def _tidied(goal: Goal) -> Proof | None:
    """Go on with the claim in normal form, without the factors of evident sign."""
    algebra = view(goal)
    tidy = make(goal.claim.op, algebra.tree(algebra(gap(goal.claim))), 0)
    return evident(goal) or (having(goal, [tidy], evident) if tidy != goal.claim else prove(goal))


@tactic(LAST - 5, 100_000)
def cells(goal: Goal) -> Proof | None:
    return by(goal, "cad") if is_comparison(goal.claim) or goal.claim.op == "or" else None


@tactic(DIRECT + 4, 15_000)
def few_cells(goal: Goal) -> Proof | None:
    """Procedures are allowed only once a proof without them has been sought."""
    return cells(goal)
