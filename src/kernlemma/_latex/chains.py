r"""A display's rows and columns as chains of relations, with the conditions written beside them.

A row continues the one above if it starts with a relation or an operation, or if that one ends
with one. A remark such as `\text{by Jensen}` is dropped. Words that may restrict the claim become
its conditions if they can be read. Otherwise they are a hedge, under which a proof still stands but
a refutation does not.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from . import symbols as tex
from .layout import GAPS, Node, arranged, ends_operand, fault, spelling, split
from .terms import within
from .tokens import Token

_BREAKS = (*GAPS, ",", ".", ";")
_SIGNS = {*tex.RELATIONS, *tex.OTHER_RELATIONS}
_DOUBT = "it is unclear whether this continues the formula before it"
_JOINING = {"and", "so", "hence", "thus", "then", "therefore", "similarly", "likewise", "while"}
_JOINING |= {"i", "e", "that", "is", "also", "consequently", "whence"}
_REASONS = {"by", "since", "because", "using", "from", "via", "see", "due", "use", "cf"}
_CONDITIONAL = {"for", "if", "when", "whenever", "provided", "where", "with", "given", "assuming"}
FILLERS = _CONDITIONAL | {"all", "any", "every", "each", "that", "and", "real", "as"}
_HEDGES = re.compile(
    r"\b(if|iff|when|whenever|provided|assuming|unless|only|otherwise|mod|large|small|false|wrong"
    r"|up to|with \w* ?probability|w\.?h?\.?p|eventually|asymptotically|approximately"
    r"|in (law|distribution|probability|expectation))\b"
)


@dataclass
class Chain:
    """`sides[0] signs[0] sides[1] ...`"""

    sides: list[list[Node]] = field(default_factory=lambda: [[]])
    signs: list[Node] = field(default_factory=list)
    conditions: list[Node] = field(default_factory=list)
    hedges: dict[int, Node] = field(default_factory=dict)  # dropped words, by their step from 1
    connective: Node | None = None  # the implication sign that leads to it
    loose: bool = False  # whether nothing but a gap parts it from the chain before

    def add(self, node: Node) -> None:
        if node.sign not in _SIGNS:
            self.sides[-1].append(node)
        elif self.sides[-1] or not self.signs or self.signs[-1].text != node.text:
            self.signs.append(node)
            self.sides.append([])

    def __bool__(self) -> bool:
        return bool(self.signs or self.sides[0])


def chains(tokens: Sequence[Token], environment: str = "") -> list[Chain]:
    nodes = arranged(tokens)
    end = _prefix(nodes)
    found = _Splitter(environment).split(nodes[end:])
    for chain in found if end else ():
        chain.conditions += nodes[: end - 1]
    return found


def _prefix(nodes: Sequence[Node]) -> int:
    r"""How many nodes spell `\forall x, y > 0:` or the like, before the claim."""
    if not nodes or nodes[0].kind != "prose" or words(nodes[0])[:1] != ["for"]:
        return 0
    row = list(takewhile(lambda node: node.sign not in ("&", "\\\\"), nodes))
    ends = [i for i, node in enumerate(row[:-1]) if node.sign in (":", r"\quad") and i > 1]
    ends = ends or [i for i, node in enumerate(row) if node.sign == ","][-1:]
    return ends[0] + 1 if ends else 0


def nodes_of(found: Iterable[Chain]) -> list[Node]:
    return [node for chain in found for side in chain.sides for node in side]


def words(node: Node) -> list[str]:
    return re.findall(r"(?<![\\A-Za-z])[A-Za-z]+", node.text.lower())


class _Splitter:
    def __init__(self, environment: str) -> None:
        self.found = [Chain()]
        self.one_formula, self.gathered = environment == "multline", environment == "gather"
        self.columns = False  # whether the row above held several chains side by side

    def split(self, nodes: list[Node]) -> list[Chain]:
        gap: list[Node] = []
        for row in split(nodes, "\\\\"):
            gap += [Node("sign", "\\\\", row[0].token)] if row else []
            gap = self._row(row, gap)
        found = [chain for chain in self.found if chain]
        for before, chain in pairwise(found):
            if chain.loose and not chain.signs:  # It may be a further factor.
                before.add(fault(_DOUBT, chain.sides[0][0].token))
        return found

    def _row(self, row: list[Node], gap: list[Node]) -> list[Node]:
        place, count = 0, len(self.found)
        while place < len(row):
            node, chain = row[place], self.found[-1]
            place += 1
            if node.sign in _BREAKS and not _is_in_number(row, place - 1):
                gap.append(node)
                continue
            complete = bool(chain.sides[-1]) and ends_operand(chain.sides[-1][-1])
            rest = row[place - 1 :] if gap or node.kind == "prose" else []
            if complete and gap and chain.signs and node.kind == "word" and _ends_row(rest):
                rest[0] = node = Node("prose", node.text, node.token)
            if node.kind == "prose" or (complete and gap and _is_aside(rest)):
                place += self._aside(rest, bool(gap)) - 1
                gap.append(Node("sign", r"\quad", node.token))
                continue
            if complete and gap and chain.signs and _is_range(rest, gap) and not _is_bare(chain):
                self._restrict(rest)
                break
            if node.sign in tex.CONNECTIVES:
                self.found.append(Chain(connective=node))
            else:
                if gap and chain:
                    self._bridge(gap, rest, complete)
                self.found[-1].add(node)
            gap = []
        self.columns = sum(bool(chain.signs) for chain in self.found[count:]) > 1
        return gap

    def _bridge(self, gap: list[Node], rest: list[Node], complete: bool) -> None:
        """Decide whether what follows a gap continues the chain or starts another."""
        chain, node, signs = self.found[-1], rest[0], [each.sign for each in gap]
        new_row, punctuated = "\\\\" in signs, not set(signs) <= set(GAPS)
        doubt = fault(_DOUBT, node.token)
        if not complete:
            if chain.sides[-1] and node.sign == chain.sides[-1][-1].sign:
                chain.sides[-1].pop()  # An operation is repeated across the break.
                chain.sides[-1] += [doubt] * (node.sign == "-")
        elif node.sign in _SIGNS or (node.sign in tex.OPERATIONS and node.sign != "-"):
            if new_row and self.columns:
                self.found.append(Chain([[doubt]]))
        elif node.sign == "-" and not punctuated:
            own = list(takewhile(lambda each: each.sign not in _SIGNS, rest))
            if chain.signs and len(own) < len(rest) and not (self.one_formula and new_row):
                if own[-1].sign == "&" or (self.gathered and new_row):
                    self.found.append(Chain())
                elif "&" not in signs and (new_row or r"\quad" in signs):
                    chain.add(doubt)
        elif punctuated or (chain.signs and not (self.one_formula and new_row)):
            self.found.append(Chain(loose=not punctuated))
        elif not self.one_formula and signs != ["&"]:
            self.found.append(Chain())

    def _aside(self, rest: list[Node], apart: bool) -> int:
        """Take words, and what belongs to them, off the row; return how many nodes that is."""
        node = rest[0]
        inside = node.parts[0] if node.bracket else rest
        first = next((w for each in inside[:1] if each.kind == "prose" for w in words(each)), "")
        said = {word for each in inside if each.kind == "prose" for word in words(each)}
        following = next((each for each in rest[1:] if each.sign not in _BREAKS), node)
        if node.kind == "prose" and not node.parts and words(node) and {*words(node)} <= _JOINING:
            self.found.append(Chain())
            return 1
        signs = {each.sign for each in within(inside)} & _SIGNS
        tends = first == "as" and signs & {r"\to"}
        has_formula = any(each.parts or each.kind != "prose" for each in inside if not each.sign)
        if (first in _CONDITIONAL and has_formula) or tends or (signs and not said):
            self._restrict(inside)
            return len(rest)
        resumes = following.sign in _SIGNS or following.sign in ("+", "-")
        bracketed = bool(node.bracket) or node.text[0] in "(["
        if first not in _REASONS and not (first == "as" and signs):
            shown = " ".join(each.text for each in inside if each.kind == "prose")
            doubt = fault(f"the words {shown!r} may bear on the claim", node.token)
            dangles = said <= FILLERS | {"or", "iff", "unless"} or not (resumes or _ends_row(rest))
            restricts = first in _CONDITIONAL or (signs and (said & _CONDITIONAL or not bracketed))
            if not bracketed and (dangles or not apart):
                self.found[-1].add(doubt)
            elif restricts or _HEDGES.search(shown.lower()):
                self.found[-1].hedges[len(self.found[-1].signs)] = doubt
        closed = node.bracket or (bracketed and node.text[-1] in ")]")
        return 1 if closed or (resumes and following.sign != "-") else len(rest)

    def _restrict(self, conditions: list[Node]) -> None:
        """They hold for the chain at hand, and those before it back to the last conditions."""
        chains = [chain for chain in self.found if chain]
        earlier = takewhile(lambda chain: not chain.conditions, reversed(chains[:-1]))
        comma = Node("sign", ",", conditions[0].token)
        for chain in [*chains[-1:], *earlier]:
            chain.conditions += [*conditions, comma]
        if not chains:  # as in "for all x > 0: ..."
            self.found[-1].add(fault("a condition must follow the claim", conditions[0].token))


def listed(conditions: Sequence[Node]) -> Iterator[list[Node]]:
    """The formulas among words such as "for all", in pieces between commas."""
    flat: list[Node] = []
    for node in conditions:
        comma = Node("sign", ",", node.token)
        if node.kind != "prose":
            flat.append(node)
        elif {*words(node)} <= FILLERS:
            flat += [comma, *(each for part in node.parts for each in (*part, comma))]
        else:
            flat += [fault(f"the words {node.text!r} may bear on the claim", node.token)]
    for piece in split(flat, *GAPS, ",", ";"):
        if piece := piece[:-1] if piece and piece[-1].sign == "." else piece:
            yield piece


def _is_in_number(row: Sequence[Node], place: int) -> bool:
    """The point of 0.5 or .5; and the comma of 1,000, which the grammar refuses."""
    after = row[place + 1] if place + 1 < len(row) else None
    if after is None or after.kind != "digit" or after.token.spaced or after.apart:
        return False
    listing = any(node.sign == r"\dots" for node in row[place : place + 12])
    comma = row[place].sign == "," and place > 0 and row[place - 1].kind == "digit"
    return row[place].sign == "." or (comma and not listing)


def _ends_row(rest: Sequence[Node]) -> bool:
    return all(node.sign in _BREAKS for node in rest[1:])


def _is_aside(rest: Sequence[Node]) -> bool:
    """Brackets that end the row, and hold words or a relation."""
    if rest[0].bracket not in ("(", "[") or not _ends_row(rest):
        return False
    return any(node.kind == "prose" or node.sign in _SIGNS for node in rest[0].parts[0])


def _is_range(rest: Sequence[Node], gap: Sequence[Node]) -> bool:
    r"""Whether the row ends as in `x > 0`, `0 < p < 1`, `x \in [0, 1]` or `i = 1, \dots, n`."""
    signs = [node.sign for node in rest]
    if "&" in signs or gap[-1].sign == "\\\\" or signs[0] in _SIGNS or not _SIGNS & set(signs):
        return False
    if signs[1:2] == ["="] and r"\dots" in signs and "," in signs:
        return True
    return r"\in" in signs or ("=" not in signs and all(map(_is_simple, _pieces(rest))))


def _pieces(nodes: Sequence[Node]) -> list[list[Node]]:
    return split(nodes, *_SIGNS, *GAPS, ",")


def _is_bare(chain: Chain) -> bool:
    return all(map(_is_simple, chain.sides))


def is_name(nodes: Sequence[Node]) -> bool:
    marks = (
        n.sign in ("_", "'") or (n.sign == "^" and spelling(n.parts[0]) == "*") for n in nodes[1:]
    )
    return bool(nodes) and nodes[0].kind in ("letter", "accent") and all(marks)


def _is_simple(side: Sequence[Node]) -> bool:
    """One letter, or a number."""
    side = [node for node in side if node.sign not in (".", "-", r"\infty")]
    return all(node.kind == "digit" for node in side) or [n.kind for n in side] == ["letter"]
