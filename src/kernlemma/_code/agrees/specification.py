"""A formula as the specification of a function: which inputs it allows, and its values there."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from flint import arb, fmpq

from ..._base.errors import InputError, Undecided, Undefined
from ..._expr.conditions import defined
from ..._expr.evaluator import Evaluator, Value
from ..._expr.reader import wanted_whole
from ..._expr.statement import Statement
from ..._expr.syntax import spelling
from ..._expr.tree import Expr, Type, described, subtrees
from ..._numbers import reals
from ..._numbers.refine import refine
from ..tracing import function_name
from .means import integrated

# An int, a float, or an array: a matrix has two axes, and a sequence one more than its terms.
Inputs: TypeAlias = Mapping[str, Any]
_NEGLIGIBLE = arb(2) ** -1080


class PastTheEnd(Undefined):
    """A sequence is read beyond the terms that were drawn."""


class Specification:
    def __init__(self, statement: Statement) -> None:
        self.goal, self._recurrences = statement.goal, statement.recurrences
        if self.goal.type.kind not in ("real", "integer", "matrix"):
            raise InputError(f"{self.goal} is {described(self.goal.type)}; give the value alone")
        self.symbols = {n: s for n, s in statement.symbols.items() if not s.type.random}
        for name, symbol in self.symbols.items():
            if symbol.type.kind == "function":
                raise InputError(f'no values can be drawn for {name}: define it, "{name}(u) = ..."')
        self._rules = [fact for rule in self._recurrences.values() for fact in rule.facts]
        self.assumed = statement.assumed
        laws = [f for f in statement.declared if any(p.type.random for p in subtrees(f))]
        given = (*statement.declared, *statement.assumed)
        self.facts = [fact for fact in given if fact not in (*self._rules, *laws)]
        self._defined, self._value = cache(defined), integrated(self.goal, laws)
        if self._value.type.random:
            raise InputError(f"{self.goal} is random: give a mean or a probability")
        if any(part.type.random for fact in self.facts for part in subtrees(fact)):
            raise InputError("no values can be drawn that meet a fact on a random variable")
        # Inside a binder, a value that is not defined shows itself when it is computed.
        needs = defined(self._value)
        self._domain = [c for c in needs if all(part.op != "forall" for part in subtrees(c))]
        self.counts = wanted_whole(self._value, *self.symbols.values())

    def parameters(self, function: Callable[..., Any]) -> dict[str, str]:
        """The formula's name for each of the function's parameters that it fills."""
        used = self._value.free.union(*(rule.free for rule in self._rules))
        needed = [n for n in self.symbols if n in used - self.counts - self._recurrences.keys()]
        if isinstance(function, np.ufunc):
            return {name: name for name in needed}
        found, own = {}, function_name(function)
        for name, parameter in inspect.signature(function).parameters.items():
            known = [n for n in (name, spelling(name.strip("_") or name)) if n in self.symbols]
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                continue
            if known:
                found[name] = known[0]
            elif parameter.default is parameter.empty:
                names = ", ".join(self.symbols) or "none"
                raise InputError(f"{own} takes {name}, but the formula's variables are {names}")
        if missing := [name for name in needed if name not in found.values()]:
            raise InputError(f"the formula depends on {missing[0]}, which {own} does not take")
        return found

    def shape(self, type: Type, inputs: Inputs) -> tuple[int, ...]:
        sizes = {name: fmpq(value) for name, value in inputs.items() if isinstance(value, int)}
        return tuple(reals.whole(Evaluator(sizes)(size)) for size in type.shape)

    def unmet(self, inputs: Inputs) -> Expr | None:
        """The first fact that is not known to hold."""
        at = self.evaluator(inputs, {})
        reach = max((max(np.shape(value), default=0) for value in inputs.values()), default=0)

        def holds(at: Evaluator, fact: Expr) -> bool:
            if fact.op == "forall" and fact.args[1].type.kind == "integer":
                body, index = fact.args
                return all(holds(at.at(index, fmpq(i)), body) for i in range(reach + 1))
            try:
                if fact.op in ("and", "or"):
                    return (all if fact.op == "and" else any)(holds(at, a) for a in fact.args)
                return all(at(c) for c in self._defined(fact) if c.op != "forall") and at(fact)
            except (Undefined, Undecided) as error:
                return isinstance(error, PastTheEnd)

        return next((fact for fact in self.facts if not holds(at, fact)), None)

    def expected(self, inputs: Inputs) -> tuple[np.ndarray, Inputs]:
        """The value, to double precision, and the inputs as the function receives them.

        A sequence ends with the last term that the formula reads.
        """
        lengths: dict[str, int] = {}

        def attempt() -> np.ndarray:
            at = self.evaluator(inputs, lengths)
            if not all(at(condition) for condition in self._domain):
                raise Undefined("the formula is not defined there")
            value = at(self._value)
            rows = value if isinstance(value, tuple) else ((value,),)
            return np.array([[_nearest(x) for x in row] for row in rows])

        def passed(name: str, type: Type) -> Any:
            value = inputs[name][: lengths.get(name, 0)] if type.entry else inputs[name]
            return value[..., 0] if _is_column(type.entry or type) else value

        value = refine(attempt, most=480)
        if not np.isfinite(value).all():
            raise Undefined("the value is too large for a float")
        kind = self.goal.type
        value = value[0, 0] if kind.is_scalar else value[:, 0] if _is_column(kind) else value
        return np.asarray(value), {n: passed(n, s.type) for n, s in self.symbols.items()}

    def evaluator(self, inputs: Inputs, lengths: dict[str, int]) -> Evaluator:
        """It notes in `lengths` how much of each sequence it has read."""

        def sequence(name: str) -> Callable[[int], Value]:
            rule = self._recurrences.get(name)

            @cache
            def term(t: int) -> Value:
                if not 0 <= t < len(inputs[name]):
                    raise (Undefined if t < 0 else PastTheEnd)(f"{name} has no term {t}")
                if rule and t in rule.initial:
                    return at(rule.initial[t])
                if rule and rule.step and t >= rule.first:
                    return at.at(rule.variable, fmpq(t))(rule.step)
                lengths[name] = max(lengths.get(name, 0), t + 1)
                return _exact(inputs[name][t])

            return term

        at = Evaluator(
            {n: sequence(n) if s.type.entry else _exact(inputs[n]) for n, s in self.symbols.items()}
        )
        return at


def _is_column(type: Type) -> bool:
    return bool(type.shape) and type.shape[1].value == 1


def _exact(value: Any) -> Value:
    if np.ndim(value):
        return tuple(map(_exact, value))
    return fmpq(*(value.item() if isinstance(value, np.generic) else value).as_integer_ratio())


def _nearest(number: reals.Number) -> float:
    ball = reals.ball(number)
    if abs(ball) < _NEGLIGIBLE:
        return 0.0
    if ball.rel_accuracy_bits() < 60:
        raise Undecided("the formula's value is not known to double precision")
    return float(ball)
