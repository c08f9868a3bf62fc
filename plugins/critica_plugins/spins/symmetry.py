"""Applies a random symmetry of the Hamiltonian to each draw, so that no ground state is missed."""

import numpy as np

from critica import Array, check_interrupt
from critica_plugins.spins.hamiltonian import Hamiltonian
from critica_plugins.spins.kernels.transforming import move, rename
from critica_plugins.spins.lattices import Lattice

_BYTES_PER_SLICE = 2**24


def _random_moves(lattice: Lattice, size: int, count: int, rng: np.random.Generator) -> Array:
    """Translations and reflections, as [count, (shift, is reversed), one of three axes]."""
    moves = rng.random((count, 2, 3))
    moves[:, 0] *= size * (np.arange(3) < lattice.dimensions)
    # The slanted lattices keep their bonds only if all axes are reversed together.
    moves[:, 1] = 2 * (moves[:, 1] if len(lattice.steps) == lattice.dimensions else moves[:, 1, :1])
    return moves.astype(int)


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
        if hamiltonian.staggered:  # Only then can a ground state differ from its translations.
            moves = _random_moves(hamiltonian.lattice, shape[0], count * chains, for_sites)
            solid = configurations.reshape(chains, draws, *[*shape, 1, 1][:3])
            move(solid, first, moves.reshape(count, chains, 2, 3), np.empty_like(solid[0, 0]))
