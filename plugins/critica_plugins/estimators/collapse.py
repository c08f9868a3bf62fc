"""The critical point, ν and κ from the collapse of all sizes onto one function."""

from critica import Curves, Guidance, Scaling
from critica_plugins.estimators import crossing, shift
from critica_plugins.estimators.segments import by_segment
from critica_plugins.estimators.verdict import Verdict, check_guidance, read


def estimate(curves: Curves, guidance: Guidance) -> Scaling:
    """Pseudo-critical points, and a single curve, have nothing to collapse and go to `shift`."""
    by_size, warnings = (
        ([], []) if curves.control is None else read("collapse", curves, guidance, 1)
    )
    if len(by_size) < 2:
        return shift.estimate(curves, guidance).model_copy(update={"estimator": "shift"})
    check_guidance("collapse", guidance, ("critical_point", "nu", "kappa"))
    return by_segment(Verdict(curves, guidance, by_size), warnings, _conclude)


def _conclude(verdict: Verdict) -> Scaling:
    result = verdict.scaling()
    for transition in result.transitions:
        if transition.status == "confirmed" and not verdict.is_first_order:
            transition.exponents |= shift.exponents_about(verdict.sizes, transition.critical_point)
        if verdict.is_dimensionless and (found := crossing.crossings(verdict)):
            result.evidence.crossings = found.trace
    return result
