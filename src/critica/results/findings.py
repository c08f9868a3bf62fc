"""The result of `run`: the transitions, and all that led to them."""

from typing import Literal

from critica.results.base import Record
from critica.results.conclusion import Concluded
from critica.results.iteration import Iteration
from critica.results.reduction import Reduction
from critica.results.scaling import Scaling, Trace


class OrderEvidence(Record):
    """The learned order parameter m: its curves by size, and its weights over the lattice."""

    kind: Literal["linear", "network"]
    components: int
    means: list[Trace] = []
    variances: list[Trace] = []
    histograms: list[Trace] = []
    weights: list[list[list[float]]] = []


class SegmentEvidence(Record):
    """What was learned between two neighbouring phases."""

    iterations: list[Iteration] = []
    order_parameter: OrderEvidence | None = None
    scaling: Scaling | None = None


class FindingsEvidence(Record):
    reduction: Reduction | None = None
    segments: list[SegmentEvidence] = []


class Findings(Concluded):
    """``transitions`` is sorted by critical point, and empty when none lies in ``range``.

    ``notes`` say how each was found and what would sharpen it. ``bounds`` names the
    quantities that are upper bounds rather than values.
    """

    range: tuple[float, float]
    bounds: list[str] = []
    notes: list[str] = []
    evidence: FindingsEvidence = FindingsEvidence()

    def describe(self) -> str:
        return "\n".join([" ".join(self.answers(self.range)), *self.notes])
