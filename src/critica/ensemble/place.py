"""A file or a folder, at a local path or an fsspec URL."""

import errno
import os
import re
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.request import url2pathname

from critica.errors import CriticaError, InputError, StoreError, without_credentials

Location = str | os.PathLike[str]

# Marks a folder of results. Its first line is the verb, and each further one an input.
MARKER = ".critica"
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# Windows cannot replace a file while a reader has it open, so a writer tries again after these.
PAUSES = tuple(0.005 * 2**attempt for attempt in range(9))
# Another process may have written since this one last looked.
REMOTE_OPTIONS = {"use_listings_cache": False}


class Place:
    """``path`` is None at a URL. Its text leaves out credentials, which ``location`` keeps."""

    location: str
    path: Path | None

    def __init__(self, given: "Location | Place") -> None:
        if isinstance(given, Place):
            self.location, self.path = given.location, given.path
        else:
            self.location, self.path = os.fspath(given), _local_path(os.fspath(given))

    def __str__(self) -> str:
        return without_credentials(self.location)

    def __truediv__(self, name: str) -> "Place":
        inner = Place(self)
        inner.location = f"{self.location.rstrip('/')}/{name}"
        inner.path = self.path and self.path / name
        return inner

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn a full disk, or any failure of a remote service, into one line that says where."""
        try:
            yield
        except CriticaError:
            raise
        except Exception as failure:
            if isinstance(failure, OSError) and failure.errno in NO_ROOM:
                fault = f"{os.strerror(failure.errno)} at {self}"
                raise OSError(
                    failure.errno, f"{fault}; make room, and repeat the command"
                ) from None
            if self.path:
                raise
            # A library's message may quote any part of the URL.
            quotable = str(self) == self.location or isinstance(failure, ImportError)
            reason = " ".join(str(failure).split()) * quotable or type(failure).__name__
            raise StoreError(f"cannot use {self}: {reason}") from None

    @contextmanager
    def remote(self) -> Iterator[tuple[Any, str]]:
        """The file system of a URL, and the name that it has there."""
        import fsspec

        with self.explained():
            yield fsspec.url_to_fs(self.location, **REMOTE_OPTIONS)

    def names(self) -> set[str]:
        """What a folder holds; nothing, if there is none."""
        if self.path:
            return {entry.name for entry in self.path.iterdir()} if self.path.is_dir() else set()
        with self.remote() as (files, root), suppress(FileNotFoundError):
            listed = (name.strip("/") for name in files.ls(root, detail=False))
            return {name.rpartition("/")[2] for name in listed if name != root.strip("/")}
        return set()

    def is_file(self) -> bool:
        if self.path:
            return self.path.is_file()
        with self.remote() as (files, name), suppress(FileNotFoundError):
            return bool(files.info(name)["type"] == "file")
        return False

    def read(self) -> bytes | None:
        """A file's content, or None if there is no such file."""
        if not self.is_file():
            return None
        if self.path:
            return self.path.read_bytes()
        with self.remote() as (files, name):
            return bytes(files.cat_file(name))

    def write(self, content: bytes) -> None:
        """Replace the file whole, or not at all."""
        if self.path is None:
            with self.remote() as (files, name):
                files.pipe_file(name, content)
            return
        partial = self.path.with_name(f"{self.path.name}.{uuid.uuid4().hex[:8]}.partial")
        try:
            with self.explained():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                partial.write_bytes(content)
                rename(partial, self.path)
        finally:
            partial.unlink(missing_ok=True)

    def delete(self) -> None:
        """Delete a file, if it is there."""

        if self.path:
            self.path.unlink(missing_ok=True)
            return
        with self.remote() as (files, name), suppress(FileNotFoundError):
            files.rm_file(name)


def rename(source: Path, target: Path) -> None:
    for pause in PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def _local_path(location: str) -> Path | None:
    if location.startswith("file://"):
        location = url2pathname(re.sub("^file://(localhost(?=/))?", "", location))
    elif "://" in location:
        return None
    elif (scheme := re.match(r"(\w\w+):(?=[/\\])", location)) and not Path(scheme[0]).exists():
        raise InputError(f"give the {scheme[1]} URL as a string with ://; a Path drops one slash")
    return Path(location).expanduser().resolve()
