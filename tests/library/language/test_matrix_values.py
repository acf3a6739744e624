"""The values of matrix operators, against NumPy and against finite differences."""

import numpy as np
import pytest
from flint import fmpq

from kernlemma._base.errors import Undefined
from kernlemma._expr.evaluator import Evaluator
from kernlemma._expr.statement import Source, read
from kernlemma._numbers.reals import Unevaluable, ball
from kernlemma._numbers.refine import refine

LET = "A: matrix(n, n); X: matrix(m, n); S: psd(n); v: vector(n)"
la = np.linalg


def drawn(seed, m, n, rank=None):
    rng = np.random.default_rng(seed)
    A, X, F = (rng.integers(-9, 10, shape) / 4 for shape in [(n, n), (m, n), (n, rank or n + 2)])
    if rank:
        X = rng.integers(-3, 4, (m, rank)) @ F.T
    return {"A": A, "X": X, "S": F @ F.T, "v": rng.integers(1, 9, (n, 1)) / 2, "m": m, "n": n}


def value(text, point, kind="exact"):
    number = float if kind == "float" else lambda x: fmpq(*float(x).as_integer_ratio())
    given = {
        name: tuple(tuple(map(number, row)) for row in x) if np.ndim(x) else number(x)
        for name, x in point.items()
    }
    tree = read(Source(text, (LET,)), formula=False).goal
    return refine(lambda: Evaluator(given, kind)(tree), most=500)


def floats(found):
    if isinstance(found, tuple):
        return np.array([floats(x) for x in found])
    return found if isinstance(found, float) else float(ball(found))


def root(S):
    values, vectors = la.eigh(S)
    return vectors * values.clip(0) ** 0.5 @ vectors.T


OPERATIONS = {
    "2*X*A^3 - X": lambda A, X, **_: 2 * X @ A @ A @ A - X,
    "inv(S + pi*I)*v": lambda S, v, n, **_: la.solve(S + np.pi * np.eye(n), v),
    "(S + I)^(-2)": lambda S, n, **_: la.matrix_power(S + np.eye(n), -2),
    "det(A) + det(pi*A) + tr(A)": lambda A, **_: la.det(A) + la.det(np.pi * A) + A.trace(),
    "pinv(X)": lambda X, **_: la.pinv(X, 1e-10),
    "norm(X) + 2*norm(pi*X) + fro(X)": lambda X, **_: (1 + 2 * np.pi) * la.norm(X, 2) + la.norm(X),
    "norm(v, 1) - norm(v, oo) + v[n]": lambda v, **_: v.sum() - v.max() + v[-1, 0],
    "lambda_min(S) - 2*lambda_max(S)": lambda S, **_: la.eigvalsh(S)[[0, -1]] @ [1, -2],
    "sqrt(S)": lambda S, **_: root(S),
    "sqrt(S + pi*I)": lambda S, n, **_: root(S + np.pi * np.eye(n)),
    "v^T*hadamard(A, diag(v))*ones(n)": lambda A, v, **_: np.diag(A) @ v[:, 0] ** 2,
}


@pytest.mark.parametrize("kind", ["exact", "float"])
@pytest.mark.parametrize("text", OPERATIONS)
def test_operators_agree_with_numpy(text, kind):
    for point in [drawn(0, 1, 1), drawn(1, 2, 3), drawn(2, 4, 2), drawn(3, 4, 3, rank=1)]:
        found = floats(value(text, point, kind))
        np.testing.assert_allclose(found, OPERATIONS[text](**point), rtol=1e-9, atol=1e-6)


@pytest.mark.parametrize("kind", ["exact", "float"])
@pytest.mark.parametrize(
    ("text", "truth"),
    [
        *[("S >= 0", True), ("S > 0", False), ("S + I > 0", True), ("S <= 0", False)],
        *[("A + 100*I >= 0", False), ("X*pinv(X)*X = X", True), ("A = A^T", False)],
        *[("is_psd(S)", True), ("is_diagonal(S)", False), ("is_projection(X*pinv(X))", True)],
        *[("is_orthogonal(A)", False), ("sqrt(S) <= I/pi", False), ("A != A^T", True)],
    ],
)
def test_relations_at_a_singular_point(text, truth, kind):
    assert value(text, drawn(3, 4, 3, rank=2), kind) is truth


@pytest.mark.parametrize("text", ["inv(S)", "sqrt(-S)", "v[4]", "lambda_max(A - A^T)"])
def test_outside_the_domain(text):
    with pytest.raises(Undefined):
        value(text, drawn(3, 4, 3, rank=2))


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("norm(X*v)^2 + norm(v) + norm(v, 1)", "v"),
        ("sum(log(1 + exp(-(X*v)[i])), i, 1, m) + max(v[1], 100*v[2])", "v"),
        ("det(A) + tr(S*inv(A)) + fro(A^3) + tr(A^(-2))", "A"),
        ("logdet(S) + tr(A*S)", "S"),
    ],
)
def test_gradients_agree_with_differences(body, name):
    point = drawn(1, 2, 3)
    expected = np.zeros_like(point[name])
    for place in np.ndindex(expected.shape):
        step = np.zeros_like(expected)
        step[place] = 1e-6
        step = (step + step.T) / 2 if name == "S" else step
        up, down = (value(body, point | {name: point[name] + s}, "float") for s in (step, -step))
        expected[place] = (up - down) / 2e-6
    found = floats(value(f"grad({body}, {name})", point))
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6)


def test_a_kink_has_no_gradient():
    point = drawn(1, 2, 3) | {"v": np.zeros((3, 1))}
    assert not floats(value("grad(norm(v)^2, v)", point)).any()
    with pytest.raises(Unevaluable, match="kink"):
        value("grad(norm(v, 1), v)", point)
