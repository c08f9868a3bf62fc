"""Tables as data frames, with a column for all that names and comments say of their rows."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from critica.contracts import Floats
from critica.ensemble.readers import names
from critica.ensemble.readers.options import column_called, listed, matching, option
from critica.ensemble.readers.paths import File, pattern_of
from critica.ensemble.readers.sheets import Table, taking
from critica.errors import InputError

FILE, BLOCK, _PLACE = "file", "block", "\0place"
ENTRY = "entry"
"""The position in a list of numbers that were saved for one point."""


@dataclass(frozen=True)
class Frame:
    """Rows, indexed by line. The ``own`` columns are in the file, and numbered if nameless.

    A column of text is categorical. One of numbers is of objects if some cell is a word.
    ``pattern`` would take a size from the names of its files.
    """

    data: pd.DataFrame
    own: list[str]
    has_header: bool
    source: str
    doubt: str = ""
    pattern: str = "data_L{size}.dat"
    is_wide: bool = False

    @property
    def names(self) -> list[str]:
        """The own columns first, so that a position counts those."""
        return [*self.own, *(n for n in self.data if n not in self.own and n != _PLACE)]

    def is_text(self, name: str) -> bool:
        return isinstance(self.data[name].dtype, pd.CategoricalDtype)

    def called(self, word: str) -> str:
        index = column_called(word, self.names, len(self.own))
        if index is None:
            raise InputError(
                f"{self.source} has no column {word!r}; it has: {listed(self.own, 30)}"
            )
        return self.names[index]

    @property
    def by_pattern(self) -> str:
        return f"mark the size in the file names, as in {shlex.quote(self.pattern)}"

    def label(self, name: str) -> str:
        is_named = (self.has_header and name) or name not in self.own
        return name if is_named else f"column {self.own.index(name)}"

    def option(self, **parts: str) -> str:
        """``--columns``, with a position for a name that would not survive in it."""

        def word(name: str) -> Any:
            is_safe = name and not re.search(r"[,=]", name)
            return name if is_safe or name not in self.own else self.own.index(name)

        return option("--columns", **{part: word(name) for part, name in parts.items()})

    def choice(self, question: str, part: str, columns: list[str]) -> InputError:
        options = [self.option(**{part: name}) for name in dict.fromkeys(columns)]
        return InputError(f"{self.source}: {question} Give {' or '.join(options[:4])}")

    def unclear(self, cause: str, size: str | None = None) -> InputError:
        has_size = size is not None or bool({"L", "N"} & {*self.data})
        parts = ["size", "control", "value", "error"][has_size:]
        columns = [name for name in self.own if name != size and name not in ("L", "N")]
        if len(columns) > len(parts) and pd.Series(self.numbers(columns[0])).diff().median() == 1:
            columns = columns[1:]  # It numbers the rows.
        if len(columns) < len(parts) - 1:
            return InputError(
                f"{self.source}: {cause}; it has only {listed(map(self.label, self.own))}, so save"
                f" the {', '.join(parts)} side by side in one table"
            )
        if not self.has_header and any(map(self.is_text, columns[: len(parts)])):
            return InputError(
                f"{self.source}: words stand among its numbers; save it as a table with a header"
            )
        example = self.option(**dict(zip(parts, columns, strict=False)))
        return InputError(
            f"{self.source}: {cause}; add a header, or give the columns their parts by name or by"
            f" position from 0, as in {example}"
        )

    def place(self, row: int) -> str:
        return f"{self.data[_PLACE].iloc[row]} {self.data.index[row]}"

    def numbers(self, name: str, strict: bool = False) -> Floats:
        """With NaN for a word or, if ``strict``, an error that says where it stands."""
        column = self.data[name]
        if column.dtype.kind == "f":
            return np.asarray(column)
        values = np.asarray(pd.to_numeric(column.astype(object), errors="coerce"), float)
        for row in np.flatnonzero(np.isnan(values) & column.notna() & strict)[:1]:
            where = f"column {self.own.index(name) + 1}" if name in self.own else name
            raise InputError(
                f"{self.place(row)}, {where}: {column.iloc[row][:40]!r} is not a number"
            )
        return values

    def keeping(self, name: str, wanted: list[str]) -> "Frame":
        values = (
            self.data[name].to_numpy(object) if self.is_text(name) else self.numbers(name, True)
        )
        return replace(self, data=self.data[matching(values, wanted)])


def frames_of(tables: list[tuple[File | None, Table]]) -> Iterator[Frame]:
    """One frame for all the tables that have the same columns."""
    folders = [os.path.abspath(file.path.parent) for file, _ in tables if file]  # noqa: PTH100
    root = os.path.commonpath(folders) if folders else ""
    groups = defaultdict(list)
    for file, table in tables:
        table = _without_numbering(table)
        groups[tuple(_own(table)), bool(table.header)].append((file, table))
    for (own, has_header), group in groups.items():
        parts = [_data(file, table, list(own)) for file, table in group]
        data, counts = pd.concat(parts), [len(part) for part in parts]
        sources = [_source(file, table) for file, table in group]
        units = ["row" if table.lines is None else "line" for _, table in group]
        families = [_family(*pair, part, root) for pair, part in zip(group, parts, strict=True)]
        places = [f"{source}, {unit}" for source, unit in zip(sources, units, strict=True)]
        for name, words in ((FILE, families), (_PLACE, places)):
            data[name] = pd.Categorical(words).repeat(counts)
        for name in [name for name in data if data[name].dtype == object]:
            is_word = np.array([isinstance(cell, str) for cell in data[name]])
            if 2 * is_word.sum() > data[name].notna().sum():
                data[name] = data[name].fillna("").astype(str).astype("category")
        frame = Frame(data, list(own), has_header, sources[0], group[0][1].doubt)
        pattern = pattern_of([file.path for file, _ in group if file])
        yield replace(frame, pattern=pattern) if pattern else frame


def _without_numbering(table: Table) -> Table:
    """pandas numbers the rows and columns that have no names."""
    header = table.header or []
    skipped = header[:1] == [""]
    if table.words or header[skipped:] != list(map(str, range(table.shape[1] - skipped))):
        return table
    return replace(taking(table, range(skipped, table.shape[1])), header=None)


def _own(table: Table) -> list[str]:
    header = table.header or list(map(str, range(table.shape[1])))
    taken = [FILE, BLOCK, ENTRY, *header]
    return [f"{n} [{i}]" if n in taken[: i + 3] else n for i, n in enumerate(header)]


def _source(file: File | None, table: Table) -> str:
    return f"{file.path if file else 'the table'}" + f" ({table.label})" * bool(table.key)


def _family(file: File | None, table: Table, data: pd.DataFrame, root: str) -> str:
    """The name of its file, and of its place there, with * for the size and the control."""
    name = "/".join([os.path.relpath(file.path, root) if file else "table", *table.key])
    size = data["L" if "L" in data else "N"].iloc[0] if {"L", "N"} & {*data} else ""
    if isinstance(size, float):
        name = re.sub(rf"(?<![\d.])0*{size:g}(?!\.?\d)", "*", name)
    at = {
        abs(data[n].iloc[0]) for n in names.CONTROLS if n in data and n not in (table.header or ())
    }
    return re.sub(names.NUMBER, lambda m: "*" if abs(names.to_number(m[0])) in at else m[0], name)


def _data(file: File | None, table: Table, own: list[str]) -> pd.DataFrame:
    columns: dict[str, Any] = dict(zip(own, table.whole().T, strict=True))
    for index, words in table.words.items():
        column = columns[own[index]] = columns[own[index]].astype(object)
        column[words.index] = words
    for index, errors in table.errors.items():
        columns[f"{own[index]} error"] = errors.reindex(range(table.shape[0])).to_numpy()
    meant = {names.size_named(name) or names.control_named(name) or name for name in own}
    columns |= {name: v for name, v in _labels(file, table).items() if name not in meant}
    if len(own) == 1:
        columns[ENTRY] = np.arange(float(table.shape[0]))
    columns[BLOCK] = np.float32(0) if table.blocks is None else table.blocks.astype(np.float32)
    lines = range(table.shape[0]) if table.lines is None else table.lines
    data = pd.DataFrame(columns, lines, copy=False)
    return data.astype({own[index]: object for index in table.words})


def _labels(file: File | None, table: Table) -> dict[str, Any]:
    """A pattern overrules all; comments overrule names, except that one size yields to a name's."""
    labels: dict[str, Any] = file.settings | file.labels if file else {}
    for part in table.key:
        labels |= names.settings_in(part) | names.labels_in(part)
        if re.fullmatch(names.NUMBER, part):
            is_size = part.isdigit() and "L" not in labels
            labels["L" if is_size else "control"] = names.to_number(part)
    for name, values in table.labels.items():
        name = names.size_named(name) or name
        if name not in ("L", "N") or name not in labels or len(pd.unique(values)) > 1:
            labels[name] = values
    if file and file.size:
        labels["L"] = float(file.size)
    return labels | (file.control if file else {})
