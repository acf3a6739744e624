"""The rules of series. `summable` says that the partial sums converge, almost surely if random.

The terms are numbers, and a series starts at a whole number that is not random.
"""

from collections.abc import Sequence
from functools import cache

from .._expr.arithmetic import INFINITY, ZERO
from .._expr.reader import Scope
from .._expr.sequences import is_finite, over, term_at
from .._expr.tree import INTEGER, REAL, Expr, make, substitute, subtrees, symbol
from .goal import Goal, need, rule
from .logic import fits
from .sums import convergence, in_range

# A term in k = 0, 1, 2, ..., the conditions, and the sum. A finite one ends at k = m.
SERIES = {
    "geometric": ("binomial(k, n)*x^k", "n >= 0 and -1 < x < 1", "x^n/(1 - x)^(n + 1)"),
    "exponential": ("binomial(k, n)*x^k/factorial(k)", "n >= 0", "x^n*exp(x)/factorial(n)"),
    "logarithm": ("x^(k + 1)/(k + 1)", "-1 <= x < 1", "-log(1 - x)"),
    "cosine": ("(-1)^k*x^(2*k)/factorial(2*k)", "true", "cos(x)"),
    "sine": ("(-1)^k*x^(2*k + 1)/factorial(2*k + 1)", "true", "sin(x)"),
    "hyperbolic cosine": ("x^(2*k)/factorial(2*k)", "true", "cosh(x)"),
    "hyperbolic sine": ("x^(2*k + 1)/factorial(2*k + 1)", "true", "sinh(x)"),
    "arc tangent": ("(-1)^k*x^(2*k + 1)/(2*k + 1)", "-1 <= x <= 1", "atan(x)"),
    "area tangent": ("x^(2*k + 1)/(2*k + 1)", "-1 < x < 1", "atanh(x)"),
    "zeta": ("(k + 1)^(-x)", "x > 1", "zeta(x)"),
    "eta": ("(-1)^k*(k + 1)^(-x)", "x > 1", "(1 - 2^(1 - x))*zeta(x)"),
    "digamma": ("1/(k + 1) - 1/(k + x)", "x > 0", "polygamma(0, x) + euler_gamma()"),
    "polygamma": (
        "1/(k + x)^(n + 1)", "x > 0 and n >= 1",
        "(-1)^(n + 1)*polygamma(n, x)/factorial(n)",
    ),
    "alternating": (
        "(-1)^k/(k + x)^(n + 1)", "x > 0 and n >= 0",
        "(-1)^n*(polygamma(n, (x + 1)/2) - polygamma(n, x/2))/(2^(n + 1)*factorial(n))",
    ),
    "binomial": (
        "binomial(k, n)*binomial(m, k)*x^k*y^(m - k)", "n >= 0 and m >= 0",
        "binomial(m, n)*x^n*(x + y)^(m - n)",
    ),
    "Vandermonde": ("binomial(x, k)*binomial(y, m - k)", "m >= 0", "binomial(x + y, m)"),
}  # fmt: skip
_LETTERS = {name: symbol(name, REAL if name in "xy" else INTEGER) for name in "xymnk"}


@cache
def _read(name: str) -> list[Expr]:
    return [Scope(_LETTERS).read(text) for text in SERIES[name]]


def known_series(name: str, terms: Sequence[Expr]) -> tuple[Expr, Expr, Expr]:
    """The sum, its conditions and its value, with terms for those of x, y, m, n that it has."""
    term, conditions, value = _read(name)
    letters = [each for each in _LETTERS.values() if each.name in term.free - {"k"}]
    pairs = list(zip(letters, terms, strict=True))
    need(all(fits(given, each.type) for each, given in pairs), f"the terms do not fit {name!r}")
    fold = make("sum", term, _LETTERS["k"], 0, _LETTERS["m"] if "m" in term.free else INFINITY)
    values = {each.name: given for each, given in pairs}
    return substitute(fold, values), substitute(conditions, values), substitute(value, values)


@rule("known series")
def known(goal: Goal, name: str, terms: Sequence[str]) -> list[Goal]:
    fold, conditions, value = known_series(name, list(map(goal.number, terms)))
    return [goal.asking(conditions), goal.knowing(*convergence(fold), make("=", fold, value))]


def need_a_series(tree: Expr) -> None:
    need(tree.op == "sum" and tree.args[3] == INFINITY, f"{tree} is no series")
    need(tree.args[2].type == INTEGER, f"{tree} has no first term")


def _series(goal: Goal, text: str) -> Expr:
    need_a_series(found := goal.number(text))
    return found


def _whole(goal: Goal, text: str) -> Expr:
    need((found := goal.number(text)).type == INTEGER, f"{found} is no whole number")
    return found


@rule("restart")
def restart(goal: Goal, series: str, start: str) -> list[Goal]:
    """A series that converges does so from any start. One of the two finite sums is empty."""
    known, new = _series(goal, series), _whole(goal, start)
    old, other = known.args[2], over(known, new, INFINITY)
    joined = make("=", other + over(known, old, new - 1), known + over(known, new, old - 1))
    return [goal.asking(*convergence(known)), goal.knowing(*convergence(other), joined)]


@rule("combination")
def combination(goal: Goal, series: str, parts: Sequence[Sequence[str]]) -> list[Goal]:
    """Term by term from their starts, a series is a combination of some that converge."""
    whole = _series(goal, series)
    pairs = [(goal.number(factor), _series(goal, text)) for factor, text in parts]
    inside, k = in_range(goal, whole)
    terms = (c * term_at(each, k - whole.args[2] + each.args[2]) for c, each in pairs)
    total = make("add", *(c * each for c, each in pairs))
    return [
        goal.asking(make("and", *convergence(*(each for _, each in pairs)))),
        inside.asking(make("=", term_at(whole, k), make("add", *terms))),
        goal.knowing(*convergence(whole), make("=", whole, total)),
    ]


@rule("series_dominated")
def dominated(goal: Goal, series: str, by: Sequence[str], start: str) -> list[Goal]:
    """From some index on, the terms are no larger than those of convergent series together."""
    whole, others = _series(goal, series), [_series(goal, text) for text in by]
    inside, k = in_range(goal, over(whole, _whole(goal, start), INFINITY))
    bound = make("add", *(term_at(each, k) for each in others))
    return [
        goal.asking(make("and", *convergence(*others))),
        inside.asking(make("abs", term_at(whole, k)) <= bound),
        goal.knowing(*convergence(whole)),
    ]


@rule("tail")
def tail(goal: Goal, series: str, bound: str) -> list[Goal]:
    """The bound, a formula in the new index, is at least 0 and falls by at least each term."""
    whole = _series(goal, series)
    inside, k = in_range(goal, whole)
    now = inside.number(bound)
    later, most = (substitute(now, {k.name: at}) for at in (k + 1, whole.args[2]))
    return [
        inside.asking(make("and", now >= 0, make("abs", term_at(whole, k)) <= now - later)),
        goal.knowing(*convergence(whole), whole <= most, whole >= -most),
    ]


def as_it_grows(goal: Goal, op: str, term: Expr, k: Expr) -> Expr:
    """The limit, or a claim about it, as the whole number k grows."""
    x = goal.introducing("x", REAL)[1]
    need(not term.type.random, "the terms are random")
    return make(op, substitute(term, {k.name: make("floor", x)}), x, INFINITY, ZERO)


def _vanishing(goal: Goal, term: Expr, k: Expr) -> Expr:
    exists, value = (as_it_grows(goal, op, term, k) for op in ("has_limit", "limit"))
    return make("and", exists, make("=", value, 0))


@rule("alternating")
def alternating(goal: Goal, series: str) -> list[Goal]:
    """Leibniz: the terms alternate, and shrink to 0. The sum lies between 0 and the first term."""
    whole = _series(goal, series)
    inside, k = in_range(goal, whole)
    now, later, first = (term_at(whole, at) for at in (k, k + 1, whole.args[2]))
    between = whole >= make("min", first, 0), whole <= make("max", first, 0)
    return [
        inside.asking(make("and", now * later <= 0, make("abs", later) <= make("abs", now))),
        goal.asking(_vanishing(inside, make("abs", now), k)),
        goal.knowing(*convergence(whole), *between),
    ]


@rule("series_converges")
def converges(goal: Goal, series: str, power: str = "") -> list[Goal]:
    """The partial sums have a limit; or the terms have one, times a power above 1 of the index."""
    whole = _series(goal, series)
    wider, k = goal.introducing("k", INTEGER)
    p = goal.number(power) if power else None
    term = k**p * make("abs", term_at(whole, k)) if p else over(whole, whole.args[2], k)
    exists = as_it_grows(wider, "has_limit", term, k)
    return [
        goal.asking(make("and", *([p > 1] if p else []), exists)),
        goal.knowing(*convergence(whole)),
    ]


@rule("partial sums")
def partial_sums(goal: Goal, start: str, shifts: Sequence[int], error: str = "") -> list[Goal]:
    """A weak relation that is continuous in its series holds if it does for their partial sums.

    These end at n plus a shift each, for every n from the start. The error, a formula in n
    that tends to 0, is added to the left side.
    """
    claim, series = goal.claim, series_in(goal.claim)
    need(claim.op in ("=", "<=", ">=") and claim.args[0].type.is_scalar, "no weak relation")
    need(all(type(shift) is int for shift in shifts), "a shift is no whole number")
    wider, n = goal.introducing("n", INTEGER)
    ends = {_series(goal, str(each)): n + shift for each, shift in zip(series, shifts, strict=True)}

    def cut(part: Expr) -> Expr:
        if part in ends:
            return over(part, part.args[2], ends[part])
        if not series_in(part):
            return part
        natural = part.op == "pow" and part.args[1].value in range(100)
        need(natural or part.op in ("add", "mul", "abs", "max", "min"), f"{part} may jump")
        return make(part.op, *map(cut, part.args))

    left, right = map(cut, claim.args)
    conditions = convergence(*series)
    if error:
        small = wider.number(error)
        left, conditions = left + small, [*conditions, _vanishing(wider, small, n)]
    return [
        goal.asking(make("and", *conditions)),
        wider.supposing(n >= _whole(goal, start)).asking(make(claim.op, left, right)),
    ]


def series_in(*trees: Expr) -> list[Expr]:
    return [p for p in subtrees(*trees, inside=False) if p.op == "sum" and not is_finite(p)]
