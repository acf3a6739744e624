"""The search for the attacks that hold up the optimum over whole balls.

Each round solves the dual on a pool of attacks, and adds the peaks of the residuals to the pool.
That alone converges, but slowly. So it also adds the places where Newton's method expects the
peaks to end up, which makes the convergence quadratic wherever the peaks are isolated.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from flint import arb

from ..._base.arithmetic import Array
from ..._base.errors import Undecided
from ..._rkhs.gram import partials
from .balls import Ball
from .dual import Bracket, Goal, maximise, middle, signed, with_both_signs
from .features import Attack, Features, Mixture, Values, labels, require_finite
from .peaks import Peak, between, climb, merged, model, on_grid, summits

_MAX_ROUNDS = 60
_MAX_NEWTON_STEPS = 25
_MAX_ATTACKS_PER_BALL = 150
_MAX_RINGS = {1: 400, 2: 12}


@dataclass(frozen=True, eq=False)
class Found:
    f: Mixture
    peaks: list[Attack]
    worst: list[arb]  # each sample's highest peak
    bracket: Bracket  # right if no peak was missed
    converged: bool


class Search:
    """Use it while the features' arithmetic is active."""

    def __init__(self, features: Features, ball: Ball, goal: Goal) -> None:
        self.features, self.ball, self.arithmetic = features, ball, features.arithmetic
        self.samples = range(len(features.x))
        self.penalty = features.lam * len(features.x)
        self.tolerance = (goal.distance * goal.distance).mid()
        self.nodes = cache(lambda sample, rings: on_grid(ball, sample, rings))
        # The weights sum to at most max|y|/λ, so no residual this small can matter.
        self.flat = (self.tolerance * features.lam / (1000 * abs(middle(features.y)).max())).mid()

    def run(self, start: Mixture | None = None, extra: Sequence[Attack] = ()) -> Found:
        coarse = [node for i in self.samples for node in self.nodes(i, 1)]
        f = start or Mixture([], np.array([], dtype=object))
        if start is None or extra:
            f = self._best(f, extra, coarse)
        spare: list[Attack] = []
        rounds: list[Found] = []
        while True:
            peaks, weights = self._scan(f)
            rounds.append(found := self._judged(f, peaks))
            if found.converged or self._is_stuck(rounds):
                return min(rounds, key=lambda outcome: outcome.bracket.gap)
            levels, fresh = self._levels(f), [*f.attacks, *found.peaks]
            damping = np.full(len(levels), self.flat)
            if len(ridged := self._ridged(f, len(rounds))):
                for i in ridged:
                    damping[i] += abs(((found.worst[i] - levels[i]) * levels[i]).mid()).sqrt()
                peaks, weights = self._scan(f, damping)
            ahead = self._newton(peaks, weights, found.bracket.gap / self.features.lam, damping)
            higher = [p.attack for p in peaks if p.height > levels[p.attack.sample] + self.flat]
            f = self._best(ahead or f, [] if ahead else higher, [*fresh, *spare, *coarse])
            spare = fresh

    def _is_stuck(self, rounds: list[Found]) -> bool:
        """Attacks that multiply while the gap only creeps down are filling a region."""
        most, gaps = self._counts(rounds[-1].f).max(), [r.bracket.gap for r in rounds[-3:]]
        creeps = len(gaps) == 3 and gaps[-1] * 10_000 > gaps[0]
        return len(rounds) > _MAX_ROUNDS or most > _MAX_ATTACKS_PER_BALL // (4 if creeps else 1)

    def _ridged(self, f: Mixture, rounds: int) -> Array:
        """The samples whose peaks may lie on a ridge, along which they must not slide this round.

        A crowd of attacks suggests one, and so does slow progress.
        """
        crowd = 0 if rounds > 5 and rounds % 2 else 4 * self.ball.dimension
        damped = self.ball.dimension > 1 and rounds % 4 > 0
        return np.flatnonzero((self._counts(f) > crowd) & damped)

    def _counts(self, f: Mixture) -> Array:
        return np.bincount(labels(f.attacks)[0], minlength=len(self.samples))

    def _levels(self, f: Mixture) -> Array:
        """The residual that each sample's attacks in use share."""
        samples = labels(f.attacks)[0]
        return np.array([sum(f.weights[samples == i]) * self.penalty for i in self.samples])

    def _best(self, start: Mixture, hopeful: Sequence[Attack], others: Sequence[Attack]) -> Mixture:
        """The dual's maximum over all these attacks, each with either sign."""
        pool = [*start.attacks, *hopeful, *others]
        both = [*pool, *(attack._replace(sign=-attack.sign) for attack in pool)]
        samples, signs = labels(both)

        def products(chosen: Array) -> Array:
            return require_finite(self.features.products(pool, [pool[j] for j in chosen])[0])

        columns = with_both_signs(products, samples, signs, self.penalty)
        guess = np.full(len(both), arb(0), dtype=object)
        guess[: len(start.weights)] = start.weights
        gains = middle(self.features.gains(both))
        first = range(len(start.attacks), len(pool) - len(others))
        weights = maximise(
            self.arithmetic,
            gains,
            columns,
            samples,
            guess,
            self.tolerance / 100,
            self.penalty,
            first,
        )
        used = np.flatnonzero(weights > 0)
        return Mixture([both[j] for j in used], weights[used])

    def _scan(self, f: Mixture, damping: Array | None = None) -> tuple[list[Peak], Array]:
        """Every peak that a grid or an attack in use leads to, with the weight that it draws."""
        starts, counts = [*f.attacks, *between(self.ball, f.attacks)], self._counts(f)
        for i in self.samples:
            rings = self._rings(i, counts[i])
            starts += summits(self.features, self.ball, f, self.nodes(i, rings), rings)
        weights = [*f.weights, *[arb(0)] * (len(starts) - len(f.weights))]
        near, drawn = merged(
            climb(self.features, self.ball, f, starts, self.flat, damping=damping), weights
        )
        if damping is not None:
            return near, drawn
        starts = [peak.attack for peak in near]
        return merged(climb(self.features, self.ball, f, starts, self.flat, to_the_top=True), drawn)

    def _rings(self, sample: int, attacks: int) -> int:
        """A grid finer than the kernel's length scale, and than the attacks already in use."""
        if not isinstance(self.features, Values):
            return 1
        centre = [self.features.centre(sample)]
        orders = tuple((a, a) for a in partials(self.ball.dimension, 1))
        size, *slopes = (abs(b[0, 0].mid()) for b in self.features.products(centre, centre, orders))
        waves = min(float((max(slopes) / size).sqrt()), 1e3) if size > 0 else 1
        wanted = 2 + 2 * attacks if self.ball.dimension == 1 else 2 + (attacks > 4) + (attacks > 8)
        return min(wanted + int(4 * waves), _MAX_RINGS.get(self.ball.dimension, 4))

    def _judged(self, f: Mixture, peaks: Sequence[Peak]) -> Found:
        worst = [max(p.height for p in peaks if p.attack.sample == i) for i in self.samples]
        bounds = self.features.bracket(f, worst)
        converged = bounds.gap < self.tolerance * self.features.lam
        return Found(f, [peak.attack for peak in peaks], worst, bounds, converged)

    def _newton(
        self, peaks: list[Peak], weights: Array, gap: arb, damping: Array
    ) -> Mixture | None:
        """Follow the peaks for as long as they are settling."""
        ahead, unrest = None, []
        for _ in range(_MAX_NEWTON_STEPS):
            try:
                f, weights = self._newton_step(peaks, weights, damping)
            except Undecided:
                break
            if f is None:
                return Mixture([peak.attack for peak in peaks], weights)
            moved = climb(
                self.features, self.ball, f, [p.attack for p in peaks], self.flat, damping=damping
            )
            unrest.append(abs((weights @ [peak.rise for peak in moved]).mid()))
            peaks, weights = merged(moved, weights)
            if unrest[-1] > gap * 1e6 or (len(unrest) > 3 and not unrest[-1] < unrest[-3] / 4):
                return ahead if unrest[-1] < unrest[0] else None
            ahead = Mixture([peak.attack for peak in peaks], weights)
            # The next step would leave about the square of this one's unrest.
            if (
                unrest[-1] < self.tolerance
                or unrest[-1] ** 1.6 < self.tolerance * self.features.lam
            ):
                break
        return ahead

    def _newton_step(
        self, peaks: list[Peak], weights: Array, damping: Array
    ) -> tuple[Mixture | None, Array]:
        """Maximise the dual with each peak free to slide, at the price that its curvature sets.

        A slide enters f as a derivative of the feature. Moving the attack instead would add
        second-order terms, which the large weights of a small λ make ruinous.
        """
        matmul, dimension = self.arithmetic.matmul, self.ball.dimension
        attacks, count = [peak.attack for peak in peaks], len(peaks)
        models = {
            j: model(self.ball, peaks[j], 2.0, damping[attacks[j].sample])
            for j in np.flatnonzero(weights > 0)
        }
        size = sum(len(m.face.tangents) for m in models.values())
        if not size:
            return None, weights
        samples, signs = labels(attacks)
        slides: Array = np.full((size, dimension, count), arb(0), dtype=object)
        price, row = np.full((size, size), arb(0), dtype=object), 0
        for j, (face, stiffness, _) in models.items():
            own = slice(row, row := row + len(stiffness))
            slides[own, :, j] = face.tangents * int(signs[j])
            price[own, own] = stiffness / weights[j]
        slides = slides.reshape(size, -1)
        axes = list(partials(dimension, 1))
        orders = (((), ()), *product(axes[1:], axes))
        values, *rest = map(require_finite, self.features.products(attacks, attacks, orders))
        mixed = matmul(
            slides, np.block([rest[j * len(axes) :][: len(axes)] for j in range(dimension)])
        )
        coupling = mixed[:, :count] * signs
        response = self.arithmetic.solve(matmul(mixed[:, count:], slides.T) + price, coupling)
        square = signed(values, (samples, signs), (samples, signs), self.penalty)
        square = middle(square - matmul(coupling.T, response))
        gains = middle(self.features.gains(attacks))
        weights = maximise(
            self.arithmetic,
            gains,
            square,
            samples,
            weights,
            self.tolerance / 100,
            self.penalty,
            list(np.flatnonzero(weights == 0)) if (damping > self.flat).any() else (),
        )
        shifts = (-(response @ weights) @ slides).reshape(dimension, count).T * signs[:, None]
        return self._slid(attacks, weights, shifts), weights

    def _slid(self, attacks: list[Attack], weights: Array, shifts: Array) -> Mixture:
        """The mixture plus the features' derivatives along the shifts, as difference quotients."""
        # The quotient's step, shift/lever, is far too short for its second-order error to count.
        lever = (abs(middle(shifts)).max() + weights.max()).mid()
        lever = (lever * (1 + lever / abs(middle(self.features.y)).max()) * 2**30).mid()
        kept = list(zip(attacks, weights, strict=True))
        for j, shift in enumerate(middle(shifts)):
            if (shift != 0).any():
                kept[j] = (attacks[j], weights[j] - lever)
                kept.append(
                    (attacks[j]._replace(offset=middle(attacks[j].offset + shift / lever)), lever)
                )
        kept = [(attack, weight) for attack, weight in kept if not weight.is_zero()]
        return Mixture([attack for attack, _ in kept], np.array([w for _, w in kept], dtype=object))
