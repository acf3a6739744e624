"""What the benchmarks share: problems, timing and the printed table. Windows lacks `wait4`."""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

RSS_PER_MEGABYTE = 1e6 if sys.platform == "darwin" else 1e6 / 1024
RACE = ("work", "seconds", "peer", "its seconds", "times faster")


class Cost(NamedTuple):
    seconds: float  # of the processor, with those of the children
    megabytes: float
    output: bytes


def process(*arguments: str) -> Cost:
    """Run Python to its end."""
    with tempfile.TemporaryFile() as output:
        command = [sys.executable, *arguments]
        child = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"{' '.join(command)} failed")
        output.seek(0)
        seconds = usage.ru_utime + usage.ru_stime
        return Cost(seconds, usage.ru_maxrss / RSS_PER_MEGABYTE, output.read())


def cpu_time(function: Callable[..., Any], *args: Any, **options: Any) -> tuple[float, Any]:
    start = time.process_time()
    value = function(*args, **options)
    return time.process_time() - start, value


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def header(*names: str) -> None:
    row(*names)
    print("|---" * len(names) + "|")


def compare(work: str, ours: float, peer: str, theirs: float) -> None:
    """A row under the header `RACE`."""
    ratio = theirs / ours
    row(work, f"{ours:.3g}", peer, f"{theirs:.3g}", f"{ratio:.{int(ratio < 10)}f}")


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
