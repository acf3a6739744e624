"""Random statements, printed as LaTeX and read back."""

import random

import pytest

from kernlemma._base.errors import InputError
from kernlemma._expr.statement import Source, read
from kernlemma._latex import plain
from kernlemma._latex.printer import latex
from kernlemma._reports.mathematics import mathml

LET = (
    "x, y, lam, eps, beta_hat, x_star, sigma_1, rate: real; m: integer; a: sequence; f: function",
    "A, B: matrix(n, n); u, v: vector(n); g: convex(n); X, Y: random",
)
# A grammar: S is a number, W a whole one, V a vector, M a matrix and R a random number.
LEAVES = {
    "S": ["x", "y", "lam", "eps", "beta_hat", "x_star", "sigma_1", "rate", "m", "2", "10", "pi"],
    "W": ["m", "n", "1", "2"],
    "V": ["u", "v"],
    "M": ["A", "B"],
    "R": ["X", "Y"],
}
FUNCTIONS = "sin cos tan exp log sqrt abs floor ceil atan tanh erf gamma sign log2 factorial f f'"
FORMS = {
    "S": [
        *(f"{name}(#S)" for name in FUNCTIONS.split()),
        *["#S + #S", "#S - #S", "#S*#S", "#S/#S", "#S^#S", "-#S", "#S^2", "#S*#S/#S"] * 3,
        *["max(#S, #S)", "binomial(#S, #W)", "besselj(#W, #S)", "a[#W]", "#V[#W]", "#M[#W, #W]"],
        *["sum(#S*a[k], k, #W, #W)", "sum(#S + k, k, 1, oo)", "prod(#S + j, j, #W, #W)"],
        *["maximum(#S*a[k], k, 1, n)", "integral(#S*t, t, #S, #S)", "diff(#S*x, x)"],
        *["diff(x^#S, x, 2)", "limit(#S/s, s, oo)", "limit(#S + s, s, #S, right)"],
        *["piecewise((#S, #S < #S), (#S, true))", "norm(#V)", "norm(#V, 1)", "fro(#M)", "g(#V)"],
        *["tr(#M)", "det(#M)", "logdet(#M)", "lambda_max(#M)", "dot(#V, #V)", "#V^T*#M*#V"],
        *["E(#R)", "Var(#R)", "Cov(#R, #R)", "P(#R >= #S)", "P(#R < #S or #R > #S)"],
    ],
    "W": ["#W + #W", "#W*#W", "#W - #W"],
    "V": ["#M*#V", "#V + #V", "#S*#V", "#V/#S", "grad(g, #V)", "grad(dot(u, #V), u)"],
    "M": [
        *["#M*#M", "#M - #M", "#S*#M", "#M^T", "inv(#M)", "pinv(#M)", "#M^3", "sqrt(#M)"],
        *["#M + #S*I", "#V*#V^T", "hadamard(#M, #M)", "diag(#V)"],
    ],
    "R": ["#R*#R", "#R + #S", "#R^2", "exp(#S*#R)", "abs(#R)"],
}


def drawn(kind, depth, rng):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(LEAVES[kind])
    first, *rest = rng.choice(FORMS[kind]).split("#")
    return first + "".join(f"({drawn(part[0], depth - 1, rng)}){part[1:]}" for part in rest)


def statements(seed, count):
    rng = random.Random(seed)
    while count:
        kind = rng.choice("SSSVM")
        sign = rng.choice(["=", "!="] + ["<", "<=", ">", ">="] * (kind != "V"))
        text = f"{drawn(kind, 3, rng)} {sign} {drawn(kind, 2, rng)}"
        try:
            yield read(Source(text, LET)).goal
        except InputError:  # such as a division by 2 - 2
            continue
        count -= 1


@pytest.mark.parametrize("seed", range(4))
def test_what_is_printed_reads_back_as_the_same_tree(seed):
    for goal in statements(seed, 60):
        printed = latex(goal)
        assert read(plain(f"${printed}$", LET)).goal == goal, printed
        assert mathml(printed), printed
