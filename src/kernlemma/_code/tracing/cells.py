"""One number of a traced run, and the blame for its error.

An operation whose operands have the relative error e, and whose result has e', costs log₂(e'/e)
bits. Along the chain of the operands that bring in the most error these costs add up to the bits
that the result has lost. So each number keeps the sum for each line. An operation that damps the
error shrinks all the sums in proportion: a loss that does not reach the result is not blamed.
"""

from math import inf, log2
from typing import Any

from flint import acb, arb

from .balls import UNDEFINED, Ball, ball
from .run import Blame, Site, Step

_HARMLESS = 4  # roundings
_SUMS = {"add", "subtract", "sum", "mean", "cumsum", "diff", "dot", "matmul", "fsum", "einsum"}
_NO_BLAME: Blame = {}


class Cell:
    """A rounded value, the exact one, and the relative error between them, which is at most 1."""

    __slots__ = ("ball", "blame", "error", "value")

    def __init__(self, value: Any, ball: Ball, error: float = 0, blame: Blame = _NO_BLAME) -> None:
        self.value, self.ball, self.error, self.blame = value, ball, error, blame

    def __bool__(self) -> bool:
        raise TypeError("a function that should only move numbers has tested one")


def exact_cell(value: Any) -> Cell:
    return Cell(value, ball(value))


def absolute_error(cell: Cell) -> float:
    if cell.error < 1:
        return cell.error and cell.error * abs(cell.value)
    distance = abs(cell.value - complex(cell.ball.mid()))
    return distance if distance == distance else inf


def relative_error(cell: Cell) -> float:
    return cell.error


def error_of(value: Any, exact: Ball) -> float:
    """The relative error, up to 1."""
    if exact is UNDEFINED or not exact.is_finite():
        return float(value == value if exact is UNDEFINED else value != complex(exact.mid()))
    if not abs(value) < inf:
        return 1.0
    if exact.contains(0):
        return float(value != 0)
    return min(float(abs((exact - value) / exact)), 1.0)


def measured(value: Any, exact: Ball, parent: Cell, unit: float, site: Site, name: str) -> Cell:
    """The result of an operation with this unit round-off, whose error came in with `parent`."""
    if type(value) is complex:
        exact = acb(exact)
        nearest: Any = complex(exact)
    else:
        exact = exact if type(exact) is arb else arb(exact)
        nearest = float(exact)
    size = abs(nearest)
    error = abs(value - nearest) / size if 1e-290 < size < inf else inf
    if not error < 1:
        error = error_of(value, exact)
    if error <= _HARMLESS * unit:
        return Cell(value, exact, error)
    cost = log2(error / max(parent.error, unit))
    if cost <= 0:
        share = min(1, log2(error / unit) / (sum(parent.blame.values()) or 1))
        return Cell(value, exact, error, {s: bits * share for s, bits in parent.blame.items()})
    if not abs(value) < inf:
        cause = "overflow" if value == value else "invalid value"
    elif name in _SUMS:
        # A sum of larger terms has cancelled. Otherwise roundings have piled up.
        cause = "cancellation" if cost > 2 and abs(parent.value) > 2 * size else "accumulation"
    else:
        cause = "underflow" if abs(value) < _SMALLEST.get(unit, 0) else "amplification"
    step = Step(site, name, cause)
    return Cell(value, exact, error, parent.blame | {step: parent.blame.get(step, 0) + cost})


# The least normal number, by unit round-off.
_SMALLEST = {2.0**-53: 2.0**-1022, 2.0**-24: 2.0**-126, 2.0**-11: 2.0**-14, 2.0**-8: 2.0**-126}
