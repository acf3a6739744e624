"""The verdict on `LEFT = RIGHT + O(BOUND)`, in words."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise

from flint import arb, fmpq

from .._base.budget import within
from .._base.errors import Inconclusive, InputError, Undecided
from .._base.result import Result, Verdict
from .._expr.arithmetic import INFINITY, ZERO, infinite
from .._expr.calculus import FUNCTION
from .._expr.evaluator import Evaluator
from .._expr.statement import Statement, read
from .._expr.tree import INTEGER, Expr, substitute
from .._numbers.reals import ball
from .._numbers.refine import refine
from .._procedures.series.expansion import Expansion, explore
from .._procedures.series.limits import approaching
from .._procedures.series.orders import Order
from .._procedures.series.regimes import Regime, variables
from .._prove.orders import Outcome, Search
from .._prove.prover import searching
from .._search.paths import Path
from .._search.readable import readable, size_of
from . import wording
from .verdict import DECIDERS, certified

_EXPANSION = "An expansion with a bounded remainder shows it"
_WORK_FOR_WORDS, _WORK_FOR_A_REPAIR = 100_000, 300_000


def decide(statement: Statement) -> Result | None:
    if statement.goal.op != "big_o":
        return None
    with searching():
        search = Search(statement)
        result = concluded(search, search.outcome())
        if result.verdict == "refuted":
            result = replace(result, repair=within(_WORK_FOR_A_REPAIR, lambda: _repair(search)))
    return replace(result, conditions=(*_limits(statement), *wording.conditions_of(statement)))


DECIDERS.append(decide)


def _limits(statement: Statement) -> Iterator[str]:
    yield from (f"{statement.symbols[name]} -> {end}" for name, end in statement.limits.items())
    if statement.uniform:
        yield f"uniformly in {', '.join(statement.uniform)}"


def concluded(search: Search, outcome: Outcome) -> Result:
    statement = search.statement
    if outcome.proof is None:
        return wording.undecided(statement, outcome.reason)
    verdict: Verdict = "refuted" if outcome.path else "proved"
    certificate, trusts = certified(statement, verdict, outcome.proof)
    result = partial(Result, verdict=verdict, basis="exact", certificate=certificate, trusts=trusts)
    if outcome.path:
        witness = _witness(search, outcome.path)
        values = [f"{name} = {text}" for name, text in witness.items() if name in statement.symbols]
        place = f"With {', '.join(values)}, along" if values else "Along"
        headline = f"{place} {witness['path']}, error/bound {witness['ratio']}."
        evidence = headline, f"{_EXPANSION}."
        return result(evidence=evidence, witness=witness)
    fixed = [name for name in statement.symbols if name not in search.order.moving]
    headline = "error/bound stays bounded"
    headline += f", by a constant that may depend on {', '.join(fixed)}." if fixed else "."
    reason = f"{_EXPANSION}."
    if "constant" in outcome.proof:
        reason = f"Near the limit it is at most {outcome.proof['constant']}."
    elif "majorant" in outcome.proof:
        reason = f"Near the limit, the error is at most {outcome.proof['majorant']} in size."
    elif outcome.regimes > 1:
        reason = f"{_EXPANSION} in each of the {outcome.regimes} regimes near the limit."
    return result(evidence=(headline, reason))


def leader(order: Order, path: Path) -> Expr | None:
    """The path's parameter as a symbol that has a limit, or as the inverse of one."""
    t = path.parameter
    for name in order.limits:
        if path.values[name] in (t, 1 / t):
            x = order.moving[name]
            return None if t.type == INTEGER != x.type else x if path.values[name] == t else 1 / x
    return None


def _witness(search: Search, path: Path) -> dict[str, str]:
    order, t = search.order, path.parameter
    led = leader(order, path)
    names = {t.name: led} if led else {}
    others = [name for name in order.moving if not led or name not in led.free]
    label = ", ".join(f"{name} = {readable(path.values[name], [t], names)}" for name in others)
    if led is None:
        label += f", as {t} -> oo" + " through whole numbers" * (t.type == INTEGER)
    elif not others:
        label = next(_limits(search.statement))
    witness = {"path": label}
    for name, x in search.statement.symbols.items():
        if name not in order.moving and name not in ("path", "ratio") and name in path.values:
            witness[name] = _value_text(x, path.values[name])
    error, bound = (substitute(side, path.values) for side in (order.error, order.bound))
    growth = within(_WORK_FOR_WORDS, lambda: _growth(search, error, bound, t, names))
    witness["ratio"] = growth or "tends to infinity"
    return witness | (within(_WORK_FOR_WORDS, lambda: _ratios(error / bound, t, led)) or {})


def _value_text(x: Expr, value: Expr) -> str:
    if value.op != "lambda":
        return str(value)
    variables = []
    while value.op == "lambda":
        value, variable = value.args
        variables.append(variable)
    listed = ", ".join(map(str, variables))
    return f"{f'({listed})' if x.type == FUNCTION and variables[1:] else listed} -> {value}"


def _growth(
    search: Search, error: Expr, bound: Expr, t: Expr, names: dict[str, Expr]
) -> str | None:
    def growth(at: Expansion) -> str:
        if not at(bound):
            return "is infinite: the bound is 0"
        ratio = at.lead(at(error))[0] / at.lead(at(bound))[0]
        if len(at.scale.regime.values) > 1 and ratio.degrees is None:  # in one residue of t
            return "tends to infinity"
        large = variables(ratio.tree, "large")
        shown = dict.fromkeys((x.name for x in large), names.get(t.name, t))
        return f"grows like {readable(ratio.tree, large, shown)}"

    start = approaching(Regime({t.name: t}), t, INFINITY)
    _, found = next(explore(start, search.holds, growth))
    return found if isinstance(found, str) else None


def _ratios(ratio: Expr, t: Expr, led: Expr | None) -> dict[str, str]:
    """Arb's values at three points, from the first depth at which the growth shows."""

    def size(digits: int) -> arb:
        value = abs(ball(Evaluator({t.name: fmpq(10) ** digits})(ratio)))
        if value.rel_accuracy_bits() < 20:
            raise Undecided("too few digits are known")
        return value

    name, side = (led.args[0], -1) if led and led.args else (led or t, 1)
    for step in (1, 2, 10, 100, 1000):
        with suppress(Inconclusive, InputError, ZeroDivisionError):
            sizes = {k: refine(partial(size, k), 8000) for k in (step, 2 * step, 3 * step)}
            if all(1.1 * a < b < arb(10) ** 10**6 for a, b in pairwise(sizes.values())):
                return {
                    f"at {name} = 1e{side * k}": value.str(3, radius=False)
                    for k, value in sizes.items()
                }
    return {}


def _repair(search: Search) -> str | None:
    """The size of the error's largest terms, as the bound."""
    statement, order = search.statement, search.order

    def size(at: Expansion) -> Expr | None:
        if not all(infinite(end) or end == ZERO for end in order.limits.values()):
            return None
        error = at(order.error)
        sizes = at.leaders(error) if len(order.moving) == 1 else at.bound(error).rest
        if not error.terms:
            at.sign(error)  # which asks for a longer series
        return size_of(sizes, at.scale.regime)

    _, bound = next(explore(order.regimes()[:1], search.holds, size))
    if not isinstance(bound, Expr) or not bound.free <= statement.symbols.keys():
        return None
    if order.regimes()[1:] and bound.op not in ("symbol", "pow", "number"):
        return None  # On its other side, this may have no real value.
    goal = f"{statement.source.statement.strip().rpartition('O(')[0]}O({bound})"
    with suppress(Inconclusive, InputError):
        mended = Search(read(replace(statement.source, statement=goal), typed=False))
        if proof := mended.proof():
            certified(mended.statement, "proved", proof)
            return f"change it to {goal}"
    return None
