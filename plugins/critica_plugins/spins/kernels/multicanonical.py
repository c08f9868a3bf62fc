"""Multicanonical sweeps: canonical updates, each followed by a test on an extra weight w(E) ≥ 1.

The test needs reversible updates. Swendsen-Wang is one, and so are Metropolis sweeps followed by
as many in the opposite order. After each sweep a chain's clock ticks with probability 1/w(E).
Seen at its ticks the chain is exactly canonical, whatever the weights.
"""

import math
from typing import NamedTuple

from critica import Array
from critica_plugins.spins.kernels.acceptance import exchange
from critica_plugins.spins.kernels.compiling import inline, kernel
from critica_plugins.spins.kernels.measuring import Records, measure_energy, record
from critica_plugins.spins.kernels.metropolis import metropolis_sweep
from critica_plugins.spins.kernels.random import uniform
from critica_plugins.spins.kernels.swendsen_wang import swendsen_wang_sweep
from critica_plugins.spins.kernels.tables import Energies, Grid, Group, Thresholds, Update
from critica_plugins.spins.kernels.vectors import LANES, load, store


class Weights(NamedTuple):
    """ln w at evenly spaced energies per site: linear between them, and level beyond."""

    logarithm: Array
    lowest: float
    step: float
    gain: float  # What each visit takes from ln w there, while the weights are being learned.


class Walk(NamedTuple):
    """The progress of one group of chains."""

    sweeps: Array  # [1]
    ticks: Array  # [chain]
    last_end: Array  # [chain]: the end of the range visited last
    crossings: Array  # [chain]
    energy: Array  # Room for [chain].
    saved: Array  # Room for the spins.


@inline
def _place(weights: Weights, energy: float) -> tuple[int, float]:
    """The knot below an energy, and the share of the way to the next."""
    last = len(weights.logarithm) - 1
    position = min(max((energy - weights.lowest) / weights.step, 0.0), float(last))
    knot = min(int(position), last - 1)
    return knot, position - knot


@inline
def _log_weight(weights: Weights, energy: float) -> float:
    knot, share = _place(weights, energy)
    return float((1 - share) * weights.logarithm[knot] + share * weights.logarithm[knot + 1])


@kernel
def advance_multicanonical(
    group: Group,
    grid: Grid,
    energies: Energies,
    levels: Array | None,
    thresholds: Thresholds,
    update: Update,
    records: Records,
    weights: Weights,
    walk: Walk,
    spacing: int,
    goal: int,
    lead: int,
    budget: int,
) -> int:
    """Sweep until every chain has ``goal`` ticks, or ``budget`` times; return how many times.

    A chain waits when it is ``lead`` ticks ahead of the slowest or, if that is 0, at the goal.
    """
    spins, chains, log_w = group.spins, len(records.energy), weights.logarithm
    measure_energy(spins, grid, energies, levels, walk.energy)
    for sweep in range(budget):
        slowest = goal
        for chain in range(chains):
            slowest = min(slowest, walk.ticks[chain])
        if slowest == goal:
            return sweep
        limit = slowest + lead if lead else goal
        for part in range(0 if len(update.reflections) else 1, 2):
            for position in range(0, len(spins), LANES):
                store(walk.saved, position, load(spins, position))
            if part == 0:
                swendsen_wang_sweep(
                    group, grid, energies, levels, thresholds, update, walk.sweeps[0]
                )
            else:
                half = (update.local_sweeps + 1) // 2
                for turn in range(2 * half):
                    metropolis_sweep(
                        group, grid, energies, levels, thresholds, update, turn >= half
                    )
            measure_energy(spins, grid, energies, levels, records.latest_energy)
            refused = 0
            for chain in range(chains):
                old, new = walk.energy[chain], records.latest_energy[chain]
                odds = math.exp(_log_weight(weights, new) - _log_weight(weights, old))
                if walk.ticks[chain] < limit and uniform(group.rng) < odds:
                    walk.energy[chain] = new
                else:
                    refused |= 1 << chain
            exchange(spins, walk.saved, grid, refused)
        walk.sweeps[0] += 1
        for chain in range(chains):
            energy = walk.energy[chain]
            knot, share = _place(weights, energy)
            nearest = knot + int(share > 0.5)
            if nearest == 0 or nearest == len(log_w) - 1:
                walk.crossings[chain] += walk.last_end[chain] == len(log_w) - 1 - nearest
                walk.last_end[chain] = nearest
            if weights.gain:
                log_w[knot] -= (1 - share) * weights.gain
                log_w[knot + 1] -= share * weights.gain
                continue
            ticks = uniform(group.rng) < math.exp(-_log_weight(weights, energy))
            if ticks and walk.ticks[chain] < limit:
                walk.ticks[chain] += 1
                if walk.ticks[chain] % spacing == 0:
                    records.latest_energy[chain] = energy
                    record(spins, grid, records, chain, walk.ticks[chain] // spacing - 1)
    return budget
