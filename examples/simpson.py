"""Simpson's rule on n panels, in float64, as n -> oo."""

import numpy as np

import kernlemma as kl


def error(n: int):
    x = np.linspace(0, 1, 2 * n + 1)
    f = np.sqrt(x)
    return (f[:-1:2] + 4 * f[1::2] + f[2::2]).sum() / (6 * n) - 2 / 3


@kl.claim("simpson/fourth-order", expect="refuted", severity="false")
def fourth_order():
    """Simpson's rule integrates sqrt(x) over [0, 1] to O(1/n^4), as it does a smooth function."""
    return kl.rate(error, bound="1/n^4", limit="n -> oo", cap=10_000)


@kl.claim("simpson/corrected", expect="supported")
def corrected():
    """The infinite slope at 0 leaves only O(1/n^(3/2))."""
    return kl.rate(error, bound="1/n^(3/2)", limit="n -> oo", cap=10_000, sharp=True)
