"""How many of a kernel's derivatives exist."""

import math
from collections.abc import Iterator
from functools import cache

import sympy as sp

from .derivatives import derivative
from .families import Matern
from .profiles import NOT_FINITE, at_zero, profile_derivative
from .variables import depends_on, distances, on_diagonal, with_distances

# Of a rough profile other than Matérn's, no more orders than these are looked for.
MAX_ORDER = 6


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
    critical += [power.base for power in profile.atoms(sp.Pow) if not power.exp.is_integer]
    arguments = [argument for call in profile.atoms(sp.Function) for argument in call.args]
    matern = [int(node.args[0]) for node in profile.atoms(Matern) if node.has(r)]
    # An even quotient of analytic functions is analytic in r². But r·atan(1/r) has a kink.
    regular = not matern and all(at_zero(g, r) != 0 for g in critical)
    regular &= not any(at_zero(g, r).has(*NOT_FINITE) for g in critical + arguments)
    if regular and sp.expand_mul(profile - profile.xreplace({r: -r})) == 0:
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
