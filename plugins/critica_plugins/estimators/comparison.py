"""Finds each hypothesis's best fit to the same rows."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product

import numpy as np
from scipy import ndimage

from critica import Floats
from critica_plugins.estimators.fitting import Fit, Values
from critica_plugins.estimators.hypotheses import NAMES, Hypothesis
from critica_plugins.estimators.priors import FEWEST_SIZES
from critica_plugins.estimators.rows import Table

_IN_PLAY = 8.0  # A fit whose ln(evidence) trails by more has little say.
_SUSPECT_SIZES = 2  # besides the smallest and the largest
_FEW_SIZES = 4  # With more, the others outweigh the second largest.
_TRIAL_STEPS = 7
_NOISE = ("ln_scale", "scale_growth", "shared", "ln_steep", "ln_knee")
_POSITION = ("point", "ln_y", "kappa", "background", "centre", "shift", "fast_shift", "stretch")
# A search starts by asking only for a rough collapse, or for one only near the point.
_LENIENT: dict[str, float | Floats] = {"ln_floor": np.log(0.03)}
_LOCAL = _LENIENT | {"ln_below": 1.4, "ln_above": 1.4, "ln_regular": 1.4}


class Comparison:
    """``amplitudes`` lists, for each quantity, the forms that its amplitude may have."""

    def __init__(
        self,
        table: Table,
        amplitudes: list[tuple[str, ...]],
        held: Mapping[str, float],
        start: Mapping[str, float],
    ) -> None:
        self.table, self._places = table, _places(table)
        self._fits: dict[object, Fit] = {}
        spikes = np.concatenate([curve.spikes for curve in table.curves]).astype(float)
        groups = [self._scan(_LENIENT | {"ln_knee": 0}, _LENIENT | {"ln_knee": -4})]
        groups += [self._scan(_LOCAL), *[self._scan(_LOCAL | dict(start))] * bool(start)]
        middle_size = float(np.median(table.sizes))
        for forms in product(*amplitudes):
            plain = Hypothesis("power law", forms, table.rows.stated, middle_size, held)
            self._with_signs(self._climb([plain], groups, spikes))
        for power_law in self._power_laws():
            self._add_rivals(power_law)
        self._retry_power_laws()
        if len(table.sizes) >= FEWEST_SIZES:
            self._add_odd_sizes()
        self._sharpen()

    @property
    def fits(self) -> list[Fit]:
        """The best first."""
        return sorted(self._fits.values(), key=lambda fit: -fit.ln_evidence)

    def _power_laws(self) -> list[Fit]:
        return [fit for fit in self.fits if fit.hypothesis.kind == "power law"]

    def _with_signs(self, fit: Fit) -> None:
        """Once the sign of each free κ is known, a sharper prior replaces the broad one."""
        h = fit.hypothesis
        is_free = (np.array(h.amplitudes) == "power") & (h.priors[1, :, NAMES.index("kappa")] > 0)
        if is_free.any():
            self._fits = {key: other for key, other in self._fits.items() if other is not fit}
            signs = tuple(np.where(fit.parameters["kappa"] < 0, -1, 1) * is_free)
            self._climb([replace(h, signs=signs)], [[fit.values]], fit.wild)

    def _climb(self, variants: list[Hypothesis], groups: list[list[Values]], wild: Floats) -> Fit:
        """Each variant goes a few steps from the best start of each group; the leader goes on."""
        lead = self.fits[0].ln_evidence if self._fits else -np.inf
        fits = [Fit(h, self.table.rows, group, wild) for h, group in product(variants, groups)]
        return self._finish(fits, lead)

    def _finish(self, fits: list[Fit], lead: float) -> Fit:
        if len(fits) > 1:
            fits = [fit.climb(lead, _TRIAL_STEPS) for fit in fits]
        fit = _best(fits).climb(lead)
        key = _key(fit)
        self._fits[key] = _best([fit, self._fits.get(key, fit)])
        return fit

    def _scan(self, *common: Values, exponents: Iterable[float] = (0.5, 1, 1.7)) -> list[Values]:
        choices = product(self._places, exponents, common)
        return [{**place, "ln_y": np.log(y), **rest} for place, y, rest in choices]

    def _add_rivals(self, power_law: Fit) -> None:
        """Each starts from the power law, where it contains that, and from a scan of its own."""
        base, values, wild = power_law.hypothesis, power_law.values, self.fits[0].wild
        noise, fitted = _only(values, _NOISE) | _LENIENT, power_law.parameters
        broad = replace(base, signs=())
        plain = np.array(base.amplitudes) != "background"
        y = np.exp(fitted["ln_y"][0])
        for d in np.unique(np.round([y - 0.2, y + 0.2]).clip(1, 4)).astype(int):
            # Before the phases coexist, every κ falls short of its multiple of the dimension.
            volumes = np.where(plain, np.round(fitted["kappa"] / d + 0.25).clip(0), 1)
            whole = {"ln_y": np.log(d), "kappa": d * volumes}
            starts = [values, values | whole, *self._scan(noise | whole, exponents=[d])]
            first_order = replace(broad, kind="first order", dimension=d, volumes=tuple(volumes))
            self._climb([first_order], [starts], wild)
        starts = [values, *self._scan(noise, exponents=[1])]
        self._climb([replace(base, kind="rounded")], [starts], wild)
        if not plain.all():
            return
        if 0 < fitted["point"][0] < 1 and "point" not in base.held:
            # The flank of a transition beyond the range can be taken for one within it.
            beyond = product((-0.6, -0.2, 1.2, 1.6), (0.0, 0.5), (-0.3, 1.0, 2.0))
            flanks: list[Values] = [
                noise | {"point": point, "ln_y": ln_y, "kappa": kappa}
                for point, ln_y, kappa in beyond
            ]
            self._with_signs(self._climb([broad], [flanks], wild))
        self._climb([replace(broad, kind="smooth")], [starts], wild)
        self._climb([replace(base, kind="drifting")], [starts], wild)
        shifted: list[Values] = [
            {**_LENIENT, "ln_y": fitted["ln_y"], **place, "point": place["point"] - by, "drift": by}
            for place in self._places
            for by in self.table.rows.width * np.array([-2, 2])
        ]
        slow_shift = replace(base, kind="slow shift")
        self._climb([slow_shift], [[values]], wild)
        # A fresh start trails for many steps, so it is not raced against the other.
        self._climb([slow_shift], [shifted], wild)
        self._climb([replace(base, kind="bkt", side=0)], [starts], wild)
        sides = [replace(broad, kind="growing length", side=side) for side in (1, -1)]
        self._climb(sides, [self._scan(noise, exponents=(0.7, 1.7))], wild)
        sides = [replace(base, kind="bkt", side=side) for side in (1, -1)]
        fits = [Fit(h, self.table.rows, self._bkt_starts(h.side, power_law), wild) for h in sides]
        self._finish(fits, self.fits[0].ln_evidence)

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
        for fit in self._power_laws():
            if fit is not best:
                starts: list[Values] = [best.values, best.values | _only(fit.values, _POSITION)]
                self._climb([fit.hypothesis], [starts], best.wild)
        best, power_law = self.fits[0], self._power_laws()[0]
        if best.wild.any() or best is not power_law:
            # The rows that were called wild may be the very peak.
            scan = self._scan(_only(best.values, _NOISE) | {"ln_floor": -5.0, "ln_own": -3.5})
            self._climb([power_law.hypothesis], [scan], 0 * best.wild)
        if best.wild.any():
            # Or they may have led the first search astray.
            self._climb([power_law.hypothesis], [self._scan(_LENIENT | {"ln_knee": -3})], best.wild)

    def _add_odd_sizes(self) -> None:
        """The leading fits again, with one size free to go its own way."""
        table, sizes, fits, power_laws = self.table, self.table.sizes, self.fits, self._power_laws()

        def refit(fit: Fit, size: float, starts: list[Values], wild: Floats) -> Fit:
            hypothesis = replace(fit.hypothesis, odd=size, is_odd_smallest=bool(size == sizes[0]))
            return self._climb([hypothesis], [starts], wild)

        found = []
        for fit in dict.fromkeys([fits[0], power_laws[0]]):
            misfit = [np.mean(own**2) for own in table.by_curve(fit.pulls())[1 : len(sizes) - 1]]
            suspects = [sizes[0], sizes[-1], *sizes[1 + np.argsort(misfit)[-_SUSPECT_SIZES:]]]
            found += [refit(fit, size, [fit.values], fit.wild) for size in suspects]
        # One bad size among the largest can lead every fit astray, so those cases start afresh.
        scan = self._scan(_LENIENT | {"ln_odd_noise": -1.0, "ln_odd": 0.0}, exponents=(0.7, 1.5))
        plain = [fit for fit in power_laws if "background" not in fit.hypothesis.amplitudes]
        for size in sizes[-2:] if len(sizes) <= _FEW_SIZES else sizes[-1:]:
            runs = [(c.size == size) * _off_the_curve(c.value, c.error) for c in table.curves]
            found += [refit(fit, size, scan, np.concatenate(runs)) for fit in plain]
        odd = _best(found)
        if odd.ln_evidence > fits[0].ln_evidence - 1 and (size := odd.hypothesis.odd):
            for fit in fits:
                refit(fit, size, [fit.values, odd.values], odd.wild)
            # Nor must an odd size win by having taken more steps.
            odd = self.fits[0]
            self._climb([replace(odd.hypothesis, odd=None)], [[odd.values]], odd.wild)

    def _sharpen(self) -> None:
        """This lowers every evidence by about as much, so those that trail lose the same."""
        fits = self.fits
        lead = fits[0].ln_evidence
        for fit in fits:
            if fit.ln_evidence > lead - _IN_PLAY:
                fit.sharpen()
            else:
                fit.handicap = lead - fits[0].ln_evidence


def _key(fit: Fit) -> object:
    """Fits that share it are variants, of which only the best is kept."""
    h = fit.hypothesis
    is_beyond = h.kind == "power law" and not 0 < fit.parameters["point"][0] < 1
    return h.kind, h.amplitudes, h.odd, h.side == 0, h.dimension, is_beyond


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
    rows = table.rows
    curves = map(table.by_curve, (rows.control, np.log(np.abs(rows.pilot) + rows.error)))
    heights = [np.interp(point, *curve) for curve in zip(*curves, strict=True)]
    kappa = np.polyfit(np.log(table.sizes), np.reshape(heights, (-1, len(table.sizes))).T, 1)[0]
    return {"point": point, "kappa": kappa, "extensive": kappa}
