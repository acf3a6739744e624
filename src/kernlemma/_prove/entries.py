"""From a goal about sequences and sums to one about numbers.

The facts with `forall` are used at the entries that occur, each sum gets the sign of its terms,
and then each entry and each sum becomes a symbol.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from .._checker.algebra import Algebra
from .._checker.folds import offset
from .._checker.goal import Goal, Proof
from .._checker.logic import instance
from .._checker.signs import AT_LEAST_0, AT_MOST_0, POSITIVE
from .._checker.sums import in_range, is_discrete
from .._expr.arithmetic import ONE, ZERO
from .._expr.logic import ANY, FALSE, RELATIONS, conjuncts, gap, is_comparison
from .._expr.sequences import FOLDS, guarded, is_finite, term_at
from .._expr.tree import INTEGER, Expr, alike, make, substitute, subtrees
from .._search.equations import solutions
from .bounds import by_bounds
from .drafts import Draft, capped
from .prover import ALGEBRAIC, Prover, by, evident, prove, view

_MOST_INSTANCES, _ROUNDS = 80, 3
Index = tuple[Expr, int]  # a tree plus a constant
Place = tuple[Expr, Expr, int]  # a sequence, and an index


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


def outline(goal: Goal) -> Algebra:
    """The claim and the folds, under the short facts on plain numbers, which is quick to get."""
    facts = (f for f in goal.facts if is_comparison(f) and f.size < 12 and not discrete_parts(f))
    folds = (fold for fold in folds_in(*goal.facts) if fold.type.is_scalar)
    return view(Goal(goal.symbols, tuple(facts), goal.claim), *folds)


def instances(goal: Goal, margin: int = 0) -> list[list[Expr]]:
    """At the entries that occur, and at those that these instances bring.

    A fact that links entries of one sequence is used only between those that occur, or up to the
    margin beyond them. From a given number it is followed down to the start.
    """
    algebra = outline(goal)
    facts = [_Quantified(algebra, fact) for fact in goal.facts if is_quantified(fact)]
    trees = [goal.claim, *goal.facts, *algebra.atoms.values()] if facts else []
    start = list(dict.fromkeys(place(algebra, entry) for entry in entries_in(*trees)))
    wholes = [p for p in subtrees(goal.claim, inside=False) if p.name and p.type == INTEGER]
    wholes += [fold.args[3] for fold in folds_in(*trees) if is_finite(fold)]
    ends = [offset(algebra, whole) for whole in dict.fromkeys(wholes)]

    def is_near(sequence: Expr, base: Expr, shift: int) -> bool:
        shifts = [c for s, b, c in start if (s, b) == (sequence, base)]
        shifts = shifts or [c for _, b, c in start if b == base] or [shift]
        return (base == ZERO or shift >= min(shifts) - margin) and shift <= max(shifts) + margin

    ground, tried = dict.fromkeys(start), set()
    found: list[list[Expr]] = []
    for done in range(_MOST_INSTANCES):
        before = len(ground)
        points = [at for at in ground if done < _ROUNDS or at[1] == ZERO]
        for each in facts:
            for indices in islice(each.matches(points, ends), _MOST_INSTANCES):
                if (each, indices) in tried or len(found) >= _MOST_INSTANCES:
                    continue
                tried.add((each, indices))
                own, terms = each.places(indices), [base + shift for base, shift in indices]
                if all(is_near(*at) for at in _linked(own)):
                    new = instance(each.fact, terms)
                    if new not in goal.facts and not _says_nothing(algebra, new):
                        found.append([each.fact, *terms])
                        ground |= dict.fromkeys(own)
        if len(ground) == before:
            break
    idle = [each for each in facts if all(fact != each.fact for fact, *_ in found)]
    more = [[each.fact, k] for each in facts for k in each.anyway(goal.claim, each in idle)]
    return found + [each for each in more if instance(each[0], each[1:]) not in goal.facts]


def _linked(places: Sequence[Place]) -> list[Place]:
    return [at for at in places if any(other != at and other[:2] == at[:2] for other in places)]


class _Quantified:
    """A fact, and where its variables stand in indices."""

    def __init__(self, algebra: Algebra, fact: Expr) -> None:
        self.algebra, self.fact = algebra, fact
        self.variables, relations = opened_up(fact)
        bound = {x.name for x in self.variables}
        entries = [entry for entry in entries_in(*relations) if entry.args[1].free & bound]
        self.patterns = [(entry.args[0], *_split(entry.args[1])) for entry in entries]

    def matches(
        self, points: Sequence[Place], ends: Sequence[Index]
    ) -> Iterator[tuple[Index, ...]]:
        return product(*(dict.fromkeys(self._values(x, points, ends)) for x in self.variables))

    def _values(self, x: Expr, points: Sequence[Place], ends: Sequence[Index]) -> Iterator[Index]:
        others = {y.name for y in self.variables} - {x.name}
        own = [p for p in self.patterns if x.name in p[1].free and not p[1].free & others]
        if not own:
            yield from (*ends, *(at[1:] for at in points))
        for (sequence, index, shift), (other, base, c) in product(own, points):
            if sequence == other and index == x:
                yield base, c - shift
            elif sequence == other:
                at_0, at_1 = (substitute(index, {x.name: value}) for value in (ZERO, ONE))
                if slope := self.algebra(at_1 - at_0).constant:
                    value = self.algebra.tree(self.algebra((base + (c - shift) - at_0) / slope))
                    yield from [offset(self.algebra, value)] * (value.type == INTEGER)

    def anyway(self, claim: Expr, idle: bool) -> list[Expr]:
        """Indices that no entry suggests.

        A contradiction is likeliest at the ends, or at a pole that the fact forbids. And a bound
        on all entries says something of the bound, even where no entry occurs.
        """
        body, k = self.fact.args
        lows, highs = guarded(body, k)
        if claim == FALSE:
            poles = (gap(r) for r in opened_up(body)[1] if r.op == "!=" and is_comparison(r))
            return [
                *lows,
                *highs,
                *(z for p in poles for z in solutions(p, k) if z.type == INTEGER),
            ]
        others = self.fact.free - {sequence.name for sequence, *_ in self.patterns}
        return lows[:1] if idle and len(self.patterns) == 1 and claim.free & others else []

    def places(self, indices: Sequence[Index]) -> list[Place]:
        """Of the entries in an instance."""
        values = dict(zip(self.variables, indices, strict=True))

        def at(sequence: Expr, index: Expr, shift: int) -> Place:
            base, c = values.get(index) or offset(
                self.algebra, substitute(index, {x.name: b + c for x, (b, c) in values.items()})
            )
            return sequence, base, c + shift

        return [at(*pattern) for pattern in self.patterns]


def _split(index: Expr) -> Index:
    parts = index.args if index.op == "add" else (index,)
    constant = sum(int(part.value) for part in parts if part.value is not None)
    return make("add", *(part for part in parts if part.value is None)), constant


def _says_nothing(algebra: Algebra, fact: Expr) -> bool:
    """Whether it plainly holds, as it does outside its range."""
    parts = fact.args if fact.op == "or" else [fact]
    small = (p for p in parts if is_comparison(p) and p.size < 14 and not discrete_parts(p))
    return any(map(algebra.truth, small))


def informed(goal: Goal, margin: int = 0, sparing: bool = False) -> Draft:
    """With the instances of the facts, and what is plain of each fold.

    With `sparing`, a sum that stands by itself gets no sign, as a step of an induction needs none.
    """
    draft, algebra = Draft(goal), outline(goal)
    signs = (f for f in goal.facts if is_comparison(f) and f.args[1] == ZERO and f.op != "!=")
    signed = {alike(fact.args[0]) for fact in signs}
    atoms = [atom for atom in algebra.atoms.values() if atom.op in FOLDS]
    for fold in folds_in(*atoms, goal.claim):
        if fold.op in ("maximum", "minimum") and is_finite(fold):
            draft.step("extreme", fold=fold)
        squares = any(
            p.op == "pow" and p.args[1].value == 2 and p.args[0].op == "add" for p in subtrees(fold)
        )
        if not fold.type.is_scalar or alike(fold) in signed or not (fold in atoms or squares):
            continue
        if (fold.op == "prod" or algebra.signs(fold) == ANY) and not (
            sparing and _stands_alone(algebra, goal.claim, fold)
        ):
            signed.add(alike(fold))
            _signed(draft, fold, not is_finite(fold) or algebra.holds(fold.args[2] <= fold.args[3]))
    if found := instances(draft.goal, margin):
        draft.step("use", instances=found)
    return draft


def _stands_alone(algebra: Algebra, claim: Expr, fold: Expr) -> bool:
    """Whether the claim has the sum under no function or power, and has no other kind of fold."""
    parts = [p for p in subtrees(claim, inside=False) if p.type.is_scalar]
    under = folds_in(*(a for p in parts if p.op not in ("add", "mul", *FOLDS) for a in p.args))
    forms = (algebra.tree(algebra(each)) for each in under if each.type.is_scalar)
    return fold not in [*under, *folds_in(*forms)] and all(f.op == "sum" for f in folds_in(claim))


def _signed(draft: Draft, fold: Expr, has_terms: bool) -> None:
    algebra, k = at_a_term(draft.goal, fold, [fold])
    signs = algebra.signs(term_at(fold, k))
    if signs and (signs <= AT_LEAST_0 or signs <= AT_MOST_0):
        signs = signs if has_terms or (fold.op, signs) == ("prod", POSITIVE) else signs | {0}
        how = termwise(lambda goal: _for_a_term(goal).close(lambda g: informed(g).close(evident)))
        draft.have(make(RELATIONS[signs], fold, 0), how)
        for sign in ("<=", ">=") if fold.op == "prod" and signs <= AT_LEAST_0 else ():
            if algebra.holds(make(sign, term_at(fold, k), 1)):
                draft.have(make(sign, fold, make("prod", ONE, *fold.args[1:])), how)


def at_a_term(goal: Goal, like: Expr, folds: Sequence[Expr]) -> tuple[Algebra, Expr]:
    """The normal forms of the folds' terms at an index in the range of one, and that index."""
    wider, k = in_range(goal, like)
    terms = make("add", *(term_at(each, k) for each in folds))
    return view(informed(_for_a_term(wider.asking(terms > 0)).goal).goal), k


def _for_a_term(goal: Goal) -> Draft:
    """Without the facts on other entries and sums, which cost much and seldom help."""
    own = set(discrete_parts(goal.claim))
    return Draft(goal).keep(lambda fact: own.issuperset(discrete_parts(fact)))


def focused(goal: Goal) -> Draft:
    """Without the facts on other folds than the claim's, and on all sequences if it has none."""
    own = set(
        map(alike, folds_in(goal.claim) or (p for p in subtrees(goal.claim) if p.op in FOLDS))
    )
    explicit = not has_sequences(goal.claim)

    def is_wanted(fact: Expr) -> bool:
        on_folds = fact.op != "summable" and not own.issuperset(map(alike, folds_in(fact)))
        return not on_folds and not (explicit and has_sequences(fact) and not is_quantified(fact))

    return Draft(goal).keep(is_wanted)


def termwise(how: Prover) -> Prover:
    return lambda goal: by(goal, "termwise", [lambda term: focused(term).close(how), plainly])


def plainly(goal: Goal) -> Proof | None:
    """A condition on a range, which the facts on numbers alone should give."""
    if any(part.op == "summable" for part in conjuncts(goal.claim)):
        return prove(goal)
    draft = Draft(goal).keep(lambda fact: is_comparison(fact) and not discrete_parts(fact))
    return draft.close(capped(10_000, lambda g: evident(g) or prove(g, ALGEBRAIC)))


def by_numbers(goal: Goal, margin: int = 0, sparing: bool = False) -> Proof | None:
    draft = informed(goal, margin, sparing)
    return draft.close(by_bounds) if draft.step("abstract") else None
