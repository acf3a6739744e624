"""A formula as the list of operations that it names, in the order in which they were typed.

The trees of the statement language forget that order, which is all that round-off depends on. So
the list is made from the syntax, and each operation keeps the tree of its exact value.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from flint import arb, fmpq
from scipy import special

from ..._base.errors import Inconclusive, InputError, Undecided, Undefined
from ..._expr.conditions import defined
from ..._expr.evaluator import Evaluator
from ..._expr.logic import TRUE
from ..._expr.reader import Scope
from ..._expr.syntax import Node, parse
from ..._expr.traps import constants
from ..._expr.tree import Expr, symbol
from ..._numbers import reals
from ..._numbers.refine import refine
from .formats import Format

_CIRCULAR = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
ELEMENTARY = {
    **{n: getattr(np, n) for n in ("exp", "expm1", "log", "log1p", "log2", "log10", *_CIRCULAR)},
    **{f"a{n}": getattr(np, f"arc{n}") for n in _CIRCULAR},
    "pow": np.power,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **ELEMENTARY,
    **{n: getattr(np, n) for n in ["add", "subtract", "multiply", "divide", "negative"]},
    **{n: getattr(np, n) for n in ["sqrt", "abs", "sign", "floor", "ceil", "mod"]},
    **{n: getattr(special, n) for n in ["erf", "erfc", "erfi", "gamma", "digamma", "zeta"]},
    **{f"bessel{letter}": getattr(special, f"{letter}v") for letter in "jyik"},
    **{"lgamma": special.gammaln, "normal_cdf": special.ndtr, "binomial": special.binom},
    **{"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal},
    **{"=": np.equal, "!=": np.not_equal, "not": np.logical_not},
    "factorial": lambda n: special.gamma(n + 1),
    "lambertw": lambda x: special.lambertw(x).real,
    "cot": lambda x: 1 / np.tan(x),
    "sec": lambda x: 1 / np.cos(x),
    "csc": lambda x: 1 / np.sin(x),
    "max": lambda *xs: reduce(np.maximum, xs),
    "min": lambda *xs: reduce(np.minimum, xs),
    "and": lambda *xs: reduce(np.logical_and, xs, np.True_),
    "or": lambda *xs: reduce(np.logical_or, xs),
    "piecewise": lambda *xs: np.select(xs[1::2], xs[::2], np.nan),
}
_CHAINS = {"sum": ("add", "negative", "subtract"), "product": ("multiply", "divisor", "divide")}
_SMALLEST = arb(2) ** -1150


class Operation(NamedTuple):
    name: str  # or "input", or "constant"
    operands: tuple[int, ...]  # places in the list
    exact: Expr


class Program:
    def __init__(self, text: str, facts: Sequence[str], names: Sequence[str], format: Format):
        self.names, self.format = names, format
        goal, conditions = parse(text), [parse(fact, relation=True) for fact in facts]
        definitions = constants([goal], conditions, set(names))
        self._scope = Scope({name: symbol(name) for name in names}, definitions, undeclared={})
        self.operations: list[Operation] = []
        self._places: dict[Node, int] = {}
        self._constants: dict[int, np.ndarray] = {}
        self.result = self._compiled(goal)
        self._tests = [self._compiled(condition, truth=True) for condition in conditions]
        self.goal = self.operations[self.result].exact
        self.facts = [self.operations[place].exact for place in self._tests]
        if not self.goal.type.is_scalar:
            raise InputError(f"expected a formula for a number, not {self.goal}")
        self._conditions = [*defined(*self.facts), *self.facts, *defined(self.goal)]

    def _compiled(self, node: Node, truth: bool = False) -> int:
        if node not in self._places:
            exact = self._scope.formula(node) if truth else self._scope(node)
            name, operands = self._parts(node, exact)
            if name == "input" and exact.name not in self.names:
                raise InputError(f'{exact} needs a range, such as "{exact} = 1e-9 .. 1"')
            if name not in (*_FUNCTIONS, "input", "constant"):
                raise InputError(f"{name} has no floating-point counterpart here")
            self._places[node] = place = len(self.operations)
            self.operations.append(Operation(name, tuple(operands), exact))
            if name == "constant":
                self._constants[place] = self.format.rounded(float(self.exact({}, exact)))
        return self._places[node]

    def _parts(self, node: Node, exact: Expr) -> tuple[str, list[int]]:
        kind, parts, compiled = node.kind, node.parts, self._compiled
        if kind in ("number", "name"):
            return "and" if exact == TRUE else "input" if exact.name else "constant", []
        if kind in _CHAINS:
            forward, inverted, backward = _CHAINS[kind]
            for end in range(2, len(parts)):  # from the left, so that the recursion stays shallow
                compiled(Node(kind, "", parts[:end]))
            first = compiled(Node(kind, "", parts[:-1]) if parts[2:] else parts[0])
            if parts[-1].kind == inverted:
                return backward, [first, compiled(parts[-1].parts[0])]
            return forward, [first, compiled(parts[-1])]
        if kind == "^" and parts[1] == Node("number", "2"):
            return "multiply", [compiled(parts[0])] * 2
        if exact.op == "piecewise" and kind == "call":
            return exact.op, [compiled(p, i == 1) for b in parts[1:] for i, p in enumerate(b.parts)]
        if kind == "call":
            if exact.op not in _FUNCTIONS or exact.args != tuple(map(self._scope, parts[1:])):
                raise InputError(f"{parts[0].text} has no floating-point counterpart here")
            return exact.op, list(map(compiled, parts[1:]))
        names = {"^": "pow", "bars": "abs", "!": "factorial", "relation": node.text}
        return names.get(kind, kind), [compiled(p, kind in ("and", "or", "not")) for p in parts]

    def run(self, points: np.ndarray) -> list[np.ndarray]:
        """Each operation's rounded values. A point is a row."""
        values: list[np.ndarray] = []
        with np.errstate(all="ignore"):
            for place, (name, operands, exact) in enumerate(self.operations):
                if name == "input":
                    value = points[:, self.names.index(exact.name)]
                elif name == "constant":
                    value = self._constants[place]
                else:
                    value = _FUNCTIONS[name](*(values[i] for i in operands))
                value = value if value.dtype == bool else self.format.rounded(value)
                values.append(value if value.ndim else np.full(len(points), value))
        return values

    def signs(self, points: np.ndarray) -> np.ndarray:
        """A row for each quantity that is computed badly near its zeros, and for each test."""
        values = self.run(points)
        chosen = [
            value > 0
            for (name, _, _), value in zip(self.operations, values, strict=True)
            if name in ("add", "subtract", "log", "sin", "cos", "tan") or value.dtype == bool
        ]
        return np.array([values[self.result] > 0, *chosen])

    def errors(self, points: np.ndarray, reference: "Program | None" = None) -> Iterator[float]:
        """In ulps; NaN where a fact fails, or the exact value is not one that the format has."""
        values, reference = self.run(points), reference or self
        allowed = reduce(np.logical_and, (values[i] for i in self._tests), np.ones(len(points)))
        for point, value, is_allowed in zip(points, values[self.result], allowed, strict=True):
            try:
                if not is_allowed:
                    raise Undefined("a fact fails")
                exact = reference.exact(self.named(point), reference.goal, reference._conditions)
            except (Undefined, Inconclusive):
                yield np.nan
            else:
                yield self.format.ulps(float(value), exact)

    def named(self, point: np.ndarray) -> dict[str, fmpq]:
        pairs = zip(self.names, point.tolist(), strict=True)
        return {name: fmpq(*value.as_integer_ratio()) for name, value in pairs}

    @staticmethod
    def exact(point: Mapping[str, fmpq], tree: Expr, conditions: Sequence[Expr] = ()) -> arb:
        def attempt() -> arb:
            at = Evaluator(point)
            if not all(map(at, conditions)):
                raise Undefined("the formula is not defined there")
            value = reals.ball(at(tree))
            if value.rel_accuracy_bits() < 80 and not abs(value) < _SMALLEST:
                raise Undecided("the enclosure of the value is too wide")
            return value

        return refine(attempt, first=60)

    def culprit(self, point: np.ndarray) -> tuple[Operation, str] | None:
        """The operation that magnifies the error most on its way to the result, and how."""
        values, named = [value[0] for value in self.run(point[None])], self.named(point)

        def error(place: int) -> float:
            try:
                exact = self.exact(named, self.operations[place].exact)
            except (Undefined, Inconclusive):
                return 1
            distance = float(abs(exact - float(values[place])) / abs(exact).abs_upper())
            return max(distance, self.format.unit) if distance < 1 else float(exact != 0 or 1e-99)

        place, found = self.result, []
        while operands := (operation := self.operations[place]).operands:
            if operation.name == "piecewise":
                pairs = zip(operands[::2], operands[1::2], strict=True)
                place = next((value for value, test in pairs if values[test]), operands[0])
                continue
            parent, value = max(operands, key=error), abs(values[place])
            cause = "cancellation" if operation.name in ("add", "subtract") else "amplification"
            if not value < np.inf:
                cause = "overflow" if value == np.inf else "invalid value"
            elif value < 2.0**self.format.least_exponent and cause != "cancellation":
                cause = "underflow"
            found.append((error(place) / max(error(parent), self.format.unit), operation, cause))
            place = parent
        found.sort(key=lambda entry: -entry[0])
        return found[0][1:] if found and found[0][0] > 8 else None
