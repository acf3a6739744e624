"""A counterexample with functions of a class, each given by points, values and gradients.

Some differentiable function whose curvature lies between a and b has these values and gradients,
if and only if every two of the points meet one inequality (Taylor, Hendrickx and Glineur, 2017).
"""

from collections.abc import Mapping, Sequence
from itertools import permutations

from .._expr.evaluator import Evaluator
from .._expr.logic import conjuncts, implies
from .._expr.statement import Statement
from .._expr.tree import Expr, make, replace, substitute, subtrees
from .goal import Goal, Rejected, need, opening
from .openings import failure, valued

Row = Sequence[Expr]  # a point, the value there, and the gradient


def curvatures(fact: Expr) -> tuple[Expr, Expr | None] | None:
    """The bounds that a function's class sets, if the fact names one."""
    mu, smoothness = fact.args[1:2], fact.args[-1:]
    match fact.op:
        case "is_convex" | "is_strongly_convex":
            return make("add", *mu), None
        case "is_smooth":
            return -smoothness[0], smoothness[0]
        case "is_smooth_convex" | "is_smooth_strongly_convex":
            return make("add", *fact.args[1:-1]), smoothness[0]
    return None


def _interpolable(low: Expr, high: Expr, here: Row, there: Row) -> list[Expr]:
    dx, df, dg = (b - a for a, b in zip(here, there, strict=True))
    excess = 2 * (df - make("dot", here[2], dx)) - low * make("dot", dx, dx)
    return [excess >= 0, (high - low) * excess >= make("dot", dg - low * dx, dg - low * dx)]


@opening("refuted", "interpolation")
def interpolation(
    statement: Statement,
    values: Mapping[str, str],
    curvature: Mapping[str, Sequence[str]],
    rows: Mapping[str, Sequence[Sequence[str]]],
) -> list[Goal]:
    """The statement fails at these values, for any functions that fit the rows."""
    known, empty = valued(statement, values, {}), Goal({}, (), failure(statement))
    need(sorted([*known, *rows]) == sorted(statement.symbols), "a symbol has no value, or two")
    claims = list(conjuncts(substitute(empty.claim, known)))
    functions = {name: substitute(statement.symbols[name], known) for name in rows}
    facts, tables = [], {}
    for name, f in functions.items():
        need(f.type.kind == "function" and f.type.shape, f"{f} is no function of a vector")
        low, high = map(empty.number, curvature[name])
        tables[f] = table = [list(map(empty.read, row)) for row in rows[name]]
        facts.append(implies([low >= 0], make("is_convex", f)))
        for x, value, slope in table:
            facts += [
                make("=", make("apply", f, x), value),
                make("=", make("gradient", f, x), slope),
            ]
            need(
                value.type.is_scalar and slope.type.shape == x.type.shape, "a row has other shapes"
            )
        conditions = [c for pair in permutations(table, 2) for c in _interpolable(low, high, *pair)]
        # The facts say that there is such a function, so they have no part in showing it.
        need(
            all(map(Evaluator({}), [low <= high, *conditions])), f"no function fits the rows of {f}"
        )
        for place, claim in enumerate(claims):
            if (bounds := curvatures(claim)) and claim.args[0] == f:
                within = [bounds[0] <= low, *([high <= bounds[1]] if bounds[1] else [])]
                claims[place] = make("and", *(p > 0 for p in claim.args[1:]), *within)
    return [Goal(functions, (), _looked_up(make("and", *claims), tables)).knowing(*facts)]


def _looked_up(claim: Expr, tables: Mapping[Expr, Sequence[Row]]) -> Expr:
    while True:
        calls = (part for part in subtrees(claim, inside=False) if part.op in ("apply", "gradient"))
        call = next((c for c in calls if c.args[0] in tables and not c.args[1].free), None)
        if call is None:
            return claim
        for x, value, slope in tables[call.args[0]]:
            if Evaluator({})(make("=", call.args[1], x)):
                claim = replace(claim, call, value if call.op == "apply" else slope)
                break
        else:
            raise Rejected(f"no row has {call}")
