"""The base of every spin model: it supplies energies, and the engine does the rest."""

import functools
import math
from abc import abstractmethod
from dataclasses import replace

import numpy as np
from pydantic import Field

from critica import Array, Draws, Floats, InputError, Layout, Model, Request
from critica_plugins.spins.algorithms import TEMPERING, check_algorithm
from critica_plugins.spins.hamiltonian import Hamiltonian
from critica_plugins.spins.lattices import LATTICES, LatticeName

MOST_SITES = 2**26
LONGEST_ODD_CHAIN = 2**17  # Each of its sites takes a row of memory to itself.
MOST_DAYS = 100  # For one task, which a resumed job must draw again from its start.

_SIZES = {
    1: (16, 32, 64, 128, 256, 512, 1024, 2048),
    2: (8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256),
    3: (4, 6, 8, 12, 16, 24, 32, 48),
}
_FEWEST_CHAINS_PER_TASK = 4  # Two hot and two cold.
_MOST_CHAINS_PER_TASK = 64
_SPINS_WORTH_A_TASK = 2**22


class SpinModel(Model):
    """Spins with q states on a periodic lattice: H = Σ pair_energy[s, s′] + Σ site_energy[s]."""

    lattice: LatticeName = Field("square", description="The periodic lattice.")

    @abstractmethod
    def pair_energy(self) -> Floats:
        """The energy of a bond, as a symmetric table of shape (q, q)."""

    def site_energy(self) -> Floats:
        """The energy of each state by itself, of shape (q,)."""
        return np.zeros(len(self.pair_energy()))

    def spin_vectors(self) -> Floats:
        """A number or vector for each state; the order parameter is the length of their mean.

        The default treats all states alike: they are the corners of a simplex.
        """
        q = len(self.pair_energy())
        return (np.eye(q) - 1 / q) * math.sqrt(q / (q - 1))

    def energy(self, configurations: Array) -> Floats:
        """The energy per site of configurations [sample, *sites]."""
        return self.hamiltonian().energy(np.asarray(configurations))

    def hamiltonian(self) -> Hamiltonian:
        """The energies as the engine sees them."""
        tables = (self.pair_energy(), self.site_energy(), self.spin_vectors())
        arrays = (np.asarray(table, float) for table in tables)
        return _hamiltonian(self.lattice, *((array.shape, array.tobytes()) for array in arrays))

    def layout(self, size: int) -> Layout:
        return Layout(LATTICES[self.lattice].shape(size), states=self.hamiltonian().q)

    def suggested_sizes(self) -> tuple[int, ...]:
        hamiltonian = self.hamiltonian()
        sizes = _SIZES[hamiltonian.lattice.dimensions]
        if hamiltonian.staggered and hamiltonian.lattice.sublattices == 3:
            return (6, *(size for size in (12, 18, 24, 36, *sizes[5:]) if size % 3 == 0))
        return sizes

    def suggested_range(self) -> tuple[float, float]:
        # Mean-field theory bounds any Tc by half of what a spin's bonds can cost.
        hamiltonian = self.hamiltonian()
        scale = hamiltonian.lattice.degree * np.ptp(hamiltonian.pair) or np.ptp(hamiltonian.site)
        return 0.05 * float(scale or 1), 0.6 * float(scale or 1)

    def check(self, request: Request) -> None:
        hamiltonian = self.hamiltonian()
        lattice, size = hamiltonian.lattice, request.size
        if size < lattice.smallest:
            raise InputError(
                f"size {size} is too small: the {self.lattice} lattice needs at least "
                f"{lattice.smallest}, or a site would be its own neighbour"
            )
        if lattice.sites(size) > MOST_SITES:
            raise InputError(
                f"size {size} has {lattice.sites(size):,} sites; the most is {MOST_SITES:,}"
            )
        if lattice.dimensions == 1 and size % 2 and size > LONGEST_ODD_CHAIN:
            raise InputError(f"a chain of more than {LONGEST_ODD_CHAIN:,} sites must be even")
        for temperature in request.controls:
            if not (0 < temperature < math.inf and 1 / temperature < math.inf):
                raise InputError(f"the temperature must be above zero and finite: {temperature:g}")
        if request.algorithm is not None:
            check_algorithm(request.algorithm, hamiltonian, self.name)
        if request.algorithm == TEMPERING and len(request.controls) < 2:
            raise InputError("tempering swaps between temperatures, so it needs at least two")
        if request.sweeps or request.warmup:
            _refuse_endless(hamiltonian, request)

    def split(self, request: Request) -> list[Request]:
        """One task per temperature, unless they exchange; and several for many chains."""
        tasks = [request] if request.algorithm == TEMPERING else super().split(request)
        spins = request.chains * request.draws * (request.sweeps or 1)
        spins *= self.hamiltonian().lattice.sites(request.size)
        parts = math.ceil(request.chains / _MOST_CHAINS_PER_TASK)
        if len(tasks) * parts in (1, 3) and spins >= _SPINS_WORTH_A_TASK:
            parts = max(parts, min(2 * parts, request.chains // _FEWEST_CHAINS_PER_TASK))
        # An even share keeps as many hot starts as cold ones in each task.
        share = 2 * math.ceil(request.chains / parts / 2)
        return [
            replace(
                task,
                first_chain=request.first_chain + first,
                chains=min(share, request.chains - first),
            )
            for task in tasks
            for first in range(0, request.chains, share)
        ]

    def sample(self, request: Request) -> Draws:
        from critica_plugins.spins.sampling import sample

        # How long a job may be was settled when it was planned.
        self.check(replace(request, sweeps=None, warmup=None))
        return sample(self.hamiltonian(), request)


def _refuse_endless(hamiltonian: Hamiltonian, request: Request) -> None:
    from critica_plugins.spins.chains import least_sweep_cost

    sweeps = (request.warmup or 0) + request.draws * (request.sweeps or 1)
    chains = min(request.chains, _MOST_CHAINS_PER_TASK)
    days = sweeps * chains * least_sweep_cost(hamiltonian, request.size, request.algorithm) / 86400
    if days > MOST_DAYS:
        raise InputError(
            f"at size {request.size}, {chains} chains of {sweeps:.2g} sweeps would take about "
            f"{days:,.0f} CPU days at each temperature, and the most is {MOST_DAYS}; ask for fewer "
            "--sweeps, --warmup or --draws"
        )


@functools.lru_cache(maxsize=16)
def _hamiltonian(lattice: str, *tables: tuple[tuple[int, ...], bytes]) -> Hamiltonian:
    """Cached, because finding its symmetries costs more than a small request."""
    arrays = (np.frombuffer(data).reshape(shape).copy() for shape, data in tables)
    return Hamiltonian(LATTICES[lattice], *arrays)
