"""Functions against their formulas."""

import ast
import math

import numpy as np
import pytest
from scipy import integrate, special

import kernlemma as kl
from kernlemma._code import agrees as module


@pytest.fixture(autouse=True)
def fewer_draws(monkeypatch):
    monkeypatch.setattr(module, "_DRAWS", 80)


def agrees(function, formula, let=(), assume=(), **options):
    return kl.agrees(function, formula, let=let, assume=assume, time_limit=600, **options)


def momentum(g, b, T):
    m = 0
    for t in range(1, T + 1):
        m = b * m + g[t]
    return m


def in_place(x):
    x -= x.mean()
    return x


def blocked_sum(x):
    return sum(x[i : i + 8].sum() for i in range(0, max(len(x) // 8, 1) * 8, 8))


def by_quadrature(x):
    return integrate.quad(np.cos, 0, x)[0]


LEAST_SQUARES = "X: matrix(n, d); y: vector(n); w: vector(d)"
SIMPLEX = "forall i: p[i] > 0; sum(p[i], i, 1, n) = 1"
# Right code, wrong code, the formula, its declarations and its facts.
CASES = {
    "a gradient that is off by a thousandth": (
        lambda X, y, w: 2 * X.T @ (X @ w - y),
        lambda X, y, w: 2.002 * X.T @ (X @ w - y),
        "grad(norm(X*w - y)^2, w)",
        LEAST_SQUARES,
    ),
    "a shape that is not square": (
        lambda X: X.T @ X + np.eye(X.shape[1]),
        lambda X: X.T @ X + np.eye(X.shape[0]),
        "X^T*X + I",
        "X: matrix(n, d)",
    ),
    "a cancellation beside a fault": (
        lambda x: (x + 1e6) - 1e6,
        lambda x: (1.001 * x + 1e6) - 1e6,
        "x",
    ),
    "a branch for small inputs": (
        lambda x: (1 - np.cos(x)) / x**2 if abs(x) > 1e-7 else 0.5,
        lambda x: (1 - np.cos(x)) / x**2 if abs(x) > 1e-7 else 1.0,
        "(1 - cos(x))/x^2",
    ),
    "a branch for large inputs, and an overflow": (
        lambda x: math.log(1 + math.exp(x)),
        lambda x: math.log1p(math.exp(min(x, 500))),
        "log(1 + exp(x))",
    ),
    "rounded constants": (
        lambda x: np.sin(np.pi * x) + (x + 0.1 + 0.2 - 0.3 - x),
        lambda x: np.sin(3.14159265 * x),
        "sin(pi*x)",
    ),
    "a sign": (lambda x: np.sqrt(x * x), lambda x: x, "abs(x)"),
    "a tie": (lambda x: np.sign(x), lambda x: 1 if x >= 0 else -1, "sign(x)"),
    "a long vector": (lambda x: x.sum(), blocked_sum, "sum(x[i], i, 1, n)", "x: vector(n)"),
    "an input that is overwritten": (
        in_place,
        lambda x: x - np.median(x),
        "x - ones(n)*dot(x, ones(n))/n",
        "x: vector(n)",
    ),
    "single precision": (
        lambda x: np.exp(np.float32(x)),
        lambda x: np.exp(np.float32(x)) * np.float32(1.001),
        "exp(x)",
    ),
    "probabilities": (
        lambda p: special.entr(p).sum() / p.sum(),
        lambda p: -p @ np.log2(p),
        "-sum(p[i]*log(p[i]), i, 1, n)",
        "p: vector(n)",
        SIMPLEX,
    ),
    "labels": (
        lambda y: len(y),
        lambda y: y.sum(),
        "dot(y, y)",
        "y: vector(n)",
        "forall i: y[i]^2 = 1",
    ),
    "an orthogonal matrix": (lambda Q: Q.T, lambda Q: Q, "inv(Q)", "Q: orthogonal(n)"),
    "a singular matrix": (
        lambda A: np.linalg.pinv(A, 1e-13),
        lambda A: np.linalg.inv(A),
        "pinv(A)",
        "A: psd(n)",
    ),
    "a recurrence": (
        momentum,
        lambda g, b, T: momentum(g, b, T) * (1 - b),
        "m[T]",
        "g: sequence; m[0] = 0; m[t] = b*m[t-1] + g[t]",
        "0 < b < 1",
    ),
    "a narrow range": (lambda x: x - 1000, lambda x: 0.5, "x - floor(x)", (), "1000 < x < 1001"),
    "whole numbers": (
        lambda n: math.factorial(n),
        lambda n: np.prod(np.arange(1, n + 1)),
        "factorial(n)",
        "n: natural",
    ),
    "an integral": (
        lambda a, b: np.log1p(a * b * b) / (2 * a),
        lambda a, b: np.log1p(a * b * b) / a,
        "integral(s/(1 + a*s^2), s, 0, b)",
        "a: positive",
    ),
    "a variance": (
        lambda p, a: p * (1 - p) * a**2 + 1,
        lambda p, a: p * a**2 + 1,
        "Var(a*B + S)",
        "B ~ bernoulli(p); S ~ rademacher",
    ),
    "a tail": (
        lambda a, t: np.clip(1 - t / a, 0, 1),
        lambda a, t: max(0, 1 - t / a),
        "P(U > t)",
        "U ~ uniform(0, a)",
    ),
    "LaTeX": (lambda x: x @ x / 2, lambda x: x @ x, r"\frac12 \|x\|^2", r"x \in \mathbb{R}^n"),
    "compiled code": (by_quadrature, lambda x: by_quadrature(x) * 1.001, "sin(x)", (), "|x| < 9"),
}


@pytest.mark.parametrize("case", CASES)
def test_right_code_is_supported_and_wrong_code_is_refuted(case, monkeypatch):
    right, wrong, *statement = CASES[case]
    assert agrees(right, *statement).verdict == "supported"
    monkeypatch.undo()
    assert agrees(wrong, *statement).verdict == "refuted"


def test_the_witness_is_small_and_can_be_run_again():
    _, wrong, *statement = CASES["a gradient that is off by a thousandth"]
    found = {n: np.array(ast.literal_eval(v)) for n, v in agrees(wrong, *statement).witness.items()}
    X, y, w = found["X"], found["y"], found["w"]
    assert X.shape == (1, 1)
    assert {*X.flat, *y, *w} <= {-1, 0, 1}
    assert found["got"] == wrong(X, y, w)
    assert found["expected"] == 2 * X.T @ (X @ w - y)


def test_lost_digits_are_mentioned():
    assert "Round-off shows" in agrees(lambda x: (x + 1e6) - 1e6, "x").evidence[1]


def test_an_approximation_needs_its_tolerance():
    def slope(x):
        return (np.exp(x + 1e-4) - np.exp(x - 1e-4)) / 2e-4

    assert agrees(slope, "exp(x)").verdict == "refuted"
    assert agrees(slope, "exp(x)", rtol=1e-8).verdict == "supported"


def test_a_failed_assertion_shows_the_witness():
    with pytest.raises(AssertionError, match=r"(?s)refuted.*got.*expected"):
        assert agrees(lambda x: x, "abs(x)")


def test_it_is_a_claim(command, tmp_path):
    file = tmp_path / "claims.py"
    file.write_text(
        "import kernlemma as kl\n\n@kl.claim('square')\ndef square():\n"
        '    "The square."\n    return kl.agrees(lambda x: 2 * x, "x^2")\n'
    )
    finished = command("verify", str(file))
    assert finished.code == 1
    assert "expected" in finished.out


def test_ufuncs_defaults_and_spellings():
    assert agrees(np.hypot, "sqrt(x^2 + y^2)", "x, y: real")
    assert agrees(lambda lambda_, epsilon, scale=2: scale * lambda_ + epsilon, "2*lam + eps")


@pytest.mark.parametrize(
    ("function", "formula", "assume"),
    [
        (lambda x: x, "x", "x^2 < 0"),
        (lambda x: x, "log(-1 - x^2)", ()),
        (lambda x: by_quadrature(x) * (1 if x > -0.5 else math.nan), "sin(x)", ()),
        (lambda x: x + np.random.default_rng().normal(), "x", ()),
    ],
)
def test_what_cannot_be_judged_is_no_pass(function, formula, assume):
    assert agrees(function, formula, assume=assume).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("function", "formula", "let", "message"),
    [
        (lambda z: z, "x", (), "takes z"),
        (lambda: 0, "E(X)", "X: random", "named laws"),
        (lambda m: m, "X", "X ~ normal(m, 1)", "is random"),
        (lambda x: x, "x + y", (), "depends on y"),
        (lambda x: x, "x = x", (), "value alone"),
        (lambda x: None, "x", (), "must return a number"),
        (lambda x: x.shape, "x", (), "AttributeError"),
        (lambda x: x, "f(x)", "f: function", "define it"),
        ("x", "x", (), "a function and then a formula"),
    ],
)
def test_bad_input(function, formula, let, message):
    with pytest.raises(kl.InputError, match=message):
        agrees(function, formula, let)
