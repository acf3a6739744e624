"""The paper's whole ledger on two processes, and the replay of its certificates, by the clock."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from _harness import header, row


def timed(*arguments: str) -> tuple[float, bytes]:
    start = time.perf_counter()
    command = [sys.executable, "-m", "kernlemma", *arguments]
    finished = subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start, finished.stdout


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        verifying, saved = timed("verify", "--jobs", "2", "--json")
        (result := Path(folder, "ledger.json")).write_bytes(saved)
        replaying, _ = timed("recheck", str(result))
    header("command", "seconds by the clock")
    row("`kernlemma verify --jobs 2`", f"{verifying:.3g}")
    row("`kernlemma recheck` on its result", f"{replaying:.3g}")
