"""Step 1 of the iterative proposal, with the phases found by no eye."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from critica import registry
from critica.contracts import Array, Floats, Layout, Reducer
from critica.defaults import DEFAULT_REDUCERS
from critica.errors import InputError
from critica.results.reduction import (
    Embedding,
    Profile,
    Reduction,
    ReductionEvidence,
    Snapshot,
    rounded,
)
from critica.statistics.phases import find_phases
from critica.workflow.execution import run_all
from critica.workflow.progress import progress
from critica.workflow.sources.base import Source
from critica.workflow.sources.selection import layout_at, snapshot, stratified_rows

_SCANNED_VALUES = 24
_SAMPLES_PER_VALUE = 40
_MOST_SAMPLES = 2400
_MOST_BYTES = 2**28
_LARGEST_SHARE_OF_THE_CHANGE = 0.1


def resolve_reducers(choice: Any, parameters: Mapping[str, Any] | None = None) -> list[Reducer]:
    """Reducers from one choice, a list or comma-separated names. The first takes the parameters."""
    if isinstance(choice, str):
        choice = [name.strip() for name in choice.split(",")]
    choices = list(choice) if isinstance(choice, list | tuple) else [choice]
    if not choices:
        raise InputError(f"give a reducer, from: {', '.join(registry.available(Reducer))}")
    others = [registry.resolve(Reducer, other) for other in choices[1:]]
    return [registry.resolve(Reducer, choices[0], parameters), *others]


def reduce_source(
    source: Source,
    size: int,
    reducers: Any = DEFAULT_REDUCERS,
    seed: int = 0,
    span: tuple[float, float] | None = None,
) -> Reduction:
    """Find the phases at one size, within ``span`` or else the source's whole range."""
    reducers, layout = resolve_reducers(reducers), layout_at(source, size)
    low, high = span or source.range
    seed %= 2**32
    if source.can_sample:
        values = _scan(source, size, reducers[0], seed, low, high)
    else:
        values = source.controls(size, (low, high))
    if len(values) < 2:
        raise InputError(
            f"finding phases needs two control values or more, and size {size} has "
            f"{len(values)} from {low:g} to {high:g}"
        )
    configurations, control = _read(source, size, values)

    with progress(f"Reducing size {size}"):
        jobs = [partial(each.embed, configurations, control, layout, seed) for each in reducers]
        points: list[tuple[Floats, Floats]] = run_all(jobs)
    phases, profile = find_phases(*points[0], reducers[0].linear, reducers[0].stacked)

    reduction = Reduction(
        size=size, control_name=source.control_name, reducer=reducers[0].name, phases=phases
    )
    reduction.evidence = ReductionEvidence(
        embeddings=[_embedding(each, *found) for each, found in zip(reducers, points, strict=True)],
        profile=Profile(
            name=profile.name,
            control=profile.control.tolist(),
            value=rounded(profile.value),
            error=rounded(profile.error),
        ),
        snapshots=_snapshots(reduction, configurations, control, layout),
    )
    return reduction


def _scan(
    source: Source, size: int, reducer: Reducer, seed: int, low: float, high: float
) -> Floats:
    """Sample an even grid, then halve the intervals over which the profile changes most."""
    values = source.supply(size, np.linspace(low, high, _SCANNED_VALUES), _SAMPLES_PER_VALUE)
    points = reducer.embed(*_read(source, size, values), layout_at(source, size), seed)
    phases, profile = find_phases(*points, reducer.linear, reducer.stacked)
    if len(phases) == 1:
        return values
    change = np.abs(np.diff(profile.value))
    middles = (profile.last[:-1] + profile.first[1:]) / 2
    added = middles[change > _LARGEST_SHARE_OF_THE_CHANGE * np.ptp(profile.value)]
    return np.union1d(values, source.supply(size, added, _SAMPLES_PER_VALUE))


def _read(source: Source, size: int, values: Floats) -> tuple[Array, Floats]:
    layout = layout_at(source, size)
    total = min(_MOST_SAMPLES, max(100, _MOST_BYTES // (layout.sites * layout.dtype.itemsize)))
    # Few control values leave room for more samples at each.
    each = _SAMPLES_PER_VALUE * (1 if source.can_sample else 4)
    rows = stratified_rows(source, size, values, each, total)
    return source.read(size, rows), source.dataset(size)["control"].values[rows]


def _embedding(reducer: Reducer, control: Floats, coordinates: Floats) -> Embedding:
    return Embedding(
        reducer=reducer.name,
        axis=reducer.axis,
        stacked=reducer.stacked,
        control=control.tolist(),
        coordinates=rounded(coordinates if reducer.stacked else coordinates[:, :2]),
    )


def _snapshots(
    reduction: Reduction, configurations: Array, control: Floats, layout: Layout
) -> list[Snapshot]:
    """One configuration from the middle of each phase and of each gap."""
    spans = sorted(reduction.phases + reduction.boundaries)
    wanted = np.mean(spans, axis=1) if len(spans) > 1 else np.linspace(*spans[0], 3)
    rows = np.unique([np.abs(control - value).argmin() for value in wanted])
    return [snapshot(configurations[row], float(control[row]), layout) for row in rows]
