"""Each entry of the table of laws, against quadrature or summation over SciPy's densities."""

import math

import pytest
from flint import fmpq
from scipy import integrate, stats

from kernlemma._checker.algebra import Algebra
from kernlemma._checker.goal import Goal
from kernlemma._expr.evaluator import Evaluator
from kernlemma._expr.laws import LAWS, TILTED, Named
from kernlemma._expr.logic import TRUE
from kernlemma._expr.tree import number

# Parameters, and SciPy's law.
INSTANCES = {
    "normal": ((0.5, 2.25), lambda m, v: stats.norm(m, math.sqrt(v))),
    "uniform": ((0.5, 3), lambda a, b: stats.uniform(a, b - a)),
    "bernoulli": ((0.25,), stats.bernoulli),
    "rademacher": ((), lambda: stats.rv_discrete(values=([-1, 1], [0.5, 0.5]))),
    "binomial": ((5, 0.25), stats.binom),
    "poisson": ((1.5,), stats.poisson),
    "exponential": ((1.5,), lambda r: stats.expon(scale=1 / r)),
    "laplace": ((0.5, 0.75), stats.laplace),
    "chi2": ((3,), stats.chi2),
    "gamma": ((2.5, 1.5), lambda a, r: stats.gamma(a, scale=1 / r)),
    "beta": ((2.5, 1.5), stats.beta),
}


def exactly(x):
    return number(fmpq(*float(x).as_integer_ratio()))


def value(named, text, **at):
    found = Evaluator({}, "float")(named.formula(text, **{k: exactly(x) for k, x in at.items()}))
    return found if isinstance(found, bool) else float(found)


def instance(name):
    parameters, law = INSTANCES[name]
    return Named(name, tuple(map(exactly, parameters))), law(*parameters)


def mean(law, f, up_to=60):
    low, high = law.support()
    low, high = max(low, -60), min(high, up_to)
    if hasattr(law, "pmf"):
        return sum(f(k) * law.pmf(k) for k in range(int(low), math.floor(high) + 1))
    kinks = [0.5] if low < 0.5 < high else None
    return integrate.quad(lambda x: f(x) * law.pdf(x), low, high, points=kinks)[0]


def test_every_law_has_an_instance():
    assert INSTANCES.keys() == LAWS.keys()


@pytest.mark.parametrize("name", LAWS)
def test_support_and_density(name):
    named, law = instance(name)
    ends = [
        float(str(end).replace("oo", "inf")) if "oo" in str(end) else float(end.value)
        for end in named.ends
    ]
    assert ends == list(law.support())
    assert value(named, named.law.ranges)
    assert named.law.whole == hasattr(law, "pmf")
    for x in (0, 1) if named.law.whole else (0.625, 0.75):
        expected = law.pmf(x) if named.law.whole else law.pdf(x)
        assert value(named, named.law.density, x=x) == pytest.approx(expected, rel=1e-12)


TRANSFORMS = [(n, k) for n in LAWS for k in ("exponential", "power") if getattr(LAWS[n], k)]


@pytest.mark.parametrize(("name", "kind"), TRANSFORMS)
def test_transforms(name, kind):
    (named, law), table = instance(name), getattr(LAWS[name], kind)
    for t in (-0.375, 0.125) if kind == "exponential" else (-0.375, 1.5):

        def f(x, t=t):
            return math.exp(t * x) if kind == "exponential" else x**t

        assert value(named, table.range, t=t)
        assert value(named, table.value, t=t) == pytest.approx(mean(law, f), rel=1e-7)
        for x in [x for x in (0.25, 0.875) if x > law.support()[0]] if table.below else ():
            assert value(named, table.below, t=t, x=x) == pytest.approx(mean(law, f, x), rel=1e-7)


def test_the_tilted_normal_law():
    named, law = instance("normal")
    inside, factor, m, v = (value(named, text, t=0.125) for text in TILTED)
    assert inside
    assert not value(named, TILTED[0], t=1 / 4.5 + 1e-15)
    for x in (-1, 0.25, 2):
        tilted = factor * stats.norm(m, math.sqrt(v)).pdf(x)
        assert tilted == pytest.approx(math.exp(x**2 / 8) * law.pdf(x))


# The edges of the ranges: there the integrand no longer decays, or has a pole that is too strong.
EDGES = [
    ("exponential", "exponential", 1.5),
    ("laplace", "exponential", 4 / 3 + 1e-15),
    ("laplace", "exponential", -4 / 3 - 1e-15),
    ("chi2", "exponential", 0.5),
    ("gamma", "exponential", 1.5),
    ("exponential", "power", -1),
    ("chi2", "power", -1.5),
    ("gamma", "power", -2.5),
    ("beta", "power", -2.5),
]


@pytest.mark.parametrize(("name", "kind", "edge"), EDGES)
def test_a_range_ends_where_the_mean_diverges(name, kind, edge):
    (named, law), table = instance(name), getattr(LAWS[name], kind)
    assert value(named, table.range, t=0.999 * edge)
    assert not value(named, table.range, t=edge)
    if kind == "exponential":
        far = math.copysign(200, edge)
        assert edge * far + law.logpdf(far) > -2
        assert not named.law.light
    else:
        assert 1e-9 ** (edge + 1) * law.pdf(1e-9) > 0.1


@pytest.mark.parametrize(("name", "fold"), [(n, f) for n in LAWS for f in LAWS[n].copies])
def test_the_law_of_three_copies(name, fold):
    named, law = instance(name)
    other, *parameters, text = LAWS[name].copies[fold]
    result = INSTANCES[other][1](*(value(named, each, n=3) for each in parameters))
    offset = value(named, text, n=3, x=0)
    slope = value(named, text, n=3, x=1) - offset
    if fold == "sum":
        expected = mean(law, lambda x: math.exp(-x / 2)) ** 3
        assert mean(result, lambda x: math.exp(-(offset + slope * x) / 2)) == pytest.approx(
            expected
        )
    else:
        expected = law.cdf(1) ** 3 if fold == "maximum" else 1 - law.sf(1) ** 3
        assert result.cdf((1 - offset) / slope) == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    ["gamma_cdf(3, 7/4)", "gamma_cdf(5/2, 7/4)", "beta_cdf(5/2, 3, 1/3)", "beta_cdf(3, 5/2, 1/3)"],
)
def test_the_closed_forms_of_distribution_functions(text):
    tree = Goal({}, (), TRUE).number(text)
    algebra = Algebra([], [tree])
    closed, at = algebra.tree(algebra(tree)), Evaluator({}, "float")
    assert "cdf" not in str(closed)
    assert at(closed) == pytest.approx(at(tree), rel=1e-12)
