"""The spectrum of a kernel's integral operator on an interval."""

import math
from fractions import Fraction

import numpy as np

from .._base.arithmetic import Balls, Exact, Mpmath
from .._base.errors import InputError
from .gram import Atom, HasFormula, gram

# No two of these rules share a node, or meet a kink in the same way.
_RULES = (48, 67, 96)
_ROUND_OFF = 1e-13


def spectrum(kernel: HasFormula, a: Exact, b: Exact) -> tuple[float, ...]:
    """The eigenvalues that three Gauss rules agree on, to the digits that they agree on."""
    *coarse, fine = (_nystrom(kernel, a, b, nodes) for nodes in _RULES)
    floor, found = _ROUND_OFF * abs(fine).max(), []
    for side in (1, -1):
        *rough, best = (np.sort(side * values)[::-1] for values in (*coarse, fine))
        for value, *others in zip(best, *rough, strict=False):
            error = floor + 2 * max(abs(value - other) for other in others)
            if not value > 10 * error:
                break
            found.append(side * round(float(value), -math.ceil(math.log10(error))))
    return tuple(sorted(found, reverse=True))


def _nystrom(kernel: HasFormula, a: Exact, b: Exact, count: int) -> np.ndarray:
    nodes, weights = np.polynomial.legendre.leggauss(count)
    atoms = [Atom((a + (b - a) * (1 + Fraction(node)) / 2,)) for node in nodes]
    matrix = gram(kernel, Balls(40), atoms, list(atoms)).astype(float)
    if not np.isfinite(matrix).all():
        raise InputError("the kernel's values on the interval are beyond the range of float64")
    if abs(matrix - matrix.T).max() > _ROUND_OFF * abs(matrix).max():
        raise InputError("the kernel is not symmetric on the interval")
    roots = np.sqrt(weights * float(Mpmath(30).number(b - a)) / 2)
    return np.linalg.eigvalsh(matrix * np.outer(roots, roots))
