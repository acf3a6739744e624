"""Derivatives on a kink: where the argument of abs, min, max or a step is 0.

SymPy's rules give the mean of the one-sided slopes there, which is right only by luck. Near such a
point the kernel is a selection of smooth pieces, one for each choice of sides. If all the pieces
have the same Taylor polynomial then the kernel has it too; otherwise the derivative is refused.
"""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import combinations, combinations_with_replacement

import sympy as sp

from .._base.arithmetic import sign
from .._base.errors import InputError
from .derivatives import Partial, coincidences, differentiated, near_coincidence
from .families import written_out
from .points import Point, describe
from .profiles import NOT_FINITE
from .variables import at, depends_on

KINKS = (sp.Abs, sp.Max, sp.Min, sp.sign, sp.Heaviside)


@cache
def switches(tree: sp.Expr) -> tuple[sp.Expr, ...]:
    """The expressions at whose zeros the tree changes from one piece to another."""
    found = set()
    for kink in tree.atoms(*KINKS):
        if isinstance(kink, sp.Max | sp.Min):
            found |= {a - b for a, b in combinations(kink.args, 2)}
        else:
            found.add(kink.args[0])
    return tuple(sp.ordered(found))


@lru_cache(maxsize=1024)
def innermost(tree: sp.Expr) -> tuple[sp.Expr, Callable[[int], sp.Expr]] | None:
    """A switch that has no kink in it, and the tree as it is where that switch has a given sign."""
    plain = (k for k in tree.atoms(*KINKS) if not any(part.has(*KINKS) for part in k.args))
    if (kink := next(sp.ordered(plain), None)) is None:
        return None
    first, *rest = kink.args

    def piece(side: int) -> sp.Expr:
        if isinstance(kink, sp.Max | sp.Min):
            kept = first if (side >= 0) == isinstance(kink, sp.Max) else rest[0]
            return tree.xreplace({kink: kink.func(kept, *rest[1:])})
        if isinstance(kink, sp.Abs):
            return tree.xreplace({kink: first * (side or 1)})
        return tree.xreplace({kink: kink.func(side, *rest)})

    return first - rest[0] if isinstance(kink, sp.Max | sp.Min) else first, piece


@lru_cache(maxsize=4096)  # the value is exact, so it serves every precision
def on_a_kink(formula: sp.Expr, x: Point, z: Point, dx: Partial, dz: Partial) -> sp.Expr:
    """∂^dx ∂^dz K at two exact points, which may lie on a kink."""
    same = int(coincidences(formula, [x, z])[0, 1])
    tree = written_out(near_coincidence(formula, len(x), dx + dz, same))
    pieces = {} if tree.has(*NOT_FINITE) else dict(_pieces(tree, x, z, {}))
    # Across a kink that moves with both points, x and z are not differentiated apart.
    tied = any(depends_on(switch) == "xz" for sides in pieces.values() for switch in sides)
    total = len(dx + dz)
    for a in _up_to(dx, total if tied else len(dx)):
        for b in _up_to(dz, total - len(a) if tied else len(dz)):
            values = [at(differentiated(piece, a, b), x, z) for piece in pieces] or [sp.nan]
            if any(v.has(*NOT_FINITE, sp.I) or sign(v - values[0]) for v in values):
                raise InputError(
                    f"the kernel is not smooth enough: it is not differentiable to order {total} "
                    f"at x = {describe(x)}, z = {describe(z)}"
                )
    return at(differentiated(next(iter(pieces)), dx, dz), x, z)


def _up_to(partial: Partial, order: int) -> Iterator[Partial]:
    for k in range(order + 1):
        yield from combinations_with_replacement(sorted(set(partial)), k)


def _pieces(
    tree: sp.Expr, x: Point, z: Point, sides: dict[sp.Expr, int]
) -> Iterator[tuple[sp.Expr, dict[sp.Expr, int]]]:
    """Each smooth piece that meets the point, with the side taken of each switch that is 0 there.

    Some choices of sides may be empty, which can only lead to a refusal.
    """
    if (found := innermost(tree)) is None:
        yield tree, sides
        return
    switch, piece = found
    if (value := at(switch, x, z)).has(*NOT_FINITE, sp.I):
        yield sp.nan, sides
    elif (side := sign(value)) or (switch := sp.expand(switch)) == 0:
        yield from _pieces(piece(side), x, z, sides)
    else:
        turn = -1 if switch.could_extract_minus_sign() else 1
        switch = (turn * switch).as_content_primitive()[1]
        for side in [sides[switch]] if switch in sides else (1, -1):
            yield from _pieces(piece(turn * side), x, z, sides | {switch: side})
        if piece(0) != piece(1):  # a step has a value of its own on the kink
            yield from _pieces(piece(0), x, z, sides)
