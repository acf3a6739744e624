"""Running claims in worker processes, so that one's crash or hang costs no other its result."""

import inspect
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .._base.errors import Inconclusive, InputError
from .._base.settings import Settings, using
from .._base.workers import Pool
from .._checks.result import Result, inconclusive
from .claim import Claim, Entry, Outcome
from .discovery import describe_error, load, select


@dataclass(frozen=True)
class Run:
    """The outcomes of one `verify`, in the ledger's order, and what it takes to repeat them."""

    outcomes: tuple[Outcome, ...]
    settings: Settings
    problem: str | None = None


@dataclass(frozen=True)
class _Task:
    entry: Entry
    settings: Settings
    problem: str | None


def verify(
    arguments: Sequence[str],
    pool: Pool,
    settings: Settings,
    problem: str | None = None,
    progress: Callable[[Outcome, int, int], None] = lambda outcome, done, total: None,
) -> Run:
    entries = pool.call(_entries, arguments, problem)
    outcomes: dict[Entry, Outcome] = {}
    for task, value in pool.each(_perform, [_Task(e, settings, problem) for e in entries]):
        if isinstance(value, BaseException):
            value = Outcome(task.entry, _unfinished(value, task.entry))
        outcomes[task.entry] = value
        progress(value, len(outcomes), len(entries))
    return Run(tuple(outcomes[entry] for entry in entries), settings, problem)


def judge(claim: Claim, settings: Settings, problem: object = None) -> Result:
    """Run one claim in this process. Whatever goes wrong in it is `inconclusive`."""
    offered = {"seed": settings.seed, "thorough": settings.thorough, "problem": problem}
    wanted = offered.keys() & inspect.signature(claim.function).parameters.keys()
    try:
        with using(settings):
            result = claim(**{name: offered[name] for name in wanted})
    except (Exception, SystemExit) as error:
        return _unfinished(error, claim.entry)
    if not isinstance(result, Result):
        return inconclusive(f"the claim returned {type(result).__name__}, not a check's result")
    return result


def _entries(arguments: Sequence[str], problem: str | None) -> list[Entry]:
    entries = select(arguments)
    if problem is None:
        return entries
    _read_problem(problem)
    if not any(entry.takes_problem for entry in entries):
        raise InputError(
            "none of the selected claims runs on a problem; `list` marks those that do"
        )
    # What is known of the statement in general says nothing of the user's own case.
    return [replace(e, expected=None, severity=None) for e in entries if e.takes_problem]


def _perform(task: _Task) -> Outcome:
    import flint
    import mpmath

    claim = load(task.entry.file)[task.entry.id]
    start = time.perf_counter()
    # A claim that changes the global precision must not affect the next one in this process.
    with mpmath.workprec(mpmath.mp.prec), flint.ctx.workprec(flint.ctx.prec):
        result = judge(claim, task.settings, task.problem and _read_problem(task.problem))
    return Outcome(task.entry, result, time.perf_counter() - start)


def _read_problem(path: str) -> object:
    from .._solvers.problem import Problem

    return Problem.read(path)


def _unfinished(error: BaseException, entry: Entry) -> Result:
    if isinstance(error, Inconclusive):
        return inconclusive(str(error))
    return inconclusive(f"the claim did not finish: {describe_error(error, entry.file)}")
