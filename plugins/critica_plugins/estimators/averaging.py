"""Averages over correction forms and over choices of data, which is where systematics come in.

Forms fitted to the same rows are weighted by their evidence. Fits to different rows (windows,
smallest sizes) are weighted by precision, among those that fit. Either way the spread between
the answers is added to their variance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from critica import Estimate, Floats
from critica.results.scaling import FitQuality

# A correction falls as size^(−Δ/ν). Δ is near 1/2 for the 3D Ising class, 1 for analytic terms
# and 2 for the 2D Ising class, and unlike ω it is the same whether size is a length or a volume.
CORRECTION_EXPONENTS = np.array([0.35, 0.85, 1.9])
# How large a correction may be at the smallest size, relative to the leading term.
CORRECTION_SIZES = np.array([0.005, 0.03, 0.1, 0.35])
CORRECTION_ODDS = np.array([0.38, 0.38, 0.2, 0.04])
# The steep part of a curve is narrow, so a shift is several times larger in units of its width.
SHIFT_PER_WIDTH = 3.5
_PREFERENCE = 2


@dataclass(frozen=True)
class Posteriors:
    """Gaussian posteriors of several forms: (form, parameter) or (form,)."""

    mean: Floats
    variance: Floats
    log_evidence: Floats
    chi_squared: Floats
    freedom: Floats


@dataclass(frozen=True)
class Fit:
    """The answer from one choice of rows."""

    mean: Floats
    variance: Floats
    chi_squared: float
    freedom: float
    log_evidence: float
    smallest_size: float
    window: tuple[float, float] | None = None

    @property
    def misfit(self) -> float:
        return self.chi_squared / self.freedom


@dataclass(frozen=True)
class Average:
    """``misfit`` is the factor by which even the best fits exceed the χ² expected of them."""

    mean: Floats
    error: Floats
    leading: int
    misfit: float
    quality: FitQuality

    def __getitem__(self, parameter: int) -> Estimate:
        return Estimate(value=self.mean[parameter], error=self.error[parameter])


def solve(design: Floats, target: Floats, prior: Floats) -> Posteriors:
    """Linear fits to whitened data, with centred normal priors of the widths ``prior``.

    The arguments broadcast to (form, row, parameter), (form, row) and (form, parameter).
    """
    gram = design.mT @ design
    precision = gram + np.eye(gram.shape[-1]) / prior[..., None] ** 2
    unit = np.sqrt(np.diagonal(precision, axis1=-2, axis2=-1))
    outer = unit[..., :, None] * unit[..., None, :]
    balanced = precision / outer + 1e-14 * np.eye(gram.shape[-1])
    covariance = np.linalg.inv(balanced) / outer
    mean = np.matvec(covariance, np.vecmat(target, design))
    chi_squared = np.sum((target - np.matvec(design, mean)) ** 2, axis=-1)
    occam = np.linalg.slogdet(balanced)[1] + 2 * np.log(unit * prior).sum(axis=-1)
    variance = np.abs(np.diagonal(covariance, axis1=-2, axis2=-1))
    return Posteriors(
        mean=mean,
        variance=variance,
        log_evidence=-(chi_squared + np.sum((mean / prior) ** 2, axis=-1) + occam) / 2,
        chi_squared=chi_squared,
        freedom=design.shape[-2] - np.sum(1 - variance / prior**2, axis=-1),
    )


def join(forms: Sequence[Posteriors]) -> Posteriors:
    return Posteriors(*map(np.concatenate, zip(*(vars(f).values() for f in forms), strict=True)))


def mix(weights: Floats, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The centre of a mixture of normals, and the variance of a normal with its 95% interval.

    The plain variance would be ruled by a few wide components of little weight.
    """
    centre = weights @ mean
    offset, deviation = mean - centre, np.sqrt(variance) + 1e-150
    radii = np.sqrt(weights @ (variance + offset**2)) * np.geomspace(0.05, 5, 40)[:, None]
    beyond = special.ndtr((offset - radii[:, None]) / deviation)
    beyond += special.ndtr((-offset - radii[:, None]) / deviation)
    inside = 1 - weights @ beyond
    radius = [np.interp(0.9545, *each) for each in zip(inside.T, radii.T, strict=True)]
    exact = ~variance.any(axis=0) & (np.ptp(mean, axis=0) == 0)
    return np.where(exact, mean[0], centre), np.where(exact, 0, np.square(radius) / 4)


def over_forms(
    forms: Posteriors, smallest_size: float, window: tuple[float, float] | None = None
) -> Fit:
    # Where no form fits, differences of evidence are overstated by as much as χ² is.
    misfit = np.min(forms.chi_squared / np.maximum(forms.freedom, 1))
    weights = special.softmax(forms.log_evidence / max(1.0, misfit))
    mean, variance = mix(weights, forms.mean, forms.variance)
    freedom = max(float(weights @ forms.freedom), 1.0)
    chi_squared, evidence = weights @ forms.chi_squared, special.logsumexp(forms.log_evidence)
    return Fit(mean, variance, chi_squared, freedom, evidence, smallest_size, window)


def over_choices(fits: Sequence[Fit]) -> Average:
    chi_squared = np.array([fit.chi_squared for fit in fits])
    freedom = np.array([fit.freedom for fit in fits])
    # Error bars that are too small spoil every fit alike: judge each against the best.
    misfit = max(1.0, float(np.min(chi_squared / freedom * (1 + 2 * np.sqrt(2 / freedom)))) / 1.2)
    acceptance = np.minimum(special.chdtrc(freedom, chi_squared / misfit) / 0.1, 1) + 1e-300
    mean = np.array([fit.mean for fit in fits])
    variance = np.array([fit.variance * max(1.0, fit.misfit) for fit in fits])
    varied = variance[:, variance.min(axis=0) > 0]
    precision = -np.log(varied[:, :2]).mean(axis=1) if varied.size else 0
    weights = special.softmax(np.log(acceptance) + _PREFERENCE * precision)
    centre, spread = mix(weights, mean, variance)
    leading = int(np.argmax(weights))
    best = fits[leading]
    quality = FitQuality(
        chi_squared=best.chi_squared,
        degrees_of_freedom=best.freedom,
        p_value=special.chdtrc(best.freedom, best.chi_squared),
        fits=len(fits),
        smallest_size=best.smallest_size,
        window=best.window,
    )
    return Average(centre, np.sqrt(spread), leading, misfit, quality)


def first_sizes(count: int, fewest: int) -> list[int]:
    """Where to start among ``count`` rising sizes: at most four choices, each with ``fewest``."""
    return sorted({int(first) for first in np.linspace(0, max(count - fewest, 0), 4).round()})


def reciprocal(estimate: Estimate) -> Estimate:
    """The error is that of the longer side, so that two of them still cover a skewed interval."""
    value, error = estimate.value, estimate.error
    return Estimate(value=1 / value, error=error / (value * max(value - error, value / 2)))


def nu_if_determined(inverse_nu: Estimate) -> dict[str, Estimate]:
    return {"nu": reciprocal(inverse_nu)} if inverse_nu.value > 3 * inverse_nu.error else {}


def tension(first: Estimate, second: Estimate) -> float:
    """Their difference in standard deviations; 0 between values that were held."""
    return abs(first.value - second.value) / (np.hypot(first.error, second.error) or np.inf)


def covering(*answers: Estimate) -> Estimate:
    """One estimate for answers that are equally plausible."""
    mean, error = np.array([[each.value, each.error] for each in answers]).T
    centre = mean.mean()
    return Estimate(value=centre, error=np.sqrt(np.mean(error**2 + (mean - centre) ** 2)))
