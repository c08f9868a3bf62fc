"""Where results go, and the record of what made them."""

import os
import platform
import reprlib
import sys
from contextvars import ContextVar
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from critica.errors import InputError, without_credentials
from critica.results.base import Provenance

MARKER = ".critica"
_LIBRARIES = ("critica", "numpy", "scipy", "numba", "xarray", "zarr", "dask")
_LEARNING_LIBRARIES = ("scikit-learn", "keras", "jax")

command_line: ContextVar[str | None] = ContextVar("command_line", default=None)


def claim_directory(output: str | os.PathLike[str], verb: str) -> Path:
    """Make ``output`` ready for the results of ``verb``, before any work is spent.

    It must be new, empty, or made by the same verb, whose results are then replaced.
    """
    directory = Path(output).expanduser()
    marker = directory / MARKER
    if marker.is_file() and marker.read_text() in (verb, ""):
        return directory
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise InputError(f"{output} holds something else; choose a new or empty folder")
    try:
        directory.mkdir(parents=True, exist_ok=True)
        marker.write_text(verb)
    except OSError as failure:
        raise InputError(f"cannot write to {output}: {failure.strerror}") from None
    return directory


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
