"""The plain data that kernels read. `packing` and `levels` build it and explain it."""

from typing import NamedTuple

from critica import Array

GHOST = 0  # The position of a spin that never changes: in the padding, below every site.


class Grid(NamedTuple):
    """Where the spins of one group of interleaved chains lie, in rows of non-adjacent sites."""

    chains: int
    width: int  # Bytes in a row: columns × chains.
    starts: Array  # [row]
    neighbours: Array  # [row, k]: where the k-th neighbours of the row's spins start
    neighbour_rows: Array  # [row, k]
    sweep_order: Array  # Rows, one sublattice after another.
    sublattice: Array  # [row]
    positions: Array  # [site], for the group's first chain


class Energies(NamedTuple):
    """The Hamiltonian, exactly and as small whole numbers of ``unit``, called levels."""

    pair: Array
    site: Array
    unit: float
    exact: bool  # Whether the levels lose nothing.
    equal_level: int  # For Potts-like pairs: the level of equal states, with unequal ones at 0.
    by_distance: bool  # Whether pair levels are indexed by |a − b|, or by a q + b.
    site_levels: Array  # Empty if all are zero.
    offset: float  # The energy per site at level 0.


class Thresholds(NamedTuple):
    """Bounds on 2¹⁶ exp(−βΔE) as bytes, indexed by ``max(0, change of level + slack)``."""

    beta: float
    slack: int
    floor_high: Array
    floor_low: Array
    ceiling_high: Array


class Update(NamedTuple):
    """What one sweep does: a cluster update if there are reflections, then Metropolis sweeps."""

    reflections: Array
    local_sweeps: int
    overrelaxed: bool = False
    glauber: bool = False  # Heat bath for two states: a flip is accepted with 1/(1 + exp βΔE).


class Group(NamedTuple):
    """The arrays that an update writes."""

    spins: Array
    rng: Array
    scratch: Array  # Bytes, like spins.
    labels: Array  # uint32, like spins; empty for local updates.
