"""Polynomials whose coefficients are all positive once their variables are measured from bounds."""

from itertools import combinations

from flint import fmpq

from .._base.budget import spend
from .._checker.algebra import Algebra
from .._checker.goal import Goal, Proof
from .._checker.polynomials import Polynomial, constant_term, generators, monomial, product, terms
from .._checker.signs import AT_LEAST_0, AT_MOST_0, ZERO
from .._expr.logic import SIGNS, gap, is_comparison
from .._expr.tree import Expr, number
from .prover import ALGEBRAIC, by, tactic, view


@tactic(ALGEBRAIC - 12, 30_000)
def positive_coefficients(goal: Goal) -> Proof | None:
    if not is_comparison(goal.claim) or goal.claim.op in ("=", "!="):
        return None
    algebra = view(goal)
    top, bottom = algebra(gap(goal.claim))
    below = algebra.evidence.of(bottom) - ZERO
    if len(below) != 1 or top.is_constant():
        return None
    side = min(below) * (1 if 1 in SIGNS[goal.claim.op] else -1)
    p, rest = _homogeneous(algebra, top)
    shifted, edges = _measured_from_bounds(algebra, p * side)
    parts = terms(shifted)
    loose = [i for i in generators(shifted) if i not in edges]
    if any(c < 0 or any(e % 2 for i, e in powers if i in loose) for c, powers in parts):
        return None
    trees = {i: algebra.tree(edges.get(i, algebra.ring.gen(i))) for i in generators(shifted)}
    written = [[number(c * side), *(trees[i] ** e for i, e in powers)] for c, powers in parts]
    return by(
        goal, "sign", terms=written + rest, times=[algebra.tree(bottom)] * (not bottom.is_one())
    )


@tactic(ALGEBRAIC + 5, 60_000, nesting=1)
def orderings(goal: Goal) -> Proof | None:
    """Take cases on the order of the variables, and measure each from the next below it."""
    if not is_comparison(goal.claim):
        return None
    algebra = view(goal)
    used = generators(algebra(gap(goal.claim)).top)
    atoms = [algebra.atoms[i] for i in used if algebra.evidence.of_atom(i) <= AT_LEAST_0]
    if not 2 <= len(atoms) <= 4 or len(atoms) < len(used):
        return None

    def ordered(case: Goal) -> Proof | None:
        pairs = (x <= y for x, y in combinations(atoms, 2))
        open_ = (
            c
            for c in pairs
            if view(case).truth(c) is None and not view(case).truth(c.args[0] >= c.args[1])
        )
        pair = next(open_, None)
        return by(case, "cases", ordered, on=pair) if pair else positive_coefficients(case)

    return by(goal, "cases", ordered, on=atoms[0] <= atoms[1])


def _homogeneous(algebra: Algebra, p: Polynomial) -> tuple[Polynomial, list[list[Expr]]]:
    """Raise the lower terms by a form that is known to be 1, and give the difference as a term."""
    parts = [(c, powers, sum(e for _, e in powers)) for c, powers in terms(p)]
    top = max(degree for _, _, degree in parts)
    for equation, signs, _ in algebra.evidence.notes:
        if signs != ZERO or not (constant := constant_term(equation)):
            continue
        form = 1 - equation / constant
        step = int(form.total_degree())
        even = all(sum(e for _, e in powers) == step for _, powers in terms(form))
        if even and len(form) > 1 and not any((top - degree) % step for _, _, degree in parts):
            raised = 0 * p
            for c, powers, degree in parts:
                raised += product(c * monomial(p, powers), form ** ((top - degree) // step))
            return raised, [[algebra.tree((p - raised) / equation), algebra.tree(equation)]]
    return p, []


def _measured_from_bounds(
    algebra: Algebra, p: Polynomial
) -> tuple[Polynomial, dict[int, Polynomial]]:
    """The polynomial in new variables, and for each of them the quantity >= 0 that it stands for.

    An atom is measured from the greatest of its lower bounds that is linear in the others.
    """
    ring, evidence = algebra.ring, algebra.evidence
    linear = [q for q, signs, _ in evidence.notes if q.total_degree() == 1 and signs != ZERO]
    linear += [ring.gen(index) for index in algebra.atoms]
    positive = [
        s * q
        for q in linear
        for s, signs in ((1, AT_LEAST_0), (-1, AT_MOST_0))
        if evidence.of(q) <= signs
    ]
    edges: dict[int, Polynomial] = {}
    images = list(ring.gens())
    waiting = set(generators(p))
    while waiting:
        options = []
        for index in sorted(waiting):
            own = [
                (q, q.derivative(index).leading_coefficient())
                for q in positive
                if q.degrees()[index]
            ]
            lower = [
                q / slope
                for q, slope in own
                if slope > 0 and set(generators(q)) <= waiting | edges.keys()
            ]
            ready = [q for q in lower if set(generators(q)) & waiting == {index}]
            upper = [
                q / -slope
                for q, slope in own
                if slope < 0 and set(generators(q)) <= {index, *edges}
            ]
            options.append((not ready, len(lower) - len(ready), index, ready or upper))
        *_, index, bounds = min(options, key=lambda option: option[:3])
        waiting.remove(index)
        if bounds:
            best = max(
                bounds, key=lambda q: sum(evidence.of(other - q) <= AT_LEAST_0 for other in bounds)
            )
            slope = fmpq(best.derivative(index).leading_coefficient())
            edges[index] = best
            images[index] = (
                ring.gen(index) - (best - slope * ring.gen(index)).compose(*images)
            ) / slope
    spend(len(p) * min(int(p.total_degree()) + 1, 1000) ** min(len(edges), 6) / 300)
    return p.compose(*images), edges
