"""The coefficients and exponents of a series, in a form in which most zeros show.

A constant is a rational combination of products of atoms with rational exponents. An atom is a
symbol, a prime, a function's value, or another constant: a divisor or a radicand. Only an atom
that is not negative has a fractional exponent. Each law holds wherever its left side is defined,
and a zero that stays hidden is never taken to be anything else.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache, reduce
from typing import TypeAlias

import flint
from flint import fmpq, fmpq_mpoly_ctx, fmpz

from ..._base.budget import spend
from ..._base.errors import Inconclusive, Undecided, Undefined
from ..._expr.arithmetic import PI
from ..._expr.evaluator import Evaluator
from ..._expr.tree import Expr, make, number

Atom: TypeAlias = "Expr | Constant"
Powers: TypeAlias = frozenset[tuple[Atom, fmpq]]
Sign: TypeAlias = Callable[["Constant"], int | None]  # None where it is not known

_MOST_DEGREE = 40  # of a polynomial that is factored
_MOST_BITS = 100_000  # of a power that is multiplied out
_MOST_TERMS = 400


class Constant:
    def __init__(self, terms: Mapping[Powers, fmpq]) -> None:
        self.terms = {powers: q for powers, q in terms.items() if q}
        if len(self.terms) > _MOST_TERMS:
            raise Undecided("a coefficient is too long")
        self.rational = None if any(self.terms) else self.terms.get(frozenset(), fmpq(0))

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset((powers, q.p, q.q) for powers, q in self.terms.items()))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Constant) and self._hash == other._hash and self.terms == other.terms
        )

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: Constant) -> Constant:
        if self.rational is not None and other.rational is not None:
            return rational(self.rational + other.rational)
        return total([self, other])

    def __neg__(self) -> Constant:
        return Constant({powers: -q for powers, q in self.terms.items()})

    def __sub__(self, other: Constant) -> Constant:
        return self + -other

    def __mul__(self, other: Constant) -> Constant:
        if self.rational is not None and other.rational is not None:
            return rational(self.rational * other.rational)
        if self.rational is not None:
            return Constant({powers: self.rational * q for powers, q in other.terms.items()})
        return other * self if other.rational is not None else _cancelled(_product(self, other))

    def __truediv__(self, other: Constant) -> Constant:
        return self * power(other, fmpq(-1))

    def __repr__(self) -> str:
        return str(self.tree)

    @cached_property
    def parts(self) -> list[tuple[fmpq, list[tuple[Atom, fmpq]]]]:
        """The terms, in an order that is the same in every process."""
        listed = [(q, sorted(powers, key=str)) for powers, q in self.terms.items()]
        return sorted(listed, key=lambda part: str(part[1]))

    @cached_property
    def tree(self) -> Expr:
        products = (make("mul", q, *(_tree(a) ** e for a, e in each)) for q, each in self.parts)
        return make("add", *products)

    @cached_property
    def factors(self) -> tuple[fmpq, dict[Atom, fmpq]]:
        """A rational and powers of atoms whose product this is."""
        if len(self.terms) < 2:
            return (self.parts[0][0], dict(self.parts[0][1])) if self else (fmpq(0), {})
        spend(20 * len(self.terms))
        rows = [(q, dict(powers)) for q, powers in self.parts]
        atoms = list(dict.fromkeys(atom for _, row in rows for atom in row))
        common = {a: e for a in atoms if (e := min(row.get(a, fmpq(0)) for _, row in rows))}
        if not common:
            return _factored(self, atoms)
        inverse = [(atom, -e) for atom, e in common.items()]
        q, found = _sum(product(q, [*row.items(), *inverse]) for q, row in rows).factors
        return q, _merged([*found.items(), *common.items()])


@lru_cache(maxsize=1024)
def _whole(value: int) -> Constant:
    return Constant({frozenset(): fmpq(value)})


def rational(value: int | fmpq) -> Constant:
    q = fmpq(value)
    return _whole(int(q)) if q.q == 1 else Constant({frozenset(): q})


ZERO, ONE = rational(0), rational(1)


def alone(atom: Atom) -> Constant:
    return product(fmpq(1), [(atom, fmpq(1))])


def _tree(atom: Atom) -> Expr:
    return atom.tree if isinstance(atom, Constant) else atom


def _merged(powers: Iterable[tuple[Atom, fmpq]]) -> dict[Atom, fmpq]:
    merged: dict[Atom, fmpq] = {}
    for atom, e in powers:
        merged[atom] = merged.get(atom, 0) + e
    return {atom: e for atom, e in merged.items() if e}


def product(q: fmpq, powers: Iterable[tuple[Atom, fmpq]]) -> Constant:
    """One term, with whole powers of primes and of sums multiplied out, and cos² as 1 - sin²."""
    spend(3)
    kept, expanded = {}, []
    for atom, e in _merged(powers).items():
        whole = 0
        if isinstance(atom, Constant):
            whole = int(e.floor()) if e > 0 or len(atom.terms) == 1 else 0
            expanded += [power(atom, fmpq(whole))] if whole else []
        elif atom.value is not None:
            whole = int(e.floor())
            q *= power(rational(atom.value), fmpq(whole)).rational
        elif atom.op == "cos" and e >= 2:
            whole, square = 2 * int((e / 2).floor()), [(make("sin", *atom.args), fmpq(2))]
            expanded.append(power(ONE - product(fmpq(1), square), fmpq(whole // 2)))
        if e != whole:
            kept[atom] = e - whole
    return reduce(_product, expanded, Constant({frozenset(kept.items()): q}))


def _sum(parts: Iterable[Constant]) -> Constant:
    terms: dict[Powers, fmpq] = {}
    for part in parts:
        for powers, q in part.terms.items():
            terms[powers] = terms.get(powers, 0) + q
    return Constant(terms)


def total(parts: Iterable[Constant]) -> Constant:
    return _cancelled(_sum(parts))


def _product(left: Constant, right: Constant) -> Constant:
    pairs = ((p * q, [*a, *b]) for a, p in left.terms.items() for b, q in right.terms.items())
    return _sum(product(*pair) for pair in pairs)


def _cancelled(value: Constant) -> Constant:
    """Over one denominator, in lowest terms."""
    divides = (isinstance(a, Constant) and e < 0 for powers in value.terms for a, e in powers)
    if len(value.terms) < 2 or not any(divides):
        return value
    return product(value.factors[0], value.factors[1].items())


def _factored(value: Constant, atoms: list[Atom]) -> tuple[fmpq, dict[Atom, fmpq]]:
    """Factor it as a polynomial in roots of its atoms."""
    rows = {tuple(dict(ps).get(a, fmpq(0)) for a in atoms): q for ps, q in value.terms.items()}
    roots = [math.lcm(*(int(e.q) for e in column)) for column in zip(*rows, strict=True)]
    whole = {tuple(int(e * n) for e, n in zip(r, roots, strict=True)): q for r, q in rows.items()}
    if max(map(sum, whole)) > _MOST_DEGREE:
        return fmpq(1), {value: fmpq(1)}
    q, factors = fmpq_mpoly_ctx.get(("x", len(atoms))).from_dict(whole).factor()
    found = {}
    for factor, count in factors:
        terms = (
            product(c, zip(atoms, map(fmpq, row, roots), strict=True)) for row, c in factor.terms()
        )
        found[_sum(terms)] = fmpq(count)
    return q, dict(sorted(found.items(), key=str))


def _positive_factors(value: Constant, sign: Sign) -> list[tuple[Atom, fmpq]]:
    """The factors of a constant that is not negative, none of them negative."""
    q, factors = value.factors
    found: list[tuple[Atom, fmpq]] = []
    for atom, e in factors.items():
        side = sign(alone(atom))
        if not side or (side < 0 and e.q > 1):
            return [(value, fmpq(1))]
        found.append((atom if side > 0 else -alone(atom), e))
    for whole, side in ((abs(q.p), 1), (q.q, -1)):
        found += [(number(prime), fmpq(side * n)) for prime, n in fmpz(whole).factor_smooth(15)]
    return found


def power(base: Constant, e: fmpq, sign: Sign = lambda _: None) -> Constant:
    if not base and e < 0:
        raise Undecided("a divisor is 0")
    if e == 0 or e == 1 or not base or base == ONE:
        return base if e else ONE
    if e.q > 1:
        return product(fmpq(1), ((a, n * e) for a, n in _positive_factors(base, sign)))
    if e > 0 and len(base.terms) > 1:
        half = power(base, fmpq(e.p // 2))
        return half * half * (base if e.p % 2 else ONE)
    q, factors = base.factors
    if abs(q) != 1 and q.height_bits() * abs(e) > _MOST_BITS:
        raise Undecided("a power is too large")
    scale = q ** int(e.p % 2 if abs(q) == 1 else e.p)
    return product(scale, ((atom, n * e) for atom, n in factors.items()))


def exp(value: Constant, sign: Sign) -> Constant:
    result = ONE
    for q, powers in value.parts:
        inner = product(fmpq(1), powers).tree
        if inner.op == "log":
            result *= power(normal(inner.args[0], sign), q, sign)
        else:
            result *= product(fmpq(1), [(make("exp", inner), q)])
    return result


def log(value: Constant, sign: Sign) -> Constant:
    if value.rational is not None and value.rational <= 0:
        raise Undecided("a logarithm has no real value")
    trees = [(_tree(atom), rational(e)) for atom, e in _positive_factors(value, sign)]
    return total(
        e * (normal(t.args[0], sign) if t.op == "exp" else alone(make("log", t))) for t, e in trees
    )


def normal(expr: Expr, sign: Sign) -> Constant:
    """Any scalar tree, by those laws that the known signs allow."""
    spend(2)
    op, operator = expr.op, expr.operator
    if expr.value is not None:
        return rational(expr.value)
    if operator.means and op not in ("max", "min"):
        return normal(operator.means(*expr.args), sign)
    if not expr.args or operator.binds or operator.averages or op == "piecewise":
        return alone(expr)
    args = [normal(arg, sign) for arg in expr.args if arg.type.is_scalar]
    if op in ("add", "mul"):
        return total(args) if op == "add" else math.prod(args, start=ONE)
    if op == "pow" and args[1].rational is not None:
        return power(args[0], args[1].rational, sign)
    if op == "pow" and sign(args[0]) == 1:
        return exp(args[1] * log(args[0], sign), sign)
    if op in ("exp", "log"):
        return exp(args[0], sign) if op == "exp" else log(args[0], sign)
    if operator.parity and args[0] and args[0].parts[-1][0] < 0:
        return rational(operator.parity) * normal(make(op, (-args[0]).tree), sign)
    trees = iter(arg.tree for arg in args)
    expr = make(op, *(next(trees) if arg.type.is_scalar else arg for arg in expr.args))
    special = _special_value(expr, args[-1] if args else ZERO)
    return alone(expr) if special is None else normal(special, sign)


def _special_value(expr: Expr, last: Constant) -> Expr | None:
    """A simpler form of a function's value, given its last argument."""
    op, q = expr.op, last.rational
    if op in ("sin", "cos"):
        turns = last.terms.get(frozenset({(PI, fmpq(1))}), fmpq(0))
        if turns and (2 * turns).q == 1:
            rest, quarters = last.tree - turns * PI, int(2 * turns) + (op == "cos")
            return make("cos" if quarters % 2 else "sin", rest) * (1 if quarters % 4 < 2 else -1)
    if q is not None and 0 < q <= 100:
        if op == "gamma" and q.q == 2:
            return (q - 1) * make(op, q - 1) if q > 1 else make("sqrt", PI)
        if op == "zeta" and (q / 2).q == 1:
            return abs(fmpq.bernoulli(int(q))) * (2 * PI) ** q / (2 * math.factorial(int(q)))
        if op == "polygamma" and q.q == 1 and expr.args[0].value in range(100):
            n = int(expr.args[0].value or 0)
            first = make("zeta", n + 1) if n else make("euler_gamma")
            passed = sum(fmpq(1, k ** (n + 1)) for k in range(1, int(q)))
            return (-1) ** (n + 1) * math.factorial(n) * (first - passed)
    if expr.free:
        return None
    try:
        with flint.ctx.workprec(128):
            value = Evaluator({})(expr)
    except (Inconclusive, Undefined):
        return None
    return number(value) if isinstance(value, fmpq) else value.half_turns and value.half_turns * PI
