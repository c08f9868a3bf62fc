"""Where the numbers of a sheet start, and what the lines above them call its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from critica.contracts import Row
from critica.ensemble.readers import names
from critica.ensemble.readers.cells import is_number, number_in

# A header may be typed in another manner than its rows, and a unit belongs to the name before it.
_SEPARATORS = (r"\s*[,;|]\s*", r"\s*\t\s*|\s{2,}", r"\s+(?![\[(])")
_PROSE = {"=", "vs", "vs.", "versus", "for", "of", "the", "and", "at", "with", "from"}
_NUMBERED = re.compile(r"\W*(?:col(?:umn)?\W*(\d+)\W|(\d+)\s*[:)])[\s:=-]*(.*)", re.I)
_GLANCE = 500  # cells of a row


@dataclass(frozen=True)
class Head:
    """``start`` is the first row of data, and ``used`` are the columns that hold anything.

    ``doubt`` says why a line that looks like a header could not serve as one.
    """

    start: int
    width: int
    used: list[int]
    header: list[str] | None
    doubt: str = ""


def read_head(rows: list[Row]) -> Head | None:
    """From the first rows of a sheet. None if they hold no numbers."""
    numeric = [row.cells for row in rows if any(map(is_number, row.cells[:_GLANCE]))]
    if not numeric:
        return None
    width = Counter(map(len, reversed(numeric))).most_common(1)[0][0]
    body = [cells for cells in numeric if len(cells) == width]
    words = {
        column
        for column in {*range(min(width, _GLANCE))}
        if 2 * sum(number_in(cells[column]) is None for cells in body) > len(body)
    }
    start = next((i for i, row in enumerate(rows) if _is_data(row.cells, words)), None)
    if start is None:
        return None
    # Below a header, a row that starts with a number is data however damaged it is.
    named = [i for i in range(start) if sum(map(names.is_known, rows[i].cells[:_GLANCE])) > 1]
    below = range(named[-1] + 1, start) if named else ()
    start = next((i for i in below if any(map(is_number, rows[i].cells[:1]))), start)
    body = [row.cells for row in rows[start:] if len(row.cells) == width]
    start += _numbers_the_columns(rows[start].cells, body[1:])
    used = [column for column in range(width) if any(cells[column].strip() for cells in body)]
    header = _listed_names(rows[:start], width) or _header(rows[:start], width, used)
    if header:
        return Head(start, width, sorted({*used, *(i for i in range(width) if header[i])}), header)
    above = [row for row in rows[:start] if row.cells or row.text][-1:]
    for cells in (_spellings(row)[0] for row in above if "=" not in row.text):
        if sum(map(names.is_known, cells)) > 1:
            doubt = f"the header has {len(cells)} names for {len(used)} columns"
            return Head(start, width, used, None, doubt)
    return Head(start, width, used, None)


def _is_data(cells: Sequence[str], words: set[int]) -> bool:
    """A damaged first row is still data, so that it is reported and not taken for a title."""
    cells = [cell.strip() for column, cell in enumerate(cells[:_GLANCE]) if column not in words]
    numbers = [cell for cell in cells if is_number(cell)]
    text = [cell for cell in cells if number_in(cell) is None]
    if any(map(names.is_known, text)) or any(cell[-1] in ":=" for cell in text):
        return False
    if (text or not any(cells[:1])) and all(map(str.isdigit, numbers)):
        # Rising whole numbers beside a name are a header: sizes, or column numbers.
        whole = list(map(int, numbers))
        if whole == sorted(set(whole)):
            return False
    return len(numbers) >= max(len(text), 1)


def _numbers_the_columns(cells: Sequence[str], below: list[Sequence[str]]) -> bool:
    """pandas heads nameless columns 0, 1, 2, …, which may also be a sample of that many states."""
    counted = len(cells) > 2 and all(cell.strip() == str(i) for i, cell in enumerate(cells))
    met = {cell.strip() for row in below for cell in row} if counted else set()
    return bool(met) and not {str(len(cells) - 2), str(len(cells) - 1)} <= met


def _spellings(row: Row) -> list[list[str]]:
    """The ways to cut a line into names, the plainest first."""
    text = re.sub(r"^[#%!/@\s]*(?:columns?\s*:\s*)?", "", row.text.strip(' ,;"'), flags=re.I)
    cuts = [re.split(separator, text) for separator in _SEPARATORS]
    cuts = [list(row.cells)] * bool(row.cells) + [cut for cut in cuts if len(cut) > 1] or [[text]]
    # gnuplot's users number their columns, as in 1:T.
    return [[re.sub(r"^\d+[:)]\s*", "", cell.strip(" \t\"'\xa0")) for cell in cut] for cut in cuts]


def _names(row: Row, width: int, used: list[int]) -> list[str] | None:
    for cells in _spellings(row):
        if len(cells) >= width and not any(cells[width:]):
            return cells[:width]
        if len(cells) == len(used):
            placed = dict(zip(used, cells, strict=True))
            return [placed.get(column, "") for column in range(width)]
        if row.cells and len(cells) == width - 1 and row.text.startswith('"'):
            return ["", *cells]  # R gives the column of row names no name.
    return None


def _listed_names(rows: list[Row], width: int) -> list[str] | None:
    """From a comment for each column, as in ``# Column 2: T``."""
    found = [match for row in rows if not row.cells and (match := _NUMBERED.match(row.text))]
    numbers = [int(match[1] or match[2]) for match in found]
    is_whole = width > 1 and numbers in ([*range(width)], [*range(1, width + 1)])
    return [match[3].strip() for match in found] if is_whole else None


def _under_captions(header: list[str], row: Row) -> list[str]:
    """A size above the first of several columns, as in a merged cell, belongs to them all."""
    sizes = [cell if "L" in names.labels_in(cell) else "" for cell in row.cells[: len(header)]]
    if sum(map(bool, sizes)) < 2:
        return header
    sizes += [""] * (len(header) - len(sizes))
    for column in range(1, len(header)):
        sizes[column] = sizes[column] or sizes[column - 1]
    repeated = {name for name, count in Counter(header).items() if name and count > 1}
    spread = [(size, name) for size, name in zip(sizes, header, strict=False) if name in repeated]
    if len({*spread}) < len(spread) or not all(size for size, _ in spread):
        return header
    return [f"{s} {n}" if n in repeated else n for s, n in zip(sizes, header, strict=False)]


def _states_effort(cells: list[str]) -> bool:
    """As ``sweeps 1000 seed 5`` does."""
    return all(map(names.is_bookkeeping, cells[::2])) and all(map(is_number, cells[1::2]))


def _header(rows: list[Row], width: int, used: list[int]) -> list[str] | None:
    """The line with the most known names. Its neighbours fill the gaps of a tiered header."""
    tiers = []
    for row in rows:
        cells = _names(row, width, used) or []
        is_label = bool(_PROSE & {*cells}) or (
            any(map(is_number, cells)) and (names.is_caption(row.text) or _states_effort(cells))
        )
        if sum(map(bool, cells)) >= min(2, width) and not is_label:
            known = len({*filter(names.is_known, cells[:_GLANCE])}) + names.number_sites(cells)
            known = known or names.head_a_series(cells[:_GLANCE])
            if known or (row.cells and (row is rows[-1] or not names.labels_in(row.text))):
                tiers.append((known, cells))
    if not tiers:
        return None
    best = max(reversed(tiers), key=lambda tier: (tier[0], len(set(tier[1]))))[1]
    header = best
    for _, cells in reversed(tiers):
        counts = Counter(header)
        header = [
            name if cells is best or (name and counts[name] == 1) else f"{other} {name}".strip()
            for name, other in zip(header, cells, strict=True)
        ]
    # Below a tiered header, pandas gives the name of the rows a line of its own.
    if len(tiers) > 1 and rows[-1].cells and not any(rows[-1].cells[1:]):
        header[0] = rows[-1].cells[0]
    return reduce(_under_captions, rows, header)
