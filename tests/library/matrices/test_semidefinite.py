"""Semidefinite programs are solved exactly, also where every solution is singular."""

from itertools import product

import pytest
from flint import fmpq, fmpq_mpoly_ctx

from kernlemma._prove.semidefinite import semidefinite, squares

RING = fmpq_mpoly_ctx.get(("x", "y", "z"), "lex")
x, y, z = RING.gens()
MOTZKIN = x**4 * y**2 + x**2 * y**4 + z**6 - 3 * x**2 * y**2 * z**2


def as_squares(form):
    half = int(form.total_degree()) // 2
    basis = [RING.term(1, e) for e in product(range(half + 1), repeat=3) if sum(e) == half]
    found = semidefinite([[[(p * q).to_dict() for q in basis] for p in basis]], form.to_dict())
    return found and [
        (weight, sum(c * p for c, p in zip(v, basis, strict=True)))
        for weight, v in found.squares[0]
    ]


@pytest.mark.parametrize(
    "form",
    [
        2 * x**4 + 2 * x**3 * y - x**2 * y**2 + 5 * y**4,
        x**4 + y**4 + z**4 - x * y * z * (x + y + z),
        (3 * x - 7 * y) ** 2 * (x**2 + z**2) + (x * z - 5 * y**2 / 3) ** 2,
        (x**2 + y**2 + z**2) ** 2 - 3 * (x**3 * y + y**3 * z + z**3 * x),
        x**6 + y**6 + z**6 - 3 * x**2 * y**2 * z**2,
        MOTZKIN * (x**2 + y**2 + z**2),
    ],
)
def test_a_sum_of_squares_is_found_exactly(form):
    found = as_squares(form)
    assert all(weight > 0 for weight, _ in found)
    assert sum(weight * p * p for weight, p in found) == form


@pytest.mark.parametrize("form", [MOTZKIN, (x - y) ** 2 - x * y / 10**12])
def test_what_is_no_sum_of_squares_has_no_solution(form):
    assert as_squares(form) is None


def test_free_columns_take_either_sign():
    one = fmpq(1)
    found = semidefinite([[[{"a": one}]]], {"a": one, "b": -one}, [{"a": one, "b": one}])
    assert found == ([[(2, [1])]], [-1])


def test_a_zero_pivot_needs_a_zero_row():
    assert squares([[fmpq(0), fmpq(1)], [fmpq(1), fmpq(5)]]) is None
