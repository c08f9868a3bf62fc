"""Streams an array as blocks of samples, each with its labels and its place in the file."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from critica.contracts import Array, Floats
from critica.ensemble.readers.arrangement import Arrangement, Clues, arrange, unpacked
from critica.ensemble.readers.fields import BLOCK_BYTES, Field
from critica.ensemble.readers.labelling import Labelled
from critica.ensemble.readers.options import Options
from critica.errors import InputError

_SAMPLE_DIMENSIONS = ("draw", "draws", "sample", "samples", "step", "sweep", "time", "snapshot")


@dataclass(frozen=True)
class Block:
    """Consecutive samples of one run. ``labels`` has a value for each of them."""

    samples: Array
    labels: dict[str, Floats]
    run: tuple[int, ...]
    start: int


class Samples:
    """The samples of one array, whichever way they lie in it."""

    def __init__(self, found: Labelled, options: Options) -> None:
        field = found.array
        labels = found.controls | ({"chain": found.chain} if found.chain else {})
        self._labels = {name: _exact(label.whole()) for name, label in labels.items()}
        vector = next((n for n in found.controls if labels[n].rank), None)
        controls = np.squeeze(self._labels[vector]) if vector else np.empty(())
        clues = Clues(
            shape=options.shape,
            length=found.sizes.get("L"),
            count=found.sizes.get("N"),
            samples_last=options.transpose or field.samples_last,
            controls=controls.shape,
            is_grid=bool(vector) and len(np.unique(controls)) == controls.size,
        )
        if field.lattice and field.lines is None:
            field = _unmagnified(field, clues)
        self._field = unpacked(field, clues) if options.packed_bits else field
        self.arrangement = _by_dimensions(self._field, labels, clues) or arrange(self._field, clues)
        self.size = _size(self.arrangement.lattice, clues)
        self.size_is_stated = self.size in found.sizes.values()
        axes = self.arrangement.axes
        self._counts = tuple(self._field.shape[axis] for axis in axes)
        for name, label in labels.items():
            self._labels[name] = self._spread(name, label)
        # Consecutive samples lie along the last axis on which the control does not change.
        steady = [
            position
            for position in range(len(axes))
            if not vector or self._labels[vector].strides[position] == 0
        ]
        names = [field.dimensions[axes[position]] for position in steady if field.dimensions]
        named = [p for p, name in zip(steady, names, strict=False) if name in _SAMPLE_DIMENSIONS]
        self._inner = (named or steady or [len(axes) - 1])[-1]

    @property
    def count(self) -> int:
        return math.prod(self._counts) // self.arrangement.rows

    def blocks(self) -> Iterator[Block]:
        field, (axes, lattice, rows, _) = self._field, self.arrangement
        if not axes:
            labels = {name: values.reshape(1) for name, values in self._labels.items()}
            yield Block(field.whole().reshape(1, *lattice), labels, (), 0)
            return
        inner, length = self._inner, self._counts[self._inner] // rows
        step = max(1, BLOCK_BYTES // (math.prod(lattice) * field.dtype.itemsize))
        for run in np.ndindex(*self._counts[:inner], 1, *self._counts[inner + 1 :]):
            for start in range(0, length, step):
                stop = min(start + step, length)
                where = [slice(position, position + 1) for position in run]
                where[inner] = slice(start, stop)
                labels = {name: v[tuple(where)].ravel() for name, v in self._labels.items()}
                where[inner] = slice(start * rows, stop * rows)
                chosen = dict(zip(axes, where, strict=True))
                index = tuple(chosen.get(axis, slice(None)) for axis in range(len(field.shape)))
                samples = np.moveaxis(field.read(index), axes[inner], 0).reshape(-1, *lattice)
                yield Block(samples, labels, run, start)

    def place(self, block: Block, position: int) -> str:
        """Where in the file the value at this flat position of the block stands."""
        sample, site = divmod(position, math.prod(self.arrangement.lattice))
        sample += block.start
        if (lines := self._field.lines) is None:
            run = f"run {block.run}, " if len(block.run) > 1 else ""
            return f"{run}sample {sample}, site {site} (from 0)"
        if self.arrangement.in_columns:
            return f"line {lines[site]}, sample {sample + 1}"
        row, column = divmod(site, self._field.shape[1])
        return f"line {lines[sample * self.arrangement.rows + row]}, site {column + 1}"

    def _spread(self, name: str, label: Field) -> Floats:
        """A label's value for every sample, over the axes that count samples."""
        values, counts, rows = np.squeeze(self._labels[name]), self._counts, self.arrangement.rows
        if not np.isfinite(values).all():
            if not values.ndim:
                raise InputError(
                    f"its {name} is missing or reads two ways; give a pattern in which {{control}}"
                    " marks the value, such as 'T{control}.npy' or 'T{control}_*.npy'"
                )
            row = int(np.argmin(np.isfinite(values)))
            place = f"entry {row} (from 0)" if label.lines is None else f"line {label.lines[row]}"
            raise InputError(f"{place}: the {name} is missing")
        if rows > 1:
            values = values[::rows] if values.shape == counts else values
            counts = (counts[0] // rows,)
        if values.ndim == 1 and len(values) in counts:
            dimensions = [
                self._field.dimensions[a] for a in self.arrangement.axes if self._field.dimensions
            ]
            named = [dimensions.index(one) for one in label.dimensions if one in dimensions]
            axis = named[0] if named else counts.index(len(values))
            values = values.reshape([-1 if a == axis else 1 for a in range(len(counts))])
        elif values.ndim and values.shape != counts:
            raise InputError(
                f"it has {values.size} values of {name} for {self.count} samples; choose the"
                " control with --control-column"
            )
        return np.broadcast_to(values, counts)


def _exact(values: Array) -> Floats:
    """The numbers as they were typed: a float32 2.1 is 2.1, and so is a computed 2.1000…01."""
    distinct, inverse = np.unique(values, return_inverse=True)
    typed = np.array([float(f"{float(str(value + 0)):.14g}") for value in distinct])
    return np.asarray(typed[inverse]).reshape(np.shape(values))


def _by_dimensions(field: Field, labels: dict[str, Field], clues: Clues) -> Arrangement | None:
    """Named dimensions say outright which axes count samples."""
    counting = {*_SAMPLE_DIMENSIONS, "chain"}
    if not counting & set(field.dimensions):
        return None
    counting.update(name for label in labels.values() for name in label.dimensions)
    axes = [axis for axis, name in enumerate(field.dimensions) if name in counting]
    sides = tuple(length for axis, length in enumerate(field.shape) if axis not in axes)
    one = replace(field, shape=sides)
    stated = replace(clues, controls=(), is_grid=False, samples_last=False)
    if one.rank > 1 and clues.shape is None:
        stated = replace(stated, shape=tuple(side for side in sides if side > 1))
    reading = arrange(one, stated)
    if math.prod(reading.lattice) != math.prod(sides):
        return None
    return Arrangement(tuple(a for a in axes if field.shape[a] > 1), reading.lattice)


def _unmagnified(image: Field, clues: Clues) -> Field:
    """A picture of a lattice of stated size may give each site a square of pixels."""
    side = (clues.shape and clues.shape[0]) or clues.length
    if not side or side in image.shape or (clues.shape and len(clues.shape) != 2):
        return image
    pixels, zoom = image.whole(), max(1, image.shape[0] // side)
    sites = pixels[::zoom, ::zoom]
    if len(sites) != side or not np.array_equal(sites.repeat(zoom, 0).repeat(zoom, 1), pixels):
        raise InputError(
            f"its {image.shape[0]} × {image.shape[1]} pixels are not {side} rows of sites; save"
            " the lattice alone, without axes or smoothing"
        )
    return replace(image, shape=sites.shape, read=sites.__getitem__, lattice=sites.shape)


def _size(lattice: tuple[int, ...], clues: Clues) -> int:
    return clues.length or (clues.count if clues.count in lattice else None) or max(lattice)
