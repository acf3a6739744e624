"""The theorems' hypotheses, tested on a problem. One that fails makes a claim inconclusive."""

from collections.abc import Callable, Mapping
from functools import partial

import mpmath
import sympy as sp

import kernlemma as kl

from ._distances import DEEPER, Check

Hypothesis = Callable[[kl.Problem], str | None]


def on_each(
    check: Check,
    cases: Mapping[str, kl.Problem],
    problem: kl.Problem | None,
    *hypotheses: Hypothesis,
) -> kl.Result:
    """The check on every case, or on the user's problem alone if there is one."""
    if problem is not None:
        cases = {"your problem": problem.replace(estimator=None, eps=None, mu=None, at=())}
    for name, case in cases.items():
        for hypothesis in hypotheses:
            if failure := hypothesis(case):
                raise kl.Inconclusive(f"a hypothesis fails on {name}: {failure}")
    run = check if problem is None else partial(_deepened, check)
    return kl.all_of({name: run(case) for name, case in cases.items()})


def _deepened(check: Check, problem: kl.Problem) -> kl.Result:
    """Nothing tells where a user's problem reaches its limit, so a failure must last deep down."""
    result = check(problem)
    for decades in DEEPER:
        if result:
            break
        result = check(problem, decades)
    return result


def smooth_kernel(problem: kl.Problem) -> str | None:
    """K_x has second Taylor coefficients, so that the first-order remainder is O(‖δ‖²)."""
    if problem.kernel.smoothness(problem.dimension) < 2:
        return "the kernel is too rough: its first-order remainder is not O(‖δ‖²)"
    return None


def centred_noise(problem: kl.Problem) -> str | None:
    for noise in problem.noises:
        mean = [noise.moment([j]) for j in range(problem.dimension)]
        if not kl.identity(mean, [0] * len(mean)):
            return f"the noise has mean ({', '.join(map(str, mean))}), not 0"
    return None


def full_rank_noise(problem: kl.Problem) -> str | None:
    axes = range(problem.dimension)
    for noise in set(problem.noises):
        if sp.Matrix([[noise.moment([i, j]) for j in axes] for i in axes]).rank() < len(axes):
            return "the noise does not move the samples in every direction"
    return None


def interpolable(problem: kl.Problem) -> str | None:
    """Some function of the RKHS meets every label, as one does whenever K_X is independent."""
    f0 = kl.fit(problem, estimator="ridge", lam=0)
    with mpmath.workdps(60):
        labels = [mpmath.mpf(sp.N(y, 60)) for y in problem.y]
        misfit = max(abs(f0(x) - y) for x, y in zip(problem.x, labels, strict=True))
        if misfit > 1e-55 * max(map(abs, labels)):
            return "no function of the RKHS meets every label (K_X is dependent)"
    return None


def flat_interpolant(problem: kl.Problem) -> str | None:
    """One also has zero slope at every sample, as it does whenever K_X and T_X are independent."""
    g0 = kl.fit(problem, estimator="adversarial-limit", lam=0, mu=0)
    if any(g0(x, dx=[j]) for x in problem.x for j in range(problem.dimension)):
        return "no interpolant has zero slope at every sample (K_X and T_X are dependent)"
    return interpolable(problem)
