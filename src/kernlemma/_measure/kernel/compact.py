"""Kernels φ(‖x - z‖) that are constant beyond some radius, as mixtures of known ones."""

import sympy as sp

from ..._base.arithmetic import sign
from .shapes import R
from .signs import evidently_smooth, nonnegative

_MAX_WALK = 12


def bounded_mixture(profile: sp.Expr, dimension: int) -> str | None:
    """Why a profile in r is a mixture of known ones that vanish beyond some radius."""
    pieces = cut_off(profile)
    if pieces is None:
        return None
    near, radius, tail = pieces
    return _compact(near - tail, radius, dimension) if sign(tail) >= 0 else None


def cut_off(profile: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """For a profile with one kink and a constant beyond: the formula before it, its place, that."""
    kinks = profile.atoms(sp.Max, sp.Min)
    if len(kinks) != 1 or profile.has(sp.Abs):
        return None
    (kink,) = kinks
    gap = kink.args[0] - kink.args[1]
    if len(kink.args) != 2 or not gap.is_polynomial(R):
        return None
    terms = sp.Poly(gap, R).terms()
    if len(terms) != 2 or terms[1][0] != (0,) or sign(terms[0][1]) * sign(terms[1][1]) >= 0:
        return None
    radius = (-terms[1][1] / terms[0][1]) ** sp.Rational(1, terms[0][0][0])
    first_is_near = (sign(terms[1][1]) > 0) == isinstance(kink, sp.Max)
    near, far = (profile.xreplace({kink: arg}) for arg in kink.args[:: 1 if first_is_near else -1])
    far = sp.expand(far)
    return (near, radius, far) if far.is_number and far.is_finite else None


def _compact(near: sp.Expr, radius: sp.Expr, dimension: int) -> str | None:
    # Every criterion below is for a profile that reaches 0 without a jump.
    if sp.expand(near.subs(R, radius)) != 0:
        return None
    scale, power = sp.factor(near).as_independent(R, as_Add=False)
    base, nu = power.as_base_exp()
    slope = sp.cancel(base / (radius - R)) if base.is_polynomial(R) else base
    is_power = slope.is_number and nu.is_number and (scale * slope**nu).is_real
    if is_power and sign(2 * nu - dimension - 1) >= 0 and sign(scale * slope**nu) > 0:
        return f"Askey's (1 - r)₊^ν is a kernel in dimension p if 2ν >= p + 1, and ν = {nu}"
    if _mixes_hats(near, radius, dimension // 2):
        return "it is a mixture of self-convolutions of balls (the criterion of Pólya and Gneiting)"
    # Wendland's walk: -φ'(r)/r has in two more dimensions the transform that φ has here.
    lower = sp.cancel(-near.diff(R) / R) if near.is_polynomial(R) else sp.nan
    if lower.is_polynomial(R) and lower.has(R) and (why := _compact(lower, radius, dimension + 2)):
        return f"-φ'(r)/r has the same transform in dimension {dimension + 2}, where {why}"
    return None


def _mixes_hats(near: sp.Expr, radius: sp.Expr, k: int) -> bool:
    """Whether -φ'(√u) is a mixture of the (1 - u/t)₊^k, which settles dimension 2k + 1."""
    if k > _MAX_WALK or not evidently_smooth(near.subs(R, radius * R / (1 + R))):
        return False
    g = -near.diff(R)
    for j in range(k + 1):
        edge = sp.expand(g).subs(R, radius)
        if not edge.is_finite or sign(edge) < 0 or (j < k and sign(edge)):
            return False
        g = sp.factor(-g.diff(R) / R)
    return nonnegative(g, R, radius)
