"""The critical point, ν and κ from the collapse of all sizes onto one function.

A global search gives a start, pilot fits refine it, and the answer is the average of fits over
windows, smallest sizes and correction forms. Rival forms then test the power law.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from critica import Curves, Estimate, Guidance, Scaling, SizeEstimate, Transition
from critica.results.scaling import ScalingEvidence
from critica_plugins.estimators import crossing, separation
from critica_plugins.estimators.averaging import covering, reciprocal, tension
from critica_plugins.estimators.inputs import check_guidance, smooth_curves, with_inverse_nu
from critica_plugins.estimators.landmarks import landmarks
from critica_plugins.estimators.rivals import essential_singularity, logarithm
from critica_plugins.estimators.rough_collapse import rough_collapse, spaced
from critica_plugins.estimators.shift import exponents_about, logarithmic_drift
from critica_plugins.estimators.smoothing import NOISY, Smooth
from critica_plugins.estimators.survey import Collapsed, Survey

_NO_SHARPENING = "The curves do not sharpen with size, so they show no transition."
_OUTSIDE = "The curves point to no critical point inside their range."
_BKT = (
    "A BKT transition, which has no finite ν, fits as well as a power law. "
    "No exponent is given, and the error of the critical point covers both."
)
_MAYBE_BKT = "These sizes cannot tell so large a ν from a BKT transition, which has none."
_LOGARITHM = (
    "A logarithm of the size fits the amplitude as well as a power law. "
    "No κ is given, and the other errors cover both."
)
_POOR = "The curves do not collapse (χ² is {:.0f} times too large), so no exponent is given."
_COARSE = "The control values are too far apart to resolve the transition; no exponent is given."
_DISAGREEING = 1.5  # standard deviations
_LEAP = 0.45  # of a curve's height
_BY_CROSSINGS = "The curves do not collapse; the critical point is that of the crossings."


@dataclass(frozen=True)
class _Verdict:
    """No transition if ``point`` is None. ``doubts`` make it a candidate; ``remarks`` do not."""

    point: Estimate | None
    exponents: dict[str, Estimate] = field(default_factory=dict)
    doubts: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()


def estimate(curves: Curves, guidance: Guidance) -> Scaling:
    check_guidance("collapse", guidance, ["critical_point", "nu", "kappa"])
    smooths = smooth_curves("collapse", curves, guidance, fewest=2)
    if len(smooths) < 2:
        return Scaling(warnings=[_NO_SHARPENING])
    held, rng = with_inverse_nu(guidance.fixed), np.random.default_rng(guidance.seed)
    crossed = separation.parting(spaced(smooths))
    if held.get("kappa") == 0 and crossed < separation.SUGGESTIVE:
        return Scaling(warnings=[separation.ONLY_MERGE])

    fit = _fit(smooths, held, with_inverse_nu(guidance.start), crossed)
    dimensionless = fit.is_dimensionless
    sizes = landmarks(smooths, dimensionless, rng)
    verdict, crossings, significance = _by_collapse(fit, smooths), None, crossed
    if dimensionless and crossed >= separation.SUGGESTIVE:
        crossings = crossing.extrapolate(smooths, held, rng)
        if crossings and (verdict.point is None or fit.is_poor):
            verdict = _by_crossings(crossings, smooths) or verdict
    if verdict.point and not dimensionless:
        scaled = separation.parting(spaced(smooths), fit.kappa.value, fit.kappa.error)
        significance = max(crossed, scaled)
    if verdict.point and verdict.remarks != (_BY_CROSSINGS,) and held.get("kappa") != 0:
        verdict = _against_bkt(verdict, fit, smooths, sizes, crossed)
        if verdict.point and _BKT not in verdict.doubts and significance < separation.SUGGESTIVE:
            verdict = _Verdict(None, remarks=(separation.ONLY_MERGE,))
        elif verdict.exponents:
            verdict = _against_logarithm(fit) or verdict
    if verdict.point is None:
        return Scaling(warnings=list(verdict.remarks))

    if crossings and _BKT not in verdict.doubts:
        verdict = _reconciled(verdict, fit, crossings)
    if "critical_point" not in held:
        verdict = _within_resolution(verdict, smooths[len(smooths) // 2])
    doubts = [*verdict.doubts, *[separation.FEW_SIZES] * (len(smooths) < 3)]
    is_noisy = np.median([each.noise for each in spaced(smooths)]) > NOISY
    if not doubts and (significance < separation.CONVINCING or is_noisy):
        doubts.append(separation.WEAK)
    exponents = {} if is_noisy or separation.WEAK in doubts else verdict.exponents
    if is_noisy or _BKT in doubts:
        verdict = _near_the_largest(verdict, smooths[-1])
    assert verdict.point is not None
    if "nu" in exponents:
        exponents = exponents | exponents_about(sizes, verdict.point, fit.inverse_nu)
    transition = Transition(
        status="candidate" if doubts else "confirmed",
        critical_point=verdict.point,
        exponents=exponents,
        sizes=sizes,
    )
    collapsed, function = fit.traces()
    evidence = ScalingEvidence(
        collapsed=collapsed,
        scaling_function=function,
        crossings=crossings.trace if crossings else None,
    )
    warnings = [*verdict.remarks, *doubts]
    return Scaling(
        transitions=[transition], warnings=warnings, quality=fit.quality, evidence=evidence
    )


def _fit(
    smooths: list[Smooth], held: dict[str, float], start: dict[str, float], crossed: float
) -> Collapsed:
    """Hold κ at 0 if the curves call for it: a dimensionless quantity gives tighter errors."""
    fit = Survey.begin(smooths, held, rough_collapse(smooths, held, start)).average()
    if "kappa" in held:
        return fit
    # The odds of κ = 0 against a κ spread over a range of about one.
    error = np.hypot(fit.kappa.error, 0.01)
    odds = np.exp(-((fit.kappa.value / error) ** 2) / 2) / (np.sqrt(2 * np.pi) * error)
    crosses = crossed > separation.CONVINCING
    heights = [np.abs(each(each.curve.control)).max() for each in spaced(smooths)[-2:]]
    # Curves that plainly cross, and then reach one level, have no amplitude that grows.
    level = crosses and np.ptp(heights) < 0.02 * max(heights)
    if odds > (4 if crosses else 8):
        return _fit(smooths, held | {"kappa": 0.0}, start, crossed)
    if (level and (odds > 0.05 or fit.kappa.error > 0.1)) or (crosses and fit.is_poor):
        # A fit this vague or poor says nothing of κ, and the crossing speaks for 0.
        plain = _fit(smooths, held | {"kappa": 0.0}, start, crossed)
        return plain if plain.excess < 3 * max(fit.excess, 1) else fit
    return fit


def _by_collapse(fit: Collapsed, smooths: list[Smooth]) -> _Verdict:
    inverse_nu = fit.inverse_nu
    if inverse_nu.value < max(2 * inverse_nu.error, 0.1):
        return _Verdict(None, remarks=(_NO_SHARPENING,))
    if not separation.inside(fit.point, smooths):
        return _Verdict(None, remarks=(_OUTSIDE,))
    exponents = _nu_if_determined(inverse_nu)
    if not fit.is_dimensionless:
        exponents["kappa"] = fit.kappa
    if fit.is_poor:
        return _Verdict(fit.point, doubts=(_POOR.format(fit.excess),))
    return _Verdict(fit.point, exponents)


def _by_crossings(crossings: crossing.Crossings, smooths: list[Smooth]) -> _Verdict | None:
    """Crossings converge whatever the shapes do, as at a first-order transition."""
    enough = len(crossings.trace.x) >= min(2, len(smooths) - 1)
    sharpens = crossings.inverse_nu.value > max(2 * crossings.inverse_nu.error, 0.25)
    if enough and sharpens and separation.inside(crossings.point, smooths):
        return _Verdict(crossings.point, remarks=(_BY_CROSSINGS,))
    return None


def _reconciled(verdict: _Verdict, fit: Collapsed, crossings: crossing.Crossings) -> _Verdict:
    """The collapse and the crossings use the same rows. If they disagree, either may be astray."""
    if tension(fit.point, crossings.point) < _DISAGREEING:
        return verdict
    inverse_nu = covering(fit.inverse_nu, crossings.inverse_nu)
    exponents = _nu_if_determined(inverse_nu) if "nu" in verdict.exponents else {}
    return replace(verdict, point=covering(fit.point, crossings.point), exponents=exponents)


def _within_resolution(verdict: _Verdict, middle: Smooth) -> _Verdict:
    """If even a middling size leaps between two rows, only the form says where in that gap."""
    assert verdict.point is not None
    control = middle.curve.control
    value = middle(control)
    leaps = np.abs(np.diff(value)) - 2 * np.hypot(middle.curve.error[1:], middle.curve.error[:-1])
    if leaps.max() < _LEAP * np.ptp(value):
        return verdict
    ends = control[leaps.argmax() :][:2]
    gap = Estimate(value=ends.mean(), error=np.ptp(ends) / np.sqrt(12))
    point = verdict.point.model_copy()
    point.error = max(point.error, gap.error, abs(point.value - gap.value) / 2)
    return replace(verdict, point=point, exponents={}, remarks=(*verdict.remarks, _COARSE))


def _near_the_largest(verdict: _Verdict, largest: Smooth) -> _Verdict:
    """With no form to trust, the way from the largest size to the limit is known only roughly."""
    assert verdict.point is not None
    point = verdict.point.model_copy()
    if point.error:
        point.error = max(point.error, abs(point.value - largest.warp.centre) / 3)
    return replace(verdict, point=point)


def _nu_if_determined(inverse_nu: Estimate) -> dict[str, Estimate]:
    return {"nu": reciprocal(inverse_nu)} if inverse_nu.value > 3 * inverse_nu.error else {}


def _against_bkt(
    verdict: _Verdict,
    fit: Collapsed,
    smooths: list[Smooth],
    sizes: list[SizeEstimate],
    crossed: float,
) -> _Verdict:
    """Curves that plainly cross favour a power law, since at a BKT transition they merge."""
    if not (rivals := essential_singularity(fit)):
        return verdict
    odds = max(each for _, each in rivals)
    favoured = crossed > (1 if fit.is_dimensionless else 2) * separation.CONVINCING
    if favoured and odds < 4.5:
        # Only a large ν can be a logarithm in disguise at sizes where scaling holds.
        unsure = odds > -1 and fit.inverse_nu.value < 0.62
        return replace(verdict, doubts=(*verdict.doubts, _MAYBE_BKT)) if unsure else verdict
    point = covering(fit.point, *(each for each, _ in rivals))
    # A crossover's points drift on logarithmically, out of the range.
    merges = fit.is_dimensionless and not favoured and len(sizes) > 2
    escapes = merges and not separation.inside(logarithmic_drift(sizes)[0], smooths)
    if escapes or not separation.inside(point, smooths, margin=3):
        return _Verdict(None, remarks=(separation.ONLY_MERGE,))
    return _Verdict(point, doubts=(_BKT,))


def _against_logarithm(fit: Collapsed) -> _Verdict | None:
    if not (rival := logarithm(fit)):
        return None
    nu = reciprocal(covering(fit.inverse_nu, rival[1]))
    return _Verdict(covering(fit.point, rival[0]), {"nu": nu}, (_LOGARITHM,))
