"""Recurrences: how they are read, and their terms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import TYPE_CHECKING

from .._base.errors import InputError
from .._numbers.reals import Unevaluable
from .evaluator import Evaluator, Kind, Point, Value
from .logic import implies
from .sequences import FOLDS, MOST_TERMS, sequence_entry
from .shapes import matrix
from .tree import (
    DECLARATIONS,
    INTEGER,
    REAL,
    Expr,
    Type,
    described,
    make,
    substitute,
    subtrees,
    symbol,
)

if TYPE_CHECKING:
    from .reader import Scope
    from .syntax import Node


@dataclass(frozen=True)
class Recurrence:
    """`sequence[variable] = step` from the index `first` on. Earlier terms are given, or free."""

    sequence: Expr
    initial: Mapping[int, Expr]
    variable: Expr
    step: Expr | None
    first: int

    @property
    def facts(self) -> list[Expr]:
        found = [make("=", sequence_entry(self.sequence, i), v) for i, v in self.initial.items()]
        if self.step:
            t = self.variable
            rule = make("=", sequence_entry(self.sequence, t), self.step)
            found.append(make("forall", implies([t >= self.first], rule), t))
        return found


def unrolled(rules: Sequence[Recurrence], point: Point, kind: Kind = "exact") -> Evaluator:
    """The evaluator in which these sequences follow their recurrences."""
    values = dict(point)
    at = Evaluator(values, kind)

    def terms(rule: Recurrence) -> Value:
        later: list[Value] = []

        def term(i: int) -> Value:
            if i in rule.initial:
                return at(rule.initial[i])
            if i < rule.first or rule.step is None or i > MOST_TERMS:
                raise Unevaluable(f"{rule.sequence}[{i}] has no value here")
            while (t := rule.first + len(later)) <= i:
                later.append(at.at(rule.variable, at.number(t))(rule.step))
            return later[i - rule.first]

        return term

    values.update({rule.sequence.name: terms(rule) for rule in rules})
    return at


def recurrences(
    rules: "Sequence[Node]", scope: "Scope", symbols: dict[str, Expr]
) -> dict[str, Recurrence]:
    """Read equations such as m[0] = 0 and m[t+1] = ..., and declare their sequences.

    One that is not declared has numbers as its terms, or else the first shape that fits.
    """
    names = list(dict.fromkeys(rule.parts[0].parts[0].text for rule in rules))
    new = [name for name in names if name not in symbols]
    shapes = dict.fromkeys([(), *((s.type.entry or s.type).shape for s in symbols.values())])
    errors = []
    for chosen in islice(product(shapes, repeat=len(new)), 200):
        for name, shape in zip(new, chosen, strict=True):
            symbols[name] = symbol(name, Type("sequence", entry=matrix(*shape) if shape else REAL))
        try:
            return _read_all(names, rules, scope, symbols)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _read_all(
    names: Sequence[str], rules: "Sequence[Node]", scope: "Scope", symbols: dict[str, Expr]
) -> dict[str, Recurrence]:
    found = {}
    for name in names:
        own = [rule for rule in rules if rule.parts[0].parts[0].text == name]
        found[name] = _read(symbols[name], own, scope)
        type = symbols[name].type
        if any(fact.type.random for fact in found[name].facts) and not type.random:
            symbols[name] = symbol(name, DECLARATIONS["random"]((type, lambda _: []))[0])
            return _read_all(names, rules, scope, symbols)
    _refuse_a_circle(found)
    return found


def _read(sequence: Expr, rules: "Sequence[Node]", scope: "Scope") -> Recurrence:
    name, initial, step, t, first = sequence.name, {}, None, symbol("t", INTEGER), 0
    if not sequence.type.entry:
        raise InputError(f"{name} has a recurrence, so it cannot be {described(sequence.type)}")
    for rule in rules:
        left, right = rule.parts
        variables = sorted(left.parts[-1].names())
        if not variables:
            place = scope(left).args[1].value
            if place is None or place < 0 or place.q > 1:
                raise InputError(f"{name} has no term {scope(left)}: indices are 0, 1, 2, ...")
            if int(place) in initial:
                raise InputError(f"{scope(left)} is given twice")
            initial[int(place)] = make("=", scope(left), scope(right)).args[1]
            continue
        equation, t = scope.bound(rule, rule.__class__("name", variables[0]), INTEGER)
        shift = _shift(equation.args[0].args[1], t)
        if step or shift is None:
            raise InputError(f"{name} needs one rule, such as {name}[t+1] = ..., in one index")
        step = substitute(equation.args[1], {t.name: t - shift})
        back = [_shift(part.args[1], t) for part in subtrees(step) if part.op == "index"]
        first = max([shift, 0, *(-each for each in back if each is not None)])
    return Recurrence(sequence, initial, t, step, max([first, *(i + 1 for i in initial)]))


def _shift(index: Expr, t: Expr) -> int | None:
    """The whole number c, if the index is t + c."""
    parts = index.args if index.op == "add" else (index,)
    numbers = [int(part.value) for part in parts if part.type == INTEGER and part.value is not None]
    return sum(numbers) if t in parts and len(numbers) == len(parts) - 1 else None


def _refuse_a_circle(rules: Mapping[str, Recurrence]) -> None:
    """A term that needs itself or a later one may not exist, and then anything would follow."""
    ahead: dict[tuple[str, str], int] = {}  # how far one sequence looks ahead into another
    for name, rule in rules.items():
        for other, shift in _uses(rule.step, rule.variable, {}) if rule.step else ():
            ahead[name, other] = max(shift, ahead.get((name, other), shift))
    for middle, name, other in product(rules, repeat=3):
        if (name, middle) in ahead and (middle, other) in ahead:
            shift = ahead[name, middle] + ahead[middle, other]
            ahead[name, other] = max(shift, ahead.get((name, other), shift))
    for name in (name for name in rules if ahead.get((name, name), -1) >= 0):
        raise InputError(
            f"a term of {name} is defined by itself or by a later one: "
            f'for an implicit rule, write --let "{name}: sequence" --assume "forall t: ..."'
        )


def _uses(expr: Expr, t: Expr, last: Mapping[str, Expr]) -> Iterator[tuple[str, int]]:
    """Each sequence in it, with the shift of its index; in a sum, at the last term."""
    if expr.op == "index" and (shift := _shift(substitute(expr.args[1], last), t)) is not None:
        yield expr.args[0].name, shift
    if expr.op in FOLDS and expr.args[1] != t:
        last = {**last, expr.args[1].name: substitute(expr.args[3], last)}
    for arg in expr.args:
        yield from _uses(arg, t, last)
