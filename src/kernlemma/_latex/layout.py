"""From tokens to what the page shows: commands take their arguments, and brackets pair up.

Spacing, sizes, colours and labels go. Braces print nothing, so they group nothing: `2{a + b}` is
read as it is printed. What cannot be laid out becomes a fault that is raised only when that part
is read, so it costs the rest of a display nothing.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import Literal

from . import symbols as tex
from .tokens import Stream, Token, spelled, tokenize

MAX_NESTING = 40

Kind = Literal["letter", "digit", "word", "prose", "accent", "group", "sign", "fault"]
GAPS = ("&", "\\\\", r"\quad")
_REMARKS = {r"\eqref", r"\ref", r"\cref", r"\Cref", r"\autoref", r"\cite", r"\citep", r"\citet"}
_PRINTED = {r"\because": "since", r"\forall": "for all", r"\exists": "for some"}
_PRINTED |= dict.fromkeys((r"\square", r"\blacksquare", r"\Box", r"\checkmark"), "(end)")
_PAIRS = {("<", "="): "<=", (">", "="): ">=", (":", "="): ":=", ("=", ":"): ":=", ("=", "="): "="}
_PAIRS |= {(r"\not", "="): "!=", (r"\{", r"\array"): r"\cases"}
_UNITS = ("pt", "mm", "cm", "em", "ex", "in", "skip", "jot")
_SMALL_WORDS = {"and", "or", "for", "if", "where", "with", "when", "by", "since", "so", "as", "not"}
_TERM_BOUNDS = {"+", *GAPS, *tex.RELATIONS, *tex.BRACKETS, *tex.BRACKETS.values(), ",", "."}


@dataclass(frozen=True, slots=True)
class Node:
    kind: Kind
    text: str  # a letter's plain name, a group's opening bracket, a fault's cause
    token: Token
    parts: tuple[list["Node"], ...] = ()
    font: str = ""  # a matrix has its bracket here
    apart: bool = False  # whether a visible space precedes it

    @property
    def sign(self) -> str:
        return self.text if self.kind == "sign" else ""

    @property
    def bracket(self) -> str:
        return self.text if self.kind == "group" else ""


def fault(cause: str, token: Token) -> Node:
    return Node("fault", cause, token)


def arranged(tokens: Iterable[Token]) -> list[Node]:
    """A formula's nodes, with its `GAPS` where they stand outside all brackets."""
    found = bracketed(_nodes(tokens, "", 0))
    if [node.sign for node in found[:2]] == [r"\{", r"\quad"]:  # a brace beside aligned rows
        del found[0]
    if found and found[0].sign == r"\array":  # With no brackets around it, it only aligns.
        ending = Node("sign", "\\\\", found[0].token)
        found[:1] = [node for row in found[0].parts for node in (*row, ending)]
    return found


def split(nodes: Sequence[Node], *signs: str) -> list[list[Node]]:
    pieces: list[list[Node]] = [[]]
    for node in nodes:
        if node.sign in signs:
            pieces.append([])
        else:
            pieces[-1].append(node)
    return pieces


def spelling(nodes: Iterable[Node]) -> str:
    return "".join(node.text for node in nodes)


def _inner(tokens: Iterable[Token], font: str, depth: int) -> list[Node]:
    return _without_gaps(bracketed(_nodes(tokens, font, depth)))


def _without_gaps(nodes: Sequence[Node]) -> list[Node]:
    return [node for node in nodes if node.sign not in GAPS]


def _nodes(tokens: Iterable[Token], font: str, depth: int) -> list[Node]:
    stream, apart = Stream(tokens), False
    found: list[Node] = []
    while stream:
        if stream.peek() in tex.THIN_SPACES:
            stream.take()
            apart = True
        elif stream.peek() in tex.FONT_SWITCHES:
            inside = _nodes(stream.waiting[-2::-1], tex.FONT_SWITCHES[stream.peek()], depth + 1)
            return found + _words(inside)
        elif stream.peek() in (r"\over", r"\choose"):
            token = stream.take()
            parts = bracketed(found), _inner(stream.waiting[::-1], font, depth + 1)
            return [Node("sign", r"\frac" if token.text == r"\over" else r"\binom", token, parts)]
        elif new := _next(stream, font, depth):
            if found and found[-1].bracket == "{" and spelling(_unbraced(found[-1:])) == ":":
                found[-1:] = _unbraced(found[-1:])
            if found and (pair := _PAIRS.get((found[-1].sign, new[0].sign))):
                new[0] = replace(found.pop(), text=pair, parts=new[0].parts)
            if found and (found[-1].sign, new[0].sign) == ("!", "=") and found[-1].token.spaced:
                found[-1] = fault(r"!= may be a factorial; write \ne", found[-1].token)
            found += [replace(new[0], apart=True), *new[1:]] if apart else new
            apart = False
    return _unbraced(found)


def _next(stream: Stream, font: str, depth: int) -> list[Node]:
    """What the next token prints, with its arguments."""
    token = stream.take()
    text = tex.SYNONYMS.get(token.text, token.text)
    if token.fault or depth > MAX_NESTING:
        if not token.fault:
            stream.waiting.clear()
        return [fault(token.fault or f"it nests deeper than the limit of {MAX_NESTING}", token)]
    if text.isascii() and text.isalnum():
        return [Node("letter" if text.isalpha() else "digit", text, token, font=font)]
    if text in tex.LETTERS or (text := _greek(text)) in tex.LETTERS:
        return [Node("letter", tex.LETTERS[text], token, font=font)]
    if text == "{":
        inside = _nodes(stream.until("}"), font, depth + 1)
        return [Node("group", "{", token, (inside,))] if inside else []
    if text in ("^", "_", r"\frac", r"\binom", r"\sqrt") or text in tex.ACCENTS:
        index = stream.option() if text == r"\sqrt" else None
        inside_font = "" if text in "^_" else font
        parts = [_argument(stream, inside_font, depth) for _ in range(tex.ARGUMENTS.get(text, 1))]
        parts += [_inner(index, font, depth + 1)] if index else []
        if text in tex.ACCENTS:
            return [Node("accent", tex.ACCENTS[text], token, tuple(parts))]
        return [Node("sign", text, token, tuple(parts))]
    if text in tex.WORDS:
        return [Node("word", text[1:], token)]
    if text in tex.SIZES:
        return _sized(tex.SIZES[text], stream)
    decorated = _decoration(token._replace(text=text), stream, font, depth)
    return [Node("sign", text, token)] if decorated is None else decorated


def _decoration(token: Token, stream: Stream, font: str, depth: int) -> list[Node] | None:
    """What a command of typography leaves of its arguments; None for any other token."""
    text = token.text
    if text in tex.INVISIBLE or text[0] == "%":
        return []
    if text in tex.MEASURED and _skip_length(stream, has_unit="penalty" not in text):
        return []
    if text in tex.INVISIBLE_WITH_ARGUMENT or text == r"\hspace":
        stream.skip("*")
        stream.argument()
        return [Node("sign", r"\quad", token)] if text == r"\hspace" else []
    if text in tex.WRAPPERS or text in tex.BRACES:
        remark = stream.argument() if tex.WRAPPERS.get(text) == 2 else []
        inside = _nodes(stream.argument(), font, depth + 1)
        if text in tex.STACKED and inside:
            inside = _stacked(inside, _inner(remark, "", depth + 1), token)
        if text in tex.BRACES and (stream.skip("_") or stream.skip("^")):
            _argument(stream, font, depth)
        return [Node("group", "{", token, (inside,), font="seen")] if inside else []
    if text in tex.PROSE or (text == r"\textbf" and _is_prose(stream)):
        inner = islice(reversed(stream.waiting), 30)
        padded = next((each.spaced for each in inner if each.text == "}"), False)
        return _prose(token, stream.argument(), padded, font, depth)
    if text in tex.FONTS or text == r"\operatorname":
        stream.skip("*")
        chosen = font if font == "bold" else tex.FONTS.get(text, "upright")
        inside = _nodes(stream.argument(), chosen, depth + 1)
        return _words(inside, operator=text == r"\operatorname")
    if text in _REMARKS or text in _PRINTED:
        if text in _REMARKS:
            stream.argument()
        return [Node("prose", _PRINTED.get(text, "(see)"), token)]
    if text in (r"\begin", r"\end"):
        return [_environment(token, stream, font, depth)]
    if text == "\\\\":
        stream.skip("*")
        ahead = [each.text for each in islice(reversed(stream.waiting), 12)]
        if "]" in ahead and spelled(stream.waiting[: -ahead.index("]") - 1 : -1]).endswith(_UNITS):
            stream.option()
    return None


def _skip_length(stream: Stream, has_unit: bool) -> bool:
    ahead = "".join(token.text[0] for token in stream.waiting[:-16:-1])
    if length := re.match(r"=?-?[\d.]+" + "(mu|pt|em|ex|mm|cm|in)" * has_unit, ahead):
        del stream.waiting[-length.end() :]
    return bool(length)


def _stacked(inside: list[Node], script: list[Node], token: Token) -> list[Node]:
    """A label or a reason over a relation is dropped, unless it makes another relation."""
    remark, sign = re.sub(r"\\(tiny|scriptsize|mbox)|[\s\\{}$.]", "", spelling(script)), inside[0]
    if sign.kind == "word" or sign.sign in tex.BIG_OPERATORS or sign.font == "bb":
        return [*inside, Node("sign", "_" if token.text == r"\underset" else "^", token, (script,))]
    if sign.sign == "=" and remark in tex.DEFINING:
        return [replace(sign, text=":=", token=token)]
    if sign.sign in tex.RELATIONS and remark in tex.WEAKENING:
        shown = token._replace(text=f"{sign.text} under {remark}")
        return [replace(sign, text=r"\sim", token=shown)]
    if sign.kind == "letter" and remark:
        return [fault(f"what {token.text} puts on {sign.token.text} is not read", token)]
    return inside


def _is_prose(stream: Stream) -> bool:
    inside = stream.argument()
    stream.put_back([Token("{"), *inside, Token("}")])
    return len(inside) > 2


@cache
def _greek(text: str) -> str:
    name = unicodedata.name(unicodedata.normalize("NFKC", text)[0], "") if len(text) == 1 else ""
    if not name.startswith("GREEK"):
        return text
    letter = name.split()[-1].replace("LAMDA", "LAMBDA")
    return "\\" + (letter.title() if "CAPITAL" in name else letter.lower())


def _argument(stream: Stream, font: str, depth: int) -> list[Node]:
    if stream.peek() in ("{", ""):
        return _inner(stream.argument(), font, depth + 1)
    first = stream.waiting[-1]
    found = _unbraced(_next(stream, font, depth + 1))
    return [replace(node, font="unbraced") for node in found] if first.text.isdigit() else found


def _evaluation_bar(stream: Stream) -> int | None:
    r"""Where the bar of `\left. F \right|_a^b` waits, which is `[F]_a^b`."""
    depth, waiting = 1, stream.waiting
    for place in reversed(range(max(2, len(waiting) - 400), len(waiting))):
        depth += (waiting[place].text == r"\left") - (waiting[place].text == r"\right")
        if not depth:
            is_bar = waiting[place - 1].text in ("|", r"\vert", r"\rvert")
            return place - 1 if is_bar and waiting[place - 2].text in "_^" else None
    return None


def _sized(side: str, stream: Stream) -> list[Node]:
    if side == "l" and stream.peek() == "." and (bar := _evaluation_bar(stream)):
        stream.waiting[bar] = stream.waiting[bar]._replace(text="]")
        return [Node("sign", "[", stream.take())]
    if not stream or (side in ("l", "r") and stream.skip(".")):
        return []
    token = stream.take()
    text = tex.SYNONYMS.get(token.text, token.text)
    if text not in (*tex.BRACKETS, *tex.BRACKETS.values(), *tex.BARS, *"<>/."):
        return [fault(f"{token.text} is given a size, but is no bracket", token)]
    if side in ("l", "r") and text in tex.BARS:
        text = f"\\{side}{tex.BARS[text][2:]}"
    elif side in ("l", "r"):
        text = {"<": r"\langle", ">": r"\rangle"}.get(text, text)
    return [Node("sign", text, token)]


def _words(nodes: list[Node], operator: bool = False) -> list[Node]:
    """Upright letters spell one word, unless it is a differential."""
    if re.fullmatch(r"([a-z]+\.)+", spelling(nodes)):  # an abbreviation
        return [Node("prose", spelling(nodes), nodes[0].token)]
    if not nodes or any(node.kind not in ("letter", "digit", "word") for node in nodes):
        return nodes
    first, word = nodes[0], "".join(node.text for node in nodes)
    if operator and word != "d":
        return [Node("word", word, first.token, font="operator")]
    differential = first.text == "d" and len(nodes) <= 2
    spells = first.font == "upright" or word.lower() in ("tr", "var", "cov", "diag", "pr")
    if spells and first.kind == "letter" and nodes[1:] and not differential:
        if word.lower() in _SMALL_WORDS or any(node.apart for node in nodes):
            return [Node("prose", "".join(" " * n.apart + n.text for n in nodes), first.token)]
        return [Node("word", word, first.token)]
    return nodes


def _prose(token: Token, inside: list[Token], padded: bool, font: str, depth: int) -> list[Node]:
    """Text, with the formulas inside it as its parts. One tight word may be a name."""
    if not inside:
        return []
    text = spelled(inside)
    if text in (".", ",", ";"):
        return [Node("sign", text, token)]
    if text.isascii() and text.isalnum() and not (inside[0].spaced or (padded and len(text) > 1)):
        return _words(_nodes(inside, font or "upright", depth + 1))
    words: list[Token] = []
    parts, stream = [], Stream(inside)
    while stream:
        if (each := stream.take()).text in ("$", r"\("):
            parts.append(_inner(stream.until("$" if each.text == "$" else r"\)"), "", depth + 1))
            words += tokenize(" $")
        else:
            words.append(each)
    if spelled(words) == "$":
        return [Node("group", "{", token, (parts[0],))] * bool(parts[0])
    return [Node("prose", spelled(words), token, tuple(parts))]


def _environment(token: Token, stream: Stream, font: str, depth: int) -> Node:
    name = spelled(stream.argument()).rstrip("*")
    if token.text == r"\begin" and name in tex.WITH_POSITION:
        stream.option()
    if token.text == r"\begin" and name in tex.WITH_COLUMNS:
        stream.argument()
    if name in tex.ALIGNMENTS:
        return Node("sign", r"\quad", token)
    inside, level = [], int(token.text == r"\begin")
    while stream and level:
        inside.append(stream.take())
        level += (inside[-1].text == r"\begin") - (inside[-1].text == r"\end")
    if inside:
        stream.argument()
    if name not in tex.TABLES:
        return fault(f"the environment {name} is not read", token)
    rows = split(bracketed(_nodes(inside[:-1], font, depth + 1)), "\\\\")
    sign, bracket = tex.TABLES[name]
    table = Node("sign", sign, token, tuple(row for row in rows if row))
    return replace(table, text=r"\matrix", font=bracket) if bracket else table


def _unbraced(nodes: list[Node]) -> list[Node]:
    """Braces go, except where they end a sum's reach or let a script be stacked."""
    found: list[Node] = []
    for place, node in enumerate(nodes):
        if node.bracket != "{":
            found.append(node)
            continue
        (inside,) = node.parts
        before = found[-1].sign if found else "+"
        following = nodes[place + 1] if nodes[place + 1 :] else Node("sign", "+", node.token)
        after = (following.parts[0][0] if following.bracket == "{" else following).sign
        level = bracketed(inside)
        terms = any(each.sign in ("+", "-") for each in level[1:])
        bounded = (before in _TERM_BOUNDS or inside[0].sign in ("+", "-")) and (
            after in _TERM_BOUNDS or after == "-"
        )
        if terms and node.font == "seen" and not bounded:
            found.append(fault(f"the sum in {node.token.text} needs brackets", node.token))
        elif not terms and (
            (inside[0].sign in tex.BIG_OPERATORS and after in ("+", "-"))
            or (inside[-1].sign == after == "^")
        ):
            found.append(Node("group", "{}", node.token, (level,)))
        else:
            found += [replace(inside[0], apart=node.apart or inside[0].apart), *inside[1:]]
    return found


def bracketed(nodes: Sequence[Node]) -> list[Node]:
    """Brackets as groups. One without a partner stays a sign; an interval has both in its text."""
    found: list[Node] = []
    opened: list[int] = []
    for node in nodes:
        opening = found[opened[-1]] if opened else node
        interval = opening.sign + node.sign in ("(]", "[)")
        if opened and (tex.BRACKETS[opening.sign] == node.sign or interval):
            start = opened.pop()
            inside = _without_gaps(found[start + 1 :])
            text = opening.sign + node.sign * interval
            found[start:] = [replace(opening, kind="group", text=text, parts=(inside,))]
            if [each.sign for each in inside] == [r"\array"]:
                found[-1] = replace(inside[0], text=r"\matrix", font=text)
        else:
            if node.sign in tex.BRACKETS:
                if len(opened) > MAX_NESTING:
                    return [fault(f"it nests deeper than the limit of {MAX_NESTING}", node.token)]
                opened.append(len(found))
            found.append(node)
    return found


def ends_operand(node: Node) -> bool:
    waits = node.sign in tex.OPERATIONS or node.sign in tex.RELATIONS or node.sign == ","
    return not (waits or node.sign in tex.OTHER_RELATIONS or node.sign in tex.CONNECTIVES)
