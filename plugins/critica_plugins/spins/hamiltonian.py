"""A model's energies on its lattice, and what follows from them: symmetries and ground states."""

import itertools
from functools import cached_property

import numpy as np

from critica import Array, Floats, InputError, Integers
from critica_plugins.spins.lattices import Lattice

MOST_STATES = 255
_SEARCHED_STATES = 24


class Hamiltonian:
    """H = Σ pair[s, s′] over bonds + Σ site[s]. ``vectors[s]`` is what a spin adds to the order."""

    def __init__(self, lattice: Lattice, pair: Floats, site: Floats, vectors: Floats) -> None:
        q = len(pair)
        if not 2 <= q <= MOST_STATES or pair.shape != (q, q) or site.shape != (q,):
            raise InputError(
                f"the pair and site energies have shapes {pair.shape} and {site.shape}; "
                f"they must be (q, q) and (q,), with q from 2 to {MOST_STATES}"
            )
        if len(vectors) != q:
            raise InputError(f"there are {len(vectors)} spin vectors for {q} states")
        if not (np.isfinite(pair).all() and np.isfinite(site).all()):
            raise InputError("the pair and site energies must be finite")
        self._tolerance = 1e-13 * np.abs(pair).max()
        if not self._same(pair, pair.T):
            raise InputError("the pair energy must be symmetric: E[a, b] = E[b, a]")
        self.lattice, self.q = lattice, q
        self.pair, self.site, self.vectors = pair, site, vectors.reshape(q, -1)

    def _same(self, first: Array | float, second: Array | float) -> bool:
        return bool(np.abs(first - second).max() <= self._tolerance)

    def energy(self, configurations: Array) -> Floats:
        """The plain definition, per site, for configurations [sample, *sites]."""
        shape = configurations.shape[1:]
        sites = np.indices(shape).reshape(len(shape), -1)
        neighbours = np.ravel_multi_index(tuple(self.lattice.neighbours(shape[0], sites)), shape)
        spins = configurations.reshape(len(configurations), -1)
        bonds = sum(self.pair[spins, spins[:, others]] for others in neighbours.T)
        return np.asarray((bonds / 2 + self.site[spins]).mean(axis=1))

    @property
    def largest_change(self) -> float:
        """The most by which one spin can change the energy."""
        return float(self.lattice.degree * np.ptp(self.pair) + np.ptp(self.site))

    @cached_property
    def staggered(self) -> bool:
        """Whether neighbours would rather differ."""
        return not self._same(self.pair.diagonal().min(), self.pair.min())

    def is_frustrated_at(self, size: int) -> bool:
        """Whether the staggered pattern fails to close round a lattice of this size."""
        lattice = self.lattice
        return self.staggered and lattice.sites_per_cell == 1 and size % lattice.sublattices != 0

    @cached_property
    def interchangeable(self) -> bool:
        """Whether the pair energy only asks if two states are equal, as in the Potts model."""
        potts = np.where(np.eye(self.q, dtype=bool), self.pair[0, 0], self.pair[0, 1])
        return self._same(self.pair, potts)

    @cached_property
    def _pair_symmetries(self) -> Array:
        """The rotations, reflections and bit flips of the states that keep the pair energy."""
        states = np.arange(self.q)
        k = states[:, None]
        flips = (states ^ k)[((states ^ k) < self.q).all(axis=1)]
        candidates = np.concatenate([(k + states) % self.q, (k - states) % self.q, flips])
        distinct = {row.tobytes(): row for row in candidates.astype(np.uint8)}.values()
        return np.array([p for p in distinct if self._same(self.pair[p][:, p], self.pair)])

    @cached_property
    def reflections(self) -> Array:
        """The symmetries of the pair energy that undo themselves: what clusters are flipped by."""
        symmetries, states = self._pair_symmetries[1:], np.arange(self.q)
        twice = np.take_along_axis(symmetries, symmetries, axis=1)
        return np.asarray(symmetries[(twice == states).all(axis=1)])

    @cached_property
    def clusters_are_ergodic(self) -> bool:
        """Whether reflections alone lead from any state to any other."""
        reached = np.arange(self.q) == 0
        while (more := reached | reached[self.reflections].any(axis=0)).sum() > reached.sum():
            reached = more
        return bool(reached.all())

    def random_symmetries(self, count: int, rng: np.random.Generator) -> Array:
        """Renamings [count, state] that change no energy. Any number of calls draws the same."""
        if not self.interchangeable:
            symmetries = self._pair_symmetries
            symmetries = symmetries[(self.site[symmetries] == self.site).all(axis=1)]
            return np.asarray(symmetries[(rng.random(count) * len(symmetries)).astype(int)])
        rank = np.unique(self.site, return_inverse=True)[1]
        renamings = np.empty((count, self.q), np.uint8)
        renamings[:, np.argsort(rank)] = np.argsort(rank + rng.random((count, self.q)), axis=1)
        return renamings

    @cached_property
    def ground_pattern(self) -> Integers:
        """The state of each sublattice in the lowest pattern that is uniform on each."""
        spread = np.linspace(0, self.q, _SEARCHED_STATES, endpoint=False).astype(int)
        states = np.union1d(spread, [1, self.site.argmin()])
        count = self.lattice.sublattices
        patterns = np.array(list(itertools.product(states, repeat=count)))
        bonds = self.pair[patterns, np.roll(patterns, 1, axis=1)]
        energy = (self.lattice.degree / 2 * bonds + self.site[patterns]).sum(axis=1)
        return np.asarray(patterns[energy.argmin()])

    @cached_property
    def directions(self) -> Floats:
        """What a spin adds to the order parameter, as [component, sublattice, state]."""
        count = self.lattice.sublattices
        angles = 2 * np.pi * np.arange(count) / count * self.staggered
        waves = [np.cos(angles)]
        if self.staggered and count > 2:
            waves = [np.sqrt(2) * np.cos(angles), np.sqrt(2) * np.sin(angles)]
        directions = np.einsum("ws,qc->wcsq", waves, self.vectors).reshape(-1, count, self.q)
        return np.ascontiguousarray(directions)
