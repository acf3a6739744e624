"""The kernels that have names, as formulas in the squared distance and the inner product."""

import inspect
from collections.abc import Callable
from typing import Any

import sympy as sp

from .._base.arithmetic import sign
from .._base.errors import InputError, unknown
from .._base.formulas import exact, to_text

DIST2 = sp.Symbol("dist2(x, z)", nonnegative=True)
DOT = sp.Symbol("dot(x, z)", real=True)
DOT_XX = sp.Symbol("dot(x, x)", nonnegative=True)
DOT_ZZ = sp.Symbol("dot(z, z)", nonnegative=True)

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
    order = nu - sp.S.Half
    _require(order in range(MAX_DEGREE), "matern needs nu = 1/2, 3/2, 5/2, ...")
    _require(sign(length) > 0, "matern needs length > 0")
    r = sp.sqrt(2 * nu) * sp.sqrt(DIST2) / length
    terms = (sp.binomial(order, k) / sp.ff(2 * order, k) * (2 * r) ** k for k in range(order + 1))
    return sp.Add(*terms) * sp.exp(-r)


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
