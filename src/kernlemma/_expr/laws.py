"""The named laws, one record each. Formulas are text in the parameters, x, t and a count n."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from flint import arb

from .._numbers.intervals import Interval
from .._numbers.reals import ball, enclosed
from .reader import Scope
from .tree import INTEGER, REAL, Expr, Operator, define, make, substitute, symbol


class Transform(NamedTuple):
    """The mean of exp(t*X) or of X^t."""

    value: str
    range: str = "true"  # in which it is finite and has this value, as do its derivatives in t
    below: str = ""  # the part of it that comes from X <= x, for x in the support


@dataclass(frozen=True)
class Law:
    parameters: str
    ranges: str
    support: tuple[str, str]
    density: str  # for a law on whole numbers, the probability of x
    exponential: Transform | None = None
    power: Transform | None = None
    whole: bool = False
    light: bool = True  # exp(t*X) has a mean for every t
    # For n independent copies: a law, its parameters, and the result in terms of x of that law.
    copies: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


LAWS = {
    "normal": Law(
        "m v",
        "v > 0",
        ("-oo", "oo"),
        "exp(-(x - m)^2/(2*v))/sqrt(2*pi*v)",
        Transform(
            "exp(m*t + v*t^2/2)", below="exp(m*t + v*t^2/2)*normal_cdf((x - m - v*t)/sqrt(v))"
        ),
    ),
    "uniform": Law(
        "a b",
        "a < b",
        ("a", "b"),
        "1/(b - a)",
        Transform(
            "(exp(t*b) - exp(t*a))/(t*(b - a))", "t != 0", "(exp(t*x) - exp(t*a))/(t*(b - a))"
        ),
        Transform(
            "(b^(t + 1) - a^(t + 1))/((t + 1)*(b - a))",
            "t = floor(t) and t >= 0 or a >= 0 and t > -1 or a > 0 and t != -1",
            "(x^(t + 1) - a^(t + 1))/((t + 1)*(b - a))",
        ),
        copies={
            "maximum": ("beta", "n", "1", "a + (b - a)*x"),
            "minimum": ("beta", "1", "n", "a + (b - a)*x"),
        },
    ),
    "bernoulli": Law(
        "p",
        "0 <= p <= 1",
        ("0", "1"),
        "1 - p + (2*p - 1)*x",
        whole=True,
        copies={"sum": ("binomial", "n", "p", "x")},
    ),
    "rademacher": Law(
        "",
        "true",
        ("-1", "1"),
        "x^2/2",
        whole=True,
        copies={"sum": ("binomial", "n", "1/2", "2*x - n")},
    ),
    "binomial": Law(
        "k p",
        "k >= 0 and 0 <= p <= 1",
        ("0", "k"),
        "binomial(k, x)*p^x*(1 - p)^(k - x)",
        Transform("(1 - p + p*exp(t))^k"),
        whole=True,
        copies={"sum": ("binomial", "n*k", "p", "x")},
    ),
    "poisson": Law(
        "r",
        "r > 0",
        ("0", "oo"),
        "exp(-r)*r^x/factorial(x)",
        Transform("exp(r*(exp(t) - 1))"),
        whole=True,
        copies={"sum": ("poisson", "n*r", "x")},
    ),
    "exponential": Law(
        "r",
        "r > 0",
        ("0", "oo"),
        "r*exp(-r*x)",
        Transform("r/(r - t)", "t < r", "r*(1 - exp((t - r)*x))/(r - t)"),
        Transform("gamma(1 + t)/r^t", "t > -1", "gamma(1 + t)/r^t*gamma_cdf(1 + t, r*x)"),
        light=False,
        copies={"sum": ("gamma", "n", "r", "x"), "minimum": ("exponential", "n*r", "x")},
    ),
    "laplace": Law(
        "m b",
        "b > 0",
        ("-oo", "oo"),
        "exp(-abs(x - m)/b)/(2*b)",
        Transform(
            "exp(m*t)/(1 - b^2*t^2)",
            "b^2*t^2 < 1",
            "exp(m*t)*(exp((t + 1/b)*min(x - m, 0))/(1 + b*t)"
            " + (1 - exp((t - 1/b)*max(x - m, 0)))/(1 - b*t))/2",
        ),
        light=False,
    ),
    "chi2": Law(
        "k",
        "k > 0",
        ("0", "oo"),
        "x^(k/2 - 1)*exp(-x/2)/(2^(k/2)*gamma(k/2))",
        Transform("(1 - 2*t)^(-k/2)", "t < 1/2"),
        Transform(
            "2^t*gamma(k/2 + t)/gamma(k/2)",
            "t > -k/2",
            "2^t*gamma(k/2 + t)/gamma(k/2)*gamma_cdf(k/2 + t, x/2)",
        ),
        light=False,
        copies={"sum": ("chi2", "n*k", "x")},
    ),
    "gamma": Law(
        "a r",
        "a > 0 and r > 0",
        ("0", "oo"),
        "r^a*x^(a - 1)*exp(-r*x)/gamma(a)",
        Transform("(1 - t/r)^(-a)", "t < r"),
        Transform(
            "gamma(a + t)/(gamma(a)*r^t)",
            "t > -a",
            "gamma(a + t)/(gamma(a)*r^t)*gamma_cdf(a + t, r*x)",
        ),
        light=False,
        copies={"sum": ("gamma", "n*a", "r", "x")},
    ),
    "beta": Law(
        "a b",
        "a > 0 and b > 0",
        ("0", "1"),
        "x^(a - 1)*(1 - x)^(b - 1)*gamma(a + b)/(gamma(a)*gamma(b))",
        power=Transform(
            "gamma(a + t)*gamma(a + b)/(gamma(a)*gamma(a + b + t))",
            "t > -a",
            "gamma(a + t)*gamma(a + b)/(gamma(a)*gamma(a + b + t))*beta_cdf(a + t, b, x)",
        ),
    ),
}


def _distribution(
    name: str, value: Callable[..., arb], law: str, last: Callable[[Expr], list[Expr]], *fixed: Expr
) -> Operator:
    """The distribution function of a law: its parameters come first, and then the point."""

    def slopes(*args: Expr) -> list[Expr | None]:
        density = Named(law, (*args[:-1], *fixed)).formula(LAWS[law].density, x=args[-1])
        return [*[None] * len(args[:-1]), density]

    count = len(LAWS[law].parameters.split()) - len(fixed) + 1
    return Operator(
        name=name,
        arity=(count, count),
        domain=lambda *args: [
            *(a > 0 for a in args[:-1]),
            args[-1] >= 0,
            *last(args[-1]),
        ],
        smooth=lambda *args: [
            *(a > 0 for a in args),
            *(make("<", *c.args) for c in last(args[-1])),
        ],
        slopes=slopes,
        range=Interval.of(0, 1),
        values={
            "exact": lambda *xs: enclosed(value(*map(ball, xs))),
            "float": lambda *xs: float(value(*map(arb, xs))),
        },
    )


define(
    _distribution(
        "gamma_cdf", lambda a, x: x.gamma_lower(a, 1), "gamma", lambda x: [], make("mul")
    ),
    _distribution("beta_cdf", lambda a, b, x: x.beta_lower(a, b, 1), "beta", lambda x: [x <= 1]),
)


# The normal density times exp(t*x^2): a range, a factor, and another normal law's parameters.
TILTED = (
    "2*t*v < 1",
    "exp(t*m^2/(1 - 2*t*v))/sqrt(1 - 2*t*v)",
    "m/(1 - 2*t*v)",
    "v/(1 - 2*t*v)",
)


@cache
def _read(text: str) -> Expr:
    symbols = {name: symbol(name, INTEGER if name == "n" else REAL) for name in "abkmnprtvx"}
    return -_read(text[1:]) if text == "-oo" else Scope(symbols).read(text)


class Named(NamedTuple):
    """A law of the table, at some parameters."""

    name: str
    parameters: tuple[Expr, ...]

    @property
    def law(self) -> Law:
        return LAWS[self.name]

    @property
    def ends(self) -> tuple[Expr, Expr]:
        return self.formula(self.law.support[0]), self.formula(self.law.support[1])

    def formula(self, text: str, **values: Expr) -> Expr:
        own = dict(zip(self.law.parameters.split(), self.parameters, strict=True))
        return substitute(_read(text), own | values)
