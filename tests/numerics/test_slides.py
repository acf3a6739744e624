from kernlemma.numerics import slides
from sympy import Matrix, Rational, eye

import kernlemma as kl
from kernlemma.matrices import loewner


def test_mercer_notices_a_disagreement():
    gaussian, sigmoid = kl.Kernel("gaussian()"), kl.Kernel("tanh(x*z + 1)")
    assert slides.mercer_agrees(gaussian, sigmoid).verdict == "refuted"
    assert slides.mercer_agrees(sigmoid, gaussian).verdict == "refuted"


def test_features_need_symmetry_and_positivity():
    assert not slides.has_features(Matrix([[1, 2], [2, 1]]))
    assert not slides.has_features(Matrix([[1, 1], [0, 1]]))


def test_a_negative_weight_breaks_the_sum():
    assert not slides.closure_rules(eye(2), eye(2), Rational(-2), [0])["sum"]


def test_a_profile_that_only_falls_gives_no_kernel():
    assert not loewner(0, slides.radial_gram(lambda r: 1 / (100 + r**2), Matrix([0, 1, 2])))


def test_another_kernels_multipliers_give_another_classifier():
    other = slides.SEPARABLE.replace(kernel="quadratic()")
    assert slides.expands_in_multipliers(other, slides.SEPARABLE).verdict == "refuted"
