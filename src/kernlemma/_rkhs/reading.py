"""From a kernel's text to its formula."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import sympy as sp

from .._base.arithmetic import sign
from .._base.errors import InputError, unknown
from .._base.formulas import evaluated, exact, expression, symbol
from .families import FAMILIES, member
from .variables import (
    ATOMS,
    DIST2,
    DOT,
    DOT_XX,
    DOT_ZZ,
    X,
    Z,
    coordinate,
    depends_on,
    pulled_back,
    swapped,
)


class Formula(NamedTuple):
    tree: sp.Expr
    known_positive: bool  # by the way that it is put together
    radicands: tuple[sp.Expr, ...] = ()  # what must be >= 0, though SymPy may have cancelled it


def read(source: str | sp.Expr) -> Formula:
    return _Reader().read(source)


def read_map(source: Any) -> sp.Expr:
    """One coordinate of a map, or a model: a formula in the point x alone."""
    tree = read(source if isinstance(source, str) else expression(source)).tree
    if "z" in depends_on(tree):
        raise InputError("a map or a model is a formula in the point x alone")
    return tree.xreplace({X: coordinate("x", 0)})


def tangent_kernel(model: sp.Expr, values: Mapping[sp.Symbol, Any]) -> sp.Expr:
    """Σ ∂f(x)/∂θ · ∂f(z)/∂θ over the parameters θ, at their values."""
    if not values:
        raise InputError("a tangent kernel needs the model's parameters, with their values")
    real = {name: sp.Dummy(real=True) for name in values}
    numbers = {real[name]: sp.S(exact(value)) for name, value in values.items()}
    for name in values.keys() - model.free_symbols:
        raise InputError(f"the model has no parameter {name}")
    others = {name: read_map(name) for name in model.free_symbols - values.keys()}
    model = evaluated(model).xreplace(real | others)
    slopes = [model.diff(name).xreplace(numbers) for name in numbers]
    if any(slope.has(sp.nan, sp.zoo, sp.Derivative) for slope in slopes):
        raise InputError("the model is not differentiable at these values of its parameters")
    return sp.Add(*(slope * swapped(slope) for slope in slopes))


class _Reader:
    """Stands a symbol in for each part that is a kernel by construction."""

    def __init__(self) -> None:
        self._known: dict[sp.Symbol, sp.Expr] = {}

    def read(self, source: str | sp.Expr) -> Formula:
        calls: dict[str, Any] = {name: partial(self._member, name) for name in FAMILIES}
        calls |= {name: partial(_of_points, name) for name in ("dot", "dist", "dist2")}
        calls |= {"pullback": self._pullback, "tangent": self._tangent}
        try:
            return self._resolved(expression(source, calls))
        except InputError as error:
            message = str(error).removeprefix("in the kernel: ")
            raise InputError(f"in the kernel: {message}") from None

    def _resolved(self, typed: sp.Expr) -> Formula:
        names = {found: self._meaning(found) for found in typed.free_symbols}
        roots = [p.base for p in typed.atoms(sp.Pow) if not evaluated(p.exp).is_integer]
        roots += [log.args[0] for log in typed.atoms(sp.log)]
        tree, *radicands = (evaluated(part).xreplace(names) for part in (typed, *roots))
        if tree.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
            raise InputError("the formula has no real value")
        radicands = [radicand.xreplace(self._known) for radicand in radicands]
        doubtful = sorted({g for g in radicands if not g.is_nonnegative}, key=sp.default_sort_key)
        return Formula(tree.xreplace(self._known), self._positive(tree), tuple(doubtful))

    def _meaning(self, found: sp.Symbol) -> sp.Expr:
        if found in self._known or found in ATOMS:
            return found
        name = found.name.lower()
        if name in FAMILIES:
            return self._member(name)
        if not re.fullmatch(r"[xz](_?[1-9][0-9]{0,5})?", name):
            if len(name) < 4:
                raise InputError(f"unknown symbol {found.name!r}: the two points are x and z")
            raise unknown("kernel", found.name, FAMILIES)
        return symbol(name.replace("_", ""))

    def _positive(self, part: sp.Expr) -> bool:
        if part.is_number:
            return sign(part) >= 0
        if part.is_Pow:
            return self._positive(part.base) and bool(part.exp.is_Integer and part.exp > 0)
        if part.is_Add or part.is_Mul or isinstance(part, sp.exp):
            return all(map(self._positive, part.args))
        return part in self._known or part == DOT

    def _stand_in(self, formula: sp.Expr) -> sp.Symbol:
        placeholder = sp.Dummy("kernel", real=True)
        self._known[placeholder] = formula
        return placeholder

    def _member(self, name: str, /, *positional: sp.Expr, **keywords: sp.Expr) -> sp.Symbol:
        return self._stand_in(member(name, *positional, **keywords))

    def _pullback(self, /, *arguments: sp.Expr, **keywords: sp.Expr) -> sp.Expr:
        if keywords or len(arguments) < 2:
            raise InputError("pullback takes a kernel and a map, as in pullback(gaussian(), x1^2)")
        inner = self._resolved(arguments[0])
        formula = pulled_back(inner.tree, [read_map(f) for f in arguments[1:]])
        return self._stand_in(formula) if inner.known_positive else formula

    def _tangent(self, /, *model: sp.Expr, **values: sp.Expr) -> sp.Symbol:
        if len(model) != 1:
            raise InputError("tangent takes a model and values, as in tangent(sin(w*x1), w=2)")
        named = {symbol(name): value for name, value in values.items()}
        return self._stand_in(tangent_kernel(model[0], named))


def _of_points(name: str, /, *points: sp.Expr, **keywords: sp.Expr) -> sp.Expr:
    if keywords or len(points) != 2 or not set(points) <= {X, Z}:
        raise InputError(f"{name} takes the two points, as in {name}(x, z)")
    if name == "dot":
        return {(X, X): DOT_XX, (Z, Z): DOT_ZZ}.get(points, DOT)
    squared = sp.S.Zero if points[0] == points[1] else DIST2
    return squared if name == "dist2" else sp.sqrt(squared)
