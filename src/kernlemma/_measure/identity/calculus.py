"""Signs on open boxes: by bounds, by factors, and by monotonicity from a face of the box."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, TypeAlias

import flint
import sympy as sp

from ..._base.errors import Inconclusive, Undefined
from ..._base.formulas import evaluated
from .closed_forms import tends_to
from .generators import factored, reduced
from .normal import Normaliser
from .numbers import ball, midpoint, simplest_between
from .points import DEEP, SHALLOW, at, sign_at
from .reductions import by_logarithms
from .region import NEGATIVE, ZERO, Region, is_one_sided, power_signs, product_signs, sum_signs
from .ring import TooLarge, coefficients, rational
from .statement import ANY_SIGN, Relation, Signs, guards_of
from .trees import minus, replaced, subtrees

Box: TypeAlias = tuple[tuple[sp.Symbol, sp.Expr, sp.Expr], ...]  # each symbol strictly between

_SMOOTH = (sp.Add, sp.Mul, sp.Pow, sp.exp, sp.log, sp.sin, sp.cos, sp.atan, sp.asin, sp.erfc)
_DERIVATIVES = 7
_STEPS = 2000
# With several symbols the gap tends to touch 0 along a curve, which no halving isolates.
_BLIND_CUT = 500


class Calculus:
    """One search for a proof, with a fixed allowance of steps. Formulas are in normal form."""

    def __init__(self) -> None:
        self._steps = _STEPS
        self._region = cache(_region)
        self._derivative = cache(sp.diff)
        self._limit = cache(_limit)
        self._signs = cache(self._find_signs)

    def cover(
        self,
        gap: sp.Expr,
        wanted: Signs,
        box: Box,
        domain: tuple[Relation, ...],
        landmarks: dict[sp.Symbol, list[sp.Expr]],
        holds_on_face: Callable[[Box, sp.Symbol, sp.Expr], bool],
    ) -> int | None:
        """Into how many boxes this one splits, on each of which the gap has the wanted signs."""
        waiting, count = [box], 0
        while waiting:
            box = waiting.pop(0)
            count += 1
            region = self._region(box)
            if any(not region.signs(r.gap) & r.signs for r in domain):
                continue
            cut = _landmark_in(box, landmarks)
            with suppress(Undefined):
                normal = Normaliser(region.factored_signs)(gap) if gap.has(sp.Abs) else gap
                if self._signs(normal, box, 0 if cut else _DERIVATIVES) <= wanted:
                    continue
            index, middle = cut or _middle(box)
            symbol, low, high = box[index]
            before, after = box[:index], box[index + 1 :]
            if not holds_on_face(before + after, symbol, middle):
                return None
            self.spend(10 * len(box) ** 2 if cut or len(box) == 1 else _BLIND_CUT)
            waiting += [
                (*before, (symbol, *ends), *after) for ends in ((low, middle), (middle, high))
            ]
        return (count + 1) // 2

    def spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise TooLarge("the boxes are too many to list")

    def _find_signs(self, tree: sp.Expr, box: Box, depth: int) -> Signs:
        region = self._region(box)
        found = region.signs(tree)
        if len(found) < 2 or not tree.free_symbols:
            return found
        constant, factors = factored(tree)
        self.spend(1 + sum(len(factor.args) for factor, _ in factors) // 4)
        product = region.signs(constant)
        for factor, count in factors:
            signs = region.factored_signs(factor)
            if len(signs) > 1 and depth and factor.is_Add:
                signs &= self._factor_signs(factor, box, depth)
            product = product_signs(product, power_signs(signs, count))
            if not is_one_sided(product):
                return found
        return found & product

    def _factor_signs(self, factor: sp.Expr, box: Box, depth: int) -> Signs:
        region, found = self._region(box), ANY_SIGN
        if not self._is_smooth(factor, box, depth):
            return found
        for form, side in self._forms(factor, box, depth):
            for index, (symbol, _, _) in enumerate(box):
                if symbol in form.free_symbols:
                    found &= product_signs(side, self._monotone(form, box, index, depth))
                    if is_one_sided(found):
                        return found
            if len(box) > 1:
                found &= product_signs(side, self._signs(form, box, 0))
        return found & region.signs(factor)

    def _forms(self, factor: sp.Expr, box: Box, depth: int) -> Iterator[tuple[sp.Expr, Signs]]:
        """Formulas with the factor's sign, up to a known one, whose derivatives may be simpler."""
        region = self._region(box)
        normal, same = Normaliser(region.factored_signs), region.signs(sp.S.One)
        ring, (top, bottom) = reduced(factor)
        for index, atom in enumerate(ring.atoms):
            parts = coefficients(top, index)
            if isinstance(atom, sp.log | sp.atan | sp.asin | sp.erfc) and atom.free_symbols:
                divisor = ring.tree(parts[max(parts)]) / ring.tree(bottom)
                if (
                    max(parts)
                    and divisor.free_symbols
                    and region.factored_signs(divisor) in (same, NEGATIVE)
                ):
                    yield factor / divisor, region.factored_signs(divisor)
                    break
        exponents = [power.args[0] for power in factor.atoms(sp.exp)]
        if not all(len(u.free_symbols) < 2 and u.as_coeff_Mul()[1].is_Atom for u in exponents):
            for form in map(normal, by_logarithms(factor, region.factored_signs)):
                if not any(power.args[0].has(sp.log) for power in form.atoms(sp.exp)):
                    yield form, same
        yield factor, same

    def _monotone(self, tree: sp.Expr, box: Box, index: int, depth: int) -> Signs:
        symbol, low, high = box[index]
        self.spend(len(box) * (1 + sp.count_ops(tree) // 5))
        slope = self._signs(self._derivative(evaluated(tree), symbol), box, depth - 1)
        if not is_one_sided(slope):
            return ANY_SIGN
        face, found = box[:index] + box[index + 1 :], ANY_SIGN
        ends = [(low, slope, "+"), (high, product_signs(NEGATIVE, slope), "-")]
        for end, change, side in sorted(ends, key=lambda option: bool(option[0].is_infinite)):
            found &= sum_signs(self._end_signs(tree, symbol, end, side, face, depth), change)
            if is_one_sided(found):
                break
        return found

    def _end_signs(
        self, tree: sp.Expr, symbol: sp.Symbol, end: sp.Expr, side: str, face: Box, depth: int
    ) -> Signs:
        """The signs of the limit on a face."""
        region = self._region(face)
        with suppress(Undefined):
            value = replaced(tree, {symbol: end})
            guards = (guard for part in subtrees(value) for guard in guards_of(part))
            if end.is_finite and all(map(region.implies, guards)):
                return self._signs(Normaliser(region.factored_signs)(value), face, depth - 1)
        if tree.free_symbols != {symbol}:
            return ANY_SIGN
        self.spend(10)
        return self._limit(tree, symbol, end, side)

    def _is_smooth(self, tree: sp.Expr, box: Box, depth: int) -> bool:
        for part in subtrees(tree):
            if part.args and part.free_symbols:
                if not isinstance(part, _SMOOTH) or (part.is_Pow and not part.exp.is_Rational):
                    return False
                for guard in guards_of(part):
                    allowed = guard.signs - ZERO
                    if not self._signs(evaluated(guard.gap), box, min(2, depth - 1)) <= allowed:
                        return False
        return True


def relations_of(box: Box) -> tuple[Relation, ...]:
    ends = (
        (s, operator, end) for s, *ends in box for operator, end in zip("><", ends, strict=True)
    )
    return tuple(Relation(*bound) for bound in ends if bound[2].is_finite)


def _region(box: Box) -> Region:
    return Region(relations_of(box))


def _limit(tree: sp.Expr, symbol: sp.Symbol, end: sp.Expr, side: str) -> Signs:
    """The sign of SymPy's limit, provided that Arb's values agree."""
    inward, step = (1 if side == "+" else -1), sp.Dummy(positive=True)
    path = end + inward / step if end.is_finite else -inward * step
    try:
        limit = sp.limit(evaluated(tree).subs(symbol, path), step, sp.oo)
        if not tends_to(limit, sp.Limit(tree, symbol, end, side), {}):
            return ANY_SIGN
        return frozenset({int(sp.sign(limit)) if limit.is_infinite else sign_at(limit, {})})
    except Exception:  # SymPy gives up with errors of many kinds.
        return ANY_SIGN


def _is_below(first: sp.Expr, second: sp.Expr) -> bool:
    if first.is_infinite or second.is_infinite:
        return first is -sp.oo or second is sp.oo
    try:
        return sign_at(minus(first, second), {}, SHALLOW) < 0
    except Inconclusive:
        return False


def _landmark_in(box: Box, landmarks: dict[sp.Symbol, list[sp.Expr]]) -> tuple[int, Any] | None:
    for index, (symbol, low, high) in enumerate(box):
        for landmark in landmarks[symbol]:
            if _is_below(low, landmark) and _is_below(landmark, high):
                return index, landmark
    return None


def _middle(box: Box) -> tuple[int, sp.Rational]:
    """A simple number well inside the side that is widest for its distance from 0."""

    def approximate(end: sp.Expr) -> flint.fmpq | None:
        return at({}, lambda values: midpoint(ball(values(end))), DEEP) if end.is_finite else None

    sides = [(approximate(low), approximate(high)) for _, low, high in box]

    def urgency(index: int) -> Any:
        low, high = sides[index]
        if low is None or high is None:
            return 1 / (1 + abs(low or high or flint.fmpq(0)))
        return (high - low) / (1 + abs(low) + abs(high))

    index = max(range(len(box)), key=urgency)
    low, high = sides[index]
    if low is not None and high is not None:
        middle = simplest_between((3 * low + 2 * high) / 5, (2 * low + 3 * high) / 5)
    else:
        middle = simplest_between(
            *(e if e is None else e + s * (1 + abs(e)) for e, s in ((low, 1), (high, -1)))
        )
    if not (
        _is_below(box[index][1], rational(middle)) and _is_below(rational(middle), box[index][2])
    ):
        raise TooLarge("a box is too narrow to split")
    return index, rational(middle)
