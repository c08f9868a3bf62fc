"""The zarr store: one writer appends samples, and marks them done once they are written."""

import json
import math
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pydantic
import zarr
from zarr.codecs import BloscCodec, Crc32cCodec
from zarr.core.buffer import default_buffer_prototype
from zarr.core.sync import sync
from zarr.storage import MemoryStore, StorePath

from critica.contracts import Array, Layout
from critica.ensemble import schema
from critica.ensemble.checked import CheckedStore
from critica.ensemble.guarded import GuardedStore
from critica.ensemble.locking import lock
from critica.ensemble.place import Location as Location
from critica.ensemble.place import Place
from critica.ensemble.schema import Batch, Contents, Description
from critica.errors import StoreError

Stored: TypeAlias = "zarr.Array[Any]"

CONFIGURATION_CHUNK_BYTES = 2**21
COLUMN_CHUNK_ROWS = 2**15
CODECS = (BloscCodec(cname="zstd", clevel=1, shuffle="bitshuffle"), Crc32cCodec())
_COPIES = "consolidated_metadata"


class Store:
    """An ensemble at a path or an fsspec URL. Making this object touches nothing."""

    def __init__(self, location: Location | Place) -> None:
        self.place = Place(location)
        self.location, self.path = self.place.location, self.place.path
        self._files = GuardedStore(self.place)

    def exists(self) -> bool:
        """Whether a zarr group is here, be it critica's or not."""
        return (self.place / "zarr.json").is_file()

    def is_vacant(self) -> bool:
        """Whether a store can be made here without touching anything."""
        # A writer killed during its first write leaves only such a file.
        others = [name for name in self.place.names() if not Path(name).match("zarr.*.partial")]
        return not (others or self.place.is_file())

    def locked(self) -> AbstractContextManager[None]:
        """Be the only writer. The lock lies beside the store."""
        if self.path:
            return lock(self.place, Place(self.path.with_name(f".{self.path.name}.lock")))
        return lock(self.place, Place(f"{self.location.rstrip('/')}.lock"))

    def describe(self) -> Description:
        """Read the root attributes."""
        attributes = self._attributes("") if self.exists() else {}
        if not attributes and (self.place / ".zgroup").is_file():
            raise StoreError(
                f"{self.place} has zarr's format 2, and a store has format 3; copy it with "
                "xarray's drop_encoding() and to_zarr(zarr_format=3)"
            )
        if "format_version" not in attributes:
            raise StoreError(
                f"{self.place} is not a critica store; `critica sample` and "
                "`critica import` make one"
            )
        if attributes["format_version"] != schema.FORMAT_VERSION:
            raise StoreError(
                f"{self.place} has format version {attributes['format_version']}, and this "
                f"critica reads version {schema.FORMAT_VERSION}; upgrade critica"
            )
        with self._reading(""):
            return Description.model_validate(attributes)

    def create(self, description: Description) -> None:
        if not self.is_vacant():
            raise StoreError(f"{self.place} holds something else; choose a new or empty path")
        self._put("", _group(description.model_dump(mode="json")))

    def update(self, **changes: Any) -> None:
        """Change fields of the `Description`, in one atomic write. A user's own attributes stay.

        Copies of metadata could go stale, so the root keeps none, nor does a complete store.
        """
        description = self.describe().model_copy(update=changes)
        for group in map(schema.group_name, description.sizes if description.complete else ()):
            if self._document(group).get(_COPIES):
                self._put(group, _group(self._attributes(group)))
        self._put("", _group(self._attributes("") | description.model_dump(mode="json")))

    def contents(self, size: int) -> Contents:
        """What is finished at one size; nothing, if the size is new."""
        if size not in self.describe().sizes:
            return Contents(size=size)
        name = schema.group_name(size)
        with self._reading(name):
            return Contents.model_validate(self._attributes(name))

    def arrays(self, contents: Contents) -> dict[str, Stored]:
        """Each variable's finished rows. Reading a missing or damaged chunk raises."""
        arrays = self._open_arrays(contents)
        checked = {
            name: _view(array, contents.rows, CheckedStore(self.place, array))
            for name, array in arrays.items()
        }
        # A copy may leave out chunks of chain or draw 0. Had one been lost instead, two samples
        # would share a place.
        if sparse := [name for name in ("chain", "draw") if arrays[name].fill_value == 0]:
            filled = checked | {n: _view(arrays[n], contents.rows, self._files) for n in sparse}
            places = np.column_stack([filled[name][:] for name in schema.COORDINATE_NAMES])
            if len(np.unique(places, axis=0)) == contents.rows:
                return filled
        return checked

    def sweep(self) -> None:
        """Clear up after a writer that was killed: its temporary files, and its unmarked rows."""
        for file in self.path.rglob("*.partial") if self.path else ():
            file.unlink()
        for contents in map(self.contents, self.describe().sizes if self.exists() else ()):
            arrays = self._open_arrays(contents)
            if any(array.shape[0] > contents.rows for array in arrays.values()):
                self._put_lengths(arrays, contents.rows)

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
        if contents.batches and set(columns) != set(contents.variables):
            raise StoreError(
                f"{self.place} holds {', '.join(contents.variables)} at size {size}, "
                f"but the new samples have {', '.join(columns)}"
            )
        if description.complete:
            self.update(complete=False)
        if contents.batches:
            arrays = self.arrays(contents)
            if not self._document(schema.group_name(size)).get(_COPIES):
                self._put_marks(contents, arrays)
        else:
            arrays = self._create_size(size, layout, columns, description.control_name)
            contents.variables = list(columns)
        for name, array in arrays.items():
            self._write_rows(array, columns[name])
        contents.batches += batches or [Batch(rows=len(columns["control"]))]
        self._put_lengths(arrays, contents.rows)
        self._put_marks(contents, arrays)
        if size not in description.sizes:
            self.update(sizes=sorted([*description.sizes, size]))

    def _create_size(
        self, size: int, layout: Layout | None, columns: Mapping[str, Array], control_name: str
    ) -> dict[str, Stored]:
        """Make an empty group. Its arrays are only declared, until they get their lengths."""
        coordinates = {"coordinates": " ".join(schema.COORDINATE_NAMES)}
        attributes: dict[str, dict[str, Any]] = {
            "control": {"long_name": control_name},
            "chain": {},
            "draw": {},
            "configuration": coordinates | (schema.layout_attributes(layout) if layout else {}),
        }
        group = schema.group_name(size)
        sync(self._files.delete_dir(group))
        self._put(group, _group({}, copies={}))
        return {
            name: zarr.create_array(
                MemoryStore(),
                name=f"{group}/{name}",
                shape=(0, *values.shape[1:]),
                chunks=(chunk_rows(values.shape[1:], values.dtype), *values.shape[1:]),
                dtype=values.dtype,
                fill_value=fill_value(values.dtype),
                compressors=CODECS,
                dimension_names=schema.dimensions(values.ndim),
                attributes=attributes.get(name, coordinates),
                zarr_format=3,
            )
            for name, values in columns.items()
        }

    def _write_rows(self, array: Stored, values: Array) -> None:
        if values.shape[1:] != array.shape[1:] or not np.can_cast(values.dtype, array.dtype):
            raise StoreError(
                f"{array.path} of {self.place} holds {array.dtype} {array.shape[1:]}, "
                f"but the new samples are {values.dtype} {values.shape[1:]}"
            )
        # Rewrite the last chunk from its start, through the checks: were it missing, zarr
        # would silently put fill values in place of the old rows.
        start, step = array.shape[0], (array.shards or array.chunks)[0]
        first = start - start % step
        target = _view(array, start + len(values), self._files)
        if first < start:
            kept = np.asarray(array[first:])
            room = step - len(kept)
            target[first : start + room] = np.concatenate([kept, values[:room]])
            start, values = start + room, values[room:]
        if len(values):
            target[start:] = values

    def _put_lengths(self, arrays: Mapping[str, Stored], rows: int) -> None:
        for array in arrays.values():
            self._put(array.path, _metadata(array, rows))

    def _put_marks(self, contents: Contents, arrays: Mapping[str, Stored]) -> None:
        """The marks carry a copy of the arrays' metadata, which plain xarray prefers to their own.

        It so finds equal lengths even if the writer died between two of them.
        """
        group = schema.group_name(contents.size)
        copies = {name: _metadata(array, contents.rows) for name, array in arrays.items()}
        self._put(group, _group(self._attributes(group) | contents.model_dump(mode="json"), copies))

    def _put(self, node: str, document: Mapping[str, Any]) -> None:
        content = json.dumps(document, indent=None if node else 2).encode()
        sync(self._files.set(_key(node), default_buffer_prototype().buffer.from_bytes(content)))

    def _document(self, node: str) -> dict[str, Any]:
        with self._reading(node):
            stored = sync(self._files.get(_key(node), default_buffer_prototype()))
            return dict(json.loads(stored.to_bytes() if stored else b""))

    def _attributes(self, group: str) -> dict[str, Any]:
        """A group's own attributes, whatever a consolidated copy of them says."""
        with self._reading(group):
            return dict(self._document(group).get("attributes", {}))

    def _open_arrays(self, contents: Contents) -> dict[str, Stored]:
        arrays = {}
        for name in dict.fromkeys([*contents.variables, *schema.COORDINATE_NAMES]):
            path = f"{schema.group_name(contents.size)}/{name}"
            with self._reading(path):
                arrays[name] = array = zarr.Array.open(StorePath(self._files, path))
            if array.shape[0] < contents.rows:
                raise StoreError(
                    f"{path} of {self.place} is damaged: it has {array.shape[0]} rows, "
                    f"and {contents.rows} were written. If it is a selection that xarray saved, "
                    "open it with xarray.open_datatree, and give critica that tree"
                )
        return arrays

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except StoreError:
            raise
        except (FileNotFoundError, KeyError, TypeError, ValueError, pydantic.ValidationError):
            raise StoreError(f"{_key(name)} of {self.place} is missing or damaged") from None


@contextmanager
def store_at(location: Location | Place | None) -> Iterator[Store]:
    """The store at ``location``, or else one that lasts until the block ends."""
    if location is not None:
        yield Store(location)
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        yield Store(Path(scratch, "ensemble.zarr"))


def chunk_rows(site_shape: tuple[int, ...], dtype: np.dtype[Any]) -> int:
    row_bytes = math.prod(site_shape) * dtype.itemsize
    return min(COLUMN_CHUNK_ROWS, max(1, CONFIGURATION_CHUNK_BYTES // row_bytes))


def fill_value(dtype: np.dtype[Any]) -> Any:
    """A value that no sample has, so that other readers do not take a lost chunk for data."""
    if dtype.kind in "iu":
        return np.iinfo(dtype).max
    return np.nan if dtype.kind == "f" else False


def _key(node: str) -> str:
    return f"{node}/zarr.json".lstrip("/")


def _group(
    attributes: Mapping[str, Any], copies: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    document = {"zarr_format": 3, "node_type": "group", "attributes": attributes}
    if copies is not None:
        document[_COPIES] = {"kind": "inline", "must_understand": False, "metadata": copies}
    return document


def _metadata(array: Stored, rows: int) -> dict[str, Any]:
    metadata = array.metadata.update_shape((rows, *array.shape[1:]))
    content = metadata.to_buffer_dict(default_buffer_prototype())["zarr.json"]
    return dict(json.loads(content.to_bytes()))


def _view(array: Stored, rows: int, files: GuardedStore) -> Stored:
    """The same chunks under another length. resize() would list them all, and write."""
    metadata: Any = array.metadata.update_shape((rows, *array.shape[1:]))
    path = StorePath(files, array.path)
    return zarr.Array(zarr.AsyncArray(metadata, path, config={"write_empty_chunks": True}))
