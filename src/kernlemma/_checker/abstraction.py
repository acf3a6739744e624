"""The rule that leaves matrices behind: each number that comes of them gets a symbol."""

from .._expr.logic import RELATIONS, is_comparison
from .._expr.shapes import is_matrix
from .._expr.tree import Expr, exposed, make, subtrees
from .algebra import Algebra
from .goal import Goal, need, rule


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
    need(_is_on_numbers(goal.claim), "the claim is about matrices")
    algebra, wider, known = Algebra(goal.facts, [goal.claim]), goal, []
    names: dict[int, Expr] = {}

    def plain(expr: Expr, is_length: bool = False) -> Expr:
        nonlocal wider
        if not has_matrices(expr):
            return expr
        is_length = expr.op in ("norm", "fro") or (is_length and expr.op in ("mul", "pow", "sqrt"))
        is_whole = exposed(expr) == expr.args and not any(map(is_matrix, expr.args))
        if is_whole and not (is_length and expr.op == "sqrt"):
            return make(expr.op, *(plain(arg, is_length) for arg in expr.args))
        need(expr.type.is_scalar, "a condition is about matrices")
        index = next((i for i, atom in algebra.atoms.items() if atom == expr), None)
        if index is None:
            found = plain(algebra.tree(algebra(expr)), is_length)
        elif index in names:
            return names[index]
        else:
            wider, found = wider.introducing("t", expr.type)
            names[index] = found
            if lengths and expr.op == "sqrt":
                known.append(make("=", found**2, plain(expr.args[0])))
        if (signs := algebra.signs(expr)) in RELATIONS and found.free:
            known.append(make(RELATIONS[signs], found, 0))
        return found

    claim = plain(goal.claim)
    facts = [plain(fact) for fact in (*algebra.literals, *algebra.clauses) if _is_on_numbers(fact)]
    return [Goal(wider.symbols, (), claim).knowing(*facts, *known)]
