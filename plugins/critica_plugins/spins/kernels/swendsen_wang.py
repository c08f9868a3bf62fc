"""Swendsen-Wang sweeps, for any model with a reflection that keeps its pair energy.

A bond forms unless the reflection of one of its spins alone would pass the Metropolis test. Site
energies are bonds to a ghost spin that never changes. A site's neighbours lie in other rows, so
64 sites at once inherit a label from an earlier row. Only where two labels meet, at about one site
in five, is there scalar work for union-find.
"""

import numpy as np

from critica import Array
from critica_plugins.spins.kernels.acceptance import (
    decide,
    look_up,
    pair_level,
    settle,
    shifted,
    site_change,
    wrap_row,
)
from critica_plugins.spins.kernels.compiling import inline, routine
from critica_plugins.spins.kernels.overrelaxation import overrelax
from critica_plugins.spins.kernels.random import close_streams, open_streams, random_bytes
from critica_plugins.spins.kernels.tables import GHOST, Energies, Grid, Group, Thresholds, Update
from critica_plugins.spins.kernels.vectors import (
    LANES,
    bits,
    filled,
    lane,
    lane_numbers,
    load,
    lowest_bit,
    rarely,
    store,
    where,
    widen,
)


@inline
def _unite(parent: Array, a: np.uint32, b: np.uint32) -> None:
    """Join two clusters under the lower root. The first steps to a root take no branch."""
    first, second = parent[parent[a]], parent[parent[b]]
    while rarely((parent[first] != first) | (parent[second] != second)):
        parent[first], parent[second] = parent[parent[first]], parent[parent[second]]
        first, second = parent[first], parent[second]
    root = min(first, second)
    parent[max(first, second)] = root
    parent[a] = parent[b] = root


@routine
def _label(
    group: Group,
    grid: Grid,
    energies: Energies,
    levels: Array | None,
    thresholds: Thresholds,
    reflection: Array,
) -> None:
    """Give each site a parent at or before it in its cluster, and a random byte in scratch."""
    spins, parent = group.spins, group.labels
    rows, degree = grid.neighbours.shape
    first = -1 if len(energies.site_levels) else 0
    streams = open_streams(group.rng)
    parent[GHOST] = GHOST
    for row in range(rows):
        start = grid.starts[row]
        for column in range(0, grid.width, LANES):
            here = start + column
            inside = lane_numbers() < min(grid.width - column, LANES)
            old = load(spins, here)
            new = look_up(reflection, old) if len(reflection) else filled(255)
            own = widen(lane_numbers()) + here
            label = own
            for k in range(first, degree):
                there = GHOST
                if k < 0:
                    change, theirs = site_change(energies, old, new), widen(filled(GHOST))
                else:
                    there = grid.neighbours[row, k] + column
                    if there > here:
                        continue
                    other, theirs = load(spins, there), load(parent, there)
                    change = pair_level(energies, levels, new, other)
                    change = change - pair_level(energies, levels, old, other)
                streams, broken, undecided, high, low = decide(
                    thresholds, energies.exact, change, streams
                )
                left = bits(undecided & inside)
                while rarely(left != 0):
                    i = lowest_bit(left)
                    left &= left - 1
                    cost = _bond_cost(energies, lane(old, i), lane(new, i), spins, there, i)
                    leading = 256 * lane(high, i) + lane(low, i)
                    if settle(thresholds.beta * cost, leading, group.rng):
                        broken = broken | (lane_numbers() == i)
                bonded = (broken ^ True) & inside
                left = bits(bonded & (label != own) & (label != theirs))
                if left:
                    # The margins of the first row serve to index these vectors by lane.
                    store(parent, LANES, label)
                    store(parent, 2 * LANES, theirs)
                    while left:
                        j = np.uint64(lowest_bit(left))
                        left &= left - 1
                        _unite(
                            parent, parent[j + np.uint64(LANES)], parent[j + np.uint64(2 * LANES)]
                        )
                # Keeping the lower label lets one label take over, which saves later meetings.
                label = where(bonded & (theirs < label), theirs, label)
            store(parent, here, label)
            streams, random = random_bytes(streams)
            store(group.scratch, here, random)
        wrap_row(parent, grid, start)
    close_streams(group.rng, streams)


@inline
def _bond_cost(energies: Energies, old: int, new: int, spins: Array, there: int, i: int) -> float:
    if there == GHOST:
        return float(energies.site[new] - energies.site[old])
    other = spins[there + i]
    if new == 255:
        return float(energies.pair[0, 1] - energies.pair[old, other])
    return float(energies.pair[new, other] - energies.pair[old, other])


@routine
def swendsen_wang_sweep(
    group: Group,
    grid: Grid,
    energies: Energies,
    levels: Array | None,
    thresholds: Thresholds,
    update: Update,
    age: int,
) -> None:
    """Reflect each cluster at random. With an empty reflection, give it any state, as for Potts."""
    # Reflections are taken in turn, so that the chains share no random choice.
    reflection = update.reflections[age % len(update.reflections)]
    _label(group, grid, energies, levels, thresholds, reflection)
    spins, parent, choice = group.spins, group.labels, group.scratch
    if update.overrelaxed:
        overrelax(group, grid, 2 if len(reflection) else len(energies.site))
    choice[GHOST] = 0
    for start in grid.starts:
        for i in range(np.uint64(start), np.uint64(start + grid.width)):
            choice[i] = choice[parent[i]]
    for start in grid.starts:
        for here in range(start, start + grid.width, LANES):
            old, random = load(spins, here), load(choice, here)
            if len(reflection):
                store(spins, here, where(random < 128, old, look_up(reflection, old)))
            else:
                store(spins, here, shifted(old, random, len(energies.site), 0))
        wrap_row(spins, grid, start)
