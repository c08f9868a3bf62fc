"""Frees chains that are trapped in a phase of negligible weight.

Near a first-order transition a phase can outlive any run, though it weighs nothing. A flat
interface has no barrier to cross: it drifts into the lighter phase. So trial chains start half in
each. A phase with weight w against the other's 1 wins a trial with odds √w, and the heavier one
is likely to win them all only if w is below a thousandth.
"""

from typing import NamedTuple

import numpy as np

from critica import Floats, Integers
from critica_plugins.spins.chains import Chains

_TRIALS = 24
_WON = 0.85  # Of the way from one phase's energy to the other's.
_SWEEPS_PER_LOOK = 8


class Phase(NamedTuple):
    chains: Integers
    energy: float


def chains_by_phase(energies: Floats) -> tuple[Phase, Phase] | None:
    """The lower and the upper phase of energies [chain, draw], if each chain keeps to one."""
    recent = energies[:, -energies.shape[1] // 3 :]
    above = recent > (recent.min() + recent.max()) / 2
    low, high = np.flatnonzero(~above.any(axis=1)), np.flatnonzero(above.all(axis=1))
    if len(low) + len(high) < len(above) or len(low) == 0 or len(high) == 0:
        return None
    return Phase(low, recent[low].mean()), Phase(high, recent[high].mean())


def free_trapped(chains: Chains, lower: Phase, upper: Phase, most_sweeps: int) -> bool:
    """If one of the two phases is negligible, move its chains to the other."""
    (low, bottom), (high, top) = lower, upper
    trials = chains.branch(_TRIALS)
    half = slice(len(chains.grid.starts) // 2)
    for trial in range(_TRIALS):
        trials.rows(trial)[:] = chains.rows(low[trial % len(low)])
        trials.rows(trial)[half] = chains.rows(high[trial % len(high)])[half]
    rose = fell = np.zeros(_TRIALS, bool)
    while (
        not (rose.all() or fell.all() or (rose.any() and fell.any())) and trials.age < most_sweeps
    ):
        height = (trials.run(2, _SWEEPS_PER_LOOK).energy.mean(axis=1) - bottom) / (top - bottom)
        rose, fell = rose | (height > _WON), fell | (height < 1 - _WON)
    chains.cost += trials.cost
    if not (rose != fell).all() or rose.any() == fell.any():
        return False
    for number, chain in enumerate(low if rose.all() else high):
        chains.rows(int(chain))[:] = trials.rows(number % _TRIALS)
    return True
