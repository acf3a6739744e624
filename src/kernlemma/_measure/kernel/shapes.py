"""What the rules recognise in a formula: a radial profile, a finite rank, a pair f(x) and f(z)."""

from collections.abc import Sequence

import sympy as sp

from ..._base.arithmetic import sign
from ..._base.errors import Inconclusive
from ..._rkhs.families import Matern, written_out
from ..._rkhs.features import Products, separated, squares
from ..._rkhs.formulas import to_text
from ..._rkhs.reading import Fact
from ..._rkhs.variables import (
    DIST2,
    DOT,
    DOT_XX,
    Norm2,
    at,
    depends_on,
    distances,
    on_diagonal,
    point,
    sum_of_squares,
    swapped,
)
from .signs import evidently_smooth, follows_from

R, S = sp.Symbol("r", positive=True), sp.Symbol("s", positive=True)  # s = r²


def profile_of(tree: sp.Expr, dimension: int | None) -> tuple[sp.Expr, int | None] | None:
    """The tree as a function of one squared distance s, and the dimension that this is taken in."""
    for distance in distances(tree):
        if (profile := tree.xreplace({distance: S})).free_symbols <= {S}:
            return profile, len(distance.args) or dimension
    if dimension != 1:
        return None
    z = point("z", 1)
    ahead, behind = (
        at(tree, [z[0] + move], z)
        .replace(Norm2, sum_of_squares)
        .replace(lambda part: part.is_Add, sp.expand_mul)
        for move in (R, -R)
    )
    return (ahead.subs(R, sp.sqrt(S)), 1) if ahead == behind and not ahead.has(*z) else None


def shown(tree: sp.Expr) -> str:
    return to_text(written_out(tree).xreplace({sp.sqrt(DIST2): sp.Symbol("dist(x, z)")}))


def as_products(tree: sp.Expr, dimension: int | None) -> Products | None:
    """The tree as a finite sum of products f(x)·g(z), if it is seen to be one."""
    if dimension is None or tree.has(Matern):
        return None
    tree = written_out(at(tree, point("x", dimension), point("z", dimension)))
    for size in tree.atoms(sp.Abs):
        plus, minus = (tree.xreplace({size: side * size.args[0]}) for side in (1, -1))
        tree = plus if plus == minus else tree
    try:
        return separated(tree)
    except Inconclusive:
        return None


def rank(tree: sp.Expr, dimension: int | None, centred: bool = False) -> int | None:
    """The number of squares that the tree is a sum of; if `centred`, apart from g(x) + g(z)."""
    products = as_products(tree, dimension)
    if not products or any(sign(c - products.get(fg[::-1], 0)) for fg, c in products.items()):
        return None
    found = squares({fg: c for fg, c in products.items() if not (centred and 1 in fg)})
    return None if found is None else len(found)


def is_nonnegative_constant_at_origin(tree: sp.Expr, dimension: int | None) -> bool:
    """Whether K(x, 0) is one number >= 0, with the origin in the domain of each part of K."""
    origin = dict.fromkeys(tree.free_symbols, sp.S.Zero)
    z = {name: zero for name, zero in origin.items() if depends_on(name) == "z"}
    edge = tree.xreplace({DIST2: DOT_XX, DOT: sp.S.Zero} | z).replace(Norm2, sum_of_squares)
    if dimension and not edge.free_symbols <= {DOT_XX}:
        edge = at(edge, point("x", dimension), [0] * dimension)
    edge = sp.expand(edge)
    if not (edge.is_number and edge.is_real and sign(edge) >= 0):
        return False
    return all(part.xreplace(origin).is_real for part in sp.preorder_traversal(tree))


def is_smooth_from_zero(tree: sp.Expr) -> bool:
    """Whether f(t), for t = dot(x, z), is smooth between 0 and each t at which it has a value."""
    if tree.has(sp.asin(DOT), sp.acos(DOT), sp.atanh(DOT)):
        return evidently_smooth(tree.subs(DOT, (R - 1) / (R + 1)))
    return evidently_smooth(tree)


def factors(product: sp.Expr) -> list[sp.Expr]:
    """The factors in both points, after the product of all the others."""
    sides = sp.sift(product.args, lambda factor: depends_on(factor) == "xz")
    return [sp.Mul(*sides[False]), *sides[True]]


def is_rank_one(tree: sp.Expr) -> bool:
    sides = sp.sift(sp.Mul.make_args(tree), depends_on)
    if sides["xz"] or not sides["x"]:
        return False
    left, right = sp.Mul(*sides["x"]), swapped(sp.Mul(*sides["z"]))
    weight = sp.Mul(*sides[""]) * (1 if left == right else sp.cancel(left / right))
    return bool(weight.is_number) and sign(weight) >= 0


def is_pair(tree: sp.Expr) -> bool:
    """Whether the arguments are f(x) and f(z)."""
    first, *rest = tree.args
    return depends_on(first) in ("x", "z") and rest == [swapped(first)]


def is_positive(psi: sp.Expr, facts: Sequence[Fact], by_domain: bool = False) -> bool:
    """For ψ of negative type, 2ψ(x, z) >= ψ(x, x) + ψ(z, z), so the diagonal decides.

    Under a root or a logarithm, ψ >= 0 wherever the formula is defined.
    """
    diagonal = on_diagonal(psi)
    if diagonal.has(sp.nan, sp.zoo) or sp.expand(diagonal) == 0:
        return False
    return by_domain or follows_from(facts, diagonal)
