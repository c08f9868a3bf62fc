"""From rows in any order to one curve per size, each with a usable error on every row."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import interpolate, ndimage, special

from critica import Array, Curves, Floats, Integers
from critica.statistics.grouping import name_rows, name_some

FEWEST_ROWS = 3
_ERROR_NOISE = 0.35  # in the logarithm of an error
_FAR = 5  # errors
_NEAR_ZERO = 0.03  # of a curve's height


@dataclass(frozen=True)
class Curve:
    """One size, by rising control. Errors that are not ``stated`` come from the rows' scatter.

    ``count`` is the number of rows that were averaged into each.
    """

    size: float
    control: Floats
    value: Floats
    error: Floats
    count: Floats
    replicas: Floats | None
    stated: bool

    def __getitem__(self, rows: Array) -> "Curve":
        columns = self.control[rows], self.value[rows], self.error[rows], self.count[rows]
        replicas = None if self.replicas is None else self.replicas[:, rows]
        return Curve(self.size, *columns, replicas, self.stated)

    @property
    def steady(self) -> Floats:
        """The values with spikes taken off. A monotonic stretch is left as it is."""
        first, last = (2 * self.value[a] - self.value[b] for a, b in ((1, 2), (-2, -3)))
        padded = np.concatenate([[first, first], self.value, [last, last]])
        return np.asarray(np.median(sliding_window_view(padded, 5), axis=1))

    @property
    def spikes(self) -> Array:
        return np.asarray(np.abs(self.value - self.steady) > _FAR * self.error)

    def way(self) -> Floats:
        """How much of its change the curve has made at each row, from 0 to 1."""
        # Noise is no change, so a dense curve is first averaged over its neighbours.
        value = ndimage.uniform_filter1d(self.steady, 1 + len(self.value) // 40, mode="nearest")
        way = np.cumsum(np.abs(np.diff(value, prepend=value[0])))
        return np.asarray(way / way[-1] if way[-1] else np.linspace(0, 1, len(way)))

    def news(self) -> Floats:
        """As `way`, but half of it counts change in errors, which favours fine detail."""
        width = 1 + len(self.value) // 40
        value = ndimage.uniform_filter1d(self.steady, width, mode="nearest")
        steps = np.abs(np.diff(value)) / np.hypot(self.error[1:], self.error[:-1])
        news = np.concatenate([[0], np.cumsum((steps - 1 / width).clip(1e-9))])
        return np.asarray((self.way() + news / news[-1]) / 2)


def split_by_size(
    curves: Curves, window: tuple[float, float] | None = None
) -> tuple[list[Curve], list[str]]:
    """The curves by rising size, and warnings that name what was left out."""
    assert curves.control is not None
    low, high = window or (-np.inf, np.inf)
    order = np.lexsort((curves.value, curves.control, curves.size))
    order = order[(curves.control[order] >= low) & (curves.control[order] <= high)]
    found, never_run, short = [], [], []
    for rows in np.split(order, np.flatnonzero(np.diff(curves.size[order])) + 1):
        blank = _placeholders(curves, rows)
        never_run += [(curves.size[row], curves.control[row]) for row in rows[blank]]
        if len(np.unique(curves.control[rows[~blank]])) >= FEWEST_ROWS:
            found.append(_with_errors(_merged(curves, curves.control, rows[~blank])))
        elif len(rows):
            short.append(f"{curves.size[rows[0]]:g}")
    warnings = []
    if never_run:
        where = name_rows(never_run, curves.control_name)
        warnings.append(f"Rows of 0 ± 0 were taken for placeholders, and left out: {where}.")
    if short:
        listed = name_some(short)
        warnings.append(f"Size {listed} has under {FEWEST_ROWS} control values, and was left out.")
    return found, warnings


def _placeholders(curves: Curves, rows: Integers) -> Array:
    """Runs of exact zeros with no error, unless the curve comes down to meet them."""
    value, error = curves.value[rows], np.nan_to_num(curves.error[rows])
    zero = (value == 0) & (error == 0)
    if curves.replicas is not None or not curves.value.any():
        return np.zeros(len(rows), bool)
    if zero.all():
        return np.asarray(zero)
    high = np.abs(value) > np.maximum(_FAR * error, _NEAR_ZERO * np.abs(value).max())
    runs = ndimage.label(zero)[0]
    return np.asarray(np.isin(runs, runs[zero & ndimage.binary_dilation(high)]))


def _merged(curves: Curves, controls: Floats, rows: Integers) -> Curve:
    """Repeated control values become one row, whose error covers their disagreement."""
    control, first, group = np.unique(controls[rows], return_index=True, return_inverse=True)
    error, count = np.nan_to_num(curves.error[rows]), np.bincount(group)
    known = np.bincount(group, error <= 0) == 0
    weight = np.where(known[group], error / (error.max() or 1), 1.0) ** -2
    total = np.bincount(group, weight)
    value = np.bincount(group, weight * curves.value[rows]) / total
    scatter = np.bincount(group, weight * (curves.value[rows] - value[group]) ** 2)
    error = known * np.sqrt(np.maximum(error.max() ** 2, scatter / (count - 1).clip(1)) / total)
    replicas = None if curves.replicas is None else curves.replicas[:, rows[first]]
    size = float(curves.size[rows[0]])
    return Curve(size, control, value, error, np.ones(len(value)), replicas, bool(known.any()))


def _with_errors(curve: Curve) -> Curve:
    if not curve.stated:
        return replace(
            curve,
            error=np.minimum(_scatter(curve, 3), _scatter(curve, 5))
            + 1e-9 * (np.abs(curve.value).max() or 1),
        )
    known = curve.error > 0
    error = np.interp(curve.control, curve.control[known], curve.error[known])
    # An error below those of both neighbours is so by chance, or because its chain was stuck.
    logs = np.log(np.maximum(error, ndimage.median_filter(error, 3, mode="nearest")))
    # An error's own noise goes with that of its value, and would bias a weighted fit.
    usual = ndimage.gaussian_filter1d(np.pad(logs, 4, "reflect", reflect_type="odd"), 1.2)[4:-4]
    return replace(curve, error=np.exp(usual.clip(logs - _ERROR_NOISE, logs + _ERROR_NOISE)))


def _scatter(curve: Curve, span: int) -> Floats:
    """The noise of each row, from the divided differences round it."""
    span = min(span, len(curve.control))
    control, value = (sliding_window_view(x, span) for x in (curve.control, curve.value))
    gaps = (control[:, :, None] - control[:, None, :]) / np.ptp(control, axis=1)[:, None, None]
    weights = 1 / np.prod(gaps + np.eye(span), axis=2)
    rough = np.abs(np.sum(weights * value, axis=1)) / np.linalg.norm(weights, axis=1)
    rough = np.pad(rough, (span // 2, (span - 1) // 2), mode="symmetric")
    # One wild row spoils five differences, so the median takes more than twice as many.
    usual = ndimage.median_filter(rough, max(11, len(rough) // 10), mode="reflect")
    return np.asarray(ndimage.uniform_filter1d(usual, 3) / special.ndtri(0.75))


def binned(curve: Curve, most: int) -> Curve:
    """About ``most`` rows, closest where the curve is steep. Spikes keep rows of their own."""
    rows = len(curve.control)
    if rows <= most:
        return curve
    density = np.gradient(curve.news() + np.linspace(0, 0.3, rows))
    # No bin can be finer than a row, so the steep part passes on the bins that it cannot use.
    for _ in range(8):
        density = (density * most / density.sum()).clip(max=1)
    pull = np.abs(curve.value - curve.steady) / curve.error
    spike = pull > max(_FAR, np.sort(pull)[-2 - most // 8])
    place = np.floor(np.cumsum(density) - density / 2)
    starts = (np.diff(place, prepend=-1) > 0) | spike | np.roll(spike, 1)
    group = np.cumsum(starts) - 1
    weight = (curve.error.min() / curve.error) ** 2
    weight /= np.bincount(group, weight)[group]

    def mean(columns: Floats) -> Floats:
        return np.add.reduceat(columns * weight, np.flatnonzero(starts), axis=-1)

    control, value, count = mean(curve.control), mean(curve.value), np.bincount(group)
    # A mean over a bin is not the value at its middle; the curvature makes up the difference.
    calm = ~spike[starts]
    # Akima's interpolation is local, so a step does not make it ring.
    pilot = interpolate.Akima1DInterpolator(
        control[calm], value[calm], method="makima", extrapolate=True
    )
    residual = curve.value - pilot(curve.control)
    error = np.sqrt(mean(weight * curve.error**2))
    replicas = None if curve.replicas is None else mean(curve.replicas)
    curvature = np.where(count > 1, pilot(control) + mean(residual) - value, 0)
    value, error = value + curvature, np.hypot(error, curvature / 4)
    return Curve(curve.size, control, value, error, count.astype(float), replicas, curve.stated)


def correlation(curves: list[Curve]) -> Floats:
    """Between the rows of one size's curves, which come from the same samples."""
    replicas = [curve.replicas for curve in curves if curve.replicas is not None]
    control = np.concatenate([curve.control for curve in curves])
    if len(replicas) < len(curves):
        return np.eye(len(control))
    centred = np.nan_to_num(np.hstack(replicas) - np.hstack(replicas).mean(axis=0))
    unit = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    found = unit.T @ unit
    # Different control values are usually independent, so what chance would give is taken off.
    apart = control[:, None] != control
    chance = np.sum((1 - found[apart] ** 2) ** 2) / len(unit)
    found[apart] *= max(0.0, 1 - chance / (np.sum(found[apart] ** 2) + 1e-300))
    # A few hundred replicas cannot fix the smallest eigenvalues.
    found *= 0.97
    np.fill_diagonal(found, 1)
    return np.asarray(found)
