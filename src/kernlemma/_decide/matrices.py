"""What is said of proofs about matrices, and the hypotheses that may mend a false lemma."""

from collections.abc import Iterator
from itertools import combinations

from .._expr.interpolants import curvatures
from .._expr.shapes import is_matrix, shape
from .._expr.statement import Statement
from .._search import matrices  # noqa: F401
from .._search.points import free_symbols
from .repair import HYPOTHESES
from .wording import PHRASES

PHRASES.update(
    {
        "cofactors": "products of the facts",
        "squares": "a sum of squares",
        "spectral": "passing to eigenvalues",
        "gradient": "the chain rule",
        "coordinates": "writing out the entries",
        "unit vectors": "unit vectors",
        "matrix theorem": "the table of theorems on matrices",
    }
)


def _structures(statement: Statement) -> Iterator[str]:
    """Symmetry, a sign, or that two matrices commute."""
    squares = [a for a in free_symbols(statement.goal) if is_matrix(a) and len(set(shape(a))) == 1]
    signed = {fact.args[0] for fact in statement.declared if fact.op in ("is_psd", "is_pd")}
    plain = [a for a in squares if not a.type.symmetric]
    unsigned = [a for a in squares if a not in signed]
    for some, fact in (plain, "{0} = {0}^T"), (unsigned, "{0} >= 0"), (unsigned, "{0} > 0"):
        each = list(map(fact.format, some))
        yield from [*each, *[", ".join(each)] * (len(each) > 1)]
    yield from (f"{a}*{b} = {b}*{a}" for a, b in combinations(squares, 2) if shape(a) == shape(b))


def _short_steps(statement: Statement) -> Iterator[str]:
    for fact in statement.declared:
        if (bounds := curvatures(fact)) and bounds[1]:
            numbers = (x for x in free_symbols(statement.goal) if x.type.kind == "real")
            for x in (x for x in numbers if x.name not in fact.free):
                yield from (f"{x} <= {c / bounds[1]}" for c in (2, 1))


HYPOTHESES.extend([_structures, _short_steps])
