"""The values of matrices: tuples of rows, whose entries are numbers of the evaluator's kind.

Exact determinants and inverses come from the Faddeev-LeVerrier recurrence, which has no pivots and
so no sign to decide. Exact eigenvalues are the roots of a rational matrix's characteristic
polynomial; a matrix of balls is a perturbation of its midpoint. Floats leave both jobs to NumPy.
"""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from importlib import import_module
from typing import Any, TypeAlias

import flint
from flint import arb, fmpq, fmpq_mat

from .._base.budget import spend
from .._base.errors import Undecided, Undefined
from .._numbers import reals
from .._numbers.reals import Number, Real, Root, Unevaluable
from .evaluator import Evaluator, Kind, Value

Matrix: TypeAlias = tuple[tuple[Value, ...], ...]
MOST_ENTRIES = 250_000
_NEAR = 1e-10  # floats that are this close, relative to the matrices, count as equal


def filled(rows: int, columns: int, entry: Callable[[int, int], Value]) -> Matrix:
    if min(rows, columns) < 1:
        raise Undefined("a matrix needs a row and a column")
    if rows * columns > MOST_ENTRIES:
        raise Unevaluable(f"a matrix has over {MOST_ENTRIES} entries")
    spend(rows * columns / 5)
    return tuple(tuple(entry(i, j) for j in range(columns)) for i in range(rows))


def transpose(a: Matrix) -> Matrix:
    return tuple(zip(*a, strict=True))


def entries(a: Matrix) -> list[Value]:
    return [x for row in a for x in row]


@dataclass(frozen=True)
class Algebra:
    """Sums and products, which are alike in every kind of arithmetic."""

    at: Evaluator

    def identity(self, n: int) -> Matrix:
        return self.diag(((self.at.number(1),),) * n)

    def diag(self, v: Matrix) -> Matrix:
        return filled(len(v), len(v), lambda i, j: v[i][0] if i == j else self.at.number(0))

    def _entrywise(self, op: str, *matrices: Matrix) -> Matrix:
        rows, columns = len(matrices[0]), len(matrices[0][0])
        return filled(rows, columns, lambda i, j: self.at.apply(op, *(a[i][j] for a in matrices)))

    def add(self, *terms: Matrix) -> Matrix:
        return self._entrywise("add", *terms)

    def hadamard(self, a: Matrix, b: Matrix) -> Matrix:
        return self._entrywise("mul", a, b)

    def mul(self, *factors: Value) -> Matrix:
        """Numbers, and then one matrix."""
        a, c = factors[-1], self.at.apply("mul", *factors[:-1])
        return filled(len(a), len(a[0]), lambda i, j: self.at.apply("mul", c, a[i][j]))

    def minus(self, a: Matrix, b: Matrix) -> Matrix:
        return self.add(a, self.mul(self.at.number(-1), b))

    def _inner(self, u: Any, v: Any) -> Value:
        spend(len(u) / 3)
        if self.at.kind == "float" or all(type(x) is fmpq for x in (*u, *v)):
            return sum(map(operator.mul, u, v))
        apply = self.at.apply
        return apply("add", *(apply("mul", x, y) for x, y in zip(u, v, strict=True)))

    def matmul(self, a: Matrix, b: Matrix) -> Matrix:
        if self.at.kind == "exact" and all(type(x) is fmpq for x in entries(a) + entries(b)):
            bits = max(x.height_bits() for x in (*a[0], *b[0]))
            spend(2 + len(a) * len(b[0]) * (1 + len(b) * (1 + bits / 100) / 30) / 5)
            return tuple(map(tuple, (fmpq_mat(a) * fmpq_mat(b)).tolist()))
        columns = transpose(b)
        return filled(len(a), len(columns), lambda i, j: self._inner(a[i], columns[j]))

    def dot(self, a: Matrix, b: Matrix) -> Value:
        return self._inner(entries(a), entries(b))

    def tr(self, a: Matrix) -> Value:
        return self.at.apply("add", *(row[i] for i, row in enumerate(a)))

    def matpow(self, a: Matrix, exponent: int) -> Matrix:
        if exponent < 0:
            return self.matpow(self.inv(a), -exponent)
        if exponent < 2:
            return a if exponent else self.identity(len(a))
        even = self.matpow(self.matmul(a, a), exponent // 2)
        return self.matmul(even, a) if exponent % 2 else even

    def symmetric_part(self, a: Matrix) -> Matrix:
        return self.mul(self.at.number(fmpq(1, 2)), self.add(a, transpose(a)))

    def __getattr__(self, name: str) -> Callable[..., Value]:
        """The exact and the float algebra have det, inv, eigenvalues and comparisons too."""
        raise Unevaluable(f"{name} of a matrix has no value on a box")


class Exact(Algebra):
    def _leverrier(self, a: Matrix) -> Iterator[tuple[Number, Matrix]]:
        """For k = 1..n: the coefficient c of t^(n-k) in det(tI - A), and M with tr(AM) = -kc."""
        m = identity = self.identity(len(a))
        for k in range(1, len(a) + 1):
            product = self.matmul(a, m)
            c = reals.multiply(fmpq(-1, k), self.tr(product))
            yield c, m
            m = self.add(product, self.mul(c, identity))

    def det(self, a: Matrix) -> Number:
        if (rational := _rational(a)) is not None:
            return rational.det()
        return reals.multiply(fmpq(-1) ** len(a), list(self._leverrier(a))[-1][0])

    def inv(self, a: Matrix) -> Matrix:
        if (rational := _rational(a)) is not None and rational.det():
            return tuple(map(tuple, rational.inv().tolist()))
        c, m = list(self._leverrier(a))[-1]
        return self.mul(fmpq(-1), reals.power(c, fmpq(-1)), m)

    def pinv(self, a: Matrix) -> Matrix:
        """Decell's formula (1965): the last coefficient of AᵀA that is not 0 stands at the rank."""
        if len(a) < len(a[0]):
            return transpose(self.pinv(transpose(a)))
        for c, m in reversed(list(self._leverrier(self.matmul(transpose(a), a)))):
            if reals.sign(c):
                return self.mul(fmpq(-1), reals.power(c, fmpq(-1)), self.matmul(m, transpose(a)))
        return transpose(a)

    def _extreme(self, symmetric: Matrix, pick: Callable[..., Number]) -> Number:
        """By Weyl's inequality, no eigenvalue moves further than the matrix does."""
        middle, distance = _midpoint(symmetric)
        return _widened(reduce(pick, _eigenvalues(middle)), distance)

    def lambda_min(self, a: Matrix) -> Number:
        if _rational(a) is None and not self.equal(a, transpose(a)):
            raise Unevaluable("a matrix is neither symmetric nor rational")
        return self._extreme(a, reals.smaller)

    def lambda_max(self, a: Matrix) -> Number:
        return reals.negative(self.lambda_min(self.mul(fmpq(-1), a)))

    def norm(self, a: Matrix) -> Number:
        tall = a if len(a) >= len(a[0]) else transpose(a)
        gram = self.matmul(transpose(tall), tall)
        top = self._extreme(gram, reals.larger) if gram[1:] else gram[0][0]
        return _root_of_positive_part(top)

    def sqrtm(self, a: Matrix) -> Matrix:
        """Lagrange's polynomial through the eigenvalues' roots; and ‖√A - √B‖ ≤ √‖A - B‖."""
        if self.excess(a) < 0:
            raise Undefined("the square root of a matrix that is not positive semidefinite")
        n, (middle, distance) = len(a), _midpoint(a)
        with flint.ctx.workprec(flint.ctx.prec * n):  # the midpoint's eigenvalues may cluster
            values, identity, terms = _eigenvalues(middle), self.identity(n), []
            for x in values:
                term = self.mul(_root_of_positive_part(x), identity)
                for y in (y for y in values if y is not x):
                    scale = reals.power(reals.add(x, reals.negative(y)), fmpq(-1))
                    factor = self.minus(middle, self.mul(y, identity))
                    term = self.mul(scale, self.matmul(term, factor))
                terms.append(term)
            root = self.add(*terms)
        upper = filled(n, n, lambda i, j: _widened(root[i][j], distance.sqrt()))
        return filled(n, n, lambda i, j: upper[min(i, j)][max(i, j)])

    def equal(self, a: Matrix, b: Matrix) -> bool:
        pairs = zip(entries(a), entries(b), strict=True)
        gaps = [reals.add(x, reals.negative(y)) for x, y in pairs if x is not y]
        if any(isinstance(gap, Real) and not gap.ball.contains(0) for gap in gaps):
            return False
        if any(isinstance(gap, fmpq) and gap for gap in gaps):
            return False
        return not any(map(reals.sign, gaps))

    def excess(self, a: Matrix) -> int:
        """1 if it is positive definite, 0 if only semidefinite, and -1 if not, or not symmetric."""
        if (rational := _rational(a)) is not None:  # det(tI + A) has no positive root
            coefficients = (-rational).charpoly().coeffs()
            return -1 if a != transpose(a) or min(coefficients) < 0 else int(coefficients[0] > 0)
        least = self._extreme(self.symmetric_part(a), reals.smaller)
        if reals.ball(least) < 0 or not self.equal(a, transpose(a)):
            return -1
        return reals.sign(least)


def _rational(a: Matrix) -> fmpq_mat | None:
    if not all(isinstance(x, fmpq) for x in entries(a)):
        return None
    spend(len(a) ** 3 * (1 + max(x.height_bits() for x in entries(a)) / 100) / 10)
    return fmpq_mat([list(row) for row in a])


def _midpoint(a: Matrix) -> tuple[Matrix, arb]:
    """A rational matrix, and a bound on its distance from one that is rational or symmetric."""
    if all(isinstance(x, fmpq) for x in entries(a)):
        return a, arb(0)
    upper = filled(len(a), len(a), lambda i, j: reals.ball(a[min(i, j)][max(i, j)]))
    if not all(x.is_finite() for x in entries(upper)):
        raise Undecided("a value has no finite enclosure")
    if any(abs(x.mid().man_exp()[1]) > 100_000 for x in entries(upper)):
        raise Unevaluable("an entry of a matrix is too large or too small")
    middle = filled(len(a), len(a), lambda i, j: reals.midpoint(upper[i][j]))
    return middle, sum((x.rad() for x in entries(upper)), arb(0)).upper()


def _widened(x: Number, radius: arb) -> Number:
    return x if radius.is_zero() else Real(reals.ball(x) + arb(0, radius.upper()))


def _eigenvalues(a: Matrix) -> list[Number]:
    """The distinct ones, of a rational matrix."""
    polynomial = (_rational(a) or fmpq_mat(a)).charpoly()
    found = reals.roots(polynomial)
    if len(found) < polynomial.degree() - polynomial.gcd(polynomial.derivative()).degree():
        raise Undefined("a matrix has eigenvalues that are not real")
    return [x.number() if isinstance(x, Root) else x for x in found]


def _root_of_positive_part(x: Number) -> Number:
    if isinstance(x, Real) and x.ball.contains(0):
        return Real(arb(0).union(x.ball.upper().sqrt()))
    return reals.power(x, fmpq(1, 2)) if reals.sign(x) > 0 else fmpq(0)


def _linalg(name: str, a: Matrix, *options: Any) -> Any:
    numpy = import_module("numpy")  # only here, since the checker runs without it
    spend(2)
    with numpy.errstate(all="ignore"):
        return getattr(numpy.linalg, name)(numpy.asarray_chkfinite(a, float), *options)


def _largest(a: Matrix) -> float:
    return max(map(abs, entries(a)))


class Floats(Algebra):
    def det(self, a: Matrix) -> float:
        return float(_linalg("det", a))

    def inv(self, a: Matrix) -> Matrix:
        return tuple(map(tuple, _linalg("inv", a).tolist()))

    def pinv(self, a: Matrix) -> Matrix:
        return tuple(map(tuple, _linalg("pinv", a, _NEAR).tolist()))

    def norm(self, a: Matrix) -> float:
        return float(_linalg("norm", a, 2))

    def lambda_min(self, a: Matrix) -> float:
        values = _linalg("eigvals", a)
        if abs(values.imag).max() > _NEAR**0.5 * _largest(a):
            raise Undefined("a matrix has eigenvalues that are not real")
        return float(values.real.min())

    def lambda_max(self, a: Matrix) -> float:
        return -self.lambda_min(self.mul(-1.0, a))

    def sqrtm(self, a: Matrix) -> Matrix:
        if self.excess(a) < 0:
            raise Undefined("the square root of a matrix that is not positive semidefinite")
        values, vectors = _linalg("eigh", a)
        return tuple(map(tuple, (vectors * values.clip(0) ** 0.5 @ vectors.T).tolist()))

    def equal(self, a: Matrix, b: Matrix) -> bool:
        return _largest(self.minus(a, b)) <= _NEAR * max(_largest(a), _largest(b))

    def excess(self, a: Matrix) -> int:
        if not self.equal(a, transpose(a)):
            return -1
        least, margin = float(_linalg("eigvalsh", a)[0]), _NEAR * _largest(a)
        return (least > margin) - (least < -margin)


def algebra(kind: Kind) -> Algebra:
    return {"exact": Exact, "float": Floats, "interval": Algebra}[kind](Evaluator({}, kind))
