"""Kernels f(‖x - z‖²) in every dimension: those whose profile is completely monotone."""

from fractions import Fraction
from functools import cache

import numpy as np
import sympy as sp
from sympy.simplify.fu import TR8

from ..._base.arithmetic import Balls, sign
from ..._base.evaluator import evaluate
from ..._rkhs.families import Matern, written_out
from ..._rkhs.limits import from_above
from .shapes import R, S
from .signs import evidently_nonnegative, evidently_smooth

_DEPTH = 5


def value_at_zero(profile: sp.Expr) -> sp.Expr | None:
    """The limit as s falls to 0, if it is shown to be finite."""
    limit = from_above(profile.xreplace({S: R**2}), R)
    return None if limit in (sp.oo, -sp.oo) else limit


def is_finite_at_zero(profile: sp.Expr) -> bool:
    return value_at_zero(profile) is not None


def peaks_at_zero(profile: sp.Expr) -> bool:
    """False if |f| certainly exceeds f(0), as no kernel's profile does. It proves nothing."""
    balls, peak = Balls(60), value_at_zero(profile)
    with balls.active():
        places = balls.array([Fraction(3) ** k / 7 for k in range(-8, 12)])
        values = evaluate(written_out(profile), balls, {S: places})
        return not np.any(abs(values) > balls.number(written_out(peak)))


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
    if f.is_Mul and _is_multiple_of_root(divisor := sp.Mul(*f.atoms(sp.sinh)), sp.sinh):
        rest = _tidy(f * divisor / sp.sqrt(S))
        if not rest.has(sp.sinh) and completely_monotone(rest, 0):
            return "sinh(a·√s)/√s is a product of factors 1 + c·s with c > 0"
    return _by_calculus(written_out(f), depth - 1) if depth and _alternates(f) else None


def _by_calculus(f: sp.Expr, depth: int) -> str | None:
    if not evidently_smooth(f):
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
    if f.as_numer_denom()[1].subs(S, 0) != 0 or f.has(Matern):
        return None
    if not (evidently_smooth(f) and is_finite_at_zero(f)):
        return None
    g = _tidy(TR8(sp.expand(f + S * f.diff(S) / a)))
    return g if _pole(g) < _pole(f) else None


def _pole(f: sp.Expr) -> sp.Expr:
    """The power of r that the formula divides by."""
    below = sp.Mul.make_args(sp.factor_terms(f.subs(S, R**2).as_numer_denom()[1]))
    return sp.Add(*(g.as_base_exp()[1] for g in below if g.as_base_exp()[0] == R))


def has_monotone_slope(g: sp.Expr, depth: int = _DEPTH) -> bool:
    """Whether g is smooth for s > 0, and g' is completely monotone."""
    return evidently_smooth(g) and bool(completely_monotone(_tidy(written_out(g.diff(S))), depth))


def _is_bernstein(g: sp.Expr, depth: int) -> bool:
    return evidently_nonnegative(g) and has_monotone_slope(g, min(depth, 1))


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
    limit = from_above(f.xreplace({S: R**-2}), R)
    return evidently_nonnegative(f) if limit is None else limit.is_finite and sign(limit) >= 0
