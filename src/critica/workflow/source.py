"""Where samples come from. A model and a stored ensemble look alike to every algorithm."""

import math
import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import dask.array
import numpy as np
import xarray as xr
from dask.base import compute
from dask.delayed import delayed

from critica import registry
from critica.contracts import Array, Floats, Integers, Layout, Model
from critica.ensemble import schema
from critica.ensemble.reading import as_tree, datasets_by_size, read_size
from critica.ensemble.schema import Batch, Contents
from critica.ensemble.store import Location, Store
from critica.errors import InputError
from critica.workflow import planning, sampling
from critica.workflow.arguments import choose_seed, distinct_controls
from critica.workflow.sample import DEFAULT_CHAINS, make_requests

MEASURE_BYTES = 2**21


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

    def controls(self, size: int) -> Floats:
        """The distinct control values that have samples so far."""
        return np.unique(self.dataset(size)["control"].values)

    def rows(self, size: int, control: float, count: int | None = None) -> Integers:
        """The rows at one control value; ``count`` of them, evenly spread, if there are more."""
        rows = np.flatnonzero(self.dataset(size)["control"].values == control)
        if count is None or count >= rows.size:
            return rows
        return rows[np.arange(count) * rows.size // count]

    def read(self, size: int, rows: Integers) -> Array:
        """The configurations of some rows, in memory."""
        return self.measure(size, np.asarray, rows)

    def take(self, size: int, controls: Iterable[float], count: int) -> tuple[Array, Floats]:
        """Up to ``count`` configurations at or nearest each control value, and their values."""
        supplied = np.unique(self.supply(size, controls, count))
        rows = np.concatenate([self.rows(size, control, count) for control in supplied])
        return self.read(size, rows), self.dataset(size)["control"].values[rows]

    def measure(self, size: int, function: Callable[[Array], Array], rows: Integers) -> Array:
        """Apply ``function`` to the configurations of ``rows``, a chunk at a time, through dask."""
        stored = self.dataset(size)["configuration"].data
        step = max(1, MEASURE_BYTES // (math.prod(stored.shape[1:]) * stored.dtype.itemsize))
        whole_sites = (step, *stored.shape[1:])
        if not isinstance(stored, dask.array.Array):
            stored = dask.array.from_array(stored, whole_sites, name=False)
        order = np.argsort(rows, kind="stable")
        chosen = stored[rows[order]].rechunk(whole_sites)
        task = delayed(function, pure=False, traverse=False)
        pieces = compute(*map(task, chosen.to_delayed().ravel()))
        return np.concatenate(pieces)[np.argsort(order)]


class StoredSource(Source):
    """An ensemble as it stands, less the samples of chains that are known not to have agreed."""

    can_sample = False

    def __init__(self, tree: xr.DataTree, seed: int) -> None:
        self.seed, self.warnings = seed, []
        self.exact, self.bound = bool(tree.attrs.get("exact")), bool(tree.attrs.get("bound"))
        if not tree.attrs.get("complete", True):
            self.warnings.append("The store is unfinished; only its finished samples were used.")
        cleaned = {size: self._agreed(data) for size, data in datasets_by_size(tree).items()}
        self._datasets = {size: data for size, data in cleaned.items() if data.sizes["sample"]}
        if not self._datasets:
            raise InputError(
                "no chains in the ensemble reached equilibrium; sample again without --warmup "
                "and --sweeps, or with larger ones"
            )
        self.sizes = tuple(self._datasets)
        controls = np.concatenate([self.controls(size) for size in self.sizes])
        self.range = (float(controls.min()), float(controls.max()))
        self.control_name = self.dataset(self.sizes[0])["control"].attrs.get("long_name", "control")

    def layout(self, size: int) -> Layout | None:
        return schema.layout_of(self.dataset(size))

    def supply(self, size: int, controls: Iterable[float], count: int) -> Floats:
        stored = self.controls(size)
        return stored[[np.abs(stored - control).argmin() for control in controls]]

    def dataset(self, size: int) -> xr.Dataset:
        if size not in self._datasets:
            choices = ", ".join(map(str, self._datasets))
            raise InputError(f"the ensemble has no size {size}; choose from: {choices}")
        return self._datasets[size]

    def _agreed(self, dataset: xr.Dataset) -> xr.Dataset:
        if "configuration" in dataset and dataset["configuration"].dtype.kind == "u":
            array = dataset["configuration"]
            if "states" not in array.attrs:
                dataset["configuration"] = array.assign_attrs(states=int(array.max().compute()) + 1)
        control, chain = dataset["control"].values, dataset["chain"].values
        unsettled = np.zeros(control.size, bool)
        for batch in map(Batch.model_validate, dataset.attrs.get("batches", [])):
            for value, diagnostics in zip(batch.controls, batch.diagnostics, strict=False):
                if diagnostics.agreed is False:
                    first = batch.next_chain - (batch.chains[1] - batch.chains[0])
                    unsettled |= (control == value) & (first <= chain) & (chain < batch.next_chain)
        if not unsettled.any():
            return dataset
        values = ", ".join(f"{value:g}" for value in np.unique(control[unsettled]))
        self.warnings.append(
            f"At size {dataset.attrs['size']}, chains that had not reached equilibrium were left "
            f"out (control values {values})."
        )
        return dataset.isel(sample=~unsettled)


class ModelSource(Source):
    """A model that samples on demand into a store.

    A repeated job replays the store: it sees only the batches that it has asked for so far, so
    it makes the same choices as an unbroken job, and draws only what is missing.
    """

    can_sample = True

    def __init__(self, model: Model, store: Store, seed: int) -> None:
        self._model, self._store, self.seed, self.warnings = model, store, seed, []
        self.control_name, self.exact = model.control_name, model.is_exact()
        self.bound = model.is_bound()
        self.sizes, self.range = tuple(model.suggested_sizes()), model.suggested_range()
        self._seen: dict[int, list[Batch]] = {}
        self._datasets: dict[int, xr.Dataset] = {}

    def layout(self, size: int) -> Layout | None:
        return self._model.layout(size)

    def supply(self, size: int, controls: Iterable[float], count: int) -> Floats:
        wanted = np.array([distinct_controls(control)[0] for control in controls])
        while job := self._shortfall(size, wanted, 1 if self.exact else count):
            self._draw(size, *job)
        return wanted

    def dataset(self, size: int) -> xr.Dataset:
        if size not in self._seen:
            empty = {name: ("sample", np.empty(0, int)) for name in schema.COORDINATE_NAMES}
            return xr.Dataset(coords=empty, attrs={"size": size})
        if size not in self._datasets:
            variables = self._store.contents(size).variables
            contents = Contents(size=size, variables=variables, batches=self._seen[size])
            tree = as_tree(read_size(self._store, contents))
            self._datasets[size] = datasets_by_size(tree)[size]
        return self._datasets[size]

    def cost(self, size: int, window: Sequence[float] = (-math.inf, math.inf)) -> tuple[float, int]:
        """The nominal CPU seconds spent at one size within a window, and the samples bought."""
        batches = [
            batch
            for batch in self._seen.get(size, [])
            if any(window[0] <= control <= window[1] for control in batch.controls)
        ]
        return sum(batch.cost for batch in batches), sum(batch.rows for batch in batches)

    def _shortfall(
        self, size: int, controls: Floats, count: int
    ) -> tuple[list[float], int, int] | None:
        """Some control values that lack alike, their chains so far, and the samples they lack."""
        chains = planning.chains_present(self._seen.get(size, []))
        held = dict(
            zip(*np.unique(self.dataset(size)["control"].values, return_counts=True), strict=True)
        )
        needs = {value: (chains[value], count - int(held.get(value, 0))) for value in controls}
        short = [need for need in needs.values() if need[1] > 0]
        if not short:
            return None
        return [value for value, need in needs.items() if need == short[0]], *short[0]

    def _draw(self, size: int, controls: list[float], present: int, lacking: int) -> None:
        draws = math.ceil(lacking / DEFAULT_CHAINS)
        (request,) = make_requests(self._model, size, controls, present + DEFAULT_CHAINS, draws)
        request = replace(request, seed=self.seed)
        seen, stored = self._seen.get(size, []), self._store.contents(size).batches
        tasks = planning.plan(self._model, request, seen)
        replayed = stored[len(seen) : len(seen) + len(tasks)]
        if any(batch.job != planning.job_name(request) for batch in replayed):
            # This job has left the path of the one that filled the store: use all that is there.
            self._seen[size] = stored
        else:
            left = [task.request for task in tasks[len(replayed) :]]
            planning.check_resources(self._model, left, self._store.path)
            sampling.carry_out(self._store, self._model, request, tasks, len(replayed))
            self._seen[size] = self._store.contents(size).batches[: len(seen) + len(tasks)]
        self._datasets.pop(size, None)


def find_model(subject: Any, parameters: Mapping[str, Any] | None) -> Model | None:
    """The model that ``subject`` names, or None if it is an ensemble."""
    if isinstance(subject, xr.DataTree | xr.Dataset):
        is_ensemble = True
    elif isinstance(subject, str | os.PathLike):
        text = os.fspath(subject)
        is_name = isinstance(subject, str) and text in registry.available(Model)
        is_path = not isinstance(subject, str) or Path(text).exists() or bool({"/", "."} & {*text})
        is_ensemble = is_path and not is_name and not registry.names_file(text)
    else:
        is_ensemble = False
    if is_ensemble and parameters:
        raise InputError("parameters (-p) belong to a model; an ensemble takes none")
    return None if is_ensemble else registry.resolve(Model, subject, parameters)


@contextmanager
def open_source(
    subject: Any,
    parameters: Mapping[str, Any] | None = None,
    seed: int | None = None,
    store: Location | None = None,
) -> Iterator[Source]:
    """Open a model or an ensemble. A model's samples go to ``store``, or a temporary one."""
    model = find_model(subject, parameters)
    if model is None:
        yield StoredSource(as_tree(subject), choose_seed(seed))
        return
    with tempfile.TemporaryDirectory() as scratch:
        target = Store(Path(scratch, "ensemble.zarr") if store is None else store)
        with sampling.writing(target, model, seed) as store_seed:
            yield ModelSource(model, target, store_seed)
