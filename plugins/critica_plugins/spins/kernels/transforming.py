"""Changes ``configurations[chain, first + i]`` in place, by entry ``[i, chain]`` of a table."""

import numpy as np

from critica import Array
from critica_plugins.spins.kernels.compiling import inline, kernel


@kernel
def rename(configurations: Array, first: int, renamings: Array) -> None:
    for i in range(len(renamings)):
        for chain in range(len(configurations)):
            spins, names = configurations[chain, first + i], renamings[i, chain]
            for site in range(np.uint64(len(spins))):
                spins[site] = names[spins[site]]


@inline
def _moved(coordinate: int, length: int, shifts: Array, axis: int) -> np.uint64:
    moved = (length - 1 - coordinate if shifts[1, axis] else coordinate) + shifts[0, axis]
    return np.uint64(moved - length if moved >= length else moved)


@kernel
def move(configurations: Array, first: int, moves: Array, room: Array) -> None:
    """Reverse and shift the three axes of each configuration."""
    nx, ny, nz = room.shape
    for i in range(len(moves)):
        for chain in range(len(configurations)):
            spins, own = configurations[chain, first + i], moves[i, chain]
            for site in range(room.size):
                room.flat[site] = spins.flat[site]
            for z in range(nz):
                for x in range(nx):
                    source = room[_moved(x, nx, own, 0), :, _moved(z, nz, own, 2)]
                    for y in range(ny):
                        spins[x, y, z] = source[_moved(y, ny, own, 1)]
