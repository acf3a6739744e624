"""The runs of a function, and the guards between them."""

import inspect
import linecache
import traceback
import warnings
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, fields, is_dataclass
from functools import cache, partial
from random import Random
from typing import Any, NamedTuple

import flint
import numpy as np

from ..._base.errors import Inconclusive, InputError, Undefined
from . import balls
from .cells import Cell
from .rebinding import Copies
from .run import MAX_WORK, RUN, Blame, Escape, Run, Site, Step, Stop, TooCoarse, TooLong, here
from .values import (
    NUMBERS,
    Value,
    Wrapper,
    cell_array,
    given,
    is_inexact,
    leaves,
    mapped,
    rounded,
    to_bfloat16,
)

MAX_INPUT = 250_000  # numbers
_FORECAST_FROM = 200  # numbers
_BITS = (320, 2560, 10240)
_NUMERICAL = ArithmeticError, ValueError  # what round-off can make code raise

Call = Callable[[Callable[..., Any], Mapping[str, Any]], Any]


class Untraceable(InputError):
    """The code does something whose exact result is unknown, or does too much."""


class Failure(NamedTuple):
    """An exception that the code raised."""

    error: Exception
    site: Site


@dataclass(frozen=True)
class Outcome:
    """What the code returned, as a list of arrays, beside the exact result."""

    computed: list[np.ndarray] | Failure
    exact: list[np.ndarray]  # of balls
    cells: list[np.ndarray]  # of the run that took the same branches; none if it failed
    flips: Mapping[Step, Blame]
    notices: tuple[str, ...]
    enclosed: bool
    work: float  # in operations on single numbers


def passing(function: Callable[..., Any], names: Sequence[str]) -> Call:
    """Pass the variables by name where the function has them all, and otherwise in order."""
    try:
        signature = inspect.signature(function)
    except ValueError:
        signature = inspect.signature(lambda *_: None)
    kinds = {name: parameter.kind for name, parameter in signature.parameters.items()}
    nameable = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    by_name = all(kinds.get(name) in nameable for name in names)

    def apply(callee: Callable[..., Any], numbers: Mapping[str, Any]) -> Any:
        return callee(**numbers) if by_name else callee(*numbers.values())

    try:
        apply(signature.bind, dict.fromkeys(names))
    except TypeError as error:
        raise InputError(
            f"at= does not fit {function_name(function)}{signature}: {error}"
        ) from None
    return apply


def in_format(value: Any, dtype: str) -> Any:
    """An input with its floats in this format. A list of numbers is an array."""
    scalars = (isinstance(x, NUMBERS) and not isinstance(x, np.ndarray) for x in leaves(value))
    if type(value) is list and value and all(scalars):
        value = np.array(value)

    def cast(item: Any) -> Any:
        if hasattr(item, "__array__") and not isinstance(item, NUMBERS):
            raise InputError(f"expected NumPy arrays, not a {type(item).__name__}: use np.asarray")
        if not is_inexact(item):
            return item
        kind = np.dtype(dtype.replace("bfloat16", "float32"))
        array = np.array(item, np.result_type(kind, 1j) if np.iscomplexobj(item) else kind)
        array = to_bfloat16(array) if dtype == "bfloat16" else array
        return array if isinstance(item, np.ndarray) else array[()]

    with np.errstate(over="ignore"):
        return mapped(cast, value)


def follow(
    function: Callable[..., Any],
    inputs: Mapping[str, Any],
    apply: Call,
    *,
    bfloat: bool = False,
    shake: int | None = None,
    budget: float = MAX_WORK,
) -> Outcome:
    """Raises `Untraceable`, `Undefined` if the exact run fails too, or `Inconclusive`.

    With a `shake`, each constant of the code is moved by about its own rounding error.
    """
    if (size := sum(np.size(x) for x in leaves(inputs) if isinstance(x, NUMBERS))) > MAX_INPUT:
        raise Untraceable(f"the input has {size:,} numbers; the limit is {MAX_INPUT:,}")

    def traced(bits: int, exact_branches: bool, narrow: bool = bfloat) -> tuple[Run, Any]:
        run = Run(bits, exact_branches, budget, None if shake is None else Random(shake))
        return run, _traced(function, inputs, apply, run, narrow)

    @cache
    def plain() -> Any:
        """It comes last: what it leaves in a cache would pass for exact in a traced run."""
        result = _attempt(lambda: _arrays(apply(function, deepcopy(inputs))), function)
        if isinstance(result, Failure) and not isinstance(result.error, _NUMERICAL):
            raise InputError(_failed(function, result)) from result.error
        return result

    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        if size >= _FORECAST_FROM:
            _forecast(function, inputs, apply, budget)
        for bits in _BITS:
            try:
                with flint.ctx.workprec(bits):
                    return _compare(function, plain, partial(traced, bits), bfloat)
            except TooCoarse as stop:
                reason = f"{stop} at {bits} bits"
            except Stop as stop:
                if isinstance(stop, TooLong) and bits > _BITS[0]:
                    break
                raise Untraceable(_refusal(function, stop, budget)) from None
    raise Inconclusive(f"the exact result of {function_name(function)} is out of reach: {reason}")


def _forecast(function: Any, inputs: Mapping[str, Any], apply: Call, budget: float) -> None:
    """Refuse at once what would spend the budget. Any other obstacle shows in the real run."""
    try:
        _traced(function, inputs, apply, Run(_BITS[0], budget=budget, forecast=10_000), False)
    except TooLong as stop:
        raise Untraceable(_refusal(function, stop, budget)) from None
    except Stop:
        pass


def _compare(function: Any, plain: Any, traced: Callable[..., Any], bfloat: bool) -> Outcome:
    run, result = traced(False)
    exact_run, exact = traced(True) if run.flips else (run, result)
    token = RUN.set(exact_run)
    try:
        truth = [] if isinstance(exact, Failure) else [_settled(cells) for _, cells in exact]
    finally:
        RUN.reset(token)
    tied = run.tied or exact_run.tied
    if tied and run.bits < _BITS[-1] and not all(x.is_finite() for a in truth for x in a.flat):
        raise TooCoarse("a pole cannot be told from a point near it")
    # NumPy cannot run bfloat16 by itself, so there the guard is a run in float32.
    guarded = traced(False, False)[1] if bfloat else result
    _guard(plain(), guarded)
    failed = isinstance(result, Failure)
    if isinstance(exact, Failure):
        message = _failed(function, exact)
        raise Undefined(message if failed else f"on exact numbers, {message}") from exact.error
    return Outcome(
        computed=plain() if not bfloat else result if failed else [low for low, _ in result],
        exact=truth,
        cells=[] if failed else [cells for _, cells in result],
        flips=run.flips,
        notices=(*(run.notices | exact_run.notices),),
        enclosed=run.enclosed and exact_run.enclosed and not tied,
        work=run.spent,
    )


def _traced(function: Any, inputs: Mapping[str, Any], apply: Call, run: Run, bfloat: bool) -> Any:
    """Each array of the result with its cells, or the failure."""

    def work() -> list[tuple[np.ndarray, np.ndarray]]:
        copies = Copies(getattr(function, "func", function))

        def traced(item: Any) -> Any:
            return given(item, bfloat) if isinstance(item, NUMBERS) else copies.of(item)

        result = _parts(apply(copies.of(function), mapped(traced, deepcopy(dict(inputs)))))
        if any(type(part) is not Value.traced and is_inexact(part) for part in result):
            raise Escape("its result comes from code that was not traced")
        return [(np.asarray(rounded(part)), cell_array(part)) for part in result]

    token = RUN.set(run)
    try:
        result = _attempt(work, function)
    finally:
        RUN.reset(token)
    if run.stopped:
        raise run.stopped
    return result


def _attempt(work: Callable[[], Any], function: Any) -> Any:
    try:
        return work()
    except InputError:
        raise
    except Exception as error:
        home = getattr(getattr(function, "__code__", None), "co_filename", None)
        frames = [(f.f_code.co_filename, n) for f, n in traceback.walk_tb(error.__traceback__)]
        sites = [Site(*frame) for frame in frames if frame[0] == home]
        return Failure(error, sites[-1] if sites else here())


def _parts(result: Any) -> list[Any]:
    """The numbers and arrays in a result."""
    parts = []
    for part in leaves(result):
        if is_dataclass(type(part)):
            parts += _parts([getattr(part, field.name) for field in fields(part)])
        elif isinstance(part, NUMBERS) and np.asarray(rounded(part)).dtype.kind in "biufc":
            parts.append(part)
        elif not (part is None or isinstance(part, str)):
            kind = type(part.__original__ if isinstance(part, Wrapper) else part).__name__
            raise Untraceable(f"expected a result of floats or NumPy arrays, not a {kind}")
    if not parts:
        raise Untraceable("the function returns no numbers")
    return parts


def _arrays(result: Any) -> list[np.ndarray]:
    return [np.array(part) for part in _parts(result)]


def _guard(plain: Any, result: Any) -> None:
    """The traced run must repeat the plain one, but for the order in which it rounds."""
    if isinstance(result, Failure):
        if isinstance(plain, Failure) and type(plain.error) is type(result.error):
            return
        stop = Escape(f"traced, it raises {type(result.error).__name__}: {result.error}")
        stop.site = result.site
        raise stop
    if (
        isinstance(plain, Failure)
        or len(plain) != len(result)
        or not all(map(_repeats, plain, result))
    ):
        raise Escape("a second run gives another result: is it random, or does it keep state?")


def _repeats(plain: np.ndarray, traced: tuple[np.ndarray, np.ndarray]) -> bool:
    low, cells = traced
    if plain.shape != low.shape or plain.dtype != low.dtype:
        return False
    if np.array_equal(plain, low, equal_nan=True):
        return True
    error = max(cell.error for cell in cells.flat)
    if not is_inexact(low) or error > 0.01:
        return False
    return np.allclose(
        plain, low, rtol=2 * (error + np.finfo(low.dtype).eps), atol=0, equal_nan=True
    )


def _settled(cells: np.ndarray) -> np.ndarray:
    def settled(cell: Cell) -> balls.Ball:
        x = cell.ball
        if x is balls.UNDEFINED or balls.is_infinite(x):
            return x
        if not x.is_finite():
            raise TooCoarse("the result has no finite enclosure")
        if balls.is_zero(x):
            return flint.arb(0)
        if x.rel_accuracy_bits() < 70:
            raise TooCoarse("the enclosure of the result is too wide")
        return x

    return np.asarray(np.frompyfunc(settled, 1, 1)(cells), dtype=object)


def source_at(site: Site) -> str:
    return linecache.getline(*site).strip()


def _place(site: Site) -> str:
    source = source_at(site)
    return f" at line {site.line}{f' (`{source}`)' if source else ''}" if site.line else ""


def function_name(function: Any) -> str:
    return getattr(function, "__name__", "the function")


def _failed(function: Any, failure: Failure) -> str:
    what = f"{type(failure.error).__name__}: {' '.join(str(failure.error).split())}"
    return f"{function_name(function)} fails{_place(failure.site)} with {what}"


def _refusal(function: Any, stop: Stop, budget: float) -> str:
    reason = str(stop)
    if isinstance(stop, TooLong):
        reason = f"it takes more than the limit of {budget:,} operations; try a smaller input"
    return f"{function_name(function)} cannot be followed{_place(stop.site)}: {reason}"
