"""Runs the iterative proposal at each size, starting from the last size's bracket."""

import copy

import numpy as np

from critica.contracts import Classifier, Integers, Learner
from critica.ensemble.reading import as_tree
from critica.results import Iteration
from critica.statistics.grouping import rows_by_value
from critica.workflow.arguments import Interval
from critica.workflow.iteration.narrowing import iterate_source
from critica.workflow.segment import Segment
from critica.workflow.sources.base import Source
from critica.workflow.sources.stored import StoredSource

_FEWEST_TO_LEARN_FROM = 12


class Brackets:
    """Each size's iteration, its trained learner, and the rows which that learner may have seen."""

    def __init__(self, source: Source, segment: Segment, classifier: Classifier) -> None:
        self._source, self._segment, self._classifier = source, segment, classifier
        self.iterations: dict[int, Iteration] = {}
        self.learners: dict[int, Learner] = {}
        self.seen_rows: dict[int, Integers] = {}

    def narrow(self, size: int, peak: tuple[float, float] | None = None) -> None:
        """Iterate at one size, sampling on demand if the source can.

        Given the point and width of a ``peak``, use only a part of the samples in hand round it.
        """
        if size in self.iterations:
            return
        source, start, tolerance = self._source, self._start(size), None
        window = -np.inf, np.inf
        if peak is not None:
            point, width = peak
            # A classifier cannot label samples from within the rounded transition.
            tolerance = 4 * width
            below, above = np.clip([point - start[0], start[1] - point], 2 * width, 3 * width)
            start, window = (point - below, point + above), (point - 8 * width, point + 8 * width)
        if peak is not None or not source.can_sample:
            self.seen_rows[size] = _share_to_learn_from(source, size, window)
            share = source.dataset(size).isel(sample=self.seen_rows[size])
            source = StoredSource(as_tree(share), source.seed)
            start = tuple(np.clip(start, *source.range).tolist())
            start = start if start[0] < start[1] else source.range
        earlier = self.learners.get(self._last_before(size) or 0)
        self.iterations[size], self.learners[size] = iterate_source(
            source,
            size,
            self._classifier,
            start,
            source.seed,
            limits=self._segment.limits,
            tolerance=tolerance,
            learner=copy.deepcopy(earlier) if self._trains_on(earlier, size) else None,
        )
        self.seen_rows.setdefault(size, np.arange(source.dataset(size).sizes["sample"]))

    def bracket(self, size: int) -> Interval:
        """The bracket of this size or the last before it, or else the preliminary boundaries."""
        found = self._last_before(size + 1)
        return self._segment.boundaries if found is None else self.iterations[found].boundaries

    def _start(self, size: int) -> Interval:
        """A bracket need not hold the next size's point, which drifts: start twice as wide."""
        if self._last_before(size) is None:
            return self._segment.boundaries
        low, high = self.bracket(size)
        half, (least, most) = (high - low) / 2, self._segment.boundaries
        return max(low - half, min(least, low)), min(high + half, max(most, high))

    def _last_before(self, size: int) -> int | None:
        done = [each for each, found in self.iterations.items() if found.estimate is not None]
        return max((each for each in done if each < size), default=None)

    def _trains_on(self, learner: Learner | None, size: int) -> bool:
        layout = self._source.layout(size)
        return learner is not None and layout is not None and learner.accepts(layout)


def _share_to_learn_from(source: Source, size: int, window: Interval) -> Integers:
    """The first third of each control value's samples, or up to half where they are few."""
    values, groups = rows_by_value(source.dataset(size)["control"].values)
    inside = np.flatnonzero((window[0] <= values) & (values <= window[1]))
    groups = [groups[index] for index in inside] if inside.size > 1 else groups
    counts = (max(len(g) // 3, min(-(-len(g) // 2), _FEWEST_TO_LEARN_FROM)) for g in groups)
    return np.concatenate([rows[:count] for rows, count in zip(groups, counts, strict=True)])
