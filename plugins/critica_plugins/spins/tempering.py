"""Chains that hold a replica at each of several temperatures."""

import math
from collections.abc import Sequence

import numpy as np

from critica import Array, check_interrupt
from critica_plugins.spins.algorithms import TEMPERING
from critica_plugins.spins.chains import SLICE_SECONDS, Chains, Series
from critica_plugins.spins.hamiltonian import Hamiltonian
from critica_plugins.spins.kernels.tables import Thresholds
from critica_plugins.spins.kernels.tempering import advance_tempering


class TemperedChains(Chains):
    """Its series have the axes (chain, temperature, draw)."""

    def __init__(
        self,
        hamiltonian: Hamiltonian,
        size: int,
        temperatures: Sequence[float],
        hot: Array,
        rng: np.random.Generator,
    ) -> None:
        self.replicas = (len(temperatures),)
        super().__init__(hamiltonian, size, min(temperatures), TEMPERING, hot, rng)
        self._rungs = np.argsort(temperatures)
        betas, slacks, *tables = zip(*map(self.levels.thresholds, temperatures), strict=True)
        self.thresholds = Thresholds._make([np.array(betas), slacks[0], *map(np.array, tables)])

    def run(self, draws: int, spacing: int, configurations: bool = False) -> Series:
        series, sweeps = self.empty_series(draws, configurations), draws * spacing
        stride = math.ceil(SLICE_SECONDS * len(self.spins) / self.sweep_cost)
        tables = (self.grid, self.levels.energies, self.levels.pair_table, self.thresholds)
        for ladder, records in self.groups(series):
            for first in range(0, sweeps, stride):
                check_interrupt()
                span = first, min(first + stride, sweeps)
                advance_tempering(
                    ladder, *tables, self.update, records, self._rungs, self.age, *span, spacing
                )
        self.age += sweeps
        self.cost += sweeps * self.sweep_cost
        return series
