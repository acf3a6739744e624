"""No certificate, whole or damaged, is accepted for a false statement or against a true one."""

import copy
import re
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kernlemma as kl
from kernlemma._checker.goal import Rejected
from kernlemma._checker.replay import replay

# A true statement, its declarations and its facts. Each slip, from old text to new, makes it false.
LEMMAS = [
    ("a^2 + b^2 + c^2 >= a*b + b*c + c*a", "", "", [(">=", ">"), ("b*c", "2*b*c"), ("+ c^2", "")]),
    ("sqrt(a*b) <= (a + b)/2", "", "a >= 0; b >= 0", [("/2", "/3"), ("; b >= 0", ""), ("+", "-")]),
    ("log(1 + x) >= x - x^2/2", "", "x >= 0", [("x >= 0", ""), ("/2", "/3"), ("- x", "+ x")]),
    ("exp(x) > x^2/2 + 1/2", "", "0 <= x <= 3", [("1/2", "3/2"), ("0 <= x", "-3 <= x")]),
    ("abs(x + y) <= abs(x) + abs(y)", "", "", [("<=", "="), ("abs(y)", "y"), ("<=", "<")]),
    (
        "sum(k, k, 1, n) = n*(n + 1)/2",
        "",
        "n >= 0",
        [("n + 1", "n - 1"), ("n >= 0", ""), ("k, 1", "k, 2")],
    ),
    (
        "sum(a[k], k, 1, n)^2 <= n*sum(a[k]^2, k, 1, n)",
        "a: sequence",
        "",
        [("n*", ""), ("<=", ">=")],
    ),
    (
        "m[t] <= 1",
        "m[0] = 0; m[t + 1] = b*m[t] + 1 - b",
        "0 < b < 1",
        [("= 0", "= 2"), ("0 < b", "b")],
    ),
    (
        "integral(1/x^2, x, 1, a) = 1 - 1/a",
        "",
        "a > 0",
        [("1 - 1/a", "1 + 1/a"), ("x, 1, a", "x, 2, a")],
    ),
    (
        "inv(A) - inv(B) = inv(A)*(B - A)*inv(B)",
        "A, B: matrix(n, n)",
        "",
        [("B - A", "A - B"), ("*inv(B)", "")],
    ),
    ("tr(A*B) >= 0", "A: psd(n); B: psd(n)", "", [("B: psd", "B: symmetric"), (">=", ">")]),
    (
        "Var(X + Y) = Var(X) + Var(Y)",
        "X, Y: random",
        "independent(X, Y)",
        [("independent(X, Y)", ""), (") + Var", ") - Var")],
    ),
    ("P(X >= t) <= E(X)/t", "X: random; t: positive", "X >= 0", [("X >= 0", ""), ("/t", "/(2*t)")]),
]
TOKEN = re.compile(r"\d+|<=?|>=?|[-+]")
OTHERS = ["0", "1", "2", "-", "+", "<", "<=", ">", ">="]


def texts(lemma, slip=("", "")):
    statement, let, assume = " | ".join(lemma[:3]).replace(*slip, 1).split("|")
    return {"statement": statement, "let": [let], "assume": [assume]}


@cache
def certificate(place, slip=("", "")):
    given = texts(LEMMAS[place], slip)
    result = kl.check(given.pop("statement"), **given)
    assert result.verdict == ("refuted" if slip[0] else "proved")
    return result.certificate


def steps(proof):
    return [proof, *(each for then in proof.get("then", []) for each in steps(then))]


def damaged(value, data):
    if isinstance(value, str) and (tokens := list(TOKEN.finditer(value))):
        token = data.draw(st.sampled_from(tokens))
        return value[: token.start()] + data.draw(st.sampled_from(OTHERS)) + value[token.end() :]
    if isinstance(value, list | dict) and value:
        value = copy.copy(value)
        key = data.draw(
            st.sampled_from(list(value if isinstance(value, dict) else range(len(value))))
        )
        value[key] = damaged(value[key], data)
        if data.draw(st.integers(0, 4)) == 0:
            del value[key]
        return value
    return not value if isinstance(value, bool) else -value if isinstance(value, int) else value


def corrupted(proof, data):
    proof = copy.deepcopy(proof)
    for _ in range(data.draw(st.integers(0, 3))):
        step = data.draw(st.sampled_from(steps(proof)))
        keys = [key for key in step if key not in ("rule", "then")]
        if keys and data.draw(st.booleans()):
            key = data.draw(st.sampled_from(keys))
            step[key] = damaged(step[key], data)
        else:  # The step is dropped, for one below it or for none.
            instead = dict(data.draw(st.sampled_from([{"rule": "ring"}, *steps(step)[1:]])))
            step.clear()
            step.update(instead)
    return proof


@pytest.mark.parametrize("place", range(len(LEMMAS)), ids=[lemma[0] for lemma in LEMMAS])
@settings(max_examples=25)
@given(data=st.data())
def test_a_certificate_serves_no_statement_of_the_other_truth(place, data):
    slip = data.draw(st.sampled_from(LEMMAS[place][3]))
    proof, refutation = certificate(place), certificate(place, slip)
    for own, other in (proof, refutation), (refutation, proof):
        forged = other | {"verdict": own["verdict"], "proof": corrupted(own["proof"], data)}
        with pytest.raises(Rejected):
            replay(forged)
