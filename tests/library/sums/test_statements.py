"""Lemmas on sums and sequences from end to end. A case is "statement; fact; ... | declarations"."""

from pathlib import Path

import pytest

import kernlemma as kl
from kernlemma._decide.verdict import USUAL, Inquiry, certified, working
from kernlemma._expr.statement import Source, read


def inquiry(case):
    text, _, let = case.partition(" | ")
    statement, *assume = text.split(";")
    return Inquiry(read(Source(statement, (let or "a, b: sequence",), tuple(assume))))


@pytest.mark.parametrize(
    "case",
    [
        "sum(a[k]*b[k], k, 1, n) <= M*sum(b[k], k, 1, n); forall k: a[k] <= M and b[k] > 0",
        "sum(a[k], k, 1, n) <= b[1]; n >= 1; forall k: 0 <= b[k+1] <= b[k] - a[k]",
        "sum(a[k]*b[k], k, 1, n)^2 <= sum(a[k]^2, k, 1, n)*sum(b[k]^2, k, 1, n); n >= 1",
        "sum(log(a[k]), k, 1, n) <= 0; forall k: a[k] > 0; sum(a[k], k, 1, n) = n; n >= 1",
        "n*minimum(a[k], k, 1, n) <= sum(a[k], k, 1, n)",
        "a[m] <= sum(a[k], k, 1, n); 1 <= m <= n; forall k: a[k] >= 0",
        "a[n] <= a[m]; m <= n; forall k: a[k+1] <= a[k]",
        "sum(sum(a[i*j], j, 1, n), i, 1, m) = sum(sum(a[i*j], i, 1, m), j, 1, n); m >= 1; n >= 1",
        "sum(1/k^3, k, 1, n) <= 3/2; n >= 1",
        "sum(k*r^k, k, 1, n) <= r/(1 - r)^2; 0 < r < 1; n >= 1",
        "sum(binomial(n, k)*2^k, k, 0, n) = 3^n; n >= 0",
        "x[n] = 2^n - 1 | x[0] = 0; x[1] = 1; x[t] = 3*x[t-1] - 2*x[t-2]",
        "x[n+1] <= x[n] | x[0] = 1; x[t+1] = x[t]/(1 + x[t])",
        "3^n >= 2*n + 1; n >= 0 | n: integer",
        "sum(1/(k^2*(k + 1)), k, 1, oo) = pi^2/6 - 1",
        "sum(k*x^k/factorial(k), k, 1, oo) = x*exp(x)",
        "sum(1/(2^k + 1), k, 1, oo) < 0.77",
        "summable(a[k], k, 0, oo); forall k: a[k] >= 0 and 0 <= b[k+1] <= b[k] - a[k]",
    ],
)
def test_true_lemmas_are_proved(case):
    own = inquiry(case)
    with working(100):
        assert certified(own.statement, "proved", own.proof(USUAL))


@pytest.mark.parametrize(
    ("case", "length"),
    [
        ("sum(a[k]^2, k, 1, n) > 0", 0),
        ("sum(a[k]^3, k, 1, n) <= sum(a[k], k, 1, n)^3; forall k: a[k+1] < a[k]; n >= 1", 2),
        ("sum(1/k, k, 1, n) <= 7", 616),
        ("a[n] <= 3*a[0]; a[0] = 1; forall k: a[k+1] <= 1.1*a[k]", 12),
        ("x[n] < 100 | x[0] = 1; y[0] = 0; x[t+1] = x[t] + y[t]; y[t+1] = x[t]", 11),
        ("norm(x[n]) <= norm(x[0]) | g: sequence(vector(d)); x[t+1] = x[t] - g[t]", 1),
    ],
)
def test_false_lemmas_fail_at_the_least_length(case, length):
    own = inquiry(case)
    with working(100):
        assert own.refutes(0) or own.refutes(1)
    assert own.counterexample.shown["n"] == str(length)


def test_a_missing_sign_is_offered():
    result = kl.check("a[1] <= sum(a[k], k, 1, 3)", let="a: sequence")
    assert (result.verdict, result.repair) == ("refuted", "assume forall t: a[t] >= 0")


def test_a_series_that_may_diverge_is_named():
    result = kl.check("sum(1/k, k, 1, oo) >= 1")
    assert result.verdict == "inconclusive"
    assert "sum(1/k, k, 1, oo) may diverge" in result.evidence[0]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("c[n] >= 0", '--let "c: sequence"'),
        ("sum(a[k], k, 1, n/2) >= 0", "write floor(n/2)"),
        ("sum(a[k - 2], k, 1, n) >= 0", "has the index -1 at k = 1"),
        ("sum(a[k], k, 1, n) >= 0; a[k] >= 0", 'write "forall k: a[k] >= 0"'),
        ("sum(1/k, k, 0, n) <= 5", "1/k is undefined at k = 0"),
        ("x[n] >= 0 | x[-1] = 0", "indices are 0, 1, 2"),
        ("x[n] >= 0 | x[0] = 0; x[0] = 1", "given twice"),
        ("x[n] >= 0 | x[2*t] = x[t]", "needs one rule"),
        ("x[n] >= 0 | x: real; x[t+1] = x[t]", "cannot be a number"),
        ("x[n] >= 0 | x[t] = x[t] + 1", "defined by itself"),
        ("x[n] >= 0 | x[t] = 1 + sum(x[s], s, 0, t)", "defined by itself"),
        ("x[n] >= 0 | x[t+1] = y[t] + 1; y[t] = x[t+1]", "defined by itself"),
    ],
)
def test_bad_input_gets_its_remedy(case, message):
    with pytest.raises(kl.InputError) as error:
        inquiry(case)
    assert message in str(error.value)


def test_a_pole_in_the_range_leaves_no_domain():
    with pytest.raises(kl.InputError, match="the domain is empty"):
        kl.check("sum(1/(k - 3), k, 0, n) <= 0", assume="n >= 5")


@pytest.mark.slow
def test_the_example_has_its_verdicts(command):
    assert (
        command("verify", str(Path(__file__).parents[3] / "examples/adaptive_steps.py")).code == 0
    )
