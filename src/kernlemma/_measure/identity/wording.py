"""Results in words: what was assumed, what the verdict rests on, and the witness."""

from contextlib import suppress
from dataclasses import replace

import sympy as sp
from flint import fmpq

from ..._base.errors import Inconclusive, Undecided, Undefined
from ..._base.formulas import evaluated, to_text
from ..._base.result import Result
from .numbers import ball
from .points import DEEPEST, Coordinate, Point, Values, at, formula
from .projection import is_algebraic
from .region import Region
from .search import Refutation
from .statement import Relation, Statement
from .trees import replaced, subtrees

_SHOWN_DIGITS = 15
_RESERVED = ("case", "step", "difference")  # a witness has other uses for these names


def proved(
    statement: Statement,
    argument: str,
    guards: tuple[Relation, ...] = (),
    bases: tuple[Relation, ...] = (),
) -> Result:
    exact = statement.goal.operator == "=" or is_algebraic(statement.goal.gap)
    left_out = tuple(f"{base} (the base of a power with a variable exponent)" for base in bases)
    return Result(
        verdict="proved",
        basis="exact" if exact else "enclosure",
        evidence=(f"It holds{_scope(statement)}: {argument}.",),
        conditions=_conditions(statement, guards) + left_out,
    )


def supported(statement: Statement, points: int, skipped: str | None) -> Result:
    evidence = [
        f"It holds at each of the {points} points tried, in Arb, but no proof was found."
        if statement.symbols
        else "Arb finds no difference between the sides, but no proof was found."
    ]
    if statement.symbols:
        evidence.append(
            "The points range in size from 1e-400 to 1e400 where the domain allows, and include "
            "the zeros and turning points of the formula's parts."
        )
    if statement.goal.operator == "=":
        evidence.append(f"The closest comparison used up to {DEEPEST} digits; an integral's, 60.")
    if skipped:
        evidence.append(f"Some points were skipped: {skipped}.")
    return Result(
        verdict="supported",
        basis="enclosure",
        evidence=tuple(evidence),
        conditions=_conditions(statement),
    )


def through_closed_forms(result: Result, statement: Statement, closed: Statement) -> Result:
    """Say what was taken from SymPy."""
    taken = [f"SymPy's closed forms make it {closed.goal}."]
    limits = [part for part in subtrees(*statement.gaps) if isinstance(part, sp.Limit)]
    if result.verdict == "proved" and any(limit.free_symbols for limit in limits):
        # The limit of x/(x + a - 17) at x = 0 comes out as 0, with no word of a = 17.
        caveat = "SymPy takes a limit for general values only, so some may be exceptions."
        return replace(
            result,
            verdict="supported",
            basis="enclosure",
            evidence=(*taken, "That is proved.", caveat),
        )
    return replace(result, evidence=(*result.evidence, *taken))


def undecided(statement: Statement, reason: str) -> Result:
    return Result(
        verdict="inconclusive",
        evidence=(f"Neither a proof nor a counterexample was found: {reason}.",),
        conditions=_conditions(statement),
    )


def refuted(statement: Statement, refutation: Refutation) -> Result:
    point, goal = refutation.point, refutation.goal
    place = {str(s): _coordinate(point.get(s, fmpq(1)), point) for s in statement.symbols}
    trees = {"left side": goal.left, "right side": goal.right, "difference": refutation.gap}
    values = {name: _value(tree, point) for name, tree in trees.items()}
    where = ", ".join(f"{name} = {value}" for name, value in place.items())
    exact = refutation.gap == 0 or is_algebraic(goal.gap)
    return Result(
        verdict="refuted",
        basis="exact" if exact else "enclosure",
        evidence=(
            f"It fails{' at ' if where else ''}{where}: the left side is {values['left side']} and "
            f"the right side is {values['right side']}, a difference of {values['difference']}.",
        ),
        conditions=_conditions(statement),
        witness={f"the symbol {n}" if n in _RESERVED else n: v for n, v in place.items()} | values,
    )


def _scope(statement: Statement) -> str:
    if not statement.symbols:
        return ""
    names = ", ".join(map(str, statement.symbols))
    if _conditions(statement):
        return f" for all {names} that meet the conditions"
    return f" for all real {names}"


def _conditions(statement: Statement, more: tuple[Relation, ...] = ()) -> tuple[str, ...]:
    """The assumptions, and whatever else the formulas need in order to be defined."""
    kept = list(statement.assumed)
    region = Region(kept)
    for guard in dict.fromkeys(statement.guards + more):
        if guard.gap.free_symbols and not region.implies(guard):
            kept.append(guard)
            region = Region(kept)
    whole = [f"{symbol} is an integer" for symbol in statement.symbols if symbol.is_integer]
    calls = set().union(*(gap.atoms(sp.gamma) for gap in statement.gaps))
    poles = [u for u in (call.args[0] for call in calls) if not region.implies(Relation(u, ">"))]
    no_poles = sorted(f"{to_text(u)} is not 0, -1, -2, ..." for u in poles if u.free_symbols)
    return tuple(dict.fromkeys([*whole, *map(str, kept), *no_poles]))


def _coordinate(value: Coordinate, point: Point) -> str:
    if not isinstance(value, sp.Expr):
        return str(value)
    with suppress(Inconclusive):
        while value.free_symbols:
            value = evaluated(replaced(value, {s: formula(point[s]) for s in value.free_symbols}))
    return to_text(value)


def _value(tree: sp.Expr, point: Point) -> str:
    """A short rational exactly, and otherwise a decimal whose digits are all right."""

    def text(values: Values, insist: bool = True) -> str:
        value = values(tree)
        if isinstance(value, fmpq) and value.height_bits() < 100:
            return str(value)
        if ball(value).rel_accuracy_bits() > 4 * _SHOWN_DIGITS:
            return ball(value).str(_SHOWN_DIGITS, radius=False)
        if insist:
            raise Undecided("too few digits are known")
        return ball(value).str(_SHOWN_DIGITS)

    try:
        return at(point, text, DEEPEST if point == {} or is_algebraic(tree) else 4000)
    except (Undecided, Undefined):
        return at(point, lambda values: text(values, False), DEEPEST)
