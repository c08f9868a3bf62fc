"""Spin models and requests for tests."""

import numpy as np

from critica import Request
from critica_plugins.spins import SpinModel


class Table(SpinModel):
    """Any energies at all."""

    pair: tuple[tuple[float, ...], ...]
    site: tuple[float, ...]

    def pair_energy(self):
        return np.array(self.pair)

    def site_energy(self):
        return np.array(self.site)


def table(pair, site, lattice="square"):
    return Table(
        pair=np.asarray(pair, float).tolist(), site=list(map(float, site)), lattice=lattice
    )


def spin_one(crystal_field=0.0, lattice="square"):
    spins = np.array([-1, 0, 1])
    return table(-np.outer(spins, spins), crystal_field * spins**2, lattice)


def glassy(q, seed, lattice="square"):
    """A model with no symmetry, whose energies share no unit."""
    rng = np.random.default_rng(seed)
    pair = rng.normal(size=(q, q))
    return table((pair + pair.T) / 2, rng.normal(size=q), lattice)


def request(size, *temperatures, chains=8, draws=20, seed=1, **options):
    return Request(
        size=size, controls=temperatures, chains=chains, draws=draws, seed=seed, **options
    )
