"""A statement, read from its text: declarations, facts, a goal, and the limits of an order."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, product

from .._base.errors import InputError
from .arithmetic import infinite
from .conditions import defined, required
from .logic import conjuncts
from .probability import LAW_FACTS, implied
from .reader import Definition, Scope, wanted_whole, well_formed
from .recurrences import Recurrence, recurrences
from .sequences import apart, refuse_a_bad_start, refuse_a_stray_index
from .syntax import NAME, Node, parse, spelling
from .traps import constants, refuse_an_undeclared_transpose, refuse_means_of_numbers, sided
from .tree import INTEGER, Expr, Type, subtrees, symbol

_NAMES = rf"(?:{NAME}|`[^`]+`)(?:\s*,\s*(?:{NAME}|`[^`]+`))*"
_TYPED = re.compile(rf"\s*({_NAMES})\s*([:~∼])(?!=)(.*)", re.DOTALL)
_ARROW = re.compile(r"(.+?)\s*(?:[-−–]>|→)\s*(.+?)(?:\^?([-+⁺⁻]))?", re.DOTALL)
_SHAPED = ("vector", "matrix", "symmetric", "psd", "pd", "diagonal", "orthogonal", "projection")
_IS_WHOLE = re.compile(rf"\s*({_NAMES})\s+(?:is\s+(?:an?\s+)?)?(?:integer|whole)\s*")


@dataclass(frozen=True)
class Source:
    """A statement as text, which is what a certificate holds."""

    statement: str
    let: tuple[str, ...] = ()
    assume: tuple[str, ...] = ()
    limit: tuple[str, ...] = ()
    uniform: tuple[str, ...] = ()


@dataclass(frozen=True)
class Statement:
    """The goal holds wherever the facts do and every formula is defined."""

    source: Source
    symbols: Mapping[str, Expr]  # the free ones, declared or not
    declared: tuple[Expr, ...]  # the facts that declarations imply
    assumed: tuple[Expr, ...]
    goal: Expr
    recurrences: Mapping[str, Recurrence] = field(default_factory=dict)
    limits: Mapping[str, Expr] = field(default_factory=dict)  # where each moving symbol tends
    uniform: tuple[str, ...] = ()

    @property
    def hypotheses(self) -> tuple[Expr, ...]:
        """The facts and the domain, each after what it needs in order to be defined."""
        facts = (
            c for f in self.declared + self.assumed for c in (*defined(f), *required(f), *apart(f))
        )
        return tuple(dict.fromkeys([*facts, *defined(self.goal)]))


def pieces(texts: Sequence[str]) -> list[str]:
    """Several declarations or facts may share a line, with `;` between them."""
    found = (piece for text in texts for piece in re.findall(r"(?:`[^`]*`|[^;])+", text))
    return [piece.strip() for piece in found if piece.strip()]


def arrows(texts: Sequence[str]) -> list[tuple[str, str, str]]:
    """What tends where, and the sign between the two if a side is given, as in `h -> 0+`."""
    found = []
    for text in (piece for each in texts for piece in re.split(r"[,;]|\band\b", each)):
        if not (arrow := _ARROW.fullmatch(text.strip())):
            raise InputError(f"a limit reads 'h -> 0' or 'n -> oo', not {text.strip()!r}")
        end = re.sub(r"(?i)\binf(inity)?\b|∞", "oo", arrow[2]).removeprefix("+")
        side = "" if not arrow[3] or "oo" in end else ">" if arrow[3] in "+⁺" else "<"
        found.append((arrow[1], end, side))
    return found


def read(source: Source, typed: bool = True, formula: bool = True) -> Statement:
    """Without `formula`, the goal may be a term. Without `typed`, the limits on size are wider."""
    limits = arrows(source.limit)
    facts = [*pieces(source.assume), *(f"{x} {side} {end}" for x, end, side in limits if side)]
    whole = [f"{found[1]}: integer" for fact in facts if (found := _IS_WHOLE.fullmatch(fact))]
    syntax = _Syntax(
        goal=parse(source.statement, typed, relation=formula),
        facts=[parse(f, typed, relation=True) for f in facts if not _IS_WHOLE.fullmatch(f)],
        limits=[parse(f"{x} -> {end}", typed) for x, end, _ in limits],
    )
    for text in [*pieces(source.let), *whole]:
        syntax.declare(text, typed)
    syntax = _with_sized_noise(syntax, source, formula)
    # An undeclared name is whole if it stands for a size, an index or a bound of a sum.
    wanted = syntax.statement(source, {}, formula)[1]
    statement = syntax.statement(source, dict.fromkeys(wanted, INTEGER), formula)[0]
    for each in (*statement.declared, *statement.assumed, statement.goal):
        well_formed(each)
    _check_orders(statement)
    refuse_means_of_numbers(statement.goal, list(statement.symbols.values()))
    for each in (*statement.assumed, statement.goal):
        refuse_a_bad_start(each)
    refuse_a_stray_index(statement.assumed, [statement.goal, *statement.declared])
    return statement


@dataclass
class _Syntax:
    goal: Node
    facts: list[Node]
    limits: list[Node]
    types: dict[str, Node] = field(default_factory=dict)
    also: list[tuple[str, Node]] = field(default_factory=list)  # a second type for a number
    definitions: dict[str, Definition] = field(default_factory=dict)
    rules: list[Node] = field(default_factory=list)  # of recurrences

    def declare(self, text: str, typed: bool) -> None:
        if found := _TYPED.fullmatch(text):
            type = parse(re.sub(r"(?i)positive\s+integer", "positive_integer", found[3]), typed)
            for name in re.findall(rf"`[^`]+`|{NAME}", found[1]):
                if self.types.get(spelling(name), type) != type:
                    self.also.append((spelling(name), type))
                elif spelling(name) not in self.types:
                    self.types[self._new(spelling(name))] = type
            return
        equation = parse(text.replace(":=", "="), typed)
        left, body = equation.parts if equation.text == "=" else (equation, equation)
        head, *args = left.parts if left.kind in ("call", "index") else (left,)
        names = tuple(arg.text for arg in args if arg.kind == "name")
        is_function = len(set(names)) == len(args)
        if equation.text != "=" or head.kind != "name" or not (is_function or left.kind == "index"):
            raise InputError(
                f'{text!r} is not a declaration such as "x: positive" or "y = x^2"; '
                "a fact goes in --assume"
            )
        if left.kind == "index":
            self.rules.append(equation)
        else:
            self.definitions[self._new(head.text)] = Definition(names if left.parts else None, body)

    def _new(self, name: str) -> str:
        if name in self.types or name in self.definitions:
            raise InputError(f"{name} is declared twice")
        if name in ("pi", "oo"):
            raise InputError(f"{name} is a constant, and cannot be declared")
        return name

    def statement(
        self, source: Source, undeclared: dict[str, Type], formula: bool
    ) -> tuple[Statement, set[str]]:
        """The statement, and the names in it that stand for whole numbers."""
        bodies = [definition.body for definition in self.definitions.values()]
        used = [self.goal, *bodies, *self.rules, *self.types.values()]
        named = {*self.types, *self.definitions}.union(*map(Node.names, self.limits))
        parameters = (definition.parameters or () for definition in self.definitions.values())
        refuse_an_undeclared_transpose(
            [self.goal, *bodies], named.union(*map(Node.names, self.facts), *parameters)
        )
        symbols: dict[str, Expr] = {}
        definitions = constants(used, self.facts, named) | self.definitions
        scope = Scope(symbols, definitions, undeclared=undeclared)
        declared = list(self._declared(scope, symbols))
        rules = recurrences(self.rules, scope, symbols)
        declared += [fact for rule in rules.values() for fact in rule.facts]
        scope = replace(scope, behind=_behind(declared, rules))
        assumed = [part for fact in self.facts for part in conjuncts(scope.formula(fact))]
        declared += implied(symbols, declared, assumed, rules)
        goal = scope.formula(self.goal) if formula else scope(self.goal)
        goal = sided(goal, [*declared, *assumed])
        limits = dict(_limit(node, scope) for node in self.limits)
        if len(limits) < len(self.limits):
            raise InputError("a symbol is given two limits")
        trees = [*symbols.values(), goal, *declared, *assumed, *limits, *limits.values()]
        sizes = [size for s in symbols.values() for size in (s.type.entry or s.type).shape]
        free = frozenset().union(*(tree.free for tree in trees))
        for part in subtrees(*trees, *sizes):
            if part.name in free and part.name not in symbols and part.name != "?":
                symbols[part.name] = scope(Node("name", part.name))
        statement = Statement(
            source,
            symbols,
            tuple(dict.fromkeys([*(size >= 1 for size in sizes if size.free), *declared])),
            tuple(dict.fromkeys(assumed)),
            goal,
            rules,
            {moving.name: end for moving, end in limits.items()},
            tuple(spelling(name) for text in source.uniform for name in re.findall(NAME, text)),
        )
        return statement, wanted_whole(*trees)

    def _declared(self, scope: Scope, symbols: dict[str, Expr]) -> Iterator[Expr]:
        """Fill in the symbols, each after those that its type names, and give their facts."""
        waiting = dict(self.types)
        while waiting:
            ready = [n for n, type in waiting.items() if not self._uses(type) & waiting.keys()]
            if not ready:
                raise InputError(f"the type of {next(iter(waiting))} depends on itself")
            for name in ready:
                declarations = [scope.declaration(waiting.pop(name))]
                declarations += [scope.declaration(type) for n, type in self.also if n == name]
                types = {type for type, _ in declarations}
                if len(types) > 1 and not all(t.is_scalar and not t.random for t in types):
                    raise InputError(f"{name} is declared twice")
                symbols[name] = symbol(name, INTEGER if INTEGER in types else types.pop())
                yield from (fact for _, facts in declarations for fact in facts(symbols[name]))

    def _uses(self, node: Node) -> set[str]:
        """The names in a type's arguments, and in the definitions behind them."""
        names = node.names() if node.kind == "call" else set()
        for _ in self.definitions:
            names = names.union(
                *(d.body.names() for n, d in self.definitions.items() if n in names)
            )
        return names


def _with_sized_noise(syntax: _Syntax, source: Source, formula: bool) -> _Syntax:
    """The I in normal(0, I) has the one declared size with which the formulas fit together."""
    identity, zero = Node("name", "I"), Node("number", "0")

    def sized(node: Node, size: Node) -> Node:
        if node == identity:
            return Node("call", "", (Node("name", "eye"), size))
        return node._replace(parts=tuple(sized(part, size) for part in node.parts))

    types = syntax.types
    calls = [(name, n) for name, type in types.items() for n in type.walk() if n.kind == "call"]
    open_ = [name for name, n in calls if n.parts[1:2] == (zero,) and identity in n.walk()]
    sizes = [p for _, n in calls if n.parts[0].text in _SHAPED for p in n.parts[1:]]
    fitting = []
    for choice in islice(product(dict.fromkeys(sizes), repeat=len(open_)), 16 * bool(open_)):
        chosen = {name: sized(types[name], size) for name, size in zip(open_, choice, strict=True)}
        with suppress(InputError):
            (other := replace(syntax, types=types | chosen)).statement(source, {}, formula)
            fitting.append(other)
    return fitting[0] if len(fitting) == 1 else syntax


def _behind(declared: Sequence[Expr], rules: Mapping[str, Recurrence]) -> dict[str, frozenset[str]]:
    """All the names that a symbol's law or recurrence depends on."""
    found = {fact.args[0].name: fact.free for fact in declared if fact.op in LAW_FACTS}
    found |= {n: frozenset().union(*(f.free for f in rule.facts)) for n, rule in rules.items()}
    for _ in rules:
        found = {n: own.union(*(found.get(each, ()) for each in own)) for n, own in found.items()}
    return {name: own - found.keys() for name, own in found.items()}


def _limit(node: Node, scope: Scope) -> tuple[Expr, Expr]:
    if node.kind != "->" or scope(node.parts[0]).op != "symbol":
        raise InputError('a limit is written as in --limit "n -> oo" or --limit "h -> 0"')
    moving, end = map(scope, node.parts)
    if not (moving.type.is_scalar and end.type.is_scalar) or moving.name in end.free:
        raise InputError(f"{moving} cannot tend to {end}")
    return moving, end if infinite(end) else well_formed(end)


def _check_orders(statement: Statement) -> None:
    parts = subtrees(statement.goal, *statement.assumed)
    if any(part.op == "big_o" and part != statement.goal for part in parts):
        raise InputError("an order must be the whole statement: LEFT = RIGHT + O(BOUND)")
    if statement.goal.op == "big_o" and not statement.limits:
        name = min(statement.goal.args[2].free or statement.goal.free, default="n")
        end = "oo" if name in ("n", "m", "k", "N", "T") else "0"
        raise InputError(f'an order needs to know what moves: add, say, --limit "{name} -> {end}"')
    is_plain = statement.goal.type.kind == "truth" and statement.goal.op != "big_o"
    if is_plain and (statement.limits or statement.uniform):
        raise InputError("--limit and --uniform go with an order: LEFT = RIGHT + O(BOUND)")
    for name in statement.uniform:
        if name not in statement.symbols or name in statement.limits:
            raise InputError(f"--uniform {name} must name a symbol that has no limit")
