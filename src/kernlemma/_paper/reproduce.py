"""Running an experiment's repeats, on one process or many."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from numbers import Integral, Real
from typing import Any

import numpy as np

from .._base.errors import InputError, unknown
from .._base.workers import Pool
from .experiment import Draw, Experiment
from .figure_1 import Figure1, UsersFigure1
from .results import ROUND_OFF, Key, Measured, Reproduction, Series, trusted
from .table_1 import Table1
from .table_2 import Table2

EXPERIMENTS: dict[str, type[Experiment]] = {
    "figure-1": Figure1,
    "table-1": Table1,
    "table-2": Table2,
}
MAX_REPEATS, MAX_LAMS = 1000, 200


def reproduce(
    experiment: str,
    *,
    repeats: int | None = None,
    seed: int = 0,
    jobs: int | None = 1,
    executor: Executor | str | None = None,
    progress: Callable[[str, int, int], None] | None = None,
    **options: Any,
) -> Reproduction:
    """Run an experiment of Section 5 of arXiv 2304.06326, and compare with what it prints.

    Args:
        experiment: "figure-1", "table-1" or "table-2".
        repeats: How many random draws are averaged; by default, the paper's number.
        seed: Of those draws. The results do not depend on where they run.
        jobs: How many processes; None is one for each core.
        executor: A `concurrent.futures` executor or a Dask address, in place of those processes.
        progress: Called with a label, the repeats done and their total.
        **options: Those of the command, such as `eps`, `lams` and `data`.

    Example:
        >>> import kernlemma as kl
        >>> run = kl.reproduce("figure-1", repeats=2, lams=[0.01])
        >>> run.experiment, len(run.series[0].draws)
        ('figure-1', 2)
    """
    name = "-".join(str(experiment).lower().replace("_", " ").split())
    if name not in EXPERIMENTS:
        raise unknown("experiment", str(experiment), EXPERIMENTS)
    _require("seed", seed, Integral, 0, np.inf)
    for key, value, least in (("repeats", repeats, 2), ("jobs", jobs, 1)):
        if value is not None:
            _require(key, value, Integral, least, MAX_REPEATS)
    plan = _plan(name, {key: value for key, value in options.items() if value is not None})
    repeats = repeats or plan.repeats
    # A repeat's draw depends on nothing else, so not on where it runs, nor on how many there are.
    tasks = {
        plan.task(case, np.random.default_rng([seed, number, repeat])): (case, repeat)
        for repeat in range(repeats)
        for number, case in enumerate(plan.cases)
    }
    draws = {}
    for task, draw in _performed(list(tasks), jobs, executor):
        case, repeat = tasks[task]
        draws[case, repeat] = draw
        if progress:
            progress(f"{case}, repeat {repeat + 1}", len(draws), len(tasks))
    measured = {
        (case, *key): _series(plan, (case, *key), [draws[case, k][key] for k in range(repeats)])
        for case in plan.cases
        for key in draws[case, 0]
    }
    report = plan.report(measured)
    report["notices"] = (*report.get("notices", ()), *_losses(measured))
    series = tuple(measured.values())
    return Reproduction(
        experiment=name, seed=seed, repeats=repeats, choices=plan.choices, series=series, **report
    )


def _plan(name: str, options: dict[str, Any]) -> Experiment:
    kind = UsersFigure1 if name == "figure-1" and "data" in options else EXPERIMENTS[name]
    for key in sorted(options.keys() - inspect.signature(kind).parameters.keys()):
        if name == "figure-1" and key in inspect.signature(UsersFigure1).parameters:
            raise InputError(f"the option {key!r} goes with 'data'")
        raise InputError(f"{name} has no option {key!r}")
    if options.get("eps", 0) != 0:
        _require("eps", options["eps"], Real, 1e-12, 1e12)
    if "perturbations" in options:
        _require("perturbations", options["perturbations"], Integral, 1, 1000)
    if "lams" in options:
        if np.ndim(options["lams"]) != 1 or not 0 < len(options["lams"]) <= MAX_LAMS:
            raise InputError(f"lams must be a list of 1 to {MAX_LAMS} numbers")
        for lam in options["lams"]:
            _require("lam", lam, Real, 0, 1e100)
        options["lams"] = sorted(set(map(float, options["lams"])))
    return kind(**options)


def _require(name: str, value: Any, kind: type, least: float, most: float) -> None:
    if not (isinstance(value, kind) and least <= value <= most):  # type: ignore[operator]
        number = "a whole number" if kind is Integral else "a number"
        raise InputError(f"{name} must be {number} from {least:g} to {most:g}, not {value!r}")


def _performed(
    tasks: Sequence[Callable[[], Draw]], jobs: int | None, executor: Executor | str | None
) -> Iterator[tuple[Callable[[], Draw], Draw]]:
    # Never in this process: its BLAS may use more threads, and so round differently.
    with Pool(jobs, None, executor) as pool:
        for task, draw in pool.each(_perform, tasks):
            if isinstance(draw, BaseException):
                raise draw
            yield task, draw


def _perform(task: Callable[[], Draw]) -> Draw:
    return task()


def _series(plan: Experiment, key: Key, rows: list[Any]) -> Series:
    draws = np.array(rows, dtype=float)
    return Series(
        case=key[0],
        estimator=key[1],
        measure=key[2],
        x=plan.x[: draws.shape[1]],
        mean=tuple(draws.mean(axis=0).tolist()),
        spread=tuple(draws.std(axis=0, ddof=1).tolist()),
        published=plan.published(key),
        draws=tuple(map(tuple, draws.tolist())),
    )


def _losses(measured: Measured) -> Iterator[str]:
    for (case, estimator, measure), series in measured.items():
        if measure == ROUND_OFF and not (kept := trusted(measured, case, estimator)).all():
            lost = ", ".join(f"{x:.2g}" for x in np.array(series.x)[~kept])
            yield f"{case}: round-off has taken the {estimator} fit at {lost}; ignore those rows."
