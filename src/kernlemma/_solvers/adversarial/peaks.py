"""The local maxima of the signed residuals ±(y - f), on each sample's ball."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from flint import arb

from ..._base.arithmetic import Array
from .balls import Ball, Face, grid
from .dual import middle
from .features import Attack, Features, Mixture, require_finite

_SHORT_STEP = 1e-3
_SAME_PEAK = 1e-5
_MAX_STEPS = 60


class Peak(NamedTuple):
    attack: Attack
    height: arb
    slope: Array
    hessian: Array
    rise: arb  # above the point from which it was climbed


class Model(NamedTuple):
    """A concave quadratic model of a residual on a face, and the step to its top."""

    face: Face
    stiffness: Array  # minus its Hessian, along the face's tangents
    step: Array


def model(ball: Ball, peak: Peak, reach: float, flat: arb) -> Model:
    """Curvature that is too weak, or of the wrong sign, is raised until the step is in `reach`."""
    face = ball.face(peak.attack.offset, peak.slope)
    tangents = face.tangents
    if not len(tangents):
        return Model(face, tangents[:, :0], peak.slope * 0)
    curvature = -peak.hessian if face.bend is None else np.diag(face.bend) - peak.hessian
    stiffness, pull = middle(tangents @ curvature @ tangents.T), middle(tangents @ peak.slope)
    least = (abs(pull).max() / reach + flat).mid()
    rest = stiffness.copy()
    for k in range(len(pull)):
        pivot = max(abs(rest[k, k].mid()), least)
        stiffness[k, k] += pivot - rest[k, k]
        rest[k, k] = pivot
        for j in range(k + 1, len(pull)):
            ratio = rest[j, k] / pivot
            pull[j] -= pull[k] * ratio
            rest[j, k + 1 :] -= rest[k, k + 1 :] * ratio
    for k in reversed(range(len(pull))):
        pull[k] = (pull[k] - sum(rest[k, k + 1 :] * pull[k + 1 :])) / rest[k, k]
    return Model(face, stiffness, pull @ tangents)


def climb(
    features: Features,
    ball: Ball,
    f: Mixture,
    starts: Sequence[Attack],
    flat: arb,
    *,
    to_the_top: bool = False,
    damping: Array | None = None,
) -> list[Peak]:
    """The peak above each start, by Newton's method. Differences below `flat` do not count.

    The last step is short and taken on trust: only `to_the_top` makes the heights good to `flat`.
    `damping` gives each sample a least curvature, which keeps a start from sliding along a ridge.
    """
    best: dict[int, Peak] = {}
    reach = [2.0] * len(starts)
    trials = dict(enumerate(starts))
    for _ in range(_MAX_STEPS):
        if not trials:
            break
        jets = map(require_finite, features.jets(f, list(trials.values())))
        for (k, attack), height, slope, hessian in zip(list(trials.items()), *jets, strict=True):
            old = best.get(k)
            if old is None or height >= old.height:
                rise = arb(0) if old is None else old.rise + height - old.height
                best[k], reach[k] = Peak(attack, height, slope, hessian, rise), min(2 * reach[k], 2)
            else:
                reach[k] = min(reach[k], _distance(attack, old.attack)) / 4
            least = flat if damping is None else damping[attack.sample]
            ahead = _stepped(ball, best[k], reach[k], least)
            length, gain = (
                _distance(ahead.attack, best[k].attack),
                abs(ahead.height - best[k].height),
            )
            if length < _SHORT_STEP and not (to_the_top and gain * length > flat):
                best[k] = ahead
                del trials[k]
            elif gain < flat:
                del trials[k]
            else:
                trials[k] = ahead.attack
    return [best[k] for k in range(len(starts))]


def _stepped(ball: Ball, peak: Peak, reach: float, flat: arb) -> Peak:
    """The peak after one step, with its numbers extrapolated."""
    face, _, step = model(ball, peak, reach, flat)
    if not len(face.tangents):
        return peak
    offset = ball.move(peak.attack.offset + step, face)
    shift = offset - peak.attack.offset
    turn = peak.hessian @ shift
    rise = (peak.slope + turn / 2) @ shift
    height, slope = (peak.height + rise).mid(), middle(peak.slope + turn)
    return Peak(peak.attack._replace(offset=offset), height, slope, peak.hessian, peak.rise + rise)


def _distance(a: Attack, b: Attack) -> float:
    return max(abs(float(s - t)) for s, t in zip(a.offset, b.offset, strict=True))


def merged(peaks: Sequence[Peak], weights: Iterable[arb]) -> tuple[list[Peak], Array]:
    """Each peak once, with the weights of all the attacks that climbed to it."""
    distinct: list[Peak] = []
    totals: list[arb] = []
    by_side: dict[tuple[int, int], list[int]] = {}
    for peak, weight in zip(peaks, weights, strict=True):
        known = by_side.setdefault((peak.attack.sample, peak.attack.sign), [])
        for k in known:
            if _distance(distinct[k].attack, peak.attack) < _SAME_PEAK:
                totals[k] += weight
                break
        else:
            known.append(len(distinct))
            distinct.append(peak)
            totals.append(weight)
    return distinct, middle(np.array(totals, dtype=object))


def on_grid(ball: Ball, sample: int, rings: int) -> list[Attack]:
    offsets = np.frompyfunc(arb, 1, 1)(grid(ball, rings)[0])
    return [Attack(sample, 1, ball.move(offset, Face(offsets[:0]))) for offset in offsets]


def summits(
    features: Features, ball: Ball, f: Mixture, nodes: Sequence[Attack], rings: int
) -> list[Attack]:
    """The nodes of one ball's grid that top their neighbours, and might lie under its top."""
    residuals = require_finite(features.residuals(f, nodes))
    neighbours = grid(ball, rings)[1]
    high, low = residuals.max(), residuals.min()
    threshold = (max(high, -low) - (high - low) / 2).mid()
    order = np.argsort(np.argsort(residuals, kind="stable"))
    return [
        nodes[k]._replace(sign=sign)
        for sign in (1, -1)
        for k in np.flatnonzero(sign * order > (sign * order)[neighbours].max(axis=1)).tolist()
        if (sign * residuals[k]).mid() >= threshold
    ]


def between(ball: Ball, attacks: Sequence[Attack]) -> list[Attack]:
    """Where one sign's attacks crowd a ball, the points halfway to each one's two neighbours."""
    by_side: dict[tuple[int, int], list[Attack]] = {}
    for attack in attacks:
        by_side.setdefault((attack.sample, attack.sign), []).append(attack)
    found = []
    for side in (side for side in by_side.values() if len(side) > 2 * ball.dimension):
        spots = np.array([attack.offset for attack in side]).astype(float)
        nearest = np.linalg.norm(spots[:, None] - spots, axis=2).argsort(axis=1)[:, 1:3]
        for j, k in sorted({(min(j, k), max(j, k)) for j, row in enumerate(nearest) for k in row}):
            found.append(side[j]._replace(offset=middle((side[j].offset + side[k].offset) / 2)))
    return found
