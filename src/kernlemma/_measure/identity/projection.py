"""The polynomials on whose signs an algebraic statement depends, one variable after another.

Roots, absolute values and branches are eliminated first. Then comes Lazard's projection, whose
validity McCallum, Parusiński and Paunescu proved.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from .ring import Polynomial, Ring, TooLarge, atoms_of, coefficients, substituted
from .statement import BRANCHING, guards_of, switches
from .trees import minus, node, rewritten, subtrees

_SCAFFOLDING = (sp.functions.elementary.piecewise.ExprCondPair, Relational, sp.And, sp.Or)


def is_algebraic(*trees: sp.Expr) -> bool:
    """Whether these are built by +, ×, ÷, roots and branches from symbols and rationals."""
    return all(
        part.is_Symbol
        or part.is_Rational
        or part.is_Add
        or part.is_Mul
        or (part.is_Pow and part.exp.is_Rational)
        or isinstance(part, BRANCHING + _SCAFFOLDING)
        or part is sp.true
        for part in subtrees(*trees)
    )


def _branches(tree: Any) -> list[sp.Expr]:
    if isinstance(tree, sp.Abs):
        return [tree.args[0], minus(sp.S.Zero, tree.args[0])]
    if isinstance(tree, sp.Min | sp.Max):
        return list(tree.args)
    if isinstance(tree, sp.Piecewise):
        return [branch for branch, _ in tree.args]
    return [sp.S.NegativeOne, sp.S.Zero, sp.S.One, *tree.args[1:]]


def _as_power_of_a_root(tree: Any) -> Any:
    if tree.is_Pow and tree.exp.q > 1 and tree.exp.p != 1:
        root = node(sp.Pow, tree.base, sp.Rational(1, tree.exp.q))
        return node(sp.Pow, root, sp.Integer(tree.exp.p))
    return tree


class Projection:
    """`levels[i]` holds irreducible polynomials in `order[: i + 1]`, the first generators.

    With `sectors_only` they are enough for the open cells, and far fewer.
    """

    def __init__(
        self, trees: Sequence[sp.Expr], order: Sequence[sp.Symbol], sectors_only: bool, work: float
    ) -> None:
        self._work = work
        self._symbols = len(order)
        self._sectors_only = sectors_only or len(order) == 1
        trees = [rewritten(tree, _as_power_of_a_root) for tree in trees]
        parts = list(subtrees(*trees))
        trees += [switch for part in parts for switch in switches(part)]
        trees += [guard.gap for part in parts for guard in guards_of(part)]
        inner_first = [p for p in parts if isinstance(p, sp.Expr) and atoms_of(p) == [p] and p.args]
        self._ring = Ring([*order, *inner_first, sp.Dummy()])
        self.levels: list[list[Polynomial]] = [[] for _ in self._ring.atoms]
        self._keep(part for tree in trees for part in self._ring.quotient(tree))
        for index in reversed(range(1, len(self._ring.atoms) - 1)):
            self._keep(self._project(index) if index < len(order) else self._eliminate(index))
        del self.levels[len(order) :]

    def _keep(self, polynomials: Iterable[Polynomial]) -> None:
        for polynomial in polynomials:
            self._spend(len(polynomial) * int(polynomial.total_degree()) ** 2 / 10)
            for factor, _ in polynomial.factor()[1]:
                level = self.levels[max(i for i, d in enumerate(factor.degrees()) if d)]
                if factor not in level:
                    level.append(factor)

    def _eliminate(self, index: int) -> Iterator[Polynomial]:
        atom = self._ring.atoms[index]
        for polynomial in self.levels[index]:
            if not atom.is_Pow:
                for branch in map(self._ring.quotient, _branches(atom)):
                    yield from (branch[1], substituted(polynomial, index, branch)[0])
                continue
            # The polynomial's value is a continuous root of this one, in a spare variable. It
            # keeps its sign on a cell where the multiplicity of the root 0 does not change.
            top, bottom = self._ring.quotient(atom.base)
            spare = len(self._ring.atoms) - 1
            root, value = map(self._ring.context.gen, (index, spare))
            if atom.exp.q > 60:
                raise TooLarge("a root has too high a degree")
            norm = self._resultant(bottom * root**atom.exp.q - top, value - polynomial, index)
            parts = coefficients(norm, spare)
            # A coefficient in the symbols alone is 0 on no open cell; one such as |x| - x can be.
            for _, part in sorted(parts.items()):
                yield part
                if self._sectors_only and not any(part.degrees()[self._symbols :]):
                    break

    def _project(self, index: int) -> Iterator[Polynomial]:
        for polynomial in self.levels[index]:
            parts = coefficients(polynomial, index)
            yield parts[max(parts)]
            if not self._sectors_only:
                yield parts[min(parts)]
            if max(parts) > 1:
                yield self._resultant(polynomial, polynomial.derivative(index), index)
        for first, second in combinations(self.levels[index], 2):
            yield self._resultant(first, second, index)

    def _resultant(self, first: Polynomial, second: Polynomial, index: int) -> Polynomial:
        ps, qs = ([int(d) for d in p.degrees()] for p in (first, second))
        m, n = ps[index], qs[index]
        degrees = [p * n + q * m for i, (p, q) in enumerate(zip(ps, qs, strict=True)) if i != index]
        degrees = [degree for degree in degrees if degree]
        total = int(first.total_degree() * second.total_degree())
        terms = min(
            math.prod(degree + 1 for degree in degrees),
            math.comb(total + len(degrees), len(degrees)),
            math.comb(len(first) + n, n) * math.comb(len(second) + m, m),
        )
        bits = max(c.height_bits() for p in (first, second) for c in p.coeffs())
        self._spend(50 + min(terms, 10**12) * (m + n) ** 2 * (1 + bits * (m + n) / 500))
        return first.resultant(second, index)

    def _spend(self, work: float) -> None:
        self._work -= work
        if self._work < 0:
            raise TooLarge("the cells are too many to list")
