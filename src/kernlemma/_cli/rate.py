"""`kernlemma rate`."""

from pathlib import Path
from typing import Annotated

import typer

from .._base.errors import InputError
from .._base.files import reserving
from .common import Json, Require, TimeLimit, conclude


def rate(
    error: Annotated[
        str,
        typer.Argument(metavar="ERROR", help='Such as "eps^4/lam + eps^2", or a CSV file of runs.'),
    ],
    bound: Annotated[
        str | None, typer.Option(metavar="FORMULA", help="Without one, only the law is found.")
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="RELATION", help='A constraint, such as "lam <= eps".'),
    ] = None,
    along: Annotated[
        list[str] | None,
        typer.Option(metavar="EQUATION", help='One path, such as "lam = eps^2".'),
    ] = None,
    limit: Annotated[
        list[str] | None,
        typer.Option(metavar="ARROW", help='Such as "n -> oo". Other symbols tend to 0.'),
    ] = None,
    fixed: Annotated[
        list[str] | None,
        typer.Option(metavar="EQUATION", help='A constant, such as "r = 1/2".'),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw a table's runs: .png, .svg or .pdf.")
    ] = None,
    time_limit: TimeLimit = None,
    require: Require = None,
    as_json: Json = False,
) -> None:
    """Check that ERROR is O(bound), and find its tightest bound."""
    from .._decide.rates import rate as check
    from .._measure.rate_table import is_table
    from .._reports.figures import require_figure_path, save_plots

    if plot:
        require_figure_path(plot)
        if not is_table(error):
            raise InputError("--plot goes with a table of runs, such as errors.csv")
    with reserving(plot):
        result = check(
            error, bound, where=where, along=along, limit=limit, fixed=fixed, time_limit=time_limit
        )
    if plot and result.plots:
        save_plots(result.plots, plot)
    conclude(result, as_json, require)
