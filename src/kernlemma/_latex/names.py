r"""Letters with their accents and scripts: a name, an entry, or a call of a declared function.

Declarations decide which. Where a letter looks like more than a real number and none says so,
the formula is refused with the declaration that is probably meant, since an undeclared name
would commute, be constant in a sum, and multiply its bracket.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from .._expr.tree import fresh
from . import symbols as tex
from .layout import Node, spelling, split
from .terms import Row, Scripts, Term, ambiguous, call, names_in, times, within
from .tokens import Token, Unreadable

if TYPE_CHECKING:
    from .grammar import Reader

_FUNCTION_LETTERS = {*"fghuFGH", "phi", "varphi", "psi", "Phi", "Psi", "ell"}
_SCALAR_LETTERS = {"alpha", "gamma", "delta", "eps", "eta", "lam", "rho", "sigma", "tau", *"cknt"}
_WORDS = {"and", "or", "not", "for", "forall", "if", "where", "with", "when", "lam", "eps", "oo"}
_IN_SUBSCRIPTS = {"+": "_plus_", "-": "_minus_", ",": "_", "*": "star", r"\infty": "inf"}


def quantities(nodes: Sequence[Node]) -> set[str]:
    """The letters that somewhere stand without a bracket after them, so are no functions."""
    found = set()
    for place, node in enumerate(nodes):
        after = next(
            (n for n in nodes[place + 1 : place + 5] if n.sign not in ("_", "^", "'")), node
        )
        if node.kind in ("letter", "word", "accent") and after.bracket != "(":
            found |= {each.text for each in within([node]) if each.kind != "accent"}
        elif node.kind != "accent":
            found.update(*map(quantities, node.parts))
    return found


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
        require_real(reader, above, first.token)
        return call("exp", above)
    if stem in ("Id", "I_bb") and stem not in context.kinds and context.sizes:
        stem = "I"
    if stem == "I" and stem not in context.kinds and _is_size(reader, scripts.below):
        scripts.below = None
    if member := _member(reader, stem, scripts.below):
        return reader.scripted(member, replace(scripts, below=None), first.token)
    name = _with_subscript(reader, stem, scripts, first.token)
    if name in context.functions:
        return _called(reader, name, scripts, row, first.token)
    if context.kinds.get(name) == "sequence" and name not in reader.bound:
        if scripts == Scripts() and row.peek().bracket == "[":
            scripts.below = row.take().parts[0]
            scripts.above = row.scripts().above
        found = _element(reader, name, scripts, first.token)
    else:
        _require_meaning(reader, name, letter, scripts, row)
        found = Term(name)
    if context.kinds.get(name, "scalar") != "scalar" and scripts.above is None:
        _refuse_an_argument(reader, found, row.peek())
    if scripts.below is not None and name in context.sizes:
        index = indices(reader, scripts.below)
        reader.lengths.update(zip(index, context.sizes[name], strict=False))
    return reader.scripted(found, scripts, first.token)


def _is_eulers(reader: "Reader", letter: Node) -> bool:
    """An upright e is, and so is one that nothing names in a formula with e^x or e^{-1}."""
    if letter.font or "e" in (*reader.context.kinds, *reader.context.constrained, *reader.bound):
        return letter.font == "upright"
    remedy = r"write \mathrm{e}, or declare e"
    return reader.has_exponential or reader.prefers_other(letter.token, False, remedy)


def _refuse_an_argument(reader: "Reader", value: Term, group: Node) -> None:
    """Nobody brackets one number to multiply by it, so `w(t)` and `f_n(x)` are functions."""
    inside = group.parts[0] if group.bracket == "(" else []
    is_one = len(inside) == 1 and inside[0].kind in ("letter", "digit")
    if is_one and not (group.apart or reader.context.rank(argument := Term(inside[0].text))):
        readings = f"{value} at {argument}", times([value, argument])
        raise ambiguous(group.token, *readings, r"declare a function, or write \cdot")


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


def indices(reader: "Reader", below: Sequence[Node]) -> list[str]:
    """`ij` and `i,j` are two indices."""
    paired = len(below) == 2 and all(node.kind in ("letter", "digit") for node in below)
    if paired and [node.kind for node in below] != ["digit", "letter"]:
        return [reader.formula([node]).text for node in below]
    return [each.text for each in reader.listed(below)]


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
    arrays = bool(reader.context.sizes) or "sequence" in reader.context.kinds.values()
    return arrays and below is not None and not set(reader.bound) & {n.text for n in below}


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


def _with_subscript(reader: "Reader", stem: str, scripts: Scripts, token: Token) -> str:
    """The name, which takes the subscript in unless that is an index."""
    kinds, below = reader.context.kinds, scripts.below
    if below is None:
        return stem
    suffix = _suffix(below)
    letter, _, marks = stem.partition("_")
    moves = set(reader.bound) & {node.text for node in within(below)}
    for name in (f"{stem}_{suffix}", f"{letter}_{suffix}_{marks}"):
        if name in kinds and not moves:
            scripts.below = None
            return name
    labelled = any(node.kind == "word" for node in below)
    if kinds.get(stem, "scalar") != "scalar" and not labelled:
        return stem
    if moves or not suffix:
        pair = len(split(below, ",")) == 2 or [node.kind for node in below] == ["letter"] * 2
        raise _unindexed(reader, stem, scripts, token, "matrix(m, n)" * pair)
    scripts.below = None
    return f"{stem}_{suffix}"


def _unindexed(
    reader: "Reader", name: str, scripts: Scripts, token: Token, kind: str = ""
) -> Unreadable:
    is_array = reader.arrays or name in reader.bold or spelling(scripts.above or ()) == r"\top"
    kind = kind or "sequence" + "(vector(d))" * bool(is_array)
    return Unreadable(f"{name} has an index, but is not declared", token, f"{name}: {kind}")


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
    found = reader.scripted(found, Scripts(above=above or None), token)
    return reader.scripted(found, row.scripts(), token)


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


def _require_meaning(reader: "Reader", name: str, letter: Node, scripts: Scripts, row: Row) -> None:
    """Refuse a name that is probably not what its declaration, or the lack of one, makes it."""
    context, token = reader.context, letter.token
    variant = letter.kind == "letter" and letter.text.startswith("var")
    style = "bold" if letter.font == "bold" else "variant" * variant
    if scripts.below is None and reader.styles.setdefault(name, style) != style:
        other = letter.text if "variant" in (style, reader.styles[name]) else f"{name}_bold"
        other = f"var{name}: real" if other in (name, f"var{name}") else f"{other}: vector(n)"
        raise Unreadable(f"two different symbols would both be read as {name}", token, other)
    if scripts.below is not None and style == "bold" and context.kinds[name] == "vector":
        meant = f"{name}: sequence({context.type_of(name)})"
        raise Unreadable(f"a bold {name} with an index is no entry of {name}", token, meant)
    above = scripts.above or []
    index = spelling(above[0].parts[0]) if len(above) == 1 and above[0].bracket == "(" else ""
    if name != "e" and index != "T" and re.fullmatch(r"\w+([-+]\d+)?", index):
        is_called = row.peek().bracket == "("
        raise _unindexed(reader, name, scripts, token, "function" * is_called)
    if spelling(above) == "0" and context.kinds.get(name) != "scalar" and name not in reader.bound:
        cause = f"the 0 on {name} may be a label, an index or a power"
        raise Unreadable(cause, token, f"{name}: sequence" * (name not in context.kinds))
    if context.kinds.get(name) == "vector" and row.peek().bracket == "[" and scripts == Scripts():
        raise ambiguous(token, f"an entry of {name}", "a product", "write a subscript, or ( )")
    inside = row.peek().parts[0] if row.peek().bracket == "(" else []
    if name == "pi" and [node.kind for node in inside] == ["letter"]:
        raise ambiguous(token, "a function pi", "a product", r"rename it, or write \cdot")
    if name == "i" and letter.font == "upright":
        raise Unreadable("i may be the imaginary unit, but all values are real", token)
    if name in context.kinds or name in reader.bound or name in ("pi", "I"):
        return
    if name == "Delta" and scripts == Scripts() and row.peek().kind in ("letter", "accent"):
        cause = r"\Delta before a letter may be an increment or a factor"
        raise Unreadable(cause, token, "Delta: real")
    if letter.text in context.sizes and not re.fullmatch(rf"{letter.text}_(max|min|cal|bb)", name):
        cause = f"{letter.text} is declared, but {name} is not"
        raise Unreadable(cause, token, f"{name}: {context.type_of(letter.text)}")
    if style == "bold":
        raise Unreadable(f"{name} is bold, but is not declared", token, _guess(reader, [name]))
    if name == "Pi" or letter.kind == "word" or letter.font == "bb":
        kind = "function" if row.peek().bracket else "real"
        raise Unreadable(f"{name} is not declared", token, f"{name}: {kind}")
    if name in ("o", "Theta", "Omega", "O_tilde", "O_cal_tilde") and row.peek().bracket == "(":
        raise Unreadable(f"{name} is not declared, and of the orders only O(...) is read", token)
    if row.peek().bracket == "(" and _looks_called(reader, name, letter, scripts, row.peek()):
        cause = f"{name}(...) reads as a call or as a product; declare a function, or {name}: real"
        raise Unreadable(cause, token, f"{name}: function")


def _looks_called(reader: "Reader", name: str, letter: Node, scripts: Scripts, group: Node) -> bool:
    inside = [node for node in group.parts[0] if node.sign not in ("_", "'")]
    if any(node.sign in (",", ";") for node in inside):
        return True
    if name in reader.context.constrained or name == "e":
        return False
    if len(inside) == 1 and inside[0].kind in ("letter", "digit", "accent"):
        return True
    if letter.text in reader.quantities:
        return False
    terms = any(node.sign in ("+", "-") for node in inside[1:])
    functional = letter.text in _FUNCTION_LETTERS or letter.font == "cal"
    return functional or not (terms or scripts.above or group.parts[0][:1] == [])


def require_array(
    reader: "Reader", value: Term, use: str, token: Token, matrix: bool = False
) -> None:
    """A real number in place of a vector would make many a false statement true."""
    context = reader.context
    outside_indices = names_in(re.sub(r"(?<=\w)\[[^][]*\]", "", value.text))
    undeclared = [n for n in outside_indices if n not in (*context.kinds, *reader.bound, "I")]
    if undeclared and not context.rank(value) and not set(value.names) & set(context.sizes):
        cause = f"{value} stands in {use}, but {undeclared[0]} is not declared"
        raise Unreadable(cause, token, _guess(reader, undeclared, matrix))
    if use == "a transpose" and context.rank(value) == 0 and not context.has_arrays(value):
        name = next(iter(outside_indices), "")
        kind = "sequence(vector(d))" if context.kinds.get(name) == "sequence" else "vector(d)"
        raise Unreadable(
            f"{value} is transposed, but is a number", token, name and f"{name}: {kind}"
        )


def require_real(reader: "Reader", exponent: Term, token: Token) -> None:
    known = {*reader.context.kinds, *reader.context.constrained, *reader.bound}
    if "i" in {*exponent.names} - known and exponent.names != ["i"]:
        cause = "i may be the imaginary unit, but all values are real"
        raise Unreadable(cause, token, "i: integer")


def require_declared_after_transpose(reader: "Reader", factor: Term, token: Token) -> None:
    name = factor.text
    undeclared = factor.names == [name] and name not in (*reader.context.kinds, "I")
    if undeclared and name.partition("_")[0] not in _SCALAR_LETTERS:
        cause = f"{name} stands beside a transpose, but is not declared"
        raise Unreadable(cause, token, _guess(reader, [name]))


def require_declared_capitals(reader: "Reader", base: Term, use: str, token: Token) -> None:
    """A capital in such a place is mostly a matrix, and as a number it would commute."""
    known = {*reader.context.kinds, *reader.context.constrained, *reader.bound, *"INTL"}
    if capitals := [name for name in base.names if name[0].isupper() and name not in known]:
        cause = f"{capitals[0]} {use}, but is not declared as a matrix or as real"
        raise Unreadable(cause, token, _guess(reader, capitals))


def _guess(reader: "Reader", names: Sequence[str], matrix: bool = False) -> str:
    size = next((sizes[-1] for sizes in reader.context.sizes.values()), "n")
    arrays = [n for n in names if n.partition("_")[0] not in _SCALAR_LETTERS] or names
    matrices = [name for name in arrays if name[0].isupper()] or (arrays if matrix else [])
    vectors = [name for name in arrays if name not in matrices and not matrix]
    kinds = {f"matrix({size}, {size})": matrices, f"vector({size})": vectors}
    return "; ".join(f"{', '.join(these)}: {kind}" for kind, these in kinds.items() if these)
