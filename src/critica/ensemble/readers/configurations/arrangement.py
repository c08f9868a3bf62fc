"""Which axes of an array count samples, and what lattice the others make."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from critica.contracts import Array, NamedArray
from critica.contracts.reader import Index
from critica.ensemble.readers.options import Shape
from critica.errors import InputError

Sides = tuple[int, ...]
_MAX_COMPONENTS = 4


@dataclass(frozen=True, kw_only=True)
class Clues:
    """``length`` is a stated L. ``count`` is a stated N: a side, the sites, or something else.

    ``controls`` is the shape of the control values where they are an array, and ``is_grid``
    says that no two of them are equal, so that each must label many samples.
    """

    shape: Shape | None = None
    length: int | None = None
    count: int | None = None
    samples_last: bool | None = None
    controls: Sides = ()
    is_grid: bool = False
    column_major: bool = False


class Arrangement(NamedTuple):
    """``axes`` count samples. A sample spans ``rows`` entries of the one axis, if stacked."""

    axes: tuple[int, ...]
    lattice: Sides
    rows: int = 1
    note: str = ""
    in_columns: bool = False


def arrange(array: NamedArray, clues: Clues) -> Arrangement:
    """The one reading that the clues allow. Raises, naming the option, if none or two do."""
    if clues.shape is None and array.lattice is not None:
        clues = replace(clues, shape=array.lattice, length=None)
    readings = list(_readings(array.shape, clues))
    if not readings or (clues.count == array.shape[0] and not clues.samples_last):
        # N may count the samples instead.
        readings += _readings(array.shape, replace(clues, count=None))
    if not readings:
        raise InputError(_misfit(array, clues))
    best = min(rank for rank, _ in readings)
    first, *others = [reading for rank, reading in readings if rank == best]
    unstated = clues.shape is None and clues.length is None and clues.count is None
    if clues.column_major:
        # MATLAB and Julia keep samples along the last axis at least as often as along the first.
        last = [other for _, other in readings if other.in_columns and len(other.lattice) > 1]
        if unstated and array.rank - len(first.axes) == 1:
            others += [other for other in last if array.rank - len(other.axes) == 1]
        elif array.rank > 2 and not first.in_columns:
            first = next((o for o in others if o in last and o.lattice == first.lattice), first)
    for other in others:
        if other.lattice != first.lattice:
            raise InputError(
                f"an array of {_times(array.shape)} reads two ways; use {_option(first, clues)} or"
                f" {_option(other, clues)}"
            )
    if any(
        other.lattice == first.lattice and other.in_columns > first.in_columns
        for _, other in readings
    ):
        return first._replace(note="Read the first axis as samples; --transpose reads the last.")
    if len(first.axes) > 1 and any(other.axes != first.axes for other in others):
        axes = " and ".join(map(str, first.axes))
        return first._replace(note=f"Read the axes {axes} (from 0) as counting samples.")
    if unstated and any(reading.in_columns != first.in_columns for _, reading in readings):
        note = "Took the lattice from the number of sites; --shape and --transpose overrule that."
        return first._replace(note=note) if array.rank == 2 and not clues.controls else first
    return first


def _readings(shape: Sides, clues: Clues) -> Iterator[tuple[int, Arrangement]]:
    """Every reading that fits, with a rank: the lowest is the plainest."""
    axes = tuple(axis for axis, length in enumerate(shape) if length > 1)
    stated = clues.shape is not None or clues.length is not None
    for last in (False, True) if clues.samples_last is None else (clues.samples_last,):
        if last and len(axes) > 2 and (clues.is_grid or clues.column_major):
            yield from _between(shape, axes, clues)
        for leading in range(last and clues.samples_last is None, len(axes)):
            cut = len(axes) - leading if last else leading
            lead, rest = (axes[cut:], axes[:cut]) if last else (axes[:cut], axes[cut:])
            counts, sides = tuple(shape[a] for a in lead), tuple(shape[a] for a in rest)
            if clues.controls and not _labelled(counts, clues.controls):
                continue
            for doubt, lattice in _lattices(sides, clues):
                guessed = last and clues.samples_last is None
                doubt = _doubt(doubt, leading, sides, lattice, guessed, clues)
                yield doubt, Arrangement(lead, lattice, in_columns=last and bool(lead))
    if stated and not clues.samples_last and 1 <= len(axes) <= 2:
        yield from _stacked(shape, axes, clues)


def _between(shape: Sides, axes: Sides, clues: Clues) -> Iterator[tuple[int, Arrangement]]:
    """The lattice between two axes that count: (control, L, L, sample), as from MATLAB's cells."""
    counts, sides = (shape[axes[0]], shape[axes[-1]]), tuple(shape[axis] for axis in axes[1:-1])
    if not clues.controls or _labelled(counts, clues.controls):
        doubt = int(len(set(sides)) > 1 or len(sides) == 1 or not clues.is_grid)
        doubt += 2 * (counts[1] <= _MAX_COMPONENTS and clues.shape is None)
        for more, lattice in _lattices(sides, clues):
            yield doubt + more, Arrangement((axes[0], axes[-1]), lattice, in_columns=True)


def _doubt(
    doubt: int, leading: int, sides: Sides, lattice: Sides, transposed: bool, clues: Clues
) -> int:
    """Add to a lattice's doubt that of the ``leading`` axes which are to count samples."""
    stated = clues.shape is not None or clues.length is not None
    uneven = len(set(sides)) > 1
    if leading == 0 and len(sides) > 1:
        # A whole array is one sample if a shape or a size says so; else it only may be.
        sure = clues.shape is not None or (stated and len(sides) == 2)
        return doubt - sure + 2 * (uneven and clues.shape is None)
    if clues.is_grid and leading == 1 and uneven and clues.shape is None:
        doubt += 2  # Likelier (control, sample, sites) than one oblong sample per control value.
    elif leading > 1 + clues.is_grid:
        doubt += 2 if len(lattice) == 1 else 1
    # Rows are samples by custom; but MATLAB's (L, L, sample) is as usual as (sample, L, L).
    return doubt + (transposed and (len(sides) == 1 or uneven))


def _labelled(counts: Sides, controls: Sides) -> bool:
    return controls == counts or (len(controls) == 1 and controls[0] in counts)


def _lattices(sides: Sides, clues: Clues) -> Iterator[tuple[int, Sides]]:
    """The lattices that these axes may hold, each with how much it takes for granted."""
    sites = math.prod(sides)
    if clues.shape is not None:
        lattice = _solved(clues.shape, sites, clues.length)
        if math.prod(lattice) == sites:
            yield (0 if len(sides) == 1 or sides == lattice else 2), lattice
    elif len(sides) > 1:
        cell = sides[:-1] if len(sides) > 2 and sides[-1] <= _MAX_COMPONENTS else sides
        if clues.length in (None, *sides) and clues.count in (None, sites, *sides):
            yield (0 if len(set(cell)) == 1 else 1), sides
    elif side := clues.length:
        yield from ((int(d != 2), (side,) * d) for d in range(1, 5) if side**d == sites)
    elif (side := clues.count) and side != sites:
        yield from ((0, (side,) * d) for d in (2, 3) if side**d == sites)
    else:
        regular = [(side,) * d for d in (2, 3) if (side := round(sites ** (1 / d))) ** d == sites]
        # N sites may be a chain whatever N is; a cube is less usual than a square.
        for lattice in [*regular, (sites,)] if clues.count or not regular else regular:
            yield (0 if clues.count or len(regular[:1] and regular[0]) == 2 else 1), lattice


def _solved(shape: Shape, sites: int, length: int | None) -> Sides:
    free = shape.count(None)
    if free and length is None:
        length = round((sites / math.prod(side or 1 for side in shape)) ** (1 / free))
    return tuple(side or length or 1 for side in shape)


def _stacked(shape: Sides, axes: Sides, clues: Clues) -> Iterator[tuple[int, Arrangement]]:
    """Samples one after another along the first axis: grids in a text file, or a flat stream."""
    width = shape[axes[1]] if len(axes) == 2 else 1
    note = ""
    if clues.shape is not None:
        length = clues.length or (width if width > 1 else None)
        if None in clues.shape and length is None:
            return
        lattice = _solved(clues.shape, 0, length)
    elif width == 1 and clues.length:
        lattice = (clues.length, clues.length)
        note = "Cut a flat array into square lattices; --shape overrules that."
    else:
        return
    rows, spare = divmod(math.prod(lattice), width)
    total = shape[axes[0]]
    fits = rows > 1 and not spare and total % rows == 0 and width in (1, lattice[-1])
    if fits and clues.controls in ((), (total,), (total // rows,)):
        yield int(clues.shape is None), Arrangement(axes[:1], lattice, rows, note)


def unpacked(array: NamedArray, clues: Clues) -> NamedArray:
    """The bits of the last axis, first bit highest, as `numpy.packbits` stores them."""
    *outer, length = array.shape
    sizes = [clues.length**d for d in (2, 3, 1)] if clues.length else []
    if clues.shape is not None:
        lattice = _solved(clues.shape, 8 * length, clues.length)
        sizes = [math.prod(lattice), lattice[-1]]
    if array.rank == 1 and sizes:
        bits = 8 * length // sizes[0] * sizes[0]
        sizes = [bits]
    # The last byte may be padded.
    bits = next((size for size in sizes if 0 <= 8 * length - size < 8), 8 * length)

    def read(index: Index) -> Array:
        start, stop, _ = index[-1].indices(bits)
        packed = array.read((*index[:-1], slice(start // 8, -(-stop // 8))))
        if packed.dtype.itemsize > 1 and not np.array_equal(packed, np.clip(packed // 1, 0, 255)):
            raise InputError("--packed-bits takes bytes, 0 to 255, and it holds other numbers")
        return np.unpackbits(packed.astype(np.uint8), axis=-1)[..., start % 8 :][
            ..., : stop - start
        ]

    return replace(
        array, shape=(*outer, bits), dtype=np.dtype(np.uint8), read=read, fill=None, written=None
    )


def _misfit(array: NamedArray, clues: Clues) -> str:
    subject = f"an array of {_times(array.shape)}"
    if clues.controls and list(_readings(array.shape, replace(clues, controls=()))):
        return (
            f"{subject} does not go with {_times(clues.controls)} control values; give one a sample"
        )
    if clues.shape is not None:
        wanted = "--shape " + ",".join(str(side or "L") for side in clues.shape)
    else:
        wanted = f"size {clues.length}" if clues.length else "any lattice"
    bits = ", or --packed-bits" if array.dtype == np.uint8 else ""
    spare = array.shape[-1] - (clues.length or 0) ** 2
    skip = spare if clues.length and 0 < spare < clues.length**2 else "N"
    return (
        f"{subject} does not hold whole samples of {wanted}; give their --shape (such as L,L,2),"
        f" the --control-column among them{bits}; for other columns, --skip-columns {skip} if they"
        " come first, or --columns ignore=-1 for the last"
    )


def _option(reading: Arrangement, clues: Clues) -> str:
    """With L for a stated size, so that it serves the other sizes too."""
    sides = ["L" if side == clues.length else str(side) for side in reading.lattice]
    transposed = " --transpose" if reading.in_columns else ""
    return f"--shape {','.join(sides)}{transposed}"


def _times(shape: Sides) -> str:
    return " × ".join(map(str, shape)) or "one number"
