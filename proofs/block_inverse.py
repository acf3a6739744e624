"""Equations (22) to (24): the block algebra in the proof of Lemma 7.2.

The perturbed matrix has the blocks C₁ = A₁ + εB₁ and E = εB₂, and y has the blocks x₁ and 0. With
W = EEᵀ + λ, the proof defines Q = I − EᵀW⁻¹E and Z = (C₁QC₁ᵀ + λ)⁻¹. Matrices are symbols that do
not commute, so an identity between them holds for all sizes that fit.
"""

from collections import defaultdict
from dataclasses import replace

import sympy as sp
from sympy import Matrix, eye

import kernlemma as kl

lam = sp.Symbol("lam", positive=True)
C1, C1t, E, Et, W, Z, x1 = sp.symbols("C1 C1t E Et W Z x1", commutative=False)  # t: transposed


def same_for_all_matrices(left: sp.Expr, right: sp.Expr) -> kl.Result:
    """Multiply both sides out, and compare the coefficients of each product of matrices."""
    coefficients: dict[sp.Expr, list[sp.Expr]] = defaultdict(lambda: [sp.S.Zero, sp.S.Zero])
    for index, side in enumerate((left, right)):
        for term in sp.Add.make_args(sp.expand(side)):
            scalars, factors = term.args_cnc()
            coefficients[sp.Mul(*factors)][index] += sp.Mul(*scalars)
    table = Matrix(list(coefficients.values()))
    return replace(kl.identity(table[:, 0], table[:, 1]), closed_form=None)


def solves_normal_equations(x: sp.Expr) -> kl.Result:
    """The residual at x is made of two brackets that vanish by the definitions of Z and W."""
    Q = 1 - Et * W**-1 * E
    residual = (C1t * C1 + Et * E + lam) * x - C1t * x1
    by_z = C1t * (C1 * Q * C1t + lam - Z**-1) * Z * x1
    by_w = Et * (E * Et + lam - W) * W**-1 * E * C1t * Z * x1
    return same_for_all_matrices(residual, by_z - by_w)


@kl.claim(
    "equation-22",
    expect="proved",
    latex=r"\tilde x=\big(I-\epsilon B_2^T(\epsilon^2B_2B_2^T+\lambda)^{-1}\epsilon B_2\big)"
    r"(A_1+\epsilon B_1)^TZx_1",
    rests_on=["equation-23"],
)
def equation_22() -> kl.Result:
    """The perturbed ridge solution is x̃ = Q(A₁ + εB₁)ᵀZx₁. Here
    Q = I − ε²B₂ᵀ(ε²B₂B₂ᵀ + λ)⁻¹B₂ and Z = ((A₁ + εB₁)Q(A₁ + εB₁)ᵀ + λ)⁻¹.

    The two lines before (22) write B₂ for εB₂ in their first factor; (22) itself has the ε.
    """
    return solves_normal_equations((1 - Et * W**-1 * E) * C1t * Z * x1).noting(
        "It solves the normal equations, which have one solution, for matrices of any size."
    )


S, U, V, C = sp.symbols("S U V C", commutative=False)
PRINTED_INVERSE = [
    [S**-1, -(S**-1) * U * C**-1],
    [-(C**-1) * V * S**-1, C**-1 + C**-1 * V * S**-1 * U * C**-1],
]


def inverts_the_blocks(inverse: list[list[sp.Expr]]) -> kl.Result:
    A = S + U * C**-1 * V  # so that S is the Schur complement
    return kl.all_of(
        {
            f"block ({i + 1}, {j + 1}) of the product": same_for_all_matrices(
                first * inverse[0][j] + second * inverse[1][j], eye(2)[i, j]
            )
            for i, (first, second) in enumerate([(A, U), (V, C)])
            for j in range(2)
        }
    )


@kl.claim(
    "equation-23",
    expect="proved",
    latex=r"\begin{pmatrix}A&U\\V&C\end{pmatrix}^{-1}=\begin{pmatrix}S^{-1}&-S^{-1}UC^{-1}\\"
    r"-C^{-1}VS^{-1}&C^{-1}+C^{-1}VS^{-1}UC^{-1}\end{pmatrix},\quad S=A-UC^{-1}V",
)
def equation_23() -> kl.Result:
    """The 2×2 block inversion formula holds. It needs C and S = A − UC⁻¹V to be invertible."""
    return inverts_the_blocks(PRINTED_INVERSE)


@kl.claim(
    "equation-24",
    expect="refuted",
    severity="misprint",
    error="The root of Q is on the wrong side.",
    fix="Write f((A₁ + εB₁)Q^½).",
    survives="Yes.",
    latex=r"(A_1+\epsilon B_1)^TZ=Q^{-1/2}f\big(Q^{1/2}(A_1+\epsilon B_1)\big),\quad "
    r"f(X)=X^T(XX^T+\lambda)^{-1}",
)
def equation_24() -> kl.Result:
    """With f(X) = Xᵀ(XXᵀ + λ)⁻¹, (A₁ + εB₁)ᵀZ = Q^(−½) f(Q^½(A₁ + εB₁)).

    Inside f, the root of Q is on the wrong side. The product exists only if A₁ is square, and is
    wrong then too. Nothing that follows depends on the order.
    """
    C1, E, lam = Matrix([[1, 1], [0, 1]]), Matrix([[0, 4]]), 9
    Q = eye(2) - E.T * (E * E.T + lam * eye(1)).inv() * E
    root = Q**sp.S.Half
    X = root * C1
    left = C1.T * (C1 * Q * C1.T + lam * eye(2)).inv()
    return kl.identity(left, root.inv() * X.T * (X * X.T + lam * eye(2)).inv()).noting(
        f"The two sides differ for A₁ + εB₁ = {C1.tolist()}, εB₂ = {E.tolist()} and λ = {lam}."
    )


R = sp.Symbol("R", commutative=False)  # Q^½, which is symmetric and invertible since Q ≻ 0


def factors_through(X: sp.Expr, Xt: sp.Expr) -> kl.Result:
    left = C1t * (C1 * R**2 * C1t + lam) ** -1
    return same_for_all_matrices(left, R**-1 * Xt * (X * Xt + lam) ** -1)


@kl.claim(
    "equation-24/corrected",
    expect="proved",
    latex=r"(A_1+\epsilon B_1)^TZ=Q^{-1/2}f\big((A_1+\epsilon B_1)Q^{1/2}\big)",
)
def equation_24_corrected() -> kl.Result:
    """With the root on the right, (A₁ + εB₁)ᵀZ = Q^(−½) f((A₁ + εB₁)Q^½)."""
    return factors_through(C1 * R, R * C1t)
