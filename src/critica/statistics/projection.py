"""Learns the directions in which one phase is ordered and its neighbour is not.

A broken symmetry shows as a few principal components that stand clear of all others: the
ordered phase sits at one of several points along them. Order of one sign shows as a shift.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import linalg
from sklearn.utils.extmath import randomized_svd

from critica.contracts import Floats

_CLEAR_GAP = 2.5
_SOME_CONTRAST, _CLEAR_CONTRAST = 2.0, 10.0
_LOPSIDED = 0.2
_WELL_ORDERED = 0.5  # of the shift between the phases
_OFTEN = 0.25  # midway between a field's none and a symmetry's half
_CLEAR_SHIFT = 1.5


@dataclass(frozen=True)
class Phase:
    """Feature vectors of one phase, a row per sample: some to fit, and others to judge the fit.

    ``critical`` holds samples from near the transition, by control value. Their fluctuations
    show the directions of order even if every ordered chain is stuck in one state.
    """

    fit: Floats
    check: Floats
    critical: tuple["Phase", ...] = ()

    def fluctuations(self, half: Literal["fit", "check"]) -> Floats:
        """Each sample's distance from the mean of its own kind."""
        parts = [getattr(each, half) for each in (self, *self.critical)]
        means = [parts[0].mean(axis=0), *map(_mean, self.critical)]
        return np.concatenate([part - mean for part, mean in zip(parts, means, strict=True)])


@dataclass(frozen=True)
class Recipe:
    """The choices made at one size, which all sizes then follow so that their curves compare.

    ``ordered`` is 0 for the low phase and 1 for the high one. Of ``components`` principal
    components, ``kept`` are new in that phase. With no components, the order is a shift.
    """

    ordered: int
    components: int = 0
    kept: int = 1

    @property
    def breaks_symmetry(self) -> bool:
        return self.components > 0


@dataclass(frozen=True)
class Projection:
    """The order parameter is ``features @ weights - origin``; it is zero in disorder."""

    weights: Floats
    origin: Floats


def is_lopsided(phases: tuple[Phase, Phase]) -> bool:
    """Whether the means differ as they would not if all the ordered states were visited alike."""
    shift = _mean(phases[1]) - _mean(phases[0])
    spread = max(float(np.var(phase.check @ shift)) for phase in phases)
    return bool((shift @ shift) ** 2 > _LOPSIDED * spread)


def recipes(phases: tuple[Phase, Phase], most_components: int) -> list[Recipe]:
    """The kinds of order that tell the phases apart, the most promising first."""
    found = [_broken_symmetry(phases, side, most_components) for side in (0, 1)]
    ranked = sorted(filter(None, found), key=lambda entry: entry[1], reverse=True)
    symmetric = [recipe for recipe, _ in ranked[:1]]
    # Where a symmetry clearly breaks, a shift is only its by-product.
    return symmetric if ranked and ranked[0][1] > _SOME_CONTRAST else symmetric + _shift(phases)


def new_order(
    phases: tuple[Phase, Phase], ordered: int, most_components: int, disordered: Phase
) -> bool:
    """Whether one of two ordered phases clearly breaks a symmetry that the other keeps."""
    found = _broken_symmetry(phases, ordered, most_components)
    if found is None or found[1] <= _CLEAR_CONTRAST:
        return False
    # Chains stuck in one state are narrow too, but they lie far from the disordered centre.
    directions = _components(phases[ordered], found[0].components)
    wide, narrow = (
        (phases[side].check - _mean(disordered)) @ directions for side in (ordered, 1 - ordered)
    )
    ratios = _ratios(wide.T @ wide / len(wide), narrow.T @ narrow / len(narrow))[0]
    return bool(ratios[0] > _CLEAR_CONTRAST)


def project(phases: tuple[Phase, Phase], recipe: Recipe, *, unmix: bool = False) -> Projection:
    """Learn the weights. ``unmix`` is for features that mix the order with a smooth drift."""
    ordered, other = phases[recipe.ordered], phases[1 - recipe.ordered]
    shift = _mean(ordered) - _mean(other)
    if not recipe.breaks_symmetry:
        weights = shift[:, None] / np.linalg.norm(shift)
    else:
        weights = _components(ordered, recipe.components)
        if recipe.kept < recipe.components:
            newest = _contrasts(ordered, other, weights)[1][:, : recipe.kept]
            weights = weights @ np.linalg.qr(newest)[0]
        if unmix:
            weights = _unmixed(weights, shift, other)
    return Projection(weights.astype(np.float32), (_mean(other) @ weights).astype(np.float32))


def _unmixed(directions: Floats, shift: Floats, other: Phase) -> Floats:
    """The least noisy weights that read off ``directions`` and are blind to the shift."""
    across = shift - directions @ (shift @ directions)
    is_distinct = across @ across > 0.01 * (shift @ shift)
    signals = np.column_stack([directions, shift]) if is_distinct else directions
    noise = np.cov(np.concatenate([other.fit, other.check]).T)
    noise += (1e-2 * np.trace(noise) / len(noise) + 1e-30) * np.eye(len(noise))
    whitened = np.linalg.solve(noise, signals)
    return np.asarray(whitened @ np.linalg.inv(signals.T @ whitened))[:, : directions.shape[1]]


def _broken_symmetry(
    phases: tuple[Phase, Phase], side: int, most: int
) -> tuple[Recipe, float] | None:
    """The recipe if this side is the ordered one, and how many times wider it is spread."""
    ordered, other = phases[side], phases[1 - side]
    count = min(most, len(ordered.fit) // 3, ordered.fit.shape[1] - 1)
    if count < 1:
        return None
    directions = _components(ordered, count + 1)
    # Judged on other samples, since the fit finds a wide spread even in noise.
    spread = np.mean((ordered.fluctuations("check") @ directions) ** 2, axis=0)
    if not spread[0] > 0:
        return None
    spread = spread + 1e-3 * spread.max()
    gaps = np.minimum.accumulate(spread)[:-1] / np.maximum.accumulate(spread[::-1])[::-1][1:]
    clear = np.flatnonzero(gaps >= _CLEAR_GAP)
    if not clear.size:
        return None
    # Stuck chains visit the states unevenly, which opens gaps among the true components.
    directions = directions[:, : (clear[-1] if ordered.critical else gaps.argmax()) + 1]
    # Stuck chains hardly vary along the order, but the ordered phase is still the quieter one.
    quieter = 0.0
    if ordered.critical:
        quieter = _unexplained(other, directions) / (_unexplained(ordered, directions) + 1e-12)
        if quieter < 1:
            return None
    shift = (_mean(ordered) - _mean(other)) @ directions
    is_one_state = shift @ shift > 4 * spread[: shift.size].sum()
    if is_one_state and _orders_otherwise(ordered, other, directions) < _OFTEN:
        return None
    contrasts = _contrasts(ordered, other, directions)[0]
    # Order that the other phase has too belongs to another transition.
    is_new = contrasts > (contrasts[0] ** 0.4 if contrasts[0] > 2 * _SOME_CONTRAST else 0)
    return Recipe(side, shift.size, int(is_new.sum())), max(float(contrasts[0]), quieter)


def _unexplained(phase: Phase, directions: Floats) -> float:
    """The variance of a phase that is not along the directions."""
    return float(phase.check.var(axis=0).sum() - (phase.check @ directions).var(axis=0).sum())


def _orders_otherwise(ordered: Phase, other: Phase, directions: Floats) -> float:
    """The share of the well-ordered critical samples that point away from the ordered phase.

    A field leaves almost none, whereas a symmetry makes all its ordered states alike.
    """
    if not ordered.critical:
        return 0.0
    shift = (_mean(ordered) - _mean(other)) @ directions
    samples = np.concatenate([each.check for each in ordered.critical])
    m = (samples - _mean(other)) @ directions
    m = m[np.linalg.norm(m, axis=1) > _WELL_ORDERED * np.linalg.norm(shift)]
    return np.count_nonzero(m @ shift < 0) / max(len(m), 1)


def _shift(phases: tuple[Phase, Phase]) -> list[Recipe]:
    """Order of one sign. The ordered phase is the one that varies less."""
    direction = phases[1].fit.mean(axis=0) - phases[0].fit.mean(axis=0)
    low, high = (phase.check @ direction for phase in phases)
    if high.mean() - low.mean() <= _CLEAR_SHIFT * np.hypot(low.std(), high.std()):
        return []
    return [Recipe(int(np.argmin([phase.check.var(axis=0).sum() for phase in phases])))]


def _components(phase: Phase, count: int) -> Floats:
    centred = phase.fluctuations("fit")
    return np.asarray(randomized_svd(centred, count, n_iter=4, random_state=0)[2].T)


def _contrasts(ordered: Phase, other: Phase, directions: Floats) -> tuple[Floats, Floats]:
    """Ratios of the two phases' variances, largest first, and the mixtures that have them."""
    wide, narrow = ordered.fluctuations("check") @ directions, other.check @ directions
    return _ratios(wide.T @ wide / len(wide), np.atleast_2d(np.cov(narrow.T)))


def _ratios(wide: Floats, narrow: Floats) -> tuple[Floats, Floats]:
    floor = (1e-4 * np.trace(wide) + 1e-30) * np.eye(len(wide))
    ratios, mixtures = linalg.eigh(wide, narrow + floor)
    return ratios[::-1], mixtures[:, ::-1]


def _mean(phase: Phase) -> Floats:
    total = phase.fit.sum(axis=0) + phase.check.sum(axis=0)
    return np.asarray(total / (len(phase.fit) + len(phase.check)))
