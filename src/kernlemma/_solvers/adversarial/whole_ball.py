"""The estimators whose attacks fill a ball: search for the worst, then prove that they are."""

from functools import lru_cache

import numpy as np
from flint import arb

from ..._base.arithmetic import Balls
from ..._base.errors import Inconclusive, InputError
from ..._rkhs.derivatives import derivative
from ..._rkhs.expansion import Expansion
from ..._rkhs.gram import Atom, partials
from ..._rkhs.points import moved
from ..._rkhs.span import require_positive
from ..noise import axes
from . import certificate
from .balls import Ball
from .dual import Bracket, Goal, Midpoints
from .exchange import Found, Search
from .features import Attack, Features, Mixture, Values, collected
from .task import Task

MAX_DIMENSION = 12
MAX_UNKNOWNS = 300  # samples times (dimension + 1)
_FIRST_ACCURACY = 36  # digits; each further rung doubles them
_RESTARTS = 10


def solve(task: Task, accuracy: int, *, prove: bool) -> tuple[Expansion, Bracket, str | None]:
    """The function, its bracket, and why that is only an estimate, if it is."""
    problem, rung = task.problem, 0
    unknowns = len(problem.x) * (problem.dimension + 1)
    if problem.dimension > MAX_DIMENSION or unknowns > MAX_UNKNOWNS:
        raise InputError(
            f"attacks over a ball take at most {MAX_DIMENSION} dimensions, and samples times "
            f"(dimension + 1) up to {MAX_UNKNOWNS}; this has {problem.dimension} and {unknowns}"
        )
    while _FIRST_ACCURACY << rung < accuracy:
        rung += 1
    goal, found = task.goal(_FIRST_ACCURACY << rung), _searched(task, rung)
    with Balls(goal.digits).active():
        features, f, bounds, doubt = task.features(Balls(goal.digits)), found.f, found.bracket, None
        distance = (bounds.gap / features.lam).sqrt()
        # A stalled search still serves a request for few digits, which its error will decide.
        if not (found.converged or distance < task.goal(accuracy // 8).distance):
            raise Inconclusive(
                "the worst attacks did not settle, as when they fill a curve or a region; the fit "
                f"came within about {distance.mid().str(2, radius=False)}, so ask for fewer digits"
            )
        if task.linearised:
            f = _inside(task.ball, f)
            bounds = features.bracket(f, _tangent_planes(features, task.ball, f))
        elif not found.converged:
            doubt = "they did not settle"
        elif not prove:
            doubt = "arb bounds them in one and two dimensions"
        elif problem.dimension > certificate.MAX_DIMENSION:
            doubt = "they are bounded in one and two dimensions only"
        else:
            f, bounds, doubt = _certified(task, rung)
        function = collected(features, f)
        require_positive(problem.kernel, function.atoms, goal.digits)
    return (
        function,
        bounds,
        doubt and f"the gap is an estimate, from a search for the worst attacks: {doubt}",
    )


@lru_cache(maxsize=1024)
def _searched(task: Task, rung: int) -> Found:
    """Each rung starts from the one below, so no answer depends on what was asked before."""
    start = _searched(task, rung - 1) if rung else None
    if start is None:
        _require_a_kernel(task)
    elif not start.converged:
        return start
    return _search(task, task.goal(_FIRST_ACCURACY << rung), start.f if start else None)


def _require_a_kernel(task: Task) -> None:
    """Refuse one that has no tangents, or is plainly indefinite, before a search runs away."""
    problem = task.problem
    atoms = [Atom(x, a) for x in problem.x for a in partials(problem.dimension, 1)]
    derivative(problem.kernel._formula, problem.dimension, (0,), (0,), True)
    if not task.linearised:
        steps = axes(problem.dimension).atoms
        around = (moved(x, problem.eps, step) for x in problem.x for step in steps)
        atoms = list(map(Atom, (*problem.x, *around)))
    require_positive(problem.kernel, atoms, task.goal(0).digits)


def _search(task: Task, goal: Goal, start: Mixture | None, *extra: Attack) -> Found:
    arithmetic = Midpoints(goal.digits)
    with arithmetic.active():
        return Search(task.features(arithmetic), task.ball, goal).run(start, extra)


@lru_cache(maxsize=16)
def _certified(task: Task, rung: int) -> tuple[Mixture, Bracket, str | None]:
    """Prove the search's gap. A peak that it missed turns up here, and it goes on from there."""
    goal, found = task.goal(_FIRST_ACCURACY << rung), _searched(task, rung)
    features = Values(task.problem, Balls(goal.digits))
    for _ in range(_RESTARTS):
        f = _inside(task.ball, found.f)
        if not f.attacks:
            return f, features.bracket(f, [y.abs_upper() for y in features.y]), None
        allowed = max(goal.distance**2, found.bracket.gap / features.lam, key=arb.mid)
        levels = [(worst + allowed / f.weights.sum()).upper() for worst in found.worst]
        try:
            for sample, level in enumerate(levels):
                certificate.Residual(features, task.ball, f, sample, found.peaks).prove(level)
        except certificate.OutOfReach as failure:
            if failure.missed is None:
                return f, found.bracket, "the proof that bounds them ran out of steps"
            found = _search(task, goal, found.f, failure.missed)
        else:
            return f, features.bracket(f, levels), None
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
    values, slopes, _ = features.jets(f, [features.centre(i) for i in range(len(features.x))])
    return [abs(v) + ball.dual.norm(slope) for v, slope in zip(values, slopes, strict=True)]
