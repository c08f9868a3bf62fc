"""The record of what made a result."""

import os
import platform
import reprlib
import sys
from contextvars import ContextVar
from functools import cache
from importlib.metadata import version
from typing import Any

from critica.errors import without_credentials
from critica.results.base import Provenance

_LIBRARIES = ("critica", "numpy", "scipy", "numba", "xarray", "zarr", "dask")
_LEARNING_LIBRARIES = ("scikit-learn", "keras", "jax")

command_line: ContextVar[str | None] = ContextVar("command_line", default=None)


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in _LIBRARIES + _LEARNING_LIBRARIES}
    return {"python": platform.python_version(), **libraries}


def provenance(verb: str, subject: Any, seed: int | None, **options: Any) -> Provenance:
    """Record the command line, or else the Python call, that repeats a result."""
    command = command_line.get()
    if command is None:
        given = {
            name: value for name, value in (options | {"seed": seed}).items() if value is not None
        }
        words = [_spell(subject), *(f"{name}={_spell(value)}" for name, value in given.items())]
        command = f"critica.{verb}({', '.join(words)})"
    elif seed is not None and " --seed" not in command:
        command += f" --seed {seed}"
    return Provenance(command=command, seed=seed, versions=versions() | _keras_backend())


def _keras_backend() -> dict[str, str]:
    """Each backend trains to other weights from one seed."""
    if "keras" not in sys.modules:
        return {}
    backend = sys.modules["keras"].config.backend()
    release = getattr(sys.modules.get(backend), "__version__", "")
    return {"keras backend": f"{backend} {release}".strip()}


def _spell(value: Any) -> str:
    if isinstance(value, os.PathLike):
        return repr(os.fspath(value))
    if type(value).__module__.partition(".")[0] in ("xarray", "pandas"):
        return f"<{type(value).__name__}>"
    # Before a long URL is cut short, which could leave half a secret.
    value = without_credentials(value) if isinstance(value, str) else value
    return reprlib.repr(value) if len(repr(value)) > 500 else repr(value)
