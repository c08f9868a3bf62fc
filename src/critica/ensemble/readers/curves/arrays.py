"""Arrays that stand side by side in a file, as the columns of tables."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from critica.contracts import Array, NamedArray
from critica.ensemble.readers import names
from critica.ensemble.readers.curves.frames import ENTRY
from critica.ensemble.readers.curves.patterns import is_whole
from critica.ensemble.readers.sheets import Table, from_frame
from critica.errors import InputError

Key = tuple[str, ...]
MOST_COLUMNS = 1000
_MOST_NAMELESS = 63  # columns; an 8 × 8 lattice has more
_LABEL = re.compile(rf"_(?=[^\W\d_]+[=_]?{names.NUMBER}$)|(?<=[^\W\d_])_(?=\d+$)")


def as_tables(arrays: list[NamedArray], notes: dict[str, None]) -> Iterator[Table]:
    """A table for each innermost group, which also gets what the groups around it hold."""
    groups: dict[Key, dict[str, NamedArray]] = defaultdict(dict)
    for array in arrays:
        if isinstance(array, Table):
            array = _upright(array, notes)
            if array.shape[1] > MOST_COLUMNS:
                raise _no_table(array)
            yield array
        elif 0 not in array.shape:
            place, name = _place(array)
            groups[place][name] = array
    filled = [place for place, held in groups.items() if any(a.rank for a in held.values())]
    filled = filled or list(groups)
    outer = {place[:depth] for place in filled for depth in range(len(place))}
    places = [place for place in filled if place not in outer]
    for place in places:
        members: dict[str, NamedArray] = {}
        for depth in range(len(place) + 1):
            for name, array in groups.get(place[:depth], {}).items():
                index = re.fullmatch(r"\[(\d+)\]", place[-1]) if depth < len(place) else None
                if index and names.size_named(name) and array.shape == (len(places),):
                    array = NamedArray.of(array.whole()[int(index[1]), ...])
                members[name] = array
        yield _table(members, place, notes)


def _upright(table: Table, notes: dict[str, None]) -> Table:
    """A few long rows are the columns, if the first of them rises as sizes or controls do."""
    rows, width = table.shape
    if table.header or table.words or table.errors or not 1 < rows <= min(4, width / 2 - 1):
        return table
    matrix = table.whole()
    steps = np.diff(matrix[0])
    if not (all(steps > 0) or (is_whole(matrix[0]) and all(steps >= 0) and any(steps))):
        return table
    notes[f"Took the {rows} rows of a table for its columns."] = None
    labels = {name: values[:1].repeat(width) for name, values in table.labels.items()}
    return replace(from_frame(pd.DataFrame(matrix.T), table.key), labels=labels)


def _place(array: NamedArray) -> tuple[Key, str]:
    """``results/L8/U`` and ``results/U_L8`` are both the array U at the place ``results/L8``."""
    key = [part for part in array.key if part.lower() not in names.INNER_GROUPS]
    for depth, part in reversed(list(enumerate(key))):
        name, *label = _LABEL.split(part, maxsplit=1)
        if label and (names.labels_in(label[0]) or label[0].isdigit()):
            return (*key[:depth], *label, *key[depth + 1 :]), name
        if not (part.startswith("[") or names.labels_in(part) or re.fullmatch(names.NUMBER, part)):
            if part in ("mean", "value", "error", "err") and depth and key[depth - 1].isalpha():
                return (*key[: depth - 1], *key[depth + 1 :]), f"{key[depth - 1]} {part}"
            return (*key[:depth], *key[depth + 1 :]), part
    return tuple(key), ""


def _table(members: dict[str, NamedArray], place: Key, notes: dict[str, None]) -> Table:
    top = max(members.values(), key=lambda array: (array.rank, np.prod(array.shape)))
    sides = [length for length in top.shape if length > 1]
    vectors = [array for array in members.values() if array.rank == 1]
    is_grid = sum(array.shape == top.shape for array in members.values()) > 1
    # An axis that no vector spans lists several numbers for each point of the others.
    loose = [i for i, side in enumerate(sides) if all(side not in v.shape for v in vectors)]
    is_grid |= len(loose) <= (len(sides) > 2)
    if top.rank > 1 and not is_grid and (top.rank > 2 or min(sides) > _MOST_NAMELESS):
        raise _no_table(top)
    columns: dict[str, Array] = {}
    if top.rank == 2 and not is_grid:
        # A table has more rows than columns, whichever way it was saved.
        matrix = np.squeeze(top.whole(blank=np.nan))
        matrix = matrix.T if sides[1] > max(sides[0], 4) else matrix
        columns = {str(index): column for index, column in enumerate(matrix.T)}
        sides = [len(matrix)]
    numbered, labels = len(columns), {}
    if not numbered and len(loose) == 1 < len(sides):
        labels[ENTRY] = np.indices(sides, float)[loose[0]].ravel()
    elif not numbered and len(sides) == 1:
        labels[ENTRY] = np.arange(float(sides[0]))
    for name, array in members.items():
        if array is top and numbered:
            continue
        if (spread := _spread(array, top, sides)) is None:
            notes[f"Left out {array.label}, whose shape fits no other array's."] = None
        elif numbered and not array.rank:
            labels[name] = spread
        else:
            columns[name or "value"] = spread
    return replace(from_frame(pd.DataFrame(columns), place), labels=labels)


def _spread(array: NamedArray, top: NamedArray, sides: list[int]) -> Array | None:
    """Its value at every point of the grid, flat."""
    values = np.squeeze(array.whole(blank=np.nan))
    if values.ndim == 1 < len(sides):
        dimensions = [d for d, length in zip(top.dimensions, top.shape, strict=False) if length > 1]
        axes = [axis for axis, name in enumerate(dimensions) if name in array.dimensions]
        axes = axes or [axis for axis, length in enumerate(sides) if length == len(values)]
        if len(axes) > 1:
            raise InputError(
                f"{array.label} fits two axes of {top.label}; save them as columns of one length"
            )
        if axes:
            values = np.broadcast_to(
                np.expand_dims(values, np.delete(range(len(sides)), axes).tolist()), sides
            )
    return np.broadcast_to(values, sides).ravel() if list(values.shape) in ([], sides) else None


def _no_table(array: NamedArray) -> InputError:
    return InputError(
        f"{array.label or 'it'} has the shape {array.shape}, too large for a table of curves; if it"
        " holds configurations, use `critica import`"
    )
