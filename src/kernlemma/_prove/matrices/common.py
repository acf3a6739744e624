"""What the tactics for matrices share: theorems to cite, and the way down to numbers."""

from collections.abc import Sequence

from ..._checker.abstraction import has_matrices
from ..._checker.algebra import Algebra
from ..._checker.goal import Goal, Proof
from ..._checker.matrix_theorems import cited
from ..._checker.polynomials import generators
from ..._expr.arithmetic import ONE
from ..._expr.logic import SIGNS, conjuncts, gap, is_comparison, negation
from ..._expr.shapes import is_matrix, shape
from ..._expr.tree import Expr, subtrees
from ..._search.matrices import fails_at_a_glance
from ..drafts import capped
from ..prover import (
    DIRECT,
    Prover,
    Settled,
    by,
    evident,
    having,
    is_repeated,
    prove,
    tactic,
    unrestricted,
    view,
)

INEQUALITIES = ("<", "<=", ">", ">=")
_KINKS = ("abs", "piecewise")
Instance = tuple[object, ...]  # a theorem's name, and its terms


def is_about_matrices(goal: Goal) -> bool:
    return goal.claim.op in SIGNS and any(map(is_matrix, subtrees(goal.claim, inside=False)))


def is_scalar_inequality(goal: Goal) -> bool:
    return is_about_matrices(goal) and goal.claim.op in INEQUALITIES and is_comparison(goal.claim)


def sides(relation: Expr) -> Sequence[Expr]:
    """The smaller one first."""
    return relation.args[:: -1 if relation.op[0] == ">" else 1]


def excess(relation: Expr) -> Expr:
    """The larger side less the smaller."""
    return gap(relation) if relation.op in (">", ">=") else -gap(relation)


def parts_of(goal: Goal, *ops: str) -> list[Expr]:
    """The parts with these operators and a matrix for argument: those of the claim come first."""
    found = subtrees(goal.claim, *goal.facts, inside=False)
    return [part for part in found if part.op in ops and is_matrix(part.args[0])]


def has_lengths(algebra: Algebra, expr: Expr) -> bool:
    """Whether a root of inner products is left in its normal form."""
    used = (i for p in algebra(expr) for i in generators(p))
    return any(i in algebra.roots and has_matrices(algebra.atoms[i]) for i in used)


def lengths(terms: Sequence[Expr]) -> list[Expr]:
    """The matrices of those norms that are roots of inner products."""
    each = (
        t.args[0] for t in terms if not t.args[1:] and (t.op == "fro" or ONE in shape(t.args[0]))
    )
    return list(dict.fromkeys(each))


def statement_of(instance: Instance) -> Expr:
    return cited(str(instance[0]), [term for term in instance[1:] if isinstance(term, Expr)])


def conclusions(instance: Instance) -> Sequence[Expr]:
    statement = statement_of(instance)
    return conjuncts(statement.args[-1] if statement.op == "or" else statement)


def citing(goal: Goal, instances: Sequence[Instance], then: Prover = prove) -> Proof | None:
    if not instances:
        return then(goal)
    return by(goal, "matrix theorem", then, instances=list(dict.fromkeys(instances)))


def with_premises(goal: Goal, instance: Instance, then: Prover = prove) -> Proof | None:
    """Cite a theorem, once its premises are proved."""
    premises = [negation(part) for part in statement_of(instance).args[:-1]]
    wanted = [premise for premise in premises if not view(goal).holds(premise)]
    return having(goal, wanted, lambda known: citing(known, [instance], then))


def as_scalars(goal: Goal) -> Proof | None:
    """By the tactics for numbers alone: first as if lengths had nothing to do with each other."""
    if proof := evident(goal):
        return proof
    ways = (False, True) if parts_of(goal, "norm", "fro") else (True,)
    for way in ways:
        # The matrices' part of the proof is not sought again for the sake of avoiding a procedure.
        for procedures, work in (False, 10_000), (True, 60_000):
            with unrestricted(procedures):
                if proof := by(goal, "numbers", capped(work, _connected), lengths=way):
                    return proof
    return None


def _connected(goal: Goal) -> Proof | None:
    """Without the facts that have no bearing on the claim, such as those on sizes."""
    names, kept = set(goal.claim.free), []
    for _ in goal.facts:
        kept = [i for i, fact in enumerate(goal.facts) if fact.free & names or not fact.free]
        names = names.union(*(goal.facts[i].free for i in kept))
    return (
        by(goal, "only", facts=kept)
        if goal.claim.free and len(kept) < len(goal.facts)
        else prove(goal)
    )


@tactic(5, 4000)
def false_for_small_matrices(goal: Goal) -> Proof | None:
    if (
        is_about_matrices(goal)
        and goal.claim.free
        and not is_repeated(goal.claim)
        and fails_at_a_glance(goal)
    ):
        raise Settled(None)
    return None


@tactic(DIRECT + 15, nesting=2)
def numbers_alone(goal: Goal) -> Proof | None:
    """When the tactics for matrices have had their turn."""
    if not is_about_matrices(goal) or not is_comparison(goal.claim):
        return None
    if any(part.operator.binds or part.operator.averages for part in subtrees(goal.claim)):
        return None
    proof = as_scalars(goal)
    if proof or not (view(goal).clauses or any(a.op in _KINKS for a in view(goal).atoms.values())):
        raise Settled(proof)
    return None
