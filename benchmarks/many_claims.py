"""`kernlemma verify` on 1,000 small claims against 100: processor time, and the peak of memory."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

CLAIMS = """
import kernlemma as kl

for k in range(2, {count} + 2):
    square = f"(x + {{k}})^2 = x^2 + {{2 * k}}*x + {{k * k}}"
    kl.claim(f"square-{{k}}")(lambda square=square: kl.identity(square))
"""


def cost(count: int) -> tuple[float, int]:
    """The seconds of all the processes together, and the memory of the largest."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as report:
        Path(folder, "claims.py").write_text(CLAIMS.format(count=count), encoding="utf-8")
        command = [sys.executable, "-m", "kernlemma", "verify", "claims.py", "--jobs=1", "--json"]
        process = subprocess.Popen(command, cwd=folder, stdout=report, stderr=subprocess.DEVNULL)
        _, _, usage = os.wait4(process.pid, 0)
        report.seek(0)
        verdicts = [claim["verdict"] for claim in json.load(report)["claims"]]
    if verdicts != ["proved"] * count:
        sys.exit(f"only {verdicts.count('proved')} of {count} claims were proved")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


if __name__ == "__main__":
    (few, small), (many, large) = cost(100), cost(1000)
    print(
        f"1,000 claims: {many:.3g} s; 100 claims: {few:.3g} s; "
        f"{many / few:.1f}x the time, in {large / small:.2f}x the memory"
    )
