"""Fits of the scaling form over windows and smallest sizes, and their average."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from critica import Estimate, Floats, check_interrupt
from critica.results.scaling import FitQuality, Trace
from critica_plugins.estimators.ansatz import (
    INVERSE_NU,
    KAPPA,
    PARAMETERS,
    POINT,
    Ansatz,
    Rows,
)
from critica_plugins.estimators.averaging import Fit, first_sizes, over_choices
from critica_plugins.estimators.noise import whiten
from critica_plugins.estimators.rough_collapse import Guess
from critica_plugins.estimators.smoothing import Smooth, Warp

_NAMES = ("critical_point", "inverse_nu", "kappa")
_WINDOWS = (2.0, 1.0, 0.5, 0.25)  # in units of the reach of the steep part
_HIGHEST_FLOOR = 0.1
_LARGE_NU = (0.55, 0.7)  # 1/ν from surely to not at all
_FEWEST_ROWS = 4  # per size, on average, in a window


@dataclass(frozen=True)
class Units:
    """``Rows`` has control = (given − origin)/width, value = (given − level)/height."""

    origin: float
    width: float
    level: float
    height: float
    size: float

    def point(self, scaled: Estimate) -> Estimate:
        value = self.origin + self.width * scaled.value
        return Estimate(value=value, error=self.width * scaled.error)


@dataclass(frozen=True)
class Collapsed:
    """The average, with its leading fit. ``excess`` is the misfit that noise does not explain."""

    point: Estimate
    inverse_nu: Estimate
    kappa: Estimate
    quality: FitQuality
    excess: float
    units: Units
    leading: Ansatz
    parameters: Floats

    @property
    def is_dimensionless(self) -> bool:
        return self.kappa == Estimate(value=0, error=0)

    @property
    def is_poor(self) -> bool:
        return bool(self.excess > 3)

    def traces(self) -> tuple[list[Trace], Trace]:
        """The leading fit's rows with their corrections removed, and its scaling function."""
        units, size = self.units, self.leading.rows.size
        x, function, error, residual = self.leading.collapsed(self.parameters)
        x = x * units.width * units.size ** self.parameters[INVERSE_NU]
        height = units.height / units.size ** self.parameters[KAPPA]
        function, error = function * height + units.level, error * height
        y = function + residual * error
        groups = np.split(np.arange(len(size)), np.flatnonzero(np.diff(size)) + 1)
        points = [
            Trace(size=size[g[0]], x=x[g], y=y[g], error=error[g], residual=residual[g])
            for g in groups
        ]
        order = np.argsort(x)
        return points, Trace(x=x[order], y=function[order])


@dataclass(frozen=True)
class Survey:
    """All rows, and the parameters from which every fit of a part of them starts."""

    smooths: list[Smooth]
    held: Mapping[str, float]
    units: Units
    rows: Rows
    start: Floats

    @classmethod
    def begin(cls, smooths: list[Smooth], held: Mapping[str, float], guess: Guess) -> "Survey":
        """Refine the guess until its windows are centred on the critical point."""
        for _ in range(3):
            survey = cls._about(smooths, held, guess)
            pilot = survey._ansatz(1.0, len(smooths) // 4)
            found = replace(pilot, leeway=0.05).fit(survey.start)
            point = survey.units.origin + survey.units.width * found[POINT]
            if not (0.05 < found[INVERSE_NU] < 5 and abs(found[POINT]) < 20):
                break
            guess = Guess(point, found[INVERSE_NU], found[KAPPA])
            drift = abs(found[POINT]) * np.exp(found[INVERSE_NU] * survey.rows.log_scale[-1])
            if drift < 0.2 and abs(found[INVERSE_NU] - survey.start[INVERSE_NU]) < 0.15:
                break
        return cls._about(smooths, held, guess)

    @classmethod
    def _about(cls, smooths: list[Smooth], held: Mapping[str, float], guess: Guess) -> "Survey":
        sizes = np.array([each.curve.size for each in smooths])
        middle = float(np.exp(np.log(sizes).mean()))
        zoom, amplitude = (sizes / middle) ** guess.inverse_nu, (sizes / middle) ** guess.kappa
        # A range that cuts off the steep part makes it look narrow, hence an upper quantile.
        width = np.quantile([each.warp.width for each in smooths] * zoom, 0.6)
        height = np.median([np.ptp(each.curve.value) for each in smooths] / amplitude)
        level = smooths[-1].curve.value.mean() if held.get("kappa") == 0 else 0.0
        units = Units(guess.critical_point, width, level, height, middle)

        columns = []
        for each, scale, gain in zip(smooths, zoom, amplitude, strict=True):
            curve = each.curve
            control = (curve.control - units.origin) / width
            # Far rows can be very precise, but it is there that the scaling form is least true.
            core = np.median(curve.error[np.argsort(np.abs(control))[:3]])
            # On a plateau the errors are tiny, and would hold a stray fit there.
            steep = np.median(np.interp(each.active, curve.control, curve.error))
            doubt = 0.2 * max(core, 0.7 * steep) * np.minimum(np.abs(control * scale), 2)
            error = np.maximum(np.maximum(curve.error, doubt) / height, 2e-5 * gain)
            size = np.full(len(control), curve.size)
            columns.append([size, control, (curve.value - level) / height, error, curve.link])
        size, control, value, error, link = np.hstack(columns)
        logs = np.log(size / middle)
        rows = Rows(size, logs, logs, logs[0], control, value, error, link)
        start = np.zeros(PARAMETERS)
        start[INVERSE_NU], start[KAPPA] = guess.inverse_nu, guess.kappa
        return cls(smooths, held, units, rows, start)

    def _steep_part(self) -> Floats:
        """The ends and the centre of the steep part, in x."""
        units = self.units
        marks = [
            (each.active[[2, 12, 22]] - units.origin)
            * ((each.curve.size / units.size) ** self.start[INVERSE_NU] / units.width)
            for each in self.smooths
        ]
        return np.asarray(np.median(marks[(len(marks) - 1) // 2 :], axis=0))

    def _ansatz(self, window: float, first: int) -> Ansatz:
        """The rows from size number ``first`` on, in a window that is widened if they are few."""
        low, centre, high = self._steep_part()
        x = self.rows.control * np.exp(self.start[INVERSE_NU] * self.rows.log_scale)
        keep = self.rows.size >= self.smooths[first].curve.size
        distances = np.sort(np.abs(x[keep]))
        fewest = max(_FEWEST_ROWS * min(len(self.smooths) - first, 5), 16)
        reach = max(window * max(-low, high), distances[min(fewest, len(distances)) - 1])
        keep &= np.abs(x) <= reach
        # The margin leaves room for x to move during the fit.
        ends = x[keep].min() - 0.05 * reach, x[keep].max() + 0.05 * reach
        warp = Warp(float(np.clip(centre, *ends)), max(1.0, reach / 8), *ends)
        free = tuple(name not in self.held for name in _NAMES)
        ansatz = Ansatz(
            self.rows.select(keep),
            warp,
            free=(free[POINT], free[INVERSE_NU], free[KAPPA]),
            background="none" if self.held.get("kappa") == 0 else "constant",
            least_correction=self._least_correction(),
        )
        return ansatz.with_enough_terms(self.start)

    def _least_correction(self) -> float:
        """With a large ν, L^(−1/ν) is far from small, and so are the corrections that it brings.

        They then imitate a moved critical point, so evidence alone would take them to be absent.
        """
        inverse_nu = max(self.start[INVERSE_NU], 0.0)
        share = np.interp(inverse_nu, _LARGE_NU, [1, 0])
        return float(min(share * self.smooths[0].curve.size ** -inverse_nu, _HIGHEST_FLOOR))

    def _choices(self) -> Iterator[Ansatz]:
        for first in first_sizes(len(self.smooths), 3):
            counts = set()
            for window in _WINDOWS:
                ansatz = self._ansatz(window, first)
                if len(ansatz.rows.value) not in counts:
                    counts.add(len(ansatz.rows.value))
                    yield ansatz

    def average(self, rescaled: float = 0) -> Collapsed:
        """``rescaled`` is the factor by which the variances of the rows were raised, if any."""
        choices = list(self._choices())
        fits: list[Fit] = []
        optima = []
        for ansatz in choices:
            check_interrupt()
            fit, optimum = ansatz.average(self.start)
            fits.append(fit)
            optima.append(optimum)
        average = over_choices(fits)
        if average.misfit > 2 and not rescaled:
            # With errors far too small, noise would pass for evidence on the corrections.
            rows = replace(self.rows, error=self.rows.error * np.sqrt(average.misfit))
            return replace(self, rows=rows).average(rescaled=average.misfit)
        assert average.quality.window is not None
        units = self.units
        low, high = units.origin + units.width * np.array(average.quality.window)
        leading = choices[average.leading]
        misfit = fits[average.leading].misfit * (rescaled or 1)
        freedom = average.quality.degrees_of_freedom
        stated = {
            "window": (float(low), float(high)),
            "chi_squared": float(misfit * freedom),
            "p_value": float(special.chdtrc(freedom, misfit * freedom)),
        }
        return Collapsed(
            point=units.point(average[POINT]),
            inverse_nu=average[INVERSE_NU],
            kappa=average[KAPPA],
            quality=average.quality.model_copy(update=stated),
            excess=self._excess(misfit, leading, optima[average.leading]),
            units=units,
            leading=leading,
            parameters=optima[average.leading],
        )

    def _excess(self, misfit: float, ansatz: Ansatz, parameters: Floats) -> float:
        """The misfit, less what errors that are too small, or smaller than matters, explain."""
        scatter = [
            whiten((c.value - each(c.control))[:, None], c.error, c.link)
            for each in self.smooths
            for c in [each.curve]
        ]
        noise = max(1.0, float(np.mean(np.concatenate(scatter) ** 2)))
        _, _, error, residual = ansatz.collapsed(parameters)
        visible = float(np.mean((error * residual) ** 2)) / 0.002**2
        return min(misfit / noise, visible)
