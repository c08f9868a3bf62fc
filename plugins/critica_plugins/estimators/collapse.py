"""The critical point, ν and κ from the collapse of all sizes onto one function.

A global search gives a start, pilot fits refine it, and the answer is the average of fits over
windows, smallest sizes and correction forms. Rival forms then test the power law.
"""

import numpy as np

from critica.contracts import Curves, Guidance
from critica.results import Estimate, Scaling, Transition
from critica.results.scaling import ScalingEvidence
from critica_plugins.estimators import crossing, separation
from critica_plugins.estimators.averaging import covering, reciprocal
from critica_plugins.estimators.inputs import as_sharpening, check_guidance, smooth_curves
from critica_plugins.estimators.landmarks import landmarks
from critica_plugins.estimators.rivals import essential_singularity, logarithm
from critica_plugins.estimators.search import search, spaced
from critica_plugins.estimators.shift import exponents_about
from critica_plugins.estimators.smoothing import Smooth
from critica_plugins.estimators.survey import Collapsed, Survey

_NO_SHARPENING = "The curves do not sharpen with size, so they show no transition."
_OUTSIDE = "The curves point to no critical point inside their range."
_BKT = (
    "A BKT transition, which has no finite ν, fits as well as a power law. "
    "No exponent is given, and the error of the critical point covers both."
)
_LOGARITHM = (
    "A logarithm of the size fits the amplitude as well as a power law. "
    "No κ is given, and the other errors cover both."
)
_POOR = "The curves do not collapse within their errors (χ² is {:.0f} times too large)"


def estimate(curves: Curves, guidance: Guidance) -> Scaling:
    check_guidance("collapse", guidance, ["critical_point", "nu", "kappa"])
    smooths = smooth_curves("collapse", curves, guidance, fewest=2)
    if len(smooths) < 2:
        return Scaling(warnings=[_NO_SHARPENING])
    held = as_sharpening(guidance.fixed)
    rng = np.random.default_rng(guidance.seed)
    crossed = separation.parting(spaced(smooths))
    fit = _fit(smooths, held, as_sharpening(guidance.start), crossed)
    dimensionless = fit.kappa == Estimate(value=0, error=0)
    merges = dimensionless and crossed < separation.SUGGESTIVE
    if merges and "kappa" in held:
        return Scaling(warnings=[separation.ONLY_MERGE])

    crossings = crossing.extrapolate(smooths, held, rng) if dimensionless and not merges else None
    point, exponents, warnings = fit.point, _exponents(fit, held, dimensionless), []
    sharpens = fit.sharpening.value > max(2 * fit.sharpening.error, 0.1)
    inside = separation.inside(point, smooths)
    poor = fit.is_poor
    doubts = [separation.FEW_SIZES] if len(smooths) < 3 else []

    converge = crossings is not None and len(crossings.trace.x) >= min(2, len(smooths) - 1)
    if crossings and converge and (poor or not sharpens or not inside):
        # Crossings converge whatever the shapes do, as at a first-order transition.
        point, exponents = crossings.point, {}
        sharpens = crossings.sharpening.value > max(2 * crossings.sharpening.error, 0.25)
        inside = separation.inside(point, smooths)
        warnings.append("The curves do not collapse; the critical point is that of the crossings.")
    elif poor:
        doubts.append(_POOR.format(fit.excess) + ", so the power law is in doubt.")
    if not sharpens or not inside:
        return Scaling(warnings=[_OUTSIDE if sharpens else _NO_SHARPENING], quality=fit.quality)

    significance = crossed
    if merges or not dimensionless:
        significance = separation.parting(spaced(smooths), fit.kappa.value, fit.kappa.error)
        if "sharpening" not in held and (rival := essential_singularity(fit)):
            point, exponents = covering(point, rival), {}
            if not separation.inside(point, smooths, margin=3):
                return Scaling(warnings=[separation.ONLY_MERGE], quality=fit.quality)
            doubts.append(_BKT)
        elif significance < separation.SUGGESTIVE:
            return Scaling(warnings=[separation.ONLY_MERGE], quality=fit.quality)
        elif "kappa" not in held and (rivals := logarithm(fit)):
            point = covering(point, rivals[0])
            exponents = {"nu": reciprocal(covering(fit.sharpening, rivals[1]))}
            doubts.append(_LOGARITHM)
    if not doubts and significance < separation.CONVINCING:
        doubts.append(separation.WEAK)

    sizes = landmarks(smooths, dimensionless, rng)
    if "nu" in exponents:
        exponents |= exponents_about(sizes, point, fit.sharpening)
    transition = Transition(
        status="candidate" if doubts else "confirmed",
        critical_point=point,
        exponents=exponents,
        sizes=sizes,
    )
    collapsed, function = fit.traces()
    evidence = ScalingEvidence(
        collapsed=collapsed, scaling_function=function, crossings=crossings and crossings.trace
    )
    return Scaling(
        transitions=[transition], warnings=warnings + doubts, quality=fit.quality, evidence=evidence
    )


def _fit(
    smooths: list[Smooth], held: dict[str, float], start: dict[str, float], crossed: float
) -> Collapsed:
    """Hold κ at 0 if the curves call for it: a dimensionless quantity gives tighter errors."""
    fit = Survey.begin(smooths, held, search(smooths, start | held)).average()
    if "kappa" in held:
        return fit
    # The odds of κ = 0 against a κ spread over a range of about one.
    error = np.hypot(fit.kappa.error, 0.01)
    odds = np.exp(-((fit.kappa.value / error) ** 2) / 2) / (np.sqrt(2 * np.pi) * error)
    crosses = crossed > separation.CONVINCING
    if odds > (4 if crosses else 8):
        return _fit(smooths, held | {"kappa": 0.0}, start, crossed)
    if crosses and fit.is_poor:
        # A fit this poor says nothing of κ, and the crossing speaks for 0.
        plain = _fit(smooths, held | {"kappa": 0.0}, start, crossed)
        return plain if plain.excess < 3 * fit.excess else fit
    return fit


def _exponents(fit: Collapsed, held: dict[str, float], dimensionless: bool) -> dict[str, Estimate]:
    exponents = {}
    if fit.sharpening.value > 3 * fit.sharpening.error:
        exponents["nu"] = reciprocal(fit.sharpening)
    if not dimensionless:
        exponents["kappa"] = fit.kappa
    return exponents
