"""Builds the tables that each update needs, and says what it costs."""

import numpy as np

from critica import Array
from critica_plugins.spins.algorithms import HEAT_BATH, METROPOLIS, SWENDSEN_WANG, WOLFF
from critica_plugins.spins.hamiltonian import Hamiltonian
from critica_plugins.spins.kernels.advancing import Update
from critica_plugins.spins.kernels.heat_bath import HeatBath
from critica_plugins.spins.kernels.tables import Grid
from critica_plugins.spins.kernels.wolff import Wolff
from critica_plugins.spins.levels import Levels, paged

LOCAL_SWEEPS_PER_HYBRID = 6


def _reflections(hamiltonian: Hamiltonian, algorithm: str) -> Array:
    if algorithm in (METROPOLIS, HEAT_BATH) or len(hamiltonian.reflections) == 0:
        return np.zeros((0, 0), np.uint8)
    potts = hamiltonian.interchangeable and not hamiltonian.staggered
    if potts and algorithm != WOLFF and np.ptp(hamiltonian.site) == 0:
        return np.zeros((1, 0), np.uint8)  # An empty reflection lets a cluster take any state.
    return np.array([paged(reflection) for reflection in hamiltonian.reflections])


def update_for(hamiltonian: Hamiltonian, algorithm: str) -> Update:
    reflections = _reflections(hamiltonian, algorithm)
    if algorithm in (SWENDSEN_WANG, WOLFF, HEAT_BATH):
        return Update(reflections, 0)
    return Update(reflections, LOCAL_SWEEPS_PER_HYBRID if len(reflections) else 1)


def wolff_tables(hamiltonian: Hamiltonian, grid: Grid, temperature: float) -> Wolff:
    q, sites = hamiltonian.q, len(grid.positions)
    energies, index = np.unique(hamiltonian.pair, return_inverse=True)
    kinds = np.zeros((q, 256), np.uint16)  # A site that has joined is of one kind to all.
    kinds[:, :q] = index
    with np.errstate(over="ignore"):
        probability = -np.expm1(-np.maximum(energies - energies[:, None], 0) / temperature)
    return Wolff(
        kinds=kinds,
        bonds=np.minimum(2.0**64 * probability, np.nextafter(2.0**64, 0)).astype(np.uint64),
        steps=(grid.neighbours - grid.starts[grid.neighbour_rows]).astype(np.int32),
        queue=np.empty(sites + 1, np.uint64),
        states=np.empty(sites + 1, np.uint8),
    )


def heat_bath_tables(hamiltonian: Hamiltonian, temperature: float) -> HeatBath:
    with np.errstate(over="ignore"):
        pair, site = (
            np.exp((table.min() - table) / temperature)
            for table in (hamiltonian.pair, hamiltonian.site)
        )
    return HeatBath(pair, site, np.empty(hamiltonian.q))


def seconds_per_site(hamiltonian: Hamiltonian, levels: Levels, algorithm: str) -> float:
    """The nominal time for which one sweep holds each site that it visits."""
    degree = hamiltonian.lattice.degree
    if algorithm == WOLFF:
        return 2e-9 * degree
    if algorithm == HEAT_BATH:
        return 0.4e-9 * degree * hamiltonian.q
    update = update_for(hamiltonian, algorithm)
    pages = 0 if levels.pair_table is None else len(levels.pair_table) / 16
    settling = 10 * min(1, levels.error * levels.energies.unit / (np.ptp(hamiltonian.pair) or 1))
    local = 0.08 + 0.012 * degree * (1 + 2 * pages) + settling
    clusters = 0.6 + degree * (0.15 + settling / 2)
    return 1e-9 * float(update.local_sweeps * local + bool(len(update.reflections)) * clusters)
