"""Judge a rate from a table of runs.

The bound holds if error/bound stays bounded, so the question is the limiting slope of that ratio's
logarithm. Replicates are summarised by the square of their mean square root, which has the order
of a typical error, allows zeros, and has a finite variance whenever the error has a mean. With two
parameters, each depth is represented by its point of worst ratio.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..._base.errors import InputError
from ..._base.result import Curve, Plot, Result, Table, inconclusive
from .reading import Runs, is_table, read_runs
from .regression import LEVEL, Points, Slope, limiting_slope

__all__ = ["is_table", "rate_from_table"]

RESOLUTION = 0.2  # a bound is supported only if this shortfall in the order would have shown
_EQUAL, _APART = 0.01, 0.05  # orders closer than the first agree; beyond the second, they differ
_SMALL, _TINY = math.log(1e-5), math.log(1e-11)  # errors that float32 and float64 may be left with
_LAST_BITS = math.log(1e-14)


def rate_from_table(
    table: Any, bound: Any, paths: dict[str, Any], limit: Any, fixed: Any, where: Any, sharp: bool
) -> Result:
    """`rate`, for a mapping, a data frame or a file with a column `error`."""
    for name in (name for name, value in paths.items() if value is not None and np.size(value)):
        raise InputError(f"{name} does not go with a table, whose rows are the points")
    if sharp and bound is None:
        raise InputError("sharp needs a bound")
    runs = read_runs(table, bound, limit, fixed, where)
    rows, errors, is_path = _profile(runs)
    conditions = (*runs.statement.conditions(), "the trend of the table goes on beyond its rows")
    if errors.freedom:
        conditions += ("the replicates are independent",)
    if not any(each.any() for each in runs.errors):
        evidence = ("The error is 0 in every row.",)
        return Result(
            verdict="supported", basis="measured", evidence=evidence, conditions=conditions
        )

    end, is_round_off = _floor(errors)
    result = _judged(runs, rows, errors, is_path, sharp)
    # A floor does no harm to a bound that holds in spite of it.
    if end < len(rows) and (is_round_off or bound is None or not result):
        result = _judged(runs, rows[:end], errors[:end], is_path, sharp)
        at = _at(runs, rows[end])
        if is_round_off:
            note = f"The rows from {at} on are at or near a round-off floor, and are left out."
        else:
            note = (
                f"The error stops falling from about {at} on, above the usual round-off. If a"
                " tolerance or a low precision explains that, leave those rows out."
            )
            if result:
                result = replace(result, verdict="inconclusive", sharp=None, evidence=())
                result = result.noting(note, _order_sentence(result, "Before that, the"))
        if note not in result.evidence:
            result = replace(result, evidence=(*result.evidence, note))
    else:
        end = len(rows)
    if runs.unused:
        note = f"These columns play no part: {', '.join(runs.unused)}."
        result = replace(result, evidence=(*result.evidence, note))
    shown, plot = _table(runs, rows, errors, end), _plot(runs, rows, errors, end)
    return replace(result, basis="measured", conditions=conditions, tables=(shown,), plots=(plot,))


def _profile(runs: Runs) -> tuple[np.ndarray, Points, bool]:
    """A point for each depth, their errors, and whether the table is a single path."""
    roots = [np.sqrt(each) for each in runs.errors]
    rows = np.flatnonzero([each.any() for each in roots])  # An error of 0 has no logarithm.
    y = np.array([2 * math.log(each.mean()) if each.any() else -math.inf for each in roots])
    counts = np.array([len(each) for each in roots])
    freedom = int((counts[rows] - 1).sum())
    squares = sum(((2 * roots[k] / roots[k].mean() - 2) ** 2).sum() for k in rows)
    depths = np.log(runs.points) * [1 if p.grows else -1 for p in runs.statement.parameters]
    t = depths[:, 0]
    rows = rows[np.argsort(t[rows])]
    steps = np.diff(depths[rows], axis=0)
    is_path = bool((steps[:, 0] > 0).all() and (steps >= 0).all())
    if not is_path:
        shares = (depths - depths.min(axis=0)) / (np.ptp(depths, axis=0) + 1e-300)
        levels = min(map(np.unique, shares.T), key=len)
        shells = np.searchsorted(levels, shares.max(axis=1) - 1e-9)
        t = t.min() + levels[shells] * np.ptp(t)
        ratios = y - runs.log_bounds
        members = (rows[shells[rows] == shell] for shell in np.unique(shells[rows]))
        rows = np.array([each[ratios[each].argmax()] for each in members])
    variance = squares / freedom if squares else 0.0
    return rows, Points(t[rows], y[rows], counts[rows], variance, freedom * bool(squares)), is_path


def _floor(errors: Points) -> tuple[int, bool]:
    """How many points lie above a floor, and whether that floor is low enough for round-off."""
    t, y = errors.t, errors.y
    noise = 4 * math.sqrt(2 * errors.variance / errors.counts.min(initial=10**9))
    for knee in range(1, len(y) - 1):
        top = int(y[: knee + 1].argmax())
        fall = y[top] - y[knee]
        if fall < math.log(10) + noise:
            continue
        # From here on the error never again falls at a third of the pace that it has had.
        pace = fall / (t[knee] - t[top])
        lag = y[knee + 1 :] - (y[knee] - pace / 3 * (t[knee + 1 :] - t[knee]))
        falls_on = np.maximum(lag[:-1], lag[1:]).min(initial=0) < -math.log(10) - noise
        if falls_on or lag.mean() <= noise or lag[-1] <= noise:
            continue
        lowest, level = y[knee:].min(), y[knee : knee + 2].max()
        third = (len(y) - knee) // 3
        if third and y[knee:][:third].mean() > max(_SMALL, y[-third:].mean() + 1):
            continue  # The knee is a dip in the noise.
        rises = np.diff(y[knee:]) > 0.1 + noise
        if not rises.any() and lowest > _SMALL:
            break  # So smooth and high a plateau belongs to the method.
        # One dip, after which the error falls again, may be a change of its sign.
        is_ragged = rises[-1] or (rises[:-1] & ~rises[1:]).sum() > 1
        stays_low = np.maximum(y[knee:-1], y[knee + 1 :]).min() < _SMALL
        is_round_off = (is_ragged and stays_low) or lowest < max(_TINY, y[top] + _TINY)
        if not is_round_off and not noise and (np.diff(y[:knee]) > 0.1).sum() > 1:
            continue  # The rows before the knee are noisy too.
        # Round-off has its share in the errors just above the floor, too.
        clear = np.flatnonzero(y[:knee] > level + math.log(30))
        return int(clear.max(initial=0)) + 1, bool(is_round_off)
    above = int(np.flatnonzero(y > _LAST_BITS).max(initial=-1)) + 1
    if 5 <= above < len(y) and y.min() > _LAST_BITS - math.log(1000):
        return above, True  # The table ends just as it reaches the floor of float64.
    return len(y), False


def _judged(runs: Runs, rows: np.ndarray, errors: Points, is_path: bool, sharp: bool) -> Result:
    if len(rows) < 3:
        return inconclusive(f"An order needs errors at three depths, and there are {len(rows)}.")
    fall = limiting_slope(errors)
    result = Result(verdict="inconclusive")
    if is_path and not fall.bend:
        low, high = fall.interval
        digits = 1 - math.floor(math.log10(high - low))
        ends = math.floor(-high * 10**digits), math.ceil(-low * 10**digits)
        interval = ends[0] / 10**digits, ends[1] / 10**digits
        result = replace(result, order=round(-fall.value, digits) + 0.0, order_interval=interval)
    if is_path:
        result = result.noting(_order_sentence(result, "The", fall.bend))
    if runs.statement.bound is None:
        if result.order_interval and np.ptp(result.order_interval) < 2 * RESOLUTION:
            return replace(result, verdict="supported")
        return result.noting("The table does not pin down one order. Give a bound to judge.")

    bound = str(runs.statement.bound)
    ratios = replace(errors, y=errors.y - runs.log_bounds[rows])
    growth = limiting_slope(ratios)
    low, high = growth.interval
    # A refutation takes half as much room again as the interval, so that noise hardly gives one.
    if low > max(_APART, (growth.value - growth.low) / 2):
        if fall.interval[1] > -0.1 and errors.y.min() < _SMALL:
            return result.noting("The error is small and does not fall: it may all be round-off.")
        headline = f"The error is not O({bound}): error/bound grows with order {growth.value:.2g}."
        return _refuted(result.noting(headline), runs, rows, ratios, growth)
    # Round-off can make the ratio soar too, but not while the error is large or still plunges.
    if growth.bend > 0 and _soars(ratios) and (fall.bend < 0 or errors.y.min() > _SMALL):
        headline = f"The error is not O({bound}): error/bound grows ever faster."
        return _refuted(result.noting(headline), runs, rows, ratios, growth)
    if growth.low > _EQUAL or high > (_EQUAL if growth.bend else RESOLUTION):
        why = "has not settled" if growth.bend > 0 else f"may grow with order {high:.2g} or less"
        return result.noting(
            f"The table cannot tell whether the error is O({bound}): error/bound {why}. Give more"
            " rows near the limit, or more replicates."
        )
    is_slack = high < -_APART
    attained = False if is_slack else (growth.high > -_EQUAL and is_path) or None
    result = replace(result, sharp=attained)
    if sharp and is_slack:
        headline = f"The bound {bound} is not attained: error/bound tends to 0."
        return _refuted(result.noting(headline), runs, rows, ratios, growth)
    if sharp and not attained:
        return result.noting(f"The error is O({bound}), but whether that is attained is unclear.")
    seen = f" An order short by {high:.2g} would have shown." if high > 0 else ""
    return replace(result, verdict="supported").noting(f"The error is O({bound}).{seen}")


def _soars(ratios: Points) -> bool:
    """Whether the last five steps rise ever more steeply, to 100 times the least ratio or more."""
    steepens = len(ratios) > 5 and (np.diff(ratios.slopes()[-5:], prepend=0) > 0).all()
    return bool(steepens and ratios.y[-1] - ratios.y.min() > math.log(100))


def _refuted(result: Result, runs: Runs, rows: np.ndarray, ratios: Points, slope: Slope) -> Result:
    witness = {
        f"error/bound at {_at(runs, rows[k])}": _size(ratios.y[k]) for k in (slope.start, -1)
    }
    return replace(result, verdict="refuted", witness=witness)


def _order_sentence(result: Result, opening: str, bend: int = 0) -> str:
    if result.order_interval is None:
        return f"{opening} order {'keeps rising' if bend < 0 else 'has not settled'}."
    low, high = result.order_interval
    return f"{opening} order is {result.order:g}, in [{low:g}, {high:g}] at {LEVEL:.0%} confidence."


def _at(runs: Runs, row: int) -> str:
    named = zip(runs.statement.parameters, runs.points[row], strict=True)
    return ", ".join(f"{parameter} = {value:.6g}" for parameter, value in named)


def _size(logarithm: float) -> str:
    if abs(logarithm) < 700:
        return f"{math.exp(logarithm):.3g}"
    return f"10^{logarithm / math.log(10):.0f}"


def _table(runs: Runs, rows: np.ndarray, errors: Points, end: int) -> Table:
    shown = np.unique(np.linspace(0, len(rows) - 1, 20).round().astype(int))[: len(rows)]
    orders = ["", *(f"{-s + 0.0:.2f}" for s in np.diff(errors.y[shown]) / np.diff(errors.t[shown]))]
    columns = {
        "point": [_at(runs, rows[k]) for k in shown],
        "typical error" if errors.freedom else "error": [_size(errors.y[k]) for k in shown],
        "local order": [orders[i] if k < end else "floor" for i, k in enumerate(shown)],
    }
    if runs.statement.bound is not None:
        columns["error/bound"] = [_size(errors.y[k] - runs.log_bounds[rows[k]]) for k in shown]
    return Table("Runs", tuple(columns), tuple(zip(*columns.values(), strict=True)))


def _plot(runs: Runs, rows: np.ndarray, errors: Points, end: int) -> Plot:
    first = runs.statement.parameters[0]
    x, y = np.log10(runs.points[rows, 0]), errors.y / math.log(10)
    curves = [Curve("error", tuple(x[:end]), tuple(y[:end]), "points")]
    if runs.statement.bound is not None and end:
        bounds = runs.log_bounds[rows] / math.log(10)
        scaled = bounds[:end] + y[end - 1] - bounds[end - 1]
        label = f"C·({runs.statement.bound})"
        curves.append(Curve(label, tuple(x[:end]), tuple(scaled), "dashed"))
    if end < len(rows):
        curves.append(Curve("floor", tuple(x[end:]), tuple(y[end:]), "points"))
    return Plot(f"The error against {first}", f"log10({first})", "log10(error)", tuple(curves))
