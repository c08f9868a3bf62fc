"""The result of step 2: the bracket that a classifier narrowed at one size."""

from typing import Literal, TypeAlias

from critica.results.base import Record, Result
from critica.results.reduction import Reduction, Snapshot

StopReason: TypeAlias = Literal[
    "converged",
    "resolution",
    "rollback",
    "undecided",
    "unlabelled",
    "round_limit",
    "inseparable",
    "one_phase",
]

_WHY: dict[StopReason, str] = {
    "converged": "the bracket is as narrow as was asked",
    "resolution": "the ensemble has no further control value to label inside the bracket",
    "rollback": "samples nearer the transition could not be learned, and were purged",
    "undecided": "the classifier cannot tell the phase of the samples at the midpoint",
    "unlabelled": "no samples between the midpoint and the boundary took the boundary's label",
    "round_limit": "it reached the limit on rounds",
    "inseparable": "the classifier cannot tell the two sides apart",
    "one_phase": "the reducer shows that bracket to lie inside one phase",
}


class Step(Record):
    """The boundaries after one round. ``accuracy`` is that of the round's training."""

    action: Literal["start", "label", "rollback", "widen"]
    low: float
    high: float
    estimate: float
    accuracy: float | None = None


class Verdict(Record):
    """The share of the samples at one control value that the classifier calls the high phase."""

    control: float
    high_share: float


class Images(Record):
    """A stack of weights or outputs. ``snapshot`` is the input that gave the outputs."""

    title: str
    images: list[list[list[float]]]
    snapshot: Snapshot | None = None


class IterationEvidence(Record):
    verdicts: list[Verdict] = []
    network: list[Images] = []
    reduction: Reduction | None = None


class Iteration(Result):
    """``estimate`` is the midpoint of ``boundaries``, or None if no change of phase was found.

    It is a finite-size point with no error bar: the bracket need not hold the critical point.
    """

    estimate: float | None
    boundaries: tuple[float, float]
    stop_reason: StopReason
    trajectory: list[Step]
    size: int
    classifier: str
    control_name: str = "control"
    evidence: IterationEvidence = IterationEvidence()

    def describe(self) -> str:
        low, high = self.boundaries
        bracket = f"between {low:.5g} and {high:.5g}"
        why = _WHY[self.stop_reason]
        if self.estimate is None:
            return (
                f"At size {self.size}, {self.classifier} finds no phase boundary {bracket}: {why}."
            )
        return (
            f"At size {self.size}, {self.classifier} puts the change of phase at "
            f"{self.control_name} = {self.estimate:.5g}, {bracket}.\n"
            f"The iteration stopped because {why}.\n"
            "This is a finite-size point; `run` gives the infinite-size one, with an error bar."
        )
