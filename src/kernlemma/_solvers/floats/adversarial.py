"""The adversarial estimator (19): its minimiser, and the paper's gradient descent towards it."""

from collections.abc import Iterator
from itertools import count

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from ..._base.arithmetic import Array
from ..._base.errors import InputError
from .augmented import augmented
from .fits import UNIT_ROUND_OFF, Fits, Samples
from .kernels import FloatKernel

MAX_ROUNDS = 200


def adversarial(kernel: FloatKernel, samples: Samples, lams: Array) -> Fits:
    """Minimise the mean of each sample's largest (y − f)², plus λ‖f‖², for each λ."""
    if samples.points.shape[1] == 1:
        return augmented(kernel, samples, lams)
    if min(lams) == 0:
        raise InputError("the exact adversarial fit needs lam > 0; gradient descent takes lam = 0")
    gram, scale = kernel.gram(samples.flat), np.abs(samples.y).max() or 1.0
    found = [_dual(gram, samples.y / scale, len(samples.y) * lam) for lam in lams]
    coefficients, errors = map(np.array, zip(*found, strict=True))
    return Fits(kernel, samples.flat, coefficients * scale, errors + samples.round_off)


def _dual(gram: Array, y: Array, shift: float) -> tuple[Array, float]:
    """Maximise 2y·c − cᵀGc − shift·Σᵢ‖cᵢ‖₁², where cᵢ are sample i's coefficients.

    Given the signs of c, that is non-negative least squares. Each round adds every sample's worst
    copy, with the sign of its residual. The duality gap bounds the distance to the minimiser.
    """
    copies = len(gram) // len(y)
    firsts = np.arange(len(y)) * copies
    labels = np.repeat(y, copies)
    c: Array = np.zeros(len(gram))
    residuals = labels
    best, least, tried = c, 1.0 if y.any() else 0.0, set()
    for _ in range(MAX_ROUNDS):
        worst = firsts + np.abs(residuals).reshape(-1, copies).argmax(axis=1)
        chosen = frozenset(
            {(j, np.sign(c[j])) for j in np.flatnonzero(c)}
            | {(j, np.sign(residuals[j]) or 1.0) for j in worst}
        )
        if chosen in tried or least < 1e-7:
            break
        tried.add(chosen)
        active, signs = map(np.array, zip(*sorted(chosen), strict=True))
        form = gram[np.ix_(active, active)] * np.outer(signs, signs)
        form += shift * np.equal.outer(active // copies, active // copies)
        c = np.bincount(active, signs * _non_negative(form, signs * labels[active]), len(gram))
        residuals = labels - gram @ c
        error = _distance(c.reshape(-1, copies), residuals.reshape(-1, copies), y, shift)
        if error <= least or not best.any():
            best, least = c, error
    return best, least


def _non_negative(form: Array, linear: Array) -> Array:
    """The a ≥ 0 that minimises aᵀ·form·a − 2·linear·a."""
    jitter = UNIT_ROUND_OFF * np.linalg.norm(form)
    while True:
        try:
            factor = cholesky(form + jitter * np.eye(len(form)))
            break
        except np.linalg.LinAlgError:
            jitter *= 10
    return nnls(factor, solve_triangular(factor, linear, trans="T"), maxiter=100 * len(form))[0]


def _distance(c: Array, residuals: Array, y: Array, shift: float) -> float:
    """A bound on ‖f − minimiser‖/‖f‖, from a gap that is summed from terms that do not cancel."""
    largest, mass = np.abs(residuals).max(axis=1), np.abs(c).sum(axis=1)
    slack = np.abs(c) * (largest[:, None] - np.sign(c) * residuals)
    gap = np.sum((largest - shift * mass) ** 2) / shift + 2 * slack.sum()
    # Where f is next to 0, the scale is that of the labels.
    norm2 = max(np.sum(c * (y[:, None] - residuals)), UNIT_ROUND_OFF * (y @ y) / shift)
    return float(np.sqrt(gap / norm2)) if gap else 0.0


def descent(
    kernel: FloatKernel, samples: Samples, lam: float, step_scale: float = 1.0
) -> Iterator[Array]:
    """The coefficients after each step of gradient descent on (19), in the RKHS and from f = 0.

    Step k has the paper's size, min(0.04, 4/√k), times `step_scale`. The array is reused.
    """
    gram, (n, copies, _) = kernel.gram(samples.flat), samples.points.shape
    firsts, labels = np.arange(n) * copies, np.repeat(samples.y, copies)
    c, residuals = np.zeros(len(gram)), labels.copy()
    limit = 1e6 * np.abs(labels).max()
    for k in count(1):
        step = 2 * step_scale * min(0.04, 4 / k**0.5)
        worst = firsts + np.abs(residuals).reshape(n, copies).argmax(axis=1)
        errors = residuals[worst]
        if not np.abs(errors).max() <= limit:
            raise InputError("gradient descent diverges: its steps are too long for this kernel")
        if lam:
            c *= 1 - step * lam
            residuals += step * lam * (labels - residuals)
        c[worst] += step / n * errors
        residuals -= step / n * errors @ gram[worst]
        yield c
