"""The objects that the user's code computes with, in the place of arrays, floats and ints."""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .cells import Cell
from .dispatch import call, is_known, name_of, truth, ufunc_method
from .operations import assign, convert, elementwise, move
from .run import Escape
from .values import BFLOAT16, NUMBERS, Value, given, mapped, rounded


class Traced(Value):
    """Behaves as its rounded value does, and keeps the exact one in step."""

    __slots__ = ()
    __array_priority__ = 1000

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that the code's own `isinstance` takes the path that it always takes."""
        return type(self.rounded)

    def __array_ufunc__(self, ufunc: Any, method: str, /, *arguments: Any, **options: Any) -> Any:
        return ufunc_method(ufunc, method, *arguments, **options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if not is_known(name := name_of(function)):
            raise Escape(f"{name} has no exact counterpart here")
        return call(name, function, *arguments, **options)

    def _released(self) -> Any:
        if self.cells is not None and not self.literal:
            raise Escape("a number passes into compiled code, which cannot be traced")
        return self.rounded

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.array(self._released(), dtype=dtype, copy=copy)

    def __float__(self) -> float:
        return float(self._released())

    def __complex__(self) -> complex:
        return complex(self._released())

    def __int__(self) -> int:
        return int(convert(int, (self,), {}))

    def __index__(self) -> int:
        return operator.index(self.rounded)

    def __bool__(self) -> bool:
        return bool(rounded(truth(self)))

    def __round__(self, places: Any = None) -> Any:
        return elementwise("round", round, (self,) if places is None else (self, places), {})

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return operator.floordiv(self, other), operator.mod(self, other)

    def __hash__(self) -> int:
        if type(self.cells) is Cell and not self.cells.ball == self.cells.value:
            raise Escape("a rounded number is a key of a set or a dictionary")
        return hash(self.rounded)

    def __repr__(self) -> str:
        return repr(self.rounded)

    def __format__(self, style: str) -> str:
        return format(self.rounded, style)

    def __copy__(self, memo: Any = None) -> Any:
        return self.copy() if type(self.rounded) is np.ndarray else self

    __deepcopy__ = __copy__

    def __len__(self) -> int:
        return len(self.rounded)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        low = self.rounded[index := rounded(index)]
        if self.cells is None:
            return given(low)
        return Traced(low, np.asarray(self.cells, dtype=object)[index], self.bfloat)

    def __setitem__(self, index: Any, value: Any) -> None:
        assign(self, index, value)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        attribute = getattr(self.rounded, name)
        if name == "dtype":
            return BFLOAT16 if self.bfloat else attribute
        if name in ("shape", "ndim", "size", "itemsize", "nbytes", "flags", "device"):
            return mapped(given, attribute)
        if name in ("T", "mT"):
            return move(lambda array: getattr(_array(array), name), (self,), {})
        if name in ("real", "imag"):
            return elementwise(name, operator.attrgetter(name), (self,), {})
        if name in ("conj", "conjugate"):
            return partial(ufunc_method, np.conjugate, "__call__", self)
        if name == "sort":
            return lambda *a, **k: assign(self, ..., call("numpy.sort", np.sort, self, *a, **k))
        if name == "is_integer":
            return lambda: bool(self == round(self))
        if name == "resize" or not (callable(attribute) and is_known(f"numpy.{name}")):
            raise Escape(f".{name} has no exact counterpart here")

        def method(array: Any, /, *arguments: Any, **options: Any) -> Any:
            return getattr(_array(array), name)(*arguments, **options)

        return partial(call, f"numpy.{name}", method, self)


def _array(value: Any) -> Any:
    return np.asarray(value, dtype=object) if type(value) is Cell else value


class Whole(int):
    """An int whose quotients and negative powers are traced, which Python would round unseen."""

    __slots__ = ()
    __hash__ = int.__hash__

    def __neg__(self) -> "Whole":
        return Whole(-int(self))


def _apply(name: str, function: Callable[..., Any], *operands: Any) -> Any:
    if name == "matmul":
        return call("numpy.matmul", function, *operands)
    kinds = {type(operand) for operand in operands}
    if kinds & {list, tuple}:
        if all(type(x) is not Traced or type(x.rounded) is not np.ndarray for x in operands):
            return NotImplemented  # a repetition, which Python does through __index__
    elif not all(isinstance(operand, NUMBERS) for operand in operands):
        if name in ("equal", "not_equal"):
            return mapped(given, function(*rounded(operands)))
        return NotImplemented
    result = elementwise(name, function, operands, {})
    if name == "negative" and type(result) is Traced:
        result.literal = operands[0].literal
    return result


def _operators(name: str, method: str) -> dict[str, Callable[..., Any]]:
    function = getattr(operator, f"__{method}__")

    def in_place(self: Traced, other: Any) -> Any:
        result = _apply(name, function, self, other)
        if type(self.rounded) is not np.ndarray or result is NotImplemented:
            return result
        assign(self, ..., result)
        return self

    return {
        f"__{method}__": lambda *operands: _apply(name, function, *operands),
        f"__r{method}__": lambda self, other: _apply(name, function, other, self),
        f"__i{method}__": in_place,
    }


def _on_wholes(name: str, method: str, reflected: bool) -> Callable[..., Any]:
    function = getattr(operator, f"__{method}__")

    def apply(self: Whole, other: Any, *modulus: Any) -> Any:
        if type(other) not in (Whole, int, bool, float):
            return NotImplemented
        operands = (other, int(self)) if reflected else (int(self), other)
        return elementwise(name, pow if modulus else function, (*operands, *modulus), {})

    return apply


_ARITHMETIC = {
    **{"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "pow": "power"},
    **{"floordiv": "floor_divide", "mod": "remainder"},
}
_BINARY = {"matmul": "matmul", **{m: m for m in ("and", "or", "xor", "lshift", "rshift")}}
_OTHERS = {
    **{"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal"},
    **{"eq": "equal", "ne": "not_equal"},
    **{"neg": "negative", "pos": "positive", "abs": "absolute", "invert": "invert"},
}
for _method, _name in (_ARITHMETIC | _BINARY | _OTHERS).items():
    for _special, _function in _operators(_name, _method).items():
        if _method not in _OTHERS or _special == f"__{_method}__":
            setattr(Traced, _special, _function)
for _method, _name in _ARITHMETIC.items():
    setattr(Whole, f"__{_method}__", _on_wholes(_name, _method, reflected=False))
    setattr(Whole, f"__r{_method}__", _on_wholes(_name, _method, reflected=True))
Value.traced, Value.whole = Traced, Whole
