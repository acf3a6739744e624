"""`kl.solve` at 50 digits, beside a plain mpmath script and FLINT's rigorous solve."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import flint
import mpmath
from _harness import RACE, augmented, compare, cpu_time, header
from flint import arb, arb_mat
from mpmath import mpf

import kernlemma as kl

# Float64 can start the first system's solution; the second is far beyond it.
MILD, SEVERE = ("1e-2", "1e-4"), ("1e-10", "1e-20")
PEER_DIGITS = 80


def system(problem: dict[str, Any], number: Callable[[Fraction], Any], exp: Any) -> tuple[Any, ...]:
    """The matrix, the labels, and a row of kernel values for each prediction."""
    points = [number(x + side * problem["eps"]) for x in problem["x"] for side in (1, -1)]

    def row(x: Any) -> list[Any]:
        return [exp((x - z) * (z - x)) for z in points]

    matrix = [row(x) for x in points]
    for k, entries in enumerate(matrix):
        entries[k] += number(problem["lam"] * len(points))
    labels = [[number(y)] for y in problem["y"] for _ in (1, -1)]
    return matrix, labels, [row(x) for x in problem["at"]]


def plain_script(problem: dict[str, Any]) -> list[mpf]:
    with mpmath.workdps(PEER_DIGITS):
        parts = system(problem, lambda q: mpf(q.numerator) / q.denominator, mpmath.exp)
        matrix, labels, rows = map(mpmath.matrix, parts)
        return list(rows * mpmath.lu_solve(matrix, labels))


def rigorous_solve(problem: dict[str, Any], digits: int) -> tuple[float, list[mpf]]:
    """The time of the solve alone, and the predictions."""
    with flint.ctx.workdps(digits), mpmath.workdps(digits):
        parts = system(problem, lambda q: arb(q.numerator) / q.denominator, arb.exp)
        matrix, labels, rows = map(arb_mat, parts)
        seconds, solution = cpu_time(matrix.solve, labels)
        predictions = (rows * solution).entries()
        assert all(ball.rel_accuracy_bits() > 166 for ball in predictions), "the peer fell short"
        return seconds, [mpf(ball.mid()) for ball in predictions]


def ours(problems: list[dict[str, Any]], arithmetic: str, expected: list[mpf]) -> float:
    """The median time over problems of one size; the first is the peer's, and must agree."""
    runs = [cpu_time(kl.solve, problem, arithmetic=arithmetic) for problem in problems]
    solution = runs[0][1]
    assert solution.certified == (arithmetic == "arb")
    with mpmath.workdps(PEER_DIGITS):
        for a, b in zip(solution.predictions, expected, strict=True):
            assert abs(a / b - 1) < 1e-49, "the answers differ"
    return sorted(seconds for seconds, _ in runs)[len(runs) // 2]


def main() -> None:
    for arithmetic in ("arb", "mpmath"):
        kl.solve(augmented(40, *MILD, seed=0), arithmetic=arithmetic)  # imports are not timed
    header(*RACE)
    for eps, lam in (MILD, SEVERE):
        problems = [augmented(150, eps, lam, seed) for seed in range(9)]
        seconds, expected = cpu_time(plain_script, problems[0])
        peer = "a script on `mpmath.lu_solve`"
        for name, some in (("Arb", problems), ("mpmath", problems[:3])):
            work = f"150 points, λ = {lam}, on {name}"
            compare(work, ours(some, name.lower(), expected), peer, seconds)
    # The peer gets about the least precision at which it certifies 50 digits.
    for (eps, lam), digits in ((MILD, 60), (SEVERE, 95)):
        problems = [augmented(600, eps, lam, seed) for seed in range(3)]
        seconds, expected = rigorous_solve(problems[0], digits)
        work, peer = f"600 points, λ = {lam}, on Arb", "`arb_mat.solve` on the ready matrix"
        compare(work, ours(problems, "arb", expected), peer, seconds)


if __name__ == "__main__":
    main()
