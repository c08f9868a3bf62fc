"""HDF5, and the formats that are built on it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from critica import Array, NamedArray, Reader, Workspace

# Where MATLAB and JLD2 keep the contents of cells, and the descriptions of types.
_INTERNAL = ("#refs#", "#subsystem#", "_types", "_creator")


class HDF5(Reader):
    """HDF5: groups, datasets and attributes."""

    suffixes: ClassVar[tuple[str, ...]] = (".h5", ".hdf5", ".hdf")

    def read(self, path: Path, workspace: Workspace) -> Any:
        import h5py

        file = workspace.closing.enter_context(h5py.File(path, "r"))
        return dict(self._entries(file, (), set()))

    def _entries(self, node: Any, key: tuple[str, ...], seen: set[Any]) -> Iterator[Any]:
        """Each group or list once, however many links lead to it."""
        import h5py

        if node is None or node.id in seen or node.attrs.get("MATLAB_class") == b"char":
            return
        for name, value in node.attrs.items():
            if not name.startswith(("MATLAB_", "julia_", "DIMENSION_", "REFERENCE_")):
                yield (*key, name), value
        children: Any = ()
        if isinstance(node, h5py.Group):
            children = ((name, child) for name, child in node.items() if name not in _INTERNAL)
        elif isinstance(node, h5py.Dataset) and node.shape is not None:
            if h5py.check_ref_dtype(node.dtype):
                links = enumerate(np.ravel(node[()]))
                children = ((f"[{index}]", node.file[link]) for index, link in links if link)
            else:
                yield key, self._array(node) if node.dtype.kind in "biuf" else node
        for name, child in children:
            seen.add(node.id)
            yield from self._entries(child, (*key, name), seen)

    def _array(self, dataset: Any) -> NamedArray:
        chunks = dataset.chunks or [max(length, 1) for length in dataset.shape]
        held = np.zeros(-(-np.array(dataset.shape, int) // np.array(chunks, int)), bool)

        def hold(chunk: Any) -> None:
            held[tuple(np.floor_divide(chunk.chunk_offset, chunks))] = True

        def written(index: tuple[slice, ...]) -> Array:
            axes = zip(index, dataset.shape, chunks, strict=True)
            return held[np.ix_(*(np.arange(*part.indices(n)) // step for part, n, step in axes))]

        if dataset.chunks:
            dataset.id.chunk_iter(hold)
        else:
            held[...] = dataset.is_virtual or dataset.id.get_storage_size() > 0
        fill = float(dataset.fillvalue)
        return NamedArray.of(dataset, fill=fill, written=None if held.all() else written)


class JLD2(HDF5):
    """Julia's JLD2: arrays and numbers, in column-major order."""

    suffixes: ClassVar[tuple[str, ...]] = (".jld2", ".jld")

    def _array(self, dataset: Any) -> NamedArray:
        return replace(super()._array(dataset).transposed(), column_major=True)


class MATLAB(JLD2):
    """MATLAB: arrays, cells and structs, in column-major order."""

    suffixes = (".mat",)

    def read(self, path: Path, workspace: Workspace) -> Any:
        from scipy.io import matlab

        if matlab.matfile_version(path)[0] == 2:  # Version 7.3 is HDF5.
            return super().read(path, workspace)
        workspace.need_memory(sum(8 * np.prod(shape) for _, shape, _ in matlab.whosmat(path)))
        variables = matlab.loadmat(path, simplify_cells=True)
        return {name: _by_columns(item) for name, item in variables.items() if name[:2] != "__"}


class NetCDF(Reader):
    """netCDF: groups, attributes and named dimensions."""

    suffixes = (".nc", ".nc4", ".cdf")

    def read(self, path: Path, workspace: Workspace) -> Any:
        import h5py
        import xarray as xr

        if not h5py.is_hdf5(path):  # Classic netCDF has no groups.
            return workspace.closing.enter_context(xr.open_dataset(path))
        tree = workspace.closing.enter_context(xr.open_datatree(path, engine="h5netcdf"))
        with h5py.File(path, "r") as file:
            for node in tree.subtree:
                for name in node.data_vars:
                    encoding = node.variables[name].encoding
                    stored = file[node.path][name].fillvalue
                    encoding["fill_value"] = np.nan if "_FillValue" in encoding else stored
        return tree


def _by_columns(item: Any) -> Any:
    if isinstance(item, dict):
        return {name: _by_columns(inner) for name, inner in item.items()}
    if isinstance(item, list) or (isinstance(item, np.ndarray) and item.dtype.hasobject):
        return [_by_columns(inner) for inner in item]
    is_numeric = isinstance(item, np.ndarray) and item.dtype.kind in "biuf"
    return NamedArray.of(item, column_major=True) if is_numeric else item
