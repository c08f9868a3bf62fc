"""Spends a model's samples where they shrink the error most."""

import math
from collections.abc import Sequence

import numpy as np

from critica.contracts import Floats
from critica.workflow.search.measured import Measured
from critica.workflow.search.order import OrderParameter
from critica.workflow.sources.model import ModelSource

_SCOUT_SAMPLES = 64
_SCOUT_POINTS = 9
_MOST_SCOUTINGS = 6
_POINTS = 8
_STEP_IN_WIDTHS = 0.36
_SAMPLES_FOR_A_NEW_SIZE = 3000
# Storing and measuring a sample, in nominal seconds.
_HANDLING_PER_SITE, _HANDLING_PER_SAMPLE = 6e-9, 1e-5


class Spender:
    """Places control values round the transition, and shares samples out between sizes."""

    def __init__(self, source: ModelSource, order: OrderParameter) -> None:
        self._source, self._order = source, order
        self._limits = order.features.segment.limits
        self._steps: dict[int, float] = {}

    def scout(self, size: int, point: float, width: float) -> None:
        """Move and shrink a coarse grid until it resolves the rounded transition."""
        self._order.learn(size)
        for _ in range(_MOST_SCOUTINGS):
            step = _round_step(min(width, np.ptp(self._limits) / _SCOUT_POINTS))
            self._source.supply(size, self._grid(point, step, _SCOUT_POINTS), _SCOUT_SAMPLES)
            found, found_width = self._order.at(size).peak
            if abs(found - point) < 2 * step and step / 0.4 > found_width > step / 1.6:
                break
            point, width = found, max(found_width, step / 4)

    def scout_next(self, size: int, sizes: Sequence[int], limit: float | None) -> None:
        """Scout a larger size, starting where the smaller ones point."""
        last, layout = self._order.at(sizes[-1]), self._source.layout(size)
        assert layout is not None
        sites, widths = np.log([(m.sites, m.peak[1]) for m in map(self._order.at, sizes[-3:])]).T
        power = -np.polyfit(sites, widths, 1)[0]
        shrink = (layout.sites / last.sites) ** -np.clip(power, 0.3, 1)
        point, width = last.peak
        limit = point if limit is None else limit
        self.scout(size, limit + (point - limit) * shrink, width * shrink)

    def affords(self, size: int, sizes: Sequence[int], seconds: float) -> bool:
        """Whether a larger size would get enough samples from half of ``seconds``."""
        last, layout = self._order.at(sizes[-1]), self._source.layout(size)
        assert layout is not None
        before = self._order.at(sizes[-2])
        power = math.log(self._price(last) / self._price(before)) / math.log(
            last.sites / before.sites
        )
        price = self._price(last) * (layout.sites / last.sites) ** np.clip(power, 1, 3)
        return bool(price * _SAMPLES_FOR_A_NEW_SIZE < seconds / 2)

    def spend(self, sizes: Sequence[int], limit: float | None, seconds: float) -> None:
        """Add samples round ``limit``, as price^(−1/2), which minimises a sum of variances.

        Small sizes stay in play: they are cheap, and they pin the corrections to scaling.
        """
        playing = [self._order.at(size) for size in sizes]
        prices = np.array([self._price(each) for each in playing])
        counts = seconds / np.sqrt(prices) / np.sqrt(prices).sum()
        orders = {}
        for measured, count in zip(playing, counts, strict=True):
            point, width = measured.peak
            step = self._steps.setdefault(measured.size, _round_step(_STEP_IN_WIDTHS * width))
            centre = (
                point if limit is None else np.clip(limit, point - 3 * width, point + 3 * width)
            )
            grid = self._grid(centre, step, _POINTS)
            held = sum(self._source.rows(measured.size, control).size for control in grid)
            orders[measured.size] = grid, math.ceil((held + count) / len(grid))
        self._source.supply_all(orders)

    def _price(self, measured: Measured) -> float:
        """Nominal seconds for one more sample near the transition."""
        point, width = measured.peak
        cost, samples = self._source.cost(measured.size, (point - 2 * width, point + 2 * width))
        return cost / max(samples, 1) + _HANDLING_PER_SITE * measured.sites + _HANDLING_PER_SAMPLE

    def _grid(self, centre: float, step: float, points: int) -> Floats:
        """Multiples of ``step``, so that later rounds add to the same values."""
        multiples = np.round(centre / step - (points - 1) / 2) + np.arange(points)
        return np.unique(
            [float(f"{value:.14g}") for value in (multiples * step).clip(*self._limits)]
        )


def _round_step(step: float) -> float:
    return float(f"{step:.2g}")
