"""The conjecture of Section 3.3 of arXiv 2304.06326, as printed."""

import sympy as sp
from sympy import Matrix, eye

import kernlemma as kl

eps = sp.Symbol("eps", positive=True)


def second_derivative_in_the_limit(atoms: list[int], alpha: int) -> sp.Expr:
    """f″(0) as ε → 0, for (7) with the Gaussian kernel, one sample (0, 1) and λ = ε^α."""
    K = kl.Kernel("gaussian(gamma=1/2)")
    points = [eps * atom for atom in atoms]
    gram = Matrix([[K(x, z) for z in points] for x in points])
    weights = (gram + len(atoms) * eps**alpha * eye(len(atoms))).LUsolve(sp.ones(len(atoms), 1))
    curvature = weights.dot(Matrix([K(0, point, dx=(0, 0)) for point in points]))
    return sp.limit(sp.factor(curvature), eps, 0)


@kl.claim(
    "section-3.3/conjecture",
    expect="refuted",
    aside="conjecture",
    latex=r"\lambda = o(\varepsilon^{2k}) \implies"
    r" \partial^k \hat f^{\mathrm{aug}}_\lambda(x_i) \to 0",
)
def as_printed() -> kl.Result:
    """For λ ≪ ε^2k, the estimator's k-th derivatives vanish at the samples, if the conjecture is
    read as covering all noise of mean 0.

    The paper names no noise, so this reading is ours. Two atoms cannot see a second derivative, so
    it fails for noise ±1 at k = 2; it holds for noise that is rich enough.
    """
    return kl.identity(second_derivative_in_the_limit([-1, 1], alpha=5), 0).noting(
        "Gaussian kernel with γ = 1/2, one sample (0, 1), noise ±1, λ = ε⁵: "
        "the left side is lim f″(0)."
    )
