"""A reader takes a file to the arrays and tables in it. What they mean is the core's to say."""

import tempfile
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any, ClassVar, NamedTuple

import numpy as np

from critica.contracts.arrays import Array
from critica.contracts.plugin import Plugin

Index = tuple[slice, ...]


@dataclass(frozen=True)
class NamedArray:
    """An array that ``read`` gives a slice at a time. ``key`` is its path inside the file.

    The other fields hold what the file states: the names of the ``dimensions``, the ``lattice``
    of one sample, whether samples lie along the last axis, and whether flat samples are
    ``column_major``. Space that nothing was written to reads as ``fill``, and ``written``
    says, for a slice, which entries the file holds.
    """

    key: tuple[str, ...]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[Index], Array]
    dimensions: tuple[str, ...] = ()
    lattice: tuple[int, ...] | None = None
    samples_last: bool | None = None
    column_major: bool = False
    fill: float | None = None
    written: Callable[[Index], Array] | None = None

    BLOCK_BYTES: ClassVar[int] = 16 * 2**20

    @staticmethod
    def of(array: Any, key: tuple[str, ...] = (), **stated: Any) -> "NamedArray":
        """Wrap anything that has a shape and slices: NumPy, h5py, xarray, dask."""
        shape, dtype = tuple(array.shape), np.dtype(array.dtype)
        return NamedArray(key, shape, dtype, lambda index: np.asarray(array[index]), **stated)

    @staticmethod
    def mapped(open_map: Callable[[], Array]) -> "NamedArray":
        """A memory map, opened anew for each slice so that its pages do not pile up in memory."""

        def read(index: Index) -> Array:
            if not shape or open_map().flags.f_contiguous:
                return np.array(open_map()[index])
            # A slice of columns touches every row, so it is gathered a band of rows at a time.
            start, stop, _ = index[0].indices(shape[0])
            step = max(1, 8 * NamedArray.BLOCK_BYTES // open_map().strides[0])
            bands = [slice(row, min(row + step, stop)) for row in range(start, stop, step)]
            parts = [np.array(open_map()[(band, *index[1:])]) for band in bands]
            return parts[0] if len(parts) == 1 else np.concatenate(parts)

        shape = open_map().shape
        return NamedArray((), shape, open_map().dtype, read)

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

    def whole(self, blank: float | None = None) -> Array:
        index = (slice(None),) * len(self.shape)
        if blank is None or self.written is None:
            return self.read(index)
        return np.where(self.written(index), self.read(index), blank)

    def transposed(self) -> "NamedArray":
        """The same array with its axes reversed."""
        read, written = self.read, self.written
        return replace(
            self,
            shape=self.shape[::-1],
            read=lambda index: read(index[::-1]).T,
            written=written and (lambda index: written(index[::-1]).T),
        )


class Row(NamedTuple):
    """Line ``number`` of a sheet, as cells and as typed. A comment has ``text`` and no cells."""

    number: int
    cells: Sequence[str]
    text: str = ""


@dataclass(frozen=True)
class Sheet:
    """Rows of cells as people type them. critica finds the header, and reads the numbers."""

    rows: Iterable[Row]


@dataclass
class Workspace:
    """What a reader may use. All that it opens here is closed once the file has been read.

    ``need_memory(nbytes)`` refuses a file that would not fit. ``notes`` are shown to the user.
    """

    closing: ExitStack
    need_memory: Callable[[float], None]
    scratch: Path | None = None
    notes: list[str] = field(default_factory=list)

    def spill(self, chunks: Iterable[bytes]) -> IO[bytes]:
        """A nameless temporary file of these bytes, which vanishes however the process ends."""
        file = self.closing.enter_context(tempfile.TemporaryFile(dir=self.scratch))  # noqa: SIM115
        file.writelines(chunks)
        file.flush()
        return file


class Reader(Plugin):
    """A file format. ``suffixes`` are the endings of its files' names, in lower case."""

    suffixes: ClassVar[tuple[str, ...]] = ()

    def recognises(self, head: bytes) -> bool:
        """Whether a file that starts so is of this format, where formats share a suffix."""
        return True

    @abstractmethod
    def read(self, path: Path, workspace: Workspace) -> Any:
        """Return arrays, numbers, data frames, xarray objects or sheets, in dicts and lists."""
