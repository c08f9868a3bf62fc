"""Whether a column was set or measured, from the pattern of its values."""

import numpy as np
import pandas as pd

from critica.contracts import Array, Floats


def count(*columns: Array) -> int:
    """The number of distinct rows."""
    if len(columns) == 1:
        return len(pd.unique(columns[0]))
    return int(np.sum(~pd.DataFrame(dict(enumerate(columns)), copy=False).duplicated()))


def is_whole(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    return len(known) > 0 and bool(np.all((known >= 1) & (known == np.floor(known))))


def follows_size(sizes: Floats, values: Array) -> bool:
    """Whether each size has only one value."""
    return count(values) <= count(sizes) == count(sizes, values)


def is_on_grid(sizes: Floats, values: Floats) -> bool:
    """Whether most of the values are shared between sizes, or evenly spaced, or all recur."""
    if 2 * count(values) <= len(values) and pd.Series(values).duplicated(keep=False).all():
        return True
    order = np.lexsort([values, sizes])
    order = order[np.append(True, (np.diff(values[order]) != 0) | (np.diff(sizes[order]) != 0))]
    steps = np.diff(values[order])
    is_even = len(steps) > 2 and np.mean(np.isclose(steps[1:], steps[:-1], 1e-3, 0)) > 0.5
    return bool(is_even or pd.Series(values[order]).duplicated(keep=False).mean() > 0.5)


def is_in_order(sizes: Floats, values: Floats) -> bool:
    """Whether the values of each size only rise, or only fall, down the rows."""
    order = np.argsort(sizes, kind="stable")
    steps = np.diff(values[order])[np.diff(sizes[order]) == 0]
    return bool(np.all(steps > 0) or np.all(steps < 0))


def is_setting(sizes: Floats, control: Floats | None, values: Array) -> bool:
    """Whether a few values tell repeated points apart, or each stay put along a curve."""
    if not 1 < count(values) <= len(values) / 2:
        return False
    if control is None:
        return True
    points = pd.DataFrame({"size": sizes, "control": control, "x": values}).drop_duplicates()
    lengths = points.groupby(["size", "x"], dropna=False).size()
    if values.dtype.kind != "f" and lengths[lengths > 1].index.unique("x").size < 2:
        lengths[:] = 1  # A word on a row or two is a remark.
    return len(points) > count(sizes, control) or bool(lengths.median() > 1)
