"""Pools neighbouring control values that have few samples each, as in a slow sweep.

A ratio of moments from a handful of samples is biased, and its error bar is mostly noise that
is correlated with the value. A weighted fit of many such rows is precisely wrong.
"""

import numpy as np

from critica.contracts import Floats, Integers
from critica.statistics.rounding import steepest

ENOUGH_SAMPLES = 100
_FEWEST_SAMPLES = 10
# A pool this wide, in widths of the transition, adds 3% to the variance of what is measured.
_WIDEST_POOL = 0.6


def pooled_controls(control: Floats, values: Floats) -> Floats:
    """Each sample's control value, or the mean one of its pool."""
    distinct, place, counts = np.unique(control, return_inverse=True, return_counts=True)
    if counts.min() >= ENOUGH_SAMPLES:
        return control
    extent = float(np.ptp(distinct))
    rough = _pools(distinct, counts, ENOUGH_SAMPLES / 4, extent / 40)[place]
    centre, mean, square = (_means(rough, each) for each in (control, values, values**2))
    spread = np.sqrt((square - mean**2).clip(0))
    found = spread.any() and steepest(centre, mean, np.maximum(spread, 0.3 * spread.max()))
    span = _WIDEST_POOL * found[1] if found else extent / 20
    pool = _pools(distinct, counts, ENOUGH_SAMPLES, span)
    # A value that stands alone keeps its last digits.
    first = distinct[np.searchsorted(pool, np.arange(pool[-1] + 1))]
    pool = pool[place]
    return np.asarray(first + _means(pool, control - first[pool]))[pool]


def _pools(values: Floats, counts: Integers, enough: float, span: float) -> Integers:
    """Number the pools. Each ends at ``enough`` samples or, unless it has too few, at ``span``."""
    pools = np.empty(len(values), int)
    number, held, start = 0, 0, values[0]
    for index, (value, count) in enumerate(zip(values, counts, strict=True)):
        too_wide = value - start > span and held >= _FEWEST_SAMPLES
        if held and (too_wide or max(held, count) >= enough):
            number, held, start = number + 1, 0, value
        pools[index], held = number, held + count
    return pools.clip(max=max(number - (held < _FEWEST_SAMPLES), 0))


def _means(pool: Integers, values: Floats) -> Floats:
    return np.asarray(np.bincount(pool, values) / np.bincount(pool))
