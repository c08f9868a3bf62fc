"""The Potts, Ising and clock models."""

import math

import numpy as np
from pydantic import Field

from critica import Floats
from critica_plugins.spins.hamiltonian import MOST_STATES
from critica_plugins.spins.lattices import LatticeName
from critica_plugins.spins.model import SpinModel

# Monte Carlo values of J/Tc for the Potts model on the cubic lattice.
_CUBIC_COUPLINGS = {2: 2 / 4.511523, 3: 0.550565}
_MANY_STATES = {2: 16, 3: 5}
_SMALL_SIZES = {2: (6, 8, 10, 12, 16, 20, 24, 32, 48), 3: (3, 4, 5, 6, 8, 10, 12, 16)}


def _potts_critical_point(q: int, lattice: LatticeName, coupling: float) -> float | None:
    """Tc with no field. On planar lattices v = exp(J/Tc) − 1 is the root of a polynomial."""
    if q == 2 and lattice != "triangular":
        coupling = abs(coupling)  # Flipping one sublattice changes the sign of J.
    if coupling <= 0 or lattice == "chain":
        return None
    if lattice == "cubic":
        return coupling / _CUBIC_COUPLINGS[q] if q in _CUBIC_COUPLINGS else None
    polynomial = {
        "square": [1, 0, -q],
        "triangular": [1, 3, 0, -q],
        "honeycomb": [1, 0, -3 * q, -q * q],
    }[lattice]
    return coupling / math.log1p(np.roots(polynomial).real.max())


class Potts(SpinModel):
    """The q-state Potts model, H = −J Σ δ(s, s′) − h Σ δ(s, 0)."""

    q: int = Field(3, ge=2, le=MOST_STATES, description="The number of states.")
    coupling: float = Field(1.0, description="J; negative for an antiferromagnet.")
    field: float = Field(0.0, description="h, which favours state 0.")

    def pair_energy(self) -> Floats:
        return -self.coupling * np.eye(self.q)

    def site_energy(self) -> Floats:
        return np.where(np.arange(self.q) == 0, -self.field, 0.0)

    def suggested_sizes(self) -> tuple[int, ...]:
        # With many states the barrier between the phases soon grows too high for any sampler.
        dimensions = self.hamiltonian().lattice.dimensions
        if self.coupling > 0 and self.q >= _MANY_STATES.get(dimensions, math.inf):
            return _SMALL_SIZES[dimensions]
        return super().suggested_sizes()

    def exact_critical_point(self) -> float | None:
        return None if self.field else _potts_critical_point(self.q, self.lattice, self.coupling)


class Ising(SpinModel):
    """The Ising model, H = −J Σ s s′ − h Σ s. State 0 is s = −1, and state 1 is s = +1."""

    coupling: float = Field(1.0, description="J; negative for an antiferromagnet.")
    field: float = Field(0.0, description="h, which favours s = +1.")

    def spin_vectors(self) -> Floats:
        return np.array([-1.0, 1.0])

    def pair_energy(self) -> Floats:
        return -self.coupling * np.outer(self.spin_vectors(), self.spin_vectors())

    def site_energy(self) -> Floats:
        return -self.field * self.spin_vectors()

    def exact_critical_point(self) -> float | None:
        return None if self.field else _potts_critical_point(2, self.lattice, 2 * self.coupling)


class Clock(SpinModel):
    """The q-state clock model, H = −J Σ cos(θ − θ′) − h Σ cos θ, with θ = 2πs/q."""

    q: int = Field(4, ge=2, le=MOST_STATES, description="The number of angles.")
    coupling: float = Field(1.0, description="J; negative for an antiferromagnet.")
    field: float = Field(0.0, description="h, which favours θ = 0.")

    def _cosine(self, steps: Floats) -> Floats:
        # Folding the angle makes the reflections exact in floating point.
        return np.cos(2 * np.pi * np.minimum(steps % self.q, -steps % self.q) / self.q)

    def spin_vectors(self) -> Floats:
        angles = 2 * np.pi * np.arange(self.q) / self.q
        return np.column_stack([np.cos(angles), np.sin(angles)])

    def pair_energy(self) -> Floats:
        states = np.arange(self.q, dtype=float)
        return -self.coupling * self._cosine(states[:, None] - states)

    def site_energy(self) -> Floats:
        return -self.field * self._cosine(np.arange(self.q, dtype=float))

    def exact_critical_point(self) -> float | None:
        # Two and three angles are Potts models; four are two Ising models.
        if self.field or self.q > 4:
            return None
        q, scale = {2: (2, 2.0), 3: (3, 1.5), 4: (2, 1.0)}[self.q]
        return _potts_critical_point(q, self.lattice, scale * self.coupling)
