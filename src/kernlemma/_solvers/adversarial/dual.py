"""The dual of (6) on finitely many attacks, and the gap that it leaves.

Attack j on sample i has a feature φ_j, a sign s_j and a weight b_j ≥ 0, and f = Σ s_j·b_j·φ_j.
With c_j = s_j·y_i and H_jk = s_j·s_k·⟨φ_j, φ_k⟩ + nλ·[same sample], the dual is λ(2cᵀb - bᵀHb).
At the optimum each attack in use has the signed residual t_i = nλ·Σ b_j, and none has more.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat

from ..._base.arithmetic import Arithmetic, Array, Balls
from ..._base.errors import Undecided

Columns = Callable[[Array], Array]  # the chosen columns of a matrix

_MID = np.frompyfunc(arb.mid, 1, 1)
_STEPS_PER_ATTACK = 20


def middle(values: Any) -> Any:
    """Balls without their radii, so that comparisons are decided. Floats stay as they are."""
    return _MID(values) if np.asarray(values).dtype == object else values


class Midpoints(Balls):
    """Arb as plain floating point, for searching: nothing that it returns is a bound."""

    def solve(self, matrix: Array, right: Array) -> Array:
        try:
            solved = arb_mat(matrix.tolist()).solve(arb_mat(right.tolist()), algorithm="approx")
        except ZeroDivisionError:
            raise Undecided("a linear system is singular to working precision") from None
        return np.fromiter(solved.entries(), dtype=object).reshape(right.shape)


@dataclass(frozen=True)
class Goal:
    """How near the optimum to come in the RKHS, and the working digits that this takes."""

    distance: arb
    digits: int


def maximise(
    arithmetic: Arithmetic,
    gains: Array,
    columns: Columns | Array,
    samples: Array,
    start: Array,
    tolerance: Any,
    penalty: Any,
    hopeful: Sequence[int] = (),
) -> Array:
    """The b ≥ 0 that maximises 2·gainsᵀb - bᵀHb, from a guess. `columns` is H, or gives them.

    Lawson and Hanson's active set method, taking in each sample's worst attack at once. It stops
    when no attack could add `tolerance` to the maximum. The `hopeful` ones are tried first.
    """
    weights, zero = start.copy(), arithmetic.number(0)
    used = np.array([*np.flatnonzero(weights > zero), *hopeful], dtype=int)
    # Dependent attacks then give a long step, which ends where one of them drops out.
    nudge = 1 + arithmetic.number(10) ** (3 - arithmetic.digits)
    seen: set[bytes] = set()
    for _ in range(_STEPS_PER_ATTACK * len(gains)):
        slack = gains
        if len(used):
            block = columns(used) if callable(columns) else columns[:, used]
            square = block[used]
            square[np.diag_indices(len(used))] *= nudge
            kept, found = _descend(arithmetic, square, gains[used], weights[used])
            weights[used] = zero
            used = used[kept]
            weights[used] = found
            slack = middle(gains - block[:, kept] @ found) if len(used) else gains
        slack = slack.copy()
        slack[used] = zero
        # Beside an attack in use, only the penalty nλ resists: a slack s may add s²/(nλ).
        bounds = (tolerance / weights.sum(), (tolerance * penalty) ** 0.5) if len(used) else (zero,)
        least = min(map(middle, bounds))
        worst: dict[int, int] = {}
        for j in np.flatnonzero(slack > least).tolist():
            if slack[j] >= slack[worst.setdefault(samples[j], j)]:
                worst[samples[j]] = j
        # Only round-off can lead back to the same attacks.
        if not worst or (key := np.sort(used).tobytes()) in seen:
            break
        seen.add(key)
        used = np.concatenate([used, list(worst.values())])
    return weights


def _descend(
    arithmetic: Arithmetic, square: Array, gains: Array, weights: Array
) -> tuple[Array, Array]:
    """Walk to the unconstrained maximum, dropping each weight that reaches 0 on the way."""
    kept = np.arange(len(gains))
    while len(kept):
        target = arithmetic.solve(square[np.ix_(kept, kept)], gains[kept, None])[:, 0]
        falling = np.flatnonzero(target < 0)
        if not len(falling):
            return kept, target
        reach = middle(weights[falling] / (weights[falling] - target[falling]))
        step = reach.min()
        staying = np.ones(len(kept), dtype=bool)
        staying[falling[reach <= step]] = False
        kept, weights = kept[staying], middle(abs(weights + (target - weights) * step))[staying]
    return kept, weights


def signed(
    products: Array, rows: tuple[Array, Array], columns: tuple[Array, Array], penalty: Any
) -> Array:
    """A block of H, from the features' products and each side's samples and signs."""
    block = products.copy()
    opposed = rows[1][:, None] != columns[1]
    block[opposed] = -block[opposed]
    block[rows[0][:, None] == columns[0]] += penalty
    return block


def with_both_signs(products: Columns, samples: Array, signs: Array, penalty: Any) -> Columns:
    """Columns of H, each computed once, for attacks whose second half has the first's features."""
    known: dict[int, Array] = {}

    def columns(chosen: Array) -> Array:
        if len(new := np.array([j for j in chosen if j not in known])):
            half, sides = products(new % (len(signs) // 2)), (samples[new], signs[new])
            block = signed(np.vstack([half, half]), (samples, signs), sides, penalty)
            known.update(zip(new, block.T, strict=True))
        return np.array([known[j] for j in chosen]).T

    return columns


class Bracket(NamedTuple):
    """The optimum, and the objective at f, both lie between `dual` and `dual + gap`."""

    dual: arb
    gap: arb


def bracket(
    lam: arb, samples: Array, weights: Array, gains: Array, residuals: Array, worst: Sequence[arb]
) -> Bracket:
    """From the attacks' signed residuals, and a bound on each sample's worst residual.

    The gap is summed from terms that each vanish at the optimum, so that nothing large cancels.
    """
    count = len(worst)
    dual = gap = arb(0)
    for i, bound in enumerate(worst):
        own = samples == i
        level = count * lam * sum(weights[own], arb(0))
        dual += lam * sum(weights[own] * (gains[own] + residuals[own])) - level * level / count
        gap += (bound - level) * (bound - level) / count
        gap += 2 * lam * sum(weights[own] * np.subtract(bound, residuals[own]))
    return Bracket(dual, gap.abs_upper())
