"""Crossings of dimensionless curves at successive sizes, and their limit.

With value = F(t·L^(1/ν) + shift·ε) and ε = L^(−Δ/ν), two sizes cross at
t = shift·(ε₁ − ε₂)/(L₂^(1/ν) − L₁^(1/ν)), and the ratio of their slopes there gives 1/ν.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from critica import Curves, Estimate, Floats, Guidance, InputError, Scaling, Transition
from critica.results.scaling import FitQuality, ScalingEvidence, Trace
from critica_plugins.estimators import separation
from critica_plugins.estimators.averaging import (
    CORRECTION_EXPONENTS,
    SHIFT_PER_WIDTH,
    nu_if_determined,
)
from critica_plugins.estimators.extrapolation import linear_limit
from critica_plugins.estimators.inputs import check_guidance, smooth_curves, with_inverse_nu
from critica_plugins.estimators.landmarks import landmarks, trend
from critica_plugins.estimators.rough_collapse import rough_collapse, spaced
from critica_plugins.estimators.smoothing import DRAWS, Smooth
from critica_plugins.estimators.survey import Survey

_NOT_DIMENSIONLESS = (
    "The curves are not dimensionless (κ = {}), so their crossings mark no critical point; "
    "use the collapse estimator."
)


@dataclass(frozen=True)
class Crossings:
    point: Estimate
    inverse_nu: Estimate
    quality: FitQuality
    trace: Trace


def estimate(curves: Curves, guidance: Guidance) -> Scaling:
    check_guidance("crossing", guidance, ["critical_point", "nu", "kappa"])
    if guidance.fixed.get("kappa"):
        raise InputError("crossing is for dimensionless curves, with kappa=0; use collapse")
    smooths = smooth_curves("crossing", curves, guidance, fewest=2)
    rng = np.random.default_rng(guidance.seed)
    significance = separation.parting(spaced(smooths)) if len(smooths) > 1 else 0
    held = with_inverse_nu(guidance.fixed)
    found = extrapolate(smooths, held, rng) if significance > separation.SUGGESTIVE else None
    if found is None:
        return Scaling(warnings=[separation.ONLY_MERGE])

    if "kappa" not in held and (kappa := _amplitude_exponent(smooths)):
        return Scaling(warnings=[_NOT_DIMENSIONLESS.format(kappa)])

    warnings = []
    if len(smooths) < 3:
        warnings.append(separation.FEW_SIZES)
    elif len(found.trace.x) < 2:
        warnings.append("Only one pair of sizes crosses clearly.")
    exponents = nu_if_determined(found.inverse_nu)
    if significance < separation.CONVINCING or not exponents:
        warnings.append(separation.WEAK)
    transition = Transition(
        status="candidate" if warnings else "confirmed",
        critical_point=found.point,
        exponents=exponents,
        sizes=landmarks(smooths, True, rng),
    )
    evidence = ScalingEvidence(crossings=found.trace)
    return Scaling(
        transitions=[transition], warnings=warnings, quality=found.quality, evidence=evidence
    )


def _amplitude_exponent(smooths: list[Smooth]) -> Estimate | None:
    """κ, if a good collapse shows that it is not 0."""
    fit = Survey.begin(smooths, {}, rough_collapse(smooths, {}, {})).average()
    clear = abs(fit.kappa.value) > max(3 * fit.kappa.error, 0.05)
    return fit.kappa if clear and not fit.is_poor else None


def extrapolate(
    smooths: list[Smooth], held: Mapping[str, float], rng: np.random.Generator
) -> Crossings | None:
    """None if no two sizes cross. ``held`` may fix the critical point and 1/ν."""
    chosen = spaced(smooths, most=8)
    direction = trend(chosen)
    drawn = [(each, direction * each.draws(DRAWS, rng)) for each in chosen]
    pairs = [(a[0], b[0], _cross(*a, *b)) for a, b in pairwise(drawn)]
    if all(crossing is None for *_, crossing in pairs):
        pairs = [(chosen[0], chosen[-1], _cross(*drawn[0], *drawn[-1]))]
    found = [(a, b, crossing) for a, b, crossing in pairs if crossing is not None]
    if not found:
        return None
    sizes = np.array([[a.curve.size, b.curve.size] for a, b, _ in found]).T
    points, inverse_nus = np.array([crossing for *_, crossing in found]).transpose(1, 0, 2)

    rough = held.get("inverse_nu") or float(np.clip(np.median(inverse_nus), 0.2, 4))
    depth = np.log(sizes / sizes[0, 0])
    fall = -np.diff(np.exp(-CORRECTION_EXPONENTS[:, None, None] * rough * depth), axis=1)[:, 0]
    # The width that the smallest size would have, judged from all, since its own may be cut off.
    width = np.median(
        [each.warp.width * (each.curve.size / sizes[0, 0]) ** rough for each in chosen]
    )
    drift = SHIFT_PER_WIDTH * width * fall / np.diff(np.exp(rough * depth), axis=0)
    constant = np.ones((len(found), 1))
    offsets = points[:, 0] - points[-1, 0]
    limit = linear_limit(
        sizes[0], offsets / width, _covariance(points / width), constant, drift / width
    )
    point = Estimate(value=points[-1, 0] + width * limit.mean[0], error=width * limit.error[0])
    bias = fall / np.diff(depth, axis=0)
    inverse_nu = linear_limit(
        sizes[0], inverse_nus[:, 0], _covariance(inverse_nus), constant, bias
    )[0]
    if "critical_point" in held:
        point = Estimate(value=held["critical_point"], error=0)
    if "inverse_nu" in held:
        inverse_nu = Estimate(value=rough, error=0)
    trace = Trace(x=np.sqrt(sizes.prod(axis=0)), y=points[:, 0], error=points.std(axis=1))
    return Crossings(point, inverse_nu, limit.quality, trace)


def _cross(
    small: Smooth, small_draws: Floats, large: Smooth, large_draws: Floats
) -> tuple[Floats, Floats] | None:
    """Each draw's crossing of two rising curves, and the 1/ν that their slopes give there."""
    low, high = max(small.warp.low, large.warp.low), min(small.warp.high, large.warp.high)
    if low >= high:
        return None
    control = large.warp.grid(400, low, high)
    gap = large.basis(control) @ large_draws - small.basis(control) @ small_draws
    noise = np.hypot(small.error(control), large.error(control))
    # The crossing lies between the clearest lead of the small size and that of the large one.
    lead = gap[:, 0] / noise
    trailing = np.maximum.accumulate(-lead)
    last = int(np.argmax(np.minimum(lead, 3 * trailing) + 1e-3 * lead))
    first = int(np.argmin(lead[: last + 1]))
    if min(-lead[first], lead[last]) < 1.5:
        return None
    balance = np.cumsum((gap / noise[:, None])[first:last], axis=0)
    left, draws = first + np.argmin(balance, axis=0), np.arange(gap.shape[1])
    rise = np.maximum(gap[left + 1, draws] - gap[left, draws], 1e-300)
    point = control[left] + (-gap[left, draws] / rise).clip(0, 1) * np.diff(control)[left]
    slopes = [
        np.abs(np.einsum("dt,td->d", each.basis(point, derivative=True), coefficients)) + 1e-300
        for each, coefficients in ((small, small_draws), (large, large_draws))
    ]
    return point, np.log(slopes[1] / slopes[0]) / np.log(large.curve.size / small.curve.size)


def _covariance(draws: Floats) -> Floats:
    covariance = np.atleast_2d(np.cov(draws))
    return np.asarray(covariance + np.diag(0.05 * np.diag(covariance) + 1e-12))
