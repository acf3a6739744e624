"""What must hold for a tree to be defined, to converge, to be continuous or to be smooth.

Conditions come innermost first, so each is defined where those before it hold.
"""

from collections.abc import Callable, Iterable, Sequence

from .logic import FALSE, SIGNS, TRUE, branches, conjuncts, gap, implies, is_comparison, negation
from .tree import Expr, exposed, make


def defined(*trees: Expr) -> list[Expr]:
    """The domain, which a statement assumes."""
    return _gathered(trees, own_domain)


def required(*trees: Expr) -> list[Expr]:
    """Convergence and the existence of limits, which a proof must show."""
    return _gathered(trees, lambda e: e.operator.requires(*e.args) if e.operator.requires else [])


def smooth(expr: Expr, variable: Expr) -> list[Expr]:
    """Conditions under which the tree is a smooth function of the variable near the point."""
    return _gathered([expr], lambda part: _regular(part, variable, True))


def continuous(expr: Expr, variable: Expr) -> list[Expr]:
    """The tree is continuous in the variable on any interval throughout which these hold."""
    return _gathered([expr], lambda part: _regular(part, variable, False))


def own_domain(expr: Expr) -> Sequence[Expr]:
    operator = expr.operator
    if expr.op == "piecewise":
        return [make("or", *expr.args[1::2])] * (TRUE not in expr.args)
    if operator.domain:
        return operator.domain(*expr.args)
    return defined(operator.means(*expr.args)) if operator.means else []


def _regular(expr: Expr, variable: Expr, differentiable: bool) -> Sequence[Expr]:
    operator = expr.operator
    if variable.name not in expr.free or expr.op == "symbol" or expr.op in ("and", "or"):
        return []
    if is_comparison(expr):  # A branch is kept near a point where no condition is about to turn.
        return [make("!=", *expr.args)]
    if expr.op == "piecewise":
        return own_domain(expr)
    if operator.means and not operator.slopes:
        return (smooth if differentiable else continuous)(operator.means(*expr.args), variable)
    if operator.binds or operator.averages:
        # Only the binder's record can say, and it is asked about the variable too.
        return operator.smooth(variable, *expr.args) if operator.smooth else [FALSE]
    moving = [variable.name in arg.free for arg in expr.args]
    slopes = operator.slopes(*expr.args) if operator.slopes else [None] * len(moving)
    if any(moves and slope is None for moves, slope in zip(moving, slopes, strict=True)):
        return [FALSE]
    if expr.op == "pow" and moving[1]:
        return [expr.args[0] > 0]
    if expr.op == "pow" and not differentiable and expr.args[1].type.kind != "integer":
        base, exponent = expr.args
        return [make("or", base > 0, make("and", base >= 0, exponent > 0))]
    if operator.smooth and (differentiable or operator.jumps):
        return operator.smooth(*expr.args)
    return own_domain(expr)


def _gathered(trees: Iterable[Expr], own: Callable[[Expr], Sequence[Expr]]) -> list[Expr]:
    done: dict[Expr, list[Expr]] = {}

    def under(premises: Sequence[Expr], expr: Expr) -> list[Expr]:
        return [implies(premises, condition) for condition in visit(expr)]

    def visit(expr: Expr) -> list[Expr]:
        if expr not in done:
            found: list[Expr] = []
            passed: list[Expr] = []  # what holds if a lazy operator gets this far
            if expr.op == "piecewise":
                for value, condition in branches(*expr.args):
                    found += under(passed, condition) + under([*passed, condition], value)
                    passed.append(negation(condition))
            elif expr.op in ("and", "or"):
                for part in expr.args:
                    found += under(passed, part)
                    passed.append(part if expr.op == "and" else negation(part))
            else:
                # What a binder or a mean needs of its body is for its own record to say.
                found = [c for arg in exposed(expr) for c in visit(arg)]
            found += (part for condition in own(expr) for part in conjuncts(condition))
            done[expr] = [c for c in dict.fromkeys(found) if not _is_trivial(c)]
        return done[expr]

    return list(dict.fromkeys(condition for tree in trees for condition in visit(tree)))


def _is_trivial(condition: Expr) -> bool:
    if condition.op == "or":
        return any(map(_is_trivial, condition.args))
    value = gap(condition).value if is_comparison(condition) else None
    return condition == TRUE or (
        value is not None and (value > 0) - (value < 0) in SIGNS[condition.op]
    )
