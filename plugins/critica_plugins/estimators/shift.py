"""The limit of the pseudo-critical points, which shift as L^(−λ) and narrow as L^(−θ)."""

from collections.abc import Mapping

import numpy as np
from scipy import special

from critica import (
    Curves,
    Estimate,
    Floats,
    Guidance,
    InputError,
    Scaling,
    SizeEstimate,
    Transition,
)
from critica_plugins.estimators import priors
from critica_plugins.estimators.curves import Curve
from critica_plugins.estimators.extrapolation import limit_of, mixture, power_of_size
from critica_plugins.estimators.landmarks import landmarks
from critica_plugins.estimators.segments import by_segment
from critica_plugins.estimators.smoothing import smooth
from critica_plugins.estimators.verdict import FEW_SIZES, Verdict, check_guidance, read

_NO_PEAK = (
    "Too few curves have their peak, or their steepest point, inside the range. A wider range, or "
    "more control values where the curves change, would help."
)
_LOGARITHMIC = (
    "A logarithmic drift, as at a BKT transition or a crossover, fits about as well as a power "
    "law. No exponent is given, and the error covers both. Larger sizes would help."
)


def estimate(curves: Curves, guidance: Guidance) -> Scaling:
    check_guidance("shift", guidance, ("critical_point", "shift", "rounding", "nu", "kappa"))
    if curves.control is None:
        return _tabulated(curves, guidance.fixed)
    by_size, warnings = read("shift", curves, guidance, fewest=1)
    if len(by_size) > 1:
        return by_segment("shift", curves, guidance, _conclude)
    result = _one_size(by_size[0], guidance)
    result.warnings += warnings
    return result


def exponents_about(sizes: list[SizeEstimate], limit: Estimate) -> dict[str, Estimate]:
    """λ and θ, where the sizes determine them. Neither knows of the other, or of ν."""
    if len(sizes) < priors.FEWEST_SIZES:
        return {}
    return _determined(
        shift=limit_of(*_points(sizes), limit=limit).exponent, rounding=_rounding(sizes)
    )


def _conclude(verdict: Verdict) -> Scaling:
    """Whether there is a transition is the common verdict; the numbers come from the peaks."""
    result, fixed, sizes = verdict.scaling(), verdict.guidance.fixed, verdict.sizes
    for transition in result.transitions:
        if len(sizes) < min(priors.FEWEST_SIZES, len(verdict.by_size)):
            return Scaling(warnings=[_NO_PEAK])
        if transition.status == "confirmed":
            limit = limit_of(*_points(sizes), exponent=fixed.get("shift"), limit=_held(fixed))
            transition.critical_point, result.quality = (
                _held(fixed) or limit.constant,
                limit.quality,
            )
            theta = fixed.get("rounding", 1 / fixed["nu"] if "nu" in fixed else None)
            rounding = _rounding(sizes) if theta is None else Estimate(value=theta, error=0)
            transition.exponents = _determined(shift=limit.exponent, rounding=rounding)
    return result


def _one_size(curve: Curve, guidance: Guidance) -> Scaling:
    """The limit lies about one width from the pseudo-critical point."""
    smooths = [smooth(curve)] if np.ptp(curve.value) else []
    sizes = landmarks(smooths, False, np.random.default_rng(guidance.seed))
    if not sizes:
        return Scaling(warnings=[_NO_PEAK, FEW_SIZES])
    point, width = sizes[0].pseudo_critical_point, sizes[0].width
    error = np.hypot(point.error, width.value if width else smooths[0].warp.width)
    limit = _held(guidance.fixed) or Estimate(value=point.value, error=error)
    transition = Transition(status="candidate", critical_point=limit, sizes=sizes)
    return Scaling(transitions=[transition], warnings=[FEW_SIZES])


def _tabulated(curves: Curves, fixed: Mapping[str, float]) -> Scaling:
    """A power law against a logarithmic drift. Unknown errors are taken to be equal."""
    order = np.argsort(curves.size)
    size, value, error = curves.size[order], curves.value[order], curves.error[order]
    known = error > 0
    if len(np.unique(size)) < (3 if known.any() else 4):
        raise InputError(
            "shift needs pseudo-critical points at 3 or more sizes, or 4 if they have no errors"
        )
    errors = np.where(known, error, error[known].max()) if known.any() else None
    power = limit_of(size, value, errors, exponent=fixed.get("shift"), limit=_held(fixed))
    endless = limit_of(size, value, errors, limit=_held(fixed), endless=True)
    odds = power.ln_evidence - endless.ln_evidence - priors.LOGARITHMIC_DRIFT_ODDS
    is_confirmed = odds > priors.CONFIRMED or "shift" in fixed
    limits = np.array([(each.constant.value, each.constant.error) for each in (power, endless)]).T
    point = power.constant if is_confirmed else mixture(special.expit([odds, -odds]), *limits)
    if errors is None:
        errors = np.full(
            len(size),
            (np.ptp(value)) * (power.quality.chi_squared / power.quality.degrees_of_freedom) ** 0.5,
        )
    sizes = [
        SizeEstimate(
            size=int(s) if s.is_integer() else s, pseudo_critical_point=Estimate(value=v, error=e)
        )
        for s, v, e in zip(size, value, errors, strict=True)
    ]
    transition = Transition(
        status="confirmed" if is_confirmed else "candidate",
        critical_point=_held(fixed) or point,
        exponents=_determined(shift=power.exponent) if is_confirmed else {},
        sizes=sizes,
    )
    warnings = [] if is_confirmed else [_LOGARITHMIC]
    return Scaling(
        transitions=[transition], warnings=warnings, quality=power.quality if known.any() else None
    )


def _held(fixed: Mapping[str, float]) -> Estimate | None:
    return Estimate(value=fixed["critical_point"], error=0) if "critical_point" in fixed else None


def _determined(**exponents: Estimate | None) -> dict[str, Estimate]:
    """An exponent whose error is not much below its prior's has not been measured."""
    return {name: each for name, each in exponents.items() if each and each.value > 3 * each.error}


def _columns(pairs: list[tuple[float, Estimate]]) -> tuple[Floats, Floats, Floats]:
    size, value, error = np.array([(size, each.value, each.error) for size, each in pairs]).T
    return size, value, error


def _points(sizes: list[SizeEstimate]) -> tuple[Floats, Floats, Floats]:
    return _columns([(each.size, each.pseudo_critical_point) for each in sizes])


def _rounding(sizes: list[SizeEstimate]) -> Estimate | None:
    widths = [(each.size, each.width) for each in sizes if each.width]
    return power_of_size(*_columns(widths)) if len(widths) >= priors.FEWEST_SIZES else None
