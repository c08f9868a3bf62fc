"""Turns an embedding into a profile: a curve that is flat inside a phase, steep between two."""

from dataclasses import dataclass

import numpy as np

from critica.contracts import Floats, Integers
from critica.statistics.grouping import rows_by_value

_MOST_BINS = 48
_BLOCKS = 8
_NEIGHBOURS = 8
_STRONG = 0.25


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


def control_bins(control: Floats, fewest: int) -> list[Integers]:
    """The rows of each control value, with neighbouring values joined where they are sparse."""
    groups = rows_by_value(control)[1]
    join = max(-(-len(groups) // _MOST_BINS), -(-fewest * len(groups) // len(control)))
    parts = np.array_split(np.arange(len(groups)), max(1, len(groups) // join))
    return [np.concatenate([groups[index] for index in part]) for part in parts]


def radial_profile(control: Floats, coordinates: Floats, bins: list[Integers]) -> Profile:
    """The distance from the centre of one end of the range, for a linear embedding.

    Seen from the disordered end, all broken-symmetry states are alike, so it does not matter
    which one a chain is stuck in. That end is known by its cleaner curve.
    """
    # Weak components hold the fluctuations round the order, which would blur the step.
    variances = coordinates.var(axis=0)
    coordinates = coordinates * np.minimum(1, variances / (_STRONG * variances.max() or 1))
    from_ends = [
        _profile(
            f"distance from the {end} end",
            control,
            np.linalg.norm(coordinates - coordinates[rows].mean(axis=0), axis=1),
            bins,
        )
        for end, rows in (("low", bins[0]), ("high", bins[-1]))
    ]
    return min(from_ends, key=_wander)


def neighbour_profile(control: Floats, coordinates: Floats, bins: list[Integers]) -> Profile:
    """The control value of each point's neighbours, for an embedding that distorts distances.

    Neighbours come from other bins, since those of one chain are alike in any phase.
    """
    from scipy.spatial import KDTree

    values = control.astype(float)
    for rows in bins if len(bins) > 2 else []:
        others = np.delete(np.arange(len(control)), rows)
        ranks = np.arange(min(_NEIGHBOURS, len(others))) + 1
        nearest = KDTree(coordinates[others]).query(coordinates[rows], ranks)[1]
        values[rows] = control[others][nearest].mean(axis=1)
    return _profile("control value of the nearest points", control, values, bins)


def _profile(name: str, control: Floats, values: Floats, bins: list[Integers]) -> Profile:
    first, last = np.array([(control[rows].min(), control[rows].max()) for rows in bins]).T
    value = np.array([values[rows].mean() for rows in bins])
    scatter = np.array([values[rows].std() for rows in bins])
    error = np.array([_error_of_mean(values[rows]) for rows in bins])
    # Stuck chains and lone points hide their errors, but not the zigzag that they cause.
    rises = np.diff(value)
    zigzag = np.sqrt(np.sum((-rises[1:] * rises[:-1]).clip(0)) / len(value))
    least = np.where([len(rows) < _BLOCKS for rows in bins], 0.02, 0.003) * np.ptp(value)
    floor = np.maximum(zigzag, least)
    return Profile(name, first, last, value, np.maximum(error, floor), np.maximum(scatter, floor))


def _error_of_mean(values: Floats) -> float:
    """The larger of the plain error and that from consecutive blocks, which sees correlation."""
    if len(values) < 2:
        return 0.0
    blocks = [block.mean() for block in np.array_split(values, min(_BLOCKS, len(values)))]
    return float(max(np.std(each, ddof=1) / len(each) ** 0.5 for each in (values, blocks)))


def _wander(profile: Profile) -> float:
    """Path length and noise over the height: 1 for a clean, monotonic curve."""
    path = np.abs(np.diff(profile.value)).sum() + profile.error.sum()
    return float(path / height) if (height := np.ptp(profile.value)) else np.inf
