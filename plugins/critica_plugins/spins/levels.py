"""Rounds a Hamiltonian to the byte-sized levels that the vector kernels add and look up.

The rounding error is known, and widens the bounds in `Thresholds`; it never changes a probability.
Most models lose nothing: their energies are whole multiples of one unit.
"""

import math
from dataclasses import dataclass

import numpy as np

from critica import Array, Floats
from critica_plugins.spins.kernels.tables import Energies, Thresholds
from critica_plugins.spins.kernels.vectors import PAGE

# A change of level, with its slack, must fit a signed byte. With two states the slack may be as
# large as the change, since the heat bath tells falls in energy apart too.
_MOST_LEVELS, _MOST_LEVELS_OF_TWO_STATES = 104, 56
_TOLERANCE = 1e-13


def paged(values: Array) -> Array:
    """A byte table, padded to whole pages."""
    table = np.zeros(PAGE * math.ceil(values.size / PAGE), np.uint8)
    table[: values.size] = values.ravel()
    return table


def scaled_probability(cost: Floats, temperature: float, glauber: bool = False) -> Array:
    """The probability of accepting a move times 2¹⁶, rounded down to sixteen bits."""
    with np.errstate(over="ignore"):
        probability = np.exp(-(np.logaddexp if glauber else np.maximum)(cost / temperature, 0))
    return np.asarray(np.minimum(65536 * probability, 65535), np.uint16)


@dataclass(frozen=True)
class Levels:
    """``error`` bounds the rounding of one spin's change of energy, and ``top`` that change."""

    energies: Energies
    pair_table: Array | None
    error: float
    top: int

    def thresholds(self, temperature: float, glauber: bool = False) -> Thresholds:
        slack = int(self.top if glauber else math.ceil(self.error))
        change = np.arange(self.top + slack + 1) - slack
        floor, ceiling = (
            scaled_probability((change + error) * self.energies.unit, temperature, glauber)
            for error in (self.error, -self.error)
        )
        return Thresholds(
            1 / temperature, slack, paged(floor >> 8), paged(floor & 255), paged(ceiling >> 8)
        )


def _residue(values: Floats, unit: float) -> float:
    residue = float(np.ptp(values / unit - np.rint(values / unit)))
    return residue if residue > _TOLERANCE * np.ptp(values) / unit else 0.0


def round_to_levels(pair: Floats, site: Floats, degree: int) -> Levels:
    """Choose the largest unit that loses nothing, or else the one that loses least."""
    q = len(site)
    distance = np.abs(np.subtract.outer(np.arange(q), np.arange(q)))
    by_distance = np.allclose(pair, pair[0, distance], rtol=0, atol=_TOLERANCE * np.ptp(pair))
    bond, field = pair - pair[0, 1], site - site.min()
    span = degree * np.ptp(bond) + np.ptp(field) or 1.0
    distinct = np.unique(bond)

    def error(unit: float) -> float:
        return degree * _residue(distinct, unit) + _residue(field, unit)

    if by_distance or q * q <= 256:
        largest = np.ptp(bond) or span
        most = _MOST_LEVELS_OF_TWO_STATES if q == 2 else _MOST_LEVELS
        units = [largest / n for n in range(1, int(most * largest / span) + 1)]
        unit = min([*units, span / most], key=lambda unit: error(unit) * unit)
    else:
        unit = 4 * span  # No byte can index the pairs: all round to 0, and are settled exactly.

    bond_levels, site_levels = np.rint(bond / unit).astype(int), np.rint(field / unit).astype(int)
    potts_like = np.array_equal(bond_levels, bond_levels[0, 0] * np.eye(q))
    energies = Energies(
        pair=pair,
        site=site,
        unit=float(unit),
        exact=error(unit) == 0,
        equal_level=int(bond_levels[0, 0]),
        by_distance=bool(by_distance),
        site_levels=paged(site_levels if field.any() else site_levels[:0]),
        offset=float(degree / 2 * pair[0, 1] + site.min()),
    )
    table = None if potts_like else paged(bond_levels[0] if by_distance else bond_levels)
    return Levels(energies, table, error(unit), degree * np.ptp(bond_levels) + site_levels.max())
