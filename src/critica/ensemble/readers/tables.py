"""Tables of one quantity at several sizes: long or wide, in one file or in one per size."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from critica.contracts import Curves, Floats
from critica.ensemble.readers import names
from critica.ensemble.readers.columns import Column, Table, load_table
from critica.ensemble.readers.paths import find_files
from critica.ensemble.readers.series import (
    BOOKKEEPING,
    Series,
    choose_series,
    pair_with_errors,
    size_in,
)
from critica.errors import InputError

TableSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame


def read_tables(
    paths: TableSource | Iterable[TableSource], *, observable: str | None = None
) -> Curves:
    """Read curves from files, folders, patterns that may hold ``{size}``, or data frames.

    ``observable`` picks the column when there are several. A table with one row per size holds
    pseudo-critical points, and gives curves with no control. Rows without a value are left out.
    """
    sources = [paths] if isinstance(paths, str | os.PathLike | pd.DataFrame) else list(paths)
    frames = [source for source in sources if isinstance(source, pd.DataFrame)]
    files = find_files(source for source in sources if not isinstance(source, pd.DataFrame))
    tables = [load_table(source) for source in (*frames, *files)]
    if not tables:
        raise InputError("no table was given")
    parts = [_curves(table, observable) for table in tables]
    first = parts[0]
    for table, part in zip(tables, parts, strict=True):
        if _subject(part) != _subject(first):
            raise InputError(
                f"{tables[0].where} holds {_subject(first)}, but {table.where} holds"
                f" {_subject(part)}; scale one quantity at a time"
            )

    def joined(field: str) -> Floats:
        return np.concatenate([getattr(part, field) for part in parts])

    control = None if first.control is None else joined("control")
    size, value, error = joined("size"), joined("value"), joined("error")
    return replace(first, size=size, control=control, value=value, error=error)


def _subject(curves: Curves) -> str:
    against = "size" if curves.control is None else curves.control_name
    return f"{curves.name.lower()} against {against}"


def _curves(table: Table, observable: str | None) -> Curves:
    columns = table.columns if table.has_header else _named_by_position(table)
    sizes = [column for column in columns if names.size_named(column.name)]
    size = min(sizes, key=lambda column: names.size_named(column.name) or "", default=None)
    if size is not None and names.size_named(size.name) == "N" and table.size is not None:
        size = size if size.varies else None  # Beside L in the name, N counts sites or samples.
    columns = [column for column in columns if column not in sizes]
    wide = size is None and _is_wide(columns, table)
    if size is None and not wide:
        if table.size is None:
            raise InputError(
                f"{table.where}: no size among the columns {_listed(columns)}; name a column L,"
                " N or size, or put the size in the file names, as in 'data_L{size}.dat'"
            )
        size = Column("size", table.size)
    one_per_size = size is not None and len(np.unique(size.values)) == len(size.values) > 1
    control = None if one_per_size else _control(columns, table)
    series = pair_with_errors([column for column in columns if column is not control], wide)
    chosen = choose_series(series, observable, one_per_size, table)
    if control is not None and size is not None:
        _refuse_mixed_curves(table, size, control, [s.value for s in series if s not in chosen])
    rows = np.concatenate([_rows(table, size, control, one) for one in chosen], axis=1)
    if not rows.size:
        raise InputError(f"{table.where}: the column {chosen[0].value.name} is empty")
    return Curves(
        size=rows[0],
        control=None if control is None else rows[1],
        value=rows[2],
        error=rows[3],
        name=chosen[0].name or "value",
        control_name=(names.control_named(control.name) or control.name) if control else "control",
    )


def _named_by_position(table: Table) -> list[Column]:
    first = table.columns[0].values
    if table.size is not None and len(table.columns) < 4 and np.any(first != table.size):
        roles = ["control", "value", "error"]
    elif len(np.unique(first)) == len(first):
        roles = ["size", "value", "error"]
    else:
        roles = ["size", "control", "value", "error"]
    sizes_first = roles[0] != "size" or bool(np.all((first >= 1) & (first % 1 == 0)))
    if not sizes_first or not len(roles) - 1 <= len(table.columns) <= len(roles):
        raise InputError(
            f"{table.where}: cannot tell what its {len(table.columns)} columns are; add a header"
            " such as 'L T value error', or put the size in the file names, as in 'data_L16.dat'"
        )
    return [Column(role, column.values) for role, column in zip(roles, table.columns, strict=False)]


def _is_wide(columns: list[Column], table: Table) -> bool:
    sizes = {size_in(column.name) for column in columns[1:]} - {None}
    return len(sizes) > (0 if table.size is None else 1)


def _control(columns: list[Column], table: Table) -> Column:
    """The likeliest control by name among the columns that vary, or else the first of them."""

    def rank(column: Column) -> int:
        name = names.control_named(column.name)
        # A capital P is a probability that was measured, unless nothing else is a control.
        return names.CONTROLS.index(name) if name and column.name != "P" else len(names.CONTROLS)

    candidates = [
        column for column in columns if not BOOKKEEPING.fullmatch(names.plain(column.name))
    ]
    candidates = [column for column in candidates if column.varies] or candidates
    if columns and not columns[0].name and not any(names.control_named(c.name) for c in columns):
        return Column("control", columns.pop(0).values)
    if len(columns) < 2 or not candidates:
        raise InputError(f"{table.where} needs a column for the control and one for the value")
    return min(candidates, key=rank)


def _refuse_mixed_curves(table: Table, size: Column, control: Column, rest: list[Column]) -> None:
    """Repeated points are independent runs, unless another setting tells them apart."""
    points = pd.DataFrame({"size": size.values, "control": control.values})
    repeats = points.duplicated().sum()
    settings = {c.name: c.values for c in rest if names.control_named(c.name)} | table.words
    for name, values in settings.items():
        few = 2 * len(set(values)) <= len(values)
        if few and points.assign(setting=values).duplicated().sum() < repeats:
            raise InputError(
                f"{table.where} holds curves for several values of {name}; keep the rows of one"
            )


def _rows(table: Table, size: Column | None, control: Column | None, series: Series) -> Floats:
    """Size, control, value and error, (4, row), for the rows that have a value."""
    value = series.value.values
    rows = np.array(
        [
            size.values if size else np.full_like(value, series.size),
            control.values if control else np.zeros_like(value),
            value,
            series.error.values if series.error else np.full_like(value, np.nan),
        ]
    )
    faults = {
        "the size must be a whole number above zero": ~(rows[0] > 0) | (rows[0] % 1 != 0),
        "the control value is missing": ~np.isfinite(rows[1]),
        "the value is infinite": np.isinf(rows[2]),
        "the error is negative or infinite": (rows[3] < 0) | np.isinf(rows[3]),
    }
    present = ~np.isnan(value)
    for cause, wrong in faults.items():
        if (wrong & present).any():
            raise InputError(f"{table.place(int(np.argmax(wrong & present)))}: {cause}")
    return rows[:, present]


def _listed(columns: list[Column]) -> str:
    return ", ".join(column.name for column in columns[:8])
