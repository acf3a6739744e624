"""The rule that leaves matrices behind: each number that comes of them gets a symbol."""

from .._expr.arithmetic import ONE
from .._expr.logic import RELATIONS, is_comparison
from .._expr.shapes import is_matrix, shape
from .._expr.tree import Expr, exposed, make, subtrees
from .algebra import Algebra
from .goal import Goal, need, rule
from .polynomials import product


def has_matrices(*trees: Expr) -> bool:
    return any(map(is_matrix, subtrees(*trees)))


def _is_on_numbers(formula: Expr) -> bool:
    if formula.op in ("and", "or"):
        return all(map(_is_on_numbers, formula.args))
    return is_comparison(formula) or not (has_matrices(formula) or formula.op.startswith("is_"))


@rule("numbers")
def numbers(goal: Goal, lengths: bool = True) -> list[Goal]:
    """What is evident of those numbers is kept, and every other fact on matrices forgotten.

    A length has a symbol too. Without `lengths`, it is also forgotten what its square is.
    """
    algebra, wider, known = Algebra(goal.facts, [goal.claim]), goal, []
    names: dict[Expr, Expr] = {}

    def named(expr: Expr) -> Expr:
        nonlocal wider
        if expr not in names:
            wider, names[expr] = wider.introducing("t", expr.type)
        return names[expr]

    def length(expr: Expr) -> Expr:
        """A multiple of one that has a name, if it is one."""
        own = algebra(expr)
        for other, q in ((other, algebra(other)) for other in list(names) if _is_length(other)):
            ratio = algebra.quotient(product(own.top, q.bottom), product(own.bottom, q.top))
            if 0 not in algebra.evidence.of(ratio.bottom) and not has_matrices(algebra.tree(ratio)):
                return algebra.tree(ratio) * names[other]
        square = make("dot", *expr.args * 2)
        known.extend([make("=", named(expr) ** 2, plain(square))] if lengths else [])
        return named(expr)

    def plain(expr: Expr) -> Expr:
        if not has_matrices(expr):
            return expr
        if exposed(expr) == expr.args and not any(map(is_matrix, expr.args)):
            return make(expr.op, *map(plain, expr.args))
        need(expr.type.is_scalar, "the claim or a condition compares matrices")
        if expr in algebra.atoms.values():
            found = named(expr)
        else:
            normal = algebra.tree(algebra(expr))
            found = length(expr) if _is_length(expr) and has_matrices(normal) else plain(normal)
        if (signs := algebra.signs(expr)) in RELATIONS and found.free:
            known.append(make(RELATIONS[signs], found, 0))
        return found

    claim = plain(goal.claim)
    facts = [plain(fact) for fact in (*algebra.literals, *algebra.clauses) if _is_on_numbers(fact)]
    return [Goal(wider.symbols, (), claim).knowing(*facts, *known)]


def _is_length(expr: Expr) -> bool:
    is_plain = expr.op == "norm" and len(expr.args) == 1
    return expr.op == "fro" or (is_plain and ONE in shape(expr.args[0]))
