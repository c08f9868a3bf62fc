"""Opens an ensemble as lazy xarray data."""

import dask.array
import xarray as xr

from critica.ensemble import schema
from critica.ensemble.schema import Contents
from critica.ensemble.store import Location, Store
from critica.errors import InputError

Ensemble = Location | xr.DataTree | xr.Dataset

# Users load long stretches, for which large blocks are faster. The verbs pick scattered rows.
_CHUNKS_PER_BLOCK = 8


def open_ensemble(path: Location) -> xr.DataTree:
    """Open a store lazily, as a tree with one child per size.

    Only finished samples appear. Reading a missing or damaged chunk raises `StoreError`.
    """
    return _open(Store(path), _CHUNKS_PER_BLOCK)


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
        name: xr.Variable(
            schema.dimensions(array.ndim),
            array[:]
            if name in schema.COORDINATE_NAMES
            else dask.array.from_array(
                array, (chunks_per_block * array.chunks[0], *array.chunks[1:]), name=False
            ),
            {key: value for key, value in array.attrs.items() if key != "coordinates"},
        )
        for name, array in store.arrays(contents).items()
    }
    dataset = xr.Dataset(variables, attrs=contents.model_dump(mode="json"))
    return dataset.set_coords(schema.COORDINATE_NAMES)


def as_tree(ensemble: Ensemble) -> xr.DataTree:
    """Accept a path, a tree, or the dataset of one size."""
    if isinstance(ensemble, xr.DataTree) and not ensemble.children and ensemble.data_vars:
        ensemble = ensemble.to_dataset()
    if isinstance(ensemble, xr.Dataset):
        return xr.DataTree.from_dict({"dataset": ensemble})
    return ensemble if isinstance(ensemble, xr.DataTree) else _open(Store(ensemble), 1)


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
