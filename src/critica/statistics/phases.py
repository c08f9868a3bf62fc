"""Reads the phases off an embedding, as the paper does by eye.

The points become one curve against the control, the profile, which is flat inside a phase and
steep between two. Each stretch that is significantly flatter than what lies on both sides of it
is a further phase. Slopes are compared over all spans at once, so no smoothing scale is chosen.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from critica.contracts import Floats, Integers
from critica.statistics.grouping import rows_by_value

_MOST_BINS = 48
_FEWEST_POINTS_A_BIN = 8
# Every span is tried, so the significance asked of each is high.
_SIGMAS = 2.5
_STEP_SIGMAS = 6
_STEEPER = 1.5
_LEAST_SHARE_OF_A_STEP = 0.12
_LEAST_SEPARATION = 2.0
# A phase ends where the profile has gone this part of the way to the next one.
_INSIDE = 0.15


@dataclass(frozen=True)
class Profile:
    """A mean, its error and the points' scatter, for bins that span ``first`` to ``last``."""

    name: str
    first: Floats
    last: Floats
    value: Floats
    error: Floats
    scatter: Floats

    @property
    def control(self) -> Floats:
        return (self.first + self.last) / 2


def find_phases(
    control: Floats, coordinates: Floats, stacked: bool = False
) -> tuple[list[tuple[float, float]], Profile]:
    """Intervals that each lie inside one phase, and the profile that shows them."""
    bins = _bins(control, 1 if stacked else _FEWEST_POINTS_A_BIN)

    def profile_of(name: str, values: Floats) -> Profile:
        return _profile(name, control, values, bins)

    # Seen from the centre of the disordered end, all broken-symmetry states are alike, so it
    # does not matter which a chain is stuck in. That end gives the cleaner curve.
    from_ends = [
        profile_of(
            f"distance from the {end} end",
            np.linalg.norm(coordinates - coordinates[rows].mean(axis=0), axis=1),
        )
        for end, rows in (("low", bins[0]), ("high", bins[-1]))
    ]
    profiles = [min(from_ends, key=_wander)]
    if not stacked:
        # Embeddings that spread the disordered points widely show order as clumps instead.
        profiles.append(profile_of("distance to the nearest point", _spacing(coordinates, bins)))
    for profile in profiles:
        if len(phases := _phases(profile)) > 1:
            return phases, profile
    return [(float(control.min()), float(control.max()))], profiles[0]


def _bins(control: Floats, fewest: int) -> list[Integers]:
    """The rows of each control value, with neighbouring values joined where they are sparse."""
    groups = rows_by_value(control)[1]
    join = max(-(-len(groups) // _MOST_BINS), -(-fewest * len(groups) // len(control)))
    parts = np.array_split(np.arange(len(groups)), max(1, len(groups) // join))
    return [np.concatenate([groups[index] for index in part]) for part in parts]


def _spacing(coordinates: Floats, bins: list[Integers]) -> Floats:
    """The distance from each point to the nearest other one in its bin."""
    from scipy.spatial import KDTree

    spacing = np.zeros(len(coordinates))
    fewest = max(2, min(map(len, bins)))
    for rows in bins:
        # Spacing falls with the number of points, so all bins are cut to one size.
        for part in np.array_split(rows, max(1, len(rows) // fewest)):
            if len(part) > 1:
                spacing[part] = KDTree(coordinates[part]).query(coordinates[part], [2])[0][:, 0]
    return spacing


def _profile(name: str, control: Floats, values: Floats, bins: list[Integers]) -> Profile:
    first, last = np.array([(control[rows].min(), control[rows].max()) for rows in bins]).T
    value = np.array([values[rows].mean() for rows in bins])
    scatter = np.array([values[rows].std() for rows in bins])
    error = np.array([_error_of_mean(values[rows]) for rows in bins])
    floor = 0.005 * np.ptp(value)
    if len(bins) > 4:
        # Stuck chains and lone points hide their errors, but not the roughness that they cause.
        roughness = np.abs(np.diff(value, 2)) / 6**0.5 / 0.6745
        floor = max(floor, np.median(roughness))
    return Profile(name, first, last, value, np.maximum(error, floor), np.maximum(scatter, floor))


def _error_of_mean(values: Floats) -> float:
    """The larger of the plain error and that from consecutive blocks, which sees correlation."""
    if len(values) < 4:
        return float(np.ptp(values) / 2)
    blocks = [block.mean() for block in np.array_split(values, 4)]
    return float(max(values.std(ddof=1) / len(values) ** 0.5, np.std(blocks, ddof=1) / 2))


def _wander(profile: Profile) -> float:
    """Path length and noise over the height: 1 for a clean, monotonic curve."""
    path = np.abs(np.diff(profile.value)).sum() + profile.error.sum()
    return float(path / height) if (height := np.ptp(profile.value)) else np.inf


def _phases(profile: Profile) -> list[tuple[float, float]]:
    count = len(profile.value)
    chords = _Chords(profile)
    if not chords.is_step.any():
        return []
    anchors = [0, *chords.plateaus(0, count - 1), count - 1]
    edges = [0]
    for start, stop in pairwise(anchors):
        edges += _gap(profile, start, stop)
    edges.append(count - 1)
    spans = zip(edges[::2], edges[1::2], strict=True)
    return [(float(profile.first[low]), float(profile.last[high])) for low, high in spans]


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


def _gap(profile: Profile, start: int, stop: int) -> list[int]:
    """The last bin of the phase that holds ``start``, and the first of the one at ``stop``."""
    from scipy.optimize import isotonic_regression

    span = slice(start, stop + 1)
    rising = profile.value[stop] > profile.value[start]
    steady = isotonic_regression(profile.value[span], increasing=rising).x
    if steady[0] == steady[-1]:
        return [start, stop]
    way = (steady - steady[0]) / (steady[-1] - steady[0])
    return [start + int(np.sum(way <= _INSIDE)) - 1, start + int(np.sum(way < 1 - _INSIDE))]
