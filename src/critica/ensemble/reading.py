"""Opens an ensemble as lazy xarray data."""

import json
from collections.abc import Mapping
from typing import Any

import dask.array
import xarray as xr

from critica.ensemble import schema
from critica.ensemble.schema import Contents
from critica.ensemble.store import Location, Store, Stored, fill_value
from critica.errors import InputError

Ensemble = Location | xr.DataTree | xr.Dataset

# Users load long stretches, for which large blocks are faster. The verbs pick scattered rows.
_CHUNKS_PER_BLOCK = 8
# Lists the attributes of a node that are written as JSON.
_AS_JSON = "json_attributes"


def open_ensemble(path: Location, *, plain_attributes: bool = False) -> xr.DataTree:
    """Open a store lazily, as a tree with one child per size.

    Only finished samples appear. Reading a missing or damaged chunk raises `StoreError`.
    ``plain_attributes`` turns those that netCDF cannot hold into JSON, which every verb reads.
    """
    tree = _open(Store(path), _CHUNKS_PER_BLOCK)
    for node in tree.subtree if plain_attributes else ():
        node.attrs = _encoded(node.attrs)
    return tree


def _encoded(attributes: Mapping[Any, Any]) -> dict[Any, Any]:
    nested = {key: json.dumps(v) for key, v in attributes.items() if not isinstance(v, str)}
    nested.pop("size", None)
    return {**attributes, **nested, _AS_JSON: " ".join(nested)}


def _decoded(attributes: Mapping[Any, Any]) -> dict[Any, Any]:
    plain = dict(attributes)
    return plain | {key: json.loads(plain[key]) for key in plain.pop(_AS_JSON, "").split()}


def _open(store: Store, chunks_per_block: int) -> xr.DataTree:
    description = store.describe()
    children = {
        schema.group_name(size): read_size(store, store.contents(size), chunks_per_block)
        for size in description.sizes
    }
    root = xr.Dataset(attrs=description.model_dump(mode="json"))
    return xr.DataTree.from_dict({"/": root, **children})


def read_size(store: Store, contents: Contents, chunks_per_block: int = 1) -> xr.Dataset:
    """The dataset of the batches in ``contents``: lazy, but for its coordinates."""
    variables = {
        name: _variable(array, None if name in schema.COORDINATE_NAMES else chunks_per_block)
        for name, array in store.arrays(contents).items()
    }
    dataset = xr.Dataset(variables, attrs=contents.model_dump(mode="json"))
    return dataset.set_coords(schema.COORDINATE_NAMES)


def _variable(array: Stored, chunks_per_block: int | None) -> xr.Variable:
    if chunks_per_block is None:
        values = array[:]
    else:
        block = (chunks_per_block * array.chunks[0], *array.shape[1:])
        values = dask.array.from_array(array, block, name=False)
    attributes = {k: v for k, v in array.attrs.items() if k not in ("coordinates", "_FillValue")}
    # So that in a copy too, a lost chunk cannot pass for one of zeros.
    encoding = {"fill_value": fill_value(array.dtype), "write_empty_chunks": True}
    return xr.Variable(schema.dimensions(array.ndim), values, attributes, encoding)


def as_tree(ensemble: Ensemble) -> xr.DataTree:
    """Accept a path, a tree, or the dataset of one size."""
    if isinstance(ensemble, xr.DataTree) and not ensemble.children and ensemble.data_vars:
        ensemble = ensemble.to_dataset()
    if isinstance(ensemble, xr.Dataset):
        ensemble = xr.DataTree.from_dict({"dataset": ensemble})
    if not isinstance(ensemble, xr.DataTree):
        return _open(Store(ensemble), 1)
    tree = ensemble.copy()
    for node in tree.subtree:
        node.attrs = _decoded(node.attrs)
    return tree


def datasets_by_size(tree: xr.DataTree) -> dict[int, xr.Dataset]:
    """The validated children, in rising order of size, with their coordinates in memory."""
    datasets = {}
    for name, child in tree.children.items():
        dataset = child.to_dataset()
        dataset = dataset.assign_coords(dataset.coords.to_dataset().compute().coords)
        schema.validate(dataset, f"the ensemble's {name!r}")
        size = int(dataset.attrs["size"])
        if size in datasets:
            raise InputError(f"the ensemble has two children of size {size}")
        if dataset.sizes["sample"]:
            datasets[size] = dataset
    if not datasets:
        raise InputError("the ensemble holds no finished samples")
    return dict(sorted(datasets.items()))
