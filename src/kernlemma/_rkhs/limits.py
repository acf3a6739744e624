"""Limits that need nothing but continuity and Taylor's theorem, so that a proof may rest on them.

A continuous operation commutes with the limit, in the extended reals. Where that gives 0/0 or the
like, a quotient of functions that are analytic at 0 has the limit of its leading Taylor terms.

>>> r = sp.Symbol("r", positive=True)
>>> from_above(sp.sin(r) / r + sp.atan(1 / r), r)
1 + pi/2
"""

import math
from functools import cache

import sympy as sp

from .._base.arithmetic import sign
from .._base.errors import Undecided, Undefined
from .families import Matern
from .variables import Norm2

ANALYTIC = (sp.exp, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.tanh, sp.atan, sp.asinh, sp.erf, sp.erfc)
_NEAR_ZERO = (sp.asin, sp.acos, sp.atanh, sp.tan)  # analytic on (-1, 1)
_CONTINUOUS = (  # wherever they have a value
    *(sp.Add, sp.Mul, sp.Pow, sp.Abs, sp.Max, sp.Min, sp.log, sp.acosh, sp.gamma, Matern, Norm2),
    *(*ANALYTIC, *_NEAR_ZERO),
)
_JUMPS = (sp.sign, sp.Heaviside, sp.DiracDelta)
_NO_LIMIT = (sp.nan, sp.zoo, sp.AccumBounds, sp.I, sp.Derivative, sp.Subs)
_MAX_ORDER = 24


@cache
def from_above(tree: sp.Expr, r: sp.Symbol) -> sp.Expr | None:
    """The limit as r falls to 0, which may be infinite; None if it is not found.

    Other symbols are taken to have values at which no leading term vanishes.
    """
    if not tree.has(r):
        return tree
    if tree == r:
        return sp.S.Zero
    try:
        value = _by_continuity(tree, r)
        return _by_taylor(tree, r) if value is None else value
    except (Undecided, Undefined, ValueError):  # SymPy's max and min refuse what is not real
        return None


def _by_continuity(tree: sp.Expr, r: sp.Symbol) -> sp.Expr | None:
    if not isinstance(tree, (*_CONTINUOUS, *_JUMPS)):
        return None
    limits = [from_above(part, r) for part in tree.args]
    if None in limits:
        return None
    parts: list[sp.Expr] = [sp.S.Zero if _is_zero(limit) else limit for limit in limits]
    if isinstance(tree, _JUMPS) and not parts[0].is_extended_nonzero:
        return None
    if tree.is_Pow and parts[1] == 0 and (parts[0] == 0 or parts[0].is_infinite):
        return None
    if tree.is_Pow and parts[0] == 0 and not parts[1].is_extended_positive:
        return sp.oo if parts[1].is_extended_negative and tree.base.is_positive else None
    if isinstance(tree, sp.log) and parts[0] == 0:
        return -sp.oo
    value = tree.func(*parts)
    is_plain = value in (sp.oo, -sp.oo) or not value.has(sp.oo, -sp.oo)
    return value if is_plain and not value.has(*_NO_LIMIT) else None


def _by_taylor(tree: sp.Expr, r: sp.Symbol) -> sp.Expr | None:
    powers = (p.exp for p in tree.atoms(sp.Pow) if p.base == r and p.exp.is_Rational)
    if (root := math.lcm(*(power.q for power in powers))) > _MAX_ORDER:
        return None
    top, bottom = tree.xreplace({r: r**root}).as_numer_denom()
    if not (_is_analytic(top, r) and _is_analytic(bottom, r)):
        return None
    for _ in range(_MAX_ORDER):
        above, below = (side.xreplace({r: sp.S.Zero}) for side in (top, bottom))
        if not _is_zero(below):
            return above / below
        if not _is_zero(above):
            return None
        top, bottom = (sp.expand_mul(side.diff(r)) for side in (top, bottom))
    return None


def _is_zero(value: sp.Expr) -> bool:
    if value.has(sp.oo, -sp.oo):
        return False
    return sign(value) == 0 if value.is_number and not value.has(Matern) else sp.expand(value) == 0


def _is_analytic(tree: sp.Expr, r: sp.Symbol) -> bool:
    """Whether the tree has a Taylor series at r = 0."""
    if not tree.has(r) or tree == r:
        return True
    if not (isinstance(tree, _CONTINUOUS) and all(_is_analytic(part, r) for part in tree.args)):
        return False
    if tree.is_Add or tree.is_Mul or isinstance(tree, ANALYTIC):
        return True
    start = tree.args[0].xreplace({r: sp.S.Zero})
    if tree.is_Pow and tree.exp.is_Integer:
        return tree.exp > 0 or not _is_zero(start)
    if tree.is_Pow or isinstance(tree, sp.log):
        return start.is_number and sign(start) > 0
    return isinstance(tree, _NEAR_ZERO) and start.is_number and sign(1 - start**2) > 0
