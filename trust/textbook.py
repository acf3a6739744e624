"""True claims of the kinds that the ledger and the examples have few of, or none."""

from functools import partial

from sympy import MatrixSymbol

import kernlemma as kl

A, B, C = (MatrixSymbol(name, 2, 2) for name in "ABC")
CHECKS = {
    "means": partial(kl.identity, "sqrt(a*b) <= (a + b)/2", assume="a >= 0, b >= 0"),
    "jordan": partial(kl.identity, "2*x/pi <= sin(x)", assume="x >= 0, x <= pi/2"),
    "logarithm": partial(kl.identity, "x - x^2/2 <= log(1 + x)", assume="x >= 0"),
    "filter": partial(kl.identity, "s/(s^2 + lam) <= 1/(2*sqrt(lam))", assume="lam > 0"),
    "cubes": partial(kl.identity, "a^2*b + a*b^2 <= a^3 + b^3", assume="a >= 0, b >= 0"),
    "root": partial(kl.identity, "sqrt(x^2 + 2*x + 1) = x + 1", assume="x >= -1"),
    "product": partial(kl.identity, (A * B * C).T, C.T * B.T * A.T),
    "push-through": partial(kl.identity, (A * A.T + B) * A, A * A.T * A + B * A),
    "shrinkage": partial(kl.derivation, "1 - s/(s + lam)", "= lam/(s + lam)", "= 1/(1 + s/lam)"),
    "cosine": partial(kl.derivation, "cos(2*x)", "= cos(x)^2 - sin(x)^2", "= 1 - 2*sin(x)^2"),
    "young": partial(kl.derivation, "2*a*b", "= a^2 + b^2 - (a - b)^2", "<= a^2 + b^2"),
    "taylor": partial(kl.rate, "exp(h) - 1 - h - h^2/2", "h^3"),
    "euler": partial(kl.rate, "(1 + 1/n)^n - exp(1)", "1/n", limit="n -> oo"),
    "noise": partial(kl.rate, "(sin(h) + delta)/h - 1", "delta/h + h^2"),
    "ridge": partial(kl.rate, "eps^2/(eps^2 + lam) - eps^2/lam", "eps^2", where="lam >= eps"),
    "gaussian": partial(kl.kernel, "exp(-x^2 + 2*x*z - z^2)"),
    "multiquadric": partial(kl.kernel, "1/sqrt(1 + (x - z)^2)"),
    "wave": partial(kl.kernel, "1 + cos(x - z)"),
    "polynomial": partial(kl.kernel, "(1 + x*z)^3 - 3*x*z"),
    "uniform": partial(
        kl.expectation, lambda rng, size: rng.random(size) ** 2, equals=1 / 3, between=(0, 1)
    ),
    "half-normal": partial(
        kl.expectation, lambda rng, size: abs(rng.normal(size=size)), at_most=0.82, variance=1
    ),
}

for name, check in CHECKS.items():
    # The check is looked up when the claim runs, as any claim's is, so that it can be recorded.
    kl.claim(f"textbook/{name}")(
        lambda c=check: getattr(kl, c.func.__name__)(*c.args, **c.keywords)
    )
