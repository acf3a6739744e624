"""A kernel's derivatives, all taken by SymPy, and how many of them exist."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import sympy as sp

from .._base.errors import InputError
from .families import Matern, written_out
from .variables import (
    ATOMS,
    DIST2,
    DOT,
    DOT_XX,
    DOT_ZZ,
    at,
    coordinate,
    depends_on,
    distances,
    index_of,
    on_diagonal,
    with_distances,
)

# A partial derivative, as the coordinates differentiated: (0, 0, 1) is ∂³/∂x1²∂x2.
Partial = tuple[int, ...]

# Of a rough profile other than Matérn's, no more orders than these are looked for.
MAX_ORDER = 6
_NOT_FINITE = (sp.nan, sp.zoo, sp.oo, -sp.oo, sp.AccumBounds, sp.Limit, sp.DiracDelta(0))


def coincidences(formula: sp.Expr, points: Sequence[Sequence[Any]]) -> np.ndarray:
    """For each pair of exact points, a bit for each of the formula's distances that is 0."""
    origin = [sp.Dummy(real=True) for _ in points[0]]
    bits = np.zeros((len(points), len(points)), dtype=np.int64)
    for bit, distance in enumerate(distances(with_distances(formula, len(origin)))):
        numbering: dict[tuple[Any, ...], int] = {}
        images = (tuple(at(gap, p, origin) for gap in distance.args) or tuple(p) for p in points)
        labels = np.array([numbering.setdefault(image, len(numbering)) for image in images])
        bits = bits if bit < 62 else bits.astype(object)
        bits += (labels[:, None] == labels).astype(bits.dtype) << bit
    return bits


@cache
def derivative(formula: sp.Expr, dimension: int, dx: Partial, dz: Partial, same: int) -> sp.Expr:
    """∂^dx ∂^dz K, by the chain rule. `same` is from `coincidences`; its first bit means x = z."""
    formula = with_distances(formula, dimension)
    for bit, distance in enumerate(distances(formula)):
        if same & (1 | 1 << bit):
            # Where a distance is 0 only the first terms in it count, and they are found as limits.
            order = sum(_moves(distance, j) for j in dx + dz)
            terms = [profile_derivative(formula, distance, k) for k in range((order + 3) // 2)]
            formula = sp.Add(*(t * distance**k / sp.factorial(k) for k, t in enumerate(terms)))
    tree = formula if formula.has(*_NOT_FINITE) else _differentiate(formula, dx, dz)
    tree = on_diagonal(tree) if same & 1 else tree
    if tree.has(*_NOT_FINITE):
        if not dx + dz:
            raise InputError("the kernel has no finite value at x = z")
        raise InputError(
            f"the kernel is not smooth enough: it is not differentiable to order {len(dx + dz)} "
            "at x = z"
        )
    return written_out(tree)


def _moves(distance: sp.Expr, index: int) -> bool:
    names = distance.free_symbols
    return not names.isdisjoint(ATOMS) or index in map(index_of, names)


@cache
def profile_derivative(formula: sp.Expr, distance: sp.Expr, order: int) -> sp.Expr:
    """The derivative by a squared distance, as that falls to 0; NaN if there is none."""
    s = sp.Dummy(positive=True)
    profile = formula.xreplace({distance: s}).diff(s, order)
    at_zero = profile.xreplace({s: sp.S.Zero})
    jumps = (step.args[0] for step in profile.atoms(sp.sign, sp.Heaviside))
    if not at_zero.has(*_NOT_FINITE) and all(jump.subs(s, 0) != 0 for jump in jumps):
        return at_zero
    profile = profile.replace(Matern, Matern.formula)
    if at_zero is sp.zoo or profile.has(sp.besselk):
        return sp.nan
    # A kink at a positive distance plays no part in the limit.
    near = {
        kink: kink.subs(s, 0)
        for kink in profile.atoms(sp.Heaviside, sp.sign, sp.DiracDelta)
        if kink.args[0].subs(s, 0).is_nonzero
    }
    for kink in profile.atoms(sp.Max, sp.Min):
        chosen = [branch for branch in kink.args if branch.subs(s, 0) == kink.subs(s, 0)]
        near |= {kink: chosen[0]} if len(chosen) == 1 else {}
    try:
        limit = sp.limit(profile.xreplace(near).xreplace({s: s**2}), s, 0)
    except (NotImplementedError, sp.PoleError, ValueError, TypeError):
        return sp.nan
    return sp.nan if limit.has(*_NOT_FINITE) else limit


@cache
def _differentiate(formula: sp.Expr, dx: Partial, dz: Partial) -> sp.Expr:
    if not dx and not dz:
        return formula
    inner = _differentiate(formula, dx, dz[:-1]) if dz else _differentiate(formula, dx[:-1], dz)
    x, z, u = (coordinate(letter, (dz or dx)[-1]) for letter in "xzu")
    if dz:
        rates = {z: 1, u: -1, DIST2: -2 * u, DOT: x, DOT_ZZ: 2 * z}
    else:
        rates = {x: 1, u: 1, DIST2: 2 * u, DOT: z, DOT_XX: 2 * x}
    return sp.Add(*(inner.diff(name) * rate for name, rate in rates.items()))


@cache
def smoothness(formula: sp.Expr, dimension: int) -> tuple[float, bool]:
    """How many orders of tangents exist everywhere, and whether that is known to be all of them."""
    derivative(formula, dimension, (), (), True)
    formula = with_distances(formula, dimension)
    bounds = [_radial_smoothness(formula, distance) for distance in distances(formula)]
    radial = dict.fromkeys(distances(formula), sp.Dummy(positive=True))
    for critical, continuous in _kinks(formula):
        only_radial = critical.xreplace(radial).free_symbols <= set(radial.values())
        if not only_radial and not sp.factor(on_diagonal(critical)).is_nonzero:
            bounds.append((continuous // max(1, len(depends_on(critical))), False))
    least = min(order for order, _ in bounds)
    return least, (least, True) in bounds


def _radial_smoothness(formula: sp.Expr, distance: sp.Expr) -> tuple[float, bool]:
    r = sp.Dummy(positive=True)
    profile = formula.xreplace({distance: r**2})
    critical = [g for g, _ in _kinks(profile)] + [log.args[0] for log in profile.atoms(sp.log)]
    matern = [int(node.args[0]) for node in profile.atoms(Matern) if node.has(r)]
    regular = not matern and all(g.subs(r, 0) != 0 for g in critical)
    if regular and profile == profile.xreplace({r: -r}):
        return math.inf, True
    most = max([MAX_ORDER, *matern])
    for order in range(most + 1):
        if profile_derivative(formula, distance, order + 1) is sp.nan:
            return order, True
    return most + 1, False


def _kinks(tree: sp.Expr, power: sp.Expr = sp.S.One) -> Iterator[tuple[sp.Expr, int]]:
    """Each expression at whose zeros the tree may be rough, with the derivatives that survive."""
    survive = max(0, int(sp.ceiling(power)) - 1) if power.is_number else 0
    if isinstance(tree, sp.Abs | sp.sign | sp.Heaviside):
        yield tree.args[0], survive if isinstance(tree, sp.Abs) else 0
    elif isinstance(tree, sp.Max | sp.Min):
        for k, first in enumerate(tree.args):
            for second in tree.args[:k]:
                yield first - second, survive if 0 in (first, second) else 0
    elif isinstance(tree, sp.asin | sp.acos | sp.acosh):
        yield 1 - tree.args[0] ** 2, 0
    elif tree.is_Pow and not tree.exp.is_Integer and not tree.exp.is_negative:
        yield tree.base, int(tree.exp) if tree.exp.is_number else 0
    for part in tree.args:
        yield from _kinks(part, tree.exp if tree.is_Pow and part == tree.base else sp.S.One)
