import pickle
from fractions import Fraction

import pytest

import kernlemma as kl

PROVED = kl.Result(verdict="proved", basis="exact", evidence="by algebra", closed_form="x")
SUPPORTED = kl.Result(verdict="supported", basis="measured", evidence="on ten cases")
OPEN = kl.Result(verdict="inconclusive", evidence="too close")
REFUTED = kl.Result(verdict="refuted", basis="exact", witness={"x": "1"})
ROUGHLY_REFUTED = kl.Result(verdict="refuted", basis="measured", witness={"x": "2"})


@pytest.mark.parametrize(
    ("parts", "each", "one"),
    [
        ((PROVED, PROVED), ("proved", "exact"), ("proved", "exact")),
        ((PROVED, SUPPORTED), ("supported", "measured"), ("proved", "exact")),
        ((SUPPORTED, OPEN), ("inconclusive", None), ("supported", "measured")),
        ((OPEN, REFUTED), ("refuted", "exact"), ("inconclusive", None)),
        ((SUPPORTED, REFUTED), ("refuted", "exact"), ("supported", "measured")),
        ((ROUGHLY_REFUTED, REFUTED), ("refuted", "exact"), ("refuted", "measured")),
    ],
)
def test_all_of_is_its_weakest_part_and_any_of_its_strongest(parts, each, one):
    for ordered in (parts, parts[::-1]):
        named = dict(zip("ab", ordered, strict=True))
        assert (kl.all_of(named).verdict, kl.all_of(named).basis) == each
        assert (kl.any_of(named).verdict, kl.any_of(named).basis) == one


def test_witnesses_name_their_cases():
    assert kl.any_of({"a": REFUTED, "b": ROUGHLY_REFUTED}).witness == {"a: x": "1", "b: x": "2"}
    nested = kl.all_of({"outer": kl.all_of({"good": PROVED, "inner": REFUTED})})
    assert nested.witness == {"case": "outer: inner", "x": "1"}
    assert kl.any_of({"a": REFUTED, "b": PROVED}).witness is None


@pytest.mark.parametrize("parts", [{}, [PROVED], {"a": True}])
def test_parts_must_be_named_results(parts):
    with pytest.raises(kl.InputError):
        kl.all_of(parts)


def test_a_result_keeps_plain_data_only():
    from flint import arb

    plot = kl.Plot("t", "x", "y", (kl.Curve("c", [arb(1)], [Fraction(1, 2)]),))
    result = kl.Result(verdict="refuted", witness={"x": arb(2)}, evidence="one line", plots=[plot])
    assert pickle.loads(pickle.dumps(result)) == result
    assert result.evidence == ("one line",)
    assert result.plots[0].curves[0].y == (0.5,)


@pytest.mark.parametrize(
    "fields",
    [
        {"verdict": "true"},
        {"verdict": "refuted"},
        {"verdict": "refuted", "witness": "x = 1"},
        {"verdict": "proved", "basis": "obvious"},
        {"verdict": "proved", "steps": ["expand"]},
    ],
)
def test_a_malformed_result_is_refused(fields):
    with pytest.raises(kl.InputError):
        kl.Result(**fields)


def test_a_result_shows_itself_at_the_prompt_and_in_a_notebook():
    table = kl.Table("Orders", ("α", "order"), [(1, 2)])
    result = kl.Result(verdict="refuted", basis="exact", witness={"x": "<b>"}, tables=[table])
    assert repr(result).splitlines()[:2] == ["verdict      refuted (exact)", "witness      x = <b>"]
    html = result._repr_html_()
    assert "x = &lt;b&gt;" in html
    assert "<td>1</td><td>2</td>" in html


def test_a_solution_shows_all_its_digits():
    problem = kl.Problem(kernel="linear()", x=[1, 2], y=[1, 2], at=[1], digits=25)
    solution = kl.solve(problem, estimator="ridge", lam="1/2")
    assert "0.8" + "3" * 24 in repr(solution)
    assert "0.8" + "3" * 24 in solution._repr_html_()
