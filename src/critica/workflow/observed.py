"""`run` for a source that has observables but no configurations: sample them, and scale the first.

A scan finds the steep part at each size. Each round then fits the curves, and spends its samples
on a grid round the critical point at every size, so that all sizes cost about the same. A larger
size joins once it can have a useful number of samples at that price.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from critica.contracts import Curves, Floats, Guidance
from critica.results import Scaling
from critica.workflow.budget import Budget
from critica.workflow.measuring import measure_curves
from critica.workflow.progress import progress
from critica.workflow.scale import scale_curves, scale_stored
from critica.workflow.source import ModelSource, Source

_FIRST_SIZES = 4
_POINTS, _EXACT_POINTS = 15, 81
_SCAN_SAMPLES, _FEWEST_SAMPLES = 48, 200
_MOST_SAMPLES = 40_000  # per control value
_GROWTH = 3.0  # of the samples, from one round to the next
_STORAGE_SECONDS = 3e-6  # to write, read and resample one sample


def scale_observed(
    source: Source,
    *,
    sizes: Sequence[int] | None = None,
    control_range: tuple[float, float] | None = None,
    precision: float = 1e-3,
    budget: float = 40.0,
    seed: int = 0,
) -> Scaling:
    """Sample until the relative error is ``precision``, or ``budget`` CPU seconds are counted."""
    if not isinstance(source, ModelSource):
        guidance = Guidance(window=control_range, seed=seed)
        return scale_stored(source, sizes or source.sizes, None, None, guidance)
    job = _Job(source, control_range or source.range, seed, {}, {})
    waiting = list(sizes or source.sizes)
    for _ in range(len(waiting) if sizes or source.exact else min(len(waiting), _FIRST_SIZES)):
        job.scan(waiting.pop(0))
    result = job.fit()
    if source.exact:
        return result

    clock = Budget(budget)
    share = _GROWTH * job.spent() / len(job.grids)
    with progress("Sampling round the transition", budget) as advance:
        while True:
            before, began = job.spent(), time.monotonic()
            job.focus(result)
            while waiting and job.next_price() * _FEWEST_SAMPLES < share:
                job.scan(waiting.pop(0))
                job.focus(result)
            job.sample(min(share, job.affordable(budget)))
            result = job.fit()
            advance(job.spent() - before)
            if _precise(result, precision):
                return result
            growth = min(_GROWTH, job.affordable(budget) / share)
            late = clock.would_overrun(growth * (time.monotonic() - began))
            if growth < 1.3 or late or job.spent() == before:
                break
            share *= growth
    if result.transitions:
        result.warnings.append(f"The time budget ended before a precision of {precision:g}.")
    return result


def _precise(result: Scaling, precision: float) -> bool:
    """The exponents must be of some use too, or more samples are still worth their time."""
    return bool(result.transitions) and all(
        each.status == "confirmed"
        and each.critical_point.error <= precision * abs(each.critical_point.value)
        and all(
            e.error <= max(0.05, 10 * precision) * e.value for e in [each.exponents.get("nu")] if e
        )
        for each in result.transitions
    )


@dataclass
class _Job:
    """Each size has one grid at a time, so that all its points share samples alike."""

    source: ModelSource
    range: tuple[float, float]
    seed: int
    grids: dict[int, Floats]
    counts: dict[int, int]

    def scan(self, size: int) -> None:
        """Zoom in on where the curve changes, starting from where the last size's did."""
        (low, high), exact = self.range, self.source.exact
        if self.grids and not exact:
            low, high = self.grids[max(self.grids)][[0, -1]]
        for _ in range(6 if exact else 2):
            self.counts[size] = _SCAN_SAMPLES
            grid = np.linspace(low, high, _EXACT_POINTS) if exact else _grid(size, low, high)
            self.grids[size] = self.source.supply(size, grid, _SCAN_SAMPLES)
            first, last = _changing_part(self._curves([size]), 1e-3 if exact else 0.02)
            if last - first > 0.6 * (high - low):
                return
            low, high = first, last

    def focus(self, result: Scaling) -> None:
        """Move each grid that is far from the steep part that ``result`` gives for its size."""
        if not result.transitions:
            return
        transition = result.transitions[0]
        point = transition.critical_point
        marks = [
            (each.size, each.pseudo_critical_point.value, each.width.value)
            for each in transition.sizes
            if each.width
        ]
        if len(marks) < 2:
            return
        size, centre, width = np.array(marks).T
        rate = np.clip(-np.polyfit(np.log(size), np.log(width), 1)[0], 0.1, 3)
        centre, width = (
            np.median((centre - point.value) * size**rate),
            np.median(width * size**rate),
        )
        reach = np.array([min(centre - 2 * width, -2 * width), max(centre + 2 * width, 2 * width)])
        for each, grid in self.grids.items():
            ends = point.value + reach / each**rate + np.array([-1, 1]) * point.error
            low, high = ends.clip(*self.range)
            # Moving a grid forfeits its samples, so one that is roughly right stays.
            if low < high and np.abs(grid[[0, -1]] - [low, high]).max() > 0.3 * (high - low):
                self.grids[each], self.counts[each] = _grid(each, low, high), 0

    def sample(self, share: float) -> None:
        """Bring each size up to the samples that ``share`` CPU seconds buy."""
        for size, grid in self.grids.items():
            affordable = int(np.clip(share / self.price(size), _SCAN_SAMPLES, _MOST_SAMPLES))
            self.counts[size] = max(self.counts[size], affordable)
            self.grids[size] = self.source.supply(size, grid, self.counts[size])

    def affordable(self, budget: float) -> float:
        """The largest share of each size that keeps the job within its budget."""
        held = sum(count * self.price(size) for size, count in self.counts.items())
        return (budget - self.spent() + held) / len(self.grids)

    def price(self, size: int) -> float:
        """The cost of one more sample at every point of a grid."""
        cost, samples = self.source.cost(size)
        return len(self.grids[size]) * (cost / samples + _STORAGE_SECONDS)

    def next_price(self) -> float:
        """A guess at the price of the next size, from how the last two differ."""
        prices = [self.price(size) for size in sorted(self.grids)[-2:]]
        return prices[-1] * max(prices[-1] / prices[0], 2)

    def spent(self) -> float:
        costs = [self.source.cost(size) for size in self.grids]
        return sum(cost + samples * _STORAGE_SECONDS for cost, samples in costs)

    def fit(self) -> Scaling:
        curves = self._curves(sorted(self.grids))
        return scale_curves(curves, None, Guidance(seed=self.seed), bound=self.source.bound)

    def _curves(self, sizes: list[int]) -> Curves:
        return measure_curves(self.source, {s: self.grids[s] for s in sizes}, None, self.seed)


def _grid(size: int, low: float, high: float) -> Floats:
    """Multiples of 1/size where there are enough: such a control is often a count per site."""
    even = np.linspace(low, high, _POINTS)
    whole = np.unique(np.round(even * size)) / size
    whole = whole[(whole >= low) & (whole <= high)]
    return whole if len(whole) >= _POINTS // 2 else even


def _changing_part(curve: Curves, tail: float) -> tuple[float, float]:
    """The interval that holds all but ``tail`` of the curve's change on each side."""
    assert curve.control is not None
    change = np.abs(np.diff(curve.value)) + 1e-300
    share = np.cumsum(change) / change.sum()
    first, last = np.searchsorted(share, [tail, 1 - tail])
    return curve.control[max(first - 1, 0)], curve.control[min(last + 2, len(change))]
