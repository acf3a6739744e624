"""A path of 20 values of λ against refitting scikit-learn's KernelRidge for each.

Both sides fit the same perturbed samples of the paper's two settings, and predict at 500 points.
Each refit costs the same, so the peer is timed on every fifth λ, and that time is scaled up.
"""

import numpy as np
from _harness import cpu_time, header, row
from sklearn.kernel_ridge import KernelRidge

from kernlemma.estimators import AugmentedKernelRidge

EPS, PERTURBATIONS = 0.1, 40
LAMS, EVERY = np.logspace(-7, -1, 20), 5
# The dimension, the samples, our kernel, and the peer's.
SETTINGS = {
    "setting 1": (3, 50, "gaussian(gamma=10)", {"kernel": "rbf", "gamma": 10}),
    "setting 2": (20, 150, "dot(x, z) + 10*dot(x, z)^2", {"kernel": "precomputed"}),
}


def quadratic(x: np.ndarray, z: np.ndarray) -> np.ndarray:
    dot = x @ z.T
    return dot + 10 * dot**2


def compare(name: str) -> None:
    dimension, samples, kernel, options = SETTINGS[name]
    rng = np.random.default_rng(0)

    def unit(*shape: int) -> np.ndarray:
        vectors = rng.normal(size=(*shape, dimension))
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)

    x, test, deltas = unit(samples), unit(500), unit(samples, PERTURBATIONS)
    y = x[:, 0] + x[:, 1] ** 2

    def ours() -> list[np.ndarray]:
        model = AugmentedKernelRidge(kernel, eps=EPS, perturbations=deltas)
        return [fitted.predict(test) for fitted in model.path(x, y, LAMS)]

    train, at = (x[:, None] + EPS * deltas).reshape(-1, dimension), test
    if options["kernel"] == "precomputed":  # It has no such kernel, and is not charged for it.
        train, at = quadratic(train, train), quadratic(test, train)

    def peer() -> list[np.ndarray]:
        labels = np.repeat(y, PERTURBATIONS)
        models = (KernelRidge(alpha=len(labels) * lam, **options) for lam in LAMS[::EVERY])
        return [model.fit(train, labels).predict(at) for model in models]

    ours()  # imports and compilation
    (fast, predictions), (part, expected) = cpu_time(ours), cpu_time(peer)
    slow, difference = EVERY * part, np.abs(np.array(predictions[::EVERY]) - expected).max()
    if difference > 1e-7:
        raise SystemExit("the predictions are not the same")
    size = f"{name}: {len(train):,} points in ℝ^{dimension}"
    row(size, f"{fast:.2g}", f"{slow:.2g}", f"{slow / fast:.3g}", f"{difference:.0e}")


if __name__ == "__main__":
    header("the paper's", "seconds", "`KernelRidge`'s", "times faster", "predictions differ by")
    for setting in SETTINGS:
        compare(setting)
