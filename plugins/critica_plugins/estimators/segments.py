"""Curves with several transitions are cut between them, and each part is estimated alone."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from critica import Curves, Guidance, Scaling
from critica_plugins.estimators.noise import split_by_size
from critica_plugins.estimators.smoothing import NOISY, smooth

_MARKS = 4  # that make a steep part, of the 25 that are spread over a curve's change
_FEWEST_ROWS = 6


def by_segment(
    estimate: Callable[[Curves, Guidance], Scaling], curves: Curves, guidance: Guidance
) -> Scaling:
    """The fit quality and the evidence are those of the first transition."""
    cut = None if "critical_point" in guidance.fixed else _quiet_point(curves, guidance.window)
    if cut is None:
        return estimate(curves, guidance)
    low, high = guidance.window or (-np.inf, np.inf)
    parts = [
        by_segment(estimate, curves, replace(guidance, window=window))
        for window in ((low, cut), (cut, high))
    ]
    found = [part for part in parts if part.transitions] or parts
    joined = {
        "transitions": [transition for part in found for transition in part.transitions],
        "warnings": list(dict.fromkeys(text for part in found for text in part.warnings)),
    }
    return found[0].model_copy(update=joined)


def _quiet_point(curves: Curves, window: tuple[float, float] | None) -> float | None:
    """The middle of a flat stretch that is far wider than the steep parts beside it."""
    if curves.control is None:
        return None
    found = [each for each in split_by_size(curves, window) if np.ptp(each.value) > 0]
    if len(found) < 2 or (largest := smooth(found[-2:])[-1]).noise > NOISY / 4:
        return None
    # A run of marks: a steep part, one that may stray into the flat stretch, and a steep part.
    runs = sliding_window_view(largest.active, 2 * _MARKS + 1)
    run = runs[np.argmax(runs[:, _MARKS + 1] - runs[:, _MARKS - 1])]
    low, high = run[_MARKS - 1], run[_MARKS + 1]
    cut = float(low + high) / 2
    sides = [
        np.sum(side) for each in found[-2:] for side in (each.control < cut, each.control > cut)
    ]
    # The two flanks of a peak also have a lull between them, but only a few rows wide.
    flat = np.sum((largest.curve.control > low) & (largest.curve.control < high))
    apart = high - low > 8 * (low - run[0] + run[-1] - high)
    return cut if apart and min(*sides, flat) >= _FEWEST_ROWS else None
