"""The exact checks on Proof 7.4 can come out the other way."""

from kernlemma.proofs import theorem_2_steps as steps
from sympy import Matrix


def test_the_witness_is_the_function_x():
    assert steps.limit() == Matrix([1, 0])


def test_a_loss_with_one_worst_attack_is_differentiable():
    assert (
        steps.is_differentiable(lambda delta: steps.attacked(delta + steps.eps)).verdict == "proved"
    )


def test_the_averaged_equation_fails_at_another_function(monkeypatch):
    monkeypatch.setattr(steps, "limit", lambda: Matrix([2, 1]) / 3)
    assert steps.difference().verdict == "refuted"
