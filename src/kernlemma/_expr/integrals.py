"""The integral, and the claim that it converges.

`integrable` says that the integrand is defined almost everywhere on the range, and has an integral
there in the sense of Henstock and Kurzweil. That takes in Lebesgue's integral and improper ones,
such as that of sin(x)/x, but no principal value.
"""

from .arithmetic import ZERO, infinite
from .conditions import defined, required, smooth
from .derivative import derivative
from .evaluator import Evaluator
from .logic import FALSE, implies
from .quadrature import integral_value
from .tree import REAL, TRUTH, Expr, Operator, define, fresh, make, substitute, symbol


def _domain(body: Expr, x: Expr, low: Expr, high: Expr) -> list[Expr]:
    """What the integrand needs of its variable is a part of convergence, and is not assumed."""
    return [condition for condition in defined(body) if x.name not in condition.free]


def _smooth(variable: Expr, body: Expr, x: Expr, low: Expr, high: Expr) -> list[Expr]:
    t = symbol(fresh(x.name, body.free | low.free | high.free | {variable.name}))
    f, bounded = substitute(body, {x.name: t}), not (infinite(low) or infinite(high))
    regular = [*defined(f), *required(f), *smooth(f, t), *smooth(f, variable)]
    if bounded and not regular:
        return []
    if variable.name not in f.free:
        ends = [end for end in (low, high) if variable.name in end.free]
        there = [substitute(c, {t.name: end}) for end in ends for c in regular]
        return [*there, make("integrable", body, x, low, high)]
    if not bounded:
        return [FALSE]
    return [
        make("forall", implies([a <= t, t <= b], c), t) if t.name in c.free else c
        for c in regular
        for a, b in ((low, high), (high, low))
    ]


def _leibniz(variable: Expr, body: Expr, x: Expr, low: Expr, high: Expr) -> list[Expr]:
    found = ZERO
    for end, sign in (high, 1), (low, -1):
        if variable.name in end.free:
            found += sign * substitute(body, {x.name: end}) * derivative(end, variable)
    if variable.name in body.free - {x.name}:
        found += make("integral", derivative(body, variable), x, low, high)
    return [found]


def _converges(at: Evaluator, *args: Expr) -> bool:
    return at(make("integral", *args)) is not None  # Otherwise it has raised `Unevaluable`.


define(
    Operator(
        name="integral",
        synonyms=("integrate",),
        arity=(4, 4),
        binds=REAL,
        infinite=(2, 3),
        domain=_domain,
        requires=lambda *args: [make("integrable", *args)],
        smooth=_smooth,
        slopes=_leibniz,
        evaluate=integral_value,
    ),
    Operator(
        name="integrable",
        arity=(4, 4),
        binds=REAL,
        infinite=(2, 3),
        result=lambda *_: TRUTH,
        evaluate=_converges,
    ),
)
