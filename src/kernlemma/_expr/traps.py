"""Text with two natural readings, which must never get the verdict of one in silence."""

from collections.abc import Sequence, Set

from .._base.errors import InputError
from .reader import Definition
from .syntax import Node, parse
from .tree import Expr, make, replace, subtrees

_E, _PI, _T = (Node("name", name) for name in ("e", "Pi", "T"))


def constants(
    used: Sequence[Node], facts: Sequence[Node], named: Set[str]
) -> dict[str, Definition]:
    """`e` is Euler's number if it stands only as in e^x or ln(e), and `Pi` is pi unless named."""
    parts = [part for node in (*used, *facts) for part in node.walk()]
    as_constant = sum(
        (part.kind == "^" and part.parts[0] == _E and bool(part.parts[1].names()))
        or (
            part.kind == "call" and part.parts[0].text.lower() in ("ln", "log") and _E in part.parts
        )
        for part in parts
    )
    about_pi = any(p.kind == "relation" and p.names() == {"Pi"} for f in facts for p in f.walk())
    meanings = {"e": "exp(1)" * (as_constant == parts.count(_E)), "Pi": "pi" * (not about_pi)}
    return {n: Definition(None, parse(t)) for n, t in meanings.items() if t and n not in named}


def refuse_an_undeclared_transpose(used: Sequence[Node], named: Set[str]) -> None:
    parts = [part for node in used for part in node.walk()]
    bases = [part.parts[0] for part in parts if part.kind == "^" and part.parts[1] == _T]
    if "T" in named or parts.count(_T) > len(bases):
        return
    capitals = sorted(
        {n for base in bases for n in base.names() - named - {"I", "T"} if n[0].isupper()}
    )
    if capitals:
        names = ", ".join(capitals)
        raise InputError(
            f'^T may be a transpose or a power: add --let "{names}: matrix(n, n)" for the first, '
            'or --let "T: real" for the second'
        )


def refuse_means_of_numbers(goal: Expr, symbols: Sequence[Expr]) -> None:
    """With nothing declared random, E(X*Y) = E(X)*E(Y) would hold."""
    averaged = [part for part in subtrees(goal) if part.operator.averages and part.free]
    if averaged and not any(symbol.type.random for symbol in symbols):
        inside = sorted(frozenset().union(*(part.free for part in averaged)))
        names = ", ".join([name for name in inside if name[0].isupper()] or inside)
        raise InputError(f'nothing in {averaged[0]} is random: add --let "{names}: random"')


def sided(goal: Expr, facts: Sequence[Expr]) -> Expr:
    """A limit is one-sided if the facts put a symbol of its variable's name on that side."""
    for part in subtrees(goal)[::-1]:
        if (
            part.op in ("limit", "tends_to_oo")
            and part.args[3].value == 0
            and part.args[1].name not in goal.free
        ):
            body, x, point, _ = part.args
            for side, (a, b) in (1, (x, point)), (-1, (point, x)):
                if not {a > b, a >= b, b < a, b <= a}.isdisjoint(facts):
                    goal = replace(goal, part, make(part.op, body, x, point, side))
    return goal
