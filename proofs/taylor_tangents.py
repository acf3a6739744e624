"""Section 2 of arXiv 2304.06326: the tangents T_x, and the smoothness that the theorems assume."""

from dataclasses import replace

import sympy as sp
from sympy import Matrix

import kernlemma as kl

t = sp.Symbol("t", positive=True)

CASES = [
    ("gaussian(gamma=1/2)", 1),
    ("gaussian(gamma=3)", 3),
    ("quadratic(a1=2, a2=1/3)", 2),
    ("polynomial(degree=3)", 1),
    ("inverse_multiquadric()", 2),
    ("matern(nu=5/2)", 2),
]


def vector(name: str, p: int) -> Matrix:
    return Matrix(sp.symbols(f"{name}1:{p + 1}", real=True))


def squared_remainder(K: kl.Kernel, x: Matrix, delta: Matrix, scale: int = 1) -> sp.Expr:
    """‖K_{x+δ} − K_x − scale·T_x δ‖², multiplied out by the reproducing property."""
    terms: list[tuple[sp.Expr, Matrix, tuple[int, ...]]] = [(1, x + delta, ()), (-1, x, ())]
    terms += [(-scale * step, x, (j,)) for j, step in enumerate(delta)]
    return sum(a * b * K(u, v, dx=du, dz=dv) for a, u, du in terms for b, v, dv in terms)


def remainder_is_second_order(K: kl.Kernel, p: int, scale: int = 1) -> kl.Result:
    x, u, z = vector("x", p), vector("u", p), vector("z", p)
    along = squared_remainder(K, x, t * u, scale)
    # With t outside every root, the derivatives in t are finite at 0.
    along = along.replace(lambda part: part.is_Pow, lambda part: sp.factor(part.base) ** part.exp)
    along = sp.expand(along, power_exp=False) if along.subs(t, 0).has(sp.nan) else along
    coefficients = []
    for k in range(5):
        coefficients.append(along.subs(t, 0))
        along = along.diff(t) / (k + 1)
    pairs = [(i, j) for i in range(p) for j in range(p)]
    second = sum(
        u[i] * u[j] * u[k] * u[n] * K(x, x, dx=(i, j), dz=(k, n))
        for i, j in pairs
        for k, n in pairs
    )
    tangent, second = sp.factor(K(x, z, dx=[0])), sp.factor(second / 4)
    steps = (
        kl.Step(
            f"{K}: T_x e₁ is z ↦ {tangent}".replace("**", "^"), rf"T_x e_1 = {sp.latex(tangent)}"
        ),
        kl.Step(
            f"{K}: the squared remainder at δ = tu is t⁴ times {second}".replace("**", "^"),
            rf"\|K_{{x+tu}} - K_x - t\,T_x u\|^2 \sim t^4 \cdot {sp.latex(second)}",
        ),
    )
    return replace(kl.identity(coefficients, [0, 0, 0, 0, second]), steps=steps)


@kl.claim(
    "taylor-tangents",
    expect="proved",
    latex=r"\|K_{x+\delta} - K_x - T_x\delta\|_{\mathcal H} = O(\|\delta\|^2)",
)
def taylor_tangents(problem: kl.Problem | None = None) -> kl.Result:
    """For five named kernels, in the dimensions listed, the first-order remainder of K_x is O(‖δ‖²)
    in the RKHS norm. They are the Gaussian, quadratic, cubic, inverse multiquadric and Matérn 5/2
    kernels.

    Along δ = tu, for every x and u, the squared remainder has no term below t⁴, and its coefficient
    of t⁴ is the squared norm of the second Taylor coefficient. The paper assumes this of its
    kernel.
    """
    if problem is None:
        return kl.all_of(
            {f"{k}, p = {p}": remainder_is_second_order(kl.Kernel(k), p) for k, p in CASES}
        )
    try:
        return remainder_is_second_order(problem.kernel, problem.dimension)
    except kl.InputError as error:
        raise kl.Inconclusive(f"a hypothesis fails on your problem: {error}") from None
