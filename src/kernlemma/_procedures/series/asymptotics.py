"""Special functions where they are not smooth, from the DLMF (dlmf.nist.gov).

Each entry takes a number of terms and the function's arguments. It gives a formula, and the size
of its error as the last argument tends to the place in question while any other is fixed.
"""

from collections.abc import Callable
from math import factorial, prod

from flint import fmpq

from ..._base.errors import Undecided
from ..._expr.arithmetic import ONE, PI, ZERO
from ..._expr.functions import exp, log, sqrt
from ..._expr.tree import Expr, make

Approximation = tuple[Expr, Expr]
_HALF = fmpq(1, 2)


def _stirling(n: int, x: Expr) -> Approximation:
    """5.11.1"""
    terms = (fmpq.bernoulli(k) / (k * (k - 1)) * x ** (1 - k) for k in range(2, 2 * n + 1, 2))
    return make("add", (x - _HALF) * log(x), -x, log(2 * PI) / 2, *terms), x ** (-2 * n - 1)


def _order(order: Expr) -> int:
    if order.value not in range(100):
        raise Undecided("polygamma is expanded for a given order only")
    return int(order.value or 0)


def _polygamma(n: int, order: Expr, x: Expr) -> Approximation:
    """5.11.2 and 5.15.8"""
    m = _order(order)
    terms = (
        fmpq.bernoulli(k) * fmpq(factorial(k + m - 1), factorial(k)) * x ** (-k - m)
        for k in range(2, 2 * n + 1, 2)
    )
    first = factorial(m - 1) * x**-m if m else -log(x)
    inner = make("add", first, fmpq(factorial(m), 2) * x ** (-m - 1), *terms)
    return (-1) ** (m + 1) * inner, x ** (-2 * n - m - 2)


def _gaussian_tail(n: int, x: Expr, side: int) -> Approximation:
    """7.12.1: erfc for the side -1, and erfi for 1."""
    size = exp(side * x**2) / (x * sqrt(PI))
    terms = (prod(range(1, 2 * k, 2)) * fmpq(side, 2) ** k * x ** (-2 * k) for k in range(n))
    return size * make("add", *terms), size * x ** (-2 * n)


def _erf(n: int, x: Expr) -> Approximation:
    tail, error = _gaussian_tail(n, x, -1)
    return 1 - tail, error


def _si(n: int, x: Expr) -> Approximation:
    """6.12.3 and 6.12.4"""
    terms = (factorial(k) * make("cos", x - k * PI / 2) * x ** (-k - 1) for k in range(n))
    return PI / 2 - make("add", *terms), x ** (-n - 1)


def _lambertw(n: int, x: Expr) -> Approximation:
    """4.13.10"""
    a, b = log(x), log(log(x))
    return a - b + b / a + b * (b - 2) / (2 * a**2), (b / a) ** 3


def _bessel(letter: str) -> Callable[[int, Expr, Expr], Approximation]:
    """10.17.3, 10.17.4, 10.40.1 and 10.40.2"""

    def expansion(n: int, order: Expr, x: Expr) -> Approximation:
        size = {"i": exp(x) / sqrt(2 * PI), "k": exp(-x) * sqrt(PI / 2)}.get(letter, sqrt(2 / PI))
        terms, a = [], ONE
        for k in range(n):
            angle = x - order * PI / 2 - PI / 4 + k * PI / 2
            wave = {"j": make("cos", angle), "y": make("sin", angle), "i": (-1) ** k, "k": 1}
            terms.append(a * wave[letter] * x**-k)
            a = a * (4 * order**2 - (2 * k + 1) ** 2) / (8 * (k + 1))
        return size / sqrt(x) * make("add", *terms), size / sqrt(x) * x**-n

    return expansion


AT_INFINITY: dict[str, Callable[..., Approximation]] = {
    "lgamma": _stirling,
    "gamma": lambda n, x: (exp(make("lgamma", x)), ZERO),
    "polygamma": _polygamma,
    "atan": lambda n, x: (PI / 2 - make("atan", 1 / x), ZERO),
    "erf": _erf,
    "erfi": lambda n, x: _gaussian_tail(n, x, 1),
    "si": _si,
    "lambertw": _lambertw,
    "zeta": lambda n, s: (
        make("add", *(exp(-s * log(k)) for k in range(1, n + 1))),
        exp(-s * log(n + 1)),
    ),
    **{f"bessel{letter}": _bessel(letter) for letter in "jyik"},
}


def at_singularity(op: str, point: fmpq, n: int, *args: Expr) -> Approximation:
    x = args[-1]
    if op == "gamma" and point in range(-50, 1):
        return make(op, x + 1) / x, ZERO
    if op == "polygamma" and point in range(-50, 1):
        m = _order(args[0])
        return make(op, m, x + 1) - (-1) ** m * factorial(m) * x ** (-m - 1), ZERO
    if op == "asin" and abs(point) == 1:
        return 2 * make("atan", x / (1 + sqrt(1 - x**2))), ZERO
    if op == "si" and point == 0:
        terms = (fmpq((-1) ** (k // 2), k * factorial(k)) * x**k for k in range(1, 2 * n, 2))
        return make("add", *terms), x ** (2 * n + 1)
    if op == "zeta":  # It is analytic apart from its pole, but its slope has no name here.
        return (1 / (x - 1) + make("euler_gamma") if point == 1 else make(op, point)), x - point
    raise Undecided(f"{op} has no expansion at {point} here")
