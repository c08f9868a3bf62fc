"""Binds a folder of results to one verb and one subject, so that no job takes another's."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from critica.contracts import Model
from critica.ensemble.locking import lock
from critica.ensemble.place import MARKER, Location, Place
from critica.errors import InputError

STORE = "ensemble.zarr"


@contextmanager
def claimed(output: Location | None, verb: str, subject: Any) -> Iterator[Place | None]:
    """Hold ``output`` for the results of ``verb`` on a model, paths, or data in memory.

    It must be new or empty, or hold results of the same verb on the same subject, to which
    files may have been added. A job that fails before it has written leaves nothing behind.
    """
    if output is None:
        yield None
        return
    folder = Place(output)
    if folder.path and any((above / "zarr.json").exists() for above in folder.path.parents):
        raise InputError(f"the output {folder} lies in a store; choose another output")
    parts = subject if isinstance(subject, list | tuple) else [subject]
    job = [verb, *sorted({_name(part, folder) for part in parts})]
    record = "\n".join(job).encode(errors="surrogateescape")
    _refuse_another_job(folder, job, isinstance(subject, Model))
    with _removed_if_unused(folder.path), lock(folder, folder / f"{MARKER}.lock"):
        # Another job may have ended here between the first look and the lock.
        _refuse_another_job(folder, job, isinstance(subject, Model))
        if not _work_in(folder):
            (folder / MARKER).write(record)
        try:
            yield folder
            (folder / MARKER).write(record)
        finally:
            if not _work_in(folder):
                (folder / MARKER).delete()


def _name(part: Any, folder: Place) -> str:
    if isinstance(part, Model):
        changed = part.model_dump(mode="json", exclude_defaults=True)
        return " ".join([part.name, *(f"{name}={value!r}" for name, value in changed.items())])
    if not isinstance(part, str | os.PathLike):
        return "data in memory"
    given = Place(part)
    if Path(given.path or str(given)).is_relative_to(folder.path or str(folder)):
        raise InputError(f"the input {given} lies in the output {folder}; choose another output")
    if given.path and folder.path and given.path.drive == folder.path.drive:
        # Seen from the folder, so that a project can be moved whole.
        return Path(os.path.relpath(given.path, folder.path)).as_posix()
    return str(given.path or given).rstrip("/")


def _refuse_another_job(folder: Place, job: list[str], is_model: bool) -> None:
    work, marker = _work_in(folder), (folder / MARKER).read()
    if folder.is_file() or (work and marker is None):
        raise InputError(f"{folder} holds something else; choose a new or empty folder")
    if not work or not marker:
        return
    verb, *subjects = marker.decode(errors="surrogateescape").split("\n")
    # A model's samples know their own model, and whether any were drawn.
    is_same = is_model if verb == "run" and STORE in work else set(subjects) <= set(job[1:])
    if verb != job[0] or not is_same:
        of = f" on {', '.join(subjects)}" if subjects else ""
        raise InputError(
            f"{folder} holds something else, the results of `{verb}`{of}; choose a new or empty "
            "folder"
        )


def _work_in(folder: Place) -> set[str]:
    return {name for name in folder.names() if not name.startswith(MARKER)}


@contextmanager
def _removed_if_unused(path: Path | None) -> Iterator[None]:
    new = [each for each in (path, *path.parents) if not each.exists()] if path else []
    try:
        yield
    finally:
        with suppress(OSError):
            for each in new:
                each.rmdir()
