"""The rules for random variables: the normal form of means, averaging, and a few theorems."""

from collections.abc import Sequence
from dataclasses import replace as changed
from functools import cache

from .._expr.conditions import required
from .._expr.logic import is_comparison
from .._expr.probability import MEANS, mean
from .._expr.reader import Scope
from .._expr.tree import INTEGER, REAL, Expr, Type, alike, make, substitute, subtrees, symbol
from .context import Context
from .goal import Goal, need, rule
from .logic import fits
from .means import Means, has_means
from .theorems import THEOREMS
from .variables import Model, owner, variables


def context_of(goal: Goal) -> Context:
    """Of a variable with a named law, only its law is believed."""
    model = Model(goal.facts)
    plain = [
        fact
        for fact in goal.facts
        if not (fact.operator.averages or fact.op == "forall" or has_means(fact))
        and not any(map(model.law, variables(fact)))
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
        Goal(goal.symbols, (), claim).knowing(*facts, *normal.signs, *support),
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
            if index and index.type == INTEGER and index.free <= part.free and part.type.is_scalar:
                pattern = _indexed(part, index)
                if not pattern.free & bound and substitute(pattern, {"`": index}) == part:
                    if alike(pattern) in moving:
                        sequence = named(alike(pattern), "M", Type("sequence", entry=REAL))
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


# Hypotheses, and a conclusion whose means must exist too. Capitals may be random.
MOMENT_THEOREMS = {
    "Cauchy-Schwarz": ([], "E(X*Y)^2 <= E(X^2)*E(Y^2)"),
    "Hölder": (
        ["p > 1", "1/p + 1/q = 1"],
        "E(abs(X*Y)) <= E(abs(X)^p)^(1/p)*E(abs(Y)^q)^(1/q)",
    ),
    "Minkowski": (["p >= 1"], "E(abs(X + Y)^p)^(1/p) <= E(abs(X)^p)^(1/p) + E(abs(Y)^p)^(1/p)"),
    "Lyapunov": (["p > 0", "p <= q"], "E(abs(X)^p)^(1/p) <= E(abs(X)^q)^(1/q)"),
    "Chernoff": (["s >= 0", "log(E(exp(s*X))) <= b"], "P(X >= 0) <= exp(b)"),
    "Hoeffding's lemma": (["a <= X", "X <= b"], "log(E(exp(s*X))) <= s*E(X) + s^2*(b - a)^2/8"),
    "Bernstein's lemma": (
        ["X - E(X) <= b", "s >= 0", "b*s < 3"],
        "log(E(exp(s*X))) <= s*E(X) + s^2*Var(X)/(2 - 2*b*s/3)",
    ),
    "mean zero": (["X >= 0", "E(X) <= 0"], "X = 0"),
}
THEOREMS["Hoeffding's lemma for a coin"] = "0 <= x <= 1 -> log(1 - x + x*exp(y)) <= x*y + y^2/8"
THEOREMS["Mills' ratio"] = "x > 0 -> 2*x/(2*x^2 + 1) < sqrt(pi)*exp(x^2)*erfc(x) < 1/x"
_LETTERS = {name: symbol(name, REAL._replace(random=name.isupper())) for name in "XYabpqs"}


@cache
def _read(name: str) -> list[Expr]:
    hypotheses, conclusion = MOMENT_THEOREMS[name]
    return list(map(Scope(_LETTERS).read, [*hypotheses, conclusion]))


def instance(name: str, terms: Sequence[Expr]) -> list[Expr]:
    """The hypotheses and the conclusion, with terms for its letters in the order X Y a b p q s."""
    letters = [x for x in _LETTERS.values() if any(x.name in part.free for part in _read(name))]
    pairs = list(zip(letters, terms, strict=True))
    need(all(x.type.random or fits(term, REAL) for x, term in pairs), "a constant is random")
    return [substitute(part, {x.name: term for x, term in pairs}) for part in _read(name)]


@rule("moment theorem")
def moment_theorem(goal: Goal, name: str, terms: Sequence[str]) -> list[Goal]:
    *hypotheses, conclusion = instance(name, list(map(goal.number, terms)))
    exist = make("and", *required(*hypotheses, conclusion))
    return [*map(goal.asking, [exist, *hypotheses]), goal.knowing(conclusion)]
