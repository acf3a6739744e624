"""What the grammar reads from, and what it writes: a row of nodes, and plain text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from . import symbols as tex
from .bars import with_bars_paired
from .layout import Node, spelling
from .tokens import Token, Unreadable

END = Node("sign", "", Token(""))
_OPENING = {r"\frac", r"\binom", r"\sqrt", r"\infty", r"\nabla", r"\partial", r"\cases", "."}
_OPENING |= {r"\matrix", *tex.BIG_OPERATORS}


class Level(IntEnum):
    """How tightly a piece of plain text holds together."""

    SUM = 1
    QUOTIENT = 2
    PRODUCT = 3
    POWER = 4
    ATOM = 5


@dataclass(frozen=True)
class Term:
    text: str
    level: Level = Level.ATOM

    def __str__(self) -> str:
        return self.text

    def at(self, level: Level) -> str:
        return self.text if self.level >= level else f"({self.text})"

    @property
    def names(self) -> list[str]:
        return names_in(self.text)


def names_in(text: str) -> list[str]:
    """The names in plain text that are not called, in order; not the T of `^T`."""
    found = re.findall(r"(?<![\w.])(?!(?<=\^)T\b)[^\W\d]\w*\b(?!'*\()", text)
    return [name for name in dict.fromkeys(found) if name not in ("pi", "oo")]


def call(name: str, *arguments: object) -> Term:
    return Term(f"{name}({', '.join(map(str, arguments))})")


def times(factors: Sequence[Term]) -> Term:
    if len(factors) == 1:
        return factors[0]
    texts = [factors[0].at(Level.QUOTIENT), *(factor.at(Level.PRODUCT) for factor in factors[1:])]
    whole = factors[0].level != Level.QUOTIENT
    return Term("*".join(texts), Level.PRODUCT if whole else Level.QUOTIENT)


def over(top: Term, bottom: Term) -> Term:
    return Term(f"{top.at(Level.QUOTIENT)}/{bottom.at(Level.POWER)}", Level.QUOTIENT)


def raised(base: Term, exponent: Term) -> Term:
    return Term(f"{base.at(Level.ATOM)}^{exponent.at(Level.ATOM)}", Level.POWER)


def ambiguous(
    token: Token, first: object, second: object, remedy: str = "add brackets"
) -> Unreadable:
    return Unreadable(f"this is ambiguous: it reads as {first} or as {second}; {remedy}", token)


def within(nodes: Iterable[Node]) -> Iterator[Node]:
    """The nodes and all that they hold."""
    for node in nodes:
        yield node
        for part in node.parts:
            yield from within(part)


@dataclass
class Scripts:
    below: list[Node] | None = None
    above: list[Node] | None = None
    primes: int = 0
    above_first: bool = field(default=False, compare=False)


class Row:
    """Nodes to be read from left to right."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes, self.place = with_bars_paired(nodes), 0

    def __bool__(self) -> bool:
        return self.place < len(self.nodes)

    def peek(self, ahead: int = 0) -> Node:
        place = self.place + ahead
        return self.nodes[place] if 0 <= place < len(self.nodes) else END

    def take(self) -> Node:
        self.place += 1
        if (node := self.peek(-1)).kind == "fault":
            raise Unreadable(node.text, node.token)
        return node

    def rest(self) -> list[Node]:
        return self.nodes[self.place :]

    def put_back(self, nodes: Sequence[Node]) -> None:
        self.nodes[self.place : self.place] = nodes

    def at_operand(self) -> bool:
        return self.peek().kind != "sign" or self.peek().sign in _OPENING

    def term(self, start: int = 0) -> list[Node]:
        """The nodes from `start` ahead, up to the next plus or minus."""
        end = start
        while self.peek(end) is not END and self.peek(end).sign not in ("+", "-"):
            end += 1
        return self.nodes[self.place + start : self.place + end]

    def scripts(self) -> Scripts:
        found = Scripts()
        while (sign := self.peek().sign) in ("^", "_", "'"):
            node = self.take()
            if sign == "'":
                found.primes += 1
                continue
            inside, after = node.parts[0], self.peek()
            if (found.above if sign == "^" else found.below) is not None:
                raise Unreadable(f"there is a second {sign}; add braces", node.token)
            if inside and inside[0].font == "unbraced" and _continues_number(after):
                digit, more = inside[0].text, after.text
                readings = f"{sign}{{{digit}{more}}}", f"{sign}{{{digit}}} times {more}"
                raise ambiguous(node.token, *readings, "add braces")
            if (
                sign == "^"
                and spelling(inside) == "-"
                and _is_tight(after)
                and after.kind != "sign"
            ):
                readings = f"^{{-{after.text}}}", f"^{{-}} times {after.text}"
                raise ambiguous(node.token, *readings, "add braces")
            while sign == "^" and inside and inside[0].sign in (r"\prime", "'"):
                inside, found.primes = inside[1:], found.primes + 1
            if inside:
                found.above_first |= sign == "^" and found.below is None
                setattr(found, "above" if sign == "^" else "below", inside)
        return found


def _continues_number(node: Node) -> bool:
    return (node.kind == "digit" or node.sign == ".") and _is_tight(node)


def _is_tight(node: Node) -> bool:
    return not (node.token.spaced or node.apart)
