"""Linear and semidefinite programs whose entries depend on parameters, such as a step size.

The program is solved at sample values, to learn which unknowns may be 0. Once the others are
determined they are solved for as formulas. Where those are at least 0 is for the caller to prove.
"""

import random
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mat

from ..._base.budget import spend
from ..._checker.abstraction import has_matrices
from ..._checker.algebra import Algebra
from ..._checker.polynomials import (
    Polynomial,
    Quotient,
    generators,
    product,
    terms,
)
from ..._checker.signs import NONZERO, sign_of
from ..linear import Column, combination
from ..semidefinite import Place, guess, semidefinite, usable

Formulas: TypeAlias = Mapping[Any, Quotient]
Blocks: TypeAlias = Sequence[Sequence[Sequence[Formulas]]]
Sample: TypeAlias = Mapping[int, fmpq]
Square: TypeAlias = tuple[int, Quotient, dict[int, Quotient]]  # a block, a weight and a vector


class Parameters:
    """The atoms in some formulas, with values for them that meet the facts on them alone."""

    def __init__(self, algebra: Algebra, columns: Sequence[Formulas], samples: int) -> None:
        self.algebra = algebra
        polynomials = {str(p): p for column in columns for q in column.values() for p in q}
        used = {i for p in polynomials.values() for i in generators(p)}
        self._roots = {i: r for i, r in algebra.roots.items() if not has_matrices(algebra.atoms[i])}
        for index in sorted(self._roots):
            used |= set(generators(self._roots[index][0])) if index in used else set()
        self.used = sorted(used, reverse=True)  # the oldest first
        self._terms: dict[str, list[tuple[fmpq, tuple[tuple[int, int], ...]]]] = {}
        self.samples = list(islice(self._drawn(), samples if used else 1))

    def _drawn(self) -> Iterator[Sample]:
        algebra, rng = self.algebra, random.Random(0)
        notes = [
            n for n in algebra.evidence.notes if set(generators(n.polynomial)) <= set(self.used)
        ]
        squared = {algebra.index(p): k for i, (p, k) in self._roots.items() if i in self.used}
        for _ in range(600):
            sample: dict[int, fmpq] = {}
            for index in self.used:
                size = fmpq(rng.randint(7, 60), rng.choice([11, 13, 23, 37, 71, 211]))
                size = fmpq(size.ceil() + 1) if index in algebra.evidence.whole else size
                side = rng.choice(sorted(algebra.evidence.of_atom(index) & NONZERO) or [0])
                sample[index] = (side * size) ** squared.get(index, 1)
                if index in self._roots:
                    radicand, degree = self._roots[index]
                    sample[index] = _root(abs(self._of(radicand, sample)), degree)
            if all(sign_of(self._of(n.polynomial, sample)) <= n.signs for n in notes):
                yield sample

    def _of(self, p: Polynomial, sample: Sample) -> fmpq:
        if p.is_constant():
            return fmpq(p.leading_coefficient())
        key, total = str(p), fmpq(0)
        if key not in self._terms:
            self._terms[key] = terms(p)
        spend(0.3 + len(p) / 3)
        for c, powers in self._terms[key]:
            for index, exponent in powers:
                c *= sample[index] ** exponent
            total += c
        return total

    def value(self, q: Quotient, sample: Sample) -> fmpq:
        return self._of(q.top, sample) / (self._of(q.bottom, sample) or fmpq(1, 10**9))

    def column(self, formulas: Formulas, sample: Sample) -> Column:
        values = {row: self.value(q, sample) for row, q in formulas.items()}
        return {row: value for row, value in values.items() if value}


def _root(x: fmpq, degree: int) -> fmpq:
    near = fmpq(x.p.root(degree), x.q.root(degree))
    return near if near**degree == x else fmpq(round(float(x) ** (1 / degree) * 10**12), 10**12)


def _over(algebra: Algebra, a: Quotient, b: Quotient) -> Quotient:
    """Unlike the algebra's own division, this does not take b to be nonzero."""
    return algebra.quotient(product(a.top, b.bottom), product(a.bottom, b.top))


def solved(
    algebra: Algebra, columns: Sequence[Formulas], target: Formulas
) -> list[Quotient] | None:
    """The weights with which independent columns add up to the target."""
    each, zero = [*columns, target], algebra.constant(0)
    names = dict.fromkeys(row for column in each for row in column)
    rows = [{k: column[row] for k, column in enumerate(each) if row in column} for row in names]
    pivots: dict[int, dict[int, Quotient]] = {}
    for k in range(len(columns)):
        having = [row for row in rows if k in row]
        if not having:
            return None
        pivot = min(having, key=lambda row: (len(row), len(row[k].top)))
        rows = [row for row in rows if row is not pivot]
        pivot = {j: _over(algebra, q, pivot[k]) for j, q in pivot.items() if j != k}
        for row in (*rows, *pivots.values()):
            if scale := row.pop(k, None):
                for j, q in pivot.items():
                    spend(3)
                    row[j] = algebra.sum(
                        row.get(j, zero), algebra.scaled(algebra.product(scale, q), -1)
                    )
                    if row[j].top.is_zero():
                        del row[j]
        pivots[k] = pivot
    return None if any(rows) else [pivot.get(len(columns), zero) for pivot in pivots.values()]


class Program:
    def __init__(
        self, algebra: Algebra, blocks: Blocks, target: Formulas, samples: int = 24
    ) -> None:
        self.algebra, self.blocks, self.target = algebra, blocks, target
        entries = [entry for block in blocks for row in block for entry in row]
        self.parameters = Parameters(algebra, [target, *entries], samples)
        self.is_feasible = True

    def _at(self, sample: Sample) -> tuple[list[list[list[Column]]], Column]:
        column = self.parameters.column
        blocks = [[[column(e, sample) for e in row] for row in block] for block in self.blocks]
        return blocks, column(self.target, sample)

    def by_constants(self) -> list[Square] | None:
        """With diagonal matrices for unknowns, that do not depend on the parameters."""
        places = [(b, i) for b, block in enumerate(self.blocks) for i in range(len(block))]
        columns = [
            {
                (row, str(q.bottom), powers): c
                for row, q in each.items()
                for c, powers in terms(q.top)
            }
            for each in (*(self.blocks[b][i][i] for b, i in places), self.target)
        ]
        weights, constant = combination(columns[:-1], columns[-1]) or {}, self.algebra.constant
        return [
            (places[k][0], constant(c), {places[k][1]: constant(1)}) for k, c in weights.items()
        ]

    def by_diagonals(self, *samples: Sample) -> list[Square] | None:
        """With diagonal matrices for unknowns, and as few entries as will serve all the samples."""
        column = self.parameters.column
        every = [(b, i, i) for b, block in enumerate(self.blocks) for i in range(len(block))]

        def at(formulas: Formulas, k: int) -> Column:
            return {(k, row): c for row, c in column(formulas, samples[k]).items()}

        columns = {
            (p, k): at(self.blocks[p[0]][p[1]][p[2]], k) for p in every for k in range(len(samples))
        }
        target = {row: c for k in range(len(samples)) for row, c in at(self.target, k).items()}

        def support(places: Collection[Place]) -> list[Place]:
            keys = [key for key in columns if key[0] in places]
            weights = combination([columns[key] for key in keys], target) or {}
            return list(dict.fromkeys(keys[k][0] for k in weights))

        allowed, used, needed = set(every), support(every), set[Place]()
        while used and not (squares := self._on(used)) and (spare := set(used) - needed):
            place = max(
                spare,
                key=lambda p: (sum(len(q.top) for q in self.blocks[p[0]][p[1]][p[2]].values()), p),
            )
            if fewer := support(allowed - {place}):
                allowed, used = allowed - {place}, fewer
            else:
                needed.add(place)
        return squares if used else None

    def by_matrices(self, sample: Sample) -> list[Square] | None:
        blocks, target = self._at(sample)
        live = usable(blocks, target)
        if not self.parameters.used:
            return self._graded(live)
        pinned: set[Place] = set()

        def attempt(own: Sequence[Sequence[int]], zeros: set[Place]) -> dict[Place, float] | None:
            def entry(b: int, i: int, j: int) -> Column:
                return (
                    {**blocks[b][i][j], (b, i, j): fmpq(1)}
                    if (b, i, j) in zeros
                    else blocks[b][i][j]
                )

            found = guess(
                [[[entry(b, i, j) for j in k] for i in k] for b, k in enumerate(own)], target
            )
            if not found or found.margin < -1e-8:
                return None
            return {(b, own[b][i], own[b][j]): x for (b, i, j), x in found.entries.items()}

        def unknowns() -> list[Place]:
            every = [(b, i, j) for b, own in enumerate(live) for j in own for i in own if i <= j]
            return [place for place in every if place not in pinned]

        def is_determined() -> bool:
            columns = [blocks[b][i][j] for b, i, j in unknowns()]
            rows = dict.fromkeys(row for column in columns for row in column)
            spend(len(rows) * len(columns) / 20)
            fits = 0 < len(columns) <= len(rows)
            return fits and fmpq_mat([[c.get(r, 0) for c in columns] for r in rows]).rank() == len(
                columns
            )

        if not (entries := attempt(live, pinned)):
            self.is_feasible = False
            return None
        # The longest facts and words go first, and entries off the diagonal last.
        for b, i, j in sorted(
            entries,
            key=lambda p: (
                p[1] != p[2],
                len(live[p[0]]) > 1,
                -len(blocks[p[0]][p[1]][p[2]]),
                -p[0],
                -p[1],
            ),
        ):
            live = [[k for k in own if entries[c, k, k] > 1e-6] for c, own in enumerate(live)]
            if is_determined():
                break
            if {i, j} <= set(live[b]):
                fewer = [[k for k in own if (c, k, k) != (b, i, j)] for c, own in enumerate(live)]
                if found := attempt(fewer, pinned | {(b, i, j)}):
                    live, entries = fewer, found
                    pinned.add((b, i, j))
        if is_determined() and (squares := self._on(unknowns())):
            return squares
        return self._graded(live) or self._graded(usable(blocks, target))

    def _graded(self, live: Sequence[Sequence[int]]) -> list[Square] | None:
        """Where a change of units takes the parameters to 1, solve there and change back."""
        algebra, used = self.algebra, self.parameters.used
        places = [(b, i, j) for b, own in enumerate(live) for j in own for i in own if i <= j]
        columns = [*(self.blocks[b][i][j] for b, i, j in places), self.target]
        if any(len(p) > 1 for column in columns for q in column.values() for p in q):
            return None
        unknowns: list[Hashable] = [(b, i) for b, own in enumerate(live) for i in own]
        unknowns += dict.fromkeys(("row", row) for column in columns for row in column)
        degrees: dict[Hashable, list[fmpq]] = {}
        if used:
            system = [
                [
                    *((u == place[:2]) + (u == place[::2]) - (u == ("row", row)) for u in unknowns),
                    *(q.bottom.degrees()[k] - q.top.degrees()[k] for k in used),
                ]
                for place, column in zip([*places, ()], columns, strict=True)
                for row, q in column.items()
            ]
            spend(len(system) * len(unknowns) / 10)
            reduced, rank = fmpq_mat(system).rref()
            for row in reduced.tolist()[:rank]:
                if (pivot := next(k for k, x in enumerate(row) if x)) >= len(unknowns):
                    return None
                degrees[unknowns[pivot]] = row[len(unknowns) :]
        blocks, target = self._at(dict.fromkeys(used, fmpq(1)))
        found = semidefinite(
            [[[blocks[b][i][j] for j in k] for i in k] for b, k in enumerate(live)], target
        )
        self.is_feasible = bool(found or used)

        def unit(*keys: Hashable) -> Quotient:
            """The product of the first two keys' units, over those of the others."""
            each = [degrees.get(key, [fmpq(0)] * len(used)) for key in keys]
            powers = [sum(own[:2]) - sum(own[2:]) for own in zip(*each, strict=True)]
            parts = [algebra.ring.gen(k) ** abs(int(p)) for k, p in zip(used, powers, strict=True)]
            sides = [
                (x, algebra.one)[:: 1 if p > 0 else -1] for x, p in zip(parts, powers, strict=True)
            ]
            return algebra.product(*(Quotient(*side) for side in sides))

        squares = []
        for b, own in enumerate(found.squares if found else ()):
            for weight, vector in own:
                parts = [((b, i), c) for i, c in zip(live[b], vector, strict=True) if c]
                lead = parts[0][0]
                entries = {key[1]: algebra.scaled(unit(key, None, lead), c) for key, c in parts}
                squares.append((b, algebra.scaled(unit(lead, lead), weight), entries))
        return squares or None

    def _on(self, places: Sequence[Place]) -> list[Square] | None:
        """Solve for the unknowns at these places, and complete the squares."""
        algebra = self.algebra
        columns = [
            {row: algebra.scaled(q, 1 + (i != j)) for row, q in self.blocks[b][i][j].items()}
            for b, i, j in places
        ]
        weights = solved(algebra, columns, self.target)
        if weights is None:
            return None
        rest, found = dict(zip(places, weights, strict=True)), []
        while rest := {place: q for place, q in rest.items() if not q.top.is_zero()}:
            diagonal = [(b, i) for b, i, j in rest if i == j]
            if not diagonal:
                return None
            b, k = min(
                diagonal, key=lambda p: (len(rest[*p, p[1]].top), rest[*p, p[1]].top.total_degree())
            )
            pivot = rest[b, k, k]
            row = {
                i + j - k: rest.pop((c, i, j)) for c, i, j in list(rest) if c == b and k in (i, j)
            }
            vector = {i: _over(algebra, q, pivot) for i, q in row.items()}
            found.append((b, pivot, vector))
            for i, j in ((i, j) for i in row for j in row if i <= j and k not in (i, j)):
                taken = algebra.scaled(algebra.product(row[i], vector[j]), -1)
                rest[b, i, j] = algebra.sum(rest.get((b, i, j), algebra.constant(0)), taken)
        return found

    def solutions(self) -> Iterator[tuple[list[Square], Quotient | None]]:
        """Each with a weight that is negative at some sample, if one is. The next heeds that."""
        if constant := self.by_constants():
            yield constant, None
        value, samples = self.parameters.value, self.parameters.samples
        for is_linear, tries in (True, 4), (False, 2):
            heeded = samples[:1]
            for _ in range(tries):
                if not (heeded and self.is_feasible):
                    return
                squares = self.by_diagonals(*heeded) if is_linear else self.by_matrices(heeded[-1])
                if not squares:
                    break
                wrong = [(s, q) for s in samples for _, q, _ in squares if value(q, s) < 0]
                yield squares, wrong[0][1] if wrong else None
                if not wrong:
                    break
                heeded.append(wrong[-1][0])
