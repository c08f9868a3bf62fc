"""Takes one number per size to infinite size.

Each form of the approach is linear in its amplitudes, so its evidence is exact. The answer is the
average over exponents, sizes of the corrections and scales of the noise.
"""

from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np
from scipy import linalg, special, stats

from critica import Estimate, Floats
from critica.results.scaling import FitQuality
from critica_plugins.estimators.priors import (
    CORRECTION_EXPONENTS,
    CORRECTION_SIZES,
    PRIORS,
    WIDTH_CORRECTION,
)

_FLAT = 30.0  # the width of a prior that says nothing, for data of order one
_STATED = {1.0: 0.0, 1.6: -1.5, 3.0: -3.0, 8.0: -4.5, 30.0: -6.0}  # error scale: ln(odds)
_UNKNOWN = dict.fromkeys(np.geomspace(1e-6, 1, 25), 0.0)


@dataclass(frozen=True)
class Limit:
    """``constant`` is the first amplitude, and ``exponent`` that of the approach."""

    constant: Estimate
    exponent: Estimate
    ln_evidence: float
    quality: FitQuality
    sharpness: float  # the weight of the likeliest exponent


def linear_limit(
    sizes: Floats, values: Floats, covariance: Floats, leading: Floats, corrections: Floats
) -> Limit:
    """Fit the columns ``leading`` freely, plus one row of ``corrections``, of order one."""
    root = linalg.cholesky(covariance, lower=True)
    design = np.array([np.column_stack([leading, correction]) for correction in corrections])
    white = linalg.solve_triangular(root, np.eye(len(root)), lower=True)
    flat = np.zeros(len(design))
    return _average(sizes, white @ design, white @ values, 1, flat, flat, _STATED)


def power_of_size(sizes: Floats, values: Floats, errors: Floats) -> Estimate:
    """The exponent θ of positive values that fall as L^(−θ)."""
    logs, depth = np.log(values), np.log(sizes / sizes[0])
    rough = max(-np.polyfit(depth, logs, 1, w=values / errors)[0], 0.2)
    corrections = WIDTH_CORRECTION * np.exp(-np.outer(CORRECTION_EXPONENTS, rough * depth))
    leading = np.column_stack([-depth, np.ones(len(sizes))])
    covariance = np.diag((errors / values) ** 2 + 1e-10)
    return linear_limit(sizes, logs - logs[0], covariance, leading, corrections).constant


def limit_of(
    sizes: Floats,
    values: Floats,
    errors: Floats | None,
    *,
    exponent: float | None = None,
    limit: Estimate | None = None,
    width: float = 0.0,
    rival: Literal["logarithmic", "diverging"] | None = None,
) -> Limit:
    """The limit and λ of values that approach it as L^(−λ); either may be known beforehand.

    ``width`` is the smallest size's. A correction moves a curve by a share of it, however small
    the leading shift is. A ``rival`` approaches its limit as a power of ln L, or has none.
    """
    unit = np.ptp(values) + (errors.min() if errors is not None else 1e-300)
    depth, target = np.log(sizes / sizes[0]), (values - values[-1]) / unit
    noise = np.ones(len(sizes)) if errors is None else np.hypot(errors / unit, 1e-6)
    if limit is not None:
        depth, target = (
            np.append(depth, np.inf),
            np.append(target, (limit.value - values[-1]) / unit),
        )
        noise = np.append(noise, np.hypot(limit.error / unit, 1e-6))
    change = target[0]
    room = np.hypot(1, width / unit / WIDTH_CORRECTION)
    leeway = 0.3 * room + (
        2 * np.hypot(noise[0], noise[len(sizes) - 1]) if errors is not None else 0
    )
    scales = _UNKNOWN if errors is None else _STATED

    def average(exponents: Floats, ln_prior: Floats, shapes: Floats) -> Limit:
        # Each shape changes by one over the sizes, so that the evidence favours no exponent.
        reach = shapes[:, :1] - shapes[:, len(sizes) - 1 : len(sizes)] + 1e-300
        columns = [
            np.stack([shapes**0, *(shapes ** (1 + k * delta) / reach for k in range(3))], axis=-1)
            for delta in CORRECTION_EXPONENTS
        ]
        exponents, ln_prior = (np.tile(x, len(columns)) for x in (exponents, ln_prior))
        design = np.concatenate(columns) / noise[:, None]
        # The leading term makes most of the change, or its correction could stand in for it.
        rest = (target - change * design[..., 1] * noise) / noise
        design[..., 1:] *= leeway / _FLAT, room, room
        return _average(sizes, design, rest, 2, exponents, ln_prior, scales)

    def by_powers(logs: Floats) -> Limit:
        ln_prior = np.log(np.gradient(logs)) + stats.norm.logpdf(logs, *PRIORS["ln_y"])
        return average(np.exp(logs), ln_prior, np.exp(-np.outer(np.exp(logs), depth)))

    if rival == "diverging":
        powers = np.array([0.01, 0.3, 0.6, 1, 1.5, 2])
        shapes = np.exp(np.outer(powers, depth - depth[-1]))
        found = average(powers, np.full(len(powers), -np.log(len(powers))), shapes)
    elif rival:
        forms = np.array([*product((1, 2), np.log(sizes[0]).clip(1) * np.array([0.7, 1, 1.5]))])
        shapes = (1 + depth / forms[:, 1:]) ** -forms[:, :1]
        found = average(np.zeros(len(forms)), np.full(len(forms), -np.log(len(forms))), shapes)
    elif exponent is not None:
        found = average(np.array([exponent]), np.zeros(1), np.exp(-exponent * depth[None]))
    else:
        # The posterior of λ is far from normal, so it is summed on a grid that closes in on it.
        logs = np.linspace(np.log(0.1), np.log(5), 60)
        found = by_powers(logs)
        for step in (0.07, 0.01, 0.001):
            if found.sharpness > 0.3:
                closer = np.log(found.exponent.value) + step * np.linspace(-1, 1, 20)
                found = by_powers(logs := np.union1d(logs, closer))
    constant = Estimate(
        value=values[-1] + unit * found.constant.value, error=unit * found.constant.error
    )
    return Limit(constant, found.exponent, found.ln_evidence, found.quality, found.sharpness)


def _average(
    sizes: Floats,
    design: Floats,
    target: Floats,
    corrections: int,
    exponents: Floats,
    ln_prior: Floats,
    scales: dict[float, float],
) -> Limit:
    """``design`` is (form, row, column) with unit noise. Its last columns are ``corrections``."""
    forms, rows, count = design.shape
    weights, means, variances, misfits = [], [], [], []
    for (size, ln_odds), (scale, ln_scale_odds) in product(
        CORRECTION_SIZES.items(), scales.items()
    ):
        prior = np.array(
            [*[_FLAT] * (count - corrections), *size ** np.arange(1.0, corrections + 1)]
        )
        system = np.zeros((forms, rows + count, count + 1))
        system[:, :rows, :-1], system[:, :rows, -1] = design / scale, target / scale
        system[:, rows:, :-1] = np.diag(1 / prior)
        triangle = np.asarray(np.linalg.qr(system, mode="r"))
        inverse = np.linalg.inv(triangle[:, :-1, :-1])
        mean = np.einsum("fij,fj->fi", inverse, triangle[:, :-1, -1])
        volume = np.log(np.abs(np.einsum("fii->fi", inverse)) / prior).sum(axis=1)
        evidence = volume - triangle[:, -1, -1] ** 2 / 2 - rows * np.log(scale)
        weights.append(evidence + ln_prior + ln_odds + ln_scale_odds)
        means.append(mean[:, 0])
        variances.append(np.sum(inverse[:, 0] ** 2, axis=1))
        misfits.append(np.sum((np.einsum("frc,fc->fr", design, mean) - target) ** 2, axis=1))
    weight = special.softmax(weights)
    freedom, misfit = (
        max(rows - count + corrections - (np.ptp(exponents) > 0), 1),
        np.ravel(misfits)[weight.argmax()],
    )
    quality = FitQuality(
        chi_squared=misfit,
        degrees_of_freedom=freedom,
        p_value=stats.chi2.sf(misfit, freedom),
        fits=weight.size,
        smallest_size=sizes[0],
    )
    by_exponent = np.bincount(np.unique(exponents, return_inverse=True)[1], weight.sum(axis=0))
    return Limit(
        mixture(weight.ravel(), np.ravel(means), np.sqrt(np.ravel(variances))),
        _median(weight.sum(axis=0), exponents),
        float(special.logsumexp(weights)),
        quality,
        by_exponent.max(),
    )


def _median(weights: Floats, values: Floats) -> Estimate:
    """With the RMS distance from it. A correction can hide a far smaller λ, and skew the mean."""
    values, group = np.unique(values, return_inverse=True)
    shares = np.bincount(group, weights)
    middle = np.interp(0.5, np.cumsum(shares) - shares / 2, values)
    return Estimate(value=middle, error=np.sqrt(shares @ (values - middle) ** 2))


def mixture(
    weights: Floats, values: Floats, errors: Floats, spread: Floats | None = None
) -> Estimate:
    """The mean and standard deviation of a mixture. ``spread`` has other weights for the latter."""
    mean = values[weights.argmax()] + weights @ (values - values[weights.argmax()])
    variance = (weights if spread is None else spread) @ (errors**2 + (values - mean) ** 2)
    return Estimate(value=mean, error=np.sqrt(variance))


def determined(**exponents: Estimate | None) -> dict[str, Estimate]:
    """An exponent whose error is not much below its prior's has not been measured."""
    return {name: each for name, each in exponents.items() if each and each.value > 3 * each.error}
