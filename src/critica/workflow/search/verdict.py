"""What a study concludes, and the conclusions that need no fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from critica.results import Estimate, Scaling, Transition
from critica.workflow.search.measured import Measured
from critica.workflow.search.trends import (
    is_crossover,
    levels_off,
    susceptibility_growth,
)

FEWEST_SIZES = 3

# A logarithm, as in the specific heat of the square Ising model, looks like this power or more.
_CREEPING_UP = 0.08
_NO_DIVERGENCE = "The variance per site does not diverge with size."
UNSETTLED = "The curves do not settle whether the change sharpens into a transition."


@dataclass
class Verdict:
    """``nu`` is the fitted one, even where it is only effective and so is not reported.

    ``phase`` names the one phase that fills the whole range, if one does.
    """

    transition: Transition | None = None
    scaling: Scaling | None = None
    warnings: list[str] = field(default_factory=list)
    nu: Estimate | None = None
    phase: str | None = None

    @property
    def is_confirmed(self) -> bool:
        return self.transition is not None and self.transition.status == "confirmed"


def without_a_fit(sizes: Sequence[Measured], growth: Estimate, scaling: Scaling) -> Verdict:
    """Scaling shows no transition. That is an answer only if the data could have shown one."""
    is_resolved = not sizes[-1].unresolved(*sizes[-1].peak)
    no_sign = growth.value < 2 * growth.error or levels_off(growth)
    if sizes[-1].breaks_symmetry:
        in_doubt = not (is_resolved and is_crossover(sizes))
    else:
        latest = susceptibility_growth(sizes[-2:])
        in_doubt = growth.value > 2 * growth.error and latest.value > _CREEPING_UP
    if in_doubt or ((len(sizes) < FEWEST_SIZES or not is_resolved) and not no_sign):
        return from_largest(sizes, UNSETTLED, scaling)
    return Verdict(None, scaling, [_NO_DIVERGENCE] if no_sign else scaling.warnings)


def from_largest(sizes: Sequence[Measured], doubt: str, scaling: Scaling | None = None) -> Verdict:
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
    return Verdict(transition, scaling, [doubt])
