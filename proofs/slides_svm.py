"""Marca's slides, part 2: the maximum-margin problem and its dual."""

from dataclasses import replace

import sympy as sp
from sympy import Matrix, diag, eye, hessian, ones, zeros

import kernlemma as kl

from ._slides import vector, within

SIZES = ((2, 1), (3, 2), (4, 3))  # samples, and coordinates
SCOPE = "every data set of (samples, coordinates) = (2, 1), (3, 2) or (4, 3)"
b, t = sp.symbols("b t", real=True)


def square(v: Matrix) -> sp.Expr:
    return v.dot(v)


def gradient(f: sp.Expr, variables: Matrix) -> Matrix:
    return Matrix([f]).jacobian(variables).T


def data(m: int, p: int) -> tuple[Matrix, Matrix, Matrix]:
    """The samples as rows, their labels, and their multipliers."""
    return Matrix([vector(f"x{i}_", p).T for i in range(1, m + 1)]), vector("y", m), vector("a", m)


@kl.claim(
    "slides/theorem-3.1",
    expect="proved",
    latex=r"\min_{w,b}\tfrac12\|w\|^2,\quad y_i(\langle w,x_i\rangle+b)\ge1",
)
def theorem_3_1() -> kl.Result:
    """For separable data in three coordinates, the widest margin is found by minimising ½‖w‖²
    subject to yᵢ(w·xᵢ + b) ≥ 1.

    A point lies |w·x + b|/‖w‖ from the hyperplane, which rescaling (w,
    b) does not change. So the least yᵢ(w·xᵢ + b) may be taken as 1, and the margin is 1/‖w‖.
    """
    w, x, other = (vector(name, 3) for name in "wxv")
    distance2 = (w.dot(x) + b) ** 2 / square(w)
    rescaled = distance2.xreplace({name: t * name for name in (*w, b)})
    return within(
        "separable data with three coordinates",
        {
            "the distance": is_squared_distance(distance2, w, x, other),
            "rescaling": kl.identity(rescaled, distance2),
            "a smaller ½‖w‖² is a wider margin": kl.identity(
                "1/u > 1/v", assume="u > 0, v > 0, u^2/2 < v^2/2"
            ),
        },
    )


def is_squared_distance(claimed: sp.Expr, w: Matrix, x: Matrix, other: Matrix) -> kl.Result:
    """Any point of the hyperplane is further from x by a square, which is 0 at x's own foot."""

    def foot(point: Matrix) -> Matrix:
        return point - w * (w.dot(point) + b) / square(w)

    left = [w.dot(foot(other)) + b, square(x - foot(other))]
    return kl.identity(left, [0, claimed + square(foot(x) - foot(other))])


@kl.claim(
    "slides/theorem-3.2",
    expect="proved",
    latex=r"F(w)=\tfrac12\|w\|^2,\quad\nabla F=w,\quad\nabla^2F=I\succ0",
)
def theorem_3_2() -> kl.Result:
    """In 1, 2 or 4 coordinates, F(w) = ½‖w‖² is smooth and strictly convex, with gradient w and
    Hessian I.

    The slide calls the Hessian strictly convex. We read that the Hessian is positive definite, so
    that F is strictly convex.
    """
    parts = {f"m = {m}": is_half_square(square(vector("w", m)) / 2, m) for m in (1, 2, 4)}
    return within("w has 1, 2 or 4 coordinates", parts)


def is_half_square(F: sp.Expr, m: int) -> kl.Result:
    w, v = vector("w", m), vector("v", m)

    def at(point: Matrix) -> sp.Expr:
        return F.xreplace(dict(zip(w, point, strict=True)))

    below_chord = t * at(w) + (1 - t) * at(v) - at(t * w + (1 - t) * v)
    return kl.all_of(
        {
            "gradient": kl.identity(gradient(F, w), w),
            "Hessian, which is constant": kl.identity(hessian(F, w), eye(m)),
            "strictly below its chords": kl.identity(below_chord, t * (1 - t) * square(w - v) / 2),
        }
    )


def printed_dual(X: Matrix, y: Matrix, a: Matrix, half: sp.Expr = sp.S.Half) -> sp.Expr:
    pairs = [(i, j) for i in range(X.rows) for j in range(X.rows)]
    return sum(a) - half * sum(a[i] * a[j] * y[i] * y[j] * X[i, :].dot(X[j, :]) for i, j in pairs)


def is_the_dual(dual: sp.Expr, X: Matrix, y: Matrix, a: Matrix) -> kl.Result:
    """Derive the dual from (10) alone, and compare."""
    w = vector("w", X.cols)
    slacks = [y[i] * (X[i, :].dot(w) + b) - 1 for i in range(X.rows)]
    lagrangian = square(w) / 2 - a.dot(slacks)
    (stationary,) = sp.solve(gradient(lagrangian, w), list(w), dict=True)
    best, constraint = w.xreplace(stationary), lagrangian.diff(b)
    # Where the constraint holds, b drops out.
    derived = lagrangian.xreplace(stationary) - b * constraint
    return kl.all_of(
        {
            "(13)": kl.identity(best, X.T * diag(*y) * a),
            "(14)": kl.identity(constraint, -a.dot(y)),
            "(19)": kl.identity(derived, dual),
            "it is the minimum over w": kl.identity(
                lagrangian - b * constraint - dual, square(w - best) / 2
            ),
            "no gap under (13), (14) and (17)": kl.identity(
                square(best) / 2 - dual, a.dot(slacks).xreplace(stationary) + b * constraint
            ),
        }
    )


@kl.claim(
    "slides/theorem-3.3",
    expect="proved",
    latex=r"\max_\alpha\sum_i\alpha_i-\tfrac12\sum_{i,j}\alpha_i\alpha_jy_iy_j"
    r"\langle x_i,x_j\rangle,\quad\alpha_i\ge0,\ \sum_i\alpha_iy_i=0",
    rests_on=["slides/theorem-3.1", "slides/theorem-3.2"],
)
def theorem_3_3() -> kl.Result:
    """For data of size 2 × 1, 3 × 2 or 4 × 3, the dual of the maximum-margin problem (10) is (11).

    SymPy forms the Lagrangian (12), solves its stationarity conditions, and substitutes. At a point
    that also meets complementary slackness, the primal and dual objectives are equal. The slide's
    references to (12) and (13) for the two programs mean (10) and (11).
    """
    parts = {f"{m} × {p}": is_the_dual(printed_dual(*data(m, p)), *data(m, p)) for m, p in SIZES}
    steps = (
        kl.Step(
            "The Lagrangian of (10).", r"L=\tfrac12\|w\|^2-\sum_i\alpha_i[y_i(w\cdot x_i+b)-1]"
        ),
        kl.Step("Stationarity in w and in b.", r"w=\sum_i\alpha_iy_ix_i,\quad\sum_i\alpha_iy_i=0"),
        kl.Step("Substituting gives (11).", r"L=\sum_i\alpha_i-\tfrac12\|\sum_i\alpha_iy_ix_i\|^2"),
    )
    return replace(within(SCOPE, parts), steps=steps)


def is_concave_quadratic(G: sp.Expr, X: Matrix, y: Matrix, a: Matrix) -> kl.Result:
    A = Matrix(X.rows, X.rows, lambda i, j: y[i] * y[j] * X[i, :].dot(X[j, :]))
    v = vector("v", X.rows)
    return kl.all_of(
        {
            "A is symmetric": kl.identity(A - A.T, zeros(X.rows)),
            "gradient": kl.identity(gradient(G, a), ones(X.rows, 1) - A * a),
            "Hessian": kl.identity(hessian(G, a), -A),
            "concave": kl.identity(v.dot(hessian(G, a) * v), -square(X.T * diag(*y) * v)),
        }
    )


@kl.claim(
    "slides/theorem-3.4",
    expect="proved",
    latex=r"G=\alpha^T\mathbf 1-\tfrac12\alpha^TA\alpha,\quad\nabla G=\mathbf 1-A\alpha,"
    r"\quad\nabla^2G=-A\preceq0",
    rests_on=["slides/theorem-3.3"],
)
def theorem_3_4() -> kl.Result:
    """For data of size 2 × 1, 3 × 2 or 4 × 3, the dual objective G is concave. Its gradient is 1 −
    Aα and its Hessian is −A, for the symmetric matrix A = [yᵢyⱼ xᵢ·xⱼ].

    The slide writes the identity matrix where the vector of ones is meant.
    """
    parts = {
        f"{m} × {p}": is_concave_quadratic(printed_dual(*data(m, p)), *data(m, p)) for m, p in SIZES
    }
    return within(SCOPE, parts)
