"""A matrix lemma, tried on exact random matrices: `kernlemma verify examples/resolvent.py`."""

from sympy import eye

import kernlemma as kl
from kernlemma.matrices import norm, positive_semidefinite, scales, sizes


def resolvent_bound(A, B, lam):
    shift = lam * eye(A.rows)
    return norm((A + shift).inv() - (B + shift).inv()) <= norm(A - B) / lam**2


@kl.claim("resolvent", expect="supported")
def resolvent():
    """For A, B ⪰ 0 and λ > 0, ‖(A + λ)⁻¹ − (B + λ)⁻¹‖ ≤ ‖A − B‖/λ²."""
    matrices = positive_semidefinite(sizes(1, 4))
    return kl.for_all(resolvent_bound, A=matrices, B=matrices, lam=scales("1e-8", 1000))
