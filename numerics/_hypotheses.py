"""The theorems' hypotheses, as tests of a problem.

Each returns None if it holds, and otherwise says what fails. Its docstring's first line states it.
"""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import combinations_with_replacement, product
from typing import Any

import mpmath
import sympy as sp

import kernlemma as kl

from ._estimators import adversarial_limit, gradient, ridge
from ._problems import ANALYTIC, POLYNOMIAL

Hypothesis = Callable[[kl.Problem], str | None]


def failed(hypotheses: Iterable[Hypothesis], problem: kl.Problem) -> str | None:
    return next(filter(None, (hypothesis(problem) for hypothesis in hypotheses)), None)


def require(hypotheses: Iterable[Hypothesis], problem: kl.Problem, name: str) -> None:
    if failure := failed(hypotheses, problem):
        raise kl.Inconclusive(f"a hypothesis fails on {name}: {failure}")


def stated(hypotheses: Iterable[Hypothesis]) -> tuple[str, ...]:
    lines = (each.__doc__.splitlines()[0].rstrip(".") for each in hypotheses if each.__doc__)
    return tuple(line[0].lower() + line[1:] for line in lines)


@cache
def smooth_kernel(problem: kl.Problem) -> str | None:
    """The first-order remainder of K_x is O(‖δ‖²).

    Second Taylor coefficients are enough, but x|x| has none. So where the kernel is not known to
    have them, the remainder is measured at the samples, along the axes and a diagonal.
    """
    if problem.kernel.smoothness(problem.dimension) >= 2:
        return None
    axes = sp.eye(problem.dimension).col_join(sp.ones(1, problem.dimension))
    rough = "the kernel is too rough: its first-order remainder is not O(‖δ‖²)"
    for x, u in product(set(problem.x), axes.col_join(-axes).tolist()):
        try:
            far, near = (_remainder(problem.kernel, x, u, sp.S(10) ** -k) for k in (20, 60))
        except kl.InputError:
            return rough
        if near > 2 * far + 1e-100:
            return rough
    return None


def _remainder(K: kl.Kernel, x: Any, u: list[int], t: sp.Expr) -> sp.Expr:
    """‖K_{x+tu} − K_x − t·T_x u‖²/t⁴, by the reproducing property."""
    moved = [a + t * b for a, b in zip(x, u, strict=True)]
    terms: list[Any] = [(1, moved, ()), (-1, x, ())]
    terms += [(-t * step, x, (j,)) for j, step in enumerate(u) if step]
    square = sum(a * b * K(v, w, dx=dv, dz=dw) for a, v, dv in terms for b, w, dw in terms)
    return abs(sp.N(square / t**4, 5, maxn=600))


def three_derivatives(problem: kl.Problem) -> str | None:
    """The kernel has Taylor coefficients up to the third order."""
    if problem.kernel.smoothness(problem.dimension) < 3:
        return "the kernel is not known to have third Taylor coefficients"
    return None


def analytic_kernel(problem: kl.Problem) -> str | None:
    """The kernel is analytic, and its Taylor coefficients of every order are independent."""
    if problem.kernel not in _kernels(ANALYTIC):
        return "the kernel's Taylor coefficients are not known to be independent"
    return None


def polynomial_kernel(problem: kl.Problem) -> str | None:
    return None if problem.kernel in _kernels(POLYNOMIAL) else "the kernel is no polynomial"


@cache
def _kernels(names: tuple[str, ...]) -> list[kl.Kernel]:
    return [kl.Kernel(name) for name in names]


def on_the_line(problem: kl.Problem) -> str | None:
    """The samples lie on the line."""
    return None if problem.dimension == 1 else "the samples do not lie on the line"


def round_attack(problem: kl.Problem) -> str | None:
    """The attacks fill an ℓ₂ ball."""
    return None if problem.attack in (None, 2) else "the set of attacks is not the ℓ₂ ball"


def centred_noise(problem: kl.Problem) -> str | None:
    """The noise has mean 0."""
    for noise in dict.fromkeys(problem.noises):
        mean = [noise.moment([j]) for j in range(problem.dimension)]
        if any(mean) and not kl.identity(mean, [0] * len(mean)):
            return f"the noise has mean ({', '.join(map(str, mean))}), not 0"
    return None


def symmetric_noise(problem: kl.Problem) -> str | None:
    """The noise is symmetric about 0."""
    for noise in set(problem.noises):
        law = list(zip(noise.atoms, noise.weights, strict=True))
        for atom in noise.atoms:
            sides = (atom, tuple(-a for a in atom))
            if len({sum(weight for a, weight in law if a == side) for side in sides}) > 1:
                return "the noise is not symmetric about 0"
    return None


def finite_noise(problem: kl.Problem) -> str | None:
    """The noise has finitely many atoms."""
    return "the noise is continuous" if any(noise.shape for noise in problem.noises) else None


def full_rank_noise(problem: kl.Problem) -> str | None:
    """The noise moves the samples in every direction."""
    if not sees_degree(problem, 1):
        return "the noise does not move the samples in every direction"
    return None


def sees_degree(problem: kl.Problem, degree: int) -> bool:
    """Whether no polynomial of this degree vanishes on the noise."""
    axes = range(problem.dimension)
    powers = [a for k in range(degree + 1) for a in combinations_with_replacement(axes, k)]
    return all(
        sp.Matrix([[noise.moment(a + b) for a in powers] for b in powers]).rank() == len(powers)
        for noise in set(problem.noises)
    )


@cache
def interpolable(problem: kl.Problem) -> str | None:
    """Some function of the RKHS meets every label.

    One does whenever K_X is independent.
    """
    f0 = ridge(problem, lam=0)
    with mpmath.workdps(60):
        labels = [mpmath.mpf(sp.N(y, 60)) for y in problem.y]
        misfit = max(abs(f0(x) - y) for x, y in zip(problem.x, labels, strict=True))
        if misfit > 1e-55 * max(map(abs, labels)):
            return "no function of the RKHS meets every label (K_X is dependent)"
    return None


@cache
def flat_interpolant(problem: kl.Problem) -> str | None:
    """Some function of the RKHS meets every label with zero slope.

    One does whenever K_X and T_X are independent.
    """
    g0 = adversarial_limit(problem, lam=0, mu=0, attack=None)
    if any(any(gradient(g0, x)) for x in problem.x):
        return "no interpolant has zero slope at every sample (K_X and T_X are dependent)"
    return interpolable(problem)


@cache
def sloped(problem: kl.Problem) -> str | None:
    """The standard fit f̂₀ has a non-zero slope at every sample."""
    f0 = ridge(problem, lam=0)
    return None if all(any(gradient(f0, x)) for x in problem.x) else "f̂₀ is flat at a sample"
