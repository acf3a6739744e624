"""Put random faults into the checker with cosmic-ray, and list those that no test sees.

    pytest --cov=src/kernlemma/_checker --cov-context=test tests/library tests/promises
    python -m trust.mutants --minutes 30 [--write]

It edits the source while it runs, so use a scratch clone.
"""

import argparse
import random
import shlex
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

from cosmic_ray.ast import ast_nodes, get_ast_from_path
from cosmic_ray.mutating import mutate_and_test
from cosmic_ray.plugins import get_operator, operator_names
from cosmic_ray.work_item import MutationSpec
from coverage import CoverageData

from benchmarks.run import write

CHECKER = Path("src/kernlemma/_checker")
MOST_SEARCHES, HANG_SECONDS = 24, 120
# Swaps for a bitwise operator or `is` show nothing, since they raise or change nothing.
IDLE = ("_Bit", "Shift", "_Is", "_Mod", "FloorDiv", "Invert", "Variable", "NoOp", "Decorator")


def sites(path: Path) -> list[list[MutationSpec]]:
    """The mutations of a file, grouped by the place that they change. Budgets are left alone."""
    nodes, found = list(ast_nodes(get_ast_from_path(path))), defaultdict(list)
    lines = path.read_text(encoding="utf-8").splitlines()
    for name in operator_names():
        if not any(part in name for part in IDLE):
            operator = get_operator(name)()
            places = (place for node in nodes for place in operator.mutation_positions(node))
            for occurrence, (start, end) in enumerate(places):
                if not lines[start[0] - 1].lstrip().startswith(("spend(", "_MOST")):
                    found[start].append(MutationSpec(path, name, occurrence, start, end))
    return list(found.values())


def tests_of(mutation: MutationSpec, coverage: CoverageData, draw: random.Random) -> list[str]:
    """Of the tests that run the line, or else its file: all those of rules, and some others."""
    lines = coverage.contexts_by_lineno(str(mutation.module_path.resolve()))
    running = set(lines.get(mutation.start_pos[0], ())) - {""}
    running = running or {context for each in lines.values() for context in each} - {""}
    tests = sorted({context.rpartition("|")[0] for context in running})
    direct = sorted({test.partition("::")[0] for test in tests if "rules.py::" in test})
    others = [test for test in tests if "rules.py::" not in test]
    return [*direct, *draw.sample(others, min(len(others), MOST_SEARCHES))]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m trust.mutants", description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--write", action="store_true", help="put the count in the manual")
    options = parser.parse_args()
    draw, coverage = random.Random(options.seed), CoverageData()
    coverage.read()
    places = [site for path in sorted(CHECKER.glob("*.py")) for site in sites(path)]
    end, outcomes = time.monotonic() + 60 * options.minutes, Counter[str]()
    for site in draw.sample(places, len(places)):
        if time.monotonic() > end:
            break
        mutation = draw.choice(site)
        tests = tests_of(mutation, coverage, draw) or ["tests/library/checker"]
        command = shlex.join([sys.executable, "-B", "-m", "pytest", "-xq", "--tb=no", *tests])
        result = mutate_and_test([mutation], command, HANG_SECONDS)
        outcomes[outcome := result.test_outcome.value] += 1
        if outcome == "survived":
            changed = (line for line in result.diff.splitlines() if line[:2] in ("- ", "+ "))
            print(f"{mutation.module_path}:{mutation.start_pos[0]}", *changed, sep="\n", flush=True)
    tried, survived = outcomes.total(), outcomes["survived"]
    print(
        figures := f"Of {tried} faults, drawn from {len(places):,} places, {survived} survived.\n"
    )
    if options.write:
        write("mutants", figures)


if __name__ == "__main__":
    main()
