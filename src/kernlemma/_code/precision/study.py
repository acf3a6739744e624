"""Count correct digits at each point, and find a working precision that suffices at all."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import groupby

import mpmath
from mpmath import mpf

from ..._base.accuracy import MAX_WORKING_DIGITS, Estimate
from ..._base.arithmetic import Arithmetic, Float64, Mpmath
from ..._base.errors import Inconclusive, InputError, Undefined
from .advice import advice
from .findings import DOUBLE_DIGITS, Breakdown, Row, Study, double_precision
from .grid import Grid, Point, shown
from .subjects import BREAKDOWNS, Subject

_LADDER = (DOUBLE_DIGITS, 30, 60)
# Round-off varies by about a digit from one precision, or one point, to the next.
_MARGIN = 2

Report = Callable[[str, int, int], None]


class _Trial:
    """The subject at one point."""

    def __init__(self, subject: Subject, point: Point, digits: int) -> None:
        self.subject, self.point, self.digits = subject, point, digits
        self._judged_to = max(digits + 2 * _MARGIN, *_LADDER)
        self._truths, self._sufficient = subject.truth(point, self._judged_to)
        self.correct = cache(self._correct)

    def _correct(self, arithmetic: Arithmetic, formulation: str = "plain") -> int:
        """The whole part of -log₁₀(relative error), from 0 to the working digits."""
        try:
            values = self.subject.values(self.point, arithmetic, formulation)
        except BREAKDOWNS:
            return 0
        if len(values) != len(self._truths):
            raise InputError(f"{len(values)} results, but {len(self._truths)} in the reference")
        while True:
            with mpmath.workdps(max(self._sufficient, arithmetic.digits) + 10):
                right = min(_agreement(list(map(mpf, values)), self._truths), arithmetic.digits)
            if right < self._judged_to or self._judged_to >= arithmetic.digits:
                return int(right)
            self._judged_to = arithmetic.digits
            self._truths = self.subject.truth(self.point, self._judged_to)[0]

    def needs(self, working: int) -> int:
        """A working precision, from this one up, that gives the digits with the margin to spare."""
        wanted, start = self.digits + _MARGIN, working
        while (right := self.correct(Mpmath(working))) < wanted:
            if working >= MAX_WORKING_DIGITS:
                raise Inconclusive(f"{working} working digits do not give {self.digits} right")
            working = min(working + (wanted - right if right else working), MAX_WORKING_DIGITS)
        # Doubling overshoots, but it has shown how many digits are lost.
        enough = max(start, working - right + wanted)
        if self.correct(Mpmath(enough)) >= self.digits:
            return enough
        # Inputs that are exact in binary lose nothing above some precision, and all below it.
        return enough + bisect_left(
            range(enough, working), True, key=lambda w: self.correct(Mpmath(w)) >= wanted
        )

    def rows(self, recommended: int) -> Iterator[Row]:
        runs: list[tuple[Arithmetic, str]] = [(Float64(), f) for f in self.subject.formulations]
        runs += [(Mpmath(working), "plain") for working in sorted({*_LADDER, recommended})]
        condition = cache(self._condition)
        for arithmetic, formulation in runs:
            right = self.correct(arithmetic, formulation)
            yield Row(
                point={name: shown(value) for name, value in self.point.items()},
                formulation=formulation,
                arithmetic=arithmetic.name,
                working_digits=arithmetic.digits,
                correct_digits=right,
                digits_lost=arithmetic.digits - right,
                condition=condition(formulation),
            )

    def _condition(self, formulation: str) -> str | None:
        with suppress(*BREAKDOWNS):
            number = self.subject.condition(self.point, self._sufficient, formulation)
            if number is not None:
                return mpmath.nstr(number, 2, max_fixed=2).replace("e+", "e")
        return None


def _agreement(values: list[mpf], truths: list[Estimate]) -> float:
    if not all(map(mpmath.isfinite, values)):
        return 0
    pairs = list(zip(values, truths, strict=True))
    # A zero has no significant digits: it counts only where there is nothing else.
    counts = [
        Estimate(truth.middle, abs(value - truth.middle) + truth.radius).correct_digits
        for value, truth in pairs
        if not truth.may_be_zero
    ]
    return min(counts, default=0 if any(values) else mpmath.inf)


def study(subject: Subject, grid: Grid, digits: int, report: Report | None = None) -> Study:
    trials, failures, recommended = [], [], digits + _MARGIN
    for done, point in enumerate(grid.points, start=1):
        where = ", ".join(f"{name} = {shown(value)}" for name, value in point.items())
        try:
            trial = _Trial(subject, point, digits)
            recommended = trial.needs(recommended)
            trials.append(trial)
        except (Inconclusive, Undefined) as error:
            failures.append(type(error)(f"at {where}: {error}" if where else str(error)))
        if report and grid.swept:
            report(where, done, len(grid.points))
    if not trials:
        raise failures[0]
    # More digits can round less luckily, so the final figure is itself tried at every point.
    while short := [trial for trial in trials if trial.correct(Mpmath(recommended)) < digits]:
        recommended = short[0].needs(recommended)
    rows = tuple(row for trial in trials for row in trial.rows(recommended))
    breakdowns = tuple(breakdowns_of(rows, grid.swept))
    return Study(
        subject=subject.name,
        basis="enclosure" if subject.enclosed else "estimate",
        digits=digits,
        recommended_digits=recommended,
        swept=grid.swept,
        rows=rows,
        breakdowns=breakdowns,
        advice=tuple(advice(subject, rows, digits, recommended)),
        notices=(*subject.notices, *(f"left out, {failure}" for failure in failures)),
    )


def breakdowns_of(rows: tuple[Row, ...], swept: tuple[str, ...]) -> Iterator[Breakdown]:
    if not swept:
        return
    variable, *others = swept
    for formulation, chosen in double_precision(rows).items():
        lines: dict[tuple[str, ...], list[Row]] = {}
        for row in chosen:
            lines.setdefault(tuple(row.point[name] for name in others), []).append(row)
        for held, line in lines.items():
            for broken, stretch in groupby(line, lambda row: not row.correct_digits):
                if broken:
                    values = [row.point[variable] for row in stretch]
                    yield Breakdown(
                        formulation=formulation,
                        variable=variable,
                        first=values[0],
                        last=values[-1],
                        held=dict(zip(others, held, strict=True)),
                    )
