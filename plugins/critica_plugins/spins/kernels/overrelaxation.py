"""Makes a Swendsen-Wang sweep forget faster, by changing its giant cluster against the others.

Half of the time, plain Swendsen-Wang lets a piece that has just left the giant join it again. Here
the giant always changes and the others mostly rest. The odds depend on the bonds and not on the
spins, and a change is as likely as its reverse, so detailed balance holds.
"""

from critica import Array
from critica_plugins.spins.kernels.compiling import routine
from critica_plugins.spins.kernels.random import close_streams, open_streams, random_bytes, uniform
from critica_plugins.spins.kernels.tables import GHOST, Grid, Group
from critica_plugins.spins.kernels.vectors import LANES, filled, lane_numbers, load, store, where

_PROBES, _HITS = 8, 3  # A cluster is a giant if it holds this many of so many random sites.
_RESTS_IN_256 = 232


@routine
def _giant(parent: Array, grid: Grid, chain: int, rng: Array) -> int:
    """The root of a chain's giant cluster, or `GHOST` if none is free to change."""
    roots, giant, most = parent[LANES : LANES + _PROBES], GHOST, _HITS - 1
    for probe in range(_PROBES):
        root = grid.positions[int(uniform(rng) * len(grid.positions))] + chain
        while parent[root] != root:
            root = parent[root]
        roots[probe], hits = root, 0
        for other in roots[: probe + 1]:
            hits += other == root
        if hits > most:
            giant, most = root, hits
    return giant


@routine
def overrelax(group: Group, grid: Grid, outcomes: int) -> None:
    """Alter the random bytes in scratch, of which the lowest 1/``outcomes`` change nothing."""
    choice, giants = group.scratch, group.labels[2 * LANES :]
    rests = filled(0)
    for chain in range(grid.chains):
        giants[chain] = _giant(group.labels, grid, chain, group.rng)
        if giants[chain] != GHOST:
            own = (lane_numbers() & (grid.chains - 1)) == chain
            rests = where(own, filled(_RESTS_IN_256), rests)
    streams = open_streams(group.rng)
    for start in grid.starts:
        for here in range(start, start + grid.width, LANES):
            streams, random = random_bytes(streams)
            store(choice, here, where(random >= rests, load(choice, here), 0))
    close_streams(group.rng, streams)
    for chain in range(grid.chains):
        byte = 0
        while (byte | 1) * outcomes < 256:
            byte = int(256 * uniform(group.rng))
        choice[giants[chain]] = byte
