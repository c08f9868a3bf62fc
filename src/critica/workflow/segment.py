"""Two neighbouring phases: what step 1 hands to step 2."""

from dataclasses import dataclass
from itertools import pairwise

from critica.results import Reduction
from critica.workflow.arguments import Interval


@dataclass(frozen=True)
class Segment:
    """The control intervals of two phases. A transition is sought between their far ends."""

    low: Interval
    high: Interval

    @property
    def boundaries(self) -> Interval:
        return self.low[1], self.high[0]

    @property
    def limits(self) -> Interval:
        return self.low[0], self.high[1]


def segments(reduction: Reduction) -> list[Segment]:
    """Where the reducer shows nothing, the two ends of the range stand for the phases."""
    phases = reduction.phases
    if len(phases) == 1:
        low, high = phases[0]
        end = 0.1 * (high - low)
        phases = [(low, low + end), (high - end, high)]
    return [Segment(*pair) for pair in pairwise(phases)]
