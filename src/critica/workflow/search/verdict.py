"""Decides from the order parameter at all sizes whether there is a transition, and of what order.

Any smooth change sharpens with size, so that proves nothing. A transition is confirmed only
where the variance per site diverges, and either the cumulants cross or the peak narrows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from critica.contracts import Curves, Floats, Guidance
from critica.results import Estimate, Scaling, Transition
from critica.workflow.scaling.estimating import scale_curves
from critica.workflow.search.measured import Measured
from critica.workflow.search.trends import (
    is_nearly_first_order,
    order_of_transition,
    stays_critical,
    susceptibility_growth,
)

FEWEST_SIZES = 3

_WINDOW_WIDTHS = 2.5
# The variance grows as N^(γ/dν), with a power of 1/2 or more; at a smooth change it is 0.
_DIVERGING = 0.25
_ORDERED_RATIO = 0.96
_CRITICAL_PHASE = (
    "The order parameter goes on fluctuating on the ordered side, as below a BKT transition, which "
    "has no finite ν. No exponent is given, and the error allows for a logarithmic drift."
)
_ORDER_UNKNOWN = (
    "These sizes cannot tell a continuous transition from a weakly first-order one, so the "
    "exponents are effective ones, which may drift at larger sizes."
)


@dataclass
class Verdict:
    transition: Transition | None = None
    scaling: Scaling | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def is_confirmed(self) -> bool:
        return self.transition is not None and self.transition.status == "confirmed"


def judge(
    sizes: Sequence[Measured], breaks_symmetry: bool, control_name: str, seed: int
) -> Verdict:
    """``sizes`` are in rising order."""
    if breaks_symmetry and sizes[-1].cumulant_ratio().value.min() > _ORDERED_RATIO:
        # m has no disordered phase to take its origin from, so its fluctuations mean nothing.
        return Verdict(warnings=["The samples are ordered throughout the range."])
    if len(sizes) == 1:
        return _from_largest(sizes, "One size cannot confirm a transition, or find its limit.")
    statistic = Measured.cumulant_ratio if breaks_symmetry else Measured.susceptibility
    guidance = Guidance(fixed={"kappa": 0.0} if breaks_symmetry else {}, seed=seed)
    curves = _joined(sizes, statistic, control_name)
    if min(np.count_nonzero(curves.size == each.size) for each in sizes) < 4:
        return _from_largest(sizes, "There are too few control values to scale the curves.")
    scaling = scale_curves(curves, guidance=guidance)
    growth = susceptibility_growth(sizes[-3:])
    diverges = growth.value - 3 * growth.error > _DIVERGING
    no_sign = growth.value < 2 * growth.error and not scaling.transitions
    if no_sign or growth.value + 2 * growth.error < _DIVERGING:
        return Verdict(None, scaling, ["The variance per site does not diverge with size."])
    if not scaling.transitions:
        if len(sizes) < FEWEST_SIZES or not _is_resolved(sizes[-1]):
            doubt = "The curves do not settle whether the change sharpens into a transition."
            return Verdict(_from_largest(sizes, doubt).transition, scaling, [doubt])
        return Verdict(None, scaling, scaling.warnings)

    transition, warnings = scaling.transitions[0].model_copy(deep=True), list(scaling.warnings)
    transition.sizes = [each.rounding for each in sizes if each.rounding]
    transition.exponents.pop("kappa", None)
    point, nu = transition.critical_point, transition.exponents.get("nu")
    if breaks_symmetry and stays_critical(sizes, nu):
        # Such a point drifts as 1/ln² L, so the limit may lie some widths further on.
        point.error = float(np.hypot(point.error, 1.5 * sizes[-1].peak[1]))
        transition.status, transition.exponents = "candidate", {}
        warnings.append(_CRITICAL_PHASE)
    if transition.status == "confirmed" and not diverges:
        transition.status = "candidate"
        warnings.append("The data are too few to show that the variance per site diverges.")
    if transition.status == "confirmed":
        transition.order = order_of_transition(sizes, nu)
        if transition.order == "first":
            # Fitted exponents would only measure how far the sizes are from 1/ν = d.
            transition.exponents, warnings = {}, []
        elif transition.order is None:
            warnings += [_ORDER_UNKNOWN] if transition.exponents else []
            if breaks_symmetry and is_nearly_first_order(sizes, nu):
                transition.critical_point = _with_amplitude(point, sizes, seed)
    return Verdict(transition, scaling, warnings)


def _with_amplitude(point: Estimate, sizes: Sequence[Measured], seed: int) -> Estimate:
    """Average the cumulants' point with that of ⟨|m|⟩, and add their spread to the error.

    Where the exponents may still drift, as at weak first order, no power law is exact. The two
    then err to opposite sides, so their difference measures what neither fit can see.
    """
    found = scale_curves(_joined(sizes, Measured.mean, ""), guidance=Guidance(seed=seed))
    points = [point, *(each.critical_point for each in found.transitions[:1])]
    values, errors = np.array([(each.value, each.error) for each in points]).T
    centre = np.average(values, weights=errors**-2)
    spread = np.average((values - centre) ** 2, weights=errors**-2)
    # They come from the same samples, so their mean is no surer than the better of them.
    return Estimate(value=centre, error=np.sqrt(errors.min() ** 2 + spread))


def _from_largest(sizes: Sequence[Measured], doubt: str) -> Verdict:
    """The largest size's point. The limit lies about one width from it."""
    largest = sizes[-1]
    if largest.rounding is None:
        return Verdict()
    point, width = largest.peak
    if not largest.control[0] + width < point < largest.control[-1] - width:
        return Verdict(warnings=["The order parameter changes fastest at the end of the range."])
    error = np.hypot(width, largest.rounding.pseudo_critical_point.error)
    transition = Transition(
        status="candidate",
        critical_point=Estimate(value=point, error=error),
        sizes=[each.rounding for each in sizes if each.rounding],
    )
    return Verdict(transition, None, [doubt])


def _is_resolved(measured: Measured) -> bool:
    return not measured.unresolved(*measured.peak)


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
