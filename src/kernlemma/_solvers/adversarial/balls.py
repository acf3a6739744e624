"""The unit l_p ball, as a search moves about in it."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from ..._base.arithmetic import Array
from .dual import middle

_ON_SPHERE = 1 - arb(2) ** -50
_TINY = arb(2) ** -100_000


class Face(NamedTuple):
    """Where a point can move uphill: the whole ball, or a part of its boundary."""

    tangents: Array  # in rows
    normal: Array | None = None  # on a sphere, to which a move is drawn back
    bend: Array | None = None  # by coordinate: the second derivative that the sphere takes away


@dataclass(frozen=True)
class Ball:
    exponent: Any  # a Fraction, or infinity
    dimension: int

    @property
    def is_box(self) -> bool:
        return self.dimension == 1 or self.exponent == math.inf

    @property
    def dual(self) -> "Ball":
        p = self.exponent
        conjugate = Fraction(1) if p == math.inf else math.inf if p == 1 else p / (p - 1)
        return Ball(conjugate, self.dimension)

    def norm(self, u: Array) -> arb:
        """An upper bound, which is tight to the working precision."""
        sizes = [entry.abs_upper() for entry in u]
        if self.is_box:
            return max(sizes)
        total = sum((_power(size, self.exponent) for size in sizes), arb(0))
        return _power(total.abs_upper(), 1 / self.exponent).abs_upper()

    def face(self, u: Array, slope: Array) -> Face:
        axes = np.eye(self.dimension, dtype=int).astype(object)
        if self.is_box:
            return Face(
                axes[[not (abs(a) == 1 and a * g > 0) for a, g in zip(u, slope, strict=True)]]
            )
        outward = (u @ slope).mid()
        if outward <= 0 or self.norm(u) < _ON_SPHERE:
            return Face(axes)
        pairs = list(zip(u, slope, strict=True))
        if self.exponent == 1:
            normal = np.array([(a if a != 0 or abs(g) <= outward else g).sgn() for a, g in pairs])
            free, bend = normal != 0, None
        else:
            normal = np.array([_power(a, self.exponent - 1) for a in u])
            free = np.ones(self.dimension, dtype=bool)
            bend = np.array([outward * self._bend(a, g / outward) for a, g in pairs])
        pivot = abs(u).argmax()
        axes[:, pivot] = -normal / normal[pivot]
        free[pivot] = False
        return Face(axes[free], normal, bend)

    def move(self, u: Array, face: Face) -> Array:
        """A point that has been moved along a face, drawn back into the ball."""
        u = middle(u)
        if self.is_box:
            return np.array([a if abs(a) <= 1 else a.sgn() for a in u])
        if face.normal is not None and self.exponent == 1:
            u = np.where(u * face.normal < 0, arb(0), u)
        size = self.norm(u)
        return middle(u / size) if size > 1 or face.normal is not None else u

    def _bend(self, a: arb, wanted: arb) -> arb:
        """The slope of a ↦ aᵖ⁻¹, as a secant to the value wanted: Newton's is useless near 0."""
        p = self.exponent
        if p == 2:
            return arb(1)
        distance = (a - _power(wanted.mid(), 1 / (p - 1))).mid()
        if abs(distance) > abs(a) * 1e-10:
            return (_power(a, p - 1) - wanted) / distance
        return _power((abs(a) + _TINY).mid(), p - 2) * (p - 1).numerator / p.denominator


def _power(a: arb, exponent: Fraction) -> arb:
    """sign(a)·|a|^exponent."""
    if a.is_zero() or exponent == 1:
        return a
    return a.sgn() * abs(a) ** (arb(exponent.numerator) / exponent.denominator)


@cache
def grid(ball: Ball, rings: int) -> tuple[Array, Array]:
    """Points of the ball as floats, denser near its boundary, and each one's neighbours."""
    dimension, points = ball.dimension, [np.zeros((1, ball.dimension))]
    for k in range(1, rings + 1):
        if dimension == 2:
            angles = np.linspace(0, 2 * np.pi, 8 * k, endpoint=False)
            directions = np.stack([np.cos(angles), np.sin(angles)], axis=1).round(12)
        else:
            spread = np.random.default_rng(k).normal(size=(2 * k * (dimension - 1), dimension))
            directions = np.concatenate([np.eye(dimension), spread])
            directions = np.concatenate([directions, -directions])
        sizes = np.linalg.norm(directions, float(ball.exponent), axis=1, keepdims=True)
        points.append(directions / sizes * np.sin(k / rings * np.pi / 2))
    nodes = np.concatenate(points)
    if dimension == 1:
        nodes, index = np.sort(nodes, axis=0), np.arange(len(nodes))
        return nodes, np.stack([abs(index - 1), index[-1] - abs(index[-2] - index)], axis=1)
    distances = np.linalg.norm(nodes[:, None] - nodes, axis=2)
    return nodes, distances.argsort(axis=1, kind="stable")[:, 1 : 2 * dimension + 1]
