"""The values of a traced run, and how they pass to and from NumPy's own."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np

from .cells import Cell, exact_cell, measured
from .run import RUN, TAKEN_AS_EXACT, Escape, here

# NumPy has no bfloat16. It is kept in float32, and rounded after each operation.
BFLOAT16 = np.dtype(np.float32, metadata={"bfloat16": True})
NUMBERS = (int, float, complex, np.number, np.bool_, np.ndarray)


class Value:
    """A number or an array as the code computes it, with a cell for each element.

    The cells are an array that NumPy slices and shares just as it does `rounded`, or a single
    cell beside a scalar. Integers and truth values are exact, and have none.
    """

    __slots__ = ("bfloat", "cells", "literal", "rounded")
    # The subclasses that have the operators, which are themselves written in terms of this one.
    traced: ClassVar[type["Value"]]
    whole: ClassVar[type[int]]

    def __init__(
        self, rounded: Any, cells: Any = None, bfloat: bool = False, literal: bool = False
    ) -> None:
        self.rounded, self.cells, self.bfloat, self.literal = rounded, cells, bfloat, literal


class Wrapper:
    """Stands in for a function, a type or a module."""

    __original__: Any

    def __init__(self, original: Any) -> None:
        self.__dict__["__original__"] = original


def is_inexact(value: Any) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "fc"
    return isinstance(value, float | complex)


def mapped(function: Callable[[Any], Any], value: Any) -> Any:
    """Nested lists, tuples, slices and dictionaries, with the function applied to all else."""
    kind = type(value)
    if kind is list or kind is tuple:
        return kind([mapped(function, item) for item in value])
    if kind is dict:
        return {key: mapped(function, item) for key, item in value.items()}
    if kind is slice:
        return slice(function(value.start), function(value.stop), function(value.step))
    if issubclass(kind, tuple) and hasattr(kind, "_make"):
        return kind._make(mapped(function, item) for item in value)
    return function(value)


def leaves(value: Any) -> Iterator[Any]:
    if issubclass(type(value), list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def _rounded(value: Any) -> Any:
    kind = type(value)
    if kind is Value.traced:
        return value.rounded
    if kind is Value.whole:
        return int(value)
    return value.__original__ if issubclass(kind, Wrapper) else value


def rounded(value: Any) -> Any:
    """As the code would have it, if it were not traced."""
    return mapped(_rounded, value)


def inexact_values(value: Any) -> list[Value]:
    return [v for v in leaves(value) if type(v) is Value.traced and v.cells is not None]


def _shadow(value: Any) -> Any:
    if type(value) is not Value.traced and is_inexact(value):
        value = untraced(value)
    if type(value) is Value.traced and value.cells is not None:
        return value.cells if np.ndim(value.rounded) else cell_array(value)[()]
    return _rounded(value)


def shadow(value: Any) -> Any:
    """With cells in the place of floats."""
    return mapped(_shadow, value)


def cell_array(value: Any) -> np.ndarray:
    """The cells of anything that NumPy reads as an array of numbers."""
    if type(value) is Value.traced and value.cells is not None:
        return np.asarray(value.cells, dtype=object)
    return _as_cells(np.array(shadow(value), dtype=object))


def each(function: Callable[..., Any], *arrays: Any) -> np.ndarray:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), dtype=object)


def _as_cells(entries: np.ndarray) -> np.ndarray:
    return each(lambda entry: entry if type(entry) is Cell else _new_cell(entry), entries)


def _new_cell(entry: Any) -> Cell:
    if not isinstance(entry, NUMBERS):
        raise Escape(f"it computes with a {type(entry).__name__}")
    return exact_cell(entry.item() if isinstance(entry, np.generic) else entry)


def balls_of(value: Any) -> np.ndarray:
    return each(lambda cell: cell.ball, cell_array(value))


def paired(low: Any, cells: Any, bfloat: bool = False) -> Any:
    """A new value. Its cells are laid out alike, so that the same reshapings are views."""
    if type(low) is not np.ndarray:
        return Value.traced(low, cells if type(cells) is Cell else cells.item(), bfloat)
    laid_out = np.empty_like(low, dtype=object)
    laid_out[...] = cells
    return Value.traced(low, laid_out, bfloat)


def blank(low: Any) -> Any:
    """A value for a run that only counts its work."""
    return paired(low, exact_cell(0.0)) if is_inexact(low) else given(low)


def given(low: Any, bfloat: bool = False) -> Any:
    """A value that counts as exact."""
    if type(low) is int:
        return Value.whole(low)
    if type(low) is bool or not isinstance(low, NUMBERS) or isinstance(low, Value | Value.whole):
        return low
    if isinstance(low, np.ndarray) and type(low) is not np.ndarray:
        raise Escape(f"it uses a {type(low).__name__}, which is no plain array")
    if not is_inexact(low):
        return Value.traced(low) if np.asarray(low).dtype.kind in "biu" else low
    if np.finfo(np.result_type(low)).nmant > 52:
        raise Escape("it uses long doubles")
    RUN.get().spend(np.size(low) / 2)
    if RUN.get().forecast:
        return blank(low)
    return paired(low, each(exact_cell, np.asarray(low).astype(object)), bfloat)


def constant(low: Any) -> Any:
    """A value that the code holds, rather than computes."""
    value = given(low)
    if type(value) is not Value.traced or value.cells is None:
        return value
    value.literal = not np.ndim(low)
    if shake := RUN.get().shake:
        for cell in cell_array(value).flat:
            if cell.ball.is_finite() and (abs(cell.value) > 2**53 or cell.value.real * 1024 % 1):
                cell.ball += cell.ball * (shake.uniform(-2, 2) * unit_of(low))
    return value


def untraced(low: Any) -> Value:
    """A float that was computed out of sight."""
    if np.any(np.isfinite(low) & (np.round(low) != low)):
        RUN.get().note(f"a number that was computed outside the traced code is {TAKEN_AS_EXACT}")
    return constant(low)


def unit_of(low: Any, bfloat: bool = False) -> float:
    if bfloat or type(low) in (float, complex):
        return 2.0**-8 if bfloat else 2.0**-53
    return _UNITS.get(low.dtype.char, 2.0**-53)


_UNITS = {"e": 2.0**-11, "f": 2.0**-24, "F": 2.0**-24}


def to_bfloat16(low: Any) -> Any:
    """Keep the upper half of a float32, rounding to nearest, ties to even."""
    array = np.array(low, dtype=np.float32)
    bits = array.view(np.uint32)
    bits[...] = np.where(array == array, (bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000, bits)
    return array if isinstance(low, np.ndarray) else array[()]


def is_bfloat(low: Any, arguments: Any) -> bool:
    """Whether a float32 that NumPy made from these arguments stands for a bfloat16."""
    if getattr(low, "dtype", None) != np.float32:
        return False
    found = list(leaves(arguments))
    if types := [t for t in map(_rounded, found) if isinstance(t, np.dtype | type)]:
        return types[0] is BFLOAT16
    singles = [v for v in inexact_values(found) if np.result_type(v.rounded) == np.float32]
    return bool(singles) and all(value.bfloat for value in singles)


def stored(low: Any, entries: Any, bfloat: bool) -> np.ndarray:
    """The cells of numbers that were only moved, though perhaps rounded to another type."""
    unit, site = unit_of(low, bfloat), here()

    def store(value: Any, entry: Any) -> Cell:
        cell = entry if type(entry) is Cell else _new_cell(entry)
        if cell.value == value and type(cell.value) is type(value):
            return cell
        return measured(value, cell.ball, cell, unit, site, "cast")

    RUN.get().spend(np.size(low) / 5)
    if RUN.get().forecast:
        return np.full(np.shape(low), exact_cell(0.0))
    return each(store, np.asarray(low).astype(object), entries)
