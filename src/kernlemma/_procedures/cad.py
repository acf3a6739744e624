"""The procedure `cad`: no real values of the atoms meet the facts and fail the claim."""

from collections.abc import Iterator, Sequence

from flint import fmpq, fmpq_mpoly_ctx

from .._checker.algebra import Algebra
from .._checker.goal import Goal, need, rule
from .._checker.polynomials import Polynomial, generators, terms
from .._checker.signs import AT_LEAST_0, AT_MOST_0, NONZERO, POSITIVE, ZERO, times
from .._expr.logic import ANY, SIGNS, gap, is_comparison, negation
from .._expr.tree import Expr
from .._numbers.reals import midpoint
from .cells import Algebraic, Constraint, System

_GRID = 2**24  # to which the range of an atom such as pi is widened


@rule("cad", "cad")
def cad(goal: Goal) -> list[Goal]:
    need(counterexample(goal) is None, "the claim fails on a cell")
    return []


def counterexample(goal: Goal) -> dict[Expr, Algebraic] | None:
    """Values for the atoms, roots apart. Atoms that are no symbols may not be able to take them."""
    algebra = Algebra([*goal.facts, negation(goal.claim)])
    if algebra.evidence.absurd:
        return None
    constraints = list(_constraints(algebra))
    used = _closure(algebra, [p for p, _ in constraints])
    roots = sorted(used & algebra.roots.keys(), reverse=True)
    order = _order(algebra, used - set(roots), [p for p, _ in constraints])
    for index in order:
        constraints += _bounds(algebra, index)
    closed = [c for c in constraints if 0 in c[1]]
    for radicand, _ in map(algebra.roots.__getitem__, roots):
        if algebra.evidence.of(radicand) == POSITIVE:
            constraints.append((radicand, POSITIVE))
        elif not _is_square(radicand):
            closed.append((radicand, AT_LEAST_0))
    # What the signs of single atoms imply bounds nothing further.
    closed = [
        (p, signs)
        for p, signs in closed
        if _is_linear(p, order) or not algebra.evidence.termwise(terms(p)) <= signs
    ]
    ring = fmpq_mpoly_ctx.get(("w", len(used) + 1), "lex")
    places = {index: ring.gen(place) for place, index in enumerate([*order, *roots])}
    images = [places.get(index, ring.constant(0)) for index in range(algebra.ring.nvars())]

    def system(some: Sequence[Constraint], radicals: Sequence[int]) -> System:
        return System(
            [(p.compose(*images, ctx=ring), signs) for p, signs in some],
            len(order),
            [
                (algebra.roots[i][0].compose(*images, ctx=ring), algebra.roots[i][1])
                for i in radicals
            ],
        )

    whole = bool(order) and order[0] in algebra.evidence.whole
    found = system(constraints, roots).solution(True) if len(order) > 1 else None
    # If the other constraints are open, a polyhedron will do: it is the closure of its interior.
    flat = found is None and len(order) > 1 and all(_is_linear(p, order) for p, _ in closed)
    if flat and system([(p, signs - ZERO) for p, signs in closed], []).solution(True) is not None:
        return None
    if found is None or (whole and not (isinstance(found[0], fmpq) and found[0].q == 1)):
        found = system(constraints, roots).solution(False, whole)
    return (
        None
        if found is None
        else dict(zip(map(algebra.atoms.__getitem__, order), found, strict=True))
    )


def _constraints(algebra: Algebra) -> Iterator[Constraint]:
    evidence = algebra.evidence
    for fact in filter(is_comparison, list(algebra.literals)):
        top, bottom = algebra(gap(fact))
        below = evidence.of(bottom) - ZERO
        if len(below) == 1:
            yield top, times(SIGNS[fact.op], below)
        else:
            yield from ((top * bottom, SIGNS[fact.op]), (bottom, NONZERO))
    opaque = {i for i, atom in algebra.atoms.items() if atom.op != "symbol"} - algebra.roots.keys()
    for p, signs, derived in evidence.notes:
        used = set(generators(p))
        if used & opaque or (used <= evidence.whole and not derived):
            yield p, signs
    yield from ((p, ZERO) for p in algebra.equations if generators(p)[0] in opaque)


def _bounds(algebra: Algebra, index: int) -> Iterator[Constraint]:
    x, signs = algebra.ring.gen(index), algebra.evidence.of_atom(index)
    if signs != ANY:
        yield x, signs
    span = algebra.evidence.ranges[index]
    for end, side in (span.low, 1), (span.high, -1):
        if algebra.atoms[index].op != "symbol" and 1e-99 < abs(end) < _GRID:
            bound = fmpq((side * midpoint(end) * _GRID).floor(), _GRID) * side
            yield x - bound, AT_LEAST_0 if side > 0 else AT_MOST_0


def _closure(algebra: Algebra, polynomials: Sequence[Polynomial]) -> set[int]:
    used = {index for p in polynomials for index in generators(p)}
    inner = [algebra.roots[index][0] for index in used if index in algebra.roots]
    return used | (_closure(algebra, inner) if inner else set())


def _order(algebra: Algebra, variables: set[int], polynomials: Sequence[Polynomial]) -> list[int]:
    """Whole numbers first, then high degrees: the last is projected away first (Brown's rule)."""
    degrees = [p.degrees() for p in (*polynomials, *(p for p, _ in algebra.roots.values()))]

    def rank(i: int) -> tuple[bool, int, int, int]:
        own = [max(int(each[i]), 0) for each in degrees]
        return i not in algebra.evidence.whole, -max(own), -sum(own), -i

    return sorted(variables, key=rank)


def _is_linear(p: Polynomial, variables: Sequence[int]) -> bool:
    return p.total_degree() <= 1 and set(generators(p)) <= set(variables)


def _is_square(p: Polynomial) -> bool:
    return p.leading_coefficient() > 0 and all(m % 2 == 0 for _, m in p.factor_squarefree()[1])
