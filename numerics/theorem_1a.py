"""Theorem 1(a) of arXiv 2304.06326, and the two halves of its proof."""

from functools import partial

from mpmath import mpf

import kernlemma as kl

from ._augmented_cases import DEPENDENT, INDEPENDENT, LINE, SKEW, SKEWED
from ._distances import DECADES, distance_rate, with_printed_sign
from ._hypotheses import centred_noise, flat_interpolant, interpolable, on_each, smooth_kernel

# Every regime of λ = ε^α: above ε, between ε and ε², down to ε³, to ε⁴, and past it.
ALPHAS = ("1/2", 1, "3/2", 2, "5/2", 3, "7/2", 4, 5)
LATEX = r"\|\hat f^{\mathrm{aug}}_\lambda - g_\lambda\| \le C(\varepsilon^3/\lambda + \varepsilon)"
CASES = INDEPENDENT | DEPENDENT

augmented = partial(kl.fit, estimator="augmented")
linearised = partial(kl.fit, estimator="augmented-linearised")
limit = partial(kl.fit, estimator="augmented-limit")
printed_limit = with_printed_sign(limit)


@kl.claim(
    "theorem-1a",
    expect="refuted",
    severity="misprint",
    latex=LATEX,
    rests_on=["equation-8", "equation-20", "equation-21"],
)
def as_printed(problem: kl.Problem | None = None) -> kl.Result:
    """The augmented estimator is within O(ε³/λ + ε) of g_λ as (8) prints it. The noise has mean 0.

    C may depend on the kernel, the data and the noise. The sign in (8) is wrong, so along λ = ε²
    the distance does not tend to 0. With the sign mended, the theorem stands.
    """
    check = distance_rate(augmented, printed_limit, "eps^3/lam + eps", alphas=(1, 2, 3))
    cases = {"Gaussian, p = 1, noise ±1": LINE}
    return on_each(check, cases, problem, smooth_kernel, centred_noise)


@kl.claim(
    "theorem-1a/corrected",
    expect="supported",
    latex=LATEX,
    rests_on=["equation-8/corrected", "equation-20/corrected", "equation-21"],
)
def corrected(problem: kl.Problem | None = None) -> kl.Result:
    """With a minus sign in (8), the distance is O(ε³/λ + ε). The noise has mean 0, and some
    function of the RKHS meets every label.

    The second hypothesis holds whenever K_X is independent, which the paper's proof assumes. C may
    depend on the kernel, the data and the noise.
    """
    check = distance_rate(augmented, limit, "eps^3/lam + eps", alphas=ALPHAS)
    return on_each(check, CASES, problem, smooth_kernel, centred_noise, interpolable)


@kl.claim("theorem-1a/labels", expect="refuted", severity="gap", latex=LATEX)
def without_interpolation() -> kl.Result:
    """The mended theorem holds even where no function meets the labels.

    The statement leaves out what its proof assumes. Every function of the quadratic kernel vanishes
    at 0, so a label there keeps a residual of order 1, and the distance is of order ε²/λ.
    """
    unreachable = kl.Problem(kernel="quadratic()", x=[0], y=[1])
    return distance_rate(augmented, limit, "eps^3/lam + eps", alphas=(2,))(unreachable)


@kl.claim(
    "theorem-1a/sharp",
    expect="supported",
    latex=r"\|\hat f^{\mathrm{aug}}_\lambda - g_\lambda\|"
    r" \le C(\varepsilon^3/\lambda + \varepsilon^2)",
    rests_on=["theorem-1a/corrected"],
)
def sharp(problem: kl.Problem | None = None) -> kl.Result:
    """The sharp rate is ε³/λ + ε², under the hypotheses of the corrected theorem.

    So the printed ε is loose for λ ≫ ε², and the printed ε³/λ is not: skewed noise attains it where
    values and tangents are dependent, on every path down to λ = ε⁴.
    """
    bound = "eps^3/lam + eps^2"
    holds = distance_rate(augmented, limit, bound, alphas=ALPHAS[:4])
    if problem is not None:
        holds = distance_rate(augmented, limit, bound, alphas=ALPHAS)
        return on_each(holds, {}, problem, smooth_kernel, centred_noise, interpolable)
    attained = distance_rate(augmented, limit, bound, alphas=ALPHAS[:-1], sharp=True)
    return kl.all_of(
        {
            "attained": on_each(attained, DEPENDENT, None),
            "holds where it is below the printed bound": on_each(holds, INDEPENDENT, None),
        }
    )


@kl.claim(
    "theorem-1a/sharp/independent",
    expect="supported",
    latex=r"\|\hat f^{\mathrm{aug}}_\lambda - g_\lambda\| \le C\Big(\varepsilon^2"
    r" + \frac{\varepsilon^3}{\lambda + \varepsilon^2} + \frac{\varepsilon^4}{\lambda}\Big)",
    rests_on=["theorem-1a/corrected"],
)
def sharp_for_independent_tangents(problem: kl.Problem | None = None) -> kl.Result:
    """With independent values and tangents, the rate is ε² + ε³/(λ + ε²) + ε⁴/λ.

    So the limit formula holds down to λ ≫ ε⁴, not only λ ≫ ε³. The middle term takes a third moment
    of the noise, and the last takes more atoms than an affine function can fit.
    """
    bound = "eps^2 + eps^3/(lam + eps^2) + eps^4/lam"
    check = distance_rate(augmented, limit, bound, alphas=ALPHAS[:-1], sharp=problem is None)
    return on_each(check, SKEWED, problem, smooth_kernel, centred_noise, flat_interpolant)


@kl.claim(
    "remark-3.1",
    expect="inconclusive",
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
    "equation-20",
    expect="refuted",
    severity="misprint",
    latex=r"\|\hat f^{\mathrm{aug}}_\lambda - \tilde f^{\mathrm{aug}}_\lambda\|"
    r" \le C\,\|\tilde f^{\mathrm{aug}}_\lambda - g_\lambda\|",
    rests_on=["lemma-7.2a"],
)
def first_half_as_printed() -> kl.Result:
    """The left side of (20) bounds the distance from (7) to its linearisation (11), as the proof
    needs it to.

    It is printed as a copy of the left side of (21), the distance from (11) to g_λ. Taken alone the
    printed inequality is true, being weaker than (21); but it says nothing of the estimator (7).
    """
    skewed = LINE.replace(noise=SKEW)

    def ratio(eps: mpf, lam: mpf) -> mpf:
        f, f_tilde, g = (fit(skewed, eps=eps, lam=lam) for fit in (augmented, linearised, limit))
        return (f - f_tilde).norm() / (f_tilde - g).norm()

    return kl.rate(ratio, "1", alphas=(2,), decades=DECADES)


@kl.claim(
    "equation-20/corrected",
    expect="supported",
    latex=r"\|\hat f^{\mathrm{aug}}_\lambda - \tilde f^{\mathrm{aug}}_\lambda\|"
    r" = O(\varepsilon^3/\lambda + \varepsilon)",
    rests_on=["lemma-7.2a", "taylor-tangents"],
)
def first_half(problem: kl.Problem | None = None) -> kl.Result:
    """The estimator (7) is within O(ε³/λ + ε) of its linearisation (11)."""
    check = distance_rate(augmented, linearised, "eps^3/lam + eps", alphas=(1, 2, 3, 4))
    return on_each(check, SKEWED | DEPENDENT, problem, smooth_kernel, centred_noise, interpolable)


@kl.claim(
    "equation-21",
    expect="supported",
    latex=r"\|\tilde f^{\mathrm{aug}}_\lambda - g_\lambda\|"
    r" = O(\varepsilon^4/\lambda + \varepsilon^2)",
    rests_on=["lemma-7.2b"],
)
def second_half(problem: kl.Problem | None = None) -> kl.Result:
    """The linearisation (11) is within O(ε⁴/λ + ε²) of g_λ, which has its right sign here."""
    check = distance_rate(linearised, limit, "eps^4/lam + eps^2", alphas=(1, 2, 3, 4))
    return on_each(check, SKEWED | DEPENDENT, problem, smooth_kernel, centred_noise, interpolable)
