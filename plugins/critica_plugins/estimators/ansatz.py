"""The scaling form with its corrections, fitted to one choice of rows.

    value = L^κ · exp(gain·ε + tilt·t) · [F(x) + ε G(x)] + background
    x     = t (1 + bend·t) · L^(1/ν) · exp(stretch·ε) + shift·ε

Here t is the distance from the critical point and ε = L^(−Δ/ν). F and G are Chebyshev series,
solved for at each step of the fit (variable projection). Every correction has a normal prior of
natural size, so that one which the data cannot see still widens the errors.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np
from numpy.polynomial import chebyshev
from scipy import linalg, optimize

from critica import Array, Floats
from critica_plugins.estimators.averaging import (
    CORRECTION_EXPONENTS,
    CORRECTION_ODDS,
    CORRECTION_SIZES,
    SHIFT_PER_WIDTH,
    Fit,
    Posteriors,
    join,
    over_forms,
    solve,
)
from critica_plugins.estimators.noise import whiten
from critica_plugins.estimators.smoothing import DECAYS, Warp

POINT, INVERSE_NU, KAPPA, SHIFT, STRETCH, GAIN, BEND, TILT, DELTA = range(9)
PARAMETERS = 9
_CORRECTION_TERMS = 6
_RELATIVE_SIZES = np.array([SHIFT_PER_WIDTH, 1.0, 1.0])
_SHAPE_SIZES = np.array([0.0003, 0.002, 0.01, 0.05, 0.25])
_LEAST_SHIFT = 0.08  # real curves always drift, even where all else is free of corrections
_TIGHT = 0.03
_MOST_TERMS = 24


@dataclass(frozen=True)
class Rows:
    """Rows in units in which the middle size is 1, and its transition is 1 wide and 1 high.

    ``log_scale`` is the logarithm of the length that sharpens the curves: the size for a power
    law. ``log_smallest`` is its value at the smallest size of the whole table.
    """

    size: Floats
    log_size: Floats
    log_scale: Floats
    log_smallest: float
    control: Floats
    value: Floats
    error: Floats
    link: Floats

    def select(self, keep: Array) -> "Rows":
        link = self.link * np.roll(keep, 1)
        columns = ("size", "log_size", "log_scale", "control", "value", "error")
        return replace(self, link=link[keep], **{c: getattr(self, c)[keep] for c in columns})


@lru_cache
def _differentiation(terms: int) -> Floats:
    return np.vstack([chebyshev.chebder(np.eye(terms)), np.zeros(terms)])


@dataclass(frozen=True)
class Ansatz:
    """``free`` marks which of the critical point, 1/ν and κ are fitted.

    ``background`` is what is added to the scaling part: nothing, a constant, or a multiple of ln L.
    """

    rows: Rows
    warp: Warp
    free: tuple[bool, bool, bool]
    background: Literal["none", "constant", "logarithm"] = "none"
    leeway: float = 0.15  # the size of correction that `fit` allows for
    least_correction: float = 0.0  # below which no size of correction is plausible
    term_sizes: tuple[float, ...] = ()  # the prior widths of the coefficients of F

    @property
    def terms(self) -> int:
        return len(self.term_sizes)

    @cached_property
    def _fitted(self) -> Array:
        # A dimensionless quantity has no amplitude for the control to tilt.
        return np.array([*self.free, True, True, True, True, self.background != "none", True])

    @cached_property
    def _prior(self) -> Floats:
        """Widths for the parameters, then for the coefficients of F, G and the background."""
        analytic = 0.4 / max(np.ptp(self.rows.control) / 2, np.exp(-self.rows.log_smallest))
        height = np.abs(self.rows.value[self.rows.size == self.rows.size[0]]).max() + 0.01
        return np.concatenate(
            [
                [10, 2, 2, *(self.leeway * _RELATIVE_SIZES), analytic, analytic, 0.25],
                self.term_sizes,
                0.1 * 0.7 ** np.arange(_CORRECTION_TERMS),
                [{"none": 1e-9, "constant": 0.1 * height, "logarithm": 1}[self.background]],
            ]
        )

    def _expand(self, parameters: Floats) -> "_Expansion":
        return _Expansion(self, parameters)

    def fit(self, start: Floats, delta: float = 1.0) -> Floats:
        """The most probable parameters, with Δ near ``delta``."""
        fitted, prior = self._fitted, self._prior[:PARAMETERS]
        centre = np.concatenate([start[:SHIFT], np.zeros(DELTA - SHIFT), [np.log(delta)]])
        first = np.concatenate([start[:DELTA], [np.log(delta)]])

        @lru_cache(maxsize=1)
        def expand(values: tuple[float, ...]) -> _Expansion:
            parameters = first.copy()
            parameters[fitted] = values
            return self._expand(parameters)

        def residuals(values: Floats) -> Floats:
            pull = (values - centre[fitted]) / prior[fitted]
            return np.concatenate([expand(tuple(values)).penalised_residual, pull])

        def jacobian(values: Floats) -> Floats:
            projected = expand(tuple(values)).projected_jacobian()[:, fitted]
            return np.vstack([projected, np.diag(1 / prior[fitted])])

        best = optimize.least_squares(
            residuals, first[fitted], jacobian, method="lm", ftol=2e-4, x_scale="jac", max_nfev=30
        )
        return expand(tuple(best.x)).parameters

    def with_enough_terms(self, parameters: Floats) -> "Ansatz":
        """Give F the smoothness that has most evidence, and the terms which that lets matter."""
        most = int(np.clip(len(self.rows.value) // 2, 4, _MOST_TERMS))
        full = replace(self, term_sizes=(1.0,) * most)
        here = full._expand(parameters)
        height = np.ptp(self.rows.value / here.amplitude) / 2 + 0.01
        sizes = height * DECAYS[:, None] ** (np.arange(most) - 1.0)
        sizes[:, 0] = 100
        # A short series gives the derivatives, which only have to absorb a poor start.
        short = replace(self, term_sizes=tuple(sizes[2, :7]))._expand(parameters)
        prior = np.tile(full._prior, (len(DECAYS), 1))
        prior[:, PARAMETERS : PARAMETERS + most] = sizes
        design = np.hstack([short.jacobian() * self._fitted, here.design])
        forms = solve(design, here.target, prior)
        noise = np.sqrt(max(1.0, np.min(forms.chi_squared / np.maximum(forms.freedom, 1))))
        forms = solve(design / noise, here.target / noise, prior)
        best = sizes[np.argmax(forms.log_evidence)]
        matters = best * np.linalg.norm(here.design[:, :most], axis=0) > 0.3 * noise
        return replace(self, term_sizes=tuple(best[: max(matters.sum(), 3)]))

    def average(self, start: Floats) -> tuple[Fit, Floats]:
        """The critical point, 1/ν and κ over all correction forms, and the best parameters."""
        # Each assumed size of the corrections is linearised about a fit that allows about as much.
        tight = replace(self, leeway=_TIGHT).fit(start)
        optima, forms = [], []
        for delta in CORRECTION_EXPONENTS:
            near = np.append(tight[:DELTA], np.log(delta))
            for optimum, small in ((near, True), (self.fit(tight, delta), False)):
                optima.append(optimum)
                forms.append(
                    self._linearised(optimum, delta, (CORRECTION_SIZES <= _TIGHT) == small)
                )
        # Very precise rows favour one Δ through details that the form does not get right, so no
        # Δ that fits is let fall far behind.
        evidence = np.array([f.log_evidence.max() for f in forms]).reshape(-1, 2).max(axis=1)
        fitting = np.array([np.any(f.chi_squared < f.freedom) for f in forms]).reshape(-1, 2)
        lifts = (evidence.max() - 2 - evidence).clip(0) * fitting.any(axis=1)
        forms = [
            replace(form, log_evidence=form.log_evidence + lift)
            for form, lift in zip(forms, lifts.repeat(2), strict=True)
        ]
        best = optima[int(np.argmax([form.log_evidence.max() for form in forms]))]
        window = float(self.rows.control.min()), float(self.rows.control.max())
        return over_forms(join(forms), float(self.rows.size[0]), window), best

    def _linearised(self, optimum: Floats, delta: float, sizes: Array) -> Posteriors:
        """The posteriors for some assumed ``sizes`` of the corrections, to first order."""
        here = self._expand(optimum)
        jacobian = here.jacobian() * self._fitted
        centre = np.concatenate([optimum[:SHIFT], np.zeros(DELTA - SHIFT), [np.log(delta)]])
        prior = np.tile(self._prior, (sizes.sum(), len(_SHAPE_SIZES), 1))
        assumed = np.maximum(CORRECTION_SIZES[sizes], self.least_correction)
        prior[..., SHIFT:BEND] = assumed[:, None, None] * _RELATIVE_SIZES
        prior[..., SHIFT] = np.hypot(prior[..., SHIFT], _LEAST_SHIFT)
        prior[..., -1 - _CORRECTION_TERMS : -1] *= (
            np.maximum(_SHAPE_SIZES, self.least_correction)[:, None] / 0.1
        )
        design = np.hstack([jacobian, here.design])
        target = here.target + jacobian @ (optimum - centre)
        forms = solve(design, target, prior.reshape(-1, len(self._prior)))
        return replace(
            forms,
            mean=forms.mean[:, :SHIFT] + centre[:SHIFT],
            variance=forms.variance[:, :SHIFT] * self.free,
            log_evidence=forms.log_evidence
            + np.log(CORRECTION_ODDS[sizes]).repeat(len(_SHAPE_SIZES)),
        )

    def collapsed(self, parameters: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """For each row: x, F(x), the error on that scale, and the residual in error bars."""
        here = self._expand(parameters)
        function = here.basis[:, : self.terms] @ here.coefficients[: self.terms]
        residual = (self.rows.value - here.columns @ here.coefficients) / self.rows.error
        return here.x, function, self.rows.error / here.amplitude, residual


class _Expansion:
    """The ansatz at one value of its parameters, with the best coefficients for them."""

    def __init__(self, ansatz: Ansatz, parameters: Floats) -> None:
        self.ansatz, self.parameters, rows = ansatz, parameters, ansatz.rows
        # Trial steps of the fit can be wild; beyond these limits they only need to be bad.
        _, inverse_nu, kappa, shift, stretch, gain, bend, tilt, log_delta = parameters.clip(-8, 8)
        self.distance = t = rows.control - parameters[POINT]
        self.depth = np.exp(min(log_delta, 2)) * (rows.log_scale - rows.log_smallest)
        self.rate = max(inverse_nu, 0.2)
        self.decay = np.exp(-self.rate * self.depth)
        self.epsilon = self.decay - self.decay[-1]  # F absorbs a constant, and fits better for it
        self.zoom = np.exp(inverse_nu * rows.log_scale + stretch * self.epsilon)
        self.stretched = t * (1 + bend * t) * self.zoom
        self.x = self.stretched + shift * self.epsilon
        self.amplitude = np.exp(
            kappa * rows.log_size + gain * self.epsilon + (tilt * t).clip(-5, 5)
        )
        mapped, self.gain = ansatz.warp(self.x)
        self.basis = chebyshev.chebvander(mapped, max(ansatz.terms, _CORRECTION_TERMS) - 1)
        scaled = self.basis * self.amplitude[:, None]
        self.columns = np.column_stack(
            [
                scaled[:, : ansatz.terms],
                scaled[:, :_CORRECTION_TERMS] * self.epsilon[:, None],
                rows.log_size if ansatz.background == "logarithm" else np.ones(len(t)),
            ]
        )
        self.design = whiten(self.columns, rows.error, rows.link)
        self.target = whiten(rows.value[:, None], rows.error, rows.link)[:, 0]
        self.penalised = np.vstack([self.design, np.diag(1 / ansatz._prior[PARAMETERS:])])
        self.span, triangle = linalg.qr(self.penalised, mode="economic", check_finite=False)
        projected = self.target @ self.span[: len(t)]
        self.coefficients = linalg.solve_triangular(triangle, projected, check_finite=False)
        self.penalised_residual = self.span @ projected
        self.penalised_residual[: len(t)] -= self.target

    def jacobian(self) -> Floats:
        """The whitened derivatives of the values by the parameters, at fixed coefficients."""
        rows, terms, t = self.ansatz.rows, self.ansatz.terms, self.distance
        shift, stretch, gain, bend, tilt = self.parameters[SHIFT:DELTA]
        series = np.zeros((self.basis.shape[1], 2))
        series[:terms, 0] = self.coefficients[:terms]
        series[:_CORRECTION_TERMS, 1] = self.coefficients[terms:-1]
        f, g = self.amplitude * (self.basis @ series).T
        df, dg = self.amplitude * (self.basis @ (_differentiation(len(series)) @ series)).T
        value, slope = f + self.epsilon * g, (df + self.epsilon * dg) * self.gain
        by_epsilon = slope * (stretch * self.stretched + shift) + gain * value + g
        fall = self.depth * self.decay
        by_rate = by_epsilon * (fall[-1] - fall)
        columns = [
            -slope * (1 + 2 * bend * t) * self.zoom - tilt * value,
            slope * self.stretched * rows.log_scale + by_rate * (self.rate > 0.2),
            value * rows.log_size,
            slope * self.epsilon,
            slope * self.stretched * self.epsilon,
            value * self.epsilon,
            slope * t * t * self.zoom,
            value * t,
            by_rate * self.rate,
        ]
        return whiten(np.array(columns).T, rows.error, rows.link)

    def projected_jacobian(self) -> Floats:
        """Kaufman's approximation: what the coefficients cannot absorb."""
        jacobian = self.jacobian()
        projected: Floats = -self.span @ (self.span[: len(jacobian)].T @ jacobian)
        projected[: len(jacobian)] += jacobian
        return projected
