"""Finite families of functionals, their rank, and least squares over them."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import mpmath
import numpy as np
from flint import fmpq, fmpq_mat

from .._base.arithmetic import Arithmetic, Array, Balls, Exact, Mpmath
from .._base.errors import InputError, Undecided
from .expansion import Expansion
from .gram import Atom, Rationals, gram
from .kernel import Kernel, polynomial_degree

# A linear combination of atoms.
Functional = tuple[tuple[Exact, Atom], ...]

MAX_FUNCTIONALS = {"arb": 3000, "mpmath": 1500, "float64": 3000}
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
        self.atoms = list(dict.fromkeys(atom for terms in family for _, atom in terms))
        self.rank_is_exact = True
        self.gram = gram(kernel, arithmetic, self.atoms, self.atoms)
        self._mixing: Array | None = None
        if list(family) != list(map(single, self.atoms)):
            column = {atom: k for k, atom in enumerate(self.atoms)}
            mixing = np.zeros((len(family), len(self.atoms)), dtype=object)
            for row, terms in zip(mixing, family, strict=True):
                for coefficient, atom in terms:
                    row[column[atom]] += coefficient
            self._mixing = arithmetic.array(mixing)
            self.gram = arithmetic.matmul(
                arithmetic.matmul(self._mixing, self.gram), self._mixing.T
            )

    def combine(self, coefficients: Array, chosen: Sequence[int] | None = None) -> Expansion:
        """The function with this column of coefficients on the chosen functionals."""
        full = self.arithmetic.array([[0]] * len(self.family))
        full[slice(None) if chosen is None else chosen] = coefficients
        if self._mixing is not None:
            full = self.arithmetic.matmul(self._mixing.T, full)
        return Expansion(
            self.kernel, self.arithmetic, tuple(self.atoms), full[:, 0], rigorous=self.rank_is_exact
        )

    def apply(self, function: Expansion) -> Array:
        """The column of each functional's value on a function."""
        values = function.values(self.atoms)[:, None]
        return values if self._mixing is None else self.arithmetic.matmul(self._mixing, values)

    def independent(self) -> list[int]:
        """The first functionals that form a basis of the span.

        Exact for a polynomial kernel on rational data. Otherwise all are tried, and the solve
        itself confirms that; only if it still fails at a very high precision is rank measured.
        """
        if self.atoms and polynomial_degree(self.kernel, len(self.atoms[0].point)) is not None:
            try:
                return _pivots(Span(self.kernel, Rationals(0), self.family).gram)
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
            matrix[free, free] += self.arithmetic.array([lam / weight for weight in weights])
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


def _pivots(matrix: Array) -> list[int]:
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
    rest, directions = middle(matrix), balls.array(np.eye(len(matrix), dtype=int).tolist())
    noise = abs(rest).max() * balls.number(Fraction(10) ** (10 - balls.digits))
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
