"""A global search for the rough collapse, so that no start values are needed."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from critica import Floats
from critica_plugins.estimators.smoothing import NOISY, Smooth


@dataclass(frozen=True)
class Guess:
    critical_point: float
    inverse_nu: float
    kappa: float


def spaced(smooths: list[Smooth], most: int = 6) -> list[Smooth]:
    """The best-measured curve in each of a few bands of size: close sizes tell little apart."""
    clear = [each for each in smooths if each.noise < NOISY]
    smooths = clear if len(clear) >= 3 else smooths
    if len(smooths) <= 4:
        return smooths
    logs = np.log([each.curve.size for each in smooths])
    bands = int(np.clip(np.ptp(logs) / np.log(1.35), 2, most - 1))
    band = np.round((logs - logs[0]) / np.ptp(logs) * bands)
    noise = np.array([each.noise for each in smooths])
    members = (np.flatnonzero(band == each)[::-1] for each in np.unique(band))
    return [smooths[rows[np.argmin(noise[rows].round(2))]] for rows in members]


def rough_collapse(
    smooths: list[Smooth], held: Mapping[str, float], start: Mapping[str, float]
) -> Guess:
    """Find the rescaling that best maps the steep part of each curve onto the next size's.

    ``held`` gives values for any of the fields of `Guess`. ``start`` only settles a choice
    between rescalings that are about as good, so that a poor one does no harm.
    """
    chosen = spaced(smooths)
    points = _candidate_points(chosen)
    inverse_nus = np.concatenate([[0], np.geomspace(0.12, 4, 24)])
    if "critical_point" in held:
        points = np.array([held["critical_point"]])
    if "inverse_nu" in held:
        inverse_nus = np.array([held["inverse_nu"]])
    point = points[:, None, None]

    pairs = []
    for small, large in pairwise(chosen):
        step = np.log(large.curve.size / small.curve.size)
        mapped = point + (small.active - point) * np.exp(-step * inverse_nus)[:, None]
        control = large.curve.control
        dense = np.interp(np.linspace(0, len(control) - 1, 400), np.arange(len(control)), control)
        inside = (mapped >= control[0]) & (mapped <= control[-1])
        pairs.append((step, small(small.active), np.interp(mapped, dense, large(dense)), inside))

    kappa = np.full((len(points), len(inverse_nus)), held.get("kappa", 0.0))
    trust = _trust(chosen)
    if "kappa" not in held:
        for weight, (step, source, image, inside) in zip(trust, pairs, strict=True):
            power = np.sum(inside * image**2, -1) + 1e-300, np.sum(inside * source**2, -1) + 1e-300
            kappa += weight * (np.log(power[0]) - np.log(power[1])) / (2 * step)
    cost = np.zeros_like(kappa)
    for weight, (step, source, image, inside) in zip(trust, pairs, strict=True):
        miss = (image * np.exp(-kappa * step)[..., None] - source) ** 2 / (source.var() + 1e-300)
        overlap = inside.mean(axis=-1)
        shared = np.mean(inside * np.minimum(miss, 4), axis=-1) + 1e-5
        cost += weight * np.where(overlap > 0.25, shared / np.maximum(overlap, 0.25) ** 3, 10)
    grids = {"critical_point": points[:, None], "inverse_nu": inverse_nus, "kappa": kappa}
    for name, value in start.items():
        distance = (grids[name] - value) / (0.1 * np.ptp(grids[name]) + 1e-300)
        cost *= 3 - 2 / np.hypot(1, distance)
    row, column = np.unravel_index(np.argmin(cost), cost.shape)
    return Guess(float(points[row]), float(inverse_nus[column]), float(kappa[row, column]))


def _candidate_points(smooths: list[Smooth]) -> Floats:
    largest = smooths[-1]
    low = min(each.curve.control[0] for each in smooths[-2:])
    high = max(each.curve.control[-1] for each in smooths[-2:])
    near = largest.warp.centre + largest.warp.width * np.sinh(np.linspace(-2.5, 2.5, 81))
    return np.concatenate([near[(near > low) & (near < high)], np.linspace(low, high, 31)])


def _trust(smooths: list[Smooth]) -> Floats:
    """Larger sizes count more, having smaller corrections, unless they are mostly noise."""
    noise = np.array([each.noise for each in smooths])
    weight: Floats = np.arange(1, len(smooths)) / (0.03**2 + noise[1:] ** 2 + noise[:-1] ** 2)
    return np.asarray(weight / weight.sum())
