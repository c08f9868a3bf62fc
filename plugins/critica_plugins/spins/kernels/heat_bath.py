"""Heat-bath sweeps: each spin is drawn afresh from its distribution given its neighbours.

Two states have a faster way, in `metropolis`.
"""

import math
from typing import NamedTuple

import numpy as np

from critica import Array
from critica_plugins.spins.kernels.acceptance import wrap_row
from critica_plugins.spins.kernels.compiling import routine
from critica_plugins.spins.kernels.random import uniform
from critica_plugins.spins.kernels.tables import Energies, Grid, Group


class HeatBath(NamedTuple):
    pair: Array  # Boltzmann factors, the largest being 1.
    site: Array
    weights: Array  # Room for q numbers.


@routine
def _weigh_exactly(
    spins: Array, neighbours: Array, i: int, energies: Energies, beta: float, weights: Array
) -> float:
    """For a frustrated spin so cold that the product of its Boltzmann factors underflows."""
    lowest, total = math.inf, 0.0
    for state in range(len(weights)):
        weights[state] = energies.site[state]
        for there in neighbours:
            weights[state] += energies.pair[spins[there + i], state]
        lowest = min(lowest, weights[state])
    for state in range(len(weights)):
        total += math.exp(-beta * (weights[state] - lowest))
        weights[state] = total
    return total


@routine
def heat_bath_sweep(
    group: Group, grid: Grid, energies: Energies, bath: HeatBath, beta: float
) -> None:
    spins, weights = group.spins, bath.weights
    q = np.uint64(len(weights))
    for row in grid.sweep_order:
        start, neighbours = grid.starts[row], grid.neighbours[row]
        for i in range(grid.width):
            total = 0.0
            for state in range(q):
                weight = bath.site[state]
                for there in neighbours:
                    weight *= bath.pair[spins[np.uint64(there + i)], state]
                total += weight
                weights[state] = total
            if total < 1e-280:
                total = _weigh_exactly(spins, neighbours, i, energies, beta, weights)
            target, chosen = total * uniform(group.rng), 0
            for state in range(q - np.uint64(1)):
                chosen += weights[state] <= target
            spins[start + i] = chosen
        wrap_row(spins, grid, start)
