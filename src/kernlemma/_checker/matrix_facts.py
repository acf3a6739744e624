"""What `Algebra` learns from a fact about matrices, and which such formulas are evident."""

from itertools import product

from .._expr.logic import RELATIONS, SIGNS, gap
from .._expr.shapes import is_matrix, shape
from .._expr.tree import Expr, make
from .algebra import JUDGES, LISTENERS, Algebra
from .matrix_laws import definiteness, identity, note_diagonal, note_signs, transpose
from .signs import POSITIVE, plus, times
from .words import words


def meaning(fact: Expr) -> Expr:
    """What a matrix's declaration says, other than that it is diagonal."""
    a, name = fact.args[0], fact.op.removeprefix("is_")
    t, one = transpose(a), identity(shape(a)[0])
    equations = {
        "orthogonal": [(t * a, one), (a * t, one)],
        "projection": [(t, a), (a * a, a)],
    }.get(name, [(t, a)])
    order = {"psd": [a >= 0], "pd": [a > 0], "projection": [a >= 0, one - a >= 0]}.get(name, [])
    return make("and", *(make("=", *sides) for sides in equations), *order)


def _learn_a_structure(algebra: Algebra, fact: Expr) -> bool:
    algebra.assume(meaning(fact))
    if fact.op == "is_diagonal" and is_matrix(a := fact.args[0]):
        note_diagonal(words(algebra), a, words(algebra).expanded(a))
    return False


def _learn(algebra: Algebra, fact: Expr) -> bool:
    w, difference = words(algebra), gap(fact)
    form = w.expanded(difference)
    if fact.op == "!=":
        algebra.note(algebra(make("dot", difference, difference)), POSITIVE)
        algebra.evidence.absurd |= not w(difference)
    elif fact.op == "=":
        lone = (next(iter(f)) for f in map(w, fact.args) if len(f) == 1)
        alone = [word for word in lone if len(word) == 1] if w(fact.args[1]) else []
        w.relate(form, alone[0] if alone else None)
    else:
        w.relate(w.minus(form, w.transposed(form)))
        for (other, signs), side in product(w.ordered, (1, -1)):
            total = w(difference + side * other) if shape(other) == shape(difference) else {}
            both = plus(SIGNS[fact.op], times(signs, frozenset([side])))
            if total.keys() == {()} and both in RELATIONS:  # as mu I <= A <= L I has mu <= L
                algebra.assume(make(RELATIONS[both], algebra.tree(total[()]), 0))
        w.ordered.append((difference, SIGNS[fact.op]))
        own = dict(w(difference))
        shift = times(algebra.sign(own.pop((), algebra.constant(0))), SIGNS["<"])
        note_signs(w, own, plus(SIGNS[fact.op], shift))
    w.forget()
    return any(is_matrix(arg) for atom in algebra.atoms.values() for arg in atom.args)


def _is_evident(algebra: Algebra, formula: Expr) -> bool:
    w, difference = words(algebra), gap(formula)
    if formula.op == "!=":
        return algebra.holds(make("fro", difference) > 0)
    if formula.op == "=":
        return not w.minus(w(difference), {})
    return definiteness(w, difference) <= SIGNS[formula.op]


LISTENERS.update(dict.fromkeys(SIGNS, _learn))
JUDGES.update(dict.fromkeys(SIGNS, _is_evident))
for _name in ("symmetric", "psd", "pd", "orthogonal", "projection"):
    LISTENERS[f"is_{_name}"] = _learn_a_structure
    JUDGES[f"is_{_name}"] = lambda algebra, formula: algebra.holds(meaning(formula))
LISTENERS["is_diagonal"] = _learn_a_structure
