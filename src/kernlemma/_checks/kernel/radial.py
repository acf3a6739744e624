"""Kernels φ(‖x - z‖): completely monotone profiles, and mixtures of profiles with bounded support."""

from fractions import Fraction
from functools import cache

import numpy as np
import sympy as sp
from sympy.simplify.fu import TR8

from ..._base.arithmetic import Balls, sign
from ..._base.evaluator import evaluate
from ..._rkhs.derivatives import profile_derivative
from ..._rkhs.families import Matern, written_out
from .signs import evidently_nonnegative, evidently_nonzero, nonnegative

R, S = sp.Symbol("r", positive=True), sp.Symbol("s", positive=True)  # s = r²

_DEPTH = 5


def is_finite_at_zero(profile: sp.Expr) -> bool:
    return profile_derivative(profile, S, 0) is not sp.nan


@cache
def completely_monotone(f: sp.Expr, depth: int = _DEPTH) -> str | None:
    """Why (-1)ᵏf⁽ᵏ⁾(s) >= 0 for every k and every s > 0, if that can be shown."""
    if f.is_number:
        return "it is a constant >= 0" if sign(f) >= 0 else None
    if isinstance(f, Matern):
        if f.args[1] == 0 and _is_bernstein(f.args[2], depth):
            return "a Matérn profile is a mixture of decaying exponentials"
        return None
    if (f.is_Add or f.is_Mul) and all(completely_monotone(part, 0) for part in f.args):
        return "so is each of its terms" if f.is_Add else "so is each of its factors"
    base, power = f.as_base_exp()
    if base.is_number and sign(base) > 0:
        if has_monotone_slope(-sp.log(base) * power, max(depth - 1, 0)):
            return "it is exp(-g), where g' is completely monotone"
    elif f.is_Pow and power.is_number:
        if power.is_Integer and power > 0 and completely_monotone(base, depth):
            return "it is a power of a completely monotone function"
        if sign(power) < 0 and _is_bernstein(base, depth):
            return "it is a negative power of g > 0, where g' is completely monotone"
        if sign(power) < 0 and _is_multiple_of_root(base, sp.cosh):
            return "cosh(a·√s) is a product of factors 1 + c·s with c > 0"
    if f.is_Mul:
        rest = _tidy(f * sp.Mul(*f.atoms(sp.sinh)) / sp.sqrt(S))
        waves = list(f.atoms(sp.sinh))
        if len(waves) == 1 and _is_multiple_of_root(waves[0], sp.sinh) and not rest.has(sp.sinh):
            if completely_monotone(rest, 0):
                return "sinh(a·√s)/√s is a product of factors 1 + c·s with c > 0"
    return _by_calculus(written_out(f), depth - 1) if depth and _alternates(f) else None


def _by_calculus(f: sp.Expr, depth: int) -> str | None:
    if f.has(sp.Abs, sp.Max, sp.Min, sp.besselk) or not _is_continuous(f):
        return None
    if (tidy := _tidy(f)) != f and (reason := completely_monotone(tidy, 0)):
        return reason
    for a in (1, sp.S.Half):
        if (g := unmixed(f, a)) is not None and completely_monotone(g, min(depth, 1)):
            return (
                f"it is an average of g(u·s) over 0 < u < 1, where g = f + {1 / sp.S(a)}·s·f' is so"
            )
    if completely_monotone(_tidy(-f.diff(S)), depth) and _limit_is_nonnegative(f):
        return "so is minus its derivative, and its limit at infinity is >= 0"
    return None


def unmixed(f: sp.Expr, a: sp.Expr) -> sp.Expr | None:
    """g with f(s) = ∫ g(u·s)·a·u^(a-1) du over 0 < u < 1, where f is 0/0 at 0 and g may not be."""
    if f.as_numer_denom()[1].subs(S, 0) != 0 or f.has(sp.Abs, sp.Max, sp.Min, Matern):
        return None
    if not (_is_continuous(f) and is_finite_at_zero(f)):
        return None
    g = _tidy(TR8(sp.expand(f + S * f.diff(S) / a)))
    return g if _pole(g) < _pole(f) else None


def _pole(f: sp.Expr) -> sp.Expr:
    """The power of r that the formula divides by."""
    below = sp.Mul.make_args(sp.factor_terms(f.subs(S, R**2).as_numer_denom()[1]))
    return sp.Add(*(g.as_base_exp()[1] for g in below if g.as_base_exp()[0] == R))


def has_monotone_slope(g: sp.Expr, depth: int = _DEPTH) -> bool:
    """Whether g is smooth for s > 0, and g' is completely monotone."""
    smooth = not g.has(sp.Abs, sp.Max, sp.Min) and _is_continuous(g)
    return smooth and bool(completely_monotone(_tidy(written_out(g.diff(S))), depth))


def _is_bernstein(g: sp.Expr, depth: int) -> bool:
    return evidently_nonnegative(g) and has_monotone_slope(g, min(depth, 1))


def _is_continuous(f: sp.Expr) -> bool:
    """For s > 0. A derivative would not show the jump in atan(1/(s - 1)), say."""
    poles = [p.base for p in f.atoms(sp.Pow) if not p.exp.is_nonnegative]
    folds = [p.base for p in f.atoms(sp.Pow) if not p.exp.is_integer]
    periodic = f.has(sp.tan, sp.gamma, sp.asin, sp.acos)
    return not periodic and all(map(evidently_nonzero, poles + folds))


def _is_multiple_of_root(tree: sp.Expr, function: type) -> bool:
    if tree.func is not function:
        return False
    rate = tree.args[0] / sp.sqrt(S)
    return bool(rate.is_number) and sign(rate) > 0


def _tidy(f: sp.Expr) -> sp.Expr:
    in_r = f.subs(S, R**2).replace(sp.tanh, lambda a: sp.sinh(a) / sp.cosh(a))
    if in_r.has(sp.sinh) and in_r.has(sp.cosh):
        in_r = sp.expand(in_r).replace(
            lambda e: e.is_Pow and e.exp == 2 and isinstance(e.base, sp.sinh),
            lambda e: sp.cosh(e.base.args[0]) ** 2 - 1,
        )
    # Factoring treats a root of high order as a polynomial of high degree.
    steep = any(max(abs(q.p), q.q) > 100 for q in _exponents(in_r))
    return (sp.factor_terms(in_r) if steep else sp.factor(in_r)).subs(R, sp.sqrt(S))


def _exponents(tree: sp.Expr) -> list[sp.Rational]:
    powers = [p.exp for p in tree.atoms(sp.Pow)] + [e.args[0] for e in tree.atoms(sp.exp)]
    return [term.as_coeff_Mul()[0] for power in powers for term in sp.Add.make_args(power)]


def _alternates(f: sp.Expr) -> bool:
    """False if some differences of f certainly have the wrong sign. It proves nothing."""
    balls = Balls(60)
    with balls.active():
        for step in (Fraction(1, 100), Fraction(3, 2), Fraction(1000)):
            values = evaluate(
                written_out(f), balls, {S: balls.array([step * k for k in range(1, 12)])}
            )
            while np.size(values) > 1:
                if (values < 0).any():
                    return False
                values = -np.diff(values)
    return True


def _limit_is_nonnegative(f: sp.Expr) -> bool:
    limit = sp.limit(f.subs(S, R**2), R, sp.oo)
    if not (limit.is_number and limit.is_finite and limit.is_real) or sign(limit) < 0:
        return False
    balls = Balls(200)
    return not evaluate(f, balls, {S: balls.number(10**30)}) < 0


def bounded_mixture(profile: sp.Expr, dimension: int) -> str | None:
    """Why a profile in r is a mixture of known ones that vanish beyond some radius."""
    pieces = cut_off(profile)
    if pieces is None:
        return None
    near, radius, tail = pieces
    if sign(tail) < 0:
        return None
    return _compact(near - tail, radius, dimension)


def _compact(near: sp.Expr, radius: sp.Expr, dimension: int) -> str | None:
    scale, power = sp.factor(near).as_independent(R, as_Add=False)
    base, nu = power.as_base_exp()
    slope = sp.cancel(base / (radius - R)) if base.is_polynomial(R) else base
    if slope.is_number and nu.is_number and 2 * nu >= dimension + 1:
        if (scale * slope**nu).is_positive:
            return f"Askey's (1 - r)₊^ν is a kernel in dimension p if 2ν >= p + 1, and ν = {nu}"
    if _mixes_hats(near, radius, dimension // 2):
        return "it is a mixture of the self-convolutions of balls (the criterion of Pólya and Gneiting)"
    # Wendland's walk: -φ'(r)/r has in two more dimensions the transform that φ has here.
    lower = sp.cancel(-near.diff(R) / R) if near.is_polynomial(R) else sp.nan
    if lower.is_polynomial(R) and lower.has(R) and (why := _compact(lower, radius, dimension + 2)):
        if lower.subs(R, radius) == 0:
            return f"-φ'(r)/r has the same transform in dimension {dimension + 2}, where {why}"
    return None


def _mixes_hats(near: sp.Expr, radius: sp.Expr, k: int) -> bool:
    """Whether -φ'(√u) is a mixture of the (1 - u/t)₊^k, which settles dimension 2k + 1."""
    if not _is_continuous(near.subs(R, radius * R / (1 + R))) or k > 12:
        return False
    g = -near.diff(R)
    for j in range(k + 1):
        edge = sp.expand(g).subs(R, radius)
        if not edge.is_finite or sign(edge) < 0 or (j < k and sign(edge)):
            return False
        g = sp.factor(-g.diff(R) / R)
    return nonnegative(g, R, radius)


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
