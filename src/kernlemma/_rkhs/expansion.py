"""A function in the RKHS at one working precision: coefficients over atoms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import mpmath
import numpy as np

from .._base.accuracy import Reading
from .._base.arithmetic import Arithmetic, Array, Mpmath
from .gram import Atom, gram
from .kernel import Kernel


@dataclass(frozen=True, eq=False)
class Expansion:
    """Σ coefficient·atom. Use it while its arithmetic is active."""

    kernel: Kernel
    arithmetic: Arithmetic
    atoms: tuple[Atom, ...]
    coefficients: Array
    error: Any = 0  # the RKHS distance to the function meant, apart from round-off
    rigorous: bool = True  # False if `error`, or a rank that was used, is only an estimate
    square: Any = None  # the squared norm, where the solve gave it for nothing

    def with_error(self, error: Any, rigorous: bool) -> "Expansion":
        return replace(self, error=self.error + error, rigorous=self.rigorous and rigorous)

    def __add__(self, other: "Expansion") -> "Expansion":
        terms = dict(zip(self.atoms, self.coefficients, strict=True))
        for atom, coefficient in zip(other.atoms, other.coefficients, strict=True):
            terms[atom] = terms.get(atom, 0) + coefficient
        coefficients: Array = np.array(list(terms.values()), dtype=self.arithmetic.dtype)
        total = replace(self, atoms=tuple(terms), coefficients=coefficients, square=None)
        return total.with_error(other.error, other.rigorous)

    def scaled(self, factor: Any) -> "Expansion":
        coefficients = np.multiply(self.coefficients, factor)
        return replace(self, coefficients=coefficients, error=self.error * abs(factor), square=None)

    def values(self, atoms: Sequence[Atom]) -> Array:
        """The function's values, or derivatives, at the atoms."""
        return self._summed(self._products(atoms))

    def _products(self, atoms: Sequence[Atom]) -> Array:
        if not atoms or not self.atoms:
            return np.empty((len(atoms), 0))
        return gram(self.kernel, self.arithmetic, atoms, self.atoms)

    def _summed(self, products: Array) -> Array:
        if not products.size:
            return self.arithmetic.array([0] * len(products))
        return self.arithmetic.matmul(products, self.coefficients[:, None])[:, 0]

    def inner(self, other: "Expansion") -> Any:
        return sum(other.coefficients * self.values(other.atoms), self.arithmetic.number(0))

    def norm(self) -> Any:
        return self._root(self.inner(self) if self.square is None else self.square)

    def norm_reading(self) -> Reading:
        """The norm, with `error` and with what its largest term can hide on mpmath."""
        norm, hidden = self.norm(), 0
        if isinstance(self.arithmetic, Mpmath) and self.atoms:
            squares = self._products(self.atoms).diagonal() * self.coefficients**2
            hidden = mpmath.eps * max(map(abs, squares))
        return norm, self.error + (hidden and hidden / (norm + mpmath.sqrt(hidden)))

    def readings(self, atoms: Sequence[Atom]) -> list[Reading]:
        """The values, each with the share of `error` that Cauchy-Schwarz allows it."""
        products = self._products(atoms)
        values, errors = self._summed(products), self._rounding(products)
        for i, atom in enumerate(atoms if self.error else ()):
            square = gram(self.kernel, self.arithmetic, [atom], [atom])[0, 0]
            errors[i] += self.error * self._root(square)
        return list(zip(values, errors, strict=True))

    def _rounding(self, products: Array) -> list[Any]:
        """What a sum's large terms can hide on mpmath.

        If they cancel exactly, the small ones are left, and are the same at every precision.
        """
        if not (isinstance(self.arithmetic, Mpmath) and products.size):
            return [0] * len(products)
        return [mpmath.eps * max(map(abs, row)) for row in products * self.coefficients]

    def _root(self, square: Any) -> Any:
        return self.arithmetic.function("sqrt")(self.arithmetic.function("abs")(square))
