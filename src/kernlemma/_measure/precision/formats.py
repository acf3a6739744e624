"""The floating-point formats that a study can be made in."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._base.errors import unknown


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
