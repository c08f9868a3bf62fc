"""Where an order parameter's distribution changes fastest at one size, and its shape there."""

import numpy as np

from critica.contracts import Floats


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


def pearson_shape(first: Floats, second: Floats, third: Floats, fourth: Floats) -> Floats:
    """Kurtosis − skewness², from the first four moments."""
    variance = second - first**2
    skew = third - 3 * first * second + 2 * first**3
    tail = fourth - 4 * first * third + 6 * first**2 * second - 3 * first**4
    return tail / variance**2 - skew**2 / variance**3
