"""What NumPy's and SciPy's functions of whole arrays mean on balls.

Each takes the arguments that it knows by name. One that it does not know stops the run.
"""

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any

import numpy as np
from flint import acb, arb

from . import linalg
from .balls import (
    UNDEFINED,
    Ball,
    compare,
    floor,
    is_infinite,
    larger,
    log_ndtr,
    ndtr,
    ndtri,
    root,
    smaller,
)
from .linalg import Array, as_balls, extreme, stacked
from .run import RUN, Escape
from .values import each

Function = Callable[..., Any]


def _as_it_is(function: Function, arrays: int = 1) -> Function:
    """NumPy's own code, where it adds and multiplies with no constant that is rounded."""
    return lambda *given, **options: function(
        *map(as_balls, given[:arrays]), *given[arrays:], **options
    )


def _reduction(function: Function) -> Function:
    def reduce(a: Any, axis: Any = None, dtype: Any = None, **options: Any) -> Any:
        a = as_balls(a)
        result = function(a, axis, **options)
        if not (undefined := each(lambda x: x is UNDEFINED, a).astype(bool)).any():
            return result
        spread = np.cumsum if function in (np.cumsum, np.cumprod) else np.sum
        return np.where(spread(undefined, axis, **options), UNDEFINED, result)

    return reduce


def _lanes(function: Function, skip_nan: bool = False) -> Function:
    """A reduction, from what it does to a list."""

    def reduce(a: Any, axis: Any = None, *, keepdims: bool = False, **options: Any) -> Any:
        a = as_balls(a)
        axes = list(range(a.ndim) if axis is None else np.atleast_1d(axis))
        a = np.moveaxis(a, axes, range(-len(axes), 0))
        lanes = a.reshape(prod(a.shape[: a.ndim - len(axes)]), -1).tolist()
        kept = ([x for x in lane if x is not UNDEFINED] for lane in lanes)
        return np.array(
            [
                function(known, **options) if skip_nan or len(known) == len(lane) else UNDEFINED
                for lane, known in zip(lanes, kept, strict=True)
            ],
            dtype=object,
        ).T

    return reduce


def _mean(lane: list[Ball]) -> Ball:
    return sum(lane, arb(0)) / len(lane)


def _variance(lane: list[Ball], ddof: Any = 0) -> Ball:
    mean = _mean(lane)
    return sum(abs(x - mean) * abs(x - mean) for x in lane) / (len(lane) - ddof)


def _largest(lane: list[Ball], pick: Function = larger) -> Ball:
    return extreme(pick, np.array(lane, dtype=object)).item()


def _quantile(lane: list[Ball], q: Any = 0.5) -> Any:
    ordered = sorted(lane, key=arb.mid)

    def at(share: Ball) -> Ball:
        place = share * (len(lane) - 1)
        i = int(floor(place).unique_fmpz())
        return ordered[i] + (place - i) * (ordered[min(i + 1, len(lane) - 1)] - ordered[i])

    return each(at, as_balls(q))[()]


def _sort(a: Any, axis: Any = -1, kind: Any = None) -> Array:
    def key(x: Ball) -> tuple[bool, Ball]:
        return x is UNDEFINED, x.mid()

    def ordered(lane: Array) -> Array:
        return np.array(sorted(lane, key=key), dtype=object)

    return ordered(np.ravel(a)) if axis is None else np.apply_along_axis(ordered, axis, a)


def _exp(a: Any) -> Array:
    return each(lambda x: x.exp(), as_balls(a))


def _logsumexp(a: Any, axis: Any = None, b: Any = 1, keepdims: bool = False) -> Array:
    a = as_balls(a)
    top = each(lambda x: 0 if is_infinite(x) else x, extreme(larger, a, axis))
    shifted = each(lambda x, m: x if is_infinite(x) else arb(0) if x is m else x - m, a, top)
    total = np.sum(_exp(shifted) * as_balls(b), axis, keepdims=True)
    return each(lambda x, m: arb.neg_inf() if x.is_zero() else m + x.log(), total, top)


def _softmax(x: Any, axis: Any = None) -> Array:
    return _exp(x) / np.sum(_exp(x), axis, keepdims=True)


def _cov(m: Any, y: Any = None, rowvar: bool = True, bias: bool = False, ddof: Any = None) -> Array:
    parts = [as_balls(part) for part in (m, y) if part is not None]
    rows = np.vstack([part if rowvar else part.T for part in parts])
    centred = rows - rows.sum(1, keepdims=True) / rows.shape[1]
    return linalg.matmul(centred, centred.T) / (
        rows.shape[1] - (1 - bias if ddof is None else ddof)
    )


def _corrcoef(x: Any, y: Any = None, rowvar: bool = True) -> Array:
    spreads = each(root, (cov := _cov(x, y, rowvar)).diagonal())
    return cov / np.outer(spreads, spreads)


def _average(a: Any, axis: Any = None, weights: Any = None, keepdims: bool = False) -> Any:
    a, weights = as_balls(a), as_balls(1 if weights is None else weights)
    if weights.ndim == 1 < a.ndim:
        weights = np.swapaxes(weights.reshape((1,) * (a.ndim - 1) + (-1,)), -1, axis)
    return np.sum(a * weights, axis) / np.sum(np.broadcast_to(weights, a.shape), axis)


def _linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, retstep: bool = False
) -> Any:
    step = (as_balls(stop) - start) / max(num - endpoint, 1)
    points = np.multiply.outer(np.arange(num).astype(object), step) + start
    if endpoint and num > 1:
        points[-1] = stop
    return (as_balls(points), step) if retstep else as_balls(points)


def _logspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, base: Any = 10) -> Array:
    return each(pow, as_balls(base), _linspace(start, stop, num, endpoint))


def _geomspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Array:
    return _logspace(0, 1, num, endpoint, as_balls(stop) / start) * start


def _arange(low: Array, *ends: Any, step: Any = 1) -> Array:
    """With as many points as the rounded one has."""
    start, step = ends[0] if ends[1:] else 0, ends[2] if ends[2:] else step
    return np.arange(len(low)).astype(object) * step + start


def _einsum(subscripts: str, *operands: Any, optimize: Any = False) -> Any:
    inputs = subscripts.replace(" ", "").partition("->")[0].split(",")
    sizes = {
        letter: size
        for letters, operand in zip(inputs, operands, strict=True)
        for letter, size in zip(
            letters[::-1].partition(".")[0], np.shape(operand)[::-1], strict=False
        )
    }
    RUN.get().spend(prod(sizes.values()) * len(operands) / 8)
    return np.einsum(subscripts, *map(as_balls, operands))


def _dot(a: Any, b: Any) -> Any:
    flat = np.ndim(a) >= 1 and 1 <= np.ndim(b) <= 2
    return linalg.matmul(a, b) if flat else np.dot(as_balls(a), as_balls(b))


def _sliding(function: Function) -> Function:
    def apply(a: Any, v: Any, mode: str = "") -> Array:
        RUN.get().spend(np.size(a) * np.size(v) / 5)
        if function is np.correlate and acb in map(type, as_balls(v).flat):
            raise Escape("it correlates complex numbers")
        return function(as_balls(a), as_balls(v), *filter(None, [mode]))

    return apply


def _interp(x: Any, xp: Any, fp: Any) -> Array:
    xp, fp = as_balls(xp), as_balls(fp)
    knots = [knot.mid() for knot in xp]

    def at(point: Ball) -> Ball:
        point = smaller(larger(point, xp[0]), xp[-1])
        i = min(max(int(np.searchsorted(knots, point.mid())), 1), len(xp) - 1)
        return fp[i - 1] + (fp[i] - fp[i - 1]) * (point - xp[i - 1]) / (xp[i] - xp[i - 1])

    return each(at, as_balls(x))


def _bincount(low: Array, x: Array, weights: Array, minlength: int = 0) -> Array:
    totals = np.full(len(low), arb(0))
    np.add.at(totals, x, weights)
    return totals


def _polyfit(low: Any, x: Any, y: Any, deg: int) -> Array:
    powers = np.vander(as_balls(x), deg + 1)
    return linalg.solve(linalg.matmul(powers.T, powers), linalg.matmul(powers.T, y))


def _cdist(a: Any, b: Any, metric: str = "euclidean") -> Array:
    if metric not in ("euclidean", "sqeuclidean", "cityblock"):
        raise Escape(f"the {metric} distance has no exact counterpart here")
    RUN.get().spend(np.size(a) * len(b) / 2)
    gaps = each(lambda x, y: arb(0) if x is y else x - y, as_balls(a)[:, None], as_balls(b))
    total = np.sum(abs(gaps) if metric == "cityblock" else gaps * gaps, -1)
    return each(root, total) if metric == "euclidean" else total


def _pdist(x: Any, metric: str = "euclidean") -> Array:
    return _cdist(x, x, metric)[np.triu_indices(len(x), 1)]


def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Array:
    def close(x: Ball, y: Ball) -> bool:
        if is_infinite(x) or is_infinite(y) or x is UNDEFINED or y is UNDEFINED:
            return compare(x, y) == 0
        return compare(abs(x - y), atol + rtol * abs(y)) <= 0

    return each(close, as_balls(a), as_balls(b))


def _fourier(inverse: bool, half: bool) -> Function:
    def transform(low: Array, a: Any, n: Any = None, axis: int = -1) -> Array:
        size = n or (low if inverse else a).shape[axis]
        RUN.get().spend(low.size * size.bit_length())

        def lane(given: Array) -> Array:
            entries = [*map(acb, given), *[acb(0)] * size][:size]
            if inverse and half:
                entries[size // 2 + 1 :] = [
                    z.conjugate() for z in entries[(size - 1) // 2 : 0 : -1]
                ]
            result = np.array(acb.dft(entries, inverse=inverse), dtype=object)
            return each(lambda z: z.real, result) if inverse and half else result[: low.shape[axis]]

        return np.apply_along_axis(lane, axis, as_balls(a))

    return transform


def _running_integral(y: Any, x: Any = None, dx: Any = 1, *, initial: Any = None) -> Array:
    y = as_balls(y)
    areas = (y[..., 1:] + y[..., :-1]) * (dx if x is None else np.diff(as_balls(x))) / 2
    return np.cumsum(areas if initial is None else np.insert(areas, 0, arb(0), -1), -1)


def _lfilter(b: Any, a: Any, x: Any, axis: int = -1) -> Array:
    b, a = np.atleast_1d(as_balls(b), as_balls(a))
    RUN.get().spend(np.size(x) * (len(a) + len(b)) / 2)

    def lane(signal: Array) -> Array:
        y = np.convolve(b, signal)[: len(signal)]
        for i in range(len(y)):
            y[i] = (y[i] - sum(a[k] * y[i - k] for k in range(1, min(len(a), i + 1)))) / a[0]
        return y

    return np.apply_along_axis(lane, axis, as_balls(x))


def _convolve(in1: Any, in2: Any, mode: str = "full") -> Array:
    if mode == "same":  # SciPy keeps the length of the first, NumPy that of the longer
        return _convolve(in1, in2)[(len(in2) - 1) // 2 :][: len(in1)]
    return _sliding(np.convolve)(in1, in2, mode)


def _log_density(z: Ball) -> Ball:
    return -(z * z + (2 * arb.pi()).log()) / 2


def _normal(of: Function) -> Function:
    """A function of the standard score and the scale."""
    return lambda x, loc=0, scale=1: each(of, (as_balls(x) - loc) / scale, as_balls(scale))


def _gaussian_logpdf(x: Any, mean: Any, cov: Any) -> Array:
    centred = (as_balls(x).reshape(-1, np.size(mean)) - mean).T
    factor = linalg.cholesky(
        cov if np.ndim(cov) == 2 else np.eye(len(centred), dtype=int) * as_balls(cov)
    )
    scores = linalg.solve(factor, centred)
    return each(_log_density, scores).sum(0) - sum(entry.log() for entry in factor.diagonal())


def _general_solve(a: Any, b: Any, lower: bool = False, assume_a: Any = None) -> Array:
    if assume_a not in (None, "gen", "general", "sym", "symmetric", "pos", "positive definite"):
        raise Escape(f"assume_a={assume_a!r} has no exact counterpart here")
    return linalg.solve(a if (assume_a or "g")[0] == "g" else linalg.symmetric(a, lower), b)


_OF_LISTS: dict[str, Function] = {
    "mean": _mean,
    "var": _variance,
    "std": lambda lane, ddof=0: root(_variance(lane, ddof)),
    "max": _largest,
    "min": partial(_largest, pick=smaller),
    "median": _quantile,
}
_EXACT: dict[str, Function] = {
    **{f"numpy.{name}": _lanes(function) for name, function in _OF_LISTS.items()},
    **{f"numpy.nan{name}": _lanes(f, True) for name, f in (_OF_LISTS | {"sum": sum}).items()},
    **{f"numpy.{f.__name__}": _reduction(f) for f in (np.sum, np.prod, np.cumsum, np.cumprod)},
    **{f"numpy.{f.__name__}": _as_it_is(f) for f in (np.diff, np.trace, np.vander, np.trapezoid)},
    **{
        f"numpy.{f.__name__}": _as_it_is(f, 2)
        for f in (np.outer, np.inner, np.kron, np.cross, np.tensordot, np.polyval)
    },
    "numpy.amax": _lanes(_largest),
    "numpy.amin": _lanes(_OF_LISTS["min"]),
    "numpy.ptp": _lanes(lambda lane: _largest(lane) - _largest(lane, smaller)),
    "numpy.quantile": lambda a, q, axis=None, **rest: _lanes(_quantile)(a, axis, q=q, **rest),
    "numpy.percentile": lambda a, q, axis=None, **rest: _lanes(_quantile)(
        a, axis, q=as_balls(q) / 100, **rest
    ),
    "numpy.sort": _sort,
    "numpy.average": _average,
    "numpy.cov": _cov,
    "numpy.corrcoef": _corrcoef,
    "numpy.linspace": _linspace,
    "numpy.logspace": _logspace,
    "numpy.geomspace": _geomspace,
    "numpy.einsum": _einsum,
    "numpy.matmul": linalg.matmul,
    "numpy.dot": _dot,
    "numpy.convolve": _sliding(np.convolve),
    "numpy.correlate": _sliding(np.correlate),
    "numpy.interp": _interp,
    "numpy.isclose": _isclose,
    "numpy.allclose": lambda *given, **options: _isclose(*given, **options).astype(bool).all(),
    "numpy.linalg.solve": stacked(linalg.solve, 2),
    "numpy.linalg.inv": stacked(linalg.inv),
    "numpy.linalg.det": stacked(linalg.det),
    "numpy.linalg.slogdet": stacked(linalg.slogdet),
    "numpy.linalg.cholesky": stacked(lambda a, upper=False: linalg.cholesky(a, not upper)),
    "numpy.linalg.matrix_power": linalg.matrix_power,
    "numpy.linalg.norm": linalg.norm,
    "numpy.linalg.cond": linalg.cond,
    "scipy.linalg.solve": _general_solve,
    "scipy.linalg.inv": linalg.inv,
    "scipy.linalg.det": linalg.det,
    "scipy.linalg.norm": linalg.norm,
    "scipy.linalg.expm": linalg.expm,
    "scipy.linalg.cholesky": lambda a, lower=False: linalg.cholesky(a, lower),
    "scipy.linalg.cho_solve": linalg.cho_solve,
    "scipy.linalg.lu_solve": linalg.lu_solve,
    "scipy.linalg.solve_triangular": linalg.solve_triangular,
    "scipy.special.logsumexp": _logsumexp,
    "scipy.special.softmax": _softmax,
    "scipy.special.log_softmax": lambda x, axis=None: as_balls(x) - _logsumexp(x, axis),
    "scipy.spatial.distance.cdist": _cdist,
    "scipy.spatial.distance.pdist": _pdist,
    "scipy.linalg.sqrtm": linalg.sqrtm,
    "scipy.integrate.cumulative_trapezoid": _running_integral,
    "scipy.signal.lfilter": _lfilter,
    "scipy.signal.convolve": _convolve,
    "scipy.signal.fftconvolve": _convolve,
    "scipy.stats.norm.pdf": _normal(lambda z, scale: _log_density(z).exp() / scale),
    "scipy.stats.norm.logpdf": _normal(lambda z, scale: _log_density(z) - scale.log()),
    "scipy.stats.norm.cdf": _normal(lambda z, _: ndtr(z)),
    "scipy.stats.norm.sf": _normal(lambda z, _: ndtr(-z)),
    "scipy.stats.norm.logcdf": _normal(lambda z, _: log_ndtr(z)),
    "scipy.stats.norm.logsf": _normal(lambda z, _: log_ndtr(-z)),
    "scipy.stats.norm.ppf": lambda q, loc=0, scale=1: each(ndtri, as_balls(q)) * scale + loc,
    "scipy.stats.multivariate_normal.logpdf": _gaussian_logpdf,
    "scipy.stats.multivariate_normal.pdf": lambda *a, **k: _exp(_gaussian_logpdf(*a, **k)),
    "math.fsum": lambda terms: sum(as_balls(terms).flat, arb(0)),
}


def _blind(function: Function) -> Function:
    return lambda low, *arguments, **options: function(*arguments, **options)


# Each is given the rounded result first. Few look at it: for a sign, a pivot or a length.
ROUTINES: dict[str, Function] = {
    **{name: _blind(function) for name, function in _EXACT.items()},
    "numpy.arange": _arange,
    "numpy.bincount": _bincount,
    "numpy.polyfit": _polyfit,
    **{
        f"{library}.fft.{'i' * inverse}{'r' * half}fft": _fourier(inverse, half)
        for library in ("numpy", "scipy")
        for inverse in (False, True)
        for half in (False, True)
    },
    **dict.fromkeys(
        ("numpy.linalg.eigh", "numpy.linalg.eigvalsh"),
        lambda low, a, UPLO="L": linalg.eigh(low, a, UPLO.upper() == "L"),
    ),
    **dict.fromkeys(
        ("scipy.linalg.eigh", "scipy.linalg.eigvalsh"),
        lambda low, a, *, lower=True, eigvals_only=False: linalg.eigh(low, a, lower),
    ),
    **{f"{x}.linalg.{f}": linalg.svd for x in ("numpy", "scipy") for f in ("svd", "svdvals")},
    "numpy.linalg.qr": linalg.qr,
    "numpy.linalg.pinv": linalg.pinv,
    "numpy.linalg.lstsq": linalg.lstsq,
    "scipy.linalg.qr": lambda low, a, *, mode="full": linalg.qr(low, a, mode),
    "scipy.linalg.pinv": lambda low, a, *, rtol=None: linalg.pinv(low, a, rtol),
    "scipy.linalg.lstsq": lambda low, a, b, cond=-1: linalg.lstsq(low, a, b, cond),
    "scipy.linalg.cho_factor": linalg.cho_factor,
    "scipy.linalg.lu_factor": linalg.lu_factor,
}
