"""Numbers in columns of text, whatever the separator, with the place of each row."""

import csv
import gzip
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from critica.contracts import Floats
from critica.errors import InputError

_SEPARATORS = (",", ";", "\t", "|", None)
# A spreadsheet's #DIV/0! is a bad cell, not a comment.
_COMMENT = re.compile(r"""[ \t"]*(?:#(?!DIV/0!|N/A|REF!|NUM!|VALUE!)|[%!@]|//|```)""")
_MISSING = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "–", "—"}
_NUMBER = re.compile(r"[-+]?(?:(?:\d+(?:[.,]\d+|\.)?|[.,]\d+)(?:[ed][-+]?\d+)?|inf)", re.I)
_HEAD_LINES = 60


class Line(NamedTuple):
    """One line of data, with the comments and the blank that may stand before it."""

    number: int
    text: str
    comments: list[str]
    after_blank: bool


class TextTable:
    """The dialect of a file, found from its first lines, and its rows on demand.

    ``headers`` holds each line above the data that has a name for every column, the nearest
    first, with whether it is a comment. ``words`` are the columns that hold text, not numbers.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._start, self._line_end = 0, ""
        head = list(islice(self.lines(), _HEAD_LINES))
        self.separator = max(_SEPARATORS, key=lambda separator: _merit(head, separator))
        rows = [(line, _split(line.text, self.separator)) for line in head]
        numeric = [cells for _, cells in rows if any(map(_NUMBER.fullmatch, cells))]
        if not numeric:
            raise InputError(f"{path} holds no rows of numbers in UTF-8 text")
        self.width = Counter(map(len, reversed(numeric))).most_common(1)[0][0]
        body = [cells for cells in numeric if len(cells) == self.width]
        self.words = {
            column
            for column, cells in enumerate(zip(*body, strict=True))
            if 2 * sum(map(_is_word, cells)) > len(cells)
        }
        first = next((line for line, cells in rows if self._is_data(cells)), None)
        if first is None:
            raise InputError(f"{path} holds no rows of numbers in UTF-8 text")
        self._start = first.number
        above = [line for line in head if line.number <= first.number]
        self.preamble = [text for line in above for text in (*line.comments, line.text)][:-1]
        named = any(
            _split(text, self.separator)[self.width - 1 :][:1] > [""] for text in self.preamble
        )
        if self.separator and not named and not any(cells[-1] for cells in body):
            self._line_end, self.width = self.separator, self.width - 1
        self.headers = [
            (cells, bool(_COMMENT.match(text)))
            for text in reversed(self.preamble)
            if (cells := self._names(text))
        ]
        self._decimal_marks: dict[str, int] = {}

    def lines(self) -> Iterator[Line]:
        """The lines of data, without blank ones and comments."""
        comments: list[str] = []
        blank = False
        opener = gzip.open if self.path.suffix == ".gz" else open
        with opener(self.path, "rt", encoding="utf-8-sig", errors="replace") as file:
            for number, raw in enumerate(file, start=1):
                text = raw.rstrip("\n").replace("−", "-")
                if _COMMENT.match(text):
                    comments.append(text.strip(' \t"'))
                elif not text.strip(' \t,;|"\xa0\x1a'):
                    blank = True
                elif number >= self._start:
                    text = text.partition(" # ")[0].removesuffix(self._line_end)
                    yield Line(number, text, comments, blank)
                    comments, blank = [], False

    def cells(self, line: Line) -> list[str]:
        """One cell for each column."""
        cells = _split(line.text, self.separator)
        if len(cells) < self.width or any(cells[self.width :]):
            raise InputError(
                f"{self.path}, line {line.number}: {len(cells)} columns where the other rows have"
                f" {self.width}; complete the row, or start it with # to leave it out"
            )
        return cells[: self.width]

    def numbers(self, lines: list[Line]) -> Floats:
        """The values of these lines, (line, column); NaN where empty, and in ``words``."""
        texts = [line.text for line in lines]
        try:
            values = np.loadtxt(texts, delimiter=self.separator, comments=None, ndmin=2)
        except ValueError:
            values = None
        if values is not None and values.shape[1] == self.width:
            return values
        # Cell by cell, to read the rarer spellings and to name the place of a fault.
        return np.array(
            [
                [self._number(cell, line, column) for column, cell in enumerate(self.cells(line))]
                for line in lines
            ]
        )

    def _number(self, cell: str, line: Line, column: int) -> float:
        if column in self.words or cell.lower() in _MISSING:
            return np.nan
        if not _NUMBER.fullmatch(cell):
            place = f"{self.path}, line {line.number}, column {column + 1}"
            raise InputError(f"{place}: {cell[:40]!r} is not a number")
        for mark in ".,":
            if mark in cell:
                self._decimal_marks.setdefault(mark, line.number)
        if len(self._decimal_marks) > 1:
            raise InputError(
                f"{self.path} has a decimal point on line {self._decimal_marks['.']} and a comma"
                f" in a number on line {self._decimal_marks[',']}; use one decimal mark, and no"
                " thousands separator"
            )
        return float(cell.lower().replace(",", ".").replace("d", "e"))

    def _is_data(self, cells: list[str]) -> bool:
        """A damaged first row is still data, so that it is reported and not taken for a title."""
        cells = [cell for column, cell in enumerate(cells) if column not in self.words]
        numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
        words = sum(map(_is_word, cells))
        if (words or not any(cells[:1])) and all(map(str.isdigit, numbers)):
            # Rising whole numbers beside a name are a header: sizes, or column numbers.
            whole = list(map(int, numbers))
            if whole == sorted(set(whole)):
                return False
        return len(numbers) >= max(words, 1)

    def _names(self, text: str) -> list[str] | None:
        bare = re.sub(r"^[#%!/@\s]*(?:columns?\s*:\s*)?", "", text, flags=re.I)
        text = bare if _COMMENT.match(text) else text
        for separator in (self.separator, *_SEPARATORS):
            cells = _split(text, separator)
            spare = self.width - len(cells)
            fits = spare == 0 or (spare == -1 and not cells[-1])
            if fits and 2 * sum(map(bool, cells)) > self.width:
                return cells[: self.width]
        return None


def _split(text: str, separator: str | None) -> list[str]:
    if '"' not in text:
        return [cell.strip() for cell in text.split(separator)]
    text = text if separator else " ".join(text.split())
    cells = next(csv.reader([text], delimiter=separator or " ", skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _is_word(cell: str) -> bool:
    return not _NUMBER.fullmatch(cell) and cell.lower() not in _MISSING


def _merit(head: list[Line], separator: str | None) -> tuple[int, int, int]:
    """The right separator lays bare the most numbers, in rows of one length, with least else."""
    rows = [_split(line.text[:2000], separator) for line in head]
    counts = [sum(1 for cell in cells if _NUMBER.fullmatch(cell)) for cells in rows]
    numeric = [cells for cells, count in zip(rows, counts, strict=True) if count]
    words = sum(_is_word(cell) for cells in numeric for cell in cells)
    return sum(counts), -len(set(map(len, numeric))), -words
