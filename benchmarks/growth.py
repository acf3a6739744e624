"""How a solve's time and peak memory grow with the points. Each size runs in a new process.

Sizes may be given as arguments. Peak memory comes from `resource`, which Windows lacks.
"""

import math
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from _harness import augmented, cpu_time

import kernlemma as kl

CASES = (
    ("arb", "1e-2", "1e-4", (376, 750, 1500)),
    ("arb", "1e-10", "1e-20", (376, 750, 1500)),
    ("mpmath", "1e-2", "1e-4", (150, 300, 600)),
)


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def measure(points: int, arithmetic: str, eps: str, lam: str) -> tuple[float, float]:
    kl.solve(augmented(40, eps, lam, seed=0), arithmetic=arithmetic)
    before = peak_megabytes()
    seconds, _ = cpu_time(kl.solve, augmented(points, eps, lam, seed=0), arithmetic=arithmetic)
    return seconds, max(peak_megabytes() - before, 1)


def main(chosen: list[int]) -> None:
    for arithmetic, eps, lam, usual in CASES:
        sizes, costs = chosen or usual, []
        for points in sizes:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                costs.append(process.submit(measure, points, arithmetic, eps, lam).result())
            seconds, megabytes = costs[-1]
            print(f"{points} points, lam = {lam}, on {arithmetic}: ", end="")
            print(f"{seconds:.3g} s, {megabytes:.0f} MB", flush=True)
        if sizes[-1] != sizes[0]:
            pairs = zip(costs[0], costs[-1], strict=True)
            time, memory = (math.log(b / a, sizes[-1] / sizes[0]) for a, b in pairs)
            print(f"  time grows as n^{time:.1f}, memory as n^{memory:.1f}", flush=True)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]])
