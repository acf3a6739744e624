"""What a solver returns at one working precision."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._base.accuracy import Reading
from .._rkhs.expansion import Expansion


@dataclass(frozen=True, eq=False)
class Fitted:
    function: Expansion
    objective: Reading | None = None
    gap: Any = None  # bounds the objective at `function` less the optimum
    offset: Reading = (0, 0)  # a constant added to every prediction
    details: Mapping[str, Any] = field(default_factory=dict)  # plain data for the user
    notices: tuple[str, ...] = ()
