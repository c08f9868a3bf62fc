"""What the shape of the distribution of |m| says, as it changes with size.

Two phases that coexist give two peaks, which narrow as the size grows. At a continuous transition
the shape stays the same. It is measured by Pearson's B = kurtosis − skewness², which is 3 for a
Gaussian and 1 for two sharp peaks.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy import stats

from critica.contracts import Floats
from critica.results import Estimate
from critica.workflow.search.measured import Measured

_TWO_PEAKS = 186 / 125  # No distribution with one peak has a lower B.
_SHARP_PEAKS = 1.1
# The critical Ising and three-state Potts models have B near 1.9; the five-state one has 1.7.
_ONE_PEAK = 1.75
_CREEP = 0.035  # Corrections to scaling make B − 1 fall with up to this power of the sites.
_MISSED_PEAK = 0.03  # The sampled control values miss the lowest B by about this share.
# Weak first order narrows almost as 1/sites, even before two peaks show.
_SLOW_NARROWING = 0.68
# The relative variance of m², in this interval, falls with this power of the sites.
_WELL_ORDERED = (0.006, 0.03)
_LONG_RANGE_ORDER, _CRITICAL_PHASE = (0.75, 0.17), (0.1, 0.12)
# This far out on the less ordered side, Q has gone this share of its way from Gaussian to 1.
_FAR_WIDTHS, _GAUSSIAN, _STILL_CRITICAL = 3, (0.1, 0.12), (0.75, 0.15)
_SEVERAL_COMPONENTS = 2.0  # ln(odds). Only an order parameter that can rotate has vortices.


def order_of(
    sizes: Sequence[Measured], nu: Estimate | None, fits_first_order: bool
) -> Literal["continuous", "first"] | None:
    """None if the histograms cannot tell. ``fits_first_order`` is the estimator's view."""
    known = [(each.sites, *shape) for each in sizes if (shape := each.two_peakedness())]
    if len(known) < 2:
        return None
    sites, shape, error = np.array(known).T
    error = np.hypot(error, _MISSED_PEAK * (shape - 1))
    # On a coarse grid the largest sizes jump from one phase to the other, and show nothing.
    last = max(int(np.argmin(shape + 2 * error)), 1)
    growth = _power(sites[: last + 1], (shape - 1)[: last + 1], error[: last + 1])
    if (shape + 2 * error).min() < _TWO_PEAKS:
        deepens = growth.value + 2 * growth.error < -_CREEP
        return "first" if deepens or shape[last] < _SHARP_PEAKS else None
    growth = _power(sites, shape - 1, error)
    if fits_first_order or growth.value + 2 * growth.error < -_CREEP:
        return None
    resolved = [not each.unresolved(*each.peak) for each in sizes if each.sites in sites]
    weights = (resolved / error**2)[-3:]
    if (
        weights.any()
        and np.average(shape[-3:], weights=weights) - 2 / weights.sum() ** 0.5 > _ONE_PEAK
    ):
        return "continuous"
    dimension = np.log(sizes[-1].sites / sizes[0].sites) / np.log(sizes[-1].size / sizes[0].size)
    is_slow = nu and (1 + 2 * nu.error / nu.value) / (dimension * nu.value) < _SLOW_NARROWING
    return "continuous" if is_slow else None


def ln_odds_of_a_critical_phase(sizes: Sequence[Measured]) -> float:
    """Beside a BKT transition m neither settles nor turns Gaussian, however large the size."""
    prior = _SEVERAL_COMPONENTS * (sizes[-1].components > 1)
    return prior + max(_on_the_ordered_side(sizes), _on_the_other_side(sizes[-1]))


def _on_the_other_side(large: Measured) -> float:
    ratio, (point, width) = large.cumulant_ratio().value, large.peak
    depth = (large.control - point) / width * np.sign(ratio[0] - ratio[-1])
    if not (depth > _FAR_WIDTHS).any():
        return -np.inf
    gaussian = large.gaussian_ratio
    way = (np.nanmedian(ratio[depth > _FAR_WIDTHS]) - gaussian) / (1 - gaussian)
    return _ln_ratio(way, 0.0, _STILL_CRITICAL, _GAUSSIAN)


def _ln_ratio(
    found: float, noise: float, critical: tuple[float, float], ordinary: tuple[float, float]
) -> float:
    first, second = (
        stats.t.logpdf(found, 20, mean, min(np.hypot(width, noise), 1e3))
        for mean, width in (critical, ordinary)
    )
    return float(first - second)


def _on_the_ordered_side(sizes: Sequence[Measured]) -> float:
    large = sizes[-1]
    small = min(sizes[:-1], key=lambda each: abs(np.log(2.5 * each.size / large.size)))
    near, far = large.spread(), small.spread()
    variance = 1 / large.cumulant_ratio().value - 1
    rows = (_WELL_ORDERED[0] < variance) & (variance < _WELL_ORDERED[1])
    rows &= (small.control[0] <= large.control) & (large.control <= small.control[-1])
    if not rows.any() or large.sites == small.sites:
        return 0.0
    value, error = (
        np.interp(large.control[rows], small.control, x) for x in (far.value, far.error)
    )
    span = np.log(large.sites / small.sites)
    falls, errors = (value - near.value[rows]) / span, np.hypot(error, near.error[rows]) / span
    noise = max(np.nan_to_num(np.median(errors), nan=np.inf), falls.std()) / np.sqrt(rows.sum())
    return _ln_ratio(np.median(falls), noise, _CRITICAL_PHASE, _LONG_RANGE_ORDER)


def _power(sites: Floats, values: Floats, errors: Floats) -> Estimate:
    values = values.clip(1e-6)
    # Two sharp peaks have a B − 1 of nothing but rounding, whose weight must stay finite.
    weights = (values / errors).clip(0.1, 1 / _MISSED_PEAK)
    line, covariance = np.polyfit(np.log(sites), np.log(values), 1, w=weights, cov="unscaled")
    return Estimate(value=line[0], error=np.sqrt(covariance[0, 0]))
