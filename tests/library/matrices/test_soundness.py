"""What the checker takes for true is tried on exact matrices: singular and oblong ones too."""

import random
from itertools import product

import pytest
from flint import fmpq

import kernlemma._decide  # noqa: F401
from kernlemma._base.errors import Inconclusive
from kernlemma._checker.algebra import Algebra
from kernlemma._checker.matrix_theorems import THEOREMS, cited
from kernlemma._checker.words import words
from kernlemma._decide.verdict import Effort, Inquiry, certified, working
from kernlemma._expr.conditions import defined
from kernlemma._expr.evaluator import Evaluator
from kernlemma._expr.logic import negation
from kernlemma._expr.shapes import shape
from kernlemma._expr.statement import Source, read
from kernlemma._expr.tree import make
from kernlemma._search.arrays import drawn_matrix, rows_of
from kernlemma._search.candidates import Findings
from kernlemma._search.matrices import MatrixHunt
from kernlemma._search.points import Outcome, outcome

LETTERS = {
    "nn": {"A": "", "S": "symmetric", "K": "psd", "Q": "orthogonal", "P": "projection"},
    "mm": {"V": "pd"},
    "mn": {"X": "", "Y": ""},
    "n1": {"x": "", "y": ""},
    "m1": {"z": ""},
}
LET = tuple(
    f"{name}: {structure}({m})" if structure else f"{name}: matrix({m}, {n})"
    for (m, n), names in LETTERS.items()
    for name, structure in names.items()
)


def term(rng, m, n, depth):
    """A random formula for an m by n matrix."""
    if m + n == "11":
        return number(rng, depth)
    if not depth:
        if m + n in LETTERS:
            return rng.choice([*LETTERS[m + n], *[f"eye({n})"] * (m == n)])
        return f"{rng.choice(list(LETTERS[n + m]))}^T"
    a, k = term(rng, m, n, depth - 1), rng.choice("mn1")
    ways = [
        f"({a} {rng.choice('+-')} {term(rng, m, n, depth - 1)})",
        f"({term(rng, m, k, depth - 1)}*{term(rng, k, n, depth - 1)})",
        f"({rng.choice(['c', '2', '-1', '1/3'])}*{a})",
        f"pinv({term(rng, n, m, 0)})",
        *[f"inv({a})", f"inv({a}^T*{a} + eye({n}))", f"({a}^T*{a})", f"({a})^2"] * (m == n),
    ]
    return rng.choice(ways).replace("^T^T", "")


def number(rng, depth):
    m, n = rng.choice(["nn", "mm", "mn", "n1"])
    a, b = (term(rng, m, n, max(depth - 1, 0)) for _ in "ab")
    return rng.choice([f"dot({a}, {b})", f"fro({a})^2", *[f"tr({a})", f"det({a})"] * (m == n)])


def statement(rng):
    """One that has a fair chance of being true."""
    m, n = rng.choice(["nn", "mn", "n1", "mm"])
    a, b, c = term(rng, m, n, 1), term(rng, m, n, rng.randint(0, 1)), term(rng, n, n, 0)
    k, square = rng.choice("112"), term(rng, "n", "n", rng.randint(0, 1))
    sizes = ["norm", "fro"]
    return rng.choice(
        [
            f"norm({a} + {b}) <= norm({a}) {rng.choice('++-')} norm({b})",
            f"{k}*dot({a}, {b}) <= fro({a})^2/{rng.choice('12')} + fro({b})^2/{rng.choice('12')}",
            f"fro({a}*{c}) <= {rng.choice(sizes)}({a})*{rng.choice(sizes)}({c})",
            f"{square} <= {k}*norm({square})*I",
            f"x^T*{square}*x >= 0",
            f"{square} = ({square})^T",
            f"tr({square}*{square}) {rng.choice(['<=', '>='])} fro({square})^2",
        ]
    )


def points(rng):
    for m, n in [(1, 1), (2, 2), (3, 2), (1, 3), (2, 3)] * 2:
        sizes = {"m": m, "n": n, "1": 1}
        yield {"m": fmpq(m), "n": fmpq(n), "c": fmpq(rng.randint(-2, 2))} | {
            name: rows_of(drawn_matrix(rng, sizes[rows], sizes[columns], structure))
            for (rows, columns), names in LETTERS.items()
            for name, structure in names.items()
        }


def outcomes(claim, rng):
    found = set()
    for point in points(rng):
        try:
            found.add(outcome(defined(claim), claim, Evaluator(point)))
        except Inconclusive:
            continue
    return found


@pytest.mark.parametrize("seed", range(4))
def test_a_normal_form_has_the_value_of_its_tree(seed):
    rng, held = random.Random(seed), 0
    for _ in range(20):
        text = term(rng, *rng.choice(["nn", "mn", "n1", "11", "11"]), 2)
        read_ = read(Source(f"{text} = 0", LET))
        tree = read_.goal.args[0]
        with working(100):
            w = words(Algebra(read_.hypotheses, [read_.goal], 60))
            found = outcomes(make("=", tree, w.tree(w(tree), *shape(tree))), rng)
        assert Outcome.FAILS not in found, text
        held += Outcome.HOLDS in found
    assert held > 12


@pytest.mark.parametrize("seed", range(3))
def test_a_proved_statement_holds_on_exact_matrices(seed):
    rng, proved = random.Random(seed), 0
    for _ in range(12):
        read_ = read(Source(statement(rng), LET))
        with working(100):
            if proof := Inquiry(read_).proof(Effort(30_000)):
                certified(read_, "proved", proof)
                assert Outcome.FAILS not in outcomes(read_.goal, rng), read_.goal
                proved += 1
    assert proved >= 3


CLASSES = {
    "convex": "convex(n)",
    "minimum": "convex(n)",
    "strongly convex": "strongly_convex(n, mu)",
    "smooth": "smooth(n, L)",
    "smooth and convex": "smooth_convex(n, L)",
    "smooth and strongly convex": "smooth_strongly_convex(n, mu, L)",
}


@pytest.mark.parametrize("name", [name for name in THEOREMS if "forall" not in THEOREMS[name][1]])
def test_no_small_matrices_break_a_theorem(name):
    variables = dict(map(str.split, THEOREMS[name][0].split(",")))
    types = {"n": CLASSES.get(name), "11": "integer" if name == "norm of a power" else "real"}
    let = [f"{v}: {types.get(s) or f'matrix({s[0]}, {s[1]})'}" for v, s in variables.items()]
    read_ = read(Source("0 = 0", tuple(let)))
    theorem = cited(name, [read_.symbols[v] for v in variables])
    *premises, conclusion = theorem.args if theorem.op == "or" else [theorem]
    facts = [*read_.hypotheses, *map(negation, premises)]
    hunt = MatrixHunt(read_.symbols, facts, conclusion, findings := Findings(), 0)
    with working(100):
        for sizes, _ in product(hunt._shapes()[:3], range(4)):
            assert not ((point := hunt._drawn(sizes)) and hunt._fails(point)), point
    assert findings.inside
