"""The loop that updates one group of chains and records their draws, without the GIL."""

from critica import Array
from critica_plugins.spins.kernels.acceptance import wrap_row
from critica_plugins.spins.kernels.compiling import kernel, routine
from critica_plugins.spins.kernels.heat_bath import HeatBath, heat_bath_sweep
from critica_plugins.spins.kernels.measuring import Records, measure_energy, record
from critica_plugins.spins.kernels.metropolis import metropolis_sweep
from critica_plugins.spins.kernels.swendsen_wang import swendsen_wang_sweep
from critica_plugins.spins.kernels.tables import Energies, Grid, Group, Thresholds, Update
from critica_plugins.spins.kernels.wolff import Wolff, flip_cluster


@routine
def hybrid_sweep(
    group: Group,
    grid: Grid,
    energies: Energies,
    levels: Array | None,
    thresholds: Thresholds,
    update: Update,
    age: int,
) -> None:
    if len(update.reflections):
        swendsen_wang_sweep(group, grid, energies, levels, thresholds, update, age)
    for _ in range(update.local_sweeps):
        metropolis_sweep(group, grid, energies, levels, thresholds, update, False)


@kernel
def advance(
    group: Group,
    grid: Grid,
    energies: Energies,
    levels: Array | None,
    thresholds: Thresholds,
    update: Update,
    wolff: Wolff | None,
    bath: HeatBath | None,
    records: Records,
    age: int,
    sweep: int,
    spacing: int,
    budget: int,
) -> tuple[int, int]:
    """Go on from ``sweep`` until the records are full or ``budget`` sites have been visited.

    Return the sweep reached and the sites visited. Only the updates that are not None compile.
    """
    chains, draws = records.energy.shape
    reflections, visited = update.reflections, 0
    while sweep < draws * spacing and visited < budget:
        if wolff is not None:
            visited += flip_cluster(group, grid, energies, wolff, reflections, thresholds.beta)
        if bath is not None:
            heat_bath_sweep(group, grid, energies, bath, thresholds.beta)
        if wolff is None:
            visited += grid.chains * len(grid.positions)
            if bath is None:
                hybrid_sweep(group, grid, energies, levels, thresholds, update, age + sweep)
        sweep += 1
        if sweep % spacing == 0:
            if wolff is not None:
                for start in grid.starts:
                    wrap_row(group.spins, grid, start)
            measure_energy(group.spins, grid, energies, levels, records.latest_energy)
            for chain in range(chains):
                record(group.spins, grid, records, chain, sweep // spacing - 1)
    return sweep, visited
