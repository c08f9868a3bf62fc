"""Samples that a killed job never wrote. They read as the fill value, which may be a state."""

from collections.abc import Iterable

import numpy as np

from critica.contracts import Array

_ORDERED = 0.9  # of the sites
_CHANCE = 1e-3


def unwritten(blocks: Iterable[tuple[Array, Array, Array]], fill: float) -> Array:
    """Mark each sample. ``blocks`` has flat samples, which have a hole, and their chains' labels.

    Space is often set aside ahead of the samples, so a stretch that is all fill is unwritten too:
    if it touches a hole, if the fill is no state, or if a disordered chain jumps to it and stays
    to the end.
    """
    parts = []
    for samples, holes, labels in blocks:
        is_fill = np.isnan(samples) if np.isnan(fill) else samples == fill
        is_varied = (samples != samples[:, :1]).any(axis=1) | (samples[:, 0] < 0)
        parts.append((is_fill.mean(axis=1), is_varied, holes, labels))
    share, is_varied, holes, labels = map(np.concatenate, zip(*parts, strict=True))
    # A label may be unwritten too, and then it starts no chain.
    changes = (np.diff(labels, axis=0) != 0) & np.isfinite(labels[1:]) & (labels[1:] != fill)
    starts = np.append(True, changes.any(axis=1))
    blank = (share == 1) | holes
    # The last sample before a blank may itself be half written.
    whole = ~blank & ~np.append(blank[1:], False)
    if np.isnan(fill) or (is_varied[whole].any() and not share[whole].any()):
        return np.asarray(holes | (share > 0))
    stretch = np.cumsum(blank & ~np.append(False, blank[:-1])) * blank
    lost = blank & np.isin(stretch, stretch[holes])
    first = int(np.argmax(stretch == stretch[-1]))
    if blank[-1] and first and not starts[first] and share[first - 1] < _ORDERED:
        before = blank[np.flatnonzero(starts[:first])[-1] : first]
        lost[first:] |= ((before.sum() + 1) / (len(before) + 2)) ** (len(blank) - first) < _CHANCE
    return np.asarray(lost)
