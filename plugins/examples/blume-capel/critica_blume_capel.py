"""The Blume-Capel model, H = −J Σ s s′ + D Σ s², with s = −1, 0 or +1."""

import numpy as np

import critica
from critica_plugins.spins import SpinModel

SPINS = np.array([-1.0, 0.0, 1.0])


class BlumeCapel(SpinModel):
    """Spin-1 Ising model in a crystal field D, which favours s = 0."""

    name = "blume-capel"

    coupling: float = 1.0
    crystal_field: float = 0.0

    def pair_energy(self) -> critica.Floats:
        return -self.coupling * np.outer(SPINS, SPINS)

    def site_energy(self) -> critica.Floats:
        return self.crystal_field * SPINS**2

    def spin_vectors(self) -> critica.Floats:
        return SPINS


@critica.hookimpl
def critica_models() -> list[type[critica.Model]]:
    return [BlumeCapel]
