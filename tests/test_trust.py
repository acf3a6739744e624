"""A quick sample of `python -m trust`, with a claim for each check."""

import pytest

import kernlemma as kl
from trust.__main__ import report
from trust.changes import REWRITING
from trust.trials import outcomes

SAMPLE = [
    "equation-23",
    "theorem-3/mse-g0/corrected",
    "textbook/push-through",
    "textbook/young",
    "textbook/noise",
    "noisy-difference",
    "textbook/gaussian",
    "textbook/uniform",
    "resolvent",
]


@pytest.mark.parametrize("id", SAMPLE)
def test_errors_are_refuted_and_rewritings_are_not(id):
    found = outcomes(id, seed=0)
    errors = [o for o in found if o.trial.kind != REWRITING and not o.set_aside]
    assert {outcome.verdict for outcome in errors} == {"refuted"}
    assert {o.verdict for o in found if o.trial.kind == REWRITING} <= {"proved", "supported"}


@pytest.mark.parametrize("verdict", ["proved", "refuted", "inconclusive"])
def test_a_check_with_one_answer_misses_the_targets(verdict, monkeypatch):
    fixed = kl.Result(
        verdict=verdict,
        basis=None if verdict == "inconclusive" else "exact",
        evidence=("Always.",),
        witness={"x": "0"} if verdict == "refuted" else None,
    )
    monkeypatch.setattr(kl, "identity", lambda *_, **__: fixed)
    assert not report(outcomes("textbook/means", seed=0))
