"""The rules for random variables: the normal form of means, averaging, and one outcome."""

from dataclasses import replace as changed

from .._expr.logic import is_comparison
from .._expr.probability import MEANS, mean
from .._expr.tree import INTEGER, Expr, Type, alike, make, substitute, subtrees, symbol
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

    A mean that depends on an index becomes a sequence. What is said of the laws is forgotten.
    """
    wider, names = goal, dict[Expr, Expr]()

    def named(key: Expr, stem: str, type: Type) -> Expr:
        nonlocal wider
        if key not in names:
            wider, names[key] = wider.introducing(stem, type)
        return names[key]

    def visit(part: Expr, bound: frozenset[str]) -> Expr:
        if part.op in MEANS:
            indices = {x.args[1] for x in subtrees(part) if x.op == "index" and x.type.random}
            index = indices.pop() if len(indices) == 1 else None
            if index and index.type == INTEGER and index.free <= part.free:
                pattern = _indexed(part, index)
                if not pattern.free & bound and substitute(pattern, {"`": index}) == part:
                    if alike(pattern) in moving:
                        sequence = named(alike(pattern), "M", Type("sequence", entry=part.type))
                        return make("index", sequence, index)
                    moving.update([alike(pattern)] * bool(part.free & bound))
            return part if part.free & bound else named(alike(part), "M", part.type)
        if part.op == "symbol" and part.type.random and part.name not in bound:
            entry = part.type.entry and part.type.entry._replace(random=False)
            return named(part, part.name, part.type._replace(random=False, entry=entry))
        if part.operator.averages or not part.args:
            return part
        inner = bound | {part.args[1].name} if part.operator.binds else bound
        return make(
            part.op, *(visit(a, inner if i < 2 else bound) for i, a in enumerate(part.args))
        )

    need(_is_countable(goal.claim), "the claim speaks of too many events")
    kept = [f for f in goal.facts if not f.operator.averages and _is_countable(f)]
    bound_names = {p.args[1].name for p in subtrees(goal.claim, *kept) if p.operator.binds}
    wider = changed(goal, symbols={**dict.fromkeys(bound_names, goal.claim), **goal.symbols})
    moving: set[Expr] = set()
    for _ in range(2):  # The first pass finds the sequences.
        claim, *facts = (visit(each, frozenset()) for each in (goal.claim, *kept))
    free = frozenset().union(*(each.free for each in (claim, *facts)))
    symbols = {**goal.symbols, **{x.name: x for x in names.values()}}
    return [Goal({n: x for n, x in symbols.items() if n in free}, (), claim).knowing(*facts)]


def _indexed(expr: Expr, index: Expr) -> Expr:
    """With a blank in place of an index."""
    blank = symbol("`", INTEGER)
    if index.op == "symbol":
        return substitute(expr, {index.name: blank})
    if expr.op == "index" and expr.args[1] == index:
        return make("index", expr.args[0], blank)
    return make(expr.op, *(_indexed(arg, index) for arg in expr.args)) if expr.args else expr


def _is_countable(formula: Expr) -> bool:
    """Each of uncountably many events may be almost sure, while no outcome lies in all."""
    quantifiers = (part for part in subtrees(formula) if part.op == "forall")
    return not any(q.type.random and q.args[1].type != INTEGER for q in quantifiers)
