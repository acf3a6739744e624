"""Each rule of calculus applies where its conditions hold, and not where one of them fails."""

import pytest

from kernlemma._checker.goal import OPENINGS, RULES, Rejected, hypothetical
from kernlemma._decide.verdict import Effort, attempted, working
from kernlemma._expr.logic import FALSE
from kernlemma._expr.statement import Source, read
from kernlemma._prove.calculus.script import Script
from kernlemma._prove.prover import opened

FACTS = Source("a + b + f(n) = X", ("f: function; n: natural; X: random",), ("a > 0",))
EFFORT = Effort(12_000)


def learnt(rule, parameters):
    """The last fact after the step, or None if a condition of it cannot be proved."""
    script = Script(hypothetical(read(FACTS), FALSE))
    with working(600):
        if attempted(EFFORT, lambda: script.step(rule, **parameters) or None):
            return str(script.goal.facts[-1])
    return None


def of(text):
    return f"integral({text})"


INVERSE_SQUARE = {"integral": of("1/x^2, x, 1, 2"), "primitive": "-1/x"}
TAIL = {"integral": of("1/x^2, x, 1, oo"), "primitive": "-1/x", "limits": ["", "0"]}
SQUARE = {"integral": of("x^2, x, 0, a"), "relation": ">"}
EITHER_WAY = {"integral": of("1, x, 0, b"), "anywhere": True}
ROOT = {
    "integral": of("f(x), x, 0, 4"),
    "new": of("2*t*f(t^2), t, 0, 2"),
    "inner": "t^2",
    "side": 1,
    "limits": [False, False],
}
POLE = {"integral": of("1/x, x, 0, 1"), "point": "0", "side": 1, "sign": 1}
TAYLOR = {"function": "log(u)", "start": "1", "end": "1 + a", "order": 2, "side": 1}
SCHWARZ = {"mixed": of("x, x, 0, 1"), "first": of("x^2, x, 0, 1"), "second": of("1, x, 0, 1")}
# A rule, a step that follows, and changes to it after which it does not.
STEPS = [
    ("antiderivative", INVERSE_SQUARE, [
        {"primitive": "1/x"},
        {"integral": of("1/x^2, x, -1, 2")},
        {"integral": of("1/x^2, x, 0, 2")},
        {"integral": of("1/x^2, x, 1, -1")},
        {"integral": of("1/x^2, x, 1, b"), "anywhere": True},
        {"integral": of("-1/(1 + x^2), x, -1, 1"), "primitive": "atan(1/x)"},
        {"integral": of("0, x, 0, 2"), "primitive": "floor(x)"},
        {"integral": of("0, x, 0, 1"), "primitive": "sign(x)"},
        {"integral": of("sqrt(x)^2, x, -1, 0"), "primitive": "x^2/2"},
        {"integral": of("X, x, 0, 1"), "primitive": "X*x"},
    ]),
    ("antiderivative", TAIL, [
        {"limits": ["", "1"]},
        {"limits": ["", ""]},
        {"integral": of("1/x, x, 1, oo"), "primitive": "log(x)", "limits": ["", "oo"]},
        {"integral": of("cos(x), x, 1, oo"), "primitive": "sin(x)"},
        {"integral": of("0, x, 0, 0"), "primitive": "sign(x)", "limits": ["1", "-1"]},
    ]),
    ("pointwise", SQUARE, [
        {"integral": of("x^2, x, 0, abs(b)")},
        {"integral": of("x^2, x, 0, b"), "relation": ">="},
        {"integral": of("x^2, x, 0, b"), "relation": ">=", "anywhere": True},
        {"integral": of("1/x, x, 0, a")},
        {"integral": of("1/x, x, 0, a"), "relation": "=", "scale": "0"},
        {"relation": "!="},
        {"terms": [["1/2", of("x^2, x, 0, 1")]]},
        {"integral": of("2/x, x, 0, a"), "relation": "=", "terms": [["2", of("1/x, x, 0, a")]]},
    ]),
    ("adjacent", {"integral": of("1/x, x, 1, 3"), "at": "2", "inside": True}, [
        {"at": "-1"}, {"at": "-1", "inside": False}, {"at": "oo"},
    ]),
    ("reverse", {"integral": of("1/x, x, 1, 2")}, [{"integral": of("1/x, x, 0, 2")}]),
    ("substitution", ROOT, [
        {"new": of("f(t^2), t, 0, 2")},
        {"new": of("2*t*f(t^2), t, 0, 3")},
        {"new": of("-2*t*f(t^2), t, 0, 2"), "side": -1},
        {"integral": of("1, x, -1, 1"), "new": of("1/t^2, t, -1, 1"), "inner": "1/t", "known": 0},
    ]),
    ("converges", {"integral": of("1/sqrt(x), x, 0, 1"), "powers": ["1/2", ""]}, [
        {"powers": ["", ""]},
        {"integral": of("1/x, x, 0, 1")},
        {"integral": of("1/x, x, 0, 1"), "powers": ["1", ""]},
        {"integral": of("1/x, x, 1, oo"), "powers": ["", "1"]},
        {"integral": of("1/(x - 1/3), x, 0, 1")},
    ]),
    ("dominated", {"integral": of("sin(1/x), x, 0, 1"), "bound": "1"}, [
        {"integral": of("-1/x, x, 0, 1")},
        {"integral": of("1/x, x, 0, 1"), "bound": "1/x"},
        {"integral": of("sin(log(x)), x, -1, 0")},
    ]),
    ("diverges", POLE, [
        {"side": -1, "sign": -1},
        {"integral": of("1/x, x, 1, 2")},
        {"integral": of("1/x, x, 0, 0")},
        {"integral": of("1/sqrt(x), x, 0, 1")},
        {"integral": of("1/x, x, 1, 2"), "point": "", "side": -1},
    ]),
    ("endless", {"integral": of("cos(x), x, 0, oo"), "primitive": "sin(x)", "place": 1}, [
        {"place": 0}, {"integral": of("exp(-x), x, 0, oo")},
    ]),
    ("cauchy_schwarz_integrals", SCHWARZ, [
        {"second": of("1/2, x, 0, 1")}, {"second": of("1, x, 0, 1/2")},
    ]),
    ("classical", {"name": "gamma", "values": {"s": "a", "c": "1", "p": "1"}}, [
        {"values": {"s": "b", "c": "1", "p": "1"}}, {"values": {"s": "a", "c": "1"}},
    ]),
    ("taylor", TAYLOR, [
        {"side": -1}, {"side": 0}, {"start": "0"}, {"function": "abs(u - 2)"}, {"order": 0},
        {"function": "log(u - 1)"}, {"function": "log(1 + a - u)"},
    ]),
    ("difference_quotient", {"of": "diff(abs(b), b)"}, [
        {"of": "diff(abs(b), b, 2)"}, {"of": "diff(1/b, b)"},
    ]),
    ("every_order", {"of": "diff(exp(2*b), b, n)", "formula": "2^k*exp(2*u)"}, [
        {"formula": "exp(2*u)"},
        {"formula": "2^(k + 1)*exp(2*u)"},
        {"of": "diff(exp(2*b) + 1, b, n)", "start": 1},
    ]),
    ("nearby", {"of": "diff(abs(a), a)", "formula": "u", "distance": "a"}, [
        {"distance": "2*a"}, {"distance": "0", "formula": "0"},
        {"of": "diff(abs(b), b)", "formula": "abs(u)"},
    ]),
    ("nearby", {"of": "limit(sign(x), x, 0, right)", "formula": "1", "distance": "1"}, [
        {"of": "limit(sign(x), x, 0)"}, {"of": "limit(sign(x), x, -oo)"},
        {"of": "limit(1/x, x, 0, right)", "formula": "1/u"},
    ]),
    ("exchange", {"integral": of("sum(x^k, k, 0, n), x, 0, 1")}, [
        {"integral": of("sum(x^k, k, -1, n), x, 0, 1")},
        {"integral": of("sum(x^k, k, 0, oo), x, 0, 1")},
    ]),
    ("exchange", {"integral": of(f"{of('1/(x + y), y, 0, 1')}, x, 1, 2")}, [
        {"anywhere": True},
        {"integral": of(f"{of('(x - y)/(x + y)^3, y, 0, 1')}, x, 0, 1")},
        {"integral": of(f"{of('1/(x + y), y, 0, -3')}, x, 1, 2")},
        {"integral": of(f"{of('1, y, 0, x')}, x, 1, 2")},
    ]),
    ("unit_steps", {"integral": of("f(x), x, 0, n"), "shift": 0}, [
        {"integral": of("f(x), x, 1, n")}, {"integral": of("1/x, x, 0, n")},
        {"integral": of("f(x), x, 0, a")},
    ]),
]  # fmt: skip


@pytest.mark.parametrize(("rule", "step", "changes"), STEPS, ids=[each[0] for each in STEPS])
def test_a_step_needs_all_of_its_conditions(rule, step, changes):
    assert learnt(rule, step)
    assert [change for change in changes if learnt(rule, step | change)] == []


@pytest.mark.parametrize(
    ("rule", "step", "complaint"),
    [
        ("classical", {"name": "gamma", "values": {"s": "1"}}, "letters do not fit"),
        ("difference_quotient", {"of": of("x, x, 1, b")}, "no derivative"),
        ("difference_quotient", {"of": "diff(integral(x, x, 0, b), b)"}, "may diverge"),
        ("every_order", {"of": "diff(b, b, n)", "formula": "0", "start": -1}, "no such order"),
        ("exchange", {"integral": "sum(k, k, 1, n)"}, "no integral"),
        ("exchange", {"integral": of("x, x, 0, 1")}, "no sum or integral"),
        ("exchange", {"integral": of(f"{of('1, y, 0, x')}, x, 0, 1")}, "moves"),
        ("unit_steps", {"integral": of("1, x, 0, 1"), "shift": 1}, "not whole"),
        ("reverse", {"integral": "sum(k, k, 1, n)"}, "no integral"),
        ("converges", {"integral": of("1, x, oo, 0")}, "reversed"),
        ("converges", {"integral": of("1, x, 0, oo"), "anywhere": True}, "is infinite"),
        ("converges", {**EITHER_WAY, "powers": ["0", "0"]}, "either way"),
        ("antiderivative", {**EITHER_WAY, "primitive": "x", "limits": ["0", ""]}, "either way"),
        ("substitution", {**ROOT, "side": 2}, "1 or -1"),
        ("substitution", {**ROOT, "integral": of("f(x), x, 0, oo")}, "needs a limit"),
        ("diverges", {**POLE, "sign": 0}, "1 or -1"),
        ("diverges", {**POLE, "point": ""}, "not in the range"),
        ("endless", {**INVERSE_SQUARE, "place": -1}, "two ends"),
    ],
)  # fmt: skip
def test_a_senseless_step_is_rejected(rule, step, complaint):
    with pytest.raises(Rejected, match=complaint):
        RULES[rule].apply(hypothetical(read(FACTS), FALSE), **step)


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [("J = a", "has no value"), ("J != 1", "no equation"), ("abs(J) = 1", "not linear")],
)
def test_a_senseless_divergence_is_rejected(statement, complaint):
    read_in = read(Source(statement, (f"J = {POLE['integral']}",)))
    with pytest.raises(Rejected, match=complaint):
        OPENINGS["refuted", "divergence"].apply(read_in, values={}, integral=POLE["integral"])


LEARNT = [  # from each of the steps above
    "integral(1/x^2, x, 1, 2) = 1/2",
    "integral(1/x^2, x, 1, oo) = 1",
    "integral(x^2, x, 0, a) > 0",
    "integral(1/x, x, 1, 3) = integral(1/x, x, 1, 2) + integral(1/x, x, 2, 3)",
    "integral(1/x, x, 2, 1) = -integral(1/x, x, 1, 2)",
    "integral(f(x), x, 0, 4) = integral(2*t*f(t^2), t, 0, 2)",
    "integrable(1/sqrt(x), x, 0, 1)",
    "integrable(sin(1/x), x, 0, 1)",
    "not integrable(1/x, x, 0, 1)",
    "not integrable(cos(x), x, 0, oo)",
    "integral(x, x, 0, 1)^2 <= integral(x^2, x, 0, 1)*integral(1, x, 0, 1)",
    "integral(t^(a - 1)*exp(-t), t, 0, oo) = gamma(a)/(abs(1)*1^a)",
    "log(1 + a) = log(1) + 1 + a - 1 - u^(-2)*(1 + a - 1)^2/2",
    "not has_limit((abs(b1) - abs(b))/(b1 - b), b1, b)"
    " or differentiable(abs(b), b, 1, b)"
    " and diff(abs(b), b) = limit((abs(b1) - abs(b))/(b1 - b), b1, b)",
    "diff(exp(2*b), b, n) = 2^n*exp(2*b)",
    "diff(abs(a), a) = subs(diff(u, u), u, a)",
    "limit(sign(x), x, 0, right) = limit(1, u, 0, right)",
    "integral(sum(x^k, k, 0, n), x, 0, 1) = sum(integral(x^k, x, 0, 1), k, 0, n)",
    "integral(integral(1/(x + y), y, 0, 1), x, 1, 2)"
    " = integral(integral(1/(x + y), x, 1, 2), y, 0, 1)",
    "integral(f(x), x, 0, n) = sum(integral(f(x), x, k, k + 1), k, 0, n - 1)",
]


def test_what_is_learnt():
    assert [learnt(rule, step) for rule, step, _ in STEPS] == LEARNT


def test_a_range_may_be_endless_at_its_lower_end():
    step = {"integral": of("cos(x), x, -oo, 0"), "primitive": "sin(x)"}
    assert learnt("endless", step | {"place": 0})
    assert not learnt("endless", step | {"place": 1})


@pytest.mark.parametrize(
    ("statement", "is_refuted"),
    [
        ("J = 1", True),
        ("J <= 1", True),
        ("1 - 2*J > 0", True),
        ("J >= 1", False),
        ("J != 1", False),
        ("J = J", False),
        ("exp(-J) = 0", False),
        ("J = integral(2/x, x, 0, 1)/2", False),
    ],
)
def test_divergence_refutes_only_what_no_infinite_value_would_make_true(statement, is_refuted):
    read_in, step = read(Source(statement, (f"J = {POLE['integral']}",))), POLE["integral"]
    with working(600):
        proof = attempted(
            EFFORT, lambda: opened(read_in, "refuted", "divergence", values={}, integral=step)
        )
    assert bool(proof) == is_refuted
