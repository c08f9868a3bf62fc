"""Fits one hypothesis: its most probable parameters, its wild rows, and its evidence."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from critica import Array, Floats
from critica_plugins.estimators import likelihood
from critica_plugins.estimators.features import (
    JACOBIAN,
    NOISE,
    PARAMETERS,
    VALUE,
    WHITE,
    U,
    features,
)
from critica_plugins.estimators.hypotheses import NAMES, Hypothesis
from critica_plugins.estimators.priors import MOST_WILD, WILD_NEIGHBOUR_ODDS, WILD_ROW_ODDS
from critica_plugins.estimators.rows import Rows

_COLUMN = {name: column for column, name in enumerate(NAMES)}
# With several quantities, each has these for itself, and shares the rest.
_PER_QUANTITY = {
    *("kappa", "background", "gain", "extensive", "line", "ln_knee", "ln_amplitude", "skew"),
    *("ln_left", "ln_right", "ln_analytic", "ln_regular", "ln_below", "ln_above"),
    *("ln_own", "ln_steep", "bias"),
}
_STEP, _REACH, _MOST_STEPS, _TOLERANCE = 1e-7, 9.0, 60, 0.01

Values = Mapping[str, float | Floats]


@dataclass
class _Point:
    """−ln(posterior) at ``z``, the parameters in units of their priors."""

    z: Floats
    cost: float
    features: Floats
    root: Floats
    alpha: Floats

    @cached_property
    def precision(self) -> Floats:
        lower = lapack.dpotri(self.root, lower=1)[0]
        return np.ascontiguousarray(lower + lower.T - np.diag(lower.diagonal()))


class Fit:
    """``wild`` holds the variance that is added to each row, which is 0 for a sound one."""

    def __init__(self, hypothesis: Hypothesis, rows: Rows, starts: Iterable[Values], wild: Floats):
        self.hypothesis, self.rows, self.wild = hypothesis, rows, wild.copy()
        self._joined = np.ones(len(wild), bool)  # to the next row, in one curve
        self._joined[rows.start[1:] - 1] = False
        self._base, deviation = hypothesis.priors
        self._signed = np.flatnonzero(hypothesis.signs)
        self._signs = np.array(hypothesis.signs)[self._signed]
        # Each free parameter moves one quantity's entry of the table of parameters, or all of them.
        shared = np.array([name not in _PER_QUANTITY for name in NAMES])
        quantity, column = np.nonzero(
            deviation * (~shared | (np.arange(len(deviation)) == 0)[:, None])
        )
        self._free = [(NAMES[c], int(q)) for c, q in zip(column, quantity, strict=True)]
        self._entries, self._deviation = (quantity, column), deviation[quantity, column]
        moves = (np.arange(len(deviation)) == quantity[:, None]) | shared[column, None]
        directions = moves[..., None] * np.eye(len(NAMES))[column, None] * deviation
        self._directions = directions.reshape(len(column), -1)
        self._at = min((self._evaluate(self._whitened(s)) for s in starts), key=lambda p: p.cost)
        self._hessian: Floats = np.eye(len(column))
        self.handicap = 0.0  # what `sharpen` would take off the evidence, if it is not called

    @property
    def ln_posterior(self) -> float:
        """At the best parameters so far. The evidence is lower."""
        return self.hypothesis.ln_odds - self._at.cost

    @property
    def ln_evidence(self) -> float:
        """With the prior odds, by Laplace's approximation."""
        return self.ln_posterior - float(np.linalg.slogdet(self._hessian)[1]) / 2 - self.handicap

    @property
    def parameters(self) -> Array:
        """A record for each quantity."""
        return np.asarray(self._parameters(self._at.z[None])[0])

    @property
    def values(self) -> dict[str, float | Floats]:
        """The free parameters, each for every quantity."""
        parameters = self.parameters
        return {name: parameters[name] for name, _ in self._free}

    @property
    def features(self) -> Floats:
        return self._at.features

    def estimate(self, name: str) -> tuple[float, float]:
        """The value and the error of a parameter of the first quantity."""
        value = float(self.parameters[name][0])
        if (name, 0) not in self._free:
            return value, 0.0
        index = self._free.index((name, 0))
        error = self._deviation[index] * np.linalg.inv(self._hessian)[index, index] ** 0.5
        return value, error * abs(value) if name == "kappa" and 0 in self._signed else error

    def pulls(self) -> Floats:
        """Each row's distance from what all the others predict, in errors."""
        diagonal = self._at.precision.diagonal()
        return np.asarray(
            self._at.alpha / diagonal / np.sqrt((1 / diagonal - self.wild).clip(1e-30))
        )

    def freedom(self) -> Floats:
        """The share of each row's noise that the fitted functions cannot follow."""
        f = self._at.features
        return np.asarray((f[NOISE] ** 2 + f[WHITE] ** 2) * self._at.precision.diagonal()).clip(
            0, 1
        )

    def parts(self) -> Floats:
        """The fitted part of each row that goes with each feature: F, εG, the noise and so on."""
        at = self._at
        return (
            -likelihood.sensitivities(at.features, self.rows, at.precision, at.alpha)[1]
            * at.features
        )

    def climb(self, rival: float = -np.inf, steps: int = _MOST_STEPS) -> "Fit":
        """Damped Gauss-Newton steps. They end early if ``rival``'s ln(evidence) is out of reach."""
        if not np.isfinite(self._at.cost):
            return self
        damping, secants = 3.0, list[tuple[Floats, Floats]]()
        gradient, self._hessian = self._slopes(self._at)
        for count in range(steps):
            metric = _with_secants(self._hessian, secants[-6:])
            step = -np.linalg.solve(metric + damping * np.eye(len(metric)), gradient)
            step /= max(1.0, np.abs(step).max() / 2)
            hope = gradient @ np.linalg.solve(metric, gradient) / 2
            trial = self._evaluate((self._at.z + step).clip(-_REACH, _REACH))
            gain = self._at.cost - trial.cost
            if gain > 0:
                step, self._at, before = trial.z - self._at.z, trial, gradient
                gradient, self._hessian = self._slopes(trial)
                secants.append((step, gradient - before))
            damping = damping / 4 if gain > 0 else 6 * damping + 1
            settled = hope < _TOLERANCE or damping > 1e7
            if (settled or count % 4 == 3) and self._reconsider_rows():
                damping, secants = min(damping, 3.0), []
                gradient, self._hessian = self._slopes(self._at)
            elif settled or (count > 8 and self.ln_evidence + 5 * hope + 30 < rival):
                break
        return self

    def sharpen(self) -> None:
        """Replace the Gauss-Newton curvature by the true one, which errors and evidence need."""
        curvature, axes = np.linalg.eigh(self._hessian)
        unit = axes / np.sqrt(curvature)
        centre = self._slopes(self._at)[0]
        points = [self._evaluate(self._at.z + 0.05 * axis) for axis in unit.T]
        if all(np.isfinite(point.cost) for point in points):
            change = np.array([self._slopes(point)[0] - centre for point in points]) @ unit / 0.05
            back = axes * np.sqrt(curvature)
            curvature, axes = np.linalg.eigh(back @ (change + change.T) @ back.T / 2)
            # No direction is much less certain than its prior, whatever the local curvature.
            self._hessian = axes * np.abs(curvature).clip(0.7) @ axes.T

    def _ln_wild_odds(self) -> float:
        is_wild = self.wild > 0
        if not is_wild.any():
            return 0.0
        pairs = np.sum(is_wild[:-1] & is_wild[1:] & self._joined[:-1])
        return float(WILD_ROW_ODDS * is_wild.sum() + (WILD_NEIGHBOUR_ODDS - WILD_ROW_ODDS) * pairs)

    def _whitened(self, values: Values) -> Floats:
        table = self._base.copy()
        for name, value in values.items():
            table[:, _COLUMN[name]] = value
        if "kappa" in values:
            kappa = table[:, _COLUMN["kappa"]]
            kappa[self._signed] = np.log((kappa[self._signed] * self._signs).clip(0.03))
        return np.asarray((table - self._base)[self._entries] / self._deviation).clip(
            -_REACH, _REACH
        )

    def _parameters(self, z: Floats) -> Array:
        found = np.asarray(self._base.ravel() + z @ self._directions).view(PARAMETERS)
        if self._signed.size:
            found["kappa"][:, self._signed] = self._signs * np.exp(found["kappa"][:, self._signed])
        return found

    def _evaluate(self, z: Floats) -> _Point:
        found = features(self._parameters(z[None]), self.rows)[0]
        covariance = likelihood.covariance(found, self.rows)
        covariance.flat[:: len(covariance) + 1] += self.wild
        root, failed = lapack.dpotrf(covariance.T, lower=1, overwrite_a=1)
        if failed or not np.isfinite(found).all():
            return _Point(z, np.inf, found, root, found[VALUE])
        alpha = lapack.dpotrs(root, found[VALUE], lower=1)[0]
        cost = (alpha @ found[VALUE] + z @ z) / 2 + np.log(root.diagonal()).sum()
        cost -= found[JACOBIAN].sum() + self._ln_wild_odds()
        return _Point(z, cost if np.isfinite(cost) else np.inf, found, root, alpha)

    def _slopes(self, at: _Point) -> tuple[Floats, Floats]:
        """The gradient, and the Gauss-Newton curvature."""
        moved = self._parameters(at.z + _STEP * np.eye(len(at.z)))
        change = (features(moved, self.rows) - at.features) / _STEP
        cost, residual = likelihood.sensitivities(at.features, self.rows, at.precision, at.alpha)
        # The functions are free to slide along u, so that motion explains no residual.
        jacobian = np.vstack([np.einsum("pfr,fr->pr", change, residual), residual[U]])
        full = jacobian @ at.precision @ jacobian.T
        hessian = full[:-1, :-1] - np.outer(full[-1, :-1], full[-1, :-1]) / (full[-1, -1] + 1e-12)
        return at.z + change.reshape(len(change), -1) @ cost.ravel(), hessian + np.eye(len(at.z))

    def _reconsider_rows(self) -> bool:
        """Call rows wild, or sound again, one at a time while that makes the data more probable.

        A wild row gets the variance that best explains its distance from the others' prediction.
        """
        precision, alpha, changed = self._at.precision.copy(), self._at.alpha.copy(), False
        for _ in range(len(alpha)):
            diagonal = precision.diagonal()
            miss, sound = (alpha / diagonal) ** 2, (1 / diagonal - self.wild).clip(1e-30)
            options = np.array([self.wild, 0 * miss, miss])
            costs = (miss / (sound + options) + np.log(sound + options)) / 2
            is_wild = self.wild > 0
            beside = 1.0 * np.roll(is_wild & self._joined, 1) + np.roll(is_wild, -1) * self._joined
            costs -= (WILD_ROW_ODDS + beside * (WILD_NEIGHBOUR_ODDS - WILD_ROW_ODDS)) * (
                options > 0
            )
            if np.count_nonzero(self.wild) >= MOST_WILD * len(alpha):
                costs[2, self.wild == 0] = np.inf
            choice, row = np.unravel_index(np.argmin(costs - costs[0]), costs.shape)
            if costs[0, row] - costs[choice, row] < 0.1:
                break
            added, column = options[choice, row] - self.wild[row], precision[row].copy()
            factor = added / (1 + added * column[row])
            alpha -= factor * alpha[row] * column
            precision -= factor * np.outer(column, column)
            self.wild[row], changed = options[choice, row], True
        if changed:
            self._at = self._evaluate(self._at.z)
        return changed


def _with_secants(hessian: Floats, secants: list[tuple[Floats, Floats]]) -> Floats:
    """BFGS updates, which supply the curvature that Gauss-Newton leaves out."""
    for step, change in secants:
        pushed = hessian @ step
        if step @ change > 0.05 * (step @ pushed):
            hessian = hessian + change[:, None] * change / (step @ change)
            hessian -= pushed[:, None] * pushed / (step @ pushed)
    return hessian
