"""`kernlemma --help` beside importing SymPy."""

import subprocess
import sys
import time

from _harness import compare


def quickest(*arguments: str) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


if __name__ == "__main__":
    ours, theirs = quickest("-m", "kernlemma", "--help"), quickest("-c", "import sympy")
    compare("kernlemma --help", ours, "import sympy", theirs, target=1)
