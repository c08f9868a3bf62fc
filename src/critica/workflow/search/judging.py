"""From the order parameter at all sizes to a verdict.

The estimator says whether there is a transition, and where. The histograms give its order.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from critica.contracts import Curves, Guidance
from critica.results import Estimate, Scaling, Transition
from critica.results.conclusion import Conclusion
from critica.statistics.grouping import name_rows
from critica.workflow.scaling.estimating import scale_curves
from critica.workflow.search.histograms import ln_odds_of_a_critical_phase, order_of
from critica.workflow.search.measured import SHORT_CHAIN, Measured

FEWEST_SIZES, _FEWEST_VALUES = 3, 3
_FROZEN = (
    "At the largest size the chains hardly move near this point, and a system that only freezes "
    "would look the same."
)
_ORDER_UNKNOWN = (
    "The histograms cannot tell a continuous transition from a weakly first-order one. Exponents "
    "might go on drifting at larger sizes, so none is given."
)


@dataclass
class Verdict:
    """``nu`` is the fitted one, even where it is only effective and so is not reported."""

    conclusion: Conclusion = "inconclusive"
    transition: Transition | None = None
    scaling: Scaling | None = None
    warnings: list[str] = field(default_factory=list)
    nu: Estimate | None = None

    @property
    def is_confirmed(self) -> bool:
        return self.transition is not None and self.transition.status == "confirmed"


def judge(sizes: Sequence[Measured], control_name: str, estimator: Any, seed: int) -> Verdict:
    """``sizes`` are in rising order."""
    usable = [each for each in sizes if each.informative.sum() >= _FEWEST_VALUES]
    if len(usable) > 1:
        verdict = _by_scaling(usable, control_name, estimator, seed)
    else:
        verdict = _by_one_size((usable or sizes)[-1])
    verdict.warnings += [
        f"Size {each.size} has under {_FEWEST_VALUES} control values here, and was left out."
        for each in sizes
        if usable and each not in usable
    ]
    if short := [(m.size, at) for m in sizes for at in m.control[m.chain_lengths < SHORT_CHAIN]]:
        # Chains that may be out of equilibrium cannot deny a transition.
        if verdict.conclusion == "none":
            verdict = Verdict(scaling=verdict.scaling)
        verdict.warnings.append(
            "Some chains are only a few autocorrelation times long, and may not be in equilibrium: "
            f"{name_rows(short, control_name)}. Longer chains would help most."
        )
    return verdict


def _by_scaling(sizes: Sequence[Measured], control_name: str, estimator: Any, seed: int) -> Verdict:
    largest = sizes[-1]
    if largest.breaks_symmetry:
        curves = _joined(sizes, Measured.spread, control_name)
        curves = replace(curves, companions=(_joined(sizes, Measured.mean, control_name),))
        guidance = Guidance(
            fixed={"kappa": 0.0}, seed=seed, ln_odds={"bkt": ln_odds_of_a_critical_phase(sizes)}
        )
    else:
        curves = _joined(sizes, Measured.susceptibility, control_name)
        guidance = Guidance(diverges=True, seed=seed)
    # The largest size may cover one phase only, and says nothing of the rest of the range.
    whole = [each for each in sizes if _spans(each, sizes)][-1:]
    if (possible := largest.critical_stretch()) is None and not whole:
        possible = -np.inf, np.inf
    elif possible is None and (possible := whole[0].critical_stretch()) is None:
        phase = "ordered" if whole[0].shows_a_broken_symmetry else "disordered"
        return Verdict("none", warnings=[f"Size {whole[0].size} is {phase} throughout the range."])
    scaling = scale_curves(curves, estimator, replace(guidance, possible=possible))
    verdict = Verdict(scaling.conclusion, None, scaling, list(scaling.warnings))
    if not scaling.transitions:
        return verdict
    found = min(scaling.transitions, key=lambda t: abs(t.critical_point.value - sizes[-1].peak[0]))
    verdict.transition = transition = found.model_copy(deep=True)
    transition.exponents.pop("kappa", None)
    transition.sizes = [each.rounding for each in sizes if each.rounding]
    verdict.nu = transition.exponents.get("nu")
    if verdict.is_confirmed and largest.may_be_frozen(transition.critical_point):
        transition.status, transition.exponents = "candidate", {}
        verdict.warnings.insert(0, _FROZEN)
    if verdict.is_confirmed:
        fits_first_order = scaling.hypotheses.get("first order", 0) > 0.5
        transition.order = order_of(sizes, verdict.nu, fits_first_order)
        if transition.order != "continuous" and transition.exponents:
            transition.exponents = {}
            verdict.warnings += [_ORDER_UNKNOWN] * (transition.order is None)
    return verdict


def _spans(measured: Measured, sizes: Sequence[Measured]) -> bool:
    """Whether its control values reach as far as any size's, to within their spacing."""
    low, high = measured.control[[0, -1]]
    low, high = low - measured.spacing(low), high + measured.spacing(high)
    return all(low <= each.control[0] and each.control[-1] <= high for each in sizes)


def _by_one_size(measured: Measured) -> Verdict:
    """The limit lies about one width from the pseudo-critical point."""
    point, width = measured.peak
    if (
        measured.rounding is None
        or not measured.control[0] + width < point < measured.control[-1] - width
    ):
        advice = "One size shows no steep change inside the range. A wider range would help."
        return Verdict(warnings=[advice])
    error = np.hypot(width, measured.rounding.pseudo_critical_point.error)
    limit = Estimate(value=point, error=error)
    transition = Transition(status="candidate", critical_point=limit, sizes=[measured.rounding])
    return Verdict(
        "found", transition, warnings=["One size cannot confirm a transition, or find its limit."]
    )


def _joined(
    sizes: Sequence[Measured], statistic: Callable[[Measured], Curves], control_name: str
) -> Curves:
    parts = [(statistic(each), each.informative & (each.count > 1)) for each in sizes]

    def column(name: str) -> Any:
        return np.concatenate([getattr(curve, name)[..., rows] for curve, rows in parts], axis=-1)

    columns = {name: column(name) for name in ("size", "control", "value", "error", "replicas")}
    return Curves(**columns, name=parts[0][0].name, control_name=control_name)
