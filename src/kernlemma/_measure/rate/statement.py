"""What a rate check is asked: the error, the bound, and how the limit may be approached.

A point is given by its depths: a parameter at depth u is 10^-u, or 10^u if it tends to infinity.
"""

import inspect
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import flint
import sympy as sp
from flint import arb
from sympy.core.relational import Relational

from ..._base.arithmetic import Balls
from ..._base.errors import InputError, unknown
from ..._base.evaluator import Program
from ..._base.formulas import exact, expression, parse, parse_relations, symbol, to_text

Point = tuple[Fraction, ...]

_COUNTS = ("n", "N")
_USUALLY_FIRST = ("eps", "n", "N", "h")


@dataclass(frozen=True)
class Parameter:
    symbol: sp.Symbol
    grows: bool = False
    whole: bool = False
    cap: int | None = None
    asked: bool = True  # whether a limit names it

    def __str__(self) -> str:
        return str(self.symbol)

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


@dataclass(frozen=True)
class Statement:
    error: sp.Expr | Callable[..., Any]
    bound: sp.Expr | None
    parameters: tuple[Parameter, ...]  # the free ones: one or two
    where: tuple[Relational, ...] = ()
    fixed: Mapping[sp.Symbol, sp.Expr] = field(default_factory=dict)
    along: Mapping[sp.Symbol, sp.Expr] = field(default_factory=dict)
    arguments: Mapping[sp.Symbol, inspect.Parameter] = field(default_factory=dict)
    wholes: frozenset[sp.Symbol] = frozenset()  # the symbols that a function takes as integers

    def values(self, point: Point, balls: Balls) -> dict[sp.Symbol, arb]:
        """Every symbol's value at a point."""
        with balls.active():
            values = {p.symbol: p.at(u) for p, u in zip(self.parameters, point, strict=True)}
            for name, program in self._dependents:
                values[name] = program(balls, values)[0]
                if name in self.counts and name in self.along and self.arguments:
                    values[name] = (values[name] + 0.5).mid().floor()
        return values

    @property
    def counts(self) -> frozenset[sp.Symbol]:
        """The symbols that are whole numbers, whether or not a function insists on `int`."""
        free = {parameter.symbol for parameter in self.parameters if parameter.whole}
        return self.wholes | free | {name for name in self.along if str(name) in _COUNTS}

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
        for digits in (30 + fineness, 100 + fineness + 4 * min(int(max(point)), 500)):
            balls = Balls(digits)
            gaps = self._gaps(balls, self.values(point, balls))
            signs = [(gap > 0) - (gap < 0) if gap.is_finite() else None for gap in gaps]
            if all(signs):
                break
        return all(
            sign is not None and bool(relation.func(sign, 0))
            for sign, relation in zip(signs, self.where, strict=True)
        )

    @cached_property
    def _dependents(self) -> list[tuple[sp.Symbol, Program]]:
        return [(name, Program([tree])) for name, tree in {**self.fixed, **self.along}.items()]

    @cached_property
    def _gaps(self) -> Program:
        return Program(
            [sp.Add(r.lhs, sp.Mul(-1, r.rhs, evaluate=False), evaluate=False) for r in self.where]
        )

    def conditions(self) -> tuple[str, ...]:
        limits = [
            f"{p} -> {'oo' if p.grows else '0'} through "
            + ("whole numbers" if p.whole else "positive values")
            for p in self.parameters
        ]
        given = [f"{name} = {to_text(tree)}" for name, tree in {**self.along, **self.fixed}.items()]
        return (*limits, *given, *map(to_text, self.where))


def read(
    error: Any, bound: Any, *, where: Any, along: Any, limit: Any, fixed: Any, cap: Any
) -> Statement:
    """Check the arguments of `rate`, and work out which symbols are free and where they tend."""
    given = [item for item in (error, bound, *_items(where)) if isinstance(item, sp.Basic)]
    originals = {original for item in given for original in item.free_symbols}
    if isinstance(error, sp.Basic) or not callable(error):
        error = _formula(error)
    bound = None if bound is None else _formula(bound)
    relations = _relations(where)
    constants = {name: _constant(name, value) for name, value in _equations(fixed, "fixed").items()}
    path = _equations([*_items(along), *(r for r in relations if r.rel_op == "==")], "along")
    relations = [r for r in relations if r.rel_op != "=="]
    limits = _limits(limit)

    trees = [*relations, *path.values(), *([] if bound is None else [bound])]
    mentioned = {*constants, *path, *limits}.union(*(tree.free_symbols for tree in trees))
    arguments = {}
    if isinstance(error, sp.Expr):
        known = error.free_symbols | (set() if bound is None else bound.free_symbols)
        known = known.union(*(tree.free_symbols for tree in path.values())) or set(limits)
        known |= {name for r in relations for name in r.free_symbols if name in constants}
        names = sorted(known, key=lambda s: (str(s) not in _USUALLY_FIRST, str(s)))
    else:
        arguments = _arguments(error, mentioned)
        used = set().union(*(tree.free_symbols for tree in trees))
        driving = set().union(*(tree.free_symbols for tree in path.values()))
        names = [*arguments, *sorted((used & set(constants) | driving) - set(arguments), key=str)]
    for stranger in sorted(mentioned - set(names), key=str):
        raise unknown("symbol", str(stranger), map(str, names))
    for twice in sorted(set(constants) & {*path, *limits}, key=str):
        raise InputError(f"{twice} is fixed, so it cannot also vary")
    for name, tree in path.items():
        if tree.free_symbols & set(path):
            raise InputError(f"the path must give {name} in terms of the other parameter")

    if cap is not None and (isinstance(cap, bool) or not 16 <= _number(cap, "cap") < 10**100):
        raise InputError("cap must be at least 16 and below 1e100")
    declared = {name for name, a in arguments.items() if a.annotation in (int, "int")}
    declared |= {symbol(str(original)) for original in originals if original.is_integer}
    for original in sorted(originals, key=str):
        if original.is_nonpositive and symbol(str(original)) not in {*constants, *path}:
            raise InputError(f"the parameters of a rate are positive, but {original} is not")
    parameters = tuple(
        _parameter(name, limits, name in declared, None if cap is None else int(exact(cap)))
        for name in names
        if name not in constants and name not in path
    )
    if not parameters:
        raise InputError("nothing tends to a limit: a rate needs one or two free parameters")
    if len(parameters) > 2:
        listed = ", ".join(map(str, parameters))
        raise InputError(f"a rate has one or two free parameters, not {listed}: fix the others")
    if cap is not None and not any(p.grows for p in parameters):
        raise InputError("cap is for a parameter that tends to oo, and there is none")
    wholes = frozenset(declared | {p.symbol for p in parameters if p.cap})
    return Statement(error, bound, parameters, tuple(relations), constants, path, arguments, wholes)


def _parameter(
    name: sp.Symbol, limits: Mapping[sp.Symbol, bool], declared: bool, cap: int | None
) -> Parameter:
    if name not in limits and (declared or str(name) in _COUNTS):
        raise InputError(f'say where {name} tends, as in the limit "{name} -> oo", or fix it')
    if not limits.get(name):
        if declared:
            raise InputError(f"{name} is an integer, so it cannot tend to 0")
        return Parameter(name, asked=name in limits)
    whole = declared or cap is not None or str(name) in _COUNTS
    return Parameter(name, grows=True, whole=whole, cap=cap)


def _arguments(
    function: Callable[..., Any], mentioned: set[sp.Symbol]
) -> dict[sp.Symbol, inspect.Parameter]:
    """The function's parameters by symbol. One with a default keeps it, unless it is mentioned."""
    try:
        listed = inspect.signature(function).parameters.values()
    except ValueError:
        raise InputError("the function's parameters have no names: wrap it in a lambda") from None
    named = {
        symbol(a.name.rstrip("_") or a.name): a
        for a in listed
        if a.kind not in (a.VAR_POSITIONAL, a.VAR_KEYWORD)
    }
    return {name: a for name, a in named.items() if a.default is a.empty or name in mentioned}


def _formula(value: Any) -> sp.Expr:
    tree = _respelled(expression(value))
    Program([tree])  # refuses what cannot be evaluated
    return tree


def _respelled(tree: Any) -> Any:
    """The tree in the parser's symbols, whatever assumptions the caller's symbols carry."""
    changed = {s: symbol(str(s)) for s in tree.free_symbols if s != symbol(str(s))}
    with sp.evaluate(False):
        return tree.xreplace(changed)


def _items(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Sequence) and not isinstance(value, str) else [value]


def _relations(value: Any) -> list[Relational]:
    relations = []
    for item in _items(value):
        if isinstance(item, str):
            relations += parse_relations(item)
        elif isinstance(item, sp.And):
            relations += _relations(item.args)
        elif isinstance(item, Relational):
            sides = _formula(item.lhs), _formula(item.rhs)
            relations.append(item.func(*sides, evaluate=False))
        elif item is not sp.true:
            raise InputError(f"{item!r} is not a relation such as 'lam <= eps'")
    return relations


def _equations(value: Any, option: str) -> dict[sp.Symbol, sp.Expr]:
    pairs: list[tuple[sp.Expr, sp.Expr]] = []
    for item in _items(value):
        if isinstance(item, Mapping):
            pairs += [(_formula(name), _formula(tree)) for name, tree in item.items()]
            continue
        for relation in _relations(item):
            if relation.rel_op != "==":
                raise InputError(f"{option} takes equations, not {to_text(relation)}")
            pairs.append(relation.args if relation.lhs.is_Symbol else relation.args[::-1])
    for name, tree in pairs:
        if not name.is_Symbol:
            raise InputError(f"{to_text(tree)} = {to_text(name)} needs a symbol alone on one side")
    return _once(pairs, option)


def _once(pairs: Iterable[tuple[sp.Symbol, Any]], option: str) -> dict[sp.Symbol, Any]:
    given: dict[sp.Symbol, Any] = {}
    for name, value in pairs:
        if given.setdefault(name, value) != value:
            raise InputError(f"{option} gives {name} two different values")
    return given


def _constant(name: sp.Symbol, tree: sp.Expr) -> sp.Expr:
    if tree.free_symbols:
        raise InputError(f"{name} must be fixed at a number, not at {to_text(tree)}")
    exact(tree)  # refuses what has no real value
    return tree


def _limits(value: Any) -> dict[sp.Symbol, bool]:
    """For each symbol that is named, whether it tends to infinity."""
    pairs = []
    for item in _items(value):
        if isinstance(item, Mapping):
            item = ", ".join(f"{name} -> {target}" for name, target in item.items())
        for text in re.split(r",|\band\b", str(item)):
            name, *targets = (side.strip() for side in re.split(r"[-−–]>|→", text))
            target = targets[0].strip("+⁺").lower() if len(targets) == 1 else None
            if target not in ("0", "oo", "∞", "inf", "infinity") or not parse(name).is_Symbol:
                raise InputError(f"a limit reads 'h -> 0' or 'n -> oo', not {text.strip()!r}")
            pairs.append((parse(name), target != "0"))
    return _once(pairs, "limit")


def _number(value: Any, option: str) -> Fraction:
    number = exact(value)
    if not isinstance(number, Fraction):
        raise InputError(f"{option} must be rational, not {value}")
    return number


def positive_numbers(values: Any, option: str) -> list[Fraction]:
    numbers = [_number(value, option) for value in _items(values)]
    if not numbers or min(numbers) <= 0:
        raise InputError(f"{option} must be a list of positive numbers")
    return numbers
