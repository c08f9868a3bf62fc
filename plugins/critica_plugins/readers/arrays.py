"""NumPy's files. Large arrays stay on disk."""

import math
import zipfile
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from critica import NamedArray, Reader, Workspace
from critica_plugins.readers.pickles import load_pickle


class NumPy(Reader):
    """NumPy arrays, or a saved dict of them."""

    suffixes = (".npy", ".npz")

    def read(self, path: Path, workspace: Workspace) -> Any:
        file = workspace.closing.enter_context(path.open("rb"))
        if file.read(2) != b"PK":
            return _array(file, path.stat().st_size, workspace)
        arrays = {}
        with zipfile.ZipFile(file) as archive:
            for member in archive.infolist():
                with archive.open(member) as packed:
                    chunks = iter(partial(packed.read, NamedArray.BLOCK_BYTES), b"")
                    is_small = member.file_size <= NamedArray.BLOCK_BYTES
                    unpacked = packed if is_small else workspace.spill(chunks)
                    name = tuple(member.filename.removesuffix(".npy").split("/"))
                    arrays[name] = _array(unpacked, member.file_size, workspace)
        return arrays


def _array(file: IO[bytes], nbytes: int, workspace: Workspace) -> Any:
    file.seek(0)
    old = npy.read_magic(file) == (1, 0)
    shape, fortran, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    start = file.tell()
    if dtype.kind in "biuf" and math.prod(shape) * dtype.itemsize > NamedArray.BLOCK_BYTES:
        return NamedArray.mapped(
            lambda: np.memmap(file, dtype, "r", start, shape, "F" if fortran else "C")
        )
    if nbytes > NamedArray.BLOCK_BYTES:
        workspace.need_memory(2 * nbytes)
    if dtype.hasobject:
        return load_pickle(file)
    file.seek(0)
    return npy.read_array(file)
