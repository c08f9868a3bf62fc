"""Multi-histogram reweighting (Ferrenberg and Swendsen), without binning the energy."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from critica.contracts import Array, Floats, Integers
from critica.errors import InputError
from critica.statistics.autocorrelation import by_chain, integrated_time
from critica.statistics.grouping import rows_by_value
from critica.statistics.resampling import independent_blocks

JACKKNIFE_GROUPS = 20
# Two histograms that share this many independent samples fix their free energies to about ±0.4.
LEAST_OVERLAP = 5.0
# Beyond the sampled temperatures, no sample may gain more than exp(this) on another.
LARGEST_TILT = 4.0


def _free_energies(exponents: Floats, histogram: Array, counts: Array, guess: Floats) -> Floats:
    """The f at which Σ histogram × softmax(f + exponents) gives each temperature its count.

    ``exponents[k, E]`` is −βE. These are the multi-histogram equations, as a convex minimum.
    """
    total = counts.sum()
    histogram, counts = histogram / total, counts / total
    logits = exponents + (guess + np.log(counts))[:, None]
    logits -= logsumexp(logits, axis=0)

    def objective(shift: Floats) -> tuple[float, Floats]:
        shifted = logits + shift[:, None]
        value = histogram @ logsumexp(shifted, axis=0) - counts @ shift + shift[0] ** 2 / 2
        gradient = softmax(shifted, axis=0) @ histogram - counts
        gradient[0] += shift[0]  # Only differences matter, so the first is held at its guess.
        return value, gradient

    def hessian(shift: Floats) -> Floats:
        shares = softmax(logits + shift[:, None], axis=0)
        matrix: Floats = np.diag(shares @ histogram) - (shares * histogram) @ shares.T
        matrix[0, 0] += 1
        return matrix

    start, options = np.zeros(counts.size), {"gtol": 1e-9}
    best = minimize(objective, start, jac=True, hess=hessian, method="trust-exact", options=options)
    return np.asarray(guess + best.x)


class _Histograms:
    """The total energies sampled at some temperatures, each sample with a weight of 1/τ."""

    def __init__(self, beta: Floats, rows: Sequence[Integers], energy: Floats, weight: Floats):
        self.beta, self.rows = beta, np.concatenate(rows)
        self.source = np.repeat(np.arange(beta.size), [len(own) for own in rows])
        self.weight = weight[self.rows]
        centred = energy[self.rows] - energy[self.rows].mean()
        self.energies, self.level = np.unique(centred, return_inverse=True)
        self.exponents = -np.outer(beta, self.energies)
        # df/dβ is the mean energy.
        means = np.bincount(self.source, centred) / np.bincount(self.source)
        self.free = np.cumsum([0, *(np.diff(beta) * (means[1:] + means[:-1]) / 2)])
        self.free, self.histogram, self.logits = self.solve(self.weight)

    def solve(self, weight: Floats) -> tuple[Floats, Array, Floats]:
        histogram, counts = np.bincount(self.level, weight), np.bincount(self.source, weight)
        free = _free_energies(self.exponents, histogram, counts, self.free)
        return free, histogram, self.exponents + (free + np.log(counts))[:, None]

    def overlap(self) -> float:
        """The independent samples that could as well have come from either of two temperatures."""
        return float(softmax(self.logits, axis=0).prod(axis=0) @ self.histogram)

    def means(self, beta: Floats, series: Sequence[Array], kept: Array | bool = True) -> Floats:
        """The mean [series, β] of each series, from the ``kept`` samples."""
        weight = self.weight * kept
        _, histogram, logits = self.solve(weight)
        seen = histogram > 0
        sums = np.array([np.bincount(self.level, weight * each[self.rows]) for each in series])
        log_density = np.log(histogram[seen]) - logsumexp(logits[:, seen], axis=0)
        by_energy, energies = sums[:, seen] / histogram[seen], self.energies[seen]
        return np.transpose([by_energy @ softmax(log_density - b * energies) for b in beta])


def reweighted_means(
    temperature: Floats,
    chain: Integers,
    draw: Integers,
    energy: Floats,
    series: Sequence[Array],
    targets: Floats,
) -> tuple[Floats, list[Floats]]:
    """The means [series, target] at other temperatures, from samples with these total energies.

    Also, for each target, jackknife copies [series, copy] of its means. A target is refused
    unless it lies among temperatures whose histograms overlap, or just outside them.
    """
    sampled, rows = rows_by_value(temperature)
    beta, weight = 1 / sampled, np.empty(energy.size)
    for own in rows:
        weight[own] = 1 / integrated_time(by_chain(energy[own], chain[own], draw[own]))
    gaps = [
        k + 1
        for k, pair in enumerate(pairwise(rows))
        if _Histograms(beta[k : k + 2], pair, energy, weight).overlap() < LEAST_OVERLAP
    ]
    segments = np.split(np.arange(sampled.size), gaps)
    spans = [sampled[segment[[0, -1]]] for segment in segments]
    nearest = np.abs(beta[:, None] - 1 / targets).argmin(axis=0)
    home = np.searchsorted(gaps, nearest, side="right")
    for target, k, (low, high) in zip(targets, nearest, (spans[i] for i in home), strict=True):
        tilt = abs(1 / target - beta[k]) * np.ptp(energy[rows[k]])
        if not (low <= target <= high or np.isclose(target, sampled[k]) or 0 < tilt < LARGEST_TILT):
            covered = ", ".join(f"{a:g} to {b:g}" if a < b else f"{a:g}" for a, b in spans)
            raise InputError(
                f"the energy histograms do not overlap at temperature {target:g}; they cover "
                f"{covered}; sample more temperatures near it"
            )

    block = independent_blocks(temperature, chain, draw, energy, *series)
    means = np.empty((len(series), targets.size))
    copies: dict[int, Floats] = {}
    for i in np.unique(home):
        own_rows, chosen = [rows[k] for k in segments[i]], np.flatnonzero(home == i)
        histograms = _Histograms(beta[segments[i]], own_rows, energy, weight)
        ranks = [np.unique(block[own], return_inverse=True)[1] for own in own_rows]
        count = min(JACKKNIFE_GROUPS, *(rank.max() + 1 for rank in ranks))
        if count < 2:
            raise InputError("reweighting needs more than one sample at each temperature")
        group, wanted = np.concatenate(ranks) % count, 1 / targets[chosen]
        means[:, chosen] = histograms.means(wanted, series)
        left_out = np.array([histograms.means(wanted, series, group != g) for g in range(count)])
        copies.update(zip(chosen, left_out.T, strict=True))
    return means, [copies[target] for target in range(targets.size)]
