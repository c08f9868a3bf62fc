"""Chains that cross the barrier of a first-order transition, and still give canonical draws.

Wang-Landau steps learn the energy histogram between its two peaks. The weights then fill the
valley up to the lower peak, and leave the rest as it is.
"""

import copy
import math
from typing import Self

import numpy as np

from critica import Floats, check_interrupt
from critica_plugins.spins.algorithms import MULTICANONICAL
from critica_plugins.spins.chains import SLICE_SECONDS, Chains, Series
from critica_plugins.spins.kernels.measuring import Records
from critica_plugins.spins.kernels.multicanonical import Walk, Weights, advance_multicanonical
from critica_plugins.spins.kernels.tables import Group
from critica_plugins.spins.packing import allocate

_KNOTS = 32
_CROSSINGS_PER_STAGE = 4
_SETTLED = 1.0  # The change of ln w over a stage, at an average knot, at which learning ends.
_CROSSINGS_TO_TRUST = 24  # Before the chains can be said to know both phases,
_NEGLIGIBLE = 0.01  # unless one has less weight than this.
_LEAD = 8  # The draws by which a chain may run ahead of the others in its group.
_OVERHEAD = 1.15  # Of saving the spins and measuring their energy.


def two_peaked(energies: Floats) -> bool:
    """Pearson's measure, kurtosis − skewness²: 1 for two spikes, 1.8 if flat, 3 for a Gaussian."""
    if np.ptp(energies) <= 1e-10 * np.abs(energies).max():
        return False
    scores = (energies - energies.mean()) / np.ptp(energies)
    scores /= scores.std()
    return bool(np.mean(scores**4) - np.mean(scores**3) ** 2 < 1.5)


class MulticanonicalChains(Chains):
    """Takes over from canonical chains. Its ``age`` and spacing count ticks, not all sweeps.

    Poor weights can keep a chain from ticking, so it is given up after ``patience`` seconds.
    """

    def __init__(self, chains: Chains, weights: Weights, patience: float) -> None:
        vars(self).update(vars(chains))
        self.algorithm, self.weights, self.patience = MULTICANONICAL, weights, patience
        self.site_cost *= _OVERHEAD
        shape = (len(self.spins), self.grid.chains)
        self._sweeps, self._ticks = np.zeros((shape[0], 1), int), np.zeros(shape, int)
        self._last_end, self._crossings = np.full(shape, -1), np.zeros(shape, int)
        self._ahead = self.empty_series(0, configurations=True)
        self._crossings_due = 0

    @classmethod
    def learn(cls, chains: Chains, energies: Floats, patience: float) -> Self | None:
        """Learn weights between the peaks of ``energies``; None if that outlasts ``patience``."""
        middle = (energies.min() + energies.max()) / 2
        low, high = energies[energies <= middle].mean(), energies[energies >= middle].mean()
        # A knot inside a gap between levels is never visited, so its weight would grow into a
        # trap. The widest gap is that of one spin turning against all its neighbours.
        step = chains.hamiltonian.largest_change / len(chains.grid.positions)
        knots = int(min(_KNOTS, (high - low) / step)) if step else 0
        if knots < 3:
            return cls(chains, Weights(np.zeros(2), 0.0, 1.0, 0.0), patience)
        count, logarithm = len(chains.hot), np.zeros(knots)
        stretch = max(16, len(chains.grid.positions) // 32)
        gain = 2 * knots / (count * stretch)
        weights = Weights(logarithm, float(low), float(high - low) / (knots - 1), gain)
        self = cls(chains, weights, patience)
        change = math.inf
        while change > _SETTLED:
            before = logarithm.mean()
            self._crossings[:] = 0
            while self._crossings.sum() < _CROSSINGS_PER_STAGE:
                if self.cost > patience:
                    return None
                for index, (group, records) in enumerate(self.groups(self._ahead)):
                    self._walk(index, group, records, 1, 1, 0, stretch)
            change = before - logarithm.mean()
            self.weights = self.weights._replace(gain=self.weights.gain / 3)
        histogram = -logarithm
        shores = np.maximum.accumulate(histogram), np.maximum.accumulate(histogram[::-1])[::-1]
        self.weights = self.weights._replace(logarithm=np.minimum(*shores) - histogram, gain=0.0)
        shares = np.exp(histogram - histogram.max())
        lower = shares[: self.weights.logarithm.argmax()].sum() / shares.sum()
        self._crossings_due = _CROSSINGS_TO_TRUST if min(lower, 1 - lower) > _NEGLIGIBLE else 0
        self._crossings[:] = 0
        return self

    def has_mixed(self) -> bool:
        return bool(self._crossings.sum() >= self._crossings_due)

    def copy(self) -> Self:
        twin = super().copy()
        for name in ("_sweeps", "_ticks", "_last_end", "_crossings"):
            setattr(twin, name, copy.copy(getattr(self, name)))
        return twin

    def _walk(
        self,
        index: int,
        group: Group,
        records: Records,
        spacing: int,
        goal: int,
        lead: int,
        sweeps: float,
    ) -> None:
        progress = (self._sweeps, self._ticks, self._last_end, self._crossings)
        room = np.empty(self.grid.chains), allocate(self.grid, np.uint8)
        walk = Walk._make([*(array[index] for array in progress), *room])
        cost = self.sweep_cost / len(self.spins)
        tables = (self.grid, self.levels.energies, self.levels.pair_table, self.thresholds)
        ticks, stalled = walk.ticks[: len(records.energy)], 0.0
        while sweeps and (slowest := ticks.min()) < goal:
            check_interrupt()
            if stalled > self.patience:
                raise self.failure("the multicanonical weights trapped a chain", self.patience)
            budget = int(min(sweeps, math.ceil(SLICE_SECONDS / cost)))
            done = advance_multicanonical(
                group,
                *tables,
                self.update,
                records,
                self.weights,
                walk,
                spacing,
                goal,
                lead,
                budget,
            )
            sweeps -= done
            self.cost += done * cost
            stalled = 0.0 if ticks.min() > slowest else stalled + done * cost

    def run(self, draws: int, spacing: int, configurations: bool = False) -> Series:
        # Draws made ahead are kept, so that a run in blocks equals an unbroken one. A pilot
        # stops each chain on a tick instead: between ticks a chain is not canonical.
        lead = _LEAD if configurations else 0
        series = self.empty_series(draws + lead, configurations)
        if configurations:
            for array, ahead in zip(series, self._ahead, strict=True):
                array[:, : ahead.shape[1]] = ahead
        for index, (group, records) in enumerate(self.groups(series)):
            self._walk(index, group, records, spacing, draws * spacing, lead * spacing, math.inf)
        self._ticks -= draws * spacing
        self.age += draws * spacing
        if configurations:
            self._ahead = Series(*(array[:, draws:].copy() for array in series))
        return Series(*(array[:, :draws] for array in series))
