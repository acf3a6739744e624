"""Seed errors in the true claims, and count the verdicts. Exits with 1 if a target is missed."""

import argparse
import sys
from collections import Counter
from functools import partial

from kernlemma._base.workers import Pool

from .calls import true_claims
from .changes import ERRORS, REWRITING
from .trials import Outcome, outcomes

VERDICTS = ("refuted", "inconclusive", "supported", "proved")
LEAST_CAUGHT = 0.95


def report(found: list[Outcome]) -> bool:
    """Print all that was not plainly right, and then the counts. True if the targets are met."""
    for outcome in sorted(found):
        if outcome.is_wrong or outcome.set_aside or outcome.verdict == "inconclusive":
            trial = outcome.trial
            label = "WRONG" if outcome.is_wrong else "set aside" if outcome.set_aside else "open"
            reason = outcome.set_aside or outcome.evidence
            print(f"{label}: {trial.claim}, {trial.kind}, {trial.what}")
            print(f"    {outcome.verdict}; {reason}")
    wrong = [o for o in found if o.trial.kind != REWRITING and not o.set_aside]
    checks = sorted({outcome.trial.check for outcome in wrong})
    groups = {
        **{kind: [o for o in wrong if o.trial.kind == kind] for kind in ERRORS},
        **{f"in `{check}`": [o for o in wrong if o.trial.check == check] for check in checks},
        "all wrong statements": wrong,
        "rewritings": [o for o in found if o.trial.kind == REWRITING],
        "set aside": [o for o in found if o.set_aside],
    }
    print(f"\n| change | statements | {' | '.join(VERDICTS)} |\n|{'---|' * 6}")
    for name, group in groups.items():
        counts = Counter(outcome.verdict for outcome in group)
        print(f"| {name} | {len(group)} | {' | '.join(str(counts[v]) for v in VERDICTS)} |")
    caught = sum(outcome.verdict == "refuted" for outcome in wrong)
    return caught >= LEAST_CAUGHT * len(wrong) and not any(o.is_wrong for o in found)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m trust", description=__doc__)
    parser.add_argument("ids", nargs="*", help="the claims to change; by default all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--every", action="store_true", help="try every change, not a sample")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    if unknown := set(options.ids) - set(true_claims()):
        parser.error(f"no true claim is called {min(unknown)}")
    ids, found, lost = options.ids or list(true_claims()), [], 0
    task = partial(outcomes, seed=options.seed, every=options.every)
    with Pool(options.jobs) as pool:
        for done, (id, each) in enumerate(pool.each(task, ids), 1):
            print(f"{done}/{len(ids)} {id}", file=sys.stderr)
            if isinstance(each, BaseException):
                print(f"LOST: {id}: {each!r}")
                lost += 1
            else:
                found += each
    return 0 if report(found) and not lost else 1


if __name__ == "__main__":
    sys.exit(main())
