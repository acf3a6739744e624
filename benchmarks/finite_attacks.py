"""The estimator (19) on 20 samples with 10 attacks each, beside cvxpy with Clarabel."""

from statistics import median

import cvxpy as cp
import numpy as np
from _harness import RACE, compare, cpu_time, header

import kernlemma as kl

SAMPLES, ATTACKS, EPS, LAM, AT = 20, 10, 0.1, 1e-3, [[0.5, 0.25], [-1.0, 1.0]]
PEERS_DIGITS = 7  # of a prediction, as the last line printed shows


def data(seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, (SAMPLES, 2)).round(3)
    y = (np.sin(x).sum(axis=1) + rng.normal(0, 0.2, SAMPLES)).round(3)
    return x, y, rng.uniform(-1, 1, (SAMPLES, ATTACKS, 2)).round(3)


def gaussian(a, b):
    return np.exp(-(((a[:, None] - b) ** 2).sum(axis=2)))


def with_cvxpy(x, y, attacks):
    points = (x[:, None] + EPS * attacks).reshape(-1, 2)
    values, vectors = np.linalg.eigh(gaussian(points, points))
    kept = values > 1e-13 * values[-1]
    roots, vectors = np.sqrt(values[kept]), vectors[:, kept]
    w, worst = cp.Variable(len(roots)), cp.Variable(SAMPLES)
    owner = np.repeat(np.arange(SAMPLES), ATTACKS)
    objective = cp.Minimize(cp.sum_squares(worst) / SAMPLES + LAM * cp.sum_squares(w))
    programme = cp.Problem(objective, [cp.abs(y[owner] - (vectors * roots) @ w) <= worst[owner]])
    programme.solve(solver=cp.CLARABEL)
    return gaussian(np.array(AT), points) @ (vectors @ (w.value / roots)), programme.value


def posed(x, y, attacks):
    sets = [{"atoms": atoms} for atoms in attacks]
    return kl.Problem(kernel="gaussian(gamma=1)", x=x, y=y, attack=sets, eps=EPS, lam=LAM, at=AT)


def race(seed, digits):
    """Each race has data of its own, so that no cache helps."""
    reading, problem = cpu_time(posed, *data(seed))
    ours, solution = cpu_time(kl.solve, problem, estimator="adversarial", digits=digits)
    theirs, (predictions, objective) = cpu_time(with_cvxpy, *data(seed))
    assert solution.certified
    error = abs(predictions - np.array(solution.predictions, dtype=float)).max()
    assert error < 1e-4
    assert abs(objective / float(solution.objective) - 1) < 1e-5
    return reading + ours, theirs, error


if __name__ == "__main__":
    race(0, PEERS_DIGITS)  # imports and compilation
    header(*RACE)
    for first, digits in ((1, PEERS_DIGITS), (21, 30)):
        ours, theirs, errors = zip(*(race(first + k, digits) for k in range(15)), strict=True)
        work = f"{SAMPLES} samples with {ATTACKS} attacks each, {digits} certified digits"
        compare(work, median(ours), "cvxpy with Clarabel", median(theirs))
    print(f"\nClarabel's predictions err by {median(errors):.0e}, and {max(errors):.0e} at worst.")
