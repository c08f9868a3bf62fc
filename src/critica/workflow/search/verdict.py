"""Decides from the order parameter at all sizes whether there is a transition, and of what order.

Any smooth change sharpens with size, so that proves nothing. A transition is confirmed only
where the variance per site diverges, and either the cumulants cross or the peak narrows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from critica.contracts import Curves, Floats, Guidance
from critica.results import Estimate, Scaling, Transition
from critica.workflow.scale import scale_curves
from critica.workflow.search.measured import Measured

FEWEST_SIZES = 3

_WINDOW_WIDTHS = 4.0
# Powers of the number of sites N. The variance's is γ/dν: 0.4 for percolation-like weak
# singularities up to 1 at first order, against 0 for a smooth change.
_DIVERGING = 0.25
# The width's is 1/dν, which is 1 at first order. No continuous transition short of a
# tricritical point exceeds 3/4, and weak first-order ones pass through that value.
_SURELY_CONTINUOUS = 0.68
_SURELY_FIRST = 0.80
_DEEP_VALLEY = 1.0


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
    if len(sizes) == 1:
        return _from_largest(sizes, "One size cannot confirm a transition, or find its limit.")
    statistic = Measured.cumulant_ratio if breaks_symmetry else Measured.variance
    guidance = Guidance(fixed={"kappa": 0.0} if breaks_symmetry else {}, seed=seed)
    curves = _joined(sizes, statistic, control_name)
    if min(np.count_nonzero(curves.size == each.size) for each in sizes) < 4:
        return _from_largest(sizes, "There are too few control values to scale the curves.")
    scaling = scale_curves(curves, guidance=guidance)
    growth = _power_of_sites(sizes[-3:], [_peak_variance(each) for each in sizes[-3:]])
    diverges = growth.value - 3 * growth.error > _DIVERGING
    if growth.value + 2 * growth.error < _DIVERGING or growth.value < 2 * growth.error:
        return Verdict(None, scaling, ["The variance per site does not diverge with size."])
    if not scaling.transitions:
        if len(sizes) < FEWEST_SIZES or not _is_resolved(sizes[-1]):
            doubt = "The curves do not settle whether the change sharpens into a transition."
            return Verdict(_from_largest(sizes, doubt).transition, scaling, [doubt])
        return Verdict(None, scaling, scaling.warnings)

    transition, warnings = scaling.transitions[0].model_copy(deep=True), list(scaling.warnings)
    transition.sizes = [each.rounding for each in sizes if each.rounding]
    transition.exponents = {k: v for k, v in transition.exponents.items() if k == "nu"}
    if transition.status == "confirmed" and not diverges:
        transition.status = "candidate"
        warnings.append("The data are too few to show that the variance per site diverges.")
    if transition.status == "confirmed":
        transition.order = _order(sizes, transition.exponents.get("nu"))
    return Verdict(transition, scaling, warnings)


def narrowing(sizes: Sequence[Measured]) -> Estimate:
    """The power of the number of sites with which the width falls."""
    rounded = [each for each in sizes if each.rounding and each.rounding.width]
    widths = [each.rounding.width for each in rounded if each.rounding and each.rounding.width]
    power = _power_of_sites(rounded, widths)
    return Estimate(value=-power.value, error=power.error)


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


def _peak_variance(measured: Measured) -> Estimate:
    curve = measured.variance()
    # The largest of many noisy points is too high; the largest lower bound is far less so.
    top = np.nanargmax(np.nan_to_num(curve.value - 2 * curve.error, nan=-np.inf))
    return Estimate(value=curve.value[top], error=curve.error[top])


def _power_of_sites(sizes: Sequence[Measured], values: Sequence[Estimate]) -> Estimate:
    relative = np.array([each.error / each.value if each.value > 0 else np.nan for each in values])
    if len(values) < 2 or not np.isfinite(relative).all():
        return Estimate(value=0, error=np.inf)
    sites = np.log([each.sites for each in sizes])
    if not np.ptp(sites):
        return Estimate(value=0, error=np.inf)
    logs = np.log([each.value for each in values])
    fit, covariance = np.polyfit(sites, logs, 1, w=1 / np.hypot(relative, 0.02), cov="unscaled")
    return Estimate(value=fit[0], error=np.sqrt(covariance[0, 0]))


def _order(sizes: Sequence[Measured], nu: Estimate | None) -> Literal["continuous", "first"] | None:
    """First order needs a valley that deepens; either order needs the exponent to agree."""
    power = narrowing(sizes[-3:])
    small, large = sizes[-3].barrier, sizes[-1].barrier
    deepens = large.value - small.value > 2 * np.hypot(small.error, large.error)
    if deepens and large.value > _DEEP_VALLEY and power.value + power.error > _SURELY_FIRST:
        return "first"
    if nu is None or large.value - large.error > _DEEP_VALLEY:
        return None
    dimension = np.log(sizes[-1].sites / sizes[0].sites) / np.log(sizes[-1].size / sizes[0].size)
    highest = (1 + 1.5 * nu.error / nu.value) / (dimension * nu.value)
    return "continuous" if highest < _SURELY_CONTINUOUS else None
