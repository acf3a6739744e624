"""The set Δ₀ of attacks, which is scaled by ε: an l_p ball, or a finite set for each sample."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ..._base.errors import InputError
from ..._rkhs.formulas import exact
from ..._rkhs.points import Point
from ..reading import points, table

MAX_EXPONENT = 100
_FORMS = f'a number from 1 to {MAX_EXPONENT}, "inf" or {{ atoms = [...] }}'


@dataclass(frozen=True)
class FiniteSets:
    """One set that all the samples share, or one for each."""

    sets: tuple[tuple[Point, ...], ...]

    def __hash__(self) -> int:
        # Fractions are slow to hash, and the solvers' cache asks often.
        return hash((len(self.sets), self.sets[0]))

    def of(self, sample: int) -> tuple[Point, ...]:
        return self.sets[sample % len(self.sets)]


def read_attack(value: Any, samples: int, dimension: int) -> Fraction | float | FiniteSets:
    """The ball's exponent, or the finite sets."""
    if isinstance(value, FiniteSets):
        if len(value.sets) in (1, samples) and len(value.sets[0][0]) == dimension:
            return value
        raise InputError("the sets do not suit these samples")
    if isinstance(value, Mapping):
        return FiniteSets((_atoms(value, dimension),))
    if isinstance(value, list | tuple):
        if not all(isinstance(entry, Mapping) for entry in value):
            raise InputError(f"expected {_FORMS}, or a list of one such table for each sample")
        if len(value) != samples:
            raise InputError(f"there are {len(value)} sets for {samples} samples")
        return FiniteSets(tuple(_atoms(entry, dimension) for entry in value))
    if str(value).strip().lower() in ("inf", "infinity", "oo", "∞"):
        return math.inf
    try:
        exponent = exact(value)
    except InputError:
        raise InputError(f"expected {_FORMS}, not {value!r}") from None
    if not isinstance(exponent, Fraction) or not 1 <= exponent <= MAX_EXPONENT:
        raise InputError(f"expected {_FORMS}, not {value}")
    return exponent


def _atoms(value: Mapping[str, Any], dimension: int) -> tuple[Point, ...]:
    atoms = points(table(value, ("atoms",)).get("atoms", ()), dimension)
    if not atoms:
        raise InputError("there are no atoms")
    return tuple(dict.fromkeys(atoms))
