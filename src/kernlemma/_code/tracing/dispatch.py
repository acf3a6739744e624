"""Which kind of operation each function of NumPy, SciPy and `math` is."""

import sys
from collections.abc import Callable
from functools import partial, reduce
from operator import matmul
from typing import Any

import numpy as np

from . import balls
from .linalg import as_balls
from .operations import Options, assign, convert, elementwise, move, ordering, refresh, routine
from .routines import ROUTINES
from .run import Escape
from .values import (
    Value,
    given,
    inexact_values,
    is_bfloat,
    is_inexact,
    leaves,
    mapped,
    rounded,
    shadow,
)

Function = Callable[..., Any]


def _numpy(names: str) -> set[str]:
    return {f"numpy.{name}" for name in names.split()}


_MOVES = _numpy(
    """append array_split atleast_1d atleast_2d atleast_3d block broadcast_arrays broadcast_to
    choose column_stack compress concatenate delete diag diagflat diagonal dstack expand_dims
    flatten flip fliplr flipud hsplit hstack insert item matrix_transpose meshgrid moveaxis pad
    ravel repeat reshape resize roll rot90 select split squeeze stack swapaxes take
    take_along_axis tile tolist transpose tril triu vsplit vstack
    lib.stride_tricks.sliding_window_view"""
) | {"scipy.linalg.block_diag"}
_WRITES = _numpy("copyto fill fill_diagonal place put put_along_axis putmask")
_CONVERSIONS = _numpy("array asanyarray asarray asarray_chkfinite ascontiguousarray astype copy")
_ORDERINGS = _numpy(
    "argmax argmin argpartition argsort array_equal digitize nanargmax nanargmin searchsorted"
)
_OF_TRUTH = _numpy("all any argwhere count_nonzero flatnonzero nonzero")
_FILLED = _numpy("empty empty_like eye identity ones ones_like tri zeros zeros_like")
# These look at shapes and types alone.
_INSPECTIONS = _numpy(
    """can_cast diag_indices_from iscomplexobj isrealobj isscalar issubdtype iterable ndim
    promote_types result_type shape size tril_indices_from triu_indices_from"""
)
_ELEMENTWISE = {
    **{f"numpy.{name}": name for name in ("real", "imag", "angle", "sinc", "round", "i0")},
    **{f"scipy.special.{name}": name for name in ("comb", "factorial", "polygamma")},
    **{
        f"math.a{name}": f"arc{name}"
        for name in ["sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh"]
    },
    "numpy.around": "round",
    "math.pow": "power",
    "math.lgamma": "gammaln",
    "math.remainder": "math.remainder",  # not NumPy's
}
_REDUCTIONS = {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}
# They change how a result is computed, and never what it is.
_HINTS = ("check_finite", "overwrite_a", "overwrite_b", "overwrite_x")


def name_of(function: Any) -> str:
    """Such as `scipy.linalg.solve`, without the private modules in between."""
    name = getattr(function, "__name__", type(function).__name__)
    if type(function) is np.ufunc:
        return f"ufunc.{name}"
    module = getattr(function, "__module__", None) or ""
    if module.startswith("scipy.stats") and hasattr(function, "__self__"):
        name = f"{type(function.__self__).__name__.removesuffix('_gen')}.{name}"
    return ".".join([*(part for part in module.split(".") if part[:1] != "_"), name])


def is_known(name: str) -> bool:
    tables = _MOVES, _WRITES, _CONVERSIONS, _ORDERINGS, _OF_TRUTH, _FILLED, _INSPECTIONS
    return (
        any(name in table for table in (*tables, _ELEMENTWISE, ROUTINES, _COMPOSED))
        or name.startswith("ufunc.")
        or (name.startswith("math.") and name[5:] in balls.ELEMENTWISE)
    )


def call(name: str, function: Function, /, *arguments: Any, **options: Any) -> Any:
    options = {key: value for key, value in options.items() if key not in _HINTS}
    if (out := options.pop("out", None)) is not None:
        (out,) = leaves(out)
        where = options.pop("where", True) if name.startswith("ufunc.") else True
        result = call(name, function, *arguments, **options)
        if type(out) is not Value.traced:
            raise Escape("it writes into an array that is not traced")
        assign(out, ..., result if where is True else _where(np.where, where, result, out))
        return out
    try:
        return _route(name, function, arguments, options)
    except (TypeError, AttributeError, IndexError, KeyError, ValueError) as error:
        function(*rounded(arguments), **rounded(options))  # if this fails too, the code is at fault
        if isinstance(error, np.linalg.LinAlgError):
            raise
        short = name.removeprefix("ufunc.")
        raise Escape(f"{short} has no exact counterpart here for these arguments") from error


def _route(name: str, function: Function, arguments: tuple[Any, ...], options: Options) -> Any:
    short = name.rpartition(".")[2]
    if name in _COMPOSED:
        return _COMPOSED[name](function, *arguments, **options)
    if name in ROUTINES:
        if short in ("sum", "mean", "var", "std", "max", "min") and len(arguments) == 2:
            options, arguments = options | {"axis": arguments[-1]}, arguments[:1]
        return routine(short, function, ROUTINES[name], arguments, options)
    if name in _MOVES:
        return move(function, arguments, options)
    if name in _CONVERSIONS:
        return convert(function, arguments, options)
    if name in _ORDERINGS:
        return ordering(short, function, arguments, options)
    if name in _OF_TRUTH:
        return move(function, (truth(arguments[0]), *arguments[1:]), options)
    if name in _WRITES:
        return _write(function, arguments, options)
    if name in _FILLED or name in _INSPECTIONS:
        low = function(*rounded(arguments), **rounded(options))
        if short.startswith("empty"):
            low[...] = 0
        bfloat = is_bfloat(low, (arguments, options))
        return mapped(partial(given, bfloat=bfloat), low)
    if type(function) is np.ufunc:
        return _ufunc(function, arguments, options)
    if "decimals" in options:
        arguments = (*arguments, options.pop("decimals"))
    if options and inexact_values(arguments):
        raise TypeError
    return elementwise(_ELEMENTWISE.get(name, short), function, arguments, options)


def _ufunc(ufunc: np.ufunc, operands: tuple[Any, ...], options: Options) -> Any:
    name, special = ufunc.__name__, sys.modules.get("scipy.special._ufuncs")
    if len(operands) > ufunc.nin:
        out = operands[ufunc.nin]
        return call(name_of(ufunc), ufunc, *operands[: ufunc.nin], out=out, **options)
    if ufunc is np.matmul:
        return routine(name, ufunc, ROUTINES["numpy.matmul"], operands, options)
    if ufunc not in (getattr(np, name, None), getattr(special, name, None)):
        raise Escape(f"{name} is compiled code")
    if name.startswith("logical_"):
        operands = tuple(map(truth, operands))
    if ufunc.nout > 1 and not inexact_values(operands):
        return move(ufunc, operands, options)
    if options.get("where", True) is not True:
        raise Escape("where= without out= leaves elements unset")
    return elementwise(name, ufunc, operands, options)


def ufunc_method(ufunc: np.ufunc, method: str, /, *arguments: Any, **options: Any) -> Any:
    name, apply = ufunc.__name__, partial(call, name_of(ufunc), ufunc)
    if method == "__call__":
        return apply(*arguments, **options)
    if method == "outer":
        left, right = (convert(np.asarray, (operand,), {}) for operand in arguments)
        return apply(left[(..., *[None] * right.ndim)], right, **options)
    if method == "at":
        target, index, *operands = arguments
        places = np.arange(int(target.size)).reshape(rounded(target.shape))[rounded(index)]
        spread = [move(np.broadcast_to, (x, places.shape), {}) for x in operands]
        for i in np.ndindex(places.shape):
            place = np.unravel_index(places[i], target.shape)
            assign(target, place, apply(target[place], *(x[i] for x in spread)))
        return None
    if not inexact_values(arguments) and name not in ("logaddexp", "divide", "hypot"):
        return move(getattr(ufunc, method), arguments, options)
    if method not in ("reduce", "accumulate") or name not in balls.ELEMENTWISE:
        raise Escape(f"{name}.{method} has no exact counterpart here")

    def exact(low: Any, array: Any, axis: Any = 0, **rest: Any) -> Any:
        if method == "reduce" and name in _REDUCTIONS:
            return ROUTINES[f"numpy.{_REDUCTIONS[name]}"](low, array, axis, **rest)
        fold = getattr(np.frompyfunc(balls.ELEMENTWISE[name], 2, 1), method)
        return fold(as_balls(array), axis, **rest)

    return routine(_REDUCTIONS.get(name, name), getattr(ufunc, method), exact, arguments, options)


def truth(value: Any) -> Any:
    return convert(np.asarray, (value, bool), {}) if inexact_values(value) else value


def _write(function: Function, arguments: tuple[Any, ...], options: Options) -> None:
    target = arguments[0]
    if target.cells is None and inexact_values(arguments):
        raise Escape("it writes floats into an array of integers")
    function(*rounded(arguments), **rounded(options))
    if target.cells is not None:
        function(*shadow(arguments), **shadow(options))
        refresh(target, ...)


def _where(function: Function, condition: Any, *choices: Any) -> Any:
    return move(function, (truth(condition), *choices), {})


def _clip(function: Function, a: Any, *ends: Any, **named: Any) -> Any:
    least, most = (*ends, None, None)[:2]
    least = named.get("a_min", named.get("min", least))
    most = named.get("a_max", named.get("max", most))
    for bound, ufunc in ((least, np.maximum), (most, np.minimum)):
        a = a if bound is None else _ufunc(ufunc, (a, bound), {})
    return a


def _full(function: Function, shape: Any, fill_value: Any, *rest: Any, **options: Any) -> Any:
    low = function(*rounded((shape, fill_value, *rest)), **rounded(options))
    array = given(low, is_bfloat(low, (shape, fill_value, rest, options)))
    assign(array, ..., fill_value)
    return array


def _nan_to_num(function: Function, x: Any, **options: Any) -> Any:
    if options.get("copy") is False:
        raise TypeError
    low = function(rounded(x), **rounded(options))
    finite = _ufunc(np.isfinite, (x,), {}) if is_inexact(low) else True
    return _where(np.where, finite, x, given(low))[()]


def _by_places(function: Function, *parts: Any) -> Any:
    """A compiled rearrangement, from what it does to the places of the entries. 0 stands for 0."""
    arrays = [convert(np.asarray, (part,), {}) for part in parts]
    if arrays[0].ndim == 2 and function.__name__ == "squareform":
        return arrays[0][np.triu_indices(len(arrays[0]), 1)]
    entries = move(np.concatenate, (arrays,), {})
    ends = np.cumsum([len(array) for array in arrays[:-1]], dtype=int)
    places = function(*np.split(np.arange(1, len(entries) + 1), ends))
    return _where(np.where, places > 0, entries[places - 1], 0)


def _gathered(function: Function, terms: Any, *rest: Any, **options: Any) -> Any:
    return routine("fsum", function, ROUTINES["math.fsum"], (list(terms), *rest), options)


_COMPOSED: dict[str, Function] = {
    "numpy.where": _where,
    "numpy.clip": _clip,
    "numpy.full": _full,
    "numpy.full_like": _full,
    "numpy.nan_to_num": _nan_to_num,
    "numpy.fromiter": lambda _, items, dtype, count=-1: convert(np.array, (list(items), dtype), {}),
    "numpy.vdot": lambda _, a, b: a.conj().ravel() @ b.ravel(),
    "numpy.linalg.multi_dot": lambda _, arrays: reduce(matmul, arrays),
    "scipy.spatial.distance.squareform": _by_places,
    **{f"scipy.linalg.{name}": _by_places for name in ("circulant", "hankel", "toeplitz")},
    "math.fsum": _gathered,
    "math.isclose": lambda _, a, b, rel_tol=1e-9, abs_tol=0: bool(
        a == b or abs(a - b) <= max(max(abs(a), abs(b)) * rel_tol, abs_tol)
    ),
    "math.prod": lambda _, factors, start=1: reduce(lambda a, b: a * b, factors, start),
}
