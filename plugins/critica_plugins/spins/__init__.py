"""Spin models on one Monte Carlo engine. Subclass `SpinModel` for a new one."""

from critica import Model, hookimpl
from critica_plugins.spins.builtin import Clock, Ising, Potts
from critica_plugins.spins.model import SpinModel

__all__ = ["Clock", "Ising", "Potts", "SpinModel"]


@hookimpl
def critica_models() -> list[type[Model]]:
    return [Potts, Ising, Clock]
