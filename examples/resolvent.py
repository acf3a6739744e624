"""A matrix lemma, proved for every size: `kernlemma verify examples/resolvent.py`."""

import kernlemma as kl


@kl.claim("resolvent", expect="proved")
def resolvent():
    """For A, B ⪰ 0 and λ > 0, ‖(A + λ)⁻¹ − (B + λ)⁻¹‖ ≤ ‖A − B‖/λ²."""
    return kl.check(
        "norm(inv(A + lam*I) - inv(B + lam*I)) <= norm(A - B)/lam^2",
        let="A, B: psd(n); lam: positive",
    )
