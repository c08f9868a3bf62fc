"""Crossings of dimensionless curves at successive sizes, and their limit.

With value = F(t·L^(1/ν) + shift·ε) and ε = L^(−Δ/ν), two sizes cross at
t = shift·(ε₁ − ε₂)/(L₂^(1/ν) − L₁^(1/ν)), and the ratio of their slopes there gives 1/ν.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from critica import Curves, Estimate, Floats, Guidance, InputError, Scaling
from critica.results.scaling import Trace
from critica_plugins.estimators.extrapolation import determined, linear_limit
from critica_plugins.estimators.landmarks import trend
from critica_plugins.estimators.priors import CORRECTION_EXPONENTS
from critica_plugins.estimators.segments import by_segment
from critica_plugins.estimators.smoothing import DRAWS, Smooth
from critica_plugins.estimators.verdict import Verdict, check_guidance, read

_SHIFT_PER_WIDTH = 3.0  # A correction moves a curve by more widths than it changes its height.
_NOT_DIMENSIONLESS = (
    "The curves are not dimensionless, so their crossings mark no critical point; use the collapse "
    "estimator."
)
_NO_CROSSING = "No two sizes cross clearly; the collapse estimator needs no crossing."


@dataclass(frozen=True)
class Crossings:
    """``sizes`` is (2, pair). ``points`` and ``inverse_nus`` are (pair, draw), the best first."""

    sizes: Floats
    points: Floats
    inverse_nus: Floats

    @property
    def trace(self) -> Trace:
        x = np.sqrt(self.sizes.prod(axis=0))
        return Trace(x=x, y=self.points[:, 0], error=self.points.std(axis=1))


def estimate(curves: Curves, guidance: Guidance) -> Scaling:
    check_guidance("crossing", guidance, ("critical_point", "nu", "kappa"))
    if guidance.fixed.get("kappa"):
        raise InputError("crossing is for dimensionless curves, with kappa=0; use collapse")
    by_size, warnings = read("crossing", curves, guidance, fewest=2)
    return by_segment(Verdict(curves, guidance, by_size), warnings, _conclude)


def _conclude(verdict: Verdict) -> Scaling:
    result, fixed = verdict.scaling(), verdict.guidance.fixed
    if not result.transitions:
        return result
    if not verdict.is_dimensionless:
        return Scaling(warnings=[_NOT_DIMENSIONLESS])
    if (found := crossings(verdict)) is None:
        return Scaling(warnings=[_NO_CROSSING])
    (transition,), sizes = result.transitions, found.sizes
    y = 1 / fixed["nu"] if "nu" in fixed else float(np.clip(np.median(found.inverse_nus), 0.2, 4))
    depth = np.log(sizes / sizes[0, 0])
    fall = -np.diff(np.exp(-np.multiply.outer(CORRECTION_EXPONENTS, y * depth)), axis=1)[:, 0]
    # The width that the smallest size would have, judged from all, since its own may be cut off.
    width = np.median([s.warp.width * (s.curve.size / sizes[0, 0]) ** y for s in verdict.smooths])
    drift = _SHIFT_PER_WIDTH * fall / np.diff(np.exp(y * depth), axis=0)
    constant, offsets = np.ones((sizes.shape[1], 1)), (found.points - found.points[-1, 0]) / width
    limit = linear_limit(sizes[0], offsets[:, 0], _covariance(offsets), constant, drift)
    if "critical_point" not in fixed:
        value = found.points[-1, 0] + width * limit.constant.value
        transition.critical_point = Estimate(value=value, error=width * limit.constant.error)
    if "nu" in transition.exponents and "nu" not in fixed:
        slopes, bias = found.inverse_nus, fall / np.diff(depth, axis=0)
        inverse = linear_limit(sizes[0], slopes[:, 0], _covariance(slopes), constant, bias).constant
        nu = Estimate(value=1 / inverse.value, error=inverse.error / inverse.value**2)
        transition.exponents = determined(nu=nu)
    result.quality, result.evidence.crossings = limit.quality, found.trace
    return result


def crossings(verdict: Verdict) -> Crossings | None:
    """None if no two sizes cross."""
    smooths = [each for each in verdict.smooths if each.curve.size in verdict.posterior.table.sizes]
    if len(smooths) < 2:
        return None
    rng = np.random.default_rng(verdict.guidance.seed)
    drawn = [(each, trend(smooths) * each.draws(DRAWS, rng)) for each in smooths]
    for pairs in (pairwise(drawn), [(drawn[0], drawn[-1])]):
        found = [(a[0].curve.size, b[0].curve.size, x) for a, b in pairs if (x := _cross(*a, *b))]
        if found:
            points, inverse_nus = np.array([x for *_, x in found]).transpose(1, 0, 2)
            return Crossings(np.array([pair for *pair, _ in found]).T, points, inverse_nus)
    return None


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
