"""Lemmas on matrices and functions of a class, one or two of each kind, and their slips."""

import pytest

import kernlemma as kl
from kernlemma._decide.verdict import USUAL, Inquiry, certified, working
from kernlemma._expr.statement import Source, read

RIDGE = "X: matrix(n, d); y: vector(n); lam: positive"
SQUARE, VECTORS = "A, B: matrix(n, n)", "x, y, z: vector(n)"
STRONG = "f: smooth_strongly_convex(d, mu, L); x, z: vector(d)"
STEPS = "x, g: sequence(vector(n)); x[t+1] = x[t] - g[t]"
TRUE = [
    ("X^T*inv(X*X^T + lam*I) = inv(X^T*X + lam*I)*X^T", RIDGE),
    ("pinv(X) = pinv(X^T*X)*X^T", RIDGE),
    ("inv(A + x*x^T)*x = inv(A)*x/(1 + x^T*inv(A)*x)", "A: pd(n); x: vector(n)"),
    ("inv(I + t*A)*A = A*inv(I + t*A)", SQUARE),
    ("pinv(x) = x^T/dot(x, x)", VECTORS),
    ("det(I + A) != 0", SQUARE, "norm(A) < 1"),
    ("B*A = I", SQUARE, "A*B = I"),
    ("(I - 2*x*x^T)^2 = I", VECTORS, "norm(x) = 1"),
    ("sqrt(Q*A*Q^T) = Q*sqrt(A)*Q^T", "A: psd(n); Q: orthogonal(n)"),
    ("A*x = 0", "A: psd(n); x: vector(n)", "x^T*A*x = 0"),
    ("logdet(I + X*X^T/lam) = logdet(X^T*X + lam*I) - d*log(lam)", RIDGE),
    ("A^2 = tr(A)*A - det(A)*I", "A: matrix(2, 2)"),
    ("x^T*A*y = sum(sum(x[i]*A[i, j]*y[j], i, 1, n), j, 1, n)", f"{SQUARE}; {VECTORS}"),
    ("A[i, i] <= lambda_max(A)", "A: symmetric(n)"),
    ("grad(tr(inv(A)*B), A) = -(inv(A)*B*inv(A))^T", SQUARE),
    ("grad(logdet(S), S) = inv(S)", "S: pd(n)"),
    ("diff(inv(A + t*B), t) = -inv(A + t*B)*B*inv(A + t*B)", SQUARE),
    ("inv(B) <= inv(A)", "A: pd(n); B: symmetric(n)", "A <= B"),
    ("x*x^T <= (x^T*inv(A)*x)*A", "A: pd(n); x: vector(n)"),
    ("sqrt(A) <= sqrt(A + B)", "A, B: psd(n)"),
    ("norm(x + y)^2 <= (1 + c)*norm(x)^2 + (1 + 1/c)*norm(y)^2", VECTORS, "c > 0"),
    ("norm(x - z) <= norm(x - y) + sqrt(dot(y - z, y - z))", VECTORS),
    ("dot(x, y - z) <= G*D", VECTORS, "norm(x) <= G; norm(y - z) <= D"),
    ("norm(A^k) <= norm(A)^k", SQUARE, "k >= 0"),
    ("norm(inv(I - A)) <= 1/(1 - norm(A))", SQUARE, "norm(A) < 1"),
    ("norm(inv(X^T*X + lam*I)*X^T*y) <= norm(y)/(2*sqrt(lam))", RIDGE),
    ("norm(Q*A) = norm(A)", "A: matrix(n, k); Q: orthogonal(n)"),
    ("dot(x, y) <= norm(x, 1)*norm(y, oo)", VECTORS),
    ("tr(A*B) <= tr(A)*tr(B)", "A, B: psd(n)"),
    ("lambda_max(A + B) <= lambda_max(A) + lambda_max(B)", "A, B: symmetric(n)"),
    ("det(A) <= (tr(A)/n)^n", "A: pd(n)"),
    ("logdet(A) - logdet(B) <= tr(inv(B)*A) - n", "A, B: pd(n)"),
    (
        "norm(grad(f, x))^2 <= 2*L*(f(x) - c)",
        "f: smooth(d, L); x: vector(d)",
        "forall y: f(y) >= c",
    ),
    ("norm(x - grad(f, x)/L - z) <= (1 - mu/L)*norm(x - z)", STRONG, "grad(f, z) = 0"),
    (
        "f(x - grad(f, x)/L) - f(z) <= L*norm(x - z)^2/6",
        "f: smooth_convex(d, L); x, z: vector(d)",
        "forall y: f(z) <= f(y)",
    ),
    ("f(2*x) + f(0) >= 2*f(x)", "f: convex(1)"),
    ("x[N] = x[0] - sum(g[t], t, 0, N - 1)", STEPS, "N >= 0"),
]


@pytest.mark.parametrize("case", TRUE, ids=lambda case: case[0])
def test_a_lemma_is_proved(case):
    statement = read(Source(case[0], case[1:2], case[2:]))
    with working(300):
        proof = Inquiry(statement).proof(USUAL)
        assert proof
        assert certified(statement, "proved", proof)


FALSE = [
    ("1", "inv(A + B) = inv(A) + inv(B)", SQUARE),
    ("2", "A^2 <= B^2", "A, B: psd(n)", "A <= B"),
    ("2", "A^T = A", SQUARE, "A*A = A"),
    ("2", "dot(x, z) = 0", VECTORS, "dot(x, y) = 0; dot(y, z) = 0; norm(y) = 1"),
    ("3", "tr(A) <= 2*lambda_max(A)", "A: psd(n)"),
    ("37", "norm(x, 1) <= 6*norm(x)", "x: vector(n)"),
    ("1", "x[N] = x[0] - sum(g[t], t, 0, N)", STEPS, "N >= 0"),
    (
        "1",
        "f(x) >= f(y) + norm(x - y)^2",
        f"f: strongly_convex(n, 1); {VECTORS}",
        "forall u: f(u) >= f(y)",
    ),
]


@pytest.mark.parametrize("case", FALSE, ids=lambda case: case[1])
def test_a_witness_has_the_least_size(case):
    inquiry = Inquiry(read(Source(case[1], case[2:3], case[3:])))
    with working(300):
        assert any(map(inquiry.refutes, range(3)))
    assert inquiry.counterexample.shown["n"] == case[0]


def test_a_function_is_shown_by_its_points_and_a_long_step_is_mended():
    let = "L, eta: positive; f: smooth(d, L); x: vector(d)"
    result = kl.check("f(x - eta*grad(f, x)) <= f(x)", let=let, time_limit=300)
    assert result.verdict == "refuted"
    assert "grad(f, " in result.witness["f"]
    assert result.repair == "assume eta <= 2/L"


def test_a_shape_error_names_both_shapes():
    with pytest.raises(kl.InputError, match=r"n by d.*n by d"):
        kl.check("X*X = X", let=RIDGE)


@pytest.mark.parametrize(
    ("statement", "assume", "verdict"),
    [
        ("A^201 >= A^200", [], "refuted"),
        ("lambda_max(A) <= 10^400*tr(A)", [], "proved"),
        ("b <= c", ["10^400*norm(x) <= c", "b <= norm(x)", "c >= sqrt(2)*10^400"], "proved"),
    ],
)
def test_numbers_too_large_for_a_float(statement, assume, verdict):
    let = ["A: psd(n); x: vector(n)"]
    assert kl.check(statement, let=let, assume=assume, time_limit=300).verdict == verdict
