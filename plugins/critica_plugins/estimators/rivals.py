"""Forms that a power law can imitate over a few sizes. Each answers only if it fits as well."""

from dataclasses import replace

import numpy as np

from critica import Estimate
from critica_plugins.estimators.ansatz import INVERSE_NU, KAPPA, POINT, SHIFT
from critica_plugins.estimators.averaging import Fit
from critica_plugins.estimators.survey import Collapsed

_CORE_SIZES = (0.3, 1.0, 3.0)  # the length L₀ in ln(L/L₀) is microscopic
# With η ≤ 1/4: stiffness and order parameter, susceptibility, correlation length, gap.
_BKT_KAPPAS = ((-0.25, 0.0), (1.7, 2.0), (0.9, 1.0), (-1.1, -1.0))
_MARGIN = 3.0  # the logarithm of the odds at which a rival is dismissed


def essential_singularity(power_law: Collapsed) -> list[tuple[Estimate, float]]:
    """Critical points if ξ ~ exp(b/√t), so that curves sharpen as ln²(L/L₀).

    Each comes with the logarithm of its odds against the power law.
    """
    kappa = power_law.kappa
    margin = 2 * kappa.error + 0.03
    possible = any(low - margin < kappa.value < high + margin for low, high in _BKT_KAPPAS)
    if not possible or not power_law.leading.free[INVERSE_NU]:
        return []
    # The floor on corrections is for errors; it would blunt a comparison of forms.
    ansatz, rows = replace(power_law.leading, least_correction=0.0), power_law.leading.rows
    smallest = power_law.units.size * np.exp(rows.log_smallest)
    start = power_law.parameters.copy()
    start[INVERSE_NU], start[SHIFT:] = 2, 0
    fits = []
    for core in (core for core in _CORE_SIZES if 2 * core <= min(smallest, power_law.units.size)):
        middle = np.log(power_law.units.size / core)
        # Skip the fit where the curves sharpen far faster or slower than a logarithm can.
        if not 0.5 < power_law.inverse_nu.value * middle / 2 < 2:
            continue
        logarithmic = replace(
            rows,
            log_scale=np.log1p(rows.log_size / middle),
            log_smallest=np.log1p(rows.log_smallest / middle),
        )
        free = (ansatz.free[POINT], False, ansatz.free[KAPPA])
        fits.append(replace(ansatz, rows=logarithmic, free=free).average(start)[0])
    if not fits:
        return []
    own, _ = ansatz.average(power_law.parameters)
    odds = [(fit.log_evidence - own.log_evidence) / max(1, own.misfit) for fit in fits]
    points = [power_law.units.point(_estimate(fit, POINT)) for fit in fits]
    return [(point, each) for point, each in zip(points, odds, strict=True) if each > -_MARGIN]


def logarithm(power_law: Collapsed) -> tuple[Estimate, Estimate] | None:
    """The critical point and 1/ν if value = A·ln L + F(x), as for the 2D Ising specific heat."""
    if not 0 < power_law.kappa.error < power_law.kappa.value < 0.6:
        return None
    ansatz, start = power_law.leading, power_law.parameters.copy()
    start[KAPPA:] = 0
    free = (ansatz.free[POINT], ansatz.free[INVERSE_NU], False)
    fit, _ = (
        replace(ansatz, free=free, background="logarithm").with_enough_terms(start).average(start)
    )
    # The two forms meet as κ → 0, so only a clearly worse χ² speaks against the logarithm.
    own, _ = ansatz.average(power_law.parameters)
    if fit.misfit > max(own.misfit, 1) * (1 + 1.5 * np.sqrt(2 / fit.freedom)):
        return None
    return power_law.units.point(_estimate(fit, POINT)), _estimate(fit, INVERSE_NU)


def _estimate(fit: Fit, parameter: int) -> Estimate:
    error = np.sqrt(fit.variance[parameter] * max(1, fit.misfit))
    return Estimate(value=fit.mean[parameter], error=error)
