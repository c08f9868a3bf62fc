"""Markov chains at one temperature: their state, and the Python face of the kernels."""

import copy
import functools
import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from critica import Array, Floats, SamplingError, check_interrupt
from critica_plugins.spins.algorithms import HEAT_BATH, HYBRID, WOLFF
from critica_plugins.spins.hamiltonian import Hamiltonian
from critica_plugins.spins.kernels.advancing import advance
from critica_plugins.spins.kernels.measuring import Records
from critica_plugins.spins.kernels.random import STATE_WORDS
from critica_plugins.spins.kernels.tables import Grid, Group
from critica_plugins.spins.levels import Levels, round_to_levels
from critica_plugins.spins.packing import allocate, by_row, group_size, pack
from critica_plugins.spins.updates import (
    heat_bath_tables,
    update_for,
    wolff_tables,
)

SLICE_SECONDS = 0.03  # How long a kernel runs before Ctrl-C gets its turn.
_SECONDS_TO_RECORD_A_SITE = 0.6e-9
_SECONDS_PER_RUN = 1e-4


class Series(NamedTuple):
    """Draws, with the last axes (chain, draw), and then the sites of a configuration."""

    energy: Floats
    order: Floats
    configurations: Array


@functools.lru_cache(maxsize=16)
def _levels(hamiltonian: Hamiltonian) -> Levels:
    return round_to_levels(hamiltonian.pair, hamiltonian.site, hamiltonian.lattice.degree)


def least_sweep_cost(hamiltonian: Hamiltonian, size: int, algorithm: str | None) -> float:
    """The nominal seconds of one chain's sweep. A Wolff cluster may be a single site."""
    _, site_cost = update_for(hamiltonian, _levels(hamiltonian), algorithm or HYBRID)
    return site_cost * (1 if algorithm == WOLFF else hamiltonian.lattice.sites(size))


class Chains:
    """Independent chains. Those where ``hot`` is true start at random, the others in order.

    ``age`` counts the sweeps so far, and ``cost`` the work in nominal seconds.
    """

    replicas: tuple[int, ...] = ()  # An axis for the temperatures, under tempering.

    def __init__(
        self,
        hamiltonian: Hamiltonian,
        size: int,
        temperature: float,
        algorithm: str,
        hot: Array,
        rng: np.random.Generator,
    ) -> None:
        self.hamiltonian, self.size, self.temperature = hamiltonian, size, temperature
        self.hot, self.age, self.cost = hot, 0, 0.0
        self.levels = _levels(hamiltonian)
        self.algorithm = algorithm
        self.update, self.site_cost = update_for(hamiltonian, self.levels, algorithm)
        self.thresholds = self.levels.thresholds(temperature, self.update.glauber)
        # A Wolff cluster visits one chain, and would drag the others through the cache.
        self._group = 1 if algorithm == WOLFF else group_size(hamiltonian.lattice, size, len(hot))
        groups = math.ceil(len(hot) / self._group)
        self.streams = rng.integers(2**64, size=(groups, STATE_WORDS), dtype=np.uint64)
        self.spins = allocate(self.grid, np.uint8, groups, *self.replicas)
        for replica in np.ndindex(self.replicas):
            self._start(by_row(self.grid, self.spins[:, *replica]), rng)

    @property
    def grid(self) -> Grid:
        return pack(self.hamiltonian.lattice, self.size, self._group)

    @property
    def sweep_cost(self) -> float:
        """The nominal seconds of one sweep of every site of every chain."""
        chains = len(self.spins) * self._group * math.prod(self.replicas)
        return self.site_cost * chains * len(self.grid.positions)

    def _start(self, rows: Array, rng: np.random.Generator) -> None:
        hamiltonian = self.hamiltonian
        renamings = hamiltonian.random_symmetries(len(self.spins) * self._group, rng)
        pattern = hamiltonian.ground_pattern[self.grid.sublattice]
        cold = renamings[:, pattern].reshape(len(rows), self._group, -1)
        rows[:] = cold.transpose(0, 2, 1)[:, :, None, :]
        for group, chain in zip(*np.divmod(np.flatnonzero(self.hot), self._group), strict=True):
            rows[group, ..., chain] = rng.integers(hamiltonian.q, size=rows.shape[1:3], dtype="u1")
        rows[:, :, 0], rows[:, :, -1] = rows[:, :, -2], rows[:, :, 1]

    def rows(self, chain: int) -> Array:
        """A view [row, column] of one chain's spins, margins included."""
        return by_row(self.grid, self.spins)[chain // self._group, ..., chain % self._group]

    def has_mixed(self) -> bool:
        """False while the chains know that they have not yet seen enough."""
        return True

    def failure(self, fault: str, seconds: float) -> SamplingError:
        return SamplingError(
            f"at size {self.size} and temperature {self.temperature:g}, {fault} after "
            f"{seconds:.2g} CPU seconds; use a smaller size or another --algorithm, or set "
            "--warmup and --sweeps to sample regardless"
        )

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.streams = self.streams.copy()
        twin.spins = allocate(self.grid, np.uint8, *self.spins.shape[:-1])
        twin.spins[:] = self.spins
        return twin

    def branch(self, count: int) -> "Chains":
        """New chains like these, whose spins are for the caller to set through `rows`."""
        rng, cold = np.random.default_rng(self.streams[0]), np.zeros(count, bool)
        return Chains(self.hamiltonian, self.size, self.temperature, self.algorithm, cold, rng)

    def empty_series(self, draws: int, configurations: bool) -> Series:
        axes = (len(self.hot), *self.replicas, draws)
        sites = len(self.grid.positions) if configurations else 0
        return Series(np.empty(axes), np.empty(axes), np.empty((*axes, sites), np.uint8))

    def groups(self, series: Series) -> Iterator[tuple[Group, Records]]:
        """Each group of interleaved chains, with its part of ``series``."""
        grid, directions = self.grid, self.hamiltonian.directions
        scratch, labels = allocate(grid, np.uint8), allocate(grid, np.uint32)
        latest = np.empty((*self.replicas, self._group))
        if self.hamiltonian.is_frustrated_at(self.size):
            directions = np.zeros_like(directions)  # See `frustration`.
        counts = np.empty((directions.shape[1], 4, self.hamiltonian.q), np.uint32)
        for index, (spins, streams) in enumerate(zip(self.spins, self.streams, strict=True)):
            own = slice(index * self._group, (index + 1) * self._group)
            energy, order, configurations = (array[own] for array in series)
            yield (
                Group(spins, streams, scratch, labels),
                Records(energy, order, configurations, directions, counts, latest),
            )

    def run(self, draws: int, spacing: int, configurations: bool = False) -> Series:
        """Make ``draws × spacing`` sweeps, and measure after every ``spacing``."""
        hamiltonian, grid, temperature = self.hamiltonian, self.grid, self.temperature
        scalar_bath = self.algorithm == HEAT_BATH and not self.update.glauber
        tables = (
            grid,
            self.levels.energies,
            self.levels.pair_table,
            self.thresholds,
            self.update,
            wolff_tables(hamiltonian, grid, temperature) if self.algorithm == WOLFF else None,
            heat_bath_tables(hamiltonian, temperature) if scalar_bath else None,
        )
        series = self.empty_series(draws, configurations)
        recording = _SECONDS_TO_RECORD_A_SITE * len(grid.positions)
        # Wolff may visit a single site between two records of them all.
        least_visited = spacing * (1 if self.algorithm == WOLFF else len(grid.positions))
        budget = math.ceil(SLICE_SECONDS / (self.site_cost + recording / max(least_visited, 1)))
        for group, records in self.groups(series):
            sweep = 0
            while sweep < draws * spacing:
                check_interrupt()
                sweep, visited = advance(group, *tables, records, self.age, sweep, spacing, budget)
                self.cost += visited * self.site_cost
        self.age += draws * spacing
        self.cost += _SECONDS_PER_RUN + recording * series.energy.size
        return series
