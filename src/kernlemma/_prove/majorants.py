"""Guesses for an error that has no expansion: a formula that equals it, and one that bounds it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from .._checker.algebra import Algebra
from .._checker.goal import RULES, Goal, Proof
from .._checker.means import has_means
from .._checker.replay import FAILURES
from .._expr.arithmetic import ONE, ZERO, infinite
from .._expr.logic import conjuncts, is_comparison
from .._expr.statement import Statement
from .._expr.tree import Expr, make, replace, substitute, subtrees
from .._search.paths import solutions
from .entries import entries_in, is_quantified, opened_up
from .prover import Prover, by, evident, first, having, prove


def equals(error: Expr, statement: Statement, goal: Goal) -> Iterator[Expr]:
    """With recurrences solved and geometric sums added up; and its normal form."""
    solved = closed = substitute(
        error, solutions(statement.recurrences.values(), statement.symbols)
    )
    for part in subtrees(solved, inside=False):
        if part.op == "sum" and (value := _geometric(goal, *part.args)) is not None:
            closed = replace(closed, part, value)
    yield from [closed] * (closed != error)
    with suppress(*FAILURES):
        form = error
        if has_means(error):
            form = RULES["means"].apply(goal.asking(error >= 0))[-1].claim.args[0]
        algebra = Algebra(goal.facts, [form])
        if _opaque(form := algebra.tree(algebra(form))) != _opaque(error):
            yield form


def _opaque(tree: Expr) -> set[Expr]:
    parts = subtrees(tree, inside=False)
    return {
        p
        for p in parts
        if p.operator.binds or any(not a.type.is_scalar for a in p.args) or p.operator.averages
    }


def _geometric(goal: Goal, term: Expr, k: Expr, low: Expr, high: Expr) -> Expr | None:
    if infinite(low) or not term.type.is_scalar:
        return None
    wider, j = goal.introducing(k.name, k.type)
    here, later = (substitute(term, {k.name: index}) for index in (j, j + 1))
    with suppress(*FAILURES):
        algebra = Algebra(wider.knowing(j >= low).facts, [later / here])
        ratio = algebra.tree(algebra(later / here))
        if j.name not in ratio.free and ratio != ONE:
            past = ZERO if infinite(high) else substitute(term, {k.name: high + 1})
            return (substitute(term, {k.name: low}) - past) / (1 - ratio)
    return None


def bounded(
    goal: Goal, error: Expr, larger: Expr, equal: bool, how: Prover = prove
) -> Proof | None:
    """A claim that ends in |error| <= |larger|, from their equality or a bound on each side."""
    if parts := conjuncts(goal.claim)[1:]:
        last = partial(bounded, error=error, larger=larger, equal=equal, how=how)
        return by(goal, "split", [*[prove] * len(parts), last])
    if equal:
        inside = goal.claim.args[0].args[0]  # the error, as the rule has written it
        return by(goal, "rewrite", [how, prove], old=inside, new=larger, facts=False)
    by_sign = first(evident, lambda known: by(known, "cases", on=error >= 0))
    return having(goal, [error <= larger, -larger <= error], by_sign, how)


def majorant(tree: Expr, facts: Sequence[Expr]) -> Expr:
    """At least |tree|, by the triangle inequality and the facts' bounds on entries."""

    def size(part: Expr) -> Expr:
        if (known := _known_size(part, facts)) is not None:
            return known
        op, args = part.op, part.args
        if op in ("add", "mul"):
            return make(op, *map(size, args))
        if op in ("sum", "integral"):
            return make(op, size(args[0]), *args[1:])
        if op == "pow" and args[1].value is not None and args[1].value > 0:
            return size(args[0]) ** args[1]
        if op in ("abs", "sqrt"):
            return size(args[0]) if op == "abs" else make(op, size(args[0]))
        if op in ("floor", "ceil"):
            return size(args[0]) + 1
        if op in ("max", "min"):
            return make("add", *map(size, args))
        return ONE if op in ("sin", "cos", "sign", "tanh") else _absolute(part)

    return size(tree)


def _absolute(part: Expr) -> Expr:
    """A bound variable mostly is positive, and a sum with no |k| in it is simpler."""
    if part.value is not None:
        return part if part.value >= 0 else -part
    return (
        part
        if part.op in ("pow", "exp", "norm") or part.type.kind == "integer"
        else make("abs", part)
    )


def _known_size(part: Expr, facts: Sequence[Expr]) -> Expr | None:
    entries = entries_in(part) if part.op in ("index", "norm", "pow") else []
    if len(entries) != 1:
        return None
    above, below = [], []
    for fact in filter(is_quantified, facts):
        variables, relations = opened_up(fact)
        for relation in (
            r for r in relations if is_comparison(r) and r.op in ("<", "<=", ">", ">=")
        ):
            here = substitute(relation, {x.name: entries[0].args[1] for x in variables})
            small, large = here.args if "<" in here.op else here.args[::-1]
            if not entries_in(large) and small in (make("abs", part), part**2):
                return _absolute(large) if small.op == "abs" else make("sqrt", make("abs", large))
            above += [large] * (small == part and not entries_in(large))
            below += [small] * (large == part and not entries_in(small))
    if above and (below or part.op != "index"):
        return make("add", *(_absolute(end) for end in (above[-1], *below[-1:])))
    return None
