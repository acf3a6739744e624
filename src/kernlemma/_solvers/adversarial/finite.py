"""The estimator (19), whose attacks are finitely many: one quadratic programme.

Floats usually find which attacks are in use. Arb then weighs those, and checks all the others.
"""

from collections.abc import Sequence

import numpy as np
from flint import arb

from ..._base.arithmetic import Array, Balls, Float64
from ..._base.errors import Undecided
from ..._rkhs.expansion import Expansion
from ..._rkhs.span import require_positive, require_size
from .dual import Bracket, Midpoints, bracket, maximise, middle, signed, with_both_signs
from .features import Attack, Features, Mixture, collected, kernel_values, labels, require_finite
from .task import Task


def solve(task: Task, accuracy: int) -> tuple[Expansion, Bracket]:
    """The function, and its bracket, which is certified."""
    problem, goal = task.problem, task.goal(accuracy)
    pairs = [(i, delta) for i in range(len(problem.x)) for delta in problem.attack.of(i)]
    require_size(len(pairs), "arb")
    balls = Balls(goal.digits)
    with balls.active():
        features, offsets = task.features(balls), balls.array([delta for _, delta in pairs])
        attacks = [Attack(i, 1, u, delta) for (i, delta), u in zip(pairs, offsets, strict=True)]
        if not problem.kernel._known_positive:
            terms = features.terms(Mixture(attacks, balls.array([1] * len(attacks))))
            require_positive(problem.kernel, [atom for atom, _ in terms], goal.digits)
        f, bounds = _optimum(features, attacks, goal.distance**2 / 100)
        return collected(features, f), bounds


def _optimum(features: Features, attacks: list[Attack], tolerance: arb) -> tuple[Mixture, Bracket]:
    count, owners = len(attacks), labels(attacks)[0]
    samples, signs = np.tile(owners, 2), np.repeat([1, -1], count)
    gains, penalty = features.y[samples] * signs, features.lam * len(features.x)
    search, guess = Midpoints(features.arithmetic.digits), _guess(features, attacks, samples, signs)
    pool, products = np.flatnonzero(guess > 0), np.empty((count, 0), dtype=object)
    weights = np.array([arb(weight) for weight in guess[pool]], dtype=object)
    residuals, members = gains, [np.flatnonzero(samples == i) for i in range(len(features.x))]
    while True:
        if len(pool):
            new = features.products(
                attacks, [attacks[j % count] for j in pool[products.shape[1] :]]
            )
            require_finite(new[0].sum(axis=0))
            products, side = np.hstack([products, new[0]]), (samples[pool], signs[pool])
            square = signed(products[pool % count], side, side, penalty)
            weights = maximise(
                search, middle(gains[pool]), square, side[0], weights, tolerance, penalty
            )
            fitted = products @ (weights * signs[pool])
            residuals = gains - np.concatenate([fitted, -fitted])
        # The pool only grows, so this ends.
        tops = np.array([own[middle(residuals[own]).argmax()] for own in members])
        if not len(entering := np.setdiff1d(tops, pool)):
            break
        pool, weights = np.append(pool, entering), np.append(weights, [arb(0)] * len(entering))
    worst = [max(residual.upper() for residual in residuals[own]) for own in members]
    used, weights = pool[weights > 0], weights[weights > 0]
    f = Mixture([attacks[j % count]._replace(sign=int(signs[j])) for j in used], weights)
    return f, bracket(features.lam, samples[used], weights, gains[used], residuals[used], worst)


def _guess(features: Features, attacks: Sequence[Attack], samples: Array, signs: Array) -> Array:
    """The weights as floats find them, or zeros where floats fail."""
    floats, zeros = Float64(), np.zeros(len(samples))
    with floats.active():
        offsets = np.array([attack.offset for attack in attacks]).astype(float)
        points = features.x.astype(float)[samples[: len(attacks)]] + float(features.eps) * offsets
        whole = kernel_values(features.problem.kernel, floats, points)
        penalty = float(features.lam) * len(features.x)
        columns = with_both_signs(lambda chosen: whole[:, chosen], samples, signs, penalty)
        try:
            gains = features.y.astype(float)[samples] * signs
            weights = maximise(floats, gains, columns, samples, zeros, 0.0, penalty)
        except Undecided:
            return zeros
    return weights if np.isfinite(weights).all() else zeros
