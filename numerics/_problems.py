"""The generated problems that every general claim meets.

A theorem about all kernels and data fails, if at all, on a set of measure zero: where tangents are
dependent, or a slope vanishes at a sample. Random numbers never land there, so each problem is
built from a recipe that says which coincidences to solve for.

Problem k depends on the seed and on k alone. So all claims meet the same problems and share their
fits, and a short hunt still takes each family of kernels in turn.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from random import Random
from typing import Any

import sympy as sp

import kernlemma as kl

Points = tuple[tuple[Fraction, ...], ...]


def features(*formulas: str) -> str:
    """The kernel of these functions of x."""
    return " + ".join(f"({f})*({f.replace('x', 'z')})" for f in formulas)


# Their Taylor coefficients of every order, at distinct points, are independent.
ANALYTIC = (
    *("1/(1 + dist2(x, z))", "gaussian(gamma=1)", "gaussian(gamma=1/2)"),
    *("inverse_multiquadric()", "exp(dot(x, z))"),
)
POLYNOMIAL = ("quadratic()", "polynomial(degree=2)", "polynomial(degree=3)", "1 + linear()")
# The last three have a kink at 0, in the second derivative or just beyond it.
BARELY_SMOOTH = (
    *("matern(nu=5/2)", "matern(nu=7/2)"),
    features("1 + x1*abs(x1)", "x1"),
    features("1 + x1*abs(x1)^(3/2)", "x1"),
    features("1 + x1^2", "x1", "x1^2*abs(x1)", "x1^4"),
)
LABELS = ("as drawn", "equal", "reachable", "flat at a sample", "no residual at a sample")
NOISES = ("axes", "symmetric", "skewed", "degenerate", "many atoms", "continuous")
_COORDINATES = tuple(Fraction(k, 2) for k in (0, 2, -2, 1, -1, 4, 3, -3))  # the simplest first


@dataclass(frozen=True)
class Recipe:
    kernel: str
    x: Points
    numbers: tuple[int, ...]  # the labels, or the coefficients of f̂₀ from which they follow
    labels: str
    noise: str
    atoms: Points  # before they are centred

    def problem(self) -> kl.Problem:
        return kl.Problem(kernel=self.kernel, x=self.x, y=self._labels(), noise=self._noise())

    def _labels(self) -> list[Any]:
        if self.labels in ("as drawn", "equal"):
            return [self.numbers[0 if self.labels == "equal" else i] for i in range(len(self.x))]
        K, a = kl.Kernel(self.kernel), sp.Matrix(self.numbers)
        if self.labels == "no residual at a sample":
            a[0] = 0  # ridge's residual at xᵢ is nλaᵢ, to first order
        if self.labels == "flat at a sample":
            axes = range(len(self.x[0]))
            slopes = sp.Matrix([[K(self.x[0], z, dx=[j]) for z in self.x] for j in axes])
            flat = zip(self.numbers, slopes.nullspace(), strict=False)
            a = sum(((weight or 1) * vector for weight, vector in flat), 0 * a)
        return [a.dot([K(x, z) for z in self.x]) for x in self.x]

    def _noise(self) -> Any:
        if self.noise == "continuous" and self.kernel in POLYNOMIAL:  # exact moments are cheap
            return ("ball", "gaussian", "sphere")[len(self.x) % 3]
        atoms = sp.Matrix(self.atoms)
        rows = {
            "symmetric": atoms[:2, :].col_join(-atoms[:2, :]),
            "skewed": atoms[: atoms.cols + 1, :],
            "degenerate": sp.Matrix([0, 1, 3]) * atoms[0, :],
            "many atoms": atoms,
        }.get(self.noise)
        if rows is None:
            return None
        return {"atoms": (rows - sp.ones(rows.rows) * rows / rows.rows).tolist()}

    def simpler(self) -> Iterator["Recipe"]:
        """Recipes that are one step simpler, the largest steps first."""
        if len(self.x[0]) > 1:
            x, atoms = (tuple(point[:1] for point in points) for points in (self.x, self.atoms))
            yield replace(self, x=x, atoms=atoms)
        for i in reversed(range(len(self.x)) if self.x[1:] else ()):
            yield replace(self, x=_put(self.x, i), numbers=_put(self.numbers, i))
        if self.noise != NOISES[0]:
            yield replace(self, noise=NOISES[0])
        if self.kernel != ANALYTIC[0]:
            yield replace(self, kernel=ANALYTIC[0])
        if self.labels != LABELS[0]:
            yield replace(self, labels=LABELS[0])
        for i, number in enumerate(self.numbers):
            for plain in _before(number, (0, 1)):
                yield replace(self, numbers=_put(self.numbers, i, plain))
        for i, point in enumerate(self.x):
            for j, coordinate in enumerate(point):
                for plain in _before(coordinate, _COORDINATES[:2]):
                    yield replace(self, x=_put(self.x, i, _put(point, j, plain)))


def _put(items: tuple[Any, ...], index: int, *new: Any) -> tuple[Any, ...]:
    return (*items[:index], *new, *items[index + 1 :])


def _before(value: Any, simplest: tuple[Any, ...]) -> tuple[Any, ...]:
    return simplest[: simplest.index(value)] if value in simplest else simplest


@cache
def recipe(seed: int, index: int) -> Recipe:
    draws = Random(f"{seed}/{index}")
    family = (ANALYTIC, BARELY_SMOOTH, POLYNOMIAL)[index % 3]
    kernel = draws.choice(family)
    dimension = 2 if index % 4 == 3 and "x1" not in kernel else 1
    size = max(dimension, draws.choice((1, 2, 2, 3, 3, 4)))
    layout = draws.choice(("apart", "apart", "from 0", "from 0", "on a ray", "repeated"))
    columns = [draws.sample(_COORDINATES, size) for _ in range(dimension)]
    x = list(zip(*columns, strict=True))
    if layout == "from 0":
        x = [tuple(a - b for a, b in zip(point, x[0], strict=True)) for point in x]
    if layout == "on a ray":
        x = [(t,) * dimension for t in columns[0]]
    if layout == "repeated":
        x[-1] = x[0]
    atoms = [draws.sample(range(-3, 5), 4 + 2 * dimension) for _ in range(dimension)]
    return Recipe(
        kernel=kernel,
        x=tuple(x),
        numbers=(draws.choice((1, 2, 3)), *(draws.randint(-3, 3) for _ in x[1:])),
        labels=LABELS[index % len(LABELS)],
        noise=draws.choice(NOISES),
        atoms=tuple(zip(*atoms, strict=True)),
    )
