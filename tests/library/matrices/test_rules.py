"""Each rule for matrices accepts a sound step, and rejects it once a condition is taken away.

A case is "statement; fact; ... | more declarations". Other names have their usual types.
"""

import re

import pytest

from kernlemma import _procedures  # noqa: F401
from kernlemma._checker.goal import RULES, Rejected, hypothetical
from kernlemma._expr.statement import Source, read

from .._proofs import is_accepted, step

USUAL = {
    **dict.fromkeys("ABC", "matrix(n, n)"),
    **dict.fromkeys("uvxy", "vector(n)"),
    **{"X": "matrix(m, n)", "S": "symmetric(n)", "K": "psd(n)", "V": "pd(n)"},
    **{"Q": "orthogonal(n)", "P": "projection(n)", "g": "sequence(vector(n))", "lam": "positive"},
}


RING, EVALUATE = step("ring"), step("evaluate")
NUMBERS = step("numbers", step("cad"))


def certificate(case, proof, verdict="proved"):
    text, _, own = case.partition(" | ")
    statement, *assume = text.split(";")
    names = set(re.findall(r"\w+", text)) - set(re.findall(r"(\w+)[:,]", own))
    let = [own, *(f"{name}: {type}" for name, type in USUAL.items() if name in names)]
    given = {"verdict": verdict, "statement": statement, "let": let, "assume": assume}
    return given | {"proof": step("statement", proof) if verdict == "proved" else proof}


def accepts(case, proof, verdict="proved"):
    return is_accepted(certificate(case, proof, verdict))


# What the normal form makes evident, and a false statement that differs from it little.
EVIDENT = [
    ("(A + B)^2 = A^2 + A*B + B*A + B^2", "(A + B)^2 = A^2 + 2*A*B + B^2"),
    ("(A*B)^T = B^T*A^T", "(A*B)^T = A^T*B^T"),
    ("tr(A*B*C) = tr(B*C*A)", "tr(A*B*C) = tr(B*A*C)"),
    ("x*y^T*u = dot(y, u)*x", "x*y^T*u = dot(x, u)*y"),
    ("tr(x*y^T*u*v^T) = dot(y, u)*dot(v, x)", "tr(x*y^T*u*v^T) = dot(x, y)*dot(u, v)"),
    ("x^T*S*y = y^T*S*x", "x^T*A*y = y^T*A*x"),
    ("x^T*A*x = 0; A^T = -A", "x^T*A*y = 0; A^T = -A"),
    ("tr(X*inv(X^T*X)*X^T) = n", "tr(X*inv(X^T*X)*X^T) = m"),
    ("Q*Q^T = I", "X*X^T = I; X^T*X = I"),
    ("P^3 = P^T", "A^3 = A^T; A*A = A"),
    ("A = B; c*A = c*B; c != 0", "A = B; c*A = c*B"),
    ("inv(c*A) = inv(A)/c", "inv(c*A) = c*inv(A)"),
    ("inv(A*B) = inv(B)*inv(A)", "inv(A*B) = inv(A)*inv(B)"),
    ("inv(A^T) = inv(A)^T", "inv(A^T) = inv(A)"),
    ("X*pinv(X)*X = X", "pinv(X)*X = I"),
    ("pinv(V) = inv(V)", "pinv(K)*K = I"),
    ("sqrt(K)^2 = K", "sqrt(S^2) = S"),
    ("A^(k + 1) = A*A^k; k >= 0", "A^(k + 1) = A^k; k >= 0"),
    ("K^k >= 0; k >= 0", "S^k >= 0; k >= 0"),
    ("D*E = E*D | D, E: diagonal(n)", "D*S = S*D | D: diagonal(n)"),
    ("diag(ones(n) + 2*x) = I + 2*diag(x)", "diag(ones(n) + 2*x) = 2*diag(x)"),
    ("dot(ones(n), ones(n)) = n", "dot(ones(n), ones(n)) = 1"),
    ("ones(n, n)*x = dot(ones(n), x)*ones(n)", "ones(n, n)*x = x"),
    ("X^T*X + lam*I > 0", "X^T*X > 0"),
    ("(A + B)^T*K*(A + B) >= 0", "(A + B)*K*(A + B) >= 0"),
    ("B^T*K*B >= 0", "B^T*S*B >= 0"),
    ("inv(V) > 0", "inv(S) > 0"),
    ("2*A <= 2*B; A <= B", "2*B <= 2*A; A <= B"),
    ("A = A^T; A >= 0", "A = A^T; A >= B"),
    ("a <= b; a*I <= S; S <= b*I", "a < b; a*I <= S; S <= b*I"),
    ("tr(K*V) >= 0", "tr(K*V*P) >= 0"),
    ("x^T*V*x > 0; x != 0", "x^T*K*x > 0; x != 0"),
    ("x != 0; norm(x) = 1", "x != 0; norm(x) <= 1"),
    ("norm(c*A) = abs(c)*norm(A); c != 0", "norm(c*A) = c*norm(A); c != 0"),
    ("norm(2*x*y^T) = 2*norm(x)*norm(y)", "norm(2*x*y^T) = norm(x)*norm(y)"),
    ("norm(Q) = 1", "norm(P) = 1"),
    ("norm(-2*x, 1) = 2*norm(x, 1)", "norm(x, 1) = norm(x, oo)"),
    ("fro(X)^2 = tr(X*X^T)", "norm(X)^2 = tr(X*X^T)"),
    ("det(A*B^T) = det(A)*det(B)", "det(X*X^T) = det(X^T*X)"),
    ("det(2*A) = 2^n*det(A)", "det(2*A) = 2*det(A)"),
    ("det(inv(A))*det(A) = 1", "det(inv(A)) = det(A)"),
    ("det(sqrt(K))^2 = det(K)", "det(sqrt(K)) = det(K)"),
    ("det(Q)^2 = 1", "det(Q) = 1"),
    ("det(V + K) > 0", "det(K) > 0"),
    ("lambda_max(I - 2*S) = 1 - 2*lambda_min(S)", "lambda_max(I - 2*S) = 1 - 2*lambda_max(S)"),
    ("lambda_min(V) > 0", "lambda_min(K) > 0"),
    ("(A + x*y^T)[i, j] = A[i, j] + x[i]*y[j]", "(A + x*y^T)[i, j] = A[i, j] + x[j]*y[i]"),
    ("S[i, j] = S[j, i]", "A[i, j] = A[j, i]"),
    ("(A + I)[i, i] = A[i, i] + 1", "(A + I)[i, j] = A[i, j] + 1"),
    ("f(x + y) = f(y + x) | f: convex(n)", "f(x + y) = f(y - x) | f: convex(n)"),
    ("grad(f, x) = grad(f, y); x = y | f: convex(n)", "grad(f, x) = grad(f, y) | f: convex(n)"),
    (
        "sum(c*A*g[k], k, 1, N) = c*A*sum(g[k], k, 1, N)",
        "sum(k*g[k], k, 1, N) = sum(g[k], k, 1, N)",
    ),
    ("sum(x, k, 1, N) = N*x; N >= 0", "sum(x, k, 1, N) = N*x"),
    (
        "sum(g[k], k, 1, N) = sum(g[k + 1], k, 0, N - 2) + g[N]; N >= 1",
        "sum(g[k], k, 1, N) = sum(g[k + 1], k, 0, N - 2) + g[N]; N >= 0",
    ),
    (
        "sum(dot(x, g[k]), k, 1, N) = dot(sum(g[k], k, 1, N), x)",
        "sum(dot(g[k], g[k]), k, 1, N) = norm(sum(g[k], k, 1, N))^2",
    ),
    (
        "tr(sum(g[k]*g[k]^T, k, 1, N)) = sum(norm(g[k])^2, k, 1, N)",
        "tr(sum(g[k]*g[k + 1]^T, k, 1, N)) = sum(norm(g[k])^2, k, 1, N)",
    ),
    ("sum(g[k]*g[k]^T, k, 1, N) >= 0", "sum(k*g[k]*g[k]^T, k, 1, N) + sum(V, k, 1, N) > 0"),
    ("lambda_max(c*eye(n)) = c", "lambda_max(c*eye(n)) = abs(c)"),
    ("lambda_min(zeros(n, n)) = 0", "lambda_min(zeros(n, n)) = 1"),
    ("ones(n)[i] = 1; 1 <= i <= n", "ones(n)[i] = 0; 1 <= i <= n"),
    (
        "(2*ones(n, n))[i, j] = 2; 1 <= i <= n; 1 <= j <= n",
        "(2*ones(n, n))[i, j] = 1; 1 <= i <= n; 1 <= j <= n",
    ),
    ("lambda_max(c*S) = lambda_max(S*c)", "lambda_max(c*S) = c*lambda_max(S)"),
    (
        "tr(x*y^T*A*u*v^T*B*x*u^T) = (y^T*A*u)*(v^T*B*x)*dot(u, x)",
        "tr(x*y^T*A*u*v^T*B*x*u^T) = (u^T*A*y)*(v^T*B*x)*dot(u, x)",
    ),
    ("A^40 = A^40", "A^40 = A^41"),
    ("A^k*A = A*A^k; k >= 0", "A^k*B = B*A^k; k >= 0"),
    ("pinv(z) = 1/z; z != 0 | z: matrix(1, 1)", "pinv(z)*z = 1 | z: matrix(1, 1)"),
    ("sum(g[k]*g[k]^T + K, k, 1, N) >= 0", "sum(g[k]*g[k]^T + S, k, 1, N) >= 0"),
    ("V^k > 0; k >= 0", "(S*S*S)^k >= 0; k >= 0"),
    ("K^k*K = K*K^k; k >= 0", "K^k > 0; k >= 0"),
]


@pytest.mark.parametrize(("true", "false"), EVIDENT)
def test_normal_forms(true, false):
    assert accepts(true, RING)
    assert not accepts(false, RING)


def test_a_size_in_a_lemma_need_not_be_one():
    lemma = step("have", RING, RING, fact="dot(ones(k), ones(k)) >= 0")
    assert not accepts("k >= 0 | k: integer", lemma)


def spectral(*then, **parameters):
    return step("spectral", *(then or [NUMBERS]), **parameters)


def squares(*terms):
    return step("squares", RING, RING, terms=terms)


def citing(*instance, then=RING):
    return step("matrix theorem", then, instances=[instance])


PUSH = step("cofactors", RING, overlaps=[["inv(I + A*B)*A", "B*A", "B*inv(I + A*B)"]])
TRACE = [["1", "tr(K)"], ["-1", "logdet(I + K)"]]
BY_TANGENT = step("theorem", RING, instances=[["log below its tangents", "1 + s", "1"]])
NEAR = "norm({0}) <= 2; norm({0} - {1}) <= 1; norm({1}) <= 1"
# A proof, what it proves, and what it does not.
STEPS = [
    (
        step("cofactors", RING, overlaps=[["inv(A)", "A", "x"]]),
        "inv(A)*(B*y + u) = x; A*x - B*y - u = 0",
        ["inv(A)*(B*y - u) = x; A*x - B*y - u = 0"],
    ),
    (step("cofactors", RING, overlaps=[["A", "A", "A"]]), "A = A", []),
    (step("cofactors", RING, overlaps=[["A", "2", "A"]]), None, ["A = A"]),
    (
        squares(["1", "A - B"]),
        "A^T*B + B^T*A <= A^T*A + B^T*B",
        ["A*B + B*A <= A^T*A + B^T*B", "A^T*B + B^T*A < A^T*A + B^T*B"],
    ),
    (squares(["1", "A"]), "A^T*A >= 0", ["A^T*A <= 0", "A^T*A = 0", "0 = A^T*A", "0 != A^T*A"]),
    (squares(["c", "x"]), "c*dot(x, x) >= 0; c >= 0", ["c*dot(x, x) >= 0"]),
    (squares(["1", "x", "A"]), "x^T*A*x >= 0; A >= 0", ["x^T*A*x >= 0; A = A^T"]),
    (squares(["1", "eye(n)", "K", "A"]), "tr(K*A) >= 0; A >= 0", ["tr(K*A) >= 0"]),
    (squares(["1", "eye(n)", "K", "V"]), "tr(K*V) >= 0", ["K*V >= 0"]),
    (squares(["K", "eye(n)", "V"]), None, ["K*V >= 0"]),
    (
        step("gradient", RING, RING, term="grad(x^T*A*x, x)", value="(A + A^T)*x"),
        "grad(x^T*A*x, x) = A*x + A^T*x",
        ["grad(x^T*A*x, x) = 2*A*x"],
    ),
    (
        step("gradient", RING, RING, term="grad(x^T*A*x, x)", value="2*A*x"),
        "grad(x^T*A*x, x) = 2*A*x; A = A^T",
        ["grad(x^T*A*x, x) = 2*A*x"],
    ),
    (
        step("gradient", RING, RING, term="grad(tr(A*S), S)", value="A"),
        "grad(tr(A*S), S) = A; A = A^T",
        ["grad(tr(A*S), S) = A"],
    ),
    (
        step("gradient", RING, RING, term="grad(0*norm(x), x)", value="0*x"),
        "grad(0*norm(x), x) = 0; norm(x) > 0",
        ["grad(0*norm(x), x) = 0"],
    ),
    (step("gradient", RING, RING, term="2*x", value="x"), None, ["2*x = x"]),
    (spectral(matrix="K"), "K*inv(K + I) <= I", ["K*inv(K + I) <= I/2", "K*V >= 0", "x*x^T <= K"]),
    (spectral(matrix="S"), "S^2 <= S; S >= 0; S <= I", ["S^2 <= S; S <= I", "S != 0", "tr(S) = 0"]),
    (spectral(matrix="A"), "A^T*A <= 2*A^T*A", ["A^T*A = A*A^T", "A*A >= 0", "A >= 0", "A = A^T"]),
    # A fact on X X^T says nothing of the vectors that X takes to 0.
    (spectral(matrix="X"), "X^T*X <= I; X*X^T <= I", ["X^T*X >= I; X*X^T >= I"]),
    (spectral(matrix="X"), "det(X^T*X) != 0; X^T*X >= I", ["det(X^T*X) != 0; det(X*X^T) != 0"]),
    (spectral(matrix="S"), "S^2 > 0; det(S) != 0", ["S^2 > 0; det(S) != 1", "S > 0; S != 0"]),
    (
        spectral(matrix="K", bounds=["tr(K)"]),
        "K <= tr(K)*I",
        ["K <= tr(K)*I | K: symmetric(n)"],
    ),
    (
        spectral(matrix="X", attained=["norm(inv(X^T*X + I)*X^T)"]),
        "norm(inv(X^T*X + I)*X^T) <= 1/2",
        ["norm(inv(X^T*X + I)*X^T) <= 1/3"],
    ),
    (
        spectral(matrix="S", attained=["lambda_min(S)"], bounds=["norm(S)"]),
        "lambda_min(S) >= -norm(S)",
        ["lambda_min(S) >= norm(S)"],
    ),
    (spectral(matrix="K", attained=["tr(K)"], bounds=["norm(K)"]), None, ["tr(K) <= norm(K)"]),
    (
        spectral(RING, BY_TANGENT, matrix="K", traces=TRACE),
        "tr(K) >= logdet(I + K)",
        ["tr(K) >= 2*logdet(I + K)", "tr(K) <= logdet(I + K)"],
    ),
    (
        spectral(RING, RING, matrix="S", traces=[["1", "tr(S)"]]),
        "tr(S) > 0; S > 0",
        ["tr(S) != 0; det(S) != 0"],
    ),
    (spectral(RING, RING, matrix="V", traces=[["1", "det(V)"]]), None, ["det(V) > 0"]),
    (spectral(RING, NUMBERS, matrix="S", traces=[["0", "logdet(S)"]]), None, ["0*tr(S) = 0"]),
    (
        spectral(matrix="A", attained=["norm(A)"], near="B", bounds=["norm(B)"]),
        NEAR.format("A", "B"),
        [NEAR.format("A", "B").replace("<= 2", "<= 1"), NEAR.format("A", "B") + "; B = B^T"],
    ),
    (spectral(matrix="x^T*x"), None, ["dot(x, x) >= 0"]),
    (
        spectral(matrix="Z"),
        "Z^T*Z >= 0 | Z: matrix(n, n)",
        ["Z^T*Z >= 0 | Z: random(matrix(n, n))"],
    ),
    (spectral(matrix="K"), "c^2*K >= 0", ["c^2*K >= 0 | c: random"]),
    (
        citing("inverse", "A", "B"),
        "B*A = I; A*B = I",
        ["B*A = I; A*B = A*A", "B*A = I; A*B = I | A: matrix(m, n); B: matrix(n, m)"],
    ),
    (citing("zero", "x"), "x = 0; dot(x, x) = 0", ["x = 0; dot(x, y) = 0"]),
    (citing("inner product", "x", "1", "1", "1"), None, ["dot(x, x) >= 0"]),
    (
        citing("convex", "f", "x", "y", 0),
        "f(y) >= f(x) + dot(grad(f, x), y - x) | f: smooth_convex(n, L)",
        ["f(y) >= f(x) + dot(grad(f, x), y - x) | f: smooth(n, L)"],
    ),
    (
        citing("Fermat", "f", "x"),
        "grad(f, x) = 0; forall u: f(x) <= f(u) | f: convex(n)",
        ["grad(f, x) = 0; f(x) <= f(y) | f: convex(n)"],
    ),
    (citing("zero", "z"), None, ["z = z | z: vector(y)"]),
    (NUMBERS, "norm(x)^2 >= dot(x, x)", ["norm(x) >= dot(x, x)", "A = B", "norm(x) <= norm(y)"]),
    (NUMBERS, "norm(2*x) >= norm(x)", ["piecewise((1, A = B), (0, true)) = 1"]),
    (step("numbers", RING), "tr(K) >= 0", ["K >= 0; K >= 0", "tr(S) >= 0"]),
    (
        step("coordinates", RING),
        "det(I + A) = 1 + tr(A) + det(A) | A: matrix(2, 2)",
        ["det(I + A) = 1 + tr(A) + det(A) | A: matrix(3, 3)", "det(I + A) = 1 + tr(A) + det(A)"],
    ),
    (
        step("coordinates", RING),
        "inv(A)*det(A) = tr(A)*I - A | A: matrix(2, 2)",
        ["inv(A)*det(A) = tr(A)*I - A^T | A: matrix(2, 2)"],
    ),
    (
        step("coordinates", RING),
        "A[1, 2]^2 <= A[1, 1]*A[2, 2] | A: psd(2)",
        ["A[1, 2]^2 < A[1, 1]*A[2, 2] | A: psd(2)", "A[1, 2] >= 0 | A: pd(2)"],
    ),
    (
        step("coordinates", RING),
        "hadamard(x*y^T, A) = diag(x)*A*diag(y)",
        ["hadamard(x*y^T, A) = diag(y)*A*diag(x)", "hadamard(I, A) = A"],
    ),
    (
        step("coordinates", RING),
        "A[1, 2]^2 <= A[1, 1]*A[2, 2]; A <= 0 | A: symmetric(2)",
        ["A[1, 1] >= 0; A <= 0 | A: symmetric(2)"],
    ),
    (
        step("coordinates", RING),
        "[[1, 2, 3], [4, 5, 6]]*w = [w[1] + 2*w[2] + 3*w[3], 4*w[1] + 5*w[2] + 6*w[3]]"
        " | w: vector(3)",
        ["([[1, 2, 3], [4, 5, 6]]*w)[2] = 3*w[1] + 4*w[2] + 5*w[3] | w: vector(3)"],
    ),
    (
        step("coordinates", RING),
        "tr(X^T*Y) = sum(sum(X[i, j]*Y[i, j], j, 1, n), i, 1, m) | Y: matrix(m, n)",
        ["tr(X^T*Y) = sum(sum(X[i, j]^2, j, 1, n), i, 1, m) | Y: matrix(m, n)"],
    ),
    (
        step("coordinates", RING),
        "norm(w, 1) + norm(w)^2 = abs(w[1]) + abs(w[2]) + w[1]^2 + w[2]^2 | w: vector(2)",
        ["norm(w, oo) = abs(w[1]) + abs(w[2]) | w: vector(2)", "norm(A) = fro(A) | A: psd(2)"],
    ),
    (
        step("unit vectors", RING),
        "(I + x*x^T)[i, j] = x[i]*x[j]; i != j",
        ["(I + x*x^T)[i, j] = x[i]*x[j]; i <= j"],
    ),
    (
        step("unit vectors", RING),
        "K[i, i] >= 0",
        ["K[i, j] >= 0", "K[i, i] >= 0; 1 <= i <= n | i: binomial(n, 1/2)"],
    ),
]


@pytest.mark.parametrize(("proof", "true", "false"), STEPS)
def test_a_step_proves_what_follows_and_no_more(proof, true, false):
    assert true is None or accepts(true, proof)
    assert [case for case in false if accepts(case, proof)] == []


@pytest.mark.parametrize(
    ("rule", "claim", "parameters"),
    [
        ("numbers", "A = B", {}),
        ("gradient", "c = 0", {"term": "integral(c, t, 0, oo)", "value": "0"}),
        ("gradient", "c = 0", {"term": "grad(c*sum(1, k, 1, oo), c)", "value": "0"}),
        ("spectral", "eye(n) >= 0", {"matrix": "Z"}),
        ("spectral", "c = 0", {"matrix": "A^T*A", "traces": [["1", "det(A^T*A)"]]}),
        ("matrix theorem", "c = 0", {"instances": [["norm of a power", "A", "2", "A"]]}),
        ("matrix theorem", "c = 0", {"instances": [["Hölder", "x", "A"]]}),
        ("matrix theorem", "c = 0", {"instances": [["norm of a product", "c", "A", "1", "1"]]}),
    ],
)
def test_a_step_that_makes_no_sense_is_rejected(rule, claim, parameters):
    let = "A, B: matrix(n, n); Z: random(matrix(n, n)); x: vector(n); c: real"
    statement = read(Source(claim, (let,)))
    with pytest.raises(Rejected):
        RULES[rule].apply(hypothetical(statement, statement.goal), **parameters)


@pytest.mark.parametrize(
    ("function", "holds"),
    [
        ("interpolant((0, 1), (0, 0, 0), (1, 1/2, 1))", True),
        ("interpolant((0, 2), (0, 0, 0), (1, 1/2, 1))", False),  # It may not be 1-smooth.
        ("interpolant((-1, 1), (0, 0, 0), (1, 1/2, 1))", False),  # It may not be convex.
        ("interpolant((0, 1), (0, 0, 0), (1, 3/4, 1))", False),  # No such function has these rows.
        ("interpolant((1, 1), (0, 0, 0), (1, 1, 1))", False),
        ("interpolant((1, 0), (1, 1/2, 1), (1, 1/2, 1), (0, 0, 0))", False),
        ("interpolant((0, 1), (0, 0, 0), (2, 2, 2))", False),  # It has no row for 1.
    ],
)
def test_a_witness_is_a_member_of_its_class(function, holds):
    proof = step("witness", EVALUATE, values={"n": "1", "x": "0", "y": "1", "f": function})
    assert accepts("f(y) <= f(x) | f: smooth_convex(n, 1)", proof, "refuted") == holds
