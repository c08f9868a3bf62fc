"""Refuses at once, with the estimate, a job that the memory or the disk cannot hold."""

import shutil
from pathlib import Path

import psutil

from critica.ensemble import cgroups
from critica.errors import InputError

_FEWER = "ask for smaller sizes or fewer samples"


def need_memory(nbytes: float, advice: str = _FEWER) -> None:
    _need(nbytes, min(psutil.virtual_memory().available, cgroups.memory_left()), "memory", advice)


def need_disk(nbytes: float, path: Path | None) -> None:
    """A store at a URL has no ``path``, and no known limit."""
    if path is not None:
        existing = next(folder for folder in (path, *path.parents) if folder.exists())
        _need(nbytes, shutil.disk_usage(existing).free, "disk", _FEWER)


def _need(needed: float, free: float, resource: str, advice: str) -> None:
    if needed > free:
        raise InputError(
            f"this needs about {_spelled(needed)} of {resource} and {_spelled(free)} is free; "
            f"{advice}"
        )


def _spelled(nbytes: float) -> str:
    if nbytes >= 1e18:
        return f"{nbytes / 1e9:.1e} GB"
    if nbytes < 1e6:
        return f"{nbytes / 1e3:.0f} kB"
    return f"{nbytes / 1e9:,.1f} GB" if nbytes >= 1e9 else f"{nbytes / 1e6:.1f} MB"
