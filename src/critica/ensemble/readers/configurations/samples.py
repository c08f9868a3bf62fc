"""Streams an array as blocks of samples, each with its labels and its place in the file."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from critica.contracts import Array, Floats, NamedArray
from critica.contracts.reader import Index
from critica.ensemble.readers import names
from critica.ensemble.readers.configurations.arrangement import (
    Arrangement,
    Clues,
    arrange,
    unpacked,
)
from critica.ensemble.readers.configurations.labelling import Labelled
from critica.ensemble.readers.configurations.unwritten import unwritten
from critica.ensemble.readers.options import Options
from critica.errors import InputError

_SAMPLE_DIMENSIONS = ("draw", "draws", "sample", "samples", "step", "sweep", "time", "snapshot")


@dataclass(frozen=True)
class Block:
    """Consecutive samples of one run, of which those to ``keep`` were really written.

    ``labels`` have a value for each sample, and ``extras`` that or one for all.
    """

    samples: Array
    keep: Array
    labels: dict[str, Floats]
    extras: dict[str, Array]
    run: tuple[int, ...]
    start: int


class Samples:
    """The samples of one array, whichever way they lie in it."""

    def __init__(self, found: Labelled, options: Options) -> None:
        array, self._lines = found.array, found.lines
        labels = found.controls | {n: e for n, e in found.extras.items() if n == "chain"}
        values = {name: _exact(label.whole(blank=np.nan)) for name, label in labels.items()}
        vector = next((name for name, label in found.controls.items() if label.rank), None)
        controls = np.squeeze(values[vector]) if vector else np.empty(())
        fill = labels[vector].fill if vector else None
        written = controls[np.isfinite(controls) & (controls != fill)] if vector else []
        clues = Clues(
            shape=options.shape,
            length=found.sizes.get("L"),
            count=found.sizes.get("N"),
            samples_last=options.transpose or array.samples_last,
            controls=controls.shape,
            is_grid=bool(vector) and len(np.unique(written)) == len(written),
            column_major=array.column_major,
        )
        if len(array.shape) == 3 and array.shape[1:] == array.lattice:
            array = _unmagnified(array, clues)
        self._array = unpacked(array, clues) if options.packed_bits else array
        self.arrangement = _by_dimensions(self._array, labels, clues) or arrange(self._array, clues)
        self.size = _size(self.arrangement.lattice, clues)
        self.size_is_stated = self.size in found.sizes.values()
        axes = self.arrangement.axes
        is_row = axes == (0,) and self._array.shape[1:] == self.arrangement.lattice
        is_guess = is_row and len(array.shape) == 2 and not (clues.shape or array.dimensions)
        self.chain_ends = found.ends if is_guess else None
        self._counts = tuple(self._array.shape[axis] for axis in axes)
        self._labels = {name: self._label(name, values[name], labels[name]) for name in labels}
        self._extras = {
            name: spread
            for name, extra in found.extras.items()
            if name not in labels or name in found.controls
            if (spread := self._extra(extra)) is not None
        }
        self.misfits = [name for name in found.extras if name not in {*self._extras, "chain"}]
        # Consecutive samples lie along the last axis on which the control does not change.
        steady = [p for p in range(len(axes)) if not vector or not self._labels[vector].strides[p]]
        dimensions = self._array.dimensions
        named = [p for p in steady if dimensions and dimensions[axes[p]] in _SAMPLE_DIMENSIONS]
        self._inner = (named or steady or [len(axes) - 1])[-1]
        self._lost, self.ends_blank = self._unwritten()

    @property
    def count(self) -> int:
        return math.prod(self._counts) // self.arrangement.rows

    def blocks(self) -> Iterator[Block]:
        done = 0
        for run, start, where, index in self._spans():
            samples = self._shaped(self._array.read(index))
            labels = {name: np.ravel(values[where]) for name, values in self._labels.items()}
            extras = {
                n: np.ravel(v[where]) if v.ndim or not where else v for n, v in self._extras.items()
            }
            keep = ~self._lost[done : (done := done + len(samples))]
            for name, values in labels.items():
                if (missing := ~np.isfinite(values) & keep).any():
                    raise InputError(
                        f"{self._row(start + int(missing.argmax()))}: the {name} is missing"
                    )
            yield Block(samples, keep, labels, extras, run, start)

    def place(self, block: Block, position: int) -> str:
        """Where in the file the value at this flat position of the block stands."""
        sample, site = divmod(position, math.prod(self.arrangement.lattice))
        sample += block.start
        if (lines := self._lines) is None:
            run = f"run {block.run}, " if len(block.run) > 1 else ""
            return f"{run}sample {sample}, site {site} (from 0)"
        if self.arrangement.in_columns:
            return f"line {lines[site]}, sample {sample + 1}"
        row, column = divmod(site, self._array.shape[1])
        return f"line {lines[sample * self.arrangement.rows + row]}, site {column + 1}"

    def _row(self, sample: int) -> str:
        if self._lines is None or self.arrangement.in_columns:
            return f"entry {sample} (from 0)"
        return f"line {self._lines[sample * self.arrangement.rows]}"

    def _spans(self) -> Iterator[tuple[tuple[int, ...], int, Index, Index]]:
        """Each block's run and first sample, and its index among the samples and in the array."""
        array, (axes, lattice, rows, *_) = self._array, self.arrangement
        if not axes:
            yield (), 0, (), (slice(None),) * len(array.shape)
            return
        inner, length = self._inner, self._counts[self._inner] // rows
        step = max(1, NamedArray.BLOCK_BYTES // (math.prod(lattice) * array.dtype.itemsize))
        for run in np.ndindex(*self._counts[:inner], 1, *self._counts[inner + 1 :]):
            for start in range(0, length, step):
                where = [slice(position, position + 1) for position in run]
                where[inner] = span = slice(start, min(start + step, length))
                chosen = dict(zip(axes, where, strict=True))
                chosen[axes[inner]] = slice(span.start * rows, span.stop * rows)
                index = tuple(chosen.get(axis, slice(None)) for axis in range(len(array.shape)))
                yield run, start, tuple(where), index

    def _shaped(self, block: Array) -> Array:
        axes, lattice, rows, *_ = self.arrangement
        block = np.moveaxis(block, axes[self._inner], 0) if axes else block[None]
        block = block.reshape(-1, rows, *block.shape[1:])
        return block.reshape(len(block), *lattice, order="F" if self._array.column_major else "C")

    def _unwritten(self) -> tuple[Array, bool]:
        """Also whether a doubtful end was kept. Only such an end, or a hole, starts a search."""
        array, fill = self._array, self._array.fill
        axes = range(len(array.shape))
        last = tuple(slice(-1 if axis in self.arrangement.axes else 0, None) for axis in axes)
        ends_blank = fill is not None and np.allclose(array.read(last), fill, 0, 0, equal_nan=True)
        if fill is None or not (array.written or ends_blank):
            return np.zeros(self.count, bool), False

        def blocks() -> Iterator[tuple[Array, Any, Array]]:
            for run, _, where, index in self._spans():
                samples = self._shaped(array.read(index))
                held = (
                    self._shaped(array.written(index)) if array.written else np.ones(len(samples))
                )
                labels = [np.ravel(values[where]) for values in self._labels.values()]
                chains = np.column_stack([np.tile((0, *run), (len(samples), 1)) + 0.5, *labels])
                yield samples.reshape(len(samples), -1), ~held.reshape(len(held), -1).all(1), chains

        lost = unwritten(blocks(), fill)
        return lost, not lost[-1] and ends_blank

    def _label(self, name: str, values: Array, label: NamedArray) -> Floats:
        if not label.rank and not np.isfinite(values).all():
            raise InputError(
                f"its {name} is missing or reads two ways; give a pattern in which {{control}}"
                " marks the value, such as 'runs/*T{control}.npy' or 'runs/*T{control}_*.npy'"
            )
        if (spread := self._spread(np.squeeze(values), label)) is None:
            raise InputError(
                f"it has {values.size} values of {name} for {self.count} samples; choose the"
                " control with --control-column"
            )
        return spread

    def _extra(self, extra: NamedArray) -> Array | None:
        """One value, or one for every sample; None for an array of another shape."""
        if math.prod(extra.shape) > math.prod(self._counts):
            return None
        values = np.squeeze(extra.whole(blank=np.nan))
        values = names.as_typed(values) if values.dtype.kind in "biuf" else values.astype(object)
        return self._spread(values, extra) if values.ndim else values

    def _spread(self, values: Array, label: NamedArray) -> Array | None:
        """A value for every sample, over the axes that count samples."""
        counts, (axes, _, rows, *_) = self._counts, self.arrangement
        if rows > 1:
            values = values[::rows] if values.shape == counts else values
            counts = (counts[0] // rows,)
        if values.ndim == 1 and len(values) in counts:
            dimensions = [self._array.dimensions[a] for a in axes if self._array.dimensions]
            named = [dimensions.index(one) for one in label.dimensions if one in dimensions]
            axis = named[0] if named else counts.index(len(values))
            values = values.reshape([-1 if a == axis else 1 for a in range(len(counts))])
        elif values.ndim and values.shape != counts:
            return values.T if values.shape[::-1] == counts else None
        return np.broadcast_to(values, counts)


def _exact(values: Array) -> Floats:
    """The numbers as they were typed: a computed 2.1000…01 is 2.1."""
    distinct, inverse = np.unique(names.as_typed(values), return_inverse=True)
    typed = np.array([float(f"{value + 0:.14g}") for value in distinct])
    return np.asarray(typed[inverse]).reshape(np.shape(values))


def _by_dimensions(
    array: NamedArray, labels: dict[str, NamedArray], clues: Clues
) -> Arrangement | None:
    """Named dimensions say outright which axes count samples."""
    counting = {*_SAMPLE_DIMENSIONS, "chain"}
    if not counting & set(array.dimensions):
        return None
    counting.update(name for label in labels.values() for name in label.dimensions)
    axes = [axis for axis, name in enumerate(array.dimensions) if name in counting]
    sides = tuple(length for axis, length in enumerate(array.shape) if axis not in axes)
    one = replace(array, shape=sides)
    stated = replace(clues, controls=(), is_grid=False, samples_last=False)
    if one.rank > 1 and clues.shape is None:
        stated = replace(stated, shape=tuple(side for side in sides if side > 1))
    reading = arrange(one, stated)
    if math.prod(reading.lattice) != math.prod(sides):
        return None
    return Arrangement(tuple(a for a in axes if array.shape[a] > 1), reading.lattice)


def _unmagnified(image: NamedArray, clues: Clues) -> NamedArray:
    """A picture of a lattice of stated size may give each site a square of pixels."""
    side = (clues.shape and clues.shape[0]) or clues.length
    _, height, width = image.shape
    if not side or side in (height, width) or (clues.shape and len(clues.shape) != 2):
        return image
    pixels, zoom = image.whole(), max(1, height // side)
    sites = pixels[:, ::zoom, ::zoom]
    if sites.shape[1] != side or not np.array_equal(sites.repeat(zoom, 1).repeat(zoom, 2), pixels):
        raise InputError(
            f"its {height} × {width} pixels are not {side} rows of sites; save the lattice alone,"
            " without axes or smoothing"
        )
    return replace(image, shape=sites.shape, read=sites.__getitem__, lattice=sites.shape[1:])


def _size(lattice: tuple[int, ...], clues: Clues) -> int:
    return clues.length or (clues.count if clues.count in lattice else None) or max(lattice)
