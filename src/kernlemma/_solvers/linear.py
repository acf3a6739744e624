"""The estimators that are linear in y. Each is least squares over its own functionals."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from math import comb, factorial, prod
from typing import Any, NamedTuple

import numpy as np

from .._base.arithmetic import Arithmetic, Exact, sign
from .._base.errors import Inconclusive, InputError
from .._rkhs.derivatives import Partial
from .._rkhs.expansion import Expansion
from .._rkhs.formulas import exact
from .._rkhs.gram import Atom, partials
from .._rkhs.kernel import polynomial_degree
from .._rkhs.panels import Panels, panels, parts
from .._rkhs.points import Point, describe, moved
from .._rkhs.quadrature import rule, rule_size
from .._rkhs.span import (
    MAX_FUNCTIONALS,
    Functional,
    Span,
    require_positive,
    require_size,
    single,
)
from .fitted import Fitted
from .noise import Noise, axes
from .problem import Problem, required


class Term(NamedTuple):
    """weight·(functional(f) - target)², one term of a sample's loss."""

    functional: Functional
    target: Exact
    weight: Exact


# Terms with distinct functionals, and the points that came with differing targets.
Merged = tuple[list[Term], list[Point]]


def ridge(problem: Problem, arithmetic: Arithmetic) -> Fitted:
    """(5): the mean squared error at the samples."""
    return _minimise(problem, arithmetic, _merged(_at_samples, problem.x, problem.y))


def augmented(problem: Problem, arithmetic: Arithmetic) -> Fitted:
    """(7): the mean squared error at the samples moved by ε times the noise."""
    eps = required(problem, "eps")
    if not eps:
        return ridge(problem, arithmetic)
    if not any(noise.shape for noise in problem.noises):
        return _perturbed(problem, arithmetic, ())
    degree = polynomial_degree(problem.kernel, problem.dimension)
    if degree is not None:
        return expanded(problem, arithmetic, degree)
    if not required(problem, "lam"):
        raise InputError("continuous noise needs lam > 0, unless the kernel is a polynomial")
    notice = "the noise is integrated by quadrature, whose error is estimated from two rules"
    return Fitted(_integrated(problem, arithmetic), notices=(notice,))


def augmented_linearised(problem: Problem, arithmetic: Arithmetic) -> Fitted:
    """(11): as (7), with f replaced by its tangent plane at each sample."""
    return expanded(problem, arithmetic, 1)


def augmented_limit(problem: Problem, arithmetic: Arithmetic) -> Fitted:
    """(8), with a minus sign: keep ridge's values at the samples; minimise ⟨f, Σf⟩ + μ‖f‖²."""
    return _limit(problem, arithmetic, problem.noises, Fraction(1))


def adversarial_limit(problem: Problem, arithmetic: Arithmetic) -> Fitted:
    """(12), with a minus sign: (8) for E δδᵀ = I."""
    if problem.attack not in (None, 2):
        raise InputError("adversarial-limit is known only for the l2 ball: leave out `attack`")
    noises = (axes(problem.dimension),) * len(problem.x)
    return _limit(problem, arithmetic, noises, Fraction(problem.dimension))


def _at_samples(x: tuple[Point, ...], y: tuple[Exact, ...]) -> Iterator[Term]:
    for point, label in zip(x, y, strict=True):
        yield Term(single(Atom(point)), label, Fraction(1))


def _integrated(problem: Problem, arithmetic: Arithmetic) -> Expansion:
    """(7) by ever finer Gauss rules. The distance between the last two stands for the error."""
    order, coarse, plans = 2, None, [Panels()] * len(problem.x)
    while True:
        size = sum(
            rule_size(noise.shape, noise.dimension, order) * (len(plan.cuts) + 1)
            if noise.shape
            else len(noise.atoms)
            for noise, plan in zip(problem.noises, plans, strict=True)
        )
        if size > MAX_FUNCTIONALS[arithmetic.name]:
            raise Inconclusive(
                f"the noise's quadrature would need {size} points; ask for fewer digits"
            )
        rules = tuple((order, arithmetic.digits, plan.cuts) for plan in plans)
        fine = _perturbed(problem, arithmetic, rules).function
        if coarse is None:
            plans = _plans(problem, arithmetic.digits // 2)
        else:
            distance = (fine + coarse.scaled(-1)).norm()
            # A smaller error comes with the next working precision, if it is needed.
            enough = fine.norm() * arithmetic.number(Fraction(1, 10 ** (arithmetic.digits // 3)))
            round_off = arithmetic.number(Fraction(1, 10 ** (arithmetic.digits // 2)))
            if not distance > enough + round_off * abs(fine.coefficients).sum():
                return fine.with_error(distance, False)
        step = 1 + order // (4 * problem.dimension**2)
        order, coarse = max(order + step, *(plan.order for plan in plans)), fine


def _plans(problem: Problem, digits: int) -> list[Panels]:
    """What each sample's rule needs, so that it misses no part of the kernel."""
    trees = parts(problem.kernel._formula, problem.dimension)
    steps = tuple(tuple(problem.eps * c for c in e) for e in axes(problem.dimension).atoms[::2])
    return [
        panels(trees, noise.shape, x, steps, digits) if noise.shape and trees else Panels()
        for x, noise in zip(problem.x, problem.noises, strict=True)
    ]


def _perturbed(problem: Problem, arithmetic: Arithmetic, rules: tuple[Any, ...]) -> Fitted:
    require_size(sum(len(noise.atoms) for noise in problem.noises), arithmetic.name)
    terms = _merged(_at_moved_samples, problem.x, problem.y, problem.noises, problem.eps, rules)
    return _minimise(problem, arithmetic, terms)


def _at_moved_samples(
    x: tuple[Point, ...],
    y: tuple[Exact, ...],
    noises: tuple[Noise, ...],
    eps: Exact,
    rules: tuple[Any, ...],
) -> Iterator[Term]:
    for k, (point, label, noise) in enumerate(zip(x, y, noises, strict=True)):
        nodes: Iterable[tuple[Point, Exact]] = zip(noise.atoms, noise.weights, strict=True)
        if noise.shape:
            nodes = rule(noise.shape, noise.dimension, *rules[k])
        for delta, weight in nodes:
            yield Term(single(Atom(moved(point, eps, delta))), label, weight)


def expanded(problem: Problem, arithmetic: Arithmetic, degree: int) -> Fitted:
    """(7) with f replaced by its Taylor polynomials, which takes only the noise's moments."""
    eps = required(problem, "eps")
    require_size(len(problem.x) * comb(problem.dimension + degree, degree), arithmetic.name)
    orders = tuple(partials(problem.dimension, degree if eps else 0))
    terms = _merged(_taylor_terms, problem.x, problem.y, problem.noises, orders, eps)
    return _minimise(problem, arithmetic, terms)


def _limit(
    problem: Problem, arithmetic: Arithmetic, noises: tuple[Noise, ...], variance: Fraction
) -> Fitted:
    if problem.mu is None and not problem.eps:
        raise InputError(f"{problem.estimator} needs mu, or eps > 0")
    mu = required(problem, "lam") / problem.eps**2 if problem.mu is None else problem.mu
    require_size(len(problem.x) * (problem.dimension + 1), arithmetic.name)
    orders = tuple(partials(problem.dimension, 1))[1:]
    terms, _ = _merged(_taylor_terms, problem.x, problem.y, noises, orders, Fraction(1))
    slopes = [term._replace(weight=term.weight * variance) for term in terms]
    base = ridge(problem, arithmetic)
    return replace(base, function=_solve(problem, arithmetic, slopes, mu, base.function))


def _taylor_terms(
    x: tuple[Point, ...],
    y: tuple[Exact, ...],
    noises: tuple[Noise, ...],
    orders: tuple[Partial, ...],
    eps: Exact,
) -> Iterator[Term]:
    """Each E(Σ ∂ᵃf(x)·(εδ)ᵃ/a! - y)² as a weighted sum of squares of independent functionals."""
    sizes = [eps ** len(a) / prod(map(factorial, Counter(a).values())) for a in orders]
    for point, label, noise in zip(x, y, noises, strict=True):
        for k, column, weight in _completed_squares(noise, orders):
            entries = zip(column, sizes[k:], orders[k:], strict=True)
            functional = tuple(
                (exact(c * size / sizes[k]), Atom(point, a)) for c, size, a in entries if c
            )
            # Only the first square holds the value f(x), and so the label.
            yield Term(functional, Fraction(0) if orders[k] else label, weight * sizes[k] ** 2)


@lru_cache(maxsize=64)
def _completed_squares(
    noise: Noise, orders: tuple[Partial, ...]
) -> list[tuple[int, list[Exact], Exact]]:
    """The exact LDLᵀ factors of the noise's matrix of moments, without its zero pivots."""
    rest = np.array([[noise.moment(a + b) for b in orders] for a in orders], dtype=object)
    squares = []
    for k in range(len(orders)):
        if sign(pivot := exact(rest[k, k])):
            column = rest[k:, k] / pivot
            squares.append((k, list(column), pivot))
            rest[k:, k:] -= np.outer(column, column) * pivot
    return squares


@lru_cache(maxsize=64)
def _merged(terms: Callable[..., Iterable[Term]], *arguments: Any) -> Merged:
    """One term for each functional. The work is exact, so it serves every precision and every λ."""
    merged: dict[Functional, Term] = {}
    clashes: dict[Point, None] = {}
    for term in terms(*arguments):
        if (old := merged.get(term.functional)) is not None:
            if old.target != term.target:
                clashes[term.functional[0][1].point] = None
            weight = old.weight + term.weight
            mean = (old.target * old.weight + term.target * term.weight) / weight
            term = Term(term.functional, mean, weight)
        merged[term.functional] = term
    return list(merged.values()), list(clashes)


def _minimise(problem: Problem, arithmetic: Arithmetic, terms: Merged) -> Fitted:
    merged, clashes = terms
    notices = tuple(
        f"the point {describe(point)} is repeated with different labels; their mean is fitted"
        for point in clashes
    )
    return Fitted(_solve(problem, arithmetic, merged, required(problem, "lam")), notices=notices)


def _solve(
    problem: Problem,
    arithmetic: Arithmetic,
    terms: list[Term],
    lam: Exact,
    keep: Expansion | None = None,
) -> Expansion:
    """Minimise the mean loss plus lam·‖f‖², among functions with `keep`'s values at the samples."""
    held = [] if keep is None else [Atom(x) for x in dict.fromkeys(problem.x)]
    family = [*map(single, held), *(term.functional for term in terms)]
    require_size(len(family), arithmetic.name)
    atoms = [atom for functional in family for _, atom in functional]
    require_positive(problem.kernel, atoms, arithmetic.digits)
    targets = arithmetic.array([term.target for term in terms])
    if keep is not None:
        targets = np.concatenate([keep.values(held), targets])
    weights = [term.weight for term in terms]
    span = Span(problem.kernel, arithmetic, family)
    function = span.least_squares(targets[:, None], weights, lam * len(problem.x), len(held))
    return function.with_error(0, keep is None or keep.rigorous)
