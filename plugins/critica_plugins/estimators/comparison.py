"""Finds each hypothesis's best fit to the same rows."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product

import numpy as np
from scipy import ndimage

from critica import Floats
from critica_plugins.estimators.fitting import Fit, Values
from critica_plugins.estimators.hypotheses import Hypothesis
from critica_plugins.estimators.priors import FEWEST_SIZES
from critica_plugins.estimators.rows import Table

_IN_PLAY = 8.0  # A fit whose ln(evidence) trails by more has no say.
_SUSPECT_SIZES = 2  # besides the smallest and the largest
_TRIAL_STEPS = 7
_NOISE = ("ln_scale", "scale_growth", "shared", "ln_steep", "ln_knee")
_POSITION = ("point", "ln_y", "kappa", "background", "centre", "shift", "fast_shift", "stretch")
# A search starts by asking only for a rough collapse, and then for one only near the point.
_LENIENT = {"ln_floor": np.log(0.03)}
_LOCAL = _LENIENT | dict.fromkeys(("ln_below", "ln_above", "ln_regular"), np.log(4.0))


class Comparison:
    """``amplitudes`` lists, for each quantity, the forms that its amplitude may have."""

    def __init__(
        self,
        table: Table,
        amplitudes: list[tuple[str, ...]],
        held: Mapping[str, float],
        start: Mapping[str, float],
    ) -> None:
        self.table, self._start = table, start
        self.fits: list[Fit] = []
        self._places = _places(table)
        self._spikes = np.concatenate([curve.spikes for curve in table.curves]).astype(float)
        for forms in product(*amplitudes):
            self._add_power_law(Hypothesis("power law", forms, table.rows.stated, held))
        for power_law in sorted(self.fits, key=lambda fit: -fit.ln_evidence):
            self._add_rivals(power_law)
        self._retry_power_laws()
        if len(table.sizes) >= FEWEST_SIZES:
            self._add_odd_sizes()
        lead = self.best.ln_evidence
        for fit in self.fits:
            if fit.ln_evidence > lead - _IN_PLAY:
                fit.sharpen()

    @property
    def best(self) -> Fit:
        return _best(self.fits)

    def _climb(self, hypothesis: Hypothesis, groups: Iterable[list[Values]], wild: Floats) -> Fit:
        """The best start of each group goes a few steps, and the leader goes on to the top."""
        return self._finish([Fit(hypothesis, self.table.rows, group, wild) for group in groups])

    def _finish(self, fits: list[Fit]) -> Fit:
        lead = self.best.ln_evidence if self.fits else -np.inf
        if len(fits) > 1:
            fits = [fit.climb(lead, _TRIAL_STEPS) for fit in fits]
        return _best(fits).climb(lead)

    def _scan(self, *common: Values, exponents: Iterable[float] = (0.5, 1, 1.7)) -> list[Values]:
        choices = product(self._places, exponents, common)
        return [{**place, "ln_y": np.log(y), **rest} for place, y, rest in choices]

    def _add_power_law(self, hypothesis: Hypothesis) -> None:
        groups = [self._scan(_LENIENT | {"ln_knee": 0}, _LENIENT | {"ln_knee": -4})]
        groups.append(self._scan(_LOCAL))
        if self._start:
            groups.append(self._scan(_LOCAL | dict(self._start)))
        self.fits.append(self._climb(hypothesis, groups, self._spikes))

    def _add_rivals(self, power_law: Fit) -> None:
        """Those that are nested in the power law start from it; the others also search afresh."""
        base, values, wild = power_law.hypothesis, power_law.values, self.best.wild
        noise = _only(values, _NOISE) | _LENIENT
        d = int(np.clip(np.round(np.exp(power_law.parameters["ln_y"][0])), 1, 4))
        plain = np.array(base.amplitudes) != "background"
        volumes = tuple(np.where(plain, np.round(power_law.parameters["kappa"] / d), 1))
        first = replace(base, kind="first order", dimension=d, volumes=volumes)
        whole = {"ln_y": np.log(d), "kappa": d * np.array(volumes)}
        self.fits.append(
            self._climb(
                first, [[values, values | whole, *self._scan(noise | whole, exponents=[d])]], wild
            )
        )
        for kind in (
            ("rounded", "smooth", "drifting", "slow shift") if plain.all() else ("rounded",)
        ):
            groups = [[values, *self._scan(noise, exponents=[1])]]
            self.fits.append(self._climb(replace(base, kind=kind), groups, wild))
        if not plain.all():
            return
        scan = self._scan(noise, exponents=(0.7, 1.7))
        sides = [replace(base, kind="growing length", side=side) for side in (1, -1)]
        self.fits.append(self._finish([Fit(each, self.table.rows, scan, wild) for each in sides]))
        sides = [replace(each, kind="bkt") for each in sides]
        fits = [
            Fit(each, self.table.rows, self._bkt_starts(each.side, power_law), wild)
            for each in sides
        ]
        self.fits.append(self._finish(fits))

    def _bkt_starts(self, side: int, power_law: Fit) -> list[Values]:
        """A power law that imitates a BKT transition puts its point on the disordered side."""
        point, values = power_law.estimate("point")[0], power_law.values
        shared = _only(values, set(values) - {*_POSITION, "ln_core"}) | _LENIENT | {"ln_y": 0.4}
        return [
            shared | _place(self.table, point - side * reach * part) | {"ln_reach": np.log(reach)}
            for reach in self.table.rows.width * np.array([0.7, 1.3, 2.2, 4])
            for part in (0, 0.25, 0.5, 0.8)
        ]

    def _retry_power_laws(self) -> None:
        """A rival must not win by having found better values for what they share."""
        best = max(self.fits, key=lambda fit: fit.ln_posterior - fit.hypothesis.ln_odds)
        for index, fit in enumerate(self.fits):
            if fit.hypothesis.kind == "power law" and fit is not best:
                starts: list[Values] = [best.values, best.values | _only(fit.values, _POSITION)]
                self.fits[index] = _best([fit, self._climb(fit.hypothesis, [starts], best.wild)])
        best = self.best
        if best.wild.any() or best.hypothesis.kind != "power law":
            # The rows that were called wild may be the very peak.
            index, fit = max(
                enumerate(self.fits),
                key=lambda pair: (pair[1].hypothesis.kind == "power law", pair[1].ln_evidence),
            )
            scan = self._scan(_only(best.values, _NOISE) | {"ln_floor": -5.0, "ln_own": -3.5})
            self.fits[index] = _best([fit, self._climb(fit.hypothesis, [scan], 0 * best.wild)])

    def _add_odd_sizes(self) -> None:
        """The leading fits again, with one size free to go its own way."""
        table, fits, best = self.table, list(self.fits), self.best
        sizes = table.sizes

        def refit(fit: Fit, size: float, starts: list[Values], wild: Floats) -> Fit:
            hypothesis = replace(fit.hypothesis, odd=size, is_odd_smallest=bool(size == sizes[0]))
            return self._climb(hypothesis, [starts], wild)

        misfit = [np.mean(own**2) for own in table.by_curve(best.pulls())[1 : len(sizes) - 1]]
        suspects = [sizes[0], sizes[-1], *sizes[1 + np.argsort(misfit)[-_SUSPECT_SIZES:]]]
        found = [refit(best, size, [best.values], best.wild) for size in suspects]
        # Stuck chains at the largest size can lead every fit astray, so that case starts afresh.
        runs = np.concatenate(
            [(c.size == sizes[-1]) * _off_the_curve(c.value, c.error) for c in table.curves]
        )
        scan = self._scan(_LENIENT | {"ln_odd_noise": -1.0}, exponents=(0.7, 1.5))
        for fit in fits[:2]:
            if fit.hypothesis.kind == "power law":
                again = refit(fit, sizes[-1], scan, runs)
                found = (
                    [*found, again]
                    if fit is not best
                    else [found[0], _best([found[1], again]), *found[2:]]
                )
        odd = _best(found)
        if odd.ln_evidence > best.ln_evidence - 1 and (size := odd.hypothesis.odd):
            done = [
                (fit.hypothesis.kind, fit.hypothesis.amplitudes)
                for fit in found
                if fit.hypothesis.odd == size
            ]
            others = [
                fit for fit in fits if (fit.hypothesis.kind, fit.hypothesis.amplitudes) not in done
            ]
            self.fits += found
            found = [refit(fit, size, [fit.values, odd.values], odd.wild) for fit in others]
        self.fits += found


def _best(fits: list[Fit]) -> Fit:
    return max(fits, key=lambda fit: fit.ln_evidence)


def _only(values: Values, names: Iterable[str]) -> dict[str, float | Floats]:
    return {name: values[name] for name in names if name in values}


def _off_the_curve(value: Floats, error: Floats) -> Floats:
    broad = ndimage.median_filter(value, len(value) // 2 | 1, mode="nearest")
    return np.asarray(np.abs(value - broad) > 5 * error, float)


def _places(table: Table) -> list[dict[str, float | Floats]]:
    """Points all over the range, and closest where the largest size is steep."""
    large = table.curves[len(table.sizes) - 1]
    steep = np.interp(np.linspace(0.03, 0.97, 10), large.news(), table.scaled(large.control))
    return [_place(table, point) for point in (*steep, *np.linspace(-0.1, 1.1, 6))]


def _place(table: Table, point: float) -> dict[str, float | Floats]:
    """A start at this point, with the power of size that the values have there."""
    heights = [
        np.interp(point, control, np.log(np.abs(value) + error))
        for control, value, error in zip(
            *map(table.by_curve, (table.rows.control, table.rows.pilot, table.rows.error)),
            strict=True,
        )
    ]
    kappa = np.polyfit(np.log(table.sizes), np.reshape(heights, (-1, len(table.sizes))).T, 1)[0]
    return {"point": point, "kappa": kappa, "extensive": kappa}
