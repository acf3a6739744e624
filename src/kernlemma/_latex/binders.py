r"""Sums, products, integrals, limits and derivatives, and how far each reaches.

By convention each takes the rest of its term, up to the next plus or minus; an integral ends at
its differential. Authors do not always keep to that, so a sum notes a doubt where it could reach
further, and a product or a derivative where it could stop sooner.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from . import names, undeclared
from . import symbols as tex
from .layout import Node, spelling, split
from .powers import scripted
from .terms import END, Level, Row, Scripts, Term, ambiguous, call, within
from .tokens import Token, Unreadable

if TYPE_CHECKING:
    from .grammar import Reader

_Range = tuple[str, str, str]  # an index and its bounds; the upper is "" for a vector's length


def operator(reader: "Reader", row: Row) -> Term:
    node, scripts = row.take(), row.scripts()
    if node.sign == r"\int":
        return _integral(reader, scripts, row, node.token)
    if node.sign in (r"\sum", r"\prod"):
        return bounded(reader, node.sign[1:], scripts, row, node.token)
    if scripts.above or scripts.primes or (node.sign == r"\partial" and not scripts.below):
        raise Unreadable(f"this use of {node.sign} is not read", node.token)
    if scripts.below:
        return _differentiated(reader, [(names.variable(reader, scripts.below), "1")], row, node)
    return _gradient(reader, row, node.token)


def bounded(reader: "Reader", name: str, scripts: Scripts, row: Row, token: Token) -> Term:
    """A sum, product, maximum, minimum or limit, whose sign and scripts have been read."""
    if scripts.below is None:
        raise Unreadable(f"{token.text} does not say over what it runs", token)
    if name == "lim":
        variable, *towards = approach(reader, scripts.below, token)
        return call("limit", _body(reader, name, [variable], [], row, token), variable, *towards)
    ranges = _ranges(reader, name, scripts, row, token)
    indices, ends = [index for index, _, _ in ranges], Term(ranges[0][2]).names
    found = _body(reader, name, indices, ends, row, token)
    for index, low, high in reversed(ranges):
        if not (last := high or reader.lengths.get(index)):
            raise Unreadable(f"{token.text} needs its bounds, as in _{{{index}=1}}^n", token)
        found = call({"max": "maximum", "min": "minimum"}.get(name, name), found, index, low, last)
    return found


def approach(reader: "Reader", nodes: Sequence[Node], token: Token) -> list[str]:
    r"""From `x \to 0^+`: the variable, the point, and the side if there is one."""
    sides = {r"\downarrow": "right", r"\searrow": "right", r"\uparrow": "left", r"\nearrow": "left"}
    pieces = split(nodes, r"\to", *sides)
    if len(pieces) != 2 or not pieces[1]:
        raise Unreadable(r"a limit needs the form x \to a", token)
    side, point = sides.get(nodes[len(pieces[0])].sign), pieces[1]
    mark = spelling(point[-1].parts[0]) if point[-1].sign in ("^", "_") else point[-1].sign
    if mark in ("+", "-"):
        side, point = "right" if mark == "+" else "left", point[:-1]
    return [names.variable(reader, pieces[0]), reader.formula(point).text, *filter(None, [side])]


def require_plain_reach(row: Row) -> None:
    r"""In `1/\sum_i a_i \cdot b` or `\log \sum_i a_i / n`, the last factor may be in or out."""
    if row.peek().sign in tex.BIG_OPERATORS and any(n.sign in ("/", r"\cdot") for n in row.term()):
        raise ambiguous(row.peek().token, "part of the sum", "a factor outside it")


def _ranges(reader: "Reader", name: str, scripts: Scripts, row: Row, token: Token) -> list[_Range]:
    """The outermost first."""
    below, top = scripts.below or [], reader.formula(scripts.above).text if scripts.above else ""
    signs = [node.sign for node in below if node.sign in (*tex.RELATIONS, r"\in")]
    pieces = split(below, *tex.RELATIONS, r"\in")
    rising = len(signs) > 1 and set(signs) <= {"<", "<="} and not top
    found = [names.variable(reader, piece) for piece in split(pieces[rising], ",")]
    indices = {n.text for s in within(row.term()) if s.sign == "_" for n in within(s.parts[0])}
    whole = name in ("sum", "prod") or {*found} <= {*"ijklmn"} | indices & {*"st"}

    def bound(nodes: list[Node], sign: str, shift: str) -> str:
        text = reader.formula(nodes).text
        return f"{text} {shift} 1" if sign in ("<", ">") else text

    ends = None
    if signs == ["="] and top:
        ends = reader.formula(pieces[1]).text, top
    elif signs in (["="], [r"\in"]) and not top:
        ends = whole_range(reader, pieces[1])
    elif whole and not signs and not top:
        ends = "1", ""
    elif whole and signs in ([">="], [">"]) and not top and not found[1:]:
        ends = bound(pieces[1], signs[0], "+"), "oo"
    elif whole and rising and len(signs) == 2:
        ends = bound(pieces[0], signs[0], "+"), bound(pieces[2], signs[1], "-")
    elif name in ("sum", "prod") and rising and not found[1:]:  # as in 1 <= i < j <= n
        high = bound(pieces[-1], signs[-1], "-")
        links = zip(pieces, signs, pieces[1:-1], strict=False)
        return [(names.variable(reader, i), bound(low, sign, "+"), high) for low, sign, i in links]
    if ends is None:
        raise Unreadable(f"the range of {token.text} is not read; write it as _{{k=1}}^n", token)
    return [(index, *ends) for index in found]


def whole_range(reader: "Reader", nodes: Sequence[Node]) -> tuple[str, str] | None:
    r"""The ends of `[n]`, `\{1, \dots, n\}` or `0, 1, \dots`."""
    bracket = nodes[0].bracket if len(nodes) == 1 else ""
    items = split(nodes[0].parts[0] if bracket else nodes, ",")
    if bracket == "[" and len(items) == 1:
        return "1", reader.formula(items[0]).text
    dots = next((i for i, item in enumerate(items) if spelling(item) == r"\dots"), 0)
    if not dots or items[dots + 2 :] or bracket not in ("", r"\{"):
        return None
    first, *more = (reader.formula(item).text for item in items[:dots])
    if more and not (first.isdigit() and more == [str(int(first) + k) for k in range(1, dots)]):
        return None
    return first, reader.formula(items[-1]).text if items[dots + 1 :] else "oo"


def _mentions(nodes: Sequence[Node], variables: Sequence[str]) -> bool:
    letters = {name.partition("_")[0] for name in variables}
    return any(node.kind == "letter" and node.text in letters for node in within(nodes))


def _binds(node: Node) -> bool:
    return node.sign in tex.BIG_OPERATORS or (node.kind, node.text) in _BINDING_WORDS


_BINDING_WORDS = {("word", word) for word in ("lim", "max", "min")}


def _body(
    reader: "Reader", name: str, bound: list[str], ends: list[str], row: Row, token: Token
) -> Term:
    start = max(i for i in range(row.place) if row.nodes[i].token is token)
    scaled = start > 0 and row.nodes[start - 1].sign != "+"
    own = row.term(row.peek().sign == "-")
    own = row.rest()[: len(own) + (row.peek().sign == "-")]
    length = _reach(reader, name, bound, own, token)
    further: list[Node] = []
    count = length
    while length == len(own) and row.peek(count).sign in ("+", "-"):
        term = row.term(count + 1)
        if any(map(_binds, within(term))):
            break
        further, count = further + term, count + 1 + len(term)
    if _mentions(further, bound) and not set(bound) & set(reader.bound):
        raise ambiguous(token, f"{name}(a + b)", f"{name}(a) + b, with {bound[0]} free in b")
    enclosed = any(n.bracket and any(m.sign in ("+", "-") for m in n.parts[0][1:]) for n in own[:1])
    if further and not enclosed and name == "sum":
        even = not scaled and not _mentions(further, ends)
        length = count if reader.prefers_other(token, even) else length
    inside = row.rest()[:length]
    row.place += length
    with reader.binding(*bound):
        return reader.formula(inside)


def _reach(reader: "Reader", name: str, bound: list[str], own: list[Node], token: Token) -> int:
    """How many nodes of its term an operator takes."""
    for place, node in enumerate(own):
        scripts = [n for n in own[place + 1 : place + 3] if n.sign == "_"]
        again = _binds(node) and any(_mentions(n.parts[0][:1], bound) for n in scripts)
        if place and again:  # The index starts afresh, so its first use has ended.
            return place - (own[place - 1].sign in tex.OPERATIONS)
    if name in ("prod", "max", "min"):
        for place, node in enumerate(own):
            parts = node.sign in (r"\cdot", r"\times", "/") or node.apart or _binds(node)
            if (
                place
                and parts
                and _mentions(own[:place], bound)
                and not _mentions(own[place:], bound)
            ):
                inside = node.sign == "/"
                return len(own) if reader.prefers_other(token, even=True) != inside else place
    return len(own)


def _differential(nodes: Sequence[Node], place: int, sign: str = "d") -> int:
    """How many nodes from here on spell `dx`; 0 if they do not."""
    if len(nodes) < place + 2 or nodes[place].text != sign or nodes[place].kind == "fault":
        return 0
    if nodes[place + 1].kind not in ("letter", "accent") or nodes[place + 1].text == "d":
        return 0
    end = place + 2
    while nodes[end : end + 1] and nodes[end].sign in ("_", "'"):
        end += 1
    return end - place


def _array_of(reader: "Reader", name: str) -> str:
    """The vector, matrix or sequence of which a variable such as `x_i` is an entry, if any."""
    kinds, stem = reader.context.kinds, name.rpartition("_")[0]
    return stem if name not in kinds and kinds.get(stem, "scalar") != "scalar" else ""


def _integral(reader: "Reader", scripts: Scripts, row: Row, token: Token) -> Term:
    if (
        scripts.below
        and not scripts.above
        and [(n.text, n.font) for n in scripts.below] == [("R", "bb")]
    ):
        bounds = [Term("-oo"), Term("oo")]
    elif scripts.below and scripts.above:
        bounds = [reader.formula(split(scripts.below, "=")[-1]), reader.formula(scripts.above)]
    else:
        raise Unreadable("an integral needs both of its bounds", token)
    rest, depth = row.rest(), 0
    for place, node in enumerate(rest):
        depth += node.sign == r"\int"
        top = node.parts[0] if node.sign == r"\frac" else []
        at = next((i for i in range(len(top)) if 0 < _differential(top, i) == len(top) - i), None)
        if at is not None and _derivative_form(node):
            continue
        length = _differential(rest, place)
        if not length and at is None:
            continue
        if depth:
            depth -= 1
            continue
        if at is not None:
            one = [Node("digit", "1", node.token)]
            fraction = replace(node, parts=(top[:at] or one, node.parts[1]))
            variable, body, end = top[at + 1 :], [*rest[:place], fraction], place + 1
        else:
            variable, body, end = rest[place + 1 : place + length], rest[:place], place + length
        name = names.variable(reader, variable)
        row.place += end
        at_a_point = place and row.peek().bracket == "(" and len(row.peek().parts[0]) == 1
        if at_a_point or re.match("[A-Z]_", name):
            raise Unreadable(f"d{name} may be a measure, which is not read", token)
        if _array_of(reader, name):
            raise Unreadable(f"an integral over the entry {name} is not read", token)
        after = row.term()
        if not place and after and _mentions(after, [name]):  # as in \int dx\, f(x)
            body, row.place = [*body, *after], row.place + len(after)
        elif _mentions(after, [name]) and not any(map(_binds, within(after))):
            raise ambiguous(
                token, "an integral of all this term", "one that ends at its differential"
            )
        body = body[:-1] if body and body[-1].sign == r"\cdot" else body
        with reader.binding(name):
            return call("integral", reader.formula(body) if body else 1, name, *bounds)
    raise Unreadable(r"an integral needs its differential, as in \, dx", token)


def evaluated(reader: "Reader", row: Row) -> Term | None:
    """`[F]_a^b` or `[F]_{x=a}`, if one starts here."""
    start, group, scripts = row.place, row.take(), row.scripts()
    *named, low = split(scripts.below or (), "=")
    variables = [names.variable(reader, each) for each in named]
    if low and scripts.above and not named:  # Its variable is that of an integral nearby.
        nodes = list(within(reader.whole))
        after = {nodes[i + 1].text for i in range(len(nodes)) if _differential(nodes, i)}
        is_integral = any(node.sign == r"\int" for node in nodes)
        variables = [x for x in after if is_integral and _mentions(group.parts[0], [x])]
    if len(variables) != 1:
        row.place = start
        return None
    with reader.binding(*(x for x in variables if x not in reader.context.kinds)):
        body = reader.formula(group.parts[0])
    ends = [reader.formula(split(end, "=")[-1]) for end in (scripts.above, low) if end]
    values = (call("limit" if "oo" in end.text else "subs", body, *variables, end) for end in ends)
    return Term(" - ".join(map(str, values)), Level.SUM if ends[1:] else Level.ATOM)


def _derivative_form(fraction: Node) -> str:
    """The sign of differentiation that both parts of a fraction start with."""
    top, bottom = fraction.parts
    sign = top[0].text if top else ""
    return sign if sign in ("d", r"\partial") and _differential(bottom, 0, sign) else ""


def derivative(reader: "Reader", row: Row) -> Term | None:
    r"""`\frac{d}{dx}`, `\frac{d^2 f(x)}{dx^2}` and the like, if one starts here."""
    if not (sign := _derivative_form(row.peek())):
        return None
    node = row.take()
    top, bottom = node.parts
    variables = []
    while length := _differential(bottom, 0, sign):
        name, bottom, order = names.variable(reader, bottom[1:length]), bottom[length:], "1"
        if bottom and bottom[0].sign == "^":
            bottom, order = bottom[1:], reader.formula(bottom[0].parts[0]).text
        variables.append((name, order))
    total, top = (
        (reader.formula(top[1].parts[0]).text, top[2:])
        if top[1:2] and top[1].sign == "^"
        else ("1", top[1:])
    )
    orders = [order for _, order in variables]
    agree = total == (str(sum(map(int, orders))) if all(map(str.isdigit, orders)) else orders[0])
    if bottom or not agree:
        raise Unreadable("the orders of this derivative do not agree", node.token)
    if top:
        inside = Row([Node("group", "{}", node.token, (top,))])
        return _differentiated(reader, variables[::-1], inside, node)
    return _differentiated(reader, variables[::-1], row, node)


def _differentiated(
    reader: "Reader", variables: list[tuple[str, str]], row: Row, sign: Node
) -> Term:
    context, bound = reader.context, [name for name, _ in variables]
    own = row.term()
    length = len(own)
    first = next((i for i, node in enumerate(own) if node.kind == "group"), length)
    end = next((i for i in range(first + 1, length) if own[i].sign not in ("^", "_")), length)
    end = next((i for i in range(end) if own[i].sign == r"\cdot" or (i and own[i].apart)), end)
    if end < length and _mentions(own[end:], bound):
        length = end if reader.prefers_other(sign.token, even=True) != (first == 0) else length
    row.place += length
    with reader.binding(*(name for name in bound if name not in context.kinds)):
        found = reader.formula(own[:length])
    unknown = [name for name in found.names if name not in context.kinds]
    if unknown and not set(found.names) & {*bound, *context.defined, *context.sizes}:
        cause = f"{unknown[0]} is differentiated, but is not defined in terms of {bound[0]}"
        raise Unreadable(cause, sign.token)
    for name, order in variables:
        if sign.sign == r"\nabla":
            undeclared.require_array(reader, Term(name), "a gradient", sign.token)
        if array := _array_of(reader, name):
            index = name.removeprefix(f"{array}_")
            if order != "1" or len(index) != len(context.sizes.get(array, ())):
                raise Unreadable(f"this derivative in an entry of {array} is not read", sign.token)
            found = Term(f"{call('grad', found, array)}[{', '.join(index)}]")
            continue
        of_array = name in context.sizes and order == "1"
        found = call("grad" if of_array else "diff", found, name, *[order] * (order != "1"))
    return found


def _gradient(reader: "Reader", row: Row, token: Token) -> Term:
    r"""`\nabla f(x)`"""
    end = next((i for i in range(1, 4) if row.peek(i).bracket == "("), 0)
    if not end or row.peek() is END or row.peek().kind not in ("letter", "accent", "word"):
        raise Unreadable(r"\nabla needs a subscript, or a function and a point", token)
    name = names.variable(reader, row.rest()[:end])
    if name not in reader.context.functions:
        raise Unreadable(
            f"{name} has a gradient, but is not declared", token, f"{name}: smooth(d, L)"
        )
    row.place += end
    point = reader.formula(row.take().parts[0])
    undeclared.require_array(reader, point, "a gradient", token)
    by_formula = name in reader.context.defined
    found = names.at_point(reader, "grad", name, point) if by_formula else call("grad", name, point)
    return scripted(reader, found, row.scripts(), token)
