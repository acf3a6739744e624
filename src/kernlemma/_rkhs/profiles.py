"""A formula as one of its squared distances falls to 0, where it is often 0/0."""

from functools import cache

import sympy as sp

from .families import Matern
from .limits import from_above
from .variables import substituted

NOT_FINITE = (sp.nan, sp.zoo, sp.oo, -sp.oo, sp.AccumBounds, sp.Limit, sp.DiracDelta(0))
_S = sp.Dummy(positive=True)


@cache
def profile_derivative(formula: sp.Expr, distance: sp.Expr, order: int) -> sp.Expr:
    """The derivative by a squared distance, as that falls to 0; NaN if there is none."""
    profile = _differentiated(formula, distance, order)
    value = at_zero(profile, _S)
    jumps = (step.args[0] for step in profile.atoms(sp.sign, sp.Heaviside))
    if not value.has(*NOT_FINITE) and all(at_zero(jump, _S) != 0 for jump in jumps):
        return value
    profile = profile.replace(Matern, Matern.formula)
    if value is sp.zoo or profile.has(sp.besselk):
        return sp.nan
    # A kink at a positive distance plays no part in the limit.
    near = {
        kink: kink.subs(_S, 0)
        for kink in profile.atoms(sp.Heaviside, sp.sign, sp.DiracDelta)
        if at_zero(kink.args[0], _S).is_nonzero
    }
    limit = _limit(profile.xreplace(near))
    return sp.nan if limit.has(*NOT_FINITE) else limit


def at_zero(tree: sp.Expr, s: sp.Symbol) -> sp.Expr:
    """The value at s = 0 by substitution; NaN where that gives 0^0, which need not be the limit."""
    zero = {s: sp.S.Zero}
    if any(substituted(p.exp, zero) == 0 == substituted(p.base, zero) for p in tree.atoms(sp.Pow)):
        return sp.nan
    return substituted(tree, zero)


@cache
def _differentiated(formula: sp.Expr, distance: sp.Expr, order: int) -> sp.Expr:
    if order:
        return _differentiated(formula, distance, order - 1).diff(_S)
    profile = formula.xreplace({distance: _S})
    return profile.replace(lambda part: isinstance(part, sp.Max | sp.Min), _branch)


def _branch(kink: sp.Expr) -> sp.Expr:
    """The argument that a max or a min equals for small s, if its limit singles one out."""
    side = 1 if isinstance(kink, sp.Max) else -1
    for branch in kink.args if kink.has(_S) else ():
        leads = (_limit(side * (branch - other)) for other in kink.args if other != branch)
        if all(lead.is_extended_positive for lead in leads):
            return branch
    return kink


def _limit(tree: sp.Expr) -> sp.Expr:
    tree = tree.xreplace({_S: _S**2})
    if tree.free_symbols == {_S} and tree.is_rational_function(_S):
        tree = sp.cancel(tree)  # which is much quicker than the series that `limit` would take
    if (found := from_above(tree, _S)) is not None:
        return found
    try:
        return sp.limit(tree, _S, 0)
    except (NotImplementedError, sp.PoleError, ValueError, TypeError):
        return sp.nan
