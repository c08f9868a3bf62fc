"""Applies a random symmetry of the Hamiltonian to each draw, so that no ground state is missed."""

import numpy as np

from critica import Array, check_interrupt
from critica_plugins.spins.hamiltonian import Hamiltonian
from critica_plugins.spins.kernels.measuring import rename

_PERIOD = 6  # Of any pattern on two or three sublattices.
_BYTES_PER_SLICE = 2**24


def symmetrise(
    configurations: Array,
    hamiltonian: Hamiltonian,
    for_states: np.random.Generator,
    for_sites: np.random.Generator,
) -> None:
    """Change contiguous configurations [chain, draw, *sites] in place.

    Each generator is read draw by draw, so that a run in blocks gets the same numbers.
    """
    chains, draws, *shape = configurations.shape
    flat = configurations.reshape(chains, draws, -1)
    stride = max(1, _BYTES_PER_SLICE // (chains * max(flat.shape[-1], 16 * hamiltonian.q)))
    for first in range(0, draws, stride):
        check_interrupt()
        count = min(stride, draws - first)
        renamings = hamiltonian.random_symmetries(count * chains, for_states)
        rename(flat, first, renamings.reshape(count, chains, -1))
        if hamiltonian.staggered:
            # Translations and the inversion exchange the sublattices.
            block = configurations[:, first : first + count]
            moves = (for_sites.random((count, chains)).T * 2 * _PERIOD).astype(int)
            for move in range(1, 2 * _PERIOD):
                moved = np.roll(block[moves == move], move % _PERIOD, axis=1)
                inverted = np.flip(moved, tuple(range(1, len(shape) + 1)))
                block[moves == move] = inverted if move >= _PERIOD else moved
