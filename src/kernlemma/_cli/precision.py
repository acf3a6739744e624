"""`kernlemma precision`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .common import Exit, Json, emit, progress


def precision(
    subject: Annotated[
        str, typer.Argument(metavar="FILE|FORMULA", help="A problem file, or a formula.")
    ],
    at: Annotated[
        list[str] | None,
        typer.Option(
            metavar="VALUES", help='Such as "x = 1e-12", "eps = 1e-1 .. 1e-12" or "lam = eps^2".'
        ),
    ] = None,
    over: Annotated[
        list[str] | None,
        typer.Option(metavar="RANGE", help='Search for the worst input, as in "x = 1e-9 .. 1".'),
    ] = None,
    assume: Annotated[
        list[str] | None, typer.Option(metavar="FACT", help="Narrows the ranges of --over.")
    ] = None,
    dtype: Annotated[
        str | None, typer.Option(metavar="TYPE", help="float64, float32, float16 or bfloat16.")
    ] = None,
    digits: Annotated[int | None, typer.Option(metavar="D", help="The digits wanted.")] = None,
    estimator: Annotated[str | None, typer.Option(metavar="NAME", help="Such as ridge.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the rows.")] = None,
    heat_map: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw them: .png, .svg or .pdf.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find how many digits are right, and how many to work with."""
    from .._base.files import reserving
    from .._code.precision import precision as in_one_format
    from .._code.precision import prepare, study
    from .._reports import precision as reports
    from .._reports.figures import require_figure_path

    if heat_map:
        require_figure_path(heat_map)
    options: dict[str, Any] = {"over": over or None, "assume": assume, "dtype": dtype}
    if any(options.values()):
        with reserving(csv, heat_map):
            found = in_one_format(subject, at=at, digits=digits, estimator=estimator, **options)
    else:
        with reserving(csv, heat_map):
            prepared = prepare(subject, at, digits, estimator)
        with progress() as report:
            found = study(*prepared, report)
    if csv:
        reports.save_csv(found, csv)
    if heat_map:
        reports.save_heat_map(found, heat_map)
    emit(as_json, found, reports.text(found))
    if not found:
        raise typer.Exit(Exit.REFUTED)
