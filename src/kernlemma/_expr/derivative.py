"""Derivatives by the chain rule. They are right where `conditions.smooth` holds."""

from .._base.budget import spend
from .._numbers.reals import Unevaluable
from .arithmetic import ONE, ZERO
from .logic import branches
from .tree import Expr, make


def derivative(expr: Expr, variable: Expr) -> Expr:
    done: dict[Expr, Expr] = {}

    def visit(part: Expr) -> Expr:
        if variable.name not in part.free:
            return ZERO
        if part not in done:
            spend(5)
            done[part] = ONE if part.op == "symbol" else chained(part)
        return done[part]

    def chained(part: Expr) -> Expr:
        operator = part.operator
        if part.op == "piecewise":
            return make(part.op, *(e for a, c in branches(*part.args) for e in (visit(a), c)))
        if operator.slopes is None:
            if operator.means is None:
                raise Unevaluable(f"{part} cannot be differentiated")
            return visit(operator.means(*part.args))
        if operator.binds or operator.averages:
            (whole,) = filter(None, operator.slopes(variable, *part.args))
            return whole
        terms = []
        for arg, slope in zip(part.args, operator.slopes(*part.args), strict=True):
            if variable.name in arg.free:
                if slope is None:
                    raise Unevaluable(f"{part} cannot be differentiated in {arg}")
                terms += [] if ZERO in (slope, visit(arg)) else [slope * visit(arg)]
        return make("add", *terms)

    return visit(expr)
