"""A path of 20 values of λ against refitting scikit-learn's KernelRidge for each.

Both sides fit the same perturbed samples of the paper's two settings, and predict at 500 points.
Run it as `python benchmarks/lambda_path.py`.
"""

from collections.abc import Callable
from time import perf_counter

import numpy as np
from sklearn.kernel_ridge import KernelRidge

from kernlemma.estimators import AugmentedKernelRidge

EPS, PERTURBATIONS = 0.1, 40
LAMS = np.logspace(-7, -1, 20)
# The dimension, the samples, our kernel, the peer's, and the ratio aimed at.
SETTINGS = {
    "setting 1": (3, 50, "gaussian(gamma=10)", {"kernel": "rbf", "gamma": 10}, 3),
    "setting 2": (20, 150, "dot(x, z) + 10*dot(x, z)^2", {"kernel": "precomputed"}, 100),
}


def timed(work: Callable[[], list[np.ndarray]], runs: int) -> tuple[float, np.ndarray]:
    seconds = []
    for _ in range(runs):
        start = perf_counter()
        predictions = work()
        seconds.append(perf_counter() - start)
    return min(seconds), np.array(predictions)


def quadratic(x: np.ndarray, z: np.ndarray) -> np.ndarray:
    dot = x @ z.T
    return dot + 10 * dot**2


def compare(name: str) -> None:
    dimension, samples, kernel, options, aim = SETTINGS[name]
    rng = np.random.default_rng(0)

    def unit(*shape: int) -> np.ndarray:
        vectors = rng.normal(size=(*shape, dimension))
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)

    x, test, deltas = unit(samples), unit(500), unit(samples, PERTURBATIONS)
    y = x[:, 0] + x[:, 1] ** 2

    def ours() -> list[np.ndarray]:
        model = AugmentedKernelRidge(kernel, eps=EPS, perturbations=deltas)
        return [fitted.predict(test) for fitted in model.path(x, y, LAMS)]

    def peer() -> list[np.ndarray]:
        train, at = (x[:, None] + EPS * deltas).reshape(-1, dimension), test
        if options["kernel"] == "precomputed":  # It has no such kernel; computed once for all λ.
            train, at = quadratic(train, train), quadratic(test, train)
        labels = np.repeat(y, PERTURBATIONS)
        models = (KernelRidge(alpha=len(labels) * lam, **options) for lam in LAMS)
        return [model.fit(train, labels).predict(at) for model in models]

    (fast, predictions), (slow, expected) = timed(ours, 2), timed(peer, 2 if aim < 10 else 1)
    difference = np.abs(predictions - expected).max()
    print(
        f"{name}: path {fast:.2f} s, KernelRidge {slow:.1f} s, {slow / fast:.1f} times faster "
        f"(aim: {aim}); predictions differ by {difference:.0e}"
    )
    if difference > 1e-7:
        raise SystemExit("the predictions are not the same")


if __name__ == "__main__":
    for setting in SETTINGS:
        compare(setting)
