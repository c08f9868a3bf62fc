"""Builds the tables that each update needs, and says what it costs."""

import numpy as np

from critica import Array
from critica_plugins.spins.algorithms import (
    HEAT_BATH,
    METROPOLIS,
    SWENDSEN_WANG,
    WOLFF,
)
from critica_plugins.spins.hamiltonian import Hamiltonian
from critica_plugins.spins.kernels.heat_bath import HeatBath
from critica_plugins.spins.kernels.tables import Grid, Update
from critica_plugins.spins.kernels.vectors import PAGE
from critica_plugins.spins.kernels.wolff import BATCH, ROW_SHIFT, Wolff
from critica_plugins.spins.levels import Levels, paged, scaled_probability

# The time that a hybrid sweep gives to Metropolis, as a share of that for clusters. Over Potts,
# clock and Ising models these are within a third of the best mixture.
_LOCAL_SHARE = 0.5
_LOCAL_SHARE_WITH_MANY_STATES = 1.2
_LOCAL_SHARE_IF_PINNED = 3.0  # A field freezes the clusters of an antiferromagnet.
_FEW_STATES = 4  # With more, overrelaxation gains nothing.


def _reflections(hamiltonian: Hamiltonian, algorithm: str) -> Array:
    if algorithm in (METROPOLIS, HEAT_BATH) or len(hamiltonian.reflections) == 0:
        return np.zeros((0, 0), np.uint8)
    potts = hamiltonian.interchangeable and not hamiltonian.staggered
    if potts and algorithm != WOLFF and np.ptp(hamiltonian.site) == 0:
        return np.zeros((1, 0), np.uint8)  # An empty reflection lets a cluster take any state.
    return np.array([paged(reflection) for reflection in hamiltonian.reflections])


def update_for(hamiltonian: Hamiltonian, levels: Levels, algorithm: str) -> tuple[Update, float]:
    """What a sweep does, and the nominal seconds that it spends on each site it visits."""
    reflections, degree = _reflections(hamiltonian, algorithm), hamiltonian.lattice.degree
    if algorithm == WOLFF:
        return Update(reflections, 0), 2e-9 * degree
    if algorithm == HEAT_BATH and hamiltonian.q > 2:
        return Update(reflections, 0), 0.4e-9 * degree * hamiltonian.q
    pages = 0 if levels.pair_table is None else len(levels.pair_table) / PAGE
    undecided = min(1, levels.error * levels.energies.unit / (np.ptp(hamiltonian.pair) or 1))
    local = 1e-9 * float(0.08 + 0.012 * degree * (1 + pages) + 8 * undecided)
    clusters = 1e-9 * float(0.5 + degree * (0.15 + 0.01 * pages + 6 * undecided))
    if len(reflections) == 0:
        return Update(reflections, 1, glauber=algorithm == HEAT_BATH), local
    if algorithm == SWENDSEN_WANG:
        return Update(reflections, 0), clusters
    few = hamiltonian.q <= _FEW_STATES
    share = _LOCAL_SHARE if few or undecided else _LOCAL_SHARE_WITH_MANY_STATES
    if hamiltonian.staggered and np.ptp(hamiltonian.site) > 0:
        share = _LOCAL_SHARE_IF_PINNED
    sweeps = 2 * max(1, round(share * clusters / local / 2))
    return Update(reflections, sweeps, overrelaxed=few), clusters + sweeps * local


def wolff_tables(hamiltonian: Hamiltonian, grid: Grid, temperature: float) -> Wolff:
    q, sites = hamiltonian.q, len(grid.positions)
    energies, index = np.unique(hamiltonian.pair, return_inverse=True)
    kinds = np.zeros((q, 256), np.uint16)
    kinds[:, :q] = index
    rows = grid.neighbour_rows - np.arange(len(grid.starts))[:, None]
    return Wolff(
        kinds=kinds,
        breaking=scaled_probability(energies - energies[:, None], temperature),
        steps=((rows << int(ROW_SHIFT)) + grid.neighbours - grid.starts[:, None]).view(np.uint64),
        queue=np.zeros(sites + 1, np.uint64),
        bonded=np.empty(BATCH * hamiltonian.lattice.degree, np.uint64),
    )


def heat_bath_tables(hamiltonian: Hamiltonian, temperature: float) -> HeatBath:
    with np.errstate(over="ignore"):
        pair, site = (
            np.exp((table.min() - table) / temperature)
            for table in (hamiltonian.pair, hamiltonian.site)
        )
    return HeatBath(pair, site, np.empty(hamiltonian.q))
