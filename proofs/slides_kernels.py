"""Marca's slides, part 1: the kernel trick, and the families of kernels."""

from collections.abc import Callable
from dataclasses import replace
from operator import ge, le
from typing import Any

import sympy as sp
from sympy import Matrix, exp, sqrt

import kernlemma as kl

from ._slides import vector, within

r, alpha = sp.symbols("r alpha", positive=True)
PRINTED_MATRIX = Matrix([[1, 1, 0], [1, 1, 1], [0, 1, 1]])


def trick_holds(kernel: kl.Kernel, features: tuple[sp.Expr, ...]) -> kl.Result:
    x, samples, a = vector("x", 2), [vector(name, 2) for name in "pqs"], vector("a", 3)

    def phi(point: Matrix) -> Matrix:
        return Matrix(features).xreplace(dict(zip(x, point, strict=True)))

    w = Matrix.hstack(*map(phi, samples)) * a
    return kl.identity(w.dot(phi(x)), a.dot([kernel(sample, x) for sample in samples]))


@kl.claim(
    "slides/kernel-trick",
    expect="proved",
    latex=r"\Big\langle\sum_i\alpha_i\Phi(x_i),\Phi(x)\Big\rangle=\sum_i\alpha_i k(x_i,x)",
)
def kernel_trick() -> kl.Result:
    """For three kernels and any three samples in the plane, a combination of features can be
    evaluated through the kernel alone. The kernels are the linear, the quadratic and the cubic one.
    """
    kernels = [kl.Kernel(name) for name in ("linear()", "quadratic()", "polynomial(degree=3)")]
    parts = {str(kernel): trick_holds(kernel, kernel.features(2)) for kernel in kernels}
    return within("any three samples and coefficients in the plane, for these kernels", parts)


@kl.claim(
    "slides/theorem-1.7",
    expect="refuted",
    severity="gap",
    error="Complete monotonicity on (0, ∞) says nothing of f(0).",
    fix="Assume that f is continuous at 0.",
    survives="Yes: Corollary 1.8 holds.",
    latex=r"(-1)^kf^{(k)}\ge0\ \text{on}\ (0,\infty)"
    r"\ \Rightarrow\ f(\|x-y\|^2)\ \text{is a kernel}",
)
def theorem_1_7() -> kl.Result:
    """If f is completely monotone on (0, ∞), then f(‖x − y‖²) is positive definite.

    The diagonal needs f(0), which the hypothesis does not provide. f(r) = 1/r is completely
    monotone, and whatever value v is given to f(0), two points close enough together have a
    negative quadratic form. The theorem holds once f is continuous at 0.
    """
    return fails_for_every_value_at_zero(r**-alpha)


def fails_for_every_value_at_zero(family: sp.Expr) -> kl.Result:
    """For the member α = 1 of a family of completely monotone functions."""
    f, v = family.subs(alpha, 1), sp.Symbol("v", real=True)
    form = 2 * v - 2 * f.subs(r, 1 / (1 + v**2))
    premises = {
        "f is completely monotone": alternates_for_ever(family, alpha, alpha + 1),
        "the form is negative for every v": kl.identity(sp.Lt(form, 0, evaluate=False)),
    }
    if not (shown := kl.all_of(premises)):
        return kl.Result(verdict="inconclusive", evidence=shown.evidence)
    witness = {"f": str(f), "points": "0, 1/sqrt(1 + v^2)", "coefficients": "1, -1"}
    witness["quadratic form"] = str(form).replace("**", "^")
    return replace(shown, verdict="refuted", witness=witness, closed_form=None).noting(
        "No value v of f(0) makes the Gram matrices positive semidefinite."
    )


def alternates_for_ever(f: sp.Expr, factor: sp.Expr, next_alpha: sp.Expr) -> kl.Result:
    """By induction: f > 0, and −f′ is a positive multiple of a member of f's own family."""
    return kl.all_of(
        {
            "f > 0": kl.identity(sp.Gt(f, 0, evaluate=False)),
            "the factor is positive": kl.identity(sp.Gt(factor, 0, evaluate=False)),
            "-f' is of the same family": kl.identity(
                -f.diff(r), factor * f.subs(alpha, next_alpha)
            ),
        }
    )


@kl.claim(
    "slides/corollary-1.8",
    expect="proved",
    latex=r"\exp\Big(-\frac{\|x-y\|^2}{2\sigma^2}\Big),\quad(c^2+\|x-y\|^2)^{-\alpha}",
    rests_on=["slides/theorem-1.7/corrected"],
)
def corollary_1_8() -> kl.Result:
    """The Gaussian and the inverse multiquadric are Mercer kernels, for σ ≠ 0, c ≠ 0 and α > 0.

    Both profiles are continuous at 0, so the gap in Theorem 1.7 does not touch them.
    """
    sigma, c = sp.symbols("sigma c", positive=True)
    gaussian, multiquadric = exp(-r / (2 * sigma**2)), (c**2 + r) ** -alpha
    limits = [sp.limit(f, r, 0) for f in (gaussian, multiquadric)]
    return within(
        "by Theorem 1.7 as corrected; only σ² and c² occur, so σ, c > 0 loses nothing",
        {
            "Gaussian": alternates_for_ever(gaussian, 1 / (2 * sigma**2), alpha),
            "inverse multiquadric": alternates_for_ever(multiquadric, alpha, alpha + 1),
            "finite limits at 0": kl.identity(limits, [1, c ** (-2 * alpha)]),
        },
    )


@kl.claim(
    "slides/equation-7",
    expect="refuted",
    severity="misprint",
    error="The polynomial kernel's degree is allowed to be negative.",
    fix="Ask for d ≥ 0.",
    survives="Yes.",
    latex=r"(\alpha\langle x,x'\rangle+c)^d,\quad\alpha>0,\ c\ge0,\ d\in\mathbb Z",
)
def equation_7() -> kl.Result:
    """(α x·x′ + c)^d is a kernel for α > 0, c ≥ 0 and every integer d.

    The degree must not be negative. With α = c = 1 and d = −1, the Gram matrix at the points 0 and
    ±1 has determinant −1/2.
    """
    return kl.all_of({"α = c = 1, d = -1": kl.kernel("(dot(x, z) + 1)^-1")})


@kl.claim(
    "slides/equation-7/corrected",
    expect="proved",
    latex=r"(\alpha\langle x,x'\rangle+c)^d,\quad\alpha>0,\ c\ge0,\ d=0,1,2,\dots",
    rests_on=["slides/theorem-1.4"],
)
def equation_7_corrected() -> kl.Result:
    """The step from degree d to d + 1 keeps (α x·x′ + c)^d a kernel, for α > 0, c ≥ 0, and points
    and features of three coordinates.

    Degree 0 has the one feature 1. If Φ serves degree d, then Φ ⊗ (√α x, √c) serves degree d + 1.
    Nothing in the step depends on the sizes, so by induction every d ≥ 0 gives a kernel.
    """
    c = sp.Symbol("c", nonnegative=True)
    step = raises_the_degree(lambda x: Matrix([*(sqrt(alpha) * x), sqrt(c)]), c)
    return within(
        "the inductive step, for points and features with three coordinates", {"step": step}
    )


def raises_the_degree(first: Callable[[Matrix], Matrix], c: sp.Expr) -> kl.Result:
    x, z, phi_x, phi_z = (vector(name, 3) for name in "xzpq")
    raised = sp.kronecker_product(phi_x, first(x)).dot(sp.kronecker_product(phi_z, first(z)))
    return kl.identity(raised, phi_x.dot(phi_z) * (alpha * x.dot(z) + c))


def indicator_matrix(compare: Callable[[Any, Any], bool]) -> Matrix:
    points = (1, 2, 3)
    return Matrix([[int(compare(abs(x - z), 1)) for z in points] for x in points])


@kl.claim(
    "slides/example-1.9",
    expect="refuted",
    severity="misprint",
    error="The Gram matrix shown is not that of the function given.",
    fix="Write ‖x − x′‖ ≤ 1 for ≥ 1.",
    survives="Yes: neither function is a kernel.",
    latex=r"k(x,x')=[\|x-x'\|\ge1],\quad K=\begin{pmatrix}1&1&0\\1&1&1\\0&1&1\end{pmatrix}",
)
def example_1_9() -> kl.Result:
    """The indicator of ‖x − x′‖ ≥ 1 has the Gram matrix (9) at the points 1, 2 and 3.

    That matrix belongs to ‖x − x′‖ ≤ 1. The function as printed has a zero diagonal, and the
    eigenvalues 2, −1 and −1. The example's point survives: neither function is a kernel.
    """
    return kl.identity(indicator_matrix(ge), PRINTED_MATRIX)


@kl.claim(
    "slides/example-1.9/corrected",
    expect="proved",
    latex=r"k(x,x')=[\|x-x'\|\le1],\quad\lambda=(\sqrt2-1)^{-1},\ 1,\ 1-\sqrt2",
)
def example_1_9_corrected() -> kl.Result:
    """The indicator of ‖x − x′‖ ≤ 1 is no kernel. At the points 1, 2 and 3 its Gram matrix is (9),
    which has the eigenvalue 1 − √2 < 0.
    """
    gram = indicator_matrix(le)
    return within(
        "the points 1, 2 and 3",
        {
            "the matrix": kl.identity(gram, PRINTED_MATRIX),
            "its eigenvalues": has_eigenvalues(gram, 1 / (sqrt(2) - 1), 1, 1 - sqrt(2)),
            "one is negative": kl.identity("1 - sqrt(2) < 0"),
            "the printed function's": has_eigenvalues(indicator_matrix(ge), 2, -1, -1),
        },
    )


def has_eigenvalues(matrix: Matrix, *values: Any) -> kl.Result:
    t = sp.Symbol("t", real=True)
    characteristic = (t * sp.eye(matrix.rows) - matrix).det()
    return kl.identity(characteristic, sp.prod(t - value for value in values))
