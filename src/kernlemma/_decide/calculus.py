"""The wording for integrals and unknown functions, and hypotheses that may mend their lemmas."""

from collections.abc import Iterator

from .._expr.arithmetic import infinite
from .._expr.calculus import FUNCTION
from .._expr.statement import Statement
from .._expr.tree import fresh, subtrees
from .._prove.calculus import function_search, integral_search  # noqa: F401
from .repair import HYPOTHESES
from .wording import PHRASES

PHRASES.update(
    antiderivative="an antiderivative",
    pointwise="comparing integrands",
    adjacent="cutting the range",
    substitution="substitution",
    classical="the table of integrals",
    cauchy_schwarz_integrals="Cauchy-Schwarz",
    exchange="changing the order of integration",
    taylor="Taylor's theorem",
    difference_quotient="the difference quotient",
    every_order="induction on the order",
)


def _ranges(statement: Statement) -> Iterator[str]:
    """That a range runs upwards, and that a power is integrable at 0 or at infinity."""
    for integral in subtrees(statement.goal, inside=False):
        if integral.op == "integral":
            body, x, low, high = integral.args
            if not (infinite(low) or infinite(high)) and low.free | high.free:
                yield str(low <= high)
            for part in subtrees(body, inside=False):
                if part.op == "pow" and x.name in part.args[0].free - part.args[1].free:
                    for name in sorted(part.args[1].free):
                        yield from (f"{name} {bound}" for bound in ("> -1", "> 0", "> 1", "< 1"))


def _shapes(statement: Statement) -> Iterator[str]:
    u = fresh("u", statement.symbols)
    calls = (part for part in subtrees(statement.goal) if part.op == "apply" and not part.args[2:])
    for f in dict.fromkeys(call.args[0] for call in calls):
        if f.op == "symbol" and f.type == FUNCTION:
            yield f"{f}(0) = 0"
            yield from (f"forall {u}: {f}{primes}({u}) >= 0" for primes in ("", "'", "''"))


HYPOTHESES.extend([_ranges, _shapes])
