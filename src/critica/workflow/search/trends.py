"""How the order parameter's distribution changes with size, and the order that this implies."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from critica.results import Estimate
from critica.workflow.search.measured import Measured

# The variance grows as N^(γ/dν), with a power of 1/2 or more; at a smooth change it is 0.
_DIVERGING = 0.25
# The width falls as N^(−1/dν). That power is 1 at first order and at most 3/4 at a continuous
# transition short of a tricritical point; a weak first-order one creeps up through that value.
_CREEPING, _SURELY_CONTINUOUS, _SURELY_FIRST = 0.62, 0.68, 0.80
# With long-range order 1 − Q falls as L^(−2) or faster, and in a BKT phase not at all.
_SELF_AVERAGING = 1.0
# The effective 1/dν of a BKT transition is lower, and so ill-defined that its error stays wide.
_TOO_SHARP_FOR_BKT = 0.45
# At a BKT transition 1 − Q is 0.018. Far less than that can come of imperfect weights alone.
_NOISE_OF_THE_WEIGHTS = 0.006
_ORDERED_SIDE, _ORDERED_THROUGHOUT = 0.93, 0.96
# Of Q's way from its Gaussian value to 1. It has gone 0.43 at the cubic Ising model's Tc.
_DISORDERED_THROUGHOUT = 0.35
_SHALLOW_VALLEY, _DEEP_VALLEY, _EMPTY_VALLEY = 0.4, 1.0, 2.2
# The sampled control values miss the true extremum by about this much.
_PEAK_SCATTER, _VALLEY_SCATTER = 0.02, 0.1


def susceptibility_growth(sizes: Sequence[Measured]) -> Estimate:
    """The power of the number of sites with which the peak of the variance per site grows."""
    return _power_of_sites(sizes, [_peak_susceptibility(each) for each in sizes])


def narrowing(sizes: Sequence[Measured]) -> Estimate:
    """The power of the number of sites with which the width falls."""
    known = [(m, m.rounding.width) for m in sizes if m.rounding and m.rounding.width]
    power = _power_of_sites([each for each, _ in known], [width for _, width in known])
    return Estimate(value=-power.value, error=power.error)


def order_of_transition(
    sizes: Sequence[Measured], nu: Estimate | None
) -> Literal["continuous", "first"] | None:
    """Either order needs both the exponent and the histograms to say so."""
    power = _width_exponent(sizes, nu)
    depth = max(each.barrier.value - 2 * each.barrier.error for each in sizes[-3:])
    if nu and power.value + 2 * power.error < _SURELY_CONTINUOUS and depth < _SHALLOW_VALLEY:
        return "continuous"
    valleys = [each for each in sizes if each.barrier.value]
    deepening = _slope(
        np.log([each.sites for each in valleys]),
        [each.barrier.value for each in valleys],
        np.hypot([each.barrier.error for each in valleys], _VALLEY_SCATTER),
    )
    # An empty valley cannot be seen to deepen.
    deepest = max(each.barrier.value - 2 * each.barrier.error for each in sizes)
    deepens = deepening.value > 2.5 * deepening.error or deepest > _EMPTY_VALLEY
    return "first" if power.value > _SURELY_FIRST and depth > _DEEP_VALLEY and deepens else None


def nearness_to_first_order(sizes: Sequence[Measured], nu: Estimate | None) -> float:
    """From 0 to 1 as the exponent enters the zone through which weak first order creeps."""
    power = _width_exponent(sizes, nu)
    return float(np.interp(power.value - power.error, [_CREEPING, _SURELY_CONTINUOUS], [0, 1]))


def stays_critical(sizes: Sequence[Measured], nu: Estimate | None) -> bool:
    """Whether m goes on fluctuating on the ordered side, however large the size, as in a BKT phase.

    There the cumulant ratios merge, and small corrections can make them seem to cross.
    """
    powers = _width_exponent(sizes, nu), narrowing(sizes[-4:])
    is_sharp = any(p.error < 0.08 * p.value and p.value > _TOO_SHARP_FOR_BKT for p in powers)
    if is_sharp and min(p.value for p in powers) > 0.9 * _TOO_SHARP_FOR_BKT:
        return False
    large = sizes[-1]
    small = min(sizes[:-1], key=lambda each: abs(np.log(2.5 * each.size / large.size)))
    near, far = (1 - each.cumulant_ratio().value for each in (large, small))
    point, width = large.peak
    depth = (large.control - point) / width * np.sign(near[0] - near[-1])
    ordered = (depth > 2) & (depth < 6) & (near > 0)
    known = small.informative & (far > 0)
    if not (ordered.any() and known.any()) or large.sites == small.sites:
        return False
    smaller = np.interp(large.control[ordered], small.control[known], np.log(far[known]))
    fall = np.median(smaller - np.log(near[ordered])) / np.log(large.sites / small.sites)
    is_slow = fall * max(2, _dimension(sizes)) < _SELF_AVERAGING
    return bool(is_slow and near[ordered].mean() > _NOISE_OF_THE_WEIGHTS)


def only_phase(measured: Measured) -> Literal["ordered", "disordered"] | None:
    """The phase that fills the whole range, if one does; m's fluctuations then mean nothing."""
    if not measured.breaks_symmetry:
        return None
    ratio, gaussian = measured.cumulant_ratio(), measured.components / (measured.components + 2)
    if ratio.value.min() > _ORDERED_THROUGHOUT:
        return "ordered"
    progress = (np.nanmax(ratio.value - 2 * ratio.error) - gaussian) / (1 - gaussian)
    return "disordered" if progress < _DISORDERED_THROUGHOUT else None


def is_crossover(sizes: Sequence[Measured]) -> bool:
    """Whether the largest size is clearly further from order than the smallest, and never nearer.

    That is judged where the smallest is most ordered. Below a transition it is the reverse.
    """
    small, large = sizes[0].cumulant_ratio(), sizes[-1].cumulant_ratio()
    value, error = (
        np.interp(sizes[0].control, sizes[-1].control, column, np.nan, np.nan)
        for column in (large.value, large.error)
    )
    noise = np.sqrt(error**2 + small.error**2 + (_NOISE_OF_THE_WEIGHTS / 2) ** 2)
    ordered = min(_ORDERED_SIDE, 0.93 * small.value.max())
    lead = ((value - small.value) / noise)[np.maximum(value, small.value) > ordered]
    return bool(np.any(lead < -3) and not np.any(lead > 3))


def _dimension(sizes: Sequence[Measured]) -> float:
    return math.log(sizes[-1].sites / sizes[0].sites) / math.log(sizes[-1].size / sizes[0].size)


def _width_exponent(sizes: Sequence[Measured], nu: Estimate | None) -> Estimate:
    """1/dν from the fit if there is one, since it is the sharper, and else from the widths."""
    if nu is None:
        return narrowing(sizes[-4:])
    power = 1 / (_dimension(sizes) * nu.value)
    return Estimate(value=power, error=power * nu.error / nu.value)


def _peak_susceptibility(measured: Measured) -> Estimate:
    curve, (point, width) = measured.susceptibility(), measured.peak
    near = measured.near(point, 4 * width)
    # The largest of many noisy points is too high; the largest lower bound is far less so.
    top = near[np.argmax(np.nan_to_num(curve.value - 2 * curve.error, nan=-np.inf)[near])]
    return Estimate(value=curve.value[top], error=curve.error[top])


def _power_of_sites(sizes: Sequence[Measured], found: Sequence[Estimate]) -> Estimate:
    values = np.array([each.value if each.value > 0 else np.nan for each in found])
    errors = np.hypot([each.error for each in found] / values, _PEAK_SCATTER)
    return _slope(np.log([each.sites for each in sizes]), np.log(values), errors)


def _slope(x: ArrayLike, y: ArrayLike, error: ArrayLike) -> Estimate:
    """The slope of a straight line, with an infinite error if the points do not fix one."""
    points = np.array([x, y, error], float)
    points = points[:, np.isfinite(points).all(axis=0)]
    if np.unique(points[0]).size < 2:
        return Estimate(value=0, error=np.inf)
    line, covariance = np.polyfit(points[0], points[1], 1, w=1 / points[2], cov="unscaled")
    return Estimate(value=line[0], error=np.sqrt(covariance[0, 0]))


def diverges(growth: Estimate) -> bool:
    return growth.value - 3 * growth.error > _DIVERGING


def levels_off(growth: Estimate) -> bool:
    return growth.value + 2 * growth.error < _DIVERGING
