from kernlemma.proofs import block_inverse as blocks
from kernlemma.proofs.block_inverse import C1, C1t, E, Et, R, W, Z, x1


def test_matrices_do_not_commute():
    assert blocks.same_for_all_matrices(W * Z, Z * W).verdict == "refuted"
    assert blocks.same_for_all_matrices((W + Z) ** 2, W**2 + 2 * W * Z + Z**2).verdict == "refuted"


def test_22_needs_its_minus_sign():
    wrong = (1 + Et * W**-1 * E) * C1t * Z * x1
    assert blocks.solves_normal_equations(wrong).verdict == "refuted"


def test_23_needs_its_minus_sign():
    (a, b), second_row = blocks.PRINTED_INVERSE
    assert blocks.inverts_the_blocks([[a, -b], second_row]).verdict == "refuted"


def test_24_needs_the_root_on_the_right():
    assert blocks.factors_through(R * C1, C1t * R).verdict == "refuted"
