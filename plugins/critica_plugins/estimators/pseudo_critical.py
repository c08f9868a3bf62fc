"""A table with one pseudo-critical point for each size: a power law against endless drifts."""

from collections.abc import Mapping

import numpy as np
from scipy import special

from critica import Curves, Estimate, Floats, InputError, Scaling, SizeEstimate, Transition
from critica_plugins.estimators import priors
from critica_plugins.estimators.extrapolation import determined, limit_of, mixture

_LOGARITHMIC = (
    "A logarithmic drift, as at a BKT transition or a crossover, fits about as well as a power "
    "law. No exponent is given, and the error covers both. Larger sizes would help."
)
_DIVERGING = "The points may drift without limit. Larger sizes or smaller errors would help."
_POOR = "The points do not follow a power law within their errors{}. Check both."
_UNLIKELY = 1e-4  # the p-value of χ² below which no error bar can be believed
_MOST_SUSPECTS = 20


def estimate(curves: Curves, fixed: Mapping[str, float]) -> Scaling:
    """Unknown errors are taken to be equal."""
    order = np.argsort(curves.size)
    size, value, error = curves.size[order], curves.value[order], curves.error[order]
    known = error > 0
    if len(np.unique(size)) < (3 if known.any() else 4):
        raise InputError(
            "shift needs pseudo-critical points at 3 or more sizes, or 4 if they have no errors"
        )
    errors, warnings = None, []
    if known.any():
        errors = np.where(known, error, error[known].max())
        if (odd := _odd_row(size, value, errors)) is not None:
            warnings.append(f"Size {size[odd]:g} disagrees with the others, and was left out.")
            size, value, errors = (np.delete(column, odd) for column in (size, value, errors))
    held = held_point(fixed)
    power = limit_of(size, value, errors, exponent=fixed.get("shift"), limit=held)
    slow = limit_of(size, value, errors, limit=held, rival="logarithmic")
    evidence = [power.ln_evidence, slow.ln_evidence + priors.ENDLESS_DRIFT_ODDS, -np.inf]
    if held is None:
        diverging = limit_of(size, value, errors, rival="diverging")
        evidence[2] = diverging.ln_evidence + priors.ENDLESS_DRIFT_ODDS
    chances = special.softmax(evidence)
    result = Scaling(
        hypotheses=dict(zip(("power law", "bkt", "drifting"), chances.round(6), strict=True)),
        warnings=warnings,
    )
    if special.logit(1 - chances[2]) < priors.CANDIDATE:
        result.warnings.insert(0, _DIVERGING)
        return result
    if errors is not None and max(power.quality.p_value, slow.quality.p_value) < _UNLIKELY:
        result.warnings.insert(0, _POOR.format(" and the held values" * bool(fixed)))
        return result

    is_confirmed = special.logit(chances[0]) > priors.CONFIRMED
    limits = np.array([(each.constant.value, each.constant.error) for each in (power, slow)]).T
    point = power.constant if is_confirmed else mixture(special.softmax(evidence[:2]), *limits)
    scatter = np.ptp(value) * (power.quality.chi_squared / power.quality.degrees_of_freedom) ** 0.5
    transition = Transition(
        status="confirmed" if is_confirmed else "candidate",
        critical_point=held or point,
        exponents=determined(shift=power.exponent) if is_confirmed else {},
        sizes=_sizes(size, value, np.full(len(size), scatter) if errors is None else errors),
    )
    if not is_confirmed:
        result.warnings.insert(0, _LOGARITHMIC if chances[1] > chances[2] else _DIVERGING)
    result.transitions, result.conclusion = [transition], "found"
    result.quality = None if errors is None else power.quality
    return result


def held_point(fixed: Mapping[str, float]) -> Estimate | None:
    return Estimate(value=fixed["critical_point"], error=0) if "critical_point" in fixed else None


def _odd_row(size: Floats, value: Floats, error: Floats) -> int | None:
    """The one row without which the others fit a power law, if together they do not."""
    if len(size) < 5 or limit_of(size, value, error).quality.p_value > _UNLIKELY:
        return None
    suspects = np.argsort(-np.abs(np.gradient(np.gradient(value))) / error)[:_MOST_SUSPECTS]
    rests = [limit_of(*(np.delete(x, row) for x in (size, value, error))) for row in suspects]
    fits = [rest.quality.p_value for rest in rests]
    return int(suspects[np.argmax(fits)]) if max(fits) > 0.01 else None


def _sizes(size: Floats, value: Floats, error: Floats) -> list[SizeEstimate]:
    return [
        SizeEstimate(
            size=int(s) if s.is_integer() else s, pseudo_critical_point=Estimate(value=v, error=e)
        )
        for s, v, e in zip(size, value, error, strict=True)
    ]
