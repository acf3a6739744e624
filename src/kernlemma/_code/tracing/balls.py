"""What NumPy's and SciPy's elementwise functions mean on Arb's balls.

Balls never show two numbers to be equal. Where they still overlap although they are narrower than
the least float, the numbers are taken as equal, and the run says so.
"""

import operator
from collections.abc import Callable
from functools import partial
from math import inf, isinf, nan
from typing import Any, TypeAlias

from flint import acb, arb

from .run import RUN, TooCoarse

Ball: TypeAlias = Any  # arb, or acb for a complex number

# The NaN of a result that does not exist. Any other NaN is a ball that has grown too wide.
UNDEFINED = arb.nan()
_NEGLIGIBLE = arb(2) ** -1100
_HALF = arb(0.5)


def ball(value: Any) -> Ball:
    if isinstance(value, complex):
        return acb(value)
    return arb(int(value) if type(value) is bool else value) if value == value else UNDEFINED


def is_infinite(x: Ball) -> bool:
    return type(x) is arb and not x.is_finite() and x.is_exact() and isinf(float(x))


def is_zero(x: Ball) -> bool:
    if x is UNDEFINED or is_infinite(x) or not x.contains(0):
        return False
    if not x.is_zero():
        if not x.rad() < _NEGLIGIBLE:
            raise TooCoarse("two values cannot be told apart")
        RUN.get().tied = True
    return True


def compare(a: Ball, b: Ball) -> float:
    """The sign of a - b, or NaN."""
    if a is UNDEFINED or b is UNDEFINED:
        return nan
    if acb in (type(a), type(b)):
        return 0 if is_zero(a - b) else nan
    if a is b or a == b:
        return 0
    if a < b or a > b:
        return -1 if a < b else 1
    return 0 if is_zero(a - b) else 1 if a - b > 0 else -1


def at_the_edge(function: Callable[..., Ball], ieee: Callable[..., Any], *operands: Ball) -> Ball:
    """A function's value where Arb has no finite one: at a pole, at ∞, or outside its domain."""
    if not all(x is UNDEFINED or x.is_finite() or is_infinite(x) for x in operands):
        return arb.nan()
    # Poles and the ends of domains lie at whole numbers.
    snapped = [
        n if type(x) is arb and x.is_finite() and not compare(x, n := (x.mid() + _HALF).floor())
        else x
        for x in operands
    ]  # fmt: skip
    if all(x.is_finite() for x in snapped):
        if (value := function(*snapped)).is_finite():
            return value
        if any(x.rel_accuracy_bits() < 64 or not _fits(x) for x in snapped):
            return arb.nan()
        value = ieee(*map(_nearest, snapped))
        pole = isinf(abs(value)) and any(x.is_exact() for x in snapped)
        return ball(value) if pole or value != value else arb.nan()
    value = ieee(*map(_nearest, snapped))
    for x in snapped:  # as in max(x, -∞)
        if x.is_finite() and value == _nearest(x) and value not in (0, 1):
            return x
    return ball(value)


def _nearest(x: Ball) -> Any:
    return complex(x) if type(x) is acb else float(x)


def _fits(x: Ball) -> bool:
    return x.is_zero() or 0 < abs(_nearest(x)) < inf


def floor(x: Ball) -> Ball:
    if not x.is_finite():
        return x
    nearest = (x.mid() + _HALF).mid().floor()
    return nearest - 1 if compare(x, nearest) < 0 else nearest


def trunc(x: Ball) -> Ball:
    return floor(x) if x.mid() > 0 else -floor(-x)


def rint(x: Ball) -> Ball:
    up = floor(x + _HALF)
    return 2 * floor(up / 2) if compare(up - x, _HALF) == 0 else up


def sign(x: Ball) -> Ball:
    return ball(compare(x, arb(0)))


def power(x: Ball, y: Ball) -> Ball:
    if not (type(y) is arb and y.is_integer() and abs(y) < 2**62):
        return x**y
    n = int(y.unique_fmpz())
    if n == 2:
        return x * x
    # Arb's own power is NaN for a ball around 0.
    return x * power(x, y - 1) if 0 < n < 64 and x.contains(0) else x**n if n else arb(1)


def larger(a: Ball, b: Ball) -> Ball:
    if a is UNDEFINED or b is UNDEFINED:
        return UNDEFINED
    return a if a is b or a >= b else b if b >= a else a.max(b)


def smaller(a: Ball, b: Ball) -> Ball:
    if a is UNDEFINED or b is UNDEFINED:
        return UNDEFINED
    return a if a is b or a <= b else b if b <= a else a.min(b)


def root(x: Ball) -> Ball:
    """Of a sum of squares, whose ball may reach below 0."""
    return x.nonnegative_part().sqrt() if x.is_finite() else x


def _logaddexp(a: Ball, b: Ball) -> Ball:
    return larger(a, b) + (-abs(a - b)).exp().log1p()


def ndtr(x: Ball) -> Ball:
    return (-x / arb(2).sqrt()).erfc() / 2


def log_ndtr(x: Ball) -> Ball:
    return (-ndtr(-x)).log1p() if x > 0 else ndtr(x).log()


def ndtri(p: Ball) -> Ball:
    return -arb(2).sqrt() * (2 * p).erfcinv()


def _lgamma(x: Ball) -> Ball:
    return x.lgamma() if x > 0 else abs(x.gamma()).log()


def _xlogy(x: Ball, y: Ball) -> Ball:
    return arb(0) if is_zero(x) else x * y.log()


def _rel_entr(x: Ball, y: Ball) -> Ball:
    return arb(0) if is_zero(x) and y >= 0 else x * (x.log() - y.log())


def _binom(n: Ball, k: Ball) -> Ball:
    return (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma()


def _angle(y: Ball, x: Ball) -> Ball:
    return arb.atan2(arb(0) if x < 0 and is_zero(y) else y, x)


def _test(holds: Callable[[float, int], bool]) -> Callable[[Ball, Ball], bool]:
    return lambda a, b: holds(compare(a, b), 0)


def _is_finite(x: Ball) -> bool:
    if not (x.is_finite() or x is UNDEFINED or is_infinite(x)):
        raise TooCoarse("a value has no finite enclosure")
    return x.is_finite()


_METHODS = {
    **{
        name: name
        for name in [
            "exp",
            "expm1",
            "log",
            "log1p",
            "sqrt",
            "sin",
            "cos",
            "tan",
            "sinh",
            "cosh",
            "tanh",
        ]
    },
    **{name: name for name in ["erf", "erfc", "erfi", "erfinv", "erfcinv", "gamma", "rgamma"]},
    **{f"arc{name}": f"a{name}" for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]},
    **{"psi": "digamma", "sinc": "sinc_pi", "expi": "ei", "_riemann_zeta": "zeta"},
}

ELEMENTWISE: dict[str, Callable[..., Any]] = {
    **{name: operator.methodcaller(method) for name, method in _METHODS.items()},
    "add": operator.add,
    "subtract": lambda a, b: arb(0) if a is b and a.is_finite() else a - b,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "positive": lambda x: x,
    "absolute": abs,
    "fabs": abs,
    "real": lambda x: x.real,
    "imag": lambda x: x.imag,
    "conjugate": lambda x: x.conjugate() if type(x) is acb else x,
    "angle": lambda x: _angle(x.imag, x.real),
    "power": power,
    "float_power": power,
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x,
    "cbrt": lambda x: sign(x) * abs(x).root(3),
    "hypot": lambda *sides: root(sum(x * x for x in sides)),
    "exp2": lambda x: 2**x,
    "ldexp": lambda x, n: x * 2**n,
    "log": lambda x, base=None: x.log() if base is None else x.log() / base.log(),
    "log2": lambda x: x.log() / arb.const_log2(),
    "log10": lambda x: x.log() / arb.const_log10(),
    "logaddexp": _logaddexp,
    "arctan2": _angle,
    **dict.fromkeys(("degrees", "rad2deg"), lambda x: x * 180 / arb.pi()),
    **dict.fromkeys(("radians", "deg2rad"), lambda x: x * arb.pi() / 180),
    "maximum": larger,
    "minimum": smaller,
    "fmax": lambda a, b: b if a is UNDEFINED else a if b is UNDEFINED else larger(a, b),
    "fmin": lambda a, b: b if a is UNDEFINED else a if b is UNDEFINED else smaller(a, b),
    "sign": sign,
    "copysign": lambda x, y: -abs(x) if sign(y) < 0 else abs(x),
    "heaviside": lambda x, middle: middle if is_zero(x) else (1 + sign(x)) / 2,
    "floor": floor,
    "ceil": lambda x: -floor(-x),
    "trunc": trunc,
    "rint": rint,
    "round": lambda x, places=0: rint(x * arb(10) ** places) / arb(10) ** places,
    "floor_divide": lambda a, b: floor(a / b),
    "remainder": lambda a, b: a - b * floor(a / b),
    "fmod": lambda a, b: a - b * trunc(a / b),
    "less": _test(operator.lt),
    "less_equal": _test(operator.le),
    "greater": _test(operator.gt),
    "greater_equal": _test(operator.ge),
    "equal": _test(operator.eq),
    "not_equal": _test(operator.ne),
    "isfinite": _is_finite,
    "isnan": lambda x: not _is_finite(x) and x is UNDEFINED,
    "isinf": lambda x: not _is_finite(x) and x is not UNDEFINED,
    "expit": lambda x: 1 / (1 + (-x).exp()),
    "log_expit": lambda x: -_logaddexp(arb(0), -x),
    "logit": lambda p: (p / (1 - p)).log(),
    "exprel": lambda x: arb(1) if is_zero(x) else x.expm1() / x,
    "cosm1": lambda x: -2 * power((x / 2).sin(), arb(2)),
    "erfcx": lambda x: (x * x).exp() * x.erfc(),
    "ndtr": ndtr,
    "log_ndtr": log_ndtr,
    "ndtri": ndtri,
    "gammaln": _lgamma,
    "loggamma": operator.methodcaller("lgamma"),
    "beta": lambda a, b: a.gamma() * b.gamma() * (a + b).rgamma(),
    "betaln": lambda a, b: _lgamma(a) + _lgamma(b) - _lgamma(a + b),
    "binom": _binom,
    "comb": _binom,
    "factorial": lambda n: (n + 1).gamma() if n >= 0 else arb(0),
    "gammainc": lambda a, x: x.gamma_lower(a, regularized=1),
    "gammaincc": lambda a, x: x.gamma_upper(a, regularized=1),
    "betainc": lambda a, b, x: x.beta_lower(a, b, regularized=1),
    "polygamma": lambda n, x: acb(x).polygamma(n).real,
    "exp1": lambda x: x.expint(1),
    "xlogy": _xlogy,
    "xlog1py": lambda x, y: _xlogy(x, 1 + y),
    "entr": lambda x: -_xlogy(x, x),
    "rel_entr": _rel_entr,
    "kl_div": lambda x, y: _rel_entr(x, y) - x + y,
    "jv": lambda order, x: x.bessel_j(order),
    "yv": lambda order, x: x.bessel_y(order),
    "iv": lambda order, x: x.bessel_i(order),
    "kv": lambda order, x: x.bessel_k(order),
    "ive": lambda order, x: x.bessel_i(order) * (-abs(x)).exp(),
    "kve": lambda order, x: x.bessel_k(order) * x.exp(),
}
for _order in (0, 1):
    for _kind in ("j", "y", "i", "k", "ie", "ke"):
        _general = ELEMENTWISE[f"{_kind[0]}v{_kind[1:]}"]
        ELEMENTWISE[f"{_kind[0]}{_order}{_kind[1:]}"] = partial(_general, _order)
