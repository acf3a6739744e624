"""The signs that are evident for a polynomial, given those of some others.

Every answer is a set that holds the polynomial's sign wherever the noted signs hold. It comes
from a noted polynomial that differs by a constant, from the signs and ranges of the terms, from
the factors, or from taking away one noted inequality.
"""

import math
from collections.abc import Iterable
from functools import lru_cache, reduce
from typing import NamedTuple

from flint import fmpq

from .._base.budget import spend
from .._expr.logic import ANY, SIGNS, Signs
from .._numbers.intervals import INFINITY, LINE, NONNEGATIVE, Interval
from .polynomials import Key, Monomial, Polynomial, constant_term, factors, terms

ZERO, NONZERO, POSITIVE, NEGATIVE = SIGNS["="], SIGNS["!="], SIGNS[">"], SIGNS["<"]
AT_LEAST_0, AT_MOST_0 = SIGNS[">="], SIGNS["<="]
_SHORT = 8  # terms of a polynomial from which bounds on its atoms are drawn


def sign_of(value: fmpq) -> Signs:
    return POSITIVE if value > 0 else NEGATIVE if value < 0 else ZERO


@lru_cache(maxsize=4096)
def times(*each: Signs) -> Signs:
    return reduce(lambda s, t: frozenset(a * b for a in s for b in t), each, POSITIVE)


@lru_cache(maxsize=4096)
def plus(*each: Signs) -> Signs:
    found = frozenset().union(*each) - ZERO
    if found == NONZERO and sum(signs != ZERO for signs in each) > 1:
        return ANY
    return found | ZERO if all(0 in signs for signs in each) else found


@lru_cache(maxsize=4096)
def raised(signs: Signs, exponent: int) -> Signs:
    return frozenset(s ** (2 - exponent % 2) for s in signs) if exponent else POSITIVE


class Note(NamedTuple):
    polynomial: Polynomial
    signs: Signs
    derived: bool  # it follows from the other notes and the atoms' equations


class Evidence:
    def __init__(self) -> None:
        self.notes: list[Note] = []
        self.absurd = False  # the notes contradict each other
        self.ranges: dict[int, Interval] = {}  # of the atoms
        self.whole: set[int] = set()
        self.same_sign: dict[int, Polynomial] = {}  # as an atom
        self._own: dict[int, Signs] = {}  # of the atoms
        self._shifts: dict[Key, list[tuple[fmpq, Signs]]] = {}
        self._short: list[tuple[Polynomial, Signs, list[tuple[fmpq, Monomial]]]] = []
        self._answers: dict[Key, Signs] = {}

    def of(self, p: Polynomial) -> Signs:
        if p.is_constant():
            return sign_of(constant_term(p))
        spend(2 + len(p) / 5)
        key = Key(p)
        if key not in self._answers:
            found = self._simply(p)
            if len(found) > 1:
                scale, parts = factors(p)
                if len(parts) > 1 or parts[0][1] > 1:
                    found &= times(sign_of(scale), *(raised(self.of(f), m) for f, m in parts))
            if len(found) > 1 and len(p) <= 3 * _SHORT:
                found &= self._less_one_note(p)
            self._answers[key] = found
        return self._answers[key]

    def of_atom(self, index: int) -> Signs:
        found = self._own.get(index, ANY) & self.ranges.get(index, LINE).signs
        if len(found) > 1 and index in self.same_sign:
            link = self.same_sign.pop(index)  # What is noted of it may lead back here.
            try:
                found &= self.of(link)
            finally:
                self.same_sign[index] = link
        return found

    def range(self, p: Polynomial) -> Interval:
        return self._range(terms(p))

    def is_whole(self, powers: Monomial) -> bool:
        return all(index in self.whole for index, _ in powers)

    def termwise(self, parts: Iterable[tuple[fmpq, Monomial]]) -> Signs:
        found = ZERO
        for c, powers in parts:
            own = times(sign_of(c), *(raised(self.of_atom(i), e) for i, e in powers))
            if (found := plus(found, own)) == ANY:
                break
        return found

    def note(self, p: Polynomial, signs: Signs, derived: bool = False) -> None:
        before = self._simply(p)
        if before <= signs:
            return
        signs &= before
        if not signs:
            self.absurd = True
            return
        self._answers.clear()
        parts = terms(p)
        rest, shift, scale = _monic(p)
        entries = [(shift, times(signs, sign_of(scale)))]
        if signs != NONZERO and all(self.is_whole(powers) for _, powers in parts):
            entries = _tightened(rest, *entries[0])
        for c, own in entries:
            self._shifts.setdefault(Key(rest), []).append((c, own))
            self.notes.append(Note(rest + c, own, derived))
            if len(p) <= _SHORT and own != NONZERO:
                self._short.append((rest + c, own, terms(rest + c)))
        self._pass_on(p, signs)
        if len(p) <= _SHORT:
            moved = {index for _, powers in parts for index, _ in powers}
            for done in range(4):  # First the new note, then those whose atoms have moved.
                due = self._short[-len(entries) :] if not done else self._short
                touched = (n for n in due if any(i in moved for _, m in n[2] for i, _ in m))
                news = [self._narrow(own, each) for _, own, each in touched]
                moved = set().union(*news, *[moved] * (not done and len(p) == 1))
            self._answers.clear()

    def _pass_on(self, p: Polynomial, signs: Signs) -> None:
        """What the sign of a product says of its factors."""
        scale, parts = factors(p)
        if len(parts) == 1 and parts[0][1] == 1:
            if len(p) == 1:
                index = terms(p)[0][1][0][0]
                self._own[index] = own = self._own.get(index, ANY) & times(signs, sign_of(scale))
                if index in self.same_sign:
                    self.note(self.same_sign[index], own, True)
            return
        each = [raised(self.of(factor), m) for factor, m in parts]
        for i, (factor, m) in enumerate(parts):
            others = times(sign_of(scale), *each[:i], *each[i + 1 :])
            possible = (s for s in ANY if times(raised(frozenset([s]), m), others) & signs)
            self.note(factor, frozenset(possible), True)

    def _narrow(self, signs: Signs, parts: list[tuple[fmpq, Monomial]]) -> set[int]:
        """Bound each atom that has a term to itself by the other terms. Gives those that moved."""
        total = Interval.of(-INFINITY if -1 in signs else 0, INFINITY if 1 in signs else 0)
        news = set()
        for place, (c, powers) in enumerate(parts):
            if len(powers) != 1:
                continue
            spend(6)
            ((index, exponent),), rest = powers, parts[:place] + parts[place + 1 :]
            span = (total + -self._range(rest)) * Interval.of(1 / c)
            old, own = self.ranges.get(index, LINE), self._own.get(index, ANY)
            if exponent > 1:
                size = (abs(span) if exponent % 2 else span & NONNEGATIVE) ** fmpq(1, exponent)
                span = Interval.of(-size.high, size.high)
            else:
                term = plus(signs, times(NEGATIVE, self.termwise(rest)))
                self._own[index] = own & times(term, sign_of(c))
            new = self.ranges[index] = old & span
            self.absurd |= not new.signs & self._own.get(index, ANY)
            if new.low > old.low or new.high < old.high or own != self._own.get(index, ANY):
                news.add(index)
        return news

    def _range(self, parts: list[tuple[fmpq, Monomial]]) -> Interval:
        total = Interval.of(0)
        for c, powers in parts:
            spend(2 + 2 * len(powers))
            term = Interval.of(c)
            for index, exponent in powers:
                span = self.ranges.get(index, LINE)
                term *= span if exponent == 1 else span**exponent
            total += term
            if not (total.low.is_finite() or total.high.is_finite()):
                break
        return total

    def _simply(self, p: Polynomial) -> Signs:
        if p.is_constant():
            return sign_of(constant_term(p))
        spend(8 + len(p))
        rest, shift, scale = _monic(p)
        found = ANY
        for c, signs in self._shifts.get(Key(rest), ()):
            found &= plus(signs, sign_of(shift - c))
        found = times(found, sign_of(scale))
        if len(found) > 1:
            parts = terms(p)
            found &= self.termwise(parts)
            if len(found) > 1 and len(p) > 1:
                found &= self._range(parts).signs
            if all(self.is_whole(m) for _, m in parts) and (shift * _denominator(rest)).q > 1:
                found -= ZERO
        return found

    def _less_one_note(self, p: Polynomial) -> Signs:
        own = {powers: c for c, powers in terms(p) if powers}
        found = ANY
        for q, signs, parts in self._short:
            for scale in dict.fromkeys(own[m] / c for c, m in parts if m in own):
                taken = times(signs, sign_of(scale))
                found &= plus(taken, self._simply(p - scale * q))
        return found


def _monic(p: Polynomial) -> tuple[Polynomial, fmpq, fmpq]:
    """p = scale * (rest + shift)."""
    scale, shift = p.leading_coefficient(), constant_term(p)
    return (p - shift) / scale, shift / scale, scale


def _denominator(p: Polynomial) -> int:
    return math.lcm(*(int(c.q) for c in p.coeffs()))


def _tightened(rest: Polynomial, shift: fmpq, signs: Signs) -> list[tuple[fmpq, Signs]]:
    """A whole number that is above 0 is at least 1."""
    unit = _denominator(rest)
    c = shift * unit
    if signs == ZERO and c.q == 1:
        return [(shift, ZERO)]
    found = []
    if -1 not in signs:
        found.append((fmpq(c.floor() if 0 in signs else c.ceil() - 1, unit), AT_LEAST_0))
    if 1 not in signs:
        found.append((fmpq(c.ceil() if 0 in signs else c.floor() + 1, unit), AT_MOST_0))
    return found
