"""The perceptron: which sets of p = αN random patterns can N weights store?"""

from critica import Model, hookimpl
from critica_plugins.perceptron.model import Perceptron

__all__ = ["Perceptron"]


@hookimpl
def critica_models() -> list[type[Model]]:
    return [Perceptron]
