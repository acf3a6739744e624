"""The derivative of a tree in a direction, by the rules of matrix calculus, for any size.

See Magnus and Neudecker, Matrix Differential Calculus, chapter 8. Where the tree has a kink, its
differential is undefined.
"""

from collections.abc import Sequence

from .._base.budget import spend
from .._numbers.reals import Unevaluable
from .arithmetic import ONE, ZERO, infinite
from .logic import branches, is_comparison
from .shapes import is_matrix, shape
from .tree import INTEGER, Expr, fresh, make, subtrees, symbol

_LINEAR = ("transpose", "tr", "diag", "entry")  # in the first argument
_MULTILINEAR = ("mul", "matmul", "dot", "hadamard")


def differential(expr: Expr, variable: Expr, direction: Expr) -> Expr:
    """No binder in the tree may bind a name of the direction."""
    done: dict[Expr, Expr] = {}

    def moves(part: Expr) -> bool:
        return variable.name in part.free

    def d(part: Expr) -> Expr:
        if not moves(part):
            return make("zeros", *shape(part)) if is_matrix(part) else ZERO
        if part not in done:
            spend(5)
            done[part] = direction if part.op == "symbol" else rule(part, *part.args)
        return done[part]

    def rule(part: Expr, a: Expr, *rest: Expr) -> Expr:
        op, args = part.op, part.args
        if op == "add":
            return make(op, *map(d, filter(moves, args)))
        if op in _MULTILINEAR:
            places = (i for i, arg in enumerate(args) if moves(arg))
            return make("add", *(make(op, *args[:i], d(args[i]), *args[i + 1 :]) for i in places))
        if op == "apply" and a.type.shape:
            return make("dot", make("gradient", *args), d(args[1]))
        if op == "entries":
            return make(op, a, *map(d, rest))
        if op == "piecewise":
            tests = [t for t in subtrees(*args[1::2]) if t.type.kind == "truth" and moves(t)]
            tests = [t for t in tests if t.op not in ("and", "or")]
            if not all(map(is_comparison, tests)):
                raise Unevaluable(f"{part} has a condition that compares no numbers")
            inner = make(op, *(e for value, test in branches(*args) for e in (d(value), test)))
            return _where(inner, [make("!=", *test.args) for test in tests])
        if not any(map(moves, rest)) and (found := of_first(part, a, *rest)):
            return found
        operator = part.operator
        if operator.slopes and not (operator.binds or operator.averages):
            pairs = [p for p in zip(operator.slopes(*args), args, strict=True) if moves(p[1])]
            if all(slope is not None for slope, _ in pairs):
                total = make("add", *(slope * d(arg) for slope, arg in pairs))
                return _where(total, operator.smooth(*args) if operator.smooth else [])
        elif operator.means:
            return d(operator.means(*args))
        raise Unevaluable(f"{part} cannot be differentiated in {variable}")

    def of_first(part: Expr, a: Expr, *rest: Expr) -> Expr | None:
        op = part.op
        if op in _LINEAR or (op == "sum" and not any(map(infinite, rest))):
            return make(op, d(a), *rest)
        if op == "inv":
            return -(part * d(a) * part)
        if op in ("det", "logdet"):
            return (part if op == "det" else ONE) * make("tr", make("inv", a) * d(a))
        if op == "matpow" and (p := rest[0].value) is not None and p.q == 1 and abs(p) < 100:
            base = a if p > 0 else make("inv", a)
            n = abs(int(p))
            return make("add", 0 * a, *(base**k * d(base) * base ** (n - 1 - k) for k in range(n)))
        if op == "pow" and (p := rest[0].value) is not None and p >= 2 and _is_euclidean(a):
            scale = rest[0] * a ** (p - 2) if p > 2 else rest[0]
            return scale * make("dot", a.args[0], d(a.args[0]))
        if _is_euclidean(part):
            return make("dot", a, d(a)) / part
        return d(written_norm(a, *rest)) if op == "norm" and rest else None

    return d(expr)


def written_norm(v: Expr, order: Expr) -> Expr:
    """A vector's norm, in its entries."""
    i = symbol(fresh("i", v.free), INTEGER)
    size, n = make("abs", make("entry", v, i)), shape(v)[0]
    if infinite(order):
        return make("maximum", size, i, 1, n)
    return make("sum", size**order, i, 1, n) ** (1 / order)


def _is_euclidean(expr: Expr) -> bool:
    plain = expr.op == "norm" and len(expr.args) == 1
    return expr.op == "fro" or (plain and ONE in shape(expr.args[0]))


def _where(value: Expr, conditions: Sequence[Expr]) -> Expr:
    return make("piecewise", value, make("and", *conditions)) if conditions else value
