"""Table 2: ridgeless adversarial training, step by step."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from .._solvers.floats.adversarial import descent
from .._solvers.floats.fits import Fits, Samples, directions
from .._solvers.floats.kernels import FloatKernel
from .experiment import PERTURBATIONS, SETTINGS, Draw, Experiment, measures
from .results import (
    LIP,
    MSE,
    Key,
    Measured,
    agrees,
    exceeds,
    log_plot,
    published_cells,
    side_by_side,
)

CASE = "setting 1"
STEPS = (10, 30, 100, 300, 1000, 3000, 10000, 30000)
PUBLISHED = {
    MSE: (0.2378, 0.2353, 0.1555, 0.1422, 0.1357, 0.1377, 0.1444, 0.1511),
    LIP: (0.0462, 0.0397, 0.0294, 0.0293, 0.0285, 0.0286, 0.0323, 0.0353),
}
BEST = STEPS.index(1000)  # in both published rows
STEP_SCALES = {"mean loss": 1, "summed loss": SETTINGS[CASE].training}


class Table2(Experiment):
    repeats = 20

    def __init__(self, *, eps: float = 0.1) -> None:
        self._eps, self.cases, self.x = eps, (CASE,), STEPS
        self.choices = (
            f"ε = {eps:g}. The paper does not give it.",
            "Descent is in the RKHS, from f = 0, with the steps min(0.04, 4/√k). It is run on the "
            "mean loss, as (19) is printed, and on the summed loss, with steps 50 times longer.",
        )

    def task(self, case: str, rng: np.random.Generator) -> Callable[[], Draw]:
        return partial(_draw, self._eps, self.x, rng)

    def published(self, key: Key) -> tuple[float | None, ...] | None:
        return PUBLISHED.get(key[2])

    def report(self, measured: Measured) -> dict[str, Any]:
        findings, tables = {}, []
        for loss in STEP_SCALES:
            columns = {measure: measured[CASE, loss, measure] for measure in (MSE, LIP)}
            tables.append(side_by_side(f"{CASE}, {loss}", "step", columns))
            for measure, row in columns.items():
                name = f"{loss}/{measure.lower()}"
                findings[name] = agrees(
                    published_cells([row], "step"),
                    f"The published values of the {measure} agree with ours",
                )
                findings[f"{name}-overfits"] = exceeds(
                    row.at(-1),
                    row.at(BEST),
                    f"The {measure} at step {self.x[-1]} is above that at step {self.x[BEST]}",
                )
        plots = (
            log_plot(f"ε = {self._eps:g}", "step", [measured[CASE, s, m] for s in STEP_SCALES])
            for m in (MSE, LIP)
        )
        return {"findings": findings, "tables": tuple(tables), "plots": tuple(plots)}


def _draw(eps: float, steps: tuple[float, ...], rng: np.random.Generator) -> Draw:
    setting = SETTINGS[CASE]
    draw: Draw = {}
    kernel, ((x, y), test) = FloatKernel(setting.kernel, setting.dimension), setting.split(rng)
    samples = Samples.of(x, y, eps * directions(rng, len(x), PERTURBATIONS, setting.dimension))
    for loss, scale in STEP_SCALES.items():
        iterates = enumerate(islice(descent(kernel, samples, 0, scale), int(steps[-1])), start=1)
        kept = np.array([c.copy() for step, c in iterates if step in steps])
        errors = np.full(len(kept), samples.round_off)
        draw |= measures(loss, Fits(kernel, samples.flat, kept, errors), test)
    return draw
