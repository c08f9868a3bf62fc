"""From a file, or an object in memory, to the named arrays and tables in it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from critica.contracts import NamedArray, Reader, Sheet, Workspace
from critica.ensemble.readers import names
from critica.ensemble.readers.cells import read_cells
from critica.ensemble.readers.sheets import from_frame, from_sheet
from critica.ensemble.resources import need_memory
from critica.errors import InputError

Key = tuple[str, ...]
Readers: TypeAlias = Reader | list[Reader]
"""The one that the user chose, or all that a file may choose from."""

DEEPEST = 32
_MOST_REPEATS = 10**7
_SCALARS = (int, float, str, bytes, np.generic, type(None))
_GROUP = re.compile(rf"^(?:{'|'.join(names.INNER_GROUPS)}) ", re.I)
_TOO_DEEP = f"it is nested deeper than the limit, {DEEPEST} levels"


@contextmanager
def opened(
    source: Any, readers: Readers, notes: dict[str, None], scratch: Path | None = None
) -> Iterator[list[NamedArray]]:
    """What a path or an object holds, readable until the block ends. Faults name the file."""
    fitting = partial(need_memory, advice="it is read whole, so split it or save it as HDF5")
    is_file = isinstance(source, Path)
    name = str(source) if is_file else "the data"
    with naming(name), ExitStack() as closing:
        workspace = Workspace(closing, fitting, scratch)
        content = source
        if is_file:
            reader = readers if isinstance(readers, Reader) else reader_for(source, readers)
            if reader is None:
                raise InputError("no installed reader takes it; see `critica plugins`")
            content = reader.read(source, workspace)
        found = list(_Walk(workspace).arrays(content, ()))
        if not any(array.dtype.kind in "biuf" and 0 not in array.shape for array in found):
            raise InputError(f"{name} holds no rows of numbers")
        notes |= dict.fromkeys(workspace.notes)
        yield found


def reader_for(path: Path, readers: list[Reader]) -> Reader | None:
    """The longest suffix wins; then a reader that knows the content; then the last installed."""
    with path.open("rb") as file:
        head = file.read(2**16)
    ranks = {
        (len(suffix), type(reader).recognises is not Reader.recognises, order): reader
        for order, reader in enumerate(readers)
        for suffix in reader.suffixes
        if path.name.lower().endswith(suffix) and reader.recognises(head)
    }
    return ranks[max(ranks)] if ranks else None


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Put the source before a fault's message. Each library fails on a bad file in its own way."""
    try:
        yield
    except InputError as fault:
        if str(fault).startswith(source):
            raise
        joint = "," if re.match(r"(line|row|sample|run|entry) ", str(fault)) else ":"
        raise InputError(f"{source}{joint} {fault}") from None
    except RecursionError:
        raise InputError(f"{source}: {_TOO_DEEP}") from None
    except Exception as fault:
        from critica.ensemble.place import NO_ROOM

        if isinstance(fault, OSError) and fault.errno in NO_ROOM:
            raise  # A full disk is no fault of the file.
        raise InputError(f"{source} cannot be read: {str(fault) or 'out of memory'}") from fault


class _Walk:
    """Goes through nested dicts and lists, and through xarray and pandas objects."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._seen, self._repeats = workspace, dict[int, Any](), 0

    def arrays(self, item: Any, key: Key) -> Iterator[NamedArray]:
        if len(key) > DEEPEST:
            raise InputError(_TOO_DEEP)
        if isinstance(item, NamedArray):
            yield replace(item, key=(*key, *item.key))
        elif isinstance(item, Sheet):
            if table := from_sheet(item, key, self._workspace):
                yield table
            elif key:
                self._workspace.notes.append(f"Left out {'/'.join(key)}, which holds no numbers.")
        elif isinstance(item, xr.DataTree):
            for node in item.subtree:
                inner = filter(None, node.relative_to(item).strip(".").split("/"))
                yield from self.arrays(node.to_dataset(), (*key, *inner))
        elif isinstance(item, xr.DataArray):
            dataset = item.to_dataset(name="configuration").assign_attrs(item.attrs)
            yield from self.arrays(dataset, key)
        elif isinstance(item, xr.Dataset):
            yield from self.arrays(item.attrs, key)
            for name, variable in item.variables.items():
                stated = variable.attrs.get("long_name") if name == "control" else None
                inner_key = (*key, str(names.control_named(str(stated)) or name))
                if variable.dtype.kind in "biufUO":
                    fill = variable.encoding.get("fill_value")
                    yield NamedArray.of(variable, inner_key, dimensions=variable.dims, fill=fill)
        elif isinstance(item, pd.DataFrame):
            yield from self._frame(item.reset_index(drop=not any(item.index.names)), key)
        elif isinstance(item, Mapping):
            for name, value in self._counted(item).items():
                parts = name if isinstance(name, tuple) else [name]
                yield from self.arrays(value, (*key, *map(str, parts)))
        elif isinstance(item, list | tuple):
            yield from self._sequence(self._counted(item), key)
        elif isinstance(item, (*_SCALARS, pd.Series)):
            yield from () if item is None else self.arrays(np.asarray(item), key)
        elif getattr(item, "shape", None) is not None and hasattr(item, "dtype"):
            if item.dtype.names:
                columns = {name: item[...][name] for name in item.dtype.names}
                yield from self.arrays(columns, key)
            elif item.dtype.kind in "biuf":
                yield NamedArray.of(item, key)
            elif item.dtype.kind in "US" and len(item.shape) < 2:
                yield _from_cells(np.ravel(item[...]).tolist(), key, item.shape)
            elif item.dtype.kind == "O":
                yield from self.arrays(np.asarray(item[...]).tolist(), key)

    def _counted(self, container: Any) -> Any:
        """A small pickle can refer to one list so often that it unfolds without end."""
        self._repeats += (len(container) + 100) * (id(container) in self._seen)
        self._seen[id(container)] = container
        if self._repeats > _MOST_REPEATS:
            raise InputError("it refers to the same lists or dicts too many times")
        return container

    def _frame(self, frame: pd.DataFrame, key: Key) -> Iterator[NamedArray]:
        if any(isinstance(cell, list | np.ndarray) for row in frame[:1].values for cell in row):
            yield from self.arrays(dict(frame.items()), key)
        elif frame.size:
            yield from_frame(frame, key)

    def _sequence(self, items: Any, key: Key) -> Iterator[NamedArray]:
        kinds = set(map(type, items))
        if items and all(issubclass(kind, _SCALARS) for kind in kinds):
            is_plain = kinds <= {int, float, bool}
            yield (
                NamedArray.of(np.array(items, float), key) if is_plain else _from_cells(items, key)
            )
            return
        if kinds == {dict} and all(map(_is_flat, items)):
            records = pd.json_normalize(list(items), sep=" ")
            inner = [_GROUP.sub("", str(name)) for name in records]
            is_distinct = len({*inner}) == len(inner)
            yield from self._frame(records.set_axis(inner, axis=1) if is_distinct else records, key)
            return
        parts = [list(self.arrays(item, (*key, f"[{i}]"))) for i, item in enumerate(items)]
        arrays = [p[0] for p in parts if len(p) == 1 and len(p[0].key) == len(key) + 1]
        is_whole = len(arrays) == len(parts) and all(
            type(array) is NamedArray and array.dtype.kind in "biuf" for array in arrays
        )
        shapes = Counter(array.shape for array in arrays if is_whole)
        if len(shapes) == 1:
            if (nbytes := 8.0 * len(arrays) * np.prod(arrays[0].shape)) > NamedArray.BLOCK_BYTES:
                self._workspace.need_memory(nbytes)
            stack, shape = np.stack([array.whole() for array in arrays]), arrays[0].shape
            by_columns = arrays[0].column_major
            last = False if by_columns and len(set(shape)) == 1 and len(shape) < 3 else None
            yield NamedArray.of(stack, key, column_major=by_columns, samples_last=last)
        else:
            yield from (array for part in parts for array in part)


def _is_flat(record: Any, depth: int = 0) -> bool:
    """Whether a record is one row of a table."""
    return all(
        isinstance(value, _SCALARS)
        or (isinstance(value, dict) and depth < 2 and _is_flat(value, depth + 1))
        for value in record.values()
    )


def _from_cells(items: Any, key: Key, shape: tuple[int, ...] = (-1,)) -> NamedArray:
    """Numbers, with NaN for a null; or the text, if any of it is no number."""
    spelled = [i.decode(errors="replace") if isinstance(i, bytes) else str(i) for i in items]
    cells = read_cells(text := np.array(spelled, object))
    is_text = cells.is_word.any() or cells.errors is not None
    return NamedArray.of((text if is_text else cells.values).reshape(shape), key)
