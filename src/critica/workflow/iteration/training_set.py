"""The labelled samples, whose innermost values are the boundaries."""

from dataclasses import dataclass

import numpy as np

from critica.contracts import Array, Integers

LOW, HIGH = 0, 1
_HELD_OUT = np.s_[5::6]


@dataclass(frozen=True)
class Samples:
    """The configurations at one control value, or at a few neighbours with it as their edge."""

    control: float
    configurations: Array


class TrainingSet:
    """Labelled samples, each phase's from the far end inward. The innermost are the boundaries."""

    def __init__(self, margins: list[list[Samples]]) -> None:
        self.phases = [
            [Samples(each.control, np.delete(each.configurations, _HELD_OUT, 0)) for each in side]
            for side in margins
        ]
        self.held_out = _labelled([[s.configurations[_HELD_OUT] for s in side] for side in margins])
        self._newest = LOW

    @property
    def boundaries(self) -> tuple[float, float]:
        return self.phases[LOW][-1].control, self.phases[HIGH][-1].control

    def arrays(self) -> tuple[Array, Integers]:
        """All the configurations, and their labels."""
        return _labelled([[each.configurations for each in phase] for phase in self.phases])

    def add(self, samples: Samples, label: int) -> None:
        self.phases[label].append(samples)
        self._newest = label

    def purge(self) -> float:
        """Remove the samples added last, and return their control value."""
        return self.phases[self._newest].pop().control

    def widen(self) -> bool:
        """Give up the innermost preliminary samples of each phase, if any has more."""
        spare = [phase for phase in self.phases if len(phase) > 1]
        for phase in spare:
            phase.pop()
        return bool(spare)


def _labelled(phases: list[list[Array]]) -> tuple[Array, Integers]:
    labels = np.repeat([LOW, HIGH], [sum(map(len, parts)) for parts in phases])
    return np.concatenate(phases[LOW] + phases[HIGH]), labels
