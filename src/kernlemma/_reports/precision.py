"""A precision study as a table, a CSV file and a heat map."""

import csv
import sys
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Group

from .._base.files import replacing
from . import terminal
from .terminal import fields, grid

if TYPE_CHECKING:
    from .._code.precision.findings import Culprit, Rewriting, Row, Study, Worst

_BASES = {
    "enclosure": "an Arb enclosure",
    "estimate": "an estimate of the true value, so every count is an estimate too",
}
_COLUMNS = (
    *("formulation", "arithmetic", "working_digits"),
    *("correct_digits", "digits_lost", "condition"),
)


def text(study: "Study") -> Group:
    """A line for each point, and a column of correct digits for each way of computing."""
    lines = _grouped(study.rows, lambda row: tuple(row.point.values()))
    first = next(iter(lines.values()))
    compared = study.recommended_digits is not None  # as against a study in one format
    methods = [_method(row, "\n") if compared else row.arithmetic for row in first]
    header = [*first[0].point, *["condition"] * compared, *methods]
    body = (
        [*point, *[rows[0].condition or ""] * compared, *(str(row.correct_digits) for row in rows)]
        for point, rows in lines.items()
    )
    broken = [
        f"{part.formulation}: {part.variable} = {part.first}"
        + (f" .. {part.last}" if part.last != part.first else "")
        + "".join(f", {name} = {value}" for name, value in part.held.items())
        for part in study.breakdowns
    ]
    closing = {
        "judged by": _BASES[study.basis],
        "verdict": study.verdict and f"{study.verdict}: that {study.digits} digits are right",
        "no digit": broken,
        "worst error": study.worst and _error(study.worst),
        "bound": study.worst and _bound(study.worst),
        "culprit": study.culprit and _place(study.culprit),
        "flipped": [_place(flip) for flip in study.flips],
        "rewriting": study.rewriting and _rewriting(study.rewriting),
        "recommended": study.recommended_digits and f"{study.recommended_digits} working digits",
        "advice": study.advice,
        "notice": study.notices,
    }
    return Group(f"Correct digits of {study.subject}", "", grid(header, body), "", fields(closing))


def _error(worst: "Worst") -> str:
    return f"{worst.ulps:.3g} ulps" if worst.ulps < sys.float_info.max else "beyond all measure"


def _bound(worst: "Worst") -> str:
    return "none proven" if worst.bound is None else f"{worst.bound:.3g} ulps, proven for the box"


def _place(culprit: "Culprit") -> str:
    return f"{Path(culprit.file).name}:{culprit.line}  {culprit.source}"


def _rewriting(found: "Rewriting") -> list[str]:
    bound = f", and at most {found.worst.bound:.3g}" if found.worst.bound else ""
    return [found.formula, f"proved equal; its worst error is {_error(found.worst)}{bound}"]


def as_text(study: "Study") -> str:
    return terminal.as_text(text(study))


def save_csv(study: "Study", path: Path) -> None:
    with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*study.rows[0].point, *_COLUMNS, "basis"])
        for row in study.rows:
            cells = (getattr(row, column) for column in _COLUMNS)
            writer.writerow([*row.point.values(), *cells, study.basis])


def save_heat_map(study: "Study", path: Path) -> None:
    """Over two variables, double precision's digits; otherwise those of every arithmetic."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    from .._code.precision.findings import double_precision

    def along(name: str) -> Callable[["Row"], str]:
        return lambda row: row.point.get(name, "")

    across = study.swept[0] if study.swept else next(iter(study.rows[0].point), "")
    if len(study.swept) == 2:
        down, level = study.swept[1], along(study.swept[1])
        panels = {_method(rows[0]): rows for rows in double_precision(study.rows).values()}
    else:
        down, level, panels = "", _method, {"": list(study.rows)}
    columns = list(_grouped(study.rows, along(across)))
    levels = list(_grouped(study.rows, level))
    width, height = min(1.4 + 0.36 * len(columns), 14), min(1.7 + 0.3 * len(levels), 14)
    size = max(width * len(panels) + 1.2, 6), max(height, 3.4)
    with rc_context({"text.parse_math": False, "text.usetex": False}), replacing(path) as scratch:
        figure = Figure(figsize=size, layout="constrained")
        everywhere = figure.subplots(1, len(panels), squeeze=False)[0]
        for axes, (title, rows) in zip(everywhere, panels.items(), strict=True):
            cells = {
                (columns.index(along(across)(row)), levels.index(level(row))): row.correct_digits
                for row in rows
            }
            image = _panel(axes, cells, columns, levels)
            axes.set(title=title, xlabel=across, ylabel=down)
        figure.colorbar(image, ax=everywhere, label="correct digits (red line: none past it)")
        estimated = ", estimated" if study.basis == "estimate" else ""
        figure.suptitle(f"Correct digits of {study.subject[:60]}{estimated}")
        figure.savefig(scratch, dpi=110)


def _panel(
    axes: Any, cells: dict[tuple[int, int], int], columns: list[str], levels: list[str]
) -> Any:
    top = max(16, *cells.values())
    table = [
        [cells.get((i, j), float("nan")) for i in range(len(columns))] for j in range(len(levels))
    ]
    image = axes.imshow(table, vmin=0, vmax=top, cmap="viridis", aspect="auto")
    for (i, j), digits in cells.items():
        if max(len(columns), len(levels)) <= 40:
            colour = "black" if digits > 0.6 * top else "white"
            axes.text(i, j, digits, ha="center", va="center", color=colour, fontsize=8)
        for di, dj in ((1, 0), (0, 1)):
            if (cells.get((i + di, j + dj), digits) == 0) != (digits == 0):
                xs, ys = [i + 0.5 - dj, i + 0.5], [j + 0.5 - di, j + 0.5]
                axes.plot(xs, ys, color="red", linewidth=2)
    for set_ticks, labels, angle in ((axes.set_xticks, columns, 90), (axes.set_yticks, levels, 0)):
        stride = 1 + len(labels) // 41
        set_ticks(range(0, len(labels), stride), labels[::stride], fontsize=8, rotation=angle)
    return image


def _method(row: "Row", gap: str = " ") -> str:
    detail = row.formulation if row.arithmetic == "float64" else row.working_digits
    return f"{row.arithmetic}{gap}{detail}"


def _grouped(rows: Iterable["Row"], key: Callable[["Row"], Hashable]) -> dict[Any, list["Row"]]:
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups
