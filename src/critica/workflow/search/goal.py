"""What the user asks of a search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from critica.defaults import DEFAULT_BUDGET_SECONDS, DEFAULT_PRECISION
from critica.workflow.arguments import Interval

_MOST_DEFAULT_SECONDS = 1500.0


@dataclass(frozen=True)
class Goal:
    """``sizes`` and ``seconds`` are None where they are left to the search."""

    sizes: Sequence[int] | None
    range: Interval
    precision: float
    seconds: float | None
    estimator: Any = None

    @property
    def default_seconds(self) -> float:
        """Generous for one who asks for more than the default precision."""
        finer = max(1.0, DEFAULT_PRECISION / self.precision)
        return min(DEFAULT_BUDGET_SECONDS * finer**4, _MOST_DEFAULT_SECONDS)
