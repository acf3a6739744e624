"""The scalar functions, one record each."""

import math
from collections.abc import Callable, Mapping
from functools import reduce

from flint import arb, ctx, fmpq, fmpz

from .._base.budget import spend
from .._numbers import reals
from .._numbers.intervals import INFINITY, LINE, NONNEGATIVE, Interval
from .._numbers.reals import Number, ball, enclosed
from .arithmetic import ONE, PI, ZERO, closed
from .evaluator import Kind, Value
from .tree import INTEGER, Expr, Operator, Type, define, make, node, scalars

_HALF = fmpq(1, 2)
_UNIT = Interval.of(-1, 1)
_MOST_EXACT = 5000  # the largest factorial that is written out
Values = dict[Kind, Callable[..., Value]]


def _charged(function: Callable[..., arb], cost: float) -> Callable[..., arb]:
    """A special function takes far longer than the others, the more so at high precision."""

    def charged(*args: arb) -> arb:
        spend(cost * (ctx.prec / 128) ** 1.8)
        return function(*args)

    return charged


def _values(
    function: Callable[..., arb],
    quick: Callable[..., float] | None = None,
    slope: int = 0,
    *,
    on: Interval = LINE,
    exact: Callable[..., Number] | None = None,
    cost: float = 0,
) -> Values:
    """A function's values from Arb's. With a `slope`, it is monotone `on` its domain."""
    function = _charged(function, cost) if cost else function

    def interval(*boxes: Interval) -> Interval:
        if not slope:
            return Interval.of(function(*(box.ball for box in boxes)))
        box = boxes[0] & on
        return Interval.of(*(function(box.low), function(box.high))[::slope])

    return {
        "exact": exact or (lambda *xs: enclosed(function(*map(ball, xs)))),
        "float": quick or (lambda *xs: float(function(*map(arb, xs)))),
        "interval": interval,
    }


def _angle(function: Callable[[arb], arb], twelfths: Mapping[int, int]) -> Callable[..., Number]:
    """An inverse circular function, with its values at multiples of 1/2 in twelfths of pi."""

    def exact(x: Number) -> Number:
        if isinstance(x, fmpq) and (2 * x).q == 1 and int(2 * x) in twelfths:
            return reals.multiply(fmpq(twelfths[int(2 * x)], 12), reals.pi())
        return enclosed(function(ball(x)))

    return exact


def _is_count(x: Number) -> bool:
    return isinstance(x, fmpq) and x.q == 1 and 0 <= x < _MOST_EXACT


def _gamma(x: Number) -> Number:
    if _is_count(x) and x != 0:
        return fmpq(fmpz.fac_ui(reals.whole(x) - 1))
    return enclosed(_charged(arb.gamma, 4)(ball(x)))


def _binomial(top: Number, count: Number) -> Number:
    if _is_count(top) and _is_count(count):
        return fmpq(math.comb(reals.whole(top), reals.whole(count)))
    if isinstance(count, fmpq) and count.q == 1 and count < 300:
        falling = (reals.add(top, fmpq(-k)) for k in range(int(count)))
        start = fmpq(1, math.factorial(int(count))) if count >= 0 else fmpq(0)
        return reduce(reals.multiply, falling, start)
    n, k = ball(top), ball(count)
    return enclosed((n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma())


def _not_a_pole(x: Expr) -> list[Expr]:
    return [x > 0 if x.type.kind == "integer" else make("or", x > 0, _not_whole(x))]


def _not_whole(x: Expr) -> Expr:
    return make("!=", make("floor", x), x)


def _whole(*args: Expr) -> Type:
    scalars(*args)
    return INTEGER


def _closed(*args: Expr) -> Type:
    scalars(*args)
    return closed(*args)


def _nothing(*_: Expr) -> list[Expr]:
    return []


def _extreme(
    name: str, side: int, exact: Callable[..., Number], interval: Callable[..., Interval]
) -> Operator:
    def means(first: Expr, *rest: Expr) -> Expr:
        other = make(name, *rest) if rest[1:] else rest[0]
        return (first + other + side * make("abs", first - other)) / 2

    return Operator(
        name=name,
        arity=(2, 200),
        result=_closed,
        means=means,
        values={
            "exact": lambda *xs: reduce(exact, xs),
            "float": max if side > 0 else min,
            "interval": lambda *xs: reduce(interval, xs),
        },
    )


def _bessel(letter: str, below: int, above: int) -> Operator:
    """Twice the slope is `below` times the function of one order less, and so on."""
    name = f"bessel{letter}"

    def domain(order: Expr, x: Expr) -> list[Expr]:
        if letter in "yk":
            return [x > 0]
        whole = make("=", make("floor", order), order)
        return (
            []
            if order.type.kind == "integer"
            else [make("or", x > 0, whole, make("and", x >= 0, order > 0))]
        )

    def slopes(order: Expr, x: Expr) -> list[Expr | None]:
        return [None, (below * make(name, order - 1, x) + above * make(name, order + 1, x)) / 2]

    return Operator(
        name=name,
        arity=(2, 2),
        domain=domain,
        smooth=lambda order, x: [x > 0] * bool(domain(order, x)),
        slopes=slopes,
        values=_values(lambda order, x: getattr(x, f"bessel_{letter}")(order), cost=20),
    )


def exp(x: Expr) -> Expr:
    return make("exp", x)


def log(x: Expr | int) -> Expr:
    return make("log", x)


def sqrt(x: Expr | int) -> Expr:
    return make("sqrt", x)


def _inside(x: Expr) -> list[Expr]:
    return [x > -1, x < 1]


def _polygamma(order: arb, x: arb) -> arb:
    if order.is_zero():
        return x.digamma()
    return -order.cos_pi() * (order + 1).gamma() * (order + 1).zeta(x)


define(
    Operator(
        name="sqrt",
        build=lambda x: make("sqrtm", x) if x.type.kind == "matrix" else node("sqrt", x),
        means=lambda x: x**_HALF,
    ),
    Operator(
        name="exp",
        slopes=lambda x: [exp(x)],
        sign_of=lambda x: ONE,
        range=NONNEGATIVE,
        values=_values(arb.exp, math.exp, 1),
    ),
    Operator(
        name="log",
        synonyms=("ln",),
        domain=lambda x: [x > 0],
        slopes=lambda x: [1 / x],
        sign_of=lambda x: x - 1,
        values=_values(arb.log, math.log, 1, on=NONNEGATIVE),
    ),
    Operator(name="expm1", means=lambda x: exp(x) - 1, values=_values(arb.expm1, math.expm1, 1)),
    Operator(name="log1p", means=lambda x: log(1 + x), values={"float": math.log1p}),
    Operator(name="log2", means=lambda x: log(x) / log(2)),
    Operator(name="log10", means=lambda x: log(x) / log(10)),
    Operator(
        name="sin",
        slopes=lambda x: [make("cos", x)],
        parity=-1,
        range=_UNIT,
        values=_values(arb.sin, math.sin, exact=reals.sine),
    ),
    Operator(
        name="cos",
        slopes=lambda x: [-make("sin", x)],
        parity=1,
        range=_UNIT,
        values=_values(arb.cos, math.cos, exact=reals.cosine),
    ),
    Operator(name="tan", means=lambda x: make("sin", x) / make("cos", x)),
    Operator(name="cot", means=lambda x: make("cos", x) / make("sin", x)),
    Operator(name="sec", means=lambda x: 1 / make("cos", x)),
    Operator(name="csc", means=lambda x: 1 / make("sin", x)),
    Operator(
        name="sinh",
        means=lambda x: (exp(x) - exp(-x)) / 2,
        slopes=lambda x: [make("cosh", x)],
        sign_of=lambda x: x,
        values=_values(arb.sinh, math.sinh, 1),
    ),
    Operator(
        name="cosh",
        means=lambda x: (exp(x) + exp(-x)) / 2,
        slopes=lambda x: [make("sinh", x)],
        range=Interval.of(1, INFINITY),
        values=_values(arb.cosh, math.cosh) | {"interval": lambda x: abs(x).increasing(arb.cosh)},
    ),
    Operator(
        name="tanh",
        means=lambda x: (exp(2 * x) - 1) / (exp(2 * x) + 1),
        domain=_nothing,
        slopes=lambda x: [1 - make("tanh", x) ** 2],
        sign_of=lambda x: x,
        range=_UNIT,
        values=_values(arb.tanh, math.tanh, 1),
    ),
    Operator(
        name="asin",
        synonyms=("arcsin",),
        domain=lambda x: [x >= -1, x <= 1],
        smooth=_inside,
        slopes=lambda x: [1 / sqrt(1 - x**2)],
        parity=-1,
        sign_of=lambda x: x,
        values=_values(
            arb.asin, math.asin, 1, on=_UNIT, exact=_angle(arb.asin, {-2: -6, -1: -2, 1: 2, 2: 6})
        ),
    ),
    Operator(name="acos", synonyms=("arccos",), means=lambda x: PI / 2 - make("asin", x)),
    Operator(
        name="atan",
        synonyms=("arctan",),
        slopes=lambda x: [1 / (1 + x**2)],
        parity=-1,
        sign_of=lambda x: x,
        values=_values(arb.atan, math.atan, 1, exact=_angle(arb.atan, {-2: -3, 2: 3})),
    ),
    Operator(
        name="asinh",
        means=lambda x: log(x + sqrt(x**2 + 1)),
        domain=_nothing,
        slopes=lambda x: [1 / sqrt(x**2 + 1)],
        sign_of=lambda x: x,
        values=_values(arb.asinh, math.asinh, 1),
    ),
    Operator(
        name="acosh",
        means=lambda x: log(x + sqrt(x**2 - 1)),
        domain=lambda x: [x >= 1],
        smooth=lambda x: [x > 1],
        slopes=lambda x: [1 / sqrt(x**2 - 1)],
    ),
    Operator(
        name="atanh",
        means=lambda x: (log(1 + x) - log(1 - x)) / 2,
        domain=_inside,
        slopes=lambda x: [1 / (1 - x**2)],
    ),
    Operator(
        name="erf",
        slopes=lambda x: [2 * exp(-(x**2)) / sqrt(PI)],
        parity=-1,
        sign_of=lambda x: x,
        range=_UNIT,
        values=_values(arb.erf, math.erf, 1),
    ),
    Operator(
        name="erfc",
        means=lambda x: 1 - make("erf", x),
        sign_of=lambda x: ONE,
        range=Interval.of(0, 2),
        values=_values(arb.erfc, math.erfc, -1),
    ),
    Operator(name="normal_cdf", means=lambda x: make("erfc", -x / sqrt(2)) / 2),
    Operator(
        name="erfi",
        slopes=lambda x: [2 * exp(x**2) / sqrt(PI)],
        parity=-1,
        sign_of=lambda x: x,
        values=_values(arb.erfi, None, 1),
    ),
    Operator(
        name="si",
        smooth=lambda x: [make("!=", x, 0)],  # only since the slope's formula has a hole
        slopes=lambda x: [make("sin", x) / x],
        parity=-1,
        sign_of=lambda x: x,
        values=_values(arb.si),
    ),
    Operator(
        name="gamma",
        domain=_not_a_pole,
        slopes=lambda x: [make("gamma", x) * make("digamma", x)],
        values=_values(arb.gamma, math.gamma, exact=_gamma, cost=4),
    ),
    Operator(name="factorial", result=_closed, means=lambda x: make("gamma", x + 1)),
    Operator(
        name="lgamma",
        synonyms=("loggamma",),
        means=lambda x: log(make("gamma", x)),
        domain=lambda x: [x > 0],
        slopes=lambda x: [make("digamma", x)],
        values=_values(arb.lgamma, math.lgamma, cost=4),
    ),
    Operator(name="digamma", means=lambda x: make("polygamma", 0, x)),
    Operator(
        name="polygamma",
        arity=(2, 2),
        whole=(0,),
        domain=lambda order, x: (
            [order >= 0] * (order.value is None or order.value < 0) + _not_a_pole(x)
        ),
        slopes=lambda order, x: [None, make("polygamma", order + 1, x)],
        values=_values(_polygamma, cost=40),
    ),
    Operator(
        name="binomial",
        synonyms=("choose",),
        arity=(2, 2),
        result=_closed,
        domain=lambda n, k: (
            []
            if k.type.kind == "integer"
            else [make("or", make("=", make("floor", k), k), *_not_a_pole(n + 1))]
        ),
        jumps=True,
        values={
            "exact": _binomial,
            "float": lambda n, k: float(
                ball(_binomial(*(fmpq(*x.as_integer_ratio()) for x in (n, k))))
            ),
        },
    ),
    Operator(name="zeta", domain=lambda s: [make("!=", s, 1)], values=_values(arb.zeta, cost=20)),
    Operator(
        name="lambertw",
        domain=lambda x: [x >= -exp(-ONE)],
        smooth=lambda x: [x > -exp(-ONE)],
        slopes=lambda x: [1 / (x + exp(make("lambertw", x)))],
        sign_of=lambda x: x,
        range=Interval.of(-1, INFINITY),
        values=_values(arb.lambertw, None, 1),
    ),
    _bessel("j", 1, -1),
    _bessel("y", 1, -1),
    _bessel("i", 1, 1),
    _bessel("k", -1, -1),
    Operator(
        name="abs",
        result=_closed,
        smooth=lambda x: [make("!=", x, 0)],
        slopes=lambda x: [make("sign", x)],
        sign_of=lambda x: x**2,
        range=NONNEGATIVE,
        values={"exact": reals.absolute, "float": abs, "interval": abs},
    ),
    Operator(
        name="sign",
        synonyms=("sgn",),
        result=_whole,
        smooth=lambda x: [make("!=", x, 0)],
        jumps=True,
        slopes=lambda x: [ZERO],
        parity=-1,
        sign_of=lambda x: x,
        range=_UNIT,
        values=_values(
            arb.sgn, lambda x: float((x > 0) - (x < 0)), 1, exact=lambda x: fmpq(reals.sign(x))
        ),
    ),
    _extreme("max", 1, reals.larger, Interval.larger),
    _extreme("min", -1, reals.smaller, Interval.smaller),
    Operator(
        name="floor",
        result=_whole,
        smooth=lambda x: [_not_whole(x)],
        jumps=True,
        slopes=lambda x: [ZERO],
        values=_values(arb.floor, lambda x: float(math.floor(x)), 1, exact=reals.floor),
    ),
    Operator(name="ceil", synonyms=("ceiling",), result=_whole, means=lambda x: -make("floor", -x)),
    Operator(
        name="mod", arity=(2, 2), result=_closed, means=lambda x, y: x - y * make("floor", x / y)
    ),
)
