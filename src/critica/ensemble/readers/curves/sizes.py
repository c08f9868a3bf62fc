"""Which column is the size."""

import re

import numpy as np
import pandas as pd

from critica.contracts import Floats
from critica.ensemble.readers import names
from critica.ensemble.readers.curves.frames import Frame
from critica.ensemble.readers.curves.patterns import count, is_whole
from critica.ensemble.readers.options import listed
from critica.errors import InputError

_LATTICE = re.compile(r"(?:l\s*=?\s*)?[(\[]?\d+(?:\s*[x×*,]\s*\d+)*[)\]]?", re.I)


def sizes_in(frame: Frame, name: str) -> Floats:
    """A lattice such as 16x16 has the size of its first side, or of the first that varies."""
    if not frame.is_text(name):
        return frame.numbers(name)
    codes, lattices = pd.factorize(frame.data[name], use_na_sentinel=False)
    found = [_LATTICE.fullmatch(str(text).strip()) for text in lattices]
    sides = pd.DataFrame([re.findall(r"\d+", match[0]) if match else [None] for match in found])
    return np.asarray(sides[(sides.nunique() > 1).idxmax()].astype(float).iloc[codes])


def size_column(frame: Frame, free: list[str]) -> str:
    values = {n: sizes_in(frame, n) for n in free if n in frame.own or names.size_named(n)}
    named = [name for name in free if names.size_named(name)]
    whole = [name for name in frame.own if name in free and is_whole(values[name])]
    if not frame.has_header:
        if size := _by_position(frame, values, named, [n for n in whole if n in frame.own[:2]]):
            return size
        raise _no_size(frame, values, whole, "no header, and no sizes in its first two columns")

    def rank(name: str) -> tuple[bool, bool, str]:
        return not is_whole(values[name]), count(values[name]) < 2, names.size_named(name) or "d"

    named += [name for name in whole if names.is_distance(name) or frame.is_text(name)]
    if named:
        return min(named, key=rank)
    raise _no_size(frame, values, whole, f"no size among the columns {listed(frame.own)}")


def _no_size(frame: Frame, values: dict[str, Floats], whole: list[str], cause: str) -> InputError:
    likely = [name for name in whole if 1 < count(values[name]) <= len(frame.data) / 2]
    advice = [f"name it, as in {frame.option(size=name)}" for name in likely[:1]]
    advice += ["add a header such as 'L T value error'"] * (not frame.has_header)
    return InputError(f"{frame.source}: {cause}; {', or '.join([*advice, frame.by_pattern])}")


def _by_position(
    frame: Frame, values: dict[str, Floats], labels: list[str], whole: list[str]
) -> str | None:
    """A size in the names; or else the first column, unless the second is more like sizes."""
    first = frame.own[0]
    if labels:
        label = min(labels)
        same = [name for name in whole if np.array_equal(values[name], values[label])]
        holds_several = first in whole and 1 < count(values[first]) <= len(frame.data) / 2
        if same or count(values[label]) > 1 or not holds_several:
            return (same or [label])[0]
    if not whole:
        return None
    left, right = values[whole[0]], values[whole[-1]]
    if count(left) <= count(right) or (count(left) == len(left) and len(frame.own) < 4):
        return whole[0]
    # Sizes are fewer than control values, and lie further apart.
    if np.nanmax(right) / np.nanmin(right) > np.nanmax(left) / np.nanmin(left):
        return whole[-1]
    raise frame.choice("which column is the size?", "size", whole)
