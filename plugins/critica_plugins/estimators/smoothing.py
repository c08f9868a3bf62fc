"""One size's curve as a smooth function, with its uncertainty.

The function is a Chebyshev series in a coordinate that stretches the steep part. Its
coefficients have a prior that decays geometrically, at the rate with the highest evidence.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import chebyshev
from scipy import linalg

from critica import Floats
from critica_plugins.estimators.curves import Curve, binned, correlation

DRAWS = 200
_MOST_ROWS = 240
NOISY = 0.2  # beyond this `Smooth.noise`, a curve shows no shape by itself
_DECAYS = np.array([0.15, 0.3, 0.45, 0.6, 0.7, 0.8, 0.9])  # of a series, from term to term
_AMPLITUDES = np.array([0.1, 0.3, 1.0, 3.0])


@dataclass(frozen=True)
class Warp:
    """Maps ``low``…``high`` to −1…1, with most room for the ``width`` round ``centre``."""

    centre: float
    width: float
    low: float
    high: float

    def __call__(self, x: Floats) -> tuple[Floats, Floats]:
        """The mapped values and their derivatives."""
        scale = 1.5 * self.width
        first, last = (np.arctan((end - self.centre) / scale) for end in (self.low, self.high))
        z = (x - self.centre) / scale
        gain = 2 / (last - first)
        return (np.arctan(z) - first) * gain - 1, gain / (scale * (1 + z * z))

    def grid(self, count: int, low: float | None = None, high: float | None = None) -> Floats:
        """Points that are evenly spaced once mapped, over the whole range or a part of it."""
        scale = 1.5 * self.width
        ends = np.array([self.low if low is None else low, self.high if high is None else high])
        first, last = np.arctan((ends - self.centre) / scale)
        points: Floats = self.centre + scale * np.tan(np.linspace(first, last, count))
        return points.clip(ends[0], ends[1])


@dataclass(frozen=True)
class Smooth:
    """``active`` holds control values spread evenly over the curve's change, steep parts first."""

    curve: Curve
    warp: Warp
    coefficients: Floats
    spread: Floats  # a square root of their covariance
    active: Floats

    @property
    def noise(self) -> float:
        """The usual error of a row, as a share of the curve's height."""
        return float(np.mean(self.curve.error) / np.ptp(self.curve.value))

    def basis(self, control: Floats, derivative: bool = False) -> Floats:
        mapped, gain = self.warp(control)
        terms = len(self.coefficients)
        if not derivative:
            return chebyshev.chebvander(mapped, terms - 1)
        slopes = chebyshev.chebvander(mapped, terms - 2) @ chebyshev.chebder(np.eye(terms))
        return np.asarray(slopes * gain[:, None])

    def __call__(self, control: Floats) -> Floats:
        return np.asarray(chebyshev.chebval(self.warp(control)[0].clip(-1, 1), self.coefficients))

    def error(self, control: Floats) -> Floats:
        """Infinite outside the range. The floor is for differences too small to mean much."""
        inside = control.clip(self.warp.low, self.warp.high)
        error = np.linalg.norm(self.basis(inside) @ self.spread, axis=1)
        return np.where(
            inside == control, np.hypot(error, 0.002 * np.ptp(self.curve.value)), np.inf
        )

    def draws(self, count: int, rng: np.random.Generator) -> Floats:
        """(term, 1 + count): the best coefficients, then draws from their posterior."""
        normal = rng.standard_normal((self.spread.shape[1], count))
        return self.coefficients[:, None] + self.spread @ np.pad(normal, ((0, 0), (1, 0)))


def robust_deviation(draws: Floats) -> float:
    """A quarter of the central 95%: it follows long tails, but not a stray draw."""
    return float(np.ptp(np.quantile(draws, [0.023, 0.977])) / 4)


def smooth(curve: Curve, shared: float = 0.0) -> Smooth:
    """``shared`` is the part of the noise's variance that neighbouring rows have in common.

    Errors that were not stated are rescaled to the scatter about the function.
    """
    curve = binned(curve, _MOST_ROWS)
    way = np.linspace(0, 3, len(curve.control))
    linked = (1 - shared) * correlation([curve]) + shared * np.exp(-np.abs(way[:, None] - way))
    root = linalg.cholesky(linked, lower=True)
    # A first pass over the rows' ranks finds the steep part, wherever and however narrow it is.
    ranks = np.linspace(-1, 1, len(curve.control))
    rough = chebyshev.chebval(ranks, _regress(ranks, curve, root)[0])
    # Where it is too narrow for that pass, the rows themselves show it.
    rough = rough.clip(curve.value - 2.5 * curve.error, curve.value + 2.5 * curve.error)
    active = _active_controls(curve.control, rough)
    first, centre, third = np.quantile(active, [0.25, 0.5, 0.75])
    warp = Warp(
        centre, third - first + 1e-12 * np.ptp(curve.control), curve.control[0], curve.control[-1]
    )
    coefficients, spread, noise = _regress(warp(curve.control)[0], curve, root)
    return Smooth(replace(curve, error=curve.error * noise), warp, coefficients, spread, active)


def _active_controls(control: Floats, value: Floats) -> Floats:
    change = np.abs(np.diff(value)) / (np.ptp(value) or 1) + 1e-9
    # Slopes are taken over at least the usual spacing, or two close rows would own the curve.
    gaps = np.diff(control)
    slope = change / np.maximum(gaps, np.quantile(gaps, 0.25))
    share = np.concatenate([[0], np.cumsum(change * np.sqrt(slope))])
    return np.interp(np.linspace(0.02, 0.98, 25), share / share[-1], control)


def _regress(mapped: Floats, curve: Curve, root: Floats) -> tuple[Floats, Floats, float]:
    """The posterior mean and root covariance of the coefficients, and the scale of the noise."""
    rows = len(mapped)
    terms = min(rows + 2, 48)
    level, height = curve.value.mean(), np.ptp(curve.value)
    error = np.maximum(curve.error, 0.05 * np.median(curve.error))
    columns = np.column_stack([chebyshev.chebvander(mapped, terms - 1), curve.value - level])
    white = linalg.solve_triangular(root, columns / error[:, None], lower=True)
    design, target = white[:, :-1], white[:, -1]

    priors = height * _DECAYS[:, None] ** np.maximum(np.arange(terms) - 1, 0)
    left, singular, right = np.linalg.svd(design * priors[:, None, :], full_matrices=rows < terms)
    rank = singular.shape[1]
    projected = target @ left
    outside = np.sum((target - np.einsum("drk,dk->dr", left, projected)) ** 2, axis=1)

    noises = np.ones(1) if curve.stated or rows < 8 else np.geomspace(1e-4, 2, 45)
    signal = (_AMPLITUDES[:, None] * singular[:, None, :]) ** 2
    variance = signal[:, :, None, :] + noises[:, None] ** 2  # (decay, amplitude, noise, rank)
    cost = np.sum(projected[:, None, None, :] ** 2 / variance + np.log(variance), axis=-1)
    cost += outside[:, None, None] / noises**2 + (rows - rank) * np.log(noises**2)
    # Few rows can pass for exact by chance, so noise far below the roughness needs strong proof.
    cost += 6 * np.clip(-np.log(noises * 1.5), 0, 2)
    decay, amplitude, noise = np.unravel_index(np.argmin(cost), cost.shape)

    directions = (right[decay] * priors[decay]).T * _AMPLITUDES[amplitude]
    total = variance[decay, amplitude, noise]
    mean = directions[:, :rank] @ (np.sqrt(signal[decay, amplitude]) * projected[decay] / total)
    mean[0] += level
    remaining = np.ones(terms)
    remaining[:rank] = noises[noise] / np.sqrt(total)
    return mean, directions * remaining, float(noises[noise])
