"""The steps of Proof 7.1 in arXiv 2304.06326, and Remark 3.1 on its constants."""

from dataclasses import replace
from functools import partial

import mpmath
import sympy as sp
from mpmath import mpf

import kernlemma as kl

from . import theorem_1a, theorem_1b
from ._estimators import Distance, augmented, augmented_limit, augmented_linearised
from ._hunt import Hunt
from ._hypotheses import analytic_kernel, centred_noise, finite_noise, full_rank_noise
from ._rates import DECADES, Rate

FIRST_HALF = replace(
    theorem_1a.CORRECTED, error=Distance(augmented, augmented_linearised), alphas=(1, 4)
)
AS_COPIED = replace(FIRST_HALF, error=Distance(augmented_linearised, augmented_limit))
SECOND_HALF = replace(AS_COPIED, bound="eps^4/lam + eps^2")


@kl.claim(
    "equation-20",
    expect="supported",
    latex=r"\|\tilde f^{\mathrm{aug}}_\lambda - g_\lambda\|"
    r" = O(\varepsilon^3/\lambda + \varepsilon)",
    rests_on=["lemma-7.2a", "proof-7.1/singular-value"],
)
def first_half_as_printed(seed: int = 0, thorough: bool = False) -> kl.Result:
    """The linearisation (11) is within O(ε³/λ + ε) of g_λ, for noise of mean 0 and labels that some
    function meets.

    This is true, being weaker than (21), whose left side it copies. What the proof needs and argues
    for is the distance from (7) to (11), which is equation-20/corrected.
    """
    return AS_COPIED.judge(None, seed, thorough)


@kl.claim(
    "equation-20/corrected",
    expect="supported",
    latex=r"\|\hat f^{\mathrm{aug}}_\lambda - \tilde f^{\mathrm{aug}}_\lambda\|"
    r" = O(\varepsilon^3/\lambda + \varepsilon)",
    rests_on=["lemma-7.2a", "taylor-tangents"],
)
def first_half(
    problem: kl.Problem | None = None, seed: int = 0, thorough: bool = False
) -> kl.Result:
    """The estimator (7) is within O(ε³/λ + ε) of its linearisation (11), for noise of mean 0 and
    labels that some function meets. The kernel is as smooth as Section 2 assumes.
    """
    return FIRST_HALF.judge(problem, seed, thorough)


@kl.claim(
    "equation-21",
    expect="supported",
    latex=r"\|\tilde f^{\mathrm{aug}}_\lambda - g_\lambda\|"
    r" = O(\varepsilon^4/\lambda + \varepsilon^2)",
    rests_on=["lemma-7.2b"],
)
def second_half(
    problem: kl.Problem | None = None, seed: int = 0, thorough: bool = False
) -> kl.Result:
    """The linearisation (11) is within O(ε⁴/λ + ε²) of g_λ, for noise of mean 0 and labels that
    some function meets. Here g_λ has its right sign, and the kernel is as smooth as Section 2
    assumes.
    """
    return SECOND_HALF.judge(problem, seed, thorough)


def distinct_samples(problem: kl.Problem) -> str | None:
    """The samples are distinct."""
    return None if len(set(problem.x)) == len(problem.x) else "a sample is repeated"


def least_singular_value_is(bound: str, problem: kl.Problem) -> kl.Result:
    """Of the map from f to its linearised values f(xᵢ) + δ·∇f(xᵢ), in mean square."""
    orders = [(), *((j,) for j in range(problem.dimension))]
    basis = [(x, dx) for x in problem.x for dx in orders]
    gram = sp.Matrix([[problem.kernel(x, z, dx=a, dz=b) for z, b in basis] for x, a in basis])
    blocks = [[[noise.moment(a + b) for a in orders] for b in orders] for noise in problem.noises]

    def least(eps: mpf) -> mpf:
        with mpmath.extradps(30 - 2 * int(mpmath.log10(eps))):
            G, moments = (
                mpmath.matrix(each.evalf(mpmath.mp.dps).tolist())
                for each in (gram, sp.diag(*blocks))
            )
            root = mpmath.diag([eps ** len(dx) for _, dx in basis]) * mpmath.cholesky(moments)
            return mpmath.sqrt(min(mpmath.eigsy(root.T * G * root, eigvals_only=True)))

    return kl.rate(least, bound, decades=DECADES, sharp=True)


@kl.claim(
    "proof-7.1/singular-value/corrected",
    expect="supported",
    latex=r"\sigma_{n(p+1)}\big(K_{x_i} + T_{x_i}\delta\big) \asymp \varepsilon",
)
def singular_value(seed: int = 0, thorough: bool = False) -> kl.Result:
    """The n(p + 1)-th singular value is of order ε, for independent Taylor coefficients, distinct
    samples, and centred noise of full rank.
    """
    hypotheses = (analytic_kernel, distinct_samples, centred_noise, full_rank_noise)
    return Hunt(partial(least_singular_value_is, "eps"), hypotheses, 3).run(seed, thorough)


def loss(f: kl.Function, problem: kl.Problem, eps: mpf, lam: mpf) -> mpf:
    """The objective of (7), for noise on finitely many atoms."""
    with mpmath.extradps(-4 * int(mpmath.log10(eps))):  # the digits that a residual cancels

        def number(value: object) -> mpf:
            return mpf(sp.N(value, mpmath.mp.dps))

        total = mpf(0)
        for x, y, noise in zip(problem.x, problem.y, problem.noises, strict=True):
            for delta, weight in zip(noise.atoms, noise.weights, strict=True):
                moved = [number(a) + eps * number(d) for a, d in zip(x, delta, strict=True)]
                total += number(weight) * (number(y) - f(moved)) ** 2
    return total / len(problem.x) + lam * f.norm() ** 2


def loss_of_g0(problem: kl.Problem, eps: mpf, lam: mpf) -> mpf:
    return loss(augmented_limit(problem, mu=0, lam=0), problem, eps, lam)


def over_the_loss(problem: kl.Problem, eps: mpf, lam: mpf, slack: int = 1) -> mpf:
    """ε²‖Pf − g₀‖² over L(f) + slack·ε⁴, at the estimator f."""
    least = loss(augmented(problem, eps=eps, lam=lam), problem, eps, lam) + slack * eps**4
    return (eps * theorem_1b.CORRECTED.error(problem, eps, lam)) ** 2 / least


UPPER = Rate(loss_of_g0, "eps^4 + lam", (2, 4), (finite_noise, *theorem_1b.CORRECTED.hypotheses))
LOWER = replace(UPPER, error=over_the_loss, bound="1")
PROJECTION = r"\varepsilon^2\|P_{\mathrm{Span}(K_X, T_X)}f - g_0\|^2"


@kl.claim(
    "proof-7.1/losses",
    expect="refuted",
    severity="gap",
    cause="theorem-1b",
    latex=r"\hat{\mathcal L}(g_0) = O(\varepsilon^4 + \lambda), \qquad"
    rf" \hat{{\mathcal L}}(f) \ge C{PROJECTION}",
)
def losses_as_printed() -> kl.Result:
    """The loss of g₀ is O(ε⁴ + λ), and that of any f is at least Cε²‖Pf − g₀‖².

    The first bound needs g₀ to be flat at the samples. The second forgets that a function of large
    norm can meet the labels by its curvature.
    """
    upper = replace(UPPER, hypotheses=theorem_1b.PRINTED.hypotheses)
    lower = replace(LOWER, error=partial(over_the_loss, slack=0), alphas=(7, 7))
    return kl.all_of(
        {
            "the upper bound": upper.hunt().on("opposite-samples"),
            "the lower bound": lower.hunt().on("dependent-curvature"),
        }
    )


@kl.claim(
    "proof-7.1/losses/corrected",
    expect="supported",
    latex=r"\hat{\mathcal L}(g_0) = O(\varepsilon^4 + \lambda), \qquad"
    rf" {PROJECTION} = O(\hat{{\mathcal L}}(f) + \varepsilon^4)",
)
def losses(seed: int = 0, thorough: bool = False) -> kl.Result:
    """Under the hypotheses of the corrected Theorem 1(b), the loss of g₀ is O(ε⁴ + λ), and at the
    estimator ε²‖Pf − g₀‖² is O(its loss + ε⁴). The noise has finitely many atoms.
    """
    return kl.all_of(
        {
            "the upper bound": replace(UPPER.hunt(), size=4).run(seed, thorough),
            "the lower bound": replace(LOWER.hunt(), size=4).run(seed, thorough),
        }
    )


@kl.claim(
    "remark-3.1",
    expect="inconclusive",
    aside="remark",
    latex=r"C \sim \frac{\varepsilon^4\|T_X\|^4/\lambda + \varepsilon^2\|T_X\|^2}"
    r"{\sigma_{\min}^2(K_X)}"
    r" + \frac{\varepsilon^3/\lambda + \varepsilon}{\sigma_{\min}(K_X + \varepsilon T_X)}",
    rests_on=["lemma-7.2a/sigma"],
)
def constants() -> kl.Result:
    """The constant of Theorem 1(a) has the order of a formula in ε, λ, K_X and T_X.

    That cannot be tested: a constant may not depend on ε and λ, and the formula leaves out the
    labels, to which the distance is proportional. Explicit constants are in lemma-7.2a and
    lemma-7.2b/corrected.
    """
    for_fixed_data = "eps^4/lam + eps^2 + eps^3/lam + eps"
    constant = kl.rate(for_fixed_data, "1")
    if constant.witness:
        path = constant.witness["path"]
        raise kl.Inconclusive(f"The formula is no constant: it diverges along {path}.")
    return constant


@kl.claim(
    "remark-3.1/threshold",
    expect="refuted",
    aside="remark",
    latex=r"\varepsilon_0^2\|T_X\|^2 + \varepsilon_0^4\|T_X\|^4/\lambda"
    r" \le c\,\sigma_{\min}^2(K_X)",
)
def threshold() -> kl.Result:
    """One ε₀, which depends on the kernel and the data alone, meets the remark's condition.

    The condition holds λ, and in effect asks for λ ≥ Cε⁴. Theorem 1(a) loses nothing by that, since
    its bound says nothing below λ = ε³. The remark's other condition cannot be read: it takes the
    minimum of a matrix.
    """
    return kl.rate("eps^2 + eps^4/lam", "1")
