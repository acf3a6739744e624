r"""Declarations, facts, limits and side conditions that are written in LaTeX."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TypeVar

from .._expr.tree import DECLARATIONS
from . import binders, names
from . import symbols as tex
from .chains import is_name, listed, words
from .context import Context
from .grammar import Reader
from .layout import GAPS, Node, arranged, spelling, split
from .terms import Row, ambiguous, within
from .tokens import Token, Unreadable

Read = TypeVar("Read", str, list[str])
_LAWS = {"n": "normal", "u": "uniform", "unif": "uniform", "bern": "bernoulli", "ber": "bernoulli"}
_LAWS |= {"bin": "binomial", "poi": "poisson", "pois": "poisson", "exp": "exponential"}
_SETS = {"R": "real", "Z": "integer", "R>0": "positive", "R++": "positive", "R>=0": "nonnegative"}
_SETS |= {"R+": "nonnegative", "N0": "natural", "Z>=0": "natural"}
_SETS |= dict.fromkeys(("N+", "N>0", "Z>0", "N>=1", "Z>=1"), "positive_integer")
_BOUNDS = {"positive": "> 0", "nonnegative": ">= 0", "natural": ">= 0", "positive_integer": ">= 1"}
_DECLARING = (r"\in", r"\sim", "=")
_ARROWS = (r"\to", r"\downarrow")
_CONES = {"S": "symmetric", "S+": "psd", "S++": "pd"}


def parted(tokens: Sequence[Token], commas: bool = False) -> list[list[Token]]:
    """The pieces between semicolons that stand outside all brackets.

    With `commas`, one that follows a whole declaration parts them too.
    """
    pieces: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token.text in ("{", "(", "[")) - (token.text in ("}", ")", "]"))
        ends = commas and token.text == "," and any(t.text in _DECLARING for t in pieces[-1])
        if (ends or token.text == ";") and depth <= 0:
            pieces.append([])
        elif token.text != "$" or depth > 0:
            pieces[-1].append(token)
    return [piece for piece in pieces if piece]


def is_definition(tokens: Sequence[Token]) -> bool:
    return any(node.sign in ("=", ":=") for node in arranged(tokens))


def declaration(tokens: Sequence[Token], context: Context) -> str:
    nodes = _unpunctuated(
        arranged(t._replace(text=r"\sim") if t.text == "~" else t for t in tokens)
    )
    return _unambiguous(context, nodes, lambda reader: _declaration(reader, nodes, tokens))


def _unambiguous(context: Context, nodes: Sequence[Node], read: Callable[[Reader], Read]) -> Read:
    """No verdict of its own could settle a doubt about a hypothesis."""
    found = read(reader := Reader(context, nodes))
    for place, doubt in enumerate(reader.doubts):
        if doubt.even:
            both = found, read(Reader(context, nodes, {place}))
            first, second = (each if isinstance(each, str) else "; ".join(each) for each in both)
            raise ambiguous(doubt.token, first, second, doubt.remedy)
    return found


def _declaration(reader: Reader, nodes: list[Node], tokens: Sequence[Token]) -> str:
    sign = next((n for n in nodes if n.sign in (":", r"\sim", r"\in", "=", ":=")), None)
    if sign is None:
        cause = r'it is no declaration such as "\lambda: positive" or "x \in \mathbb{R}^n"'
        raise Unreadable(f"{cause}; a fact goes in --assume", tokens[0])
    left, right = nodes[: nodes.index(sign)], nodes[nodes.index(sign) + 1 :]
    if sign.sign in ("=", ":="):
        return _definition(reader, left, right)
    subjects = split(left, ",")
    if sign.sign == r"\sim" and [spelling(each) for each in subjects[-2:-1]] == [r"\dots"]:
        return f"{names.variable(reader, subjects[0][:1])}: iid({_type(reader, right, sign.token)})"
    declared = ", ".join(_new_name(reader, piece) for piece in subjects)
    if sign.sign == r"\in":
        if right and right[0].bracket:
            raise Unreadable("a range is a fact, and goes in --assume", sign.token)
        return f"{declared}: {_set(reader, right, sign.token)}"
    return f"{declared}{': ' if sign.sign == ':' else ' ~ '}{_type(reader, right, sign.token)}"


def recurrent(tokens: Sequence[Token], context: Context) -> str | None:
    """The sequence that an equation such as `m_{t+1} = ...` or `m_t = 2 m_{t-1}` defines."""
    nodes = arranged(tokens)
    left, *right = split(nodes, "=", ":=")
    if not right or not left[1:] or left[-1].sign != "_":
        return None
    shifts = (
        any(each.sign in ("+", "-") for each in script.parts[0])
        for row in [nodes, *(part for node in within(nodes) for part in node.parts)]
        for letter, script in pairwise(row)
        if letter.text == left[0].text and script.sign == "_"
    )
    return names.variable(Reader(context, nodes), left[:-1]) if any(shifts) else None


def _new_name(reader: Reader, nodes: Sequence[Node]) -> str:
    """Before a colon, letters side by side spell one name, as in the plain language."""
    if nodes[1:] and all(node.kind == "letter" and node.token.text == node.text for node in nodes):
        return spelling(nodes)
    return names.variable(reader, nodes)


def _definition(reader: Reader, left: list[Node], right: list[Node]) -> str:
    if left[1:] and left[-1].bracket == "(":
        parameters = [names.variable(reader, piece) for piece in split(left[-1].parts[0], ",")]
        with reader.binding(*parameters):
            body = reader.formula(right)
        return f"{names.variable(reader, left[:-1])}({', '.join(parameters)}) = {body}"
    stem = names.variable(reader, left[:-1]) if left[1:] and left[-1].sign == "_" else ""
    if reader.context.kinds.get(stem) == "sequence":
        return f"{reader.formula(left)} = {reader.formula(right)}"
    return f"{_new_name(reader, left)} = {reader.formula(right)}"


def _type(reader: Reader, nodes: Sequence[Node], token: Token) -> str:
    group = nodes[-1] if nodes and nodes[-1].bracket in ("(", "[") else None
    head = "".join(
        n.text + "".join(map(spelling, n.parts)) for n in nodes if n is not group
    ).lower()
    name = _LAWS.get(head, head.replace("^", "").replace("chi2_", "chi2 "))
    if name == r"r\tor":
        return "function"
    if name.startswith("chi2 "):
        return f"chi2({reader.formula(nodes[-1].parts[0])})"
    if name not in DECLARATIONS:
        raise Unreadable(f"{spelling(nodes)!r} is no known type or law", token)
    if group is None:
        return name
    pieces = split(group.parts[0], ",")
    if name in ("sequence", "random", "iid", "independent"):
        return f"{name}({_type(reader, pieces[0], token)})"
    reader.arrays += 1
    return f"{name}({', '.join(str(*reader.sized(piece)) for piece in pieces)})"


def _set(reader: Reader, nodes: Sequence[Node], token: Token) -> str:
    r"""The type of the members of `\mathbb{R}^{m \times n}` and the like."""
    row = Row(nodes)
    letter, scripts = row.take(), row.scripts()
    signed = spelling(scripts.above or ()) == "+"
    name = letter.text + spelling(scripts.below or ()) + "+" * signed
    pieces = split(scripts.above, r"\times") if scripts.above and not signed else []
    sizes = ", ".join(reader.formula(piece).text for piece in pieces)
    if letter.kind == "letter" and letter.font in ("bb", "bold") and not row:
        if name == "R" and len(pieces) in (1, 2):
            return f"{'matrix' if pieces[1:] else 'vector'}({sizes})"
        if name in _CONES and len(pieces) == 1:
            return f"{_CONES[name]}({sizes})"
        if not pieces and (name == "N" or (name == "R+" and signed)):  # Is 0 a member?
            wide, narrow = (
                ("natural", "positive_integer") if name == "N" else ("nonnegative", "positive")
            )
            return (
                narrow if reader.prefers_other(token, False, "say whether 0 is a member") else wide
            )
        if not pieces and name in _SETS:
            return _SETS[name]
    raise Unreadable(r"the set after \in is not read", token)


@dataclass
class Conditions:
    variables: list[str] = field(default_factory=list)  # the names that they introduce
    relations: list[str] = field(default_factory=list)
    whole: list[str] = field(default_factory=list)

    @property
    def facts(self) -> list[str]:
        return [*(f"{name} integer" for name in self.whole), *self.relations]


def conditions(reader: Reader, nodes: Sequence[Node]) -> Conditions:
    r"""From `\forall x, y > 0`, `p \in [0, 1]`, `i = 1, \dots, n` and the like."""
    found = Conditions()
    waiting: list[str] = []
    for piece in _with_ranges_joined(_with_bounds_shared(list(listed(nodes)))):
        if any(node.sign in _ARROWS for node in piece) and any(n.text == "O" for n in reader.whole):
            moving, sides = _limit(reader, piece, piece[0].token)
            reader.limits += [moving] * (moving not in reader.limits)
            found.relations += sides
            continue
        piece = [replace(node, text="=") if node.sign == ":=" else node for node in piece]
        first, *rest = split(piece, *tex.RELATIONS, r"\in")
        named = is_name(first)
        if not rest:
            waiting.append(names.variable(reader, piece))
            found.variables.append(waiting[-1])
            continue
        subjects, waiting = waiting, []
        sign = piece[len(first)]
        if sign.sign == r"\in" or any(node.sign == r"\dots" for node in piece):
            subjects.append(reader.formula(first).text)
            found.variables += subjects[-1:]
            for subject in subjects:
                _member(reader, subject, piece[len(first) + 1 :], found, sign.token)
            continue
        relation = reader.relation(piece)
        found.relations.append(relation)
        middle = rest[0] if rest[1:] else first if named else []
        if len(middle) == 1 and middle[0].kind == "letter":
            found.variables.append(names.variable(reader, middle))
        if subjects and not (named and len(rest) == 1 and sign.sign != "="):
            raise Unreadable(f"it is unclear what is said of {subjects[0]}", sign.token)
        found.relations += [f"{name} {relation.partition(' ')[2]}" for name in subjects]
    return found


def _with_bounds_shared(pieces: list[list[Node]]) -> list[list[Node]]:
    """`0 < p, q < 1` bounds each of its names on both sides."""
    for first, piece in enumerate(pieces):
        low, *rest = split(piece, "<", "<=")
        if len(rest) != 1 or not is_name(rest[0]) or any(n.kind == "letter" for n in low):
            continue
        last = next((i for i in range(first + 1, len(pieces)) if not is_name(pieces[i])), first)
        name, *high = split(pieces[last], "<", "<=")
        if len(high) == 1 and is_name(name):
            before, after = piece[: len(low) + 1], pieces[last][len(name) :]
            between = rest[0], *pieces[first + 1 : last], name
            pieces[first : last + 1] = ([*before, *each, *after] for each in between)
    return pieces


def _with_ranges_joined(pieces: list[list[Node]]) -> Iterator[list[Node]]:
    r"""Commas have parted `i = 1, 2, \dots, n`."""
    while pieces:
        piece = pieces.pop(0)
        count = next((i for i, p in enumerate(pieces[:3]) if spelling(p) == r"\dots"), None)
        if count is not None and any(node.sign == "=" for node in piece):
            last = pieces[count + 1 : count + 2]
            count += 1 + bool(last and not any(n.sign in (*tex.RELATIONS, r"\in") for n in last[0]))
            for item in pieces[:count]:
                piece = [*piece, Node("sign", ",", item[0].token), *item]
            del pieces[:count]
        yield piece


def _member(reader: Reader, name: str, nodes: list[Node], found: Conditions, token: Token) -> None:
    ends = split(nodes[0].parts[0], ",") if len(nodes) == 1 and nodes[0].bracket else []
    if span := binders.whole_range(reader, nodes):
        found.whole.append(name)
        found.relations += [f"{name} >= {span[0]}"] + [f"{name} <= {span[1]}"] * (span[1] != "oo")
    elif len(ends) == 2 and nodes[0].bracket in ("(", "[", "(]", "[)"):
        low, high = (reader.formula(end).text for end in ends)
        closed = nodes[0].bracket in ("[", "[)"), nodes[0].bracket in ("[", "(]")
        found.relations += [f"{name} >{'=' * closed[0]} {low}"] * (low != "-oo")
        found.relations += [f"{name} <{'=' * closed[1]} {high}"] * (high != "oo")
    elif ends and nodes[0].bracket == r"\{":
        found.relations.append(" or ".join(f"{name} = {reader.formula(end)}" for end in ends))
    elif (type := _set(reader, nodes, token)).endswith(")"):
        context = reader.context
        if name not in context.sizes or context.type_of(name) != type:
            raise Unreadable(f"{name} is not declared as it is used", token, f"{name}: {type}")
    else:
        found.whole += [name] * (type in ("integer", "natural", "positive_integer"))
        found.relations += [f"{name} {_BOUNDS[type]}"] if type in _BOUNDS else []


def facts(tokens: Sequence[Token], context: Context) -> list[str]:
    r"""One hypothesis. `\forall` stands before a colon, or after the relation."""
    nodes = [node for node in arranged(tokens) if node.text not in ("a.s.", "almost surely")]
    nodes = _unpunctuated(nodes, gaps=True)
    return _unambiguous(context, nodes, lambda reader: _facts(reader, nodes, tokens))


def _facts(reader: Reader, nodes: list[Node], tokens: Sequence[Token]) -> list[str]:
    place = next((i for i, n in enumerate(nodes) if n.kind == "prose" and "for" in words(n)), None)
    if place is None:
        return _unquantified(reader, _unpunctuated(nodes))
    ranges, body = nodes[place:], nodes[:place]
    if not place:
        pieces = split(nodes, ":", *GAPS)
        ranges = pieces[0] if pieces[1:] else nodes[: -len(split(nodes, ",")[-1]) - 1]
        body = nodes[len(ranges) + 1 :]
    over = conditions(reader, ranges)
    if not over.variables:
        raise Unreadable(r"\forall names no variable", tokens[0])
    with reader.binding(*(name for name in over.variables if name not in reader.context.sizes)):
        claim = _implication(reader, _unpunctuated(body))
    if over.relations:
        claim = (
            " and ".join(f"({r})" if " or " in r else r for r in over.relations) + f" -> {claim}"
        )
    for name in reversed(dict.fromkeys(over.variables)):
        indexes = re.search(rf"\[[^]]*\b{name}\b", claim)
        claim = f"forall {name}{' in integer' * (name in over.whole and not indexes)}: {claim}"
    return [claim]


def _unquantified(reader: Reader, nodes: list[Node]) -> list[str]:
    if len(sides := split(nodes, r"\perp")) > 1:
        return [f"independent({', '.join(reader.formula(side).text for side in sides if side)})"]
    if any(
        node.sign in (r"\implies", r"\land", r"\lor", r"\neg") or node.kind == "prose"
        for node in nodes
    ):
        return [_implication(reader, nodes)]
    if not any(node.sign in (*tex.RELATIONS, r"\in") for node in split(nodes, ",")[-1]):
        return [reader.formula(nodes).text]  # such as independent(X, Y)
    return conditions(reader, nodes).facts


def _implication(reader: Reader, nodes: Sequence[Node]) -> str:
    return " -> ".join(map(reader.relation, split(nodes, r"\implies")))


def limits(tokens: Sequence[Token], context: Context) -> tuple[list[str], list[str]]:
    r"""The limits in `n \to \infty, h \to 0^+`, and the facts that give their sides."""
    nodes = _unpunctuated(arranged(tokens))
    found = [_limit(Reader(context, nodes), piece, tokens[0]) for piece in split(nodes, ",")]
    return [moving for moving, _ in found], [fact for _, sides in found for fact in sides]


def _limit(reader: Reader, nodes: Sequence[Node], token: Token) -> tuple[str, list[str]]:
    name, end, *side = binders.approach(reader, nodes, token)
    return f"{name} -> {end}", [f"{name} {'>' if each == 'right' else '<'} {end}" for each in side]


def variables(tokens: Sequence[Token], context: Context) -> list[str]:
    nodes = _unpunctuated(arranged(tokens))
    return [_new_name(Reader(context, nodes), piece) for piece in split(nodes, ",")]


def _unpunctuated(nodes: Sequence[Node], gaps: bool = False) -> list[Node]:
    found = [node for node in nodes if gaps or node.sign not in GAPS]
    while found and found[-1].sign in (",", ".", *GAPS):
        found.pop()
    return found
