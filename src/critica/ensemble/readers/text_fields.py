"""Configurations in text: the table of sites, and the named columns beside it."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from critica.contracts import Array
from critica.ensemble.readers import names
from critica.ensemble.readers.fields import BLOCK_BYTES, Field, field_of, mapped_field, spilled
from critica.ensemble.readers.options import Options
from critica.ensemble.readers.paths import natural
from critica.ensemble.readers.text import Line, TextTable
from critica.errors import InputError

_SAMPLE_WORDS = r"(measurement|sample|shot|snapshot|config(uration)?|conf|sweep|step|run)"


def text_fields(path: Path, closing: ExitStack, options: Options) -> list[Field]:
    """The file is parsed once, into a scratch file that can be read by rows or by columns."""
    table = TextTable(path)
    first = list(islice(table.lines(), 20))
    digits = all(re.fullmatch(r"\d{8,}", line.text.strip()) for line in first)
    width = len(first[0].text.strip()) if digits else table.width
    numbers, starts = array("q"), array("q")
    comments: dict[str, dict[int, float]] = {}

    def blocks() -> Iterator[bytes]:
        lines = table.lines()
        while batch := list(islice(lines, max(1, BLOCK_BYTES // (8 * width + 400)))):
            for line in batch:
                above = line.comments if numbers else table.preamble
                if line.after_blank or above:
                    starts.append(len(numbers))
                for name, value in names.labels_in(" ".join(above)).items() if above else ():
                    comments.setdefault(name, {})[len(numbers)] = value
                numbers.append(line.number)
            yield (_digits(path, batch, width) if digits else table.numbers(batch)).tobytes()

    file = closing.enter_context(spilled(blocks(), options.scratch))
    shape = (len(numbers), width)
    whole = mapped_field((), lambda: np.memmap(file, float, "r", 0, shape), lines=np.array(numbers))
    header = next((cells for cells, _ in table.headers if _names_sites(cells)), None)
    header = header or next((cells for cells, comment in table.headers if not comment), None)
    if header is None and np.array_equal(whole.read((slice(1), slice(None)))[0], range(width)):
        # pandas numbers the columns that have no names. No state goes as high as 255.
        second = whole.read((slice(1, 50), slice(None)))
        if second.size and width > 3 and second.max() < width - 2:
            whole = whole.taking(np.arange(1, shape[0]), axis=0)
    heights = set(np.diff([0, *starts, shape[0]])) - {0}
    if heights == {width} and shape[0] > width:
        whole = replace(whole, lattice=(width, width))
    keep = np.array([column for column in range(width) if column not in table.words])
    if header is None and len(keep) < width:
        whole = whole.taking(keep, axis=1)
    fields = table_fields(whole, header, options.control_column) if header else [whole]
    return fields + [_labels(name, marks, shape[0]) for name, marks in comments.items()]


def table_fields(table: Field, header: list[str], control: str | int | None = None) -> list[Field]:
    """Numbered columns are the sites, or the samples; each other column is a field of its own."""
    families = [names.family(name) for name in header]
    common = Counter(families).most_common(1)[0][0] if _names_sites(header) else None
    in_columns = bool(re.fullmatch(_SAMPLE_WORDS, names.plain(common or "")))
    asked = () if in_columns or not isinstance(control, int) else (control, control + len(header))
    fields, sites = [], []
    for column, name in enumerate(header):
        if families[column] == common and column not in asked and name != control:
            sites.append(column)
        else:
            values = table.taking(np.array([column]), axis=1)
            key = (*table.key, name or "index")
            fields.append(replace(values, key=key, lattice=None, is_control=column in asked))
    if sites:
        order = np.array(sorted(sites, key=lambda column: natural(header[column])))
        stated = in_columns if names.plain(common or "") else None
        fields.append(replace(table.taking(order, axis=1), samples_last=stated))
    return fields


def _names_sites(header: list[str]) -> bool:
    family, count = Counter(map(names.family, header)).most_common(1)[0]
    return "#" in family and count > 1 and 2 * count >= len(header)


def _digits(path: Path, lines: list[Line], width: int) -> Array:
    """Rows such as 0110100, a digit to a site."""
    for line in lines:
        if not re.fullmatch(rf"[0-9]{{{width}}}", line.text.strip()):
            raise InputError(f"{path}, line {line.number}: not {width} digits, as the first row is")
    text = "".join(line.text.strip() for line in lines)
    return (np.frombuffer(text.encode(), np.uint8) - ord("0")).astype(float)


def _labels(name: str, marks: dict[int, float], rows: int) -> Field:
    """A comment such as ``# T = 2.3`` labels the rows down to the next one."""
    values = np.array(list(marks.values()))
    if list(marks) == [0]:
        return field_of((name,), values)
    latest = np.searchsorted(list(marks), np.arange(rows), side="right") - 1
    return field_of((name,), np.where(latest < 0, np.nan, values[latest]))
