"""Bars look the same whether they open or close, so their pairing is searched for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count as count_from
from itertools import islice

from . import symbols as tex
from .layout import Node, bracketed, ends_operand
from .tokens import Unreadable

MAX_BARS = 60
_MAX_TRIES = 3000


def with_bars_paired(nodes: Sequence[Node]) -> list[Node]:
    """`|` and `\\|` as groups, if there is just one way to pair them. `F|_a^b` is `[F]_a^b`."""
    bars = [node for node in nodes if node.sign in tex.BARS]
    if not bars:
        return list(nodes)
    if len(bars) > MAX_BARS:
        raise Unreadable(f"it has more than the limit of {MAX_BARS} bars", bars[0].token)
    place = nodes.index(bars[0])
    scripted = [node.sign for node in nodes[place + 1 : place + 2]] in (["_"], ["^"])
    if scripted and not bars[1:] and not any(n.sign in ("+", "-") for n in nodes[1:place]):
        return [Node("group", "[", bars[0].token, (list(nodes[:place]),)), *nodes[place + 1 :]]
    ways = _pairings(nodes)
    if not ways or any(map(_has_double_bars, ways)):
        ways = _pairings(_doubled(nodes)) or ways
    if len(ways) != 1:
        cause = (
            r"the bars pair up as in |a| b |c| or as in |a |b| c|; write \lvert and \rvert"
            if ways
            else "a bar has no partner; conditioning is not read"
        )
        raise Unreadable(cause, bars[0].token)
    return bracketed(ways[0])


def _doubled(nodes: Sequence[Node]) -> list[Node]:
    found: list[Node] = []
    for node in nodes:
        if found and found[-1].sign == node.sign == "|":
            found[-1] = replace(found[-1], text=r"\|")
        else:
            found.append(node)
    return found


def _has_double_bars(nodes: Sequence[Node]) -> bool:
    """Whether there is an `||x||`, which is a norm."""
    groups = [node.parts[0] for node in bracketed(nodes) if node.bracket == r"\lvert"]
    return any(len(inside) == 1 and inside[0].bracket == r"\lvert" for inside in groups)


def _pairings(nodes: Sequence[Node]) -> list[list[Node]]:
    """Up to two ways to tell opening bars from closing ones, with no operand missing."""
    places = [place for place, node in enumerate(nodes) if node.sign in tex.BARS]
    tried = count_from(0)

    def ways(count: int, unclosed: tuple[str, ...], opened: bool) -> Iterable[tuple[str, ...]]:
        if next(tried) > _MAX_TRIES:
            raise Unreadable(r"the bars are too many to pair; write \lvert and \rvert")
        if count == len(places) and not unclosed:
            yield ()
        if count == len(places) or len(unclosed) > len(places) - count:
            return
        place = places[count]
        bar, before = nodes[place].text, nodes[place - 1] if place else None
        after = nodes[place + 1].sign if place + 1 < len(nodes) else ","
        complete = before is not None and (
            not opened if before.sign in tex.BARS else ends_operand(before)
        )
        if complete and unclosed[-1:] == (bar,):
            closing = tex.BRACKETS[tex.BARS[bar]]
            yield from ((closing, *rest) for rest in ways(count + 1, unclosed[:-1], False))
        signed = after in ("+", "-") and not (complete and unclosed)
        if signed or after not in (*tex.OPERATIONS, *tex.RELATIONS, "^", "_", ",", "!"):
            yield from ((tex.BARS[bar], *rest) for rest in ways(count + 1, (*unclosed, bar), True))

    found = []
    for way in islice(ways(0, (), False), 2):
        chosen = dict(zip(places, way, strict=True))
        found.append(
            [replace(n, text=chosen[i]) if i in chosen else n for i, n in enumerate(nodes)]
        )
    return found
