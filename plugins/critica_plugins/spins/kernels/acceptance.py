"""The Metropolis test for 64 spins at once, with no loss of precision.

Energies are rounded to small integers, and a table bounds exp(−βΔE) for each. Sixteen random bits
against those bounds decide nearly every lane. `settle` decides the others, from the exact energy
and 53 more bits.
"""

import math

from critica import Array
from critica_plugins.spins.kernels.compiling import inline, routine
from critica_plugins.spins.kernels.random import Streams, random_bytes, uniform
from critica_plugins.spins.kernels.tables import Energies, Grid, Thresholds
from critica_plugins.spins.kernels.vectors import (
    LANES,
    PAGE,
    Vector,
    filled,
    lane_numbers,
    load,
    look_up_page,
    rescale,
    store,
    where,
)


@inline
def look_up(table: Array, index: Vector) -> Vector:
    """``table[index]``, for a table of whole pages."""
    found = look_up_page(table, 0, index)
    start = PAGE
    while start < len(table):
        found = where(index >= start, look_up_page(table, start, index), found)
        start += PAGE
    return found


@inline
def pair_level(energies: Energies, levels: Array | None, a: Vector, b: Vector) -> Vector:
    """The pair energy in levels. ``levels`` is None for Potts-like pairs, at compile time."""
    if levels is None:
        return where(a == b, filled(energies.equal_level), 0)
    if energies.by_distance:
        return look_up(levels, where(a < b, b - a, a - b))
    return look_up(levels, a * len(energies.site) + b)


@inline
def site_change(energies: Energies, old: Vector, new: Vector) -> Vector:
    if len(energies.site_levels) == 0:
        return filled(0)
    return look_up(energies.site_levels, new) - look_up(energies.site_levels, old)


@inline
def decide(
    thresholds: Thresholds, exact: bool, change: Vector, streams: Streams
) -> tuple[Streams, Vector, Vector, Vector, Vector]:
    """Return the streams, the lanes accepted, those undecided, and the two random bytes."""
    streams, high = random_bytes(streams)
    streams, low = random_bytes(streams)
    index = change + thresholds.slack
    index = where(index < 128, index, 0)
    floor_high = look_up(thresholds.floor_high, index)
    floor_low = look_up(thresholds.floor_low, index)
    accepted = (high < floor_high) | ((high == floor_high) & (low < floor_low))
    if exact:
        undecided = (high == floor_high) & (low == floor_low)
    else:
        undecided = (high <= look_up(thresholds.ceiling_high, index)) ^ accepted
    return streams, accepted, undecided, high, low


@routine
def settle(exponent: float, leading_bits: int, rng: Array) -> bool:
    """Whether a uniform number with these sixteen leading bits is below exp(−exponent)."""
    return exponent <= 0 or leading_bits + uniform(rng) < 65536 * math.exp(-exponent)


@inline
def shifted(states: Vector, random: Vector, q: int, least: int) -> Vector:
    """Add a step from ``least`` to q − 1, modulo q.

    A byte cannot make the steps equally likely. Its lowest bit gives the sign, so that a step and
    its reverse are, which is all that detailed balance needs.
    """
    step = rescale(random | 1, q - least) + least
    step = where((random & 1) == 0, step, filled(q) - step)
    room = filled(q) - step
    return where(states >= room, states - room, states + step)


@inline
def wrap_row(array: Array, grid: Grid, start: int) -> None:
    """Copy each end of a row beyond the other, where its periodic neighbours look for it."""
    store(array, start - LANES, load(array, start + grid.width - LANES))
    store(array, start + grid.width, load(array, start))


@routine
def exchange(first: Array, second: Array, grid: Grid, chosen: int) -> None:
    """Swap between two groups the chains whose bits are set in ``chosen``."""
    if chosen == 0:
        return
    chain_of_lane = lane_numbers() & (grid.chains - 1)
    swaps = filled(0) != 0
    for chain in range(grid.chains):
        if chosen >> chain & 1:
            swaps = swaps | (chain_of_lane == chain)
    for position in range(0, len(first), LANES):
        a, b = load(first, position), load(second, position)
        store(first, position, where(swaps, b, a))
        store(second, position, where(swaps, a, b))
