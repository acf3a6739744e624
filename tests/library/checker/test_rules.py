"""Each scalar rule accepts a sound step, and rejects it once any of its conditions is taken away.

A case is "statement; fact; ... | declarations".
"""

import pytest
from flint import fmpq

from kernlemma import _procedures  # noqa: F401
from kernlemma._checker.goal import RULES, Rejected, hypothetical, rule
from kernlemma._checker.logic import instance
from kernlemma._checker.replay import replay
from kernlemma._expr.evaluator import Evaluator
from kernlemma._expr.statement import Source, read

from .._proofs import is_accepted, step

RING, CAD, EVALUATE = step("ring"), step("cad"), step("evaluate")


def certificate(case, proof, verdict="proved"):
    text, _, let = case.partition(" | ")
    statement, *assume = text.split(";")
    given = {"verdict": verdict, "statement": statement, "let": [let], "assume": assume}
    return given | {"proof": step("statement", proof) if verdict == "proved" else proof}


def accepts(case, proof, verdict="proved"):
    return is_accepted(certificate(case, proof, verdict))


# What the normal form makes evident, and a false statement that differs from it little.
EVIDENT = [
    ("(x + y)^2 = x^2 + 2*x*y + y^2", "(x + y)^2 = x^2 + x*y + y^2"),
    ("1/x + 1/y = (x + y)/(x*y)", "1/x + 1/y = 1/(x + y)"),
    ("x^2 >= 0", "x^2 > 0"),
    ("x^2 > 0; x != 0", "x^3 > 0; x != 0"),
    ("x*y > 0; x < 0; y < 0", "x*y > 0; x < 0; y <= 0"),
    ("x + y > 0; x > 0; y >= 0", "x + y > 0; x >= 0; y >= 0"),
    ("x - y != 0; x > 0; y < 0", "x + y != 0; x != 0; y != 0"),
    ("x < z; x < y; y <= z", "x < z; x <= y; y <= z"),
    ("x > 1; x > 2", "x > 2; x > 1"),
    ("y > 0; x*y < 0; x < 0", "y > 0; x*y <= 0; x < 0"),
    ("x != 0; x*y != 0", "x = 0; x*y = 0"),
    ("x > 0; 1/x > 0", "x > 0; x/y > 0"),
    ("x <= 2; x^2 <= 4", "x >= 0; x^2 <= 4"),
    ("x >= -3; x^4 <= 16", "x >= -2; x^3 <= 8"),
    ("x*y <= 6; 0 <= x <= 2; 0 <= y <= 3", "x*y <= 6; x <= 2; y <= 3"),
    ("n >= 1; n > 0 | n: integer", "n >= 1; n > 0"),
    ("n <= -1; n < 0 | n: integer", "n <= -2; n < 0 | n: integer"),
    ("n >= 2; 2*n >= 3 | n: integer", "n >= 3; 2*n >= 3 | n: integer"),
    ("n <= 1; 2*n <= 3 | n: integer", "n <= 0; 2*n <= 3 | n: integer"),
    ("2*n != 1 | n: integer", "2*n != 2 | n: integer"),
    ("y > 0; x > 0; x <= 0 or y > 0", "y > 0; x >= 0; x <= 0 or y > 0"),
    ("x > 0 or y > 0; y > 0", "x > 0 and y > 0; y > 0"),
    ("abs(x*y) = abs(x)*abs(y)", "abs(x + y) = abs(x) + abs(y)"),
    ("abs(x) = -x; x <= 0", "abs(x) = -x; x <= 1"),
    ("abs(x) >= x", "abs(x) > x"),
    ("abs(-2*x/y) = 2*abs(x)/abs(y)", "abs(-2*x/y) = 2*x/abs(y)"),
    ("sqrt(x^2) = abs(x)", "sqrt(x^2) = x"),
    ("sqrt(x*y) = sqrt(x)*sqrt(y); x > 0", "sqrt(x*y) = sqrt(abs(x))*y; x > 0"),
    ("x^(1/2)*x^(1/3) = x^(5/6)", "x^(1/2)*x^(1/3) = x^(1/6)"),
    ("sqrt(12/25) = 2*sqrt(3)/5", "sqrt(12/25) = 2*sqrt(3)*5"),
    ("sqrt(sqrt(x))^4 = x", "sqrt(sqrt(x))^2 = x"),
    ("sqrt(exp(x)) = exp(x/2)", "sqrt(exp(x)) = exp(2*x)"),
    ("x^a*x^b = x^(a + b); x > 0", "(x^2)^a = x^(2*a)"),
    ("0^x = 0; x > 0", "0^x = 0; x >= 0"),
    ("x^a >= 0; x >= 0; a >= 0", "x^a > 0; x >= 0; a >= 0"),
    ("x^(n + 1) = x*x^n; n >= 0 | n: integer", "x^(n + 2) = x*x^n; n >= 0 | n: integer"),
    ("x^(2*n) >= 0; n >= 0 | n: integer", "x^(2*n + 1) >= 0; n >= 0 | n: integer"),
    ("x^n*x^(-n) = 1; x != 0 | n: integer", "x^n*x^n = 1; x != 0 | n: integer"),
    ("(-1)^(n^2) = (-1)^n | n: integer", "(-1)^(2*n) = (-1)^n | n: integer"),
    ("(-2)^(n + 1) = -2*(-1)^n*2^n | n: integer", "(-2)^n = 2^n | n: integer"),
    ("(-1)^n <= 1 | n: integer", "(-1)^n < 1 | n: integer"),
    ("exp(x + y) = exp(x)*exp(y)", "exp(x*y) = exp(x)*exp(y)"),
    ("exp(2*log(x)) = x^2", "exp(2*log(x)) = 2*x"),
    ("exp(x) > 1; x > 0", "exp(x) > 1; x >= 0"),
    ("log(x/y) = log(x) - log(y); y > 0", "log(x/y) = log(x) + log(y); y > 0"),
    ("log(x^2) = 2*log(abs(x))", "log(x^2) = log(abs(x))"),
    ("log(sqrt(x)*exp(y)) = log(x)/2 + y", "log(sqrt(x)*exp(y)) = 2*log(x) + y"),
    ("log(x) < 0; x < 1", "log(x) < 0; x <= 1"),
    ("sin(x + y) = sin(x)*cos(y) + cos(x)*sin(y)", "sin(x - y) = sin(x)*cos(y) + cos(x)*sin(y)"),
    ("cos(2*x) = 1 - 2*sin(x)^2", "cos(2*x) = 1 + 2*sin(x)^2"),
    ("cos(x + 3*pi/2) = sin(x)", "cos(x + pi/2) = sin(x)"),
    ("sin(pi/6) = 1/2", "cos(pi/6) = 1/2"),
    ("cos(n*pi) = (-1)^n | n: integer", "sin(n*pi) = 0"),
    ("cos(atan(x)) = 1/sqrt(1 + x^2)", "sin(atan(x)) = 1/sqrt(1 + x^2)"),
    ("sin(asin(x)) = x", "asin(sin(x)) = x"),
    ("sin(x) > 0; 0 < x < pi", "sin(x) > 0; 0 < x <= pi"),
    ("sin(x) <= 0; -pi <= x <= 0", "sin(x) <= 0; -4 <= x <= 0"),
    ("cos(x) < 0; 2 < x < 4", "cos(x) < 0; 1 < x < 4"),
    ("atan(-x) = -atan(x)", "atan(-x) = atan(x)"),
    ("atan(sqrt(3)) = pi/3", "asin(sqrt(3)/2) = pi/6"),
    ("atan(x) < pi/2", "asin(x) < pi/2"),
    ("erf(-x) = -erf(x)", "erf(-x) = erf(x)"),
    ("floor(x + n) = floor(x) + n | n: integer", "floor(x + n) = floor(x) + n"),
    ("floor(x) = 2; 2 <= x < 3", "floor(x) = 2; 2 <= x <= 3"),
    ("floor(x) > x - 1", "floor(x) < x"),
    ("sign(x) = -1; x < 0", "sign(x) = -1; x <= 0"),
    (
        "piecewise((1, x > 0), (2, true)) = 2; x <= 0",
        "piecewise((1, x > 0), (2, true)) = 2; x <= 1",
    ),
    ("gamma(x + 2) = x*(x + 1)*gamma(x)", "gamma(x + 2) = x^2*gamma(x)"),
    ("gamma(-1/2) = -2*sqrt(pi)", "gamma(3/2) = sqrt(pi)"),
    ("gamma(x) > 0; x > 0", "gamma(x) > 0; x > -1"),
    ("digamma(x + 1) = digamma(x) + 1/x", "digamma(x + 1) = digamma(x) - 1/x"),
    (
        "polygamma(1, x + 1) = polygamma(1, x) - 1/x^2",
        "polygamma(2, x + 1) = polygamma(2, x) + 1/x^3",
    ),
    ("binomial(x, 2) = x*(x - 1)/2", "binomial(x, 2) = x*(x + 1)/2"),
    ("binomial(n, n) = 1; n >= 0 | n: integer", "binomial(n, n + 1) = 1; n >= 0 | n: integer"),
    ("binomial(n, k) >= 0; n >= 0 | n, k: integer", "binomial(n, k) >= 0 | n, k: integer"),
    ("diff(abs(x), x) = 1; x > 0", "diff(abs(x), x) = 1"),
    ("(x^2)^(3/2) = abs(x)^3", "(x^2)^(3/2) = x^3"),
    ("(x^4)^(1/2) = x^2", "(x^4)^(1/2) = 2*abs(x)"),
    ("(x - x)^(1/3) = 0", "(x - x)^(1/3) = 1"),
    ("x^5000 = x^5000", "x^5000 = x^5001"),
    ("x^(5000*n) = x^(5000*n); n >= 0 | n: integer", "x^(5000*n) = x^n; n >= 0 | n: integer"),
    ("gamma(x + 5000) = gamma(x + 5000) + 0*gamma(x); x > 0", "gamma(x + 5000) = gamma(x); x > 0"),
    (
        "sum(a[k], k, n, m) = a[n]; m = n | a: sequence; n, m: integer",
        "sum(a[k], k, n, m) = a[n]; m <= n | a: sequence; n, m: integer",
    ),
    (
        "prod(a[k], k, n, m) = 1; m < n | a: sequence; n, m: integer",
        "prod(a[k], k, n, m) = a[n]; m < n | a: sequence; n, m: integer",
    ),
    ("x >= -2; x^3 >= -8; x <= 0", "x >= -1; x^3 >= -8; x^3 <= 1"),
    ("abs(x) + x >= 0", "abs(x) >= 2*x"),
    ("cos(asin(x))^2 = 1 - x^2", "cos(asin(x)) = 1 + x"),
    ("x*y > 0; x*y > 1", "x > 0; x^2 > 0"),
    (
        "digamma(1/6) = digamma(1/3) - 2*log(2) - pi/sqrt(3)",
        "digamma(1/6) = digamma(1/3) - 2*log(2)",
    ),
    ("n = 2; 2*n = 4 | n: integer", "n = 2; 2*n >= 4 | n: integer"),
    ("sin(x - 2*y) = sin(x)*cos(2*y) - cos(x)*sin(2*y)", "sin(x - y) = sin(x)*cos(y)"),
    ("sin(-x) + sin(x) = 0", "sin(-x) + sin(x) = sin(x)"),
    ("zeta(2) = pi^2/6", "zeta(3) = 0"),
    ("polygamma(1, 1/2) = pi^2/2", "polygamma(1, 1/3) = 49*zeta(2)/9"),
    ("polygamma(1, 1) = pi^2/6", "polygamma(1, 1/3) = 9*zeta(2)"),
    ("x <= 1; x + y <= 1; y >= 0", "x >= 5; x + y <= 1; y >= 0"),
]


@pytest.mark.parametrize(("true", "false"), EVIDENT)
def test_the_normal_form(true, false):
    assert (accepts(true, RING), accepts(false, RING)) == (True, False)


def rising(**changes):
    how = {"variable": "x", "anchor": "0", "side": 1} | changes
    return step("monotone", RING, RING, RING, RING, RING, **how)


def boxes(tree):
    return step("boxes", RING, tree=tree)


SQUARE = step("sign", terms=[["(x - 1)^2"]])
# A proof, a statement that it proves, and false ones.
STEPS = [
    (SQUARE, "x^2 + 1 >= 2*x", "x^2 + 1 > 2*x", "x^2 + 1 <= 2*x", "x^2 >= 2*x", "x^2 + 1 = 2*x"),
    (
        step("sign", terms=[["x*y - 1"]], times=["x"]),
        "y >= 1/x; x > 0; x*y >= 1",
        "y >= 1/x; x*y >= 1",
        "y >= 1/x; x < 0; x*y >= 1",
    ),
    (step("sign", terms=[["x*y"]], times=["x"]), "y = 0; x*y = 0; x > 0", "y = 0; x*y = 0; x >= 0"),
    (EVALUATE, "pi < 22/7", "pi > 22/7", "x > 0"),
    (step("have", SQUARE, RING, fact="x^2 + 1 >= 2*x"), "x^2 + 2 > 2*x", "x^2 > 2*x"),
    (step("have", RING, RING, fact="x > 0"), "x >= 0; x > 1", "x >= 0"),
    (step("cases", RING, RING, on="x > 0"), "abs(x)*x = sign(x)*x^2; x != 0", "abs(x) = x"),
    (
        step("cases", RING, RING, RING, among=["x > 0", "x < 0"]),
        "x != 0; x > 0 or x < 0",
        "x != 0",
    ),
    (step("split", RING, RING), "x = 0; x >= 0; x <= 0", "x = 0; x >= 0", "x = 0; x <= 0"),
    (step("split", RING, RING), "x > 0 and x > 1; x > 2", "x > 0 and x > 1; x > 0", "x < 0; x = 0"),
    (step("split", RING), "x > 0 or x <= 0", "x > 0 or x < 0"),
    (step("contradiction", RING), "x > 0; x > 1", "x > 1; x > 0", "x > 0; x >= 0"),
    (step("only", RING, facts=[0]), "x > 0; x > 1; y > 0", "x > 0; y > 0; x > -1"),
    (step("reorder", RING), "x > y; y < x", "x > y; x < y"),
    (step("rewrite", RING, RING, old="x", new="y"), "exp(x) = exp(y); x = y", "exp(x) = exp(y)"),
    (step("name", RING, term="x + 1", stem="x"), "x + 1 > 0; x > 0", "x + 1 = x"),
    (rising(), "exp(x) >= 1 + x; x >= 0", "exp(x) >= 2 + x; x >= 0", "exp(x) > 1 + x; x >= 0"),
    (rising(), "x^3 >= 0; x >= 0", "x^3 >= 0", "-x >= 0; x >= 0", "x = 0; x >= 0"),
    (rising(side=-1), "x^3 <= 0; x <= 0", "x^3 >= 0; x <= 0", "x^3 <= 0"),
    (rising(strict=True), "exp(x) > 1 + x; x > 0", "exp(x) > 1 + x; x >= 0", "x - x > 0; x > 0"),
    (rising(), "x + 1 > 0; x >= 0", "1 - floor(x) > 0; x >= 0", "1/(1 - x) > 0; x >= 0"),
    (rising(side=0), None, "x = 0"),
    (rising(anchor="oo"), None, "x > 0"),
    (rising(), None, "x - 1 != 0; x >= 0"),
    (boxes("."), "exp(x) > x; x <= 0", "exp(x) > 1; x <= 0", "exp(x) < x; x <= 0"),
    (boxes("."), "exp(x) > x + 1/2; 0 <= x <= 3", "exp(x) > x + 3/2; 0 <= x <= 3"),
    (boxes("."), "exp(-x) > 1/2 - x; 0 <= x <= 3", "exp(x) < x + 2; 0 <= x <= 3"),
    (boxes("0.."), "x^2 - x + 1 > 0; -1 <= x <= 1", "x^2 - x + 1/5 > 0; -1 <= x <= 1"),
    (boxes("0."), None, "x < 1/2; 0 <= x <= 1", "x < 3/4; 0 <= x <= 1"),
    (boxes(""), None, "x > 0"),
    (boxes("."), None, "x - 2*floor(x) > 0; 1/4 <= x <= 3/2"),
    (
        step("theorem", RING, instances=[["log below its tangents", "x", "1"]]),
        "log(x) <= x - 1",
        "log(x) < x - 1",
    ),
    (
        step("theorem", RING, instances=[["Bernoulli", "x", "r"]]),
        "x^r >= 1 + r*(x - 1); x > 0; r >= 0 | r: integer",
        "x^r >= 1 + r*(x - 1); x > 0; r >= 0",
    ),
    (CAD, "x^2 + x*y + y^2 >= 0", "x^2 + x*y + y^2 > 0", "(x^2 - 2)^2 > 0"),
    (step("ring", RING), None, "x = x"),
    (step("cases", RING, on="x > 0"), None, "x > 0"),
    (step("no such rule"), None, "x = x"),
    ("ring", None, "x = x"),
    (step("ring", unknown=1), None, "x = x"),
]  # fmt: skip


@pytest.mark.parametrize("row", STEPS, ids=lambda row: str(row[1] or row[2]))
def test_a_step(row):
    proof, true, *false = row
    assert true is None or accepts(true, proof)
    assert [case for case in false if accepts(case, proof)] == []


def goals_of(rule, case, **parameters):
    text, _, let = case.partition(" | ")
    claim, *assume = text.split(";")
    statement = read(Source(claim, (let,), tuple(assume)))
    return RULES[rule].apply(hypothetical(statement, statement.goal), **parameters)


def test_induction_asks_for_the_start_and_for_the_facts_one_step_down():
    start, facts, rest = goals_of("induction", "2^n > n; n >= 5 | n: integer", on="n", start="3")
    assert (str(start.claim), str(facts.claim)) == ("n >= 3", "n - 1 >= 5")
    assert str(facts.facts[-1]) == "n > 3"
    earlier = rest.facts[-1]
    instances = [instance(earlier, [rest.read(m)]) for m in ("2", "3", "4", "5")]
    premises = [[Evaluator({"n": fmpq(5)})(p) for p in each.args[:-1]] for each in instances]
    assert list(map(any, premises)) == [True, False, False, True]


@pytest.mark.parametrize(
    ("case", "on", "start"),
    [
        ("x > 0", "x", "0"),
        ("n > 0 | n: integer", "n", "n"),
        ("n > 0 | n: integer", "n", "1/2"),
        ("n > 0 | n: integer", "n + 1", "0"),
        ("dot(v, v) > n | v: vector(n)", "n", "1"),
    ],
)
def test_induction_is_on_a_whole_symbol_that_is_no_size(case, on, start):
    with pytest.raises(Rejected):
        goals_of("induction", case, on=on, start=start)


def test_an_instance_is_of_a_known_fact_at_a_term_of_its_type():
    case = "a[0] >= x; forall t: a[t] >= t | a: sequence"
    known = "forall t in integer: t < 0 or a[t] >= t"
    assert "3" in str(goals_of("use", case, instances=[[known, "3"]])[0].facts[-1])
    for wrong in ([known, "x"], [known.replace("a[t]", "-a[t]"), "3"]):
        with pytest.raises(Rejected):
            goals_of("use", case, instances=[wrong])


@pytest.mark.parametrize(
    ("rule", "parameters"),
    [
        ("cases", {"on": "X > 0"}),
        ("contradiction", {}),
        ("name", {"term": "X", "stem": "u"}),
        ("monotone", {"variable": "y", "anchor": "0", "side": 1}),
    ],
)
def test_a_random_variable_is_no_number_to_take_cases_on(rule, parameters):
    with pytest.raises(Rejected):
        goals_of(rule, "X >= y | X: random", **parameters)


@pytest.mark.parametrize(
    ("values", "case", "fails"),
    [
        ({"x": "-1"}, "sqrt(x^2) = x", True),
        ({"x": "1"}, "sqrt(x^2) = x", False),
        ({"x": "-1"}, "sqrt(x^2) = x; x > 0", False),
        ({"x": "0"}, "x/x = 1", False),
        ({"n": "1/2"}, "n^2 >= n", True),
        ({"n": "1/2"}, "n^2 >= n | n: integer", False),
        ({"x": "-1"}, "x > y; y > 0", False),
        ({"x": "y", "y": "1"}, "x > y", False),
    ],
)
def test_a_witness_is_in_the_domain_and_fails_the_claim(values, case, fails):
    assert accepts(case, step("witness", EVALUATE, values=values), "refuted") == fails


@pytest.mark.parametrize(
    ("case", "zero", "fails"),
    [
        ("exp(x) - 2 != 0", ["x", "exp(x) - 2", "0", "1"], True),
        ("exp(x) + 2 != 0", ["x", "exp(x) + 2", "0", "1"], False),
        ("-exp(x) - 2 != 0", ["x", "-exp(x) - 2", "0", "1"], False),
        ("exp(x) - 3/2 != 0", ["x", "exp(x) - 3/2", "0", "1"], True),
        ("1/x != 0", ["x", "1/x", "-1", "1"], False),
        ("floor(x) - 1/2 != 0", ["x", "floor(x) - 1/2", "0", "3/2"], False),
        ("1/x != 0", ["x", "1/x", "1", "-1"], False),
        ("exp(x) - 2 != 0 | x: integer", ["x", "exp(x) - 2", "0", "1"], False),
    ],
)
def test_a_witness_may_be_the_zero_of_a_continuous_formula(case, zero, fails):
    proof = step("witness", EVALUATE, RING, RING, values={}, zero=zero)
    assert accepts(case, proof, "refuted") == fails


def test_a_proof_is_no_refutation():
    assert not accepts("x = x", step("statement", RING), "refuted")


FROM_0 = {"variable": "x", "anchor": "0", "side": 1}
MATRIX = "A >= 0 | A: symmetric(n)"


@pytest.mark.parametrize(
    ("rule", "case", "parameters", "complaint"),
    [
        ("boxes", MATRIX, {"tree": "."}, "no comparison"),
        ("boxes", "tr(A) > 0 | A: symmetric(n)", {"tree": "."}, "no number"),
        ("sign", MATRIX, {"terms": []}, "no comparison"),
        ("monotone", "x > 0", FROM_0 | {"side": 0}, "needs a limit"),
        ("monotone", "x > 0", FROM_0 | {"anchor": "oo", "limit": True}, "nothing lies beyond"),
        ("monotone", "dot(v, v) > x | v: vector(x)", FROM_0, "whole number"),
        ("rewrite", "x^2 >= 0", {"old": "2", "new": "1 + 1"}, "not rewritten"),
    ],
)
def test_a_rule_refuses_what_is_not_of_its_shape(rule, case, parameters, complaint):
    with pytest.raises(ValueError, match=complaint):
        goals_of(rule, case, **parameters)


ORDER = {"statement": "x = O(x^2)", "limit": ["x -> 0"]}
TERMS = {"statement": "a[0] > x", "let": ["a: sequence"]}
A_ZERO = {"zero": ["x", "x", "-1", "1"]}


@pytest.mark.parametrize(
    ("certificate", "proof", "complaint"),
    [
        (ORDER, step("statement", RING), "rules of its own"),
        (ORDER, step("witness", RING, values={"x": "1"}), "rules of its own"),
        (TERMS, step("witness", RING, values={"x": "1"}), "no value"),
        (TERMS, step("witness", RING, values={"x": "1", "a": "t + 1"}), "t -> formula"),
        (TERMS, step("witness", RING, values={"a": "x -> x"}, **A_ZERO), "in use"),
        (TERMS, step("witness", RING, values={"a": "t -> t", "x": "1"}, **A_ZERO), "two values"),
        (TERMS, step("statement"), "leaves 1 goals, not 0"),
    ],
)
def test_a_first_step_fits_its_statement(certificate, proof, complaint):
    verdict = "proved" if proof["rule"] == "statement" else "refuted"
    with pytest.raises(Rejected, match=complaint):
        replay(certificate | {"verdict": verdict, "proof": proof})


def test_no_rule_takes_the_name_of_another():
    with pytest.raises(Rejected, match="two rules"):
        rule("ring")(RULES["ring"].apply)
