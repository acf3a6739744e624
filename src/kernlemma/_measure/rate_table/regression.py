"""The limiting slope of a curve on logarithmic axes, with an interval.

An error C h^p (1 + c h^k + ...) has the logarithm a - p t + c exp(-k t) + ..., where t = log(1/h).
For each k of a grid that is a linear model, fitted by weighted least squares. The interval holds
each slope that an F-test does not reject for some k: a profile-likelihood interval (Bates and
Watts, Nonlinear Regression Analysis and Its Applications, chapter 6). If only a term that grows
with t explains the points, the slope has not settled, and has no limit that a table could show.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

LEVEL = 0.99
_ROUNDING = 0.002  # in a logarithm: tables are often kept to three digits
# A slow decay is hard to tell from the slope itself, and is used only if no fast one fits.
_FAST, _SLOW = np.geomspace(0.5, 8, 41), np.geomspace(0.1, 0.5, 24)
_GROWING = -np.geomspace(0.1, 4, 20)
_LEAST_TAIL = 6
_BINS = 10
_TURN = 0.1
_LIFETIMES = 5  # a term has died out once it has fallen by exp(-5)


@dataclass(frozen=True)
class Points:
    """Logarithms y at the depths t, each the summary of `counts` replicates."""

    t: np.ndarray
    y: np.ndarray
    counts: np.ndarray
    variance: float = 0.0  # of one replicate, where there are any
    freedom: int = 0  # the degrees of freedom of that variance

    def __len__(self) -> int:
        return len(self.t)

    def __getitem__(self, rows: slice) -> "Points":
        return Points(self.t[rows], self.y[rows], self.counts[rows], self.variance, self.freedom)

    def slopes(self) -> np.ndarray:
        return np.diff(self.y) / np.diff(self.t)


@dataclass(frozen=True)
class Slope:
    value: float
    low: float
    high: float
    extrapolation: float  # the part of the value that the last points do not show yet
    start: int  # the first point that was used
    bend: int = 0  # -1 if the slope falls ever faster, and 1 if it is otherwise unsettled

    @property
    def interval(self) -> tuple[float, float]:
        """With the extrapolation as an error of its own, since the model is an approximation."""
        return self.low - self.extrapolation, self.high + self.extrapolation


@dataclass(frozen=True)
class _Fit:
    slope: float
    unit_variance: float  # the slope's, for residuals of variance 1
    squares: float
    last_slope: float  # that of the fitted curve, at the last point


def limiting_slope(points: Points) -> Slope:
    """From three points or more. Early ones are left out where they spoil the fit."""
    if not points.freedom and len(points) > 2 * _BINS and _is_ragged(points):
        # Close rows of one noisy run are correlated, and would count for too much.
        edges = np.linspace(points.t[0], points.t[-1], _BINS, endpoint=False)
        starts = np.unique(np.searchsorted(points.t, edges))
        sizes = np.diff(starts, append=len(points))
        t, y = (np.add.reduceat(values, starts) / sizes for values in (points.t, points.y))
        if len(starts) >= 3:
            slope = limiting_slope(Points(t, y, np.ones(len(t))))
            spare = 0.0 if slope.bend else (slope.high - slope.low) / 2  # Bins are correlated too.
            start = int(starts[slope.start])
            return replace(slope, extrapolation=slope.extrapolation + spare, start=start)
    slope = _fitted_slope(points)
    # A fit takes a turn in the last points for noise, though those before them show far less.
    low, high = slope.interval
    last = float((points.y[-1] - points.y[-3]) / (points.t[-1] - points.t[-3]))
    scatter = float(np.median(np.abs(np.diff(points[slope.start :].slopes()))))
    scatter += math.sqrt(points.variance / points.counts[-3:].min()) / np.ptp(points.t[-3:])
    if not slope.bend and max(low - last, last - high) > _TURN + 3 * scatter:
        return Slope(last, -math.inf, math.inf, 0.0, slope.start, bend=1)
    return slope


def _is_ragged(points: Points) -> bool:
    return bool((np.diff(np.sign(np.diff(points.y))) != 0).sum() > 3)


def _fitted_slope(points: Points) -> Slope:
    start = 0
    for later in np.unique(np.linspace(0, len(points) - _LEAST_TAIL, 12).astype(int)):
        if later > 0 and _is_much_better(points[later:], points[start:]):
            start = int(later)
    tail = points[start:]
    (line,) = _fits(tail)
    reach = math.sqrt(_allowance(tail, line.squares, len(tail) - 2) * line.unit_variance)
    straight = line.slope - reach, line.slope + reach
    last = float(tail.slopes()[-1])
    if len(tail) < 5:  # Too few to fit a second term, so the drift so far stands in for it.
        return Slope(line.slope, *straight, 2 * abs(last - line.slope), start)

    families = [_fits(tail, decays) for decays in (_FAST, _SLOW, _GROWING)]
    least = min(fit.squares for fits in families for fit in fits)
    most = least + _allowance(tail, least, len(tail) - 4)
    fast, slow, growing = ([fit for fit in fits if fit.squares <= most] for fits in families)
    kept = fast or slow or growing
    if is_straight := line.squares <= most:
        # No second term shows. Allow for one that noise hides, if it dies out within the table.
        brief = _FAST * max(1, _LIFETIMES / np.ptp(tail.t) / _FAST[0])
        kept = [line, *(fit for fit in _fits(tail, brief) if fit.squares <= most)]
    reaches = [math.sqrt((most - fit.squares) * fit.unit_variance) for fit in kept]
    best = min(kept, key=lambda fit: fit.squares)
    low = min(fit.slope - reach for fit, reach in zip(kept, reaches, strict=True))
    high = max(fit.slope + reach for fit, reach in zip(kept, reaches, strict=True))
    if is_straight:
        return Slope(line.slope, min(low, straight[0]), max(high, straight[1]), 0.0, start)
    if fast or slow:
        return Slope(best.slope, low, high, abs(best.slope - best.last_slope), start)
    if best.last_slope > best.slope:
        return Slope(last, -math.inf, math.inf, 0.0, start, bend=1)
    return Slope(last, -math.inf, last, 0.0, start, bend=-1)


def _fits(points: Points, decays: np.ndarray | None = None) -> list[_Fit]:
    """One fit for each rate of decay, or without any, the straight line alone."""
    t, weights = points.t - points.t[0], np.sqrt(points.counts)
    k = np.zeros((1, 1)) if decays is None else decays[:, None]
    term = np.exp(-k * np.where(k > 0, t, t - t[-1])) * (k != 0)
    designs = np.stack(np.broadcast_arrays(1.0, t, term), axis=-1) * weights[:, None]
    inverses = np.linalg.pinv(designs)
    coefficients = inverses @ (points.y * weights)
    residuals = points.y * weights - np.einsum("kij,kj->ki", designs, coefficients)
    slopes = coefficients[:, 1]
    last = slopes - k[:, 0] * coefficients[:, 2] * term[:, -1]
    fields = slopes, (inverses[:, 1] ** 2).sum(axis=1), (residuals**2).sum(axis=1), last
    return [_Fit(*row) for row in np.transpose(fields).tolist()]


def _allowance(points: Points, squares: float, freedom: int) -> float:
    """By how much a sum of squares may exceed the least, before the F-test rejects it."""
    variance = squares / freedom
    if points.freedom and variance <= points.variance * _f(freedom, points.freedom, LEVEL):
        # The replicates explain the scatter, and measure it better.
        total = freedom + points.freedom
        variance, freedom = (squares + points.variance * points.freedom) / total, total
    rounding = _ROUNDING**2 * points.counts.max() * special.chdtri(1, 1 - LEVEL)
    return max(variance * _f(1, freedom, LEVEL), rounding)


def _is_much_better(tail: Points, whole: Points) -> bool:
    decays = np.concatenate([_FAST[::2], _SLOW[::2], _GROWING[::2]])
    short, long = (min(fit.squares for fit in _fits(points, decays)) for points in (tail, whole))
    dropped, freedom = len(whole) - len(tail), len(tail) - 4 + tail.freedom
    variance = max((short + tail.variance * tail.freedom) / freedom, (_ROUNDING / 10) ** 2)
    return (long - short) / dropped > variance * _f(dropped, freedom, 0.999)


def _f(first: int, second: int, level: float) -> float:
    return float(special.fdtri(first, second, level))
