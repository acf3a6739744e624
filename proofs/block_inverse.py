"""Equations (22) to (24): the block algebra in the proof of Lemma 7.2, for matrices of any size.

The perturbed matrix has the blocks C₁ = A₁ + εB₁ and E = εB₂, and y has the blocks x₁ and 0. The
proof defines Q = I − Eᵀ(EEᵀ + λ)⁻¹E and Z = (C₁QC₁ᵀ + λ)⁻¹.
"""

import kernlemma as kl

BLOCKS = "C1: matrix(n, p); E: matrix(k, p); x1: vector(n); lam: positive"
Q = "Q = I - E^T*inv(E*E^T + lam*I)*E"
Z = "Z = inv(C1*Q*C1^T + lam*I)"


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
    return kl.check("inv(C1^T*C1 + E^T*E + lam*I)*C1^T*x1 = Q*C1^T*Z*x1", let=[BLOCKS, Q, Z])


def inverts_the_blocks(corner: str) -> kl.Result:
    """With this block at the top right of the inverse."""
    let = "A: matrix(n, n); U: matrix(n, k); V: matrix(k, n); C: matrix(k, k); S = A - U*inv(C)*V"
    columns = [("inv(S)", "-inv(C)*V*inv(S)"), (corner, "inv(C) + inv(C)*V*inv(S)*U*inv(C)")]
    return kl.all_of(
        {
            f"block ({i + 1}, {j + 1}) of the product": kl.check(
                f"{left}*({top}) + {right}*({bottom}) = {'I' if i == j else 0}", let=let
            )
            for i, (left, right) in enumerate([("A", "U"), ("V", "C")])
            for j, (top, bottom) in enumerate(columns)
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
    return inverts_the_blocks("-inv(S)*U*inv(C)")


F = "f(X) = X^T*inv(X*X^T + lam*I)"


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
    let = ["C1: matrix(p, p); E: matrix(k, p); lam: positive", Q, Z, F]
    return kl.check("C1^T*Z = inv(sqrt(Q))*f(sqrt(Q)*C1)", let=let)


@kl.claim(
    "equation-24/corrected",
    expect="proved",
    latex=r"(A_1+\epsilon B_1)^TZ=Q^{-1/2}f\big((A_1+\epsilon B_1)Q^{1/2}\big)",
)
def equation_24_corrected() -> kl.Result:
    """With the root on the right, (A₁ + εB₁)ᵀZ = Q^(−½) f((A₁ + εB₁)Q^½).

    That holds for any positive definite Q, and this one is so.
    """
    identity = "C1^T*Z = inv(sqrt(Q))*f(C1*sqrt(Q))"
    return kl.all_of(
        {
            "Q is positive definite": kl.check("Q > 0", let=[BLOCKS, Q]),
            "for any such Q": kl.check(identity, let=[BLOCKS, "Q: pd(p)", Z, F]),
        }
    )
