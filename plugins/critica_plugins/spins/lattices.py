"""The periodic lattices."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from critica import Integers

LatticeName: TypeAlias = Literal["chain", "square", "triangular", "honeycomb", "cubic"]


@dataclass(frozen=True)
class Lattice:
    """``steps`` lead from a cell to its neighbours, one for each bond.

    With two sites in a cell, each bond joins a first site to a second.
    """

    steps: tuple[tuple[int, ...], ...]
    sites_per_cell: int = 1
    sublattices: int = 2
    smallest: int = 2

    @property
    def dimensions(self) -> int:
        return len(self.steps[0])

    @property
    def degree(self) -> int:
        return 2 * len(self.steps) // self.sites_per_cell

    def shape(self, size: int) -> tuple[int, ...]:
        return (size,) * self.dimensions + ((2,) if self.sites_per_cell == 2 else ())

    def sites(self, size: int) -> int:
        return math.prod(self.shape(size))

    def neighbours(self, size: int, sites: Integers) -> Integers:
        """The neighbours [axis, site, k] of the sites with coordinates [axis, site]."""
        steps = np.transpose(self.steps)[:, None, :]
        if self.sites_per_cell == 1:
            return np.asarray((sites[..., None] + np.concatenate([steps, -steps], axis=-1)) % size)
        cells, member = sites[:-1, :, None], sites[-1:, :, None]
        others = np.repeat(1 - member, len(self.steps), axis=-1)
        return np.concatenate([(cells + (1 - 2 * member) * steps) % size, others])

    def sublattice(self, sites: Integers) -> Integers:
        """A colouring in which neighbours differ, if the size is a multiple of ``sublattices``."""
        colours: Integers = sites[-1] if self.sites_per_cell == 2 else sites.sum(axis=0)
        return colours % self.sublattices


LATTICES: dict[str, Lattice] = {
    "chain": Lattice(((1,),)),
    "square": Lattice(((1, 0), (0, 1))),
    "triangular": Lattice(((1, 0), (0, 1), (1, 1)), sublattices=3, smallest=3),
    "honeycomb": Lattice(((0, 0), (-1, 0), (0, -1)), sites_per_cell=2),
    "cubic": Lattice(((1, 0, 0), (0, 1, 0), (0, 0, 1))),
}
