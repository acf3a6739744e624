"""Small rational matrices of each structure, and members of each class of functions."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from flint import fmpq, fmpq_mat

from .._base.budget import spend
from .._expr.evaluator import Value
from .._expr.matrix_values import Matrix, entries
from .._expr.tree import Expr, make
from .._numbers.reals import Unevaluable

SQUARE = ("symmetric", "psd", "pd", "diagonal", "projection", "skew", "idempotent")
_ENTRIES = (
    (0, 1),
    (0, 1, -1),
    (0, 1, -1, 2, 1),
    (1, 2, -1, 3, -2, 0, -3),
    (1, 2, 3, 4, 5, 7, -1, -4),
)
_SCALES = [
    fmpq(*each) for each in ((1, 2), (1, 3), (1, 4), (1, 10), (1, 100), (2, 1), (3, 1), (10, 1))
]


Pattern: TypeAlias = Callable[[int, int], fmpq]  # the entries of a matrix of any size
PATTERNS: Sequence[Pattern] = (
    lambda i, j: fmpq(1),
    lambda i, j: fmpq(int(i == j)),
    lambda i, j: fmpq(int(j in (0, i)), i + 1),
)


def rows_of(a: fmpq_mat) -> Matrix:
    return tuple(map(tuple, a.tolist()))


def literal(value: Value) -> Expr:
    if isinstance(value, tuple):
        m, n = len(value), len(value[0])
        if m * n > 16 and set(entries(value)) == {1}:
            return make("ones", m, *[n] * (n > 1))
        if m == n > 4 and fmpq_mat(value) == _eye(n, n):
            return make("identity", n)
        return make("entries", len(value[0]), *entries(value))
    return make("add", value)


def _eye(m: int, n: int) -> fmpq_mat:
    return fmpq_mat(m, n, [int(i == j) for i in range(m) for j in range(n)])


def drawn_matrix(rng: random.Random, m: int, n: int, structure: str) -> fmpq_mat:
    """An `orthogonal` one that is not square has orthonormal rows or columns."""
    spend(3 + m * n / 2)
    pool = rng.choice(_ENTRIES)

    def plain(rows: int, columns: int) -> fmpq_mat:
        return fmpq_mat(rows, columns, rng.choices(pool, k=rows * columns))

    def diagonal(values: Sequence[int]) -> fmpq_mat:
        return fmpq_mat(n, n, [values[i] * (i == j) for i in range(n) for j in range(n)])

    if structure == "orthogonal":
        k = max(m, n)
        found = _eye(k, k)
        for v in (plain(k, 1) for _ in range(rng.randint(0, 3))):
            if size := (v.transpose() * v)[0, 0]:
                found -= found * v * v.transpose() * (2 / size)
        return _eye(m, k) * found * _eye(k, n)
    if structure in ("projection", "idempotent"):
        q = drawn_matrix(rng, n, n, "orthogonal") if structure == "projection" else plain(n, n)
        q = q if q.det() else _eye(n, n)
        return q * diagonal(rng.choices((0, 1), k=n)) * q.inv()
    a, kind = plain(m, n), rng.random()
    if structure == "diagonal" or (structure in SQUARE[:3] and kind < 0.25):
        values = rng.choices(pool, k=n)
        found = diagonal(
            [abs(x) or int(structure == "pd") for x in values] if "p" in structure else values
        )
    elif structure in ("psd", "pd"):
        factor = plain(rng.randint(1, n), n)
        found = factor.transpose() * factor
        found += _eye(n, n) * (
            rng.choice([1, 1, *_SCALES]) * (structure == "pd" and not found.det())
        )
    elif structure == "symmetric":
        found = fmpq_mat(n, n, [a[min(i, j), max(i, j)] for i in range(n) for j in range(n)])
    elif structure == "skew":
        found = a - a.transpose()
    else:
        found = plain(m, 1) * plain(1, n) if kind < 0.1 else a
    return found * rng.choice(_SCALES) if rng.random() < 0.3 else found


class Recipe(NamedTuple):
    """A sum over the coordinates of one parabola between -knot and knot, and another outside."""

    shares: Sequence[tuple[fmpq, fmpq, fmpq]]  # of the way from least to most curvature, by piece
    knot: fmpq
    span: fmpq  # of the curvature, where the class sets no upper bound
    tilt: int  # the slope at the centre
    centre: str  # the symbol that is, if any


def drawn_recipe(rng: random.Random, size: int, centres: Sequence[str]) -> Recipe:
    def shares() -> tuple[fmpq, fmpq, fmpq]:
        a, b, c = (rng.choice([fmpq(0), fmpq(1), fmpq(1), fmpq(1, 2)]) for _ in range(3))
        return rng.choice([(a, a, a), (a, b, a), (a, b, c)])

    return Recipe(
        [shares() for _ in range(size)],
        rng.choice([fmpq(1), *_SCALES]),
        fmpq(rng.choice([1, 1, 2, 10, 100])),
        rng.choice([0, 0, 0, 1, -1]),
        rng.choice(["", *centres, *centres]),
    )


@dataclass
class Member:
    """A function with its curvature between two bounds. It notes where it is evaluated."""

    recipe: Recipe
    low: fmpq
    high: fmpq
    centre: Value
    rows: dict[Value, tuple[Value, Value]] = field(default_factory=dict)

    @property
    def curvatures(self) -> list[fmpq]:
        """The least and the greatest that it has."""
        shares = [share for own in self.recipe.shares for share in own]
        return [self.low + (self.high - self.low) * pick(shares) for pick in (min, max)]

    def __call__(self, x: Value) -> Value:
        return self._row(x)[0]

    def gradient(self, x: Value) -> Value:
        return self._row(x)[1]

    def _row(self, x: Value) -> tuple[Value, Value]:
        point, centre = (entries(v) if isinstance(v, tuple) else [v] for v in (x, self.centre))
        if not all(isinstance(t, fmpq) for t in (*point, self.low, self.high)):
            raise Unevaluable("a function of a class is evaluated at rational points only")
        spend(2 * len(point))
        value, slopes, (shares, knot, _, tilt, _) = fmpq(0), [], self.recipe
        for t, c, own in zip(point, centre, shares, strict=True):
            inside = max(-knot, min(knot, t - c))
            beyond = t - c - inside
            a, b = (self.low + (self.high - self.low) * own[k] for k in (1, 2 * (beyond > 0)))
            value += tilt * (t - c) + a * inside * (inside / 2 + beyond) + b * beyond**2 / 2
            slopes.append(tilt + a * inside + b * beyond)
        self.rows[x] = value, tuple((s,) for s in slopes) if isinstance(x, tuple) else slopes[0]
        return self.rows[x]
