"""The energy and the order parameter of interleaved chains."""

import math
from typing import NamedTuple

import numpy as np

from critica import Array
from critica_plugins.spins.kernels.acceptance import look_up, pair_level
from critica_plugins.spins.kernels.compiling import routine
from critica_plugins.spins.kernels.tables import Energies, Grid
from critica_plugins.spins.kernels.vectors import (
    LANES,
    filled,
    lane,
    lane_numbers,
    load,
    where,
    widen,
)


class Records(NamedTuple):
    """Where the draws of a group go."""

    energy: Array  # [chain, draw]
    order: Array  # [chain, draw]
    configurations: Array  # [chain, draw, site]; with no sites if they are not wanted
    directions: Array  # [component, sublattice, state]
    counts: Array  # Room for [sublattice, 4, state].
    latest_energy: Array  # [chain]


@routine
def measure_energy(
    spins: Array, grid: Grid, energies: Energies, levels: Array | None, energy: Array
) -> None:
    """Write each chain's energy per site. Each bond counts in the later of its two rows."""
    rows, degree = grid.neighbours.shape
    last_chain = grid.chains - 1  # A power of two, less one.
    for chain in range(grid.chains):
        energy[chain] = 0.0
    if not energies.exact:
        for row in range(rows):
            start = grid.starts[row]
            for i in range(grid.width):
                state = spins[start + i]
                here = energies.site[state]
                for there in grid.neighbours[row]:
                    if there < start:
                        here += energies.pair[state, spins[there + i]]
                energy[i & last_chain] += here / len(grid.positions)
        return
    total = widen(filled(0))
    for row in range(rows):
        start = grid.starts[row]
        for column in range(0, grid.width, LANES):
            states = load(spins, start + column)
            level = filled(128)  # Keeps the sum positive.
            if len(energies.site_levels):
                level = level + look_up(energies.site_levels, states)
            for k in range(degree):
                if grid.neighbours[row, k] < start:
                    other = load(spins, grid.neighbours[row, k] + column)
                    level = level + pair_level(energies, levels, states, other)
            total = total + widen(where(lane_numbers() < min(grid.width - column, LANES), level, 0))
    for i in range(LANES):
        energy[i & last_chain] += lane(total, i)
    for chain in range(grid.chains):
        mean_level = energy[chain] / len(grid.positions) - 128
        energy[chain] = energies.offset + energies.unit * mean_level


@routine
def _measure_order(spins: Array, grid: Grid, chain: int, directions: Array, counts: Array) -> float:
    """The length of the mean of ``directions[:, sublattice, state]`` over one chain's sites."""
    components, sublattices, q = directions.shape
    for sublattice in range(sublattices):
        for state in range(q):
            for copy in range(4):
                counts[sublattice, copy, state] = 0
    for row in range(len(grid.starts)):
        # Four tallies in turn, so that a run of equal spins does not wait on one of them.
        tally, first = counts[grid.sublattice[row]], grid.starts[row] + chain
        for column in range(np.uint64(grid.width // grid.chains)):
            position = np.uint64(first) + column * np.uint64(grid.chains)
            tally[column & np.uint64(3), spins[position]] += 1
    for sublattice in range(sublattices):
        for state in range(q):
            for copy in range(1, 4):
                counts[sublattice, 0, state] += counts[sublattice, copy, state]
    square = 0.0
    for component in range(components):
        total = 0.0
        for sublattice in range(sublattices):
            for state in range(q):
                total += directions[component, sublattice, state] * counts[sublattice, 0, state]
        square += total * total
    return math.sqrt(square) / len(grid.positions)


@routine
def record(spins: Array, grid: Grid, records: Records, chain: int, draw: int) -> None:
    """Record one chain, whose energy has just been measured."""
    records.energy[chain, draw] = records.latest_energy[chain]
    records.order[chain, draw] = _measure_order(
        spins, grid, chain, records.directions, records.counts
    )
    configuration, own = records.configurations[chain, draw], spins[chain:]
    for site in range(np.uint64(len(configuration))):
        configuration[site] = own[grid.positions[site]]
