"""How a solve's time and peak memory grow with the points. Each size runs in a new process.

Sizes may be given as arguments. Peak memory comes from `resource`, which Windows lacks.
"""

import math
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from _harness import RSS_PER_MEGABYTE, augmented, cpu_time, header, row

import kernlemma as kl

CASES = (
    ("arb", "1e-2", "1e-4", (376, 750, 1500)),
    ("arb", "1e-10", "1e-20", (376, 750, 1500)),
    ("mpmath", "1e-2", "1e-4", (100, 200, 400)),
)


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / RSS_PER_MEGABYTE


def measure(points: int, arithmetic: str, eps: str, lam: str) -> tuple[float, float]:
    kl.solve(augmented(40, eps, lam, seed=0), arithmetic=arithmetic)
    before = peak_megabytes()
    seconds, _ = cpu_time(kl.solve, augmented(points, eps, lam, seed=0), arithmetic=arithmetic)
    return seconds, max(peak_megabytes() - before, 1)


def main(chosen: list[int]) -> None:
    header("", "points", "seconds", "MB", "time grows as", "memory grows as")
    for arithmetic, eps, lam, usual in CASES:
        sizes, costs = chosen or usual, []
        for points in sizes:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                costs.append(process.submit(measure, points, arithmetic, eps, lam).result())
        (seconds, megabytes), factor = zip(*costs, strict=True), sizes[-1] / sizes[0]
        row(
            f"{arithmetic}, λ = {lam}",
            ", ".join(map(str, sizes)),
            ", ".join(f"{value:.2g}" for value in seconds),
            ", ".join(f"{value:.0f}" for value in megabytes),
            *(
                f"$n^{{{math.log(cost[-1] / cost[0], factor):.1f}}}$" if factor != 1 else ""
                for cost in (seconds, megabytes)
            ),
        )


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]])
