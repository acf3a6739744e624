"""Cylindrical algebraic decomposition: one point from each cell settles an algebraic statement."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import TypeAlias

import flint
import sympy as sp
from flint import arb, fmpq, fmpq_poly

from ..._base.errors import Inconclusive, Undefined
from .numbers import Root, ball, midpoint, real_roots, simplest_between
from .points import DEEPEST, Point, at
from .projection import Projection, is_algebraic
from .region import Region
from .ring import Polynomial, Ring, TooLarge
from .statement import JUMPS, Relation, Statement

Algebraic: TypeAlias = fmpq | Root


@dataclass(frozen=True)
class Effort:
    projection: float  # about how many operations on coefficients
    cells: int
    degree: int  # of a polynomial whose roots are isolated


LIGHT, FULL = Effort(1e5, 600, 80), Effort(2e7, 6000, 400)


@dataclass(frozen=True)
class Survey:
    complete: bool = False  # the goal holds on every cell of the domain
    inside: Point | None = None  # a point of the domain
    failure: Point | None = None  # where the goal fails, though an integer may not be whole


@lru_cache(maxsize=256)
def survey(statement: Statement, effort: Effort) -> Survey:
    if not is_algebraic(*statement.gaps):
        return Survey()
    equations = any(relation.operator == "=" for relation in statement.assumed)
    inside = None
    for sectors_only in (False,) if equations or len(statement.symbols) < 2 else (True, False):
        try:
            for point in sample_points(statement.gaps, statement.domain, sectors_only, effort):
                try:
                    holds = at(point, lambda values: values.holds(statement.goal), DEEPEST)
                except Undefined:
                    continue
                inside = inside or point
                if not holds:
                    return Survey(inside=inside, failure=point)
        except (Inconclusive, Undefined):
            break
        if not sectors_only or (inside and _failures_are_open(statement)):
            return Survey(complete=True, inside=inside)
    return Survey(inside=inside)


def _failures_are_open(statement: Statement) -> bool:
    """Whether a failure anywhere brings one in an open cell, given that the domain has one."""
    if 0 not in statement.goal.signs or statement.has(*JUMPS):
        return False
    if any(symbol.is_integer for symbol in statement.symbols):
        return False
    # A polyhedron with an interior is the closure of that interior.
    closed = [relation for relation in statement.domain if 0 in relation.signs]
    polyhedron = [relation for relation in closed if _is_linear(relation.gap)]
    return all(map(Region(polyhedron).implies, set(closed) - set(polyhedron)))


def _is_linear(tree: sp.Expr) -> bool:
    ring = Ring.of(tree)
    top, bottom = ring.quotient(tree)
    return all(a.is_Symbol for a in ring.atoms) and top.total_degree() < 2 and bottom.is_constant()


def sample_points(
    trees: Sequence[sp.Expr], domain: Sequence[Relation], sectors_only: bool, effort: Effort
) -> Iterator[Point]:
    """A point from each cell of the domain, where a cell is connected and fixes the trees' signs.

    If the first symbol is an integer, cells without a whole value of it are left out.
    """
    trees = [*trees, *(relation.gap for relation in domain)]
    order = _order(trees)
    levels = Projection(trees, order, sectors_only, effort.projection).levels if order else []
    remaining = effort.cells

    def lift(point: dict[sp.Symbol, Algebraic]) -> Iterator[Point]:
        nonlocal remaining
        remaining -= 1 + 4 * sum(isinstance(value, Root) for value in point.values())
        if remaining < 0:
            raise TooLarge("the cells are too many to list")
        newest = set(order[len(point) - 1 : len(point)] if point else ())
        due = [r for r in domain if newest <= r.gap.free_symbols <= point.keys()]
        if not at(point, lambda values: values.satisfy(due), DEEPEST):
            return
        if len(point) == len(order):
            yield point
            return
        symbol, below = order[len(point)], list(point.values())
        roots = {root for p in levels[len(point)] for root in _roots_above(p, below, effort)}
        values = line_samples(roots, sectors_only, whole=bool(symbol.is_integer and not point))
        for value in values:
            yield from lift({**point, symbol: value})

    return lift({})


def _order(trees: Sequence[sp.Expr]) -> list[sp.Symbol]:
    """Integers first, then high degrees: the last symbol is projected away first (Brown's rule)."""
    ring = Ring.of(*trees)
    parts = [part for tree in trees for part in ring.quotient(tree)]
    degrees = {atom: [int(p.degrees()[i]) for p in parts] for i, atom in enumerate(ring.atoms)}

    def rank(symbol: sp.Symbol) -> tuple[bool, int, int, str]:
        found = [d for atom in ring.atoms if atom.has(symbol) for d in degrees[atom]]
        return not symbol.is_integer, -max(found), -sum(found), symbol.name

    return sorted(set().union(*(tree.free_symbols for tree in trees)), key=rank)


def _roots_above(polynomial: Polynomial, below: list[Algebraic], effort: Effort) -> list[Algebraic]:
    """The real roots in the next variable. Those of conjugate points may be among them."""
    norm, context = polynomial, polynomial.context()
    for index, value in enumerate(below):
        x = context.gen(index)
        minimal: Polynomial
        if isinstance(value, Root):
            minimal = sum(c * x**k for k, c in enumerate(value.coefficients))
        else:
            minimal = x - value
        while (norm % minimal).is_zero():  # Lazard's rule for a polynomial that vanishes there
            norm /= minimal
        if not isinstance(value, Root):
            norm = norm.subs({index: value})
        elif norm.degrees()[index]:
            if norm.total_degree() * minimal.total_degree() > effort.degree:
                raise TooLarge("an algebraic point has too high a degree")
            norm = norm.resultant(minimal, index)
    roots = roots_of(norm, len(below), effort)
    if not any(isinstance(value, Root) for value in below):
        return roots
    with flint.ctx.workprec(128):
        return [root for root in roots if _enclose(polynomial, [*below, root]).contains(0)]


def _enclose(polynomial: Polynomial, point: list[Algebraic]) -> arb:
    balls, total = list(map(_ball, point)), arb(0)
    for exponents, coefficient in polynomial.terms():
        term = arb(coefficient)
        for value, exponent in zip(balls, exponents, strict=False):
            term *= value ** int(exponent)
        total += term
    return total


def _ball(value: Algebraic) -> arb:
    return ball(value.number() if isinstance(value, Root) else value)


def roots_of(polynomial: Polynomial, index: int, effort: Effort) -> list[Algebraic]:
    """The real roots of a polynomial in one generator."""
    degree = int(polynomial.degrees()[index])
    if degree > effort.degree:
        raise TooLarge("a polynomial has too high a degree")
    terms = {int(exponents[index]): value for exponents, value in polynomial.terms()}
    roots: list[Algebraic] = []
    for factor, _ in fmpq_poly([terms.get(k, 0) for k in range(degree + 1)]).numer().factor()[1]:
        whole = tuple(map(int, factor.coeffs()))
        if len(whole) == 2:
            roots.append(fmpq(-whole[0], whole[1]))
        elif len(whole) ** 2 * factor.height_bits() > 25 * effort.degree**2:
            raise TooLarge("a polynomial's roots are too hard to isolate")
        else:
            roots += [Root(whole, k) for k in range(len(real_roots(whole, 128)))]
    return roots


def line_samples(roots: Iterable[Algebraic], sectors_only: bool, whole: bool) -> list[Algebraic]:
    """A simple number from each gap between the roots, simplest first, and then the roots."""
    spans = _separated(set(roots))
    ends = [None, *(end for _, low, high in spans for end in (low, high)), None]
    between = [simplest_between(*gap) for gap in zip(ends[::2], ends[1::2], strict=True)]
    between.sort(key=lambda value: (abs(value.p) + value.q, value < 0))
    found = between + ([] if sectors_only else [root for root, _, _ in spans])
    return [v for v in found if isinstance(v, fmpq) and v.q == 1] if whole else found


def _separated(roots: set[Algebraic]) -> list[tuple[Algebraic, fmpq, fmpq]]:
    """The roots in order, in disjoint intervals that hold no whole number but a root itself."""
    for bits in (128, 1024, 8192, 65536):
        spans = []
        with flint.ctx.workprec(bits):
            for root in roots:
                value = _ball(root)
                low, high = midpoint(value.lower()), midpoint(value.upper())
                spans.append((root, low, high) if isinstance(root, Root) else (root, root, root))
        spans.sort(key=lambda span: span[1])
        if all(before[2] < after[1] for before, after in pairwise(spans)) and all(
            low == high or low.ceil() > high for _, low, high in spans
        ):
            return spans
    raise TooLarge("two roots are too close to tell apart")
