"""Errors and rewritings, made in the formulas that a check is given."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import sympy as sp

from .calls import Call, related, relations
from .oracles import parameters

SIGN, COEFFICIENT, EXPONENT = "flip a sign", "change a coefficient", "change an exponent"
TERM, HYPOTHESIS, TRANSPOSE = "drop a term", "drop a hypothesis", "transpose a factor"
ERRORS = (SIGN, COEFFICIENT, EXPONENT, TERM, HYPOTHESIS, TRANSPOSE)
REWRITING = "rewrite"

FACTORS = (sp.S(2), sp.S.Half, sp.Rational(11, 10))
STEPS = (sp.Rational(1, 10), sp.S.Half, sp.S.One)


class Change(NamedTuple):
    kind: str
    what: str
    made: Callable[[], Call]  # Few of the thousands are chosen, so none is built before that.


def changes(call: Call) -> Iterator[Change]:
    if call.check in ("probability", "expectation"):
        return _of_sampling(call)
    if call.check == "rate":
        return _of_rate(call)
    if call.check == "kernel" or isinstance(call.args[0], sp.MatrixExpr):
        last = len(call.args) - 1
        return _of_tree(call.args[last], partial(_with_argument, call, last))
    return _of_relations(call)


def _of_tree(tree: Any, put: Callable[[Any], Call]) -> Iterator[Change]:
    """Every error and rewriting of one formula; `put` sets it back into its statement."""
    yield from _errors(tree, put)
    yield from _rewritings(tree, put)


def _errors(tree: Any, put: Callable[[Any], Call], term: bool = True) -> Iterator[Change]:
    edits = []
    if isinstance(tree, sp.Transpose | sp.MatrixSymbol):
        yield Change(TRANSPOSE, f"{tree} to {tree.T}", partial(put, tree.T))
        return
    if term and not tree.is_Add and not tree.is_zero:
        edits += [(SIGN, -tree), *((COEFFICIENT, factor * tree) for factor in FACTORS)]
    if tree.is_Pow:
        edits += [(EXPONENT, tree.base ** (tree.exp + step)) for step in (1, -1)]
    for kind, new in edits:
        yield Change(kind, f"{_short(tree)} to {_short(new)}", partial(put, new))
    for index, part in enumerate(tree.args):
        within = partial(_put_part, put, tree, index)
        if tree.is_Add:
            yield Change(TERM, f"without {_short(part)}", partial(within, 0 * part))
        yield from _errors(part, within, tree.is_Add or tree.is_Function)


def _rewritings(tree: Any, put: Callable[[Any], Call]) -> Iterator[Change]:
    def reordered(tree: Any) -> Any:
        return sp.Add(*tree.args[::-1], evaluate=False) if tree.func is sp.Add else tree

    for rewrite in (sp.expand, sp.factor, sp.together, reordered):
        if rewrite is sp.expand or not tree.is_Matrix:
            what = f"{rewrite.__name__} {_short(tree)}"
            yield Change(REWRITING, what, partial(_put_rewritten, put, rewrite, tree))


def _of_relations(call: Call) -> Iterator[Change]:
    goals, assumed = relations(call), call.options["assume"]
    for index, goal in enumerate(goals):
        put = partial(_with_relation, call, index)
        left, operator, right = goal.lhs, goal.rel_op, goal.rhs
        yield from _of_tree(right, partial(put, left, operator))
        if call.check == "derivation" or left == right == 0:
            continue
        yield from _of_tree(left, partial(put, operator=operator, right=right))
        moved, swapped = sp.Add.make_args(right)[0], goal.reversed.rel_op
        for what, sides in {
            "swap the sides of": (right, swapped, left),
            "move a term across in": (left - moved, operator, right - moved),
            "multiply by -3": (-3 * left, swapped, -3 * right),
        }.items():
            yield Change(REWRITING, f"{what} {_short(goal)}", partial(put, *sides))
    # A rational identity that holds on an open set holds everywhere.
    if any(g.rel_op != "==" or not (g.lhs + 2 * g.rhs).is_rational_function() for g in goals):
        for dropped in assumed:
            rest = [relation for relation in assumed if relation != dropped]
            yield Change(HYPOTHESIS, f"without {dropped}", partial(call.given, assume=rest))


def _of_rate(call: Call) -> Iterator[Change]:
    error, bound = call.args
    name = parameters(call)[0]
    small = 1 / name if "limit" in call.options else name
    # Without `sharp`, a wrong bound must be refuted for being too small, and for nothing else.
    plain = call.given(sharp=False)
    put = partial(_with_argument, plain, 1)
    for term in sp.Add.make_args(bound):
        for step in STEPS:
            tighter = bound - term + term * small**step
            yield Change(EXPONENT, f"{bound} to {tighter}", partial(put, tighter))
    if bound.is_Add or bound.is_Pow:
        yield from (change for change in _errors(bound, put, False) if change.kind in (SIGN, TERM))
    if isinstance(error, sp.Expr):
        yield from _of_tree(error, partial(_with_argument, plain, 0))
    for option in sorted({"where", "along"} & set(call.options)):
        what = f"without {call.options[option]}"
        yield Change(HYPOTHESIS, what, partial(plain.given, **{option: None}))
    put = partial(_with_argument, call, 1)
    yield from _rewritings(bound, put)
    for same in (1000 * bound, bound / 1000, bound + small * sp.Add.make_args(bound)[0]):
        yield Change(REWRITING, f"{bound} as {same}", partial(put, same))


def _of_sampling(call: Call) -> Iterator[Change]:
    ((side, value),) = [(s, v) for s, v in call.options.items() if s in ("equals", "at_most")]
    edits = [(SIGN, -value), (EXPONENT, value**2), *((COEFFICIENT, value * f) for f in FACTORS)]
    for kind, new in edits:
        what = f"{side} {value:.4g} to {float(new):.4g}"
        yield Change(kind, what, partial(call.given, **{side: float(new)}))
    (sampler,) = call.args
    opposite = call.given(**{side: None} | {side.replace("most", "least"): 1 - value})
    if between := call.options.get("between"):
        opposite = opposite.given(between=[1 - end for end in between[::-1]])
    complement = partial(_with_argument, opposite, 0, lambda rng, size: 1 - sampler(rng, size))
    yield Change(REWRITING, f"{side} {value:.4g}, stated of the complement", complement)


def _put_part(put: Callable[[Any], Call], tree: Any, index: int, part: Any) -> Call:
    return put(tree.func(*tree.args[:index], part, *tree.args[index + 1 :]))


def _put_rewritten(put: Callable[[Any], Call], rewrite: Callable[[Any], Any], tree: Any) -> Call:
    return put(rewrite(tree))


def _with_argument(call: Call, index: int, value: Any) -> Call:
    return replace(call, args=(*call.args[:index], value, *call.args[index + 1 :]))


def _with_relation(call: Call, index: int, left: Any, operator: str, right: Any) -> Call:
    goals = relations(call)
    goals[index] = related(left, operator, right)
    if call.check == "identity":
        return replace(call, args=(goals,))
    for after in goals[index + 1 : index + 2]:  # The next step starts where this one ends.
        goals[index + 1] = related(right, after.rel_op, after.rhs)
    return replace(call, args=tuple(goals))


def _short(tree: Any) -> str:
    text = str(tree)
    return text if len(text) <= 50 else f"{text[:30]}...{text[-17:]}"
