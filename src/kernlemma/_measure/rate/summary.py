"""What the tracks together establish, with its witness, table and plots."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

import mpmath

from ..._base.result import Curve, Plot, Result, Table, Verdict
from .gauges import log10
from .monomials import monomial, monomial_text
from .statement import Parameter, Point, Statement
from .tracks import Meter, Track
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
    return monomial_text(monomial({0: power, 1: logs}), [parameter])


def _scientific(log: float) -> str:
    if not abs(log) < 1e9:
        return "oo" if log == math.inf else "0" if log == -math.inf else f"10^({log:.3g})"
    with mpmath.workdps(25):
        return mpmath.nstr(mpmath.mpf(10) ** log, 3, min_fixed=-2, max_fixed=2)


def _value_text(statement: Statement, index: int, depth: Fraction) -> str:
    return _scientific(float(depth if statement.parameters[index].grows else -depth))


def _witness(statement: Statement, track: Track, growth: str) -> Mapping[str, str]:
    witness = {"path": track.path.label}
    if track.path.alpha is not None:
        witness["alpha"] = str(track.path.alpha)
    return {**witness, "ratio": growth, **ratios(statement, track)}


def ratios(statement: Statement, track: Track) -> dict[str, str]:
    """error/bound at three points: the shallowest from which it moves as it does in the end."""
    read = track.read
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


def _depth_sentence(meter: Meter, tracks: Sequence[Track]) -> str:
    statement, gauge = meter.statement, meter.error
    samples = [s for track in tracks for s in (track.samples if track.vanishes else track.read)]
    if not samples:
        return "No value of the error could be told from round-off."
    ranges = []
    for index, parameter in enumerate(statement.parameters):
        depths = [sample.point[index] for sample in samples]
        ends = [_value_text(statement, index, depth) for depth in (min(depths), max(depths))]
        ranges.append(f"{parameter} from {ends[0]} to {ends[1]}")
    paths = f" on {len(tracks)} paths" if len(tracks) > 1 else ""
    how = (
        "in float64, above its round-off floor"
        if gauge.rounds
        else f"on {gauge.method} at up to {gauge.digits} digits"
    )
    return f"Looked at {' and '.join(ranges)}{paths}, {how}."


def conclude(meter: Meter, tracks: Sequence[Track], *, attained: bool = False) -> Result:
    """The verdict that the tracks give. With `attained`, the bound must be sharp on each."""
    statement = meter.statement
    by_course: dict[str, list[Track]] = {}
    for track in tracks:
        by_course.setdefault(track.ratio.course, []).append(track)
    wide = [t for t in tracks if t.path.alpha and not t.path.on_kink] or tracks
    slack = [track for track in wide if track.ratio.course == "falls"]
    verdict: Verdict = "supported"
    witness, sharp = None, None
    if statement.bound is None:
        unknown = [t for t in tracks if t.error.slope is None and not t.vanishes]
        verdict = "inconclusive" if unknown else verdict
        headline = (
            f"No order has settled along {unknown[0].path.label}."
            if unknown
            else "The order of the error has settled on every path tried."
        )
    elif "grows" in by_course or (attained and slack):
        track = max(by_course["grows"], key=_plainness) if "grows" in by_course else slack[0]
        size = size_text(track.ratio, statement.parameters[track.path.leader])
        if "grows" in by_course:
            growth = f"grows like {size}" if size else "keeps growing"
            if track.bound_vanishes:
                growth = "is infinite: the bound cannot be told from 0"
            headline = f"Along {track.path.label}, error/bound {growth}."
        else:
            growth = f"tends to 0 like {size}" if size else "tends to 0"
            headline = f"The bound is not attained along {track.path.label}: error/bound {growth}."
            sharp = False
        verdict, witness = "refuted", _witness(statement, track, growth)
    elif "unsettled" in by_course or (attained and "bounded" in by_course):
        track = (by_course.get("unsettled") or by_course["bounded"])[0]
        verdict = "inconclusive"
        headline = f"Along {track.path.label}, error/bound has not settled at the depth reached."
    elif zeros := [point for point in meter.zeros if min(point) > _NEAR_THE_LIMIT]:
        verdict = "inconclusive"
        place = _place(statement, max(zeros))
        headline = f"The bound cannot be told from 0 near {place}, though the error can."
    else:
        level = [track for track in wide if track.ratio.course == "level"]
        sharp = False if slack else len(level) == len(wide) or None
        headline = "error/bound stays bounded" + (" on every path tried" * (len(tracks) > 1))
        if sharp:
            headline += ", and the bound is attained."
        elif level:
            headline += f"; the bound is attained on {len(level)} of {len(wide)} power paths."
        else:
            headline += "." if "bounded" in by_course else ", and tends to 0."
    if all(track.vanishes for track in tracks):
        headline = "The error cannot be told from 0 at any point tried."
    shown = [track for track in tracks if track.path.alpha is not None] or tracks
    return Result(
        verdict=verdict,
        basis=None if verdict == "inconclusive" else "measured",
        evidence=(headline, _depth_sentence(meter, tracks)),
        conditions=statement.conditions(),
        witness=witness,
        sharp=sharp,
        order=order(tracks[0].error) if len(tracks) == 1 else None,
        tables=(_table(statement, shown),),
        plots=_plots(statement, shown),
    )


def _plainness(track: Track) -> tuple[bool, bool, float]:
    """How good a witness a track is: a power path, with a settled and fast growth."""
    alpha, slope = track.path.alpha, track.ratio.slope
    return alpha is not None, slope is not None, round((slope or 0) / float(1 + (alpha or 0)), 6)


def _table(statement: Statement, tracks: Sequence[Track]) -> Table:
    rays = tracks[0].path.alpha is not None
    words = {"level": "yes", "falls": "no", "grows": "violated"}
    rows = [
        (
            str(track.path.alpha) if rays else track.path.label,
            "error is 0" if track.vanishes else _order_text(track.error),
            _order_text(track.bound),
            words.get(track.ratio.course, "not settled"),
        )
        for track in tracks
    ]
    header = ("alpha" if rays else "path", "measured order", "bound's order", "sharp")
    columns = 2 if statement.bound is None else 4
    first, *rest = statement.parameters
    title = f"Order in {'1/' * first.grows}{first}"
    if rays:
        title += f" along {rest[0]} = {'1/' * (first.grows != rest[0].grows)}{first}^alpha"
    return Table(title, header[:columns], tuple(row[:columns] for row in rows))


def _plots(statement: Statement, tracks: Sequence[Track]) -> tuple[Plot, ...]:
    first = statement.parameters[0]
    sides = ("error",) if statement.bound is None else ("error", "bound")
    curves = []
    for track in tracks[:: math.ceil(len(tracks) / 6)]:
        for side in sides:
            pairs = [
                (float(s.point[0] if first.grows else -s.point[0]), log)
                for s in track.read
                if s.point[0] < 200 and abs(log := log10(getattr(s, side).size)) < 1e6
            ]
            label = side if len(tracks) == 1 else f"{side}, {track.path.label}"
            if pairs:
                x, y = zip(*pairs, strict=True)
                curves.append(Curve(label, x, y, "line" if side == "error" else "dashed"))
    plots = [Plot("Size along each path", f"log10 {first}", "log10 size", tuple(curves))]
    curves = []
    for side in sides:
        pairs = [
            (float(track.path.alpha), value)
            for track in tracks
            if track.path.alpha and (value := order(getattr(track, side))) is not None
        ]
        if len(pairs) > 1:
            x, y = zip(*sorted(pairs), strict=True)
            style = "points" if side == "error" else "line"
            curves.append(Curve("measured" if side == "error" else side, x, y, style))  # type: ignore[arg-type]
    plots.append(Plot("Order along each path", "alpha", "order", tuple(curves)))
    return tuple(plot for plot in plots if plot.curves)
