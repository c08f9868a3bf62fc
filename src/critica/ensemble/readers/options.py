"""What a user may say to settle how files are read."""

import math
import re
import shlex
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from critica.contracts import Array
from critica.ensemble.readers import names
from critica.ensemble.readers.cells import number_in
from critica.errors import InputError

Shape = tuple[int | None, ...]
"""The shape of a sample; None stands for the size L."""
FILE_WORDS = ("file", "file!")
"""What ``--where file=A`` and ``--where file!=A`` assign to."""
Assignments: TypeAlias = str | Sequence[str] | Mapping[Any, Any] | None


@dataclass(frozen=True, kw_only=True)
class Options:
    """``columns`` has the columns that play each part, and ``where`` the values to keep."""

    columns: dict[str, list[str]] = field(default_factory=dict)
    where: dict[str, list[str]] = field(default_factory=dict)
    skip_columns: int = 0
    shape: Shape | None = None
    key: str | None = None
    transpose: bool | None = None
    packed_bits: bool = False
    scratch: Path | None = None

    def part_of(self, *words: str) -> str | None:
        """What ``--columns`` says of the thing that goes by these names."""
        meant = {names.control_named(word) or word for word in words}
        for part, own in self.columns.items():
            if meant & {names.control_named(word) or word for word in own}:
                return part
        return None

    def positions(self) -> list[str]:
        return [w for own in self.columns.values() for w in own if re.fullmatch(r"-?\d+", w)]


def parse_shape(shape: str | int | Sequence[int | str] | None) -> Shape | None:
    """From ``40,40``, ``40x40``, ``L,L,2`` or a sequence."""
    if shape is None:
        return None
    parts = re.split("[,x×]", str(shape)) if isinstance(shape, str | int) else shape
    sides = [str(part).strip() for part in parts]
    if not sides or not all(re.fullmatch(r"L|[1-9]\d*", side) for side in sides):
        raise InputError(f"--shape takes lengths above zero, as in 40,40 or L,L,2, not {shape!r}")
    return tuple(None if side == "L" else int(side) for side in sides)


def parse_assignments(flag: str, given: Assignments) -> dict[str, list[str]]:
    """From a dict, or from ``NAME=VALUE`` words. In ``--columns``, commas also part the words."""
    found: dict[str, list[str]] = {}
    if isinstance(given, Mapping):
        for name, value in given.items():
            is_many = isinstance(value, Collection) and not isinstance(value, str)
            found[str(name)] = list(map(str, value if is_many else [value]))
        return found
    for text in [given] if isinstance(given, str) else given or ():
        for word in re.split(r",(?=\s*\w+=)", text) if flag == "--columns" else [text]:
            name, equals, value = (part.strip() for part in word.partition("="))
            if not (name and equals):
                raise InputError(f"{flag} takes NAME=VALUE, not {word!r}")
            found.setdefault(name, []).append(value)
    return found


def option(flag: str, **assigned: Any) -> str:
    """An option as a shell takes it."""
    words = ",".join(f"{name}={spelled(value)}" for name, value in assigned.items())
    return f"{flag} {shlex.quote(words)}"


def spelled(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float | np.floating) else str(value)


def listed(items: Any, most: int = 8) -> str:
    words = list(map(spelled, items))
    return ", ".join(words if len(words) <= most else [*words[: most - 2], "…", words[-1]])


def column_called(word: str, columns: Sequence[str], width: int) -> int | None:
    """The column of this name; or at this position, among the first ``width``."""
    if word in columns:
        return list(columns).index(word)
    if re.fullmatch(r"-?\d+", word):
        return int(word) % width if -width <= int(word) < width else None
    for meaning in (names.plain, names.quantity, names.control_named, names.size_named):
        alike = [i for i, name in enumerate(columns) if meaning(name) == meaning(word)]
        if alike and meaning(word):
            return alike[0]
    return None


def normal(text: Any) -> str:
    """Text without its letter case, spacing and manner of typing."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().split())


def matching(values: Array, wanted: list[str]) -> Array:
    """Which values are among those that ``--where`` names."""
    if values.dtype.kind not in "biuf":
        codes, words = pd.factorize(values.ravel(), use_na_sentinel=False)
        return np.asarray(np.isin([*map(normal, words)], [*map(normal, wanted)])[codes])
    numbers = [math.inf if (n := number_in(word)) is None else n.real for word in wanted]
    return np.asarray(np.isclose(values[..., None], numbers, 1e-7, 0, equal_nan=True).any(axis=-1))
