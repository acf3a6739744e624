"""Bochner's theorem: φ(‖x - z‖) is a kernel just if its Fourier transform is never negative."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache
from typing import Any

import flint
import numpy as np
import sympy as sp
from flint import arb

from ..._base.arithmetic import Balls, Exact, Float64, sign
from ..._base.errors import Inconclusive, Undecided
from ..._base.evaluator import Program
from ..._numbers.refine import MOST_DIGITS, refine
from ..._rkhs.families import written_out
from ..._rkhs.formulas import exact, to_text
from ..._rkhs.kernel import Kernel
from ..._rkhs.variables import DIST2, distances, point, with_distances
from .compact import cut_off
from .domain import Domain
from .shapes import R, S, profile_of
from .signs import evidently_smooth, nonnegative

W = sp.Symbol("w", positive=True)
_RATE = sp.Dummy(positive=True)
_MAX_POWER, _MAX_EDGE_ORDER = 24, 40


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


def whole_space_profile(kernel: Kernel, domain: Domain) -> tuple[sp.Expr, int] | None:
    """A profile in r and its dimension, where Bochner's condition is necessary.

    That is on a whole space: not on part of one, nor on the image of a map such as sin.
    """
    formula = with_distances(kernel._formula, domain.dimension)
    x, z = point("x", domain.dimension), point("z", domain.dimension)
    gaps = {a - b for a, b in zip(x, z, strict=True)}
    spans_space = all(
        set(distance.args) <= gaps and len(set(distance.args)) == len(distance.args)
        for distance in set(distances(formula)) - {DIST2}
    )
    found = profile_of(formula, domain.dimension)
    if found and found[1] and spans_space and not (kernel._radicands or domain.facts):
        return found[0].subs(S, R**2), found[1]
    return None


def refutation(
    profile: sp.Expr, dimension: int, digits: int
) -> tuple[dict[str, str], dict[str, str]] | None:
    """A proof that the transform is negative somewhere, and the witness to show for it."""
    if (found := _evaluable(profile, dimension)) is not None:
        constant, value_at = found
        if sign(constant) < 0:
            witness = {"frequency": "0", "point mass of the transform": to_text(constant)}
            return {"rule": "negative-transform", "frequency": "0"}, witness
        for w in _frequencies(profile, digits):
            with Balls(digits).active():
                if (value := value_at(w)) < 0:
                    proof = {"rule": "negative-transform", "frequency": str(w)}
                    return proof, {"frequency": str(w), "transform": value.str(6)}
    if (decay := _oscillation(profile, dimension)) is not None:
        leading = f"a multiple of cos(a*w + b)/w^({to_text(decay)})"
        return {"rule": "oscillating-transform"}, {"frequency": "w -> oo", "transform": leading}
    return None


def refutes(kernel: Kernel, domain: Domain, proof: Mapping[str, Any]) -> bool:
    """Whether a proof from `refutation` holds."""
    if (radial := whole_space_profile(kernel, domain)) is None:
        return False
    if proof["rule"] == "oscillating-transform":
        return _oscillation(*radial) is not None
    if proof["rule"] != "negative-transform" or (found := _evaluable(*radial)) is None:
        return False
    (constant, value_at), w = found, exact(proof["frequency"])

    def is_negative() -> bool:
        if (value := value_at(w)) < 0 or value >= 0:
            return value < 0
        raise Undecided("the transform's sign is not settled")

    return sign(w) > 0 and refine(is_negative, MOST_DIGITS) if w else sign(constant) < 0


def _frequencies(profile: sp.Expr, digits: int) -> list[Fraction]:
    if pieces := cut_off(profile):
        # The transform oscillates with the period 2π/radius: all of the first ones, then a few.
        far = (round(100 * 1.5**k) + phase for k in range(8) for phase in range(7))
        unit = Fraction(f"{float(1 / pieces[1]):.1g}")
        return [unit * Fraction(k, 4) for k in range(1, 400)] + [unit * w for w in far]
    return [
        tenths * Fraction(10) ** (decade - 1)
        for decade in sorted(range(-digits // 4, digits // 4), key=abs)
        for tenths in range(10, 100, 2 if abs(decade) < 4 else 45)
    ]


def _evaluable(profile: sp.Expr, p: int) -> tuple[sp.Expr, Callable[[Exact], arb]] | None:
    """The profile's constant part, and the rest's transform at the precision that is active."""
    if parts := transform(profile, p):
        program = Program([parts[1]])
        return parts[0], lambda w: program(b := Balls(flint.ctx.dps), {W: b.number(w)})[0]
    if (edge := _at_the_edge(profile)) is None or not edge[0].is_polynomial(R):
        return None
    # Of a polynomial times (1 - r)^ν, term by term: each is a ₂F₃, by Euler's integral.
    polynomial, nu, radius, constant = edge
    half, rows = sp.S.Half, []
    sphere = 2 * (sp.sqrt(sp.pi) * radius) ** p / sp.gamma(p * half)
    for (k,), coefficient in sp.Poly(polynomial, R).terms():
        a, b = p + k, p + k + nu + 1
        weight = sphere * coefficient / sp.rf(nu + 1, a) * sp.factorial(a - 1)
        rows.append(Program([weight, a * half, (a + 1) * half, p * half, b * half, (b + 1) * half]))

    def value_at(w: Exact) -> arb:
        if (size := float(w * radius)) > MOST_DIGITS:
            raise Inconclusive("the frequency is too high")
        balls = Balls(flint.ctx.dps + int(size / 2))  # the series' terms reach e^size
        with balls.active():
            argument = -((balls.number(w) * balls.number(radius)) ** 2) / 4
            terms = (row(balls, {}) for row in rows)
            return sum((t[0] * argument.hypgeom(t[1:3], t[3:]) for t in terms), arb(0))

    return constant, value_at


def _at_the_edge(profile: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr, sp.Expr] | None:
    """g, ν, the radius and c, if the profile at radius·r is c + g(r)·(1 - r)₊^ν with g smooth."""
    if (pieces := cut_off(profile)) is None:
        return None
    near, radius, constant = pieces
    g, nu = sp.S.One, sp.S.Zero
    for factor in sp.Mul.make_args(sp.factor_terms((near - constant).subs(R, radius * R))):
        base, power = factor.as_base_exp()
        if base.is_polynomial(R) and power.is_number and base.subs(R, 1) == 0:
            factor, nu = sp.cancel(base / (1 - R)) ** power, nu + power
        g *= factor
    is_smooth = evidently_smooth(g.subs(R, sp.Dummy(nonnegative=True)))
    return (g, nu, radius, constant) if is_smooth and sign(nu) >= 0 else None


def _oscillation(profile: sp.Expr, p: int) -> sp.Expr | None:
    """The power of 1/w at which the transform ends up oscillating about 0, if it does.

    As w grows, a zero of order ν at the radius gives a wave of size w^-(ν + (p + 1)/2), and an odd
    power r^k at 0 gives a multiple of w^-(p + k). Nothing else contributes (Erdélyi, "Asymptotic
    Expansions", 2.8). So the wave wins if no odd k is at most ν - (p - 1)/2.
    """
    if (edge := _at_the_edge(profile)) is None:
        return None
    g, nu = edge[:2]
    whole = g * (1 - R) ** nu
    while sign(nu - _MAX_EDGE_ORDER) <= 0 and not sign(g.subs(R, 1)):
        g, nu = g.diff(R), nu + 1
    if sign(nu - _MAX_EDGE_ORDER) > 0:
        return None
    for k in range(1, _MAX_EDGE_ORDER + 1, 2):
        if sign(2 * (nu - k) - (p - 1)) >= 0 and sign(whole.diff(R, k).subs(R, 0)):
            return None
    return nu + sp.Rational(p + 1, 2)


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
