"""The estimators that are linear in y. Each is least squares over its own functionals."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from math import comb, factorial, prod
from typing import NamedTuple

import numpy as np

from .._base.accuracy import decades
from .._base.arithmetic import Arithmetic, Exact, sign
from .._base.errors import Inconclusive, InputError
from .._base.formulas import exact
from .._base.quadrature import rule, rule_size
from .._rkhs.expansion import Expansion
from .._rkhs.gram import Atom, Point, describe, partials
from .._rkhs.kernel import Partial, polynomial_degree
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


def ridge(problem: Problem, arithmetic: Arithmetic) -> Fitted:
    """(5): the mean squared error at the samples."""
    terms = (
        Term(single(Atom(x)), y, Fraction(1)) for x, y in zip(problem.x, problem.y, strict=True)
    )
    return _minimise(problem, arithmetic, terms)


def augmented(problem: Problem, arithmetic: Arithmetic) -> Fitted:
    """(7): the mean squared error at the samples moved by ε times the noise."""
    eps = required(problem, "eps")
    if not eps:
        return ridge(problem, arithmetic)
    if not any(noise.shape for noise in problem.noises):
        return _perturbed(problem, arithmetic, 0)
    degree = polynomial_degree(problem.kernel, problem.dimension)
    if degree is not None:
        return _expanded(problem, arithmetic, degree)
    if not required(problem, "lam"):
        raise InputError("continuous noise needs lam > 0, unless the kernel is a polynomial")
    # A rule of order q errs by about ε^2q; the finer of two is kept, their distance is its error.
    order = 2 + arithmetic.digits // (4 * decades(min(exact(eps), Fraction(1), key=float)) + 4)
    size = sum(rule_size(n.shape or "", n.dimension, order + 2) for n in problem.noises)
    if size > MAX_FUNCTIONALS[arithmetic.name]:
        raise Inconclusive(f"the noise's quadrature would need {size} points; ask for fewer digits")
    coarse, fine = (_perturbed(problem, arithmetic, q).function for q in (order, order + 2))
    notice = "the noise is integrated by quadrature, whose error is estimated from two rules"
    return Fitted(fine.with_error((fine + coarse.scaled(-1)).norm(), False), notices=(notice,))


def augmented_linearised(problem: Problem, arithmetic: Arithmetic) -> Fitted:
    """(11): as (7), with f replaced by its tangent plane at each sample."""
    return _expanded(problem, arithmetic, 1)


def augmented_limit(problem: Problem, arithmetic: Arithmetic) -> Fitted:
    """(8), with a minus sign: keep ridge's values at the samples; minimise ⟨f, Σf⟩ + μ‖f‖²."""
    return _limit(problem, arithmetic, problem.noises, Fraction(1))


def adversarial_limit(problem: Problem, arithmetic: Arithmetic) -> Fitted:
    """(12), with a minus sign: (8) for E δδᵀ = I."""
    noises = (axes(problem.dimension),) * len(problem.x)
    return _limit(problem, arithmetic, noises, Fraction(problem.dimension))


def _perturbed(problem: Problem, arithmetic: Arithmetic, order: int) -> Fitted:
    def nodes(noise: Noise) -> Iterable[tuple[Point, Exact]]:
        if noise.shape:
            return rule(noise.shape, noise.dimension, order, arithmetic.digits)
        return zip(noise.atoms, noise.weights, strict=True)

    require_size(sum(len(noise.atoms) for noise in problem.noises), arithmetic.name)
    terms = (
        Term(single(Atom(moved(x, problem.eps, delta))), y, weight)
        for x, y, noise in zip(problem.x, problem.y, problem.noises, strict=True)
        for delta, weight in nodes(noise)
    )
    return _minimise(problem, arithmetic, terms)


def moved(x: Point, eps: Exact, delta: Point) -> Point:
    return tuple(exact(a + eps * d) for a, d in zip(x, delta, strict=True))


def _expanded(problem: Problem, arithmetic: Arithmetic, degree: int) -> Fitted:
    """(7) with f replaced by its Taylor polynomials, which takes only the noise's moments."""
    eps = required(problem, "eps")
    require_size(len(problem.x) * comb(problem.dimension + degree, degree), arithmetic.name)
    orders = tuple(partials(problem.dimension, degree if eps else 0))
    terms = (
        # Only the first square holds the value f(x), and so the label.
        Term(functional, Fraction(0) if functional[0][1].partial else y, weight)
        for x, y, noise in zip(problem.x, problem.y, problem.noises, strict=True)
        for functional, weight in _taylor_squares(x, noise, orders, eps)
    )
    return _minimise(problem, arithmetic, terms)


def _limit(
    problem: Problem, arithmetic: Arithmetic, noises: tuple[Noise, ...], variance: Fraction
) -> Fitted:
    if problem.mu is None and not problem.eps:
        raise InputError(f"{problem.estimator} needs mu, or eps > 0")
    mu = required(problem, "lam") / problem.eps**2 if problem.mu is None else problem.mu
    require_size(len(problem.x) * (problem.dimension + 1), arithmetic.name)
    orders = tuple(partials(problem.dimension, 1))[1:]
    slopes = _merged(
        Term(functional, Fraction(0), weight * variance)
        for x, noise in zip(problem.x, noises, strict=True)
        for functional, weight in _taylor_squares(x, noise, orders, Fraction(1))
    )[0]
    base = ridge(problem, arithmetic)
    return replace(base, function=_solve(problem, arithmetic, slopes, mu, base.function))


def _taylor_squares(
    x: Point, noise: Noise, orders: tuple[Partial, ...], eps: Exact
) -> Iterator[tuple[Functional, Exact]]:
    """E(Σ ∂ᵃf(x)·(εδ)ᵃ/a!)² as a weighted sum of squares of independent functionals."""
    sizes = [eps ** len(a) / prod(map(factorial, Counter(a).values())) for a in orders]
    for k, column, weight in _completed_squares(noise, orders):
        parts = zip(column, sizes[k:], orders[k:], strict=True)
        functional = tuple((exact(c * size / sizes[k]), Atom(x, a)) for c, size, a in parts if c)
        yield functional, weight * sizes[k] ** 2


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


def _merged(terms: Iterable[Term]) -> tuple[list[Term], list[Point]]:
    """One term for each functional, and the points that came with differing targets."""
    merged: dict[Functional, Term] = {}
    clashes: dict[Point, None] = {}
    for term in terms:
        if (old := merged.get(term.functional)) is not None:
            if old.target != term.target:
                clashes[term.functional[0][1].point] = None
            weight = old.weight + term.weight
            mean = (old.target * old.weight + term.target * term.weight) / weight
            term = Term(term.functional, mean, weight)
        merged[term.functional] = term
    return list(merged.values()), list(clashes)


def _minimise(problem: Problem, arithmetic: Arithmetic, terms: Iterable[Term]) -> Fitted:
    merged, clashes = _merged(terms)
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
    weights = [term.weight / len(problem.x) for term in terms]
    span = Span(problem.kernel, arithmetic, family)
    function = span.least_squares(targets[:, None], weights, lam, len(held))
    return function.with_error(0, keep is None or keep.rigorous)
