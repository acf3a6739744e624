"""Symmetric positive definite linear systems, at the precision that is active."""

from collections.abc import Callable
from operator import mul
from typing import Any

import gmpy2
import mpmath
import numpy as np
from flint import arb, arb_mat, ctx
from mpmath.libmp import from_man_exp

from .errors import Undecided
from .preconditioner import approximate_solver

Rows = list[list[Any]]

_SINGULAR = "a linear system is singular to working precision"


def solve_rounded(matrix: Rows, columns: Rows) -> Rows:
    """The solution for each right side, in mpmath's numbers. Only the lower triangle is read.

    The cubic part runs on gmpy2's floats, which round as mpmath's do and are several times faster.
    """
    lower = [row[: k + 1] for k, row in enumerate(matrix)]
    try:
        with gmpy2.context(precision=mpmath.mp.prec, trap_underflow=True, trap_overflow=True):
            solved = _eliminate(_each(_to_gmpy, lower), _each(_to_gmpy, columns))
            return _each(_from_gmpy, solved)
    except (OverflowError, gmpy2.InexactResultError):  # only mpmath's exponents have no limit
        return _eliminate(_each(mpmath.mpf, lower), columns)


def _eliminate(lower: Rows, columns: Rows) -> Rows:
    """Factor as L·D·Lᵀ with a unit triangle L, and substitute."""
    unit: Rows = []
    pivots: list[Any] = []
    for entries in lower:
        scaled = _substitute(unit, entries)
        row = [entry / pivot for entry, pivot in zip(scaled, pivots, strict=True)]
        pivot = entries[-1] - sum(map(mul, row, scaled))
        if not pivot > 0:
            raise Undecided(_SINGULAR)
        unit.append(row)
        pivots.append(pivot)
    flipped = [[row[k] for row in unit[:k:-1]] for k in reversed(range(len(unit)))]
    solved = []
    for column in columns:
        halfway = [a / pivot for a, pivot in zip(_substitute(unit, column), pivots, strict=True)]
        solved.append(_substitute(flipped, halfway[::-1])[::-1])
    return solved


def _substitute(unit: Rows, right: list[Any]) -> list[Any]:
    solved: list[Any] = []
    for row, entry in zip(unit, right, strict=False):
        solved.append(entry - sum(map(mul, row, solved)))
    return solved


def _each(convert: Callable[[Any], Any], rows: Rows) -> Rows:
    return [list(map(convert, row)) for row in rows]


def _to_gmpy(value: Any) -> Any:
    negative, mantissa, exponent, _ = getattr(value, "_mpf_", None) or mpmath.mpf(value)._mpf_
    if exponent and not mantissa:
        raise Undecided("a linear system has an entry that is not finite")
    number = gmpy2.mpfr(-mantissa if negative else mantissa)
    return gmpy2.mul_2exp(number, exponent) if exponent > 0 else gmpy2.div_2exp(number, -exponent)


def _from_gmpy(value: Any) -> mpmath.mpf:
    mantissa, exponent = value.as_mantissa_exp()
    return mpmath.mp.make_mpf(from_man_exp(mpmath.libmp.MPZ(mantissa), int(exponent)))


def to_flint(matrix: np.ndarray) -> arb_mat:
    return arb_mat(*matrix.shape, matrix.ravel().tolist())


def from_flint(matrix: arb_mat) -> np.ndarray:
    entries = np.fromiter(matrix.entries(), dtype=object)
    return entries.reshape(matrix.nrows(), matrix.ncols())


def solve_enclosed(matrix: np.ndarray, right: np.ndarray, floor: arb | None = None) -> np.ndarray:
    """Balls around the solution. `floor` is a proved lower bound on the matrix's eigenvalues.

    With a floor, any guess is within ‖residual‖/floor of the solution. So the search runs on
    midpoints, by whatever is fastest, and one product in balls certifies it.
    """
    system, sides = to_flint(matrix), to_flint(right)
    try:
        # FLINT's own bounds are tighter, and on a small system they cost next to nothing.
        if floor is None or not floor > 0 or len(matrix) < 24:
            return from_flint(system.solve(sides))
        if refined := _refined(matrix, system, sides, floor):
            guess, residual = refined
        else:
            guess = system.solve(sides, algorithm="approx").mid()
            residual = sides - system * guess
    except ZeroDivisionError:
        raise Undecided(_SINGULAR) from None
    residuals = residual.entries()
    length = sum((bound * bound for bound in map(arb.abs_upper, residuals)), arb(0)).sqrt()
    return from_flint(guess) + arb(0, (length / floor).abs_upper())


def _refined(
    matrix: np.ndarray, system: arb_mat, sides: arb_mat, floor: arb
) -> tuple[arb_mat, arb_mat] | None:
    """A guess and its residual, by iterative refinement; None where elimination is quicker."""
    with np.errstate(all="ignore"):
        if (solve := approximate_solver(matrix, float(floor))) is None:
            return None
        # A step costs n² products and elimination n³/3, which sets the gain a step must bring.
        least_gain = arb(2) ** max(3, 3 * ctx.prec // len(matrix))
        round_off = max(map(arb.abs_upper, sides.entries())) * arb(2) ** -ctx.prec
        guess, residual, previous = sides * 0, sides, arb.pos_inf()
        while True:
            entries = residual.entries()
            size = max(map(arb.abs_lower, entries))
            if size <= 4 * max(map(arb.rad, entries)) + round_off:
                return guess, residual
            mantissa, exponent = size.man_exp()
            size = arb(2) ** (exponent + mantissa.bit_length())  # so that scaling adds no bits
            step = solve(from_flint((residual / size).mid()))
            # It is the steps that shrink steadily: rounding one can leave a larger residual.
            length = size * float(abs(step).max())
            if not length * least_gain < previous:
                return None
            # A step has few bits, so its product is cheaper than the whole guess's.
            move = (to_flint(step) * size).mid()
            guess, residual, previous = guess + move, residual - system * move, length
