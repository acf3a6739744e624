"""A table of runs as columns of numbers, and the statement that is made of it."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import flint
import numpy as np

from ..._base.errors import InputError, unknown
from ..._base.tables import read_columns
from ..._expr.arithmetic import ONE
from ..._expr.printer import name_text
from ..._expr.syntax import spelling
from ..rate.statement import Statement, enclosures, formula, read

MAX_ROWS, MAX_POINTS = 1_000_000, 10_000
_LABELS = {"seed", "run", "rep", "repeat", "replicate", "trial"}  # these tell replicates apart


@dataclass(frozen=True)
class Runs:
    statement: Statement
    points: np.ndarray  # a row for each distinct point, and a column for each parameter
    errors: list[np.ndarray]  # the sizes of the replicates at each point
    log_bounds: np.ndarray
    unused: tuple[str, ...]  # the columns that play no part


def is_table(error: Any) -> bool:
    """Whether `rate` was handed a mapping, a data frame or the name of a file."""
    if isinstance(error, str):
        return bool(re.search(r"\.(csv|tsv|txt|dat|xlsx)$", error.strip(), re.IGNORECASE))
    return isinstance(error, Mapping | PathLike) or hasattr(error, "columns")


def read_runs(table: Any, bound: Any, limit: Any, fixed: Any, where: Any) -> Runs:
    given, texts = _columns(table)
    errors = np.abs(given.pop("error"))
    in_bound = set() if bound is None else set(formula(bound).free)
    spoken = in_bound | {spelling(w) for w in re.findall(r"[^\W\d]\w*", f"{limit} {fixed} {where}")}
    columns = {_symbol(name, spoken): values for name, values in given.items()}
    if len(columns) < len(given):
        raise InputError("two columns have the same name")
    names = dict(zip(columns, given, strict=True))
    named = [name for name in columns if str(name) in spoken]
    for name in sorted(in_bound - set(map(str, columns))):
        if name not in re.findall(r"\w+", str(fixed)):
            raise unknown("column", name, given)
    # A column such as a running time follows the named ones, and is no parameter.
    distinct = len(np.unique([columns[name] for name in named], axis=1).T) if named else 0
    for name in [name for name in columns if name not in named]:
        together = np.unique([columns[other] for other in (name, *named)], axis=1)
        if str(name).lower() in _LABELS or len(together.T) in (1, distinct):
            del columns[name]
    for name in (names[name] for name in columns if names[name] in texts):
        raise InputError(
            f"the column {name!r} holds text: give it real numbers, or leave it out, with a table"
            " for each method that it names"
        )
    constants = [f"{name_text(n)} = {v[0].item()}" for n, v in columns.items() if np.ptp(v) == 0]
    every = " + ".join(map(name_text, columns)) or "0"
    statement = read(every, bound, where=where, limit=limit, fixed=[*fixed, *constants])
    if statement.along:
        raise InputError("where takes inequalities: the rows of a table are its path")

    kept = np.ones(len(errors), dtype=bool)
    for name in statement.fixed.keys() & columns.keys():
        kept &= np.isclose(
            columns[name], float(*enclosures([statement.fixed[name]], {})), rtol=1e-9, atol=0
        )
    for parameter in statement.parameters:
        values = columns[parameter.name][kept]
        if (values <= 0).any():
            raise InputError(f"the column {parameter} must be positive, and has {values.min():g}")
        is_count = (values >= 1).all() and str(parameter) not in re.findall(r"\w+", str(limit))
        is_stray = named and parameter.name not in named and len(set(values)) > len(values) / 2
        if len(values) and (is_count or is_stray):
            raise InputError(
                f'say where the column {parameter} tends, as in --limit "{parameter} -> oo" or '
                f'--limit "{parameter} -> 0", or leave it out'
            )
    rows = np.column_stack([columns[p.name][kept] for p in statement.parameters])
    points, place, counts = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
    if len(points) > MAX_POINTS:
        raise InputError(f"the table has more distinct points than the limit of {MAX_POINTS}")
    groups = np.split(errors[kept][np.argsort(place.ravel())], np.cumsum(counts)[:-1])
    log_bounds = np.array(_log_bounds(statement, points))
    allowed = np.flatnonzero(~np.isnan(log_bounds))
    if not len(allowed):
        raise InputError("no row of the table meets fixed and where")
    unused = tuple(text for name, text in names.items() if name not in columns)
    errors_at = [groups[k] for k in allowed]
    return Runs(statement, points[allowed], errors_at, log_bounds[allowed], unused)


def _columns(table: Any) -> tuple[dict[str, np.ndarray], set[str]]:
    """The columns, and the names of those whose numbers only tell their texts apart."""
    pairs: list[tuple[Any, Any]]
    if isinstance(table, str | PathLike):
        pairs = list(read_columns(table, "error", MAX_ROWS))
    else:
        pairs = [(name, table[name]) for name in getattr(table, "columns", table)]
        if getattr(getattr(table, "index", None), "name", None):
            pairs.append((table.index.name, table.index))
    columns, texts = {}, set()
    for name, values in pairs:
        name = "error" if str(name).strip().lower() == "error" else str(name).strip()
        if name in columns:
            raise InputError(f"two columns are named {name!r}")
        try:
            if np.iscomplexobj(values) or np.ndim(values) != 1:
                raise TypeError
            try:
                columns[name] = np.asarray(values, dtype=float)
            except ValueError:
                if name == "error":
                    raise
                columns[name] = np.unique(np.asarray(values, dtype=str), return_inverse=True)[1]
                texts.add(name)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"the column {name!r} must be a list of real numbers") from None
        for row in np.flatnonzero(~np.isfinite(columns[name])).tolist():
            raise InputError(f"row {row + 1} of the column {name!r} is not a finite number")
        for row, (value, rounded) in enumerate(zip(values, columns[name], strict=True)):
            if not rounded and not isinstance(value, str) and value != 0 and name not in texts:
                raise InputError(f"row {row + 1} of the column {name!r} underflows: rescale it")
    if "error" not in columns:
        raise InputError(f"a table needs a column named 'error', and has {list(columns)}")
    if len({len(values) for values in columns.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(values)}" for name, values in columns.items())
        raise InputError(f"the columns differ in length: {lengths}")
    if not 0 < len(columns["error"]) <= MAX_ROWS or len(columns) < 2:
        raise InputError(f"a table needs 1 to {MAX_ROWS} rows, and a column beside 'error'")
    return columns, texts


def _symbol(column: str, spoken: set[str]) -> str:
    """The column's name as the statement writes it."""
    found = spelling(re.sub(r"\W+", "_", column).strip("_") or "_")
    if found in ("pi", "oo"):
        raise InputError(f"the column {column!r} has the name of a constant: rename it")
    alike = [name for name in sorted(spoken) if name.casefold() == found.casefold()]
    return found if found in spoken or not alike else alike[0]


def _log_bounds(statement: Statement, points: np.ndarray) -> list[float]:
    """The logarithm of the bound at each point, or NaN where a constraint fails."""
    bound, logarithms = statement.bound or ONE, []
    with flint.ctx.workdps(40):
        constants = dict(
            zip(statement.fixed, enclosures(statement.fixed.values(), {}), strict=True)
        )
        for point in points:
            named = list(zip(statement.parameters, point, strict=True))
            values = constants | {p.name: flint.arb(str(value)) for p, value in named}
            (size,) = enclosures([bound], values)
            if not statement.admits(statement.signs(values)):
                logarithms.append(math.nan)
            elif size.is_finite() and abs(size) > 0:
                logarithms.append(float(abs(size).log()))
            else:
                at = ", ".join(f"{p} = {value:g}" for p, value in named)
                raise InputError(f"the bound {bound} is 0 or undefined at {at}: leave that row out")
    return logarithms
