"""Reads the phases off an embedding, as the paper does by eye.

Each stretch of the profile that is significantly flatter than what lies on both sides of it is
a phase. Slopes are compared over all spans at once, so no smoothing scale is chosen.
"""

from itertools import pairwise

import numpy as np

from critica.contracts import Floats, Integers
from critica.statistics.profiles import Profile, control_bins, neighbour_profile, radial_profile

_FEWEST_POINTS_PER_BIN = 8
_SIGMAS = 2.0
_STEEPER = 1.5
# What a step must rise by: in errors, in the points' scatter, and as part of the whole height.
_STEP_SIGMAS = 6
_LEAST_SEPARATION = 2.5
_LEAST_SHARE_OF_A_STEP = 0.12
_LEAST_LEAD = 0.6
# A phase ends where the profile has gone this part of the way to the next one. An order
# parameter is half-way at the transition, but other profiles may be almost done by then.
_INSIDE_BY_ORDER = 0.15
_INSIDE_OTHERWISE = 0.03


def find_phases(
    control: Floats, coordinates: Floats, linear: bool, stacked: bool
) -> tuple[list[tuple[float, float]], Profile]:
    """Intervals that each lie inside one phase, and the profile that shows them.

    ``linear`` and ``stacked`` are the reducer's own.
    """
    bins = control_bins(control, 1 if stacked else _FEWEST_POINTS_PER_BIN)
    is_order = linear and not stacked
    profile = (radial_profile if linear else neighbour_profile)(control, coordinates, bins)
    gaps = _gaps(profile, _INSIDE_BY_ORDER if is_order else _INSIDE_OTHERWISE)
    if is_order and len(gaps) == 1:
        single = [] if _is_a_tail(profile, gaps[0]) else gaps
        gaps = _gaps_by_component(control, coordinates, bins) or single
    edges = [0, *(edge for gap in gaps for edge in gap), len(bins) - 1]
    spans = zip(edges[::2], edges[1::2], strict=True)
    return [(float(profile.first[low]), float(profile.last[high])) for low, high in spans], profile


def _gaps(profile: Profile, inside: float) -> list[tuple[int, int]]:
    """For each step, the last bin of the phase before it and the first of the phase after."""
    last = len(profile.value) - 1
    chords = _Chords(profile)
    if not chords.is_step.any():
        return []
    gaps = []
    for start, stop in pairwise([0, *chords.plateaus(0, last), last]):
        way = _way(profile.value[start : stop + 1])
        gaps.append((start + int(np.sum(way <= inside)) - 1, start + int(np.sum(way < 1 - inside))))
    return gaps


def _gaps_by_component(
    control: Floats, coordinates: Floats, bins: list[Integers]
) -> list[tuple[int, int]]:
    """Two orders that set in close together blur into one step, but lie in different components.

    There is a phase between them if one order is mostly gone where the other mostly holds. The
    higher harmonics of a single order also fade early, but slowly, so the widths must be alike.
    """
    for split in range(1, coordinates.shape[1]):
        parts = [radial_profile(control, part, bins) for part in np.hsplit(coordinates, [split])]
        found = [_gaps(part, _INSIDE_BY_ORDER) for part in parts]
        # Critical fluctuations rise and fall again; an order only sets in.
        changes = [
            abs(part.value[-1] - part.value[0]) > 0.85 * np.ptp(part.value) for part in parts
        ]
        if not all(changes) or any(len(gaps) != 1 for gaps in found):
            continue
        first, second = sorted(gaps[0] for gaps in found)
        lead = np.abs(_way(parts[0].value) - _way(parts[1].value))
        widths = np.diff(parts[0].control[[first, second]])
        middle = int(lead.argmax())
        is_between = first[0] < middle < second[1]
        if is_between and lead[middle] > _LEAST_LEAD and widths.max() < 2.5 * widths.min():
            return [(first[0], min(first[1], middle)), (max(second[0], middle), second[1])]
    return []


def _is_a_tail(profile: Profile, gap: tuple[int, int]) -> bool:
    """Whether a resolved change is steepest at an end of the range: its middle lies beyond."""
    way = _way(profile.value) + np.linspace(0, 1e-9, len(profile.value))
    before, middle, after = np.diff(np.interp([0, 0.3, 0.7, 1 + 1e-9], way, profile.control))
    return bool(gap[1] - gap[0] > 4 and min(before, after) / 0.3 < middle / 0.4)


def _way(values: Floats) -> Floats:
    """How far the monotonic curve nearest to the values has gone, from 0 to 1."""
    from scipy.optimize import isotonic_regression

    steady = isotonic_regression(values, increasing=values[-1] > values[0]).x
    if steady[0] == steady[-1]:
        return np.linspace(0, 1, len(values))
    way: Floats = (steady - steady[0]) / (steady[-1] - steady[0])
    return way


class _Chords:
    """The profile's slope between every two bins i < j, with bounds, as matrices."""

    def __init__(self, profile: Profile) -> None:
        value = profile.value
        rise = np.abs(value - value[:, None])
        error = np.hypot(profile.error, profile.error[:, None])
        run = profile.control - profile.control[:, None]
        forward = run > 0
        run = np.where(forward, run, 1)
        scatter = np.hypot(profile.scatter, profile.scatter[:, None]) / 2**0.5
        self.is_step = (
            forward
            & (rise > _STEP_SIGMAS * error)
            & (rise > _LEAST_SEPARATION * scatter)
            & (rise > _LEAST_SHARE_OF_A_STEP * np.ptp(value))
        )
        self.least_slope = np.where(forward, rise - _SIGMAS * error, 0).clip(0) / run
        # The whole swing within a span counts, or one across a bump would look flat.
        swing = np.zeros_like(rise)
        for start in range(len(value)):
            rest = value[start:]
            swing[start, start:] = np.maximum.accumulate(rest) - np.minimum.accumulate(rest)
        self.most_slope = np.where(forward, (swing + _SIGMAS * error) / run, np.inf)

    def plateaus(self, start: int, stop: int) -> list[int]:
        """A bin from each flat stretch that has a step on both sides, within start to stop."""
        inner = range(start + 1, stop)
        if len(inner) < 2:
            return []
        before = np.array([self._steepest(start, index) for index in inner])
        after = np.array([self._steepest(index, stop) for index in inner])
        flatness = np.minimum.outer(before, after) / self.most_slope[np.ix_(inner, inner)]
        if flatness.max() < _STEEPER:
            return []
        first, last = start + 1 + np.array(np.unravel_index(flatness.argmax(), flatness.shape))
        return [*self.plateaus(start, first), (first + last) // 2, *self.plateaus(last, stop)]

    def _steepest(self, start: int, stop: int) -> float:
        span = slice(start, stop + 1)
        return float(self.least_slope[span, span].max() * self.is_step[span, span].any())
