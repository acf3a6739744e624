"""The normal form of a sum has the value of the sum, at every length that the facts allow."""

import random

import pytest
from flint import ctx, fmpq

from kernlemma import _checker  # noqa: F401
from kernlemma._base.errors import InputError
from kernlemma._checker.algebra import Algebra
from kernlemma._expr.evaluator import Evaluator
from kernlemma._expr.statement import Source, read

FACTORS = ["a[{k}]", "a[{k} + 1]", "b[n - {k}]", "{k}", "{k}^2", "c", "2^{k}", "1/(c*({k}^2 + 1))"]
FACTORS += ["(a[{k}] - c)^2", "abs(b[{k} + 2] - a[m])", "1/(2*{k} + 1)", "(-1)^{k}", "b[2*{k}]"]
LOWS, HIGHS = ["0", "1", "2", "m", "m + 1"], ["n", "n", "n + 1", "n - 1", "n - 2", "m + 2", "3"]


@pytest.fixture(autouse=True)
def many_digits():
    with ctx.workprec(300):
        yield


def read_with(text, *facts):
    return read(Source(text, ("a, b: sequence; m, n: integer",), facts))


def drawn_fold(rng, k, term):
    kind = rng.choice(["sum"] * 4 + ["prod", "maximum", "minimum"])
    lows, highs = (LOWS, HIGHS) if k == "k" else (["0", "m"], [*HIGHS, "k", "k", "k"])
    return f"{kind}({term}, {k}, {rng.choice(lows)}, {rng.choice(highs)})"


def drawn_term(rng, k):
    factors = [rng.choice(FACTORS).format(k=k) for _ in range(rng.randint(1, 2))]
    if k == "k" and rng.random() < 0.3:
        factors.append(drawn_fold(rng, "j", f"abs(a[k] - {drawn_term(rng, 'j')})"))
    return "*".join(factors)


@pytest.mark.parametrize("seed", range(16))
def test_normal_forms_keep_values(seed):
    rng = random.Random(seed)
    term = drawn_term(rng, "k")
    folds = [drawn_fold(rng, "k", term) for _ in range(3)]
    statement = read_with(
        f"{' + '.join(folds)} = 0", rng.choice(["n >= -9", "n >= 0", "n >= m", "n >= 3"])
    )
    tree = statement.goal.args[0]
    algebra = Algebra(statement.assumed, [tree])
    form, signs, compared = algebra.tree(algebra(tree)), algebra.signs(tree), 0
    sequences = {"a": lambda i: fmpq(i * i % 7 - 3), "b": lambda i: fmpq(i * 5 % 11 - 4, 3)}
    for m, n in ((m, n) for m in range(3) for n in range(-1, 7)):
        at = Evaluator({**sequences, "m": fmpq(m), "n": fmpq(n), "c": fmpq(-3, 2)})
        try:
            value = at(tree) if at(statement.assumed[0]) else None
        except InputError:  # a maximum of no terms
            continue
        if value is not None:
            difference, compared = at(form - tree), compared + 1
            assert difference == 0 or abs(difference.ball) < 1e-30, (tree, m, n)
            assert (value > 0) - (value < 0) in signs
    assert compared or "imum" in str(tree)


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("sum(a[k + 1] - a[k], k, 1, n) = a[n + 1] - a[1]; n >= 1", "n >= -1"),
        ("sum(k, k, 1, n) = n*(n + 1)/2; n >= 0", "n >= -2"),
        ("sum(a[n - k], k, 0, n - 1) = sum(a[k], k, 0, n) - a[0]; n >= 0", "n >= -1"),
        ("sum(a[k]^2 + 1/(k^2 + 1), k, 1, n) > 0; n >= 1", "n >= 0"),
        ("sum(a[k], k, 1, n) = 0; n <= 0", "n <= 1"),
        ("prod(2, k, 1, n) = 2^n; n >= 0", "n >= -1"),
        ("prod(a[k], k, 1, n) = a[n]*prod(a[k], k, 1, n - 1); n >= 1", "n >= 0"),
        ("maximum(a[k], k, 1, n) = max(a[n], maximum(a[k], k, 1, n - 1)); n >= 2", "n >= 1"),
    ],
)
def test_a_law_needs_its_range(true, false):
    claim, fact = true.split(";")
    for facts, expected in (fact, True), (false, False):
        statement = read_with(claim, facts)
        assert Algebra(statement.assumed, [statement.goal]).holds(statement.goal) == expected


def test_nested_indices_are_told_apart():
    rows = "sum(a[i]*sum(abs(a[i] - b[j]), j, 1, n), i, 1, n)"
    statement = read_with(f"{rows} = {rows.replace('a[i] - b[j]', 'a[j] - b[i]')}")
    assert not Algebra([], [statement.goal]).holds(statement.goal)
