"""Kernels of finite rank, as weighted sums of squares: K(x, z) = Σ weight·f(x)·f(z)."""

from collections import defaultdict
from functools import reduce

import sympy as sp
from sympy.simplify.fu import TR8

from .._base.arithmetic import sign
from .._base.errors import Inconclusive
from .variables import depends_on, swapped

# The coefficient of f(x)·g(z), with f and g both written in x.
Products = dict[tuple[sp.Expr, sp.Expr], sp.Expr]

MAX_PRODUCTS = 50_000
ONE = sp.S.One

_ADDITION = {
    sp.exp: lambda a, b: sp.exp(a) * sp.exp(b),
    sp.cos: lambda a, b: sp.cos(a) * sp.cos(b) - sp.sin(a) * sp.sin(b),
    sp.sin: lambda a, b: sp.sin(a) * sp.cos(b) + sp.cos(a) * sp.sin(b),
    sp.cosh: lambda a, b: sp.cosh(a) * sp.cosh(b) + sp.sinh(a) * sp.sinh(b),
    sp.sinh: lambda a, b: sp.sinh(a) * sp.cosh(b) + sp.cosh(a) * sp.sinh(b),
}


class _Inseparable(Exception):
    """The formula is not seen to be a finite sum of products f(x)·g(z)."""


def separated(formula: sp.Expr) -> Products | None:
    """A formula in coordinates as a sum of products f(x)·g(z), if it is seen to be one."""
    try:
        products = _separated(formula)
        if any(depends_on(wave) == "xz" for wave in formula.atoms(sp.sin, sp.cos)):
            # Powers of sines and cosines are dependent, where multiple angles are not.
            products = _separated(TR8(sp.expand_mul(formula)))
    except _Inseparable:
        return None
    return products


def squares(products: Products) -> list[tuple[sp.Expr, sp.Expr]] | None:
    """Positive weights and their features, by LDLᵀ; None unless the coefficients' matrix is PSD."""
    rows: dict[sp.Expr, dict[sp.Expr, sp.Expr]] = defaultdict(dict)
    for (f, g), coefficient in products.items():
        if sign(coefficient - products.get((g, f), 0)):
            return None
        rows[f][g] = coefficient
    found = []
    for f in sorted(rows, key=sp.default_sort_key):
        row = {g: coefficient for g, coefficient in rows.pop(f).items() if sign(coefficient)}
        if not row:
            continue
        if f not in row or sign(pivot := row.pop(f)) < 0:
            return None
        row = {g: coefficient for g, coefficient in row.items() if g in rows}
        for g, left in row.items():
            del rows[g][f]
            for h, right in row.items():
                rows[g][h] = sp.expand(rows[g].get(h, 0) - left * right / pivot)
        found.append((pivot, f + sp.Add(*(g * entry / pivot for g, entry in row.items()))))
    return found


def _separated(tree: sp.Expr) -> Products:
    points = depends_on(tree)
    if not points:
        return {(ONE, ONE): tree}
    if tree.is_Add:
        total: Products = defaultdict(int)
        for term in tree.args:
            for pair, coefficient in _separated(term).items():
                total[pair] += coefficient
        return total
    if tree.is_Mul:
        return reduce(_product, map(_separated, tree.args))
    if tree.is_Pow and tree.exp.is_Integer and tree.exp > 0:
        return reduce(_product, [_separated(tree.base)] * int(tree.exp))
    if isinstance(tree, sp.Abs) and tree.args[0].is_Mul and points == "xz":
        return reduce(_product, (_separated(abs(factor)) for factor in tree.args[0].args))
    if points != "xz":
        return {(tree, ONE) if points == "x" else (ONE, swapped(tree)): ONE}
    if tree.func in _ADDITION:
        terms = sp.Add.make_args(sp.expand_mul(tree.args[0]))
        sides = sp.sift(terms, depends_on)
        if not sides["xz"]:
            left, right = sp.Add(*sides["x"], *sides[""]), sp.Add(*sides["z"])
            if left != 0 and right != 0:
                return _separated(_ADDITION[tree.func](left, right))
    raise _Inseparable


def _product(left: Products, right: Products) -> Products:
    if len(left) * len(right) > MAX_PRODUCTS:
        raise Inconclusive(f"the kernel's expansion has more than {MAX_PRODUCTS} terms")
    total: Products = defaultdict(int)
    for (f, g), a in left.items():
        for (u, v), b in right.items():
            total[f * u, g * v] += a * b
    return total
