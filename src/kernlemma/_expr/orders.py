"""Reading a relation that has O(...) among the terms of its right side."""

from collections.abc import Callable

from .._base.errors import InputError
from .syntax import Node
from .tree import Expr, make, number

Reader = Callable[[Node], Expr]


def order(read: Reader, relation: Node) -> Expr | None:
    left, right = relation.parts
    if not (bounds := _bounds(read, right)):
        return None
    if relation.text == "!=":
        raise InputError("an order is written LEFT = RIGHT + O(BOUND), or with <= or >=")
    sides = read(left), _rest(read, right)
    if relation.text != "=":  # Only an excess counts.
        above, below = sides if "<" in relation.text else sides[::-1]
        sides = make("max", above - below, 0), number(0)
    sizes = [make("abs", bound) for bound in bounds] if bounds[1:] else bounds
    return make("big_o", *sides, make("add", *sizes))


def _is_an_order(node: Node) -> bool:
    return node.kind == "call" and node.parts[0].text == "O" and len(node.parts) == 2


def _bounds(read: Reader, node: Node) -> list[Expr]:
    """Each is times the factors that stand beside its O."""
    if _is_an_order(node):
        return [read(node.parts[1])]
    parts = node.parts if node.kind in ("sum", "negative", "product") else ()
    found = {place: own for place, part in enumerate(parts) if (own := _bounds(read, part))}
    if node.kind != "product" or not found:
        return [bound for own in found.values() for bound in own]
    place = min(found)
    others = [read(part) for part in (*parts[:place], *parts[place + 1 :])]
    return [make("mul", *others, bound) for bound in found[place]]


def _rest(read: Reader, node: Node) -> Expr:
    """With 0 for each O."""
    if node.kind == "negative":
        return -_rest(read, node.parts[0])
    if node.kind in ("sum", "product"):
        return make("add" if node.kind == "sum" else "mul", *(_rest(read, p) for p in node.parts))
    return number(0) if _is_an_order(node) else read(node)
