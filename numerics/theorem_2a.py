"""The limit formula (12) of arXiv 2304.06326, Theorem 2(a), and Remark 3.2."""

import mpmath
from mpmath import mpf

import kernlemma as kl

from ._adversarial_cases import (
    DEPENDENT,
    IN_THE_PLANE,
    ON_THE_LINE,
    PAIR,
    PLANE,
    WITH_A_SUMMIT,
    adversarial,
    limit,
    linearised,
    printed_limit,
    round_attack,
)
from ._distances import DECADES, Check, Estimator, distance, distance_rate
from ._hypotheses import interpolable, on_each, smooth_kernel

# Every regime of λ = ε^α ≤ ε: down to ε², to ε^2.5, to ε⁴, and past it.
ALPHAS = (1, "3/2", 2, "9/4", "5/2", 3, 4, 5)
PRINTED_BOUND = "eps^(5/2)/lam + lam"
HYPOTHESES = (smooth_kernel, round_attack, interpolable)
DISTANCE = r"\|\hat f^{\mathrm{adv}}_\lambda - g'_\lambda\|"
THEOREM = rf"{DISTANCE} \le C(\varepsilon^{{2.5}}/\lambda + \lambda)"
CORRECTION = (
    r"\big(P_\perp \Sigma' P_\perp + \tfrac{\lambda}{\varepsilon^2}\big)^{-1}"
    r"P_\perp \Sigma' P \hat f_\lambda"
)


def tends_to(formula: Estimator) -> Check:
    """Along λ = ε², the distance is O(ε), or else is bounded away from 0; or neither is shown."""

    def check(problem: kl.Problem, decades: tuple[int, int] = DECADES) -> kl.Result:
        error = distance(problem, adversarial, formula)
        if vanishes := kl.rate(error, "eps", alphas=[2], decades=decades):
            return vanishes
        if not kl.rate(error, "1", alphas=[2], decades=decades, sharp=True):
            undecided = "The distance is neither O(ε) nor bounded away from 0."
            return kl.Result(verdict="inconclusive", evidence=(undecided,))
        eps = mpf(10) ** -decades[1]
        return vanishes.noting(f"The distance tends to {mpmath.nstr(error(eps, eps**2), 3)}.")

    return check


@kl.claim(
    "equation-12",
    expect="refuted",
    severity="misprint",
    latex=rf"g'_\lambda = \hat f_\lambda + {CORRECTION}",
    rests_on=["equation-8"],
)
def formula_as_printed(problem: kl.Problem | None = None) -> kl.Result:
    """The adversarial estimator tends to ridge plus a correction, as ε → 0 with λ/ε² fixed.

    The correction has the wrong sign, as in (8). Its second factor is also printed with Σ, which
    is not defined for an attack; it is read here as Σ′.
    """
    return on_each(tends_to(printed_limit), ON_THE_LINE, problem, *HYPOTHESES)


@kl.claim(
    "equation-12/corrected",
    expect="supported",
    latex=rf"g'_\lambda = \hat f_\lambda - {CORRECTION}",
)
def formula(problem: kl.Problem | None = None) -> kl.Result:
    """With a minus sign, and Σ′ in both factors, (12) is the limit. Some function of the RKHS must
    meet every label.

    Then g′_λ keeps ridge's values at the samples, and among such functions minimises the mean of
    ‖∇f(xᵢ)‖² plus (λ/ε²)‖f‖².
    """
    return on_each(tends_to(limit), ON_THE_LINE | IN_THE_PLANE | DEPENDENT, problem, *HYPOTHESES)


@kl.claim(
    "theorem-2a",
    expect="refuted",
    severity="misprint",
    latex=THEOREM,
    rests_on=["equation-12", "equation-26", "equation-31", "equation-32", "equation-33"],
)
def as_printed(problem: kl.Problem | None = None) -> kl.Result:
    """The adversarial estimator is within O(ε^2.5/λ + λ) of g′_λ as (12) prints it. Here λ ≤ cε.

    C may depend on the kernel and the data. The sign in (12) is wrong, so along λ = ε² the distance
    does not tend to 0. With the sign mended, the theorem stands, though its proof has gaps.
    """
    check = distance_rate(adversarial, printed_limit, PRINTED_BOUND, alphas=[2])
    return on_each(check, ON_THE_LINE, problem, *HYPOTHESES)


@kl.claim(
    "theorem-2a/corrected", expect="supported", latex=THEOREM, rests_on=["equation-12/corrected"]
)
def corrected(problem: kl.Problem | None = None) -> kl.Result:
    """With a minus sign in (12), the distance is O(ε^2.5/λ + λ) for λ ≤ ε. Some function of the
    RKHS must meet every label.

    One does whenever K_X is independent, which the paper's proof assumes. C may depend on the
    kernel and the data.
    """
    check = distance_rate(adversarial, limit, PRINTED_BOUND, alphas=ALPHAS, where="lam <= eps")
    return on_each(check, ON_THE_LINE | IN_THE_PLANE | DEPENDENT, problem, *HYPOTHESES)


@kl.claim("theorem-2a/labels", expect="refuted", severity="gap", latex=THEOREM)
def without_interpolation() -> kl.Result:
    """The mended theorem holds even where no function meets the labels.

    The statement leaves out what its proof assumes. A point that is repeated with two labels keeps
    a residual of order 1, so a slope there costs ε, not ε², and is driven to 0.
    """
    repeated = PAIR.replace(x=[0, 0, 1], y=[0, 2, 3])
    return distance_rate(adversarial, limit, PRINTED_BOUND, alphas=[2])(repeated)


@kl.claim(
    "theorem-2a/sharp",
    expect="supported",
    latex=rf"{DISTANCE} \le C(\varepsilon^4/\lambda + \lambda)",
    rests_on=["theorem-2a/corrected"],
)
def sharp(problem: kl.Problem | None = None) -> kl.Result:
    """The sharp rate is ε⁴/λ + λ, under the hypotheses of the corrected theorem.

    So the formula holds down to λ ≫ ε⁴, where the paper has ε^2.5. The worst attacks come in nearly
    opposite pairs, whose second-order terms cancel. Three samples on the line attain the bound on
    every path from λ = ε to λ = ε⁴.
    """
    bound = "eps^4/lam + lam"
    holds = distance_rate(adversarial, limit, bound, alphas=ALPHAS)
    if problem is not None:
        return on_each(holds, {}, problem, *HYPOTHESES)
    attained = distance_rate(adversarial, limit, bound, alphas=ALPHAS[:-1], sharp=True)
    # Below ε⁴ the bound diverges, and the corrected theorem has walked there.
    in_the_plane = distance_rate(adversarial, limit, bound, alphas=(1, 2, "5/2", 3))
    return kl.all_of(
        {
            "attained": on_each(attained, WITH_A_SUMMIT, None),
            "holds on the line": on_each(holds, ON_THE_LINE | DEPENDENT, None),
            "holds in the plane": on_each(in_the_plane, IN_THE_PLANE, None),
        }
    )


REMARK = (
    r"\|\hat f^{\mathrm{adv}}_\lambda - \tilde f_\lambda\|"
    r" \le C(\varepsilon^3/\lambda + \varepsilon)"
)


def remarks_limit(problem: kl.Problem, eps: mpf, lam: mpf) -> kl.Function:
    """The interpolant that minimises the mean of max (∇f(xᵢ)·δ)² plus λ‖f‖².

    It depends on λ/ε² alone, and is the limit of (13) as ε → 0 at that ratio. At ε³ in place of ε
    the two differ by O(λε⁴), which is far below the bound.
    """
    return linearised(problem, eps=eps**3, lam=lam * eps**4)


def remarks_rate(problem: kl.Problem, alphas: object) -> kl.Result:
    return distance_rate(adversarial, remarks_limit, "eps^3/lam + eps", alphas=alphas)(problem)


@kl.claim("remark-3.2", expect="refuted", severity="gap", latex=REMARK, rests_on=["theorem-2a"])
def other_balls_as_printed() -> kl.Result:
    """For attacks over an ℓ_p ball, the estimator is within O(ε³/λ + ε) of an interpolant f̃_λ. The
    ball is said to qualify because ‖x‖² − xᵀx′ ≥ c‖x − x′‖² for x on its boundary and x′ in it.

    The remark's "aug" is read as "adv". That inequality fails for the ℓ₄ ball, and the bound needs
    λ ≤ cε, since for larger λ the estimator stops interpolating.
    """
    x, other = "(1^2 + 2^2)/17^(1/2)", "(1*1 + 2*1)/(17*2)^(1/4)"
    condition = kl.identity(f"{x} - {other} > 0").noting(
        "x = (1, 2)/17^(1/4) and x′ = (1, 1)/2^(1/4) lie on the unit ℓ₄ sphere."
    )
    return kl.all_of({"the condition": condition, "the bound": remarks_rate(PAIR, ["1/2"])})


@kl.claim("remark-3.2/corrected", expect="supported", latex=REMARK)
def other_balls(thorough: bool = False) -> kl.Result:
    """The bound holds over ℓ_p balls for λ ≤ ε, without the condition on their shape.

    It holds for the ℓ_∞ ball too, which is not strictly convex. Only the ball's symmetry is used.
    """
    paths: dict[object, tuple[object, ...]] = {4: (1, 2, "5/2"), "inf": (2,)}
    if thorough:
        paths = dict.fromkeys((1, "3/2", 4, "inf"), paths[4])
    return kl.all_of(
        {
            f"the ℓ_{p} ball in the plane": remarks_rate(PLANE.replace(attack=p), alphas)
            for p, alphas in paths.items()
        }
    )
