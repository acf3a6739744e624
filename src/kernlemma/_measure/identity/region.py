"""The signs that a formula evidently has on a region: by its shape, its bounds or its factors."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property, lru_cache, reduce
from typing import Any

import flint
import sympy as sp

from ..._base.errors import Inconclusive, Undefined
from .intervals import EVERYTHING, Bounds, Interval
from .numbers import midpoint
from .points import MEDIUM, sign_at
from .ring import Polynomial, Ring, TooLarge, factorised, rational, solved_for
from .statement import ANY_SIGN, SIGNS, Relation, Signs
from .trees import minus

ZERO, POSITIVE, NEGATIVE = SIGNS["="], SIGNS[">"], SIGNS["<"]
_BITS = 200
_KEEP_SIGN = (sp.sinh, sp.tanh, sp.asin, sp.atan, sp.asinh, sp.atanh, sp.erf, sp.sign)


def sum_signs(first: Signs, second: Signs) -> Signs:
    if any(a * b < 0 for a in first for b in second):
        return ANY_SIGN
    return frozenset(a or b for a in first for b in second)


def product_signs(first: Signs, second: Signs) -> Signs:
    return frozenset(a * b for a in first for b in second)


def power_signs(base: Signs, exponent: int) -> Signs:
    return frozenset(a ** abs(exponent) for a in base if a or exponent >= 0)


def is_one_sided(signs: Signs) -> bool:
    return not signs >= SIGNS["!="]


class Region:
    """The points where some relations hold. Signs are for those where a formula is defined."""

    def __init__(self, relations: Iterable[Relation]) -> None:
        self.relations = tuple(relations)
        self._signs: dict[sp.Expr, Signs] = {}

    @cached_property
    def ends(self) -> dict[sp.Symbol, tuple[sp.Expr, sp.Expr]]:
        """The tightest constant bounds that the relations put directly on each symbol."""
        ends: dict[sp.Symbol, list[sp.Expr]] = {}
        for relation in self.relations:
            for symbol, side, end in _bounds_in(relation):
                known = ends.setdefault(symbol, [-sp.oo, sp.oo])
                if known[side].is_infinite or _signs(minus(end, known[side])) == {1 - 2 * side}:
                    known[side] = end
        return {symbol: (low, high) for symbol, (low, high) in ends.items()}

    def bounds(self, tree: sp.Expr) -> Interval:
        with flint.ctx.workprec(_BITS):
            return self._bounds(tree)

    @cached_property
    def _bounds(self) -> Bounds:
        constant = Bounds({})
        return Bounds(
            {
                symbol: tuple(
                    EVERYTHING[side] if end.is_infinite else constant(end)[side]
                    for side, end in enumerate(ends)
                )
                for symbol, ends in self.ends.items()
            }
        )

    @cached_property
    def _given(self) -> dict[Any, Signs]:
        given: dict[Any, Signs] = {}
        for relation in self.relations:
            shape, scale = _shape(relation.gap)
            given[shape] = given.get(shape, ANY_SIGN) & product_signs(relation.signs, scale)
        return given

    def signs(self, tree: sp.Expr) -> Signs:
        """By the formula's bounds, by its shape, and by being one of the relations."""
        if tree not in self._signs:
            self._signs[tree] = self._find_signs(tree) if tree.free_symbols else _signs(tree)
        return self._signs[tree]

    def _find_signs(self, tree: sp.Expr) -> Signs:
        low, high = self.bounds(tree)
        tests = {-1: low < 0, 0: low <= 0 <= high, 1: high > 0}
        found = frozenset(sign for sign, possible in tests.items() if possible)
        if len(found) > 1:
            found &= self._signs_by_shape(tree)
        if len(found) > 1 and self.relations:
            shape, scale = _shape(tree)
            found &= product_signs(self._given.get(shape, ANY_SIGN), scale)
        return found

    def _signs_by_shape(self, tree: Any) -> Signs:
        if tree.is_Add or tree.is_Mul:
            return reduce(sum_signs if tree.is_Add else product_signs, map(self.signs, tree.args))
        if tree.is_Pow:
            base = self.signs(tree.base)
            if tree.exp.is_Rational:
                return power_signs(
                    base if tree.exp.is_Integer else base - NEGATIVE, int(tree.exp.p)
                )
            return ANY_SIGN if -1 in base else base | POSITIVE
        if isinstance(tree, sp.exp | sp.cosh | sp.erfc):
            return POSITIVE
        if isinstance(tree, _KEEP_SIGN):
            return self.signs(tree.args[0])
        if isinstance(tree, sp.Abs):
            return power_signs(self.signs(tree.args[0]), 2)
        if isinstance(tree, sp.log):
            return self.signs(minus(tree.args[0], sp.S.One))
        if isinstance(tree, sp.Min | sp.Max):
            pick = min if isinstance(tree, sp.Min) else max
            parts = map(self.signs, tree.args)
            return reduce(lambda xs, ys: frozenset(pick(x, y) for x in xs for y in ys), parts)
        if isinstance(tree, sp.gamma | sp.factorial):
            allowed = POSITIVE if isinstance(tree, sp.gamma) else SIGNS[">="]
            return POSITIVE if self.signs(tree.args[0]) <= allowed else SIGNS["!="]
        if isinstance(tree, sp.sin | sp.cos):
            return self._wave_signs(tree)
        return ANY_SIGN

    def _wave_signs(self, tree: Any) -> Signs:
        # Rounded bounds overshoot a zero at π, so compare the angle with the zeros exactly.
        angle = tree.args[0] if isinstance(tree, sp.sin) else tree.args[0] + sp.pi / 2
        low, high = map(float, self.bounds(angle))
        if not (high - low < 3.2 and abs(low) < 1e6):
            return ANY_SIGN
        arch = int((low + high) / 2 // float(sp.pi))
        after, before = self.signs(angle - arch * sp.pi), self.signs((arch + 1) * sp.pi - angle)
        if -1 in after | before:
            return ANY_SIGN
        return power_signs(NEGATIVE, arch % 2) | ((after | before) & ZERO)

    def factored_signs(self, tree: sp.Expr) -> Signs:
        """Like `signs`, and then factor by factor, each multiplied out from a corner."""
        found = self.signs(tree)
        if len(found) < 2:
            return found
        with suppress(TooLarge, Undefined):
            ring = Ring.of(tree)
            product = POSITIVE
            for part, side in zip(ring.quotient(tree), (1, -1), strict=True):
                constant, factors = factorised(part)
                product = product_signs(product, _signs(rational(constant)))
                for factor, exponent in factors:
                    signs = self._corner_signs(ring, factor)
                    if len(signs) > 1 and len(factor) < 200:
                        signs &= self.signs(ring.tree(factor))
                    product = product_signs(product, power_signs(signs, side * int(exponent)))
            found &= product
        return found

    def _corner_signs(self, ring: Ring, polynomial: Polynomial) -> Signs:
        """Write each atom as one of its bounds plus an offset, and add up the terms' signs."""
        if not ring.atoms:
            return ANY_SIGN
        shifted, offsets = [], []
        for atom, generator in ring.generators.items():
            low, high = self.bounds(atom)
            end = low if low.is_finite() and (high > 0) else high
            usable = end.is_finite() and abs(end) < 10**9 and polynomial.total_degree() < 30
            corner = midpoint(end) if usable and (end * 1024).is_integer() else flint.fmpq(0)
            shifted.append(generator + corner)
            offsets.append(self.signs(minus(atom, rational(corner))))
        if len(polynomial) > 2000 or len(ring.atoms) * polynomial.total_degree() > 150:
            shifted, offsets = list(ring.generators.values()), list(map(self.signs, ring.atoms))
        total = ZERO
        for exponents, coefficient in polynomial.compose(*shifted).terms():
            powers = (power_signs(s, int(k)) for s, k in zip(offsets, exponents, strict=True) if k)
            term = reduce(product_signs, powers, POSITIVE if coefficient > 0 else NEGATIVE)
            total = sum_signs(total, term)
            if total == ANY_SIGN:
                break
        return total

    def implies(self, relation: Relation) -> bool:
        return self.signs(relation.gap) <= relation.signs or (
            self.factored_signs(relation.gap) <= relation.signs
        )


@lru_cache(maxsize=4096)
def _signs(constant: sp.Expr) -> Signs:
    try:
        return frozenset({sign_at(constant, {}, MEDIUM)})
    except (Inconclusive, Undefined):
        with suppress(TooLarge, Undefined):
            if Ring.of(constant).quotient(constant)[0].is_zero():
                return ZERO
        return ANY_SIGN


@lru_cache(maxsize=4096)
def _shape(tree: sp.Expr) -> tuple[Any, Signs]:
    """A key that rational multiples of a polynomial share, and the sign of the multiple."""
    ring = Ring.of(tree)
    try:
        top, bottom = ring.quotient(tree)
    except (TooLarge, Undefined):
        return tree, POSITIVE
    if top.is_zero() or len(top) > 100 or not bottom.is_constant():
        return tree, POSITIVE
    terms = {
        frozenset((a, int(k)) for a, k in zip(ring.atoms, exponents, strict=False) if k): value
        for exponents, value in (top / bottom).terms()
    }
    scale = terms[min(terms, key=hash)]
    shape = frozenset((monomial, value / scale) for monomial, value in terms.items())
    return shape, POSITIVE if scale > 0 else NEGATIVE


@lru_cache(maxsize=4096)
def _bounds_in(relation: Relation) -> list[tuple[sp.Symbol, int, sp.Expr]]:
    """The constant bounds that a linear relation puts on its one symbol: side 0 is below."""
    if len(relation.gap.free_symbols) != 1 or relation.operator == "!=":
        return []
    (symbol,) = relation.gap.free_symbols
    solution = solved_for(relation.gap, symbol)
    if not solution or solution.divisor.free_symbols:
        return []
    signs = product_signs(relation.signs, _signs(solution.slope / solution.divisor))
    found = []
    for side, direction in enumerate((1, -1)):
        end = solution.value
        if symbol.is_integer and end.is_Rational:
            rounded = sp.floor(end) if side else sp.ceiling(end)
            end = rounded + direction if rounded == end and 0 not in signs else rounded
        if -direction not in signs and _signs(solution.slope) <= SIGNS["!="]:
            found.append((symbol, side, end))
    return found
