"""Exact solutions of semidefinite programs: Clarabel guesses, and rationals then solve.

A guess inside the cone is rounded and put back on the linear constraints (Peyrl and Parrilo, 2008).
A tight inequality has singular solutions only. Then the guess's range is rounded instead, and the
program is solved again on that face of the cone.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from flint import fmpq, fmpq_mat

from .._base.budget import spend
from .linear import Column

# What each entry of a symmetric unknown adds to each row. Only the upper triangle is read.
Block: TypeAlias = Sequence[Sequence[Column]]
Vector: TypeAlias = list[fmpq]
Squares: TypeAlias = list[tuple[fmpq, Vector]]  # the unknown is the sum of weight * v * v^T
Place: TypeAlias = tuple[int, int, int]  # a block, and i <= j in it
Array: TypeAlias = Any
_FLAT, _MOST_FACES = 1e-6, 4


class Solution(NamedTuple):
    squares: list[Squares]  # for each block, with positive weights
    free: Vector


class Guess(NamedTuple):
    margin: float  # the least eigenvalue, which is made as large as it can be, up to 1
    entries: dict[Place, float]
    free: list[float]


def semidefinite(
    blocks: Sequence[Block], target: Column, free: Sequence[Column] = ()
) -> Solution | None:
    """Matrices G >= 0 and numbers c with sum G[i][j] block[i][j] + sum c[k] free[k] = target.

    The first sum is over the blocks and all i and j. A block of size 1 is a weight >= 0.
    """
    faces = [
        [[fmpq(i == j) for j in range(len(block))] for i in kept]
        for block, kept in zip(blocks, usable(blocks, target, free), strict=True)
    ]
    return _on_faces(blocks, faces, target, free, _MOST_FACES)


def usable(
    blocks: Sequence[Sequence[Sequence[Mapping[Hashable, Any]]]],
    target: Mapping[Hashable, Any],
    free: Sequence[Mapping[Hashable, Any]] = (),
) -> list[list[int]]:
    """The indices in each block, less those whose diagonal entry nothing can cancel."""
    live = [list(range(len(block))) for block in blocks]
    while True:
        signs = {(row, c < 0) for row, c in target.items() if c}
        signs |= {(row, side) for column in free for row in column for side in (False, True)}
        for b, i, j in _places(live):
            spend(len(blocks[b][i][j]) / 10)
            for row, c in blocks[b][i][j].items():
                signs.update([(row, c > 0), (row, (c > 0) == (i == j))])
        kept = [
            [i for i in own if all((row, c < 0) in signs for row, c in block[i][i].items())]
            for block, own in zip(blocks, live, strict=True)
        ]
        if kept == live:
            return live
        live = kept


def _places(live: Sequence[Sequence[int]]) -> list[Place]:
    """Column by column, as Clarabel orders a triangle."""
    return [(b, i, j) for b, own in enumerate(live) for j in own for i in own if i <= j]


def guess(
    blocks: Sequence[Sequence[Sequence[Mapping[Hashable, Any]]]],
    target: Mapping[Hashable, Any],
    free: Sequence[Mapping[Hashable, Any]] = (),
) -> Guess | None:
    """A solution in floats, as far inside the cone as may be. None if it is clearly outside."""
    import clarabel
    import numpy
    from scipy.sparse import csc_matrix

    places = _places([range(len(block)) for block in blocks])
    columns = [*(blocks[b][i][j] for b, i, j in places), *free]
    rows = {row: r for r, row in enumerate(dict.fromkeys(row for c in columns for row in c))}
    if not all(row in rows for row, c in target.items() if c):
        return None
    spend(300 + 3 * len(columns) + sum(len(block) ** 6 for block in blocks) / 4000)
    margin, height = len(columns), len(rows) + 1 + len(places)
    entries = [(1.0, len(rows), margin)]
    for k, column in enumerate(columns):
        twice = k < len(places) and places[k][1] != places[k][2]
        entries += [(float(c) * (1 + twice), rows[row], k) for row, c in column.items()]
    for k, (_, i, j) in enumerate(places):
        row = len(rows) + 1 + k
        entries += [(-1.0, row, k), (1.0, row, margin)] if i == j else [(-(2**0.5), row, k)]
    values, *where = zip(*entries, strict=True)
    cones = [clarabel.ZeroConeT(len(rows)), clarabel.NonnegativeConeT(1)] + [
        clarabel.PSDTriangleConeT(len(block)) if block[1:] else clarabel.NonnegativeConeT(1)
        for block in blocks
        if block
    ]
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads, settings.max_iter = False, 1, 60
    settings.tol_feas = settings.tol_gap_abs = settings.tol_gap_rel = 1e-11
    answer = clarabel.DefaultSolver(
        csc_matrix((margin + 1, margin + 1)),
        numpy.array([0.0] * margin + [-1.0]),
        csc_matrix((values, where), shape=(height, margin + 1)),
        numpy.array([*(float(target.get(row, 0)) for row in rows), 1.0, *[0.0] * len(places)]),
        cones,
        settings,
    ).solve()
    x = list(answer.x)
    if "Infeasible" in str(answer.status) or not numpy.isfinite(x).all() or x[-1] < -_FLAT:
        return None
    return Guess(x[-1], dict(zip(places, x, strict=False)), x[len(places) : -1])


def _on_faces(
    blocks: Sequence[Block],
    faces: list[list[Vector]],
    target: Column,
    free: Sequence[Column],
    depth: int,
) -> Solution | None:
    """Each unknown's range lies in the span of its face."""
    small = list(map(_restricted, blocks, faces))
    found = guess(small, target, free)
    if found is None:
        return None
    if exact := _rounded(small, target, free, found):
        lifted = [
            [(weight, _combined(v, face)) for weight, v in squares]
            for squares, face in zip(exact.squares, faces, strict=True)
        ]
        return Solution(lifted, exact.free)
    for spans in _ranges(list(map(len, small)), found) if depth else ():
        narrower = [[_combined(v, f) for v in span] for span, f in zip(spans, faces, strict=True)]
        if solution := _on_faces(blocks, narrower, target, free, depth - 1):
            return solution
    return None


def _combined(weights: Vector, vectors: Sequence[Vector]) -> Vector:
    return list((fmpq_mat([weights]) * fmpq_mat(vectors)).entries())


def _restricted(block: Block, face: Sequence[Vector]) -> Block:
    sparse = [[(i, c) for i, c in enumerate(v) if c] for v in face]

    def entry(u: list[tuple[int, fmpq]], v: list[tuple[int, fmpq]]) -> Column:
        total: dict[Hashable, fmpq] = {}
        for i, a in u:
            for j, b in v:
                column = block[min(i, j)][max(i, j)]
                spend(0.1 + len(column) / 8)
                for row, c in column.items():
                    total[row] = total.get(row, 0) + a * b * c
        return {row: c for row, c in total.items() if c}

    return [
        [entry(u, v) if i <= j else {} for j, v in enumerate(sparse)] for i, u in enumerate(sparse)
    ]


def _near(x: float, denominator: int) -> fmpq:
    return fmpq(*Fraction(x).limit_denominator(denominator).as_integer_ratio())


def _rounded(
    blocks: Sequence[Block], target: Column, free: Sequence[Column], found: Guess
) -> Solution | None:
    """Round the unknowns that the constraints leave free, coarsely first; solve for the others."""
    # Diagonal entries come first, so that they take up the rounding of the others.
    places = sorted(found.entries, key=lambda p: (p[1] != p[2], -abs(found.entries[p])))
    columns = [
        *free,
        *({r: c * (1 + (i != j)) for r, c in blocks[b][i][j].items()} for b, i, j in places),
        target,
    ]
    rows = {row: r for r, row in enumerate(dict.fromkeys(row for c in columns for row in c))}
    spend(len(rows) * len(columns) * (1 + len(rows) / 100) / 100)
    system = fmpq_mat(len(rows), len(columns))
    for k, column in enumerate(columns):
        for row, c in column.items():
            system[rows[row], k] = c
    reduced, rank = system.rref()
    pivots: list[int] = []
    for r in range(rank):
        start = pivots[-1] + 1 if pivots else 0
        pivots.append(next(k for k in range(start, len(columns)) if reduced[r, k]))
    if len(columns) - 1 in pivots:
        return None
    floats = [*found.free, *map(found.entries.__getitem__, places)]
    for scale in (1, 12, 120, 10**4, 10**6, 10**9)[: 6 if found.margin > 1e-9 else 3]:
        spend(len(columns) * (1 + len(rows) / 300))
        x = [fmpq(round(value * scale), scale) for value in floats]
        misses = reduced * fmpq_mat(len(columns), 1, [*x, -1])
        for r, k in enumerate(pivots):
            x[k] -= misses[r, 0]
        entries = dict(zip(places, x[len(free) :], strict=True))
        each = []
        for b, block in enumerate(blocks):
            span = range(len(block))
            each.append(squares([[entries[b, min(i, j), max(i, j)] for j in span] for i in span]))
            if each[-1] is None:
                break
        else:
            return Solution([own or [] for own in each], x[: len(free)])
    return None


def squares(matrix: Sequence[Vector]) -> Squares | None:
    """The factors L D L^T of a symmetric matrix, or None unless it is positive semidefinite."""
    rest, found = fmpq_mat([list(row) for row in matrix]), []
    for i in range(len(matrix)):
        pivot, row = rest[i, i], [rest[i, j] for j in range(len(matrix))]
        if pivot < 0 or (not pivot and any(row)):
            return None
        if pivot:
            spend(len(row) ** 2 * (1 + pivot.height_bits() / 100) / 30)
            found.append((pivot, [c / pivot for c in row]))
            rest -= fmpq_mat(len(row), 1, row) * fmpq_mat([found[-1][1]])
    return found


def _ranges(sizes: Sequence[int], found: Guess) -> Iterator[list[list[Vector]]]:
    """Rational bases for the ranges of the guess, cut at the widest gaps in its spectrum."""
    import numpy

    spectra = []
    for b, n in enumerate(sizes):
        rows = [[found.entries[b, min(i, j), max(i, j)] for j in range(n)] for i in range(n)]
        spectra.append(numpy.linalg.eigh(numpy.array(rows).reshape(n, n)))
    values = sorted([1.0, *(max(abs(x), 1e-11) for own, _ in spectra for x in own)])
    gaps = sorted(
        ((high / low, low, high) for low, high in zip(values, values[1:], strict=False)),  # noqa: RUF007
        reverse=True,
    )
    seen = []
    for ratio, low, high in [gap for gap in gaps if gap[0] > 30 and gap[1] < 1e-3][:2]:
        noise = ratio**-0.5
        for tolerance in (min(10 * noise, 0.02), noise / 30):
            spans = [_basis(v[:, own > (low * high) ** 0.5].T, tolerance) for own, v in spectra]
            if spans not in seen:
                seen.append(spans)
                yield spans


def _basis(vectors: Array, tolerance: float) -> list[Vector]:
    """The reduced echelon form has small entries where the span has a simple rational basis."""
    rows = vectors.copy()
    for r in range(len(rows)):
        spend(5 + rows.shape[1] * 2)
        size = abs(rows[r:]).max(axis=0)
        pivot = int((size > 0.7 * size.max()).argmax())
        best = r + int(abs(rows[r:, pivot]).argmax())
        rows[[r, best]] = rows[[best, r]]
        lead = rows[r] / rows[r, pivot]
        rows -= rows[:, [pivot]] * lead
        rows[r] = lead

    def simplest(x: float) -> fmpq:
        nearer = (_near(x, most) for most in (1, 2, 4, 8, 16, 40, 100, 300, 1000, 10**4))
        return next((c for c in nearer if abs(float(c) - x) <= tolerance), _near(x, 10**6))

    return [list(map(simplest, row)) for row in rows.tolist()]
