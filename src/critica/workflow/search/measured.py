"""The order parameter's samples at one size, and the statistics that are read from them."""

from functools import cached_property

import numpy as np
from scipy import ndimage

from critica.contracts import Array, Curves, Floats, Integers
from critica.results import Estimate, SizeEstimate
from critica.statistics.autocorrelation import by_chain, integrated_time
from critica.statistics.grouping import rows_by_value
from critica.statistics.pooling import pooled_controls
from critica.statistics.resampling import Resampler, Statistic
from critica.statistics.rounding import pearson_shape, steepest

_FEWEST_POINTS = 9
_WELL_SAMPLED_POINTS = 6
_SAMPLES_FOR_A_SPREAD = 24
_NOISE_OF_THE_WEIGHTS = 0.004  # Imperfect weights alone can make m vary by this much.
_LEAST_OF_A_PEAK = 0.15
SHORT_CHAIN = 20  # autocorrelation times; below that, τ itself cannot be measured
_CORRELATED = 5  # draws; a few independent samples can seem to have a τ below this
# Critical values of Q: up to 0.982, at a BKT transition, and down to 0.19 of the way from its
# Gaussian value to 1, in mean-field theory.
_ORDERED, _LEAST_CRITICAL = 0.99, 0.15
_FEWEST_FOR_A_SHAPE = 40
_REPLICAS = 200
_ROUNDING_REPLICAS = 40


class Measured:
    """``values`` holds |m| for each sample, or m itself if it has one sign.

    ``components`` counts those of an m that breaks a symmetry, and is 0 for one of one sign.
    The attribute ``control`` holds the distinct control values.
    """

    def __init__(
        self,
        size: int,
        sites: int,
        control: Floats,
        chain: Integers,
        draw: Integers,
        values: Floats,
        *,
        components: int,
        seed: int,
    ) -> None:
        self.size, self.sites = size, sites
        self.components, self._seed = components, seed + size
        control = pooled_controls(control, values)
        self._samples, self._values = (control, chain, draw), values
        self._moments = Resampler(control, chain, draw, values, values**2, values**4)
        self.control, self.count = self._moments.control, self._moments.count
        self._curves: dict[str, Curves] = {}

    @property
    def breaks_symmetry(self) -> bool:
        return self.components > 0

    @property
    def gaussian_ratio(self) -> float:
        """Q in the disordered phase."""
        return self.components / (self.components + 2)

    def mean(self) -> Curves:
        return self._curve("⟨|m|⟩", lambda m, m2, m4: m)

    def susceptibility(self) -> Curves:
        """N var|m|, which diverges at a transition and nowhere else."""
        unbiased = self.sites * self.count / (self.count - 1).clip(1)
        return self._curve("N var |m|", lambda m, m2, m4: m2 - m**2, unbiased)

    def cumulant_ratio(self) -> Curves:
        """Binder's ratio, inverted so that it stays bounded at a first-order transition."""
        return self._curve("Q = ⟨m²⟩²/⟨m⁴⟩", lambda m, m2, m4: m2**2 / m4.clip(1e-300))

    def spread(self) -> Curves:
        """ln(1/Q − 1), which also shows how fast m stops fluctuating on the ordered side."""
        return self._curve(
            "ln(⟨m⁴⟩/⟨m²⟩² − 1)",
            lambda m, m2, m4: np.log(
                (m4 / (m2**2).clip(1e-300)).clip(1) - 1 + _NOISE_OF_THE_WEIGHTS
            ),
        )

    @cached_property
    def informative(self) -> Array:
        """The well-sampled control values, and those beyond, where nothing better is known."""
        good = _well_sampled(self.count)
        between = np.maximum.accumulate(good) & np.maximum.accumulate(good[::-1])[::-1]
        return np.asarray(good | ~between)

    @cached_property
    def rounding(self) -> SizeEstimate | None:
        """The pseudo-critical point and the width; None if m hardly changes."""
        (mean, mean_copies), (square, square_copies) = (
            self._moments.bootstrap(statistic, _ROUNDING_REPLICAS, self._seed)
            for statistic in (lambda m, m2, m4: m, lambda m, m2, m4: m2)
        )
        best = self._steepest(mean, square)
        copies = [found for found in map(self._steepest, mean_copies, square_copies) if found]
        if best is None or len(copies) < _ROUNDING_REPLICAS / 2:
            return None
        point, width = (
            Estimate(value=value, error=error)
            for value, error in zip(best, np.std(copies, axis=0), strict=True)
        )
        # Between two sampled values the curve is unknown.
        point.error = float(np.hypot(point.error, self.unresolved(*best) / np.sqrt(12)))
        return SizeEstimate(size=self.size, pseudo_critical_point=point, width=width)

    @property
    def peak(self) -> tuple[float, float]:
        """The values of `rounding`; for a curve that hardly changes, those of its whole range."""
        if self.rounding is None or self.rounding.width is None:
            return float(self.control[[0, -1]].mean()), float(np.ptp(self.control) / 2)
        return self.rounding.pseudo_critical_point.value, self.rounding.width.value

    @cached_property
    def chain_lengths(self) -> Floats:
        """The autocorrelation times of |m| that each control value's chains hold in all.

        It is infinite where the samples are independent, however few.
        """
        _, chain, draw = self._samples
        groups = rows_by_value(self._samples[0])[1]
        times = np.array(
            [integrated_time(by_chain(self._values[g], chain[g], draw[g])) for g in groups]
        )
        return np.where(times > _CORRELATED, self.count / times, np.inf)

    @property
    def shows_a_broken_symmetry(self) -> bool:
        """Whether, at some control value, m is clearly further from Gaussian than from ordered."""
        if not self.breaks_symmetry:
            return False
        ratio, gaussian = self.cumulant_ratio(), self.gaussian_ratio
        return bool(np.nanmax(ratio.value - 2 * ratio.error, initial=0) > (1 + gaussian) / 2)

    def critical_stretch(self) -> tuple[float, float] | None:
        """The control values that could be critical, or None if one phase fills the range.

        At a critical point Q lies well between its Gaussian value and 1, and the variance is
        a fair part of its peak.
        """
        curve = self.cumulant_ratio() if self.breaks_symmetry else self.susceptibility()
        # Where phases coexist Q dips far below its Gaussian value, which is no deeper disorder.
        value = np.nan_to_num(curve.value).clip(self.gaussian_ratio)
        # Each value is judged with its neighbours, so that noise alone makes none look critical.
        value = ndimage.convolve1d(value, [0.25, 0.5, 0.25], mode="nearest")
        if self.breaks_symmetry:
            least = self.gaussian_ratio + _LEAST_CRITICAL * (1 - self.gaussian_ratio)
            most = _ORDERED
        else:
            least, most = _LEAST_OF_A_PEAK * value.max(), np.inf
        phase = 1 * (value > most) - (value < least)
        changes = np.flatnonzero((phase[1:] != phase[:-1]) | (phase[1:] == 0))
        if not changes.size:
            return None
        edges = np.concatenate([[-np.inf], self.control[1:-1], [np.inf]])
        return float(edges[changes[0]]), float(edges[changes[-1] + 1])

    def may_be_frozen(self, point: Estimate) -> bool:
        """Whether the chains on either side of the point are too short to be in equilibrium."""
        low, high = np.searchsorted(self.control, point.value + point.error * np.array([-1, 1]))
        return bool((self.chain_lengths[max(low - 1, 0) : high + 1] < SHORT_CHAIN).any())

    def spacing(self, control: float) -> float:
        """The gap between the sampled values on either side of ``control``."""
        above = np.searchsorted(self.control, control).clip(1, self.control.size - 1)
        return float(self.control[above] - self.control[above - 1])

    def unresolved(self, point: float, width: float) -> float:
        return max(0.0, self.spacing(point) - 2 * width)

    def near(self, point: float, reach: float) -> Integers:
        """Indices of the well-sampled values within ``reach`` of a point, or the nearest few."""
        distance = np.abs(self.control - point)
        fewest = np.sort(distance)[:_FEWEST_POINTS][-1]
        inside = np.flatnonzero(distance <= max(reach, fewest))
        return inside[_well_sampled(self.count[inside])]

    def values_at(self, index: int) -> Floats:
        return self._values[np.flatnonzero(self._samples[0] == self.control[index])]

    def two_peakedness(self) -> tuple[float, float] | None:
        """The lowest kurtosis − skewness² of |m| near the transition, and its error."""
        point, width = self.peak
        near = self.near(point, 1.5 * width)
        near = near[self.count[near] >= _FEWEST_FOR_A_SHAPE]
        rows = np.isin(self._samples[0], self.control[near])
        if not rows.any():
            return None
        values = self._values[rows] - self._values[rows].mean()
        control, chain, draw = self._samples
        powers = (values**k for k in range(1, 5))
        moments = Resampler(control[rows], chain[rows], draw[rows], *powers)
        with np.errstate(all="ignore"):
            shape, error = moments.jackknife(pearson_shape)
        if not (known := np.isfinite(shape + error)).any():
            return None
        # Of many close values one is low by chance, so half a width of them must agree.
        together = 1 + 2 * (np.count_nonzero(np.abs(self.control - point) < width) // 8)
        shape, error = (ndimage.median_filter(x[known], together) for x in (shape, error))
        lowest = np.argmin(shape + error)
        return float(shape[lowest]), float(error[lowest]) + 1e-6

    def _curve(self, name: str, statistic: Statistic, factor: Floats | float = 1.0) -> Curves:
        """The jackknife gives errors that no seed can move; the replicas give correlations."""
        if name not in self._curves:
            value, error = self._moments.jackknife(statistic)
            # A short chain misses its slowest changes, and one that is stuck hides its own τ.
            missed = SHORT_CHAIN / ndimage.minimum_filter1d(self.chain_lengths, 3)
            self._curves[name] = Curves(
                size=np.full(value.size, float(self.size)),
                control=self.control,
                value=factor * value,
                error=factor * error * np.sqrt(1 + missed),
                replicas=factor * self._moments.bootstrap(statistic, _REPLICAS, self._seed)[1],
                name=name,
            )
        return self._curves[name]

    def _steepest(self, mean: Floats, square: Floats) -> tuple[float, float] | None:
        known = np.isfinite(mean) & self.informative
        mean, variance = mean[known], (square - mean**2)[known].clip(0)
        if mean.size < 2 or not variance.any():
            return None
        neighbours = 1 + 2 * int(_SAMPLES_FOR_A_SPREAD / 2 / np.median(self.count))
        spread = np.sqrt(ndimage.uniform_filter1d(variance, neighbours).clip(0))
        # The floor keeps a frozen phase, whose tiny spread is mostly noise, from looking steep.
        floor = 0.2 * mean if self.breaks_symmetry else 0.1 * spread.max()
        return steepest(self.control[known], mean, np.maximum(spread, floor) + 1e-12)


def _well_sampled(counts: Integers) -> Array:
    """Values with far fewer samples than others add little, and have the least reliable errors."""
    return np.asarray(counts >= np.sort(counts)[-_WELL_SAMPLED_POINTS:][0] / 4)
