"""Equations between sums of logarithms, in which integrals of rational functions often end."""

from ..._checker.goal import Goal, Proof
from ..._checker.polynomials import factors, generators
from ..._expr.arithmetic import ZERO
from ..._expr.functions import exp
from ..._expr.logic import gap, is_comparison
from ..._expr.tree import make
from ..prover import ALGEBRAIC, DIRECT, by, evident, having, tactic, up_to, view


@tactic(ALGEBRAIC - 14, 20_000, nesting=1)
def equal_logarithms(goal: Goal) -> Proof | None:
    """A factor of the difference is 0, since its exponential is 1."""
    if goal.claim.op != "=" or not is_comparison(goal.claim):
        return None
    algebra = view(goal)
    for p, _ in factors(algebra(gap(goal.claim)).top)[1]:
        if len(p) > 1 and all(algebra.atoms[index].op == "log" for index in generators(p)):
            d = algebra.tree(p)
            tangents = [["exp above its tangents", *pair] for pair in ((d, ZERO), (-d, ZERO))]

            def cite(known: Goal, instances: object = tangents) -> Proof | None:
                return by(known, "theorem", up_to(DIRECT), instances=instances)

            if evident(goal.asking(make("=", exp(d), 1))):
                return having(goal, [make("=", d, 0)], evident, cite)
    return None
