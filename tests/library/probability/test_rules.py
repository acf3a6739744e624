"""Each rule for random variables accepts a sound step, and rejects one that lacks a condition.

A case is "statement; fact; ... | declarations".
"""

import random

import flint
import pytest
from flint import fmpq

from kernlemma._checker.finite import Block, Finite, under_laws
from kernlemma._checker.goal import RULES, Rejected, hypothetical
from kernlemma._checker.moment_theorems import MOMENT_THEOREMS
from kernlemma._checker.theorems import cited
from kernlemma._expr.evaluator import Evaluator
from kernlemma._expr.statement import Source, read
from kernlemma._expr.tree import number

from .._proofs import is_accepted, step

RING, EVALUATE = step("ring"), step("evaluate")
MEANS = step("means", RING, RING)
AT_AN_OUTCOME = step("means", RING, step("outcome", RING))


def source(case):
    text, _, let = case.partition(" | ")
    statement, *assume = text.split(";")
    return Source(statement, (let,), tuple(assume))


def certificate(case, proof, verdict="proved"):
    text = source(case)
    given = {
        "verdict": verdict,
        "statement": text.statement,
        "let": text.let,
        "assume": text.assume,
    }
    return given | {"proof": step("statement", proof) if verdict == "proved" else proof}


def accepts(case, proof, verdict="proved"):
    return is_accepted(certificate(case, proof, verdict))


def goals(case, rule, **parameters):
    statement = read(source(case))
    return RULES[rule].apply(hypothetical(statement, statement.goal), **parameters)


def claims(case, rule, **parameters):
    return [str(goal.claim) for goal in goals(case, rule, **parameters)]


# What the normal form makes evident, and a statement beside it that is false or has no value.
EVIDENT = [
    ("E(X*Y) = E(X)*E(Y); independent(X, Y) | X, Y: random", "E(X*Y) = E(X)*E(Y) | X, Y: random"),
    (
        "E(X*Y*Z) = E(X)*E(Y)*E(Z); independent(X, Y, Z) | X, Y, Z: random",
        "E(X*Y*Z) = E(X*Y)*E(Z); independent(X, Z); independent(Y, Z) | X, Y, Z: random",
    ),
    ("E(X*Y) = 0 | X ~ rademacher; Y: random", "E(X*Y) = 0; Y = X | X ~ rademacher; Y: random"),
    ("E(X[1]*Y[1]) = E(X[1])*E(Y[1]) | X, Y: iid", "E(X[1]*Y) = E(X[1])*E(Y) | X: iid; Y: random"),
    ("E(X[i]*X[j]) = E(X[1])^2; i != j | X: iid", "E(X[i]*X[j]) = E(X[1])^2 | X: iid"),
    ("E(X[2]) = E(X[1]) | X: iid", "E(X[2]) = E(X[1]) | X: independent"),
    ("E(X[2]^2) = E(X[1]^2) | X: iid", "E(X[2]*Y) = E(X[1]*Y) | X: iid; Y: random"),
    ("Cov(X[1], X[2]) = 0 | X: independent", "Cov(X[1], X[2]) = 0 | X: sequence(random)"),
    (
        "E(X[j]*sum(X[i], i, 1, n)) = 1; 1 <= j <= n | X: iid(rademacher)",
        "E(X[j]*sum(X[i], i, 1, n)) = 1; j >= 1; n >= 1 | X: iid(rademacher)",
    ),
    (
        "E(sum(X[i], i, 1, n)) = n*E(X[1]); n >= 0 | X: iid",
        "E(sum(X[i], i, 1, n)) = n*E(X[1]) | X: iid",
    ),
    (
        "E(prod(X[i]^2, i, 1, n)) = 1; n >= 0 | X: iid(normal(0, 1))",
        "E(prod(X[i]*X[i + 1], i, 1, n)) = 0; n >= 1 | X: iid(normal(1, 1))",
    ),
    (
        "P(maximum(X[i], i, 1, n) > t) = 1 - P(X[1] <= t)^n; n >= 1 | X: iid",
        "P(maximum(X[i], i, 1, n) > t) = 1 - P(X[1] < t)^n; n >= 1 | X: iid",
    ),
    ("P(X > t) = P(X >= t) | X ~ normal(0, 1)", "P(X > t) = P(X >= t) | X ~ poisson(1)"),
    ("P(a*X >= a) = P(X >= 1); a > 0 | X: random", "P(a*X >= a) = P(X >= 1); a != 0 | X: random"),
    ("P(X^2 > t^2) = P(abs(X) > t); t > 0 | X: random", "P(X^2 > t^2) = P(abs(X) > t) | X: random"),
    ("P(X <= t) = t; 0 < t < 1 | X ~ uniform(0, 1)", "P(X <= t) = t; t > 0 | X ~ uniform(0, 1)"),
    (
        "P(X + Y = 0) = exp(-3) | X ~ poisson(1); Y ~ poisson(2)",
        "P(X + X = 0) = exp(-2) | X ~ poisson(1)",
    ),
    (
        "E(1/(X + Y)) = 1 | X, Y ~ exponential(1)",
        "E(1/(X + Y)) = 1 | X ~ exponential(1); Y ~ exponential(2)",
    ),
    (
        "E(exp(t*X)) = 1/(1 - t); t < 1 | X ~ exponential(1)",
        "E(exp(t*X)) = 1/(1 - t); t != 1 | X ~ exponential(1)",
    ),
    (
        "E(exp(abs(X + Y)^(1/2))) > 0 | X, Y ~ normal(0, 1)",
        "E(exp(X^2 + sin(X))) > 0 | X ~ normal(0, 1)",
    ),
    ("E(exp(X + sin(X))) > 0 | X ~ poisson(1)", "E(exp(X + sin(X))) > 0 | X ~ exponential(1)"),
    ("E(1/(1 + X)) > 0 | X ~ poisson(1)", "E(1/X) >= 0 | X ~ poisson(1)"),
    ("E(1/X) > 0 | X ~ uniform(1, 2)", "E(1/X) > 0 | X ~ uniform(0, 1)"),
    ("E(sqrt(X)) >= 0 | X ~ poisson(1)", "E(sqrt(X)) >= 0 | X ~ normal(0, 1)"),
    ("E(X^2) >= 0 | X: random", "E(X^2) >= 0; forall t: t >= 1 -> P(X >= t) >= 1/t | X: random"),
    (
        "E(norm(z)^4) = d*(d + 2) | z ~ normal(0, eye(d))",
        "E(norm(z)^4) = d*(d + 2); E(z) = 0; Cov(z) = I | z: random(vector(d))",
    ),
    (
        "E(x[t]*Z[t]) = 0 | Z: iid(rademacher); x[0] = 0; x[t+1] = x[t] + Z[t]",
        "E(x[t]*Z[t]) = 0 | Z: iid(rademacher); x[0] = 0; x[t+1] = x[t] + Z[t+1]",
    ),
    (
        "E(x[1]*Z[1]) = 0 | Z: iid(rademacher); x[0] = 0; x[t+1] = x[t] + Z[t]",
        "E(x[1]*Z[1]) = 0 | Z: iid(rademacher); x[0] = Z[1]; x[t+1] = x[t] + Z[t]",
    ),
    (
        "E(s*z) = E(z*s) | s: random; z: random(vector(2))",
        "E(s*z) = E(s)*E(z) | s: random; z: random(vector(2))",
    ),
    (
        "E(2*s*A*z) = 2*A*E(s*z) | s: random; z: random(vector(2)); A: matrix(2, 2)",
        "E(2*s*A*z) = A*E(s*z) | s: random; z: random(vector(2)); A: matrix(2, 2)",
    ),
    (
        "E(z[1]*w[1]) = E(z[1])*E(w[1]); independent(z, w) | z, w: random(vector(2))",
        "E(z[1]*w[1]) = E(z[1])*E(w[1]) | z, w: random(vector(2))",
    ),
    ("E(z[1]^3) = 0 | z ~ normal(0, eye(2))", "E(z[1]^3) = 0; E(z) = 0 | z: random(vector(2))"),
    (
        "E(exp(log(X)*Y)*0 + X*Y) = E(X)*E(Y) | X ~ uniform(1, 2); Y ~ normal(0, 1)",
        "E(exp(X*Y^2)*Y) = 0 | X ~ uniform(1, 2); Y ~ normal(0, 1)",
    ),
    (
        "E(2^X*sin(X)) <= E(2^X*sin(X)) | X ~ normal(0, 1)",
        "E(2^X*sin(X)) <= E(2^X*sin(X)) | X ~ exponential(1/2)",
    ),
    (
        "E(log(1 + X^2)) >= E(log(1 + X^2)) | X ~ normal(0, 1)",
        "E(log(1 + exp(exp(exp(X))))) >= E(log(1 + exp(exp(exp(X))))) | X ~ normal(0, 1)",
    ),
    (
        "E(cosh(X)*sin(X)) = E(cosh(X)*sin(X)) | X ~ normal(0, 1)",
        "E(cosh(X)*atan(X)) = E(cosh(X)*atan(X)) | X ~ exponential(1)",
    ),
    (
        "E(prod(X[i], i, 1, n)) = E(X[1])^n; n >= 0 | X: iid",
        "E(prod(X[i]*Y, i, 1, n)) = E(X[1]*Y)^n; n >= 0; independent(X, Y) | X: iid; Y: random",
    ),
    (
        "E(prod(X[i]*Y[i], i, 1, n)) = 0; n >= 1 | X, Y: iid(rademacher)",
        "E(prod(X[i]*X[1], i, 1, n)) = prod(E(X[i]*X[1]), i, 1, n); n >= 1 | X: iid",
    ),
    (
        "E(prod(X[i]^2, i, 1, n)) = E(X[1]^2)^n; n >= 0 | X: iid",
        "E(prod(X[i]*X[i + 1], i, 1, n)) = E(X[1])^(2*n); n >= 0 | X: iid",
    ),
    (
        "E(X[i]*X[j]) = 1; i = j | X: iid(rademacher)",
        "E(X[i]*X[j]) = 1; i <= j | X: iid(rademacher)",
    ),
    ("P(log(X) > 0) = P(X > 1); X > 0 | X: random", "P(log(X) > 0) = P(X > 0); X > 0 | X: random"),
    (
        "P(exp(X) > c) = P(X > log(c)); c > 0 | X: random",
        "P(exp(X) > c) = P(X > c); c > 0 | X: random",
    ),
    ("P(2*exp(X) > 2) = P(X > 0) | X: random", "P(-2*exp(X) > -2) = P(X > 0) | X: random"),
    ("P(X > 0 or c > 0) = 1; c > 0 | X: random", "P(X > 0 or c > 0) = 1; c >= 0 | X: random"),
    ("E(X^c) >= 0; c >= 1 | X ~ poisson(1)", "E(X^c) >= 0 | X ~ poisson(1)"),
    ("E(X) <= 0; X <= 0 | X: random", "E(X) <= 0; X <= 1 | X: random"),
    ("E(X) >= 0; X >= 0 | X: random", "E(X) >= 0; X >= -1 | X: random"),
    (
        "E(X^3*(3 - X)^(1/2)) > 0 | X ~ uniform(2, 3)",
        "E(X^3*(3 - X)^(1/2)) < 0 | X ~ uniform(2, 3)",
    ),
    ("E(sqrt(X - 2)) = 2/3 | X ~ uniform(2, 3)", "E(sqrt(X - 2)) = 2/3 | X ~ uniform(2, 4)"),
    ("P(X <= 2) = 1 - p^3 | X ~ binomial(3, p)", "P(X <= 2) = 1 - p^n | X ~ binomial(n, p)"),
    ("P(X <= 0) = (1 - p)^n | X ~ binomial(n, p)", "P(X <= 1) = (1 - p)^n | X ~ binomial(n, p)"),
    ("E(X^2) = Var(X) + E(X)^2 | X: random", "E(X^3) = Var(X) + E(X)^2 | X: random"),
    (
        "E(prod(X[i], i, 1, n)^2) = E(X[1]^2)^n; n >= 0 | X: iid",
        "E(prod(X[i], i, 1, n)^2) = (E(X[1])/2)^n; n >= 0 | X: iid",
    ),
    ("P(X <= t) + P(X > t) = 1 | X ~ poisson(1)", "P(X <= t) = 0 | X ~ poisson(1)"),
]


@pytest.mark.parametrize(("true", "false"), EVIDENT)
def test_the_normal_form(true, false):
    assert accepts(true, MEANS)
    assert not accepts(false, MEANS)


def test_a_law_that_is_forgotten_does_not_become_an_open_one():
    case = "E(exp(X + sin(X))) > 0 | X ~ exponential(1)"
    assert not accepts(case, step("only", MEANS, facts=[]))


def test_an_outcome_keeps_the_facts_and_tells_means_apart():
    assert accepts("X^3 >= 0; X >= 0 | X: random", AT_AN_OUTCOME)
    assert not accepts("X >= 0; E(X) >= 0 | X: random", AT_AN_OUTCOME)
    assert not accepts("E(X) = E(Y) | X, Y: random", AT_AN_OUTCOME)
    case = "sum(E(X[i]^2), i, 1, n) = E(X[1]) + E(X[j]^2) | X: independent"
    assert claims(case, "outcome")[0].count("[") == 2


def test_no_outcome_meets_uncountably_many_facts():
    assert not goals("X > 0; forall t: X != t | X: random", "outcome")[0].facts
    with pytest.raises(Rejected):
        goals("forall t: X != t | X: random", "outcome")


def test_an_event_is_no_case():
    with pytest.raises(Rejected):
        goals("P(X > 0) = 0 or P(X > 0) = 1 | X: random", "cases", on="X > 0")


def test_averaging_asks_for_the_relation_and_its_means():
    pointwise, exist, rest = goals("E(X) <= 1 | X: random", "average", fact="X <= X^2")
    assert str(pointwise.claim) == "X <= X^2"
    assert str(exist.claim) == "has_mean(X) and has_mean(X^2)"
    assert str(rest.facts[-1]) == "E(X) <= E(X^2)"
    with pytest.raises(Rejected):
        goals("E(X) != 0; X != 0 | X: random", "average", fact="X != 0")


def test_a_theorem_asks_for_its_hypotheses_and_takes_no_random_constant():
    case, name = "E(X) <= 1 | X: random", "Hoeffding's lemma"
    asked = claims(case, "moment theorem", name=name, terms=["X", "0", "1", "2"])
    assert asked[:3] == ["has_mean(exp(2*X)) and has_mean(X)", "0 <= X", "X <= 1"]
    with pytest.raises(Rejected):
        goals(case, "moment theorem", name=name, terms=["X", "X", "X", "2"])


def test_the_rules_of_maxima():
    case, fold = "n >= 0 | X: iid; N: random(integer); n: integer", "maximum(abs(X[i]), i, 1, n)"
    nonempty, rest = goals(case, "union bound", fold=fold, level="1")
    assert str(nonempty.claim) == "1 <= n"
    assert str(rest.facts[-1]) == f"P({fold} >= 1) <= sum(P(abs(X[k]) >= 1), k, 1, n)"
    first, each, rest = goals(case, "maximal inequality", fold=fold, s="2", bound="3")
    assert str(first.claim).startswith("2 > 0 and 1 <= n and has_mean(")
    assert str(each.claim).endswith("log(E(exp(2*X[i]))) <= 3 and log(E(exp(-2*X[i]))) <= 3")
    assert str(rest.facts[-1]) == f"2*E({fold}) <= log(2*(n - 1 + 1)) + 3"
    for other in ("minimum(X[i], i, 1, n)", "maximum(X[i], i, 1, N)"):
        with pytest.raises(Rejected):
            goals(case, "union bound", fold=other, level="1")
    with pytest.raises(Rejected):
        goals(case, "maximal inequality", fold=fold, s="2", bound="X[1]")


def truths(name, constants, rows):
    """Of a theorem's hypotheses and conclusion, under a law of X and Y."""
    hypotheses, conclusion = MOMENT_THEOREMS[name]
    table = Block(("X", "Y"), tuple(tuple(number(fmpq(x)) for x in row) for row in rows))
    values, found = {letter: number(fmpq(x)) for letter, x in constants.items()}, []
    for text in (*hypotheses, conclusion):
        statement = read(Source(f"({text}) and E(X*Y) = E(X*Y)", ("X, Y: random",)))
        found.append(Evaluator({})(Finite(statement, values, [table]).goal))
    return found


COIN, RARE = [("1/2", 0, 1), ("1/2", 1, 0)], [("9/10", 0, 0), ("1/10", 9, 9)]
# For each hypothesis in turn, where it alone fails, and the conclusion with it.
WITHOUT = {
    "Cauchy-Schwarz": [],
    "Hölder": [
        ({"p": "1/2", "q": -1}, [("1/2", 1, 1), ("1/2", 4, 4)]),
        ({"p": "3/2", "q": "3/2"}, RARE),
    ],
    "Minkowski": [({"p": "1/2"}, COIN)],
    "Lyapunov": [({"p": 2, "q": 1}, COIN)],
    "Chernoff": [({"s": -1, "b": "-1/3"}, COIN), ({"s": 1, "b": -1}, COIN)],
    "Hoeffding's lemma": [
        ({"a": "1/2", "b": 1, "s": 1}, COIN),
        ({"a": 0, "b": "1/2", "s": 1}, COIN),
    ],
    "Bernstein's lemma": [
        ({"b": 0, "s": 1}, RARE),
        ({"b": 1, "s": -1}, [(w, -x, y) for w, x, y in RARE]),
        ({"b": 9, "s": 1}, RARE),
    ],
}


@pytest.mark.parametrize("name", MOMENT_THEOREMS)
def test_a_theorem_fails_without_each_of_its_hypotheses(name):
    assert len(WITHOUT[name]) == len(MOMENT_THEOREMS[name][0])
    for place, (constants, rows) in enumerate(WITHOUT[name]):
        *hypotheses, conclusion = truths(name, constants, rows)
        assert hypotheses == [other != place for other in range(len(hypotheses))]
        assert not conclusion


@pytest.mark.parametrize("name", MOMENT_THEOREMS)
def test_a_theorem_holds_with_them(name):
    rng = random.Random(name)
    constants = {"a": -3, "b": 3, "p": "3/2", "q": 3, "s": "1/2"}
    for _ in range(4):
        rows = [
            (w, *(fmpq(rng.randint(-150, 150), 101) for _ in "XY")) for w in ("1/2", "1/3", "1/6")
        ]
        assert all(truths(name, constants, rows))


def refutes(case, laws, values=None):
    opening = step("laws", EVALUATE, step("means", RING, EVALUATE), values=values or {}, laws=laws)
    return accepts(case, opening, "refuted")


SIGNS = [("1/2", "-1"), ("1/2", "1")]
SAME = [[("X", "Y"), ("1/2", "-1", "-1"), ("1/2", "1", "1")]]


def test_a_table_is_a_law():
    case = "E(X^2) <= 1/2 | X: random"
    assert refutes(case, [[("X",), *SIGNS]])
    assert not refutes("E(X^2) <= 1; X^2 = 1 | X: random", [[("X",), ("1", "-1"), ("1", "1")]])
    assert not refutes("E(X^2) >= 0 | X: random", [[("X",), ("2", "0"), ("-1", "1")]])
    assert not refutes(case, [])
    assert not refutes(case, [[("X",), *SIGNS]] * 2)


def test_a_witness_meets_the_facts_and_the_declarations():
    assert refutes("E(X*Y) = 0 | X, Y: random", SAME)
    assert not refutes("E(X*Y) = E(X)*E(Y); independent(X, Y) | X, Y: random", SAME)
    assert not refutes("E(X[1]*Y[1]) = E(X[1])*E(Y[1]) | X, Y: iid", SAME)
    assert not refutes("E(X) > 0; X > 0 | X: random", [[("X",), *SIGNS]])
    assert not refutes("E(X) = 1 | X ~ poisson(1)", [[("X",), *SIGNS]])
    assert refutes("E(X) <= 1/4 | X ~ bernoulli(p)", [], {"p": "1/2"})
    assert not refutes("E(X) <= 1 | X ~ bernoulli(p)", [], {"p": "2"})
    with pytest.raises(Rejected, match="no value"):
        under_laws(read(source("E(X) <= 1/4 | X ~ bernoulli(p)")), {})


def test_a_witness_draws_each_term_once():
    table = [[("X",), *SIGNS]]
    assert refutes("E(X[1]*X[2]) = 1 | X: iid", table)
    assert not refutes("E(X[1]*X[3 - 2]) = E(X[1]^2) | X: iid", table)
    assert not refutes("E(X[1]*X[floor(3/2)]) = E(X[1]^2) | X: iid", table)
    assert not refutes("E(sum(X[i], i, 1, 99)^2) = 99*E(X[1]^2); E(X[1]) = 0 | X: iid", table)
    moving = [[("X",), ("1/2", "t -> -1"), ("1/2", "t -> 1")]]
    assert not refutes("Var(sum(X[i], i, 1, 99)) = 99*Var(X[1]) | X: independent", moving)
    assert not refutes("E(X*X) = E(X)^2; independent(X, X) | X ~ normal(0, 1)", [])


def test_a_witness_follows_a_recurrence_only_from_its_start():
    let = "Z: iid(rademacher); x[t+1] = x[t] + Z[t]"
    assert refutes(f"E(x[2]^2) = 1 | {let}; x[0] = 0", [])
    assert not refutes(f"E(x[2]^2) = 1 | {let}", [])
    assert not refutes(f"E(x[99]^2) = 1 | {let}; x[0] = 0", [])
    assert not refutes(f"E(x[1]*Z[0]) = 0; independent(x, Z) | {let}; x[0] = 0", [])


@pytest.mark.parametrize(
    ("name", "inside", "outside"),
    [
        ("Hoeffding's lemma for a coin", [("1/2", "1/10"), ("1/10", 4), ("9/10", -4)], None),
        ("Mills' ratio", [("1/10",), (1,), (8,)], (-1,)),
        ("cosh", [("1/10",), (-3,)], None),
    ],
)
def test_a_theorem_on_numbers_holds_in_its_range(name, inside, outside):
    def conclusion(point):
        theorem = cited(name, [number(fmpq(x)) for x in point])
        with flint.ctx.workdps(60):
            return Evaluator({})(theorem.args[-1] if theorem.op == "or" else theorem)

    assert all(map(conclusion, inside))
    assert not (outside and conclusion(outside))
