"""Goals, and the tables of the rules that may reduce one goal to others.

A rule takes a goal and the parameters of one step of a proof, which are plain JSON, and gives the
goals that are left. It raises `Rejected` if it does not apply. If all that it gives hold, so does
the goal: that is all that a reader has to verify of each rule.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeVar

from .._expr.logic import conjuncts, truths
from .._expr.reader import Scope
from .._expr.statement import Statement
from .._expr.tree import Expr, Type, fresh, scalars, symbol

Json: TypeAlias = "str | int | bool | Sequence[Json] | Mapping[str, Json] | None"
Proof: TypeAlias = Mapping[str, Json]  # "rule", its parameters, and "then": a proof for each goal


class Rejected(ValueError):
    """A step of a proof does not follow."""


def need(condition: object, complaint: str) -> None:
    if not condition:
        raise Rejected(complaint)


@dataclass(frozen=True)
class Goal:
    """For all values of the symbols, if each fact holds then the claim does.

    A formula in random symbols holds almost surely.
    """

    symbols: Mapping[str, Expr]
    facts: tuple[Expr, ...]
    claim: Expr

    def read(self, text: str) -> Expr:
        return Scope(self.symbols).read(text)

    def formula(self, text: str) -> Expr:
        truths(found := self.read(text))
        return found

    def number(self, text: str) -> Expr:
        scalars(found := self.read(text))
        return found

    def asking(self, claim: Expr) -> "Goal":
        return replace(self, claim=claim)

    def knowing(self, *facts: Expr) -> "Goal":
        """With more facts, which follow from those it has."""
        new = (part for fact in facts for part in conjuncts(fact))
        return replace(self, facts=tuple(dict.fromkeys([*self.facts, *new])))

    def supposing(self, *facts: Expr) -> "Goal":
        """In one case of several. An event need not hold almost surely nor fail so."""
        need(not any(fact.type.random for fact in facts), "a case must not be a random event")
        return self.knowing(*facts)

    def introducing(self, stem: str, type: Type) -> tuple["Goal", Expr]:
        """With a new symbol, of which nothing is known."""
        # These would not be read back as symbols.
        taken = {*self.symbols, "T", "I", "pi", "oo"}
        new = symbol(fresh(stem, taken) if stem in taken else stem, type)
        return replace(self, symbols={**self.symbols, new.name: new}), new


@dataclass(frozen=True)
class Rule:
    apply: Callable[..., list[Goal]]
    trusts: tuple[str, ...] = ()  # the procedures that it runs again


RULES: dict[str, Rule] = {}
# The first step of a certificate takes the whole `Statement`. The key is a verdict and a name.
OPENINGS: dict[tuple[str, str], Rule] = {}
_Rule = TypeVar("_Rule", bound=Callable[..., list[Goal]])


def rule(name: str, *trusts: str) -> Callable[[_Rule], _Rule]:
    def register(apply: _Rule) -> _Rule:
        need(name not in RULES, f"two rules are called {name!r}")
        RULES[name] = Rule(apply, trusts)
        return apply

    return register


def opening(verdict: str, name: str, *trusts: str) -> Callable[[_Rule], _Rule]:
    def register(apply: _Rule) -> _Rule:
        OPENINGS[verdict, name] = Rule(apply, trusts)
        return apply

    return register


def hypothetical(statement: Statement, claim: Expr) -> Goal:
    """The claim, under the statement's facts and in its domain."""
    return Goal(statement.symbols, (), claim).knowing(*statement.hypotheses)
