"""Holds samples between reading and writing, since the states are known only after the last."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import numpy as np

from critica.contracts import Array
from critica.ensemble.readers import names
from critica.ensemble.readers.samples import Block, Samples
from critica.ensemble.readers.values import Census, narrowed
from critica.errors import InputError


@dataclass(frozen=True, slots=True)
class Piece:
    """Consecutive samples with the same labels. Pieces of one ``run`` may be correlated."""

    source: str
    run: tuple[Any, ...]
    labels: dict[str, float]
    count: int
    dtype: np.dtype[Any]
    offset: int
    values: set[float]


class Spool:
    """Samples in a scratch file, with an index of them by size."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._stated_sizes: set[int] = set()
        self.census = Census()
        self.pieces: dict[int, list[Piece]] = defaultdict(list)
        self.lattices: dict[int, tuple[int, ...]] = {}

    def add(self, source: str, samples: Samples) -> None:
        size, lattice = samples.size, samples.arrangement.lattice
        if self.lattices.setdefault(size, lattice) != lattice:
            raise InputError(
                f"its samples have the shape {lattice}, but those of"
                f" {self.pieces[size][0].source} have {self.lattices[size]} at the same size"
            )
        if samples.size_is_stated:
            self._stated_sizes.add(size)
        for block in samples.blocks():
            values = narrowed(block.samples)
            if values.dtype.kind == "f" and not np.isfinite(values).all():
                position = int(np.argmin(np.isfinite(values)))
                raise InputError(f"{samples.place(block, position)}: the value is NaN or infinite")
            labels = np.column_stack([np.zeros(len(values)), *block.labels.values()])
            distinct, group = np.unique(labels, axis=0, return_inverse=True)
            for index, row in enumerate(distinct):
                rows = np.flatnonzero(group == index)
                part = np.ascontiguousarray(values if len(distinct) == 1 else values[rows])

                place = partial(_place, source, samples, block, rows)
                named = dict(zip(block.labels, row[1:].tolist(), strict=True))
                chain = named.pop("chain", None)
                # Snapshots saved one by one are, as a rule, consecutive too.
                run = (source, block.run, chain) if samples.count > 1 else ()
                met = self.census.add(part, source, place)
                piece = Piece(source, run, named, len(part), part.dtype, self._file.tell(), met)
                self.pieces[size].append(piece)
                self._file.write(part.data)

    def read(self, size: int, piece: Piece) -> Array:
        samples = np.empty((piece.count, *self.lattices[size]), piece.dtype)
        self._file.seek(piece.offset)
        self._file.readinto(samples.data)  # type: ignore[attr-defined]
        return samples

    def control_name(self, asked: str | None, other_arrays: list[str]) -> str:
        """The label that is the control: the one asked for, or else the one that varies."""
        pieces = [(size, piece) for size, held in self.pieces.items() for piece in held]
        values = defaultdict(set)
        for _, piece in pieces:
            for name, value in piece.labels.items():
                values[name].add(value)

        def rank(name: str) -> tuple[bool, int]:
            known = name in names.CONTROLS
            return len(values[name]) < 2, names.CONTROLS.index(name) if known else len(
                names.CONTROLS
            )

        control = asked or min(values, key=rank, default="control")
        for _, piece in pieces:
            if control not in piece.labels:
                raise InputError(
                    f"{piece.source} has no {'control value' if control == 'control' else control};"
                    " leave it out, or say where the value is, with {control} in a pattern such"
                    " as 'T{control}_*.txt', --control-column or --control-file"
                    + f" (it has the arrays {', '.join(other_arrays)})"
                    * bool(other_arrays)
                )
        # Samples that differ in another setting are of another system, and must not be pooled.
        first: dict[tuple[str, float], tuple[float, str]] = {}
        for _, piece in pieces:
            for name, value in piece.labels.items():
                key = name, piece.labels[control]
                held, source = first.setdefault(key, (value, piece.source))
                if not math.isclose(held, value, rel_tol=1e-3):
                    raise InputError(
                        f"at {control} = {key[1]:g}, {source} has {name} = {held:g} and"
                        f" {piece.source} has {value:g}; import one value of {name} at a time, or"
                        " name the control with --control-column"
                    )
        return control

    def refuse_stray_size(self, control: str) -> None:
        """A size that nothing states, at a single control value, is a file that does not belong."""
        spread = {
            size: len({piece.labels[control] for piece in pieces})
            for size, pieces in self.pieces.items()
        }
        usual = max(spread, key=spread.__getitem__)
        for size in spread.keys() - self._stated_sizes:
            if spread[size] == 1 < spread[usual]:
                raise InputError(
                    f"{self.pieces[size][0].source} has samples of shape {self.lattices[size]}, "
                    f"where others have {self.lattices[usual]}; mend it or leave it out"
                )

    def chains(self, size: int, control: str) -> Iterator[tuple[float, list[list[Piece]]]]:
        """Each control value, rising, with the pieces of each of its chains in file order."""
        points: dict[float, dict[Any, list[Piece]]] = defaultdict(lambda: defaultdict(list))
        for piece in self.pieces[size]:
            points[piece.labels[control]][piece.run].append(piece)
        for value in sorted(points):
            yield value, list(points[value].values())


def _place(source: str, samples: Samples, block: Block, rows: Array, position: int) -> str:
    """The place of a position in some rows of a block."""
    sites = block.samples[0].size
    sample, site = divmod(position, sites)
    return f"{source}, {samples.place(block, rows[sample] * sites + site)}"
