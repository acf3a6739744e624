"""`kernlemma verify` on 1,000 small claims against 100: processor time, and the peak of memory."""

import json
import sys
import tempfile
from pathlib import Path

from _harness import Cost, header, process, row

CLAIMS = """
import kernlemma as kl

for k in range(2, {count} + 2):
    square = f"(x + {{k}})^2 = x^2 + {{2 * k}}*x + {{k * k}}"
    kl.claim(f"square-{{k}}")(lambda square=square: kl.check(square))
"""


def cost(count: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "claims.py")).write_text(CLAIMS.format(count=count), encoding="utf-8")
        found = process("-m", "kernlemma", "verify", str(path), "--jobs=1", "--json")
    verdicts = [claim["verdict"] for claim in json.loads(found.output)["claims"]]
    if verdicts != ["proved"] * count:
        sys.exit(f"only {verdicts.count('proved')} of {count} claims were proved")
    return found


if __name__ == "__main__":
    header("small claims in one `verify`", "seconds", "MB of the largest process")
    for count in (100, 1000):
        seconds, megabytes, _ = cost(count)
        row(f"{count:,}", f"{seconds:.2g}", f"{megabytes:.0f}")
