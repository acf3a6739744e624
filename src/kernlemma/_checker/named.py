"""The parts of a formula whose laws are in the table, and the mean over one of them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from .._expr.arithmetic import ONE, ZERO, infinite
from .._expr.conditions import required
from .._expr.laws import Named
from .._expr.logic import negation
from .._expr.tree import INTEGER, REAL, Expr, make, replace, substitute, subtrees, symbol
from .context import Context
from .moments import Integration, NotInTable, points
from .variables import owner, variables
from .wick import spreads

Mean = Callable[[Expr, Context], Expr]
_X = symbol("`")


class Part(NamedTuple):
    """A tree that has the law of `value`, where the blank in that has the named law."""

    tree: Expr
    named: Named
    value: Expr = _X


def by_a_law(body: Expr, at: Context, mean: Mean, densities: bool) -> Expr | None:
    """Average first over a part that is independent of all else in the body.

    That is Fubini's theorem if the mean is known to exist, and Tonelli's if the body has a sign.
    """
    tame, last_resort = at.is_tame(body), None
    for part, named, value in _parts(body, at, mean):
        x = at.new(symbol("W"), (INTEGER if named.law.whole else REAL)._replace(random=True))
        own = replace(body, part, substitute(value, {_X.name: x}))
        others = [y for y in variables(own) if y != x]
        if x.name not in own.free or not at.independent(variables(part), others):
            continue
        if few := points(named):
            return make("add", *(w * mean(substitute(own, {x.name: v}), at) for w, v in few))
        if others and not (tame or at.holds(body >= 0)):
            continue
        at.model.laws[x] = named
        integration = Integration(at, x, named, densities)
        last_resort = last_resort or (None if others else integration.written_out(own))
        try:
            found = integration.mean(own)
        except NotInTable:
            continue
        ranges = [c for c in integration.conditions if not at.holds(c)]
        if not any(c.type.random or at.holds(negation(c)) for c in ranges):
            at.require(*ranges)
            return mean(at.inside(*ranges).tidied(found), at)
    if densities and last_resort and (tame or at.holds(body >= 0)):
        at.require(*([] if tame else required(last_resort)))
        return last_resort
    return None


def _parts(body: Expr, at: Context, mean: Mean) -> Iterator[Part]:
    own = variables(body)
    single = [Part(x, named) for x in own if x.type.is_scalar and (named := at.model.law(x))]
    yield from (part for part in single if points(part.named))
    for tree in reversed(subtrees(body, inside=False)):
        if not (tree.type.is_scalar and tree.type.random) or variables(tree)[0] in [tree]:
            continue
        if _is_gaussian(tree, at) and variables(tree) not in ([part.tree] for part in single):
            m = mean(tree, at)
            v = at.simplified(mean(tree**2, at) - m**2)
            if at.holds(v > 0) or body == make("exp", tree):  # which is right at v = 0 too
                yield Part(tree, Named("normal", (m, v)))
        yield from _of_copies(tree, at)
        yield from _of_a_sum(tree, at)
    yield from single
    for x, (name, parameters), _ in single:
        if name == "uniform":
            a, b = parameters
            yield Part(x, Named("beta", (ONE, ONE)), a + (b - a) * _X)


def _of_copies(fold: Expr, at: Context) -> Iterator[Part]:
    """The sum, maximum or minimum of some terms of an iid sequence."""
    if fold.op not in ("sum", "maximum", "minimum"):
        return
    term, k, low, high = fold.args
    plain = term.op == "index" and term.args[1] == k and owner(term) in at.model.iid
    named = at.model.law(term) if plain else None
    if named and fold.op in named.law.copies and is_fixed(low, high) and at.holds(high >= low):
        name, *parameters, value = named.law.copies[fold.op]
        n = at.simplified(high - low + 1)
        law = Named(name, tuple(named.formula(text, n=n) for text in parameters))
        yield Part(fold, law, named.formula(value, n=n, x=_X))


def _of_a_sum(total: Expr, at: Context) -> Iterator[Part]:
    """Independent terms whose laws differ at most in the parameter that adds up."""
    terms = total.args if total.op == "add" and list(total.args) == variables(total) else ()
    laws = [named for x in terms if (named := at.model.law(x)) and "sum" in named.law.copies]
    if not terms or len(laws) < len(terms):
        return
    kinds, added = set(), ZERO
    for named in laws:
        name, first, *rest, value = named.law.copies["sum"]
        others = tuple(named.formula(text) for text in rest)
        kinds.add((name, others, value))
        added += named.formula(first, n=ONE)
    apart = (at.independent([x], terms[:i]) for i, x in enumerate(terms))
    if kinds == {(name, others, "x")} and all(apart):
        yield Part(total, Named(name, (added, *others)))


def is_fixed(*ends: Expr) -> bool:
    return not any(infinite(end) or end.type.random for end in ends)


def _is_gaussian(expr: Expr, at: Context) -> bool:
    """Whether it is affine in independent normal variables."""

    def affine(part: Expr) -> bool:
        random = [arg for arg in part.args if arg.type.random]
        if part.op in ("symbol", "index"):
            named = at.model.law(part)
            return bool(named and named.name == "normal" and not random[1:])
        if part.op in ("sum", "entry"):
            return (
                random == [part.args[0]]
                and (part.op == "entry" or spreads(part))
                and affine(*random)
            )
        linear = part.op in ("mul", "matmul", "dot", "transpose") and len(random) == 1
        return (linear or part.op == "add") and all(map(affine, random))

    owners = list(dict.fromkeys(map(owner, variables(expr))))
    return affine(expr) and all(at.independent([x], owners[:i]) for i, x in enumerate(owners))
