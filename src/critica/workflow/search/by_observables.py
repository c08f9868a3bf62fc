"""`run` for a source that has observables but no configurations: sample them, and scale the first.

A scan finds the steep part at each size. Each round then fits the curves, and spends its samples
on a grid round the critical point at every size, so that all sizes cost about the same. A larger
size joins once it can have a useful number of samples at that price.
"""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from critica.contracts import Curves, Floats, Guidance
from critica.defaults import STARTING_SIZES
from critica.results import Findings, Scaling
from critica.results.findings import FindingsEvidence, SegmentEvidence
from critica.workflow.progress import progress
from critica.workflow.scaling.estimating import scale_curves
from critica.workflow.scaling.measuring import measure_curves, scale_stored
from critica.workflow.search.budget import Budget
from critica.workflow.search.goal import Goal
from critica.workflow.sources.base import Source
from critica.workflow.sources.model import ModelSource

_POINTS, _EXACT_POINTS = 15, 81
_SCAN_SAMPLES, _FEWEST_SAMPLES = 48, 200
_MOST_SAMPLES = 40_000  # per control value
_GROWTH = 3.0  # of the samples, from one round to the next
_STORAGE_SECONDS = 3e-6  # to write, read and resample one sample


def search_observables(source: Source, goal: Goal) -> Findings:
    if isinstance(source, ModelSource):
        scaling = _sample_and_scale(source, goal)
    else:
        guidance = Guidance(window=goal.range, seed=source.seed)
        scaling = scale_stored(source, goal.sizes or source.sizes, None, goal.estimator, guidance)
    return Findings(
        conclusion=scaling.conclusion,
        examined=scaling.examined,
        transitions=scaling.transitions,
        control_name=source.control_name,
        range=goal.range,
        notes=scaling.remarks(),
        bounds=scaling.bounds,
        warnings=scaling.warnings,
        evidence=FindingsEvidence(segments=[SegmentEvidence(scaling=scaling)]),
    )


def _sample_and_scale(source: ModelSource, goal: Goal) -> Scaling:
    # Such models seldom reach the default precision, so they spend all that they are given.
    budget, precision = goal.seconds or goal.default_seconds / 2, goal.precision
    job = _Job(source, goal.range, goal.estimator, {}, {})
    waiting = list(goal.sizes or source.sizes)
    for size in waiting[: None if goal.sizes or source.exact else STARTING_SIZES]:
        job.scan(size)
        waiting.remove(size)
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
    estimator: Any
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
        for size in self.grids:
            affordable = int(np.clip(share / self.price(size), _SCAN_SAMPLES, _MOST_SAMPLES))
            self.counts[size] = max(self.counts[size], affordable)
        orders = {size: (grid, self.counts[size]) for size, grid in self.grids.items()}
        self.grids = self.source.supply_all(orders)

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
        guidance = Guidance(seed=self.source.seed)
        return scale_curves(curves, self.estimator, guidance, bound=self.source.bound)

    def _curves(self, sizes: list[int]) -> Curves:
        return measure_curves(
            self.source, {s: self.grids[s] for s in sizes}, None, self.source.seed
        )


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
