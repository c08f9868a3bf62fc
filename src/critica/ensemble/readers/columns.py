"""A table as named columns of numbers, from a text file or a data frame."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from critica.contracts import Array, Floats
from critica.ensemble.readers import names
from critica.ensemble.readers.paths import File
from critica.ensemble.readers.text import Line, TextTable
from critica.errors import InputError


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    values: Floats

    @property
    def varies(self) -> bool:
        return len(np.unique(self.values)) > 1


@dataclass(frozen=True)
class Table:
    """``size`` is each row's size where a file name or a comment gives it."""

    where: str
    columns: list[Column]
    has_header: bool = True
    size: Floats | None = None
    words: dict[str, Array] = field(default_factory=dict)
    lines: list[int] | None = None

    def place(self, row: int) -> str:
        return f"{self.where}, " + (f"line {self.lines[row]}" if self.lines else f"row {row}")


def load_table(source: File | pd.DataFrame) -> Table:
    if isinstance(source, File):
        return _from_text(source)
    frame = source.reset_index(drop=not any(source.index.names))
    numeric = frame.select_dtypes("number")
    columns = [Column(str(name), values.to_numpy(float)) for name, values in numeric.items()]
    words = {str(name): frame[name].to_numpy(str) for name in frame if name not in numeric}
    return Table("the table", columns, words=words)


def _from_text(file: File) -> Table:
    text = TextTable(file.path)
    header = _header(text)
    # Blocks that were joined into one file repeat their header.
    above = {line.strip(",;\t") for line in text.preamble}
    lines = [line for line in text.lines() if line.text.strip(",;\t") not in above]
    values = text.numbers(lines)
    labels = header or [""] * text.width
    columns = [
        Column(name, values[:, index])
        for index, name in enumerate(labels)
        if index not in text.words and (name or not np.isnan(values[:, index]).all())
    ]
    if header and _is_row_number(columns[0]):
        columns = columns[1:]
    words = {
        labels[index] or f"column {index + 1}": np.array([text.cells(n)[index] for n in lines])
        for index in text.words
    }
    for name, cells in words.items():
        if any(re.match(r"[-+]?\d*[.,]\d", cell) for cell in cells[:3]):
            raise InputError(f"{file.path}, {name}: {str(cells[0])!r} is not a plain number")
    size = _sizes(file, text, lines)
    return Table(str(file.path), columns, bool(header), size, words, [n.number for n in lines])


def _header(text: TextTable) -> list[str] | None:
    """The nearest line above the data that names a size or a control; a comment must do so."""
    for cells, _ in text.headers:
        known = any(names.size_named(cell) or names.control_named(cell) for cell in cells)
        if known and "=" not in cells:
            return cells
    uncommented = [cells for cells, is_comment in text.headers if not is_comment]
    if uncommented:
        return uncommented[0]
    for line in text.preamble[-1:]:
        cells = line.lstrip("#%! ").split(text.separator)
        count = sum(bool(names.size_named(c) or names.control_named(c)) for c in cells)
        if count > 1 and "=" not in line:
            raise InputError(
                f"{text.path}: the header has {len(cells)} names for {text.width} columns"
            )
    return None


def _is_row_number(column: Column) -> bool:
    unnamed = names.plain(column.name) in ("", "unnamed0")
    return unnamed and bool(np.all(column.values % 1 == 0))


def _sizes(file: File, text: TextTable, lines: list[Line]) -> Floats | None:
    """The size from the pattern, from the last comment such as ``# L = 16``, or from the name."""

    def size_in(labels: dict[str, float]) -> float | None:
        return labels.get("L") or labels.get("N")

    if file.size:
        return np.full(len(lines), float(file.size))
    named = size_in(file.labels)
    sizes, current = [], None
    for line in lines:
        above = text.preamble if line is lines[0] else line.comments
        labels = names.labels_in(" ".join(above))
        # Beside a size in the name, N in a comment is likelier to count samples.
        current = (labels.get("L") if named else size_in(labels)) or current
        sizes.append(current)
    if named and len(set(sizes)) == 1:
        return np.full(len(lines), named)
    return None if None in sizes else np.array(sizes, float)
