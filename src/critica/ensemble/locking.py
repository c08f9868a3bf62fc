"""Keeps a second writer out of a store or a folder of results."""

import errno
import os
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

import filelock
import psutil

from critica.ensemble.place import Place
from critica.errors import StoreError

# What NFS, Lustre and FUSE answer when they are mounted without locks. 524 is Linux's ENOTSUPP.
_NO_FLOCK = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP, 524)


def lock(target: Place, file: Place) -> AbstractContextManager[None]:
    """Be the only writer of ``target``, by holding ``file``."""
    return _lock_path(target, file.path) if file.path else _lock_url(target, file)


@contextmanager
def _lock_path(target: Place, file: Path) -> Iterator[None]:
    with ExitStack() as held:
        try:
            with target.explained():
                file.parent.mkdir(parents=True, exist_ok=True)
                _acquire(target, file, held)
        except (PermissionError, NotADirectoryError, FileExistsError) as failure:
            raise StoreError(f"cannot write in {file.parent}: {failure.strerror}") from None
        yield


def _acquire(target: Place, file: Path, held: ExitStack) -> None:
    """The system frees an flock when its process dies. Without one, a file names the writer."""
    try:
        held.enter_context(filelock.FileLock(file, fallback_to_soft=False).acquire(0))
        held.callback(_remove, file)
        return
    except filelock.Timeout:
        raise StoreError(f"another process is writing to {target}") from None
    except OSError as failure:
        if failure.errno not in _NO_FLOCK:
            raise
    _remove(file)
    marker = file.with_suffix(".writer")
    try:
        held.enter_context(filelock.SoftFileLock(marker).acquire(timeout=0.5))
    except filelock.Timeout:
        raise _taken(target, marker) from None


def _remove(file: Path) -> None:
    with suppress(OSError):
        file.unlink()


@contextmanager
def _lock_url(target: Place, file: Place) -> Iterator[None]:
    """An object that names the writer. Only its own host can tell that the writer has died."""
    here = socket.gethostname()
    host, _, process = (file.read() or b"").decode(errors="replace").rpartition(" ")
    if host == here and process.isdecimal() and not psutil.pid_exists(int(process)):
        file.delete()
    with file.remote() as (files, name):
        try:
            files.pipe_file(name, f"{here} {os.getpid()}".encode(), mode="create")
        except FileExistsError:
            raise _taken(target, file) from None
    try:
        yield
    finally:
        file.delete()


def _taken(target: Place, file: Path | Place) -> StoreError:
    return StoreError(f"another process is writing to {target}; if it is dead, delete {file}")
