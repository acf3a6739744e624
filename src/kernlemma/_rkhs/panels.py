"""What a Gauss rule needs in order to see all of a formula: where to cut, and the least order.

Two rules agree, and are both wrong, if a kink or a sharp feature lies between their nodes. So a
segment is cut at each kink, which interval bisection locates. On each panel the formula is then
bounded, by M, on a Bernstein ellipse with radii that sum to ρ, where a rule of order n errs by
about M·ρ^(-2n) (Trefethen, "Approximation Theory and Approximation Practice", chapter 19).
"""

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cache, partial
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from flint import acb, arb

from .._base.arithmetic import Array, Balls, elementwise
from .._base.errors import Inconclusive
from .._base.evaluator import Program, evaluate
from .families import written_out
from .kinks import innermost
from .points import Point
from .profiles import NOT_FINITE
from .quadrature import rule
from .variables import at, depends_on, on_diagonal, with_distances

# Once a rule has this many digits of every part, comparing two rules tells the rest.
_DIGITS_SEEN = 8
_MAX_CELLS = 4096
_CROSSING_ORDER = 8
_UNSEEN = "quadrature cannot be trusted: a kink or a singularity in the region is not located"


class Panels(NamedTuple):
    cuts: tuple[Fraction, ...] = ()  # of [-1, 1]
    order: int = 0


@cache
def parts(formula: sp.Expr, dimension: int) -> tuple[sp.Expr, ...]:
    """The functions of one point that a formula is made of. A radial kernel has none."""
    trees = sp.preorder_traversal(with_distances(formula, dimension))
    found = {on_diagonal(tree) for tree in trees if tree.args and "x" in depends_on(tree)}
    kept = (written_out(tree) for tree in found if tree.free_symbols and not tree.has(*NOT_FINITE))
    return tuple(sp.ordered(kept))


def panels(
    trees: Iterable[sp.Expr],
    shape: str,
    centre: Point,
    axes: tuple[Point, ...],
    digits: int,
    kinks_only: Iterable[sp.Expr] = (),
) -> Panels:
    """For formulas in x = centre + Σ tⱼ·axisⱼ, where t has the law that `shape` names."""
    t = sp.symbols(f"t:{len(axes)}", real=True)
    if shape == "sphere" and len(t) == 1:
        return Panels()
    reach = math.isqrt(5 * digits) + 1 if shape == "gaussian" else 1  # the rest has no weight
    x = [c + reach * np.dot(t, row) for c, *row in zip(centre, *axes, strict=True)]
    cuts, order = set(), 0
    for group, is_bounded in ((trees, True), (kinks_only, False)):
        for tree in (at(tree, x, x) for tree in group):
            if shape == "ball" and len(t) == 1:
                pieces = list(_cut(tree, t[0], Fraction(-1), Fraction(1), digits))
                cuts |= {start for _, start, _ in pieces[1:]}
                smooth = [p.subs(t[0], (a + b) / 2 + (b - a) / 2 * t[0]) for p, a, b in pieces]
            elif (whole := _one_piece(tree, t, shape, reach)) is not None:
                smooth = [whole]
            else:
                smooth, order = [], max(order, _CROSSING_ORDER)
            order = max([order, *(_least_order(piece) for piece in smooth if is_bounded)])
    return Panels(tuple(sorted(cuts)), order)


def _cut(
    tree: sp.Expr, t: sp.Symbol, a: Fraction, b: Fraction, digits: int
) -> Iterator[tuple[sp.Expr, Fraction, Fraction]]:
    """The smooth pieces of a formula on [a, b], each with its interval."""
    if (found := innermost(tree)) is None:
        yield tree, a, b
        return
    switch, piece, balls = sp.expand_mul(found[0]), found[1], Balls(digits + 10)
    for start, end in pairwise([a, *(_zeros(switch, t, a, b, digits) if switch.has(t) else ()), b]):
        side = evaluate(switch, balls, {t: balls.number((start + end) / 2)})
        yield from _cut(piece((side > 0) - (side < 0)), t, start, end, digits)


def _zeros(g: sp.Expr, t: sp.Symbol, a: Fraction, b: Fraction, digits: int) -> list[Fraction]:
    """To `digits` places, every point inside (a, b) at which g may be 0."""
    program, balls, least = Program([g]), Balls(digits + 10), Fraction(1, 10**digits)
    middles, half = [(a + b) / 2], (b - a) / 2
    with balls.active():
        while middles and half > least / 64:
            if len(middles) > _MAX_CELLS // 16:
                raise Inconclusive(_UNSEEN)
            half /= 2
            middles = [middle + side for middle in middles for side in (-half, half)]
            (values,) = program(balls, {t: balls.array(middles) + arb(0, balls.number(half))})
            middles = [m for m, is_clear in zip(middles, values != 0, strict=True) if not is_clear]
    return [m for before, m in pairwise([a, *middles]) if min(m - before, b - m) > least]


def _one_piece(tree: sp.Expr, t: tuple[sp.Symbol, ...], shape: str, reach: int) -> sp.Expr | None:
    """The formula without its kinks, if none crosses the ball; None if a rule's nodes show one."""
    balls = Balls(30)
    while (found := innermost(tree)) is not None:
        switch, piece = sp.expand_mul(found[0]), found[1]
        with balls.active():
            count = int(_MAX_CELLS ** (1 / len(t)))
            cells = dict(zip(t, _cells(len(t), count, 1.0), strict=True))
            values = np.ravel(evaluate(switch, balls, cells))
            if (values >= 0).all() or (values <= 0).all():
                tree = piece(int((values > 0).any()) - int((values < 0).any()))
                continue
            nodes = [node for node, _ in rule(shape, len(t), _CROSSING_ORDER, 20) if len(t) < 5]
            places = np.reshape(balls.array(nodes), (-1, len(t))).T / reach
            values = np.ravel(evaluate(switch, balls, dict(zip(t, places, strict=True))))
        if (values > 0).any() and (values < 0).any():
            return None
        raise Inconclusive(_UNSEEN)
    return tree


def _cells(rank: int, count: int, radius: float) -> Array:
    """Boxes that cover a ball, `count` along each axis, as a row of intervals for each axis."""
    half = radius / count
    middles = np.array(list(product(np.linspace(half - radius, radius - half, count), repeat=rank)))
    kept = middles[np.linalg.norm(np.maximum(abs(middles) - half, 0), axis=1) <= radius]
    return np.frompyfunc(arb, 2, 1)(kept.T, half * (1 + 1e-9))


def _least_order(tree: sp.Expr) -> int:
    """The least, over some ellipses, of the order that has the digits to be seen."""
    if not (t := list(sp.ordered(tree.free_symbols))):
        return 0
    program, numbers, best = Program([tree]), _Complex(30), math.inf
    with numbers.active():
        scale = max(arb(1), program(numbers, dict.fromkeys(t, acb(0)))[0].abs_lower())
        for height in 2.0 ** np.array([32, 16, *range(8, -12, -1)]):
            count, gain = math.ceil(2 / height), math.asinh(height)
            wanted = _DIGITS_SEEN * math.log(10) / 2
            if count ** len(t) > _MAX_CELLS or wanted / gain >= best:
                break
            cells = _cells(len(t), count, math.hypot(1, height)) + acb(0, arb(0, height))
            (values,) = program(numbers, dict(zip(t, cells, strict=True)))
            if all(map(acb.is_finite, values)):
                growth = float((max(map(acb.abs_upper, values)) / scale + 1).log())
                best = min(best, (wanted + growth) / gain)
    if best == math.inf:
        raise Inconclusive(_UNSEEN)
    return math.ceil(best)


class _Complex(Balls):
    """Complex balls, which are not finite where a function is not analytic."""

    @staticmethod
    @cache
    def function(name: str) -> Callable[..., Any]:
        if name in ("add", "mul", "pi"):
            return Balls.function(name)
        special: dict[str, Callable[..., acb]] = {
            "whole_power": pow,
            "besselk": lambda order, x: x.bessel_k(order) if x.real > 0 else acb("nan"),
            "polygamma": lambda order, x: x.polygamma(order),
        }
        method = special.get(name) or getattr(acb, name)
        if name in ("sqrt", "log", "pow"):
            method = partial(method, analytic=True)
        return elementwise(lambda *operands: method(*map(acb, operands)))
