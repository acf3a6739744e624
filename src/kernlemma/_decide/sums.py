"""What is said of sums and sequences, and the hypotheses that may mend their lemmas."""

from collections.abc import Iterator

from .._base.budget import within
from .._checker.convergence import series_in
from .._checker.goal import Goal
from .._expr.logic import TRUE
from .._expr.sequences import FOLDS, is_finite
from .._expr.statement import Statement
from .._expr.tree import Expr, fresh, replace, subtrees
from .._prove.drafts import Draft
from .._prove.infinite import summed
from .._prove.prover import searching
from .._search import infinite, sequences  # noqa: F401
from .repair import HYPOTHESES
from .wording import CLOSED_FORMS, PHRASES

PHRASES.update(
    {
        "termwise": "comparison of terms",
        "swap": "swapped sums",
        "cauchy_schwarz": "Cauchy-Schwarz",
        "unroll": "the first terms of a recurrence",
        "known series": "the table of series",
        "partial sums": "the limit of partial sums",
        "tail": "a bound on the tail",
        "alternating": "Leibniz's test",
    }
)


def _ranges(statement: Statement) -> Iterator[str]:
    """That a range is not empty, and that a geometric series converges."""
    for fold in (part for part in subtrees(statement.goal, inside=False) if part.op in FOLDS):
        term, k, low, high = fold.args
        if is_finite(fold) and high.free:
            yield str(high >= low)
        for power in (part for part in subtrees(term) if part.op == "pow" and not is_finite(fold)):
            base, exponent = power.args
            if k.name in exponent.free - base.free and base.free:
                yield f"abs({base}) < 1"
            elif k.name in base.free - exponent.free:
                yield from (f"{name} > 1" for name in sorted(exponent.free))


def _entries(statement: Statement) -> Iterator[str]:
    """A sign for all entries, or monotonicity."""
    t = fresh("t", statement.symbols)
    free = [
        name
        for name, each in statement.symbols.items()
        if each.type.entry and each.type.entry.is_scalar and name not in statement.recurrences
    ]
    yield from (f"forall {t}: {a}[{t}] >= 0" for a in free)
    if free[1:]:
        yield f"forall {t}: " + " and ".join(f"{a}[{t}] >= 0" for a in free)
    for shape in ("{0}[{1} + 1] <= {0}[{1}]", "{0}[{1}] <= {0}[{1} + 1]", "0 <= {0}[{1}] <= 1"):
        yield from (f"forall {t}: {shape.format(a, t)}" for a in free)


def _summed(side: Expr) -> Expr:
    """With each series that the table can sum as its value."""
    for series in series_in(side):
        with searching():
            value = within(30_000, lambda s=series: summed(Draft(Goal({}, (), TRUE)), s))
        side = replace(side, series, value) if value else side
    return side


CLOSED_FORMS.append(_summed)
HYPOTHESES.extend([_ranges, _entries])
