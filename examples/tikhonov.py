"""Tikhonov regularisation of A x = y, for a smooth solution and data with noise delta."""

from mpmath import lu_solve, matrix, norm, sqrt

import kernlemma as kl


def error(delta, lam):
    # The worst operator for this lam has the singular value sqrt(lam), and the noise lies there.
    a = matrix([[1, 0], [0, sqrt(lam)]])
    truth = a.T * a * matrix([1, -1])  # the source condition: x = AᵀA w
    data = a * truth + matrix([0, delta])
    return norm(lu_solve(a.T * a + matrix([[lam, 0], [0, lam]]), a.T * data) - truth)


@kl.claim("tikhonov", expect="supported")
def tikhonov():
    """If x = AᵀA w, Tikhonov's estimate errs by O(delta/sqrt(lam) + lam), and by no less."""
    alphas = ["1/3", "1/2", "2/3", 1, "3/2"]  # the paths lam = delta^alpha
    return kl.rate(error, "delta/sqrt(lam) + lam", alphas=alphas, decades=(6, 18), sharp=True)
