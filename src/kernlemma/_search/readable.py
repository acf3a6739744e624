"""What the `series` procedure finds, written as a person would write it."""

from collections.abc import Iterable, Mapping, Sequence

from flint import fmpq

from .._expr.arithmetic import INFINITY
from .._expr.tree import Expr, make
from .._procedures.series.constants import Atom, Constant, normal, product, rational
from .._procedures.series.expansion import Expansion
from .._procedures.series.limits import approaching
from .._procedures.series.monomials import Monomial
from .._procedures.series.regimes import Regime, Scale, quietly, variables


def at_infinity(large: Sequence[Expr], length: int = 8) -> Expansion:
    """Series in these symbols, as each tends to infinity."""
    large = [x for x in large if not variables(x)]
    regime = Regime({x.name: x for x in large})
    for x in large:
        (regime,) = approaching(regime, x, INFINITY)
    return Expansion(Scale(regime, lambda _: False), length)


def readable(
    expr: Expr, large: Sequence[Expr] = (), names: Mapping[str, Expr] | None = None
) -> Expr:
    """Simplified for large values of some symbols. Each may then be named `x` or `1/x`."""
    at, shown = at_infinity(large), names or {}

    def sign(value: Constant) -> int | None:
        return quietly(lambda tree: at.sign(at(tree)), value.tree)

    def visit(part: Expr) -> Expr:
        if part.op in ("piecewise", "floor", "ceil") or not part.type.is_scalar:
            return inside(part)
        return written(normal(part, sign))

    def inside(part: Expr) -> Expr:
        if part.operator.binds or part.operator.averages or not part.args:
            return part
        return make(part.op, *map(visit, part.args))

    def written(value: Constant) -> Expr:
        terms = sorted(value.parts, key=lambda part: part[0] < 0)
        return make("add", *(term(q, powers) for q, powers in terms))

    def term(q: fmpq, powers: Sequence[tuple[Atom, fmpq]]) -> Expr:
        exponents: dict[Expr, Constant] = {}
        exponent = rational(0)
        for atom, e in powers:
            base, power = written(atom) if isinstance(atom, Constant) else atom, rational(e)
            if base.op == "exp":
                power *= normal(base.args[0], sign)
                once = [a for a, n in power.factors[1].items() if n == 1]
                logs = [a for a in once if isinstance(a, Expr) and a.op == "log"]
                if len(logs) != 1:
                    exponent += power
                    continue
                base, power = logs[0].args[0], power / product(fmpq(1), [(logs[0], fmpq(1))])
            base = base if isinstance(atom, Constant) else shown.get(base.name) or inside(base)
            if base.op == "pow" and base.args[1].value == -1:
                base, power = base.args[0], -power
            exponents[base] = exponents.get(base, rational(0)) + power
        above, below = list[Expr](), list[Expr]()
        for base in sorted(exponents, key=lambda base: (base.size, str(base))):
            if power := exponents[base]:
                negative = all(c < 0 for c, _ in power.parts)
                size = written(-power if negative else power)
                (below if negative else above).append(base**size)
        above += [make("exp", written(exponent))] if exponent else []
        return make("mul", q, *above) / make("mul", *below)

    return visit(expr)


def size_of(
    monomials: Iterable[Monomial], regime: Regime, names: Mapping[str, Expr] | None = None
) -> Expr:
    """Their sum, in the symbols that are a large variable of the regime or its inverse."""
    shown = {}
    for name, x in regime.moving.items():
        for large in variables(value := regime.values.get(name, x), "large"):
            if value in (large, 1 / large):
                shown[large.name] = (names or {}).get(name, x) if value == large else 1 / x
    trees = [monomial.tree for monomial in monomials]
    return make("add", *(readable(tree, variables(tree, "large"), shown) for tree in trees))
