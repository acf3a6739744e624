"""Exact solutions of linear programs: HiGHS finds a vertex, and rationals then solve for it."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from flint import fmpq, fmpq_mat

from .._base.budget import spend

Column = Mapping[Any, fmpq]  # by rows, which may be anything that has a hash


def combination(columns: Sequence[Column], target: Column) -> dict[int, fmpq] | None:
    """Positive weights, by place, with which some of the columns add up to the target."""
    live = _usable(columns, target)
    rows = {row: i for i, row in enumerate(dict.fromkeys(r for j in live for r in columns[j]))}
    if not live or not target.keys() <= rows.keys():
        return None
    if len(live) <= 12 and (found := _solved(columns, live, target)):
        return found

    from scipy.optimize import linprog
    from scipy.sparse import coo_array

    sizes = [max(map(abs, columns[j].values())) for j in live]
    entries = [
        (float(c / size), rows[row], place)
        for place, (j, size) in enumerate(zip(live, sizes, strict=True))
        for row, c in columns[j].items()
    ]
    spend(400 + len(entries) * (1 + len(rows) / 300))
    values, *places = zip(*entries, strict=True)
    answer = linprog(
        [len(columns[j]) for j in live],
        A_eq=coo_array((values, places), shape=(len(rows), len(live))),
        b_eq=[float(target.get(row, 0)) for row in rows],
        method="highs-ds",
        options={"maxiter": 5000},
    )
    if answer.x is None:
        return None
    return _solved(columns, [j for j, x in zip(live, answer.x, strict=True) if x > 0], target)


def _usable(columns: Sequence[Column], target: Column) -> list[int]:
    """Leave out each column with an entry that nothing can cancel."""
    live = [j for j, column in enumerate(columns) if column]
    while True:
        signs: dict[Hashable, set[bool]] = defaultdict(set)
        for row, c in target.items():
            signs[row].add(c < 0)
        for j in live:
            spend(len(columns[j]) / 10)
            for row, c in columns[j].items():
                signs[row].add(c > 0)
        kept = [j for j in live if all(len(signs[row]) == 2 for row in columns[j])]
        if len(kept) == len(live):
            return live
        live = kept


def _solved(columns: Sequence[Column], used: list[int], target: Column) -> dict[int, fmpq] | None:
    each = [*(columns[j] for j in used), target]
    rows = dict.fromkeys(row for column in each for row in column)
    spend(len(rows) * len(each) * (1 + len(each) / 50) / 10)
    reduced, rank = fmpq_mat([[column.get(row, 0) for column in each] for row in rows]).rref()
    weights = {}
    for i in range(rank):
        pivot = next(k for k in range(len(each)) if reduced[i, k])
        if pivot == len(used) or reduced[i, len(used)] < 0:
            return None
        weights[used[pivot]] = reduced[i, len(used)]
    return {j: weight for j, weight in weights.items() if weight}
