"""The declarations, facts and limits in force at one place of a paper, in the plain language."""

import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache

from .._expr.logic import is_comparison
from .._expr.statement import Source
from .._expr.syntax import parse
from .context import Context, Declared, context_of, declared, mentioned
from .terms import Term


@lru_cache(4096)
def names_of(text: str) -> frozenset[str]:
    """Of a statement, a fact or a limit."""
    if whole := re.fullmatch(r"([\w, ]+?)\s+(is\s+(an?\s+)?)?(integer|whole)", text):
        text = f"({whole[1]})"
    return mentioned(parse(text, relation="," in text and not whole)) - {"pi", "oo"}


@dataclass(frozen=True)
class Hypotheses:
    let: tuple[str, ...] = ()
    assume: tuple[str, ...] = ()
    limits: tuple[tuple[str, ...], ...] = ()  # each with the fact that gives its side, if any
    uniform: tuple[str, ...] = ()
    lapsed: tuple[tuple[frozenset[str], str], ...] = ()  # names, and what ceased to hold of them

    @property
    def context(self) -> Context:
        return context_of(self.let, self.assume)

    def declaring(self, texts: Sequence[str], place: str = "") -> "Hypotheses":
        """A new declaration of a name replaces the old, with the facts and definitions on it."""
        new, kinds = [*map(declared, texts)], self.context.kinds

        def replaced(old: Declared) -> set[str]:
            return {
                name
                for each in new
                for name in {*each.names} & {*old.names}
                if _replaces(each, old, kinds.get(name) == "sequence")
            }

        gone = {name for text in self.let for name in replaced(declared(text))}
        stale = self._resting_on(gone)
        let, lapsed = [], []
        for old in map(declared, self.let):
            kept = _narrowed(old, {*old.names} - replaced(old))
            if kept and old.kind != "type" and _bare(old.uses) & (stale - {*old.names}):
                lapsed.append((frozenset(old.names), kept))
            elif kept:
                let.append(kept)
        lapsed += [(names_of(f), f) for f in self.assume if _bare(names_of(f)) & stale]
        named = {name for each in new for name in each.names}
        cause = f"ceased to hold at {place}, which declares {', '.join(sorted(gone))} anew"
        return Hypotheses(
            (*let, *texts),
            tuple(fact for fact in self.assume if not _bare(names_of(fact)) & stale),
            tuple(limit for limit in self.limits if not names_of(limit[0]) & stale),
            tuple(name for name in self.uniform if name not in stale),
            (
                *(each for each in self.lapsed if not each[0] & named),
                *((n, f"{text} {cause}") for n, text in lapsed),
            ),
        )

    def _resting_on(self, names: set[str]) -> set[str]:
        """These names, and those whose definitions use them."""
        equations = [each for each in map(declared, self.let) if each.kind != "type"]
        while more := {e.names[0] for e in equations if _bare(e.uses) & names} - names:
            names = names | more
        return names

    def after(self, inner: "Hypotheses", place: str) -> "Hypotheses":
        """These again, at the end of an environment."""
        ended = (fact for fact in inner.assume if fact not in self.assume)
        notes = [
            (names_of(f), f"{f} ceased to hold at {place}, with its environment") for f in ended
        ]
        return replace(self, lapsed=(*self.lapsed, *notes))

    def notes(self, names: Set[str]) -> list[str]:
        """Why the author may believe more of these names than is in force."""
        near = self._closure(names)
        return [f"{text}." for its, text in self.lapsed if its & names and _is_about(its, near)][
            -2:
        ]

    def moving(self, limit: str, *side: str) -> "Hypotheses":
        kept = (each for each in self.limits if _mover(each[0]) != _mover(limit))
        return replace(self, limits=(*kept, (limit, *side)))

    def around(self, step: Source, wide: bool = False) -> Source:
        """The step with the hypotheses that bear on it, so that no witness holds idle values.

        A fact bears on it if they share a name. With `wide`, so does a fact about a matrix whose
        size the step names, as X^T*X = I does on d <= n.
        """
        named = [name for text in (step.statement, *step.assume) for name in names_of(text)]
        names, explicit = self._closure(named), self._closure(named, False)
        is_order = "O" in names
        limits = [each for each in self.limits if is_order and _mover(each[0]) in names]
        limits = [(each,) for each in step.limit] or limits
        own = [*step.assume, *(fact for each in limits for fact in each[1:])]
        implied = [str(f) for f in self.context.implied if is_comparison(f) and not f.type.random]
        waiting = {
            fact: self._closure(names_of(fact), False)
            | (self._closure(names_of(fact)) & explicit if wide else set())
            for fact in (*self.assume, *implied)
        }
        taken: set[str] = set()
        names |= self._closure(name for each in limits for name in names_of(each[0]))
        while more := {f for f, its in waiting.items() if f not in taken and _ties(its, names)}:
            taken |= more
            names |= self._closure(name for fact in more for name in waiting[fact])
        if "I" in names:  # With no array in sight, it would be a number.
            arrays = [n for n in self.context.scope.symbols if self.context.has_arrays(Term(n))]
            names |= self._closure(arrays[: not names & {*arrays}])
        let = tuple(filter(None, (_narrowed(declared(text), names) for text in self.let)))
        # What a declaration that is left out implies of its sizes and parameters still holds.
        narrow = context_of(let)
        known = {*map(str, narrow.implied)}
        whole = [
            f"{name}: integer"
            for name, each in self.context.scope.symbols.items()
            if name in names and name not in narrow.kinds and each.type.kind == "integer"
        ]
        facts = [fact for fact in waiting if fact in taken and fact not in known]
        return Source(
            step.statement,
            (*let, *whole),
            tuple(dict.fromkeys([*facts, *own])),
            tuple(each[0] for each in limits),
            tuple(name for name in self.uniform if is_order and name in names),
        )

    def _closure(self, start: Iterable[str], through_types: bool = True) -> set[str]:
        """These names, and those that their declarations use."""
        every = [e for e in map(declared, self.let) if through_types or e.kind != "type"]
        names, size = set(start), -1
        while size < len(names):
            size, bare = len(names), _bare(names)
            for each in every:
                if used := bare.intersection(each.names):
                    names |= used | each.uses
        return names


def _replaces(new: Declared, old: Declared, is_sequence: bool) -> bool:
    """A rule joins a sequence's type and its other rules, unless it gives the same terms."""
    if new.kind != "rule" or not is_sequence:
        return True
    if old.kind != "rule" or new.left is None or old.left is None:
        return False
    first, second = new.left.parts[-1], old.left.parts[-1]
    return first == second or bool(first.names() and second.names())


def _narrowed(each: Declared, names: set[str]) -> str:
    kept = [name for name in each.names if name in names]
    if len(kept) in (0, len(each.names)):
        return each.text if kept else ""
    return ", ".join(kept) + re.findall(r"(?s)[:~∼].*", each.text)[0]


def _mover(limit: str) -> str:
    node = parse(limit)
    return node.parts[0].text if node.parts else ""


def _bare(names: Iterable[str]) -> set[str]:
    return {name.rstrip("(") for name in names}


def _is_about(fact: Set[str], names: Set[str]) -> bool:
    return all(name in names for name in fact if name[-1] != "(")


def _ties(first: set[str], second: set[str]) -> bool:
    """A fact with no names at all may be absurd, so it bears on everything."""
    own = {name for name in first if name[-1] != "(" and name != "I"}
    return not own or bool(own & second)
