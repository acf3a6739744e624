"""The rules for random variables: the normal form of means, averaging, and one outcome."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace as changed

from .._expr.logic import is_comparison
from .._expr.probability import MEANS, mean
from .._expr.tree import INTEGER, Expr, Type, alike, fresh, make, substitute, subtrees, symbol
from .context import Context
from .goal import Goal, need, rule
from .means import Means, has_means
from .variables import Model, owner, variables


def context_of(goal: Goal) -> Context:
    """Of a variable with a named law, only its law is believed."""
    model = Model(goal.facts)
    plain = [
        fact
        for fact in goal.facts
        if not (fact.operator.averages or fact.op == "forall" or has_means(fact))
        and not model.names_a_law(fact)
    ]
    names = {part.name for part in subtrees(goal.claim, *goal.facts)}
    return Context(model, tuple(plain), {*goal.symbols, *names, "T", "I"})


@rule("means")
def means(goal: Goal, densities: bool = False) -> list[Goal]:
    """Put each mean in normal form. First come the ranges in which the table was used."""
    spreads = [
        x for p in subtrees(goal.claim, *goal.facts) if p.op in ("Var", "Cov") for x in p.args
    ]
    centred = {owner(x) for x in variables(*spreads)}
    normal, at, facts = Means(densities, centred), context_of(goal), []
    for fact in goal.facts:
        facts.append(normal(fact, at))
        if has_means(fact) and is_comparison(fact) and not fact.type.random:
            at = changed(at, facts=(*at.facts, facts[-1]))
    claim = normal(goal.claim, at)
    own = [x for x in variables(claim) if x.free <= goal.symbols.keys()]
    support = [fact for x in own for fact in at.model.support(x)]
    plain = tuple(fact for fact in goal.facts if not (has_means(fact) or fact.type.random))
    return [
        Goal(goal.symbols, plain, make("and", *at.conditions)),
        Goal(goal.symbols, (), claim).knowing(*facts, *at.signs, *support),
    ]


@rule("average")
def average(goal: Goal, fact: str) -> list[Goal]:
    """An equation or inequality that holds almost surely holds between the means."""
    relation = goal.formula(fact)
    need(relation.op in ("=", "<", "<=", ">", ">="), "only an equation or inequality is averaged")
    averaged = make(relation.op, *map(mean, relation.args))
    exist = [make("has_mean", side) for side in relation.args if side.type.random]
    return [goal.asking(relation), goal.asking(make("and", *exist)), goal.knowing(averaged)]


@rule("outcome")
def outcome(goal: Goal) -> list[Goal]:
    """Look at one outcome at which the facts hold. There variables and means are plain numbers.

    A mean that depends on a bound index becomes a sequence. What is said of laws is forgotten.
    """
    need(_is_countable(goal.claim), "the claim speaks of too many events")
    kept = [fact for fact in goal.facts if not fact.operator.averages and _is_countable(fact)]
    taken = {*goal.symbols, *(part.name for part in subtrees(goal.claim, *kept)), "T", "I"}
    names: dict[object, Expr] = {}
    sequences: set[object] = set()

    def named(key: object, stem: str, type: Type) -> Expr:
        if key not in names:
            names[key] = symbol(fresh(stem, taken), type)
            taken.add(names[key].name)
        return names[key]

    def visit(part: Expr, bound: frozenset[str]) -> Expr:
        if part.op in MEANS:
            for index, pattern in _patterns(part):
                key = _unordered(alike(pattern))
                if not pattern.free & bound and (part.free & bound or key in sequences):
                    sequences.add(key)
                    return make("index", named(key, "M", Type("sequence", entry=part.type)), index)
            return part if part.free & bound else named(_unordered(alike(part)), "M", part.type)
        if part.op == "symbol" and part.type.random and part.name not in bound:
            entry = part.type.entry and part.type.entry._replace(random=False)
            return named(part, part.name, part.type._replace(random=False, entry=entry))
        if part.operator.averages or not part.args:
            return part
        inner = bound | {part.args[1].name} if part.operator.binds else bound
        args = (visit(arg, inner if place < 2 else bound) for place, arg in enumerate(part.args))
        return make(part.op, *args)

    for _ in range(2):  # The first pass finds the sequences.
        claim, *facts = (visit(each, frozenset()) for each in (goal.claim, *kept))
    free = claim.free.union(*(fact.free for fact in facts))
    symbols = {x.name: x for x in (*goal.symbols.values(), *names.values()) if x.name in free}
    return [Goal(symbols, (), claim).knowing(*facts)]


def _patterns(average: Expr) -> Iterator[tuple[Expr, Expr]]:
    """An index, and the mean with a blank in its place."""
    entries, blank = [x for x in subtrees(average) if x.op == "index"], symbol("`", INTEGER)

    def blanked(part: Expr, index: Expr) -> Expr:
        if part == index and index.free:
            return blank
        if part.op == "index" and part.args[1] == index:
            return make("index", part.args[0], blank)
        return make(part.op, *(blanked(arg, index) for arg in part.args)) if part.args else part

    for index in dict.fromkeys(x.args[1] for x in entries):
        if index.type == INTEGER and index.free <= average.free:
            pattern = blanked(average, index)
            if blank.name in pattern.free and substitute(pattern, {blank.name: index}) == average:
                yield index, pattern


def _unordered(expr: Expr) -> object:
    """The same for trees that differ only in the order of terms and factors."""
    parts = list(map(_unordered, expr.args))
    if expr.op in ("add", "mul"):
        return expr.op, frozenset(Counter(parts).items())
    return (expr.op, *parts) if parts else expr


def _is_countable(formula: Expr) -> bool:
    """Each of uncountably many events may be almost sure, while no outcome lies in all."""
    quantifiers = (part for part in subtrees(formula) if part.op == "forall")
    return not any(q.type.random and q.args[1].type != INTEGER for q in quantifiers)
