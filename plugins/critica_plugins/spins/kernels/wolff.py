"""Wolff's single-cluster update, with the reflections and bonds of `swendsen_wang`.

Whether a neighbour joins is a coin toss that no branch predictor can learn, so every neighbour is
written to a list, and the list grows only if it joined. An entry packs a site's state, row and
position, so that one addition leads to a neighbour's. The bonds of a batch of sites are all tried
before any neighbour is marked, so that no read waits for a write. Groups hold a single chain.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from critica import Array
from critica_plugins.spins.kernels.acceptance import settle
from critica_plugins.spins.kernels.compiling import inline, routine
from critica_plugins.spins.kernels.random import random_word, uniform
from critica_plugins.spins.kernels.tables import Energies, Grid, Group
from critica_plugins.spins.kernels.vectors import opaque, rarely

BATCH = 256
ROW_SHIFT = np.uint64(32)
_STATE_SHIFT, _PLACE = np.uint64(56), np.uint64(2**56 - 1)
_JOINED = 255  # Marks the cluster's sites while it grows. No model has this state.
_ONE = np.uint64(1)


class Wolff(NamedTuple):
    kinds: Array  # [a, b]: which of the distinct pair energies this is; 0 if b has joined
    breaking: Array  # [kind, kind after reflection]: 2¹⁶ × the probability of no bond, rounded down
    steps: Array  # [row, k]: what to add to an entry to reach the k-th neighbour
    queue: Array
    bonded: Array  # Room for the neighbours of a batch.


@inline
def _unpack(entry: Any) -> tuple[Any, Any, Any]:
    return entry >> _STATE_SHIFT, (entry & _PLACE) >> ROW_SHIFT, np.uint32(entry)


@inline
def _wrapped(place: Any, grid: Grid) -> Any:
    _, row, position = _unpack(place)
    column = np.int64(position) - grid.starts[row]
    return place + np.uint64(grid.width * (int(column < 0) - int(column >= grid.width)))


@routine
def _settle_bond(
    energies: Energies, old: Any, new: Any, other: Any, beta: float, leading: Any, rng: Array
) -> bool:
    if opaque(other) == _JOINED:
        return False
    return not settle(beta * (energies.pair[new, other] - energies.pair[old, other]), leading, rng)


@inline
def _try_bonds(
    group: Group,
    grid: Grid,
    energies: Energies,
    wolff: Wolff,
    reflection: Array,
    beta: float,
    entry: Any,
    end: Any,
) -> Any:
    """List the neighbours that bond to one site after ``end``, and return the new end."""
    old, row, position = _unpack(entry)
    before, after = wolff.kinds[old], wolff.kinds[reflection[old]]
    at_edge = np.uint64(position - grid.starts[row] - 1) >= np.uint64(max(grid.width - 2, 0))
    random = np.uint64(0)
    for k in range(np.uint64(wolff.steps.shape[1])):
        place = (entry & _PLACE) + wolff.steps[row, k]
        if rarely(at_edge):
            place = _wrapped(place, grid)
        other = group.spins[np.uint32(place)]
        random = random >> np.uint64(16) if k & np.uint64(3) else random_word(group.rng)
        leading, bound = np.uint16(random), wolff.breaking[before[other], after[other]]
        bonded = opaque(np.uint64(leading > bound))
        if rarely(leading == bound):
            bonded = np.uint64(
                _settle_bond(energies, old, reflection[old], other, beta, leading, group.rng)
            )
        wolff.bonded[end] = place | np.uint64(other) << _STATE_SHIFT
        end += bonded
    return end


@routine
def flip_cluster(
    group: Group, grid: Grid, energies: Energies, wolff: Wolff, reflections: Array, beta: float
) -> int:
    """Grow and reflect one cluster, and return its size. The rows' margins are left stale."""
    spins, rng, queue = group.spins, group.rng, wolff.queue
    reflection = reflections[int(uniform(rng) * len(reflections))]
    row = np.uint64(uniform(rng) * len(grid.starts))
    position = np.uint64(grid.starts[row] + int(uniform(rng) * grid.width))
    queue[0] = np.uint64(spins[position]) << _STATE_SHIFT | row << ROW_SHIFT | position
    spins[position] = _JOINED
    head, tail = np.uint64(0), _ONE
    while head < tail:
        stop, end = min(tail, head + np.uint64(BATCH)), np.uint64(0)
        for i in range(head, stop):
            end = _try_bonds(group, grid, energies, wolff, reflection, beta, queue[i], end)
        head = stop
        # A site may have bonded to several of the batch, and joins only once.
        for i in range(end):
            entry = queue[tail] = wolff.bonded[i]
            tail += opaque(np.uint64(spins[np.uint32(entry)] != _JOINED))
            spins[np.uint32(entry)] = _JOINED
    cost = 0.0
    if len(energies.site_levels):
        for entry in queue[:tail]:
            old = _unpack(entry)[0]
            cost += energies.site[reflection[old]] - energies.site[old]
    flips = cost <= 0 or uniform(rng) < math.exp(-beta * cost)
    for entry in queue[:tail]:
        old, _, position = _unpack(entry)
        spins[position] = reflection[old] if flips else old
    return int(tail)
