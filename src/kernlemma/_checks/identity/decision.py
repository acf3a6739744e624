"""First version."""

import pickle
import random

import sympy as sp
from flint import fmpq

from ..._base.errors import Inconclusive, Undecided, Undefined
from ..._base.formulas import evaluated
from ..._base.workers import call_with_deadline
from ..result import Result, inconclusive
from .numbers import ball
from .points import Unevaluable, at
from .ring import is_zero
from .statement import Statement
from .trees import packed


def decide(statement: Statement, seconds: float) -> Result:
    try:
        return _run(statement, False) or call_with_deadline(
            _deep, packed(statement), seconds=seconds
        )
    except Inconclusive as error:
        return inconclusive(str(error))


def _deep(data: bytes) -> Result:
    return _run(pickle.loads(data), True)


def _run(s, deep):
    conditions = tuple(str(r) for r in s.domain if r.gap.free_symbols)
    gap = s.goal.gap
    zero = 0 in s.goal.signs and is_zero(gap)
    if deep and gap.has(sp.Integral, sp.Derivative, sp.Limit):
        s = Statement(
            type(s.goal)(s.goal.left.doit(), s.goal.operator, s.goal.right.doit()), s.assumed
        )
    rng, inside = random.Random(0), 0
    for _ in range(200 if s.symbols else 1):
        point = {
            x: fmpq(rng.randint(-20, 40), 1 if x.is_integer else rng.randint(1, 30))
            for x in s.symbols
        }
        try:
            if not at(point, lambda v: v.satisfy(s.domain)):
                continue
            if not at(point, lambda v: v.holds(s.goal)):
                sides = at(
                    point,
                    lambda v: {
                        "left side": ball(v(s.goal.left)).str(15),
                        "right side": ball(v(s.goal.right)).str(15),
                    },
                )
                return Result(
                    verdict="refuted",
                    basis="enclosure",
                    conditions=conditions,
                    evidence=("It fails at a point.",),
                    witness={str(k): str(v) for k, v in point.items()} | sides,
                )
            zero = zero or not s.symbols
        except Undecided:
            pass
        except (Undefined, Unevaluable):
            continue
        inside += 1
        if zero or inside > 30:
            break
    if deep and not zero:
        signs = {
            r.left: {">": "positive", ">=": "nonnegative"}[r.operator]
            for r in s.domain
            if r.left.is_Symbol and r.right == 0 and r.operator in (">", ">=")
        }
        g = (
            evaluated(gap)
            .xreplace(
                {x: sp.Symbol(x.name, integer=x.is_integer, **{k: True}) for x, k in signs.items()}
            )
            .doit()
        )
        g = sp.factor(sp.simplify(g))
        zero = (g == 0 and 0 in s.goal.signs) or (
            g.free_symbols
            and {
                ">": g.is_positive,
                ">=": g.is_nonnegative,
                "<": g.is_negative,
                "<=": g.is_nonpositive,
            }.get(s.goal.operator)
        )
    if zero and inside:
        return Result(
            verdict="proved", basis="exact", conditions=conditions, evidence=("It holds exactly.",)
        )
    if deep:
        if inside > 30:
            return Result(
                verdict="supported",
                basis="enclosure",
                conditions=conditions,
                evidence=(f"It holds at {inside} points.",),
            )
        return inconclusive("Neither a proof nor a counterexample was found.")
    return None
