"""The shapes that a problem's values come in: lists, tables and points."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .._base.errors import InputError, unknown
from .._rkhs.points import Point, as_point

_SPELLINGS = {"lambda": "lam", "λ": "lam", "epsilon": "eps", "ε": "eps", "μ": "mu"}


def listed(value: Any) -> list[Any]:
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        raise InputError(f"expected a list, not {value!r}")
    return value.tolist() if hasattr(value, "tolist") else list(value)


def table(value: Mapping[str, Any], known: Sequence[str]) -> dict[str, Any]:
    """The entries under their proper keys, in whatever letter case they were typed."""
    entries = {}
    for typed, entry in value.items():
        key = _SPELLINGS.get(typed.lower(), typed.lower())
        if key not in known:
            raise unknown("key", typed, known)
        if key in entries:
            raise InputError(f"the key {key!r} is given twice")
        entries[key] = entry
    return entries


def points(value: Any, dimension: int | None = None) -> tuple[Point, ...]:
    """Points of one dimension: the given one, or else the first point's."""
    found: list[Point] = []
    for number, entry in enumerate(listed(value), start=1):
        try:
            found.append(as_point(entry, dimension or (len(found[0]) if found else None)))
        except InputError as error:
            raise InputError(f"point {number}: {error}") from None
    return tuple(found)
