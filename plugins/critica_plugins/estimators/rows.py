"""The curves of one or more quantities, as the arrays on which every hypothesis is scored."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from critica import Array, Floats, Integers
from critica_plugins.estimators.curves import Curve, binned, correlation
from critica_plugins.estimators.priors import LEAST_ERROR, RESOLUTION

MOST_SIZES = 12
_MOST_ROWS, _FEWEST_EACH = 140, 12  # The cost of a fit grows as the cube of the rows.
_REGULAR_LENGTH = 0.3  # of the range, over which B(t) varies


class Rows(NamedTuple):
    """The control runs from 0 to 1, and each quantity is in units of its middle curve."""

    control: Floats
    merged: Floats  # the number of the user's rows in this one
    value: Floats
    error: Floats
    pilot: Floats  # a value close to the row's, without the row's own noise
    smooth_error: Floats
    least: Floats
    steepness: Floats
    # Between rows: the correlation of their noise, and that of B(t).
    correlation: Floats
    regular: Floats
    # For each curve. ``start`` has one more entry, for the end.
    start: Integers
    quantity: Integers
    ln_size: Floats
    height: Floats
    # For each quantity: ln(size) of its middle curve, and a low and a high value at that size.
    anchor: Floats
    width: float  # of the rounded transition, at the middle size
    stated: bool


class Table:
    """The rows, and the way back to the user's units."""

    def __init__(self, quantities: list[list[Curve]]) -> None:
        """Each list holds one quantity's curves, by rising size."""
        self.sizes = _spaced(np.array([curve.size for curve in quantities[0]]))
        chosen = [[curve for curve in own if curve.size in self.sizes] for own in quantities]
        given = np.unique(np.concatenate([curve.control for curve in chosen[0]]))
        self.ends, self._logarithmic = (given[0], given[-1]), False
        self._logarithmic = self._is_log_spaced(given)
        most = _rows_for_each([len(curve.control) for own in chosen for curve in own], len(chosen))
        self.curves = [binned(curve, most) for own in chosen for curve in own]
        extremes = np.array([_extremes(own) for own in chosen])
        self.units = np.abs(extremes).max(axis=1)

        lengths = [len(curve.control) for curve in self.curves]
        quantity = np.repeat(np.arange(len(chosen)), [len(own) for own in chosen])
        size = np.array([curve.size for curve in self.curves])
        control = self.scaled(np.concatenate([curve.control for curve in self.curves]))
        columns = [
            _columns(c, chosen[q]) / self.units[q]
            for c, q in zip(self.curves, quantity, strict=True)
        ]
        value, error, pilot, smooth_error, least = np.hstack(columns)
        linked, row_size = np.zeros((len(control), len(control))), np.repeat(size, lengths)
        for each in self.sizes:
            own = np.ix_(row_size == each, row_size == each)
            linked[own] = correlation([curve for curve in self.curves if curve.size == each])
        r = np.abs(control[:, None] - control) / _REGULAR_LENGTH
        alike = np.equal.outer(*[np.repeat(quantity, lengths)] * 2)
        middles = [own[len(own) // 2] for own in chosen]
        self.rows = Rows(
            control,
            np.concatenate([curve.count for curve in self.curves]),
            value,
            error,
            pilot,
            smooth_error,
            least,
            np.concatenate([_steepness(curve) for curve in self.curves]),
            linked,
            (1 + r) * np.exp(-r) * alike,
            np.cumsum([0, *lengths]),
            quantity,
            np.log(size),
            np.array([np.ptp(curve.steady) for curve in self.curves]) / self.units[quantity],
            np.column_stack([np.log([c.size for c in middles]), extremes / self.units[:, None]]),
            self._width(middles[0]),
            any(curve.stated for curve in self.curves),
        )

    def scaled(self, control: Floats | float) -> Floats:
        low, high = self.ends
        if self._logarithmic:
            return np.asarray(np.log(np.maximum(control / low, 1e-300)) / np.log(high / low))
        return np.asarray((control - low) / (high - low))

    def control(self, scaled: Floats | float) -> Floats:
        low, high = self.ends
        if self._logarithmic:
            return np.asarray(low * (high / low) ** np.clip(scaled, -9, 10))
        return np.asarray(low + (high - low) * scaled)

    def by_curve(self, column: Array) -> list[Array]:
        return np.split(column, self.rows.start[1:-1])

    def _is_log_spaced(self, control: Floats) -> bool:
        """Whether the rows span decades, and lie more evenly on a logarithmic axis."""
        if not 0 < 10 * control[0] < control[-1]:
            return False
        even, logs = np.linspace(0, 1, len(control)), np.log(control / control[0])
        return bool(
            np.abs(logs / logs[-1] - even).sum() < np.abs(self.scaled(control) - even).sum()
        )

    def _width(self, curve: Curve) -> float:
        """The distance over which the steep part changes by a third of the curve's level."""
        half = np.ptp(np.interp([0.25, 0.75], curve.way(), self.scaled(curve.control)))
        rise = max(np.ptp(curve.steady) / (np.abs(curve.steady).max() or 1), 1e-9)
        return float(np.clip(0.7 * half / rise, 1e-9, 1))


def _columns(curve: Curve, others: list[Curve]) -> Floats:
    """From `Rows.value` to `Rows.least`."""
    control, value, error = curve.control, curve.value, curve.error
    share = (control[1:-1] - control[:-2]) / (control[2:] - control[:-2])
    between = np.array([value[1], *(value[:-2] + share * (value[2:] - value[:-2])), value[-2]])
    pilot = ((value + 2 * between) / 3).clip(value - 2 * error, value + 2 * error)
    smooth = np.exp(ndimage.gaussian_filter1d(np.log(error**2 * curve.count), 1.5) / 2)
    telling = np.searchsorted(curve.news(), np.linspace(0.1, 0.9, 9))
    least = np.maximum(LEAST_ERROR * np.median(error[telling]), _resolution(curve, others))
    return np.array([value, error, pilot, smooth, least])


def _resolution(curve: Curve, others: list[Curve]) -> Floats:
    """Equal values, such as no failure in so many trials, are known to the next distinct one."""
    among = [curve] if np.ptp(curve.value) else others
    levels = np.unique(np.concatenate([each.value for each in among]))
    gaps = np.pad(np.diff(levels), 1, "edge") if len(levels) > 1 else np.ones(2)
    step = np.minimum(gaps[:-1], gaps[1:])[
        np.searchsorted(levels, curve.value).clip(max=len(levels) - 1)
    ]
    repeated = np.diff(curve.value) == 0
    repeated = np.append(repeated, False) | np.insert(repeated, 0, False)
    return np.asarray(np.maximum(repeated * step / 3, RESOLUTION * np.ptp(curve.steady)))


def _steepness(curve: Curve) -> Floats:
    """The slope as a share of its peak. Monte Carlo noise usually follows it."""
    gaps = np.diff(curve.control)
    slope = np.abs(np.diff(curve.steady)) / np.maximum(gaps, np.quantile(gaps, 0.25))
    slope = ndimage.gaussian_filter1d(np.maximum(np.append(slope, 0), np.insert(slope, 0, 0)), 0.8)
    return np.asarray(slope / (slope.max() or 1) + 1e-12)


def _extremes(curves: list[Curve]) -> Floats:
    """The lowest and highest value of the curve that varies most, at the middle curve's level."""
    found = np.array([[c.steady.min(), c.steady.max()] for c in curves])
    found += np.outer([np.median(curve.error) for curve in curves], [-1, 1])
    level = np.abs(found).max(axis=1)
    most = np.argmax(np.ptp(found, axis=1) / level)
    return np.asarray(found[most] * level[len(curves) // 2] / level[most])


def _rows_for_each(lengths: list[int], quantities: int) -> int:
    limits = np.arange(_FEWEST_EACH, _MOST_ROWS)
    fits = np.minimum.outer(limits, lengths).sum(axis=1) <= _MOST_ROWS * quantities**0.3
    return int(limits[max(fits.sum() - 1, 0)])


def _spaced(sizes: Floats) -> Floats:
    """At most `MOST_SIZES`, as even as may be on a logarithmic scale."""
    while len(sizes) > MOST_SIZES:
        sizes = np.delete(sizes, 1 + np.argmin(sizes[2:] / sizes[:-2]))
    return sizes
