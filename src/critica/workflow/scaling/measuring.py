"""Curves from an ensemble's samples, with replicas that resample it by chain."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from critica.contracts import Curves, Floats, Guidance
from critica.errors import InputError
from critica.results import Reading, Scaling
from critica.statistics.pooling import pooled_controls
from critica.statistics.resampling import Resampler
from critica.statistics.thermodynamics import Quantity, available
from critica.workflow.scaling.estimating import scale_curves
from critica.workflow.sources.base import Source

_PREFERRED = ("binder_cumulant", "specific_heat")


def quantities(dataset: xr.Dataset) -> dict[str, Quantity]:
    """What can be scaled, the default first: an observable's mean, or what derives from it."""
    stored = {
        str(name): Quantity(str(name), (1,), lambda sites, mean: mean)
        for name, array in dataset.data_vars.items()
        if array.dims == ("sample",) and array.dtype.kind in "biuf" and name != "configuration"
    }
    # The stored order is the model's; variables may have been sorted since.
    names = [name for name in dataset.attrs.get("variables", []) if name in stored]
    found = {name: stored[name] for name in (*names, *stored)}
    if "configuration" in dataset:
        found = available(stored) | found
    return {name: found[name] for name in _PREFERRED if name in found} | found


def temperatures(control: Floats, control_name: str) -> Floats | None:
    """The temperature at each control value, or None if the control is something else."""
    if control_name not in ("temperature", "control", "beta") or control.min() <= 0:
        return None
    return 1 / control if control_name == "beta" else control


def measure_curves(
    source: Source, controls: Mapping[int, Floats], observable: str | None, seed: int
) -> Curves:
    """The curves of one quantity, at the given control values of each size."""
    columns = []
    for size, wanted in controls.items():
        dataset = source.dataset(size)
        observable, quantity = _choose(dataset, observable)
        rows = np.isin(dataset["control"].values, wanted)
        control, chain, draw, values = (
            dataset[name].values[rows] for name in ("control", "chain", "draw", quantity.observable)
        )
        layout = source.layout(size)
        statistic = quantity.statistic(layout.sites if layout else size)
        # Along another control the temperature is fixed, and so only a factor.
        temperature = temperatures(control, source.control_name)
        series = quantity.series(values, 1.0 if temperature is None else temperature)
        pooled = control if source.exact else pooled_controls(control, series[0])
        resampler = Resampler(pooled, chain, draw, *series)
        value, replicas = resampler.bootstrap(statistic, seed=seed + size)
        # Equal samples leave only rounding noise in the replicas.
        error = replicas.std(axis=0)
        error[error < 1e-12 * np.abs(value)] = 0
        columns.append(
            np.vstack([np.full(len(value), size), resampler.control, value, error, replicas])
        )
    table = np.hstack(columns)
    return Curves(
        size=table[0],
        control=table[1],
        value=table[2],
        error=np.zeros(table.shape[1]) if source.exact else table[3],
        replicas=None if source.exact else table[4:],
        name=str(observable),
        control_name=source.control_name,
    )


def _choose(dataset: xr.Dataset, observable: str | None) -> tuple[str, Quantity]:
    choices = quantities(dataset)
    if not choices:
        raise InputError("the ensemble has configurations but no observable to scale; use run")
    name = next(iter(choices)) if observable is None else observable
    if name not in choices:
        raise InputError(f"unknown observable {name!r}; choose from: {', '.join(choices)}")
    return name, choices[name]


def scale_stored(
    source: Source,
    sizes: Sequence[int],
    observable: str | None,
    estimator: Any,
    guidance: Guidance,
) -> Scaling:
    """Scale the samples that a source holds at these sizes."""
    controls = {size: source.controls(size) for size in sizes}
    curves = measure_curves(source, controls, observable, guidance.seed)
    return scale_curves(curves, estimator, guidance, bound=source.bound)


def stored_reading(source: Source, observable: str) -> Reading:
    others = [name for name in quantities(source.dataset(source.sizes[0])) if name != observable]
    return Reading(
        columns={"control": source.control_name, "value": observable, "error": "resampled chains"},
        sizes=list(source.sizes),
        rows=sum(source.dataset(size).sizes["sample"] for size in source.sizes),
        unit="samples",
        notes=[f"Not used: {', '.join(others)}."] * bool(others),
    )
