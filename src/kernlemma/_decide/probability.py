"""The hypotheses on random variables that are most often left out."""

from collections.abc import Iterator

from .._checker.variables import Model
from .._expr.statement import Statement
from .repair import HYPOTHESES


def _of_laws(statement: Statement) -> Iterator[str]:
    model = Model(statement.declared)
    used = [x for x in statement.symbols.values() if x.name in statement.goal.free]
    open_ = [x for x in used if x in model.open and x.name not in statement.recurrences]
    single = [x.name for x in open_ if not x.type.entry]
    if single[1:]:
        yield f"independent({', '.join(single)})"
    for x in open_:
        if x.type.is_scalar:
            yield f"{x} >= 0"
        yield f"forall i: E({x}[i]) = 0" if x.type.entry else f"E({x}) = 0"
        if x.type.entry and x.type.entry.is_scalar:
            yield f"forall i: {x}[i] >= 0"


HYPOTHESES.insert(0, _of_laws)
