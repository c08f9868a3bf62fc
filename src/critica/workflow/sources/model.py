"""A model as a source."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from critica.contracts import Floats, Layout, Model
from critica.defaults import DEFAULT_CHAINS
from critica.ensemble import schema
from critica.ensemble.reading import as_tree, datasets_by_size, read_size
from critica.ensemble.schema import Batch, Contents
from critica.ensemble.store import Store
from critica.workflow.arguments import distinct_controls
from critica.workflow.sampling import drawing, planning
from critica.workflow.sampling.requests import check_resources, make_requests
from critica.workflow.sources.base import Source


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
        return self.supply_all({size: (controls, count)})[size]

    def supply_all(self, orders: Mapping[int, tuple[Iterable[float], int]]) -> dict[int, Floats]:
        """`supply` the control values and count of each size, all in one graph."""
        wanted = {
            size: np.array([distinct_controls(control)[0] for control in controls])
            for size, (controls, _) in orders.items()
        }
        # The largest size goes first, so that short tasks fill the end.
        plans = {
            size: self._plan(size, wanted[size], 1 if self.exact else orders[size][1])
            for size in sorted(orders, reverse=True)
        }
        tasks = [task for plan in plans.values() for task in planning.still_to_run(*plan)]
        new = [task.request for task in tasks if not task.is_stored]
        check_resources(self._model, new, self._store.path)
        drawing.carry_out(self._store, self._model, tasks)
        for size, (planned, _) in plans.items():
            if planned:
                count = len(self._seen.get(size, [])) + len(planned)
                self._see(size, self._store.contents(size).batches[:count])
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

    def _plan(self, size: int, controls: Floats, count: int) -> tuple[list[planning.Task], int]:
        """The tasks that bring these values up to ``count``, and how many the store has done."""
        seen = self._seen.get(size, [])
        chains, samples = planning.chains_present(seen), planning.samples_present(seen)
        alike = defaultdict(list)
        for control in np.unique(controls).tolist():
            if (lacking := count - samples[control]) > 0:
                alike[chains[control], math.ceil(lacking / DEFAULT_CHAINS)].append(control)
        requests = [
            replace(request, seed=self.seed)
            for (held, draws), values in alike.items()
            for request in make_requests(self._model, size, values, held + DEFAULT_CHAINS, draws)
        ]
        tasks = planning.plan(self._model, requests, seen)
        stored = self._store.contents(size).batches if tasks else []
        replayed = list(zip(stored[len(seen) :], tasks, strict=False))
        if all(batch.job == task.job for batch, task in replayed):
            return tasks, len(replayed)
        # This job has left the path of the one that filled the store: use all that is there.
        self._see(size, stored)
        return self._plan(size, controls, count)

    def _see(self, size: int, batches: list[Batch]) -> None:
        self._seen[size] = batches
        self._datasets.pop(size, None)
