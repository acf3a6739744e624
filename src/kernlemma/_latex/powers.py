"""What the scripts on a value mean: an index, a transpose, an inverse or a power."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import undeclared
from .layout import Node, spelling
from .terms import Level, Scripts, Term, call, raised
from .tokens import Token, Unreadable

if TYPE_CHECKING:
    from .grammar import Reader

TRANSPOSED = (r"\top", "T")


def scripted(reader: "Reader", base: Term, scripts: Scripts, token: Token) -> Term:
    """A value with its index, transposition or power."""
    if scripts.below is not None:
        if spelling(scripts.below) == "+":
            base = call("max", base, 0)
        elif reader.context.rank(base):
            base = _before_its_index(reader, base, scripts, token)
            base = Term(f"{base.at(Level.ATOM)}[{', '.join(indices(reader, scripts.below))}]")
        else:
            raise Unreadable(f"{base} has a subscript, but is no vector or matrix", token)
    if scripts.primes > 1 or (scripts.primes and not reader.context.rank(base)):
        name = base.text.partition("[")[0]
        known = name in reader.context.sizes and scripts.primes == 1
        meant = f"{name}_prime: {reader.context.type_of(name)}" if known else ""
        raise Unreadable(f"the prime on {base} is not read", token, meant)
    if scripts.primes:
        base = raised(base, Term("T"))
    return base if scripts.above is None else _power(reader, base, scripts.above, token)


def _before_its_index(reader: "Reader", array: Term, scripts: Scripts, token: Token) -> Term:
    """`A^{-1}_{ij}` and `A_{ij}^{-1}` print alike. The power is taken if it is the array's."""
    shown, is_matrix = spelling(scripts.above or ()), reader.context.rank(array) == 2
    if not scripts.above or not (shown in TRANSPOSED or reader.context.is_square(array)):
        return array
    if shown in TRANSPOSED and not is_matrix and (shown != "T" or not reader.has_horizon):
        meant = f"{array}: sequence(vector(d))" * array.text.isidentifier()
        raise Unreadable(f"an entry of {array} is a number, but is transposed", token, meant)
    is_inverse = shown == "-1"
    usual = is_matrix if shown in TRANSPOSED else is_inverse and scripts.above_first
    if usual != (shown not in TRANSPOSED and reader.prefers_other(token, is_inverse)):
        array, scripts.above = _power(reader, array, scripts.above, token), None
    return array


def _power(reader: "Reader", base: Term, above: list[Node], token: Token) -> Term:
    shown, rank = spelling(above), reader.context.rank(base)
    if shown == "T" and rank == 0 and reader.context.has_arrays(base) and not reader.has_horizon:
        return base  # a product such as u^T*v, which is its own transpose
    if shown.removeprefix("-") in TRANSPOSED and (rank or above[-1].font or shown[-1] != "T"):
        undeclared.require_array(reader, base, "a transpose", token)
        is_italic = shown[-1] == "T" and not above[-1].font
        in_doubt = is_italic and reader.context.is_square(base) and reader.has_horizon
        if in_doubt and reader.prefers_other(token, reader.uses_horizon, r"write ^\top or ^{(T)}"):
            return call("matpow", base, shown)
        base = call("inv", base) if shown[0] == "-" else base
        return raised(base, Term("T")) if rank != 0 else base
    if shown == r"\dagger" or (shown == "+" and rank):
        undeclared.require_array(reader, base, "a pseudo-inverse", token, matrix=True)
        return call("pinv", base)
    may_transpose = rank == 2 and shown in {"t", "H"} - {*reader.context.kinds, *reader.bound}
    if may_transpose and reader.prefers_other(token, False, r"write ^\top for a transpose"):
        return raised(base, Term("T"))
    if shown == "+":
        return call("max", base, 0)
    exponent = reader.formula(above)
    if base.text == "e":
        undeclared.require_real(reader, exponent, token)
    if exponent.text == "T" and rank:  # In plain text ^T would be the transpose.
        return call("matpow", base, exponent)
    if exponent.text in ("-1", "-1/2") and not rank:
        undeclared.require_declared_capitals(reader, base, "is inverted", token)
    if rank == 2 and exponent.text.removeprefix("-") == "1/2":
        base = call("sqrt", base)
        return call("inv", base) if exponent.text[0] == "-" else base
    if rank == 2 and re.fullmatch(r"-\d+", exponent.text):
        base = call("inv", base)
        return base if exponent.text == "-1" else raised(base, Term(exponent.text[1:]))
    return raised(base, exponent)


def indices(reader: "Reader", below: Sequence[Node]) -> list[str]:
    """`ij` and `i,j` are two indices."""
    paired = len(below) == 2 and all(node.kind in ("letter", "digit") for node in below)
    if paired and [node.kind for node in below] != ["digit", "letter"]:
        return [reader.formula([node]).text for node in below]
    return [each.text for each in reader.listed(below)]
