"""The one grammar, parsed by recursive descent into untyped nodes. Nothing is run as code.

    formula  = "forall" names ["in" sum] ":" formula | either ["->" formula]
    either   = both {"or" both}          both    = chain {"and" chain}
    chain    = "not" chain | sum {RELATION sum}
    sum      = product {SIGN product}    product = signed {("*" | "/") signed}
    signed   = SIGN signed | postfix ["^" signed | SUPERSCRIPT]
    postfix  = atom {"(" list ")" | "[" list "]" | "'" | "!"}
    atom     = NUMBER | NAME | "(" list ")" | "[" list "]" | "|" sum "|" | "√" postfix

A name in backticks may hold any other characters.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

from flint import fmpq, fmpz

from .._base.errors import InputError
from .arithmetic import MAX_DIGITS, too_large

MAX_LENGTH, MAX_NESTING = 2000, 40  # of what is typed
# Certificates, and statements that come from SymPy, are longer.
MAX_WRITTEN_LENGTH, MAX_WRITTEN_NESTING = 3_000_000, 70

NAME = r"[A-Za-z][A-Za-z0-9_₀-₉]*|[Α-Ωα-ωϵϕµ][0-9₀-₉]*(?:_[A-Za-z0-9]+)?|∞"
_TOKEN = re.compile(
    rf"""(?P<name>{NAME}|`[^`]+`)
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    |(?P<superscript>[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+)
    |(?P<sign>\*\*|->|[<>=!]=|[^\s\u200b])""",
    re.VERBOSE,
)
_SAME = {
    **{"−": "-", "–": "-", "÷": "/", "**": "^", "==": "=", "≠": "!=", "→": "->", "⟹": "->"},
    **dict.fromkeys("×·⋅∗", "*"),
    **dict.fromkeys("≤⩽⪯≼", "<="),
    **dict.fromkeys("≥⩾⪰≽", ">="),
    **{"≺": "<", "≻": ">", "ᵀ": "'", "′": "'"},
}
_RELATIONS = ("=", "!=", "<", "<=", ">", ">=")
_SPELLINGS = {"epsilon": "eps", "lambda": "lam", "lamda": "lam", "∞": "oo"}


class Node(NamedTuple):
    kind: str
    text: str = ""
    parts: tuple["Node", ...] = ()

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def names(self) -> set[str]:
        """The names that are used, other than those that are called."""
        parts = self.parts[1:] if self.kind == "call" else self.parts
        return {self.text} if self.kind == "name" else set().union(*map(Node.names, parts))


def spelling(name: str) -> str:
    """The one spelling of a name, such as lam for lambda or λ."""
    if name.startswith("`"):
        return name[1:-1]
    name = unicodedata.normalize("NFKC", name)
    first, rest = name[0], name[1:]
    if unicodedata.name(first).startswith("GREEK"):
        letter = unicodedata.name(first).split()[-1].replace("LAMDA", "LAMBDA")
        first = letter.lower() if first.islower() else letter.title()
    return _SPELLINGS.get(first + rest, first + rest)


def decimal(text: str) -> fmpq:
    digits, _, exponent = text.lower().replace("−", "-").partition("e")
    if len(exponent) > 9 or abs(int(exponent or 0)) + len(digits) * bool(exponent) > MAX_DIGITS:
        raise too_large()
    whole, _, places = digits.partition(".")
    size = fmpq(10) ** (int(exponent or 0) - len(places))
    return (-1 if "-" in whole else 1) * fmpz(whole.lstrip("+-") + places) * size


def refuse_a_long(text: str, length: int = MAX_LENGTH) -> None:
    if len(text) > length:
        raise InputError(f"the formula has {len(text)} characters; the limit is {length}")


def parse(text: str, typed: bool = True, relation: bool = False) -> Node:
    """A formula or a term. With `relation`, commas join several relations."""
    refuse_a_long(text, MAX_LENGTH if typed else MAX_WRITTEN_LENGTH)
    if not text.strip():
        raise InputError("the formula is empty")
    parser = _Parser(text, MAX_NESTING if typed else MAX_WRITTEN_NESTING)
    found = parser.relations() if relation else parser.formula()
    parser.expect("")
    is_term = found.kind in ("name", "number", "sum", "product", "^", "negative", "bars")
    if relation and is_term and found.text not in ("true", "false"):
        raise parser.error("a relation such as '=' or '<=' is missing")
    return found


class _Parser:
    def __init__(self, text: str, nesting: int) -> None:
        self.text, self.nesting, self.depth, self.place = text, nesting, 0, 0
        found = [(m.lastgroup, _SAME.get(m[0], m[0]), m.start()) for m in _TOKEN.finditer(text)]
        self.tokens = [*found, ("end", "", len(text)), ("end", "", len(text))]

    def take(self, *wanted: str) -> str | None:
        word = self.tokens[self.place][1]
        if word not in wanted:
            return None
        self.place += bool(word)
        return word

    def expect(self, wanted: str) -> None:
        if self.take(wanted) is None:
            raise self.error()

    def error(self, problem: str = "") -> InputError:
        kind, word, at = self.tokens[self.place]
        text = self.text
        if kind == "end" and not problem:
            problem = (
                "a ')' is missing" if text.count("(") > text.count(")") else "it ends too soon"
            )
        elif not problem:
            problem = (
                f"unexpected {word if kind != 'sign' else text[at : at + len(word)].strip()!r}"
            )
            if (kind in ("name", "number") or word == "(") and re.search(r"[\w)]\s*$", text[:at]):
                problem += " (a product needs a '*')"
        place = " ".join(f"{text[max(0, at - 30) : at]}▸{text[at : at + 20]}".split())
        return InputError(f"syntax error at column {at + 1}, {problem}: {place}")

    def keyword(self, word: str) -> bool:
        """Whether a word is a keyword here, and not the variable of that name."""
        kind, after, _ = self.tokens[self.place + 1]
        return (kind in ("name", "number") or after in ("(", "|")) and bool(self.take(word))

    def nested(self, rule: Callable[[], Node]) -> Node:
        self.depth += 1
        if self.depth > self.nesting:
            raise InputError(f"the formula is nested deeper than the limit of {self.nesting}")
        found = rule()
        self.depth -= 1
        return found

    def joined(self, kind: str, rule: Callable[[], Node], word: str) -> Node:
        parts = [rule()]
        while self.take(word):
            parts.append(rule())
        return Node(kind, "", tuple(parts)) if parts[1:] else parts[0]

    def relations(self) -> Node:
        return self.joined("and", lambda: self.formula(self.relations), ",")

    def formula(self, body: Callable[[], Node] | None = None) -> Node:
        if self.keyword("forall") or self.take("∀"):
            names = self.joined("tuple", self.atom, ",")
            type = [self.sum()] if self.take("in") else []
            self.expect(":")
            inner = self.nested(body or self.formula)
            for name in reversed(names.parts or [names]):
                inner = Node("forall", "", (inner, name, *type))
            return inner
        premise = self.joined("or", lambda: self.joined("and", self.chain, "and"), "or")
        return Node("->", "", (premise, self.nested(self.formula))) if self.take("->") else premise

    def chain(self) -> Node:
        if self.keyword("not"):
            return Node("not", "", (self.nested(self.chain),))
        left, links = self.sum(), []
        while sign := self.take(*_RELATIONS):
            links.append(Node("relation", sign, (left, left := self.sum())))
        return Node("and", "", tuple(links)) if links[1:] else links[0] if links else left

    def sum(self) -> Node:
        terms = [self.product()]
        while sign := self.take("+", "-"):
            terms.append(self.product() if sign == "+" else Node("negative", "", (self.product(),)))
        return Node("sum", "", tuple(terms)) if terms[1:] else terms[0]

    def product(self) -> Node:
        factors = [self.signed()]
        while sign := self.take("*", "/"):
            factors.append(self.signed() if sign == "*" else Node("divisor", "", (self.signed(),)))
        return Node("product", "", tuple(factors)) if factors[1:] else factors[0]

    def signed(self) -> Node:
        if sign := self.take("+", "-"):
            inner = self.nested(self.signed)
            return inner if sign == "+" else Node("negative", "", (inner,))
        base = self.postfix()
        kind, word, _ = self.tokens[self.place]
        if kind == "superscript":
            self.place += 1
            return Node("^", "", (base, Node("number", unicodedata.normalize("NFKC", word))))
        return Node("^", "", (base, self.nested(self.signed))) if self.take("^") else base

    def postfix(self) -> Node:
        found = self.atom()
        for _ in range(self.nesting):
            head = found.parts[0].text if found.kind == "call" else ""
            if (found.kind in ("name", "'") or head == "derived") and self.take("("):
                found = Node("call", "", (found, *self.listed(")")))
            elif found.kind != "number" and self.take("["):
                found = Node("index", "", (found, *self.listed("]")))
            elif sign := self.take("'", "!"):
                found = Node(sign, "", (found,))
            else:
                break
        return found

    def listed(self, closing: str) -> tuple[Node, ...]:
        parts = []
        if self.tokens[self.place][1] != closing:
            parts.append(self.nested(self.formula))
            while self.take(","):
                parts.append(self.nested(self.formula))
        self.expect(closing)
        return tuple(parts)

    def atom(self) -> Node:
        kind, word, _ = self.tokens[self.place]
        if kind in ("name", "number"):
            self.place += 1
            return Node(kind, spelling(word) if kind == "name" else word)
        if self.take("("):
            parts = self.listed(")")
            return parts[0] if len(parts) == 1 else Node("tuple", "", parts)
        if self.take("["):
            return Node("list", "", self.listed("]"))
        if self.take("|"):
            inner = self.nested(self.sum)
            self.expect("|")
            return Node("bars", "", (inner,))
        if self.take("√"):
            return Node("call", "", (Node("name", "sqrt"), self.nested(self.postfix)))
        raise self.error()


def split_at_relations(text: str) -> list[tuple[list[str], list[str]]]:
    """For each chain between commas, the texts of its terms and the signs between them."""
    chains: list[tuple[list[str], list[str]]] = [([], [])]
    depth = start = 0
    for token in _TOKEN.finditer(text):
        word = _SAME.get(token[0], token[0])
        depth += (word in ("(", "[")) - (word in (")", "]"))
        if not depth and word in (*_RELATIONS, ",", "and"):
            chains[-1][0].append(text[start : token.start()].strip())
            start = token.end()
            chains[-1][1].append(word) if word in _RELATIONS else chains.append(([], []))
    chains[-1][0].append(text[start:].strip())
    return chains
