"""The points of a study: values, lists, ranges by decades, and variables tied to others."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Context, Decimal, Inexact
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any

import sympy as sp

from ..._base.arithmetic import Exact, sign
from ..._base.errors import InputError
from ..._rkhs.formulas import exact, expression, parse, to_text

MAX_POINTS = 1000

Point = dict[str, Exact]


@dataclass(frozen=True)
class Grid:
    points: list[Point]
    swept: tuple[str, ...]


def read_grid(at: Any) -> Grid:
    """From `"x = 1e-1 .. 1e-9, y = 2*x"`, a list of such texts, or a mapping of names to values."""
    axes: dict[str, list[Exact]] = {}
    ties: dict[str, sp.Expr] = {}
    for typed, entries in _assignments(at):
        if not (variable := parse(str(typed))).is_Symbol:
            raise InputError(f"{str(typed).strip()!r} is not a variable")
        if (name := variable.name) in axes or name in ties:
            raise InputError(f"{name} is given twice")
        if len(entries) == 1 and _is_tie(entries[0]):
            ties[name] = expression(entries[0])
        else:
            axes[name] = list(dict.fromkeys(v for entry in entries for v in _values(entry)))
            if not axes[name]:
                raise InputError(f"{name} is given no value")
    swept = tuple(name for name, values in axes.items() if len(values) > 1)
    if len(swept) > 2:
        raise InputError(f"at most two variables can take several values, not {', '.join(swept)}")
    if (count := prod(map(len, axes.values()))) > MAX_POINTS:
        raise InputError(f"the grid has {count} points; the limit is {MAX_POINTS}")
    points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    return Grid([p | {name: _tied(tie, p) for name, tie in ties.items()} for p in points], swept)


def shown(value: Exact) -> str:
    """A value as one would type it: a short decimal where it has one."""
    if isinstance(value, Fraction):
        context = Context(prec=60)
        decimal = context.divide(Decimal(value.numerator), Decimal(value.denominator))
        if not context.flags[Inexact]:
            style = "f" if -1 <= decimal.adjusted() < 4 else "e"
            return format(decimal.normalize(context), style).replace("e+", "e")
    return to_text(sp.S(value))


def _assignments(at: Any) -> Iterator[tuple[Any, list[Any]]]:
    if isinstance(at, Mapping):
        for name, value in at.items():
            if isinstance(value, str):
                yield name, _pieces(value)
            else:
                yield name, list(value) if isinstance(value, Iterable) else [value]
        return
    texts = [] if at is None else at if isinstance(at, list | tuple) else [at]
    for text in texts:
        found: list[tuple[str, list[str]]] = []
        for piece in _pieces(str(text)):
            name, equals, value = piece.partition("=")
            if equals:
                found.append((name, [value]))
            elif found:
                found[-1][1].append(piece)
            else:
                raise InputError(f'expected a value such as "x = 1e-12", not {text!r}')
        yield from found


def _pieces(text: str) -> list[str]:
    """The text between the commas that are outside any parentheses."""
    pieces: list[str] = []
    for piece in text.split(","):
        if pieces and pieces[-1].count("(") > pieces[-1].count(")"):
            pieces[-1] += f",{piece}"
        else:
            pieces.append(piece)
    return pieces


_RANGE = re.compile(r"(.+?)(?:\.{2,3}|…)(.+?)(?:\sby\s(.+))?")


def _is_tie(entry: Any) -> bool:
    is_range = isinstance(entry, str) and _RANGE.fullmatch(entry)
    return not is_range and bool(expression(entry).free_symbols)


def _values(entry: Any) -> list[Exact]:
    if not (isinstance(entry, str) and (match := _RANGE.fullmatch(entry))):
        return [exact(entry)]
    value, last, factor = (exact(part) for part in match.groups("10"))
    if sign(value * last) <= 0 or sign(factor) <= 0 or factor == 1:
        raise InputError(
            f"the range {entry.strip()!r} moves by a factor: its ends need one sign, "
            "and its factor must be positive and not 1"
        )
    direction = sign(last / value - 1)
    step = factor if sign(factor - 1) == direction else 1 / factor
    values = []
    while direction and sign(last / value - 1) == direction:
        values.append(value)
        value = exact(value * step)
        if len(values) > MAX_POINTS:
            raise InputError(f"the range {entry.strip()!r} has more than {MAX_POINTS} points")
    return [*values, last]


def _tied(tie: sp.Expr, point: Point) -> Exact:
    if missing := sorted({found.name for found in tie.free_symbols} - point.keys()):
        raise InputError(f"{to_text(tie)} needs a value for {missing[0]}")
    # Through text, so that the parser's limits on size apply to the result.
    typed = re.sub(
        r"\b[A-Za-z]\w*\b(?!\()",
        lambda name: f"({shown(point[name[0]])})" if name[0] in point else name[0],
        to_text(tie),
    )
    return exact(typed)
