"""Curves with several transitions are cut between them, and each part is judged alone."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from critica import Scaling
from critica_plugins.estimators.curves import Curve, split_by_size
from critica_plugins.estimators.smoothing import NOISY, smooth
from critica_plugins.estimators.verdict import Verdict

_MARKS = 4  # that make a steep part, of the 25 that are spread over a curve's change
_FEWEST_ROWS = 6


def by_segment(
    whole: Verdict, warnings: list[str], conclude: Callable[[Verdict], Scaling]
) -> Scaling:
    """The fit quality and the evidence are those of the first transition."""
    parts = [conclude(part) for part in _segments(whole)]
    # A range is free of transitions only if every part of it is.
    found = [part for part in parts if part.transitions]
    shown = found or sorted(parts, key=lambda part: part.conclusion == "none")
    joined = {
        "transitions": [transition for part in found for transition in part.transitions],
        "warnings": list(dict.fromkeys([*(w for part in shown for w in part.warnings), *warnings])),
    }
    return shown[0].model_copy(update=joined)


def _segments(whole: Verdict) -> list[Verdict]:
    curves, guidance = whole.curves, whole.guidance
    cut = None if "critical_point" in guidance.fixed else _quiet_point(whole.by_size)
    if cut is None:
        return [whole]
    low, high = guidance.window or (-np.inf, np.inf)
    halves = [
        Verdict(curves, replace(guidance, window=window), split_by_size(curves, window)[0])
        for window in ((low, cut), (cut, high))
    ]
    return [part for half in halves for part in _segments(half)]


def _quiet_point(by_size: list[Curve]) -> float | None:
    """The middle of a flat stretch that is far wider than the steep parts beside it.

    Two sizes must have it, or a run of bad rows would pass for two transitions.
    """
    before, last = (
        _flat_stretch(curve, times) for curve, times in zip(by_size[-2:], (3, 8), strict=True)
    )
    if before is None or last is None or not before[0] < (cut := sum(last) / 2) < before[1]:
        return None
    sides = [
        np.sum(side) for each in by_size[-2:] for side in (each.control < cut, each.control > cut)
    ]
    return cut if min(sides) >= _FEWEST_ROWS else None


def _flat_stretch(curve: Curve, times_wider: float) -> tuple[float, float] | None:
    curve = curve[~curve.spikes]
    if len(curve.value) < 3 * _FEWEST_ROWS or not np.ptp(curve.value):
        return None
    if (smoothed := smooth(curve)).noise > NOISY / 4:
        return None
    # A run of marks: a steep part, one that may stray into the flat stretch, and a steep part.
    runs = sliding_window_view(smoothed.active, 2 * _MARKS + 1)
    run = runs[np.argmax(runs[:, _MARKS + 1] - runs[:, _MARKS - 1])]
    low, high = float(run[_MARKS - 1]), float(run[_MARKS + 1])
    # The two flanks of a peak also have a lull between them, but only a few rows wide.
    is_long = np.sum((curve.control > low) & (curve.control < high)) >= _FEWEST_ROWS
    is_wide = high - low > times_wider * (low - run[0] + run[-1] - high)
    return (low, high) if is_long and is_wide else None
