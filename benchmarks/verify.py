"""The whole `kernlemma verify` on two processes, by the clock."""

import subprocess
import sys
import time

from _harness import compare

if __name__ == "__main__":
    start = time.perf_counter()
    command = [sys.executable, "-m", "kernlemma", "verify", "--jobs", "2"]
    subprocess.run(command, check=True, capture_output=True)
    compare("kernlemma verify", time.perf_counter() - start, "its budget", 90, target=1)
