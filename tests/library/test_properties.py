import subprocess
import sys
from fractions import Fraction
from importlib import import_module
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import assume
from hypothesis import strategies as st
from sympy import Matrix, Rational, eye

import kernlemma as kl
from kernlemma._base.settings import Settings, using
from kernlemma.matrices import arguments, loewner, norm, positive_semidefinite, scales, sizes

SEMIDEFINITE = positive_semidefinite(sizes(1, 2))


def resolvent(constant, power):
    def bound(A, B, lam):
        shift = lam * eye(A.rows)
        return norm((A + shift).inv() - (B + shift).inv()) <= constant * norm(A - B) / lam**power

    return bound


def fuzz(bound, **options):
    return kl.for_all(bound, A=SEMIDEFINITE, B=SEMIDEFINITE, lam=scales("1e-6"), **options)


def test_a_true_bound_is_supported_with_its_worst_ratio():
    result = fuzz(resolvent(2, 2), examples=60)
    assert (result.verdict, result.basis) == ("supported", "enclosure")
    assert 0.49 < float(result.tables[0].rows[0][1]) <= 0.5


@pytest.mark.parametrize("seed", [1, *(pytest.param(k, marks=pytest.mark.slow) for k in (0, 2))])
@pytest.mark.parametrize("bound", [resolvent(Rational(99, 100), 2), resolvent(1, 1)])
def test_a_wrong_bound_has_a_witness_that_replays(bound, seed):
    with using(Settings(seed=seed)):
        result = fuzz(bound)
    assert result.verdict == "refuted"
    assert not bound(**arguments(kl.all_of({"part": result}).witness))


def test_squaring_is_not_monotone():
    result = kl.for_all(lambda A, B: loewner(A**2, (A + B) ** 2), A=SEMIDEFINITE, B=SEMIDEFINITE)
    assert (result.verdict, result.basis) == ("refuted", "exact")
    assert arguments(result.witness, "A")["A"].shape == (2, 2)


def test_one_of_several_bounds_fails_by_name():
    result = kl.for_all(lambda k: {"lower": k >= 0, "upper": k < 10}, k=st.integers(0, 100))
    assert result.evidence == ("Upper fails at k = 10.",)


def test_the_seed_and_thoroughness_come_from_the_settings():
    def drawn(**settings):
        seen = []
        with using(Settings(**settings)):
            kl.for_all(lambda k: seen.append(k) is None, k=st.integers(), examples=20)
        return seen

    assert drawn(seed=1) == drawn(seed=1) != drawn(seed=2)
    assert len(drawn(thorough=True)) == 10 * len(drawn())


def undecided_at_zero(k):
    if k == 0:
        raise kl.Inconclusive("too close")
    return k < 50


def test_what_is_undecided_is_no_pass():
    calls = count()
    for property in (undecided_at_zero, lambda k: assume(False), lambda k: next(calls) != 3):
        assert kl.for_all(property, k=st.integers(0, 9), examples=10).verdict == "inconclusive"
    assert kl.for_all(lambda k: True, k=st.nothing()).verdict == "inconclusive"
    unsure = kl.Result(verdict="inconclusive")
    assert kl.for_all(lambda k: unsure, k=st.booleans()).verdict == "inconclusive"


def test_an_undecided_case_hides_no_counterexample():
    assert kl.for_all(undecided_at_zero, k=st.integers(0, 99)).witness == {"k": "50"}


def test_a_crash_is_no_counterexample():
    with pytest.raises(ZeroDivisionError):
        kl.for_all(lambda k: 1 / k > 0, k=st.integers(0, 3))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: kl.for_all(lambda k: None, k=st.booleans()), "not None"),
        (lambda: kl.for_all(lambda k: {}, k=st.booleans()), "not a dict"),
        (lambda: kl.for_all(lambda k: norm([k]), k=st.integers()), "not a Real"),
        (lambda: kl.for_all(lambda: True), "needs a strategy"),
        (lambda: kl.for_all(lambda k: True, k=[1, 2]), "k needs a Hypothesis strategy"),
        (lambda: kl.for_all(lambda k: True, j=st.booleans()), "do not fit"),
        (lambda: kl.for_all(lambda k: True, st.booleans()), "dictionary"),
        (lambda: kl.for_all(lambda k: True, st.just({"k": 1}), k=st.just(2)), "same argument"),
        (lambda: kl.for_all(lambda k: True, k=st.integers(2, 1)), "max_value"),
        (lambda: kl.for_all(lambda k: True, k=st.booleans(), examples=0), "examples"),
        (lambda: arguments(None), "no witness"),
        (lambda: arguments({"A": "Matrix([['1 + 1']])"}), "no matrix"),
        (lambda: arguments({"A": "print(1)"}), "no matrix"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(kl.InputError, match=cause):
        call()


@pytest.mark.parametrize(
    "value", [Matrix([[1, Rational(-2, 3)]]), Fraction(1, 3), 0.1, [Rational(1, 2), -3], "a", True]
)
def test_a_witness_reads_back(value):
    assert arguments(kl.for_all(lambda x: False, x=st.just(value)).witness) == {"x": value}


def test_nothing_is_written_to_the_working_directory(tmp_path):
    script = tmp_path / "lemma.py"
    script.write_text(
        "import kernlemma as kl\n"
        "from hypothesis.strategies import integers\n"
        "print(kl.for_all(lambda k: k < 1234, k=integers()).witness)\n"
    )
    run = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout == "{'k': '1234'}\n"
    assert list(tmp_path.iterdir()) == [script]


def test_the_cases_depend_on_the_property_and_on_no_other_file(monkeypatch):
    def cases():
        seen = []
        kl.for_all(lambda n: seen.append(n) is None, n=st.integers())
        return seen

    alone = cases()
    with TemporaryDirectory() as folder:  # Hypothesis skips a path that has "tests" in it.
        Path(folder, "unrelated_sizes.py").write_text(f"SIZES = {list(range(7000, 7100))}")
        monkeypatch.syspath_prepend(folder)
        import_module("unrelated_sizes")
        assert cases() == alone
    assert kl.for_all(lambda n: n != 739_001, n=st.integers(), examples=1000).verdict == "refuted"
