"""Textbook theorems on real numbers, which a proof may cite. Each names all of its conditions."""

from collections.abc import Sequence
from functools import cache

from .._expr.reader import Scope
from .._expr.tree import INTEGER, REAL, Expr, substitute, symbol
from .goal import Goal, need, rule
from .logic import fits

# The variables are those of x, y, z and the whole number n that stand in it, in that order.
THEOREMS = {
    "exp above its tangents": "exp(x) >= exp(y)*(1 + x - y)"
    " and (x = y or exp(x) > exp(y)*(1 + x - y))",
    "log below its tangents": "x > 0 and y > 0 -> log(x) <= log(y) + x/y - 1"
    " and (x = y or log(x) < log(y) + x/y - 1)",
    "exp increases": "(x < y -> exp(x) < exp(y)) and (x <= y -> exp(x) <= exp(y))",
    "log increases": "x > 0 -> (x < y -> log(x) < log(y)) and (x <= y -> log(x) <= log(y))",
    "powers increase": "x >= 0 and z > 0 -> (x < y -> x^z < y^z) and (x <= y -> x^z <= y^z)",
    "Bernoulli": "x >= 0 and n >= 0 -> x^n >= 1 + n*(x - 1)",
    "convex power": "x >= 0 and y > 0 and z >= 1 -> x^z >= y^z*(1 + z*(x/y - 1))",
    "negative power": "x > 0 and y > 0 and z <= 0 -> x^z >= y^z*(1 + z*(x/y - 1))",
    "concave power": "x >= 0 and y > 0 and 0 < z <= 1 -> x^z <= y^z*(1 + z*(x/y - 1))",
    "size of a power": "n >= 0 or x != 0 -> abs(x^n) = abs(x)^n",
    "sine is short": "abs(sin(x) - sin(y)) <= abs(x - y)",
    "period of the cosine": "cos(x) = 1 and -2*pi < x < 2*pi -> x = 0",
    "reflection of gamma": "x != floor(x) -> gamma(x)*gamma(1 - x)*sin(pi*x) = pi",
    "duplication of gamma": "x > 0 -> gamma(x)*gamma(x + 1/2) = 2^(1 - 2*x)*sqrt(pi)*gamma(2*x)",
    "Lambert's equation": "x >= -exp(-1) -> lambertw(x)*exp(lambertw(x)) = x",
    "tail of the error function": "x >= 0 -> erfc(x) <= exp(-x^2)",
    "Pascal": "binomial(x + 1, n + 1) = binomial(x, n) + binomial(x, n + 1)",
}  # fmt: skip
_VARIABLES = {name: symbol(name, INTEGER if name == "n" else REAL) for name in "xyzn"}


@cache
def _read(name: str) -> tuple[Expr, list[Expr]]:
    statement = Scope(_VARIABLES).read(THEOREMS[name])
    return statement, [x for x in _VARIABLES.values() if x.name in statement.free]


def cited(name: str, terms: Sequence[Expr]) -> Expr:
    statement, variables = _read(name)
    pairs = list(zip(variables, terms, strict=True))
    need(all(fits(term, x.type) for x, term in pairs), f"the terms do not fit {name!r}")
    return substitute(statement, {x.name: term for x, term in pairs})


@rule("theorem")
def theorem(goal: Goal, instances: Sequence[Sequence[str]]) -> list[Goal]:
    """Each instance is a theorem's name, and then a term for each of its variables."""
    found = (cited(name, list(map(goal.number, terms))) for name, *terms in instances)
    return [goal.knowing(*found)]
