"""Classical integrals that have no elementary antiderivative. Each names all of its conditions."""

from collections.abc import Mapping
from functools import cache

from .._expr.reader import Scope
from .._expr.tree import Expr, make, substitute, symbol
from .goal import Goal, need, rule
from .integrals import integrable, plain

# The integrand in t with its range, the conditions, and the value.
CLASSICAL = {
    "Gauss": ("exp(p*t - c*t^2), t, -oo, oo", "c > 0", "sqrt(pi/c)*exp(p^2/(4*c))"),
    "Gauss, with a wave": (
        "exp(-c*t^2)*cos(p*t), t, 0, oo",
        "c > 0",
        "sqrt(pi/c)*exp(-p^2/(4*c))/2",
    ),
    "gamma": (
        "t^(s - 1)*exp(-c*t^p), t, 0, oo",
        "c > 0 and s*p > 0",
        "gamma(s/p)/(abs(p)*c^(s/p))",
    ),
    "digamma": (
        "t^(s - 1)*log(t)*exp(-c*t), t, 0, oo",
        "c > 0 and s > 0",
        "gamma(s)*(digamma(s) - log(c))/c^s",
    ),
    "beta": (
        "t^(s - 1)*(1 - t^p)^(q - 1), t, 0, 1",
        "s > 0 and p > 0 and q > 0",
        "gamma(s/p)*gamma(q)/(p*gamma(s/p + q))",
    ),
    "beta, on a half-line": (
        "t^(s - 1)*(1 + c*t^p)^(-q), t, 0, oo",
        "c > 0 and p > 0 and 0 < s < p*q",
        "gamma(s/p)*gamma(q - s/p)/(p*gamma(q)*c^(s/p))",
    ),
    "Wallis": (
        "sin(t)^(p - 1)*cos(t)^(q - 1), t, 0, pi/2",
        "p > 0 and q > 0",
        "gamma(p/2)*gamma(q/2)/(2*gamma((p + q)/2))",
    ),
    "Bose": ("t^(s - 1)/(exp(c*t) - 1), t, 0, oo", "c > 0 and s > 1", "gamma(s)*zeta(s)/c^s"),
    "Fermi": (
        "t^(s - 1)/(exp(c*t) + 1), t, 0, oo",
        "c > 0 and s > 1",
        "(1 - 2^(1 - s))*gamma(s)*zeta(s)/c^s",
    ),
    "Dirichlet": ("sin(p*t)/t, t, 0, oo", "true", "sign(p)*pi/2"),
    "Dirichlet, damped": ("exp(-c*t)*sin(p*t)/t, t, 0, oo", "c > 0", "atan(p/c)"),
    "Laplace": ("cos(p*t)/(c + t^2), t, 0, oo", "c > 0", "pi*exp(-abs(p)*sqrt(c))/(2*sqrt(c))"),
    "Laplace, with a sine": (
        "t*sin(p*t)/(c + t^2), t, 0, oo",
        "c > 0",
        "sign(p)*pi*exp(-abs(p)*sqrt(c))/2",
    ),
    "Fresnel": ("cos(c*t^2 + p), t, 0, oo", "c > 0", "sqrt(pi/c)*cos(p + pi/4)/2"),
    "Schlomilch": (
        "exp(-c*t^2 - q/t^2), t, 0, oo",
        "c > 0 and q >= 0",
        "sqrt(pi/c)*exp(-2*sqrt(c*q))/2",
    ),
    "Frullani": ("(exp(-p*t) - exp(-q*t))/t, t, 0, oo", "p > 0 and q > 0", "log(q/p)"),
}


@cache
def _read(name: str) -> list[Expr]:
    integral, *rest = CLASSICAL[name]
    scope = Scope({letter: symbol(letter) for letter in "scpq"})
    return [scope.read(text) for text in (f"integral({integral})", *rest)]


def entry(name: str, values: Mapping[str, Expr]) -> list[Expr]:
    """The integral, its conditions and its value."""
    need(values.keys() == _read(name)[0].free, f"the letters do not fit {name!r}")
    return [substitute(part, values) for part in _read(name)]


@rule("classical")
def classical(goal: Goal, name: str, values: Mapping[str, str]) -> list[Goal]:
    integral, conditions, value = entry(name, {k: plain(goal, v) for k, v in values.items()})
    return [goal.asking(conditions), goal.knowing(integrable(integral), make("=", integral, value))]
