"""Letters with their accents and scripts. Declarations tell a name, an entry and a call apart."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from .._expr.tree import fresh
from . import symbols as tex
from . import undeclared
from .layout import Node, spelling, split
from .powers import indices, scripted
from .terms import Row, Scripts, Term, ambiguous, call, within
from .tokens import Token, Unreadable

if TYPE_CHECKING:
    from .grammar import Reader

_WORDS = {"and", "or", "not", "for", "forall", "if", "where", "with", "when", "lam", "eps", "oo"}
_IN_SUBSCRIPTS = {"+": "_plus_", "-": "_minus_", ",": "_", "*": "star", r"\infty": "inf"}


def named(reader: "Reader", row: Row) -> Term:
    context, first = reader.context, row.peek()
    letter, accents = _letter(reader, row)
    scripts = row.scripts()
    stem = "_".join([_styled(reader, letter), *accents, *_marks(reader, letter, scripts)])
    reader.bold |= {stem} if letter.font == "bold" else set()
    if scripts.primes and stem not in context.functions:
        primed = stem + "_prime" * scripts.primes
        if primed in context.kinds or not context.rank(Term(stem)):
            stem, scripts.primes = primed, 0
    if stem == "e" and scripts.below is None and _is_eulers(reader, letter):
        above = reader.formula(scripts.above) if scripts.above else Term("1")
        undeclared.require_real(reader, above, first.token)
        return call("exp", above)
    if stem in ("Id", "I_bb") and stem not in context.kinds and context.sizes:
        stem = "I"
    if stem == "I" and stem not in context.kinds and _is_size(reader, scripts.below):
        size, scripts.below = scripts.below, None
        if reader.sizes_identities and size:
            return scripted(reader, call("eye", reader.formula(size)), scripts, first.token)
    if member := _member(reader, stem, scripts.below):
        return scripted(reader, member, replace(scripts, below=None), first.token)
    name = _with_subscript(reader, stem, scripts, row, first.token)
    if name in context.functions:
        return _called(reader, name, scripts, row, first.token)
    if context.kinds.get(name) == "sequence" and name not in reader.bound:
        if scripts == Scripts() and row.peek().bracket == "[":
            scripts.below = row.take().parts[0]
            scripts.above = row.scripts().above
        found = _element(reader, name, scripts, first.token)
    else:
        undeclared.require_meaning(reader, name, letter, scripts, row)
        found = Term(name)
    if context.kinds.get(name, "scalar") != "scalar" and scripts.above is None:
        undeclared.refuse_an_argument(reader, found, row.peek())
    if scripts.below is not None and name in context.sizes:
        index = indices(reader, scripts.below)
        reader.lengths.update(zip(index, context.sizes[name], strict=False))
    return scripted(reader, found, scripts, first.token)


def _is_eulers(reader: "Reader", letter: Node) -> bool:
    """An upright e is, and so is one that nothing names in a formula with e^x or e^{-1}."""
    if letter.font or "e" in (*reader.context.kinds, *reader.context.constrained, *reader.bound):
        return letter.font == "upright"
    remedy = r"write \mathrm{e}, or declare e"
    return reader.has_exponential or reader.prefers_other(letter.token, False, remedy)


def variable(reader: "Reader", nodes: Sequence[Node]) -> str:
    """The name that a binder or a declaration introduces."""
    row = Row(nodes)
    if row.peek().kind not in ("letter", "word", "accent"):
        raise Unreadable("a name is missing", row.take().token if row else None)
    letter, accents = _letter(reader, row)
    scripts = row.scripts()
    parts = [_styled(reader, letter), *accents, *_marks(reader, letter, scripts)]
    parts += ["prime"] * scripts.primes + ([_suffix(scripts.below)] if scripts.below else [])
    if row or scripts.above or not all(parts):
        raise Unreadable("one name must stand here", letter.token)
    return "_".join(parts)


def _letter(reader: "Reader", row: Row) -> tuple[Node, list[str]]:
    node, accents = row.take(), []
    while node.kind == "accent":
        accents.append(node.text)
        inside = node.parts[0]
        if not inside or any(each.sign not in ("_", "^", "'") for each in inside[1:]):
            raise Unreadable(f"{node.token.text} stands over more than one letter", node.token)
        if any(
            each.sign == "^" and each.parts[0][0].kind == "digit"
            for each in inside[1:]
            if each.parts and each.parts[0]
        ):
            raise Unreadable(f"{node.token.text} stands over a power", node.token)
        row.put_back(inside[1:])
        node = inside[0]
    if node.kind not in ("letter", "word") or not node.text.isascii():
        raise Unreadable(f"{node.token.text} is no letter", node.token)
    word = adjoined(row, node)
    if len(word) > len(node.text) and word in reader.context.kinds:
        row.place += len(word) - 1
        node = Node("word", word, node.token, font=node.font)
    elif len(word) > len(node.text) and (
        word in _WORDS or (word[2:] and f"\\{word}" in tex.LETTERS)
    ):
        raise Unreadable(
            f"in LaTeX {word} is a product of letters; is a backslash or \\text missing?",
            node.token,
        )
    return node, accents[::-1]


def adjoined(row: Row, first: Node, start: int = 0) -> str:
    """The word that a Latin letter spells with those typed directly after it."""
    word = first.text
    while (
        first.token.text == first.text
        and (node := row.peek(start + len(word) - 1)).kind == "letter"
    ):
        if node.token.spaced or node.apart or node.token.text != node.text or len(word) > 20:
            break
        word += node.text
    return word


def _styled(reader: "Reader", letter: Node) -> str:
    """A calligraphic letter is another name. A bold one is the same, unless both are declared."""
    if letter.font in ("cal", "bb", "frak"):
        return f"{letter.text}_{letter.font}"
    if letter.font == "bold" and f"{letter.text}_bold" in reader.context.kinds:
        return f"{letter.text}_bold"
    if letter.text.startswith("var") and letter.kind == "letter":
        return letter.text if letter.text in reader.context.kinds else letter.text[3:]
    return letter.text


def _marks(reader: "Reader", letter: Node, scripts: Scripts) -> list[str]:
    """Take from the scripts what is part of the name, such as a star."""
    above, marks = scripts.above or [], []
    if above and above[0].sign == "*":
        marks, above = ["star"], above[1:]
    elif spelling(scripts.below or ()) == "*":
        marks, scripts.below = ["star"], None
    if len(above) == 1 and above[0].kind == "word" and above[0].text not in reader.context.kinds:
        marks, above = [*marks, above[0].text], []
    elif spelling(above) in ("+", "-"):
        mark = "plus" if above[0].sign == "+" else "minus"
        inverts = mark == "plus" and reader.context.kinds.get(letter.text) == "matrix"
        if not inverts or f"{letter.text}_plus" in reader.context.kinds:
            marks, above = [*marks, mark], []
    scripts.above = above or None
    return marks


def _is_size(reader: "Reader", below: list[Node] | None) -> bool:
    arrays = reader.arrays or reader.context.lengths
    if not (arrays and below) or f"I_{_suffix(below)}" in reader.context.kinds:
        return False
    return not set(reader.bound) & {node.text for node in below}


def _suffix(below: Sequence[Node]) -> str:
    """A subscript as part of a name; "" unless equal subscripts are sure to be spelled alike."""
    parts = [_IN_SUBSCRIPTS.get(n.sign, "?") if n.kind == "sign" else n.text for n in below]
    plain = all(node.kind in ("letter", "digit", "word", "sign") for node in below)
    suffix = "".join(parts).strip("_")
    form = r"(?!\w*_(plus|minus)_)\w+|[A-Za-z]+_(plus|minus)_[1-9]\d*"
    return suffix if plain and re.fullmatch(form, suffix, re.ASCII) else ""


def _member(reader: "Reader", stem: str, below: list[Node] | None) -> Term | None:
    """`S_{n+1}`, where `S_n` is defined by a formula in n."""
    context = reader.context
    if not below or any(node.kind == "word" for node in below):
        return None
    name, sizes = f"{stem}_{_suffix(below)}", set().union(*context.sizes.values())
    is_own = name in context.kinds or any(name in uses for uses in context.uses.values())
    for family, uses in context.uses.items():
        letter, _, index = family.rpartition("_")
        if letter == stem and index in uses - sizes and family not in context.functions:
            if name == family:
                return Term(family)
            if not is_own and context.kinds.get(stem, "scalar") == "scalar":
                return call("subs", family, index, reader.formula(below))
    return None


def _with_subscript(reader: "Reader", stem: str, scripts: Scripts, row: Row, token: Token) -> str:
    """The name, which takes the subscript in unless that is an index."""
    kinds, below = reader.context.kinds, scripts.below
    if below is None:
        return stem
    suffix = _suffix(below)
    letter, _, marks = stem.partition("_")
    moves = set(reader.bound) & {node.text for node in within(below)}
    for name in (f"{stem}_{suffix}", f"{letter}_{suffix}_{marks}"):
        if name in kinds and not moves:
            remedy = f"declare {stem}[{suffix}] = {name}, or rename one"
            if kinds.get(stem) == "sequence" and reader.prefers_other(token, False, remedy):
                return stem
            scripts.below = None
            return name
    labelled = any(node.kind == "word" for node in below)
    is_unknown = stem in reader.context.functions and stem not in reader.context.defined
    labelled |= is_unknown and row.peek().bracket != "("  # as in the least value f_0 of f
    if kinds.get(stem, "scalar") != "scalar" and not labelled:
        return stem
    if moves or not suffix:
        pair = len(split(below, ",")) == 2 or [node.kind for node in below] == ["letter"] * 2
        raise undeclared.unindexed(reader, stem, scripts, token, "matrix(m, n)" * pair)
    scripts.below = None
    return f"{stem}_{suffix}"


def _element(reader: "Reader", name: str, scripts: Scripts, token: Token) -> Term:
    """`x_t`, `x^{(t)}` or `x^t`; a second index is left for the element."""
    above = scripts.above or []
    if len(above) == 1 and above[0].bracket == "(":
        index, scripts.above = above[0].parts[0], None
    elif scripts.below is not None:
        index, *others = split(scripts.below, ",")
        if [node.kind for node in index] == ["letter"] * 2:
            raise ambiguous(token, "two indices", "a product", r"write a comma or \cdot")
        scripts.below = scripts.below[len(index) + 1 :] if others else None
    elif above and above[0].sign not in ("+", "-"):
        index, scripts.above = above, None
    else:
        raise Unreadable(f"the sequence {name} has no index", token)
    return Term(f"{name}[{reader.formula(index)}]")


def _called(reader: "Reader", name: str, scripts: Scripts, row: Row, token: Token) -> Term:
    arguments = reader.listed(scripts.below) if scripts.below else []
    takes = reader.context.functions[name]
    if arguments and takes is None:
        whole = f"{name}_{_suffix(scripts.below or ()) or 'i'}"
        raise Unreadable(f"{name} is a function, but {whole} is not", token, f"{whole}: function")
    if row.peek().bracket in ("(", "[") and len(arguments) != takes:
        arguments += map(reader.formula, _arguments(row.take().parts[0]))
    elif not arguments:
        raise Unreadable(f"the function {name} has no argument", token)
    above, order = scripts.above or [], str(scripts.primes or "")
    if len(above) == 1 and above[0].bracket == "(":
        above, order = [], reader.formula(above[0].parts[0]).text
    if spelling(above) == "-1":
        raise ambiguous(token, f"the inverse of {name}", f"1/{call(name, *arguments)}", "say which")
    found = _derivative(reader, name, arguments, order, token) if order else call(name, *arguments)
    found = scripted(reader, found, Scripts(above=above or None), token)
    return scripted(reader, found, row.scripts(), token)


def _arguments(nodes: list[Node]) -> list[list[Node]]:
    r"""One `\|` parts them too, as in a divergence."""
    return split(nodes, ",", ";", *[r"\|"] * (sum(node.sign == r"\|" for node in nodes) == 1))


def _derivative(reader: "Reader", name: str, at: list[Term], order: str, token: Token) -> Term:
    if len(at) > 1:
        raise Unreadable(f"the prime on {name} does not say in which argument", token)
    if name not in reader.context.defined and order in ("1", "2", "3"):
        return call(name + "'" * int(order), *at)
    return at_point(reader, "diff", name, at[0], *[order] * (order != "1"))


def at_point(reader: "Reader", derivative: str, name: str, point: Term, *orders: str) -> Term:
    """The derivative or gradient of a function that is defined by a formula."""
    body = reader.context.uses.get(name, ())
    if point.names == [point.text] and point.text not in (*reader.context.defined, *body):
        return call(derivative, call(name, point), point, *orders)
    u = fresh("u", {*reader.context.kinds, *reader.bound, *point.names, *body, *orders})
    return call("subs", call(derivative, call(name, u), u, *orders), u, point)
