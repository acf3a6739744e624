"""A tail bound, proved for every n: `kernlemma verify examples/hoeffding.py`."""

import kernlemma as kl


@kl.claim("hoeffding", expect="proved")
def hoeffding():
    """In n flips of a fair coin, P(heads ≥ n/2 + t) ≤ exp(−2t²/n)."""
    return kl.check(
        "P(heads >= n/2 + t) <= exp(-2*t^2/n)",
        let="heads ~ binomial(n, 1/2); t: positive",
        assume="n >= 1",
    )
