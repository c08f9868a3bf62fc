"""Takes one number per size to infinite size, with corrections."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy import linalg, optimize

from critica import Estimate, Floats
from critica_plugins.estimators.averaging import (
    CORRECTION_EXPONENTS,
    CORRECTION_ODDS,
    CORRECTION_SIZES,
    Average,
    Fit,
    first_sizes,
    join,
    over_choices,
    over_forms,
    solve,
)

_EXPONENT_RANGE = (0.1, 5.0)
_FLAT = 1e3  # the width of a prior that says nothing, for data of order one


def linear_limit(
    sizes: Floats, values: Floats, covariance: Floats, leading: Floats, corrections: Floats
) -> Average:
    """Fit the columns ``leading`` freely, plus one row of ``corrections`` with its prior.

    ``corrections``, (form, size), is scaled so that its natural coefficient is one.
    """
    fits = []
    flat = np.full(leading.shape[1], _FLAT)
    prior = np.array([[*flat, size] for size in CORRECTION_SIZES])
    for first in first_sizes(len(sizes), leading.shape[1] + 1):
        root = linalg.cholesky(covariance[first:, first:], lower=True)
        forms = []
        for correction in corrections:
            columns = np.column_stack([leading, correction, values])[first:]
            white = linalg.solve_triangular(root, columns, lower=True)
            form = solve(white[:, :-1], white[:, -1], prior)
            forms.append(replace(form, log_evidence=form.log_evidence + np.log(CORRECTION_ODDS)))
        fit = over_forms(join(forms), sizes[first])
        fits.append(replace(fit, mean=fit.mean[:-1], variance=fit.variance[:-1]))
    return over_choices(fits)


def power_of_size(sizes: Floats, values: Floats, errors: Floats) -> Average:
    """The exponent θ, then ln A, of positive values that fall as A·L^(−θ)."""
    logs, depth = np.log(values), np.log(sizes / sizes[0])
    rough = max(-np.polyfit(depth, logs, 1, w=values / errors)[0], 0.2)
    corrections = np.exp(-np.outer(CORRECTION_EXPONENTS * rough, depth))
    leading = np.column_stack([-depth, np.ones(len(sizes))])
    covariance = np.diag((errors / values) ** 2 + 1e-10)
    return linear_limit(sizes, logs, covariance, leading, corrections)


def logarithmic_limit(sizes: Floats, values: Floats, errors: Floats) -> tuple[Estimate, float]:
    """The limit of a drift as 1/ln L or 1/ln² L, and the χ² of the best such form."""
    cores = np.geomspace(min(0.2, sizes[0] / 4), min(4, sizes[0] / 2), 12)
    logs = np.log(sizes / cores[:, None])
    drift = np.vstack([logs[:, :1] / logs, (logs[:, :1] / logs) ** 2])
    unit = np.ptp(values) + errors.min()
    design = np.stack([np.ones_like(drift), drift], axis=-1) * unit / errors[:, None]
    forms = solve(design, (values - values[-1]) / errors, np.full(2, _FLAT))
    fit = over_forms(forms, sizes[0])
    limit = Estimate(value=values[-1] + unit * fit.mean[0], error=unit * np.sqrt(fit.variance[0]))
    return limit, float(forms.chi_squared.min())


def power_law_limit(
    sizes: Floats,
    values: Floats,
    errors: Floats,
    *,
    exponent: float | None = None,
    limit: Estimate | None = None,
) -> Average:
    """The limit and λ of values that approach it as L^(−λ); either may be known beforehand.

    The posterior of λ is summed on a grid, because it is far from normal when the drift is weak.
    """
    unit = np.ptp(values) + errors.min()
    origin = values[-1]
    fits = []
    for first in first_sizes(len(sizes), 4):
        depth = np.log(sizes[first:] / sizes[0])
        target, noise = (values[first:] - origin) / unit, np.hypot(errors[first:] / unit, 1e-6)
        if limit is not None:
            depth = np.append(depth, np.inf)
            target = np.append(target, (limit.value - origin) / unit)
            noise = np.append(noise, np.hypot(limit.error / unit, 1e-6))
        fit = _power_law_fit(depth, target, noise, exponent, sizes[first])
        variance = fit.variance * [unit**2, 1]
        fits.append(replace(fit, mean=fit.mean * [unit, 1] + [origin, 0], variance=variance))
    return over_choices(fits)


def _power_law_fit(
    depth: Floats, target: Floats, noise: Floats, exponent: float | None, smallest_size: float
) -> Fit:
    forms = []
    for delta, (size, odds) in product(
        CORRECTION_EXPONENTS, zip(CORRECTION_SIZES, CORRECTION_ODDS, strict=True)
    ):
        prior = np.array([_FLAT, _FLAT, size])
        if exponent is None:
            exponents, log_weights = _grid(depth, target, noise, delta, prior)
        else:
            exponents, log_weights = np.array([exponent]), np.zeros(1)
        form = solve(_design(depth, noise, exponents, delta), target / noise, prior)
        forms.append(
            replace(
                form,
                mean=np.column_stack([form.mean[:, 0], exponents]),
                variance=np.column_stack([form.variance[:, 0], np.zeros(len(exponents))]),
                log_evidence=form.log_evidence + log_weights + np.log(odds),
            )
        )
    return over_forms(join(forms), smallest_size)


def _design(depth: Floats, noise: Floats, exponents: Floats, delta: float) -> Floats:
    """The power is scaled to change by one over the sizes, so that evidence favours no λ."""
    power = np.exp(-np.outer(exponents, depth))
    scaled = power / (np.ptp(power, axis=1, keepdims=True) + 1e-12)
    reach = 1 - np.exp(-exponents * depth[np.isfinite(depth)][-1])[:, None] + 1e-12
    columns = [np.ones_like(power), scaled, power ** (1 + delta) / reach]
    return np.asarray(np.stack(columns, axis=-1) / noise[:, None])


def _grid(
    depth: Floats, target: Floats, noise: Floats, delta: float, prior: Floats
) -> tuple[Floats, Floats]:
    """Exponents, dense round the best one, and the logarithms of their prior weights."""

    def cost(logs: Floats) -> Floats:
        design = _design(depth, noise, np.exp(np.atleast_1d(logs)), delta)
        return -solve(design, target / noise, prior).log_evidence

    logs = np.log(np.geomspace(*_EXPONENT_RANGE, 80))
    costs = cost(logs)
    if np.sum(costs < costs.min() + 4) < 5:
        near, step = logs[np.argmin(costs)], logs[1] - logs[0]
        best = optimize.minimize_scalar(lambda x: cost(x)[0], bounds=(near - step, near + step)).x
        offsets = np.geomspace(1e-5, 0.1, 30)
        logs = np.unique(np.concatenate([logs, best - offsets, best + offsets]))
    # Known shift exponents lie between 1/3 and 3.
    return np.exp(logs), np.log(np.gradient(logs)) - logs**2 / (2 * 0.7**2)
