"""Keeps a second writer out of a store. The lock lies beside it, and goes when the writer does."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
import fsspec
import psutil

from critica.errors import StoreError


@contextmanager
def lock_path(path: Path) -> Iterator[None]:
    """The system frees this lock if the process dies."""
    file = path.with_name(f".{path.name}.lock")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(file).acquire(0)
    except filelock.Timeout:
        raise StoreError(f"another process is writing to {path}") from None
    except (PermissionError, NotADirectoryError, FileExistsError) as failure:
        raise StoreError(f"cannot write in {path.parent}: {failure.strerror}") from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):
                file.unlink()


@contextmanager
def lock_url(url: str) -> Iterator[None]:
    """A file that names the writer. Only its own host can tell that the writer has died."""
    files, root = fsspec.url_to_fs(url)
    lock, here = f"{root.rstrip('/')}.lock", socket.gethostname()
    if files.exists(lock):
        host, _, process = files.cat_file(lock).decode().rpartition(" ")
        if host == here and not psutil.pid_exists(int(process)):
            files.rm_file(lock)
    try:
        files.pipe_file(lock, f"{here} {os.getpid()}".encode(), mode="create")
    except FileExistsError:
        raise StoreError(
            f"another process is writing to {url}; if it is dead, delete {url.rstrip('/')}.lock"
        ) from None
    try:
        yield
    finally:
        files.rm_file(lock)
