"""Simulated tables of known order: how often `order_interval` holds it, and each verdict's count.

Each table is judged against its true order, and against one that is too high by 1/2.

    python benchmarks/rate_tables.py [TABLES OF EACH KIND] [SEED]
"""

import sys
from collections import Counter
from collections.abc import Callable

import numpy as np

import kernlemma as kl

Random = np.random.Generator
Runs = tuple[np.ndarray, np.ndarray]


def steps(rng: Random, replicates: int = 1) -> np.ndarray:
    return np.repeat(0.5 * rng.uniform(1.6, 3) ** -np.arange(rng.integers(5, 13)), replicates)


def smooth(rng: Random, p: float) -> Runs:
    h = steps(rng)
    return h, h**p * (1 + rng.uniform(-1, 3) * h + rng.uniform(-1, 3) * h**2)


def late_start(rng: Random, p: float) -> Runs:
    h = steps(rng)
    return h, h**p * (1 + 10 ** rng.uniform(0, 2) * h ** rng.uniform(0.5, 2))


def saturated(rng: Random, p: float) -> Runs:
    h = steps(rng)
    return h, np.tanh((h / h[rng.integers(0, 3)]) ** p)


def round_off(rng: Random, p: float) -> Runs:
    h = np.geomspace(0.5, 10 ** (-rng.uniform(17, 24) / p), rng.integers(12, 30))
    return h, abs(h**p * (1 + h) + 10 ** rng.uniform(-16, -13) * rng.normal(size=h.size))


def single_noisy_runs(rng: Random, p: float) -> Runs:
    h = steps(rng)
    return h, h**p * (1 + h) * rng.lognormal(0, rng.uniform(0.02, 0.4), h.size)


def monte_carlo(rng: Random, p: float) -> Runs:
    h = steps(rng, rng.integers(3, 40))
    return h, h**p * rng.normal(size=h.size)


def heavy_tails(rng: Random, p: float) -> Runs:
    h = steps(rng, rng.integers(3, 40))
    return h, h**p * (1 + rng.uniform(0, 3) * h) * rng.standard_t(2.5, h.size)


def running_mean(rng: Random, p: float) -> Runs:
    n = np.unique(np.geomspace(10, 100_000, rng.integers(10, 80)).astype(int))
    return 1 / n, np.cumsum(rng.normal(size=n[-1]))[n - 1] * n ** (-0.5 - p)


KINDS = [smooth, late_start, saturated, round_off]
KINDS += [single_noisy_runs, monte_carlo, heavy_tails, running_mean]


def tally(kind: Callable[[Random, float], Runs], count: int, rng: Random) -> Counter[str]:
    counts: Counter[str] = Counter()
    for halves in rng.integers(1, 9, count):
        h, error = kind(rng, halves / 2)
        true, false = (
            kl.rate({"h": h, "error": error}, bound=f"h^({k}/2)") for k in (halves, halves + 1)
        )
        counts.update([f"true, {true.verdict}", f"false, {false.verdict}"])
        if true.order_interval:
            low, high = true.order_interval
            counts.update(["intervals", "held" if low <= halves / 2 <= high else "missed"])
    return counts


if __name__ == "__main__":
    count, seed = map(int, [*sys.argv[1:], *["100", "0"][len(sys.argv) - 1 :]])
    rng = np.random.default_rng(seed)
    print("| tables | interval holds the order | true bound: supported, refuted ", end="")
    print("| false bound: refuted, supported |\n|---|---|---|---|")
    for kind in KINDS:
        n = tally(kind, count, rng)
        print(
            f"| {kind.__name__.replace('_', ' ')} | {n['held']} of {n['intervals']} "
            f"| {n['true, supported']}, {n['true, refuted']} "
            f"| {n['false, refuted']}, {n['false, supported']} |",
            flush=True,
        )
