"""From rows in any order to one curve per size, with a usable model of its noise.

Noise along a curve is a Markov process: each row is correlated with the one before. That is
exact for an empirical distribution function, and it whitens in linear time.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from critica import Array, Curves, Floats

MOST_ROWS = 200  # per size; denser curves are binned
_MEDIAN_OF_ABS_NORMAL = 0.6745


@dataclass(frozen=True)
class Curve:
    """One size, by rising control. ``link`` is each row's correlation with the row before.

    Errors that are not ``stated`` come from the scatter of the rows.
    """

    size: float
    control: Floats
    value: Floats
    error: Floats
    link: Floats
    stated: bool = True

    def select(self, rows: Array | slice) -> "Curve":
        """The rows of an interval of the control."""
        link = self.link[rows].copy()
        link[:1] = 0
        control, value, error = self.control[rows], self.value[rows], self.error[rows]
        return Curve(self.size, control, value, error, link, self.stated)


def whiten(columns: Floats, error: Floats, link: Floats) -> Floats:
    """Transform (row, column) so that the noise is independent and of unit variance."""
    scaled = columns / error[:, None]
    if not link.any():
        return scaled
    scaled[1:] -= link[1:, None] * scaled[:-1]
    return scaled / np.sqrt(1 - link**2)[:, None]


def split_by_size(curves: Curves, window: tuple[float, float] | None = None) -> list[Curve]:
    """Sizes with under three control values are left out."""
    assert curves.control is not None
    low, high = window or (-np.inf, np.inf)
    order = np.lexsort((curves.value, curves.control, curves.size))
    order = order[(curves.control[order] >= low) & (curves.control[order] <= high)]
    groups = np.split(order, np.flatnonzero(np.diff(curves.size[order])) + 1)
    found = [
        _merge_repeats(curves, curves.control, rows)
        for rows in groups
        if len(np.unique(curves.control[rows])) >= 3
    ]
    if curves.replicas is None:
        found = _link_by_smoothness(found)
    stated = np.concatenate([[], *(curve.error[curve.error > 0] for curve in found)])
    typical = float(np.median(stated)) if len(stated) else 0.0
    return [_thin(_fill_errors(curve, typical)) for curve in found]


def _merge_repeats(curves: Curves, controls: Floats, rows: Array) -> Curve:
    control, first, group = np.unique(controls[rows], return_index=True, return_inverse=True)
    error = np.nan_to_num(curves.error[rows])
    known = np.bincount(group, error <= 0) == 0
    weight = np.where(known[group], error, 1.0) ** -2
    total = np.bincount(group, weight)
    value = np.bincount(group, weight * curves.value[rows]) / total
    link: Floats = np.zeros(len(control))
    if curves.replicas is not None:
        link = _link_by_replicas(curves.replicas[:, rows[first]])
    return Curve(float(curves.size[rows[0]]), control, value, known / np.sqrt(total), link)


def _strongest_link(rows: int) -> float:
    """Perfectly smooth noise still bends a curve, so it counts as two independent rows."""
    return float(np.exp(-2 / rows))


def _link_by_replicas(replicas: Floats) -> Floats:
    centred = np.nan_to_num(replicas - replicas.mean(axis=0))
    unit = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    link = np.concatenate([[0], np.sum(unit[:, 1:] * unit[:, :-1], axis=0)])
    significant = link > 3.5 / np.sqrt(len(replicas))
    return np.where(significant, np.minimum(link, _strongest_link(len(link))), 0.0)


def _roughness(curve: Curve, unit: Floats) -> Floats:
    """Fourth divided differences, scaled to be standard normal if the noise were ``unit``."""
    if len(curve.control) < 5:
        return np.empty(0)
    control, value, noise = (
        sliding_window_view(column, 5) for column in (curve.control, curve.value, unit)
    )
    gaps = (control[:, :, None] - control[:, None, :]) / np.ptp(control, axis=1)[:, None, None]
    weights = 1 / np.prod(gaps + np.eye(5), axis=2)
    rough: Floats = np.sum(weights * value, axis=1) / np.linalg.norm(weights * noise, axis=1)
    return np.abs(rough)


def _link_by_smoothness(curves: list[Curve]) -> list[Curve]:
    """Rows far smoother than their error bars share their samples, as after reweighting."""
    rough = [_roughness(c, np.where(c.error > 0, c.error, np.nan)) for c in curves]
    rough = [each[np.isfinite(each)] for each in rough]
    pooled = np.concatenate([[], *rough])
    linked = []
    for curve, own in zip(curves, rough, strict=True):
        sample = own if len(own) >= 30 else pooled
        ratio = np.median(sample) / _MEDIAN_OF_ABS_NORMAL if len(sample) >= 6 else 1.0
        link = np.zeros(len(curve.control))
        if ratio < min(0.5, np.exp(-5 / np.sqrt(max(len(sample), 1)))):
            link[1:] = min(np.sqrt((1 - ratio**2) / (1 + ratio**2)), _strongest_link(len(link)))
        linked.append(replace(curve, link=link * (curve.error > 0)))
    return linked


def _scatter(curve: Curve) -> Floats:
    """The noise of each row, judged from the roughness round it."""
    rough = _roughness(curve, np.ones(len(curve.control)))
    if not len(rough):
        return np.full(len(curve.control), 0.02 * np.ptp(curve.value))
    span = max(9, len(rough) // 12)
    usual = ndimage.median_filter(rough, span, mode="mirror") / _MEDIAN_OF_ABS_NORMAL
    variance = ndimage.gaussian_filter1d(np.minimum(rough, 3 * usual) ** 2, span / 3, mode="mirror")
    scatter = np.sqrt(np.pad(variance, 2, mode="edge"))
    return np.asarray(scatter.clip(max(0.05 * scatter.max(), 1e-7 * np.ptp(curve.value))))


def _fill_errors(curve: Curve, typical: float) -> Curve:
    """An error of zero only says that all samples agreed, so it is treated as unknown."""
    known = curve.error > 0
    if known.all():
        return curve
    scatter = _scatter(curve)
    if not known.any():
        # Values that only jump between two levels are single samples.
        floor = np.ptp(curve.value) / 2 if len(np.unique(curve.value)) == 2 else typical
        return replace(curve, error=np.maximum(scatter, floor), stated=bool(floor > 0))
    nearby = np.interp(curve.control, curve.control[known], curve.error[known])
    return replace(curve, error=np.where(known, curve.error, np.maximum(scatter, nearby)))


def _thin(curve: Curve) -> Curve:
    """Replace each run of rows by a parabola's value at its middle, which curvature cannot bias."""
    run = len(curve.control) // MOST_ROWS
    if run < 4:
        return curve
    control, value, error, link = (
        column[: len(column) // run * run].reshape(-1, run)
        for column in (curve.control, curve.value, curve.error, curve.link)
    )
    if np.median(link) > 0.5:
        return replace(
            curve,
            control=control[:, -1],
            value=value[:, -1],
            error=error[:, -1],
            link=link.prod(axis=1),
        )
    middle = control.mean(axis=1)
    offset = (control - middle[:, None]) / np.ptp(control, axis=1)[:, None]
    share = np.linalg.pinv(offset[..., None] ** np.arange(3) / error[..., None])[:, 0]
    return replace(
        curve,
        control=middle,
        value=np.sum(share * value / error, axis=1),
        error=np.linalg.norm(share, axis=1),
        link=np.zeros(len(middle)),
    )
