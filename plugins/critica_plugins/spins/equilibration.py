"""Runs chains until those that started hot and cold agree, and measures their memory."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from critica import Array, Floats
from critica.statistics.autocorrelation import integrated_time, r_hat
from critica_plugins.spins.chains import Chains, Series

_FIRST_DRAWS, _MOST_DRAWS = 32, 192
# The autocorrelation times that a pilot's judged stretch must span.
_TIMES_PER_CHAIN, _TIMES_IN_ALL = 10, 80
_R_HAT_LIMIT = 1.1
_SIGMAS = 4


@dataclass(frozen=True)
class Mixing:
    """What a stretch of draws shows. ``tau`` is in sweeps."""

    agreed: bool | None
    tau: float | None = None
    r_hat: float | None = None

    @property
    def spacing(self) -> int:
        """Draws this far apart have a correlation of about exp(−2)."""
        return int((self.tau or 1) + 0.3)  # A short pilot's noise only ever raises τ above 1.


def _observables(series: Series) -> Floats:
    """[observable, chain, draw]. Under tempering each temperature adds its own observables."""
    both = np.stack([series.energy, series.order], axis=1)
    return both.reshape(len(both), -1, both.shape[-1]).swapaxes(0, 1)


def _rounded(observables: Floats) -> Floats:
    """Scaled to 1, and without the last bits, which tell equivalent ground states apart."""
    scale = np.abs(observables).max(axis=(1, 2), keepdims=True)
    return np.asarray(np.round(observables / scale.clip(1e-300), 10))


def _starts_differ(values: Floats, hot: Array, tau: float) -> bool:
    """Whether the hot and the cold chains' means differ by more than ``tau`` explains."""
    variance = values.var() * tau / values.shape[1] * (1 / hot.sum() + 1 / (~hot).sum())
    return bool((values[hot].mean() - values[~hot].mean()) ** 2 > _SIGMAS**2 * variance)


def pilot(chains: Chains) -> Iterator[tuple[Mixing, Floats]]:
    """Run ever longer, judging all but the first quarter. Yield that stretch's energies too."""
    hot, spacing = chains.hot, 1
    history = _observables(chains.run(_FIRST_DRAWS, spacing))
    span = max(_TIMES_PER_CHAIN, _TIMES_IN_ALL / len(hot))
    while True:
        stretch = history[..., history.shape[-1] // 4 :]
        judged = _rounded(stretch)
        # Chains that disagree or drift show as a time as long as the stretch.
        times = [integrated_time(values) for values in judged]
        agreed = judged.shape[-1] >= span * max(times) and not any(
            _starts_differ(values, hot, tau) for values, tau in zip(judged, times, strict=True)
        )
        agreed = agreed and chains.has_mixed()
        worst = max(map(r_hat, judged)) if agreed else None
        yield Mixing(agreed, max(times) * spacing, worst), stretch[0]
        if history.shape[-1] > _MOST_DRAWS:
            history, spacing = history[..., ::-2][..., ::-1], 2 * spacing
        more = _observables(chains.run(history.shape[-1] // 3, spacing))
        history = np.concatenate([history, more], axis=-1)


def _means_part(means: Floats, hot: Array) -> bool:
    """A t-test of hot against cold, in likelihood-ratio form. It works on a single draw."""
    if len(means) < 4 or np.ptp(means) == 0:
        return False
    within = hot.mean() * means[hot].var() + (~hot).mean() * means[~hot].var()
    return bool(within < means.var() * math.exp(-(_SIGMAS**2) / (len(means) - 2.5)))


def judge(series: Series, hot: Array, spacing: int) -> Mixing:
    """Judge the draws themselves, when the user chose the warm-up."""
    observables = _rounded(_observables(series))
    _, chains, draws = observables.shape
    parted = any(_means_part(values.mean(axis=1), hot) for values in observables)
    if draws < 4:
        return Mixing(False if parted else None)
    worst, tau = max(map(r_hat, observables)), spacing * max(map(integrated_time, observables))
    chance = 2 * _SIGMAS * math.sqrt(2 / (2 * chains - 1)) / (draws // 2)
    if parted or worst**2 > _R_HAT_LIMIT**2 + chance:
        return Mixing(False, tau, worst)
    # One chain has only one start, so it cannot show that it has forgotten it.
    return Mixing(True if worst < _R_HAT_LIMIT and chains > 1 else None, tau, worst)
