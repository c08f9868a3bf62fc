"""Specific heat, susceptibility and Binder cumulant, from samples of the energy and the order."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from critica.contracts import Array, Floats


@dataclass(frozen=True)
class Quantity:
    """A function of the means of some powers of one observable.

    ``formula`` takes the number of sites and those means, and works elementwise. The observable
    is first divided by ``temperature ** per_temperature``.
    """

    observable: str
    powers: tuple[int, ...]
    formula: Callable[..., Floats]
    per_temperature: float = 0

    def series(self, values: Array, temperature: Floats | float) -> list[Floats]:
        """What to average, given the samples of the observable and their temperatures."""
        scaled = np.asarray(values, float) / temperature**self.per_temperature
        return [scaled**power for power in self.powers]

    def statistic(self, sites: int) -> Callable[..., Floats]:
        """The function of the means of `series`, for a `Resampler`."""
        return partial(self.formula, sites)


def _fluctuation(sites: int, mean: Floats, square: Floats) -> Floats:
    return sites * (square - mean**2)


def _binder_cumulant(sites: int, square: Floats, fourth: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return 1 - fourth / (3 * square**2)


QUANTITIES = {
    "energy": Quantity("energy", (1,), lambda sites, mean: mean),
    "order_parameter": Quantity("order_parameter", (1,), lambda sites, mean: mean),
    "specific_heat": Quantity("energy", (1, 2), _fluctuation, per_temperature=1),
    "susceptibility": Quantity("order_parameter", (1, 2), _fluctuation, per_temperature=0.5),
    "binder_cumulant": Quantity("order_parameter", (2, 4), _binder_cumulant),
}


def available(observables: Container[Any]) -> dict[str, Quantity]:
    """The quantities that follow from these stored observables."""
    return {name: each for name, each in QUANTITIES.items() if each.observable in observables}
