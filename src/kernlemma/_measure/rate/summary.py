"""What the traces together establish, with its witness, table and plots."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

import mpmath

from ..._base.result import Curve, Plot, Result, Table, Verdict
from .evaluable import log10
from .monomials import monomial_text
from .paths import Sides, Trace
from .statement import Parameter, Point, Statement
from .trend import Trend, simplest

_NEAR_THE_LIMIT = 2  # decades; a bound such as log(n) may well be 0 before that


def order(found: Trend) -> float | None:
    """The order that a trend shows, to the digits that have settled."""
    if found.slope is None:
        return None
    doubt = max(found.doubt, 1e-12)
    fraction = simplest(-found.slope, doubt)
    if fraction is not None:
        return float(fraction)
    return round(-found.slope, max(0, int(-math.log10(doubt)))) + 0.0


def _order_text(found: Trend) -> str:
    value = order(found)
    if value is None:
        return "not settled"
    return f"{value:.6g}" + (f", with log^{found.logs:.2g}" if found.logs else "")


def size_text(found: Trend, parameter: Parameter) -> str | None:
    """The power and the power of a logarithm that a trend shows, if they are simple."""
    if found.slope is None:
        return None
    power = simplest(found.slope, found.doubt + 1e-12)
    logs = simplest(found.logs, 0.01) if found.logs else Fraction(0)
    if power is None or logs is None or (found.logs and not logs):
        return None
    return monomial_text((power, Fraction(0), logs), [parameter])


def _scientific(log: float) -> str:
    if not abs(log) < 1e9:
        return "oo" if log == math.inf else "0" if log == -math.inf else f"10^({log:.3g})"
    with mpmath.workdps(25):
        return mpmath.nstr(mpmath.mpf(10) ** log, 3, min_fixed=-2, max_fixed=2)


def _value_text(statement: Statement, index: int, depth: Fraction) -> str:
    return _scientific(float(depth if statement.parameters[index].grows else -depth))


def _witness(statement: Statement, trace: Trace, growth: str) -> Mapping[str, str]:
    witness = {"path": trace.path.label}
    if trace.path.alpha is not None:
        witness["alpha"] = str(trace.path.alpha)
    return {**witness, "ratio": growth, **_ratios(statement, trace)}


def _ratios(statement: Statement, trace: Trace) -> dict[str, str]:
    """error/bound at three points: the shallowest from which it moves as it does in the end."""
    read = trace.read
    start = len(read) - 2
    rising = start >= 0 and read[-1].ratio > read[-2].ratio
    while start > 0 and (read[start].ratio - read[start - 1].ratio) * (2 * rising - 1) > 0.1:
        start -= 1
    start = max(0, min(start + 1, len(read) - 3))
    shown = read[start : start + 3]
    return {f"at {_place(statement, s.point)}": _scientific(s.ratio) for s in shown}


def _place(statement: Statement, point: Point) -> str:
    return ", ".join(
        f"{parameter} = {_value_text(statement, index, point[index])}"
        for index, parameter in enumerate(statement.parameters)
    )


def _depth_sentence(sides: Sides, traces: Sequence[Trace]) -> str:
    statement, evaluable = sides.statement, sides.error
    samples = [s for trace in traces for s in (trace.samples if trace.vanishes else trace.read)]
    if not samples:
        return "No value of the error could be told from round-off."
    ranges = []
    for index, parameter in enumerate(statement.parameters):
        depths = [sample.point[index] for sample in samples]
        ends = [_value_text(statement, index, depth) for depth in (min(depths), max(depths))]
        ranges.append(f"{parameter} from {ends[0]} to {ends[1]}")
    paths = f" on {len(traces)} paths" if len(traces) > 1 else ""
    how = (
        "in float64, above its round-off floor"
        if evaluable.rounds
        else f"on {evaluable.method} at up to {evaluable.digits} digits"
    )
    return f"Looked at {' and '.join(ranges)}{paths}, {how}."


def conclude(sides: Sides, traces: Sequence[Trace], *, attained: bool = False) -> Result:
    """The verdict that the traces give. With `attained`, the bound must be sharp on each."""
    statement = sides.statement
    by_course: dict[str, list[Trace]] = {}
    for trace in traces:
        by_course.setdefault(trace.ratio.course, []).append(trace)
    wide = [t for t in traces if t.path.alpha and not t.path.on_kink] or traces
    slack = [trace for trace in wide if trace.ratio.course == "falls"]
    verdict: Verdict = "supported"
    witness, sharp = None, None
    if statement.bound is None:
        unknown = [t for t in traces if t.error.slope is None and not t.vanishes]
        verdict = "inconclusive" if unknown else verdict
        headline = (
            f"No order has settled along {unknown[0].path.label}."
            if unknown
            else "The order of the error has settled on every path tried."
        )
    elif "grows" in by_course or (attained and slack):
        trace = max(by_course["grows"], key=_plainness) if "grows" in by_course else slack[0]
        size = size_text(trace.ratio, statement.parameters[trace.path.leader])
        if "grows" in by_course:
            growth = f"grows like {size}" if size else "keeps growing"
            if trace.bound_vanishes:
                growth = "is infinite: the bound cannot be told from 0"
            headline = f"Along {trace.path.label}, error/bound {growth}."
        else:
            growth = f"tends to 0 like {size}" if size else "tends to 0"
            headline = f"The bound is not attained along {trace.path.label}: error/bound {growth}."
            sharp = False
        verdict, witness = "refuted", _witness(statement, trace, growth)
    elif "unsettled" in by_course or (attained and "bounded" in by_course):
        trace = (by_course.get("unsettled") or by_course["bounded"])[0]
        verdict = "inconclusive"
        headline = f"Along {trace.path.label}, error/bound has not settled at the depth reached."
    elif zeros := [point for point in sides.zeros if min(point) > _NEAR_THE_LIMIT]:
        verdict = "inconclusive"
        place = _place(statement, max(zeros))
        headline = f"The bound cannot be told from 0 near {place}, though the error can."
    else:
        level = [trace for trace in wide if trace.ratio.course == "level"]
        sharp = False if slack else len(level) == len(wide) or None
        headline = "error/bound stays bounded" + (" on every path tried" * (len(traces) > 1))
        if sharp:
            headline += ", and the bound is attained."
        elif level:
            headline += f"; the bound is attained on {len(level)} of {len(wide)} power paths."
        else:
            headline += "." if "bounded" in by_course else ", and tends to 0."
    if all(trace.vanishes for trace in traces):
        headline = "The error cannot be told from 0 at any point tried."
    shown = [trace for trace in traces if trace.path.alpha is not None] or traces
    return Result(
        verdict=verdict,
        basis=None if verdict == "inconclusive" else "measured",
        evidence=(headline, _depth_sentence(sides, traces)),
        conditions=statement.conditions(),
        witness=witness,
        sharp=sharp,
        order=order(traces[0].error) if len(traces) == 1 else None,
        tables=(_table(statement, shown),),
        plots=_plots(statement, shown),
    )


def _plainness(trace: Trace) -> tuple[bool, bool, float]:
    """How good a witness a trace is: a power path, with a settled and fast growth."""
    alpha, slope = trace.path.alpha, trace.ratio.slope
    return alpha is not None, slope is not None, round((slope or 0) / float(1 + (alpha or 0)), 6)


def _table(statement: Statement, traces: Sequence[Trace]) -> Table:
    rays = traces[0].path.alpha is not None
    words = {"level": "yes", "falls": "no", "grows": "violated"}
    rows = [
        (
            str(trace.path.alpha) if rays else trace.path.label,
            "error is 0" if trace.vanishes else _order_text(trace.error),
            _order_text(trace.bound),
            words.get(trace.ratio.course, "not settled"),
        )
        for trace in traces
    ]
    header = ("alpha" if rays else "path", "measured order", "bound's order", "sharp")
    columns = 2 if statement.bound is None else 4
    first, *rest = statement.parameters
    title = f"Order in {'1/' * first.grows}{first}"
    if rays:
        title += f" along {rest[0]} = {'1/' * (first.grows != rest[0].grows)}{first}^alpha"
    return Table(title, header[:columns], tuple(row[:columns] for row in rows))


def _plots(statement: Statement, traces: Sequence[Trace]) -> tuple[Plot, ...]:
    first = statement.parameters[0]
    sides = ("error",) if statement.bound is None else ("error", "bound")
    curves = []
    for trace in traces[:: math.ceil(len(traces) / 6)]:
        for side in sides:
            pairs = [
                (float(s.point[0] if first.grows else -s.point[0]), log)
                for s in trace.read
                if s.point[0] < 200 and abs(log := log10(getattr(s, side).size)) < 1e6
            ]
            label = side if len(traces) == 1 else f"{side}, {trace.path.label}"
            if pairs:
                x, y = zip(*pairs, strict=True)
                curves.append(Curve(label, x, y, "line" if side == "error" else "dashed"))
    plots = [Plot("Size along each path", f"log10 {first}", "log10 size", tuple(curves))]
    curves = []
    for side in sides:
        pairs = [
            (float(trace.path.alpha), value)
            for trace in traces
            if trace.path.alpha and (value := order(getattr(trace, side))) is not None
        ]
        if len(pairs) > 1:
            x, y = zip(*sorted(pairs), strict=True)
            style = "points" if side == "error" else "line"
            curves.append(Curve("measured" if side == "error" else side, x, y, style))  # type: ignore[arg-type]
    plots.append(Plot("Order along each path", "alpha", "order", tuple(curves)))
    return tuple(plot for plot in plots if plot.curves)
