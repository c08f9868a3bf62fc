"""From a table with columns for each size, or each control value, to one with a row a point."""

import re
from dataclasses import replace

import pandas as pd

from critica.ensemble.readers import names
from critica.ensemble.readers.curves.frames import Frame

_STATED = r"(?<![a-z])(?:l|n|d|size)\s*[=_ ]?\s*(\d+)(?:\.0)?(?![\d.])|(?<![\d.])(\d+)\s*[x×]\s*\d+"
_NUMBERING = re.compile(r" \[\d+\]$")  # of a name that occurs again
_SIZE = re.compile(rf"{_STATED}|(?:^|[_ (=])(\d+)(?:\.0)?(?![\d.])", re.I)


def lengthened(frame: Frame) -> Frame:
    """A long table stays as it is."""
    if not frame.has_header:
        return frame
    has_size = any(map(names.size_named, frame.own))
    return (_side_by_side(frame) or _by_control(frame) if has_size else _by_size(frame)) or frame


def _stacked(frame: Frame, groups: list[tuple[dict[str, str], dict[str, float]]]) -> Frame:
    """Each group has the old column for each new one, and the labels of its rows."""
    old = {name for columns, _ in groups for name in columns.values()}
    shared = {name: name for name in frame.data if name not in {*old, *frame.own, *groups[0][1]}}
    data = pd.concat(
        frame.data[[*own.values()]].set_axis([*own], axis=1).assign(**labels)
        for columns, labels in groups
        for own in [columns | shared]
    )
    own = list(dict.fromkeys(name for columns, _ in groups for name in columns))
    return replace(frame, data=data, own=own, is_wide=True)


def _side_by_side(frame: Frame) -> Frame | None:
    """As in ``L, T, U, L, T, U``."""
    header = [_NUMBERING.sub("", name) for name in frame.own]
    period = len({*header})
    if period == len(header) or header != header[:period] * (len(header) // period):
        return None
    starts = range(0, len(header), period)
    groups = [dict(zip(header, frame.own[i : i + period], strict=False)) for i in starts]
    return _stacked(frame, [(columns, {}) for columns in groups])


def _by_control(frame: Frame) -> Frame | None:
    """As in ``L, 2.1, 2.2`` or ``L, T=2.1, T=2.2``."""
    found = [re.fullmatch(rf"(?:(\w+)\s*=\s*)?({names.NUMBER})", name) for name in frame.own[1:]]
    matches = [match for match in found if match]
    if not 2 < len(matches) == len(found):
        return None
    size, control = frame.own[0], names.control_named(matches[0][1] or "") or "control"
    return _stacked(
        frame, [({size: size, "value": m[0]}, {control: names.to_number(m[2])}) for m in matches]
    )


def _by_size(frame: Frame) -> Frame | None:
    """None unless the header names sizes, as ``T, L=8, L=16`` and ``T, U_8, U_16`` do."""
    extra = [name for name in frame.names if name.removesuffix(" error") in frame.own]
    parts = {name: _parted(name) for name in dict.fromkeys([*frame.own, *extra])}
    sized = {name: part for name, part in parts.items() if part[1]}
    sizes = sorted({size for _, size in sized.values()})
    # Where the size is known, m_2 and m_4 are moments.
    is_stated = any(re.search(_STATED, name, re.I) or name.isdigit() for name in sized)
    if len(sizes) < 1 + (not is_stated):
        return None
    if {"L", "N"} & {*frame.data} and not (is_stated and len(sizes) > 1):
        return None
    return _stacked(frame, [(_columns_of(size, parts), {"L": float(size)}) for size in sizes])


def _parted(name: str) -> tuple[str, int]:
    """The name of the quantity, and the size or 0."""
    name = _NUMBERING.sub("", name)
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
