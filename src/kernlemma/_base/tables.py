"""Tables of numbers, from CSV files as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from math import isfinite
from os import PathLike
from typing import NamedTuple

from .errors import InputError, unknown
from .files import read_text

_DELIMITERS = ",;\t|"
_SPACES = " '’\u00a0\u202f"
# For each decimal mark, a number whose thousands may be set apart by the other mark or a space.
_NUMBERS = {
    mark: re.compile(
        rf"([-+]?)([1-9]\d{{0,2}}(?:[{other}{_SPACES}]\d{{3}})+|\d+|(?=[{mark}]\d))"
        rf"(?:[{mark}](\d*))?([eE][-+]?\d{{1,4}})?"
    )
    for mark, other in (".,", ",.")
}


class Data(NamedTuple):
    features: tuple[str, ...]
    x: list[list[Decimal]]
    y: list[Decimal]


class _Row(NamedTuple):
    number: int
    cells: list[str]


class _Cell(NamedTuple):
    text: str
    row: int
    column: str

    def __str__(self) -> str:
        return f"row {self.row}, column {self.column!r}"


def read_data(path: str | PathLike[str], target: str) -> Data:
    """The column named `target`, and all the others as features. Numbers are read exactly."""
    text = read_text(path)
    try:
        delimiter, header, rows = _layout(text, target.strip())
        columns = _columns(header, rows)
        names = list(columns.values())
        label = _position(target.strip(), names)
        cells = [
            _Cell(row.cells[k] if k < len(row.cells) else "", row.number, name)
            for row in rows
            for k, name in columns.items()
        ]
        numbers = _numbers(cells, delimiter)
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None
    x = [numbers[start : start + len(names)] for start in range(0, len(numbers), len(names))]
    y = [point.pop(label) for point in x]
    return Data((*names[:label], *names[label + 1 :]), x, y)


def _rows(text: str, delimiter: str) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for number, cells in enumerate(reader, start=1):
        if any(cells := [cell.strip() for cell in cells]):
            yield _Row(number, cells)


def _layout(text: str, target: str) -> tuple[str, _Row, list[_Row]]:
    """The delimiter, the header, and the rows below it.

    The header is the row above the numbers that names the target and the most other columns.
    """
    candidates = []
    for delimiter in _DELIMITERS:
        with suppress(csv.Error):  # A wrong delimiter can leave a quotation open.
            for row in _rows(text, delimiter):
                filled = [cell for cell in row.cells if cell]
                named = target.casefold() in map(str.casefold, filled)
                if len(filled) > 1 and not named and all(map(_is_number, filled)):
                    break
                if len(filled) > 1:
                    candidates.append((named, len(filled), delimiter, row))
                if row.number > 100:
                    break
    if not candidates:
        raise InputError(
            "no row names the columns: at least two names, set apart by commas, semicolons or tabs"
        )
    named, _, delimiter, header = max(candidates, key=lambda candidate: candidate[:2])
    if not named and any(map(_is_number, header.cells)):
        raise InputError(f"no row names the columns, with {target!r} among them")
    rows = [row for row in _rows(text, delimiter) if row.number > header.number]
    if not rows:
        raise InputError("there are no rows below the header")
    return delimiter, header, rows


def _columns(header: _Row, rows: list[_Row]) -> dict[int, str]:
    columns = {k: name for k, name in enumerate(header.cells) if name}
    for row in rows:
        for k, cell in enumerate(row.cells):
            if cell and k not in columns:
                raise InputError(
                    f"row {row.number} has {cell!r} in column {k + 1}, which has no name in the "
                    f"header (row {header.number}): name or remove it, or quote a decimal comma"
                )
    return columns


def _position(target: str, names: list[str]) -> int:
    found = [k for k, name in enumerate(names) if name == target]
    found = found or [k for k, name in enumerate(names) if name.casefold() == target.casefold()]
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are named {target!r}")
    if not found:
        raise unknown("column", target, names)
    return found[0]


def _numbers(cells: list[_Cell], delimiter: str) -> list[Decimal]:
    """One decimal mark holds for the whole file: the one under which every cell is a number."""
    point = [_number(cell.text, ".") for cell in cells]
    if None not in point and delimiter != ";" and not any("," in cell.text for cell in cells):
        return [value for value in point if value is not None]
    comma = [_number(cell.text, ",") for cell in cells]
    for cell, *readings in zip(cells, point, comma, strict=True):
        if readings == [None, None]:
            fault = f"{cell.text!r} is not a finite number" if cell.text else "the cell is empty"
            raise InputError(f"{cell}: {fault}; every column is used, and must hold numbers")
    if None in point and None in comma:
        first, second = cells[point.index(None)], cells[comma.index(None)]
        raise InputError(
            f"{first} has a decimal comma ({first.text}), but {second} has a decimal point "
            f"({second.text}): use one of them"
        )
    if None not in point and None not in comma:
        for cell, one, other in zip(cells, point, comma, strict=True):
            if one != other:
                raise InputError(
                    f"{cell}: {cell.text!r} could be {one} or {other}: write the numbers without "
                    "thousands separators, and this one with a fourth decimal if it has three"
                )
    return [value for value in (comma if None in point else point) if value is not None]


def _number(text: str, mark: str) -> Decimal | None:
    if not (match := _NUMBERS[mark].fullmatch(text.replace("−", "-"))):
        return None
    sign, whole, fraction, exponent = match.groups("")
    value = Decimal(f"{sign}0{''.join(filter(str.isdigit, whole))}.{fraction}{exponent}")
    return value if isfinite(value) else None


def _is_number(text: str) -> bool:
    return any(_number(text, mark) is not None for mark in _NUMBERS)
