"""The maximum of many random terms: its tail by the union bound, its mean by their exponentials."""

from contextlib import suppress

from .._base.errors import Inconclusive
from .._checker.goal import Goal, Proof
from .._checker.means import has_means
from .._checker.sums import in_range
from .._expr.functions import log
from .._expr.logic import SIGNS, is_comparison
from .._expr.sequences import term_at
from .._expr.tree import REAL, Expr, make, substitute
from .averaging import forget, linearly, outer_means, plausible, settle
from .cumulants import S, cumulants
from .drafts import Draft
from .prover import Prover, by, evident, first, prove
from .tails import below, bound_on, simplified


def maxima(goal: Goal) -> Proof | None:
    for average in outer_means(goal.claim):
        inner = average.args[0]
        if average.op == "E" and inner.op == "maximum":
            return _by_exponentials(goal, average)
        if average.op == "P" and is_comparison(inner) and inner.op not in ("=", "!="):
            fold, level = inner.args if 1 in SIGNS[inner.op] else inner.args[::-1]
            if fold.op == "maximum":
                return _by_union(goal, average, fold, level, 0 not in SIGNS[inner.op])
    return None


def _by_union(goal: Goal, chance: Expr, fold: Expr, level: Expr, strict: bool) -> Proof | None:
    draft, (side, room) = Draft(goal), bound_on(goal, chance)
    if side >= 0 or not draft.step("union bound", [prove], fold=fold, level=level, strict=strict):
        return None
    own, total = draft.goal.facts[-1].args
    share = make("sum", room / (total.args[3] - total.args[2] + 1), *total.args[1:])
    draft.have(make("=", chance, own), settle)
    forget(forget(draft, chance), own)
    if has_means(room):
        return draft.close(settle)
    if not draft.have(total <= share, lambda g: by(g, "termwise")):
        return None
    return forget(draft, total).close(settle)


def _by_exponentials(goal: Goal, average: Expr) -> Proof | None:
    """With a bound c*s^2 on the cumulants, the best s is twice log(n) over the claimed bound."""
    (side, room), fold = bound_on(goal, average), average.args[0]
    inside, k = in_range(goal, fold)
    term = term_at(fold, k)
    count = (1 + (term.op == "abs")) * (fold.args[3] - fold.args[2] + 1)
    term = term.args[0] if term.op == "abs" else term
    with suppress(Inconclusive):
        for _, bound in cumulants(inside, term) if side < 0 else ():
            rates = [x for x in goal.symbols.values() if x.name in room.free and x.type == REAL]
            for rate in [simplified(goal, 2 * log(count) / room), *rates]:
                level = substitute(bound.value, {S.name: rate})
                enough = [rate > 0, (log(count) + level) / rate <= room]
                if k.name not in level.free and all(plausible(goal, each) for each in enough):
                    return _with_rate(goal, average, rate, level)
    return None


def _with_rate(goal: Goal, average: Expr, rate: Expr, level: Expr) -> Proof | None:
    def each(own: Goal) -> Proof | None:
        if own.claim.op == "and":
            return by(own, "split", each)
        if own.claim.op == "has_mean":
            return prove(own)
        (generating,) = outer_means(own.claim.args[0])
        w = simplified(own, generating.args[0].args[0] / rate)
        attempts = (below(bound, w, rate, own) for _, bound in cumulants(own, w))
        return next(filter(None, attempts), None)

    draft = Draft(goal)
    draft.have(rate > 0, settle)
    steps: list[Prover] = [prove, each]
    if not draft.step("maximal inequality", steps, fold=average.args[0], s=rate, bound=level):
        return None
    return forget(draft, average).close(lambda g: settle(g, first(evident, linearly, prove)))
