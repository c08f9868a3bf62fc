"""The result of step 1: the phases that dimensionality reduction shows."""

from itertools import pairwise

import numpy as np

from critica.results.base import Record, Result

_MOST_PIXELS_PER_SIDE = 128


class Snapshot(Record):
    """One configuration as a picture: a plane of it, or a corner of a large one."""

    control: float
    pixels: list[list[float]]
    states: int | None = None
    angular: bool = False


def plane(configuration: np.typing.NDArray[np.generic]) -> list[list[float]]:
    """The plane of the two longest axes; a chain becomes one row."""
    sites = np.atleast_2d(configuration)
    shown = np.argsort(np.negative(sites.shape), kind="stable")[:2]
    cut = tuple(slice(_MOST_PIXELS_PER_SIDE) if axis in shown else 0 for axis in range(sites.ndim))
    return rounded(sites[cut])


def rounded(values: np.typing.ArrayLike) -> list:  # type: ignore[type-arg]
    """Nested lists with about five digits, which is all that a figure shows."""
    numbers = np.asarray(values, float)
    scale = np.abs(numbers).max(initial=0) or 1
    return list(numbers.round(4 - int(np.floor(np.log10(scale)))).tolist())


class Embedding(Record):
    """One reducer's points. ``axis`` and ``stacked`` are the reducer's own."""

    reducer: str
    axis: str
    stacked: bool
    control: list[float]
    coordinates: list[list[float]]


class Profile(Record):
    """The curve from which the phases were read: flat inside a phase, steep between two."""

    name: str
    control: list[float]
    value: list[float]
    error: list[float]


class ReductionEvidence(Record):
    embeddings: list[Embedding] = []
    profile: Profile | None = None
    snapshots: list[Snapshot] = []


class Reduction(Result):
    """``phases`` are sorted intervals of the control, each safely inside one phase.

    One interval, the whole range, means that the reducer shows no change of phase.
    """

    size: int
    control_name: str = "control"
    reducer: str
    phases: list[tuple[float, float]]
    evidence: ReductionEvidence = ReductionEvidence()

    @property
    def boundaries(self) -> list[tuple[float, float]]:
        """The paper's preliminary boundaries: the gap between each two neighbouring phases."""
        return [(below[1], above[0]) for below, above in pairwise(self.phases)]

    def summary(self) -> dict[str, object]:
        return super().summary() | {"boundaries": [list(gap) for gap in self.boundaries]}

    def describe(self) -> str:
        spans = [f"{low:.5g} to {high:.5g}" for low, high in self.phases]
        opening = f"At size {self.size}, {self.reducer} shows"
        if len(spans) == 1:
            return f"{opening} no change of phase for {self.control_name} {spans[0]}."
        listed = f"{', '.join(spans[:-1])} and {spans[-1]}"
        return f"{opening} {len(spans)} phases, at {self.control_name} {listed}."
