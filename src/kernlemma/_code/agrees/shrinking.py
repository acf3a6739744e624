"""Make a failing input smaller and rounder, for as long as it still fails."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from ..._base.errors import Undefined
from .specification import Inputs, Specification

_MOST_TRIES = 400


def shrink(specification: Specification, inputs: Inputs, fails: Callable[[Inputs], bool]) -> None:
    """The last input for which `fails` is true is the simplest that was found."""
    tried: set[str] = set()
    while True:
        for candidate in _simpler(specification, inputs):
            if len(tried) == _MOST_TRIES:
                return
            if (key := fingerprint(candidate)) not in tried:
                tried.add(key)
                if fails(candidate):
                    inputs = candidate
                    break
        else:
            return


def fingerprint(inputs: Inputs) -> str:
    return repr([np.asarray(inputs[name]).tolist() for name in sorted(inputs)])


def _simpler(specification: Specification, inputs: Inputs) -> Iterator[Inputs]:
    for name, value in inputs.items():
        if isinstance(value, int):
            for smaller in sorted({0, 1, 2, int(value / 2), value - int(np.sign(value))}, key=abs):
                if abs(smaller) < abs(value):
                    yield from _resized(specification, {**inputs, name: smaller})
    arrays = {name: np.asarray(v) for name, v in inputs.items() if not isinstance(v, int)}
    for name, array in arrays.items():
        for rounder in _rounder(array):
            if _cost(rounder) < _cost(array):
                yield {**inputs, name: rounder if array.ndim else float(rounder)}
    for name, array in arrays.items():
        symmetric = array.ndim == 2 and np.array_equal(array, array.T)
        for place in np.ndindex(array.shape) if 1 < array.size < 50 else ():
            for entry in _rounder(array[place]):
                if _cost(entry) < _cost(array[place]):
                    changed = array.copy()
                    changed[place] = changed[place[:: -1 if symmetric else 1]] = entry
                    yield {**inputs, name: changed}


def _resized(specification: Specification, inputs: Inputs) -> Iterator[Inputs]:
    """With the arrays cut to their new shapes, at one end and at the other."""
    for first in (True, False):
        with suppress(Undefined):
            cut = dict(inputs)
            for name, symbol in specification.symbols.items():
                shape = specification.shape(symbol.type.entry or symbol.type, inputs)
                if shape:
                    cut[name] = cut[name][
                        ..., *(slice(n) if first else slice(-n, None) for n in shape)
                    ]
                    if cut[name].shape[-2:] != shape or not cut[name].size:
                        raise Undefined("an array cannot be cut to its shape")
            yield cut


def _rounder(value: Any) -> Iterator[Any]:
    """Ones come before zeros, since a witness of zeros shows little."""
    yield from (np.ones_like(value), np.sign(value), np.round(value), np.zeros_like(value))
    if np.asarray(value).dtype.kind == "f":
        for digits in (0, 1, 3):
            yield np.vectorize(lambda x, d=digits: float(f"{x:.{d}e}"))(value)


def _cost(value: Any) -> float:
    entries = np.ravel(value).tolist()
    return sum(0 if x == 1 else 1 if x == 0 else len(repr(x)) + (x % 1 != 0) for x in entries)
