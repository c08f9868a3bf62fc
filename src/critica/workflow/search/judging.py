"""Decides from the order parameter at all sizes whether there is a transition, and of what order.

Any smooth change sharpens with size, so that proves nothing. A transition is confirmed only
where the variance per site diverges, and either the cumulants cross or the peak narrows.
"""

from collections.abc import Callable, Sequence

import numpy as np

from critica.contracts import Curves, Floats, Guidance
from critica.results import Estimate, Scaling, Transition
from critica.workflow.scaling.estimating import scale_curves
from critica.workflow.search.measured import Measured
from critica.workflow.search.trends import (
    diverges,
    levels_off,
    nearness_to_first_order,
    only_phase,
    order_of_transition,
    stays_critical,
    susceptibility_growth,
)
from critica.workflow.search.verdict import UNSETTLED, Verdict, from_largest, without_a_fit

_WINDOW_WIDTHS = 2.5
_FARTHEST_WIDTHS = 4
_CRITICAL_PHASE = (
    "The order parameter goes on fluctuating on the ordered side, as below a BKT transition, which "
    "has no finite ν. No exponent is given, and the error allows for a logarithmic drift."
)
_ORDER_UNKNOWN = (
    "These sizes cannot tell a continuous transition from a weakly first-order one. Exponents "
    "would go on drifting at larger sizes, so none is given."
)
_STUCK = (
    "The order parameter jumps back and forth between neighbouring control values, as it does "
    "when chains are stuck out of equilibrium. The error covers that whole stretch."
)


def judge(sizes: Sequence[Measured], control_name: str, seed: int) -> Verdict:
    """``sizes`` are in rising order."""
    breaks_symmetry = sizes[-1].breaks_symmetry
    if phase := only_phase(sizes[-1]):
        return Verdict(warnings=[f"The samples are {phase} throughout the range."], phase=phase)
    if stretch := sizes[-1].erratic_stretch():
        point = Estimate(value=np.mean(stretch), error=np.ptp(stretch) / 2)
        return Verdict(Transition(status="candidate", critical_point=point), None, [_STUCK])
    if len(sizes) == 1:
        return from_largest(sizes, "One size cannot confirm a transition, or find its limit.")
    statistic = Measured.cumulant_ratio if breaks_symmetry else Measured.susceptibility
    guidance = Guidance(fixed={"kappa": 0.0} if breaks_symmetry else {}, seed=seed)
    curves = _joined(sizes, statistic, control_name)
    if min(np.count_nonzero(curves.size == each.size) for each in sizes) < 4:
        return from_largest(sizes, "There are too few control values to scale the curves.")
    scaling = scale_curves(curves, guidance=guidance)
    growth = susceptibility_growth(sizes[-3:])
    if not scaling.transitions or levels_off(growth):
        return without_a_fit(sizes, growth, scaling)
    return _with_a_fit(sizes, growth, scaling, seed)


def _with_a_fit(
    sizes: Sequence[Measured], growth: Estimate, scaling: Scaling, seed: int
) -> Verdict:
    """Hold the estimator's transition against what the distributions of |m| show."""
    breaks_symmetry = sizes[-1].breaks_symmetry
    transition, warnings = scaling.transitions[0].model_copy(deep=True), list(scaling.warnings)
    transition.exponents.pop("kappa", None)
    point, nu = transition.critical_point, transition.exponents.get("nu")
    peak, width = sizes[-1].peak
    if breaks_symmetry and stays_critical(sizes, nu):
        # Such a point drifts as 1/ln² L, so the limit may lie some widths further on.
        point.error = float(np.hypot(point.error, 1.5 * width))
        transition.status = "candidate"
        warnings.append(_CRITICAL_PHASE)
    elif abs(point.value - peak) > _FARTHEST_WIDTHS * width + sizes[-1].spacing(peak):
        return from_largest(sizes, UNSETTLED, scaling)
    if transition.status == "confirmed" and not diverges(growth):
        transition.status = "candidate"
        warnings.append("The data are too few to show that the variance per site diverges.")
    transition.sizes = [each.rounding for each in sizes if each.rounding]
    if transition.status == "candidate":
        # What is in doubt is scaling itself, so its fit is no surer than the largest size alone.
        transition.exponents = {}
        point.error = max(point.error, min(abs(point.value - peak), width) / 2)
        return Verdict(transition, scaling, warnings)

    transition.order = order_of_transition(sizes, nu)
    if transition.order == "first":
        # Fitted exponents would only measure how far the sizes are from 1/ν = d.
        transition.exponents, warnings = {}, []
    elif transition.order is None and (nearness := nearness_to_first_order(sizes, nu)):
        transition.exponents = {}
        warnings.append(_ORDER_UNKNOWN)
        if breaks_symmetry:
            transition.critical_point = _with_amplitude(point, sizes, nearness, seed)
    return Verdict(transition, scaling, warnings, nu)


def _with_amplitude(
    point: Estimate, sizes: Sequence[Measured], share: float, seed: int
) -> Estimate:
    """Average the cumulants' point with that of ⟨|m|⟩, and add their spread to the error.

    Where the exponents may still drift, as at weak first order, no power law is exact. The two
    then err to opposite sides, so their difference measures what neither fit can see. The second
    gets a ``share`` of its weight, so that the answer does not jump at a threshold.
    """
    found = scale_curves(_joined(sizes, Measured.mean, ""), guidance=Guidance(seed=seed))
    points = [point, *(each.critical_point for each in found.transitions[:1])]
    values, errors = np.array([(each.value, each.error) for each in points]).T
    weights = errors**-2 * [1, share][: len(points)]
    centre = np.average(values, weights=weights)
    spread = np.average((values - centre) ** 2, weights=weights)
    # They come from the same samples, so their mean is no surer than the better of them.
    return Estimate(value=centre, error=np.sqrt(1 / weights.max() + spread))


def _joined(
    sizes: Sequence[Measured], statistic: Callable[[Measured], Curves], control_name: str
) -> Curves:
    """One statistic at all sizes, each within a few of its own widths of its own peak."""
    parts = [
        (statistic(each), each.near(each.peak[0], _WINDOW_WIDTHS * each.peak[1])) for each in sizes
    ]

    def column(name: str) -> Floats:
        return np.concatenate([getattr(curve, name)[..., rows] for curve, rows in parts], axis=-1)

    columns = {name: column(name) for name in ("size", "control", "value", "error", "replicas")}
    return Curves(**columns, name=parts[0][0].name, control_name=control_name)
