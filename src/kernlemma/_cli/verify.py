"""`kernlemma verify`, `list` and `show`."""

import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .._base.errors import InputError, unknown
from .._base.files import replacing, reserving
from .._base.settings import Settings
from .common import Exit, Jobs, Json, Require, Seed, TimeLimit, emit, progress, seconds_option

if TYPE_CHECKING:
    from .._base.workers import Pool
    from .._ledger.baseline import Comparison
    from .._ledger.claim import Entry, Outcome
    from .._ledger.runner import Run

CLAIM_SECONDS = 300.0

Arguments = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[ID | FILE.py | FILE.tex | DIR]...", help="By default, the claims that ship."
    ),
]
ProblemFile = Annotated[
    str | None, typer.Option("--problem", metavar="FILE", help="Run theorems on this problem.")
]
Thorough = Annotated[bool, typer.Option("--thorough", help="Widen the sweeps and the sampling.")]
Timeout = Annotated[float | None, seconds_option("For each claim; by default 300.")]


def verify(
    arguments: Arguments = None,
    only: Annotated[
        str | None, typer.Option(metavar="VERDICT", help="Report only the claims that get it.")
    ] = None,
    problem: ProblemFile = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the report as one page.")
    ] = None,
    latex: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the errata as a document.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Compare with an earlier --json.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    seed: Seed = 0,
    thorough: Thorough = False,
    require: Require = None,
    time_limit: TimeLimit = None,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Check claims, or a paper's marked displays, against the expected verdicts."""
    from .._base.result import VERDICTS
    from .._ledger import baseline as baselines
    from .._ledger.runner import plan
    from .._reports import diagnostics, records, terminal

    if only is not None and only.lower() not in VERDICTS:
        raise unknown("verdict", only, VERDICTS)
    outputs = [path for path in (html, latex) if path]
    with reserving(*outputs):
        earlier = baselines.read(baseline, problem) if baseline else None
    settings = Settings(seed=seed, thorough=thorough, time_limit=time_limit or Settings.time_limit)
    with _pool(jobs, thorough, timeout, scheduler) as pool:
        selection = pool.call(plan, arguments or [], problem, outputs)
        run = _run(selection.entries, pool, settings, problem)
        compares = earlier and not run.stopped
        comparison = baselines.compare(earlier or (), run, selection, pool) if compares else None

    kept = [o for o in run.outcomes if not only or o.result.verdict == only.lower()]
    shown = replace(run, outcomes=tuple(kept))
    unproved = [o for o in run.outcomes if require and o.result.verdict == "supported"]
    emit(
        as_json,
        records.run_record(shown) | records.comparison_record(comparison),
        terminal.verdicts(kept),
        diagnostics.failures(kept, bool(require)),
        terminal.summary(run, unproved),
        *([terminal.comparison(comparison), *_notices(comparison)] if comparison else []),
    )
    if html:
        from .._reports.html import page

        _write(html, page(run, shown.outcomes))
    if latex:
        from .._reports.latex import document

        _write(latex, document(run))
    raise typer.Exit(_exit_code(run, comparison, bool(unproved)))


def list_claims(arguments: Arguments = None, as_json: Json = False) -> None:
    """List claims and their expected verdicts, without running them."""
    from .._ledger.discovery import select
    from .._reports import records, terminal

    with _pool(jobs=1) as pool:
        entries = pool.call(select, arguments or [], True).entries
    record = {"claims": [records.entry_record(entry) for entry in entries]}
    emit(as_json, record, terminal.catalogue(entries))


def show(
    arguments: Annotated[list[str], typer.Argument(metavar="[FILE] ID", help="What to show.")],
    problem: ProblemFile = None,
    seed: Seed = 0,
    thorough: Thorough = False,
    as_json: Json = False,
) -> None:
    """Check a claim, and show its evidence, derivation or witness."""
    from .._ledger.runner import plan
    from .._reports import records, terminal

    with _pool(thorough=thorough) as pool:
        entries = pool.call(plan, arguments, problem).entries
        run = _run(entries, pool, Settings(seed=seed, thorough=thorough), problem)
    emit(as_json, records.run_record(run), *(terminal.claim(o, run) for o in run.outcomes))
    raise typer.Exit(_exit_code(run))


def _pool(
    jobs: int | None = None,
    thorough: bool = False,
    timeout: float | None = None,
    scheduler: str | None = None,
) -> "Pool":
    from .._base.workers import Pool

    return Pool(jobs, timeout or CLAIM_SECONDS * (10 if thorough else 1), scheduler)


def _run(
    entries: "Sequence[Entry]", pool: "Pool", settings: Settings, problem: str | None
) -> "Run":
    from .._ledger import runner

    def announce(outcome: "Outcome", done: int, total: int) -> None:
        took = f" ({outcome.seconds:.1f} s)" if outcome.finished else ""
        report(f"{outcome.entry.id}: {outcome.result.verdict}{took}", done, total)

    with progress() as report, _stopping_on_sigterm():
        return runner.verify(entries, pool, settings, problem, announce)


@contextmanager
def _stopping_on_sigterm() -> Iterator[None]:
    """So that a run which CI or a batch queue cuts short still reports. A second signal kills."""
    from .._ledger.runner import Stopped

    def stop(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        raise Stopped

    is_ours = signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    if not is_ours or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _notices(comparison: "Comparison") -> list[str]:
    ids = ", ".join(comparison.strengthened)
    return [f"Supported in the baseline, and now proved: {ids}."] if ids else []


def _write(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace")


def _exit_code(run: "Run", comparison: "Comparison | None" = None, unproved: bool = False) -> Exit:
    if run.stopped:
        return Exit.TERMINATED
    if unreadable := [outcome.entry.id for outcome in run.outcomes if outcome.unreadable]:
        raise InputError(
            f"cannot read the marked display{'s' * bool(unreadable[1:])} {', '.join(unreadable)}"
        )
    decided = [o.result.verdict != "inconclusive" for o in run.outcomes if not o.as_expected]
    decided += [each.decided for each in comparison.differences] if comparison else []
    if any(decided):
        return Exit.REFUTED
    return Exit.INCONCLUSIVE if decided or unproved else Exit.HOLDS
