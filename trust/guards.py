"""Switch off each `need` of the checker in turn, and list those that no test then misses.

    python -m trust.guards [--write] [--only MODULE,...] [TESTS ...]

The tests run once, to see where each guard rejects a step. Then the quickest of those tests run
again without that guard. No file is edited.
"""

import argparse
import ast
import io
import sys
from collections import defaultdict
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import pytest

from benchmarks.run import write
from kernlemma._checker import goal

Site = tuple[str, int]  # a file and a line
MOST_TESTS = 12
CHECKER = Path(goal.__file__).parent


class Watch:
    """A pytest plugin, whose `need` stands in for the checker's."""

    def __init__(self) -> None:
        self.off: Site | None = None
        self.fired: set[Site] = set()
        self.tests: dict[Site, dict[str, float]] = defaultdict(dict)

    def need(self, condition: object, complaint: str) -> None:
        if not condition:
            caller = sys._getframe(1)
            self.fired.add(site := (caller.f_code.co_filename, caller.f_lineno))
            if site != self.off:
                raise goal.Rejected(complaint)

    def pytest_runtest_logreport(self, report: Any) -> None:
        for site in self.fired if report.passed and not self.off else ():
            self.tests[site][report.nodeid] = report.duration
        self.fired.clear()

    def run(self, *arguments: str) -> bool:
        with redirect_stdout(io.StringIO()):
            return (
                pytest.main(["-q", "--tb=no", *arguments], [self]) != pytest.ExitCode.TESTS_FAILED
            )


def sites(path: Path) -> list[Site]:
    calls = (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call))
    return sorted((str(path), c.lineno) for c in calls if getattr(c.func, "id", "") == "need")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m trust.guards", description=__doc__)
    parser.add_argument(
        "tests", nargs="*", default=sorted(map(str, Path("tests").rglob("*rules.py")))
    )
    parser.add_argument("--only", help="the modules of the checker whose guards are tried")
    parser.add_argument("--write", action="store_true", help="put the count in the manual")
    options = parser.parse_args()
    files = [
        f for f in sorted(CHECKER.glob("*.py")) if f.stem in (options.only or f.stem).split(",")
    ]
    watch, original = Watch(), goal.need
    for module in list(sys.modules.values()):
        if vars(module).get("need") is original:
            vars(module)["need"] = watch.need
    if not watch.run(*options.tests):
        sys.exit("the tests fail as they are")
    guards, survivors = [site for file in files for site in sites(file)], 0
    for watch.off in guards:
        durations = watch.tests[watch.off]
        quickest = sorted(durations, key=durations.__getitem__)[:MOST_TESTS]
        if not quickest or watch.run("-x", *quickest):
            survivors += 1
            file, line = watch.off
            source = Path(file).read_text(encoding="utf-8").splitlines()[line - 1].strip()
            print(f"{Path(file).name}:{line}: {source}", flush=True)
    print(
        figures := f"A test fails without {len(guards) - survivors} of the {len(guards)} guards.\n"
    )
    if options.write:
        write("guards", figures)
    return bool(survivors)


if __name__ == "__main__":
    sys.exit(main())
