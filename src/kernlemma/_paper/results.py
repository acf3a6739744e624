"""What an experiment measures over its repeats, and what may be concluded from that."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import floor, log10

import numpy as np
from scipy.special import stdtrit

from .._base.arithmetic import Array
from .._base.result import Curve, Plot, Result, Table
from .._solvers.floats.fits import TOLERANCE

MSE, LIP, ROUND_OFF = "MSE", "Lip", "round-off"
CONFIDENCE = 0.999  # of a verdict
COVERAGE = 0.99  # of the interval in which one more draw falls
NEAR = 1.5  # A few repeats cover almost anything, so agreement is also within this factor.


@dataclass(frozen=True, kw_only=True)
class Series:
    """One measure of one estimator at each x, which is λ or the step, over the repeats."""

    case: str
    estimator: str
    measure: str
    x: tuple[float, ...]
    mean: tuple[float, ...]
    spread: tuple[float, ...]  # the standard deviation of one draw
    published: tuple[float | None, ...] | None = None
    draws: tuple[tuple[float, ...], ...] = field(repr=False)

    def at(self, k: int) -> Array:
        """Every repeat's value at the k-th x."""
        return np.array(self.draws)[:, k]


@dataclass(frozen=True, kw_only=True)
class Reproduction:
    """An experiment's choices, its measurements, and a verdict on each statement about them."""

    experiment: str
    seed: int
    repeats: int
    choices: tuple[str, ...]
    notices: tuple[str, ...] = ()
    findings: Mapping[str, Result]
    best_lam: Mapping[str, float] = field(default_factory=dict)  # by case, for the augmented MSE
    series: tuple[Series, ...] = field(repr=False)
    tables: tuple[Table, ...] = field(repr=False)
    plots: tuple[Plot, ...] = field(repr=False)


Key = tuple[str, str, str]  # case, estimator, measure
Measured = Mapping[Key, Series]


def exceeds(larger: Array, smaller: Array, statement: str, by: float = 1.0) -> Result:
    """The statement that larger/smaller > `by`, in the geometric mean over paired draws."""
    tiny = np.finfo(float).tiny
    logs = np.log(np.maximum(larger, tiny)) - np.log(np.maximum(smaller, tiny))
    reach = _quantile(CONFIDENCE, len(logs)) * logs.std(ddof=1) / np.sqrt(len(logs))
    with np.errstate(over="ignore"):
        low, ratio, high = np.exp(logs.mean() + reach * np.array([-1, 0, 1]))
    interval = f"{low:.3g} to {high:.3g}"
    evidence = (
        f"{statement}: the ratio is {ratio:.3g} ({interval} at {CONFIDENCE:.1%}, "
        f"from {len(logs)} draws)",
    )
    if low > by:
        return Result(verdict="supported", basis="measured", evidence=evidence)
    if high < by:
        witness = {"ratio": interval, "needed": f"more than {by:g}"}
        return Result(verdict="refuted", basis="measured", evidence=evidence, witness=witness)
    return Result(verdict="inconclusive", evidence=evidence)


def covered(draws: Array, published: float, level: float = COVERAGE) -> bool:
    """Whether one more draw could well have been the published value."""
    logs = np.log(np.maximum(draws, np.finfo(float).tiny))
    reach = _quantile(level, len(logs)) * logs.std(ddof=1) * np.sqrt(1 + 1 / len(logs))
    return bool(abs(np.log(published) - logs.mean()) <= reach)


def agrees(cells: Mapping[str, tuple[Array, float]], statement: str) -> Result:
    """The statement that each named published value is among those that our draws give."""
    ratios = {name: value / (draws.mean() or np.nan) for name, (draws, value) in cells.items()}
    inside = sum(covered(*cell) for cell in cells.values())
    # Among many cells some stray by chance, so they share the chance of a false alarm.
    level = 1 - (1 - CONFIDENCE) / len(cells)
    outside = [name for name, cell in cells.items() if not covered(*cell, level)]
    evidence = (
        f"{statement}: {inside} of {len(cells)} lie in the {COVERAGE:.0%} range "
        f"of one draw, at {min(ratios.values()):.2g} to {max(ratios.values()):.2g} times our mean",
    )
    if not outside and not all(1 / NEAR <= ratio <= NEAR for ratio in ratios.values()):
        doubt = f"That range is wide, and not all are within a factor of {NEAR}"
        return Result(verdict="inconclusive", evidence=(*evidence, doubt))
    if not outside:
        return Result(verdict="supported", basis="measured", evidence=evidence)
    worst = max(outside, key=lambda name: abs(np.log(ratios[name])))
    draws, value = cells[worst]
    witness = {"cell": worst, "published": f"{value:.4g}", "ours": plus_minus(draws)}
    return Result(verdict="refuted", basis="measured", evidence=evidence, witness=witness)


def published_cells(rows: Iterable[Series], variable: str) -> dict[str, tuple[Array, float]]:
    return {
        f"{row.case}, {row.estimator} {row.measure}, {variable} = {row.x[k]:g}": (row.at(k), value)
        for row in rows
        for k, value in enumerate(row.published or ())
        if value is not None
    }


def _quantile(level: float, draws: int) -> float:
    return stdtrit(draws - 1, (1 + level) / 2)


def trusted(measured: Measured, case: str, estimator: str) -> Array:
    """For each λ, whether round-off spared the fit in every repeat."""
    return np.max(measured[case, estimator, ROUND_OFF].draws, axis=0) <= TOLERANCE


def plus_minus(draws: Array) -> str:
    """The mean and the standard deviation, to two digits of the latter."""
    mean, spread = draws.mean(), draws.std(ddof=1)
    if not 1e-4 <= spread < 1e4:
        return f"{mean:.2e} ± {spread:.0e}"
    decimals = max(0, 1 - floor(log10(spread)))
    return f"{mean:.{decimals}f} ± {spread:.{decimals}f}"


def side_by_side(title: str, variable: str, columns: Mapping[str, Series]) -> Table:
    """A row for each x. A published value follows ours, with ✗ if our draws do not cover it."""

    def cells(series: Series, k: int) -> list[str]:
        if series.published is None:
            return [plus_minus(series.at(k))]
        if (value := series.published[k]) is None:
            return [plus_minus(series.at(k)), ""]
        return [
            plus_minus(series.at(k)),
            f"{value:.4f}" + " ✗" * (not covered(series.at(k), value)),
        ]

    header = [variable]
    for name, series in columns.items():
        header += [name] if series.published is None else [name, "paper"]
    rows = (
        (f"{x:.5g}", *(cell for series in columns.values() for cell in cells(series, k)))
        for k, x in enumerate(next(iter(columns.values())).x)
    )
    return Table(title, tuple(header), tuple(rows))


def log_plot(title: str, variable: str, rows: Sequence[Series]) -> Plot:
    """The means as lines, and what was published as points."""

    def curve(label: str, x: Sequence[float], y: Sequence[float | None], points: bool) -> Curve:
        kept = [(log10(a), log10(b)) for a, b in zip(x, y, strict=True) if a and b]
        across, up = tuple(a for a, _ in kept), tuple(b for _, b in kept)
        return Curve(label, across, up, "points" if points else "line")

    curves = [curve(f"ours, {row.estimator}", row.x, row.mean, False) for row in rows]
    printed = {row.published: row for row in rows if row.published}
    for values, row in printed.items():
        label = f"paper, {row.estimator}" if len(printed) == len(rows) else "paper"
        curves.append(curve(label, row.x, values, True))
    return Plot(title, f"log₁₀ {variable}", f"log₁₀ {rows[0].measure}", tuple(curves))
