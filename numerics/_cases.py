"""Plain problems, for the statements about one case and for showing that a rate is attained."""

import kernlemma as kl

LINE = kl.Problem(kernel="gaussian(gamma=1/2)", x=[0, 1, "5/2"], y=[1, -1, 2])
PAIR = kl.Problem(kernel="gaussian(gamma=1)", x=[0, 1], y=[1, 2])
# The middle sample is a summit, where the interpolant's slope is 0 and the loss has a kink.
HILL = kl.Problem(kernel="gaussian(gamma=1)", x=[-1, 0, 1], y=[1, 2, 1])
# Two samples of a radial kernel would be blind: every attack would lie on the line through them.
PLANE = kl.Problem(kernel="inverse_multiquadric() + linear()", x=[[1, 0], ["1/2", 1]], y=[1, -2])
