"""A study of the worst input in a box, for a formula or for NumPy code."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from flint import fmpq

from ..._base.budget import spend
from ..._base.errors import Inconclusive, InputError, Undefined
from ..._base.settings import current_settings
from ..._decide.api import check
from ..._expr.conditions import defined
from ..._expr.syntax import spelling
from ..._expr.tree import Expr
from ..tracing import Failure, function_name, in_format, passing
from .bounds import LIBRARY_ULPS, bound
from .box import Box
from .code import CAUSES, Measurement, measure, summarised
from .findings import Rewriting, Row, Study, Worst
from .formats import NOT_FINITE
from .program import ELEMENTARY, Program
from .rewriting import rewritings
from .search import Search

_POINTS, _WORK = 4000, 80_000  # for a formula
_RUNS = 600  # of code
_WORTH_REWRITING = 16  # ulps, and the least factor that a rewriting must gain
_STEPS, _MOST_GUESSES = 3, 24


def study_formula(text: str, box: Box, facts: Sequence[str], digits: int | None) -> Study:
    format = box.format
    program = Program(text, facts, [spelling(name) for name in box.names], format)
    search = _searched(program, box, program)
    worst, point = _worst(search, box), search.worst()[0]
    notices = [
        f"the formula does not hold {name}"
        for name in box.names
        if spelling(name) not in program.goal.free.union(*(fact.free for fact in program.facts))
    ]
    proven = bound(program, box, worst.ulps) if worst.ulps < NOT_FINITE else None
    if proven is not None and any(each.name in ELEMENTARY for each in program.operations):
        notices.append(f"the bound takes library functions to be right to {LIBRARY_ULPS} ulps")
        proven = proven if proven >= worst.ulps else None  # as this machine's are not
    exact = program.exact(program.named(point), program.goal)
    error = float(worst.ulps * format.spacing(abs(exact)) / abs(exact)) if worst.ulps else 0
    right = format.right_digits(error)
    row = Row(
        point=_shown(worst.point),
        formulation="plain",
        arithmetic=format.name,
        working_digits=format.digits,
        correct_digits=right,
        digits_lost=format.digits - right,
        condition=None,
    )
    advice = list(_summary(search, box))
    if blamed := program.culprit(point):
        operation, cause = blamed
        advice.append(f"There, {CAUSES[cause].format(operation.exact)}.")
    return Study(
        subject=text.strip(),
        basis="enclosure",
        digits=digits or format.digits,
        recommended_digits=None,
        swept=(),
        rows=(row,),
        breakdowns=(),
        advice=tuple(advice),
        notices=tuple(notices),
        verdict=None if digits is None else "supported" if right >= digits else "refuted",
        worst=replace(worst, bound=proven),
        rewriting=_rewriting(program, facts, box, search),
    )


def _searched(program: Program, box: Box, reference: Program, *suspects: np.ndarray) -> Search:
    def errors(points: np.ndarray) -> Iterator[float]:
        return program.errors(points, reference)

    search = Search(box, errors, program.signs, current_settings().seed)
    for points in suspects:
        search.measure(points)
    share = 2 if suspects else 1
    search.run(_POINTS // share, _WORK / share)
    return search


def _worst(search: Search, box: Box) -> Worst:
    if not search.found:
        raise Inconclusive(
            f"no input was found that meets the facts and has a result that {box.format.name} holds"
        )
    point = tuple(search.worst()[0].tolist())
    return Worst(point=dict(zip(box.names, point, strict=True)), ulps=search.found[point])


def _shown(point: Mapping[str, float]) -> dict[str, str]:
    return {name: repr(value) for name, value in point.items()}


def _summary(search: Search, box: Box) -> Iterator[str]:
    if len(search.found) > 1:
        yield f"This is the worst of {len(search.found):,} inputs that were tried."
    if max(search.found.values()) == NOT_FINITE and len(finite := search.worst(finite=True)):
        point = tuple(finite[0].tolist())
        where = ", ".join(f"{name} = {x!r}" for name, x in zip(box.names, point, strict=True))
        yield f"The worst finite error is {search.found[point]:.3g} ulps, at {where}."


def _rewriting(program: Program, facts: Sequence[str], box: Box, first: Search) -> Rewriting | None:
    """Steps are taken greedily, by the mean bits lost at bad inputs and at ordinary ones."""
    attained = max(first.found.values())
    if attained < _WORTH_REWRITING or not rewritings(program.goal):
        return None
    every = np.array(list(first.found))
    suspects = np.concatenate([first.worst(8), first.worst(8, True).reshape(-1, every.shape[1])])
    points = np.concatenate([suspects, every[:48]])
    exact = [program.exact(program.named(point), program.goal) for point in points]

    def compiled(formula: Expr) -> Program:
        return Program(str(formula), facts, program.names, box.format)

    def lost(formula: Expr) -> float:
        try:
            rewritten = compiled(formula)
        except InputError:  # it has grown too long, or divides by 0
            return math.inf
        errors = map(box.format.ulps, rewritten.run(points)[rewritten.result].tolist(), exact)
        bits = [min(math.log2(max(error, 4)), 64) for error in errors]
        return float(np.mean(bits)) + formula.size / 1000

    best = program.goal
    for _ in range(_STEPS):
        best = min([best, *rewritings(best)[:_MOST_GUESSES]], key=lost)
    if best == program.goal:
        return None
    rewritten = compiled(best)
    worst = _worst(_searched(rewritten, box, program, points), box)
    if worst.ulps > attained / _WORTH_REWRITING or not _proved(program, best, box):
        return None
    proven = bound(rewritten, box, worst.ulps)
    return Rewriting(formula=str(best), worst=replace(worst, bound=proven))


def _proved(program: Program, rewritten: Expr, box: Box) -> bool:
    facts = [str(fact) for fact in program.facts]
    for name, low, high in zip(program.names, box.low.tolist(), box.high.tolist(), strict=True):
        for relation, end in ((">=", low), ("<=", high)):
            if abs(end) < box.format.largest:
                facts.append(f"{name} {relation} {fmpq(*end.as_integer_ratio())}")
    # An equation is claimed only where both sides are defined, so the new side must be shown to be.
    domain = defined(program.goal)
    claims = [f"{program.goal} = {rewritten}", *(c for c in defined(rewritten) if c not in domain)]
    facts += map(str, domain)
    with suppress(InputError):
        return all(check(str(claim), assume=facts).verdict == "proved" for claim in claims)
    return False


def study_function(
    function: Callable[..., Any],
    box: Box,
    facts: Sequence[str],
    fixed: Mapping[str, Any],
    digits: int | None,
) -> Study:
    """The variables of the box are numbers. Those that are `fixed` may be anything."""
    format = box.format
    region = Program("0", facts, [spelling(name) for name in box.names], format)
    apply = passing(function, [*box.names, *fixed])

    def given(point: np.ndarray) -> dict[str, Any]:
        return dict(zip(box.names, point.tolist(), strict=True)) | dict(fixed)

    def errors(points: np.ndarray) -> Iterator[float]:
        for point, outside in zip(points, region.errors(points), strict=True):
            try:
                found = None if outside else measure(function, {}, given(point), format)
            except (Undefined, Inconclusive):
                found = None
            yield _ulps(found) if found else math.nan
            spend(100 + (found.outcome.work if found else 0))

    def is_positive(point: np.ndarray) -> bool:
        spend(2)
        with suppress(Exception):  # `errors` reports it
            return bool(np.ravel(apply(function, in_format(given(point), format.name)))[0] > 0)
        return False

    def signs(points: np.ndarray) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):
            return np.array([list(map(is_positive, points)), *region.signs(points)])

    search = Search(box, errors, signs, current_settings().seed)
    search.run(_RUNS, 4 * _WORK)
    worst = _worst(search, box)
    there = measure(function, _shown(worst.point), given(search.worst()[0]), format)
    found = summarised(function_name(function), [there], (), format, digits)
    return replace(found, worst=worst, advice=(*_summary(search, box), *found.advice))


def _ulps(found: Measurement) -> float:
    computed, exact = found.outcome.computed, found.outcome.exact
    if isinstance(computed, Failure) or [*map(np.shape, computed)] != [*map(np.shape, exact)]:
        return NOT_FINITE
    errors = [
        found.format.ulps(value, ball)
        for array, balls in zip(computed, exact, strict=True)
        for value, ball in zip(array.ravel().tolist(), balls.flat, strict=True)
    ]
    return max((error for error in errors if error == error), default=math.nan)
