"""The kernel objects of `sklearn.gaussian_process.kernels`, as formulas."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.errors import InputError
from .formulas import exact


def is_foreign(value: object) -> bool:
    return any(c.__module__ == "sklearn.gaussian_process.kernels" for c in type(value).__mro__)


def translated(k: Any, kernel: Callable[[Any], Any]) -> Any:
    """The same function, built with `kernel`. A subclass may compute anything, so it is refused."""
    match type(k).__name__ if type(k).__module__.startswith("sklearn.") else None:
        case "Sum":
            return kernel(k.k1) + kernel(k.k2)
        case "Product":
            return kernel(k.k1) * kernel(k.k2)
        case "Exponentiation" if float(k.exponent).is_integer() and k.exponent >= 0:
            return kernel(k.kernel) ** int(k.exponent)
        case "Exponentiation":
            power = kernel(f"({(base := kernel(k.kernel))})^({exact(k.exponent)})")
            power._dimension = base._dimension
            return power
        case "ConstantKernel":
            return kernel(str(exact(k.constant_value)))
        case "DotProduct":
            return kernel(f"({exact(k.sigma_0)})^2 + dot(x, z)")
        case "RationalQuadratic":
            alpha, length = _positive(k.alpha), _positive(k.length_scale)
            return kernel(f"(1 + dist2(x, z)/(2*{alpha}*{length}^2))^(-{alpha})")
        case "ExpSineSquared":
            period, length = _positive(k.periodicity), _positive(k.length_scale)
            return kernel(f"exp(-2*sin(pi*dist(x, z)/{period})^2/{length}^2)")
        case "RBF" | "Matern":
            lengths, nu = [*map(_positive, np.ravel(k.length_scale))], getattr(k, "nu", math.inf)
            unit = lengths[0] if len(lengths) == 1 else 1
            gaussian = f"gaussian(gamma=1/(2*{unit}^2))"
            radial = kernel(gaussian if nu == math.inf else f"matern({exact(nu)}, length={unit})")
            if len(lengths) != 1:
                radial = radial.pullback(*(f"x{j}/{unit}" for j, unit in enumerate(lengths, 1)))
                radial._dimension = len(lengths)
            return radial
        case "WhiteKernel":
            raise InputError("WhiteKernel is noise, not a function of two points: use lam instead")
    raise InputError(f"scikit-learn's {type(k).__name__} has no formula here: give one as text")


def _positive(value: Any) -> str:
    if not (number := exact(value)) > 0:
        raise InputError(f"a kernel's scale must be positive, not {value}")
    return str(value) if isinstance(value, float | int) else f"({number})"
