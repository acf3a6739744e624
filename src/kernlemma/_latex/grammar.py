r"""Formulas as authors write them, translated to the plain language by recursive descent.

Factors that stand side by side bind tighter than `\cdot` and `/`, and these tighter than `+`.
Where print has two readings and no convention, the formula is refused. Where it has a convention
that authors often break, such as how far a sum reaches, the reader follows the convention and notes
a `Doubt`; reading again with that doubt among the `flipped` gives the other meaning.
"""

import re
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from . import binders, calls, names, undeclared
from . import symbols as tex
from .context import Context
from .layout import Node, spelling, split
from .powers import TRANSPOSED, scripted
from .terms import (
    END,
    Level,
    Row,
    Term,
    ambiguous,
    call,
    over,
    raised,
    times,
    within,
)
from .tokens import Token, Unreadable

_ROUNDINGS = {r"\lfloor": "floor", r"\lceil": "ceil"}
_NORMS = {"": "", "2": "", "op": "", "1": "1", r"\infty": "oo"}
_NOT_READ = {
    r"\dots": r"dots are not read; write the pattern with \sum or \prod",
    r"\pm": r"\pm makes two claims; write each",
    r"\mid": "conditioning is not read",
    ",": "a comma stands where no list is read",
    "^": "a power has no base",
    "_": "a subscript stands where none is read",
    r"\array": "an array needs brackets around it",
    "$": "a $ stands inside the formula",
}


@dataclass(frozen=True)
class Doubt:
    """`even` if the two readings are about as likely; otherwise the first is the usual one."""

    token: Token
    even: bool
    remedy: str


class Reader:
    def __init__(
        self, context: Context, whole: Sequence[Node], flipped: Set[int] = frozenset()
    ) -> None:
        """`whole` is all of the formula, which shows what its letters are used for."""
        self.context, self.flipped = context, flipped
        self.doubts: list[Doubt] = []
        self.bound: list[str] = []
        self.whole = whole
        self.limits: list[str] = []  # that stand beside the claim
        self.sizes_identities = False
        self.hedge: Node | None = None
        self.bold: set[str] = set()
        self.arrays = 0  # how many open brackets, as of a norm, must hold arrays
        self.styles: dict[str, str] = {}
        self.lengths: dict[str, str] = {}  # of the vector that each bound name indexes

    @cached_property
    def quantities(self) -> set[str]:
        return undeclared.quantities(self.whole)

    @cached_property
    def uses_horizon(self) -> bool:
        """Whether the formula has a T somewhere but in `^T`."""
        nodes = list(within(self.whole))
        scripts = sum(n.sign == "^" and spelling(n.parts[0]).lstrip("-*") == "T" for n in nodes)
        return scripts < sum(n.text == "T" for n in nodes)

    @cached_property
    def has_exponential(self) -> bool:
        pairs = pairwise(within(self.whole))
        above = (spelling(b.parts[0]) for a, b in pairs if a.text == "e" and b.sign == "^")
        return any(not (each.isdigit() or each in ("*", *TRANSPOSED)) for each in above)

    @property
    def has_horizon(self) -> bool:
        return "T" in self.context.kinds or "T" in self.context.constrained or self.uses_horizon

    def matrices(self, left: Term, right: Term, token: Token) -> tuple[Term, Term]:
        """The sides of a Loewner relation. Between multiples of I, any size will do."""
        both = Term(f"{left} - ({right})")
        if not (self.context.rank(left) or self.context.rank(right)):
            undeclared.require_array(self, both, token.text, token, matrix=True)
        if (
            "I" in self.context.kinds
            or self.context.has_arrays(both)
            or re.search(r"(tr|det|fro|eye)\(", both.text)
        ):
            return left, right
        eye = f"eye({next(iter(self.context.lengths), 1)})"
        return Term(re.sub(r"\bI\b", eye, left.text)), Term(re.sub(r"\bI\b", eye, right.text))

    def prefers_other(self, token: Token, even: bool, remedy: str = "add brackets") -> bool:
        self.doubts.append(Doubt(token, even, remedy))
        return len(self.doubts) - 1 in self.flipped

    @contextmanager
    def binding(self, *bound: str) -> Iterator[None]:
        self.bound += bound
        try:
            yield
        finally:
            del self.bound[len(self.bound) - len(bound) :]

    def formula(self, nodes: Sequence[Node]) -> Term:
        row = Row(nodes)
        found = self.sum(row)
        if row:
            raise _unexpected(row.take())
        return found

    def sized(self, *parts: Sequence[Node]) -> list[Term]:
        """These formulas. `I_n` keeps its size where no other array shows it."""
        is_bare = not any(self._is_array(node) for part in parts for node in within(part))
        outer, self.sizes_identities = self.sizes_identities, is_bare
        found = [*map(self.formula, parts)]
        self.sizes_identities = outer
        return found

    def _is_array(self, node: Node) -> bool:
        return node.sign == r"\matrix" or node.text in self.context.array_letters

    def listed(self, nodes: Sequence[Node]) -> list[Term]:
        return [self.formula(piece) for piece in split(nodes, ",")]

    def relation(self, nodes: Sequence[Node]) -> str:
        """A chain of relations, or several joined by and, or and not."""
        for word, signs in (("or", (r"\lor",)), ("and", (r"\land", ","))):
            joined = [Node("sign", signs[0], n.token) if _says(n, word) else n for n in nodes]
            if len(pieces := split(joined, *signs)) > 1:
                texts = map(self.relation, pieces)
                return f" {word} ".join(f"({t})" if " or " in t else t for t in texts)
        if nodes and (nodes[0].sign == r"\neg" or _says(nodes[0], "not")):
            return f"not ({self.relation(nodes[1:])})"
        if len(nodes) == 1 and nodes[0].bracket in ("(", "[", r"\{"):
            return self.relation(nodes[0].parts[0])
        first, *sides = map(self.formula, split(nodes, *tex.RELATIONS))
        signs_between = [tex.RELATIONS[node.sign] for node in nodes if node.sign in tex.RELATIONS]
        if not sides:
            raise Unreadable(f"{first} is no relation", nodes[0].token)
        return " ".join(
            [first.text, *(f"{a} {b}" for a, b in zip(signs_between, sides, strict=True))]
        )

    def sum(self, row: Row) -> Term:
        found = self._signed(row)
        while row.peek().sign in ("+", "-"):
            sign = row.take().sign
            found = Term(f"{found} {sign} {self._signed(row).at(Level.QUOTIENT)}", Level.SUM)
        return found

    def _signed(self, row: Row) -> Term:
        negative = 0
        while row.peek().sign in ("+", "-"):
            negative += row.take().sign == "-"
        found = self.product(row)
        for _ in range(negative % 2 or min(negative, 2)):
            found = Term(f"-{found.at(Level.QUOTIENT)}", Level.SUM)
        return found

    def product(self, row: Row) -> Term:
        found = times(self.factors(row))
        while (sign := row.peek().sign) in (r"\cdot", r"\times", "*", "/", r"\odot"):
            token = row.take().token
            negative = row.peek().sign == "-" and bool(row.take())
            if sign == "/":
                binders.require_plain_reach(row)
            factors = self.factors(row)
            right = Term(f"-{times(factors).at(Level.QUOTIENT)}", Level.SUM) if negative else None
            right = right or times(factors)
            if sign == "/" and factors[1:]:
                other = times([over(found, factors[0]), *factors[1:]])
                raise ambiguous(token, over(found, right), other, r"write \frac")
            if sign == "/":
                found = over(found, right)
            elif sign == r"\odot":
                found = call("hadamard", found, right)
            elif sign == r"\cdot" and self.context.rank(found) == self.context.rank(right) == 1:
                found = call("dot", found, right)
            else:
                found = times([found, right])
        return found

    def factors(self, row: Row) -> list[Term]:
        """What stands side by side."""
        found = [self.factor(row)]
        while row.at_operand():
            before, token = found[-1], row.peek().token
            mixed = before.text.isdigit() and row.peek().sign == r"\frac"
            found.append(self.factor(row))
            if mixed and re.fullmatch(r"\d+/\d+", found[-1].text):
                readings = f"{before} + {found[-1]}", f"{before}*{found[-1]}"
                raise ambiguous(token, *readings, r"write + or \cdot")
            if before.text.endswith("^T") and self.context.rank(before):
                undeclared.require_declared_after_transpose(self, found[-1], token)
            elif before.text.endswith("^T") and not self.has_horizon:
                undeclared.require_declared_after_transpose(self, Term(before.text[:-2]), token)
            elif found[-1].text.isidentifier() and self.context.rank(before) == 2:
                undeclared.require_declared_capitals(self, found[-1], "follows a matrix", token)
        return found

    def factor(self, row: Row) -> Term:
        node = row.peek()
        if node.kind in ("letter", "word", "accent"):
            found = calls.applied(self, row) or names.named(self, row)
        elif node.sign in (*tex.BIG_OPERATORS, r"\nabla", r"\partial"):
            return binders.operator(self, row)
        elif node.sign == r"\frac" and (derivative := binders.derivative(self, row)):
            return derivative
        elif node.bracket == "[" and (value := binders.evaluated(self, row)):
            return value
        elif node.bracket == "[" and row.peek(1).parts and spelling(row.peek(1).parts[0]) == "+":
            found = scripted(self, self.formula(row.take().parts[0]), row.scripts(), node.token)
        elif node.text == "1" and node.font in ("bold", "bb"):
            found = calls.bold_one(self, row)
        elif node.bracket == r"\lVert":
            found = self._norm(row)
        else:
            found = scripted(self, self._atom(row), row.scripts(), node.token)
        if row.peek().sign == "!":
            row.take()
            if row.peek().sign == "!":
                raise Unreadable("a double factorial is not read", node.token)
            return scripted(self, call("factorial", found), row.scripts(), node.token)
        return found

    def _atom(self, row: Row) -> Term:
        if row.peek().kind == "digit" or row.peek().sign == ".":
            return _number(row)
        node = row.take()
        if node.bracket == r"\langle" and row.peek().sign == "_":
            row.place += spelling(row.peek().parts[0]) in ("F", "2")  # the usual product
        if node.kind == "group":
            return self._bracketed(node)
        if node.sign == r"\matrix":
            return self._matrix(node)
        if node.sign == r"\cases":
            return call("piecewise", *(calls.case(self, each) for each in node.parts))
        if node.sign not in (r"\frac", r"\binom", r"\sqrt", r"\infty"):
            raise _unexpected(node)
        parts = [self.formula(part) for part in node.parts]
        if node.sign == r"\sqrt":
            return self._root(*parts)
        if node.sign == r"\frac":
            return over(*parts)
        return call("binomial", *parts) if parts else Term("oo")

    def _root(self, value: Term, index: Term | None = None) -> Term:
        if index is None or index.text == "2":
            return call("sqrt", value)
        exponent = over(Term("1"), index)
        positive = "-" not in value.text and self.context.positive >= set(value.names)
        if index.text.isdigit() and int(index.text[-1]) % 2 and not positive:
            # An odd root has a value for negative numbers, which a fractional power has not.
            return times([call("sign", value), raised(call("abs", value), exponent)])
        return raised(value, exponent)

    def operands(self, group: Node, of_arrays: bool) -> list[Term]:
        if not of_arrays:
            return self.listed(group.parts[0])
        self.arrays += 1
        found = self.sized(*split(group.parts[0], ","))
        self.arrays -= 1
        return found

    def _bracketed(self, group: Node) -> Term:
        inside = self.operands(group, group.bracket == r"\langle")
        if group.bracket in ("[", r"\{") and re.fullmatch(r"\w+(\[\w+\])?", inside[0].text):
            cause = f"the brackets around {inside[0]} may mean an index, a set or a rounding"
            raise Unreadable(cause, group.token)
        if group.bracket == r"\langle" and len(inside) == 2:
            for each in inside:
                undeclared.require_array(self, each, "an inner product", group.token)
            return call("dot", *inside)
        if inside[1:] or group.bracket in (r"\langle", "(]", "[)"):
            raise Unreadable("these brackets hold a list, an interval or a mean", group.token)
        if group.bracket == r"\lvert":
            if self.context.rank(inside[0]) == 2:
                raise ambiguous(
                    group.token, call("det", *inside), call("norm", *inside), "say which"
                )
            return call("norm" if self.context.rank(inside[0]) else "abs", *inside)
        if group.bracket in _ROUNDINGS:
            return call(_ROUNDINGS[group.bracket], *inside)
        return inside[0] if inside[0].level > Level.PRODUCT else Term(inside[0].text, Level.SUM)

    def _matrix(self, table: Node) -> Term:
        rows = [[*map(self.formula, split(row, "&"))] for row in table.parts]
        if not rows or table.font not in ("(", "[", r"\lvert"):
            raise Unreadable("this array is not read", table.token)
        entries = Term(" + ".join(entry.text for row in rows for entry in row))
        undeclared.require_declared_capitals(self, entries, "may be a block", table.token)
        found = Term(f"[{', '.join('[' + ', '.join(map(str, row)) + ']' for row in rows)}]")
        return call("det", found) if table.font == r"\lvert" else found

    def _norm(self, row: Row) -> Term:
        group = row.take()
        (value, *more), scripts = self.operands(group, True), row.scripts()
        if more:
            raise Unreadable(_NOT_READ[","], group.token)
        kind, below, scripts.below = spelling(scripts.below or ()), scripts.below, None
        frobenius = kind in ("F", "Fro", "fro") and not self.context.rank(Term(kind))
        undeclared.require_array(self, value, "a norm", group.token, matrix=frobenius)
        if frobenius:
            found = call("fro", value)
        elif below is None or kind in _NORMS:
            found = call("norm", value, *filter(None, [_NORMS[kind]]))
        elif self.context.rank(weight := self.formula(below)) == 2:
            found = call("sqrt", times([raised(value, Term("T")), weight, value]))
            if spelling(scripts.above or ()) == "2":
                return Term(found.text.removeprefix("sqrt"))
        else:
            raise Unreadable(f"the norm with the subscript {kind} is not read", group.token)
        return scripted(self, found, scripts, group.token)


def _says(node: Node, word: str) -> bool:
    return node.kind == "prose" and node.text.strip() == word


def _number(row: Row) -> Term:
    before, first = row.peek(-1), row.peek()
    text = row.take().text
    while row.peek().kind == "digit" or (row.peek().sign == "." and "." not in text):
        thousands = row.peek().apart and [row.peek(i).kind == "digit" for i in range(4)]
        if (row.peek().apart or row.peek().token.spaced) and thousands != [True] * 3 + [False]:
            raise ambiguous(first.token, "one number", "a product", r"join them, or write \cdot")
        text += row.take().text
    if text == "." or row.peek().sign == ".":
        raise _unexpected(first)
    after = [row.peek(i) for i in range(3)]
    if re.match(r"[eE][-+]?\d", spelling(after)) and not any(n.token.spaced for n in after):
        raise ambiguous(first.token, "a power of ten", "a multiple of e", r"write \cdot 10^{k}")
    is_latin = before.kind == "letter" and before.token.text == before.text
    if is_latin and not (first.token.spaced or first.apart or after[0].sign == "^"):
        raise ambiguous(first.token, f"{before.text}_{text}", "a product", r"write _ or \cdot")
    last = before.parts[-1] if before.sign in (r"\frac", r"\sqrt", r"\binom") else []
    if last and last[0].font == "unbraced" and not (first.token.spaced or first.apart):
        raise ambiguous(first.token, "one number", "a product", "add braces")
    return Term(text)


def _unexpected(node: Node) -> Unreadable:
    if node is END:
        return Unreadable("an operand is missing")
    if node.kind == "prose":
        return Unreadable(f"the words {node.text!r} stand inside the formula", node.token)
    if node.sign in (*tex.BRACKETS, *tex.BRACKETS.values(), "}"):
        return Unreadable(f"the bracket {node.sign} has no partner", node.token)
    known = node.sign in {*tex.SYNONYMS.values(), *tex.OTHER_RELATIONS, *tex.OPERATIONS, *_NOT_READ}
    if node.sign[1:].isalpha() and not known:
        return Unreadable(f"the macro {node.sign} is unknown, or is not read", node.token)
    return Unreadable(_NOT_READ.get(node.sign, f"{node.text} is not read here"), node.token)
