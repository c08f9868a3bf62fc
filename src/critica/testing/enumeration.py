"""Compares a spin model's samples with the exact sum over every configuration."""

import math
from typing import Any

import numpy as np
from scipy import stats

from critica import registry
from critica.contracts import Array, Floats, Model, Request
from critica.errors import InputError
from critica.testing.common import require

MOST_CONFIGURATIONS = 2**19
_CHAINS = 48
_CLASSES = 6
_FALSE_ALARMS = 1e-5


def enumerable_size(model: Model) -> int | None:
    """The largest size whose configurations can be listed, if the model can give their energy."""
    if not hasattr(model, "energy"):
        return None
    for size in range(12, 1, -1):
        layout = model.layout(size)
        if layout and layout.states and layout.states**layout.sites <= MOST_CONFIGURATIONS:
            try:
                model.check(Request(size=size, controls=(1.0,), chains=1, draws=1, seed=0))
            except InputError:
                return None
            return size
    return None


def check_enumeration(
    model: Any,
    *,
    size: int | None = None,
    temperatures: tuple[float, ...] | None = None,
    draws: int = 500,
    seed: int = 1,
    **options: Any,
) -> None:
    """Check that the samples follow exp(−E/T), with E from ``model.energy(configurations)``.

    That method gives the energy per site. ``options``, such as ``algorithm``, go to the request.
    A correct sampler fails once in 100,000 seeds.
    """
    model = registry.resolve(Model, model)
    size = size or enumerable_size(model)
    layout = model.layout(size) if size else None
    if not (size and layout and layout.states):
        raise InputError(f"{model.name} has no size whose configurations can be listed")
    digits = (layout.states,) * layout.sites
    if math.prod(digits) > MOST_CONFIGURATIONS:
        raise InputError(f"size {size} has more than {MOST_CONFIGURATIONS:,} configurations")
    every = np.indices(digits, np.uint8).reshape(layout.sites, -1).T
    energy = model.energy(every.reshape(-1, *layout.shape))

    low, high = model.suggested_range()
    temperatures = temperatures or (0.6 * low + 0.4 * high, 0.3 * low + 0.7 * high)
    request = Request(
        size=size, controls=temperatures, chains=_CHAINS, draws=draws, seed=seed, **options
    )
    sampled = model.sample(request)
    spins = np.reshape(sampled.configuration, (len(temperatures), _CHAINS, draws, -1))
    drawn = np.ravel_multi_index(tuple(np.moveaxis(spins, -1, 0)), digits)
    if "energy" in sampled.observables:
        matches = np.allclose(sampled.observables["energy"], energy[drawn], atol=1e-10)
        require(matches, model, "the recorded energy is not that of the configuration")

    for temperature, index in zip(temperatures, drawn, strict=True):
        probability = np.exp(-layout.sites * (energy - energy.min()) / temperature)
        probability /= probability.sum()
        features = _features(every, energy, probability)
        limit = stats.t.isf(_FALSE_ALARMS / (2 * len(features) * len(temperatures)), _CHAINS - 1)
        for name, values in features.items():
            # Chains are independent, so their scatter gives the error whatever their memory.
            means, exact = values[index].mean(axis=1), probability @ values
            independent = math.sqrt(probability @ (values - exact) ** 2 / index.size)
            error = max(means.std(ddof=1) / math.sqrt(_CHAINS), independent / 2)
            require(
                abs(means.mean() - exact) <= limit * error + 1e-12,
                model,
                f"at size {size} and temperature {temperature:g}, {name} is "
                f"{means.mean():.5g} ± {error:.1g}, but enumeration gives {exact:.5g}",
            )


def _features(every: Array, energy: Floats, probability: Floats) -> dict[str, Array]:
    """Functions of a configuration, among them classes that cut across every symmetry."""
    features: dict[str, Array] = {"the energy": energy, "the energy squared": energy**2}
    classes = {
        "energy level": np.unique(energy.round(9), return_inverse=True)[1],
        "first spin": every[:, 0],
        "number of spins like the first": (every == every[:, :1]).sum(axis=1),
        "arbitrary class": np.random.default_rng(0).integers(_CLASSES, size=len(every)),
    }
    for name, labels in classes.items():
        weights = np.bincount(labels, probability)
        for label in np.flatnonzero((weights > 0.01) & (weights < 0.99)):
            features[f"the share of {name} {label}"] = labels == label
    return features
