"""The critical point, ν and κ from the collapse of all sizes onto one function.

A global search gives a start, pilot fits refine it, and the answer is the average of fits over
windows, smallest sizes and correction forms. Rival forms then test the power law.
"""

import numpy as np

from critica import Curves, Guidance, Scaling, Transition
from critica.results.scaling import ScalingEvidence
from critica_plugins.estimators import crossing, separation
from critica_plugins.estimators.inputs import check_guidance, smooth_curves, with_inverse_nu
from critica_plugins.estimators.landmarks import landmarks
from critica_plugins.estimators.rough_collapse import rough_collapse, spaced
from critica_plugins.estimators.shift import exponents_about
from critica_plugins.estimators.smoothing import Smooth
from critica_plugins.estimators.survey import Collapsed, Survey
from critica_plugins.estimators.verdicts import (
    BKT,
    BY_CROSSINGS,
    NO_SHARPENING,
    Verdict,
    against_bkt,
    against_logarithm,
    by_collapse,
    by_crossings,
    reconciled,
    within_the_data,
)


def estimate(curves: Curves, guidance: Guidance) -> Scaling:
    check_guidance("collapse", guidance, ["critical_point", "nu", "kappa"])
    smooths = smooth_curves("collapse", curves, guidance, fewest=2)
    if len(smooths) < 2:
        return Scaling(warnings=[NO_SHARPENING])
    held, rng = with_inverse_nu(guidance.fixed), np.random.default_rng(guidance.seed)
    crossed = separation.parting(spaced(smooths))
    if held.get("kappa") == 0 and crossed < separation.SUGGESTIVE:
        return Scaling(warnings=[separation.ONLY_MERGE])

    fit = _fit(smooths, held, with_inverse_nu(guidance.start), crossed)
    dimensionless = fit.is_dimensionless
    sizes = landmarks(smooths, dimensionless, rng)
    verdict, crossings, significance = by_collapse(fit, smooths), None, crossed
    if dimensionless and crossed >= separation.SUGGESTIVE:
        crossings = crossing.extrapolate(smooths, held, rng)
        if crossings and (verdict.point is None or fit.is_poor):
            verdict = by_crossings(crossings, smooths) or verdict
    if verdict.point and not dimensionless:
        scaled = separation.parting(spaced(smooths), fit.kappa.value, fit.kappa.error)
        significance = max(crossed, scaled)
    if verdict.point and verdict.remarks != (BY_CROSSINGS,) and held.get("kappa") != 0:
        verdict = against_bkt(verdict, fit, smooths, sizes, crossed)
        if verdict.point and BKT not in verdict.doubts and significance < separation.SUGGESTIVE:
            verdict = Verdict(None, remarks=(separation.ONLY_MERGE,))
        elif verdict.exponents:
            verdict = against_logarithm(fit) or verdict
    if verdict.point is None:
        return Scaling(warnings=list(verdict.remarks))

    if crossings and BKT not in verdict.doubts:
        verdict = reconciled(verdict, fit, crossings)
    verdict = within_the_data(verdict, smooths, significance)
    assert verdict.point is not None
    exponents = verdict.exponents
    if "nu" in exponents:
        exponents = exponents | exponents_about(sizes, verdict.point, fit.inverse_nu)
    transition = Transition(
        status="candidate" if verdict.doubts else "confirmed",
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
    warnings = [*verdict.remarks, *verdict.doubts]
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
