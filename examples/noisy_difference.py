"""Differentiating exp at 0 from two values, one of which is off by delta."""

from mpmath import exp

import kernlemma as kl


def error(h, delta):  # plain mpmath: the check sets the precision
    return (exp(h) + delta - exp(-h)) / (2 * h) - 1


@kl.claim("noisy-difference", expect="supported")
def noisy_difference():
    """A central difference with noise delta errs by O(delta/h + h^2), and by no less."""
    return kl.rate(error, bound="delta/h + h^2", sharp=True)


@kl.claim("noisy-difference/best-step", expect="supported")
def best_step():
    """With the step h = delta^(1/3), the error is O(delta^(2/3))."""
    return kl.rate(error, bound="delta^(2/3)", along="h = delta^(1/3)")
