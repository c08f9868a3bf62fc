"""Tables of one quantity at several sizes: long or wide, in one file or in one per size."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from critica.contracts import Curves, Floats
from critica.ensemble.readers import names
from critica.ensemble.readers.columns import Column, Table, load_table
from critica.ensemble.readers.paths import find_files
from critica.errors import InputError

TableSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_ERROR_WORD = r"(?:std|stat|standard)?[ _.]?(?:errors?|errs?)(?:[ _]?bars?)?|std[ _]?(?:dev)?"
_ERROR_WORD += r"|uncertainty|(?<![a-z])(?:sigma|sem|se|sd|unc)(?![a-z])|±|\+/?-|σ"
_ERROR = re.compile(_ERROR_WORD, re.I)
_WIDE = re.compile(
    r"(?<![a-z])(?:l|n|size)\s*[=_ ]?\s*(\d+)|(?:^|[_ (=])(\d+)(?:\.0)?(?![\d.])", re.I
)
_CRITICAL = re.compile(r"(?:t|beta|k|p|g|h|alpha)(?:c|crit|max|peak|star|pc)[ln]?|pseudocritical.*")
_BOOKKEEPING = re.compile(r"(?:n|num)?(?:samples?|sweeps|steps|runs?|seed|index|id|count)|")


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


@dataclass(frozen=True)
class _Series:
    """A column of values, with its errors and, in a wide table, the size in its name."""

    name: str
    value: Column
    error: Column | None = None
    size: int | None = None


def _subject(curves: Curves) -> str:
    against = "size" if curves.control is None else curves.control_name
    return f"{curves.name.lower()} against {against}"


def _curves(table: Table, observable: str | None) -> Curves:
    columns = table.columns if table.has_header else _named_by_position(table)
    sizes = [column for column in columns if names.size_named(column.name)]
    size = min(sizes, key=lambda column: names.size_named(column.name) or "", default=None)
    if size is not None and names.size_named(size.name) == "N" and table.size is not None:
        size = size if _varies(size) else None  # Beside L in the name, N counts sites or samples.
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
    series = _series([column for column in columns if column is not control], wide)
    chosen = _choose(series, observable, one_per_size, table)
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


def _size_in(name: str) -> int | None:
    match = _WIDE.search(name)
    return int(match[1] or match[2]) if match else None


def _is_wide(columns: list[Column], table: Table) -> bool:
    sizes = {_size_in(column.name) for column in columns[1:]} - {None}
    return len(sizes) > (0 if table.size is None else 1)


def _varies(column: Column) -> bool:
    return len(np.unique(column.values)) > 1


def _control(columns: list[Column], table: Table) -> Column:
    """The likeliest control by name among the columns that vary, or else the first of them."""

    def rank(column: Column) -> int:
        name = names.control_named(column.name)
        # A capital P is a probability that was measured, unless nothing else is a control.
        return names.CONTROLS.index(name) if name and column.name != "P" else len(names.CONTROLS)

    candidates = [
        column for column in columns if not _BOOKKEEPING.fullmatch(names.plain(column.name))
    ]
    candidates = [column for column in candidates if _varies(column)] or candidates
    if columns and not columns[0].name and not any(names.control_named(c.name) for c in columns):
        return Column("control", columns.pop(0).values)
    if len(columns) < 2 or not candidates:
        raise InputError(f"{table.where} needs a column for the control and one for the value")
    return min(candidates, key=rank)


def _series(columns: list[Column], wide: bool) -> list[_Series]:
    """Pair each column of errors with the values that it names, or else with those before it."""

    def identity(name: str) -> tuple[str, int | None]:
        rest = _WIDE.sub("", name) if wide else name
        return rest.strip(" _-=()"), _size_in(name) if wide else None

    def key(name: str) -> tuple[str, int | None]:
        rest, size = identity(name)
        return names.plain(rest), size

    plain = {key(column.name) for column in columns}
    series: list[_Series] = []
    errors: list[tuple[Column, str, int]] = []
    for column in columns:
        stripped = re.sub(r"^(?:delta|[dΔδe])[_ ]?", "", column.name, flags=re.I)
        if _ERROR.search(column.name) and (
            series or "err" in column.name.lower() or key(_ERROR.sub("", column.name)) in plain
        ):
            errors.append((column, _ERROR.sub("", column.name), len(series) - 1))
        elif stripped != column.name and series and (not stripped or key(stripped) in plain):
            # A bare d or e is an error only as the last of a pair; E is usually the energy.
            if stripped or column.name in ("d", "e", "Δ", "δ"):
                errors.append((column, stripped, len(series) - 1))
            else:
                series.append(_Series(column.name, column))
        elif not wide or _size_in(column.name) is not None:
            name, size = identity(column.name)
            series.append(_Series(name, column, size=size))
    for column, of, before in errors if series else ():
        named = [i for i, one in enumerate(series) if key(one.value.name) == key(of)]
        same_size = [i for i, one in enumerate(series) if wide and one.size == key(of)[1]]
        index = (named or (same_size if len(same_size) == 1 else []) or [before])[0]
        if series[index].error is None:
            series[index] = replace(series[index], error=column)
    return series


def _choose(
    series: list[_Series], observable: str | None, one_per_size: bool, table: Table
) -> list[_Series]:
    """The series of one quantity: one in a long table, and one per size in a wide one."""
    choices = ", ".join(dict.fromkeys(one.name or "value" for one in series))
    if observable is not None:
        exact = [one for one in series if (one.name or "value") == observable]
        series = exact or [
            one for one in series if names.plain(one.name) == names.plain(observable)
        ]
        if not series:
            raise InputError(f"{table.where} has no column {observable!r}; it has: {choices}")
    elif len({one.name for one in series}) > 1:
        series = [one for one in series if _varies(one.value)]
        series = [one for one in series if not _BOOKKEEPING.fullmatch(names.plain(one.name))]
        if one_per_size:
            critical = [one for one in series if _CRITICAL.fullmatch(names.plain(one.name))]
            series = critical or [one for one in series if names.control_named(one.name)] or series
        else:
            series = [s for s in series if s.error or not _is_control(s.name)] or series
    if len({(one.name, one.size) for one in series}) < len(series):
        raise InputError(f"{table.where} has two columns of one name among: {choices}")
    if len({one.name for one in series}) != 1:
        raise InputError(f"{table.where}: choose a column with --observable; it has: {choices}")
    return series


def _is_control(name: str) -> bool:
    """Only names that no observable goes by."""
    return names.control_named(name) in ("temperature", "beta", "coupling", "h")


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


def _rows(table: Table, size: Column | None, control: Column | None, series: _Series) -> Floats:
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
