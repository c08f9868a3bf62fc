"""Runs chains until those that started hot and cold agree, and measures their memory."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from critica import Array, Floats
from critica.statistics.autocorrelation import integrated_time, r_hat
from critica_plugins.spins.chains import Series

_FIRST_DRAWS, _MOST_DRAWS = 32, 192
_TIMES_PER_CHAIN, _TIMES_IN_ALL = 12, 80  # Autocorrelation times that the judged stretch must span.
_R_HAT_LIMIT = 1.1
_SIGMAS = 4


class Sampler(Protocol):
    hot: Array

    def run(self, draws: int, spacing: int, configurations: bool = False) -> Series: ...


def _observables(series: Series) -> Floats:
    """[observable, chain, draw], for any number of temperatures."""
    both = np.stack([series.energy, series.order])
    # Single precision hides the rounding that tells equivalent ground states apart.
    return both.reshape(-1, *both.shape[-2:]).astype(np.float32).astype(float)


def _starts_differ(values: Floats, hot: Array, tau: float) -> bool:
    """Whether the hot and the cold chains' means differ by more than chance."""
    if hot.all() or not hot.any():
        return False
    variance = values.var() * tau / values.shape[1] * (1 / hot.sum() + 1 / (~hot).sum())
    return bool((values[hot].mean() - values[~hot].mean()) ** 2 > _SIGMAS**2 * variance + 1e-24)


@dataclass(frozen=True)
class Verdict:
    """What a stretch of draws shows. ``tau`` is in sweeps."""

    agreed: bool | None
    tau: float | None
    r_hat: float | None


def _worst_r_hat(observables: Floats) -> float:
    return max(r_hat(values) for values in observables)


def pilot(sampler: Sampler) -> Iterator[tuple[Verdict, Floats]]:
    """Run ever longer, and judge all but the first quarter. Yield that stretch's energies too."""
    hot, spacing = sampler.hot, 1
    history = _observables(sampler.run(_FIRST_DRAWS, spacing))
    span = max(_TIMES_PER_CHAIN, _TIMES_IN_ALL / len(hot))
    while True:
        judged = history[..., history.shape[-1] // 4 :]
        times = [integrated_time(values) for values in judged]
        agreed = judged.shape[-1] >= span * max(times) and not any(
            _starts_differ(values, hot, tau) for values, tau in zip(judged, times, strict=True)
        )
        # τ is at least one draw, which says nothing once the draws are far apart.
        yield (
            Verdict(agreed, max(times) * spacing, _worst_r_hat(judged) if agreed else None),
            judged[0],
        )
        if history.shape[-1] > _MOST_DRAWS:
            history, spacing = history[..., ::-2][..., ::-1], 2 * spacing
        more = _observables(sampler.run(history.shape[-1] // 3, spacing))
        history = np.concatenate([history, more], axis=-1)


def judge(series: Series, hot: Array, spacing: int) -> Verdict:
    """Judge the draws themselves, when the user chose the warm-up."""
    observables = _observables(series)
    _, chains, draws = observables.shape
    # The scatter of the chains' means needs no autocorrelation time.
    if any(_starts_differ(values.mean(axis=1, keepdims=True), hot, 1) for values in observables):
        return Verdict(False, None, None)
    if draws < 4:
        return Verdict(None, None, None)
    worst = _worst_r_hat(observables)
    chance = _SIGMAS * math.sqrt(2 / (2 * chains - 1)) / (draws // 2)
    tau = spacing * max(integrated_time(values) for values in observables)
    if worst**2 > _R_HAT_LIMIT**2 + 2 * chance:
        return Verdict(False, tau, worst)
    return Verdict(True if worst < _R_HAT_LIMIT else None, tau, worst)
