"""What a collapse may claim, once it is held against rival forms, crossings and the data."""

from dataclasses import dataclass, field, replace

import numpy as np

from critica import Estimate, SizeEstimate
from critica_plugins.estimators import crossing, separation
from critica_plugins.estimators.averaging import covering, nu_if_determined, reciprocal, tension
from critica_plugins.estimators.rivals import essential_singularity, logarithm
from critica_plugins.estimators.rough_collapse import spaced
from critica_plugins.estimators.shift import logarithmic_drift
from critica_plugins.estimators.smoothing import NOISY, Smooth
from critica_plugins.estimators.survey import Collapsed

NO_SHARPENING = "The curves do not sharpen with size, so they show no transition."
_OUTSIDE = "The curves point to no critical point inside their range."
BKT = (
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
BY_CROSSINGS = "The curves do not collapse; the critical point is that of the crossings."


@dataclass(frozen=True)
class Verdict:
    """No transition if ``point`` is None. ``doubts`` make it a candidate; ``remarks`` do not."""

    point: Estimate | None
    exponents: dict[str, Estimate] = field(default_factory=dict)
    doubts: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()


def by_collapse(fit: Collapsed, smooths: list[Smooth]) -> Verdict:
    inverse_nu = fit.inverse_nu
    if inverse_nu.value < max(2 * inverse_nu.error, 0.1):
        return Verdict(None, remarks=(NO_SHARPENING,))
    if not separation.inside(fit.point, smooths):
        return Verdict(None, remarks=(_OUTSIDE,))
    exponents = nu_if_determined(inverse_nu)
    if not fit.is_dimensionless:
        exponents["kappa"] = fit.kappa
    if fit.is_poor:
        return Verdict(fit.point, doubts=(_POOR.format(fit.excess),))
    return Verdict(fit.point, exponents)


def by_crossings(crossings: crossing.Crossings, smooths: list[Smooth]) -> Verdict | None:
    """Crossings converge whatever the shapes do, as at a first-order transition."""
    enough = len(crossings.trace.x) >= min(2, len(smooths) - 1)
    sharpens = crossings.inverse_nu.value > max(2 * crossings.inverse_nu.error, 0.25)
    if enough and sharpens and separation.inside(crossings.point, smooths):
        return Verdict(crossings.point, remarks=(BY_CROSSINGS,))
    return None


def reconciled(verdict: Verdict, fit: Collapsed, crossings: crossing.Crossings) -> Verdict:
    """The collapse and the crossings use the same rows. If they disagree, either may be astray."""
    if tension(fit.point, crossings.point) < _DISAGREEING:
        return verdict
    inverse_nu = covering(fit.inverse_nu, crossings.inverse_nu)
    exponents = nu_if_determined(inverse_nu) if "nu" in verdict.exponents else {}
    return replace(verdict, point=covering(fit.point, crossings.point), exponents=exponents)


def within_the_data(verdict: Verdict, smooths: list[Smooth], significance: float) -> Verdict:
    """Claim no more than few sizes, noisy rows or a coarse grid can show, whatever the fit says."""
    assert verdict.point is not None
    point, errors = verdict.point.value, [verdict.point.error]
    if gap := _leap(smooths[len(smooths) // 2]):
        errors += [gap.error, abs(point - gap.value) / 2]
        verdict = replace(verdict, exponents={}, remarks=(*verdict.remarks, _COARSE))
    is_noisy = np.median([each.noise for each in spaced(smooths)]) > NOISY
    if is_noisy or BKT in verdict.doubts:
        # With no form to trust, the way from the largest size to the limit is only roughly known.
        errors.append(abs(point - smooths[-1].warp.centre) / 3)
    doubts = (*verdict.doubts, *[separation.FEW_SIZES] * (len(smooths) < 3))
    if is_noisy or (significance < separation.CONVINCING and not doubts):
        verdict, doubts = replace(verdict, exponents={}), doubts or (separation.WEAK,)
    error = max(errors) if errors[0] else 0.0  # A held point stays exact.
    return replace(verdict, point=Estimate(value=point, error=error), doubts=doubts)


def _leap(smooth: Smooth) -> Estimate | None:
    """The gap between two rows in which a curve makes much of its change, if there is one."""
    control, error = smooth.curve.control, smooth.curve.error
    value = smooth(control)
    leaps = np.abs(np.diff(value)) - 2 * np.hypot(error[1:], error[:-1])
    if leaps.max() < _LEAP * np.ptp(value):
        return None
    ends = control[leaps.argmax() :][:2]
    return Estimate(value=ends.mean(), error=np.ptp(ends) / np.sqrt(12))


def against_bkt(
    verdict: Verdict,
    fit: Collapsed,
    smooths: list[Smooth],
    sizes: list[SizeEstimate],
    crossed: float,
) -> Verdict:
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
        return Verdict(None, remarks=(separation.ONLY_MERGE,))
    return Verdict(point, doubts=(BKT,))


def against_logarithm(fit: Collapsed) -> Verdict | None:
    if not (rival := logarithm(fit)):
        return None
    nu = reciprocal(covering(fit.inverse_nu, rival[1]))
    return Verdict(covering(fit.point, rival[0]), {"nu": nu}, (_LOGARITHM,))
