"""Gaussian elimination, for polynomials in some atoms whose coefficients are in the others."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

from flint import fmpq

from ..._base.budget import spend
from ..._checker.algebra import Algebra
from ..._checker.polynomials import Polynomial, Quotient

Key = TypeVar("Key", bound=Hashable)
Vector = dict[Hashable, Quotient]


def combination(
    algebra: Algebra,
    moving: Sequence[int],
    columns: Iterable[tuple[Key, Polynomial]],
    target: Polynomial,
) -> dict[Key, Quotient] | None:
    """The weights with which as few of the first columns as possible add up to the target."""
    pivots: dict[Hashable, tuple[Vector, Vector]] = {}

    def reduce(vector: Vector, made_of: Vector) -> None:
        while vector and (lead := max(vector)) in pivots:  # type: ignore[type-var]
            scale = algebra.product(vector[lead], algebra.power(pivots[lead][0][lead], -1))
            for own, other in zip((vector, made_of), pivots[lead], strict=True):
                for key, entry in other.items():
                    taken = algebra.scaled(algebra.product(scale, entry), -1)
                    own[key] = algebra.sum(own[key], taken) if key in own else taken
                    if own[key].top.is_zero():
                        del own[key]

    left, used = _vector(algebra, moving, target), dict[Hashable, Quotient]()
    for key, column in columns if left else ():
        vector, made_of = _vector(algebra, moving, column), dict[Hashable, Quotient]()
        made_of[key] = algebra.constant(-1)
        reduce(vector, made_of)
        if vector:
            pivots[max(vector)] = vector, made_of  # type: ignore[type-var]
            reduce(left, used)
        if not left:
            break
    return None if left else used  # type: ignore[return-value]


def _vector(algebra: Algebra, moving: Sequence[int], p: Polynomial) -> Vector:
    spend(2 + 2 * len(p))
    parts: dict[Hashable, dict[tuple[int, ...], fmpq]] = {}
    for exponents, c in p.terms():
        rest = list(exponents)
        for index in moving:
            rest[index] = 0
        parts.setdefault(tuple(int(exponents[i]) for i in moving), {})[tuple(rest)] = c
    return {key: Quotient(algebra.ring.from_dict(part), algebra.one) for key, part in parts.items()}
