"""What one configuration looks like, and how it becomes numbers."""

import math
from dataclasses import dataclass

import numpy as np

from critica.contracts.arrays import Array, Floats


@dataclass(frozen=True)
class Layout:
    """The shape of a configuration and the kind of value at each site.

    ``states`` counts the uint8 states 0, 1, …; it is None for real values, which are
    angles in radians if ``angular``.
    """

    shape: tuple[int, ...]
    states: int | None = None
    angular: bool = False

    @property
    def sites(self) -> int:
        return math.prod(self.shape)

    @property
    def channels(self) -> int:
        """The length of the last axis that `encode` adds."""
        return self.states or (2 if self.angular else 1)

    @property
    def dtype(self) -> np.dtype[np.generic]:
        return np.dtype(np.uint8 if self.states else np.float32)

    def encode(self, configurations: Array) -> Floats:
        """Add a channel axis: one-hot for states, which are names, and (cos, sin) for angles."""
        if self.states:
            return np.eye(self.states, dtype=np.float32).take(configurations, axis=0)
        values = np.asarray(configurations, np.float32)
        if self.angular:
            return np.stack([np.cos(values), np.sin(values)], axis=-1)
        return values[..., None]
