"""A problem's estimator as the subject of a study."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from math import comb
from typing import Any

import mpmath
import numpy as np
from mpmath import mpf

from ..._base.accuracy import Estimate, Reading, settle
from ..._base.arithmetic import Arithmetic, Array, Balls
from ..._base.errors import InputError, unknown
from ..._rkhs.gram import Atom
from ..._solvers import linear
from ..._solvers.problem import Problem, required
from ..._solvers.solve import difficulty, fitted, readings
from .grid import Point
from .subjects import Subject

_SEARCHES = ("adversarial", "adversarial-linearised", "svm")
# The kernel's derivatives take seconds to derive beyond these.
_MOST_DEGREE, _MOST_PARTIALS = 5, 15


class Estimator(Subject):
    """Its results are the predictions and the norm."""

    variables = ("eps", "lam", "mu")

    def __init__(self, problem: Problem, names: Sequence[str]) -> None:
        super().__init__()
        for name in names:
            if name not in self.variables:
                raise unknown("variable", name, self.variables)
        self._problem, self.name = problem, required(problem, "estimator")
        self.degree = _taylor_degree(problem) if self.name == "augmented" else 0
        if self.name in _SEARCHES:
            self.formulations = ()
            notice = f"{self.name} is a search that sets its own precision and has no float64 form"
            self.notices[f"{notice}: the rows show what it returns at each working precision"] = (
                None
            )
        elif self.degree:
            self.formulations = ("plain", "taylor")

    def values(self, point: Point, arithmetic: Arithmetic, formulation: str) -> Sequence[Any]:
        problem = self._problem.replace(**point)
        if formulation == "plain":
            return [value for value, _ in _results(problem, arithmetic)]
        with arithmetic.active():
            function = linear.expanded(problem, arithmetic, self.degree).function
            return [*function.values(list(map(Atom, problem.at))), function.norm()]

    def truth(self, point: Point, digits: int) -> tuple[list[Estimate], int]:
        problem = self._problem.replace(**point)
        estimates, used = settle(partial(_results, problem), Balls, digits, difficulty(problem))
        found = fitted(problem, used)
        self.enclosed &= found.function.rigorous
        self.notices |= dict.fromkeys(found.notices)
        return estimates, used.digits

    def condition(self, point: Point, working: int, formulation: str) -> mpf | None:
        """Of the worst linear system that is solved, once scaled to a unit diagonal."""
        if not self.formulations:
            return None
        problem = self._problem.replace(**point)
        with (watched := _Watched(working)).active():
            if formulation == "plain":
                fitted.__wrapped__(problem, watched)  # past the cache: the solve must take place
            else:
                linear.expanded(problem, watched, self.degree)
        return max(watched.conditions, default=None)


def _results(problem: Problem, arithmetic: Arithmetic) -> list[Reading]:
    return readings(problem, arithmetic)[: len(problem.at) + 1]


def _taylor_degree(problem: Problem) -> int:
    """The highest degree that the kernel's smoothness and the cost allow; 0 for none."""
    dimension, degree = problem.dimension, 0
    while degree < _MOST_DEGREE and (
        not degree or comb(dimension + degree + 1, dimension) <= _MOST_PARTIALS
    ):
        try:
            origin, orders = [0] * dimension, [0] * (degree + 1)
            problem.kernel(origin, origin, dx=orders, dz=orders)
        except InputError:
            break
        degree += 1
    return degree


@dataclass(frozen=True)
class _Watched(Balls):
    """Arb, noting the condition number of each system that it solves."""

    conditions: list[mpf] = field(default_factory=list, compare=False)

    def solve(self, matrix: Array, right: Array) -> Array:
        if len(matrix):
            roots = self.function("sqrt")(matrix.diagonal())
            scaled = matrix / np.outer(roots, roots)
            inverse = super().solve(scaled, np.eye(len(matrix), dtype=int).astype(object))
            self.conditions.append(self._norm(scaled) * self._norm(inverse))
        return super().solve(matrix, right)

    def _norm(self, matrix: Array) -> mpf:
        largest = max(entry.mid() for entry in matrix.diagonal())

        spectral = np.linalg.norm((matrix / largest).astype(float), 2)
        return mpmath.fmul(self.midpoint(largest), float(spectral), dps=15)
