"""A gradient is read off the differential, once that is in normal form."""

from ..._checker.algebra import Algebra
from ..._checker.goal import Goal, Proof
from ..._checker.matrices import slope
from ..._checker.matrix_laws import factors, identity, transpose
from ..._checker.polynomials import generators
from ..._expr.arithmetic import ONE
from ..._expr.conditions import defined
from ..._expr.logic import SIGNS
from ..._expr.shapes import is_matrix, shape
from ..._expr.tree import Expr, make, substitute, subtrees
from ..prover import Settled, by, having, tactic, view


@tactic(4, nesting=6)
def gradients(goal: Goal) -> Proof | None:
    """Read the gradient off the differential, or else take the other side's word for it."""
    claim = goal.claim
    term = next((part for part in subtrees(claim, inside=False) if part.op == "grad"), None)
    if term is None or claim.op not in SIGNS:
        return None
    wider, h, along = slope(goal, term)

    def carried_out(known: Goal) -> Proof | None:
        value = _coefficient(
            Algebra((*known.facts, *wider.facts), [along] * is_matrix(h)), along, h
        )
        if value is None and claim.op == "=" and term in claim.args:
            value = claim.args[term == claim.args[0]]
        elif value is not None and term.args[1].type.symmetric:
            value = (value + transpose(value)) / 2
        return by(known, "gradient", term=term, value=value) if value else None

    needed = [c for c in defined(along) if h.name not in c.free and not view(goal).holds(c)]
    raise Settled(having(goal, needed, carried_out))


def _coefficient(algebra: Algebra, along: Expr, h: Expr) -> Expr | None:
    """The G with along = dot(G, h)."""
    if not is_matrix(h):
        return substitute(along, {h.name: ONE})
    (top, bottom), found = algebra(along), []
    for index in generators(top):
        atom = algebra.atoms[index]
        if h.name in atom.free:
            parts = factors(atom.args[0] if atom.op == "tr" else atom)
            places = [i for i, part in enumerate(parts) if h.name in part.free]
            if places[1:] or parts[places[0]] not in (h, transpose(h)):
                return None
            rest = parts[places[0] + 1 :] + parts[: places[0]] or [identity(shape(h)[0])]
            rest = [transpose(p) for p in reversed(rest)] if parts[places[0]] == h else rest
            found.append(
                make("mul", algebra.tree(algebra.quotient(top.derivative(index), bottom)), *rest)
            )
    return make("add", *found) if found else make("zeros", *shape(h))
