"""What the checks of every kind of plugin share."""

import pickle
from typing import Any, TypeVar

import cloudpickle

from critica import registry
from critica.contracts import Plugin

P = TypeVar("P", bound=Plugin)
T = TypeVar("T")


def require(holds: Any, plugin: Plugin, fault: str) -> None:
    """Unlike ``assert``, this also runs under ``python -O``."""
    if not holds:
        raise AssertionError(f"{plugin.name}: {fault}")


def shipped(item: T, plugin: Plugin, what: str) -> T:
    """The copy that a dask worker would get."""
    try:
        copy: T = pickle.loads(cloudpickle.dumps(item))
    except (pickle.PickleError, TypeError, AttributeError) as failure:
        raise AssertionError(f"{plugin.name}: {what} does not pickle: {failure}") from None
    return copy


def with_copy(kind: type[P], choice: Any) -> tuple[P, P]:
    """The plugin, and its copy on a worker."""
    plugin = registry.resolve(kind, choice)
    return plugin, shipped(plugin, plugin, "the plugin")
