import sympy as sp
from kernlemma.proofs import slides_kernels as kernels
from kernlemma.proofs import slides_svm as svm
from kernlemma.proofs._slides import vector
from kernlemma.proofs.slides_kernels import alpha, r

import kernlemma as kl


def test_the_trick_needs_the_kernels_own_features():
    features = kl.Kernel("polynomial(2)").features(2)
    assert kernels.trick_holds(kl.Kernel("quadratic()"), features).verdict == "refuted"


def test_a_profile_that_is_continuous_at_zero_is_no_counterexample():
    assert kernels.fails_for_every_value_at_zero((1 + r) ** -alpha).verdict == "inconclusive"


def test_a_rising_profile_is_not_completely_monotone():
    assert kernels.alternates_for_ever((1 + r) ** alpha, -alpha, alpha - 1).verdict == "refuted"


def test_the_features_need_their_roots():
    wrong = kernels.raises_the_degree(lambda x: sp.Matrix([*(alpha * x), 1]), 1)
    assert wrong.verdict == "refuted"


def test_other_eigenvalues_fail():
    assert kernels.has_eigenvalues(kernels.PRINTED_MATRIX, 2, -1, -1).verdict == "refuted"


def test_the_distance_needs_the_norm_of_w():
    w, x, v = (vector(name, 2) for name in "wxv")
    assert svm.is_squared_distance((w.dot(x) + svm.b) ** 2, w, x, v).verdict == "refuted"


def test_the_halves_are_needed():
    data = svm.data(2, 1)
    wrong = svm.printed_dual(*data, half=1)
    assert svm.is_the_dual(wrong, *data).verdict == "refuted"
    assert svm.is_concave_quadratic(wrong, *data).verdict == "refuted"
    assert svm.is_half_square(svm.square(vector("w", 2)), 2).verdict == "refuted"
