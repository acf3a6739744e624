from kernlemma.proofs import generic_kernel, lemma_7_8, spans
from sympy import Matrix, S


def test_dimensions_do_not_depend_on_the_coordinates():
    assert spans.dimensions(Matrix([[1, 2, 0], [3, -1, 5]])) == (2, 6, 7)


def test_wrong_variants_are_refuted():
    assert spans.at_every_size(lambda K, T, both: both, lambda n, p: n * p + 1).verdict == "refuted"
    assert lemma_7_8.has_weight(4).verdict == "refuted"
    assert generic_kernel.mean_of_the_gaussian_is(S.One).verdict == "refuted"
