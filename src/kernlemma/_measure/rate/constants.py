"""Find a rounded float in a function's text: values cannot tell it from a true, tiny term."""

import dis
import inspect
import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from types import FunctionType
from typing import Any

import numpy as np

_EXACT = {"absolute", "ceil", "comb", "factorial", "floor", "gcd", "isqrt", "lcm", "perm", "prod"}


def rounded_constant(function: Any, depth: int = 3) -> str | None:
    """What brings one into the function or its helpers: 1/6, `math.e`, or `math.cos`."""
    if not (depth and inspect.isfunction(function)):
        return None
    for value in _used(function):
        if isinstance(value, float) and _is_rounded(float(value)):
            return f"the float {float(value)!r}"
        if _gives_floats(value):
            return f"a float from {value.__name__}"
        is_helper = inspect.isfunction(value) and value.__module__ == function.__module__
        if is_helper and (found := rounded_constant(value, depth - 1)):
            return found
    return None


def _used(function: FunctionType) -> Iterator[Any]:
    seen = inspect.getclosurevars(function)
    named = {**seen.globals, **seen.nonlocals}
    yield from (*function.__code__.co_consts, *named.values(), *(function.__defaults__ or ()))
    for load, attribute in pairwise(dis.get_instructions(function)):
        owner = named.get(load.argval) if isinstance(load.argval, str) else None
        if inspect.ismodule(owner) and attribute.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            yield vars(owner).get(attribute.argval)


def _is_rounded(value: float) -> bool:
    return 1e-4 < abs(value) < 1e4 and Fraction(value) != Fraction(repr(value))


def _gives_floats(value: Any) -> bool:
    is_of_math = inspect.isbuiltin(value) and value.__self__ is math
    return (is_of_math or isinstance(value, np.ufunc)) and value.__name__ not in _EXACT
