"""The normal form of a mean has the value that enumeration over a small law gives."""

import random

import pytest
from flint import fmpq

from kernlemma._checker.expectations import means
from kernlemma._checker.finite import Block, Finite
from kernlemma._checker.goal import hypothetical
from kernlemma._checker.means import has_means
from kernlemma._expr.evaluator import Evaluator
from kernlemma._expr.reader import Scope
from kernlemma._expr.statement import Source, read
from kernlemma._expr.tree import substitute
from kernlemma._numbers.reals import ball

LET = "X: iid; Y, Z: random; B ~ bernoulli(1/3); u, v: random(vector(2)); n, m, j: integer"
TABLES = {
    ("X",): [("1/3", "-1"), ("2/3", "2")],
    ("Y", "Z"): [("1/2", "1", "1"), ("1/4", "-2", "0"), ("1/4", "1", "3")],
    ("u", "v"): [("1/3", "[1, 2]", "[0, 1]"), ("2/3", "[-1, 0]", "[3, 1]")],
}
NUMBERS = [
    *("X[1]", "X[2]", "X[j]", "Y", "Z", "B", "2", "E(Y)", "abs(Y)", "max(X[1], X[j])"),
    *("sum(X[i], i, 1, n)", "sum(i*X[i], i, j, m)", "sum(X[i]*X[i + 1], i, 1, n)"),
    *("sum(sum(X[k], k, 1, i - 1), i, 1, n)", "prod(X[i], i, 1, n)", "2^sum(X[i], i, 1, n)"),
    *("dot(u, v)", "u[1]", "norm(u)^2", "ones(2)^T*v", "tr(u*v^T*[[1, 2], [0, 3]])"),
]


def read_off(text):
    return Scope({}).read(text)


def number(rng, depth):
    if not depth:
        return rng.choice(NUMBERS)
    a, b = number(rng, depth - 1), number(rng, rng.randrange(depth))
    branch = f"piecewise(({a}, {event(rng, 0)}), ({b}, true))"
    return rng.choice([f"({a} - {b})", f"{a}*{b}", f"({a})^2", branch])


def event(rng, depth):
    if depth:
        return f"({event(rng, depth - 1)} {rng.choice(['and', 'or'])} {event(rng, 0)})"
    left = rng.choice(["X[1]", "Y", "abs(Y - Z)", "-Y", "min(Y, X[2])", "Z^2", "B + X[j]"])
    return (
        f"{left} {rng.choice(['<', '<=', '=', '!=', '>', '>='])} {rng.choice(['1', '0', 'Z', 'j'])}"
    )


def values_agree(formula, sizes):
    statement = read(Source(f"{formula} = 0*{formula}", (LET,), ("independent(Y, u)",)))
    goal = hypothetical(statement, statement.goal)
    conditions, normal = means(goal)
    blocks = [
        Block(names, tuple(tuple(map(read_off, row)) for row in rows))
        for names, rows in TABLES.items()
    ]
    at = {name: read_off(str(size)) for name, size in zip("nmj", sizes, strict=True)}
    finite = Finite(statement, at, blocks)
    trees = [each.claim.args[0] for each in (goal, normal)]
    before, after = (Evaluator({})(finite.written_out(substitute(tree, at))) for tree in trees)
    assert not conditions.claim.args
    flat = (x if isinstance(x, tuple) else ((x,),) for x in (before, after))
    return all(
        abs(ball(x) - ball(y)) < 1e-9
        for rows in zip(*flat, strict=True)
        for x, y in zip(*rows, strict=True)
    )


@pytest.mark.parametrize("seed", range(24))
def test_a_random_mean(seed):
    rng = random.Random(seed)
    formula = rng.choice(
        [
            f"E(Y + {number(rng, 1)})",
            f"Cov(X[1] + {number(rng, 0)}, {number(rng, 0)})",
            f"P({event(rng, 2)})",
            f"E({number(rng, 0)}*u*(v - u)^T)",
        ]
    )
    assert values_agree(formula, [rng.randrange(4), rng.randrange(4), rng.randrange(3)]), formula


def normal_value(formula, let):
    statement = read(Source(f"{formula} = 0*{formula}", (let,)))
    tree = means(hypothetical(statement, statement.goal))[1].claim.args[0]
    assert not has_means(tree)
    return Evaluator({})(tree)


MATRICES = "A = [[1, 2], [0, 3]]; L = [[1, 0], [2, 1]]; m = [1, -1]"


@pytest.mark.parametrize(
    "formula",
    ["E(z*z^T*A*z)", "Var(z^T*A*z)", "E(A*z*z^T*A*z*z^T)", "E(z[1]^2*z[2]^2)", "E(z^T*A*z*z*m^T)"],
)
def test_pairings_agree_with_the_moments_of_the_entries(formula):
    """The same vector, written in two independent standard normal numbers."""
    entries = f"{MATRICES}; U, V ~ normal(0, 1); z = m + U*L*[1, 0] + V*L*[0, 1]"
    by_pairings = normal_value(formula, f"{MATRICES}; z ~ normal(m, L*L^T)")
    assert by_pairings == normal_value(formula, entries)
    assert by_pairings != fmpq(0)
