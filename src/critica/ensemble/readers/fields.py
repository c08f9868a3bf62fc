"""One named array in a user's file, read a slice at a time."""

import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from critica.contracts import Array

BLOCK_BYTES = 16 * 2**20
Index = tuple[slice, ...]


@dataclass(frozen=True)
class Field:
    """``key`` is its path inside the file. The fields after ``read`` are what the file states.

    ``samples_last`` says which end of the array counts samples, and ``lattice`` is the shape
    of one sample. ``lines`` is the line of text behind each row. ``is_control`` marks the
    column of a table that was asked for by its position.
    """

    key: tuple[str, ...]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[Index], Array]
    dimensions: tuple[str, ...] = ()
    samples_last: bool | None = None
    lattice: tuple[int, ...] | None = None
    lines: Array | None = None
    is_control: bool = False

    @property
    def name(self) -> str:
        """The last part of the key that is no position in a list."""
        return next((part for part in reversed(self.key) if not part.startswith("[")), "")

    @property
    def label(self) -> str:
        return "/".join(self.key)

    @property
    def rank(self) -> int:
        """The number of axes longer than one."""
        return sum(length > 1 for length in self.shape)

    def whole(self) -> Array:
        return self.read((slice(None),) * len(self.shape))

    def taking(self, keep: Array, axis: int) -> "Field":
        """This table with only some of its columns (axis 1) or rows (axis 0)."""

        def read(index: Index) -> Array:
            wanted = keep[index[axis]]
            span = slice(wanted.min(), wanted.max() + 1)
            block = self.read((span, index[1]) if axis == 0 else (index[0], span))
            return np.take(block, np.asarray(wanted - span.start), axis=axis)

        shape = (len(keep), self.shape[1]) if axis == 0 else (self.shape[0], len(keep))
        lines = self.lines[keep] if self.lines is not None and axis == 0 else self.lines
        return replace(self, shape=shape, read=read, lines=lines)


def field_of(key: tuple[str, ...], array: Any, **stated: Any) -> Field:
    """Wrap anything that has a shape and slices: NumPy, h5py, xarray, dask."""

    def read(index: Index) -> Array:
        return np.asarray(array[index])

    return Field(key, tuple(array.shape), np.dtype(array.dtype), read, **stated)


def mapped_field(key: tuple[str, ...], open_map: Callable[[], Array], **stated: Any) -> Field:
    """A memory map, opened anew for each slice so that its pages do not pile up in memory."""

    def read(index: Index) -> Array:
        shape = open_map().shape
        if not shape or open_map().flags.f_contiguous:
            return np.array(open_map()[index])
        # A slice of columns touches every row, so it is gathered a band of rows at a time.
        start, stop, _ = index[0].indices(shape[0])
        step = max(1, 8 * BLOCK_BYTES // open_map().strides[0])
        bands = [slice(row, min(row + step, stop)) for row in range(start, stop, step)]
        parts = [np.array(open_map()[(band, *index[1:])]) for band in bands]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    array = open_map()
    return Field(key, array.shape, array.dtype, read, **stated)


def spilled(chunks: Iterable[bytes], scratch: Path | None) -> Any:
    """An unnamed temporary file of these bytes; it vanishes with the process, however that ends."""
    file = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
    file.writelines(chunks)
    file.flush()
    return file
