"""Marca's slides: the statements on all kernels, which are tried on cases, and the classifiers."""

from collections.abc import Callable
from typing import Any

import sympy as sp
from hypothesis import strategies as st
from sympy import Matrix, Rational, kronecker_product, ones

import kernlemma as kl
from kernlemma.matrices import loewner, positive_semidefinite, rectangular, scales, sizes

from ._measured import close

# The last three are no kernels.
FORMULAS = (
    *("gaussian()", "matern(nu=3/2)", "min(1 + x, 1 + z)", "cos(3*x - 3*z)"),
    *("tanh(x*z + 1)", "exp(-dist(x, z)^3)", "cos(x + z)"),
)
GRAM = positive_semidefinite(sizes(1, 4), decades=3)


def holding(holds: bool, what: str, **witness: Any) -> kl.Result:
    shown = None if holds else {name: str(value) for name, value in witness.items()}
    verdict: Any = "supported" if holds else "refuted"
    return kl.Result(verdict=verdict, basis="measured", evidence=(what,), witness=shown)


def mercer_agrees(at_points: kl.Kernel, as_operator: kl.Kernel) -> kl.Result:
    # The sine maps the line onto [-1, 1], so this asks about that interval alone.
    by_points = kl.kernel(at_points.pullback("sin(x)"))
    if by_points.verdict == "inconclusive":
        return by_points
    least = min(as_operator.spectrum(-1, 1))
    what = f"{by_points.verdict} on points; the least eigenvalue resolved is {least}"
    return holding(bool(by_points) == (least > 0), what, kernel=at_points, eigenvalue=least)


@kl.claim(
    "slides/theorem-1.2",
    expect="supported",
    latex=r"\sum_{i,j}c_ic_jk(x_i,x_j)\ge0\iff\int_a^b\!\!\int_a^bc(x)c(y)k(x,y)\,dx\,dy\ge0",
)
def theorem_1_2() -> kl.Result:
    """On seven continuous k, positive definiteness on [−1, 1] agrees with that of the integral
    operator.

    The slides state this for every continuous k. It is for real, symmetric k and real c. For
    complex values, Definition 1.1 and the integral each need a conjugate on the second factor,
    which the slides leave out.
    """
    return kl.all_of({text: mercer_agrees(kl.Kernel(text), kl.Kernel(text)) for text in FORMULAS})


def has_features(K: Matrix) -> bool:
    """On a set of n points, taken as the unit vectors, the function with the table K is xᵀKz."""
    x, z = (Matrix(sp.symbols(f"{letter}1:{K.rows + 1}", real=True)) for letter in "xz")
    try:
        features = kl.Kernel(x.dot(K * z)).features(K.rows)
    except kl.InputError:
        return False
    phi = Matrix([0, *features]).jacobian(x)
    return bool((phi.T * phi).expand() == K)


@kl.claim(
    "slides/theorem-1.3",
    expect="supported",
    latex=r"k(x,x')=\langle\Phi(x),\Phi(x')\rangle"
    r"\iff k\ \text{is symmetric and positive definite}",
)
def theorem_1_3() -> kl.Result:
    """A real function has a feature map just if it is symmetric and positive definite.

    It is tried on finite sets, where the feature map is constructed exactly.
    """
    features = rectangular(sizes(1, 4), sizes(1, 4), decades=3)
    return kl.all_of(
        {
            "only if": kl.for_all(lambda Phi: loewner(0, Phi.T * Phi), Phi=features, examples=30),
            "if": kl.for_all(has_features, K=GRAM, examples=30),
        }
    )


def closure_rules(A: Matrix, B: Matrix, a: Rational, f: list[int]) -> dict[str, Any]:
    n, images = A.rows, [k % A.rows for k in f]
    small = A / (1 + A.trace())
    built = {
        "sum": a * A + B,
        "limit of 1 + k + ... + kⁿ": small.applyfunc(lambda k: 1 / (1 - k)),
        "product": A.multiply_elementwise(B),
        "tensor product": kronecker_product(A, B),
        "direct sum": kronecker_product(A, ones(n)) + kronecker_product(ones(n), B),
        "pull-back": A.extract(images, images),
    }
    return {rule: loewner(0, matrix) for rule, matrix in built.items()}


@kl.claim(
    "slides/theorem-1.4",
    expect="supported",
    latex=r"\alpha_1k_1+\alpha_2k_2,\quad\lim k_n,\quad k_1k_2,\quad k_1\otimes k_2,"
    r"\quad k_1\oplus k_2,\quad k_1(f(x),f(y))",
)
def theorem_1_4() -> kl.Result:
    """Kernels are closed under non-negative sums, limits, products and pull-backs. So they are
    under tensor products and direct sums.

    A kernel on a finite set is its Gram matrix, so each rule is tried on exact random matrices.
    """
    gram, maps = (
        positive_semidefinite(sizes(1, 3)),
        st.lists(st.integers(0, 2), min_size=1, max_size=5),
    )
    return kl.for_all(closure_rules, A=gram, B=gram, a=scales(), f=maps, examples=40)


def radial_gram(f: Callable[[Rational], Rational], X: Matrix) -> Matrix:
    return Matrix(X.rows, X.rows, lambda i, j: f(sum(gap**2 for gap in X[i, :] - X[j, :])))


@kl.claim(
    "slides/theorem-1.7/corrected",
    expect="supported",
    latex=r"f\in C[0,\infty),\ (-1)^kf^{(k)}\ge0\ \Rightarrow\ f(\|x-y\|^2)\ \text{is a kernel}",
)
def theorem_1_7_corrected() -> kl.Result:
    """If f is completely monotone and continuous at 0, then f(‖x − y‖²) is positive definite.

    This is Schoenberg's theorem. It is tried exactly on f(r) = (c + r)⁻ᵏ + a/(1 + r), where every
    derivative has the right sign term by term.
    """

    def is_positive(X: Matrix, a: Rational, c: Rational, k: int) -> Any:
        return loewner(0, radial_gram(lambda r: (c + r) ** -k + a / (1 + r), X))

    X = rectangular(sizes(2, 5), sizes(1, 4), decades=2)
    a, c = scales("1e-6", 10), scales("1e-3", 1000)
    return kl.for_all(is_positive, X=X, a=a, c=c, k=st.integers(1, 4), examples=40)


SEPARABLE = kl.Problem(
    kernel="linear()",
    estimator="svm",
    x=[[2, 3], [3, 1], [5, 4], [0, 0], [-1, 2], [1, -2]],
    y=[1, 1, 1, -1, -1, -1],
    at=[[1, 1], [4, -1], [-2, "1/2"]],
)
XOR = SEPARABLE.replace(
    kernel="(dot(x, z) + 1)^2", x=[[1, 1], [-1, -1], [1, -1], [-1, 1]], y=[-1, -1, 1, 1]
)


def primal_decisions(problem: kl.Problem) -> list[float]:
    """w·Φ(x) + b, from a general solver that is given (10) in the features, and nothing of (11)."""
    import numpy as np
    from scipy.optimize import LinearConstraint, minimize

    features = Matrix([*problem.kernel.features(2), 1]).T
    x = sp.symbols("x1 x2", real=True)

    def rows(points: Any) -> Any:
        values = [features.xreplace(dict(zip(x, map(sp.S, p), strict=True))) for p in points]
        return np.array(Matrix(values), dtype=float)

    margins = LinearConstraint(np.array(problem.y, dtype=float)[:, None] * rows(problem.x), lb=1)
    found = minimize(
        lambda v: v[:-1] @ v[:-1] / 2,
        np.zeros(features.cols),
        jac=lambda v: np.append(v[:-1], 0),
        constraints=margins,
        tol=1e-12,
    )
    return list(rows(problem.at) @ found.x)


def expands_in_multipliers(problem: kl.Problem, primal: kl.Problem) -> kl.Result:
    details = kl.solve(problem).details
    terms = list(zip(details["multipliers"], problem.y, problem.x, strict=True))
    parts = {}
    for x, value in zip(problem.at, primal_decisions(primal), strict=True):
        dual = (
            sum(a * y * problem.kernel(sample, x) for a, y, sample in terms) + details["intercept"]
        )
        parts[f"x = ({', '.join(map(str, x))})"] = close(value, dual, 1e-8, "primal against dual")
    return kl.all_of(parts)


@kl.claim(
    "slides/equation-20",
    expect="supported",
    latex=r"\langle w,x\rangle+b=\sum_i\alpha_i^*y_i\langle x_i,x\rangle+b",
    rests_on=["slides/theorem-3.3"],
)
def equation_20() -> kl.Result:
    """The maximum-margin classifier of six separable points is their combination, weighted by the
    multipliers.
    """
    return expands_in_multipliers(SEPARABLE, SEPARABLE)


@kl.claim(
    "slides/equation-22",
    expect="supported",
    latex=r"\langle w,\Phi(x)\rangle+b=\sum_i\alpha_i^*y_ik(x_i,x)+b",
    rests_on=["slides/equation-20", "slides/kernel-trick"],
)
def equation_22() -> kl.Result:
    """The maximum-margin classifier on features, (21), can be written through the kernel alone, on
    two polynomial kernels.
    """
    cubic = SEPARABLE.replace(kernel="polynomial(degree=3)", y=[1, -1, 1, 1, -1, -1])
    return kl.all_of(
        {"XOR": expands_in_multipliers(XOR, XOR), "cubic": expands_in_multipliers(cubic, cubic)}
    )
