"""A kernel as a formula, and its derivatives, all taken by SymPy."""

import re
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import sympy as sp

from .._base.arithmetic import sign
from .._base.errors import InputError, unknown
from .._base.formulas import evaluated, expression, symbol, to_text
from .families import DIST2, DOT, DOT_XX, DOT_ZZ, FAMILIES, member

# A partial derivative, as the coordinates differentiated: (0, 0, 1) is ∂³/∂x1²∂x2.
Partial = tuple[int, ...]

X, Z = symbol("x"), symbol("z")
ATOMS = (DIST2, DOT, DOT_XX, DOT_ZZ)
_NOT_FINITE = (sp.nan, sp.zoo, sp.oo, -sp.oo, sp.AccumBounds, sp.Limit, sp.DiracDelta)


class Kernel:
    """A kernel, from a name such as `gaussian(gamma=1)` or a formula in the points x and z."""

    def __init__(self, formula: "str | sp.Expr | Kernel") -> None:
        self._formula: sp.Expr
        self._known_positive: bool
        if isinstance(formula, Kernel):
            self.__dict__.update(formula.__dict__)
        elif isinstance(formula, str | sp.Expr):
            self._formula, self._known_positive = _read(formula)
            self._text: str = formula.strip() if isinstance(formula, str) else to_text(formula)
        else:
            raise InputError(f"a kernel is a name or a formula, not {formula!r}")

    def __call__(
        self, x: Any, z: Any, *, dx: Sequence[int] = (), dz: Sequence[int] = ()
    ) -> sp.Expr:
        """K(x, z) as an exact SymPy expression, at numeric or symbolic points.

        `dx` and `dz` list the coordinates to differentiate by, counted from 0. So the tangent
        T_x e_j is the function z ↦ K(x, z, dx=[j]).
        """
        x, z = ([evaluated(expression(c)) for c in coordinates_of(point)] for point in (x, z))
        if len(x) != len(z):
            raise InputError(f"the points have {len(x)} and {len(z)} coordinates")
        dx, dz = (checked_partial(indices, len(x)) for indices in (dx, dz))
        tree = derivative(self._formula, len(x), dx, dz, x == z)
        return tree.xreplace({name: value_of(name, x, z) for name in tree.free_symbols})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kernel) and self._formula == other._formula

    def __hash__(self) -> int:
        return hash(self._formula)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Kernel({self._text!r})"


def coordinates_of(point: Any) -> list[Any]:
    """A point's coordinates; a lone number is a point on the line."""
    is_number = isinstance(point, str) or not hasattr(point, "__len__")
    return [point] if is_number else list(point)


def checked_partial(indices: Sequence[int], dimension: int) -> Partial:
    if not all(index in range(dimension) for index in indices):
        raise InputError(f"a derivative lists coordinates from 0 to {dimension - 1}")
    return tuple(sorted(indices))


def coordinate(letter: str, index: int) -> sp.Symbol:
    """x1, z1, ..., and u1, ... for x1 - z1, which is kept whole so that nothing cancels."""
    return symbol(f"{letter}{index + 1}")


def value_of(name: sp.Symbol, x: Sequence[Any], z: Sequence[Any]) -> Any:
    """What a symbol of a kernel's formula stands for, given the coordinates of two points."""
    if name in ATOMS:
        if name == DIST2:
            x = z = [a - b for a, b in zip(x, z, strict=True)]
        left, right = (z if name == DOT_ZZ else x), (x if name == DOT_XX else z)
        first, *rest = (a * b for a, b in zip(left, right, strict=True))
        return sum(rest, first)
    letter, index = name.name[0], int(name.name[1:]) - 1
    return x[index] - z[index] if letter == "u" else {"x": x, "z": z}[letter][index]


def polynomial_degree(kernel: Kernel, dimension: int) -> int | None:
    """A bound on the degree of the kernel's functions, if they are polynomials."""
    formula = in_dimension(kernel._formula, dimension)
    if not formula.is_polynomial(*formula.free_symbols):
        return None

    def degree(tree: sp.Expr) -> int:
        if tree.is_Symbol or tree.is_number:
            return 2 if tree in (DIST2, DOT_XX) else int(tree == DOT or str(tree)[0] == "x")
        if tree.is_Pow:
            return degree(tree.base) * int(tree.exp)
        return (sum if tree.is_Mul else max)(map(degree, tree.args))

    return degree(formula)


@cache
def in_dimension(formula: sp.Expr, dimension: int) -> sp.Expr:
    """The formula for points with this many coordinates."""
    for name in formula.free_symbols - set(ATOMS):
        if name in (X, Z) and dimension > 1:
            raise InputError(
                f"x and z are points with {dimension} coordinates, not numbers: "
                "use dot(x, z), dist2(x, z), dist(x, z) or x1, z1, ..."
            )
        if int(name.name[1:] or 1) > dimension:
            raise InputError(f"the kernel uses {name}, but the points have dimension {dimension}")
    formula = formula.xreplace({X: coordinate("x", 0), Z: coordinate("z", 0)})
    if formula.free_symbols <= set(ATOMS):
        return formula
    # A distance written out in coordinates needs the same care on the diagonal as dist(x, z).
    gaps = [coordinate("x", j) - coordinate("z", j) for j in range(dimension)]
    if dimension == 1:
        formula = formula.replace(
            lambda part: isinstance(part, sp.Abs) and sp.cancel(part.args[0] / gaps[0]).is_number,
            lambda part: abs(sp.cancel(part.args[0] / gaps[0])) * sp.sqrt(DIST2),
        )
    return formula.subs(sum(gap**2 for gap in gaps), DIST2)


@cache
def derivative(formula: sp.Expr, dimension: int, dx: Partial, dz: Partial, same: bool) -> sp.Expr:
    """∂^dx ∂^dz K, by the chain rule through the atoms; `same` is for x = z."""
    formula = in_dimension(formula, dimension)
    if not same:
        return _differentiate(formula, dx, dz)
    order = len(dx) + len(dz)
    # On the diagonal only the first terms in dist2 count, and they are found as limits.
    terms = [_profile_derivative(formula, k) for k in range((order + 1) // 2 + 1)]
    tree = _differentiate(sum(t * DIST2**k / sp.factorial(k) for k, t in enumerate(terms)), dx, dz)
    merged = {DIST2: sp.S.Zero, DOT: DOT_XX, DOT_ZZ: DOT_XX}
    for j in range(dimension):
        merged |= {coordinate("u", j): sp.S.Zero, coordinate("z", j): coordinate("x", j)}
    tree = sp.nan if any(term.has(*_NOT_FINITE[:-1]) for term in terms) else tree.xreplace(merged)
    if tree.has(*_NOT_FINITE[:-1], sp.DiracDelta(0)) or _has_kink(tree):
        lacks = f"derivative of order {order}" if order else "value"
        raise InputError(f"the kernel is not smooth enough: it has no {lacks} at x = z")
    return tree


def _has_kink(tree: sp.Expr) -> bool:
    return any(delta.args[0] == 0 for delta in tree.atoms(sp.DiracDelta))


@cache
def _profile_derivative(formula: sp.Expr, order: int) -> sp.Expr:
    distance = sp.Dummy(positive=True)
    profile = formula.xreplace({DIST2: distance}).diff(distance, order)
    at_zero = profile.xreplace({distance: sp.S.Zero})
    if not at_zero.has(*_NOT_FINITE):
        return at_zero
    try:
        return sp.limit(profile.xreplace({distance: distance**2}), distance, 0)
    except (NotImplementedError, sp.PoleError):
        return sp.nan


@cache
def _differentiate(formula: sp.Expr, dx: Partial, dz: Partial) -> sp.Expr:
    if not dx and not dz:
        return formula
    inner = _differentiate(formula, dx, dz[:-1]) if dz else _differentiate(formula, dx[:-1], dz)
    x, z, u = (coordinate(letter, (dz or dx)[-1]) for letter in "xzu")
    if dz:
        rates = {z: 1, u: -1, DIST2: -2 * u, DOT: x, DOT_ZZ: 2 * z}
    else:
        rates = {x: 1, u: 1, DIST2: 2 * u, DOT: z, DOT_XX: 2 * x}
    return sp.Add(*(inner.diff(name) * rate for name, rate in rates.items()))


def _of_points(name: str, /, *points: sp.Expr, **keywords: sp.Expr) -> sp.Expr:
    if keywords or len(points) != 2 or not set(points) <= {X, Z}:
        raise InputError(f"{name} takes the two points, as in {name}(x, z)")
    if name == "dot":
        return {(X, X): DOT_XX, (Z, Z): DOT_ZZ}.get(points, DOT)
    squared = sp.S.Zero if points[0] == points[1] else DIST2
    return squared if name == "dist2" else sp.sqrt(squared)


def _read(source: str | sp.Expr) -> tuple[sp.Expr, bool]:
    """The formula, and whether it is positive semidefinite by the way that it is put together."""
    named: dict[sp.Symbol, sp.Expr] = {}

    def stand_in(name: str, /, *positional: sp.Expr, **keywords: sp.Expr) -> sp.Symbol:
        placeholder = sp.Dummy(name, real=True)
        named[placeholder] = member(name, *positional, **keywords)
        return placeholder

    calls = {name: partial(stand_in, name) for name in FAMILIES}
    calls |= {name: partial(_of_points, name) for name in ("dot", "dist", "dist2")}
    try:
        tree = expression(source, calls)
    except InputError as error:
        raise InputError(f"in the kernel: {error}") from None
    for found in tree.free_symbols - named.keys() - set(ATOMS):
        name = (
            found.name.lower().replace("_", "") if found.name[0] in "xzXZ" else found.name.lower()
        )
        if name not in FAMILIES and not re.fullmatch(r"[xz]([1-9][0-9]*)?", name):
            raise unknown("kernel or symbol", found.name, [*FAMILIES, "x1", "z1"])
        tree = tree.xreplace({found: stand_in(name) if name in FAMILIES else symbol(name)})
    tree = evaluated(tree)

    def positive(part: sp.Expr) -> bool:
        if part.is_number:
            return sign(part) >= 0
        if part.is_Pow:
            return positive(part.base) and part.exp.is_Integer and part.exp > 0
        if part.is_Add or part.is_Mul or isinstance(part, sp.exp):
            return all(map(positive, part.args))
        return part in named or part == DOT

    return tree.xreplace(named), bool(positive(tree))
