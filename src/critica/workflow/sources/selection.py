"""Chooses the size and the samples that the learning steps look at."""

import sys

import numpy as np

from critica.contracts import Array, Floats, Integers, Layout
from critica.defaults import STARTING_SIZES
from critica.errors import InputError
from critica.results.reduction import Snapshot, plane
from critica.statistics.grouping import rows_by_value
from critica.workflow.arguments import whole_number
from critica.workflow.sources.base import Source


def choose_size(source: Source, size: int | None) -> int:
    """The given size, else an ensemble's largest, or a model's fourth suggestion."""
    if size is not None:
        return whole_number("size", size)
    return max(source.sizes[:STARTING_SIZES] if source.can_sample else source.sizes)


def layout_at(source: Source, size: int) -> Layout:
    layout = source.layout(size)
    if layout is None:
        raise InputError("these samples have observables but no configurations; use run or scale")
    return layout


def stratified_rows(
    source: Source, size: int, values: Floats, each: int, total: int = sys.maxsize
) -> Integers:
    """Rows sorted by control: up to ``each`` from each of ``values``, and ``total`` in all.

    Values are thinned only when that would leave fewer than ten samples at each.
    """
    stored, groups = rows_by_value(source.dataset(size)["control"].values)
    groups = [groups[index] for index in np.flatnonzero(np.isin(stored, values))]
    each = min(each, max(10, total // len(groups)))
    chosen = [rows[spread(len(rows), each)] for rows in groups]
    kept = max(2, len(chosen) * total // sum(map(len, chosen)))
    return np.concatenate([chosen[index] for index in spread(len(chosen), kept)])


def spread(length: int, count: int) -> Integers:
    """At most ``count`` evenly spaced indices, both ends included."""
    return np.linspace(0, length - 1, min(length, count)).round().astype(int)


def snapshot(configuration: Array, control: float, layout: Layout) -> Snapshot:
    pixels = plane(configuration)
    return Snapshot(control=control, pixels=pixels, states=layout.states, angular=layout.angular)
