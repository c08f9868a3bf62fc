"""Metropolis sweeps. No two spins of a row are neighbours, so a row is updated 64 at a time."""

import math

from critica import Array
from critica_plugins.spins.kernels.acceptance import (
    decide,
    pair_level,
    settle,
    shifted,
    site_change,
    wrap_row,
)
from critica_plugins.spins.kernels.compiling import routine
from critica_plugins.spins.kernels.random import close_streams, open_streams, random_bytes
from critica_plugins.spins.kernels.tables import Energies, Grid, Group, Thresholds, Update
from critica_plugins.spins.kernels.vectors import (
    LANES,
    bits,
    lane,
    lane_numbers,
    load,
    lowest_bit,
    rarely,
    store,
    where,
)

# A sweep in fixed order that always proposes the other of two states is not ergodic.
_RESTS_IN_256 = 24


@routine
def metropolis_sweep(
    group: Group,
    grid: Grid,
    energies: Energies,
    levels: Array | None,
    thresholds: Thresholds,
    update: Update,
    backwards: bool,
) -> None:
    spins, q = group.spins, len(energies.site)
    rows, degree = grid.neighbours.shape
    rests = 0 if update.glauber else _RESTS_IN_256
    streams = open_streams(group.rng)
    for turn in range(rows):
        row = grid.sweep_order[rows - 1 - turn if backwards else turn]
        start, neighbours = grid.starts[row], grid.neighbours[row]
        for column in range(0, grid.width, LANES):
            old = load(spins, start + column)
            streams, random = random_bytes(streams)
            new = where(random < rests, old, old ^ 1) if q == 2 else shifted(old, random, q, 1)
            change = site_change(energies, old, new)
            for k in range(degree):
                other = load(spins, neighbours[k] + column)
                change = change + pair_level(energies, levels, new, other)
                change = change - pair_level(energies, levels, old, other)
            streams, accepted, undecided, high, low = decide(
                thresholds, energies.exact, change, streams
            )
            left = bits(undecided)
            while rarely(left != 0):
                i = lowest_bit(left)
                left &= left - 1
                a, b = lane(old, i), lane(new, i)
                cost = energies.site[b] - energies.site[a]
                for k in range(degree):
                    c = spins[neighbours[k] + column + i]
                    cost += energies.pair[b, c] - energies.pair[a, c]
                exponent = thresholds.beta * cost
                if update.glauber:
                    exponent = max(exponent, 0.0) + math.log1p(math.exp(-abs(exponent)))
                if settle(exponent, 256 * lane(high, i) + lane(low, i), group.rng):
                    accepted = accepted | (lane_numbers() == i)
            store(spins, start + column, where(accepted, new, old))
        wrap_row(spins, grid, start)
    close_streams(group.rng, streams)
