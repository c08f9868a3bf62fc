"""Wolff's single-cluster update, with the reflections and bonds of `swendsen_wang`.

Whether a neighbour joins is a coin toss that no branch predictor can learn, so every neighbour is
written to the queue, and the queue grows only if it joined.
"""

import math
from typing import NamedTuple

import numpy as np

from critica import Array
from critica_plugins.spins.kernels.compiling import routine
from critica_plugins.spins.kernels.random import random_word, uniform
from critica_plugins.spins.kernels.tables import Energies, Grid, Group

JOINED = 255  # Marks the cluster's sites while it grows. No model has this state.


class Wolff(NamedTuple):
    kinds: Array  # [a, b]: the index of the pair's energy among the distinct ones
    bonds: Array  # [kind before, kind after a reflection]: 2⁶⁴ × the probability of a bond
    steps: Array  # [row, k]: the change of (row << 32 | column) that leads to a neighbour
    queue: Array
    states: Array  # The state of each site in the queue.


@routine
def flip_cluster(
    group: Group,
    grid: Grid,
    energies: Energies,
    wolff: Wolff,
    reflections: Array,
    beta: float,
    chain: int,
) -> int:
    """Grow and reflect one cluster, and return its size. The rows' margins are left stale."""
    rng, queue, states = group.rng, wolff.queue, wolff.states
    spins = group.spins[grid.starts[0] + chain :]
    stride, width = np.uint64(grid.starts[1] - grid.starts[0]), np.int32(grid.width)
    reflection = reflections[int(uniform(rng) * len(reflections))]
    one, high = np.uint64(1), np.uint64(32)
    row = np.uint64(uniform(rng) * len(grid.starts))
    column = np.uint64(uniform(rng) * (grid.width // grid.chains)) * np.uint64(grid.chains)
    queue[0], states[0] = row << high | column, spins[row * stride + column]
    spins[row * stride + column] = JOINED
    head, tail = np.uint64(0), one
    while head < tail:
        row, column, old = queue[head] >> high, np.uint64(np.uint32(queue[head])), states[head]
        before, after = wolff.kinds[old], wolff.kinds[reflection[old]]
        head += one
        for k in range(np.uint64(wolff.steps.shape[1])):
            next_row = np.uint64(grid.neighbour_rows[row, k])
            shifted = np.int32(column + wolff.steps[row, k])
            shifted = shifted + width if shifted < 0 else shifted
            next_column = np.uint64(shifted - width if shifted >= width else shifted)
            there = next_row * stride + next_column
            other = spins[there]
            joins = np.uint64(random_word(rng) < wolff.bonds[before[other], after[other]])
            queue[tail], states[tail] = next_row << high | next_column, other
            spins[there] = other | (np.uint64(0) - joins)
            tail += joins
    cost = 0.0
    if len(energies.site_levels):
        for i in range(tail):
            cost += energies.site[reflection[states[i]]] - energies.site[states[i]]
    flips = cost <= 0 or uniform(rng) < math.exp(-beta * cost)
    for i in range(tail):
        there = (queue[i] >> high) * stride + np.uint32(queue[i])
        spins[there] = reflection[states[i]] if flips else states[i]
    return int(tail)
