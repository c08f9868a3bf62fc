"""Takes out of a table of configurations the columns that are no sites."""

import numpy as np

from critica.contracts import Array
from critica.ensemble.readers.fields import BLOCK_BYTES, Field
from critica.ensemble.readers.labelling import Labelled
from critica.ensemble.readers.options import Options
from critica.errors import InputError


def split_control_column(found: Labelled, options: Options) -> None:
    """Take out of a table the column that was asked for, or an outer one that is no site."""
    table, asked = found.array, options.control_column
    if found.settled:
        return
    if len(table.shape) != 2 or table.rank < 1 or table.lattice:
        if isinstance(asked, int):
            raise InputError("--control-column takes a position in a table, and this is no table")
        return
    axis = 0 if options.transpose or table.samples_last else 1
    width = table.shape[axis]
    if isinstance(asked, int) and not -width <= asked < width:
        raise InputError(f"--control-column {asked} is past its {width} columns, counted from 0")
    columns = [asked % width] if isinstance(asked, int) else []
    odd = _odd_columns(table, axis) if _may_hold_more(found, width, options) else {}
    for column in dict.fromkeys([*columns, *odd]):
        values = table.taking(np.array([column]), axis)
        if column in columns:
            found.controls = {"control": values}
        elif odd[column] and asked is None:
            found.controls[f"column {column}"] = values
            found.notes.append(f"Column {column} (from 0) is unlike the others, so it is no site.")
        else:
            found.notes.append(f"Left out column {column} (from 0), which is unlike the others.")
    if columns or odd:
        keep = np.setdiff1d(np.arange(width), [*columns, *odd])
        found.array = table.taking(keep, axis)


def _may_hold_more(found: Labelled, width: int, options: Options) -> bool:
    """Not if the columns are exactly the sites, or exactly the samples, of a stated size."""
    table = found.array
    if table.samples_last is not None or options.packed_bits or width < 5:
        return False
    exact = {side**d for side in found.sizes.values() for d in (1, 2, 3)}
    return width not in exact and not (round(width**0.5) ** 2 == width and not exact)


def _odd_columns(table: Field, axis: int) -> dict[int, bool]:
    """The first or last column, if unlike the sites; True where it repeats as a control does."""
    count, width = table.shape[1 - axis], table.shape[axis]
    step = max(1, BLOCK_BYTES // (64 * width))
    parts = [slice(step), slice(max(step, count - step), count)] if count > step else [slice(step)]
    index = [(part, slice(None)) if axis else (slice(None), part) for part in parts]
    rows: Array = np.concatenate([np.moveaxis(table.read(i), axis, 1) for i in index])
    inner = np.unique(rows[:, 1:-1])
    odd = {}
    for column in (0, width - 1):
        values = rows[:, column]
        repeats = 2 * len(np.unique(values)) <= max(len(values), 2)
        if 4 * len(inner) <= rows.size and len(inner) < 256:
            unlike = bool(np.mean(~np.isin(values, inner)) > 0.2)
        else:
            unlike = (repeats and len(values) > 3) or np.array_equal(np.diff(values[:4]), [1] * 3)
        if unlike and np.isfinite(values).all():
            odd[column] = repeats
    return odd
