"""Go through every way of approaching the limit, and compare the error with the bound in each.

If error/bound is unbounded, it is so on a sequence that stays in one regime. There are finitely
many: the cells between ties, the ties, and the neighbourhoods of curves on which terms cancel.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any, Literal

import sympy as sp

from ...._base.errors import Undecided, Undefined
from ..monomials import Monomial, from_plane, in_plane, times
from .scales import (
    ALPHA,
    DIAGONAL,
    END,
    EXPONENTIALS,
    PAST_POWERS,
    POWERS,
    QUASI_POWERS,
    Cell,
    Line,
    Position,
    Vanishes,
    X,
    Y,
    inside,
)
from .series import Expansion, Node, Series, node, substituted

_LINE_LENGTHS = (1, 2, 4, 8, 16, 32)
_CELL_LENGTHS = (1, 2, 4, 8)
_MAX_NESTING = 3  # of curves on which terms cancel


@dataclass(frozen=True)
class Problem:
    """Formulas in X and Y, which tend to infinity. A gap is a relation between its node and 0."""

    error: Node
    bound: Node | None
    gaps: tuple[tuple[Any, Node], ...]

    def at(self, first: sp.Expr, second: sp.Expr) -> "Problem":
        values = {X: node(first), Y: node(second)}
        return Problem(
            substituted(self.error, values),
            None if self.bound is None else substituted(self.bound, values),
            tuple((relation, substituted(gap, values)) for relation, gap in self.gaps),
        )


@dataclass(frozen=True)
class Finding:
    status: Literal["outside", "undefined", "holds", "fails", "open"]
    allowed: bool = False  # whether the constraints are known to hold
    lead: Monomial | None = None  # the error's exact order of size
    ratio: Monomial | None = None  # that of error/bound
    zero: bool = False  # whether the error is exactly 0
    curve: tuple[sp.Expr, sp.Expr] = (X, X)  # X and Y on one path of the regime
    wide: bool = False  # whether it is a whole cell, not a tie or a part of one
    nested: bool = False  # whether it lies along a curve on which terms cancel


def on_line(problem: Problem) -> Finding:
    return _examine(problem, Line, _LINE_LENGTHS)[0]


def _examine(
    problem: Problem, regime: Callable[[], Line], lengths: tuple[int, ...]
) -> tuple[Finding, Any]:
    """The finding from the shortest series that settles it, and the regime as that left it."""
    best = None
    for length in lengths:
        scale = regime()
        finding = _compare(problem, scale, Expansion(scale, length))
        if finding.status in ("outside", "undefined"):
            return finding, scale
        if (
            finding.status != "open"
            and finding.allowed
            and (finding.lead is not None or finding.zero)
        ):
            return finding, scale
        if best is None or (best[0].status != "holds" and finding.status != "open"):
            best = finding, scale
    assert best is not None
    return best


def _compare(problem: Problem, scale: Line, expand: Expansion) -> Finding:
    allowed = True
    for relation, gap in problem.gaps:
        try:
            if not relation(expand.sign(expand(gap)), 0):
                return Finding("outside")
        except Undefined:
            return Finding("outside")
        except Undecided:
            allowed = False  # a bound that holds without this constraint holds with it
    try:
        error = expand(problem.error)
        bound = error if problem.bound is None else expand(problem.bound)
        if error.top is None:
            return Finding("holds", allowed, zero=True)
        lead = _lead(expand, error)
        if problem.bound is None:
            return Finding("open" if lead is None else "holds", allowed, lead)
        if not expand.sign(bound):
            return Finding("open" if lead is None else "fails", allowed, lead)
        assert bound.top is not None
        ratio = times(error.top, bound.top, -1)
        holds = scale.growth(ratio) <= 0
    except Undefined:
        return Finding("undefined")
    except Undecided:
        return Finding("open", allowed)
    if lead is None:
        return Finding("holds" if holds else "open", allowed)
    return Finding("holds" if holds else "fails", allowed, lead, ratio)


def _lead(expand: Expansion, error: Series) -> Monomial | None:
    try:
        expand.sign(error)
    except Undecided:
        return None
    except Vanishes:
        pass  # only at a few quotients, where the error is smaller still
    term, coefficient = error.terms[0]
    if not coefficient.has(ALPHA):
        return term
    # Powers of ALPHA tell log Y from log X.
    rest, power = coefficient.as_coeff_exponent(ALPHA)
    return term if rest.has(ALPHA) else times(term, from_plane((0, 0, -power, power)))


def in_plane_of(problem: Problem, nesting: int = 0) -> list[Finding]:
    """A finding for each regime, from those where X outruns Y to those where Y outruns X."""
    mirrored = [_mirrored(finding) for finding in _half(problem.at(Y, X), nesting)]
    return [*reversed(mirrored), *_tie(problem, DIAGONAL, nesting), *_half(problem, nesting)]


def around_power(problem: Problem, power: sp.Rational) -> list[Finding]:
    """The same ground, with Y/X^power as a parameter, whose logarithm is then a monomial."""
    findings = list(_tie(problem, (POWERS, Fraction(power.p, power.q), Fraction(0)), 0))
    for place in ((X, X**power * Y), ((X * Y) ** (1 / power), Y)):
        for finding in in_plane_of(problem.at(*place)):
            values = dict(zip((X, Y), finding.curve, strict=True))
            curve = _led_by_first(*(part.xreplace(values) for part in place))
            findings.append(replace(finding, curve=curve, lead=None))
    return findings


def _led_by_first(first: sp.Expr, second: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The same path with X first, if it is a power path."""
    (factor, power), (other, _) = first.as_coeff_exponent(X), second.as_coeff_exponent(X)
    if factor.has(X) or other.has(X):
        return first, second
    return X, second.xreplace({X: (X / factor) ** (1 / power)})


def _mirrored(finding: Finding) -> Finding:
    lead = finding.lead
    if lead is not None:
        a, b, c, d = in_plane(lead)
        lead = from_plane((b, a, d, c)) if from_plane((a, b, c, d)) == lead else None
    return replace(finding, curve=_led_by_first(*finding.curve[::-1]), lead=lead)


def _half(problem: Problem, nesting: int) -> Iterator[Finding]:
    start = DIAGONAL
    while start != END:
        finding, cell = _examine(problem, partial(Cell, start), _CELL_LENGTHS)
        yield replace(finding, curve=(X, _path(_between(start, cell.end))), wide=True)
        start = cell.end
        if start not in (PAST_POWERS, END):
            yield from _tie(problem, start, nesting)


def _tie(
    problem: Problem, position: Position, nesting: int, span: Any = (sp.S.Zero, sp.oo)
) -> Iterator[Finding]:
    regime: Callable[[], Line]
    if position[0] == POWERS:
        regime = partial(Line, position, span)
    else:
        regime = partial(Cell, position, tied=True, span=span)
    try:
        finding, _ = _examine(problem, regime, _CELL_LENGTHS)
    except Vanishes as zero:
        yield from _tie(problem, position, nesting, (span[0], zero.root))
        yield from _around(problem, _path(position, zero.root), position[0], nesting)
        yield from _tie(problem, position, nesting, (zero.root, span[1]))
        return
    middle = inside(*span)
    yield replace(finding, curve=(X, _path(position, middle)))
    if finding.status == "fails":  # the error may happen to vanish at `middle`
        yield replace(finding, curve=(X, _path(position, inside(span[0], middle))))


def _around(problem: Problem, path: sp.Expr, zone: int, nesting: int) -> Iterator[Finding]:
    """A curve, and its two sides, where the relative distance from it is a new parameter."""
    yield replace(on_line(problem.at(X, path)), curve=(X, path), nested=True)
    if zone != POWERS or nesting == _MAX_NESTING:
        yield Finding("open", curve=(X, path), nested=True)
        return
    for beside in (path * (1 + 1 / Y), path * (1 - 1 / Y)):
        for finding in in_plane_of(problem.at(X, beside), nesting + 1):
            first, second = finding.curve
            curve = first, beside.xreplace({X: first, Y: second})
            yield replace(finding, curve=curve, lead=None, wide=False, nested=True)


def _between(start: Position, end: Position) -> Any:
    zone, p, s = start[0], sp.Rational(start[1]), sp.Rational(start[2])
    if end[0] == zone and end[1] == p:
        return zone, p, (s + end[2]) / 2
    if zone == QUASI_POWERS and end == END:
        return EXPONENTIALS, sp.S.One, sp.S.Zero
    return zone, inside(p, sp.Rational(end[1]) if end[0] == zone else sp.oo), sp.S.Zero


def _path(position: Any, quotient: sp.Expr = sp.S.One) -> sp.Expr:
    """Y at a position."""
    zone, p, s = position[0], sp.Rational(position[1]), sp.Rational(position[2])
    size = quotient * (sp.log(X) ** p if zone == QUASI_POWERS else X**p * sp.log(X) ** s)
    return size if zone == POWERS else sp.exp(size)
