"""The adversarial estimators (6), (13) and (19), each with the duality gap that bounds its error.

The attacks are sought on Arb's midpoints whichever arithmetic is asked for. On Arb their gap is
then proved; on mpmath the gap over a ball is left as the search measured it.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

import mpmath
import numpy as np
import sympy as sp
from flint import arb

from ..._base.accuracy import decades, magnitude
from ..._base.arithmetic import Arithmetic, Balls, Float64
from ..._base.errors import Inconclusive, InputError
from ..._base.formulas import exact
from ..._rkhs.expansion import Expansion
from ..._rkhs.gram import Atom, gram, partials
from ..._rkhs.kernel import polynomial_degree
from ..._rkhs.span import require_positive
from .. import linear
from ..fitted import Fitted
from ..noise import Noise, axes
from ..problem import Problem, required
from . import certificate, finite
from .attack import FiniteSets
from .balls import Ball
from .dual import Bracket, Goal, Midpoints, bracket
from .exchange import Found, Search
from .features import Attack, Features, Mixture, Tangents, Values, labels

MAX_DIMENSION = 12
MAX_UNKNOWNS = 300  # samples times (dimension + 1), over balls
_FIRST_ACCURACY = 36
_SPARE_DIGITS = 15  # the ladder of precisions overshoots what is needed by about as many
_RESTARTS = 5
_SEARCHED = "the gap is an estimate, since the worst attacks were searched for but not bounded"


@dataclass(frozen=True)
class Task:
    """What the optimum depends on, so that related questions share their searches."""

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
        size = max(decades(max(point, key=magnitude)) for point in problem.x)
        atoms = [Atom(x) for x in problem.x[:1]]
        with Balls(30).active():
            height = gram(problem.kernel, Balls(30), atoms, atoms)[0, 0].abs_upper()
            scale = arb(max(map(magnitude, problem.y))) / (height + 1).sqrt()
            size += 2 * int(float((height + 1).log()) / 2.3)
            digits = 2 * accuracy + self.lost_digits + 2 * decades(problem.lam) + size + 25
            return Goal((scale / arb(10) ** accuracy).mid(), digits)

    def features(self, arithmetic: Balls) -> Features:
        return (Tangents if self.linearised else Values)(self.problem, arithmetic)


def adversarial(problem: Problem, arithmetic: Arithmetic) -> Fitted:
    """(6) and (19): the mean over the samples of the worst squared error."""
    return _fit(problem, arithmetic, linearised=False)


def adversarial_linearised(problem: Problem, arithmetic: Arithmetic) -> Fitted:
    """(13): as (6), with f replaced by its tangent plane at each sample."""
    return _fit(problem, arithmetic, linearised=True)


def _fit(problem: Problem, arithmetic: Arithmetic, *, linearised: bool) -> Fitted:
    eps, lam = required(problem, "eps"), required(problem, "lam")
    if isinstance(arithmetic, Float64):
        raise InputError(f"{problem.estimator} needs more digits than float64: use arb or mpmath")
    if not any(problem.y):
        nothing = Expansion(problem.kernel, arithmetic, (), arithmetic.array([]))
        return Fitted(nothing, objective=(arithmetic.number(0), 0), gap=0)
    if not eps:
        origin = {"atoms": [[0] * problem.dimension]}
        problem = problem.replace(eps=1, attack=origin)
    if not lam:
        return _ridgeless(problem, arithmetic, linearised)
    task = Task(problem.replace(estimator=None, noise=None, at=(), digits=1), linearised)
    accuracy = max(arithmetic.digits - task.lost_digits - _SPARE_DIGITS, arithmetic.digits // 4)
    if isinstance(problem.attack, FiniteSets):
        goal = task.goal(accuracy)
        with Balls(goal.digits).active():
            function, bounds = finite.solve(problem, problem.attack, linearised, goal)
            return _rounded(function, bounds, lam, arithmetic, None)
    return _over_balls(task, accuracy, arithmetic)


def _over_balls(task: Task, accuracy: int, arithmetic: Arithmetic) -> Fitted:
    problem, rung = task.problem, 0
    unknowns = len(problem.x) * (problem.dimension + 1)
    if problem.dimension > MAX_DIMENSION or unknowns > MAX_UNKNOWNS:
        raise InputError(
            f"attacks over a ball take at most {MAX_DIMENSION} dimensions, and samples times "
            f"(dimension + 1) up to {MAX_UNKNOWNS}; this has {problem.dimension} and {unknowns}"
        )
    while _accuracy(rung) < accuracy:
        rung += 1
    goal, found = task.goal(_accuracy(rung)), _searched(task, rung)
    with Balls(goal.digits).active():
        if not found.converged:
            distance = (found.bracket.gap / Balls(30).number(problem.lam)).sqrt()
            if not distance < task.goal(accuracy // 4).distance:
                raise Inconclusive(
                    "the worst attacks did not settle, as when they fill a curve; the distance "
                    f"to the optimum is about {distance.mid().str(2, radius=False)}"
                )
        notice: str | None = None
        features, bounds = task.features(Balls(goal.digits)), found.bracket
        if task.linearised:
            found = replace(found, f=_inside(task.ball, found.f))
            bounds = _bracket(features, found.f, _tangent_planes(features, task.ball, found.f))
        elif not isinstance(arithmetic, Balls):
            notice = f"{_SEARCHED}; arb bounds them in one and two dimensions"
        elif problem.dimension > certificate.MAX_DIMENSION:
            notice = f"{_SEARCHED}: that is done in one and two dimensions only"
        else:
            found, proved = _certified(task, goal, found)
            bounds = proved or found.bracket
            notice = None if proved else f"{_SEARCHED}: the proof ran out of steps"
        function = _expansion(features, found.f)
        require_positive(problem.kernel, function.atoms, goal.digits)
        return _rounded(function, bounds, problem.lam, arithmetic, notice)


def _accuracy(rung: int) -> int:
    return _FIRST_ACCURACY << rung


@lru_cache(maxsize=1024)
def _searched(task: Task, rung: int) -> Found:
    """Each rung starts from the one below, so no answer depends on what was asked before."""
    start = _searched(task, rung - 1) if rung else None
    if start is None:
        problem = task.problem
        gram(
            problem.kernel,
            Balls(30),
            *[[Atom(problem.x[0], (j,)) for j in range(problem.dimension)]] * 2,
        )
        require_positive(problem.kernel, _probes(task), task.goal(0).digits)
    elif not start.converged:
        return start
    return _search(task, task.goal(_accuracy(rung)), start and start.f)


def _probes(task: Task) -> list[Atom]:
    problem = task.problem
    if task.linearised:
        return [Atom(x, a) for x in problem.x for a in partials(problem.dimension, 1)]
    steps = axes(problem.dimension).atoms
    around = [Atom(linear.moved(x, problem.eps, step)) for x in problem.x for step in steps]
    return [*map(Atom, problem.x), *around]


def _search(task: Task, goal: Goal, start: Mixture | None, *extra: Attack) -> Found:
    arithmetic = Midpoints(goal.digits)
    with arithmetic.active():
        return Search(task.features(arithmetic), task.ball, goal).run(start, extra)


def _certified(task: Task, goal: Goal, found: Found) -> tuple[Found, Bracket | None]:
    """Prove the search's gap. A peak that it missed turns up here, and it goes on from there."""
    features = Values(task.problem, Balls(goal.digits))
    for _ in range(_RESTARTS):
        f = _inside(task.ball, found.f)
        if not f.attacks:
            return found, _bracket(features, f, [y.abs_upper() for y in features.y])
        allowed = max(goal.distance**2, found.bracket.gap / features.lam, key=arb.mid)
        levels = [(worst + allowed / f.weights.sum()).upper() for worst in found.worst]
        try:
            for sample, level in enumerate(levels):
                certificate.Residual(features, task.ball, f, sample, found.peaks).prove(level)
        except certificate.OutOfReach as failure:
            if failure.missed is None:
                return found, None
            found = _search(task, goal, found.f, failure.missed)
        else:
            return replace(found, f=f), _bracket(features, f, levels)
    raise Inconclusive("the search keeps missing the worst attacks")


def _inside(ball: Ball, f: Mixture) -> Mixture:
    """The dual bound needs attacks that are certainly allowed, whatever was rounded."""

    def drawn_in(attack: Attack) -> Attack:
        offset = attack.offset
        while (size := ball.norm(offset)) > 1:
            offset = np.array([(a / size**4).mid() for a in offset])
        return attack._replace(offset=offset)

    return f._replace(attacks=list(map(drawn_in, f.attacks)))


def _tangent_planes(features: Features, ball: Ball, f: Mixture) -> list[arb]:
    """Each tangent plane's worst residual, by Hölder's inequality."""
    origin = features.arithmetic.array([0] * ball.dimension)
    values, slopes, _ = features.jets(f, [Attack(i, 1, origin) for i in range(len(features.x))])
    return [abs(v) + ball.dual.norm(slope) for v, slope in zip(values, slopes, strict=True)]


def _bracket(features: Features, f: Mixture, worst: list[arb]) -> Bracket:
    gains = features.gains(f.attacks)
    residuals = features.residuals(f, f.attacks) if f.attacks else gains
    return bracket(features.lam, labels(f.attacks)[0], f.weights, gains, residuals, worst)


def _expansion(features: Features, f: Mixture) -> Expansion:
    problem, balls = features.problem, features.arithmetic
    if isinstance(features, Tangents) and f.attacks:
        pairs = zip(features.atoms, f.coefficients @ features.mixing(f.attacks), strict=True)
    else:
        offsets = [tuple(exact(balls.midpoint(a)) for a in attack.offset) for attack in f.attacks]
        centres = [problem.x[attack.sample] for attack in f.attacks]
        atoms = [
            Atom(linear.moved(x, problem.eps, u)) for x, u in zip(centres, offsets, strict=True)
        ]
        pairs = zip(atoms, f.coefficients, strict=True)
    terms: dict[Atom, arb] = {}
    for atom, coefficient in pairs:
        terms[atom] = terms.get(atom, 0) + coefficient
    return Expansion(problem.kernel, balls, tuple(terms), np.array([*terms.values()], dtype=object))


def _rounded(
    function: Expansion, bounds: Bracket, lam: Any, arithmetic: Arithmetic, notice: str | None
) -> Fitted:
    """The result in the arithmetic that was asked for. The objective is 2λ-strongly convex."""
    balls = function.arithmetic
    error = (bounds.gap / balls.number(lam)).sqrt().upper()
    convert: Any = (lambda ball: ball) if isinstance(arithmetic, Balls) else balls.midpoint
    coefficients = np.array(list(map(convert, function.coefficients)), dtype=object)
    rounded = replace(function, arithmetic=arithmetic, coefficients=coefficients)
    return Fitted(
        rounded.with_error(0 if error.is_zero() else convert(error), notice is None),
        objective=(convert(bounds.dual), convert(bounds.gap)),
        gap=balls.midpoint(bounds.gap),
        notices=(notice,) if notice else (),
    )


def _ridgeless(problem: Problem, arithmetic: Arithmetic, linearised: bool) -> Fitted:
    """The limit as λ → 0, which exists where the attacks span finitely many dimensions."""
    is_finite = isinstance(problem.attack, FiniteSets)
    if polynomial_degree(problem.kernel, problem.dimension) is None:
        if not (is_finite or linearised):
            raise InputError(
                "attacks over a ball need lam > 0, unless the kernel is a polynomial: as lam "
                "tends to 0 the norm in general grows without bound"
            )
        noise: Any = None
        if is_finite:
            sets = map(problem.attack.of, range(len(problem.x)))
            noise = [Noise(problem.dimension, s, (Fraction(1, len(s)),) * len(s)) for s in sets]
        solver = linear.augmented_linearised if linearised else linear.augmented
        mean = solver(problem.replace(noise=noise), arithmetic)
        # Independent functionals meet every label, and then the worst error is 0 like the mean.
        if mean.function.rigorous and not mean.notices:
            return replace(mean, objective=(arithmetic.number(0), 0), gap=0)
    # The norm loses twice the digits of 1/λ, and the limit is missed by about λ.
    depth = arithmetic.digits // 4
    coarse, fine = (
        _fit(problem.replace(lam=Fraction(1, 10**k)), arithmetic, linearised=linearised).function
        for k in (depth - 2, depth)
    )
    drift = (fine + coarse.scaled(-1)).norm()
    notice = "lam = 0 is taken as a limit, whose error is estimated from two small values of lam"
    return Fitted(fine.with_error(drift, False), notices=(notice,))
