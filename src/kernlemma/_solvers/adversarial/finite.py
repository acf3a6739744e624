"""The estimator (19), whose attacks are finitely many: one quadratic programme."""

from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb

from ..._base.arithmetic import Arithmetic, Array, Balls, Float64
from ..._base.errors import Inconclusive, InputError
from ..._rkhs.expansion import Expansion
from ..._rkhs.gram import Atom, gram
from ..._rkhs.span import Functional, Span, require_positive, require_size, single
from ..linear import moved
from ..problem import Problem
from .attack import FiniteSets
from .dual import (
    Bracket,
    Columns,
    Goal,
    Midpoints,
    bracket,
    maximise,
    middle,
    remembered,
    with_both_signs,
)
from .features import collected


def solve(problem: Problem, linearised: bool, goal: Goal) -> tuple[Expansion, Bracket]:
    """The function, and its bracket, which is certified."""
    with Balls(goal.digits).active():
        return _solve(problem, problem.attack, linearised, goal)


def _solve(
    problem: Problem, sets: FiniteSets, linearised: bool, goal: Goal
) -> tuple[Expansion, Bracket]:
    owners = np.array([i for i in range(len(problem.x)) for _ in sets.of(i)])
    require_size(len(owners), "arb")
    family = _family(problem, sets, linearised)
    balls, count = Balls(goal.digits), len(family)
    require_positive(problem.kernel, [atom for terms in family for _, atom in terms], goal.digits)
    samples, signs = np.tile(owners, 2), np.repeat([1, -1], count)

    def optimum(arithmetic: Arithmetic, products: Columns, start: Array, tolerance: Any) -> Array:
        penalty = arithmetic.number(problem.lam * len(problem.x))
        columns = with_both_signs(products, samples, signs, penalty)
        gains = middle(arithmetic.array(problem.y)[samples] * signs)
        return maximise(arithmetic, gains, columns, samples, start, tolerance)

    # Floats usually find which attacks are in use, so that Arb has only to weigh those.
    guess = np.zeros(2 * count)
    with suppress(Inconclusive, InputError), Float64().active():
        rough = optimum(Float64(), _products(problem, family, Float64()), guess, 0.0)
        guess = rough if np.isfinite(rough).all() else guess
    products = _products(problem, family, balls)
    start = np.frompyfunc(arb, 1, 1)(guess)
    weights = optimum(Midpoints(goal.digits), products, start, goal.distance**2 / 100)

    used = np.flatnonzero(weights > 0)
    coefficients, labels = weights[used] * signs[used], balls.array(problem.y)
    misfits = labels[owners]
    if len(used):
        misfits = misfits - balls.matmul(products(used % count), coefficients[:, None])[:, 0]
    worst = [max(r.abs_upper() for r in misfits[owners == i]) for i in range(len(labels))]
    gains, residuals = (values[used % count] * signs[used] for values in (labels[owners], misfits))
    terms = (
        (atom, coefficient * balls.number(factor))
        for j, coefficient in zip(used % count, coefficients, strict=True)
        for factor, atom in family[j]
    )
    return (
        collected(problem, balls, terms),
        bracket(balls.number(problem.lam), samples[used], weights[used], gains, residuals, worst),
    )


def _family(problem: Problem, sets: FiniteSets, linearised: bool) -> list[Functional]:
    pairs = [(x, delta) for i, x in enumerate(problem.x) for delta in sets.of(i)]
    if not linearised:
        return [single(Atom(moved(x, problem.eps, delta))) for x, delta in pairs]
    return [
        (
            (Fraction(1), Atom(x)),
            *((problem.eps * d, Atom(x, (j,))) for j, d in enumerate(delta) if d),
        )
        for x, delta in pairs
    ]


def _products(problem: Problem, family: list[Functional], arithmetic: Arithmetic) -> Columns:
    """Columns of the family's Gram matrix. On Arb, only those asked for are computed."""
    if isinstance(arithmetic, Float64) or any(len(terms) > 1 for terms in family):
        whole = Span(problem.kernel, arithmetic, family).gram
        return lambda chosen: whole[:, chosen]
    atoms = [terms[0][1] for terms in family]
    return remembered(
        lambda chosen: gram(problem.kernel, arithmetic, atoms, [atoms[j] for j in chosen])
    )
