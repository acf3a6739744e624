"""Tables of numbers, as people, spreadsheets, NumPy and pandas save them, and LIBSVM files."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from math import isfinite
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from .errors import InputError, unknown
from .files import read_text

MAX_CELLS = 5_000_000  # of a LIBSVM file, once its zeros are written out
_DELIMITERS = ",;\t|"
_TITLE_ROWS = 100
_LIBSVM = (".libsvm", ".svm", ".svmlight")
_MISSING = {"", "-", "?", "na", "n/a", "#n/a", "nan", "none", "null", "inf", "-inf"}
_COMMENT = re.compile(r"^#+\s+")  # as numpy.savetxt writes it; a spreadsheet's #N/A is none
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
    is_comment: bool = False


class _Cell(NamedTuple):
    text: str
    row: int
    column: str

    def __str__(self) -> str:
        return f"row {self.row}, column {self.column!r}"


def read_data(
    path: str | PathLike[str], target: str | int | None, most_rows: int | None = None
) -> Data:
    """The column named `target`, and all the others as features. Numbers are read exactly.

    Where there is no header, `target` is a column's number, from 1. A LIBSVM file needs none.
    """
    text = read_text(path)
    try:
        if target is None or Path(path).suffix.lower() in _LIBSVM:
            return _libsvm(text, most_rows)
        name = f"column {target}" if isinstance(target, int) else _COMMENT.sub("", target.strip())
        return _delimited(text, name, most_rows)
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def read_columns(
    path: str | PathLike[str], needed: str, most_rows: int
) -> list[tuple[str, list[Decimal] | list[str]]]:
    """Each column under its name. One that holds no number is text, unless it is `needed`."""
    text = read_text(path)
    try:
        delimiter, header = _layout(text, needed, f"add a header with {needed!r} in it")
        columns = _cells(text, delimiter, header, most_rows)
        is_text = [
            name.casefold() != needed and not any(_is_number(cell.text) for cell in cells)
            for name, cells in columns
        ]
        numeric = [cells for (_, cells), skip in zip(columns, is_text, strict=True) if not skip]
        numbers = iter(_numbers([cell for cells in numeric for cell in cells], delimiter))
        return [
            (name, [cell.text for cell in cells] if skip else list(islice(numbers, len(cells))))
            for (name, cells), skip in zip(columns, is_text, strict=True)
        ]
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def _libsvm(text: str, most_rows: int | None) -> Data:
    if not re.search(r"^\s*[-+.\deE]+\s+(qid:\d+\s+)?\d+:", text[:100_000], re.MULTILINE):
        raise InputError("the table needs a target: name the column to predict")
    try:
        from sklearn.datasets import load_svmlight_file
    except ImportError:
        raise InputError("a LIBSVM file needs scikit-learn: pip install scikit-learn") from None
    try:
        x, y = load_svmlight_file(io.BytesIO(text.encode()))
    except (ValueError, OverflowError) as error:
        raise InputError(f"it is not a LIBSVM file: {error}") from None
    rows, columns = x.shape
    _require_few(rows, most_rows)
    if rows * columns > MAX_CELLS:
        raise InputError(f"{rows} rows of {columns} features pass the limit of {MAX_CELLS} cells")
    if not all(map(isfinite, [*x.data, *y])):
        raise InputError("it holds a number that is not finite")
    # The shortest decimal of a float is the one that was written, up to 15 digits.
    labels, *points = (
        [Decimal(repr(v)) for v in row] for row in [y.tolist(), *x.toarray().tolist()]
    )
    return Data(tuple(f"feature {k + 1}" for k in range(columns)), points, labels)


def _delimited(text: str, target: str, most_rows: int | None) -> Data:
    remedy = 'give the target as "column N", counting from 1, or add a header'
    delimiter, header, target = _headerless(text, target) or (
        *_layout(text, target, remedy),
        target,
    )
    names, columns = map(list, zip(*_cells(text, delimiter, header, most_rows), strict=True))
    label = _position(target, names)
    if len(names) < 2:
        raise InputError(f"there is no named column beside {target!r}")
    columns[label] = _classes(columns[label])
    numbers = _numbers([cell for row in zip(*columns, strict=True) for cell in row], delimiter)
    x = [numbers[start : start + len(names)] for start in range(0, len(numbers), len(names))]
    y = [point.pop(label) for point in x]
    return Data((*names[:label], *names[label + 1 :]), x, y)


def _cells(
    text: str, delimiter: str, header: _Row, most_rows: int | None
) -> list[tuple[str, list[_Cell]]]:
    rows = list(islice(_body(text, delimiter, header), most_rows and most_rows + 1))
    _require_few(len(rows), most_rows)
    if not rows:
        raise InputError("there are no rows below the header")
    return [
        (name, [_Cell(r.cells[k] if k < len(r.cells) else "", r.number, name) for r in rows])
        for k, name in _columns(header, rows).items()
    ]


def _require_few(rows: int, most_rows: int | None) -> None:
    if most_rows and rows > most_rows:
        raise InputError(f"it has more rows than the limit of {most_rows}")


def _rows(text: str, delimiter: str) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for number, cells in enumerate(reader, start=1):
        cells = [cell.strip() for cell in cells]
        if delimiter == " " and cells[:1] == ["#"]:
            cells[:2] = [" ".join(cells[:2])]
        if is_comment := bool(cells and _COMMENT.match(cells[0])):
            cells[0] = _COMMENT.sub("", cells[0])
        if any(cells):
            yield _Row(number, cells, is_comment)


def _top(text: str, delimiter: str) -> list[_Row]:
    """The first rows that this delimiter splits."""
    rows = []
    with suppress(csv.Error):  # A wrong delimiter can leave a quotation open.
        for row in islice(_rows(text, delimiter), _TITLE_ROWS):
            rows += [row] * (len(_filled(row)) > 1)
    return rows


def _filled(row: _Row) -> list[str]:
    return [cell.casefold() for cell in row.cells if cell]


def _headerless(text: str, target: str) -> tuple[str, _Row, str] | None:
    """Where the target is a column's number and the first row is data: a header made up for it."""
    if not (asked := re.fullmatch(r"(column )?(\d{1,9})", target, re.IGNORECASE)):
        return None
    place = int(asked[2])
    for delimiter in ";\t|, ":  # A comma may be a decimal mark.
        top = _top(text, delimiter)
        if not (first := next((row for row in top if not row.is_comment), None)):
            continue
        others = [cell for k, cell in enumerate(first.cells, start=1) if cell and k != place]
        if not first.cells[0] or not all(map(_is_number, others)):
            continue
        width = len(_filled(first))
        if any(target.casefold() in _filled(row) for row in top if row.number <= first.number):
            if asked[1] or place > width or top[0].is_comment:
                return None  # The columns are named by numbers, such as years.
            raise InputError(
                f"row {first.number} could be a header or data: if it is data, give the target as "
                '"column N", counting from 1; otherwise name the columns in words'
            )
        if not 1 <= place <= width:
            raise InputError(f"there is no header, and the columns count from 1 to {width}")
        return delimiter, _Row(0, [f"column {k + 1}" for k in range(width)]), f"column {place}"
    return None


def _layout(text: str, target: str, remedy: str) -> tuple[str, _Row]:
    """The delimiter and the header.

    The header is the row above the numbers that names the target and the most other columns.
    A title has spaces too, so where they are the delimiter it is the last such row.
    """

    def names(row: _Row) -> bool:
        return target.casefold() in _filled(row)

    found = [(delimiter, row) for delimiter in _DELIMITERS + " " for row in _top(text, delimiter)]
    # Numbers may name the columns, but only in their first row.
    data = [
        (row.number + names(row), delimiter == " ")
        for delimiter, row in found
        if not row.is_comment and all(map(_is_number, _filled(row)))
    ]
    start, is_spaced = min(data, default=(len(text), True))
    candidates = [(d, row) for d, row in found if row.number < start and (d != " " or is_spaced)]
    if not candidates:
        fault = f"no row names the columns: {remedy}, with the same separator as the numbers"
        raise InputError(fault if text.strip() else "it is empty")

    def rank(candidate: tuple[str, _Row]) -> tuple[bool, bool, int, int]:
        delimiter, row = candidate
        if delimiter == " ":
            return names(row), False, 0, row.number
        return names(row), True, len(_filled(row)), -row.number

    delimiter, header = max(candidates, key=rank)
    if not names(header) and any(map(_is_number, header.cells)):
        raise InputError(f"no row names the columns, with {target!r} among them")
    return delimiter, header


def _body(text: str, delimiter: str, header: _Row) -> Iterator[_Row]:
    names = sorted(_filled(header))
    # Columns that pandas has numbered from 0 have names that a row of data may well repeat.
    is_told_apart = "0" not in names
    for row in _rows(text, delimiter):
        if row.number > header.number:
            if is_told_apart and sorted(_filled(row)) == names:
                raise InputError(f"row {row.number} is a second header: keep one table in a file")
            if not row.is_comment:
                yield row


def _columns(header: _Row, rows: list[_Row]) -> dict[int, str]:
    """The named columns. A first one with no name is the index that pandas and R write."""
    has_index = header.cells[0] in ("", "Unnamed: 0")
    columns = {k: name for k, name in enumerate(header.cells) if name and k >= has_index}
    for row in rows:
        for k, cell in enumerate(row.cells):
            if cell and k and k not in columns:
                where = f"in the header (row {header.number})" if header.number else "or first row"
                raise InputError(
                    f"row {row.number} has {cell!r} in column {k + 1}, which has no name {where}: "
                    "name or remove it, or quote a decimal comma"
                )
    return columns


def _classes(cells: list[_Cell]) -> list[_Cell]:
    """Two words become -1 and 1, in alphabetical order."""
    words = sorted({cell.text.casefold() for cell in cells})
    if len(words) != 2 or any(w in _MISSING or not w[0].isalpha() for w in words):
        return cells
    return [cell._replace(text="1" if cell.text.casefold() == words[1] else "-1") for cell in cells]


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
