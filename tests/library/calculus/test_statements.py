"""Lemmas of calculus are proved, and their usual slips refuted."""

import re

import pytest

import kernlemma as kl
from kernlemma._decide import repair
from kernlemma._decide.verdict import GLANCE, HARD, USUAL, Inquiry, certified, working
from kernlemma._expr.statement import Source, read
from kernlemma._prove.calculus import values

# A statement, then its facts. The letters f and g are functions, and n is whole and not negative.
TRUE = [
    "integral(t*cos(w*t), t, a, b) = (cos(w*b) - cos(w*a))/w^2 + (b*sin(w*b) - a*sin(w*a))/w",
    "integral(1/(3 + sin(t)), t, 0, 4*pi) = sqrt(2)*pi",
    "integral(abs(sin(t)), t, 2*pi, 4*pi) = 4",
    "integral(abs(t - a), t, 0, 1) >= 1/4",
    "integral(t*log(t), t, 1, 0) = 1/4",
    "integral(t^2*exp(-c*(t - m)^2), t, -oo, oo) = sqrt(pi/c)*(m^2 + 1/(2*c)); c > 0",
    "integral(t^n*exp(-c*t), t, 0, oo) = factorial(n)/c^(n + 1); c > 0",
    "integral((-log(t))^a, t, 0, 1) = gamma(a + 1); a > 0",
    "integral(t^3*exp(-t^6), t, -oo, oo) = 0",
    "integral(integral(s + t, s, 0, t), t, 0, 2) = 4",
    "integral(exp(-t^4), t, 0, oo) < 0.907",
    "integral(exp(-t^3), t, x, oo) <= exp(-x^3)/(3*x^2); x > 0",
    "integral(t^n/(2 + t), t, 0, 1) <= 1/(2*n + 2)",
    "integral(t*f''(t), t, 0, b) = b*f'(b) - f(b) + f(0)",
    "integral(f(t), t, a, c) - integral(f(t), t, b, c) = integral(f(t), t, a, b)",
    "integral(2*t*f(t^2), t, 0, b) = integral(f(s), s, 0, b^2)",
    "diff(integral(f(t), t, x, 2*x), x) = 2*f(2*x) - f(x)",
    "integral(f(t)*g(t), t, 0, 1)^2 <= integral(f(t)^2, t, 0, 1)*integral(g(t)^2, t, 0, 1)",
    "exp(integral(f(t), t, 0, 1)) <= integral(exp(f(t)), t, 0, 1)",
    "abs(integral(f(t), t, 0, 2)) <= 2*M; forall t: abs(f(t)) <= M",
    "f(y) >= f(x) + f'(x)*(y - x) + m*(y - x)^2/2; forall t: f''(t) >= m",
    "f(t) <= exp(-t)*f(0); t >= 0; forall s: f'(s) <= -f(s)",
    "integral(erf(t), t, 0, b) = b*erf(b) + (exp(-b^2) - 1)/sqrt(pi)",
    "diff(integral(t*exp(-c*t), t, 0, oo), c) = -2/c^3; c > 0",
    "limit(integral(t^p, t, 0, 1), p, 0, right) = 1",
    "integral(integral(g(s, t), s, a, b), t, 0, 1) = integral(integral(g(s, t), t, 0, 1), s, a, b)",
    "integral(f(t), t, 0, n) <= sum(f(k), k, 1, n); forall s, t: s <= t -> f(s) <= f(t)",
    "integral(sin(t^2), t, 0, oo) = sqrt(pi/8)",
    "integral(exp(-t^2 - 1/t^2), t, 0, oo) = sqrt(pi)*exp(-2)/2",
    "integral(1/sin(t), t, pi/4, pi/2) = log(1 + sqrt(2))",
    "diff(sum(log(x + k), k, 1, n), x) = sum(1/(x + k), k, 1, n); x > 0",
    "diff(cos(2*x), x, n + 2) = -4*diff(cos(2*x), x, n)",
    "diff(x*abs(x), x) = 2*abs(x)",
]
FALSE = [
    ("integral(abs(cos(t)), t, 0, 2*pi) = 2", {"left side": "4.00000000000000"}),
    ("integral(t^2, t, 0, b) >= 0", {"b": "-1"}),
    ("integral(sin(w*t)/t, t, 0, oo) = pi/2; w != 0", {"w": "-1"}),
    ("integral(1/t^2, t, -1, 1) = -2", {"reason": "integral(1/t^2, t, -1, 1) diverges"}),
    ("integral(f(t)^2, t, 0, 1) = integral(f(t), t, 0, 1)^2", {"f": "u -> u"}),
    ("f(x) <= 0; f(0) = 0; forall t: f'(t) <= 0", {"x": "-1"}),
    ("diff(g(x, y), x) = diff(g(x, y), y); x = y", {"left side": "1", "right side": "0"}),
]


def source(text):
    statement, *facts = text.split("; ")
    types = {r"\bf['(]": "f: function", r"\bg\(": "g: function", r"\bn\b": "n: natural"}
    return statement, tuple(let for use, let in types.items() if re.search(use, text)), tuple(facts)


def verdict(text):
    statement, let, assume = source(text)
    return kl.check(statement, let=let, assume=assume, time_limit=600)


def is_proved(text, efforts=(GLANCE, USUAL)):
    inquiry = Inquiry(read(Source(*source(text))))
    with working(600):
        proof = next(filter(None, map(inquiry.proof, efforts)), None)
        return bool(proof and certified(inquiry.statement, "proved", proof))


@pytest.mark.parametrize("text", TRUE)
def test_a_lemma_is_proved(text):
    assert is_proved(text)


@pytest.mark.parametrize(("text", "entries"), FALSE, ids=[text for text, _ in FALSE])
def test_a_slip_is_refuted(text, entries, monkeypatch):
    monkeypatch.setattr(repair, "repair", lambda *_: None)
    result = verdict(text)
    assert result.verdict == "refuted"
    assert result.witness.items() >= entries.items()


def test_a_missing_hypothesis_is_offered():
    assert verdict("integral(t^2, t, a, b) >= 0").repair == "assume a <= b"


@pytest.mark.parametrize(
    "text",
    [
        "integral(1/t, t, 0, 1) = integral(1/t, t, 0, 1)",
        "integral(t, t, -oo, oo) = 0",
        "integral(f(t)^2, t, 0, oo) >= 0",
        "integral(sqrt(t)^2, t, -1, 1) = 0",
        "diff(integral(x/t, t, 1, oo), x) = integral(1/t, t, 1, oo)",
    ],
)
def test_convergence_is_not_assumed(text):
    assert not is_proved(text)


def test_sympy_only_proposes(monkeypatch):
    assert is_proved("integral(2*t/(1 + t^4), t, 0, 1) = pi/4", [HARD])
    asked = []
    monkeypatch.setattr(values, "by_sympy", lambda span, f: asked.append(f) or span.t)
    assert not is_proved("integral(2*t/(1 + t^4), t, 0, 1) = 1", [HARD])
    assert asked
