"""From rows of cells, or a data frame, to a table of numbers with its header and its text."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from critica.contracts import Array, NamedArray, Row, Sheet, Workspace
from critica.contracts.reader import Index
from critica.ensemble.readers import names
from critica.ensemble.readers.cells import is_number, read_cells
from critica.ensemble.readers.header import Head, read_head
from critica.errors import InputError

A = TypeVar("A", bound=NamedArray)

MOST_LINES_WITHOUT_DATA = 100_000
_HEAD_ROWS, _HEAD_CELLS = 200, 2**20
_HALF_BRACKETED = re.compile(
    r"[\[{(]+[-+]?\.?\d[\d.eE+-]*,?|(?!\d+\)$)[-+]?\.?\d[\d.eE+-]*[\]})]+[,;]?"
)


@dataclass(frozen=True)
class Table(NamedArray):
    """Rows and columns. A cell that is no number reads as NaN, and is in ``words``, by column.

    ``errors`` has those written as in 0.611(2). Of each row, ``lines`` has the line, ``blocks``
    the number of its block, and ``labels`` what comments such as ``# T = 2.3`` say of it.
    """

    header: list[str] | None = None
    words: dict[int, "pd.Series[Any]"] = field(default_factory=dict)
    errors: dict[int, "pd.Series[Any]"] = field(default_factory=dict)
    lines: Array | None = None
    blocks: Array | None = None
    labels: dict[str, Array] = field(default_factory=dict)
    doubt: str = ""

    def holds_text(self, column: int) -> bool:
        if column not in self.words:
            return False
        return len(self.words[column]) > int(np.isfinite(taking(self, [column]).whole()).sum())

    def text(self, column: int) -> Array:
        """A column as text, whatever each of its cells holds."""
        numbers = pd.Series(taking(self, [column]).whole()[:, 0]).drop(self.words[column].index)
        spelled = numbers.map(lambda number: f"{number:.10g}".replace("nan", ""))
        return np.asarray(pd.concat([self.words[column], spelled]).sort_index(), object)

    def place(self, row: int) -> str:
        return f"row {row} (from 0)" if self.lines is None else f"line {self.lines[row]}"


def taking(table: A, columns: Any, axis: int = 1) -> A:
    """A table with only some of its columns or, along axis 0, some of its rows."""
    keep = np.asarray(columns)

    def narrowed(whole: Any) -> Any:
        def read(index: Index) -> Array:
            wanted = keep[index[axis]]
            span = slice(wanted.min(), wanted.max() + 1)
            block = whole((span, index[1]) if axis == 0 else (index[0], span))
            return np.take(block, np.asarray(wanted - span.start), axis=axis)

        return whole and read

    shape = (len(keep), table.shape[1]) if axis == 0 else (table.shape[0], len(keep))
    return replace(table, shape=shape, read=narrowed(table.read), written=narrowed(table.written))


def in_memory(table: Table) -> Table:
    """The table, for use after its file is closed."""
    return replace(table, read=table.whole().__getitem__)


def from_frame(frame: pd.DataFrame, key: tuple[str, ...]) -> Table:
    values, words, errors = np.empty(frame.shape), {}, {}
    for index, (_, column) in enumerate(frame.items()):
        if column.dtype.kind in "biuf":
            # pandas 2 cannot offer NaN to a column of integers, even one that needs none.
            numbers = column.to_numpy(na_value=np.nan) if column.hasnans else column.to_numpy()
            values[:, index] = names.as_typed(numbers)
            continue
        text = pd.Series([str(cell) for cell in column], dtype=object)
        cells = read_cells(text.to_numpy())
        values[:, index] = cells.values
        if cells.is_word.any():
            words[index] = text[cells.is_word]
        if cells.errors is not None:
            errors[index] = pd.Series(cells.errors)
    header = [" ".join(map(str, n)).strip() if isinstance(n, tuple) else str(n) for n in frame]
    named = None if header == list(map(str, range(len(header)))) else header
    read = values.__getitem__
    return Table(key, values.shape, values.dtype, read, header=named, words=words, errors=errors)


def from_sheet(sheet: Sheet, key: tuple[str, ...], workspace: Workspace) -> Table | None:
    """Read once, into a scratch file that serves by rows or by columns. None with no numbers."""
    rows, first, count, cells = _limited(sheet), [], 0, 0
    for row in rows:
        first.append(row)
        count, cells = count + bool(row.cells), cells + len(row.cells)
        if count == _HEAD_ROWS or (cells > _HEAD_CELLS and count > 4):
            break
    if (head := read_head(first)) is None:
        return None
    body = _Body(head, first[: head.start])
    file = workspace.spill(body.numbers(chain(first[head.start :], rows)))
    shape, starts = (len(body.lines), len(head.used)), np.array(body.starts)
    blocks = np.repeat(np.arange(len(starts)), np.diff([*starts, shape[0]]))
    return Table(
        key,
        shape,
        np.dtype(float),
        NamedArray.mapped(lambda: np.memmap(file, float, "r", 0, shape)).read,
        header=head.header and [head.header[column] for column in head.used],
        words={column: pd.concat(parts) for column, parts in body.words.items()},
        errors={column: pd.concat(parts) for column, parts in body.errors.items()},
        lines=np.array(body.lines),
        blocks=blocks,
        labels={
            name: pd.Series(marks).reindex(range(len(starts))).ffill().to_numpy()[blocks]
            for name, marks in body.labels.items()
        },
        doubt=head.doubt,
    )


def _limited(sheet: Sheet) -> Iterator[Row]:
    """Rows of empty cells become blank lines, of which there may not be an endless run."""
    idle = 0
    for row in sheet.rows:
        if row.cells and (row.cells[0].strip() or "".join(row.cells).strip()):
            idle = 0
            yield row
            continue
        if (idle := idle + 1) > MOST_LINES_WITHOUT_DATA:
            raise InputError(
                f"line {row.number}: more than {MOST_LINES_WITHOUT_DATA:,} lines in a row hold no"
                " data, which is the limit"
            )
        yield Row(row.number, (), "" if row.cells else row.text.strip())


class _Body:
    """The rows of data. Blank lines, comments and repeats of the header part them into blocks."""

    def __init__(self, head: Head, preamble: list[Row]) -> None:
        self._head, self._marks = head, dict[str, int]()
        self._headers = {_bare(row) for row in preamble if row.cells}
        self.lines, self.starts = array("q"), [0]
        self.labels: dict[str, dict[int, float]] = defaultdict(dict)
        self.words: dict[int, list[Any]] = defaultdict(list)
        self.errors: dict[int, list[Any]] = defaultdict(list)
        self._stated: dict[str, set[float]] = defaultdict(set)
        for row in preamble:
            # The names in a wide table's header, such as L=8, label no row.
            if not (head.header and sum(name in row.text for name in head.header[:9] if name) > 1):
                self._label(row)
                for piece in re.split(r"[;\t]|,(?!\d)", row.text):
                    for name, value in names.labels_in(piece).items():
                        self._stated[name].add(value)

    def numbers(self, rows: Iterator[Row]) -> Iterator[bytes]:
        width, cells = self._head.width, list[str]()
        for row in rows:
            fits = len(row.cells) == width and row.cells[0][:1].isdigit()
            if not (fits and row.cells[-1][-1:].isdigit()) and not self._is_data(row):
                self._label(row)
                continue
            self.lines.append(row.number)
            cells += row.cells if len(row.cells) == width else self._fitted(row)
            if 64 * len(cells) >= NamedArray.BLOCK_BYTES:
                yield self._read(cells)
                cells = []
        yield self._read(cells)
        self.starts = [start for start in self.starts if start < len(self.lines)]
        for name, marks in [*self.labels.items()]:
            # A legend lists several values, and the rows do not all have the last of them.
            if len(self._stated[name]) > 1 and len(marks) == 1:
                del self.labels[name]
            # A label below every block, and none above the first, closes its block.
            elif len(marks) > 1 and [*marks] == [*range(1, len(self.starts) + 1)]:
                self.labels[name] = {block - 1: value for block, value in marks.items()}

    def _is_data(self, row: Row) -> bool:
        if len(row.cells) == self._head.width and is_number(row.cells[0]):
            return True
        if not row.cells or self._repeats_header(row):
            return False
        return is_number(row.cells[0]) or not names.is_caption(row.text or " ".join(row.cells))

    def _repeats_header(self, row: Row) -> bool:
        own = _bare(row)
        return bool(own) and any(own == header[: max(2, len(own))] for header in self._headers)

    def _label(self, row: Row) -> None:
        if len(self.lines) > self.starts[-1]:
            self.starts.append(len(self.lines))
        if not self._repeats_header(row) or not self.lines or names.is_caption(row.text):
            text = row.text or " ".join(row.cells)
            for name, value in (names.settings_in(text) | names.labels_in(text)).items():
                self.labels[name][len(self.starts) - 1] = value

    def _fitted(self, row: Row) -> list[str]:
        """A row may have or lack separators at its end, where no column is."""
        width = self._head.width
        if len(row.cells) <= self._head.used[-1] or "".join(row.cells[width:]).strip():
            raise InputError(
                f"line {row.number}: {len(row.cells)} columns where the other rows have {width};"
                " each row must be whole and on one line, with repeated values written out."
                " Complete the row, or start it with # to leave it out"
            )
        return [*row.cells, *[""] * width][:width]

    def _read(self, flat: list[str]) -> bytes:
        text = np.array(flat, object).reshape(-1, self._head.width)
        first, used = len(self.lines) - len(text), self._head.used
        if len(used) < text.shape[1]:
            for row in np.flatnonzero([any(map(str.strip, r)) for r in np.delete(text, used, 1)]):
                raise InputError(f"line {self.lines[first + row]} fills a column that has no name")
            text = text[:, used]
        cells = read_cells(text)
        for column in np.flatnonzero(cells.is_word.any(axis=0)).tolist():
            rows = np.flatnonzero(cells.is_word[:, column])
            codes, words = pd.factorize(text[rows, column])  # Each word is then held once.
            if _HALF_BRACKETED.fullmatch(word := words[0].strip()):
                raise InputError(
                    f"line {self.lines[first + rows[0]]}: {word!r} starts or ends a list that"
                    " shares its line with other things; save the numbers without brackets"
                )
            self.words[column].append(pd.Series(words[codes], first + rows, object))
        if cells.errors is not None:
            for column in np.flatnonzero(np.isfinite(cells.errors).any(axis=0)).tolist():
                index = first + np.arange(len(text))
                self.errors[column].append(pd.Series(cells.errors[:, column], index))
        for mark, position in cells.marks.items():
            self._marks.setdefault(mark, self.lines[first + position // len(used)])
        if len(self._marks) > 1:
            raise InputError(
                f"it has a decimal point on line {self._marks['.']} and a comma in a number on"
                f" line {self._marks[',']}; use one decimal mark, and no thousands separator"
            )
        return cells.values.tobytes()


def _bare(row: Row) -> tuple[str, ...]:
    return tuple(cell.strip().lower() for cell in row.cells if cell.strip())
