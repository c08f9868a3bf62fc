"""The one interface through which every algorithm gets its samples."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import partial

import dask.array
import numpy as np
import xarray as xr
from dask.base import compute
from dask.delayed import delayed

from critica.contracts import Array, Floats, Integers, Layout
from critica.ensemble.store import chunk_rows
from critica.statistics.grouping import rows_by_value
from critica.workflow.arguments import Interval


class Source(ABC):
    """Samples by size and control value. Rows are only ever added, so row numbers last.

    It shows no Hamiltonian and no known critical point.
    """

    control_name: str
    sizes: tuple[int, ...]
    range: tuple[float, float]
    seed: int
    can_sample: bool
    exact: bool
    bound: bool
    warnings: list[str]

    @abstractmethod
    def layout(self, size: int) -> Layout | None:
        """The form of a configuration; None if there are only observables."""

    @abstractmethod
    def supply(self, size: int, controls: Iterable[float], count: int) -> Floats:
        """Return, for each control value, the one at which samples now exist.

        A model draws until each has ``count``. An ensemble gives its nearest stored value.
        """

    @abstractmethod
    def dataset(self, size: int) -> xr.Dataset:
        """Everything at this size so far: coordinates in memory, the rest lazy."""

    def controls(self, size: int, within: Interval = (-math.inf, math.inf)) -> Floats:
        """The distinct control values that have samples so far."""
        values = np.unique(self.dataset(size)["control"].values)
        return values[(within[0] <= values) & (values <= within[1])]

    def rows(self, size: int, control: float) -> Integers:
        return np.flatnonzero(self.dataset(size)["control"].values == control)

    def read(self, size: int, rows: Integers) -> Array:
        """The configurations of some rows, in memory."""
        return self.measure(size, np.asarray, rows)

    def measure(self, size: int, function: Callable[[Array], Array], rows: Integers) -> Array:
        """Apply ``function`` to the configurations of ``rows``, a chunk at a time, through dask."""
        stored = self.dataset(size)["configuration"].data
        step = chunk_rows(stored.shape[1:], stored.dtype)
        whole_sites = (step, *stored.shape[1:])
        if not isinstance(stored, dask.array.Array):
            stored = dask.array.from_array(stored, whole_sites, name=False)
        stored = stored.rechunk(whole_sites)
        chunks = stored.to_delayed().ravel()
        touched, places = rows_by_value(rows // step)
        task = delayed(partial(_on_rows, function), pure=False, traverse=False)
        pieces = compute(
            *(task(chunks[c], rows[own] % step) for c, own in zip(touched, places, strict=True)),
        )
        measured = np.empty((len(rows), *pieces[0].shape[1:]), pieces[0].dtype)
        for own, piece in zip(places, pieces, strict=True):
            measured[own] = piece
        return measured


def _on_rows(function: Callable[[Array], Array], chunk: Array, rows: Integers) -> Array:
    return function(chunk[rows])
