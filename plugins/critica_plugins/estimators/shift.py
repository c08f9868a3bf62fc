"""The limit of the pseudo-critical points, which shift as L^(−λ) and narrow as L^(−θ)."""

import math
from collections.abc import Mapping

import numpy as np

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
from critica_plugins.estimators import separation
from critica_plugins.estimators.averaging import covering
from critica_plugins.estimators.extrapolation import (
    logarithmic_limit,
    power_law_limit,
    power_of_size,
)
from critica_plugins.estimators.inputs import check_guidance, smooth_curves
from critica_plugins.estimators.landmarks import landmarks
from critica_plugins.estimators.noise import split_by_size
from critica_plugins.estimators.rough_collapse import rough_collapse, spaced
from critica_plugins.estimators.smoothing import Smooth

_NO_PEAK = "Too few curves have their peak, or their steepest point, inside the range."
_NO_NARROWING = "The curves do not narrow with size, so they show no transition."
_NO_LIMIT = "The pseudo-critical points approach no limit inside the range."
_LOGARITHMIC = (
    "A logarithmic drift, as at a BKT transition or a crossover, fits as well as a power law. "
    "No exponent is given, and the error of the critical point covers both."
)
_POOR = "The pseudo-critical points do not follow a power law within their errors."


def estimate(curves: Curves, guidance: Guidance) -> Scaling:
    check_guidance("shift", guidance, ["critical_point", "shift", "rounding", "nu", "kappa"])
    fixed = dict(guidance.fixed)
    if "nu" in fixed:
        fixed.setdefault("rounding", 1 / fixed.pop("nu"))
    kappa = fixed.pop("kappa", None)
    if curves.control is None:
        return _extrapolate(_tabulated(curves), fixed, [], parts=False)
    smooths = smooth_curves("shift", curves, guidance, fewest=1)
    crosses = (
        len(smooths) > 1
        and separation.parting(spaced(smooths)) > separation.CONVINCING
        and abs(rough_collapse(smooths, {}, {}).kappa if kappa is None else kappa) < 0.1
    )
    rng = np.random.default_rng(guidance.seed)
    sizes = landmarks(smooths, crosses, rng) if smooths else []
    if not sizes or len(sizes) < min(3, len(smooths) - 1):
        return Scaling(warnings=[_NO_PEAK])
    return _extrapolate(sizes, fixed, smooths, parts=crosses)


def exponents_about(
    sizes: list[SizeEstimate], limit: Estimate, inverse_nu: Estimate
) -> dict[str, Estimate]:
    """λ and θ, where the sizes determine them, to go with a collapse.

    A collapse implies θ = 1/ν and λ ≥ 1/ν. Values against that come of grids too coarse to
    show the peaks, and are left out.
    """
    if len(sizes) < 3:
        return {}
    found = {
        "shift": power_law_limit(*_points(sizes), limit=limit)[1],
        "rounding": _rounding(sizes),
    }
    exponents = {}
    for name, each in found.items():
        if each and each.value > 1.5 * each.error:
            tension = (each.value - inverse_nu.value) / np.hypot(
                each.error, inverse_nu.error + 0.005
            )
            if -2 < tension < (np.inf if name == "shift" else 3):
                exponents[name] = each
    if (widths := exponents.get("rounding")) and inverse_nu.error:
        # Both measure θ, from the same rows: their mean is no surer than the better of them.
        errors = np.array([widths.error, inverse_nu.error])
        value = np.average([widths.value, inverse_nu.value], weights=errors**-2)
        exponents["rounding"] = Estimate(value=value, error=errors.min())
    return exponents


def logarithmic_drift(sizes: list[SizeEstimate]) -> tuple[Estimate, float]:
    return logarithmic_limit(*_points(sizes))


def outruns_rounding(curves: Curves) -> bool:
    """Whether λ < θ: the curves then drift by ever more widths, and no collapse exists."""
    if len(split_by_size(curves)) < 4:
        return False
    for found in estimate(curves, Guidance()).transitions:
        shift, rounding = found.exponents.get("shift"), found.exponents.get("rounding")
        if found.status == "confirmed" and shift and rounding:
            # The margin is for a first-order peak, whose drift has a logarithmic factor.
            gap = 0.75 * rounding.value - shift.value
            return gap > 2 * math.hypot(rounding.error, shift.error)
    return False


def _determined(exponent: Estimate) -> bool:
    return exponent.value > 3 * exponent.error


def _columns(pairs: list[tuple[float, Estimate]]) -> tuple[Floats, Floats, Floats]:
    size, value, error = np.array([(size, each.value, each.error) for size, each in pairs]).T
    return size, value, error


def _points(sizes: list[SizeEstimate]) -> tuple[Floats, Floats, Floats]:
    return _columns([(each.size, each.pseudo_critical_point) for each in sizes])


def _rounding(sizes: list[SizeEstimate]) -> Estimate | None:
    widths = [(each.size, each.width) for each in sizes if each.width]
    return power_of_size(*_columns(widths))[0] if len(widths) > 1 else None


def _tabulated(curves: Curves) -> list[SizeEstimate]:
    """Unknown errors are taken to be equal, and as large as the scatter about a power law."""
    order = np.argsort(curves.size)
    size, value, error = curves.size[order], curves.value[order], curves.error[order]
    known = error > 0
    if len(np.unique(size)) < (3 if known.any() else 4):
        raise InputError(
            "shift needs pseudo-critical points at 3 or more sizes, or 4 if they have no errors"
        )
    if known.any():
        error = np.where(known, error, error[known].max())
    else:
        error = np.full(len(size), _scatter(size, value))
    return [
        SizeEstimate(
            size=int(s) if s.is_integer() else s, pseudo_critical_point=Estimate(value=v, error=e)
        )
        for s, v, e in zip(size, value, error, strict=True)
    ]


def _scatter(size: Floats, value: Floats) -> float:
    powers = (size[0] / size) ** np.geomspace(0.1, 5, 2000)[:, None]
    powers -= powers.mean(axis=1, keepdims=True)
    centred = value - value.mean()
    explained = (powers @ centred) ** 2 / np.sum(powers**2, axis=1)
    freedom = len(size) - 3
    variance = max(centred @ centred - explained.max(), 0) / freedom
    # Student's t: a scatter judged from few points is easily too small.
    return float(np.sqrt(variance) * (1 + 2 / freedom) + 1e-9 * np.abs(value).max() + 1e-300)


def _extrapolate(
    sizes: list[SizeEstimate], fixed: Mapping[str, float], smooths: list[Smooth], parts: bool
) -> Scaling:
    """``parts`` says that the curves cross, which rules out a logarithmic drift."""
    rounding = _rounding(sizes)
    if "rounding" in fixed:
        rounding = Estimate(value=fixed["rounding"], error=0)
    if rounding and rounding.value < 2 * rounding.error:
        return Scaling(warnings=[_NO_NARROWING])
    known = Estimate(value=fixed["critical_point"], error=0) if "critical_point" in fixed else None
    exponents = {"rounding": rounding} if rounding and _determined(rounding) else {}
    if len(sizes) < 3:
        last = sizes[-1].pseudo_critical_point
        width = sizes[-1].width.value if sizes[-1].width else smooths[-1].warp.width
        drift = last.value - sizes[0].pseudo_critical_point.value
        point = Estimate(value=last.value, error=np.linalg.norm([last.error, width, drift]))
        transition = Transition(
            status="candidate", critical_point=known or point, exponents=exponents, sizes=sizes
        )
        return Scaling(transitions=[transition], warnings=[separation.FEW_SIZES])

    limit = power_law_limit(*_points(sizes), exponent=fixed.get("shift"), limit=known)
    point, shift, warnings = known or limit[0], limit[1], []
    margin = 0.0
    # A logarithm can only imitate a slow power.
    if not (parts or fixed) and shift.value < 0.9:
        rival, chi_squared = logarithmic_drift(sizes)
        if chi_squared < (len(sizes) + 4) * limit.misfit:
            point, margin = covering(point, rival), 2.0
            warnings.append(_LOGARITHMIC)
    if smooths and not separation.inside(point, smooths, margin):
        return Scaling(warnings=[_NO_LIMIT], quality=limit.quality)
    if shift.value > 1.5 * shift.error:
        exponents = {"shift": shift, **exponents}
    if smooths and "rounding" not in exponents:
        warnings.append(separation.WEAK)
    if limit.misfit > 4 and limit.quality.p_value < 1e-3:
        warnings.append(_POOR)
    transition = Transition(
        status="candidate" if warnings else "confirmed",
        critical_point=point,
        exponents={} if {_LOGARITHMIC, _POOR} & {*warnings} else exponents,
        sizes=sizes,
    )
    return Scaling(transitions=[transition], warnings=warnings, quality=limit.quality)
