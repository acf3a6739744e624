"""Attacks as features in the RKHS, and the products between them, as a search needs them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from flint import arb

from ..._base.arithmetic import Arithmetic, Array, Balls
from ..._base.errors import InputError
from ..._base.evaluator import Program
from ..._rkhs.derivatives import Partial, derivative
from ..._rkhs.expansion import Expansion
from ..._rkhs.formulas import exact
from ..._rkhs.gram import Atom, gram, partials
from ..._rkhs.kernel import Kernel, in_dimension
from ..._rkhs.points import Point, moved
from ..._rkhs.variables import DIST2, coordinate, on_diagonal, value_of
from ..problem import Problem
from .dual import Bracket, bracket, middle

Orders = tuple[tuple[Partial, Partial], ...]
_VALUE: Orders = (((), ()),)
_DISTANCE = sp.Symbol("dist(x, z)", positive=True)


class Attack(NamedTuple):
    """The point x + ε·offset near a sample, where the residual y - f has this sign."""

    sample: int
    sign: int
    offset: Array
    exact_offset: Point | None = None  # where `offset` has been rounded


class Mixture(NamedTuple):
    """The function Σ sign·weight·feature(attack)."""

    attacks: Sequence[Attack]
    weights: Array

    @property
    def coefficients(self) -> Array:
        return self.weights * labels(self.attacks)[1]


def labels(attacks: Sequence[Attack]) -> tuple[Array, Array]:
    """The attacks' samples and signs."""
    samples, signs = np.array([attack[:2] for attack in attacks], dtype=int).reshape(-1, 2).T
    return samples, signs


class Features(ABC):
    """Use it while its arithmetic is active. Derivatives are by the offsets."""

    def __init__(self, problem: Problem, arithmetic: Balls) -> None:
        self.problem, self.arithmetic = problem, arithmetic
        self.x, self.y = arithmetic.array(problem.x), arithmetic.array(problem.y)
        self.eps, self.lam = arithmetic.number(problem.eps), arithmetic.number(problem.lam)

    @abstractmethod
    def products(
        self, rows: Sequence[Attack], columns: Sequence[Attack], orders: Orders = _VALUE
    ) -> list[Array]:
        """For each pair of partial derivatives, the matrix of ⟨∂row, ∂column⟩, without signs."""

    @abstractmethod
    def terms(self, f: Mixture) -> Iterable[tuple[Atom, arb]]:
        """The function as coefficients on exact atoms."""

    def centre(self, sample: int) -> Attack:
        return Attack(sample, 1, self.arithmetic.array([0] * self.problem.dimension))

    def bracket(self, f: Mixture, worst: Sequence[arb]) -> Bracket:
        gains = self.gains(f.attacks)
        residuals = self.residuals(f, f.attacks) if f.attacks else gains
        return bracket(self.lam, labels(f.attacks)[0], f.weights, gains, residuals, worst)

    def gains(self, attacks: Sequence[Attack]) -> Array:
        samples, signs = labels(attacks)
        return self.y[samples] * signs

    def residuals(self, f: Mixture, attacks: Sequence[Attack]) -> Array:
        """sign·(y - f) at each attack."""
        return self.gains(attacks) + self._pulls(f, attacks, _VALUE)[0]

    def jets(self, f: Mixture, attacks: Sequence[Attack]) -> tuple[Array, Array, Array]:
        """The signed residuals, their gradients and their Hessians."""
        dimension = self.problem.dimension
        values, *rest = self._pulls(f, attacks, tuple((a, ()) for a in partials(dimension, 2)))
        hessians = np.empty((len(attacks), dimension, dimension), dtype=object)
        pairs = combinations_with_replacement(range(dimension), 2)
        for (j, k), entries in zip(pairs, rest[dimension:], strict=True):
            hessians[:, j, k] = hessians[:, k, j] = entries
        return self.gains(attacks) + values, np.stack(rest[:dimension], axis=1), hessians

    def _pulls(self, f: Mixture, attacks: Sequence[Attack], orders: Orders) -> list[Array]:
        if not f.attacks:
            return [self.arithmetic.array([0] * len(attacks)) for _ in orders]
        coefficients, signs = f.coefficients, -labels(attacks)[1]
        return [block @ coefficients * signs for block in self.products(attacks, f.attacks, orders)]


class Values(Features):
    """The estimator (6) sees f at the attacked point."""

    def points(self, attacks: Sequence[Attack]) -> Array:
        return self.x[labels(attacks)[0]] + np.array([a.offset for a in attacks]) * self.eps

    def products(
        self, rows: Sequence[Attack], columns: Sequence[Attack], orders: Orders = _VALUE
    ) -> list[Array]:
        x, z = self.points(rows).T[:, :, None], self.points(columns).T[:, None, :]
        formula, shape = self.problem.kernel._formula, (len(rows), len(columns))
        cusped = has_cusp(formula, len(x))
        blocks = self._run(_program(formula, len(x), orders, polar=cusped), x, z, shape)
        for block, (dx, dz) in zip(blocks, orders, strict=True):
            if cusped and not block.sum().is_finite():
                self._fill_limits(block, rows, columns, dx, dz)
        return [
            block * self.eps ** len(dx + dz) if dx or dz else block
            for block, (dx, dz) in zip(blocks, orders, strict=True)
        ]

    def terms(self, f: Mixture) -> Iterable[tuple[Atom, arb]]:
        return zip((Atom(self._exact(a)) for a in f.attacks), f.coefficients, strict=True)

    def _exact(self, attack: Attack) -> Point:
        offset = attack.exact_offset or tuple(
            exact(self.arithmetic.midpoint(entry)) for entry in attack.offset
        )
        return moved(self.problem.x[attack.sample], self.problem.eps, offset)

    def _fill_limits(
        self,
        block: Array,
        rows: Sequence[Attack],
        columns: Sequence[Attack],
        dx: Partial,
        dz: Partial,
    ) -> None:
        """Where two points coincide the formula may read 0/0, which their exact values resolve."""
        for (j, k), entry in np.ndenumerate(block):
            if entry.is_finite():
                continue
            if rows[j].exact_offset or all(a.is_exact() for a in rows[j].offset):
                pair = [Atom(self._exact(rows[j]), dx)], [Atom(self._exact(columns[k]), dz)]
                block[j, k] = gram(self.problem.kernel, self.arithmetic, *pair)[0, 0]

    def _run(self, program: Program, x: Any, z: Any, shape: tuple[int, ...]) -> list[Array]:
        values = {}
        if _DISTANCE in program.symbols:
            squares = sum(_SQUARE(a - b) for a, b in zip(x, z, strict=True))
            values[_DISTANCE] = _ROOT(squares)
            for j, (a, b) in enumerate(zip(x, z, strict=True)):
                values[coordinate("w", j)] = _COSINE(a - b, values[_DISTANCE])
        values |= {name: value_of(name, x, z) for name in program.symbols if name not in values}
        return [np.broadcast_to(b, shape).copy() for b in program(self.arithmetic, values)]


class Tangents(Features):
    """The linearisation (13) sees f's tangent plane at the sample."""

    def __init__(self, problem: Problem, arithmetic: Balls) -> None:
        super().__init__(problem, arithmetic)
        self._atoms = [Atom(x, a) for x in problem.x for a in partials(problem.dimension, 1)]
        self._gram = gram(problem.kernel, arithmetic, self._atoms, self._atoms)

    def products(
        self, rows: Sequence[Attack], columns: Sequence[Attack], orders: Orders = _VALUE
    ) -> list[Array]:
        right = {dz: self._applied(columns, dz, self._gram).T for dz in {b for _, b in orders}}
        return [self._applied(rows, dx, right[dz]) for dx, dz in orders]

    def terms(self, f: Mixture) -> Iterable[tuple[Atom, arb]]:
        return zip(self._atoms, self._coefficients(f), strict=True)

    def _pulls(self, f: Mixture, attacks: Sequence[Attack], orders: Orders) -> list[Array]:
        planes = self.arithmetic.matmul(self._gram, self._coefficients(f)[:, None])
        signs = -labels(attacks)[1]
        return [self._applied(attacks, dx, planes)[:, 0] * signs for dx, _ in orders]

    def _coefficients(self, f: Mixture) -> Array:
        totals = np.full((len(self.x), self.problem.dimension + 1), arb(0), dtype=object)
        for attack, coefficient in zip(f.attacks, f.coefficients, strict=True):
            totals[attack.sample] += [coefficient, *(attack.offset * (self.eps * coefficient))]
        return totals.ravel()

    def _applied(self, attacks: Sequence[Attack], partial: Partial, by_atom: Array) -> Array:
        """From a row for each atom to a row for this derivative of each attack's feature."""
        samples, planes = labels(attacks)[0], by_atom.reshape(len(self.x), -1, by_atom.shape[1])
        if len(partial) == 1:
            return planes[samples, partial[0] + 1] * self.eps
        found = np.full((len(attacks), by_atom.shape[1]), arb(0), dtype=object)
        for i in () if partial else set(samples.tolist()):
            own = np.flatnonzero(samples == i).tolist()
            steps = np.array([[arb(1), *(attacks[j].offset * self.eps)] for j in own])
            found[own] = self.arithmetic.matmul(steps, planes[i])
        return found


def collected(features: Features, f: Mixture) -> Expansion:
    totals: dict[Atom, arb] = {}
    for atom, coefficient in features.terms(f) if f.attacks else ():
        totals[atom] = totals.get(atom, 0) + coefficient
    coefficients = np.array([*totals.values()], dtype=object)
    return Expansion(features.problem.kernel, features.arithmetic, tuple(totals), coefficients)


def kernel_values(kernel: Kernel, arithmetic: Arithmetic, points: Array) -> Array:
    """The Gram matrix of rounded points, with no care where they coincide."""
    program = _program(kernel._formula, points.shape[1], _VALUE, polar=False)
    x, z = list(points.T[:, :, None]), list(points.T[:, None, :])
    (values,) = program(arithmetic, {name: value_of(name, x, z) for name in program.symbols})
    return np.broadcast_to(values, (len(points),) * 2)


@cache
def has_cusp(formula: sp.Expr, dimension: int) -> bool:
    """Whether the formula takes a root of a squared distance, or divides by it."""
    whole = in_dimension(formula, dimension)
    return whole.has(sp.besselk) or any(
        not (power.exp.is_Integer and power.exp > 0) and on_diagonal(power.base) == 0
        for power in whole.atoms(sp.Pow)
    )


@cache
def _program(formula: sp.Expr, dimension: int, orders: Orders, *, polar: bool) -> Program:
    trees = [derivative(formula, dimension, dx, dz, 0) for dx, dz in orders]
    if polar:
        # With x - z as a distance times a direction w, the negative powers cancel on paper.
        split = {coordinate("u", j): _DISTANCE * coordinate("w", j) for j in range(dimension)}
        trees = [sp.expand(tree.xreplace(split | {DIST2: _DISTANCE**2})) for tree in trees]
    return Program(trees)


def _cosine(gap: arb, distance: arb) -> arb:
    ratio = gap / distance
    return ratio if ratio.rad() < 1 and ratio.is_finite() else arb(0, 1)


_SQUARE = np.frompyfunc(lambda a: a * a, 1, 1)
_ROOT = np.frompyfunc(lambda a: a.sqrt() if a > 0 else a.abs_upper().sqrt().union(0), 1, 1)
_COSINE = np.frompyfunc(_cosine, 2, 1)


def require_finite(values: Array) -> Array:
    """The midpoints of values that the kernel gave."""
    if not values.sum().is_finite():
        raise InputError("the kernel is undefined, or not smooth enough, within eps of a sample")
    return middle(values)
