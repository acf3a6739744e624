"""Each claim changes its verdict when the repeats measure something else."""

import numpy as np
import pytest
from kernlemma.numerics import section_5

from kernlemma._paper import figure_1, reproduce, table_1, table_2


@pytest.fixture
def measuring(monkeypatch):
    """Replace each repeat by `values(plan, case, estimator, measure)`, give or take 1%."""

    def install(kind, estimators, values):
        def task(plan, case, rng):
            draw = {(e, "round-off"): np.zeros(len(plan.x)) for e in estimators}
            for key in ((e, m) for e in estimators for m in ("MSE", "Lip")):
                draw[key] = values(plan, case, *key) * rng.normal(1, 0.01, len(plan.x))
            return lambda: draw

        monkeypatch.setattr(kind, "task", task)

    monkeypatch.setattr(reproduce, "_performed", lambda tasks, *_: ((t, t()) for t in tasks))
    monkeypatch.setattr(section_5, "run", reproduce.reproduce)
    monkeypatch.setattr(table_1, "load", lambda _: (np.zeros(2000), np.arange(2000) % 10, "none"))
    return install


def test_figure_1(measuring):
    def u_shape(plan, case, estimator, measure):
        """Least at λ = 1e-3 whatever ε is, in both settings, and never below the standard."""
        return 0.5 if estimator == "standard" else 1 + np.log10(np.array(plan.x) / 1e-3) ** 2

    measuring(figure_1.Figure1, ("augmented", "standard"), u_shape)
    assert section_5.figure_1(0).verdict == "refuted"
    assert section_5.best_lambda(0).verdict == "refuted"
    assert section_5.setting_2(0).verdict == "supported"
    assert section_5.setting_2_corrected(0).verdict == "refuted"


def test_table_1(measuring):
    def no_gain(plan, case, estimator, measure):
        """The published standard rows, but twice the error, and for every estimator."""
        gain = 1 if estimator == "standard" else 1.1
        row = np.array(plan.published((case, "standard", measure)))
        return row * gain * (2 if measure == "MSE" else 1)

    measuring(table_1.Table1, ("augmented", "standard", "control"), no_gain)
    assert section_5.table_1(0).verdict == "refuted"
    assert section_5.lipschitz(0).verdict == "supported"
    assert section_5.lipschitz_corrected(0).verdict == "refuted"
    assert section_5.round_off(0).verdict == "supported"
    assert section_5.round_off_corrected(0).verdict == "refuted"


def test_table_2(measuring):
    losses = tuple(table_2.STEP_SCALES)
    measuring(table_2.Table2, losses, lambda plan, *key: np.array(plan.published(key)))
    assert section_5.table_2(0).verdict == "supported"
    measuring(table_2.Table2, losses, lambda plan, *key: 1 / np.array(plan.x))
    assert section_5.table_2_corrected(0).verdict == "refuted"


def test_a_standard_fit_that_overfits_is_noticed(measuring):
    def falling(plan, *key):
        return np.array(plan.x) ** -0.1

    measuring(figure_1.Figure1, ("augmented", "standard"), falling)
    assert section_5.standard_regression(0).verdict == "refuted"


def test_what_we_cannot_repeat_is_not_refuted(measuring):
    measuring(table_2.Table2, tuple(table_2.STEP_SCALES), lambda plan, *key: np.array(plan.x))
    result = section_5.table_2(0)
    assert (result.verdict, result.evidence[0][:14]) == ("inconclusive", "Not reproduced")


def test_our_own_rows_agree():
    assert section_5.rows_agree("0.512", "0.089")
