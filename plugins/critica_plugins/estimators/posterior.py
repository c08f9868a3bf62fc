"""What the fits add up to: the odds of a transition, and averages over those that show one."""

from collections.abc import Callable

import numpy as np
from scipy import special

from critica import Array, Estimate, Floats, Guidance
from critica_plugins.estimators import priors
from critica_plugins.estimators.extrapolation import mixture
from critica_plugins.estimators.features import ln_gain
from critica_plugins.estimators.fitting import Fit
from critica_plugins.estimators.hypotheses import TRANSITIONS, Hypothesis
from critica_plugins.estimators.rows import Table

Condition = Callable[[Hypothesis], bool]


def anything(hypothesis: Hypothesis) -> bool:
    return True


class Posterior:
    """Each fit's probability is split in two: a transition in the range, and all else."""

    def __init__(self, table: Table, fits: list[Fit], guidance: Guidance) -> None:
        self.table, self.fits = table, [fit for fit in fits if np.isfinite(fit.ln_evidence)]
        evidence = np.array([fit.ln_evidence + _ln_cut(fit) for fit in self.fits])
        evidence += [guidance.ln_odds.get(fit.hypothesis.kind, 0) for fit in self.fits]
        ends = table.scaled(np.array(guidance.possible or table.ends)).clip(0, 1)
        depth = np.array([_depth(fit, ends, guidance.diverges) for fit in self.fits])
        self._inside = evidence + special.log_ndtr(depth)
        self._outside = evidence + special.log_ndtr(-depth)
        # A denial rests on the curves alone. A peak that narrows without diverging may be a cusp.
        if guidance.diverges or guidance.possible:
            depth = np.array([_depth(fit, np.array([0.0, 1.0]), False) for fit in self.fits])
        sides = special.logsumexp(evidence + special.log_ndtr([depth, -depth]), axis=1)
        self.is_denied = bool(sides[0] - sides[1] < priors.DENIED)

    def ln_odds(self, condition: Condition = anything) -> float:
        """For a transition in the range that meets the condition, against everything else."""
        meets = self._meeting(condition)
        against = np.concatenate([self._outside, self._inside[~meets]])
        return float(special.logsumexp(self._inside[meets]) - special.logsumexp(against))

    def share(self, condition: Condition) -> float:
        """The probability of the condition, given a transition in the range."""
        return float(special.softmax(self._inside) @ self._meeting(condition))

    def probabilities(self) -> dict[str, float]:
        """By hypothesis. A transition that lies beyond the range counts as "outside"."""
        inside, outside = special.softmax([self._inside, self._outside])
        found: dict[str, float] = {}
        for fit, within, beyond in zip(self.fits, inside, outside, strict=True):
            kind = fit.hypothesis.kind
            found[kind] = found.get(kind, 0) + within
            kind = "outside" if kind in TRANSITIONS else kind
            found[kind] = found.get(kind, 0) + beyond
        return dict(sorted(((k, round(p, 6)) for k, p in found.items()), key=lambda pair: -pair[1]))

    def leader(self) -> Fit:
        """The likeliest fit that is a transition in the range."""
        return self.fits[np.argmax(self._inside)]

    def rival(self) -> Fit:
        """The likeliest fit that is not."""
        return self.fits[np.argmax(self._outside)]

    def average(self, name: str, condition: Condition = anything) -> Estimate:
        """Evidence is itself uncertain, so the runners-up count for more in the error."""
        meets = self._meeting(condition) & np.isfinite(self._inside)
        values, errors = np.array([fit.estimate(name) for fit in self.fits])[meets].T
        weights = [special.softmax(self._inside[meets] / heat) for heat in (1, priors.TEMPERING)]
        return mixture(weights[0], values, errors, weights[1])

    def point(self) -> Estimate:
        scaled = self.average("point")
        low, middle, high = self.table.control(scaled.value + scaled.error * np.array([-1, 0, 1]))
        return Estimate(value=middle, error=(high - low) / 2)

    def nu(self, condition: Condition) -> Estimate:
        """The mean and the standard deviation of ν, whose logarithm is normal."""
        ln_y = self.average("ln_y", condition)
        mean = np.exp(ln_y.error**2 / 2 - ln_y.value)
        return Estimate(value=mean, error=mean * np.sqrt(np.expm1(ln_y.error**2)))

    def _meeting(self, condition: Condition) -> Array:
        return np.array([condition(fit.hypothesis) for fit in self.fits])


def _ln_cut(fit: Fit) -> float:
    """What a power law loses by the cut in its prior at the smallest ν."""
    ln_y, error = fit.estimate("ln_y")
    if fit.hypothesis.kind in ("first order", "bkt", "growing length") or not error:
        return 0.0
    allowed = special.ndtr((-np.log(priors.SMALLEST_NU) - ln_y) / error)
    return float(np.log(allowed + (1 - allowed) * priors.BELOW_SMALLEST_NU))


def _depth(fit: Fit, ends: Floats, diverges: bool) -> float:
    """How many errors the fit lies within the transitions that the range could show."""
    kind, amplitude = fit.hypothesis.kind, fit.hypothesis.amplitudes[0]
    if kind not in TRANSITIONS or (diverges and amplitude == "none"):
        return -np.inf
    point, error = fit.estimate("point")
    margins = [(point - ends[0], error), (ends[1] - point, error)]
    bounds = {} if kind == "bkt" else {"ln_y": -np.log(priors.LARGEST_NU)}
    if diverges:
        bounds["kappa" if amplitude == "power" else "background"] = priors.LEAST_DIVERGENCE
    for name, least in bounds.items():
        value, error = fit.estimate(name)
        margins += [(value - least, error)] if error else []
    if kind != "bkt" and (spread := fit.estimate("ln_y")[1]):
        # Corrections must not cancel the sharpening at the very sizes that were seen.
        p, sizes = fit.parameters[0], fit.rows.ln_size
        gains = [ln_gain(p, fit.rows, curve) for curve in (0, len(sizes) - 1)]
        seen = (gains[1] - gains[0]) / (sizes[-1] - sizes[0])
        margins.append((seen - 1 / priors.LARGEST_NU, spread * np.exp(p["ln_y"])))
    return float(min(margin / max(error, 1e-9) for margin, error in margins))
