"""Sums of squares, times known signs, found by semidefinite programming."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from flint import fmpq

from .._base.budget import spend
from .._checker.algebra import Algebra
from .._checker.goal import Goal, Proof
from .._checker.polynomials import Polynomial, generators, monomial, terms
from .._checker.signs import ZERO
from .._expr.logic import SIGNS, gap, is_comparison
from .._expr.tree import Expr, number
from .products import Signed, known_signs, times, written
from .prover import ALGEBRAIC, by, effort, tactic, view
from .semidefinite import semidefinite

_MOST_MONOMIALS, _MOST_FACTS = 36, 10  # in one square; that multiply the squares


@tactic(ALGEBRAIC + 8, 60_000)
def sum_of_squares(goal: Goal) -> Proof | None:
    """Where that fails, it is tried once more with the claim times the sum of its variables."""
    if not is_comparison(goal.claim) or goal.claim.op in ("=", "!="):
        return None
    algebra = view(goal)
    top, bottom = algebra(gap(goal.claim))
    below, used = algebra.evidence.of(bottom) - ZERO, generators(top)
    if len(below) != 1 or top.total_degree() < 2 or len(used) > 8:
        return None
    side = min(below) * (1 if 1 in SIGNS[goal.claim.op] else -1)
    facts = [
        each
        for each in known_signs(algebra, goal.facts)[1:]
        if each.factors[0][1] == 1 and set(generators(each.value)) <= set(used)
    ][:_MOST_FACTS]
    positive = [algebra.ring.gen(i) for i in used if algebra.evidence.of_atom(i) == {1}]
    for scale in [algebra.one, *[sum(positive, 0 * top)] * bool(positive)]:
        found = _squares(algebra, algebra.reduced(side * scale * top), facts, goal.claim.op)
        if found:
            multiplier = [number(side), algebra.tree(scale), algebra.tree(bottom)]
            return by(goal, "sign", terms=found, times=multiplier)
    return None


def _squares(
    algebra: Algebra, target: Polynomial, facts: Sequence[Signed], sign: str
) -> list[list[Expr]] | None:
    degree, used = int(target.total_degree()), generators(target)
    signs = [each for each in facts if not each.zero]
    weights = [Signed(algebra.one, (), True), *signs]
    weights += [times(algebra, *pair) for pair in combinations(signs[:6], 2)]
    degrees = {sum(e for _, e in powers) for _, powers in terms(target)}
    even = len(degrees) == 1 and all(len({sum(e) for e in f.value.monoms()}) == 1 for f in facts)

    def monomials(most: int) -> list[Polynomial]:
        return [monomial(target, powers) for powers in _powers(used, most, most * even)]

    def column(p: Polynomial) -> dict[object, fmpq]:
        return {powers: c for c, powers in terms(algebra.reduced(p))}

    rooms = [(w, degree - int(w.value.total_degree())) for w in weights]
    bases = [
        (w, monomials(room // 2)) for w, room in rooms if room >= 0 and not (even and room % 2)
    ]
    if not bases or len(bases[0][1]) > _MOST_MONOMIALS * min(effort(), 2):
        return None
    spend(sum(len(basis) ** 2 for _, basis in bases))
    blocks = [[[column(u * v * w.value) for v in basis] for u in basis] for w, basis in bases]
    equations = [each.value for each in facts if each.zero]
    free = [(m, h) for h in equations for m in monomials(degree - int(h.total_degree()))]
    for margin in (fmpq(1, 2**k) for k in (3, 10, 20)) if sign in "<>" else (fmpq(0),):
        solution = semidefinite(blocks, column(target - margin), [column(m * h) for m, h in free])
        if solution:
            found = [[number(margin)]] * bool(margin)
            for (weight, basis), squares in zip(bases, solution.squares, strict=True):
                for c, vector in squares:
                    base = sum((a * m for a, m in zip(vector, basis, strict=True)), 0 * target)
                    found.append([*written(algebra, c, weight), algebra.tree(base) ** 2])
            for c, (m, h) in zip(solution.free, free, strict=True):
                found += [[algebra.tree(c * m), algebra.tree(h)]] * bool(c)
            return found
    return None


def _powers(used: Sequence[int], most: int, least: int) -> Iterator[tuple[tuple[int, int], ...]]:
    spend((max(most, 0) + 1) ** len(used) / 20)
    for exponents in product(range(most + 1), repeat=len(used)):
        if least <= sum(exponents) <= most:
            yield tuple((i, e) for i, e in zip(used, exponents, strict=True) if e)
