"""The samples that stand for each phase of a segment, when an order parameter is learned."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from critica.contracts import Array, Floats, Integers
from critica.errors import InputError
from critica.statistics.grouping import rows_by_value
from critica.statistics.projection import Phase
from critica.workflow.execution import run_all
from critica.workflow.segment import Segment
from critica.workflow.sources.base import Source
from critica.workflow.sources.selection import spread

_SAMPLES_PER_PHASE = 400
_FEWEST_SAMPLES_PER_PHASE = 48
_FEWEST_SAMPLES_PER_HALF = 3
_FEWEST_CRITICAL = 4
_MOST_NUMBERS_PER_PHASE = 2**24


def phase_examples(
    segment: Segment, source: Source, size: int, features: Callable[[Array], Floats], width: int
) -> tuple[tuple[Phase, Phase], Integers]:
    """Each phase's ``features``, ``width`` to a sample, and the rows that they used up."""
    count = int(
        np.clip(_MOST_NUMBERS_PER_PHASE // width, _FEWEST_SAMPLES_PER_PHASE, _SAMPLES_PER_PHASE)
    )
    if source.can_sample:
        middles = source.supply(size, [sum(segment.low) / 2, sum(segment.high) / 2], count)
        sides = [np.array_split(source.rows(size, middle)[:count], 2) for middle in middles]
    else:
        sides = [_stored_halves(segment, source, size, side, count) for side in (0, 1)]
    rows = [*sides[0], *sides[1]]
    low_fit, low_check, high_fit, high_check = _features_of(source, size, rows, features)
    return (Phase(low_fit, low_check), Phase(high_fit, high_check)), np.concatenate(rows)


def with_critical_examples(
    phases: tuple[Phase, Phase],
    segment: Segment,
    source: Source,
    size: int,
    features: Callable[[Array], Floats],
) -> tuple[tuple[Phase, Phase], Integers]:
    """Add samples from between the phases, where chains still move, and return their rows."""
    count = 2 * len(phases[0].fit)
    shares = [source.rows(size, value) for value in source.controls(size, segment.boundaries)[1:-1]]
    shares = [rows[: len(rows) // 4] for rows in shares if len(rows) >= 4 * _FEWEST_CRITICAL]
    shares = [shares[index] for index in spread(len(shares), count // _FEWEST_CRITICAL)]
    shares = [rows[spread(len(rows), count // len(shares))] for rows in shares]
    if not shares:
        return phases, np.empty(0, int)
    critical = tuple(
        Phase(part[: len(part) // 2], part[len(part) // 2 :])
        for part in _features_of(source, size, shares, features)
    )
    low, high = (replace(phase, critical=critical) for phase in phases)
    return (low, high), np.concatenate(shares)


def _features_of(
    source: Source, size: int, rows: list[Integers], features: Callable[[Array], Floats]
) -> list[Floats]:
    configurations = source.read(size, np.concatenate(rows))
    parts = np.split(configurations, np.cumsum([len(own) for own in rows])[:-1])
    return run_all([partial(features, part) for part in parts])


def _stored_halves(
    segment: Segment, source: Source, size: int, side: int, count: int
) -> list[Integers]:
    """Two sets of rows of one phase, which lie apart in their chains."""
    phase = (segment.low, segment.high)[side]
    values, groups = rows_by_value(source.dataset(size)["control"].values)
    # A size whose range is narrower has only its ends to offer.
    reach = np.ptp(values) / 5
    low, high = np.clip(phase, values[0], values[-1])
    # So has a phase that is only a few samples wide.
    held = sum(
        len(rows) for value, rows in zip(values, groups, strict=True) if low <= value <= high
    )
    if (low == high and low in (values[0], values[-1])) or held < 4 * _FEWEST_SAMPLES_PER_HALF:
        low, high = (low - reach, high) if side else (low, high + reach)
    distance = np.abs(values - values.clip(low, high))
    inside = [groups[index] for index in np.flatnonzero(distance == distance.min())]
    # Half of each control value's samples are left for the curves.
    quarters = [
        np.concatenate([np.array_split(rows, 4)[quarter] for rows in inside]) for quarter in (0, 1)
    ]
    if min(map(len, quarters)) < _FEWEST_SAMPLES_PER_PHASE // 4:
        quarters = np.array_split(np.concatenate(inside)[::2], 2)
    if min(map(len, quarters)) < _FEWEST_SAMPLES_PER_HALF:
        raise InputError(
            f"size {size} has {sum(map(len, inside))} samples from {low:g} to {high:g}, too "
            f"few to learn a phase from; it takes {4 * _FEWEST_SAMPLES_PER_HALF}, or leave the "
            "size out with --sizes"
        )
    return [rows[spread(len(rows), count // 2)] for rows in quarters]
