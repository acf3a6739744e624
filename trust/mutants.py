"""Put random faults into the solvers and the checks with cosmic-ray, and list those no test sees.

It edits the source while it runs, so use a scratch clone. docs/trust.md has the commands.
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

MOST_TESTS, HANG_SECONDS = 30, 150
# Swaps for a bitwise operator or `is` show nothing, since they raise or change nothing.
IDLE = ("_Bit", "Shift", "_Is", "_Mod", "FloorDiv", "Invert", "Variable", "NoOp", "Decorator")


def sites(path: Path) -> list[list[MutationSpec]]:
    """The mutations of a file, grouped by the place that they change."""
    nodes, found = list(ast_nodes(get_ast_from_path(path))), defaultdict(list)
    for name in operator_names():
        if not any(part in name for part in IDLE):
            operator = get_operator(name)()
            places = (place for node in nodes for place in operator.mutation_positions(node))
            for occurrence, (start, end) in enumerate(places):
                found[start].append(MutationSpec(path, name, occurrence, start, end))
    return list(found.values())


def tests_of(mutation: MutationSpec, coverage: CoverageData, draw: random.Random) -> list[str]:
    """Some tests that run the line, or else its file; then all those of its check.

    Coverage does not see the worker processes, in which the symbolic checks do their work.
    """
    lines = coverage.contexts_by_lineno(str(mutation.module_path.resolve()))
    running = set(lines.get(mutation.start_pos[0], ())) - {""}
    running = running or {context for each in lines.values() for context in each} - {""}
    tests = sorted({context.rpartition("|")[0] for context in running})
    folders = Path("tests/library").glob(f"{mutation.module_path.parts[3]}*/")
    return [*draw.sample(tests, min(len(tests), MOST_TESTS)), *map(str, folders)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    draw, coverage = random.Random(options.seed), CoverageData()
    coverage.read()
    files = sorted(path for folder in options.folders for path in folder.rglob("*.py"))
    places = [site for path in files for site in sites(path)]
    end, outcomes = time.monotonic() + 60 * options.minutes, Counter[str]()
    for site in draw.sample(places, len(places)):
        if time.monotonic() > end:
            break
        mutation = draw.choice(site)
        tests = tests_of(mutation, coverage, draw) or ["tests"]
        command = shlex.join([sys.executable, "-m", "pytest", "-xq", "--tb=no", *tests])
        result = mutate_and_test([mutation], command, HANG_SECONDS)
        outcome = "hung" if result.output == "timeout" else result.test_outcome.value
        outcomes[outcome] += 1
        print(f"{outcome} {mutation.module_path}:{mutation.start_pos[0]}", flush=True)
        if outcome == "survived":
            print(
                *(line for line in result.diff.splitlines() if line[:2] in ("- ", "+ ")), sep="\n"
            )
    print(f"{outcomes.total()} of {len(places)} places: {dict(outcomes)}")


if __name__ == "__main__":
    main()
