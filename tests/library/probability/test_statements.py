"""Statements about random variables, from their text to their verdicts.

A case is "statement; fact; ... | declarations".
"""

import pytest

import kernlemma as kl


def check(case):
    text, _, let = case.partition(" | ")
    statement, *assume = text.split(";")
    return kl.check(statement, let=[let], assume=assume, time_limit=300)


TRUE = [
    "E(sum(X[i], i, 1, n)^3) = n*E(X[1]^3); E(X[1]) = 0; n >= 1 | X: iid",
    "E(max(X, Y)) = 1/sqrt(pi) | X, Y ~ normal(0, 1)",
    "P(X < Y) = a/(a + b) | X ~ exponential(a); Y ~ exponential(b)",
    "E(log(X)) = digamma(a) - log(r) | X ~ gamma(a, r)",
    "P(X = k) = exp(-r)*r^k/factorial(k); k >= 0 | X ~ poisson(r); k: integer",
    "E(1/(1 + X)) = (1 - exp(-r))/r | X ~ poisson(r)",
    "E(norm(A*z)^2) = s^2*fro(A)^2 | A: matrix(m, d); z ~ normal(0, s^2*I)",
    "E(X*Y) = 2; Y = 2*X | X ~ normal(0, 1); Y: random",
    "X >= 0 or X <= 0 | X: random",
    "P(abs(X) >= t) <= E(abs(X)^p)/t^p | X: random; t, p: positive",
    "P(X - E(X) >= t) <= Var(X)/(Var(X) + t^2) | X: random; t: positive",
    "P(X > 0) >= E(X)^2/E(X^2); X >= 0; E(X^2) > 0 | X: random",
    "abs(P(X > 0) - P(Y > 0)) <= P(X != Y) | X, Y: random",
    "E(X)*E(1/X) >= 1; X > 0 | X: random",
    "Var(X) <= (b - a)^2/4; a <= X <= b | X: random",
    "E(sqrt(X)) <= sqrt(E(X)); X >= 0 | X: random",
    "E(abs(X*Y)) <= E(abs(X)^3)^(1/3)*E(abs(Y)^(3/2))^(2/3) | X, Y: random",
    "E(abs(X + Y)^3)^(1/3) <= E(abs(X)^3)^(1/3) + E(abs(Y)^3)^(1/3) | X, Y: random",
    "Cov(X, X^3) >= 0 | X: random",
    "norm(E(g)) <= E(norm(g)) | g: random(vector(d))",
    "E(f(x + g)) <= f(x) + L*E(norm(g)^2)/2; E(g) = 0 | f: smooth(d, L); x: vector(d);"
    " g: random(vector(d))",
    "E(exp(s*sum(a[i]*X[i], i, 1, n))) <= exp(s^2*sum(a[i]^2, i, 1, n)/2); n >= 1;"
    " forall i: abs(X[i]) <= 1; E(X[1]) = 0 | a: sequence; X: iid",
    "P(X >= t) <= exp(-t^2/(2*v)); forall s: E(exp(s*X)) <= exp(s^2*v/2) | X: random;"
    " t, v: positive",
    "P(X >= t) <= exp(-t^2/(2*v + 2*t/3)); X <= 1; E(X) = 0; Var(X) <= v | X: random;"
    " t, v: positive",
    "P(X >= t) <= exp(-t^2/2)/(t*sqrt(2*pi)) | X ~ normal(0, 1); t: positive",
    "P(maximum(X[i], i, 1, n) >= t) <= sum(P(X[i] >= t), i, 1, n); n >= 1 | X: sequence(random)",
    "E(maximum(X[i], i, 1, n)) <= log(n)/s + s/2; n >= 1 | X: iid(normal(0, 1)); s: positive",
    "E(x[t]^2) = t; t >= 0 | Z: iid(rademacher); x[0] = 0; x[t+1] = x[t] + Z[t]",
]


@pytest.mark.parametrize("case", TRUE)
def test_a_true_statement_is_proved(case, monkeypatch):
    monkeypatch.setattr("kernlemma._search.laws._STEPS", [(12, 1)] * 3)  # The search finds nothing.
    assert check(case).verdict == "proved"


FALSE = [
    "E(sum(X[i], i, 1, n)^3) = n*E(X[1]^3); n >= 1 | X: iid",
    "Var(sum(X[i], i, 1, n)) = n*Var(X[1]); n >= 1 | X: independent",
    "P(X >= a/r) >= 1/2 | X ~ gamma(a, r)",
    "Cov(x + y) = Cov(x) + Cov(y) + 2*Cov(x, y) | x, y: random(vector(d))",
    "E(X*Y*Z) = E(X)*E(Y)*E(Z); independent(X, Y); independent(X, Z);"
    " independent(Y, Z) | X, Y, Z: random",
    "P(X >= t) <= exp(-t^2/v); forall s: E(exp(s*X)) <= exp(s^2*v/2) | X: random; t, v: positive",
    "E(x[t]^2) = t; t >= 0; 0 < a < 1 | Z: iid(normal(0, 1)); x[0] = 0; x[t+1] = a*x[t] + Z[t]",
    "E(f(X)) = f(E(X)) | X: random; f: function",
    "X >= 0; E(X) >= 0 | X: random",
]


@pytest.mark.parametrize("case", FALSE)
def test_a_false_statement_is_refuted(case, monkeypatch):
    monkeypatch.setattr("kernlemma._decide.repair.repair", lambda *_: None)
    assert check(case).verdict == "refuted"


def test_a_witness_is_a_table_and_the_repair_is_the_missing_hypothesis():
    result = check("Var(X + Y) = Var(X) + Var(Y) | X, Y: random")
    assert result.repair == "assume independent(X, Y)"
    assert result.basis == "exact"
    assert result.tables[0].header == ("probability", "X", "Y")
    assert check("P(X >= t) <= E(X)/t | X: random; t: positive").repair == "assume X >= 0"


@pytest.mark.parametrize(
    "case", ["E(exp(t*X)) = r/(r - t) | X ~ exponential(r)", "E(X/Y) = 0 | X, Y ~ normal(0, 1)"]
)
def test_a_mean_that_may_diverge_is_named(case):
    result = check(case)
    assert result.verdict == "inconclusive"
    assert f"{case.partition(' =')[0]} may diverge" in result.evidence[0]


@pytest.mark.parametrize(
    ("case", "complaint"),
    [
        ("E(X) = 0 | M: random; X ~ normal(M, 1)", "a parameter of normal is random"),
        ("E(X) = 0 | X ~ normal(0)", r"is written normal\(m, v\)"),
        ("E(X) = 0 | X ~ normal(0, 1); X ~ uniform(0, 1)", "two laws"),
        ("E(z) = 0 | m: vector(d); z ~ normal(m, 1)", "a matrix for its variance"),
        ("Var(z) = 0 | z: random(vector(d))", r"write Cov\(z\)"),
        ("E(norm(z)^2) = d | z ~ normal(0, I)", r"write eye\(n\)"),
        ("diff(E(X), p) = 0 | X ~ bernoulli(p)", "X is declared in terms of p"),
        ("diff(m[1], b) = 0 | m[0] = 1; m[t+1] = b*m[t]", "m is declared in terms of b"),
    ],
)
def test_bad_input(case, complaint):
    with pytest.raises(kl.InputError, match=complaint):
        check(case)
