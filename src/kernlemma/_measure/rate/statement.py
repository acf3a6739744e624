"""What a rate check is asked: the error, the bound, and how the limit may be approached.

A point is given by its depths: a parameter at depth u is 10^-u, or 10^u if it tends to infinity.
"""

import inspect
import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeVar

import flint
from flint import arb

from ..._base.errors import Inconclusive, InputError, Undecided, Undefined, unknown
from ..._expr import statement as language
from ..._expr.conditions import defined
from ..._expr.evaluator import Evaluator
from ..._expr.logic import SIGNS, conjuncts, gap, is_comparison
from ..._expr.printer import name_text
from ..._expr.syntax import NAME, spelling
from ..._expr.tree import INTEGER, Expr, subtrees, symbol
from ..._numbers.reals import Real, ball, midpoint
from ..._numbers.refine import refine

Point = tuple[Fraction, ...]
Value = TypeVar("Value")

_COUNTS = ("n", "N")
_USUALLY_FIRST = ("eps", "n", "N", "h")


@dataclass(frozen=True)
class Parameter:
    name: str
    grows: bool = False
    whole: bool = False
    cap: int | None = None
    asked: bool = True  # whether a limit names it

    def __str__(self) -> str:
        return name_text(self.name)

    def at(self, depth: Fraction) -> arb:
        """Its value, to the precision that is active."""
        if self.whole and depth < 10**4:
            return arb(_whole_number(depth))
        exponent = depth if self.grows else -depth
        return arb(10) ** (arb(exponent.numerator) / exponent.denominator)

    def snapped(self, depth: Fraction) -> Fraction:
        """The depth of the value that is really used."""
        if self.whole and depth < 12:
            return Fraction(math.log10(_whole_number(depth)))
        return depth


@lru_cache(maxsize=1024)
def _whole_number(depth: Fraction) -> int:
    with flint.ctx.workdps(int(abs(depth)) + 30):
        power = arb(10) ** (arb(depth.numerator) / depth.denominator)
        return max(1, int((power + 0.5).mid().floor().unique_fmpz()))


def enclosures(trees: Iterable[Expr], values: Mapping[str, arb]) -> list[arb]:
    """At the precision that is active. Where it gives a tree no value, the ball is nan."""
    at = Evaluator({name: _number(value) for name, value in values.items()})
    found = []
    for tree in trees:
        try:
            found.append(ball(at(tree)))
        except (Inconclusive, Undefined):
            found.append(arb.nan())
    return found


def _number(value: arb) -> flint.fmpq | Real:
    is_count = value.is_exact() and value.is_integer() and abs(value) < 1e300
    return midpoint(value) if is_count else Real(value)


@dataclass(frozen=True)
class Statement:
    error: Expr | Callable[..., Any]
    bound: Expr | None
    parameters: tuple[Parameter, ...]  # the free ones: one or two
    where: tuple[Expr, ...] = ()
    fixed: Mapping[str, Expr] = field(default_factory=dict)
    along: Mapping[str, Expr] = field(default_factory=dict)
    arguments: Mapping[str, inspect.Parameter] = field(default_factory=dict)
    wholes: frozenset[str] = frozenset()  # the symbols that a function takes as integers

    def values(self, point: Point, digits: int) -> dict[str, arb]:
        """Every symbol's value at a point."""
        with flint.ctx.workdps(digits):
            values = {p.name: p.at(u) for p, u in zip(self.parameters, point, strict=True)}
            for name, tree in {**self.fixed, **self.along}.items():
                (values[name],) = enclosures([tree], values)
                if name in self.counts and name in self.along and self.arguments:
                    values[name] = (values[name] + 0.5).mid().floor()
        return values

    @property
    def counts(self) -> frozenset[str]:
        """The symbols that are whole numbers, whether or not a function insists on `int`."""
        free = {parameter.name for parameter in self.parameters if parameter.whole}
        return self.wholes | free | {name for name in self.along if name in _COUNTS}

    def point(self, *depths: Fraction) -> Point:
        return tuple(p.snapped(depth) for p, depth in zip(self.parameters, depths, strict=True))

    def allows(self, point: Point) -> bool:
        """Whether the point meets the constraints. Sides that balls cannot tell apart are equal."""
        for parameter, depth in zip(self.parameters, point, strict=True):
            if depth <= 0 or (parameter.cap and depth > math.log10(parameter.cap) + 1e-12):
                return False
        if not self.where:
            return True
        fineness = max(u.denominator for u in point).bit_length() // 3
        signs: list[int | None] = []

        def settle() -> None:
            signs[:] = self.signs(self.values(point, flint.ctx.dps))
            if not all(signs):
                raise Undecided("the point is on an edge")

        with suppress(Undecided):
            refine(settle, 100 + fineness + 4 * min(int(max(point)), 500), 30 + fineness)
        return self.admits(signs)

    def signs(self, values: Mapping[str, arb]) -> list[int | None]:
        """Those of the differences between the constraints' sides."""
        gaps = enclosures(map(gap, self.where), values)
        return [(each > 0) - (each < 0) if each.is_finite() else None for each in gaps]

    def admits(self, signs: Sequence[int | None]) -> bool:
        return all(s in SIGNS[relation.op] for s, relation in zip(signs, self.where, strict=True))

    def equations(self) -> list[str]:
        return [
            f"{name_text(name)} = {tree}" for name, tree in {**self.along, **self.fixed}.items()
        ]

    def conditions(self) -> tuple[str, ...]:
        limits = [
            f"{p} -> {'oo' if p.grows else '0'} through "
            + ("whole numbers" if p.whole else "positive values")
            for p in self.parameters
        ]
        return (*limits, *self.equations(), *map(str, self.where))


def formula(text: str, let: Sequence[str] = (), relation: bool = False) -> Expr:
    tree = language.read(language.Source(text, tuple(let)), False, relation).goal
    if not relation and not tree.type.is_scalar:
        raise InputError(f"{text!r} is not a formula for a number")
    return tree


def read(
    error: str | Callable[..., Any],
    bound: str | None,
    *,
    where: Sequence[str] = (),
    along: Sequence[str] = (),
    limit: Sequence[str] = (),
    fixed: Sequence[str] = (),
    cap: Any = None,
    whole: Collection[str] = (),
) -> Statement:
    """Check the arguments of `rate`, and work out which symbols are free and where they tend."""
    limits = _limits(limit)
    # `e` is Euler's number in e^x, unless a limit or a constant's equation names it.
    named = "e" in limits or any(re.search(r"\be\s*=", text) for text in (*fixed, *along))
    let = ["e: real"] * named
    subject = formula(error, let) if isinstance(error, str) else error
    size = None if bound is None else formula(bound, let)
    relations = _relations(where, let)
    constants = _equations(_relations(fixed, let), "fixed")
    for name, tree in constants.items():
        _require_a_number(name, tree)
    ties = [r for r in relations if r.op == "=" and r.args[0].op != "mod"]
    path = _equations([*_relations(along, let), *ties], "along")
    relations = [r for r in relations if r not in ties]

    trees = [*relations, *path.values(), *([] if size is None else [size])]
    mentioned = {*constants, *path, *limits}.union(*(tree.free for tree in trees))
    driving = set().union(*(tree.free for tree in path.values()))
    arguments = {}
    if isinstance(subject, Expr):
        trees.append(subject)
        known = (driving | subject.free | (set() if size is None else size.free)) or set(limits)
        known |= {name for r in relations for name in r.free if name in constants}
        names = sorted(known, key=lambda name: (name not in _USUALLY_FIRST, name))
    else:
        arguments = _arguments(subject, mentioned)
        used = set().union(*(tree.free for tree in trees))
        names = [*arguments, *sorted((used & set(constants) | driving) - set(arguments))]
    for stranger in sorted(mentioned - set(names)):
        raise unknown("symbol", stranger, names)
    for twice in sorted(set(constants) & {*path, *limits}):
        raise InputError(f"{twice} is fixed, so it cannot also vary")
    for name, tree in path.items():
        if tree.free & set(path):
            raise InputError(f"the path must give {name} in terms of the other parameter")

    if cap is not None and (isinstance(cap, bool) or not 16 <= _rational(cap, "cap") < 10**100):
        raise InputError("cap must be at least 16 and below 1e100")
    declared = {name for name, a in arguments.items() if a.annotation in (int, "int")} | {*whole}
    declared |= {n for tree in trees for n in tree.free if symbol(n, INTEGER) in subtrees(tree)}
    most = None if cap is None else int(_rational(cap, "cap"))
    parameters = tuple(
        _parameter(name, limits, name in declared, most)
        for name in names
        if name not in constants and name not in path
    )
    if not parameters:
        raise InputError("nothing tends to a limit: a rate needs one or two free parameters")
    if len(parameters) > 2:
        raise InputError(
            f"a rate has one or two free parameters, not {', '.join(map(str, parameters))}: "
            'fix the others, or give `check` the order "ERROR = O(BOUND)"'
        )
    if cap is not None and not any(p.grows for p in parameters):
        raise InputError("cap is for a parameter that tends to oo, and there is none")
    wholes = frozenset(declared | {p.name for p in parameters if p.cap})
    return Statement(
        subject, size, parameters, tuple(relations), constants, path, arguments, wholes
    )


def _parameter(name: str, limits: Mapping[str, bool], declared: bool, cap: int | None) -> Parameter:
    if name not in limits and (declared or name in _COUNTS):
        raise InputError(f'say where {name} tends, as in --limit "{name} -> oo", or fix it')
    if not limits.get(name):
        if declared:
            raise InputError(f"{name} is an integer, so it cannot tend to 0")
        return Parameter(name, asked=name in limits)
    return Parameter(name, True, declared or cap is not None or name in _COUNTS, cap)


def _arguments(function: Callable[..., Any], mentioned: set[str]) -> dict[str, inspect.Parameter]:
    """The function's parameters by symbol. One with a default keeps it, unless it is mentioned."""
    try:
        each = inspect.signature(function).parameters.values()
    except ValueError:
        raise InputError("the function's parameters have no names: wrap it in a lambda") from None
    named = {
        spelling(a.name.rstrip("_") or a.name): a
        for a in each
        if a.kind not in (a.VAR_POSITIONAL, a.VAR_KEYWORD)
    }
    return {name: a for name, a in named.items() if a.default is a.empty or name in mentioned}


def listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Sequence) and not isinstance(value, str) else [value]


def _relations(texts: Sequence[str], let: Sequence[str]) -> list[Expr]:
    found = [r for text in language.pieces(texts) for r in conjuncts(formula(text, let, True))]
    for other in (r for r in found if not is_comparison(r)):
        raise InputError(f"{other} is not a relation such as 'lam <= eps'")
    return found


def _equations(relations: Sequence[Expr], option: str) -> dict[str, Expr]:
    pairs = []
    for relation in relations:
        if relation.op != "=":
            raise InputError(f"{option} takes equations, not {relation}")
        name, tree = relation.args if relation.args[0].name else relation.args[::-1]
        if not name.name:
            raise InputError(f"{relation} needs a symbol alone on one side")
        pairs.append((name.name, tree))
    return _once(pairs, option)


def _once(pairs: Iterable[tuple[str, Value]], option: str) -> dict[str, Value]:
    given: dict[str, Value] = {}
    for name, value in pairs:
        if given.setdefault(name, value) != value:
            raise InputError(f"{option} gives {name} two different values")
    return given


def _require_a_number(name: str, tree: Expr) -> None:
    if tree.free:
        raise InputError(f"{name} must be fixed at a number, not at {tree}")
    with suppress(Inconclusive):
        if not refine(lambda: all(map(Evaluator({}), defined(tree)))):
            raise Undefined(f"{tree} has no real value")


def _limits(texts: Sequence[str]) -> dict[str, bool]:
    """For each symbol that is named, whether it tends to infinity."""
    pairs = []
    for name, end, side in language.arrows(texts):
        if end not in ("0", "oo") or side == "<" or not re.fullmatch(NAME, name):
            raise InputError(
                "a limit reads 'h -> 0' or 'n -> oo': for another, give `check` an order"
            )
        pairs.append((spelling(name), end == "oo"))
    return _once(pairs, "limit")


def _rational(value: Any, option: str) -> Fraction:
    from ..._rkhs.formulas import exact  # It loads SymPy, which text alone does not need.

    number = exact(value)
    if not isinstance(number, Fraction):
        raise InputError(f"{option} must be rational, not {value}")
    return number


def positive_numbers(values: Any, option: str) -> list[Fraction]:
    numbers = [_rational(value, option) for value in listed(values)]
    if not numbers or min(numbers) <= 0:
        raise InputError(f"{option} must be a list of positive numbers")
    return numbers
