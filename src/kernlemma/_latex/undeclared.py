"""Where a letter looks like more than a real number, and no declaration says so.

The formula is then refused with the declaration that is probably meant, since an undeclared name
would commute, be constant in a sum, and multiply its bracket.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from .context import Context
from .layout import Node, spelling
from .terms import Row, Scripts, Term, ambiguous, names_in, times, within
from .tokens import Token, Unreadable

if TYPE_CHECKING:
    from .grammar import Reader

_FUNCTION_LETTERS = {*"fghuFGH", "phi", "varphi", "psi", "Phi", "Psi", "ell"}
_SCALAR_LETTERS = {"alpha", "gamma", "delta", "eps", "eta", "lam", "rho", "sigma", "tau", *"cknt"}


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


def unindexed(
    reader: "Reader", name: str, scripts: Scripts, token: Token, kind: str = ""
) -> Unreadable:
    is_array = reader.arrays or name in reader.bold or spelling(scripts.above or ()) == r"\top"
    kind = kind or "sequence" + "(vector(d))" * bool(is_array)
    return Unreadable(f"{name} has an index, but is not declared", token, f"{name}: {kind}")


def refuse_an_argument(reader: "Reader", value: Term, group: Node) -> None:
    """Nobody brackets one number to multiply by it, so `w(t)` and `f_n(x)` are functions."""
    inside = group.parts[0] if group.bracket == "(" else []
    is_one = len(inside) == 1 and inside[0].kind in ("letter", "digit")
    if is_one and not (group.apart or reader.context.rank(argument := Term(inside[0].text))):
        readings = f"{value} at {argument}", times([value, argument])
        raise ambiguous(group.token, *readings, r"declare a function, or write \cdot")


def require_meaning(reader: "Reader", name: str, letter: Node, scripts: Scripts, row: Row) -> None:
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
        raise unindexed(reader, name, scripts, token, "function" * is_called)
    is_number = context.kinds.get(name) == "scalar" or name in ("e", *reader.bound)
    if spelling(above) == "0" and not is_number:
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
        pairs = pairwise(node.text for node in within(reader.whole))
        kind = "smooth(d, L)" if (r"\nabla", name) in pairs else "function"
        raise Unreadable(cause, token, f"{name}: {kind}")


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
    outside_indices = _outside_indices(value.text)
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


def require_random(reader: "Reader", use: str, text: str, token: Token) -> set[str]:
    """The sources of randomness in a mean. Of a constant, many a false statement would be true."""
    context, names = reader.context, _outside_indices(text)
    used = {*names, *re.findall(r"(\w+)\(", text)}
    random = used.union(*(context.uses.get(name, ()) for name in used)) & context.random
    unknown = [name for name in names if name not in (*context.kinds, *reader.bound, "I", "e")]
    likely = [name for name in unknown if re.match("[U-Z](_|$)", name)]
    if not (likely or random):
        suspects = unknown if context.random else [n for n in names if n not in reader.bound]
        likely = sorted(suspects, key=lambda name: (name not in unknown, name[0].islower()))[:1]
    if not likely:
        return random - context.defined
    kind = "iid" if context.kinds.get(likely[0]) == "sequence" else "random"
    kind += f"({context.type_of(likely[0])})" if likely[0] in context.sizes else ""
    cause = f"{likely[0]} stands in {use}(...), but is not declared as random"
    raise Unreadable(cause, token, f"{', '.join(likely)}: {kind}")


def _outside_indices(text: str) -> list[str]:
    """The names that are neither an index, nor a binder's variable or bounds."""
    ranges = " ".join(re.findall(r", \w+, [^(),]+, [^(),]+\)", text))
    return [
        n for n in names_in(re.sub(r"(?<=\w)\[[^][]*\]", "", text)) if n not in names_in(ranges)
    ]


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
    return "; ".join(as_arrays(reader.context, names, matrix))


def as_arrays(context: Context, names: Sequence[str], matrix: bool = False) -> list[str]:
    """Capitals as matrices and the others as vectors, apart from the usual scalars."""
    size = next(reversed(context.lengths), "n")
    arrays = [n for n in names if n.partition("_")[0] not in _SCALAR_LETTERS] or names
    kinds = {True: f"matrix({size}, {size})", False: f"vector({size})"}
    return [f"{name}: {kinds[matrix or name[0].isupper()]}" for name in arrays]
