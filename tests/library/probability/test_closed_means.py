"""The checker's closed form of a mean under a named law, against SciPy's density."""

import math
from itertools import pairwise

import pytest
from scipy import integrate, stats

from kernlemma._checker.expectations import means
from kernlemma._checker.goal import hypothetical
from kernlemma._checker.means import has_means
from kernlemma._expr.evaluator import Evaluator
from kernlemma._expr.statement import Source, read

WHOLE = {
    "poisson(3/2)": stats.poisson(1.5),
    "binomial(50, 1/16)": stats.binom(50, 1 / 16),  # too many points to be listed
}
POSITIVE = {
    "uniform(1/2, 3)": stats.uniform(0.5, 2.5),
    "exponential(3/2)": stats.expon(scale=2 / 3),
    "gamma(5/2, 3/2)": stats.gamma(2.5, scale=2 / 3),
    "chi2(3)": stats.chi2(3),
    "beta(5/2, 2)": stats.beta(2.5, 2),
}
LAWS = {
    "normal(1/2, 9/4)": stats.norm(0.5, 1.5),
    "laplace(1/2, 3/4)": stats.laplace(0.5, 0.75),
    **WHOLE,
    **POSITIVE,
}
ANYWHERE = {
    "E(X^3 - 2*X)": lambda x: x**3 - 2 * x,
    "E(X^2*exp(-X/3))": lambda x: x**2 * math.exp(-x / 3),
    "E(abs(2 - 3*X))": lambda x: abs(2 - 3 * x),
    "E(X*sign(X - 3/4))": lambda x: math.copysign(1, x - 0.75) * x,
    "E(max(X, 2))": lambda x: max(x, 2),
    "E(piecewise((X, X < 2), (-1, true)))": lambda x: x if x < 2 else -1,
    "P(X = 2)": lambda x: x == 2,
    "P(X != 1)": lambda x: x != 1,
    "P(X <= -1)": lambda x: x <= -1,
    "P(1 < X <= 3)": lambda x: 1 < x <= 3,
    "P(X < 1 or X >= 2)": lambda x: not 1 <= x < 2,
    "P(exp(X) > exp(3/4))": lambda x: x > 0.75,
    "P((X - 1)^2 >= 1)": lambda x: abs(x - 1) >= 1,
}
ON_POSITIVE = {
    "E(sqrt(X))": math.sqrt,
    "E(X^(-1/3))": lambda x: x ** (-1 / 3),
    "E(X*log(X))": lambda x: x * math.log(x),
    "E(log(X)^2)": lambda x: math.log(x) ** 2,
    "E(exp(log(X)*2/3))": lambda x: x ** (2 / 3),
    "P(log(X) < log(3/4))": lambda x: x < 0.75,
}
ON_WHOLE = {
    "E(1/(X + 1))": lambda x: 1 / (x + 1),
    "E(2/(X + 3))": lambda x: 2 / (x + 3),
    "E(2^X)": lambda x: 2**x,
    "P(X <= 45)": lambda x: x <= 45,
}
FUNCTIONS = ANYWHERE | ON_POSITIVE | ON_WHOLE
CASES = [
    (law, formula)
    for laws, formulas in ((LAWS, ANYWHERE), (POSITIVE, ON_POSITIVE), (WHOLE, ON_WHOLE))
    for law in laws
    for formula in formulas
]


def by_density(law, f):
    low, high = max(law.support()[0], -90), min(law.support()[1], 90)
    if hasattr(law, "pmf"):
        return sum(f(k) * law.pmf(k) for k in range(int(high) + 1))
    cuts = [low, *(x for x in (-1, 0, 0.5, 2 / 3, 0.75, 1, 2, 3) if low < x < high), high]
    return sum(integrate.quad(lambda x: f(x) * law.pdf(x), *ends)[0] for ends in pairwise(cuts))


@pytest.mark.parametrize(("law", "formula"), CASES)
def test_a_mean_under_a_named_law(law, formula):
    statement = read(Source(f"{formula} = 0", (f"X ~ {law}",)))
    conditions, normal = means(hypothetical(statement, statement.goal), densities=True)
    closed = normal.claim.args[0]
    assert not has_means(closed)
    assert not conditions.claim.args
    expected = by_density(LAWS[law], FUNCTIONS[formula])
    assert float(Evaluator({}, "float")(closed)) == pytest.approx(expected, rel=1e-7, abs=1e-10)
