"""The verb `info`: what a store holds, and how well its chains mixed."""

import math
import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from critica.contracts import Array, Layout
from critica.ensemble.checked import has_checksum
from critica.ensemble.schema import COORDINATE_NAMES, Batch, Contents, Description, layout_of
from critica.ensemble.store import Store, chunk_rows
from critica.results import Diagnostics
from critica.results.inventory import Inventory, PointInventory, SizeInventory
from critica.statistics.autocorrelation import by_chain, integrated_time, r_hat
from critica.statistics.grouping import rows_by_value
from critica.statistics.probes import probes
from critica.workflow.execution import computing, run_each
from critica.workflow.progress import progress

if TYPE_CHECKING:
    from critica.ensemble.reading import Ensemble

# A size's done marks, its arrays (zarr's or xarray's), and the layout of its configurations.
Held = tuple[Contents, Mapping[str, Any], Layout | None]


def info(
    store: "Ensemble",
    *,
    verify: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Inventory:
    """Describe a store or an ensemble in memory. Mixing figures are the worst of the observables.

    ``verify`` reads every chunk, and raises `StoreError` at one that is missing or damaged.
    """
    if isinstance(store, str | os.PathLike):
        description, held = _stored(Store(store))
        is_summed = all(has_checksum(each) for _, arrays, _ in held for each in arrays.values())
    else:
        (description, held), is_summed = _in_memory(store), True
    inventory = _inventory(description, held)
    with computing(workers, scheduler):
        for entry, (contents, arrays, layout) in zip(inventory.sizes, held, strict=True):
            columns = {name: np.asarray(a[:]) for name, a in arrays.items() if a.ndim == 1}
            if layout is not None and len(columns) == len(COORDINATE_NAMES):
                measured = _each_block(arrays["configuration"], partial(probes, layout=layout))
                columns["contrast"], columns["order"] = np.concatenate(measured).T
            elif layout is not None and verify:
                _each_block(arrays["configuration"], len)
            entry.points = _points(columns, contents.batches)
    inventory.verified = verify
    if verify and not is_summed:
        inventory.warnings.append("This copy has no checksums, so a flipped bit would not show.")
    return inventory


def list_store(store: Store) -> Inventory:
    """What the attributes alone say."""
    return _inventory(*_stored(store))


def _stored(store: Store) -> tuple[Description, list[Held]]:
    description = store.describe()
    held: list[Held] = []
    for contents in map(store.contents, description.sizes):
        arrays = store.arrays(contents)
        held.append((contents, arrays, layout_of(arrays)))
    return description, held


def _in_memory(ensemble: "Ensemble") -> tuple[Description, list[Held]]:
    from critica.ensemble.reading import as_tree, datasets_by_size

    tree = as_tree(ensemble)
    held: list[Held] = []
    for dataset in datasets_by_size(tree).values():
        arrays = {str(name): v for name, v in dataset.variables.items() if "sample" in v.dims}
        held.append((Contents.model_validate(dataset.attrs), arrays, layout_of(arrays)))
    return Description.model_validate({"complete": True, **tree.attrs}), held


def _inventory(description: Description, held: list[Held]) -> Inventory:
    sizes = [
        SizeInventory(
            size=contents.size,
            samples=arrays["control"].shape[0],
            variables=[name for name in arrays if name not in COORDINATE_NAMES],
            shape=list(layout.shape) if layout else None,
        )
        for contents, arrays, layout in held
    ]
    return Inventory(
        **description.model_dump(include=set(Inventory.model_fields) - {"sizes"}),
        sizes=sizes,
        warnings=_warnings(description, [contents for contents, _, _ in held]),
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
                "analyses leave them out; sample anew with more --warmup and --sweeps, or neither."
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


def _each_block(array: Any, function: Callable[[Array], Any]) -> list[Any]:
    step = 4 * chunk_rows(array.shape[1:], array.dtype)
    blocks = [slice(start, start + step) for start in range(0, array.shape[0], step)]
    results: list[Any] = []
    with progress("Reading", len(blocks)) as advance:

        def receive(result: Any) -> None:
            results.append(result)
            advance(1)

        run_each([partial(_on_block, array, rows, function) for rows in blocks], receive)
    return results


def _on_block(array: Any, rows: slice, function: Callable[[Array], Any]) -> Any:
    block = array[rows]
    if hasattr(block, "compute"):
        block = block.compute(scheduler="sync")  # This is already one of dask's tasks.
    return function(np.asarray(block))
