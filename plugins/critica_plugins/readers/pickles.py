"""Pickles of arrays, numbers, lists and dicts, read without running anything that they name.

Even NumPy's own constructors are never handed a pickle's arguments, since those can forge an
array of pointers. Stand-ins collect the bytes, and the arrays are rebuilt here.
"""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np

from critica import InputError, Reader, Workspace


class _DataType:
    def __init__(self, code: str, *_: object) -> None:
        self.dtype = np.dtype(str(code))

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Rebuilt:
    """Stands in for an array, which a pickle makes first and fills later."""

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, kind, fortran, content = state[-4:]
        if isinstance(content, list):
            self._array = np.fromiter(content, object).reshape(shape)
        else:
            self._array = _array(content, kind, shape, "F" if fortran else "C")
        self.shape, self.dtype = self._array.shape, self._array.dtype

    def __getitem__(self, index: Any) -> Any:
        return self._array[index]


def _array(content: Any, kind: _DataType, shape: Any, order: Any = "C", axes: Any = None) -> Any:
    content = content.encode("latin1") if isinstance(content, str) else content
    flat = np.frombuffer(content, kind.dtype)  # Refuses types that hold objects.
    return flat.reshape(shape).transpose(axes) if axes else flat.reshape(shape, order=order)


_STAND_INS: dict[tuple[str, str], Callable[..., Any]] = {
    ("numpy", "dtype"): _DataType,
    ("numpy", "ndarray"): lambda *_: None,
    ("numpy.core.multiarray", "_reconstruct"): lambda *_: _Rebuilt(),
    ("numpy.core.multiarray", "scalar"): lambda kind, content: _array(content, kind, ())[()],
    ("numpy.core.numeric", "_frombuffer"): _array,
    ("_codecs", "encode"): lambda text, _: str(text).encode("latin1"),
    ("builtins", "bytes"): lambda: b"",
    ("builtins", "list"): lambda *_: [],
    ("collections", "OrderedDict"): lambda items=(): dict(items),
    ("collections", "defaultdict"): lambda *_: {},
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        home = module.replace("numpy._core", "numpy.core").replace("__builtin__", "builtins")
        stand_in = _STAND_INS.get((home, name))
        if stand_in is None:
            raise InputError(
                f"it refers to {module}.{name}, and only pickles of arrays, numbers, lists and"
                " dicts are read; if you trust it, load it yourself and save it with numpy.savez"
            )
        # A fresh function each time, because a pickle can set attributes on what it is given.
        return lambda *arguments: stand_in(*arguments)


def load_pickle(file: IO[bytes]) -> Any:
    """The one object in the file, or a list of those that were dumped one after another."""
    objects = []
    while file.read(1):
        file.seek(-1, 1)
        objects.append(_Unpickler(file, encoding="latin1").load())
    return objects[0] if len(objects) == 1 else objects


class Pickle(Reader):
    """Pickles of arrays, numbers, lists and dicts. No code runs; any other pickle is refused."""

    suffixes = (".pkl", ".pickle", ".p", ".pck")

    def read(self, path: Path, workspace: Workspace) -> Any:
        workspace.need_memory(2 * path.stat().st_size)
        with path.open("rb") as file:
            return load_pickle(file)
