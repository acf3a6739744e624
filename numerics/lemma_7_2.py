"""Lemma 7.2: how a ridge solution moves when its matrix A becomes C = A + εB.

x̂ and x̃ are the ridge solutions for A and for C. Throughout, y lies in A's column space, A has
rank n < m, σ is its least non-zero singular value, b = ‖B‖₂ and t = εb/σ. All matrices are exact.
The explicit bounds are proved in proofs/ridge.py; the draws here are the independent side.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp
from hypothesis import assume
from hypothesis import strategies as st
from sympy import Matrix, eye

import kernlemma as kl
from kernlemma import matrices
from kernlemma.matrices import least_singular_value, norm, rectangular, scales

SCALES: dict[str, Any] = {"eps": scales("1e-12", 100), "lam": scales("1e-24", 100)}


@st.composite
def systems(
    draw: st.DrawFn, product: str = "", *, square: bool = False, largest: int = 5, decades: int = 6
) -> dict[str, Matrix]:
    """A, B and y as the lemma has them; `product` names one that must vanish, ABᵀ or AᵀB."""
    m = draw(st.integers(2, largest))
    p = m if square else draw(st.integers(1, largest))
    A = draw(rectangular(m, p, rank=st.integers(1, min(m - 1, p)), decades=decades))
    B = {
        "": rectangular(m, p, decades=decades),
        "AᵀB": matrices.orthogonal_to(A, p, decades=decades),
        "ABᵀ": matrices.orthogonal_to(A.T, m, decades=decades).map(sp.transpose),
    }[product]
    return {"A": A, "B": draw(B), "y": A * draw(rectangular(p, 1, rank=1, decades=decades))}


def ridge(A: Matrix, lam: sp.Expr) -> Matrix:
    """The matrix that takes y to the minimiser of ‖Ax − y‖² + λ‖x‖²."""
    return (A.T * A + lam * eye(A.cols)).inv() * A.T


def remainder(A: Matrix, B: Matrix, y: Matrix, eps: sp.Expr, lam: sp.Expr, gram: Matrix) -> Matrix:
    """x̃ − x̂ + Mx̂ in part (b), where M is built on `gram`: BBᵀ as printed, BᵀB as corrected."""
    rows = Matrix.vstack(*A.rowspace())
    P = rows.T * (rows * rows.T).inv() * rows
    P_perp = eye(A.cols) - P
    M = (P_perp * gram * P_perp + lam / eps**2 * eye(A.cols)).inv() * P_perp * gram * P
    x_hat, x_tilde = ridge(A, lam) * y, ridge(A + eps * B, lam) * y
    return x_tilde - x_hat + M * x_hat


def stays_bounded(path: Callable[..., tuple[Matrix, sp.Expr]], cases: Any) -> kl.Result:
    """Whether, for all A, B and y, the error is O(bound) along `path` as s → 0.

    No single s can refute that. Hypothesis looks for matrices on which the ratio grows by ten
    decades over twenty of s, and shrinks them; then their error, as a formula in s, is judged.
    """

    def ratio_settles(A: Matrix, B: Matrix, y: Matrix) -> Any:
        (far, far_bound), (near, near_bound) = (path(A, B, y, sp.S(10) ** -k) for k in (20, 40))
        return norm(near) / near_bound <= 10**10 * (1 + norm(far) / far_bound)

    search = kl.for_all(ratio_settles, cases)
    if search.witness is None:
        return search
    error, bound = path(**matrices.arguments(search.witness), s=sp.Symbol("s", positive=True))
    limit = kl.rate(sp.sqrt(sp.factor(error.dot(error))), bound=bound)
    found = ", ".join(f"{name} = {value}" for name, value in search.witness.items())
    if limit.witness is None:
        raise kl.Inconclusive(f"the ratio grows at {found}, but was not shown to diverge")
    limit = replace(limit, witness={**search.witness, **limit.witness}, law=None, sharp=None)
    return limit.noting(f"The error over the bound diverges as s → 0 for {found}.")


def part_a_bounds(A: Matrix, B: Matrix, y: Matrix, eps: sp.Expr, lam: sp.Expr) -> dict[str, Any]:
    solver = ridge(A + eps * B, lam)
    x_hat, x_tilde = ridge(A, lam) * y, solver * y
    error, size, b = norm(x_tilde - x_hat), norm(x_hat), norm(B)
    t = eps * b / least_singular_value(A)
    return {
        "the explicit bound": error <= size * (t + max(eps**2 * b**2 / lam, 2 * t)),
        "the tighter bound": error <= size * (t + eps * b * norm(solver)),
    }


@kl.claim("lemma-7.2a/sampled", expect="supported", rests_on=["lemma-7.2a"])
def part_a() -> kl.Result:
    """The explicit bound of Lemma 7.2(a) holds on random exact matrices, apart from its proof.

    Tighter still is ‖x̂‖(t + εb·max s/(s² + λ)), over the singular values s of A + εB; both are
    tried.
    """
    return kl.for_all(part_a_bounds, systems(), **SCALES)


def shrinking_sigma(A: Matrix, B: Matrix, y: Matrix, s: sp.Expr) -> tuple[Matrix, sp.Expr]:
    """Part (a) for the matrix sA, whose σ is a constant times s."""
    eps, lam = s**2, s**2 / 4
    return (ridge(s * A + eps * B, lam) - ridge(s * A, lam)) * y, (eps**2 / lam + eps) / s


@kl.claim(
    "lemma-7.2a/sigma",
    expect="refuted",
    severity="gap",
    error="The bound has 1/σ where its term in ε needs 1/σ².",
    fix="Use ε²/(λσ) + ε/σ², or keep ‖x̂‖ as a factor.",
    survives="Yes: Theorem 1(a) follows from the form with ‖x̂‖.",
    latex=r"\|\tilde x-\hat x\| \le C\,\frac{\epsilon^2/\lambda+\epsilon}{\sigma_n(A)}",
    rests_on=["equation-25"],
)
def part_a_uniformly() -> kl.Result:
    """The bound of Lemma 7.2(a) depends on A only through the factor 1/σ. That is,
    ‖x̃ − x̂‖ ≤ C(ε²/λ + ε)/σ with one C for all A, given B and y.

    The proof of Theorem 1 needs this reading, since its σ is of order ε. It fails along sA with
    ε = s² and λ = s²/4, where the bound tends to 0 and the error does not: the map
    X ↦ Xᵀ(XXᵀ + λ)⁻¹ has Lipschitz constant 1/σ², not 1/σ. Theorem 1 survives: there ‖x̂‖ stays
    bounded, and the explicit form of lemma-7.2a applies.
    """
    return stays_bounded(shrinking_sigma, systems(largest=3, decades=0))


def uniform_bound(A: Matrix, B: Matrix, y: Matrix, eps: sp.Expr, lam: sp.Expr) -> Any:
    b, sigma = norm(B), least_singular_value(A)
    error = norm((ridge(A + eps * B, lam) - ridge(A, lam)) * y)
    return error <= norm(y) * (eps**2 * b**2 / (lam * sigma) + 3 * eps * b / sigma**2)


@kl.claim(
    "lemma-7.2a/sigma/corrected",
    expect="supported",
    latex=r"\|\tilde x-\hat x\| \le \|y\|\Big(\frac{\epsilon^2b^2}{\lambda\sigma}"
    r"+\frac{3\epsilon b}{\sigma^2}\Big)",
)
def part_a_uniformly_corrected() -> kl.Result:
    """Uniformly in A, the term in ε carries 1/σ². For all A, B, y, ε and λ,
    ‖x̃ − x̂‖ ≤ ‖y‖(ε²b²/(λσ) + 3εb/σ²).
    """
    return kl.for_all(uniform_bound, systems(), examples=100, **SCALES)


def part_b_path(
    A: Matrix, B: Matrix, y: Matrix, s: sp.Expr, *, printed: bool = True
) -> tuple[Matrix, sp.Expr]:
    eps, lam = s, s**2
    return remainder(A, B, y, eps, lam, B * B.T if printed else B.T * B), eps**4 / lam + eps**2


@kl.claim(
    "lemma-7.2b",
    expect="refuted",
    severity="misprint",
    error="Two transposes are misplaced.",
    fix="Assume AᵀB = 0, and write BᵀB for BBᵀ.",
    survives="Yes: the proof and (21) have them right.",
    latex=r"AB^T=0 \implies \Big\|\tilde x-\hat x+\Big(P_\perp BB^TP_\perp"
    r"+\frac{\lambda}{\epsilon^2}\Big)^{-1}P_\perp BB^TP\,\hat x\Big\|"
    r"=O(\epsilon^4/\lambda+\epsilon^2)",
    rests_on=["equation-23"],
)
def part_b() -> kl.Result:
    """If ABᵀ = 0, then x̃ = x̂ − Mx̂ + O(ε⁴/λ + ε²). Here M = (P⊥BBᵀP⊥ + λ/ε²)⁻¹P⊥BBᵀP, and P
    projects on the row space of A.

    Two transposes are misplaced, and mending either alone is not enough: each reading fails along
    ε = s, λ = s². The printed M exists only for square matrices. The lemma's proof has both
    transposes right, and (21) rests on the corrected form.
    """
    small = partial(systems, square=True, largest=3, decades=0)
    return kl.any_of(
        {
            "as printed": stays_bounded(part_b_path, small("ABᵀ")),
            "assuming AᵀB = 0": stays_bounded(part_b_path, small("AᵀB")),
            "with BᵀB in M": stays_bounded(partial(part_b_path, printed=False), small("ABᵀ")),
        }
    )


def part_b_bound(A: Matrix, B: Matrix, y: Matrix, eps: sp.Expr, lam: sp.Expr) -> Any:
    pull, sigma = (eps * norm(B)) ** 2, least_singular_value(A)
    bound = norm(ridge(A, lam) * y) * pull / (sigma**2 + lam) * (1 + pull / (4 * lam)) ** 0.5
    return norm(remainder(A, B, y, eps, lam, B.T * B)) <= bound


@kl.claim("lemma-7.2b/sampled", expect="supported", rests_on=["lemma-7.2b/corrected"])
def part_b_corrected() -> kl.Result:
    """The explicit bound of the corrected Lemma 7.2(b) holds on random exact matrices, apart from
    its proof.

    The ratio of the two sides comes arbitrarily close to 1, so no smaller constant will do.
    """
    return kl.for_all(part_b_bound, systems("AᵀB"), **SCALES)


def operator_bound(A: Matrix, B: Matrix, y: Matrix, E: Matrix, eps: sp.Expr, lam: sp.Expr) -> Any:
    g = ridge(A + eps * B, lam) * y - remainder(A, B, y, eps, lam, B.T * B)
    b, k, sigma = norm(B), norm(E), least_singular_value(A)
    eta = eps * b + k
    N = max(eta / lam, 2 / sigma)
    factor = k * (1 / sigma + eps * b / lam + N) + eps**2 * b**2 * (N + eta / lam) / sigma
    return norm(ridge(A + eps * B + E, lam) * y - g) <= norm(g) * factor


@st.composite
def with_a_remainder(draw: st.DrawFn, **options: Any) -> dict[str, Matrix]:
    system = draw(systems("AᵀB", **options))
    return system | {"E": draw(rectangular(*system["A"].shape)) * draw(scales("1e-12", 1))}


@kl.claim(
    "theorem-1a/operator-bound/sampled", expect="supported", rests_on=["theorem-1a/operator-bound"]
)
def theorem_1a() -> kl.Result:
    """The operator bound behind Theorem 1(a) holds on random exact matrices too."""
    return kl.for_all(operator_bound, with_a_remainder(largest=4), examples=60, **SCALES)


@st.composite
def blocks(draw: st.DrawFn) -> dict[str, Matrix]:
    """A₁, of full row rank, and the two blocks of B."""
    p = draw(st.integers(1, 4))
    n = draw(st.integers(1, p))
    return {
        "A1": draw(rectangular(n, p, rank=n)),
        "B1": draw(rectangular(n, p)),
        "B2": draw(rectangular(st.integers(1, 3), p)),
    }


def equation_25_bound(A1: Matrix, B1: Matrix, B2: Matrix, eps: sp.Expr, lam: sp.Expr) -> Any:
    sigma, b1, b2 = least_singular_value(A1), norm(B1), norm(B2)
    assume(eps * b1 < sigma / 2)
    C1 = A1 + eps * B1
    Q = eye(A1.cols) - eps**2 * B2.T * (eps**2 * B2 * B2.T + lam * eye(B2.rows)).inv() * B2
    Z = (C1 * Q * C1.T + lam * eye(A1.rows)).inv()
    bound = 2 * eps**2 * b2**2 / (lam * sigma) + 3 * eps * b1 / sigma**2
    return norm(C1.T * Z - ridge(A1, lam)) <= bound


@kl.claim(
    "equation-25",
    expect="supported",
    latex=r"\big\|(A_1+\epsilon B_1)^TZ-A_1^T(A_1A_1^T+\lambda)^{-1}\big\| \le "
    r"\frac{2\epsilon^2\|B_2\|^2}{\lambda\sigma}+\frac{3\epsilon\|B_1\|}{\sigma^2}",
    rests_on=["equation-24"],
)
def equation_25() -> kl.Result:
    """For fixed matrices, (A₁ + εB₁)ᵀZ = A₁ᵀ(A₁A₁ᵀ + λ)⁻¹ + O(ε²/λ + ε). Explicitly, if
    ε‖B₁‖ < σ/2, the difference is at most 2ε²‖B₂‖²/(λσ) + 3ε‖B₁‖/σ².

    Z is as in (22), and the explicit form is ours. The paper divides both terms by σ. That is
    harmless for fixed matrices; read as uniform in A₁, it is the gap of lemma-7.2a/sigma.
    """
    return kl.for_all(equation_25_bound, blocks(), examples=100, **SCALES)
