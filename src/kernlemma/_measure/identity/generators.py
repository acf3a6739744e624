"""Normal forms as rational functions in few generators, reduced by the laws between them."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any

import sympy as sp

from ..._base.errors import Undefined
from .ring import Quotient, Ring, atoms_of, multiply, substituted
from .trees import minus, node, replaced, subtrees

_HIGHEST_MULTIPLE = 200


@lru_cache(maxsize=2048)
def factored(tree: sp.Expr) -> tuple[sp.Rational, list[tuple[sp.Expr, int]]]:
    """A constant and irreducible factors, with exponents that are negative in the denominator."""
    ring, quotient = reduced(tree)
    return ring.factors(quotient)


@lru_cache(maxsize=2048)
def reduced(tree: sp.Expr) -> tuple[Ring, Quotient]:
    """A normal form as a quotient in generators, reduced by the laws of roots and of sine."""
    (tree,) = in_generators([tree])
    laws: dict[sp.Expr, tuple[int, sp.Expr]] = {}  # atom -> (k, its k-th power)
    atoms, waiting = {}, atoms_of(tree)
    while waiting:
        atom = waiting.pop()
        if atom not in atoms:
            atoms[atom] = len(list(subtrees(atom)))
            if law := _law(atom):
                laws[atom] = law
                waiting += atoms_of(law[1])
    ring = Ring(sorted(atoms, key=lambda atom: (-atoms[atom], sp.default_sort_key(atom))))
    top, bottom = ring.quotient(tree)
    for index, atom in enumerate(ring.atoms):
        if atom in laws:
            period, value = laws[atom][0], ring.quotient(laws[atom][1])
            below = substituted(bottom, index, value, period)
            if below[0].is_zero():
                raise Undefined("a formula divides by zero at every point")
            top, bottom = multiply(substituted(top, index, value, period), below[::-1])
    return ring, (top, bottom)


def _law(atom: Any) -> tuple[int, sp.Expr] | None:
    if isinstance(atom, sp.sin):
        return 2, 1 - node(sp.cos, *atom.args) ** 2
    if isinstance(atom, sp.Abs):
        return 2, node(sp.Pow, atom.args[0], sp.Integer(2))
    if atom.is_Pow and atom.exp.is_Rational and atom.exp.p == 1:
        return int(atom.exp.q), atom.base
    if atom.is_Pow and atom.base == -1 and atom.exp.is_integer:
        return 2, sp.S.One
    return None


def algebraic_leaves(trees: Sequence[sp.Expr]) -> list[sp.Expr]:
    """The atoms of the trees, and those inside their roots and absolute values, inner first."""
    found: list[sp.Expr] = []
    for atom in atoms_of(*trees):
        if is_radical(atom):
            found += algebraic_leaves(atom.args[:1])
        found.append(atom)
    return list(dict.fromkeys(found))


def is_radical(tree: sp.Expr) -> bool:
    return isinstance(tree, sp.Abs) or bool(tree.is_Pow and tree.exp.is_Rational)


def in_generators(trees: Sequence[sp.Expr]) -> list[sp.Expr]:
    """Write exp(x) and exp(x/2) by one generator, and likewise roots and angles."""
    # Twice, since an angle such as π/4 or atan(x) has roots for its sine and cosine.
    return _in_generators(_in_generators(trees))


def _in_generators(trees: Sequence[sp.Expr]) -> list[sp.Expr]:
    atoms = algebraic_leaves(trees)
    parts = {atom: _multiples(atom) for atom in atoms}
    families: dict[Any, list[sp.Rational]] = {}
    for multiples in parts.values():
        for family, multiple in multiples:
            families.setdefault(family, []).append(multiple)

    def split(family: Any, multiple: sp.Rational) -> tuple[sp.Rational, int]:
        members = [Fraction(int(m.p), int(m.q)) for m in families[family]]
        top = 1 if family[0] is sp.Pow else math.gcd(*(m.numerator for m in members))
        unit = sp.Rational(top, math.lcm(*(m.denominator for m in members)))
        if family == (sp.sin, sp.pi) and 12 % multiple.q == 0:
            return multiple, 1
        if max(map(abs, families[family])) > _HIGHEST_MULTIPLE * unit:
            unit = sp.Rational(1, multiple.q) if family[0] is sp.Pow else abs(multiple)
        return unit, int(multiple / unit)

    changes: dict[sp.Expr, sp.Expr] = {}
    for atom, multiples in parts.items():
        terms = [(family[1], *split(family, multiple)) for family, multiple in multiples]
        if isinstance(atom, sp.sin | sp.cos):
            turns = [turned(*_angle(unit * angle), count) for angle, unit, count in terms]
            changes[atom] = reduce(rotated, turns)[isinstance(atom, sp.sin)]
        elif isinstance(atom, sp.Abs):
            changes[atom] = node(sp.Abs, replaced(atom.args[0], changes))
        elif terms:
            ((base, unit, count),) = terms
            root = atom.is_Pow
            one = node(sp.Pow, replaced(base, changes), unit) if root else sp.exp(unit * base)
            changes[atom] = one if count == 1 else node(sp.Pow, one, sp.Integer(count))
    return [replaced(tree, changes) for tree in trees]


def _multiples(atom: Any) -> list[tuple[tuple[Any, sp.Expr], sp.Rational]]:
    """The families that the atom belongs to, each with its multiple of the family's unit."""
    if atom.is_Pow and atom.exp.is_Rational:
        return [((sp.Pow, atom.base), atom.exp)]
    if isinstance(atom, sp.exp) or atom is sp.E:
        multiple, rest = atom.as_base_exp()[1].as_coeff_Mul()
        return [((sp.exp, rest), multiple)]
    if isinstance(atom, sp.sin | sp.cos):
        terms = (term.as_coeff_Mul() for term in sp.Add.make_args(atom.args[0]))
        return [((sp.sin, rest), multiple) for multiple, rest in terms]
    return []


Rotation = tuple[sp.Expr, sp.Expr]  # a complex number's two parts


def _angle(angle: sp.Expr) -> Rotation:
    return sp.cos(angle), sp.sin(angle)


def rotated(first: Rotation, second: Rotation) -> Rotation:
    (a, b), (c, d) = first, second
    real = minus(node(sp.Mul, a, c), node(sp.Mul, b, d))
    return real, node(sp.Add, node(sp.Mul, a, d), node(sp.Mul, b, c))


def turned(real: sp.Expr, imaginary: sp.Expr, count: int) -> Rotation:
    """A complex number with `count` times this one's angle, and its size to that power."""
    imaginary, count = (imaginary if count > 0 else -imaginary), abs(count)
    terms = [
        node(
            sp.Mul,
            sp.Integer((-1) ** (k // 2) * math.comb(count, k)),
            node(sp.Pow, real, sp.Integer(count - k)),
            node(sp.Pow, imaginary, sp.Integer(k)),
        )
        for k in range(count + 1)
    ]
    if count == 1:
        return real, imaginary
    return node(sp.Add, *terms[::2]), node(sp.Add, *terms[1::2])
