"""Tactics for identities between matrices: completion, inverses, determinants and gradients."""

from collections.abc import Iterator, Sequence
from itertools import islice

from .._base.budget import spend
from .._checker.abstraction import has_matrices
from .._checker.algebra import Algebra
from .._checker.coordinates import is_small
from .._checker.goal import Goal, Proof
from .._checker.matrices import associated, slope
from .._checker.matrix_laws import factors, identity, invertible, transpose
from .._checker.matrix_theorems import cited
from .._checker.polynomials import generators
from .._checker.words import Word, Words, words
from .._expr.arithmetic import ONE
from .._expr.conditions import defined
from .._expr.logic import SIGNS, gap, is_comparison, negation
from .._expr.shapes import is_matrix, shape
from .._expr.tree import Expr, make, substitute, subtrees
from .._search.matrices import fails_at_a_glance
from .drafts import capped
from .prover import (
    ALGEBRAIC,
    DIRECT,
    Prover,
    Settled,
    by,
    evident,
    first,
    having,
    is_repeated,
    prove,
    tactic,
    unrestricted,
    up_to,
    view,
)

_KINKS = ("abs", "piecewise")
Overlap = tuple[Word, Word, Word]
Instance = tuple[object, ...]  # a theorem's name, and its terms


def is_about_matrices(goal: Goal) -> bool:
    return goal.claim.op in SIGNS and any(map(is_matrix, subtrees(goal.claim, inside=False)))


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


def parts_of(goal: Goal, *ops: str) -> list[Expr]:
    """The parts with these operators and a matrix for argument: those of the claim come first."""
    found = subtrees(goal.claim, *goal.facts, inside=False)
    return [part for part in found if part.op in ops and is_matrix(part.args[0])]


def citing(goal: Goal, instances: Sequence[Instance], then: Prover = prove) -> Proof | None:
    if not instances:
        return then(goal)
    return by(goal, "matrix theorem", then, instances=list(dict.fromkeys(instances)))


def statement_of(instance: Instance) -> Expr:
    return cited(str(instance[0]), [term for term in instance[1:] if isinstance(term, Expr)])


def with_premises(goal: Goal, instance: Instance, then: Prover = prove) -> Proof | None:
    """Cite a theorem, once its premises are proved."""
    premises = [negation(part) for part in statement_of(instance).args[:-1]]
    wanted = [premise for premise in premises if not view(goal).holds(premise)]
    return having(goal, wanted, lambda known: citing(known, [instance], then))


@tactic(5, 4000)
def false_for_small_matrices(goal: Goal) -> Proof | None:
    if is_about_matrices(goal) and goal.claim.free and not is_repeated(goal.claim):
        if fails_at_a_glance(goal):
            raise Settled(None)
    return None


@tactic(5, 120_000, nesting=1)
def in_coordinates(goal: Goal) -> Proof | None:
    """For operators that act on entries, and for matrices of a given small size."""
    parts = subtrees(goal.claim)
    if goal.claim.op not in SIGNS or not any(map(is_matrix, parts)):
        return None
    if any(p.op == "entry" and p.args[1].free - goal.claim.free for p in parts):
        return by(goal, "coordinates")
    if goal.claim.op == "=" and any(p.op in ("hadamard", "diag", "entry") for p in parts):
        return by(goal, "coordinates")
    return None


@tactic(DIRECT + 14, 120_000, nesting=1)
def at_last_in_coordinates(goal: Goal) -> Proof | None:
    if not is_about_matrices(goal):
        return None
    parts = subtrees(goal.claim)
    if all(is_small(*shape(part)) for part in parts if is_matrix(part)):
        return by(goal, "coordinates", as_scalars)
    ops = {part.op for part in parts if not part.name} | {fact.op for fact in goal.facts}
    if any(
        part.op == "entry" and not part.operator.binds
        for part in subtrees(goal.claim, inside=False)
    ):
        if proof := by(goal, "unit vectors"):
            return proof
    is_entrywise = ops & {"hadamard", "diag", "entry", "is_diagonal"} or any(
        p.op == "norm" and p.args[1:] for p in parts
    )
    return by(goal, "coordinates") if is_entrywise else None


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
        return value and by(known, "gradient", term=term, value=value)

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


def summands(w: Words, a: Expr) -> list[list[Expr]]:
    """The terms of a sum as it is written, and as it is multiplied out."""
    expanded = [w.tree({word: c}, *shape(a)) for word, c in w.expanded(a).items()]
    ways = [list(a.args)] * (a.op == "add") + [expanded]
    return [way for way in ways if way[1:]]


def updates(w: Words, a: Expr) -> Iterator[tuple[Expr, Expr, Expr]]:
    """The ways to write a matrix as B + UV, with B evidently invertible."""
    for terms in summands(w, a):
        for place, term in enumerate(terms):
            rest = make("add", *terms[:place], *terms[place + 1 :])
            if w.algebra.holds(invertible(rest)):
                *scale, last = term.args if term.op == "mul" else (term,)
                parts = [identity(shape(a)[0]), *factors(last), identity(shape(a)[0])]
                for cut in range(1, len(parts)):
                    u, v = parts[1:cut] or parts[:1], parts[cut:-1] or parts[-1:]
                    yield rest, make("mul", *scale, *u), make("mul", *v)


@tactic(5, nesting=4)
def rank_one_updates(goal: Goal) -> Proof | None:
    """Sherman and Morrison's formula, where both inverses exist."""
    if not is_about_matrices(goal):
        return None
    w = words(view(goal))
    for inverse in parts_of(goal, "inv"):
        a = inverse.args[0]
        if not any(w.rows(k) == ONE for word in w(a) for k in word):
            continue
        if w(inverse) != w.expanded(inverse) or not w.algebra.holds(invertible(a)):
            continue
        for b, u, v in updates(w, a):
            if shape(u)[1] == ONE:
                r = make("inv", b)
                below = 1 + v * r * u
                formula = ("inverse", a, r - r * u * v * r / below)

                def divided(
                    known: Goal, lemma: Instance = ("determinant lemma", b, u, v)
                ) -> Proof | None:
                    return evident(known) or citing(known, [lemma], up_to(ALGEBRAIC))

                return having(
                    goal, [make("!=", below, 0)], lambda g, f=formula: citing(g, [f]), divided
                )  # type: ignore[misc]
    return None


@tactic(5, nesting=1)
def one_sided_inverses(goal: Goal) -> Proof | None:
    if not is_about_matrices(goal):
        return None
    w, found = words(view(goal)), []
    for lead, tail in list(w.rules.items()):
        if len(lead) == 2 and tail == {(): w.one} and w.rows(lead[1]) == w.columns(lead[1]):
            a, b = (w.letters[k] for k in lead)
            if w(b * a) != tail:
                found.append(("inverse", a, b))
    return citing(goal, found) if found else None


def _overlap(w: Words, longest: int, done: set[Overlap]) -> Overlap | None:
    """The shortest word LMR on which the rules for LM and for MR disagree."""
    found = [
        (left[:-k], right[:k], right[k:])
        for left in w.rules
        for right in w.rules
        for k in range(1, min(len(left), len(right)))
        if left[-k:] == right[:k] and len(left) + len(right) - k <= longest
    ]
    spend(len(w.rules) ** 2 / 10)
    for left, middle, right in sorted(set(found) - done, key=lambda o: (sum(map(len, o)), o)):
        done.add((left, middle, right))
        ways = (w.rules[left + middle], {right: w.one}), ({left: w.one}, w.rules[middle + right])
        if w.minus(*(w.reduced(w.product(*way)) for way in ways)):
            return left, middle, right
    return None


def completion(goal: Goal, most: int, longest: int) -> tuple[list[list[Expr]], bool]:
    """Overlaps of rules that give new ones, as in Buchberger's algorithm; and if they suffice."""
    if not _overlap(words(view(goal)), longest, set()):
        return [], False
    algebra = Algebra(goal.facts, [goal.claim], 60 + 4 * most)
    w, found, done = words(algebra), list[list[Expr]](), set[Overlap]()
    while len(found) < most and (overlap := _overlap(w, longest, done)):
        found.append([w.word_tree(word, ONE) for word in overlap])
        algebra.assume(make("=", associated(w, *found[-1]), 0))
        if goal.claim.op == "=" and algebra.holds(goal.claim):
            return found, True
    return found, False


def by_cofactors(goal: Goal) -> Proof | None:
    """An equation that follows from the rules, once they are completed."""
    if proof := evident(goal):
        return proof
    found, enough = completion(goal, 40, 12)
    again = lambda rest: evident(rest) or by_cofactors(rest)  # noqa: E731
    return by(goal, "cofactors", again, overlaps=found) if enough else None


@tactic(6, 60_000, nesting=2)
def identities(goal: Goal) -> Proof | None:
    return by_cofactors(goal) if is_about_matrices(goal) and goal.claim.op == "=" else None


@tactic(DIRECT + 2, nesting=1)
def more_rules(goal: Goal) -> Proof | None:
    """A few short consequences of the rules, for the tactics that follow."""
    found = completion(goal, 10, 6)[0] if is_about_matrices(goal) else []
    if found:
        raise Settled(by(goal, "cofactors", overlaps=found))
    return None


@tactic(DIRECT + 6, 60_000, nesting=2)
def equations(goal: Goal) -> Proof | None:
    claim = goal.claim
    if not is_about_matrices(goal) or claim.op != "=":
        return None
    algebra = view(goal)
    w = words(algebra)
    for form in w.unused:
        lead = max(form, key=w.order)
        if lead and (case := make("=", algebra.tree(form[lead].top), 0)).free:
            if algebra.truth(case) is None and not has_matrices(case):
                return by(goal, "cases", on=case)
    if is_comparison(claim):
        return None
    difference = gap(claim)
    zeros = [make("=", algebra.tree(c), 0) for c in w.minus(w(difference), {}).values()]

    def by_coefficients(start: Goal) -> Proof | None:
        # A coefficient that does not vanish by itself needs a fact on numbers.
        is_likely = all(zero.free for zero in zeros) and len(zeros) <= 4
        return having(start, zeros, evident, up_to(ALGEBRAIC)) if is_likely else None

    def by_uniqueness(start: Goal) -> Proof | None:
        for one, other in claim.args, claim.args[::-1]:
            if one.op == "sqrtm":
                lemmas = [make("=", other * other, one.args[0]), other >= 0]
                return having(
                    start, lemmas, lambda g: citing(g, [("root", *one.args, other)], evident)
                )  # noqa: B023
        return None

    def by_size(start: Goal) -> Proof | None:
        size = make("dot", difference, difference) <= 0
        return having(start, [size], lambda g: citing(g, [("zero", difference)], evident))

    return first(by_coefficients, by_uniqueness, by_size)(goal)


@tactic(DIRECT + 4, 80_000, nesting=1)
def determinants(goal: Goal) -> Proof | None:
    """The determinant lemma, where it leads to a number or to a determinant that is known."""
    calls = parts_of(goal, "det", "logdet") if is_about_matrices(goal) else []
    if set(calls).isdisjoint(subtrees(goal.claim)) or all(
        len(words(view(goal))(c.args[0])) < 2 for c in calls
    ):
        return None
    algebra = Algebra(goal.facts, [goal.claim], 100)
    w, own = words(algebra), {i for i, atom in algebra.atoms.items() if atom.op == "det"}
    reached: dict[int, list[tuple[Expr, Expr, Expr, Expr]]] = {}
    for a in dict.fromkeys(call.args[0] for call in calls):
        start = set(generators(algebra(make("det", a)).top))
        for b, u, v in islice(updates(w, a), 12):
            small = algebra(make("det", identity(shape(v)[0]) + v * make("inv", b) * u))
            ends = [i for i in generators(small.top) if algebra.atoms[i].op == "det"]
            for end in set(ends) - start if ends else [-1]:
                reached.setdefault(end, []).append((a, b, u, v))
    useful = [
        way
        for end, ways in reached.items()
        if end in own or end < 0 or len({a for a, *_ in ways}) > 1
        for way in {way[0]: way for way in ways}.values()
    ]
    logs = any(part.op in ("log", "logdet") for part in subtrees(goal.claim))
    for name in ["logdet lemma"] * logs + ["determinant lemma"] if useful else ():
        if proof := citing(goal, [(name, *way[1:]) for way in useful], as_scalars):
            return proof
    return None
