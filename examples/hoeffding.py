"""A tail bound, judged by seeded sampling: `kernlemma verify examples/hoeffding.py`."""

from math import exp

import kernlemma as kl


def tail_bound(flips, excess):
    def too_many_heads(rng, size):
        return rng.binomial(flips, 0.5, size) >= flips / 2 + excess

    return kl.probability(too_many_heads, at_most=exp(-2 * excess**2 / flips))


@kl.claim("hoeffding", expect="supported")
def hoeffding():
    """In n flips of a fair coin, P(heads ≥ n/2 + t) ≤ exp(−2t²/n)."""
    cases = [(10, 1), (10, 4), (100, 5), (100, 15), (10_000, 100)]
    return kl.all_of({f"n = {n}, t = {t}": tail_bound(n, t) for n, t in cases})
