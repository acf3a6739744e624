"""The quadratic kernel a₁²x·z + a₂²(x·z)²: its fits, derived from what defines them.

A function of its RKHS is f(x) = b·x + xᵀMx with M symmetric, and ‖f‖² = ‖b‖²/a₁² + tr M²/a₂². The
paper writes it [b/a₁, M/a₂]. Among the functions that take the values y at the samples,

    f̂₀ has the least norm;
    g_μ has the least mean ‖∇f(xᵢ)‖² + μ‖f‖², where μ = λ/ε² (the corrected (8), with E δδᵀ = I);
    g₀ has the least mean ‖∇f(xᵢ)‖², and then the least norm.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import sympy as sp
from sympy import Matrix, oo

import kernlemma as kl

a1, a2, mu, n = sp.symbols("a1 a2 mu n", positive=True)
A, B = a1**2, a2**2
rho = A / (A + B)
UNIT = {a1: 1, a2: 1}


@dataclass(frozen=True)
class Quadratic:
    b: Matrix
    M: Matrix

    def __call__(self, x: Matrix) -> sp.Expr:
        return self.b.dot(x) + x.dot(self.M * x)

    def __sub__(self, other: "Quadratic") -> "Quadratic":
        return Quadratic(self.b - other.b, self.M - other.M)

    def gradient(self, x: Matrix) -> Matrix:
        return self.b + 2 * self.M * x

    @property
    def coefficients(self) -> Matrix:
        """The matrix [b M]."""
        return self.b.row_join(self.M)


def symbols(name: str, size: int) -> Matrix:
    return Matrix(sp.symbols(f"{name}1:{size + 1}", real=True))


def generic(p: int) -> Quadratic:
    """The function with a symbol for every coefficient."""
    M = Matrix(p, p, lambda i, j: sp.Symbol(f"M{min(i, j) + 1}{max(i, j) + 1}", real=True))
    return Quadratic(symbols("b", p), M)


def fit(X: Matrix, y: Matrix, mu: Any) -> Quadratic:
    """g_μ for the samples in the rows of X, where μ = 0 gives g₀ and μ = ∞ gives f̂₀."""
    f = generic(X.cols)
    unknowns = sorted(f.coefficients.free_symbols, key=str)
    samples = [X.row(i).T for i in range(X.rows)]
    slopes = sum(f.gradient(x).dot(f.gradient(x)) for x in samples) / X.rows
    norm = f.b.dot(f.b) / A + (f.M**2).trace() / B

    # Each set of conditions narrows a family of functions, whose free coefficients are its own.
    (family,) = sp.linsolve([f(x) - value for x, value in zip(samples, y, strict=True)], unknowns)
    for objective in [norm] if mu is oo else [slopes + mu * norm, norm]:
        if free := [unknown for unknown in unknowns if family.has(unknown)]:
            at_family = dict(zip(unknowns, family, strict=True))
            gradient = Matrix([objective.diff(unknown) for unknown in unknowns]).xreplace(at_family)
            (best,) = sp.linsolve(list(Matrix(family).jacobian(free).T * gradient), free)
            family = family.xreplace(dict(zip(free, best, strict=True)))
    solution = dict(zip(unknowns, map(sp.cancel, family), strict=True))
    return Quadratic(f.b.xreplace(solution), f.M.xreplace(solution))


# For xᵢ = eᵢ and any n, the labels are yᵢ = m + zᵢ, with mean m and variance v = Σzᵢ²/n.
m, zi, zj = sp.symbols("m z_i z_j", real=True)
v = sp.Symbol("v", nonnegative=True)
yi = m + zi
ON_BASIS = "xᵢ = eᵢ for i ≤ n ≤ p; m is the mean label, v the variance, and z_i = yᵢ − m"


@dataclass(frozen=True)
class OnBasis:
    """A function by its typical coefficients bᵢ, Mᵢᵢ and Mᵢⱼ; those beyond coordinate n are 0."""

    b: sp.Expr
    diagonal: sp.Expr
    off_diagonal: sp.Expr

    @property
    def coefficients(self) -> Matrix:
        return Matrix([self.b, self.diagonal, self.off_diagonal])

    def towards(self, other: "OnBasis", share: sp.Expr) -> "OnBasis":
        return OnBasis(*((1 - share) * self.coefficients + share * other.coefficients))

    def written_out(self, y: Matrix, p: int) -> Quadratic:
        mean = sum(y) / len(y)

        def entry(typical: sp.Expr, i: int, j: int) -> sp.Expr:
            if max(i, j) >= len(y):
                return sp.S.Zero
            return typical.xreplace({n: sp.S(len(y)), m: mean, zi: y[i] - mean, zj: y[j] - mean})

        return Quadratic(
            Matrix(p, 1, lambda i, _: entry(self.b, i, i)),
            Matrix(p, p, lambda i, j: entry(self.diagonal if i == j else self.off_diagonal, i, j)),
        )


@cache
def fit_on_basis(mu: Any) -> OnBasis:
    """What `fit` gives for xᵢ = eᵢ, in symbolic n.

    Interpolation says Mᵢᵢ = yᵢ − bᵢ, and ∇f(eᵢ) has the entries bⱼ + 2Mᵢⱼ. So n times the objective
    is a sum of one term for each i and one for each pair {i, j}. A coefficient beyond coordinate n
    occurs only in squares that vanish with it.
    """
    bi, bj, Mij, b_mean = sp.symbols("b_i b_j M_ij b_mean", real=True)
    slopes, norm = (0, 1) if mu is oo else (1, n * mu)
    Mii = yi - bi
    single = slopes * (bi + 2 * Mii) ** 2 + norm * (bi**2 / A + Mii**2 / B)
    pair = slopes * ((bj + 2 * Mij) ** 2 + (bi + 2 * Mij) ** 2) + norm * 2 * Mij**2 / B

    best_Mij = _root(pair.diff(Mij), Mij)
    # The pull of j on bᵢ is linear in bⱼ: sum it over all j, and take away j = i.
    pull = pair.diff(bi).subs(Mij, best_Mij)
    stationary = single.diff(bi) + n * pull.subs(bj, b_mean) - pull.subs(bj, bi)
    best_mean = _root(stationary.subs({bi: b_mean, zi: 0}), b_mean)  # its average over i
    b = _root(stationary, bi).subs(b_mean, best_mean)
    b = sp.factor(b.diff(m)) * m + sp.factor(b.diff(zi)) * zi
    return OnBasis(b, yi - b, best_Mij.subs({bi: b, bj: b.subs(zi, zj)}))


def _root(linear: sp.Expr, unknown: sp.Symbol) -> sp.Expr:
    return sp.factor(-linear.subs(unknown, 0) / linear.diff(unknown))


def _average(quadratic: sp.Expr, z: sp.Symbol) -> sp.Expr:
    return quadratic.subs(z, 0) + v * quadratic.diff(z, 2) / 2


def total(term: sp.Expr) -> sp.Expr:
    """The sum over i of a term of degree at most 2 in yᵢ."""
    return n * _average(term, zi)


def trace_of_square(f: OnBasis) -> sp.Expr:
    every_pair = total(n * _average(f.off_diagonal**2, zj))
    return every_pair + total(f.diagonal**2 - f.off_diagonal.subs(zj, zi) ** 2)


C1, c = sp.symbols("C1 c", positive=True)


def mse(f: OnBasis) -> sp.Expr:
    """The mean squared error against f*(x) = y·x, by the corrected Lemma 7.9."""
    return C1 * total((f.b - yi) ** 2) + c * (2 * trace_of_square(f) + total(f.diagonal) ** 2)


def uniform_on_ball(p: Any) -> dict[sp.Symbol, sp.Expr]:
    """C₁ and c for the unit ball of ℝᵖ, where E‖x‖ᵏ = p/(p + k)."""
    return {C1: 1 / sp.S(p + 2), c: 1 / sp.S((p + 2) * (p + 4))}


def mean_over_ball(polynomial: sp.Expr, x: Matrix) -> sp.Expr:
    """The average over the unit ball, by Dirichlet's integral. It does not use Lemma 7.9."""

    def integral(powers: tuple[int, ...]) -> sp.Expr:
        if any(power % 2 for power in powers):
            return sp.S.Zero
        halves = [sp.Rational(power + 1, 2) for power in powers]
        return sp.prod(map(sp.gamma, halves)) / sp.gamma(sum(halves) + 1)

    terms = sp.Poly(polynomial, *x).terms()
    return sum(factor * integral(powers) / integral((0,) * len(x)) for powers, factor in terms)


def scoped(result: kl.Result, *conditions: str, closed_form: sp.Expr | None = None) -> kl.Result:
    """The result under the statement's own hypotheses, on which no denominator vanishes."""
    text = None if closed_form is None else str(closed_form).replace("**", "^")
    return replace(result, conditions=("a₁, a₂ > 0", *conditions), closed_form=text)


def at(case: dict[str, Any], result: kl.Result) -> kl.Result:
    """The result of a check on one case, which it then names, in its witness too."""
    shown = {name: str(value) for name, value in case.items()}
    where = ", ".join(f"{name} = {value}" for name, value in shown.items())
    headline, *rest = result.evidence
    witness = result.witness and {**shown, **result.witness}
    return replace(result, evidence=(f"With {where}: {headline}", *rest), witness=witness)
