"""Random sums and ratios of monomials, given as functions, against an oracle on their exponents."""

import random
from fractions import Fraction
from itertools import combinations, pairwise

import mpmath
import pytest
import sympy as sp

import kernlemma as kl
from kernlemma._rkhs.formulas import evaluated, parse, symbol

EXPONENTS = [Fraction(k, 2) for k in range(-4, 11)] + [Fraction(k, 3) for k in (-1, 1, 2, 4, 5)]


def monomials(rng, count):
    return sorted({(rng.choice(EXPONENTS), rng.choice(EXPONENTS)) for _ in range(count)})


def order(above, below, alpha):
    return min(a + b * alpha for a, b in above) - min(a + b * alpha for a, b in below)


def telling_alphas(sums, least):
    """Every crossing of two terms, and points between and beyond them."""
    pairs = (pair for terms in sums for pair in combinations(terms, 2))
    crossings = {(a - c) / (d - b) for (a, b), (c, d) in pairs if b != d}
    marks = sorted({alpha for alpha in crossings if alpha > least} | {least, Fraction(10**6)})
    return marks + [(low + high) / 2 for low, high in pairwise(marks)]


def as_text(terms):
    return " + ".join(f"eps^({a})*lam^({b})" for a, b in terms)


def as_function(rng, above, below):
    def weighted(terms):
        weights = [10 ** rng.uniform(-6, 6) for _ in terms]
        return lambda eps, lam: sum(
            weight
            * eps ** (mpmath.mpf(a.numerator) / a.denominator)
            * lam ** (mpmath.mpf(b.numerator) / b.denominator)
            for weight, (a, b) in zip(weights, terms, strict=True)
        )

    top, bottom = weighted(above), weighted(below)
    return lambda eps, lam: top(eps, lam) / bottom(eps, lam)


def exponents_of(law):
    def terms(side):
        powers = [term.as_powers_dict() for term in sp.Add.make_args(sp.expand(side))]
        return [tuple(Fraction(str(p[s])) for s in (eps, lam)) for p in powers]

    eps, lam = sp.symbols("eps lam", positive=True)
    tree = evaluated(parse(law)).xreplace({symbol("eps"): eps, symbol("lam"): lam})
    return map(terms, tree.as_numer_denom())


def check(seed, as_formula):
    rng = random.Random(seed)
    above = monomials(rng, rng.randint(1, 4))
    below = monomials(rng, rng.randint(2, 3)) if seed % 2 else [(0, 0)]
    # A bound close to the truth: the error's own terms, one of them nudged or dropped.
    a, b = rng.choice(below)
    bound = [(c - a, d - b) for c, d in above]
    c, d = bound.pop(rng.randrange(len(bound)))
    if not bound or rng.random() < 0.8:
        nudges = [Fraction(k, 10) for k in (-5, -1, 0, 0, 0, 1)]
        bound.append((c + rng.choice(nudges), d + rng.choice(nudges)))
    where, least = rng.choice([((), Fraction(1, 10**6)), ("lam <= eps", Fraction(1))])
    error = as_function(rng, above, below)
    if as_formula:
        error = f"({as_text(above)})/({as_text(below)})"

    result = kl.rate(error, as_text(bound), where=where)

    alphas = telling_alphas([above, below, bound], least)
    gaps = [order(above, below, alpha) - order(bound, [(0, 0)], alpha) for alpha in alphas]
    holds = "proved" if as_formula else "supported"
    assert result.verdict == (holds if min(gaps) >= 0 else "refuted")
    if result:
        assert result.sharp == (max(gaps) == 0)
    top, bottom = exponents_of(result.law)
    for alpha in telling_alphas([above, below, top, bottom], least):
        assert order(top, bottom, alpha) == order(above, below, alpha)


@pytest.mark.parametrize("seed", [2])
def test_the_verdict_and_the_law_of_a_function(seed):
    check(seed, as_formula=False)


@pytest.mark.parametrize("seed", [2, 4, 29])
def test_the_verdict_and_the_law_of_a_formula(seed):
    check(seed, as_formula=True)


@pytest.mark.slow
@pytest.mark.parametrize("as_formula", [False, True])
@pytest.mark.parametrize("seed", range(200))
def test_two_hundred(seed, as_formula):
    check(seed, as_formula)
