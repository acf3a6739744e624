"""`kernlemma verify`, `list` and `show`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from .._base.errors import unknown
from .._base.settings import Settings
from .common import Exit, Jobs, Json, Require, Requirement, Seed, TimeLimit, emit, progress

if TYPE_CHECKING:
    from .._claims.runner import Run

CLAIM_SECONDS = 300.0

Selection = Annotated[
    list[str] | None,
    typer.Argument(metavar="[ID | FILE.py | DIR]...", help="By default, the claims that ship."),
]
ProblemFile = Annotated[
    str | None, typer.Option("--problem", metavar="FILE", help="Run theorems on this problem.")
]
Thorough = Annotated[bool, typer.Option("--thorough", help="Widen the sweeps and the sampling.")]
Timeout = Annotated[
    float | None,
    typer.Option(min=0.001, max=1e6, metavar="SECONDS", help="For each claim; by default 300."),
]


def verify(
    selection: Selection = None,
    only: Annotated[
        str | None, typer.Option(metavar="VERDICT", help="Report only the claims that get it.")
    ] = None,
    problem: ProblemFile = None,
    jobs: Jobs = None,
    seed: Seed = 0,
    thorough: Thorough = False,
    require: Require = None,
    time_limit: TimeLimit = None,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Check claims, and compare each verdict with the expected one."""
    from .._checks.result import VERDICTS
    from .._reports import records, terminal

    if only and only.lower() not in VERDICTS:
        raise unknown("verdict", only, VERDICTS)
    run = _run(selection, problem, jobs, seed, thorough, time_limit, timeout)
    kept = [o for o in run.outcomes if not only or o.result.verdict == only.lower()]
    shown = replace(run, outcomes=tuple(kept))
    emit(as_json, records.run_record(shown), terminal.verdicts(kept), terminal.summary(run))
    raise typer.Exit(_exit_code(run, require))


def list_claims(selection: Selection = None, as_json: Json = False) -> None:
    """List claims and their expected verdicts, without running them."""
    from .._base.workers import Pool
    from .._claims.discovery import select
    from .._reports import records, terminal

    with Pool(1, CLAIM_SECONDS) as pool:
        entries = pool.call(select, selection or [], True)
    record = {"claims": [records.entry_record(entry) for entry in entries]}
    emit(as_json, record, terminal.catalogue(entries))


def show(
    selection: Annotated[list[str], typer.Argument(metavar="[FILE.py] ID", help="What to show.")],
    problem: ProblemFile = None,
    seed: Seed = 0,
    thorough: Thorough = False,
    as_json: Json = False,
) -> None:
    """Check a claim, and show its evidence, derivation or witness."""
    from .._reports import records, terminal

    run = _run(selection, problem, None, seed, thorough, None, None)
    emit(as_json, records.run_record(run), *(terminal.claim(o, run) for o in run.outcomes))
    raise typer.Exit(_exit_code(run, None))


def _run(
    selection: list[str] | None,
    problem: str | None,
    jobs: int | None,
    seed: int,
    thorough: bool,
    time_limit: float | None,
    timeout: float | None,
) -> "Run":
    from .._base.workers import Pool
    from .._claims import runner

    settings = Settings(seed=seed, thorough=thorough, time_limit=time_limit or Settings.time_limit)
    seconds = timeout or CLAIM_SECONDS * (10 if thorough else 1)
    with Pool(jobs, seconds) as pool, progress() as report:
        return runner.verify(
            selection or [],
            pool,
            settings,
            problem,
            lambda o, done, total: report(f"{o.entry.id}: {o.result.verdict}", done, total),
        )


def _exit_code(run: "Run", require: Requirement | None) -> Exit:
    surprises = {outcome.result.verdict for outcome in run.outcomes if not outcome.as_expected}
    if surprises - {"inconclusive"}:
        return Exit.REFUTED
    unproved = require and any(o.result.verdict == "supported" for o in run.outcomes)
    return Exit.INCONCLUSIVE if surprises or unproved else Exit.HOLDS
