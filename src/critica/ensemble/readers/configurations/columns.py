"""Takes out of a table of configurations the columns that are no sites."""

import math
import re
from collections import Counter
from dataclasses import replace

import numpy as np

from critica.contracts import Array, NamedArray
from critica.ensemble.readers import names
from critica.ensemble.readers.configurations.labelling import Labelled
from critica.ensemble.readers.options import Options, column_called, listed
from critica.ensemble.readers.paths import natural
from critica.ensemble.readers.sheets import Table, taking
from critica.errors import InputError

_SAMPLE_WORDS = r"(measurement|sample|shot|snapshot|config(uration)?|conf|sweep|step|run)"
_MOST_ODD = 8  # columns at each end


def split_columns(found: Labelled, options: Options) -> None:
    """By their names, by the options, and by being unlike the sites."""
    table = found.array
    sides = [side for side in options.shape or () if isinstance(side, int)]
    is_told = options.skip_columns or options.transpose or (math.prod(sides),) == table.shape[1:]
    grids = None if is_told else _on_coordinates(table)
    for name, values in table.labels.items() if isinstance(table, Table) else ():
        values = values if grids is None else values[:: len(values) // len(grids)]
        is_one = len(np.unique(values)) == 1
        found.attach(
            name, NamedArray.of(values[0, ...] if is_one else values), options.part_of(name)
        )
    if grids is not None:
        found.array, found.lines = NamedArray.of(grids, table.key), None
        found.notes.append("Read each row as one site, with its coordinates in the first columns.")
        return
    if isinstance(table, Table):
        _split_named(found, table, options)
        if table.header and not found.array.samples_last:
            options = replace(options, columns={}, skip_columns=0)
    if len(table.shape) == 2 and table.rank and not found.array.lattice:
        _split_unnamed(found, options)
    elif options.skip_columns or (options.positions() and not found.chosen):
        raise InputError("columns are counted in a table, and this is no table")


def _on_coordinates(table: NamedArray) -> Array | None:
    """The samples of rows such as ``x y spin``, in which every point of a grid comes in turn."""
    if len(table.shape) != 2 or not 2 <= table.shape[1] <= _MOST_ODD or table.shape[0] < 9:
        return None
    count, width = table.shape
    axes = min(3, width - 1)
    # A glance spares other tables from being read whole.
    glance = table.read((slice(9), slice(axes))).astype(float)
    is_ruled = len(np.unique(glance[:, :2])) < glance[:, :2].size or np.ptp(glance[:, 0]) == 8
    if len(np.unique(glance, axis=0)) < 9 or not is_ruled:
        return None
    rows = table.whole()
    for used in range(axes, 1 if width > 2 else 0, -1):
        codes = [np.unique(column, return_inverse=True)[1] for column in rows.T[:used]]
        sides = [int(own.max()) + 1 for own in codes]
        if min(sides[:2]) < 3 or count % (sites := math.prod(sides)):
            continue
        places = np.ravel_multi_index(codes, sides).reshape(-1, sites)
        if (np.sort(places) == np.arange(sites)).all():
            values = rows[:, used:].reshape(len(places), sites, -1)
            values = np.take_along_axis(values, np.argsort(places)[..., None], axis=1)
            return values.reshape(len(places), *sides, -1)
    return None


def _asked(header: list[str], width: int, options: Options) -> dict[int, str]:
    if not options.skip_columns < width:
        raise InputError(
            f"--skip-columns {options.skip_columns} leaves none of its {width} columns"
        )
    parts = {}
    for part, words in options.columns.items():
        for word in words:
            if (column := column_called(word, header, width)) is not None:
                parts[column] = part
            elif word in options.positions():
                raise InputError(f"column {word} is past its {width} columns, counted from 0")
    return parts


def _split_named(found: Labelled, table: Table, options: Options) -> None:
    """Numbered columns are the sites, or else the samples."""
    rows, width = table.shape
    header = table.header or [f"column {column}" for column in range(width)]
    text = {column for column in table.words if table.holds_text(column)}
    sites, parts, in_columns = [c for c in range(width) if c not in text], {}, None
    if table.header:
        families = [names.family(name) for name in header]
        common = Counter(families).most_common(1)[0][0]
        in_columns = bool(re.fullmatch(_SAMPLE_WORDS, names.plain(common)))
        parts = {} if in_columns else _asked(header, width, options)
        if options.skip_columns and not in_columns:
            sites = [column for column in sites if column >= options.skip_columns]
        if names.number_sites(header):
            sites = [column for column in sites if families[column] == common]
            sites.sort(key=lambda column: natural(header[column]))
        elif not options.skip_columns:
            raise InputError(
                f"it holds no configurations, but the columns {listed(header)}; if its last"
                " columns are sites, give --skip-columns N"
            )
        sites = [column for column in sites if column not in parts]
        in_columns = in_columns if names.plain(common) else None
    for column in table.words.keys() - text:
        words = table.words[column]
        place = f"{table.place(words.index[0])}, column {column + 1}"
        raise InputError(f"{place}: {words.iloc[0][:40]!r} is not a number")
    for column in sorted(set(range(width)) - set(sites)):
        beside = NamedArray.of(table.text(column)) if column in text else taking(table, [column])
        found.attach(header[column], beside, parts.get(column))
    if table.header:
        found.array = replace(taking(table, sites), samples_last=in_columns)
    elif table.blocks is not None and {*np.bincount(table.blocks)} == {width} and rows > width:
        found.array = replace(table, lattice=(width, width))


def _split_unnamed(found: Labelled, options: Options) -> None:
    table = found.array
    axis = 0 if options.transpose or table.samples_last else 1
    width = table.shape[axis]
    text = set(table.words) if isinstance(table, Table) and not table.header else set()
    if found.chosen:  # An item of a list had that number.
        options = replace(options, columns=options.columns | {"control": []})
    parts = _asked([], width, options)
    apart = {*parts, *range(options.skip_columns), *text}
    rest = np.setdiff1d(np.arange(width), list(apart))
    odd = _odd_columns(found, rest, axis) if _may_hold_more(found, len(rest), options) else []
    for column in sorted({*apart, *odd} - text, key=lambda column: column not in parts):
        values = taking(table, [column], axis)
        # Counted from the nearer end, so that it has one name at every size.
        name = f"column {column if 2 * column < width else column - width}"
        if column in parts:
            found.attach(name, values, parts[column])
        else:
            found.offer(name, values)
    if odd:
        found.notes.append(f"Column {listed(odd)} (from 0): unlike the others, and so no site.")
    if apart or odd:
        keep = np.setdiff1d(rest, odd)
        found.array, found.ends = taking(table, keep, axis), (keep[0], keep[-1] - width)
        found.lines = found.lines[keep] if axis == 0 and found.lines is not None else found.lines


def _may_hold_more(found: Labelled, width: int, options: Options) -> bool:
    """Not if the columns are exactly the sites, or exactly the samples, of a stated size."""
    if found.array.samples_last is not None or options.packed_bits or width < 5:
        return False
    exact = {side**d for side in found.sizes.values() for d in (1, 2, 3)}
    return width not in exact and not (round(width**0.5) ** 2 == width and not exact)


def _odd_columns(found: Labelled, columns: Array, axis: int) -> list[int]:
    """Those at either end that are unlike the sites, in the first and last rows."""
    table = taking(found.array, columns, axis)
    count, width = table.shape[1 - axis], table.shape[axis]
    step = max(1, NamedArray.BLOCK_BYTES // (64 * width))
    parts = [slice(step), slice(max(step, count - step), count)] if count > step else [slice(step)]
    index = [(part, slice(None)) if axis else (slice(None), part) for part in parts]
    rows: Array = np.concatenate([np.moveaxis(table.read(i), axis, 1) for i in index])
    margin = max(1, min(_MOST_ODD, width // 4))
    inner = np.unique(rows[:, margin:-margin])

    def is_odd(column: int) -> bool:
        values = rows[:, column]
        if not np.isfinite(values).all():
            return False
        if 4 * len(inner) <= rows.size and len(inner) < 256:
            return bool(np.mean(~np.isin(values, inner)) > 0.2)
        repeats = 2 * len(np.unique(values)) <= len(values) and len(values) > 3
        return repeats or np.array_equal(np.diff(values[:4]), [1] * 3)

    # A column such as h = 0 or J = 1 looks like a site, so all up to the innermost odd one go.
    first = max((column + 1 for column in range(margin) if is_odd(column)), default=0)
    last = min((column for column in range(width - margin, width) if is_odd(column)), default=width)
    return [*columns[:first].tolist(), *columns[last:].tolist()]
