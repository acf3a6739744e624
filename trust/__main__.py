"""Put statements of known truth to `kernlemma check`, and count the outcomes.

Exits with 1 if a verdict is wrong, or a certificate does not replay.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.run import write
from kernlemma._ledger.recheck import recheck

FOLDER = Path(__file__).with_name("statements")
# By the truth of a statement and its verdict. Any other pair is undecided.
OUTCOMES = {
    ("true", "proved"): "proved",
    ("true", "supported"): "supported",
    ("true", "refuted"): "wrong",
    ("false", "refuted"): "refuted",
    ("false", "supported"): "missed",
    ("false", "proved"): "wrong",
}
COLUMNS = ("true", "proved", "supported", "false", "refuted", "missed", "undecided", "wrong")
_one_replay = threading.Lock()  # Arb's precision belongs to the process.


class Trial(NamedTuple):
    truth: str
    outcome: str
    seconds: float
    trusts: bool


def tried(case: dict[str, Any]) -> Trial:
    start = time.perf_counter()
    command = [sys.executable, "-m", "kernlemma", *case["args"], "--json"]
    finished = subprocess.run(command, capture_output=True, encoding="utf-8")
    seconds, result = time.perf_counter() - start, json.loads(finished.stdout or "{}")
    outcome = OUTCOMES.get((case["truth"], result.get("verdict")), "undecided")
    if "internal error" in finished.stderr or (result and not replays(finished.stdout)):
        outcome = "wrong"
    if outcome not in ("proved", "refuted"):
        print(f"{outcome}: {case['id']} is {case['truth']} {finished.stderr}".strip(), flush=True)
    return Trial(case["truth"], outcome, seconds, bool(result.get("trusts")))


def replays(result: str) -> bool:
    with tempfile.TemporaryDirectory() as folder, _one_replay:
        (path := Path(folder, "result.json")).write_text(result, encoding="utf-8")
        found = recheck(path)
    return not (found.failed or found.uncertified)


def table(parts: dict[str, list[Trial]]) -> str:
    every = [trial for trials in parts.values() for trial in trials]
    lines = [f"| part | {' | '.join(COLUMNS)} | median seconds |", "|---" * 10 + "|"]
    for name, trials in (parts | {"**all**": every}).items():
        counts = Counter(word for trial in trials for word in trial[:2])
        median = statistics.median(trial.seconds for trial in trials)
        lines.append(f"| {name} | {' | '.join(str(counts[c]) for c in COLUMNS)} | {median:.1f} |")
    plain = [not trial.trusts for trial in every if trial.outcome == "proved"]
    return "\n".join([*lines, f"\n{sum(plain)} of the {len(plain)} proofs trust no procedure.\n"])


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m trust", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(FOLDER.glob("*.json")))
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--write", action="store_true", help="put the table in the manual")
    options = parser.parse_args(arguments)
    with ThreadPoolExecutor(options.jobs) as pool:
        running = {
            file.stem: pool.map(tried, json.loads(file.read_text(encoding="utf-8")))
            for file in options.files
        }
        parts = {name: list(trials) for name, trials in running.items()}
    print(figures := table(parts))
    if options.write:
        write("statements", figures)
    return any(trial.outcome == "wrong" for trials in parts.values() for trial in trials)


if __name__ == "__main__":
    sys.exit(main())
