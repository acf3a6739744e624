"""Whether a difference at one input is the code's round-off, or a fault.

The code is run again on exact numbers. If that gives the formula's value, the difference was
round-off, however large. The code's constants, such as 0.1 and `np.pi`, are rounded too, so it is
also run with each of them moved by about its rounding error, to see how much they can explain.

Code that cannot be traced is judged at inputs of moderate size only, against the scatter of its
results when the inputs move a little (Parker's Monte Carlo arithmetic, 1997).
"""

import warnings
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ..._base.errors import Inconclusive, InputError, Undefined
from ..tracing import CUT_OFF, TAKEN_AS_EXACT, Call, Untraceable, follow, function_name

_WORK = 200_000  # for one traced run
_SHAKES = 6
_CLEAR = 16  # a fault exceeds what round-off explains by this factor
_MODERATE = 100
_TINY = 1e-300
# These show that the function is being called wrongly, or cannot run at all.
_BROKEN = TypeError, NameError, AttributeError, ImportError

Kind = Literal["agrees", "round-off", "differs", "unsettled"]


@dataclass(frozen=True)
class Comparison:
    kind: Kind
    arguments: Mapping[str, Any]
    got: np.ndarray | Exception
    expected: np.ndarray
    obstacle: str = ""  # why the code was not traced

    @property
    def error(self) -> float:
        """Relative to the largest element."""
        if isinstance(self.got, Exception) or not _fits(self.got, self.expected):
            return np.inf
        gap = _gap(self.got.ravel(), self.expected.ravel()).max()
        return float(gap) / max(float(np.abs(self.expected).max()), _TINY)


@dataclass(frozen=True)
class Subject:
    function: Callable[..., Any]
    apply: Call
    rtol: float

    def compare(self, arguments: Mapping[str, Any], expected: np.ndarray) -> Comparison:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            got, obstacle = self._run(arguments), ""
            try:
                kind = self._traced(arguments, got, expected)
            except (Untraceable, Inconclusive) as error:
                kind, obstacle = self._scattered(arguments, got, expected), str(error)
        return Comparison(kind, arguments, got, expected, obstacle)

    def _run(self, arguments: Mapping[str, Any]) -> np.ndarray | Exception:
        name = function_name(self.function)
        try:
            result = self.apply(self.function, deepcopy(arguments))
        except _BROKEN as error:
            raise InputError(f"{name} fails with {type(error).__name__}: {error}") from error
        except Exception as error:
            return error
        try:
            array = np.asarray(result)
            if result is not None and array.dtype.kind in "biufcO":
                return array if array.dtype.kind in "fc" else array.astype(float)
        except (ValueError, TypeError, OverflowError):
            pass
        raise InputError(f"{name} must return a number or an array, not {result!r:.60}")

    def _tolerance(self, got: np.ndarray | Exception, expected: np.ndarray) -> np.ndarray:
        """The last quarter of the digits is not compared, nor a 0 beyond its neighbours' digits."""
        sizes = np.abs(expected.ravel())
        return max(self.rtol, _unit(got) ** 0.75) * np.where(sizes, sizes, sizes.max()) + _TINY

    def _traced(self, arguments: Mapping[str, Any], got: Any, expected: np.ndarray) -> Kind:
        raised = isinstance(got, Exception)
        if not (isinstance(got, ArithmeticError | ValueError) if raised else _fits(got, expected)):
            return "differs"
        wanted, allowed = expected.ravel(), self._tolerance(got, expected)
        gap = np.full(wanted.shape, np.inf) if raised else _gap(got.ravel(), wanted)
        if not (wrong := gap > allowed).any():
            return "agrees"
        if (exact := self._exact(arguments, None)) is None:
            return "differs" if raised else "unsettled"
        if exact.shape != wanted.shape:
            return "unsettled"
        deviation = _gap(exact, wanted)
        for shake in range(_SHAKES + 1):
            if not (wrong := wrong & (deviation > allowed)).any():
                return "round-off"
            moved = self._exact(arguments, shake) if shake < _SHAKES else exact
            if moved is None or moved.shape != exact.shape:
                return "unsettled"
            allowed = np.maximum(allowed, _CLEAR * _gap(moved, exact))
        if raised:
            return "unsettled"
        return "differs" if (wrong & (gap > 4 * _gap(got.ravel(), exact))).any() else "unsettled"

    def _exact(self, arguments: Mapping[str, Any], shake: int | None) -> np.ndarray | None:
        """The result on exact numbers, or None if the code fails on them too."""
        try:
            outcome = follow(self.function, arguments, self.apply, shake=shake, budget=_WORK)
        except Undefined:
            return None
        if any(CUT_OFF in notice for notice in outcome.notices):
            return np.array([])  # there the code is meant to depart from exact arithmetic
        if unseen := [notice for notice in outcome.notices if TAKEN_AS_EXACT in notice]:
            raise Untraceable(unseen[0])
        return np.array([complex(x.mid()) for part in outcome.exact for x in part.flat])

    def _scattered(self, arguments: Mapping[str, Any], got: Any, expected: np.ndarray) -> Kind:
        if not is_moderate(arguments):
            return "unsettled"
        if isinstance(got, Exception):
            numerical = isinstance(got, np.linalg.LinAlgError | ArithmeticError)
            return "unsettled" if numerical or "domain" in str(got) else "differs"
        if not np.isfinite(got).all():
            return "unsettled"
        rng, unit, scatter = np.random.default_rng(0), _unit(got), 0.0

        def nudged(value: Any) -> Any:
            if np.asarray(value).dtype.kind != "f":
                return value
            noise = rng.uniform(-1, 1, np.shape(value))
            is_square = noise.ndim == 2 and noise.shape[0] == noise.shape[1]
            # Symmetric matrices stay so, and whole numbers, which may be labels, stay whole.
            step = (noise + noise.T if is_square else noise) * (value % 1 != 0)
            moved = value * (1 + 4 * unit * step)
            return moved if noise.ndim else float(moved)

        for _ in range(_SHAKES):
            moved = self._run({name: nudged(value) for name, value in arguments.items()})
            if isinstance(moved, Exception) or moved.shape != got.shape:
                return "unsettled"
            scatter = max(scatter, _gap(moved, got).max())
        gap, scale = _gap(got.ravel(), expected.ravel()).max(), max(np.abs(expected).max(), 1)
        if gap <= max(self.rtol, min(unit**0.5, 1e-5) + 256 * unit) * scale:
            return "round-off"
        return "differs" if gap > _CLEAR**2 * scatter else "unsettled"


def is_moderate(arguments: Mapping[str, Any]) -> bool:
    """Whether the largest entry of each is 0, or neither very large nor very small."""
    sizes = (np.abs(value).max(initial=0) for value in arguments.values())
    return all(size == 0 or 1 / _MODERATE <= size <= _MODERATE for size in sizes)


def _unit(got: np.ndarray | Exception) -> float:
    return 2.0**-53 if isinstance(got, Exception) else float(np.finfo(got.dtype).eps) / 2


def _fits(got: np.ndarray, expected: np.ndarray) -> bool:
    """Axes of length 1 do not count."""
    return got.squeeze().shape == expected.squeeze().shape


def _gap(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        distance = np.abs(a - b)
    same = (a == b) | (np.isnan(a) & np.isnan(b))
    return np.where(same, 0, np.where(np.isnan(distance), np.inf, distance))
