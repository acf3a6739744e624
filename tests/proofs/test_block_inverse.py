from kernlemma.proofs import block_inverse as blocks


def test_22_needs_its_minus_sign(monkeypatch):
    monkeypatch.setattr(blocks, "Q", blocks.Q.replace("I - ", "I + "))
    assert blocks.equation_22().verdict == "refuted"


def test_23_needs_its_minus_sign():
    assert blocks.inverts_the_blocks("inv(S)*U*inv(C)").verdict == "refuted"
