"""Polynomials and their quotients, on FLINT. Costly operations are charged to the budget first."""

from typing import NamedTuple, TypeAlias

from flint import fmpq, fmpq_mpoly

from .._base.budget import spend

Polynomial: TypeAlias = fmpq_mpoly
Monomial: TypeAlias = tuple[tuple[int, int], ...]  # each generator's index, with its exponent
_MOST_DEGREE, _MOST_TERMS = 300, 2000  # of what is factored


class Quotient(NamedTuple):
    top: Polynomial
    bottom: Polynomial  # never 0 where the facts hold

    @property
    def constant(self) -> fmpq | None:
        if not (self.top.is_constant() and self.bottom.is_constant()):
            return None
        return self.top.leading_coefficient() / self.bottom.leading_coefficient()


class Key(NamedTuple):
    """A polynomial has no hash, and FLINT never frees the text that it prints for one."""

    polynomial: Polynomial

    def __hash__(self) -> int:
        return hash((len(self.polynomial), int(self.polynomial.total_degree())))


def terms(p: Polynomial) -> list[tuple[fmpq, Monomial]]:
    used = generators(p)
    spend((1 + len(p)) * (0.4 + p.context().nvars() / 40))
    return [(c, tuple((i, int(e[i])) for i in used if e[i])) for e, c in p.terms()]


def generators(p: Polynomial) -> list[int]:
    return [i for i, degree in enumerate(p.degrees()) if degree > 0]


def monomial(like: Polynomial, powers: Monomial) -> Polynomial:
    ring = like.context()
    found = ring.constant(1)
    for index, exponent in powers:
        found *= ring.gen(index) ** exponent
    return found


def constant_term(p: Polynomial) -> fmpq:
    last = len(p) - 1
    return p.coefficient(last) if last >= 0 and not any(p.monomial(last)) else fmpq(0)


def product(p: Polynomial, q: Polynomial) -> Polynomial:
    if len(p) and len(q):
        bits = p.leading_coefficient().height_bits() + q.leading_coefficient().height_bits()
        spend(1 + len(p) * len(q) * (1 + bits / 500) / 200)
    return p * q


def factors(p: Polynomial) -> tuple[fmpq, list[tuple[Polynomial, int]]]:
    """A constant, and the other factors with their multiplicities. A huge factor is left whole."""
    if p.is_constant():
        return p.leading_coefficient(), []
    rest = p / (content := p.term_content())
    found = [(p.context().gen(i), e) for i, e in terms(content)[0][1]]
    degree = int(rest.total_degree())
    if degree == 0:
        return p.leading_coefficient(), found
    if degree == 1 or degree > _MOST_DEGREE or len(rest) > _MOST_TERMS:
        found.append((rest, 1))
    else:
        spend(5 + len(rest) * degree / 5)
        found += [(factor, int(times)) for factor, times in rest.factor()[1]]
    scale = p.leading_coefficient()
    for factor, times in found:
        scale /= factor.leading_coefficient() ** times
    return scale, found


def coefficients(p: Polynomial, index: int) -> dict[int, Polynomial]:
    """As a polynomial in one generator."""
    parts: dict[int, dict[tuple[int, ...], fmpq]] = {}
    spend(len(p) / 2)
    for exponents, c in p.terms():
        rest = (*exponents[:index], 0, *exponents[index + 1 :])
        parts.setdefault(int(exponents[index]), {})[rest] = c
    return {degree: p.context().from_dict(part) for degree, part in parts.items()}
