"""One size's curve as a smooth function, with its uncertainty.

The function is a Chebyshev series in a coordinate that stretches the steep part. Its
coefficients have a prior that decays geometrically, at the rate with the highest evidence.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import chebyshev

from critica import Floats
from critica_plugins.estimators.noise import Curve, whiten

DRAWS = 200
NOISY = 0.2  # beyond this `Smooth.noise`, a curve shows no shape by itself
DECAYS = np.array([0.15, 0.3, 0.45, 0.6, 0.7, 0.8, 0.9])  # of a series, from term to term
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


def smooth(curves: list[Curve]) -> list[Smooth]:
    """Smooth each curve; errors that were not stated are rescaled to the scatter about it."""
    logs = np.log([curve.size for curve in curves])
    smooths = []
    for curve, own in zip(curves, logs, strict=True):
        other = np.argmin(np.where(logs == own, np.inf, np.abs(logs - own + np.log(2))))
        smooths.append(_smooth(curve, _relevance(curve, curves[other])))
    return smooths


def _relevance(curve: Curve, other: Curve) -> Floats:
    """From 0 to 1 for each gap between rows: low in tails where the sizes agree.

    An order parameter goes on changing deep in its phase, but that is no part of the transition.
    """
    shared = (curve.control >= other.control[0]) & (curve.control <= other.control[-1])
    value, error = (np.interp(curve.control, other.control, y) for y in (other.value, other.error))
    if shared.any():
        # In the ordered phase the sizes may agree only up to a factor, such as the volume.
        end = max(np.flatnonzero(shared)[[0, -1]], key=lambda row: abs(value[row]))
        if abs(value[end]) > 0.5 * np.abs(value[shared]).max():
            value, error = np.array([value, error]) * abs(curve.value[end] / value[end])
    noise = np.hypot(curve.error, error)
    excess = np.where(shared, np.abs(curve.value - value) - 2 * noise, 0).clip(0)
    if not np.any(excess > 4 * noise):
        return np.ones(len(excess) - 1)
    excess = np.interp(curve.control, curve.control[shared], excess[shared])
    hull = np.minimum(np.maximum.accumulate(excess), np.maximum.accumulate(excess[::-1])[::-1])
    relevance: Floats = np.maximum(hull[1:], hull[:-1]) / (0.05 * hull.max())
    return relevance.clip(0.003, 1)


def _smooth(curve: Curve, relevance: Floats) -> Smooth:
    # A first pass over the rows' ranks finds the steep part, wherever and however narrow it is.
    ranks = np.linspace(-1, 1, len(curve.control))
    rough = chebyshev.chebval(ranks, _regress(ranks, curve)[0])
    # Where it is too narrow for that pass, the rows themselves show it.
    rough = rough.clip(curve.value - 2.5 * curve.error, curve.value + 2.5 * curve.error)
    active = _active_controls(curve.control, rough, relevance)
    first, centre, third = np.quantile(active, [0.25, 0.5, 0.75])
    warp = Warp(centre, third - first, curve.control[0], curve.control[-1])
    coefficients, spread, noise = _regress(warp(curve.control)[0], curve)
    return Smooth(replace(curve, error=curve.error * noise), warp, coefficients, spread, active)


def _active_controls(control: Floats, value: Floats, relevance: Floats) -> Floats:
    change = np.abs(np.diff(value)) + 1e-9 * np.ptp(value) + 1e-300
    # Slopes are taken over at least the usual spacing, or two close rows would own the curve.
    gaps = np.diff(control)
    slope = change / np.maximum(gaps, np.quantile(gaps, 0.25))
    share = np.concatenate([[0], np.cumsum(relevance * change * np.sqrt(slope))])
    return np.interp(np.linspace(0.02, 0.98, 25), share / share[-1], control)


def _regress(mapped: Floats, curve: Curve) -> tuple[Floats, Floats, float]:
    """The posterior mean and root covariance of the coefficients, and the scale of the noise."""
    rows = len(mapped)
    terms = min(rows + 2, 48)
    level, height = curve.value.mean(), np.ptp(curve.value)
    error = np.maximum(curve.error, 0.05 * np.median(curve.error))
    columns = np.column_stack([chebyshev.chebvander(mapped, terms - 1), curve.value - level])
    white = whiten(columns, error, curve.link)
    design, target = white[:, :-1], white[:, -1]

    priors = height * DECAYS[:, None] ** np.maximum(np.arange(terms) - 1, 0)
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
