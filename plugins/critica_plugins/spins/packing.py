"""Lays a lattice out in memory so that every update works on whole vectors.

A row holds one diagonal, x + y = constant. No two of its sites are neighbours, at any size, odd or
prime, and their k-th neighbours are another row, shifted by at most one column. Several chains are
interleaved, so that the rows of a small lattice fill a vector too. Each row has a margin on either
side for copies of its ends, which makes it periodic.
"""

import functools
import math

import numpy as np

from critica import Array, Integers
from critica_plugins.spins.kernels.tables import Grid
from critica_plugins.spins.kernels.vectors import LANES
from critica_plugins.spins.lattices import Lattice

_FIRST_ROW = 4 * LANES  # Leaves kernels some working space at the front.
_ROW_OVERHEAD = 1.5  # What starting and wrapping a row costs, in vectors.
_CACHED_SITES = 1 << 17  # A group with more than this falls out of the second-level cache.


def _columns(lattice: Lattice, size: int) -> int:
    if lattice.dimensions > 1:
        return size
    return size // 2 if size % 2 == 0 else 1


def _locate(lattice: Lattice, size: int, sites: list[Array]) -> tuple[Array, Array]:
    """The row and column of the sites with these coordinates."""
    x, *rest = sites
    if lattice.dimensions == 1:
        column, row = np.divmod(x, size // _columns(lattice, size))
        return row, column
    row = (x + rest[0]) % size
    for coordinate, length in zip(rest[1:], lattice.shape(size)[2:], strict=True):
        row = row * length + coordinate
    return row, x


def group_size(lattice: Lattice, size: int, chains: int) -> int:
    """How many chains to interleave: the power of two that wastes least."""
    columns, sites = _columns(lattice, size), lattice.sites(size)

    def work(group: int) -> float:
        vectors = math.ceil(columns * group / LANES) + _ROW_OVERHEAD
        return math.ceil(chains / group) * vectors

    fitting = [2**n for n in range(7) if 2**n * sites <= _CACHED_SITES or 2**n * columns <= LANES]
    return int(min(fitting or [1], key=work))


@functools.lru_cache(maxsize=4)
def pack(lattice: Lattice, size: int, chains: int) -> Grid:
    """The grid for a group of ``chains``."""
    shape, columns = lattice.shape(size), _columns(lattice, size)
    rows = lattice.sites(size) // columns
    stride = LANES * (math.ceil(columns * chains / LANES) + 2)
    starts = _FIRST_ROW + stride * np.arange(rows)

    # The sites of column 0 come first in a configuration, in the order of their rows.
    leaders: Integers = np.array(np.unravel_index(np.arange(rows), shape))
    neighbour_rows, column = _locate(lattice, size, list(lattice.neighbours(size, leaders)))
    shift = np.where(column > 1, -1, column)
    sublattice = lattice.sublattice(leaders)

    row, column = _locate(lattice, size, list(np.indices(shape, np.int32, sparse=True)))
    positions = (_FIRST_ROW + stride * row + chains * column).view(np.uint32)
    return Grid(
        chains=chains,
        width=columns * chains,
        starts=starts,
        neighbours=np.ascontiguousarray(starts[neighbour_rows] + chains * shift),
        neighbour_rows=np.ascontiguousarray(neighbour_rows),
        sweep_order=np.argsort(sublattice, kind="stable").astype(np.uint32),
        sublattice=sublattice,
        positions=positions.ravel(),
    )


def allocate(grid: Grid, dtype: type[np.generic], *axes: int) -> Array:
    """Zeros [*axes, position], with every row at the start of a cache line."""
    shape = (*axes, int(grid.starts[-1] + grid.starts[1] - grid.starts[0]))
    raw = np.zeros(math.prod(shape) + LANES, dtype)
    skip = -raw.ctypes.data % LANES // raw.itemsize
    return raw[skip : skip + math.prod(shape)].reshape(shape)


def by_row(grid: Grid, spins: Array) -> Array:
    """A view [group, row, column, chain] of spins, with a column of margin at either end."""
    stride = int(grid.starts[1] - grid.starts[0])
    rows = spins[:, _FIRST_ROW - LANES :][:, : stride * len(grid.starts)]
    rows = rows.reshape(len(spins), len(grid.starts), stride // grid.chains, grid.chains)
    first = LANES // grid.chains
    return rows[:, :, first - 1 : first + grid.width // grid.chains + 1]
