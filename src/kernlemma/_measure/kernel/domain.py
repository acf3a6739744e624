"""The points that a kernel is asked about: those of ℝ^p that meet the user's assumptions."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial, reduce
from itertools import compress, pairwise

import numpy as np
import sympy as sp

from ..._base.arithmetic import Array, Balls, Exact, sign
from ..._base.errors import InputError, Undecided
from ..._base.evaluator import Program
from ..._rkhs.families import written_out
from ..._rkhs.formulas import exact
from ..._rkhs.points import Coordinates
from ..._rkhs.reading import Fact, read_facts
from ..._rkhs.variables import ATOMS, DOT_XX, at, coordinate, index_of, point, with_distances

Row = list[Exact]

_SIGNS = {">": {1}, ">=": {0, 1}, "=": {0}, "!=": {-1, 1}}
_CANDIDATES = 600


class Domain:
    def __init__(self, assume: Sequence[str], dimension: int) -> None:
        self.assume, self.dimension = tuple(assume), dimension
        facts = (fact for text in assume for fact in read_facts(text))
        self.facts = tuple(
            Fact(written_out(with_distances(g, dimension)), relation) for g, relation in facts
        )
        names = set().union(*(fact.tree.free_symbols for fact in self.facts))
        # How many coordinates are needed to move about in it; further ones are 0.
        self.width = 1 + max(map(index_of, names - set(ATOMS)), default=-1)
        equations = [g for g, relation in self.facts if relation == "="]
        self._charts = [chart for g in equations if (chart := _chart(g, dimension))]

    def contains(self, points: Coordinates, about: sp.Symbol | None = None) -> Array:
        """Which of the points certainly meet every assumption, or those about one coordinate."""
        balls, every = Balls(40), np.arange(points.table.shape[1])
        inside = np.ones(len(every), dtype=bool)
        for g, relation in self.facts:
            if about is not None and g.free_symbols != {about}:
                continue
            values = np.broadcast_to(points.run(Program([g]), balls, every, every)[0], len(every))
            for k in np.flatnonzero(inside).tolist():
                side = (values[k] > 0) - (values[k] < 0)
                if not side and values[k].is_finite():
                    side = _exact_sign(g, points.exact(k))
                inside[k] = values[k].is_finite() and side in _SIGNS[relation]
        return inside

    def inside(self, points: Coordinates) -> Coordinates:
        """The points that lie in the domain, once moved to meet the equations that allow it."""
        if self._charts:
            rows = (self._moved(points.exact(k)) for k in range(points.table.shape[1]))
            points = Coordinates.exactly(list(dict.fromkeys(rows)))
        return points.take(self.contains(points)) if self.facts else points

    def _moved(self, x: Sequence[Exact]) -> tuple[Exact, ...]:
        return tuple(reduce(lambda row, chart: chart(row), self._charts, list(x)))

    def examples(self, width: int) -> list[tuple[Fraction, ...]]:
        """Points that `inside` keeps, from among those at and around the assumptions' constants."""
        if not self.facts:
            return []
        numbers = (q for g, _ in self.facts for q in g.atoms(sp.Rational, sp.NumberSymbol))
        sizes = {Fraction(f"{float(q):.15g}") for q in numbers if 1e-300 < abs(q) < 1e300}
        sizes |= {Fraction(f"{abs(float(s)) ** 0.5:.2g}") for s in sizes} | {Fraction(1)}
        marks = sorted({Fraction(0), *(side * s for s in sizes for side in (1, -1, 3, -3))})
        values = [a + (b - a) * Fraction(k, 4) for a, b in pairwise(marks) for k in range(4)]
        values.sort(key=lambda value: (value.denominator, abs(value), value < 0))
        rows = [(value,) * width for value in values]
        diagonal, rng = Coordinates.exactly(rows), np.random.default_rng(0)
        allowed = ([*compress(values, self.contains(diagonal, x))] for x in point("x", width))
        columns = (rng.choice(np.array(some or values), _CANDIDATES) for some in allowed)
        rows = list(dict.fromkeys([*rows, *zip(*columns, strict=True)]))
        kept = self.contains(Coordinates.exactly([self._moved(row) for row in rows]))
        return list(compress(rows, kept))


def _exact_sign(g: sp.Expr, x: Sequence[Exact]) -> int | None:
    try:
        return sign(exact(at(g, x, x)))
    except (Undecided, InputError):
        return None


def radius(g: sp.Expr) -> sp.Expr | None:
    """Of the sphere that g = 0 describes, if it is seen to be one."""
    r = sp.Dummy(positive=True)
    constant, rest = g.xreplace({DOT_XX: r**2}).as_independent(r, as_Add=True)
    weight, power = rest.as_coeff_exponent(r)
    if constant.is_number and weight.is_number and power in (1, 2) and sign(constant * weight) < 0:
        return (-constant / weight) ** (1 / power)
    return None


def _chart(g: sp.Expr, dimension: int) -> Callable[[Row], Row] | None:
    """A map into the surface g = 0, if that is a sphere or the graph of a polynomial."""
    if (length := radius(g)) is not None:
        return partial(_on_sphere, exact(length), dimension)
    if g.has(*ATOMS) or not g.is_polynomial():
        return None
    for index in sorted(map(index_of, g.free_symbols), reverse=True):
        name = coordinate("x", index)
        if (slope := g.diff(name)).is_number:
            return partial(_on_graph, index, name - sp.expand(g / slope))
    return None


def _on_graph(index: int, height: sp.Expr, u: Row) -> Row:
    return [*u[:index], exact(at(height, u, u)), *u[index + 1 :]]


def _on_sphere(length: Exact, dimension: int, u: Row) -> Row:
    """By stereographic projection, which keeps rational points rational."""
    if dimension == 1:
        return [length if sign(u[0]) >= 0 else -length]
    u = u[: dimension - 1]
    square = sum((c * c for c in u), Fraction(0))
    return [exact(length * c / (1 + square)) for c in (1 - square, *(2 * c for c in u))]
