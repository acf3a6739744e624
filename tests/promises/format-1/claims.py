import kernlemma as kl


@kl.claim("double-angle", expect="proved")
def double_angle():
    """sin 2x = 2 sin x cos x."""
    return kl.identity("sin(2*x) = 2*sin(x)*cos(x)")


@kl.claim("root", expect="refuted", severity="gap", latex=r"\sqrt{x^2} = x")
def root():
    """The root of x² is x."""
    return kl.identity("sqrt(x^2) = x")


@kl.claim("two-terms", expect="supported", rests_on=["root"])
def two_terms():
    """3ε⁴/λ + ε² is O(ε³/λ + ε)."""
    return kl.rate(lambda eps, lam: 3 * eps**4 / lam + eps**2, bound="eps^3/lam + eps")
