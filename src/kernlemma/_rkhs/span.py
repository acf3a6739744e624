"""Finite families of functionals, their rank, and least squares over them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any

import mpmath
import numpy as np
from flint import arb, fmpq, fmpq_mat

from .._base.arithmetic import Arithmetic, Array, Balls, Exact, Mpmath
from .._base.errors import Inconclusive, InputError, Undecided
from .._base.systems import solve_enclosed, solve_rounded
from .expansion import Expansion
from .gram import Atom, Rationals, gram
from .kernel import Kernel, polynomial_degree

# A linear combination of atoms.
Functional = tuple[tuple[Exact, Atom], ...]

MAX_FUNCTIONALS = {"arb": 3000, "mpmath": 1500, "float64": 3000}
# Entries of a Gram matrix times their digits, which is what its memory grows with.
_MAX_MATRIX_DIGITS = 3000**2 * 150
# Below this precision a pivot that looks like 0 is taken for a small one.
_RANK_DIGITS = 500


def single(atom: Atom) -> Functional:
    return ((Fraction(1), atom),)


def require_size(count: int, arithmetic_name: str) -> None:
    if count > (limit := MAX_FUNCTIONALS[arithmetic_name]):
        raise InputError(
            f"the problem needs {count} basis functions; {arithmetic_name} takes at most {limit}"
        )


class Span:
    """Functionals with their Gram matrix. Use it while its arithmetic is active."""

    def __init__(
        self, kernel: Kernel, arithmetic: Arithmetic, family: Sequence[Functional]
    ) -> None:
        self.kernel, self.arithmetic, self.family = kernel, arithmetic, family
        places: dict[Atom, int] = {}
        # Each functional has few terms, so they are kept as lists, not as a matrix.
        self._terms = [
            [
                (None if c == 1 else arithmetic.number(c), places.setdefault(atom, len(places)))
                for c, atom in functional
            ]
            for functional in family
        ]
        self.atoms = list(places)
        if len(places) ** 2 * arithmetic.digits > _MAX_MATRIX_DIGITS:
            raise Inconclusive(
                f"{len(places)} basis functions at {arithmetic.digits} working digits would take "
                "too much memory; ask for fewer digits"
            )
        self.rank_is_exact = True
        self.gram = self._mix(self._mix(gram(kernel, arithmetic, self.atoms, self.atoms)).T).T

    def _mix(self, by_atom: Array) -> Array:
        """From a row for each atom to a row for each functional."""
        if all(len(terms) == 1 and terms[0][0] is None for terms in self._terms):
            return by_atom[[terms[0][1] for terms in self._terms]]
        mixed = np.empty((len(self.family), by_atom.shape[1]), dtype=by_atom.dtype)
        for row, terms in zip(mixed, self._terms, strict=True):
            parts = [by_atom[k] if c is None else np.multiply(by_atom[k], c) for c, k in terms]
            row[:] = sum(parts[1:], parts[0]) if parts else self.arithmetic.number(0)
        return mixed

    def combine(self, coefficients: Array, chosen: Sequence[int] | None = None) -> Expansion:
        """The function with this column of coefficients on the chosen functionals."""
        full: Array = np.full(
            len(self.atoms), self.arithmetic.number(0), dtype=self.arithmetic.dtype
        )
        indices = range(len(self.family)) if chosen is None else chosen
        for index, coefficient in zip(indices, coefficients[:, 0], strict=True):
            for c, k in self._terms[index]:
                full[k] += coefficient if c is None else coefficient * c
        return Expansion(
            self.kernel, self.arithmetic, tuple(self.atoms), full, rigorous=self.rank_is_exact
        )

    def apply(self, function: Expansion) -> Array:
        """The column of each functional's value on a function."""
        return self._mix(function.values(self.atoms)[:, None])

    def independent(self) -> list[int]:
        """The first functionals that form a basis of the span.

        Exact for a polynomial kernel on rational data. Otherwise all are tried, and the solve
        itself confirms that; only if it still fails at a very high precision is rank measured.
        """
        if self.atoms and polynomial_degree(self.kernel, len(self.atoms[0].point)) is not None:
            try:
                return list(_exact_pivots(self.kernel, tuple(self.family)))
            except Undecided:
                pass
        if self.arithmetic.digits < _RANK_DIGITS:
            return list(range(len(self.family)))
        chosen = _measured_pivots(self.gram, self.arithmetic)
        self.rank_is_exact = len(chosen) == len(self.family)
        return chosen

    def least_squares(
        self, targets: Array, weights: Sequence[Exact], lam: Exact, fixed: int = 0
    ) -> Expansion:
        """Minimise Σ weight·(functional(f) - target)² + lam·‖f‖².

        The first `fixed` functionals have no weight: they meet their targets exactly, which must
        be possible. With lam = 0 this is the minimiser of least norm.
        """
        solve, matmul, size = self.arithmetic.solve, self.arithmetic.matmul, len(self.family)
        if lam:
            held = self._first(fixed).independent() if fixed else []
            chosen = [*held, *range(fixed, size)]
            matrix = self.gram[np.ix_(chosen, chosen)]
            free = np.arange(len(held), len(chosen))
            shifts = self.arithmetic.array([lam / weight for weight in weights])
            matrix[free, free] += shifts
            if type(self.arithmetic) is Balls and self.kernel._known_positive and 0 == fixed < size:
                # The Gram matrix is semidefinite, so no eigenvalue lies below the least shift.
                solved = solve_enclosed(matrix, targets, floor=reduce(arb.min, shifts))
                # The functionals' values are the targets less shift·coefficient.
                square = (solved * (targets - shifts[:, None] * solved)).sum()
                return replace(self.combine(solved), square=square)
            return self.combine(solve(matrix, targets[chosen]), chosen)
        chosen = self.independent()
        basis = self.gram[np.ix_(chosen, chosen)]
        values = targets[chosen]
        loose = [k for k, index in enumerate(chosen) if index >= fixed]
        if loose and len(chosen) < size:
            # Every functional is a combination of the chosen ones: fit the values of those.
            design = solve(basis, self.gram[chosen, fixed:]).T
            weighted = design[:, loose].T * self.arithmetic.array(weights)
            residual = targets[fixed:] - matmul(design, values)
            values[loose] += solve(matmul(weighted, design[:, loose]), matmul(weighted, residual))
        return self.combine(solve(basis, values) if chosen else values, chosen)

    def project(self, function: Expansion) -> Expansion:
        projection = self.least_squares(self.apply(function), [], Fraction(0), len(self.family))
        return projection.with_error(function.error, function.rigorous)

    def _first(self, count: int) -> "Span":
        return Span(self.kernel, self.arithmetic, self.family[:count])


@lru_cache(maxsize=16)
def _exact_pivots(kernel: Kernel, family: tuple[Functional, ...]) -> list[int]:
    matrix = Span(kernel, Rationals(0), family).gram
    entries = [fmpq(entry.numerator, entry.denominator) for entry in matrix.ravel()]
    echelon, rank = fmpq_mat(*matrix.shape, entries).rref()
    return [next(j for j, entry in enumerate(row) if entry) for row in echelon.tolist()[:rank]]


def _measured_pivots(matrix: Array, arithmetic: Arithmetic) -> list[int]:
    """Pivots that are clearly not 0, where all the others are at the level of round-off."""
    with Mpmath(arithmetic.digits).active():
        rest = np.frompyfunc(arithmetic.midpoint, 1, 1)(matrix)
        scale, chosen = max(rest.diagonal()), []
        for k in range(len(rest)):
            if rest[k, k] > scale * mpmath.eps ** mpmath.mpf(0.25):
                chosen.append(k)
                rest[k + 1 :, k + 1 :] -= np.outer(rest[k + 1 :, k] / rest[k, k], rest[k, k + 1 :])
            elif abs(rest[k, k]) > scale * mpmath.eps ** mpmath.mpf(0.7):
                return list(range(len(rest)))
    return chosen


def require_positive(kernel: Kernel, atoms: Sequence[Atom], digits: int) -> None:
    """Refuse a kernel whose Gram matrix on these atoms is certainly asymmetric or indefinite."""
    if kernel._known_positive:
        return
    balls, atoms = Balls(digits), list(dict.fromkeys(atoms))
    matrix = gram(kernel, balls, atoms, list(atoms))
    with balls.active():
        if (matrix != matrix.T).any():
            raise InputError("the kernel is not symmetric on the data: K(x, z) != K(z, x)")
        direction = _negative_direction(matrix, balls)
        if direction is not None and direction @ matrix @ direction < 0:
            raise InputError("the kernel is not positive semidefinite on the data")


def _negative_direction(matrix: Array, balls: Balls) -> Array | None:
    """Search on midpoints, by Cholesky with pivoting, for c with cᵀ·matrix·c < 0."""
    middle: Any = np.frompyfunc(lambda ball: ball.mid(), 1, 1)
    rest = middle(matrix)
    noise = abs(rest).max() * balls.number(Fraction(10) ** (10 - balls.digits))
    # The usual case is settled by a plain factorisation, which is much quicker than the search.
    shifted = rest + np.diag([noise] * len(rest))
    with Mpmath(balls.digits).active(), suppress(Undecided):
        solve_rounded(np.frompyfunc(balls.midpoint, 1, 1)(shifted).tolist(), [])
        return None
    directions = balls.array(np.eye(len(matrix), dtype=int).tolist())
    while len(rest):
        diagonal = rest.diagonal()
        if diagonal.min() < -noise:
            return directions[diagonal.argmin()]
        k = diagonal.argmax()
        if not diagonal[k] > noise:
            i, j = np.unravel_index(middle(abs(rest)).argmax(), rest.shape)
            return directions[i] - directions[j] * rest[i, j].sgn()
        others = np.arange(len(rest)) != k
        ratios = middle(rest[others, k] / diagonal[k])
        directions = middle(directions[others] - np.outer(ratios, directions[k]))
        rest = middle(rest[np.ix_(others, others)] - np.outer(ratios, rest[k, others]))
    return None
