"""The limit of the pseudo-critical points, which shift as L^(−λ) and narrow as L^(−θ)."""

import numpy as np

from critica import (
    Curves,
    Estimate,
    Floats,
    Guidance,
    Scaling,
    SizeEstimate,
    Transition,
)
from critica_plugins.estimators import priors, pseudo_critical
from critica_plugins.estimators.curves import Curve
from critica_plugins.estimators.extrapolation import Limit, determined, limit_of, power_of_size
from critica_plugins.estimators.landmarks import landmarks
from critica_plugins.estimators.pseudo_critical import held_point
from critica_plugins.estimators.segments import by_segment
from critica_plugins.estimators.smoothing import smooth
from critica_plugins.estimators.verdict import FEW_SIZES, Verdict, check_guidance, read

_NO_PEAK = (
    "Too few curves have their peak, or their steepest point, inside the range. A wider range, or "
    "more control values where the curves change, would help."
)


def estimate(curves: Curves, guidance: Guidance) -> Scaling:
    check_guidance("shift", guidance, ("critical_point", "shift", "rounding", "nu", "kappa"))
    if curves.control is None:
        return pseudo_critical.estimate(curves, guidance.fixed)
    by_size, warnings = read("shift", curves, guidance, fewest=1)
    if len(by_size) > 1:
        return by_segment(Verdict(curves, guidance, by_size), warnings, _conclude)
    result = _one_size(by_size[0], guidance)
    result.warnings += warnings
    return result


def exponents_about(sizes: list[SizeEstimate], limit: Estimate) -> dict[str, Estimate]:
    """λ and θ, where the sizes determine them. Neither knows of the other, or of ν."""
    if len(sizes) < priors.FEWEST_SIZES:
        return {}
    return determined(shift=_limit(sizes, None, limit).exponent, rounding=_rounding(sizes))


def _conclude(verdict: Verdict) -> Scaling:
    """Whether there is a transition is the common verdict; the numbers come from the peaks."""
    result, fixed, sizes = verdict.scaling(), verdict.guidance.fixed, verdict.sizes
    for transition in result.transitions:
        if len(sizes) < min(priors.FEWEST_SIZES, len(verdict.by_size)):
            return Scaling(warnings=[_NO_PEAK])
        if transition.status == "confirmed":
            limit = _limit(sizes, fixed.get("shift"), held_point(fixed))
            transition.critical_point, result.quality = (
                held_point(fixed) or limit.constant,
                limit.quality,
            )
            theta = fixed.get("rounding", 1 / fixed["nu"] if "nu" in fixed else None)
            rounding = _rounding(sizes) if theta is None else Estimate(value=theta, error=0)
            transition.exponents = determined(shift=limit.exponent, rounding=rounding)
    return result


def _one_size(curve: Curve, guidance: Guidance) -> Scaling:
    """The limit lies about one width from the pseudo-critical point."""
    smooths = [smooth(curve)] if np.ptp(curve.value) else []
    sizes = landmarks(smooths, False, np.random.default_rng(guidance.seed))
    if not sizes:
        return Scaling(warnings=[_NO_PEAK, FEW_SIZES])
    point, width = sizes[0].pseudo_critical_point, sizes[0].width
    error = np.hypot(point.error, width.value if width else smooths[0].warp.width)
    if error > priors.VAGUEST_POINT * np.ptp(curve.control):
        return Scaling(warnings=[_NO_PEAK, FEW_SIZES])
    limit = held_point(guidance.fixed) or Estimate(value=point.value, error=error)
    transition = Transition(status="candidate", critical_point=limit, sizes=sizes)
    return Scaling(transitions=[transition], warnings=[FEW_SIZES])


def _columns(pairs: list[tuple[float, Estimate]]) -> tuple[Floats, Floats, Floats]:
    size, value, error = np.array([(size, each.value, each.error) for size, each in pairs]).T
    return size, value, error


def _limit(sizes: list[SizeEstimate], exponent: float | None, limit: Estimate | None) -> Limit:
    points = _columns([(each.size, each.pseudo_critical_point) for each in sizes])
    width = max((each.width.value for each in sizes if each.width), default=0.0)
    return limit_of(*points, exponent=exponent, limit=limit, width=width)


def _rounding(sizes: list[SizeEstimate]) -> Estimate | None:
    widths = [(each.size, each.width) for each in sizes if each.width]
    return power_of_size(*_columns(widths)) if len(widths) >= priors.FEWEST_SIZES else None
