"""Table 1: pairs of MNIST digits, and the guess that round-off explains it."""

from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from .._base.arithmetic import Array
from .._base.errors import InputError
from .._base.result import Result, inconclusive
from .experiment import Draw, Experiment, Labelled, paths
from .mnist import load
from .results import (
    LIP,
    MSE,
    ROUND_OFF,
    Key,
    Measured,
    agrees,
    exceeds,
    log_plot,
    published_cells,
    side_by_side,
    trusted,
)

KERNEL = "gaussian(gamma=1/768)"
TRAINING, TESTING = 100, 2000
PAIRS = {"digits 2 and 7": (2, 7), "digits 3 and 4": (3, 4), "digits 1 and 6": (1, 6)}
LAMS = (1e-14, 1e-13, 1e-12, 1e-11, 1e-10, 1e-9, 1e-8, 1e-7)
# By pair, estimator and measure, at each λ.
PUBLISHED = {
    (2, 7, "augmented", MSE): (0.1615, 0.1614, 0.1603, 0.1610, 0.1831, 0.2080, 0.2141, 0.2148),
    (2, 7, "standard", MSE): (0.2149,) * 8,
    (2, 7, "augmented", LIP): (3.3203, 3.3198, 3.3284, 3.5998, 4.6664, 5.5526, 5.7744, 5.8003),
    (2, 7, "standard", LIP): (5.8059,) * 5 + (5.8058, 5.8056, 5.8035),
    (3, 4, "augmented", MSE): (0.0968, 0.0967, 0.0965, 0.0993, 0.1207, 0.1432, 0.1486, 0.1493),
    (3, 4, "standard", MSE): (0.1494,) * 7 + (0.1493,),
    (3, 4, "augmented", LIP): (3.1697, 3.1699, 3.1806, 3.4031, 4.2551, 4.9986, 5.1918, 5.2144),
    (3, 4, "standard", LIP): (5.2193,) * 5 + (5.2192, 5.2191, 5.2172),
    (1, 6, "augmented", MSE): (0.0685, 0.0680, 0.0646, 0.0607, 0.0720, 0.0852, 0.0884, 0.0887),
    (1, 6, "standard", MSE): (0.0888,) * 8,
    (1, 6, "augmented", LIP): (3.6859, 3.6601, 3.5097, 3.4695, 4.2919, 4.9662, 5.1366, 5.1533),
    (1, 6, "standard", LIP): (5.1616,) * 6 + (5.1610, 5.1558),
}
# While ε² is small beside the kernel's 768, the fit depends on λ/ε² alone, but the system's
# condition number falls as 1/ε². So this ε gives the same fit with far less round-off.
CONTROL_EPS = 1.0


class Table1(Experiment):
    repeats = 5

    def __init__(
        self,
        *,
        eps: float = 0.01,
        lams: Sequence[float] = LAMS,
        pixel_scale: float = 255,
        mnist: str | PathLike[str] | None = None,
    ) -> None:
        if not 1e-6 <= pixel_scale <= 1e6:
            raise InputError("pixel_scale must lie between 1e-6 and 1e6")
        images, digits, source = load(mnist)
        self._pixel_scale, self._data = pixel_scale, {}
        for case, pair in PAIRS.items():
            rows = np.isin(digits, pair)
            self._data[case] = images[rows], np.where(digits[rows] == pair[0], 1.0, -1.0)
        fewest = min(np.sum(digits == digit) for pair in PAIRS.values() for digit in pair)
        if fewest < TRAINING:
            raise InputError(f"{source}: one digit has {fewest} images, and {TRAINING} are needed")
        self._testing = min(TESTING, *(len(y) - TRAINING for _, y in self._data.values()))
        self.cases, self.x = tuple(PAIRS), tuple(lams)
        self._shown = ("augmented", "standard") if eps else ("standard",)
        self._estimators = {"standard": (0.0, self.x)}
        if eps:
            self._estimators["augmented"] = (eps, self.x)
        if 0 < eps <= CONTROL_EPS / 10:
            self._estimators["control"] = (CONTROL_EPS, (self.x[0] * (CONTROL_EPS / eps) ** 2,))
        self.choices = (
            f"The data are {source}: {TRAINING} to fit and {self._testing} to test, where the "
            f"paper tests on {TESTING}.",
            f"Pixels are divided by {pixel_scale:g}, and ε = {eps:g}. The paper gives neither. "
            "ε sets where along λ the two estimators meet, and the default is read off the "
            "published table, so agreement on that place is no evidence.",
        )

    def task(self, case: str, rng: np.random.Generator) -> Callable[[], Draw]:
        options = self._testing, self._pixel_scale, self._estimators
        return partial(_draw, self._data[case], *options, rng)

    def published(self, key: Key) -> tuple[float | None, ...] | None:
        case, *rest = key
        row = PUBLISHED.get((*PAIRS[case], *rest))  # type: ignore[arg-type]
        return row and tuple(dict(zip(LAMS, row, strict=True)).get(lam) for lam in self.x)

    def report(self, measured: Measured) -> dict[str, Any]:
        findings = {}
        for name in self._shown:
            for measure in (MSE, LIP):
                cells = published_cells((measured[case, name, measure] for case in PAIRS), "λ")
                if cells:
                    statement = f"The published values of the {name} {measure} agree with ours"
                    findings[f"{name}-{measure.lower()}"] = agrees(cells, statement)
        if "augmented" in self._shown:
            findings |= self._gains(measured)
        if "control" in self._estimators:
            findings |= _round_off(measured)
        if not all(trusted(measured, c, name).all() for c in PAIRS for name in self._estimators):
            lost = inconclusive("round-off has taken a fit; raise ε or the least λ")
            findings = dict.fromkeys(findings, lost)
        panels = [
            (case, measure, [measured[case, name, measure] for name in self._shown])
            for case in PAIRS
            for measure in (MSE, LIP)
        ]
        return {
            "findings": findings,
            "tables": tuple(
                side_by_side(f"{case}: {measure}", "λ", {row.estimator: row for row in rows})
                for case, measure, rows in panels
            ),
            "plots": tuple(log_plot(case, "λ", rows) for case, _, rows in panels),
        }

    def _gains(self, measured: Measured) -> dict[str, Result]:
        findings, cells = {}, {}
        for measure in (MSE, LIP):
            findings[f"least-wins-{measure.lower()}"] = exceeds(
                _pooled(measured, "standard", measure),
                _pooled(measured, "augmented", measure),
                f"Even at the least λ the standard {measure} is above the augmented one",
            )
            for case in PAIRS:
                above, below = (measured[case, name, measure] for name in self._shown)
                printed = [(row.published or (None,))[0] for row in (above, below)]
                if printed[0] and printed[1]:
                    cells[f"{case}, {measure}"] = above.at(0) / below.at(0), printed[0] / printed[1]
        if cells:
            statement = "At the least λ the published ratios of augmented to standard agree"
            findings["ratios"] = agrees(cells, statement)
        # This λ is better than the least in all three published rows.
        if 1e-12 in self.x[1:]:
            findings["mse-overfits"] = exceeds(
                _pooled(measured, "augmented", MSE),
                _pooled(measured, "augmented", MSE, self.x.index(1e-12)),
                "At the least λ the augmented MSE is above that at λ = 1e-12",
            )
        return findings


def _draw(
    data: Labelled, testing: int, pixel_scale: float, estimators: Any, rng: np.random.Generator
) -> Draw:
    rows = rng.permutation(len(data[1]))[: TRAINING + testing]
    x, y = data[0][rows] / pixel_scale, data[1][rows]
    sets = (x[:TRAINING], y[:TRAINING]), (x[TRAINING:], y[TRAINING:])
    return paths(KERNEL, *sets, estimators, rng)


def _round_off(measured: Measured) -> dict[str, Result]:
    control, fit, standard = (
        _pooled(measured, e, MSE) for e in ("control", "augmented", "standard")
    )
    before, after = (_pooled(measured, e, ROUND_OFF).max() for e in ("augmented", "control"))
    refit = (
        f"Refitted at ε = {CONTROL_EPS:g} with the same λ/ε², the estimated round-off goes from "
        f"{before:.0e} to {after:.0e}, and no MSE moves by more than "
        f"{np.abs(control / fit - 1).max():.2%}"
    )
    statement = "Round-off makes the gain: without it the augmented MSE is over 95% of the standard"
    return {
        "round-off": exceeds(control, standard, statement, 0.95).noting(refit),
        "control-wins": exceeds(
            standard, control, "Without round-off the standard MSE is above the augmented one"
        ),
    }


def _pooled(measured: Measured, estimator: str, measure: str, k: int = 0) -> Array:
    return np.concatenate([measured[case, estimator, measure].at(k) for case in PAIRS])
