"""Kernels, samples and noises on which the augmented estimator is measured.

Noise ±1 alone would be blind: it never shows the terms in ε or ε⁴/λ.
"""

import kernlemma as kl

SKEW = {"atoms": [-1, 2], "weights": ["2/3", "1/3"]}
SKEW_WITH_CENTRE = {"atoms": [-1, 0, 2], "weights": ["1/2", "1/4", "1/4"]}
TRIANGLE = {"atoms": [[2, 0], [-1, 1], [-1, -1]]}
SQUARE = {"atoms": [[1, 1], [1, -1], [-1, 1], [-1, -1]]}

LINE = kl.Problem(kernel="gaussian(gamma=1/2)", x=[0, 1, "5/2"], y=[1, -1, 2])
PLANE = kl.Problem(kernel="inverse_multiquadric()", x=[[0, 0], [1, "1/2"]], y=[1, -2])
ON_A_RAY = kl.Problem(kernel="quadratic()", x=[[1, 0], [2, 0]], y=[1, -1], noise=TRIANGLE)

SYMMETRIC = {
    "Gaussian, p = 1, noise ±1": LINE,
    "inverse multiquadric, p = 2, noise ±e₁, ±e₂": PLANE,
}
SKEWED = {"Gaussian, p = 1, noise -1, 0, 2": LINE.replace(noise=SKEW_WITH_CENTRE)}
INDEPENDENT = SYMMETRIC | SKEWED
DEPENDENT = {"quadratic, p = 2, samples e₁ and 2e₁, triangular noise": ON_A_RAY}
