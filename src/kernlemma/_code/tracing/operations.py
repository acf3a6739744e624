"""The four kinds of operation, each done once as written and once exactly.

An operation moves numbers, maps them one by one, computes on whole arrays, or decides something.
A decision has one outcome, which both values then follow: where they would differ, round-off has
flipped a branch.
"""

from collections.abc import Callable
from functools import cmp_to_key, partial
from typing import Any

import numpy as np
from flint import arb

from . import balls
from .cells import Cell, absolute_error, exact_cell, measured, relative_error
from .run import RUN, Escape, Step, here
from .values import (
    Value,
    balls_of,
    blank,
    cell_array,
    each,
    given,
    inexact_values,
    is_bfloat,
    is_inexact,
    leaves,
    mapped,
    paired,
    rounded,
    shadow,
    stored,
    to_bfloat16,
    unit_of,
)

Function = Callable[..., Any]
Options = dict[str, Any]

# Their result's absolute error is that of an operand, whereas a product's relative error is.
_ADDITIVE = {"add", "subtract", "maximum", "minimum", "hypot", "logaddexp"}
# The least work of a factorisation, for each cube of its size.
_CUBIC = {
    **dict.fromkeys(("cholesky", "cho_factor"), 1 / 30),
    **dict.fromkeys(
        ["solve", "solve_triangular", "cho_solve", "inv", "det", "slogdet", "lu_factor"], 1 / 10
    ),
    **dict.fromkeys(["eigh", "eigvalsh", "svd", "svdvals", "lstsq", "pinv"], 6),
}
_FAILED: Any = object()
_EXACT = exact_cell(0.0)


def _attempt(name: str, function: Function, arguments: Any, options: Options) -> Any:
    """The rounded result. An exception is a branch too, which exact numbers may not take."""
    try:
        return function(*rounded(arguments), **rounded(options))
    except (ArithmeticError, ValueError):
        if not inexact_values(arguments):
            raise
        _flip(name, arguments, "exception")
        if not RUN.get().exact_branches:
            raise
        return _FAILED


def _in_place_of_failure(exact: Any, again: Function) -> Any:
    def nearest(part: Any) -> Any:
        if not isinstance(part, np.ndarray | arb):
            return part
        if not all(ball.is_finite() for ball in np.ravel(part)):
            again()  # raises what the code raised
        return np.asarray(part).astype(float)[()]

    return mapped(nearest, exact)


def _flip(name: str, tested: Any, cause: str = "branch", where: Any = True) -> None:
    cells = [
        cell
        for value in inexact_values(tested)
        for array in [cell_array(value)]
        for cell in (array[where] if np.shape(where) == array.shape else array).flat
    ]
    blame = max(cells, key=relative_error, default=_EXACT).blame
    RUN.get().flips.setdefault(Step(here(), name, cause), blame)


def decided(name: str, low: Any, exact: Any, tested: Any) -> Any:
    """The outcome that the run follows."""
    if RUN.get().forecast:
        return given(low)
    exact = each(_whole, exact)
    if np.any(differs := exact != np.asarray(low).astype(object)):
        _flip(name, tested, where=differs)
        if RUN.get().exact_branches:
            low = exact.astype(low.dtype) if type(low) is np.ndarray else type(low)(exact.item())
    return given(low)


def _whole(outcome: Any) -> Any:
    if type(outcome) is not arb:
        return outcome
    if (whole := outcome.unique_fmpz() if outcome.is_finite() else None) is None:
        raise Escape("it makes a whole number of a value that is not finite")
    return int(whole)


def elementwise(name: str, function: Function, operands: Any, options: Options) -> Any:
    low = _attempt(name, function, operands, options)
    if low is NotImplemented:
        return low
    if not (low is _FAILED or is_inexact(low) or inexact_values(operands)):
        return given(low)
    if name not in balls.ELEMENTWISE:
        raise Escape(f"{name} has no exact counterpart here")
    exact_function, run = balls.ELEMENTWISE[name], RUN.get()
    if run.forecast:
        run.spend(np.size(low))
        return blank(low)

    def exact(*cells: Cell) -> Any:
        given_balls = [cell.ball for cell in cells]
        result = exact_function(*given_balls)
        if type(result) is bool or result.is_finite():
            return result
        return balls.at_the_edge(exact_function, partial(_ieee, name, function), *given_balls)

    arrays: list[Any] = [
        x.cells if type(x) is Value.traced and x.cells is not None else cell_array(x)
        for x in operands
    ]
    if low is _FAILED:
        again = partial(function, *rounded(operands), **rounded(options))
        low = _in_place_of_failure(each(exact, *arrays), again)
    scalar = type(low) is not np.ndarray
    run.spend(1 if scalar else low.size)
    if not is_inexact(low):
        return decided(name, low, each(exact, *arrays), operands)
    if bfloat := is_bfloat(low, (operands, options)):
        low = to_bfloat16(low)
    unit, site = unit_of(low, bfloat), here()
    weight = absolute_error if name in _ADDITIVE else relative_error

    def compute(value: Any, *cells: Cell) -> Cell:
        return measured(value, exact(*cells), max(cells, key=weight), unit, site, name)

    if scalar and all(type(cell) is Cell for cell in arrays):
        value = low.item() if isinstance(low, np.generic) else low
        return Value.traced(low, compute(value, *arrays), bfloat)
    return paired(low, each(compute, np.asarray(low).astype(object), *arrays), bfloat)


def _ieee(name: str, function: Function, *numbers: Any) -> Any:
    try:
        return np.asarray(getattr(np, name, function)(*numbers)).item()
    except (ArithmeticError, ValueError):
        return float("nan")


def routine(
    name: str, function: Function, exact_function: Function, arguments: Any, options: Options
) -> Any:
    """A function of whole arrays. Its exact form is given the rounded result, then the balls."""
    low = _attempt(name, function, arguments, options)
    inputs = inexact_values((arguments, options))
    if not (low is _FAILED or inputs or any(map(is_inexact, leaves(low)))):
        return mapped(given, low)
    sizes = sum(np.size(part) for part in leaves((low, rounded(inputs))))
    RUN.get().spend(sizes / 2)
    if RUN.get().forecast:
        RUN.get().spend(
            _least_work(name, [np.shape(v.rounded) for v in inputs], np.size(next(leaves(low))))
        )
        return mapped(blank, low)
    kept = {key: value for key, value in options.items() if key != "dtype"}
    exact = exact_function(low, *mapped(_lifted, arguments), **mapped(_lifted, kept))
    if low is _FAILED:
        low = _in_place_of_failure(
            exact, partial(function, *rounded(arguments), **rounded(options))
        )
    parts = leaves(exact)

    def join(part: Any) -> Any:
        exact_part = np.asarray(next(parts), dtype=object)
        if exact_part.size != np.size(part):
            raise Escape(f"the exact result of {name} has another shape")
        exact_part = exact_part.reshape(np.shape(part))
        if not is_inexact(part):
            return decided(name, part, exact_part, inputs)
        if bfloat := is_bfloat(part, (arguments, options)):
            part = to_bfloat16(part)
        parents = _parents(inputs, np.shape(part), options.get("axis"))
        compute = partial(measured, unit=unit_of(part, bfloat), site=here(), name=name)
        cells = each(compute, np.asarray(part).astype(object), exact_part, parents)
        return paired(part, cells, bfloat)

    return mapped(join, low)


def _least_work(name: str, shapes: list[tuple[int, ...]], results: int) -> float:
    if name in ("matmul", "dot") and shapes:
        return results * min(min(shape[-2:], default=1) for shape in shapes) / 25
    return _CUBIC.get(name, 0) * min(shapes[0][-2:] if shapes else (), default=0) ** 3


def _lifted(value: Any) -> Any:
    """Floats as balls. Integers stay, for they may be axes or sizes."""
    if not is_inexact(plain := rounded(value)):
        return plain.item() if isinstance(plain, np.generic) else plain
    array = balls_of(value)
    array.flags.writeable = False  # so that a write, which the cells would miss, fails
    return array if array.ndim else array[()]


def _parents(inputs: list[Value], shape: tuple[int, ...], axis: Any) -> Any:
    """The cells that bring in the most error: of each lane, in a reduction along an axis."""
    arrays = [array for value in inputs if (array := cell_array(value)).size]
    errors = [each(absolute_error, array).astype(float) for array in arrays]
    if len(arrays) == 1 and isinstance(axis := rounded(axis), int) and arrays[0].ndim:
        lanes = np.take_along_axis(arrays[0], errors[0].argmax(axis, keepdims=True), axis)
        if lanes.size == np.prod(shape):
            return lanes.reshape(shape)
        if arrays[0].shape == shape:
            return lanes
    # Of equally wrong terms the largest counts, which shows whether a sum has cancelled.
    worst = [
        array.flat[error.argmax() if error.any() else each(_size, array).argmax()]
        for array, error in zip(arrays, errors, strict=True)
    ]
    return max(worst, key=relative_error, default=_EXACT)


def _size(cell: Cell) -> float:
    return abs(cell.value)


def ordering(name: str, function: Function, arguments: Any, options: Options) -> Any:
    """A function that depends only on how its numbers compare, so that ranks can stand in."""
    low = function(*rounded(arguments), **rounded(options))
    if RUN.get().forecast or not inexact_values(arguments):
        return mapped(given, low)
    count = 2 if name in ("searchsorted", "digitize", "array_equal") else 1
    arrays = [cell_array(argument) for argument in arguments[:count]]
    cells = [cell for array in arrays for cell in array.flat]
    RUN.get().spend(5 * len(cells))

    def outcome(numbers: list[Any], compare: Function) -> Any:
        ranks, rank = np.full(len(numbers), np.nan), 0
        order = [i for i, number in enumerate(numbers) if compare(number, number) == 0]
        key = cmp_to_key(compare)
        order.sort(key=lambda i: key(numbers[i]))
        for before, i in zip(order[:1] + order, order, strict=False):
            ranks[i] = rank = rank + abs(compare(numbers[before], numbers[i]))
        parts = np.split(ranks, np.cumsum([array.size for array in arrays]))
        shaped = [part.reshape(array.shape) for part, array in zip(parts, arrays, strict=False)]
        return function(*shaped, *rounded(arguments[count:]), **rounded(options))

    exact = outcome([cell.ball for cell in cells], balls.compare)
    as_rounded = outcome(
        [cell.value for cell in cells], lambda a, b: 0 if a == b else 1 if a > b else -1
    )
    return decided(name, low, low if np.array_equal(exact, as_rounded) else exact, arguments)


def move(function: Function, arguments: Any, options: Options, on_cells: Any = None) -> Any:
    """A function that only rearranges: it does the same to the cells."""
    low = function(*rounded(arguments), **rounded(options))
    if not any(map(is_inexact, leaves(low))):
        return mapped(given, low)
    kept = {key: value for key, value in options.items() if key not in ("dtype", "casting")}
    parts = leaves((on_cells or function)(*shadow(arguments), **shadow(kept)))
    sources = [v for v in inexact_values(arguments) if type(v.rounded) is np.ndarray]

    def join(part: Any) -> Any:
        entries = next(parts)
        if not is_inexact(part):
            return given(part)
        entries = np.asarray(entries, dtype=object).reshape(np.shape(part))
        bfloat = is_bfloat(part, (arguments, options))
        for source in sources:
            if np.may_share_memory(part, source.rounded) and bfloat == source.bfloat:
                if not np.may_share_memory(entries, source.cells):
                    raise Escape("it takes a view of an array that the exact values cannot share")
                return Value.traced(part, entries, bfloat)
        if bfloat or any(source.bfloat for source in sources):
            part = to_bfloat16(part) if bfloat else np.copy(part)[()]
        return paired(part, stored(part, entries, bfloat), bfloat)

    return mapped(join, low)


def convert(function: Function, arguments: Any, options: Options) -> Any:
    """A function that gives its first argument another type, such as `asarray` or `float`."""
    if not inexact_values(source := arguments[0]):
        return move(function, arguments, options, lambda x, *_, **__: np.asarray(x, dtype=object))
    low = function(*rounded(arguments), **rounded(options))
    if type(source) is Value.traced and low is source.rounded and not source.bfloat:
        return source
    if is_inexact(low):
        return move(lambda *_, **__: low, arguments, options, lambda x, *_, **__: _objects(x))
    if (kind := np.asarray(low).dtype.kind) not in "biu" and type(low) is not int:
        raise Escape("it turns numbers into objects or text")
    whole = (lambda x: not balls.is_zero(x)) if kind == "b" else balls.trunc
    return decided("cast", low, each(whole, balls_of(source)).reshape(np.shape(low)), source)


def _objects(cells: Any) -> np.ndarray:
    return np.asarray(cells, dtype=object)


def assign(target: Value, index: Any, value: Any) -> None:
    index = rounded(index)
    if target.cells is None:
        target.rounded[index] = rounded(convert(np.asarray, (value, target.rounded.dtype), {}))
        return
    entries = shadow(value)
    target.rounded[index] = rounded(value)
    target.cells[index] = entries
    refresh(target, index)


def refresh(target: Value, index: Any) -> None:
    """After numbers were written into an array, which may have rounded them."""
    if target.bfloat:
        target.rounded[index] = to_bfloat16(target.rounded[index])
    target.cells[index] = stored(target.rounded[index], target.cells[index], target.bfloat)[()]
