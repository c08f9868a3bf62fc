"""From a file, or an object in memory, to its named arrays. Large arrays stay on disk."""

import json
import math
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np
import pandas as pd
import xarray as xr
from numpy.lib import format as npy

from critica.ensemble.readers import names
from critica.ensemble.readers.fields import BLOCK_BYTES, Field, field_of, mapped_field, spilled
from critica.ensemble.readers.options import Options
from critica.ensemble.readers.pickles import PickledArray, load_pickle
from critica.ensemble.readers.text_fields import table_fields, text_fields
from critica.ensemble.resources import need_memory
from critica.errors import InputError

Key = tuple[str, ...]
_IMAGES = (".png", ".bmp", ".gif", ".tif", ".tiff", ".pgm", ".pbm")


def file_fields(path: Path, closing: ExitStack, options: Options) -> list[Field]:
    """The arrays in a file, by its extension; a file of no known extension is text."""
    suffix = path.suffix.lower()
    if suffix in (".jpg", ".jpeg"):
        raise InputError(f"{path}: JPEG blurs the states of the sites; save snapshots as PNG")
    if suffix in _IMAGES:
        return [_image(path)]
    match suffix:
        case ".npy":
            return list(_npy((), closing.enter_context(path.open("rb"))))
        case ".npz":
            return list(_npz(path, closing, options.scratch))
        case ".h5" | ".hdf5" | ".hdf" | ".jld2":
            return list(_hdf5(path, closing))
        case ".nc" | ".nc4" | ".cdf":
            # Classic netCDF is no HDF5, and has no groups.
            opened = xr.open_datatree(path) if h5py.is_hdf5(path) else xr.open_dataset(path)
            return list(object_fields(closing.enter_context(opened)))
        case ".mat":
            return list(_matlab(path, closing))
        case ".json" | ".jsonl" | ".ndjson":
            text = _fitting_memory(path, 8).read_text(encoding="utf-8-sig")
            lines = [line for line in text.splitlines() if line.strip()]
            content = json.loads(text) if suffix == ".json" else list(map(json.loads, lines))
            return list(object_fields(content))
        case ".pkl" | ".pickle" | ".p" | ".pck":
            with _fitting_memory(path, 2).open("rb") as file:
                return list(object_fields(load_pickle(file)))
    return text_fields(path, closing, options)


def object_fields(item: Any, key: Key = ()) -> Iterator[Field]:
    """The numeric arrays in nested dicts and lists, or in xarray and pandas objects."""
    if isinstance(item, PickledArray):
        yield from object_fields(item.value, key)
    elif isinstance(item, xr.DataTree):
        for node in item.subtree:
            inner = (*key, *filter(None, node.relative_to(item).strip(".").split("/")))
            yield from object_fields(node.to_dataset(), inner)
    elif isinstance(item, xr.DataArray):
        dataset = item.to_dataset(name="configuration").assign_attrs(item.attrs)
        yield from object_fields(dataset, key)
    elif isinstance(item, xr.Dataset):
        yield from object_fields(item.attrs, key)
        for name, variable in item.variables.items():
            stated = variable.attrs.get("long_name") if name == "control" else None
            name = names.control_named(str(stated)) or name
            if variable.dtype.kind in "biuf":
                yield field_of((*key, str(name)), variable, dimensions=variable.dims)
    elif isinstance(item, pd.DataFrame):
        numeric = item.select_dtypes(["number", "bool"])
        table = field_of(key, numeric.to_numpy(float))
        yield from table_fields(table, [str(name) for name in numeric.columns])
    elif isinstance(item, Mapping):
        for name, value in item.items():
            yield from object_fields(value, (*key, str(name)))
    elif isinstance(item, list | tuple):
        yield from _sequence(item, key)
    elif isinstance(item, int | float | np.generic | pd.Series):
        yield from object_fields(np.asarray(item), key)
    elif hasattr(item, "shape") and hasattr(item, "dtype"):
        if item.dtype.kind == "O":
            yield from object_fields(item[()].tolist() if item.shape else item.item(), key)
        elif item.dtype.names:
            yield from object_fields({name: item[name] for name in item.dtype.names}, key)
        elif item.dtype.kind in "biuf":
            yield field_of(key, item)


def _sequence(items: Any, key: Key) -> Iterator[Field]:
    items = [item.value if isinstance(item, PickledArray) else item for item in items]
    # A null among numbers becomes NaN, which is then reported with its place.
    plain = all(item is None or isinstance(item, int | float | str | np.number) for item in items)
    if plain and any(re.fullmatch(f"{names.NUMBER}|True|False|nan", str(item)) for item in items):
        yield field_of(key, np.array(items, float))
        return
    parts = [list(object_fields(item, (*key, f"[{i}]"))) for i, item in enumerate(items)]
    arrays = [part[0] for part in parts if len(part) == 1 and len(part[0].key) == len(key) + 1]
    shapes = Counter(array.shape for array in arrays) if len(arrays) == len(parts) else Counter()
    if len(shapes) == 1:
        yield field_of(key, np.stack([array.whole() for array in arrays]))
    elif shapes and all(len(shape) == 1 for shape in shapes) and _are_sites(key):
        (usual,) = shapes.most_common(1)[0][0]
        odd = next(array for array in arrays if array.shape != (usual,))
        raise InputError(f"{odd.label} has {odd.shape[0]} values where other rows have {usual}")
    else:
        yield from (field for part in parts for field in part)


def _are_sites(key: Key) -> bool:
    """A series of energies per control value, say, may well be ragged."""
    return all(not part.isalpha() or names.holds_configurations(part) for part in key[-2:])


def _fitting_memory(path: Path, growth: int) -> Path:
    """For formats that can only be read whole."""
    need_memory(path.stat().st_size * growth, "it is read whole, so split it or save it as HDF5")
    return path


def _npy(key: Key, file: IO[bytes]) -> Iterator[Field]:
    file.seek(0)
    old = npy.read_magic(file) == (1, 0)
    shape, fortran, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    start = file.tell()
    if dtype.hasobject:
        yield from object_fields(load_pickle(file), key)
    elif dtype.names or math.prod(shape) * dtype.itemsize <= BLOCK_BYTES:
        file.seek(0)
        yield from object_fields(npy.read_array(file), key)
    elif dtype.kind in "biuf":
        yield mapped_field(
            key, lambda: np.memmap(file, dtype, "r", start, shape, "F" if fortran else "C")
        )


def _npz(path: Path, closing: ExitStack, scratch: Path | None) -> Iterator[Field]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            key = tuple(member.filename.removesuffix(".npy").split("/"))
            with archive.open(member) as file:
                if member.file_size <= BLOCK_BYTES:
                    yield from _npy(key, file)
                else:
                    chunks = iter(lambda: file.read(BLOCK_BYTES), b"")
                    yield from _npy(key, closing.enter_context(spilled(chunks, scratch)))


def _hdf5(path: Path, closing: ExitStack) -> Iterator[Field]:
    def walk(node: Any, key: Key) -> Iterator[Field]:
        yield from object_fields(dict(node.attrs), key)
        if isinstance(node, h5py.Group):
            for name, child in node.items():
                yield from walk(child, (*key, name))
        elif isinstance(node, h5py.Dataset) and node.shape is not None:
            yield from object_fields(node, key)

    yield from walk(closing.enter_context(h5py.File(path, "r")), ())


def _matlab(path: Path, closing: ExitStack) -> Iterator[Field]:
    from scipy.io import matlab

    try:
        if matlab.matfile_version(path)[0] < 2:
            yield from object_fields(matlab.loadmat(_fitting_memory(path, 2), simplify_cells=True))
            return
    except matlab.MatReadError as fault:
        raise ValueError(fault) from None
    # Version 7.3 is HDF5, with the axes reversed.
    for field in _hdf5(path, closing):
        if "MATLAB_" not in field.name:
            yield _reversed(field)


def _reversed(field: Field) -> Field:
    return replace(field, shape=field.shape[::-1], read=lambda index: field.read(index[::-1]).T)


def _image(path: Path) -> Field:
    """Each colour is a value: its grey level, or 0xRRGGBB."""
    from PIL import Image

    with Image.open(path) as image:
        if image.mode.startswith(("I", "F")):
            pixels = np.asarray(image)
        else:
            red, green, blue = np.moveaxis(np.asarray(image.convert("RGB"), np.int32), -1, 0)
            grey = (red == green) & (green == blue)
            pixels = np.where(grey, red, red << 16 | green << 8 | blue | (red == 0) << 24)
    return field_of((), pixels, lattice=pixels.shape)
