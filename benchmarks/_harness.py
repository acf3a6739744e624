"""What the benchmarks share: problems, timing and the printed line."""

import random
import time
from collections.abc import Callable
from fractions import Fraction
from typing import Any


def cpu_time(function: Callable[..., Any], *args: Any, **options: Any) -> tuple[float, Any]:
    start = time.process_time()
    value = function(*args, **options)
    return time.process_time() - start, value


def compare(work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> None:
    ratio = theirs / ours
    aim = "" if target is None else f" (target {target:g}x{', MISSED' * (ratio < target)})"
    print(f"{work}: {ours:.3g} s; {peer}: {theirs:.3g} s; {ratio:.1f}x{aim}", flush=True)


def augmented(points: int, eps: str, lam: str, seed: int) -> dict[str, Any]:
    """Samples on [0, 10], each moved by ±ε. A new seed for each run keeps caches from helping."""
    draw = random.Random(f"{points} {eps} {lam} {seed}")
    samples = points // 2
    return {
        "kernel": "gaussian(gamma=1)",
        "x": [Fraction(k, 1000) for k in draw.sample(range(10_000), samples)],
        "y": [Fraction(draw.randrange(-1000, 1000), 1000) for _ in range(samples)],
        "estimator": "augmented",
        "eps": Fraction(eps),
        "lam": Fraction(lam),
        "at": [2, 7],
        "digits": 50,
    }
