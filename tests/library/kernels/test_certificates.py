"""A kernel's certificate stands for its own statement, and for no false one."""

import json
from functools import cache

import pytest
import sympy as sp

import kernlemma as kl
from kernlemma._measure.kernel.replay import replay
from kernlemma._rkhs.limits import from_above


@cache
def certificate(formula, dim):
    return json.loads(json.dumps(kl.kernel(formula, dim=dim, time_limit=120).certificate))


# In each pair the first is a kernel, and the second is not.
NEIGHBOURS = [
    (("max(0, 1 - dist(x, z))", 1), ("max(0, 1 - dist(x, z))", 2)),
    (("exp(-dist(x, z)^1.5)", 2), ("exp(-dist(x, z)^2.5)", 2)),
    (("gaussian() + linear()", 1), ("gaussian() - linear()", 1)),
    (("sin(dist(x, z))/dist(x, z)", 3), ("sin(dist(x, z))/dist(x, z)", 4)),
    (("exp(x + z)", 1), ("exp(x - z)", 1)),
]


@pytest.mark.parametrize(("true", "false"), NEIGHBOURS)
def test_a_proof_does_not_carry_over_to_a_neighbour(true, false):
    proved, refuted = certificate(*true), certificate(*false)
    assert (proved["verdict"], refuted["verdict"]) == ("proved", "refuted")
    assert proved["statement"] == f"is_kernel({true[0]}, {true[1]})"
    for own, other in ((proved, refuted), (refuted, proved)):
        replay(own)
        for key in ("statement", "verdict", "proof"):
            with pytest.raises(ValueError, match=r"\w"):
                replay(own | {key: other[key]})


def test_a_negative_form_trusts_no_rule_unless_the_diagonal_is_a_limit():
    assert replay(certificate("exp(-dist(x, z)^2.5)", 2)) == ()
    assert replay(certificate("sin(dist(x, z))/dist(x, z)", 4)) == ("kernel-rules",)


@pytest.mark.parametrize(
    ("formula", "proof"),
    [
        ("min(sqrt(x)^2, sqrt(z)^2)", {"points": [["-1"]], "weights": ["1"]}),
        ("x*z", {"points": [["1"], ["2"]], "weights": ["2", "-1"]}),
        ("x*z", {"points": [["1"], ["2"]], "weights": ["1"]}),
        ("x*z", {"points": [["1"]], "weights": ["sqrt(-1)"]}),
        ("x*z", {"points": [], "weights": []}),
        ("x*z", {"rule": "asymmetry", "points": [["1"], ["2"]]}),
        ("max(0, 1 - dist(x, z))", {"points": [["0", "1"]], "weights": ["1"]}),
        ("max(0, 1 - dist(x, z))", {"rule": "oscillating-transform"}),
        ("max(0, 1 - dist(x, z))", {"rule": "negative-transform", "frequency": "7"}),
        ("gaussian()", {"rule": "negative-transform", "frequency": "0"}),
        ("exp(-abs(tanh(x) - tanh(z))) - 1/3", {"rule": "negative-transform", "frequency": "0"}),
        ("gaussian()", {"points": 3}),
    ],
)
def test_a_forged_refutation_fails(formula, proof):
    forged = {"verdict": "refuted", "statement": f"is_kernel({formula}, 1)"}
    with pytest.raises(ValueError, match=r"\w"):
        replay(forged | {"proof": {"rule": "negative-form"} | proof})


@pytest.mark.parametrize(
    "proof",
    [{"rule": "construction"}, {"rule": "closure/sum", "from": []}, {"rule": "constant/sign"}],
)
def test_a_forged_proof_fails(proof):
    forged = {"verdict": "proved", "statement": "is_kernel(gaussian() - linear(), 1)"}
    with pytest.raises(ValueError, match="does not go through"):
        replay(forged | {"proof": proof | {"example": ["0"]}})


r = sp.Symbol("r", positive=True)


@pytest.mark.parametrize(
    ("tree", "limit"),
    [
        ((sp.sin(r) - r * sp.cos(r)) / r**3, sp.Rational(1, 3)),
        ((1 - sp.exp(-(r ** sp.Rational(3, 2)))) / r ** sp.Rational(3, 2), 1),
        (sp.Min(1, 1 / r) + sp.exp(-1 / r), 1),
        (sp.log(r), -sp.oo),
        (sp.sin(1 / r), None),
        (r ** (1 / sp.log(2 * r)), None),
        ((1 + r) ** (1 / r), None),
        (sp.sign(sp.sin(r)), None),
        (sp.floor(1 - r), None),
        (sp.sin(r) / (r + (sp.sin(1) ** 2 + sp.cos(1) ** 2 - 1)), None),
    ],
)
def test_a_limit_is_right_or_is_not_given(tree, limit):
    assert from_above(tree, r) == limit
