"""Where an order parameter's distribution changes fastest at one size, and its shape there."""

import numpy as np
from scipy import ndimage

from critica.contracts import Floats

_BINS = 60
_FEWEST_FOR_A_HISTOGRAM = 50


def steepest(control: Floats, mean: Floats, spread: Floats) -> tuple[float, float] | None:
    """The middle and half-length of the shortest interval over which the mean moves 2σ.

    That is the peak of the Fisher information, found with no threshold and no derivative of
    noisy data. None if the mean never moves so far.
    """
    steps = np.diff(mean) / np.sqrt((spread[1:] ** 2 + spread[:-1] ** 2) / 2)
    path = np.concatenate([[0], np.cumsum(steps)])
    path *= np.sign(path[-1])
    # Halfway between the rising envelopes from either end: monotone, and even-handed.
    path = (np.maximum.accumulate(path) + np.minimum.accumulate(path[::-1])[::-1]) / 2
    if not path[-1] - path[0] > 2:
        return None
    starts = np.unique(np.concatenate([path, path - 2]).clip(path[0], path[-1] - 2))
    starts = np.concatenate([starts, np.linspace(starts[0], starts[-1], 200)])
    first, last = np.interp(starts, path, control), np.interp(starts + 2, path, control)
    length = last - first
    # The minimum is flat, so all the intervals near it share in the middle.
    weight = np.exp(-20 * (length / length.min() - 1))
    return float(np.average((first + last) / 2, weights=weight)), float(length.min() / 2)


def barrier(values: Floats, independent: float) -> tuple[float, float]:
    """ln(peak/valley) of a two-peaked histogram, and its error; zero if it has one peak.

    The peak is the geometric mean of the two, which hardly depends on their balance.
    """
    if len(values) < _FEWEST_FOR_A_HISTOGRAM or not np.ptp(values):
        return 0.0, np.inf
    smoothing = 2.0
    counts = np.histogram(values, _BINS, (0, values.max()))[0] * independent / len(values)
    # In units of the independent samples under one smoothing kernel.
    density = ndimage.gaussian_filter1d(counts, smoothing) * 2 * np.sqrt(np.pi) * smoothing + 1
    left, right = np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1]
    depth = np.log(np.sqrt(left * right) / density)
    error = np.sqrt(1 / density + 1 / (4 * left) + 1 / (4 * right))
    lower_peak = np.minimum(left, right)
    is_valley = lower_peak - density > 3 * np.sqrt(lower_peak + density)
    if not is_valley.any():
        return 0.0, float(2 / np.sqrt(density.mean()))
    deepest = np.argmax(np.where(is_valley, depth - error, -np.inf))
    return float(depth[deepest]), float(error[deepest])
