"""Parallel tempering: each chain has a replica at every temperature, and neighbours swap."""

import math

from critica import Array
from critica_plugins.spins.kernels.acceptance import exchange
from critica_plugins.spins.kernels.advancing import hybrid_sweep
from critica_plugins.spins.kernels.compiling import kernel
from critica_plugins.spins.kernels.measuring import Records, measure_energy, record
from critica_plugins.spins.kernels.random import uniform
from critica_plugins.spins.kernels.tables import Energies, Grid, Group, Thresholds, Update


@kernel
def advance_tempering(
    ladder: Group,
    grid: Grid,
    energies: Energies,
    levels: Array | None,
    thresholds: Thresholds,
    update: Update,
    records: Records,
    rungs: Array,
    age: int,
    first: int,
    last: int,
    spacing: int,
) -> None:
    """Make sweeps ``first`` to ``last``. ``rungs`` lists the replicas by temperature.

    The spins, the thresholds and the records have a replica axis; in the records it follows
    the chain's.
    """
    spins, energy, sites = ladder.spins, records.latest_energy, len(grid.positions)
    betas: Array = thresholds.beta  # type: ignore[assignment]
    chains = len(records.energy)
    for sweep in range(first, last):
        for i in rungs:
            own = Thresholds(
                betas[i],
                thresholds.slack,
                thresholds.floor_high[i],
                thresholds.floor_low[i],
                thresholds.ceiling_high[i],
            )
            group = Group(spins[i], ladder.rng, ladder.scratch, ladder.labels)
            hybrid_sweep(group, grid, energies, levels, own, update, age + sweep)
            measure_energy(spins[i], grid, energies, levels, energy[i])
            if (sweep + 1) % spacing == 0:
                replica = Records(
                    records.energy[:, i],
                    records.order[:, i],
                    records.configurations[:, i],
                    records.directions,
                    records.counts,
                    energy[i],
                )
                for chain in range(chains):
                    record(spins[i], grid, replica, chain, sweep // spacing)
        # Even and odd pairs take turns, so that a replica keeps its direction along the ladder.
        for rung in range((age + sweep) % 2, len(rungs) - 1, 2):
            i, j, swapped = rungs[rung], rungs[rung + 1], 0
            for chain in range(chains):
                exponent = (betas[i] - betas[j]) * (energy[i, chain] - energy[j, chain]) * sites
                if uniform(ladder.rng) < math.exp(exponent):
                    swapped |= 1 << chain
            exchange(spins[i], spins[j], grid, swapped)
