"""A copy of the user's function in which every number is traced.

The copy has the same bytecode, with traced constants, and globals of its own. These are filled as
they are used: modules by stand-ins, functions and objects by copies of the same kind. So nothing
is patched, and what the code changes while it is traced is changed in the copy alone.
"""

import builtins
import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from enum import Enum
from functools import cache, partial
from types import CellType, CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

from .dispatch import call, is_known, name_of, ufunc_method
from .operations import convert
from .run import RUN, TAKEN_AS_EXACT, USERS, Escape
from .traced import Whole
from .values import NUMBERS, Value, Wrapper, constant, inexact_values, leaves, mapped, rounded

_NUMERICAL = ("numpy", "scipy", "math", "cmath", "random", "statistics")
# What these return is no result of a computation.
_SILENT = ("numpy.finfo", "numpy.iinfo")


class Cast(Wrapper):
    """A type of number, such as `float` or `np.float32`."""

    def __call__(self, *arguments: Any) -> Any:
        if not arguments or isinstance(arguments[0], str):
            if any(map(str.isdigit, str(arguments))) and np.dtype(self.__original__).kind == "f":
                raise Escape("it reads a number from text")
            return constant(self.__original__(*arguments))
        if self.__original__ is complex and arguments[1:]:
            return arguments[0] + arguments[1] * constant(1j)
        return convert(self.__original__, arguments, {})

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(self.__original__)

    def __instancecheck__(self, value: Any) -> bool:
        return isinstance(value, self.__original__)

    def __or__(self, other: Any) -> Any:
        return self.__original__ | rounded(other)

    __ror__ = __or__

    def __eq__(self, other: Any) -> bool:
        return self.__original__ == rounded(other)

    def __hash__(self) -> int:
        return hash(self.__original__)


class Known(Wrapper):
    """A function that has an exact counterpart."""

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        return call(name_of(self.__original__), self.__original__, *arguments, **options)

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self.__original__, name)
        is_method = type(self.__original__) is np.ufunc and callable(attribute)
        return partial(ufunc_method, self.__original__, name) if is_method else attribute


class Foreign(Wrapper):
    """A module, or an object of a library. Its compiled code may be given constants only."""

    def __init__(self, original: Any, copies: "Copies") -> None:
        super().__init__(original)
        self.__dict__["_copies"] = copies

    def __getattr__(self, name: str) -> Any:
        return self._copies.of(getattr(self.__original__, name))

    def __setattr__(self, name: str, value: Any) -> None:
        raise Escape(f"it sets {name} on an object that cannot be copied")

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        name = name_of(self.__original__)
        if not all(value.literal for value in inexact_values((arguments, options))):
            raise Escape(f"{name} has no exact counterpart here")
        if any(
            callable(item) and not isinstance(item, Wrapper | type) for item in leaves(arguments)
        ):
            raise Escape(f"{name} has no exact counterpart here")
        result = self._copies.of(self.__original__(*rounded(arguments), **rounded(options)))
        if inexact_values(result) and name not in _SILENT:
            RUN.get().note(f"the numbers from {name} are {TAKEN_AS_EXACT}")
        return result

    def __getitem__(self, index: Any) -> Any:
        if self.__original__ is np.r_ or self.__original__ is np.c_:
            return _joined(self.__original__, index if type(index) is tuple else (index,))
        return Foreign(self.__original__.__getitem__, self._copies)(index)

    def __instancecheck__(self, value: Any) -> bool:
        return isinstance(rounded(value), self.__original__)

    def __enter__(self) -> Any:
        return self.__original__.__enter__()

    def __exit__(self, *details: Any) -> Any:
        return self.__original__.__exit__(*details)


def _joined(joiner: Any, parts: tuple[Any, ...]) -> Any:
    if any(type(part) in (slice, str) for part in parts):
        raise Escape("np.r_ and np.c_ are followed on arrays and numbers only")
    return call("numpy.concatenate", lambda given: joiner[given], parts)


class _Globals(dict[str, Any]):
    def __init__(self, original: dict[str, Any], copies: "Copies") -> None:
        kept = ("__name__", "__package__", "__spec__")
        super().__init__({name: original[name] for name in kept if name in original})
        self._original, self._copies = original, copies
        self["__builtins__"] = copies.builtins
        self[USERS] = copies.is_users(original.get("__name__"))

    def __missing__(self, name: str) -> Any:
        self[name] = self._copies.of(self._original[name])
        return self[name]


class Copies:
    """The traced copy of each object that a run meets."""

    def __init__(self, subject: Any) -> None:
        self._home = _package(getattr(subject, "__module__", None))
        self._made: dict[int, tuple[Any, Any]] = {}
        self._globals: dict[int, _Globals] = {}
        self.builtins = vars(builtins) | {
            "__import__": lambda *given: self.of(builtins.__import__(*given)),
            **{kind.__name__: Cast(kind) for kind in (float, int, complex)},
            "len": lambda sized: Whole(len(sized)),
            "range": _Range,
            "enumerate": lambda items, start=0: ((Whole(i), x) for i, x in enumerate(items, start)),
            "print": lambda *_, **__: None,
        }

    def is_users(self, module: str | None) -> bool:
        package = _package(module)
        if package in _NUMERICAL or package.startswith("_cython"):
            return False
        if package == self._home:
            return True
        path = getattr(sys.modules.get(package), "__file__", None) or ""
        return package not in sys.stdlib_module_names and "site-packages" not in path

    def of(self, value: Any) -> Any:
        if type(value) in (int, float) or value is None or isinstance(value, str | bool):
            return constant(value)
        if id(value) not in self._made:
            self._keep(value, self._copy(value))
        return self._made[id(value)][1]

    def _keep(self, original: Any, copy: Any) -> Any:
        self._made[id(original)] = original, copy  # the original too, so that its id stays its own
        return copy

    def _copy(self, value: Any) -> Any:
        kind = type(value)
        if issubclass(kind, Value | Wrapper | Whole | Enum | np.dtype):
            return value
        if issubclass(kind, NUMBERS):
            return constant(value.copy("K") if kind is np.ndarray else value)
        if kind in (list, deque, dict, defaultdict, OrderedDict, set):
            copy = self._keep(value, value.copy())
            if kind is not set:
                for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                    copy[key] = self.of(item)
            return copy
        if kind is tuple or hasattr(kind, "_make"):
            return mapped(self.of, value)
        if kind is ModuleType:
            standard = _package(value.__name__) in sys.stdlib_module_names - set(_NUMERICAL)
            return value if standard else Foreign(value, self)
        if isinstance(value, type):
            return self._class(value)
        if kind is FunctionType and self.is_users(value.__globals__.get("__name__")):
            return self._function(value)  # even if `functools.wraps` gave it a library's name
        if callable(value) and is_known(name_of(value)):
            return Known(value)
        return self._callable(value) or self._instance(value)

    def _callable(self, value: Any) -> Callable[..., Any] | None:
        kind, package = type(value), _package(getattr(value, "__module__", None))
        if kind is MethodType and self.is_users(type(value.__self__).__module__):
            return MethodType(self.of(value.__func__), self.of(value.__self__))
        if kind is partial:
            return partial(self.of(value.func), *self.of(value.args), **self.of(value.keywords))
        if kind in (staticmethod, classmethod):
            return kind(self.of(value.__func__))
        if kind is property:
            return property(*map(self.of, (value.fget, value.fset, value.fdel)))  # type: ignore[return-value]
        if kind is np.vectorize:
            return _vectorize(self.of(value.pyfunc))
        if hasattr(kind, "cache_info"):
            return cache(self.of(value.__wrapped__))
        if kind is FunctionType and self.is_users(package):
            return self._function(value)
        if (
            package in _NUMERICAL
            and type(inner := getattr(value, "_implementation", value)) is FunctionType
        ):
            return _Library(value, self, self._function(inner))
        return None

    def _function(self, function: FunctionType) -> FunctionType:
        if (key := id(function.__globals__)) not in self._globals:
            self._globals[key] = _Globals(function.__globals__, self)
        cells = function.__closure__ or ()
        fresh = [cell for cell in cells if id(cell) not in self._made]
        for cell in fresh:
            self._keep(cell, CellType())
        closure = tuple(map(self.of, cells))
        copy = FunctionType(_traced(function.__code__), self._globals[key], closure=closure)
        self._made.setdefault(id(function), (function, copy))
        for cell in fresh:
            if cell != CellType():
                self.of(cell).cell_contents = self.of(cell.cell_contents)
        copy.__defaults__ = self.of(function.__defaults__)
        copy.__kwdefaults__ = self.of(function.__kwdefaults__)
        return copy

    def _class(self, kind: type) -> Any:
        if issubclass(kind, float | int | np.number) and kind is not bool and _is_number(kind):
            return Cast(kind)
        if kind is np.vectorize:
            return _vectorize
        if issubclass(kind, BaseException | Enum | tuple | np.generic) or kind in (
            np.ndarray,
            np.dtype,
        ):
            return kind
        if not self.is_users(kind.__module__):
            return kind if _is_plumbing(kind.__module__) else Foreign(kind, self)
        bases = tuple(b if isinstance(c := self.of(b), Wrapper) else c for b in kind.__bases__)
        metaclass: Any = type(kind)
        copy = self._keep(kind, metaclass(kind.__name__, bases, {"__module__": kind.__module__}))
        for name, member in vars(kind).items():
            skipped = name in ("__dict__", "__weakref__", "__slots__", "__doc__", "_abc_impl")
            if not (skipped or type(member) is MemberDescriptorType):
                as_it_is = name.startswith("__") and not callable(member)
                setattr(copy, name, member if as_it_is else self.of(member))
        return copy

    def _instance(self, value: Any) -> Any:
        kind = type(value)
        if kind.__name__ == "SimpleNamespace":
            return kind(**self.of(vars(value)))
        if not self.is_users(kind.__module__):
            owner = getattr(value, "__self__", None)
            if isinstance(owner, ModuleType) or owner is None:
                owner = value if callable(value) and hasattr(value, "__name__") else kind
            else:
                owner = type(owner)
            return value if _is_plumbing(getattr(owner, "__module__", "")) else Foreign(value, self)
        copy = self._keep(value, object.__new__(self.of(kind)))
        slots = [
            n for c in kind.__mro__ for n, m in vars(c).items() if type(m) is MemberDescriptorType
        ]
        state = getattr(value, "__dict__", {}) | {n: getattr(value, n, None) for n in slots}
        vars(copy).update({name: self.of(item) for name, item in state.items()})
        return copy


class _Library(Foreign):
    """A function of NumPy or SciPy that is written in Python, and so may be followed inside."""

    def __init__(self, original: Any, copies: Copies, copy: FunctionType) -> None:
        super().__init__(original, copies)
        self.__dict__["_copy"] = copy

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        run = RUN.get()
        stopped, notices = run.stopped, dict(run.notices)
        try:
            return self._copy(*arguments, **options)
        except (Exception, Escape):
            run.stopped, run.notices = stopped, notices
            return super().__call__(*arguments, **options)


class _Range:
    def __init__(self, *ends: Any) -> None:
        self._range = range(*ends)

    def __len__(self) -> int:
        return len(self._range)

    def __getitem__(self, index: Any) -> Any:
        found = self._range[index]
        return _Range(found.start, found.stop, found.step) if type(found) is range else Whole(found)


def _vectorize(function: Callable[..., Any], otypes: Any = None) -> Callable[..., Any]:
    def apply(*arguments: Any) -> Any:
        arrays = call("numpy.broadcast_arrays", np.broadcast_arrays, *arguments)
        results = [function(*(a[i].item() for a in arrays)) for i in np.ndindex(arrays[0].shape)]
        return convert(np.array, (results,), {}).reshape(arrays[0].shape)

    return apply


def _traced(code: CodeType) -> CodeType:
    def traced(value: Any) -> Any:
        return _traced(value) if type(value) is CodeType else constant(value)

    return code.replace(co_consts=mapped(traced, code.co_consts))


def _package(module: str | None) -> str:
    return (module or "").partition(".")[0]


def _is_plumbing(module: str | None) -> bool:
    """The standard library computes with traced numbers through their operators, or not at all."""
    return (
        _package(module).lstrip("_") not in _NUMERICAL
        and _package(module) in sys.stdlib_module_names
    )


def _is_number(kind: type) -> bool:
    return kind in (float, int) or kind in np.sctypeDict.values()
