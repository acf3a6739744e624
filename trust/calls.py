"""The statements inside a claim, as its calls to the checks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any
from unittest.mock import patch

import mpmath
import sympy as sp
from kernlemma._measure.identity import reading
from kernlemma._measure.identity.api import _links
from kernlemma._measure.identity.statement import Relation

import kernlemma as kl
from kernlemma._ledger.claim import Claim
from kernlemma._ledger.discovery import load
from kernlemma._rkhs.formulas import evaluated, expression

CHECKS = ("identity", "derivation", "rate", "for_all", "probability", "expectation", "kernel")
ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Call:
    check: str
    args: tuple[Any, ...]
    options: dict[str, Any]

    def __call__(self) -> kl.Result:
        return getattr(kl, self.check)(*self.args, **self.options)

    def given(self, **options: Any) -> "Call":
        return replace(self, options=self.options | options)


@cache
def true_claims() -> dict[str, Claim]:
    files = [None, *map(str, sorted(ROOT.glob("examples/*.py"))), str(ROOT / "trust/textbook.py")]
    return {
        id: claim
        for file in files
        for id, claim in load(file).items()
        if claim.entry.expected not in ("refuted", "inconclusive") and not claim.entry.on_request
    }


def recorded(claim: Callable[[], kl.Result]) -> list[Call]:
    """Run a claim with checks that only take note."""
    calls = []

    def note(check: str, /, *args: Any, **options: Any) -> kl.Result:
        calls.append(Call(check, args, options))
        return kl.Result(verdict="supported", basis="measured", evidence=("Not checked.",))

    checks: dict[str, Any] = {check: partial(note, check) for check in CHECKS}
    with patch.multiple(kl, **checks):
        claim()
    return calls


@cache
def statements(id: str) -> list[Call]:
    """A claim's calls, with their formulas as trees."""
    return [plain for call in recorded(true_claims()[id]) for plain in _plain(call)]


def relations(call: Call) -> list[Any]:
    return list(call.args if call.check == "derivation" else call.args[0])


def related(left: sp.Expr, operator: str, right: sp.Expr) -> Any:
    return sp.Rel(left, right, "==" if operator == "=" else operator, evaluate=False)


def _plain(call: Call) -> Iterator[Call]:
    first, *rest = call.args
    if call.check == "identity" and isinstance(first, sp.MatrixExpr):
        yield call
    elif call.check == "identity" and rest:
        pairs = reading.entries(first, rest[0]).values()
        yield _of_relations(call, [Relation(left, "=", right) for left, right in pairs])
    elif call.check == "identity":
        yield _of_relations(call, reading.relations(first))
    elif call.check == "derivation":
        yield _of_relations(call, _links(call.args))
    elif call.check == "rate":
        options = dict(call.options)
        bound = _tree(rest[0] if rest else options.pop("bound"))
        yield Call("rate", (_memoised(first) if callable(first) else _tree(first), bound), options)
    elif call.check != "kernel":
        yield call
    elif isinstance(first, str):  # The slides also ask about kernels that they know to be none.
        yield replace(call, args=(_tree(first),))


def _of_relations(call: Call, goals: list[Relation]) -> Call:
    """A symbol's declared sign becomes an assumption, which can be dropped like any other."""
    read = reading.statements(goals, reading.assumptions(call.options.get("assume", ())))
    stated, assumed = (
        [related(evaluated(r.left), r.operator, evaluated(r.right)) for r in group]
        for group in ([s.goal for s in read], dict.fromkeys(r for s in read for r in s.assumed))
    )
    args = tuple(stated) if call.check == "derivation" else (stated,)
    return Call(call.check, args, {"assume": assumed})


def _tree(formula: Any) -> sp.Expr:
    return evaluated(expression(formula))


def _memoised(error: Callable[..., Any]) -> Callable[..., Any]:
    """The solvers are the cost, and a sweep asks for the same points whatever the bound."""
    seen = {}

    @wraps(error)
    def remembering(*args: Any, **named: Any) -> Any:
        key = (*((type(v), v) for v in (*args, *named.values())), *named, mpmath.mp.prec)
        if key not in seen:
            seen[key] = error(*args, **named)
        return seen[key]

    return remembering
