"""The floating-point formats that a study can be made in."""

import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb

from ..._base.errors import unknown

# The error of a result that is infinite or NaN. JSON has no infinity.
NOT_FINITE = sys.float_info.max


@dataclass(frozen=True)
class Format:
    name: str
    bits: int  # of the significand
    digits: int
    least_exponent: int  # of a normal number

    @property
    def unit(self) -> float:
        """The largest relative error of one rounding."""
        return 2.0**-self.bits

    @property
    def largest(self) -> float:
        return (2 - 2 * self.unit) * 2.0 ** (1 - self.least_exponent)

    def rounded(self, values: Any) -> np.ndarray:
        """Doubles, to the nearest numbers of this format."""
        values = np.asarray(values, dtype=float)
        if self.bits == 53:
            return values
        last = np.maximum(np.frexp(values)[1], self.least_exponent + 1) - self.bits
        nearest = np.ldexp(np.rint(np.ldexp(values, -last)), last)
        return np.where(np.abs(nearest) > self.largest, np.copysign(np.inf, values), nearest)

    def spacing(self, size: arb) -> arb:
        """The unit in the last place, or ulp, of the numbers of this size."""
        mantissa, exponent = size.mid().man_exp()
        leading = int(exponent) + mantissa.bit_length() - 1 if mantissa else self.least_exponent
        return arb(2) ** (max(leading, self.least_exponent) + 1 - self.bits)

    def ulps(self, value: complex, exact: Any) -> float:
        """The error in ulps of the exact value, or NaN if that is beyond this format's range."""
        if not abs(exact) <= self.largest:
            return math.nan
        error = float(abs(exact - value) / self.spacing(abs(exact)))
        return error if error < NOT_FINITE else NOT_FINITE

    def right_digits(self, error: float) -> int:
        """From a relative error."""
        if not error < 1:
            return 0
        return min(int(-math.log10(error)), self.digits) if error else self.digits


FORMATS = {
    "float64": Format("float64", 53, 16, -1022),
    "float32": Format("float32", 24, 7, -126),
    "float16": Format("float16", 11, 3, -14),
    "bfloat16": Format("bfloat16", 8, 2, -126),
}
_SYNONYMS = {"double": "fp64", "single": "fp32", "half": "fp16", "float": "fp64"}


def format_named(dtype: Any) -> Format:
    """From a name, or from a type such as `np.float32`."""
    typed = np.dtype(dtype).name if isinstance(dtype, type) else str(dtype).strip().lower()
    name = _SYNONYMS.get(typed, typed).replace("fp", "float").replace("bf16", "bfloat16")
    if name not in FORMATS:
        raise unknown("dtype", typed, FORMATS)
    return FORMATS[name]
