"""`kernlemma reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from .._base.files import reserving
from .common import Jobs, Json, Seed, emit, progress

_WORDS = {"supported": "holds", "refuted": "fails", "inconclusive": "undecided"}


def _option(metavar: str, text: str) -> object:
    return typer.Option(metavar=metavar, help=text)


def reproduce(
    experiment: Annotated[str, typer.Argument(metavar="figure-1|table-1|table-2")],
    repeats: Annotated[int | None, _option("N", "By default 20; table-1 5; --data 10.")] = None,
    eps: Annotated[float | None, _option("E", "By default 0.1; table-1 0.01.")] = None,
    lam: Annotated[list[float] | None, _option("L", "A λ to try; give it for each.")] = None,
    plot: Annotated[Path | None, _option("FILE", "Draw the curves: .png, .svg or .pdf.")] = None,
    mnist: Annotated[Path | None, _option("DIR", "table-1: MNIST's IDX files.")] = None,
    pixel_scale: Annotated[float | None, _option("S", "table-1: divides pixels; 255.")] = None,
    data: Annotated[Path | None, _option("FILE", "figure-1: your own table.")] = None,
    target: Annotated[str | None, _option("NAME", "With --data: the column to predict.")] = None,
    kernel: Annotated[str | None, _option("K(x,z)", "With --data: by default a Gaussian.")] = None,
    perturbations: Annotated[int | None, _option("K", "With --data: copies of a row.")] = None,
    raw: Annotated[bool, typer.Option("--raw", help="With --data: do not standardise.")] = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Annotated[str | None, _option("ADDRESS", "Run on this Dask cluster.")] = None,
    as_json: Json = False,
) -> None:
    """Rerun an experiment of the paper's Section 5, or draw Figure 1 for your own table."""
    from .._paper import reproduce as experiments
    from .._reports import records, terminal

    if plot:
        from .._reports import figures

        figures.require_figure_path(plot)
    with reserving(plot), progress() as report:
        run = experiments.reproduce(
            experiment,
            repeats=repeats,
            seed=seed,
            jobs=jobs,
            executor=scheduler,
            progress=report,
            eps=eps,
            lams=lam or None,
            mnist=mnist,
            pixel_scale=pixel_scale,
            data=data,
            target=target,
            kernel=kernel,
            perturbations=perturbations,
            raw=raw or None,
        )
    record = {k: v for k, v in records.plain(run).items() if k not in ("tables", "plots")}
    about = {
        "experiment": f"{run.experiment}, seed {run.seed}",
        "values": f"The mean ± the standard deviation of {run.repeats} repeats."
        + " ✗ marks a published value outside the 99% range of one draw."
        * any(series.published for series in run.series),
        "choices": run.choices,
    }
    findings = terminal.grid(
        ("finding", "here it", "statement"),
        ((name, _WORDS[r.verdict], ". ".join(r.evidence)) for name, r in run.findings.items()),
    )
    tables = map(terminal.table, run.tables)
    emit(as_json, record, terminal.fields(about), *tables, "", findings, "", *run.notices)
    if plot:
        figures.save_plots(run.plots, plot, columns=2)
