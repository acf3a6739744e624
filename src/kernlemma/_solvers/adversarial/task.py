"""An adversarial problem, and the precision that it takes."""

from dataclasses import dataclass
from fractions import Fraction

import sympy as sp
from flint import arb

from ..._base.accuracy import decades
from ..._base.arithmetic import Balls
from ..._rkhs.gram import Atom, gram
from ..problem import Problem
from .balls import Ball
from .dual import Goal
from .features import Features, Tangents, Values

_GUARD = 25


@dataclass(frozen=True)
class Task:
    """The problem, and whether f is replaced by its tangent planes."""

    problem: Problem
    linearised: bool

    @property
    def lost_digits(self) -> int:
        constants = self.problem.kernel._formula.atoms(sp.Rational)
        lost = decades(self.problem.lam) + 2 * decades(self.problem.eps)
        return lost + max(map(decades, constants), default=0)

    @property
    def ball(self) -> Ball:
        return Ball(self.problem.attack or Fraction(2), self.problem.dimension)

    def goal(self, accuracy: int) -> Goal:
        """The gap is the square of the distance, so it takes twice the digits."""
        problem = self.problem
        with Balls(30).active():
            first = [Atom(problem.x[0])]
            height = gram(problem.kernel, Balls(30), first, first)[0, 0].abs_upper() + 1
            farthest, label = (
                max(v.abs_upper() for v in Balls(30).array(values).flat)
                for values in (problem.x, problem.y)
            )
            scales = int(float(((farthest + 1) * height * height).log_base(10)))
            digits = 2 * accuracy + self.lost_digits + 2 * decades(problem.lam) + scales + _GUARD
            return Goal((label / height.sqrt() / arb(10) ** accuracy).mid(), digits)

    def features(self, arithmetic: Balls) -> Features:
        return (Tangents if self.linearised else Values)(self.problem, arithmetic)
