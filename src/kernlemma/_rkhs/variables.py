"""What a kernel's formula is written in: the two points' coordinates, distances and products."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import sympy as sp

from .._base.arithmetic import Array, sign
from .._base.errors import InputError
from .formulas import symbol

X, Z = symbol("x"), symbol("z")
DIST2 = sp.Symbol("dist2(x, z)", nonnegative=True)
DOT = sp.Symbol("dot(x, z)", real=True)
DOT_XX = sp.Symbol("dot(x, x)", nonnegative=True)
DOT_ZZ = sp.Symbol("dot(z, z)", nonnegative=True)
ATOMS = (DIST2, DOT, DOT_XX, DOT_ZZ)


class Norm2(sp.Function):
    """‖f(x) - f(z)‖², from the differences fᵢ(x) - fᵢ(z). It is kept whole, as dist2 is."""

    is_real = is_nonnegative = True

    @classmethod
    def eval(cls, *gaps: sp.Expr) -> sp.Expr | None:
        signed = (-gap if gap.could_extract_minus_sign() else gap for gap in gaps if gap != 0)
        tidy = tuple(sorted(signed, key=sp.default_sort_key))
        if all(gap.is_number for gap in tidy):
            return sum_of_squares(*tidy)
        return cls(*tidy, evaluate=False)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return 2 * self.args[argindex - 1]


def sum_of_squares(*gaps: sp.Expr) -> sp.Expr:
    return sp.Add(*(gap**2 for gap in gaps))


def coordinate(letter: str, index: int) -> sp.Symbol:
    """x1, z1, ..., and u1, ... for x1 - z1, which is kept whole so that nothing cancels."""
    return symbol(f"{letter}{index + 1}")


def index_of(name: sp.Symbol) -> int:
    return int(name.name[1:] or 1) - 1


def point(letter: str, dimension: int) -> list[sp.Symbol]:
    return [coordinate(letter, j) for j in range(dimension)]


def value_of(name: sp.Symbol, x: Sequence[Any] | Array, z: Sequence[Any] | Array) -> Any:
    """What a symbol of a kernel's formula stands for, given the coordinates of two points."""
    if name in ATOMS:
        if name == DIST2:
            x = z = [a - b for a, b in zip(x, z, strict=True)]
        left, right = (z if name == DOT_ZZ else x), (x if name == DOT_XX else z)
        first, *rest = (a * b for a, b in zip(left, right, strict=True))
        return sum(rest, first)
    letter, index = name.name[0], index_of(name)
    return x[index] - z[index] if letter == "u" else {"x": x, "z": z}[letter][index]


def at(tree: sp.Expr, x: Sequence[Any], z: Sequence[Any]) -> sp.Expr:
    """The tree at two exact or symbolic points."""
    values = {name: sp.S(value_of(name, x, z)) for name in tree.free_symbols}
    return substituted(tree, values)


def substituted(tree: sp.Expr, values: Mapping[sp.Expr, Any]) -> sp.Expr:
    try:
        return tree.xreplace(values)
    except ValueError:  # SymPy's max and min refuse what is not real
        return sp.nan


def depends_on(tree: sp.Expr) -> str:
    """The points that the tree depends on: "", "x", "z" or "xz"."""
    letters = {DIST2: "xz", DOT: "xz", DOT_XX: "x", DOT_ZZ: "z"}
    found = "".join(letters.get(name, name.name[0]) for name in tree.free_symbols)
    return "".join(letter for letter in "xz" if letter in found)


def swapped(tree: sp.Expr) -> sp.Expr:
    """The tree with x and z exchanged."""
    exchange = {DOT_XX: DOT_ZZ, DOT_ZZ: DOT_XX}
    for name in tree.free_symbols - set(ATOMS):
        exchange[name] = coordinate("z" if name.name[0] == "x" else "x", index_of(name))
    return tree.xreplace(exchange)


def on_diagonal(tree: sp.Expr) -> sp.Expr:
    """The tree at z = x, by substitution alone."""
    merged = {DIST2: sp.S.Zero, DOT: DOT_XX, DOT_ZZ: DOT_XX}
    for name in tree.free_symbols - set(ATOMS):
        merged[name] = sp.S.Zero if name.name[0] == "u" else coordinate("x", index_of(name))
    return substituted(tree, merged)


def distances(formula: sp.Expr) -> list[sp.Expr]:
    """dist2, and then the formula's other squared distances."""
    return [DIST2, *sorted(formula.atoms(Norm2), key=sp.default_sort_key)]


def pulled_back(formula: sp.Expr, maps: Sequence[sp.Expr]) -> sp.Expr:
    """K(f(x), f(z)), for the coordinates of f as formulas in x."""
    formula, others = with_distances(formula, len(maps)), [swapped(f) for f in maps]
    values = {name: value_of(name, maps, others) for name in formula.free_symbols}
    return formula.xreplace(values | {DIST2: Norm2(*(f - swapped(f) for f in maps))})


@cache
def with_distances(formula: sp.Expr, dimension: int) -> sp.Expr:
    """The formula for points with this many coordinates."""
    for name in formula.free_symbols - set(ATOMS):
        if name in (X, Z) and dimension > 1:
            raise InputError(
                f"x and z are points with {dimension} coordinates, not numbers: "
                "use dot(x, z), dist2(x, z), dist(x, z) or x1, z1, ..."
            )
        if index_of(name) >= dimension:
            raise InputError(f"the kernel uses {name}, but the points have dimension {dimension}")
    formula = formula.xreplace({X: coordinate("x", 0), Z: coordinate("z", 0)})
    if formula.free_symbols <= set(ATOMS):
        return formula
    # A distance written out in coordinates needs the same care on the diagonal as dist(x, z).
    gaps = [coordinate("x", j) - coordinate("z", j) for j in range(dimension)]
    for gap in gaps:
        formula = _through_distance(formula, gap)
    formula = formula.subs(sum_of_squares(*gaps), DIST2)
    # SymPy spreads a rational factor over the sum of squares, which hides it from `subs`.
    gathered = formula.xreplace({gaps[0] ** 2: DIST2 - sum_of_squares(*gaps[1:])})
    if not gathered.has(*(gap**2 for gap in gaps)):
        formula = gathered
    for part in sorted(formula.atoms(sp.Abs, sp.Pow), key=sp.default_sort_key):
        formula = _with_distance_named(formula, part)
    return formula.xreplace({Norm2(*gaps): DIST2})


def _through_distance(formula: sp.Expr, gap: sp.Expr) -> sp.Expr:
    """In terms of |xⱼ - zⱼ|, if the formula is even in that gap and needs its limit at 0."""
    pair, step = sorted(gap.free_symbols, key=str), sp.Dummy(positive=True)
    if not formula.has(*pair) or any(named.has(*pair) for named in formula.atoms(Norm2)):
        return formula
    has_kink = any(size.has(*pair) for size in formula.atoms(sp.Abs))
    if not has_kink and not substituted(formula, {pair[0]: pair[1]}).has(sp.nan, sp.zoo):
        return formula
    ahead, behind = (
        formula.xreplace({pair[0]: pair[1] + move}).replace(lambda e: e.is_Add, sp.expand_mul)
        for move in (step, -step)
    )
    if ahead != behind or ahead.has(*pair):
        return formula
    return ahead.xreplace({step: sp.sqrt(Norm2(gap))})


def _with_distance_named(formula: sp.Expr, part: sp.Expr) -> sp.Expr:
    """Name the distance in `part`, if it is |f(x) - f(z)| or a root of a sum of such squares."""
    if isinstance(part, sp.Abs) and _is_gap(part.args[0]):
        distance = Norm2(part.args[0])
        return formula.xreplace({part: sp.sqrt(distance), part.args[0] ** 2: distance})
    if part.is_Pow and not part.exp.is_Integer and part.base.is_Add:
        gaps = []
        for term in part.base.args:
            weight, square = term.as_independent(*term.free_symbols, as_Add=False)
            gap, power = square.as_base_exp()
            if power != 2 or not _is_gap(gap) or sign(weight) <= 0:
                return formula
            gaps.append(sp.sqrt(weight) * gap)
        return formula.subs(part.base, Norm2(*gaps))
    return formula


def _is_gap(tree: sp.Expr) -> bool:
    """Whether the tree is f(x) - f(z)."""
    terms = sp.Add.make_args(sp.expand_mul(tree))
    first = sp.Add(*(term for term in terms if depends_on(term) == "x"))
    return first != 0 and sp.Add(*terms) == sp.expand_mul(first - swapped(first))
