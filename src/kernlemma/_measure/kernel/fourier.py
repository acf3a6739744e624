"""Bochner's theorem: φ(‖x - z‖) is a kernel just if its Fourier transform is never negative."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache

import numpy as np
import sympy as sp
from flint import arb

from ..._base.arithmetic import Balls, Float64, sign
from ..._base.evaluator import Program
from ..._base.formulas import to_text
from ..._rkhs.families import written_out
from .compact import cut_off
from .shapes import R
from .signs import nonnegative

W = sp.Symbol("w", positive=True)
_RATE = sp.Dummy(positive=True)
_MAX_POWER = 24


@cache
def transform(profile: sp.Expr, dimension: int) -> tuple[sp.Expr, sp.Expr] | None:
    """The profile's constant part, and the transform of the rest at frequencies of length w.

    It is found by differentiating the transforms of exp(-a·r²), exp(-a·r) and 1/(a + r²) by a.
    """
    profile = written_out(profile)
    if profile.has(sp.Max, sp.Min, sp.Abs) or any(
        p.exp.is_number and abs(p.exp) > _MAX_POWER for p in profile.atoms(sp.Pow)
    ):
        return None
    if (in_square := profile.subs(R, sp.sqrt(R))).is_rational_function(R):
        terms = sp.Add.make_args(sp.apart(in_square, R).subs(R, R**2))
    else:
        terms = sp.Add.make_args(sp.expand(profile.rewrite([sp.sin, sp.cos], sp.exp)))
    parts = [_transformed(term, dimension) for term in terms if term.has(R)]
    if None in parts:
        return None
    total = sp.Add(*parts)
    if total.has(sp.I) and total.is_rational_function(W):
        top, bottom = sp.together(total).as_numer_denom()
        total = sp.expand(top * sp.conjugate(bottom)) / sp.expand(bottom * sp.conjugate(bottom))
    constant = sp.Add(*(term for term in terms if not term.has(R)))
    return None if (total + constant).has(sp.I) else (constant, total)


def _transformed(term: sp.Expr, dimension: int) -> sp.Expr | None:
    a, half = _RATE, sp.Rational(dimension, 2)
    weight, rest = term.as_independent(R, as_Add=False)
    decays = [factor for factor in sp.Mul.make_args(rest) if isinstance(factor, sp.exp)]
    base, power = (rest / sp.Mul(*decays)).as_base_exp()
    exponent = sp.expand(-sp.Add(*(decay.args[0] for decay in decays)))
    if not power.is_Integer:
        return None
    if not decays:
        lead = base.coeff(R, 2)
        if lead == 0 or power >= 0 or dimension not in (1, 3):
            return None
        rate, order = sp.expand(base / lead - R**2), -power - 1
        known = (
            sp.pi * sp.exp(-sp.sqrt(a) * W) * (1 / sp.sqrt(a) if dimension == 1 else 2 * sp.pi / W)
        )
        weight *= lead**power / sp.factorial(order)
    elif base not in (R, 1) or power < 0:
        return None
    elif not (rate := sp.expand(exponent / R)).has(R):
        order, top = power if base == R else 0, half + sp.S.Half
        known = 2**dimension * sp.pi ** (top - 1) * sp.gamma(top) * a / (a**2 + W**2) ** top
    else:
        rate, order = sp.expand(exponent / R**2), power / 2 if base == R else 0
        known = (sp.pi / a) ** half * sp.exp(-(W**2) / (4 * a))
    if rate.has(R) or not sp.S(order).is_Integer or sign(sp.re(rate)) <= 0:
        return None
    return weight * (-1) ** order * known.diff(a, order).subs(a, rate)


def is_nonnegative(constant: sp.Expr, spectrum: sp.Expr) -> bool:
    even = spectrum == spectrum.subs(W, -W)
    return sign(constant) >= 0 and nonnegative(
        spectrum.subs(W, sp.sqrt(W)) if even else spectrum, W
    )


def negative_value(profile: sp.Expr, dimension: int, digits: int) -> dict[str, str] | None:
    """A frequency at which the transform is certainly negative, with its value there."""
    balls, pieces = Balls(digits), cut_off(profile)
    values: Iterator[arb]
    if parts := transform(profile, dimension):
        constant, program = parts[0], Program([parts[1]])
        decades = sorted(range(-digits // 4, digits // 4), key=abs)
        frequencies = [
            tenths * Fraction(10) ** (decade - 1)
            for decade in decades
            for tenths in range(10, 100, 2 if abs(decade) < 4 else 45)
        ]
        values = (program(balls, {W: balls.number(w)})[0] for w in frequencies)
    elif pieces:
        near, radius, constant = pieces
        unit = Fraction(f"{float(1 / radius):.1g}")
        frequencies = [unit * k / 4 for k in range(1, 1200)]
        values = _cut_off_transform(near - constant, radius, dimension, frequencies, Balls(60))
    else:
        return None
    if sign(constant) < 0:
        return {"frequency": "0", "point mass of the transform": to_text(constant)}
    for frequency, value in zip(frequencies, values, strict=False):
        if value < 0:
            return {"frequency": str(frequency), "transform": value.str(6)}
    return None


def _cut_off_transform(
    near: sp.Expr, radius: sp.Expr, p: int, frequencies: list[Fraction], balls: Balls
) -> Iterator[arb]:
    """Of a polynomial times (radius - r)^ν, term by term: each is a ₂F₃, by Euler's integral."""
    factors = sp.Mul.make_args(sp.factor_terms(near.subs(R, radius * R)))
    edge, others = sp.sift(factors, lambda f: f.as_base_exp()[0] == 1 - R, binary=True)
    nu, polynomial = sp.Add(*(f.as_base_exp()[1] for f in edge)), sp.Mul(*others)
    if not (polynomial.is_polynomial(R) and nu.is_number and sign(nu) >= 0):
        return
    half = sp.S.Half
    sphere = 2 * (sp.sqrt(sp.pi) * radius) ** p / sp.gamma(p * half)
    terms = []
    for (k,), coefficient in sp.Poly(polynomial, R).terms():
        a, b = p + k, p + k + nu + 1
        weight = sphere * coefficient / sp.rf(nu + 1, a) * sp.factorial(a - 1)
        parameters = [weight, a * half, (a + 1) * half, p * half, b * half, (b + 1) * half]
        terms.append([balls.number(value) for value in parameters])
    for w in frequencies:
        with balls.active():
            argument = -((balls.number(w) * balls.number(radius)) ** 2) / 4
            value = sum(term[0] * argument.hypgeom(term[1:3], term[3:]) for term in terms)
        yield value


def suspect_frequency(profile: sp.Expr, dimension: int, length: Fraction) -> float | None:
    """Where quadrature finds a negative transform for φ times a Gaussian. It certifies nothing."""
    from scipy.special import jv

    profile = written_out(profile)
    program, numbers = Program([profile]), Float64() if profile.has(sp.besselk) else Balls(30)
    nodes, weights = np.polynomial.legendre.leggauss(8)
    frequencies = np.geomspace(0.05, 30, 120)
    width, order, estimates = 6.0, dimension / 2 - 1, []
    end = width * (6 + dimension**0.5)
    for panels in (300, 433):
        edges = end * np.linspace(0, 1, panels + 1) ** 2
        halves = np.diff(edges)[:, None] / 2
        r = (edges[:-1, None] + halves * (1 + nodes)).ravel()
        (values,) = program(numbers, {R: numbers.array([length * Fraction(node) for node in r])})
        with np.errstate(all="ignore"):
            density = np.asarray(values).astype(float) * (halves * weights).ravel()
            density *= np.exp((order + 1) * np.log(r / width) - (r / width) ** 2)
            matter = ~(abs(density) < 1e-16 * abs(density).max())
            terms = jv(order, np.outer(frequencies, r[matter])) * density[matter]
        estimates.append(terms.sum(axis=1))
    error = 1e-9 * abs(terms).sum(axis=1) + 20 * abs(estimates[0] - estimates[1])
    negative = estimates[1] < -error
    # Two neighbours, since two rules can agree at one frequency by chance.
    found = np.flatnonzero(negative[:-1] & negative[1:])
    return float(frequencies[found[0]] / length) if len(found) else None
