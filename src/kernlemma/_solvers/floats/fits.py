"""Perturbed samples, and the functions that are fitted to them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..._base.arithmetic import Array
from .kernels import BLOCK_ROWS, FloatKernel, Monomials

UNIT_ROUND_OFF = np.finfo(float).eps / 2
TOLERANCE = 1e-2  # past this relative error, a fit is lost


def directions(rng: np.random.Generator | np.random.RandomState, *shape: int) -> Array:
    """Random unit vectors, along the last axis."""
    vectors = rng.standard_normal(shape)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@dataclass(frozen=True)
class Samples:
    """Labelled samples, and the perturbed copies xᵢ + δ, δ ∈ Δᵢ, of each."""

    x: Array
    y: Array
    points: Array  # by sample, copy and coordinate
    round_off: float = 0.0  # the part of δ that was lost in adding it to x

    @classmethod
    def of(cls, x: Array, y: Array, deltas: Array | None = None) -> "Samples":
        if deltas is None or not deltas.any():
            return cls(x, y, x[:, None])
        points = x[:, None] + deltas
        lost = np.abs(points - x[:, None] - deltas).max() / np.abs(deltas).max()
        return cls(x, y, points, lost)

    def subset(self, rows: Array) -> "Samples":
        return Samples(self.x[rows], self.y[rows], self.points[rows], self.round_off)

    @property
    def flat(self) -> Array:
        return self.points.reshape(-1, self.points.shape[-1])


@dataclass(frozen=True)
class Fits:
    """Functions with one basis: K(·, z) for each of some points z, or else explicit features."""

    kernel: FloatKernel
    basis: Array | Monomials
    coefficients: Array  # a row for each function
    errors: Array  # for each, an estimate of its relative error in the RKHS norm

    def predict(self, x: Array) -> Array:
        """The values, indexed by (function, point)."""
        basis = self.basis
        columns = (
            basis(block) if isinstance(basis, Monomials) else self.kernel(block, basis)
            for block in _blocks(x)
        )
        return np.hstack([self.coefficients @ block.T for block in columns])

    def gradient(self, x: Array) -> Array:
        """The gradients, indexed by (function, point, coordinate)."""
        return np.hstack(list(self._gradients(x)))

    def mse(self, x: Array, y: Array) -> Array:
        return np.mean((self.predict(x) - y) ** 2, axis=1)

    def lipschitz(self, x: Array) -> Array:
        """For each function, the longest of its gradients at these points."""
        return np.hstack([np.linalg.norm(g, axis=2) for g in self._gradients(x)]).max(axis=1)

    def _gradients(self, x: Array) -> Iterator[Array]:
        if isinstance(self.basis, Monomials):
            return (self.basis.gradients(block, self.coefficients) for block in _blocks(x))
        return self.kernel.gradients(x, self.basis, self.coefficients)


def _blocks(x: Array) -> list[Array]:
    return np.array_split(x, 1 + len(x) // (4 * BLOCK_ROWS))
