"""Figure 1: the error and the Lipschitz estimate against λ, on the paper's data or a user's."""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil, log10
from os import PathLike
from typing import Any

import numpy as np

from .._base.arithmetic import Array
from .._base.errors import Inconclusive, InputError
from .._base.result import Result
from .._base.tables import read_data
from .._solvers.floats.kernels import FloatKernel
from .experiment import PERTURBATIONS, SETTINGS, Draw, Experiment, Labelled, paths
from .results import LIP, MSE, Measured, exceeds, log_plot, plus_minus, side_by_side, trusted

ESTIMATORS = ("augmented", "standard")
NOTICEABLE = 1.05


class Figure1(Experiment):
    repeats = 20

    def __init__(self, *, eps: float = 0.1, lams: Sequence[float] | None = None) -> None:
        if not eps:
            raise InputError("figure-1 needs eps > 0")
        half_decades = range(-12, max(0, ceil(-4 * log10(eps))) + 3)
        self.x = tuple(lams or (eps**2 * 10 ** (k / 2) for k in half_decades))
        self.cases = tuple(SETTINGS)
        self.choices = (f"ε = {eps:g}. The paper gives neither ε nor its values of λ.",)
        self._eps = eps
        self._estimators = {"augmented": (eps, self.x), "standard": (0.0, self.x)}

    def task(self, case: str, rng: np.random.Generator) -> Callable[[], Draw]:
        setting = SETTINGS[case]
        return partial(paths, setting.kernel, *setting.split(rng), self._estimators, rng)

    def report(self, measured: Measured) -> dict[str, Any]:
        findings: dict[str, Result] = {}
        notices, best_lam, tables, plots = [], {}, [], []
        for case in self.cases:
            kept = [np.flatnonzero(trusted(measured, case, name)) for name in ESTIMATORS]
            if not all(map(len, kept)):
                raise Inconclusive(f"{case}: round-off has taken the fit at every λ")
            best, rival = (
                int(k[np.array(measured[case, name, MSE].mean)[k].argmin()])
                for name, k in zip(ESTIMATORS, kept, strict=True)
            )
            best_lam[case] = self.x[best]
            notices.append(self._best(measured, case, best, rival, kept[0]))
            found = _findings(measured, case, int(kept[0][0]), best, rival)
            findings |= {f"{case}/{name}": result for name, result in found.items()}
            columns = {f"{e} {m}": measured[case, e, m] for m in (MSE, LIP) for e in ESTIMATORS}
            tables.append(side_by_side(case, "λ", columns))
            for measure in (MSE, LIP):
                rows = [measured[case, name, measure] for name in ESTIMATORS]
                plots.append(log_plot(f"{case}, ε = {self._eps:g}", "λ", rows))
        return {
            "findings": findings,
            "notices": tuple(notices),
            "best_lam": best_lam,
            "tables": tuple(tables),
            "plots": tuple(plots),
        }

    def _best(self, measured: Measured, case: str, best: int, rival: int, kept: Array) -> str:
        edge = {kept[0]: ", the least tried", kept[-1]: ", the largest tried"}.get(best, "")
        return (
            f"{case}: the best λ is {self.x[best]:.2g} = {self.x[best] / self._eps**2:.2g} ε²"
            f"{edge}, with the MSE {plus_minus(measured[case, 'augmented', MSE].at(best))}; "
            f"without augmentation it is {self.x[rival]:.2g}, with "
            f"{plus_minus(measured[case, 'standard', MSE].at(rival))}."
        )


def _findings(
    measured: Measured, case: str, least: int, best: int, rival: int
) -> dict[str, Result]:
    mse, lip = (measured[case, "augmented", measure] for measure in (MSE, LIP))
    standard = measured[case, "standard", MSE].at(rival)
    overfits = "At the least λ the augmented {} is over 5% above that at the best λ".format
    return {
        "mse-overfits": exceeds(mse.at(least), mse.at(best), overfits(MSE), NOTICEABLE),
        "lip-overfits": exceeds(lip.at(least), lip.at(best), overfits(LIP), NOTICEABLE),
        "least-loses": exceeds(
            mse.at(least), standard, "At the least λ the augmented MSE is above the standard one"
        ),
        "best-wins": exceeds(
            standard, mse.at(best), "The standard MSE is above the augmented one at its best λ"
        ),
        "standard-is-steady": exceeds(
            standard,
            measured[case, "standard", MSE].at(least),
            "The best standard MSE is over 95% of that at the least λ",
            1 / NOTICEABLE,
        ),
    }


class UsersFigure1(Figure1):
    """Each repeat holds out a random quarter of the rows."""

    repeats = 10
    MIN_ROWS, MAX_TRAINING, MAX_TESTING, POINTS = 8, 1000, 2000, 4000

    def __init__(
        self,
        *,
        data: str | PathLike[str],
        target: str | None = None,
        eps: float = 0.1,
        lams: Sequence[float] | None = None,
        kernel: Any = None,
        perturbations: int | None = None,
        raw: bool = False,
    ) -> None:
        super().__init__(eps=eps, lams=lams)
        table = read_data(data, target)
        target = str(target or "the label")
        self._x, self._y = np.array(table.x, dtype=float), np.array(table.y, dtype=float)
        rows, dimension = self._x.shape
        if rows < self.MIN_ROWS:
            raise InputError(f"{data} has {rows} rows; holding some out needs {self.MIN_ROWS}")
        if max(np.abs(self._x).max(), np.abs(self._y).max()) > 1e50:
            raise InputError(f"{data} has a number past the limit of 1e50: change its unit")
        if not np.ptp(self._y):
            raise InputError(f"{data}: the column {target!r} is constant, so no λ is best")
        self._kernel = FloatKernel(kernel or f"gaussian(gamma=1/{dimension})", dimension).kernel
        self._training = min(self.MAX_TRAINING, rows * 3 // 4)
        self._perturbations = perturbations or min(PERTURBATIONS, self.POINTS // self._training)
        self._raw = raw
        self.cases = (target,)
        self.choices = (
            f"Predicting {target} from {', '.join(table.features)}, in {rows} rows.",
            f"Each repeat fits {self._training} random rows and tests on "
            f"{min(self.MAX_TESTING, rows - self._training)} others. The repeats share rows, so "
            "their spread is that of splitting this table, not of collecting another.",
            "The columns are used as they are."
            if raw
            else "The training rows centre every column and scale each feature to variance 1.",
            f"ε = {eps:g}, with {self._perturbations} perturbations a row; kernel {self._kernel}.",
        )

    def task(self, case: str, rng: np.random.Generator) -> Callable[[], Draw]:
        order = rng.permutation(len(self._y))
        train, test = order[: self._training], order[self._training :][: self.MAX_TESTING]

        def prepared(rows: Array) -> Labelled:
            x, y, seen = self._x[rows], self._y[rows], self._x[train]
            if self._raw:
                return x, y
            scale = np.where(np.ptp(seen, axis=0), seen.std(axis=0), np.inf)
            return (x - seen.mean(axis=0)) / scale, y - self._y[train].mean()

        sets = prepared(train), prepared(test)
        return partial(paths, self._kernel, *sets, self._estimators, rng, self._perturbations)
