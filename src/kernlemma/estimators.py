"""The augmented and adversarial estimators, (18) and (19), for scikit-learn."""

import warnings
from copy import copy
from dataclasses import replace
from itertools import islice
from math import ceil
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils.validation import (
        check_array,
        check_is_fitted,
        check_random_state,
        validate_data,
    )
except ImportError:
    raise ImportError("kernlemma.estimators needs an extra: pip install scikit-learn") from None

from ._base.errors import InputError, unknown
from ._solvers.floats.adversarial import adversarial, descent
from ._solvers.floats.augmented import augmented
from ._solvers.floats.fits import TOLERANCE, Fits, Samples, directions
from ._solvers.floats.kernels import FloatKernel

__all__ = ["AdversarialKernelRidge", "AugmentedKernelRidge", "RoundOffWarning"]


class RoundOffWarning(RuntimeWarning):
    """Round-off may have changed the fit by more than 1%.

    Args:
        *args: The message, which names the values of λ.

    Example:
        >>> import warnings
        >>> from kernlemma.estimators import AugmentedKernelRidge, RoundOffWarning
        >>> with warnings.catch_warnings(record=True) as caught:
        ...     warnings.simplefilter("always")
        ...     _ = AugmentedKernelRidge(eps=1e-9, lam=1e-22).fit([[0], [1]], [0, 1])
        >>> caught[0].category is RoundOffWarning
        True
    """


class _PerturbedKernelRidge(RegressorMixin, BaseEstimator):
    def __init__(
        self,
        kernel: Any = "gaussian(gamma=1)",
        *,
        eps: float = 0.1,
        lam: float = 1e-3,
        perturbations: Any = 40,
        random_state: Any = None,
    ) -> None:
        self.kernel = kernel
        self.eps = eps
        self.lam = lam
        self.perturbations = perturbations
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to the rows of X and the labels y."""
        self.__dict__.update(vars(self._path(X, y, [self.lam])[0]))
        return self

    def path(self, X: Any, y: Any, lams: Any) -> list[Self]:
        """A fitted copy of this estimator for each λ, all with the same perturbations."""
        if np.ndim(lams) != 1 or not len(lams):
            raise InputError("lams must be a list of one or more numbers")
        return self._path(X, y, list(lams))

    def predict(self, X: Any) -> np.ndarray:
        """The fitted function at each row of X."""
        X = self._points(X)
        return self._fits.predict(X)[0]

    def gradient(self, X: Any) -> np.ndarray:
        """The fitted function's gradient at each row of X."""
        X = self._points(X)
        return self._fits.gradient(X)[0]

    def lipschitz(self, X: Any) -> float:
        """The paper's estimate of the Lipschitz constant: the longest gradient at the rows of X."""
        X = self._points(X)
        return float(self._fits.lipschitz(X)[0])

    def _points(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _path(self, X: Any, y: Any, lams: list[float]) -> list[Self]:
        _require_not_negative("eps", self.eps)
        for lam in lams:
            _require_not_negative("lam", lam)
        base = copy(self)
        X, y = validate_data(base, X, y, dtype=np.float64, y_numeric=True)
        rng = check_random_state(self.random_state)
        samples = Samples.of(X, y.astype(float), float(self.eps) * self._directions(rng, *X.shape))
        fits, steps = self._solve(
            FloatKernel(self.kernel, X.shape[1]), samples, np.array(lams, float), rng
        )

        models = [copy(base) for _ in lams]
        for k, model in enumerate(models):
            model._keep(replace(fits, coefficients=fits.coefficients[[k]]), lams[k], fits.errors[k])
            if steps is not None:
                model.n_iter_ = steps[k]
        if lost := [f"{float(m.lam):g}" for m in models if not m.round_off_ <= TOLERANCE]:
            warnings.warn(
                f"round-off may have changed the fit by more than 1% at lam = {', '.join(lost)}: "
                "raise lam, or use kernlemma.solve, which raises its precision",
                RoundOffWarning,
                stacklevel=3,
            )
        return models

    def _keep(self, fits: Fits, lam: float, error: float) -> None:
        self._fits, self.lam, self.round_off_ = fits, lam, float(error)

    def _directions(self, rng: np.random.RandomState, n: int, p: int) -> np.ndarray:
        if np.ndim(self.perturbations) == 0:
            _require_count("perturbations", self.perturbations)
            return directions(rng, n, self.perturbations if self.eps else 1, p)
        given = check_array(self.perturbations, allow_nd=True, input_name="perturbations")
        if given.shape[-1] != p or given.shape[:-2] not in ((), (n,)):
            raise InputError(
                f"perturbations has the shape {given.shape}, not (K, {p}) or ({n}, K, {p})"
            )
        return given

    def _solve(
        self, kernel: FloatKernel, samples: Samples, lams: np.ndarray, rng: np.random.RandomState
    ) -> tuple[Fits, list[int] | None]:
        """The fits, and the steps that each took."""
        raise NotImplementedError


class AugmentedKernelRidge(_PerturbedKernelRidge):
    """Minimise the mean of (yᵢ − f(xᵢ + εδ))² over samples i and δ ∈ Δᵢ, plus λ‖f‖².

    The loss is a mean, so at `eps=0` this is `KernelRidge` with `alpha = n * lam`. `path`
    factorises once. After `fit`, `round_off_` estimates the relative error of f in the RKHS norm.

    Args:
        kernel: A name, a formula, a `Kernel` or a kernel object of scikit-learn.
        eps: The size ε of the perturbations.
        lam: The weight λ of ‖f‖².
        perturbations: The number of random unit vectors in each Δᵢ, or else the vectors, with the
            shape (K, p) or (n, K, p).
        random_state: Seeds the perturbations.

    Example:
        >>> from kernlemma.estimators import AugmentedKernelRidge
        >>> model = AugmentedKernelRidge("dot(x, z)", eps=1, lam=0.5, perturbations=[[1], [-1]])
        >>> model.fit([[1]], [1]).predict([[1]]).round(6)
        array([0.4])
    """

    def _solve(
        self, kernel: FloatKernel, samples: Samples, lams: np.ndarray, rng: np.random.RandomState
    ) -> tuple[Fits, None]:
        return augmented(kernel, samples, lams), None


class AdversarialKernelRidge(_PerturbedKernelRidge):
    """Minimise the mean over i of the largest (yᵢ − f(xᵢ + εδ))² for δ ∈ Δᵢ, plus λ‖f‖².

    Args:
        kernel: A name, a formula, a `Kernel` or a kernel object of scikit-learn.
        eps: The size ε of the perturbations.
        lam: The weight λ of ‖f‖².
        perturbations: The number of random unit vectors in each Δᵢ, or else the vectors, with the
            shape (K, p) or (n, K, p).
        solver: "exact" finds the minimiser; "descent" takes gradient steps from f = 0.
        max_iter: How many steps.
        step_scale: The k-th step has the size `step_scale * min(0.04, 4/√k)`.
        early_stopping: Keep the step with the least error on held-out samples, as `n_iter_`.
        validation_fraction: The share of the samples that is held out.
        n_iter_no_change: Stop once so many steps bring no better one.
        random_state: Seeds the perturbations and the held-out share.

    Example:
        >>> from kernlemma.estimators import AdversarialKernelRidge
        >>> model = AdversarialKernelRidge("dot(x, z)", eps=0.5, lam=1, perturbations=[[1], [-1]])
        >>> model.fit([[1]], [1]).predict([[1]]).round(6)
        array([0.4])
    """

    def __init__(
        self,
        kernel: Any = "gaussian(gamma=1)",
        *,
        eps: float = 0.1,
        lam: float = 1e-3,
        perturbations: Any = 40,
        solver: str = "exact",
        max_iter: int = 1000,
        step_scale: float = 1.0,
        early_stopping: bool = False,
        validation_fraction: float = 0.2,
        n_iter_no_change: int = 100,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            kernel, eps=eps, lam=lam, perturbations=perturbations, random_state=random_state
        )
        self.solver = solver
        self.max_iter = max_iter
        self.step_scale = step_scale
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change

    def _solve(
        self, kernel: FloatKernel, samples: Samples, lams: np.ndarray, rng: np.random.RandomState
    ) -> tuple[Fits, list[int]]:
        if self.solver not in ("exact", "descent"):
            raise unknown("solver", str(self.solver), ("exact", "descent"))
        if self.solver == "exact":
            if self.early_stopping:
                raise InputError('early_stopping needs solver="descent"')
            return adversarial(kernel, samples, lams), [1] * len(lams)
        _require_count("max_iter", self.max_iter)
        _require_count("n_iter_no_change", self.n_iter_no_change)
        _require_not_negative("step_scale", self.step_scale)
        held = None
        if self.early_stopping:
            _require_not_negative("validation_fraction", self.validation_fraction)
            n = len(samples.y)
            out = rng.permutation(n) < ceil(self.validation_fraction * n)
            if out.all() or not out.any():
                raise InputError(f"validation_fraction leaves no rows on one side: n_samples={n}")
            held, samples = samples.subset(out), samples.subset(~out)
        runs = [self._descend(kernel, samples, lam, held) for lam in lams]
        coefficients, errors = np.array([c for c, _ in runs]), np.full(len(lams), samples.round_off)
        return Fits(kernel, samples.flat, coefficients, errors), [step for _, step in runs]

    def _descend(
        self, kernel: FloatKernel, samples: Samples, lam: float, held: Samples | None
    ) -> tuple[np.ndarray, int]:
        steps = descent(kernel, samples, lam, self.step_scale)
        if held is None:
            return next(islice(steps, self.max_iter - 1, None)), self.max_iter
        columns, least = kernel(held.x, samples.flat), np.inf
        for step, coefficients in enumerate(islice(steps, self.max_iter), start=1):
            error = np.mean((columns @ coefficients - held.y) ** 2)
            if error < least or step == 1:
                least, best = error, (coefficients.copy(), step)
            elif step - best[1] >= self.n_iter_no_change:
                break
        return best


def _require_not_negative(name: str, value: Any) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise InputError(f"{name} must be a number that is not negative, not {value!r}")


def _require_count(name: str, value: Any) -> None:
    if not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number from 1 up, not {value!r}")
