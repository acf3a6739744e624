"""The kernels that have names, as formulas in the squared distance and the inner product."""

import inspect
from collections.abc import Callable
from typing import Any

import sympy as sp

from .._base.arithmetic import sign
from .._base.errors import InputError, unknown
from .formulas import exact, to_text
from .variables import DIST2, DOT, Norm2, sum_of_squares

MAX_DEGREE = 100


def gaussian(gamma: Any = 1) -> sp.Expr:
    _require(sign(gamma) > 0, "gaussian needs gamma > 0")
    return sp.exp(-gamma * DIST2)


def quadratic(a1: Any = 1, a2: Any = 1) -> sp.Expr:
    return a1**2 * DOT + a2**2 * DOT**2


def linear() -> sp.Expr:
    return DOT


def polynomial(degree: Any = 3, alpha: Any = 1, c: Any = 1) -> sp.Expr:
    _require(degree in range(MAX_DEGREE + 1), f"polynomial needs a degree from 0 to {MAX_DEGREE}")
    _require(sign(alpha) > 0 and sign(c) >= 0, "polynomial needs alpha > 0 and c >= 0")
    return (alpha * DOT + c) ** degree


def inverse_multiquadric(c: Any = 1, alpha: Any = sp.S.Half) -> sp.Expr:
    _require(sign(c) != 0 and sign(alpha) > 0, "inverse_multiquadric needs c != 0 and alpha > 0")
    return (c**2 + DIST2) ** -alpha


def matern(nu: Any = 5 * sp.S.Half, length: Any = 1) -> sp.Expr:
    _require(sign(nu) > 0 and sign(nu - MAX_DEGREE) <= 0, f"matern needs 0 < nu <= {MAX_DEGREE}")
    _require(sign(length) > 0, "matern needs length > 0")
    return Matern(nu, 0, 2 * nu * DIST2 / length**2)


class Matern(sp.Function):
    """The k-th derivative by s = r² of 2^(1-ν)·r^ν·K_ν(r)/Γ(ν), with the arguments ν, k and s."""

    is_real = True

    @classmethod
    def eval(cls, nu: sp.Expr, k: sp.Integer, s: sp.Expr) -> sp.Expr | None:
        if s != 0:
            return None
        return 1 / ((-4) ** k * sp.ff(nu - 1, k)) if sign(nu - k) > 0 else sp.zoo

    def fdiff(self, argindex: int = 3) -> sp.Expr:
        nu, k, s = self.args
        return Matern(nu, k + 1, s)

    @staticmethod
    def formula(nu: sp.Expr, k: sp.Integer, s: sp.Expr) -> sp.Expr:
        """The same for s > 0, by d/ds r^a·K_a(r) = -r^(a-1)·K_(a-1)(r)/2."""
        a, r = nu - k, sp.sqrt(s)
        scale, n = 2 ** (1 - nu) / ((-2) ** k * sp.gamma(nu)), abs(a) - sp.S.Half
        if not n.is_Integer:
            return scale * r**a * sp.besselk(abs(a), r)
        scale *= sp.sqrt(sp.pi / 2)
        weights = (scale * sp.binomial(n, j) * sp.rf(n + 1, j) / 2**j for j in range(n + 1))
        return sp.Add(*(w * r ** (a - sp.S.Half - j) for j, w in enumerate(weights))) * sp.exp(-r)


def written_out(tree: sp.Expr) -> sp.Expr:
    """The tree in SymPy's own functions."""
    return tree.replace(Matern, Matern.formula).replace(Norm2, sum_of_squares)


FAMILIES: dict[str, Callable[..., sp.Expr]] = {
    family.__name__: family
    for family in (gaussian, quadratic, linear, polynomial, inverse_multiquadric, matern)
}


def member(name: str, /, *positional: sp.Expr, **named: sp.Expr) -> sp.Expr:
    """The formula of a named kernel, with its parameters checked."""
    parameters = inspect.signature(FAMILIES[name]).parameters
    given = dict(zip(parameters, positional, strict=False))
    if len(positional) > len(parameters) or given.keys() & named.keys():
        raise InputError(f"{name} has the parameters ({', '.join(parameters)})")
    for key, value in (given | named).items():
        if key not in parameters:
            raise unknown(f"parameter of {name}:", key, parameters)
        _require(not value.free_symbols, f"{name} needs a number for {key}, not {to_text(value)}")
        given[key] = sp.S(exact(value))
    return sp.S(FAMILIES[name](**given))


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise InputError(message)
