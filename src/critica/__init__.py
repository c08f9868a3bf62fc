"""Find phase transitions from configurations, with error bars that hold.

Public names load on first use, so that ``import critica`` costs no numerical library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from critica.contracts import *  # noqa: F403
    from critica.errors import *  # noqa: F403
    from critica.results import *  # noqa: F403

_HOMES = {
    "open_ensemble": "ensemble.reading",
    "import_ensemble": "workflow.importing",
    **dict.fromkeys(("thermodynamics", "reweight"), "workflow.thermal"),
    **{
        verb: f"workflow.{verb}"
        for verb in ("run", "sample", "info", "reduce", "iterate", "scale", "report", "plugins")
    },
}
_PUBLIC_MODULES = ("errors", "results", "contracts")


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("critica")
    if name in _HOMES:
        return getattr(import_module(f"critica.{_HOMES[name]}"), name)
    for home in _PUBLIC_MODULES:
        module = import_module(f"critica.{home}")
        if name in module.__all__:
            return getattr(module, name)
    raise AttributeError(f"module 'critica' has no attribute {name!r}")


def __dir__() -> list[str]:
    modules = (import_module(f"critica.{home}") for home in _PUBLIC_MODULES)
    return sorted([*_HOMES, *(name for module in modules for name in module.__all__)])
