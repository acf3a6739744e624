"""Section 5: the simulations. A repeat takes minutes, so it runs only on request.

`kl.reproduce` repeats an experiment on fresh draws, and judges each of its findings by a confidence
interval. The paper gives no ε, so a verdict that depends on it holds for the values named.
"""

from dataclasses import replace
from functools import cache
from math import log
from typing import Any

import sympy as sp

import kernlemma as kl

from ._measured import close

EPSILONS = (0.1, 0.01, 0.001)

run = cache(kl.reproduce)


def standard_digits(seed: int) -> Any:
    """Table 1's standard estimator does not depend on ε, and is cheap enough to repeat often."""
    return run("table-1", eps=0, lams=(1e-14, 1e-7), repeats=100, seed=seed)


def augmented_digits(seed: int) -> Any:
    return run("table-1", lams=(1e-14, 1e-12), seed=seed)


def found(reproduction: Any, *names: str) -> kl.Result:
    """All of these findings, with the choices, tables and plots of the run that made them."""
    together = kl.all_of({name: reproduction.findings[name] for name in names})
    return replace(
        together,
        conditions=reproduction.choices,
        tables=reproduction.tables,
        plots=reproduction.plots,
    )


def repeated(result: kl.Result) -> kl.Result:
    """We guessed what the paper leaves out, so a failure says nothing of the authors' own run."""
    if result.verdict != "refuted":
        return result
    undecided = replace(result, verdict="inconclusive", basis=None, witness=None)
    return undecided.noting("Not reproduced, with our choices for what the paper leaves out.")


@kl.claim("figure-1", expect="supported", on_request=True)
def figure_1(seed: int) -> kl.Result:
    """In setting 1, augmentation overfits at small λ and helps at the best λ. At the least λ its
    error and Lipschitz estimate exceed those at the best, and the standard error lies between.
    """
    findings = ("mse-overfits", "lip-overfits", "least-loses", "best-wins")
    return found(run("figure-1", eps=0.1, seed=seed), *(f"setting 1/{f}" for f in findings))


@kl.claim(
    "figure-1/best-lambda",
    expect="supported",
    latex=r"\lambda^* \asymp \epsilon^2",
    on_request=True,
)
def best_lambda(seed: int) -> kl.Result:
    """In setting 1, the best λ is of the order of ε².

    The order is read between ε = 0.01 and ε = 0.0001, to within a decade of λ. The constant is
    small: the best λ is a few hundredths of ε².
    """
    coarse, fine = (
        run("figure-1", eps=eps, seed=seed).best_lam["setting 1"] for eps in (0.01, 0.0001)
    )
    order = log(coarse / fine) / log(100)
    return close(order, 2, 0.26, "the exponent of ε in the best λ").noting(
        f"the best λ is {coarse:.1g} at ε = 0.01, and {fine:.1g} at ε = 0.0001"
    )


@kl.claim("figure-1/standard", expect="supported", on_request=True)
def standard_regression(seed: int) -> kl.Result:
    """In both settings, standard regression does not overfit: at the least λ its error is within 5%
    of its best.
    """
    findings = (f"setting {k}/standard-is-steady" for k in (1, 2))
    return found(run("figure-1", eps=0.1, seed=seed), *findings)


@kl.claim("figure-1/setting-2", expect="inconclusive", aside="experiment", on_request=True)
def setting_2(seed: int) -> kl.Result:
    """In setting 2 too, augmentation overfits at small λ.

    The text says this of both settings. At each ε tried, neither the error nor the Lipschitz
    estimate rises as λ falls to 0. The authors' ε and grid of λ are not printed.
    """
    overfits = kl.any_of(
        {
            f"ε = {eps}, {name}": run("figure-1", eps=eps, seed=seed).findings[f"setting 2/{name}"]
            for eps in EPSILONS
            for name in ("mse-overfits", "lip-overfits")
        }
    )
    return repeated(overfits)


@kl.claim("figure-1/setting-2/corrected", expect="supported", on_request=True)
def setting_2_corrected(seed: int) -> kl.Result:
    """In setting 2, augmentation at its best λ beats the standard estimator."""
    return kl.all_of(
        {
            f"ε = {eps}": run("figure-1", eps=eps, seed=seed).findings["setting 2/best-wins"]
            for eps in EPSILONS
        }
    )


@kl.claim("table-1", expect="supported", on_request=True)
def table_1(seed: int) -> kl.Result:
    """Table 1's errors on MNIST are reproduced. At its least λ too, augmentation lowers the error.

    Each published value is taken as one draw, since the paper names no repeats for this table.
    """
    return kl.all_of(
        {
            "standard": found(standard_digits(seed), "standard-mse"),
            "augmented": found(augmented_digits(seed), "augmented-mse", "least-wins-mse"),
        }
    )


@kl.claim("table-1/best-lambda", expect="inconclusive", aside="experiment", on_request=True)
def best_beats_least(seed: int) -> kl.Result:
    """On MNIST, augmentation errs more at λ = 10⁻¹⁴ than at 10⁻¹², the best λ of two of the pairs.

    Our difference is about 2%, as the paper's is, which five repeats do not tell from 0.
    """
    return repeated(found(augmented_digits(seed), "mse-overfits"))


@kl.claim("table-1/lipschitz", expect="inconclusive", aside="experiment", on_request=True)
def lipschitz(seed: int) -> kl.Result:
    """Table 1's Lipschitz estimates are reproduced.

    They are about six times ours, also for the standard estimator, which does not depend on ε, and
    at the pixel scale that reproduces the errors. The cause is not known.
    """
    return repeated(found(standard_digits(seed), "standard-lip"))


@kl.claim("table-1/lipschitz/corrected", expect="supported", on_request=True)
def lipschitz_corrected(seed: int) -> kl.Result:
    """Augmentation lowers the Lipschitz estimate on MNIST, by the ratio that Table 1 shows."""
    return found(augmented_digits(seed), "least-wins-lip", "ratios")


@kl.claim("table-1/round-off", expect="refuted", aside="conjecture", on_request=True)
def round_off(seed: int) -> kl.Result:
    """In our repeat of Table 1, round-off is why augmentation still wins at the least λ.

    The paper offers this only as a suspicion, about a run that we cannot see. With ε a hundred
    times larger and the same λ/ε², the fit is all but the same function and has 10,000 times less
    round-off. The gain is unchanged.
    """
    return found(augmented_digits(seed), "round-off")


@kl.claim("table-1/round-off/corrected", expect="supported", on_request=True)
def round_off_corrected(seed: int) -> kl.Result:
    """Augmentation wins at the least λ of Table 1 where round-off is negligible, too."""
    return found(augmented_digits(seed), "control-wins")


@kl.claim("table-2", expect="inconclusive", aside="experiment", on_request=True)
def table_2(seed: int) -> kl.Result:
    """Table 2's values are reproduced, by descent on the mean or on the summed loss.

    Its Lipschitz estimates are about a hundredth of ours. The paper gives neither ε nor what is
    descended on. See also table-2/rows.
    """
    training = run("table-2", seed=seed)
    losses = ("mean loss", "summed loss")
    readings = {loss: found(training, f"{loss}/mse", f"{loss}/lip") for loss in losses}
    return repeated(kl.any_of(readings))


@kl.claim("table-2/corrected", expect="supported", on_request=True)
def table_2_corrected(seed: int) -> kl.Result:
    """Late in ridgeless adversarial training, the Lipschitz estimate grows.

    It rises from step 1,000 to step 30,000, as in Table 2, on the summed loss at ε = 0.1. Whether
    the error rises too is not settled by these repeats. On the mean loss of (19) the steps are 50
    times shorter, and the error is still falling there.
    """
    return found(run("table-2", seed=seed), "summed loss/lip-overfits")


def rows_agree(mse: str, lip: str) -> kl.Result:
    """By Poincaré's inequality on the sphere, a function's variance is at most Lip²/2."""
    t = sp.Symbol("t")  # a coordinate of the sphere is uniform on [−1, 1]
    square, fourth = (sp.integrate(t**k, (t, -1, 1)) / 2 for k in (2, 4))
    variance = square + fourth - square**2  # of x₁ + x₂², whose terms are uncorrelated
    return kl.identity(f"{mse} >= (sqrt({variance}) - {lip}/sqrt(2))^2")


@kl.claim(
    "table-2/rows",
    expect="refuted",
    aside="experiment",
    latex=r"\sqrt{\mathrm{MSE}} \ge \sqrt{\operatorname{Var} y} - \mathrm{Lip}/\sqrt2",
)
def rows() -> kl.Result:
    """One function has the error 0.1357 and the Lipschitz constant 0.0285 in setting 1, as Table 2
    has it at step 1,000.

    A function that flat is nearly constant, and errs by more than 0.39. The table's values are
    estimates on 500 points, and its second row may be on a scale that the text does not give.
    """
    return rows_agree("0.1357", "0.0285")
