"""From a kernel's text to its formula."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import partial
from typing import Any, NamedTuple

import sympy as sp

from .._base.arithmetic import sign
from .._base.errors import InputError, unknown
from .families import FAMILIES, member
from .formulas import evaluated, exact, expression, parse_relations, symbol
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
    on_diagonal,
    pulled_back,
    swapped,
)

_TOTAL = (sp.exp, sp.sin, sp.cos, sp.tanh, sp.atan, sp.erf, sp.Abs, sp.Heaviside)


class Formula(NamedTuple):
    tree: sp.Expr
    known_positive: bool  # by the way that it is put together
    radicands: tuple[sp.Expr, ...] = ()  # what must be >= 0, though SymPy may have cancelled it


class Fact(NamedTuple):
    """A condition on the point x: the tree is >, >=, = or != 0."""

    tree: sp.Expr
    relation: str


def read_facts(text: str) -> list[Fact]:
    """Conditions on one point, which may be called x or z."""
    reader, facts = _Reader(), []
    try:
        for relation in parse_relations(text, reader.calls):
            sides = relation.args[::-1] if "<" in relation.rel_op else relation.args
            left, right = map(reader.resolved, sides)
            found = [Fact(g, ">=") for g in left.radicands + right.radicands]
            sign_of = relation.rel_op.replace("<", ">").replace("==", "=")
            for g, kind in [*found, Fact(left.tree - right.tree, sign_of)]:
                if depends_on(g) == "xz":
                    raise InputError("it must be about one point, x or z, and then holds for both")
                facts.append(Fact(swapped(g) if depends_on(g) == "z" else g, kind))
    except InputError as error:
        raise InputError(f"in the assumption {text!r}: {error}") from None
    return facts


def read(source: str | sp.Expr) -> Formula:
    return _Reader().read(source)


def pullback(kernel: Formula, maps: Sequence[Any]) -> Formula:
    """K(f(x), f(z)), which has a value where both K and f have."""
    found = [_read_map(f) for f in maps]
    images = [f.tree for f in found]
    radicands = [pulled_back(g, images) for g in kernel.radicands]
    radicands += [g for f in found for g in f.radicands]
    return Formula(pulled_back(kernel.tree, images), kernel.known_positive, tuple(radicands))


def _read_map(source: Any) -> Formula:
    """One coordinate of a map, or a model: a formula in the point x alone."""
    found = read(source if isinstance(source, str) else expression(source))
    if "z" in depends_on(sp.Tuple(found.tree, *found.radicands)):
        raise InputError("a map or a model is a formula in the point x alone")
    return found._replace(tree=found.tree.xreplace({X: coordinate("x", 0)}))


def tangent_kernel(model: sp.Expr, values: Mapping[sp.Symbol, Any]) -> sp.Expr:
    """Σ ∂f(x)/∂θ · ∂f(z)/∂θ over the parameters θ, at their values."""
    if not values:
        raise InputError("a tangent kernel needs the model's parameters, with their values")
    real = {name: sp.Dummy(real=True) for name in values}
    numbers = {real[name]: sp.S(exact(value)) for name, value in values.items()}
    for name in values.keys() - model.free_symbols:
        raise InputError(f"the model has no parameter {name}")
    others = {name: _read_map(name).tree for name in model.free_symbols - values.keys()}
    model = evaluated(model).xreplace(real | others)
    slopes = [model.diff(name).xreplace(numbers) for name in numbers]
    if any(slope.has(sp.nan, sp.zoo, sp.Derivative) for slope in slopes):
        raise InputError("the model is not differentiable at these values of its parameters")
    return sp.Add(*(slope * swapped(slope) for slope in map(_with_steps, slopes)))


def _with_steps(tree: sp.Expr) -> sp.Expr:
    """Each `Piecewise` as a sum of steps, if no piece would then narrow the domain."""

    def summed(cases: sp.Piecewise) -> sp.Expr:
        total, left = sp.S.Zero, sp.S.One
        for piece, condition in cases.args:
            if (step := _indicator(condition)) is None or not all(map(_is_entire, (piece, step))):
                return cases
            total, left = total + left * step * piece, left * (1 - step)
        return total if left == 0 else cases

    return tree.replace(lambda part: isinstance(part, sp.Piecewise), summed)


def _indicator(condition: Any) -> sp.Expr | None:
    if condition is sp.true:
        return sp.S.One
    if isinstance(condition, sp.Gt | sp.Ge | sp.Lt | sp.Le):
        return sp.Heaviside(condition.gts - condition.lts, int("=" in condition.rel_op))
    if not isinstance(condition, sp.And | sp.Or):
        return None
    steps = [step for step in map(_indicator, condition.args) if step is not None]
    if len(steps) < len(condition.args):
        return None
    return sp.Mul(*steps) if isinstance(condition, sp.And) else 1 - sp.Mul(*(1 - s for s in steps))


def _is_entire(tree: sp.Expr) -> bool:
    """Whether it evidently has a real value everywhere."""
    whole = all(p.is_number or (p.exp.is_Integer and p.exp > 0) for p in tree.atoms(sp.Pow))
    return whole and all(isinstance(call, _TOTAL) for call in tree.atoms(sp.Function))


class _Reader:
    """Stands a symbol in for each part that is a named kernel, or is built from one."""

    def __init__(self) -> None:
        self._known: dict[sp.Symbol, Formula] = {}
        self.calls: dict[str, Any] = {name: partial(self._member, name) for name in FAMILIES}
        self.calls |= {name: partial(_of_points, name) for name in ("dot", "dist", "dist2")}
        self.calls |= {"norm": _norm, "pullback": self._pullback, "tangent": self._tangent}

    def read(self, source: str | sp.Expr) -> Formula:
        try:
            return self.resolved(expression(source, self.calls))
        except InputError as error:
            message = str(error).removeprefix("in the kernel: ")
            raise InputError(f"in the kernel: {message}") from None

    def resolved(self, typed: sp.Expr) -> Formula:
        names = {found: self._meaning(found) for found in typed.free_symbols}
        for part in sp.preorder_traversal(typed):
            if part.is_number:
                exact(part)  # refuses what has no real value
        try:
            tree, *radicands = (evaluated(g).xreplace(names) for g in (typed, *_radicands(typed)))
        except ValueError:  # from a max or a min of what is not real
            tree = sp.nan
        if tree.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
            raise InputError("the formula has no real value")
        tree = _with_steps(tree)
        parts = {name: self._known[name] for name in names.values() if name in self._known}
        trees = {name: part.tree for name, part in parts.items()}
        if any(on_diagonal(g.xreplace(trees)) == 0 != g for g in _jumps(tree)):
            raise InputError("a jump at x = z, as in 0^dist(x, z), is not supported")
        radicands = [radicand.xreplace(trees) for radicand in radicands]
        radicands += [g for part in parts.values() for g in part.radicands]
        doubtful = sorted({g for g in radicands if not g.is_nonnegative}, key=sp.default_sort_key)
        return Formula(tree.xreplace(trees), self._positive(tree), tuple(doubtful))

    def _meaning(self, found: sp.Symbol) -> sp.Expr:
        if found in self._known or found in ATOMS:
            return found
        name = found.name.lower()
        if name in FAMILIES:
            return self._member(name)
        if not re.fullmatch(r"[xz](_?[1-9][0-9]{0,5})?", name):
            if get_close_matches(name, FAMILIES):
                raise unknown("kernel", found.name, FAMILIES)
            raise InputError(
                f"unknown symbol {found.name!r}: the two points are x and z, and a parameter must "
                f"be a number; the named kernels are {', '.join(FAMILIES)}"
            )
        return symbol(name.replace("_", ""))

    def _positive(self, part: sp.Expr) -> bool:
        if part.is_number:
            return sign(part) >= 0
        if part.is_Pow:
            return self._positive(part.base) and bool(part.exp.is_Integer and part.exp > 0)
        if part.is_Add or part.is_Mul or isinstance(part, sp.exp):
            return all(map(self._positive, part.args))
        return self._known[part].known_positive if part in self._known else part == DOT

    def _stand_in(self, formula: Formula) -> sp.Symbol:
        placeholder = sp.Dummy("kernel", real=True)
        self._known[placeholder] = formula
        return placeholder

    def _member(self, name: str, /, *positional: sp.Expr, **keywords: sp.Expr) -> sp.Symbol:
        return self._stand_in(Formula(member(name, *positional, **keywords), True))

    def _pullback(self, /, *arguments: sp.Expr, **keywords: sp.Expr) -> sp.Expr:
        if keywords or len(arguments) < 2:
            raise InputError("pullback takes a kernel and a map, as in pullback(gaussian(), x1^2)")
        return self._stand_in(pullback(self.resolved(arguments[0]), arguments[1:]))

    def _tangent(self, /, *model: sp.Expr, **values: sp.Expr) -> sp.Symbol:
        if len(model) != 1:
            raise InputError("tangent takes a model and values, as in tangent(sin(w*x1), w=2)")
        named = {symbol(name): value for name, value in values.items()}
        return self._stand_in(Formula(tangent_kernel(model[0], named), True))


def _radicands(typed: sp.Expr) -> Iterator[sp.Expr]:
    """What must be >= 0 for the formula, as it was typed, to be real."""
    for part in sp.preorder_traversal(typed):
        if isinstance(part, sp.log) or (part.is_Pow and not evaluated(part.exp).is_integer):
            yield part.args[0]
        elif isinstance(part, sp.asin | sp.acos | sp.atanh):
            yield 1 - evaluated(part.args[0]) ** 2
        elif isinstance(part, sp.acosh):
            yield evaluated(part.args[0]) - 1


def _jumps(tree: sp.Expr) -> list[sp.Expr]:
    """What the formula jumps at the zeros of. The value at x = z is taken to be a limit."""
    steps = [step.args[0] for step in tree.atoms(sp.sign, sp.Heaviside)]
    return steps + [power.exp for power in tree.atoms(sp.Pow) if power.base == 0]


def _of_points(name: str, /, *points: sp.Expr, **keywords: sp.Expr) -> sp.Expr:
    if keywords or len(points) != 2 or not set(points) <= {X, Z}:
        raise InputError(f"{name} takes the two points, as in {name}(x, z)")
    if name == "dot":
        return {(X, X): DOT_XX, (Z, Z): DOT_ZZ}.get(points, DOT)
    squared = sp.S.Zero if points[0] == points[1] else DIST2
    return squared if name == "dist2" else sp.sqrt(squared)


def _norm(*points: sp.Expr, **keywords: sp.Expr) -> sp.Expr:
    squares = {X: DOT_XX, Z: DOT_ZZ, X - Z: DIST2, Z - X: DIST2}
    if keywords or len(points) != 1 or evaluated(points[0]) not in squares:
        raise InputError("norm takes x, z or x - z")
    return sp.sqrt(squares[evaluated(points[0])])
