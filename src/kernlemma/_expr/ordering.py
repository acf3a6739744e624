"""An order for terms, sides and facts that depends neither on names nor on how they were typed."""

from collections.abc import Mapping, Sequence
from zlib import crc32

from .tree import Expr, make, subtrees

_MIRRORED = {">": "<", ">=": "<="}
_ANY_ORDER = ("add", "mul", "max", "min", "=", "!=")


def canonical(claim: Expr, facts: Sequence[Expr]) -> tuple[Expr, tuple[Expr, ...]]:
    """Symbols are told apart by where they stand; of two that stand alike, either may be first."""
    trees = [_arranged(tree, None) for tree in (claim, *facts)]
    parts = subtrees(*trees)
    free = dict.fromkeys(part.name for part in parts if any(part.name in t.free for t in trees))
    colours = dict.fromkeys(free, 0)
    for _ in range(len(free) + 1):
        for _ in range(2):
            colours = _refined(trees, parts, colours)
        values = list(colours.values())
        tied = [name for name in free if values.count(colours[name]) > 1]
        if not tied or len(free) > 12:
            break
        colours[min(tied, key=colours.__getitem__)] += 1
    marks = _marks(parts, colours)
    rest = sorted(trees[1:], key=lambda fact: (fact.size, marks[fact]))
    return _arranged(trees[0], marks), tuple(dict.fromkeys(_arranged(f, marks) for f in rest))


def _digest(*values: object) -> int:
    return crc32(repr(values).encode())


def _marks(parts: Sequence[Expr], colours: Mapping[str, int]) -> dict[Expr, int]:
    marks: dict[Expr, int] = {}
    for part in parts:
        inner = [marks[arg] for arg in part.args]
        inner = sorted(inner) if part.op in _ANY_ORDER else inner
        marks[part] = _digest(part.op, part.type.kind, part.value, colours.get(part.name), inner)
    return marks


def _refined(
    trees: Sequence[Expr], parts: Sequence[Expr], colours: Mapping[str, int]
) -> dict[str, int]:
    """A colour for each symbol from all that surrounds it."""
    marks = _marks(parts, colours)
    around: dict[Expr, list[int]] = {part: [] for part in parts}
    around[trees[0]].append(1)
    found = dict(colours)
    for part in reversed(parts):
        context = _digest(marks[part], sorted(around[part]))
        for place, arg in enumerate(part.args):
            around[arg].append(_digest(context, part.op in _ANY_ORDER or place))
        if part.name in found:
            found[part.name] = context
    return found


def _arranged(expr: Expr, marks: Mapping[Expr, int] | None) -> Expr:
    if not expr.args:
        return expr
    args = list(expr.args[::-1] if expr.op in _MIRRORED else expr.args)
    if marks and expr.op in _ANY_ORDER:  # A product has one matrix at most.
        args.sort(key=lambda arg: (-arg.size, marks[arg]))
    return make(_MIRRORED.get(expr.op, expr.op), *(_arranged(arg, marks) for arg in args))
