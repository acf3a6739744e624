"""Textbook theorems on means, which a proof may cite. Each hypothesis is left to be proved."""

from collections.abc import Sequence
from functools import cache

from .._expr.conditions import required
from .._expr.functions import exp, log
from .._expr.probability import mean
from .._expr.reader import Scope
from .._expr.sequences import term_at
from .._expr.tree import REAL, Expr, make, substitute, symbol
from .goal import Goal, need, rule
from .logic import fits
from .named import is_fixed
from .sums import in_range
from .theorems import THEOREMS

# Hypotheses, and a conclusion whose means must exist too. Capitals may be random.
MOMENT_THEOREMS = {
    "Cauchy-Schwarz": ([], "E(X*Y)^2 <= E(X^2)*E(Y^2)"),
    "Hölder": (["p > 1", "1/p + 1/q = 1"], "E(abs(X*Y)) <= E(abs(X)^p)^(1/p)*E(abs(Y)^q)^(1/q)"),
    "Minkowski": (["p >= 1"], "E(abs(X + Y)^p)^(1/p) <= E(abs(X)^p)^(1/p) + E(abs(Y)^p)^(1/p)"),
    "Lyapunov": (["0 < p <= q"], "E(abs(X)^p)^(1/p) <= E(abs(X)^q)^(1/q)"),
    "Chernoff": (["s >= 0", "log(E(exp(s*X))) <= b"], "P(X >= 0) <= exp(b)"),
    "Hoeffding's lemma": (["a <= X", "X <= b"], "log(E(exp(s*X))) <= s*E(X) + s^2*(b - a)^2/8"),
    "Bernstein's lemma": (
        ["X - E(X) <= b", "s >= 0", "b*s < 3"],
        "log(E(exp(s*X))) <= s*E(X) + s^2*Var(X)/(2 - 2*b*s/3)",
    ),
}
THEOREMS["Hoeffding's lemma for a coin"] = "0 <= x <= 1 -> log(1 - x + x*exp(y)) <= x*y + y^2/8"
THEOREMS["cosh"] = "cosh(x) <= exp(x^2/2)"
THEOREMS["Mills' ratio"] = "x > 0 -> 2*x/(2*x^2 + 1) < sqrt(pi)*exp(x^2)*erfc(x) < 1/x"
_LETTERS = {name: symbol(name, REAL._replace(random=name.isupper())) for name in "XYabpqs"}


@cache
def _read(name: str) -> list[Expr]:
    hypotheses, conclusion = MOMENT_THEOREMS[name]
    return list(map(Scope(_LETTERS).read, [*hypotheses, conclusion]))


def instance(name: str, terms: Sequence[Expr]) -> list[Expr]:
    """The hypotheses and the conclusion, with terms for its letters in the order X Y a b p q s."""
    letters = [x for x in _LETTERS.values() if any(x.name in part.free for part in _read(name))]
    pairs = list(zip(letters, terms, strict=True))
    need(all(x.type.random or fits(term, REAL) for x, term in pairs), "a constant is random")
    return [substitute(part, {x.name: term for x, term in pairs}) for part in _read(name)]


@rule("moment theorem")
def moment_theorem(goal: Goal, name: str, terms: Sequence[str]) -> list[Goal]:
    *hypotheses, conclusion = instance(name, list(map(goal.number, terms)))
    exist = make("and", *required(*hypotheses, conclusion))
    return [*map(goal.asking, [exist, *hypotheses]), goal.knowing(conclusion)]


def _maximum(goal: Goal, text: str) -> Expr:
    fold = goal.number(text)
    need(fold.op == "maximum" and is_fixed(*fold.args[2:]), "no maximum over a fixed range")
    return fold


@rule("union bound")
def union_bound(goal: Goal, fold: str, level: str, strict: bool = False) -> list[Goal]:
    """A maximum reaches a level only if one of its terms does."""
    whole, t, op = _maximum(goal, fold), goal.number(level), ">" if strict else ">="
    k, (low, high) = goal.introducing("k", whole.args[1].type)[1], whole.args[2:]
    total = make("sum", make("P", make(op, term_at(whole, k), t)), k, low, high)
    return [goal.asking(low <= high), goal.knowing(make("P", make(op, whole, t)) <= total)]


@rule("maximal inequality")
def maximal_inequality(goal: Goal, fold: str, s: str, bound: str) -> list[Goal]:
    """If log(E(exp(s*X))) <= bound for each of n terms X, then s*E(maximum) <= log(n) + bound.

    A term abs(X) counts as the two terms X and -X.
    """
    whole, rate, b = _maximum(goal, fold), goal.number(s), goal.number(bound)
    need(is_fixed(rate, b), "a constant is random")
    (inside, k), (low, high) = in_range(goal, whole), whole.args[2:]
    term = term_at(whole, k)
    sides = [term.args[0], -term.args[0]] if term.op == "abs" else [term]
    each = [log(mean(exp(rate * x))) <= b for x in sides]
    return [
        goal.asking(make("and", rate > 0, low <= high, *required(mean(whole)))),
        inside.asking(make("and", *required(*each), *each)),
        goal.knowing(rate * mean(whole) <= log(len(sides) * (high - low + 1)) + b),
    ]
