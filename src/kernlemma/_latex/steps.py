"""The steps of a chain, each with its plain reading and the others that it might have."""

from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby

from .._base.errors import InputError
from .._base.result import Result
from .._expr.statement import Source
from . import symbols as tex
from .chains import Chain, is_name
from .context import Context
from .declarations import conditions
from .grammar import Doubt, Reader
from .layout import Node
from .tokens import Unreadable

_MOST_DOUBTS = 6  # that are tried one by one


@dataclass(frozen=True)
class Link:
    """One relation sign with its two sides, still unread."""

    left: list[Node]
    sign: Node
    right: list[Node]
    conditions: Sequence[Node] = ()
    premises: tuple["Link", ...] = ()  # those that an implication sign puts before it
    number: int = 1  # among the signs of its display
    hedge: Node | None = None

    def relation(self, reader: Reader) -> str:
        return " ".join(self.words(reader))

    def words(self, reader: Reader) -> tuple[str, str, str]:
        if self.sign.sign not in tex.RELATIONS:
            cause = f"{self.sign.token.text} makes no claim that could be checked"
            raise Unreadable(cause, self.sign.token)
        reader.hedge = reader.hedge or self.hedge
        left, right = reader.sized(self.left, self.right)
        if self.sign.sign in tex.LOEWNER:
            left, right = reader.matrices(left, right, self.sign.token)
        return left.text, tex.RELATIONS[self.sign.sign], right.text

    def facts(self, reader: Reader) -> tuple[str, ...]:
        premises = (premise.relation(reader) for premise in self.premises)
        return (*conditions(reader, self.conditions).facts, *premises)

    def source(self, reader: Reader) -> Source:
        text, facts = self.relation(reader), self.facts(reader)
        return Source(text, assume=facts, limit=tuple(reader.limits) * ("O(" in text))


def links(chains: Sequence[Chain]) -> list[Link]:
    """Every relation that is claimed. A definition is not, and a side is never skipped."""
    found: list[Link] = []
    earlier: list[Link] = []
    count = 0
    for chain in chains:
        if not chain.signs:
            raise _no_relation(chain.sides[0])
        own = list(_claimed(chain, count))
        count += len(chain.signs)
        arrow = chain.connective
        if arrow and arrow.sign not in (r"\implies", r"\iff", r"\therefore"):
            raise Unreadable(f"{arrow.token.text} is not read", arrow.token)
        if arrow and found and arrow.sign != r"\therefore":
            if not earlier:  # What an implication starts from is supposed, not claimed.
                earlier, found = _last_chain(found, chains, chain)
                latest = earlier
            found += [replace(link, premises=tuple(earlier)) for link in own]
            if arrow.sign == r"\iff":
                given = (*earlier[: -len(latest)], *own)
                back = {"premises": given, "number": own[0].number} if own else {}
                found += [replace(link, **back) for link in latest]  # type: ignore[arg-type]
            earlier, latest = earlier + own, own
        else:
            found, earlier = found + own, []
    return found


def _last_chain(
    found: list[Link], chains: Sequence[Chain], chain: Chain
) -> tuple[list[Link], list[Link]]:
    before = chains[next(i for i, each in enumerate(chains) if each is chain) - 1]
    inside = [any(link.sign is sign for sign in before.signs) for link in found]
    if not any(inside):
        raise Unreadable("an implication starts from a definition", before.signs[0].token)
    return found[inside.index(True) :], found[: inside.index(True)]


def _claimed(chain: Chain, count: int) -> Iterator[Link]:
    sides = list(chain.sides)
    for place, sign in enumerate(chain.signs):
        if sign.sign == ":=":  # Its neighbours speak of the value, which the new name stands for.
            pair = (place, place + 1)[:: -1 if sign.token.text in ("=", r"\eqqcolon") else 1]
            for name, value in (pair, pair[::-1]):
                if is_name(sides[name]):
                    sides[name] = sides[value]
                    break
    for place, sign in enumerate(chain.signs):
        if sign.sign != ":=":
            # In a = b + O(h) = c + O(h), each order is a claim about a.
            start = next(i for i in range(place, -1, -1) if not i or not _has_order(sides[i]))
            if any(each.sign != "=" for each in chain.signs[start:place]):
                start = place
            number, hedge = count + place + 1, chain.hedges.get(place + 1)
            yield Link(sides[start], sign, sides[place + 1], chain.conditions, (), number, hedge)


def _has_order(side: Sequence[Node]) -> bool:
    return len(side) > 1 and side[-2].text == "O" and side[-1].bracket == "("


def _no_relation(side: Sequence[Node]) -> Unreadable:
    node = next((node for node in side if node.kind == "fault"), None)
    if node is None:
        return Unreadable("a relation such as = or \\le is missing", side[0].token)
    return Unreadable(node.text, node.token)


@dataclass(frozen=True)
class Readings:
    """A statement as convention reads it, and as its author might have meant it instead."""

    usual: Source
    likely: Source | None = None  # about as natural as the usual one
    possible: tuple[Source, ...] = ()  # meant only if the usual one is false
    doubts: tuple[Doubt, ...] = ()
    hedge: Node | None = None  # words beside it that were dropped

    def only(self) -> Source:
        if self.likely:
            raise self._ambiguous(self.likely, "")
        return self.usual

    def decided(self, decide: Callable[[Source], Result]) -> Result:
        result = decide(self.usual)
        refuted = result.verdict == "refuted"
        if refuted and self.hedge:
            raise Unreadable(f"it is false as it stands, but {self.hedge.text}", self.hedge.token)
        rivals = [self.likely] * bool(refuted or result) + [*self.possible] * refuted
        for rival in dict.fromkeys(filter(None, rivals)):
            other = None
            with suppress(InputError):  # Then it is no reading at all.
                other = decide(rival)
            if other is None or (other.verdict == "refuted") == refuted:
                continue
            if other or not refuted or rival is self.likely:
                which = "first" if refuted else "second"
                raise self._ambiguous(rival, f", and only the {which} is refuted")
        return result

    def _ambiguous(self, other: Source, outcome: str) -> Unreadable:
        first, second = self.usual.statement, other.statement
        if first == second:
            first, second = (f"given {', '.join(each.assume)}" for each in (self.usual, other))
        cause = f"this is ambiguous: it reads as {first} or as {second}{outcome}"
        remedies = "; or ".join(dict.fromkeys(doubt.remedy for doubt in self.doubts))
        return Unreadable(f"{cause}; {remedies}", self.doubts[0].token)


def readings(context: Context, whole: Sequence[Node], read: Callable[[Reader], Source]) -> Readings:
    """Read once by convention, and again for each doubt that this raised."""

    def flipped(doubts: Set[int]) -> Source | None:
        with suppress(Unreadable):
            return read(Reader(context, whole, doubts)) if doubts else None
        return None

    try:
        usual = read(reader := Reader(context, whole))
    except RecursionError:
        raise Unreadable("its functions or sums nest too deeply") from None
    if not (doubts := reader.doubts):
        return Readings(usual, hedge=reader.hedge)
    # An author keeps to one convention, so the even doubts go together.
    likely = flipped({place for place, doubt in enumerate(doubts) if doubt.even})
    sets = [{place} for place in range(min(len(doubts), _MOST_DOUBTS))] + [{*range(len(doubts))}]
    possible = dict.fromkeys(filter(None, map(flipped, sets)))
    return Readings(usual, likely, tuple(possible), tuple(doubts), reader.hedge)


def joined(reader: Reader, claimed: Sequence[Link]) -> tuple[str, tuple[str, ...]]:
    """All the links as one statement, and the facts that they share."""
    groups = [
        (given, chained(reader, list(group)))
        for given, group in groupby(claimed, lambda link: link.facts(reader))
    ]
    if len(groups) == 1:
        return groups[0][1], groups[0][0]
    if any(fact.endswith(" integer") for given, _ in groups for fact in given):
        raise Unreadable("its parts have different conditions; check each by itself")
    texts = (f"(({') and ('.join(given)}) -> {text})" if given else text for given, text in groups)
    return " and ".join(texts), ()


def chained(reader: Reader, claimed: Sequence[Link]) -> str:
    found: list[str] = []
    last = None
    for link in claimed:
        left, *rest = link.words(reader)
        goes_on = link.left is last and left == found[-1]
        found += rest if goes_on else [*["and"] * bool(found), left, *rest]
        last = link.right
    return " ".join(found)
