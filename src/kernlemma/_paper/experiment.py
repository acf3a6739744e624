"""What the experiments share: their form, and one repeat's measurements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.arithmetic import Array
from .._rkhs.kernel import Kernel
from .._solvers.floats.augmented import augmented
from .._solvers.floats.fits import Fits, Samples, directions
from .._solvers.floats.kernels import FloatKernel
from .results import LIP, MSE, ROUND_OFF, Key, Measured

PERTURBATIONS = 40  # the paper's K

Labelled = tuple[Array, Array]
Draw = dict[tuple[str, str], Array]  # by estimator and measure, a value for each x


class Experiment(ABC):
    """The constructor's keywords are the experiment's options."""

    repeats: int  # by default
    cases: Sequence[str]
    choices: tuple[str, ...]
    x: tuple[float, ...]

    @abstractmethod
    def task(self, case: str, rng: np.random.Generator) -> Callable[[], Draw]:
        """One repeat, which carries its data to whatever machine runs it."""

    @abstractmethod
    def report(self, measured: Measured) -> dict[str, Any]:
        """The findings, tables and plots of a `Reproduction`."""

    def published(self, key: Key) -> tuple[float | None, ...] | None:
        return None


@dataclass(frozen=True)
class Setting:
    """Points on the unit sphere, labelled x₁ + x₂²."""

    kernel: str
    dimension: int
    training: int

    def split(self, rng: np.random.Generator) -> tuple[Labelled, Labelled]:
        train, test = (directions(rng, size, self.dimension) for size in (self.training, 500))
        return (train, train[:, 0] + train[:, 1] ** 2), (test, test[:, 0] + test[:, 1] ** 2)


SETTINGS = {
    "setting 1": Setting("gaussian(gamma=10)", 3, 50),
    "setting 2": Setting("dot(x, z) + 10*dot(x, z)^2", 20, 150),
}


def measures(estimator: str, fits: Fits, test: Labelled) -> Draw:
    found = {MSE: fits.mse(*test), LIP: fits.lipschitz(test[0]), ROUND_OFF: fits.errors}
    return {(estimator, measure): values for measure, values in found.items()}


def paths(
    kernel: str | Kernel,
    train: Labelled,
    test: Labelled,
    estimators: Mapping[str, tuple[float, Sequence[float]]],
    rng: np.random.Generator,
    perturbations: int = PERTURBATIONS,
) -> Draw:
    """The λ path of (18) for each named ε and list of λ, all with the same directions."""
    x, y = train
    draw: Draw = {}
    floats = FloatKernel(kernel, x.shape[1])
    needed = any(eps for eps, _ in estimators.values())
    units = directions(rng, len(x), perturbations if needed else 1, x.shape[1])
    for name, (eps, lams) in estimators.items():
        fits = augmented(floats, Samples.of(x, y, eps * units), np.array(lams))
        draw |= measures(name, fits, test)
    return draw
