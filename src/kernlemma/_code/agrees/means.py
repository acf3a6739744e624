"""Means under named laws, as the sums and integrals that the evaluator can enclose."""

from collections.abc import Iterable

from ..._base.errors import InputError
from ..._expr.laws import Named
from ..._expr.probability import LAW_FACTS, MEANS, indicator, outer
from ..._expr.tree import INTEGER, REAL, Expr, fresh, make, node, substitute, subtrees, symbol


def integrated(formula: Expr, facts: Iterable[Expr]) -> Expr:
    laws = {
        fact.args[0]: Named(LAW_FACTS[fact.op], fact.args[1:])
        for fact in facts
        if fact.op in LAW_FACTS and fact.args[0].type.is_scalar
    }

    def mean(body: Expr) -> Expr:
        """Variables with laws of their own are independent, so they are taken one by one."""
        for variable in subtrees(body):
            if variable.op != "symbol" or not variable.type.random:
                continue
            if variable not in laws or not body.type.is_scalar:
                raise InputError(
                    f"the mean of {body} cannot be computed: it must be a number that depends "
                    'only on numbers with named laws, such as "X ~ normal(m, v)"'
                )
            named = laws[variable]
            taken = formula.free.union(body.free, *(p.free for p in named.parameters))
            x = symbol(fresh("x", taken), INTEGER if named.law.whole else REAL)
            term = substitute(body, {variable.name: x}) * named.formula(named.law.density, x=x)
            return mean(make("sum" if named.law.whole else "integral", term, x, *named.ends))
        return body

    def written(expr: Expr) -> Expr:
        args = [*map(written, expr.args)]
        if expr.op not in MEANS:
            return expr if args == [*expr.args] else node(expr.op, *args)
        if expr.op in ("E", "P"):
            return mean(indicator(*args) if expr.op == "P" else args[0])
        return mean(outer(args[0], args[-1])) - outer(mean(args[0]), mean(args[-1]))

    return written(formula)
