"""The order of an antiferromagnet whose sublattices do not fit the size.

Such a lattice always holds a domain wall. Counting by sublattice would measure where the wall is,
so the order is taken from the wavevectors that the lattice has nearest to the ordering one.
"""

import numpy as np

from critica import Array, Floats, check_interrupt
from critica_plugins.spins.hamiltonian import Hamiltonian

_SITES_PER_SLICE = 2**21


def order_by_wavevector(configurations: Array, hamiltonian: Hamiltonian, size: int) -> Floats:
    """√Σ |m(k)|² for configurations [..., site]."""
    lattice = hamiltonian.lattice
    grid = np.indices(lattice.shape(size)).reshape(lattice.dimensions, -1)
    dispersion = np.cos(2 * np.pi / size * (lattice.steps @ grid)).sum(axis=0)
    wavevectors = grid[:, dispersion < dispersion.min() + 1e-2 / size**2]
    phases = 2 * np.pi / size * (grid.T @ wavevectors)
    waves = np.concatenate([np.cos(phases), np.sin(phases)], axis=1) / len(phases)
    flat, order = configurations.reshape(-1, len(waves)), []
    for spins in np.array_split(flat, min(len(flat), 1 + flat.size // _SITES_PER_SLICE)):
        by_state = []
        for state in range(hamiltonian.q):
            check_interrupt()
            by_state.append((spins == state) @ waves)
        amplitudes = np.tensordot(hamiltonian.vectors.T, by_state, axes=1)
        order.append(np.sqrt((amplitudes**2).sum(axis=(0, 2))))
    return np.concatenate(order).reshape(configurations.shape[:-1])
