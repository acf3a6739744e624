"""The noise Δ₀ that augmentation scales by ε."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import prod
from typing import Any

from .._base.arithmetic import Exact, sign
from .._base.errors import InputError, unknown
from .._rkhs.formulas import exact
from .._rkhs.points import Point
from .._rkhs.quadrature import SHAPES, moment
from .reading import listed, points, table


@dataclass(frozen=True)
class Noise:
    """Weighted atoms, or else the continuous law that `shape` names."""

    dimension: int
    atoms: tuple[Point, ...] = ()
    weights: tuple[Exact, ...] = ()
    shape: str | None = None

    def moment(self, coordinates: Sequence[int]) -> Exact:
        """The mean of the product of the listed coordinates, counted from 0."""
        if self.shape:
            return moment(self.shape, self.dimension, coordinates)
        pairs = zip(self.atoms, self.weights, strict=True)
        return exact(sum(weight * prod(atom[j] for j in coordinates) for atom, weight in pairs))


def axes(dimension: int) -> Noise:
    """±e_j, with equal weights."""
    zero = (Fraction(0),) * dimension
    atoms = tuple(
        (*zero[:j], Fraction(side), *zero[j + 1 :]) for j in range(dimension) for side in (1, -1)
    )
    return Noise(dimension, atoms, (Fraction(1, len(atoms)),) * len(atoms))


def read_noise(value: Any, dimension: int) -> Noise:
    if isinstance(value, Noise):
        if value.dimension != dimension:
            raise InputError(f"it has dimension {value.dimension}, but x has {dimension}")
        return value
    if isinstance(value, str):
        if value.strip().lower() not in SHAPES:
            raise unknown("law", value, SHAPES)
        return Noise(dimension, shape=value.strip().lower())
    if not isinstance(value, Mapping):
        raise InputError(f"expected {{ atoms = [...], weights = [...] }} or one of {SHAPES}")
    given = table(value, ("atoms", "weights"))
    atoms = points(given.get("atoms", ()), dimension)
    if not atoms:
        raise InputError("there are no atoms")
    weights = [
        exact(w) for w in listed(given.get("weights", [Fraction(1, len(atoms))] * len(atoms)))
    ]
    if len(weights) != len(atoms):
        raise InputError(f"there are {len(atoms)} atoms but {len(weights)} weights")
    if any(sign(weight) < 0 for weight in weights):
        raise InputError("a weight is negative")
    if sign(sum(weights, Fraction(-1))):
        raise InputError(f'the weights sum to {sum(weights)}, not 1 (a third is written "1/3")')
    kept = [k for k, weight in enumerate(weights) if sign(weight)]
    return Noise(dimension, tuple(atoms[k] for k in kept), tuple(weights[k] for k in kept))
