"""The verb `info`: what a store holds, and how well its chains mixed."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from critica.contracts import Array
from critica.ensemble.schema import COORDINATE_NAMES, Batch, Contents, Description
from critica.ensemble.store import Location, Store
from critica.results import Diagnostics
from critica.results.inventory import Inventory, PointInventory, SizeInventory
from critica.statistics.autocorrelation import by_chain, integrated_time, r_hat
from critica.statistics.grouping import rows_by_value
from critica.workflow.execution import computing, run_each
from critica.workflow.progress import progress


def info(
    store: Location,
    *,
    verify: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Inventory:
    """Describe a store. The mixing figures are the worst over its observables.

    ``verify`` reads every chunk, and raises `StoreError` at one that is missing or damaged.
    """
    opened = Store(store)
    inventory = list_store(opened)
    with computing(workers, scheduler):
        for entry in inventory.sizes:
            contents = opened.contents(entry.size)
            arrays = opened.arrays(contents)
            columns = {name: np.asarray(a[:]) for name, a in arrays.items() if a.ndim == 1}
            if len(columns) == len(COORDINATE_NAMES):
                lattice = arrays["configuration"]
                columns["contrast"] = np.concatenate(_each_chunk(lattice, _neighbour_contrast))
            if verify and "configuration" in arrays:
                _each_chunk(arrays["configuration"], len)
            entry.points = _points(columns, contents.batches)
    inventory.verified = verify
    return inventory


def list_store(store: Store) -> Inventory:
    """What the attributes alone say."""
    description = store.describe()
    held = [store.contents(size) for size in description.sizes]
    return Inventory(
        **description.model_dump(include=set(Inventory.model_fields) - {"sizes"}),
        sizes=[_list_size(store, contents) for contents in held],
        warnings=_warnings(description, held),
    )


def _list_size(store: Store, contents: Contents) -> SizeInventory:
    lattice = store.arrays(contents).get("configuration")
    return SizeInventory(
        size=contents.size,
        samples=contents.rows,
        variables=[name for name in contents.variables if name not in COORDINATE_NAMES],
        shape=None if lattice is None else list(lattice.shape[1:]),
    )


def _warnings(description: Description, held: list[Contents]) -> list[str]:
    warnings = []
    if not description.complete:
        warnings.append("The store is unfinished; repeat the command that made it.")
    for contents in held:
        worst = _worst_diagnostics(contents.batches)
        if values := [f"{value:g}" for value, entry in worst.items() if entry.agreed is False]:
            warnings.append(
                f"At size {contents.size} the chains did not agree at {', '.join(values)}, so "
                "analyses leave them out; raise --warmup and --sweeps, or leave both out."
            )
    return warnings


def _worst_diagnostics(batches: list[Batch]) -> dict[float, Diagnostics]:
    pairs = [pair for b in batches for pair in zip(b.controls, b.diagnostics, strict=False)]
    return dict(sorted(pairs, key=lambda pair: pair[1].agreed is False))


def _points(columns: Mapping[str, Array], batches: list[Batch]) -> list[PointInventory]:
    diagnostics = _worst_diagnostics(batches)
    observables = [values for name, values in columns.items() if name not in COORDINATE_NAMES]
    points = []
    for control, rows in zip(*rows_by_value(columns["control"]), strict=True):
        place = columns["chain"][rows], columns["draw"][rows]
        series = [by_chain(values[rows], *place) for values in observables]
        tau, agreement = max(map(integrated_time, series)), max(map(r_hat, series))
        run = diagnostics.get(control)
        points.append(
            PointInventory(
                control=control,
                samples=rows.size,
                chains=len(series[0]),
                autocorrelation_time=tau,
                effective_size=rows.size / tau,
                r_hat=None if math.isnan(agreement) else agreement,
                **run.model_dump(include={"algorithm", "sweeps", "agreed"}) if run else {},
            )
        )
    return points


def _neighbour_contrast(configurations: Array) -> Array:
    """A stand-in for the energy of imported samples: how much neighbours in a row differ."""
    rows = configurations.reshape(len(configurations), -1)
    if rows.dtype.kind == "f":
        return np.asarray(np.abs(np.diff(rows)).mean(axis=1))
    return np.asarray((rows[:, 1:] != rows[:, :-1]).mean(axis=1))


def _each_chunk(array: Any, function: Any) -> list[Any]:
    starts = range(0, array.shape[0], array.chunks[0])
    results: list[Any] = []
    with progress(f"Reading {array.path}", len(starts)) as advance:

        def receive(result: Any) -> None:
            results.append(result)
            advance(1)

        run_each([partial(_on_chunk, array, start, function) for start in starts], receive)
    return results


def _on_chunk(array: Any, start: int, function: Any) -> Any:
    return function(array[start : start + array.chunks[0]])
