"""What a user may say to settle how files are read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from critica.errors import InputError

VALUES = ("states", "real", "angles")
Shape = tuple[int | None, ...]
"""The shape of a sample; None stands for the size L."""


@dataclass(frozen=True, kw_only=True)
class Options:
    shape: Shape | None = None
    key: str | None = None
    control_column: str | int | None = None
    transpose: bool | None = None
    packed_bits: bool = False
    values: str | None = None
    scratch: Path | None = None

    def __post_init__(self) -> None:
        if self.values not in (None, *VALUES):
            raise InputError(f"--values is one of {', '.join(VALUES)}, not {self.values!r}")


def parse_shape(shape: str | int | Sequence[int | str] | None) -> Shape | None:
    """From ``40,40``, ``40x40``, ``L,L,2`` or a sequence."""
    if shape is None:
        return None
    parts = re.split("[,x×]", str(shape)) if isinstance(shape, str | int) else shape
    sides = [str(part).strip() for part in parts]
    if not sides or not all(re.fullmatch(r"L|[1-9]\d*", side) for side in sides):
        raise InputError(f"--shape takes lengths above zero, as in 40,40 or L,L,2, not {shape!r}")
    return tuple(None if side == "L" else int(side) for side in sides)
