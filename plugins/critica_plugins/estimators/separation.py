"""Whether the curves of different sizes part on both sides of a point, judged without a fit.

At a critical point value/L^κ does not depend on size, and on either side it does. Curves that
only merge, as in a crossover, part on one side alone.
"""

import numpy as np

from critica import Estimate, Floats
from critica_plugins.estimators.landmarks import peak_direction
from critica_plugins.estimators.smoothing import Smooth

# Significances in standard deviations. They allow for having looked all along the curves.
SUGGESTIVE, CONVINCING = 2.7, 3.7

ONLY_MERGE = (
    "The curves of different sizes do not part on both sides of any point. Curves that only "
    "merge mean a crossover, a BKT transition or a critical point outside the range."
)
WEAK = "The sizes differ too little, for these error bars, to confirm the transition."
FEW_SIZES = "Three sizes or more are needed to confirm a transition."


def inside(point: Estimate, smooths: list[Smooth], margin: float = 0) -> bool:
    """Whether two sizes were measured on both sides of the point, ``margin`` errors away."""
    low, high = point.value - margin * point.error, point.value + margin * point.error
    return sum(each.warp.low <= low and high <= each.warp.high for each in smooths) >= 2


def shared_grid(smooths: list[Smooth]) -> Floats:
    return np.unique(np.concatenate([each.warp.grid(60) for each in smooths]))


def size_dependence(
    smooths: list[Smooth], control: Floats, kappa: float = 0, kappa_error: float = 0
) -> Floats:
    """The slope of value/L^κ against ln L at each control value, in standard deviations."""
    logs = np.log([each.curve.size for each in smooths])[:, None]
    scale = np.exp(-kappa * (logs - logs.mean()))
    value = np.array([each(control) for each in smooths]) * scale
    weight = (np.array([each.error(control) for each in smooths]) * scale) ** -2
    total = weight.sum(axis=0) + 1e-300
    logs = logs - np.sum(weight * logs, axis=0) / total
    level = np.sum(weight * value, axis=0) / total
    leverage = np.sum(weight * logs**2, axis=0) + 1e-300
    slope = np.sum(weight * logs * (value - level), axis=0) / leverage
    return np.asarray(slope / np.sqrt(1 / leverage + (kappa_error * level) ** 2))


def parting(smooths: list[Smooth], kappa: float = 0, kappa_error: float = 0) -> float:
    """The significance of the parting on its weaker side."""
    # Small sizes may have corrections that hide a crossing of the large ones.
    choices = [smooths, smooths[len(smooths) // 2 :]] if len(smooths) > 3 else [smooths]
    peaked = peak_direction(smooths)
    best = 0.0
    for chosen in choices:
        slope = size_dependence(chosen, shared_grid(chosen), kappa, kappa_error)
        best = max(best, min(slope.max(), -slope.min()))
        if peaked:
            # Curves may touch at the top of a peak, and fall with size on both sides of it.
            fall = -peaked * slope
            before, after = np.maximum.accumulate(fall), np.maximum.accumulate(fall[::-1])[::-1]
            best = max(best, np.max(np.minimum(before, after) - np.maximum(fall - 2, 0) * 10))
    return best
