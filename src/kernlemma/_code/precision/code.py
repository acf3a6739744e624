"""A study of NumPy code as it is written: its right digits, and the line that loses the rest."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb

from ..._base.arithmetic import Float64
from ..._base.errors import Undefined
from ..tracing import (
    Blame,
    Failure,
    Outcome,
    Step,
    follow,
    function_name,
    in_format,
    passing,
    source_at,
)
from ..tracing.cells import error_of
from .findings import Culprit, Row, Study
from .formats import FORMATS, Format
from .grid import read_grid, shown
from .study import breakdowns_of

# A loss of fewer bits than this is the ordinary cost of computing.
_NOTABLE = 5
_NUMERIC = re.compile(r"\s*[-+(]*(\.?\d|pi\b)")
CAUSES = {
    "cancellation": "nearly equal numbers cancel in {}, and leave their rounding errors",
    "amplification": "{} magnifies the error of its input",
    "accumulation": "rounding errors pile up in {}",
    "overflow": "{} overflows",
    "underflow": "{} underflows",
    "invalid value": "round-off takes the input of {} out of its domain",
    "branch": "round-off changes the outcome of {}",
    "exception": "round-off makes {} raise an exception",
}


@dataclass(frozen=True)
class Measurement:
    """The function at one input."""

    point: Mapping[str, str]
    outcome: Outcome
    error: float  # relative, of the worst element
    overall: float  # the largest error, relative to the largest element
    format: Format  # of the result
    notices: tuple[str, ...]

    @property
    def digits(self) -> int:
        return self.format.right_digits(self.error)


def study_code(function: Callable[..., Any], at: Any, format: Format, digits: int | None) -> Study:
    inputs, swept = read_inputs(at)
    measurements, failures = [], []
    for point, values in inputs:
        try:
            measurements.append(measure(function, point, values, format))
        except Undefined as error:
            failures.append(Undefined(f"at {_where(point)}: {error}") if swept else error)
    if not measurements:
        raise failures[0]
    left_out = tuple(f"left out, {failure}" for failure in failures)
    return summarised(function_name(function), measurements, swept, format, digits, left_out)


def read_inputs(at: Any) -> tuple[list[tuple[dict[str, str], dict[str, Any]]], tuple[str, ...]]:
    """Text that starts as a number is read as the points of a grid. All else is passed as it is."""
    given = dict(at) if isinstance(at, Mapping) else {}
    typed = {name: v for name, v in given.items() if isinstance(v, str) and _NUMERIC.match(v)}
    grid = read_grid(typed if isinstance(at, Mapping) else at)
    described = {name: _described(value) for name, value in given.items()}
    return [
        (
            described | {name: shown(value) for name, value in point.items()},
            given | {name: float(Float64().number(value)) for name, value in point.items()},
        )
        for point in grid.points
    ], grid.swept


def _described(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.ndim:
        return f"array({'×'.join(map(str, value.shape))})"
    return str(value) if np.isscalar(value) else type(value).__name__


def measure(
    function: Callable[..., Any], point: Mapping[str, str], given: Mapping[str, Any], format: Format
) -> Measurement:
    inputs = {name: in_format(value, format.name) for name, value in given.items()}
    apply = passing(function, list(inputs))
    outcome = follow(function, inputs, apply, bfloat=format.name == "bfloat16")
    notices, computed = list(outcome.notices), outcome.computed
    if isinstance(computed, Failure) or [*map(np.shape, computed)] != [
        *map(np.shape, outcome.exact)
    ]:
        return Measurement(point, outcome, 1, 1, format, tuple(notices))
    errors, overall, skipped = [], 0.0, 0
    for array, exact in zip(computed, outcome.exact, strict=True):
        pairs = list(zip(array.ravel().tolist(), exact.flat, strict=True))
        scale = max((abs(x).mid() for x in exact.flat if x.is_finite()), default=arb(0))
        for value, x in pairs:
            error = error_of(value, x)
            if not (error or x.is_finite()):
                skipped += 1
                continue
            share = _share(value, x, scale) if error else 0
            errors.append(share if x.is_zero() else error)
            overall = max(overall, share)
            if error and x.is_zero() and scale > 0:
                notices.append("an element that should be 0 is judged against the largest one")
    if not errors:
        raise Undefined(f"the exact result of {function_name(function)} has no finite element")
    if skipped:
        notices.append(f"left out: {skipped} elements that are not finite on exact numbers either")
    kinds = {np.finfo(a.dtype).dtype.name for a in computed if a.dtype.kind in "fc"}
    returned = min(kinds, default=format.name)
    if returned != format.name and (returned, format.name) != ("float32", "bfloat16"):
        notices.append(f"the result is {returned}: the code does not stay in {format.name}")
        format = FORMATS[returned]
    return Measurement(point, outcome, max(errors), overall, format, (*dict.fromkeys(notices),))


def _share(value: Any, exact: Any, scale: Any) -> float:
    share = float(abs(exact - value) / scale)
    return share if share < 1 else 1.0


def summarised(
    name: str,
    measurements: Sequence[Measurement],
    swept: tuple[str, ...],
    format: Format,
    digits: int | None,
    notices: tuple[str, ...] = (),
) -> Study:
    rows = tuple(
        Row(
            point=each.point,
            formulation="plain",
            arithmetic=format.name,
            working_digits=each.format.digits,
            correct_digits=each.digits,
            digits_lost=each.format.digits - each.digits,
            condition=None,
        )
        for each in measurements
    )
    worst = max(measurements, key=lambda each: each.error)
    culprit = _culprit(worst, format)
    flips = dict.fromkeys(step for each in measurements for step in each.outcome.flips)
    return Study(
        subject=name,
        basis="enclosure" if all(each.outcome.enclosed for each in measurements) else "estimate",
        digits=digits or format.digits,
        recommended_digits=None,
        swept=swept,
        rows=rows,
        breakdowns=tuple(breakdowns_of(rows, swept)),
        advice=tuple(_advice(worst, culprit, format, bool(swept))),
        notices=(*dict.fromkeys(n for each in measurements for n in each.notices), *notices),
        verdict=None if digits is None else "supported" if worst.digits >= digits else "refuted",
        culprit=culprit,
        flips=tuple(map(_located, flips)),
    )


def _culprit(worst: Measurement, format: Format) -> Culprit | None:
    if worst.digits and worst.error < 2**_NOTABLE * worst.format.unit:
        return None
    cells = [cell for array in worst.outcome.cells for cell in array.flat]
    # An element that should be 0 has the error 1, however harmless it is.
    cells = [c for c in cells if not c.ball.contains(0) and c.error > worst.error / 4] or [
        cell for cell in cells if cell.error > worst.error / 4
    ]
    if cells:
        top = max(cell.error for cell in cells)
        blames = [cell.blame for cell in cells if cell.error > top / 2]
    elif worst.outcome.flips:
        # On the branch that it took the code is accurate. So the test is at fault, or its input.
        step, blame = next(iter(worst.outcome.flips.items()))
        blames = [blame if max(blame.values(), default=0) > _NOTABLE else {step: 1}]
    else:
        return None
    return _most_blamed(blames)


def _most_blamed(blames: Sequence[Blame]) -> Culprit | None:
    steps: Counter[Step] = Counter()
    for blame in blames:
        steps.update(blame)
    lines: Counter[Any] = Counter()
    for step, bits in steps.items():
        lines[step.site] += bits
    if not steps:
        return None
    return _located(max(steps, key=lambda step: (lines[step.site], steps[step])))


def _located(step: Step) -> Culprit:
    return Culprit(
        file=step.site.file,
        line=step.site.line,
        source=source_at(step.site),
        operation=step.operation,
        cause=step.cause,
    )


def _advice(
    worst: Measurement, culprit: Culprit | None, format: Format, swept: bool
) -> Iterator[str]:
    where = f" at {_where(worst.point)}" if swept else ""
    if isinstance(failure := worst.outcome.computed, Failure):
        error = type(failure.error).__name__
        yield f"In {format.name} it raises {error}{where}; on exact numbers it does not."
    elif worst.digits:
        yield f"{format.name} has {worst.digits} of {worst.format.digits} digits right{where}."
    else:
        yield f"{format.name} has no correct digit{where}."
    if culprit:
        yield f"At line {culprit.line}, {CAUSES[culprit.cause].format(culprit.operation)}."
    if (overall := worst.format.right_digits(worst.overall)) >= worst.digits + 2:
        yield f"Only small elements suffer so: beside the largest, {overall} digits are right."


def _where(point: Mapping[str, str]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in point.items())
