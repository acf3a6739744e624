import pytest
from kernlemma.proofs import ridge


def test_a_wrong_step_refutes_the_argument():
    wrong = {"the end": ("A^T*r = -lam*x_hat", "x̂'s normal equations")}
    result = ridge.argument("the end", ridge.RIDGE, wrong)
    assert (result.verdict, result.witness["case"]) == ("refuted", "the end")


def test_a_step_cannot_assume_what_is_neither_given_nor_shown():
    with pytest.raises(KeyError, match="P keeps"):
        ridge.argument("x̂'s residual", ridge.RIDGE, {})
