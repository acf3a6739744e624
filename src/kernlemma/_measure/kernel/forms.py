"""A formula's matrix on points, some of which it may have no value at."""

import numpy as np
import sympy as sp
from flint import arb

from ..._base.arithmetic import Arithmetic, Array, Balls
from ..._base.evaluator import Program
from ..._rkhs.derivatives import derivative
from ..._rkhs.kernel import Kernel, in_dimension
from ..._rkhs.points import Coordinates
from ..._rkhs.variables import on_diagonal


class Matrices:
    """`diagonal` is K(x, x), if it is not to be found as the solvers find it."""

    def __init__(self, kernel: Kernel, dimension: int, diagonal: sp.Expr | None = None) -> None:
        apart = in_dimension(kernel._formula, dimension)
        if diagonal is None:
            diagonal = derivative(kernel._formula, dimension, (), (), 1)
        # A root has no value where its radicand is negative, which leaves the point out.
        roots = [in_dimension(g, dimension) ** sp.S.Half for g in kernel._radicands]
        self.trees = sp.Tuple(apart, *roots)
        self._apart = Program(self.trees)
        self._together = Program([diagonal, *map(on_diagonal, roots)])

    def __call__(self, points: Coordinates, arithmetic: Arithmetic) -> Array:
        """K on distinct points. An entry is not finite where the formula is undefined."""
        every = np.arange(points.table.shape[1])
        matrix: Array = np.empty((len(every), len(every)), dtype=arithmetic.dtype)
        with arithmetic.active():
            matrix[:] = _guarded(points.run(self._apart, arithmetic, every[:, None], every[None]))
            matrix[every, every] = _guarded(points.run(self._together, arithmetic, every, every))
        return matrix


def _guarded(outputs: list[Array]) -> Array:
    """The first output, which is not finite wherever another is not."""
    return sum((0 * guard for guard in outputs[1:]), outputs[0])


def is_finite(matrix: Array) -> Array:
    if matrix.dtype == object:
        return np.frompyfunc(arb.is_finite, 1, 1)(matrix).astype(bool)
    return np.isfinite(matrix)


def quadratic_form(matrix: Array, weights: Array, balls: Balls) -> arb:
    with balls.active():
        return (weights * balls.matmul(matrix, weights[:, None])[:, 0]).sum()
