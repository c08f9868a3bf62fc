"""From a table with a column for each size to one with a row for each size."""

import re
from dataclasses import replace

import pandas as pd

from critica.ensemble.readers import names
from critica.ensemble.readers.curves.frames import Frame

_STATED = r"(?<![a-z])(?:l|n|d|size)\s*[=_ ]?\s*(\d+)(?:\.0)?(?![\d.])|(?<![\d.])(\d+)\s*[x×]\s*\d+"
_SIZE = re.compile(rf"{_STATED}|(?:^|[_ (=])(\d+)(?:\.0)?(?![\d.])", re.I)


def lengthened(frame: Frame) -> Frame | None:
    """None unless the header names sizes, as ``T, L=8, L=16`` and ``T, U_8, U_16`` do."""
    extra = [name for name in frame.names if name.removesuffix(" error") in frame.own]
    parts = {name: _parted(name) for name in dict.fromkeys([*frame.own, *extra])}
    sized = {name: part for name, part in parts.items() if part[1]}
    sizes = sorted({size for _, size in sized.values()})
    # Where the size is known, m_2 and m_4 are moments.
    is_stated = any(re.search(_STATED, name, re.I) or name.isdigit() for name in sized)
    if not frame.has_header or len(sizes) < 1 + (not is_stated):
        return None
    if {"L", "N"} & {*frame.data} and not (is_stated and len(sizes) > 1):
        return None
    tables, labels = [], [name for name in frame.data if name not in {*parts, "L", "N"}]
    for size in sizes:
        columns = _columns_of(size, parts)
        table = frame.data[[*columns.values(), *labels]].set_axis([*columns, *labels], axis=1)
        tables.append(table.assign(L=float(size)))
    data = pd.concat(tables)
    own = [name for name in data if name not in (*labels, "L")]
    return replace(frame, data=data, own=own, is_wide=True)


def _parted(name: str) -> tuple[str, int]:
    """The name of the quantity, and the size or 0."""
    name = re.sub(r" \[\d+\]$", "", name)
    if not (match := _SIZE.search(name)):
        return name, 0
    rest = " ".join(filter(None, (s.strip(" _-=(),") for s in _SIZE.split(name, 1)[::4])))
    return rest or "value", int(match[1] or match[2] or match[3])


def _columns_of(size: int, parts: dict[str, tuple[str, int]]) -> dict[str, str]:
    """Its own columns, an error that follows one of them, and the nearest shared ones."""
    columns: dict[str, str] = {}
    current, begun = 0, False
    for name, (quantity, own_size) in parts.items():
        current = own_size or current
        begun |= own_size == size
        if own_size or (current and (names.ERROR.search(name) or names.SPREAD.search(name))):
            if current == size:
                columns[quantity + " [2]" * (quantity in columns and not own_size)] = name
        elif not (begun and quantity in columns):
            columns[quantity] = name
    return columns
