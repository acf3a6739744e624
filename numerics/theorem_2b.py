"""Theorem 2(b) of arXiv 2304.06326, and the conjecture of Section 3.3: attacks when λ ≪ ε²."""

from itertools import combinations_with_replacement

import mpmath
from mpmath import mpf

import kernlemma as kl

from ._adversarial_cases import (
    IN_THE_PLANE,
    ON_THE_LINE,
    PAIR,
    PLANE,
    WITH_A_SUMMIT,
    adversarial,
    limit,
    round_attack,
)
from ._distances import DECADES, Check, distance_rate
from ._hypotheses import flat_interpolant, on_each, smooth_kernel

PRINTED_BOUND = "sqrt(eps^2 + lam/eps^2)"
DISTANCE = r"\|P_{\mathrm{Span}(K_X, T_X)}\hat f^{\mathrm{adv}}_\lambda - g'_0\|"
THEOREM = rf"{DISTANCE} \le C\sqrt{{\varepsilon^2 + \lambda/\varepsilon^2}}"
ALPHAS = (2, 3, 4, 5, 7)
HYPOTHESES = (smooth_kernel, round_attack, flat_interpolant)


def projection(problem: kl.Problem, eps: mpf, lam: mpf) -> kl.Function:
    return adversarial(problem, eps=eps, lam=lam).project(problem.x, order=1)


def g0(problem: kl.Problem, eps: mpf, lam: mpf) -> kl.Function:
    return limit(problem, mu=0, lam=0)


def rate(bound: str, alphas: object = ALPHAS, **options: object) -> Check:
    return distance_rate(projection, g0, bound, alphas=alphas, **options)


@kl.claim("theorem-2b", expect="refuted", severity="gap", latex=THEOREM, rests_on=["theorem-1b"])
def as_printed(problem: kl.Problem | None = None) -> kl.Result:
    """For λ ≤ cε², the adversarial estimator's projection on Span(K_X, T_X) is near g′₀. The
    distance is O(√(ε² + λ/ε²)). The paper's "aug" is read as "adv".

    As in Theorem 1(b), the proof takes g′₀ to have zero slope at the samples, which dependent
    tangents forbid. In the witness, a cubic term of size 1/ε² hides three quarters of the slope at
    one sample, so for λ ≪ ε⁶ the two slopes are traded at another rate than g′₀'s.
    """
    if problem is not None:
        return on_each(rate(PRINTED_BOUND), {}, problem, smooth_kernel, round_attack)
    kernel = "x*z + (x^2 - 1)*(z^2 - 1) + (x - 1)^3*(x + 1)^4*(z - 1)^3*(z + 1)^4"
    witness = kl.Problem(kernel=kernel, x=[-1, 1], y=[-1, 1])
    name = "features x, x² − 1 and (x − 1)³(x + 1)⁴, samples ±1"
    return on_each(rate(PRINTED_BOUND, [7]), {name: witness}, None)


@kl.claim("theorem-2b/corrected", expect="supported", latex=THEOREM)
def corrected(problem: kl.Problem | None = None) -> kl.Result:
    """The bound holds for 0 < λ ≤ ε², given independent K_X and T_X.

    It is enough that some interpolant has zero slope at every sample. Unlike Theorem 1(b), this
    needs no lower limit on λ, since a ball holds the sample itself and every direction from it.
    """
    if problem is not None:
        return on_each(rate(PRINTED_BOUND), {}, problem, *HYPOTHESES)
    return kl.all_of(
        {
            "on the line": on_each(rate(PRINTED_BOUND), ON_THE_LINE, None, *HYPOTHESES),
            "in the plane": on_each(
                rate(PRINTED_BOUND, (2, 3, 4)), IN_THE_PLANE, None, *HYPOTHESES
            ),
        }
    )


@kl.claim(
    "theorem-2b/sharp",
    expect="supported",
    latex=rf"{DISTANCE} \le C(\lambda/\varepsilon^2 + \varepsilon^2)",
    rests_on=["theorem-2b/corrected"],
)
def sharp(problem: kl.Problem | None = None) -> kl.Result:
    """The sharp rate is λ/ε² + ε², with no root. It is attained on every path down to λ = ε⁵."""
    check = rate("lam/eps^2 + eps^2", (2, "5/2", 3, 4, 5), sharp=problem is None)
    return on_each(check, ON_THE_LINE | WITH_A_SUMMIT, problem, *HYPOTHESES)


def derivatives_vanish(problem: kl.Problem, k: int, alpha: object) -> kl.Result:
    def largest(eps: mpf, lam: mpf) -> mpf:
        f = adversarial(problem, eps=eps, lam=lam)
        orders = list(combinations_with_replacement(range(problem.dimension), k))
        return mpmath.norm([f(x, dx=dx) for x in problem.x for dx in orders])

    return kl.rate(largest, f"lam/eps^{2 * k} + eps^2", alphas=[alpha], decades=DECADES)


@kl.claim(
    "section-3.3/conjecture-adversarial",
    expect="supported",
    latex=r"\partial^k \hat f^{\mathrm{adv}}_\lambda(x_i)"
    r" = O(\lambda/\varepsilon^{2k} + \varepsilon^2)",
)
def conjecture() -> kl.Result:
    """For λ ≪ ε^2k, the adversarial estimator's k-th derivatives at the samples tend to 0. This is
    measured for k = 2 and 3, on kernels whose Taylor coefficients are independent.

    No condition on the attacks is needed, since no polynomial vanishes on a whole ball. One on the
    kernel is: no function of the quadratic kernel is flat at a sample whose label is not 0.
    """
    rational = PAIR.replace(kernel="inverse_multiquadric()")
    cases = {
        "k = 2, Gaussian, p = 1": (PAIR, 2, "9/2"),
        "k = 3, Gaussian, p = 1": (PAIR, 3, 7),
        "k = 2, inverse multiquadric, p = 1": (rational, 2, 5),
        "k = 3, inverse multiquadric, p = 1": (rational, 3, "13/2"),
        "k = 2, inverse multiquadric plus linear, p = 2": (PLANE, 2, 5),
    }
    return kl.all_of({name: derivatives_vanish(*case) for name, case in cases.items()})
