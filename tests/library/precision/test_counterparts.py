"""Each exact counterpart, against the NumPy or SciPy function that it stands for.

On well-conditioned input the library is right to 12 digits, so a counterpart that means something
else shows as a low count.
"""

import math

import numpy as np
import pytest
from scipy import integrate, linalg, signal, special, stats
from scipy.spatial import distance

import kernlemma as kl
from kernlemma._code.tracing.balls import ELEMENTWISE

rng = np.random.default_rng(0)
INPUTS = {
    "A": rng.normal(size=(4, 4)),
    "T": rng.normal(size=(6, 3)),
    "v": rng.normal(size=4),
    "p": rng.uniform(0.1, 0.9, size=4),
}
INPUTS["S"] = INPUTS["A"] @ INPUTS["A"].T + np.eye(4)
SCOPE = {"np": np, "math": math, "linalg": linalg, "special": special, "stats": stats}
SCOPE |= {"signal": signal, "distance": distance, "integrate": integrate}

UFUNCS = [
    ufunc
    for name in ELEMENTWISE
    if isinstance(ufunc := getattr(np, name, getattr(special, name, None)), np.ufunc)
    and name != "ldexp"
]


@pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda ufunc: ufunc.__name__)
def test_ufuncs(ufunc):
    values = np.array([-2.37, -0.61, 0.29, 0.85, 1.73, 4.1])
    operands = [grid.ravel() for grid in np.meshgrid(*[values] * ufunc.nin)]
    with np.errstate(all="ignore"):
        defined = np.isfinite(ufunc(*operands))
    at = {f"x{i}": operand[defined] for i, operand in enumerate(operands)}
    study = kl.precision(ufunc, at=at, dtype="float64")
    assert study.rows[0].correct_digits >= 12


EXPRESSIONS = """
T.sum(0), T.mean(axis=1, keepdims=True), T.var(ddof=1), T.std(0), T.prod(1), T.max(0), T.min()
T.cumsum(), np.cumprod(T, axis=1), np.ptp(T, axis=0), np.median(T, axis=0), np.sort(T, axis=0)
np.quantile(T, [0.1, 0.6], axis=0), np.percentile(v, 30), np.average(A, axis=0, weights=p)
np.nanmean(np.where(T > 1, np.nan, T), axis=0), np.nansum(np.where(v > 0, np.nan, v))
np.cov(T), np.cov(v, p, bias=True), np.corrcoef(T, rowvar=False), np.diff(T, axis=0)
np.linspace(v[0], 3, 7), np.logspace(-2, p[0], 4), np.geomspace(p[0], 9, 4), np.arange(p[0], 3, 0.7)
np.einsum("ij,j->i", A, v), np.outer(v, p), np.kron(A, T), np.cross(T[0], T[1]), np.trace(A)
np.tensordot(A, S, 1), np.inner(v, p), np.vdot(A, S), np.linalg.multi_dot([A, S, v]), v.dot(A)
np.stack([A, S]) @ A, np.linalg.solve(np.stack([A, S]), S), np.linalg.slogdet(np.stack([A, S]))
np.convolve(T[:, 0], v, "same"), np.correlate(T[:, 0], v), np.interp(v, np.sort(p), A[0])
np.polyval(v, p), np.polyfit(T[:, 0], T[:, 1], 2), np.trapezoid(v, p), np.vander(v)
np.bincount([0, 2, 2, 1], weights=v), np.clip(A, -0.5, 0.5), np.round(A, 2), np.nan_to_num(v)
np.linalg.inv(A), np.linalg.det(A), np.linalg.cholesky(S), np.linalg.matrix_power(A, -2)
[np.linalg.norm(A, order) for order in (None, 1, 2, -2, np.inf, "fro", "nuc")], np.linalg.cond(A)
[np.linalg.norm(T, order, axis=1) for order in (None, 1, 2, 3, np.inf, -np.inf)]
np.linalg.eigh(A), np.linalg.eigvalsh(A, "U"), linalg.eigh(S), np.linalg.qr(T), linalg.qr(A)
np.linalg.svd(T), np.linalg.svd(T.T, full_matrices=False), linalg.svdvals(A), np.linalg.pinv(T)
np.linalg.lstsq(T, T[:, 0] ** 2, rcond=None), linalg.lstsq(T.T, v[:3]), linalg.pinv(T.T)
linalg.solve(S, v, assume_a="pos"), linalg.cholesky(S), linalg.expm(A), linalg.sqrtm(S)
linalg.cho_solve(linalg.cho_factor(S, lower=True), A), linalg.lu_solve(linalg.lu_factor(A), v)
linalg.solve_triangular(A, v, trans="T", lower=True), linalg.toeplitz(v), linalg.block_diag(A, T)
special.logsumexp(A, axis=1, b=p), special.softmax(A, axis=0), special.log_softmax(v)
special.polygamma(1, p), special.comb(9, 4), special.factorial(np.arange(5)), np.sinc(v)
distance.cdist(T, T[:2] + 1), distance.squareform(distance.pdist(T, "sqeuclidean"))
np.fft.fft(v), np.fft.irfft(np.fft.rfft(T, axis=0) ** 2, axis=0), np.angle(np.exp(1j * v))
signal.lfilter(v, [1, p[0]], T[:, 0]), signal.fftconvolve(v, T[:, 0], mode="same")
[f(v, 1, p + 1) for f in (stats.norm.pdf, stats.norm.logpdf, stats.norm.cdf, stats.norm.logsf)]
stats.norm.ppf(p, 1, 2), stats.multivariate_normal.logpdf(A, v, S)
np.pad(A, 1), np.tril(A), np.roll(v, 1), np.r_[0.5, v], np.tile(v, 2), np.full((2, 2), v[0])
np.add.outer(v, p), np.maximum.accumulate(v), np.logaddexp.reduce(A), np.multiply.reduce(A)
A.argmax(0), np.argsort(v), np.searchsorted(np.sort(v), p), np.isclose(A, S), (9 * v).astype(int)
np.gradient(v, p.cumsum()), integrate.cumulative_trapezoid(v, p), np.vectorize(math.erf)(v)
math.fsum(v), math.lgamma(p[0]), math.atan2(*v[:2]), math.floor(v[0]), math.log(p[0], 3), 3**-2
""".strip().splitlines()


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_routines(expression):
    function = eval(f"lambda A, S, T, v, p: ({expression})", dict(SCOPE))
    study = kl.precision(function, at=INPUTS, dtype="float64")
    assert study.rows[0].correct_digits >= 12
    assert not study.flips
    assert not [notice for notice in study.notices if "taken as exact" in notice]
