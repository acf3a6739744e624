"""Plots as image files, drawn by matplotlib."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

from .._base.errors import InputError
from .._base.files import replacing, require_writable
from .._base.result import Plot
from .palette import colours

_SUFFIXES = (".png", ".svg", ".pdf")
_STYLES = {"line": "-", "dashed": "--", "points": "o"}


def require_figure_path(path: Path) -> None:
    """Refuse a path that `save_plots` could not write, before the work that would fill it."""
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"cannot write {path}: a figure's name ends in .png, .svg or .pdf")
    require_writable(path)


def save_plots(plots: Sequence[Plot], path: Path, *, columns: int = 2) -> None:
    """Draw the plots as the panels of one figure, row by row."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    require_figure_path(path)
    if not plots:
        raise InputError(f"there is nothing to draw in {path}")
    columns = min(columns, len(plots))
    rows = math.ceil(len(plots) / columns)
    # Labels are plain text, and the same plots give the same file.
    with rc_context({"text.parse_math": False, "text.usetex": False, "svg.hashsalt": "0"}):
        figure = Figure(figsize=(4.8 * columns, 3.4 * rows), layout="constrained")
        for number, plot in enumerate(plots, start=1):
            axes = figure.add_subplot(rows, columns, number)
            lines = [
                axes.plot(curve.x, curve.y, _STYLES[curve.style], color=colour, markersize=4)[0]
                for curve, colour in zip(plot.curves, colours(plot), strict=True)
            ]
            axes.set_title(textwrap.fill(plot.title, 54), fontsize=10)
            axes.set(xlabel=plot.x_label, ylabel=plot.y_label)
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(alpha=0.25)
            axes.legend(lines, [curve.label for curve in plot.curves], fontsize=8, frameon=False)
        undated = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(path.suffix.lower())
        with replacing(path) as scratch:
            figure.savefig(scratch, dpi=150, metadata=undated)
