"""The error of ridge regression, for every size: `kernlemma verify examples/ridge.py`."""

import kernlemma as kl

MODEL = [
    "X: matrix(n, d); w: vector(d); lam, sigma: positive",
    "noise ~ normal(0, sigma^2*eye(n))",
    "R = inv(X^T*X + lam*I)",
    "w_hat = R*X^T*(X*w + noise)",
]


@kl.claim("ridge-bias", expect="proved")
def bias():
    """The estimate is pulled towards 0 by λ(XᵀX + λI)⁻¹w."""
    return kl.check("E(w_hat) - w = -lam*R*w", let=MODEL)


@kl.claim("ridge-split", expect="proved")
def split():
    """Its mean squared error is the squared bias plus the variance."""
    return kl.derivation(
        "E(norm(w_hat - w)^2)",
        "= norm(E(w_hat) - w)^2 + tr(Cov(w_hat))",
        "= lam^2*norm(R*w)^2 + sigma^2*tr(X^T*X*R^2)",
        let=MODEL,
    )
