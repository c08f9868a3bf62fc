"""The conformance check of readers, on a file whose numbers are known."""

import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from critica.contracts import Array, Reader
from critica.ensemble.readers.contents import opened, reader_for
from critica.errors import InputError
from critica.testing.common import require, with_copy


def check_reader(reader: Any, path: str | os.PathLike[str], holds: Any) -> None:
    """Check that a reader takes the file at ``path``, and finds the array ``holds`` in it.

    It must also give the same numbers by slices, leave the file as it was, and find no numbers
    in an empty file.
    """
    reader, copy = with_copy(Reader, reader)
    path, wanted = Path(path), np.squeeze(np.asarray(holds, float))
    content = path.read_bytes()
    is_lower = all(suffix == suffix.lower() for suffix in reader.suffixes)
    require(
        is_lower and not isinstance(reader.suffixes, str), reader, "give suffixes in lower case"
    )
    require(reader_for(path, [reader]), reader, f"its suffixes and recognises() pass over {path}")
    first, second = (_arrays(each, path) for each in (reader, copy))
    require(path.read_bytes() == content, reader, "it changed the file")
    is_steady = len(first) == len(second) and all(map(_equal, first, second))
    require(is_steady, reader, "two readings of one file differ")
    parts = [part for array in first for part in (array, *(array.T if array.ndim == 2 else ()))]
    shapes = ", ".join(str(array.shape) for array in first)
    is_found = any(_equal(part, wanted) for part in parts)
    require(is_found, reader, f"none of its arrays, {shapes}, has the numbers that the file holds")
    with tempfile.TemporaryDirectory() as folder:
        (empty := Path(folder, path.name)).touch()
        try:
            _arrays(reader, empty)
        except InputError:
            return
    require(False, reader, "it found numbers in an empty file")


def _arrays(reader: Reader, path: Path) -> list[Array]:
    with opened(path, reader, {}) as found:
        readings = [
            (array, array.whole(), index, array.read(index))
            for array in found
            if array.dtype.kind in "biuf"
            for index in [tuple(slice(length // 2, length) for length in array.shape)]
        ]
    for array, whole, index, part in readings:
        require(whole.shape == array.shape, reader, f"{array.label} is not of its stated shape")
        require(_equal(part, whole[index]), reader, "a slice differs from that part of the whole")
    return [np.squeeze(whole) for _, whole, _, _ in readings]


def _equal(one: Array, other: Array) -> bool:
    return one.shape == other.shape and np.allclose(one, other, 1e-6, 0, equal_nan=True)
