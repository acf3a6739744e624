"""From a goal about sequences and sums to one about numbers.

The facts with `forall` are used at the entries that occur, each sum gets the sign of its terms,
and then each entry and each sum becomes a symbol.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from .._base.budget import within
from .._checker.algebra import Algebra
from .._checker.folds import offset
from .._checker.goal import Goal, Proof
from .._checker.logic import instance
from .._checker.signs import AT_LEAST_0, AT_MOST_0, POSITIVE
from .._checker.sums import is_discrete
from .._expr.arithmetic import ONE, ZERO
from .._expr.logic import ANY, RELATIONS, conjuncts, is_comparison
from .._expr.sequences import FOLDS, is_finite
from .._expr.tree import INTEGER, Expr, make, substitute, subtrees
from .._search.points import looks_false
from .drafts import Draft, capped
from .prover import ALGEBRAIC, Prover, by, evident, prove, view

_MOST_INSTANCES, _ROUNDS, _FOR_NUMBERS = 80, 3, 45_000
Place = tuple[Expr, Expr, int]  # a sequence, and an index as a tree plus a constant


def is_quantified(fact: Expr) -> bool:
    return fact.op == "forall" and fact.args[1].type == INTEGER


def discrete_parts(*trees: Expr) -> list[Expr]:
    return [part for part in subtrees(*trees, inside=False) if is_discrete(part)]


def entries_in(*trees: Expr) -> list[Expr]:
    return [part for part in subtrees(*trees, inside=False) if part.op == "index"]


def folds_in(*trees: Expr) -> list[Expr]:
    return [part for part in subtrees(*trees, inside=False) if part.op in FOLDS]


def has_sequences(tree: Expr) -> bool:
    return any(part.op == "index" for part in subtrees(tree))


def opened_up(fact: Expr) -> tuple[list[Expr], list[Expr]]:
    """The leading variables of a fact, and the relations that stand in it."""
    if is_quantified(fact):
        variables, relations = opened_up(fact.args[0])
        return [fact.args[1], *variables], relations
    if fact.op not in ("and", "or"):
        return [], [fact]
    each = list(map(opened_up, fact.args))
    return max((v for v, _ in each), key=len, default=[]), [r for _, rs in each for r in rs]


def place(algebra: Algebra, entry: Expr) -> Place:
    return entry.args[0], *offset(algebra, entry.args[1])


def instances(goal: Goal, margin: int = 0) -> list[list[Expr]]:
    """At the entries that occur, and at those that these instances bring.

    A fact that links entries of one sequence is used only between those that occur, or up to the
    margin beyond them. From a given number it is followed down to the start.
    """
    algebra = view(goal)
    facts = [(f, *opened_up(f)) for f in algebra.literals if is_quantified(f)]
    trees = [goal.claim, *goal.facts, *algebra.atoms.values()]
    ground = dict.fromkeys(place(algebra, entry) for entry in entries_in(*trees))
    start = list(ground)
    wholes = [p for p in subtrees(goal.claim, inside=False) if p.name and p.type == INTEGER]
    wholes += [fold.args[3] for fold in folds_in(*trees) if is_finite(fold)]

    def is_near(sequence: Expr, base: Expr, shift: int) -> bool:
        shifts = [c for s, b, c in start if (s, b) == (sequence, base)]
        shifts = shifts or [c for _, b, c in start if b == base] or [shift]
        return (base == ZERO or shift >= min(shifts) - margin) and shift <= max(shifts) + margin

    found: dict[tuple[Expr, ...], None] = {}
    tried = set()
    for done in range(_MOST_INSTANCES):
        before = len(ground)
        points = [at for at in ground if done < _ROUNDS or at[1] == ZERO]
        for fact, variables, relations in facts:
            choices = [
                _matches(algebra, x, variables, relations, points, wholes) for x in variables
            ]
            for terms in islice(product(*choices), _MOST_INSTANCES):
                if (fact, terms) in tried or len(found) >= _MOST_INSTANCES:
                    continue
                tried.add((fact, terms))
                new = instance(fact, terms)
                if set(conjuncts(new)) <= set(goal.facts) or _says_nothing(algebra, new):
                    continue
                own = list(dict.fromkeys(place(algebra, e) for e in entries_in(new)))
                linked = [at for at in own if sum(other[:2] == at[:2] for other in own) > 1]
                if all(is_near(*at) for at in linked):
                    found[fact, *terms] = None
                    ground |= dict.fromkeys(own)
        if len(ground) == before:
            break
    return list(map(list, found))


def _says_nothing(algebra: Algebra, fact: Expr) -> bool:
    """Whether it plainly holds, as it does outside its range."""
    parts = fact.args if fact.op == "or" else [fact]
    small = (p for p in parts if is_comparison(p) and p.size < 14 and not discrete_parts(p))
    return any(map(algebra.truth, small))


def _matches(
    algebra: Algebra,
    x: Expr,
    variables: Sequence[Expr],
    relations: Sequence[Expr],
    points: Sequence[Place],
    wholes: Sequence[Expr],
) -> list[Expr]:
    bound = {variable.name for variable in variables}
    patterns = [e.args for e in entries_in(*relations) if e.args[1].free & bound == {x.name}]
    found = []
    for sequence, index in patterns:
        at_0, at_1 = (substitute(index, {x.name: value}) for value in (ZERO, ONE))
        if slope := algebra(at_1 - at_0).constant:
            found += [(base + c - at_0) / slope for s, base, c in points if s == sequence]
    if not patterns:
        found = [*wholes, *(base + c for _, base, c in points)]
    tidy = (algebra.tree(algebra(term)) for term in dict.fromkeys(found))
    return [term for term in dict.fromkeys(tidy) if term.type == INTEGER]


def informed(goal: Goal, margin: int = 0) -> Draft:
    """With the instances of the facts, and what is plain of each fold."""
    draft, algebra = Draft(goal), view(goal)
    for fold in folds_in(goal.claim, *algebra.atoms.values()):
        if fold.op in ("maximum", "minimum") and is_finite(fold):
            draft.step("extreme", fold=fold)
        if fold.type.is_scalar and algebra.signs(fold) == ANY:
            _signed(
                draft,
                fold,
                algebra.holds(fold.args[2] <= fold.args[3]) if is_finite(fold) else True,
            )
    for _ in range(2):
        if not (found := instances(draft.goal, margin)) or not draft.step("use", instances=found):
            break
        if not folds_in(*draft.goal.facts[len(goal.facts) :]):
            break
    return draft


def _signed(draft: Draft, fold: Expr, has_terms: bool) -> None:
    """The attempt at one sign shows which sign the terms have, if any."""
    seen = []

    def term(goal: Goal) -> Proof | None:
        inner = informed(Draft(goal).keep(_is_no_bound).goal)
        seen.append(view(inner.goal).signs(goal.claim.args[0]))
        return None

    def plain_term(goal: Goal) -> Proof | None:
        return Draft(goal).keep(_is_no_bound).close(lambda g: informed(g).close(evident))

    by(draft.goal.asking(fold >= 0), "termwise", [term, evident])
    if seen and seen[0] and (seen[0] <= AT_LEAST_0 or seen[0] <= AT_MOST_0):
        signs = seen[0] if has_terms or (fold.op, seen[0]) == ("prod", POSITIVE) else seen[0] | {0}
        draft.have(make(RELATIONS[signs], fold, 0), termwise(plain_term))


def _is_no_bound(fact: Expr) -> bool:
    """Facts on whole sums cost much and seldom give the sign of a term."""
    return not folds_in(fact) or fact.size < 4 + max(fold.size for fold in folds_in(fact))


def termwise(how: Prover) -> Prover:
    return lambda goal: by(goal, "termwise", [how, plainly])


def plainly(goal: Goal) -> Proof | None:
    """A condition on a range, which the facts on numbers alone should give."""
    if any(part.op == "summable" for part in conjuncts(goal.claim)):
        return prove(goal)
    draft = Draft(goal).keep(lambda fact: is_comparison(fact) and not discrete_parts(fact))
    return draft.close(capped(10_000, lambda g: evident(g) or prove(g, ALGEBRAIC)))


def by_numbers(goal: Goal, margin: int = 0) -> Proof | None:
    if proof := evident(goal):
        return proof
    draft = informed(goal, margin)
    return draft.close(capped(_FOR_NUMBERS, _of_numbers)) if draft.step("abstract") else None


def _of_numbers(goal: Goal) -> Proof | None:
    if proof := evident(goal):
        return proof
    draft = _pruned(goal)
    return None if within(8000, lambda: looks_false(draft.goal)) else draft.close(prove)


def _pruned(goal: Goal) -> Draft:
    """Without the facts that can be met by choosing a symbol that stands nowhere else."""
    facts = list(goal.facts)
    while loose := next(_loose(goal, facts), None):
        facts.remove(loose)
    return Draft(goal).keep(facts.__contains__)


def _loose(goal: Goal, facts: Sequence[Expr]) -> Iterator[Expr]:
    for fact in facts:
        alone = fact.free.difference(goal.claim.free, *(f.free for f in facts if f != fact))
        last = fact.args[-1] if fact.op == "or" and fact.args else fact
        sides = last.args if last.op in RELATIONS.values() else ()
        for side, other in zip(sides, sides[::-1], strict=True):
            if side.name in alone and side.name not in other.free:
                yield fact
