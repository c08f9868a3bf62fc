"""The zarr store: one writer appends samples, and marks them done once they are written."""

import errno
import math
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pydantic
import zarr
from zarr.abc.store import Store as ZarrStore
from zarr.codecs import BloscCodec, Crc32cCodec
from zarr.core.sync import sync
from zarr.storage import FsspecStore, LocalStore, StorePath

from critica.contracts import Array, Layout
from critica.ensemble import schema
from critica.ensemble.checked import CheckedStore
from critica.ensemble.locking import lock_path, lock_url
from critica.ensemble.schema import Batch, Contents, Description
from critica.errors import StoreError

Location = str | os.PathLike[str]

CONFIGURATION_CHUNK_BYTES = 2**21
COLUMN_CHUNK_ROWS = 2**15
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
CODECS = (BloscCodec(cname="zstd", clevel=1, shuffle="bitshuffle"), Crc32cCodec())


class Store:
    """An ensemble at a path or an fsspec URL. Making this object touches nothing."""

    def __init__(self, location: Location) -> None:
        self.location = os.fspath(location)
        local = self.location.removeprefix("file://")
        self.path = None if "://" in local else Path(local).expanduser().resolve()
        try:
            self._files: ZarrStore = (
                LocalStore(self.path) if self.path else FsspecStore.from_url(self.location)
            )
        except (ImportError, ValueError) as failure:
            raise StoreError(f"cannot use {self.location}: {failure}") from None

    def exists(self) -> bool:
        """Whether a zarr group is here, be it critica's or not."""
        return not (self.path and self.path.is_file()) and sync(self._files.exists("zarr.json"))

    def is_vacant(self) -> bool:
        """Whether a store can be made here without touching anything."""
        if self.path is None:
            return sync(self._files.is_empty(""))
        if not self.path.is_dir():
            return not self.path.exists()
        # A writer killed during its first write leaves only this.
        return all(entry.match("zarr.*.partial") for entry in self.path.iterdir())

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer."""
        try:
            with lock_path(self.path) if self.path else lock_url(self.location):
                yield
        except OSError as failure:
            if failure.errno not in NO_ROOM:
                raise
            advice = f"{failure.strerror} at {self.location}; make room, and repeat the command"
            raise OSError(failure.errno, advice) from None

    def describe(self) -> Description:
        """Read the root attributes."""
        attributes = self._attributes("") if self.exists() else {}
        if "format_version" not in attributes:
            raise StoreError(
                f"{self.location} is not a critica store; `critica sample` and "
                "`critica import` make one"
            )
        if attributes["format_version"] != schema.FORMAT_VERSION:
            raise StoreError(
                f"{self.location} has format version {attributes['format_version']}, and this "
                f"critica reads version {schema.FORMAT_VERSION}; upgrade critica"
            )
        with self._reading("zarr.json"):
            return Description.model_validate(attributes)

    def create(self, description: Description) -> None:
        if not self.is_vacant():
            raise StoreError(f"{self.location} holds something else; choose a new or empty path")
        zarr.create_group(self._files, attributes=description.model_dump(mode="json"))

    def update(self, **changes: Any) -> None:
        """Change fields of the `Description`, in one atomic write."""
        description = self.describe().model_copy(update=changes)
        self._group("").attrs.put(description.model_dump(mode="json"))

    def contents(self, size: int) -> Contents:
        """What is finished at one size; nothing, if the size is new."""
        if size not in self.describe().sizes:
            return Contents(size=size)
        name = schema.group_name(size)
        with self._reading(f"{name}/zarr.json"):
            return Contents.model_validate(self._attributes(name))

    def arrays(self, contents: Contents) -> dict[str, "zarr.Array[Any]"]:
        """Each variable's finished rows. Reading a missing or damaged chunk raises."""
        arrays = {name: self._array(contents.size, name) for name in contents.variables}
        for array in arrays.values():
            if array.shape[0] < contents.rows:
                raise StoreError(
                    f"{array.path} of {self.location} is damaged: it has {array.shape[0]} rows, "
                    f"and {contents.rows} were written"
                )
        checked = CheckedStore(self._files)
        return {name: _with_rows(array, contents.rows, checked) for name, array in arrays.items()}

    def sweep(self) -> None:
        """Delete the temporary files of a writer that was killed."""
        for file in self.path.rglob("*.partial") if self.path else ():
            file.unlink()

    def append(
        self,
        size: int,
        layout: Layout | None,
        columns: Mapping[str, Array],
        batches: Sequence[Batch] | None = None,
    ) -> None:
        """Add rows to every variable of one size, the coordinates included.

        Chunks go first, then the arrays' new lengths, then the done marks: whenever the
        writer dies, no reader sees a row that was not written. The store is then marked
        unfinished, until the job says otherwise.
        """
        description, contents = self.describe(), self.contents(size)
        if description.complete:
            self.update(complete=False)
        if not contents.batches:
            self._create_size(size, layout, columns)
            contents.variables = list(columns)
        if set(columns) != set(contents.variables):
            raise StoreError(
                f"{self.location} holds {', '.join(contents.variables)} at size {size}, "
                f"but the new samples have {', '.join(columns)}"
            )
        arrays = {name: self._array(size, name) for name in columns}
        for name, array in arrays.items():
            self._write_rows(array, contents.rows, columns[name])
        contents.batches += batches or [Batch(rows=len(columns["control"]))]
        for array in arrays.values():
            # resize() would list every chunk, to delete those past the end.
            _with_rows(array, contents.rows, self._files).update_attributes({})
        self._group(schema.group_name(size)).attrs.put(contents.model_dump(mode="json"))
        if size not in description.sizes:
            self.update(sizes=sorted([*description.sizes, size]))

    def _create_size(self, size: int, layout: Layout | None, columns: Mapping[str, Array]) -> None:
        coordinates = {"coordinates": " ".join(schema.COORDINATE_NAMES)}
        attributes: dict[str, dict[str, Any]] = {
            "control": {"long_name": self.describe().control_name},
            "chain": {},
            "draw": {},
            "configuration": coordinates | (schema.layout_attributes(layout) if layout else {}),
        }
        group = zarr.create_group(self._files, path=schema.group_name(size), overwrite=True)
        for name, values in columns.items():
            site_shape = values.shape[1:]
            group.create_array(
                name,
                shape=(0, *site_shape),
                chunks=(chunk_rows(site_shape, values.dtype), *site_shape),
                dtype=values.dtype,
                fill_value=_fill_value(values.dtype),
                compressors=CODECS,
                dimension_names=schema.dimensions(values.ndim),
                attributes=attributes.get(name, coordinates),
            )

    def _write_rows(self, array: "zarr.Array[Any]", start: int, values: Array) -> None:
        if values.shape[1:] != array.shape[1:] or not np.can_cast(values.dtype, array.dtype):
            raise StoreError(
                f"{array.path} of {self.location} holds {array.dtype} {array.shape[1:]}, "
                f"but the new samples are {values.dtype} {values.shape[1:]}"
            )
        # Rewrite the last chunk from its start, through the checks: were it missing, zarr
        # would silently put fill values in place of the old rows.
        first = start - start % array.chunks[0]
        target = _with_rows(array, start + len(values), self._files)
        if first < start:
            kept = np.asarray(_with_rows(array, start, CheckedStore(self._files))[first:])
            room = array.chunks[0] - len(kept)
            target[first : start + room] = np.concatenate([kept, values[:room]])
            start, values = start + room, values[room:]
        if len(values):
            target[start:] = values

    def _group(self, name: str) -> zarr.Group:
        with self._reading(f"{name}/zarr.json".lstrip("/")):
            return zarr.Group.open(StorePath(self._files, name), zarr_format=3)

    def _attributes(self, name: str) -> dict[str, Any]:
        return dict(self._group(name).attrs)

    def _array(self, size: int, name: str) -> "zarr.Array[Any]":
        path = f"{schema.group_name(size)}/{name}"
        with self._reading(f"{path}/zarr.json"):
            return zarr.Array.open(StorePath(self._files, path))

    @contextmanager
    def _reading(self, key: str) -> Iterator[None]:
        try:
            yield
        except StoreError:
            raise
        except (FileNotFoundError, KeyError, TypeError, ValueError, pydantic.ValidationError):
            raise StoreError(f"{key} of {self.location} is missing or damaged") from None


@contextmanager
def store_at(location: Location | None) -> Iterator[Store]:
    """The store at ``location``, or else one that lasts until the block ends."""
    with tempfile.TemporaryDirectory() as scratch:
        yield Store(Path(scratch, "ensemble.zarr") if location is None else location)


def chunk_rows(site_shape: tuple[int, ...], dtype: np.dtype[Any]) -> int:
    row_bytes = math.prod(site_shape) * dtype.itemsize
    return min(COLUMN_CHUNK_ROWS, max(1, CONFIGURATION_CHUNK_BYTES // row_bytes))


def _with_rows(array: "zarr.Array[Any]", rows: int, files: ZarrStore) -> "zarr.Array[Any]":
    """A view of the same chunks under another length. Nothing is written."""
    metadata: Any = array.metadata.update_shape((rows, *array.shape[1:]))
    path = StorePath(files, array.path)
    return zarr.Array(zarr.AsyncArray(metadata, path, config={"write_empty_chunks": True}))


def _fill_value(dtype: np.dtype[Any]) -> Any:
    """A value that no sample has, so that other readers do not take a lost chunk for data."""
    if dtype.kind in "iu":
        return np.iinfo(dtype).max
    return np.nan if dtype.kind == "f" else False
