"""Running claims in worker processes, so that one's crash or hang costs no other its result."""

import inspect
import time
from collections.abc import Callable, Sequence
from contextlib import chdir, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from .._base.errors import Inconclusive, InputError
from .._base.files import reserving
from .._base.result import Result, inconclusive
from .._base.settings import Settings, using
from .claim import Claim, Entry, Outcome
from .discovery import Selection, load, select
from .importing import describe_error, working_folder

if TYPE_CHECKING:
    from .._base.workers import Pool


@dataclass(frozen=True)
class Run:
    """The outcomes of one `verify`, in the ledger's order, and what it takes to repeat them."""

    outcomes: tuple[Outcome, ...]
    settings: Settings
    problem: str | None = None
    stopped: bool = False  # whether some claims were cut off


class Stopped(BaseException):
    """Raised into `verify`, which then returns the outcomes that it has."""


@dataclass(frozen=True)
class _Task:
    entry: Entry
    settings: Settings
    problem: str | None


def plan(arguments: Sequence[str], problem: str | None, outputs: Sequence[Path] = ()) -> Selection:
    """The claims to run, if no input is among the `outputs`. It imports them: use a worker."""
    with reserving(*outputs):
        selection = select(arguments)
        if problem is None:
            return selection
        _read_problem(problem)
    # What is known of the statement in general says nothing of the user's own case.
    entries = [
        replace(e, expected=None, severity=None, cause=None, error=None, fix=None, survives=None)
        for e in selection.entries
        if e.takes_problem
    ]
    if not entries:
        raise InputError(
            "none of the selected claims runs on a problem; `list` marks those that do"
        )
    return replace(selection, entries=tuple(entries))


def verify(
    entries: Sequence[Entry],
    pool: "Pool",
    settings: Settings,
    problem: str | None = None,
    progress: Callable[[Outcome, int, int], None] = lambda outcome, done, total: None,
) -> Run:
    outcomes: dict[Entry, Outcome] = {}
    tasks = (_Task(entry, settings, problem) for entry in schedule(entries))
    with suppress(Stopped):
        for task, value in pool.each(_perform, tasks):
            outcome = _unfinished(value, task.entry) if isinstance(value, BaseException) else value
            outcomes[task.entry] = outcome
            progress(outcome, len(outcomes), len(entries))
    cut_off = Inconclusive("the run was stopped")
    every = tuple(outcomes.get(entry) or _unfinished(cut_off, entry) for entry in entries)
    return Run(every, settings, problem, stopped=len(outcomes) < len(entries))


def schedule(entries: Sequence[Entry]) -> list[Entry]:
    """Two quick claims for an early answer; then the longest first, so that none runs last alone.

    Support takes every case of a search, above all of one over problems. A proof or a refutation
    takes one argument or one witness.
    """

    def length(entry: Entry) -> tuple[bool, bool]:
        return entry.expected in ("supported", None), entry.takes_problem

    early = sorted(entries, key=length)[:2]
    return early + sorted((e for e in entries if e not in early), key=length, reverse=True)


def judge(claim: Claim, settings: Settings, problem: object = None) -> Result:
    """Run one claim in this process, and leave the precision and the folder as they were."""
    import flint
    import mpmath

    offered = {"seed": settings.seed, "thorough": settings.thorough, "problem": problem}
    wanted = offered.keys() & inspect.signature(claim.function).parameters.keys()
    try:
        with (
            using(settings),
            mpmath.workprec(claim.precision),
            flint.ctx.workprec(flint.ctx.prec),
            chdir(working_folder(claim.entry.file)),
        ):
            result = claim(**{name: offered[name] for name in wanted})
    except Inconclusive as reason:
        return inconclusive(str(reason))
    if not isinstance(result, Result):
        raise InputError(f"it returned {type(result).__name__}, not the result of a check")
    return result


def _perform(task: _Task) -> Outcome:
    claim = load(task.entry.file)[task.entry.id]
    start = time.perf_counter()
    try:
        result = judge(claim, task.settings, task.problem and _read_problem(task.problem))
    except BaseException as error:  # such as a call of sys.exit or pytest.skip
        return _unfinished(error, task.entry)
    return Outcome(task.entry, result, time.perf_counter() - start)


def _read_problem(path: str) -> object:
    from .._solvers.problem import Problem

    return Problem.read(path)


def _unfinished(error: BaseException, entry: Entry) -> Outcome:
    cause = str(error) if isinstance(error, Inconclusive) else describe_error(error, entry.file)
    return Outcome(entry, inconclusive(f"the claim did not finish: {cause}"), finished=False)
