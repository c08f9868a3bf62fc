"""Holds samples between reading and writing, since the states are known only after the last."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import IO, Any

import numpy as np

from critica.contracts import Array
from critica.ensemble.readers import names
from critica.ensemble.readers.configurations.samples import Block, Samples
from critica.ensemble.readers.configurations.values import Census, narrowed
from critica.ensemble.readers.options import FILE_WORDS, column_called, listed, matching, option
from critica.errors import InputError

_OPENING = 16  # samples


@dataclass(frozen=True, slots=True)
class Piece:
    """Consecutive samples with the same labels. Pieces of one ``run`` may be correlated.

    ``source`` names their array in messages; ``file`` and ``key`` are the names that it has.
    """

    source: str
    file: str
    key: str
    run: tuple[Any, ...]
    labels: dict[str, float]
    extras: dict[str, Array]
    count: int
    dtype: np.dtype[Any]
    offset: int
    values: set[float]


class Spool:
    """Samples in a scratch file, with an index of them by size. It takes those ``where`` allows."""

    def __init__(self, file: IO[bytes], where: dict[str, list[str]]) -> None:
        self._file = file
        self._where = {word: own for word, own in where.items() if word not in FILE_WORDS}
        self.unwritten, self.unwanted = 0, 0
        self.stated_sizes: set[int] = set()
        self.guessed_chains: dict[int, tuple[int, int]] = {}
        self.census = Census()
        self.pieces: dict[int, list[Piece]] = defaultdict(list)
        self.lattices: dict[int, tuple[int, ...]] = {}

    def add(self, origin: tuple[str, str, str], samples: Samples) -> None:
        for block in samples.blocks():
            keep = block.keep & self._wanted(block, samples.size)
            self.unwritten += int(np.sum(~block.keep))
            self.unwanted += int(np.sum(block.keep & ~keep))
            labels = np.column_stack([np.zeros(len(keep)), *block.labels.values()])[keep]
            _, first, group = np.unique(labels, axis=0, return_index=True, return_inverse=True)
            for index in np.argsort(first):
                self._add(origin, samples, block, np.flatnonzero(keep)[group == index])

    def _wanted(self, block: Block, size: int) -> Array:
        known = {"size": np.array(size)} | block.extras | block.labels
        wanted = np.ones(len(block.keep), bool)
        for word, values in self._where.items():
            index = column_called(f"column {word}" if word.isdigit() else word, list(known), 0)
            wanted &= matching(
                np.array(np.nan) if index is None else [*known.values()][index], values
            )
        return wanted

    def _add(
        self, origin: tuple[str, str, str], samples: Samples, block: Block, rows: Array
    ) -> None:
        source, size, lattice = origin[0], samples.size, samples.arrangement.lattice
        if self.lattices.setdefault(size, lattice) != lattice:
            raise InputError(
                f"its samples have the shape {lattice}, but those of"
                f" {self.pieces[size][0].source} have {self.lattices[size]} at the same size"
            )
        if samples.size_is_stated:
            self.stated_sizes.add(size)
        if samples.chain_ends:
            self.guessed_chains[size] = samples.chain_ends
        is_all = len(rows) == len(block.samples)
        part = np.ascontiguousarray(narrowed(block.samples if is_all else block.samples[rows]))
        place = partial(_place, source, samples, block, rows)
        if part.dtype.kind == "f" and not np.isfinite(part).all():
            position = int(np.argmin(np.isfinite(part)))
            raise InputError(f"{place(position)}: the value is NaN or infinite")
        labels = {name: float(values[rows[0]]) for name, values in block.labels.items()}
        extras = {
            name: values[rows] if values.ndim else values for name, values in block.extras.items()
        }
        chain = labels.pop("chain", None)
        # Snapshots saved one by one are, as a rule, consecutive too.
        run = (source, block.run, chain) if samples.count > 1 else ()
        met = self.census.add(part, source, place)
        offset = self._file.tell()
        self.pieces[size].append(
            Piece(*origin, run, labels, extras, len(part), part.dtype, offset, met)
        )
        self._file.write(part.data)

    def extras(self) -> set[str]:
        return {name for held in self.pieces.values() for piece in held for name in piece.extras}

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

        # A nameless column of 0 and 1 labels the phases.
        unnamed = [n for n in values if n not in names.CONTROLS and len(values[n] - {0, 1}) > 0]
        unnamed = [name for name in unnamed if len(values[name]) > 1]

        def rank(name: str) -> tuple[bool, int, bool]:
            return len(values[name]) < 2, names.likelihood(name), name not in unnamed

        control = asked or min(values, key=rank, default="control")
        if not asked and control in unnamed and len(unnamed) > 1:
            choices = " or ".join(f"--control-column {name.split()[-1]}" for name in unnamed)
            raise InputError(f"{' and '.join(unnamed)} could each be the control; give {choices}")
        for _, piece in pieces:
            if control not in piece.labels:
                if {control, *piece.labels} >= {"temperature", "beta"}:
                    raise InputError(
                        f"some files give T and others beta ({piece.source} has no {control});"
                        " rename them so that all give the same one"
                    )
                raise InputError(
                    f"{piece.source} has no {'control value' if control == 'control' else control};"
                    " leave it out, or say where the value is, with {control} in a pattern such"
                    " as 'T{control}_*.txt', --control-column or --control-file"
                    + f" (it has the arrays {', '.join(other_arrays)})"
                    * bool(other_arrays)
                )
        # Samples that differ in another setting are of another system, and must not be pooled.
        first: dict[tuple[str, float], float] = {}
        for _, piece in pieces:
            for name in piece.labels.keys() & {*names.CONTROLS}:
                held = first.setdefault((name, piece.labels[control]), piece.labels[name])
                if not math.isclose(held, piece.labels[name], rel_tol=1e-3):
                    raise second_setting(name, sorted(values[name]))
        return control

    def refuse_stray_size(self, control: str) -> None:
        """A size that nothing states, at a single control value, is a file that does not belong."""
        spread = {
            size: len({piece.labels[control] for piece in pieces})
            for size, pieces in self.pieces.items()
        }
        usual = max(spread, key=spread.__getitem__)
        for size in spread.keys() - self.stated_sizes:
            if spread[size] == 1 < spread[usual]:
                raise InputError(
                    f"{self.pieces[size][0].source} has samples of shape {self.lattices[size]}, "
                    f"where others have {self.lattices[usual]}; mend it or leave it out"
                )

    def drop_copies(self, control: str) -> Iterator[str]:
        """Chains that open with the same varied samples are one run, and the longest stays."""
        for size, pieces in self.pieces.items():
            copies = set()
            for chains in (own for _, own in self.chains(size, control) if len(own) > 1):
                first: dict[int, str] = {}
                for chain in sorted(chains, key=lambda own: -sum(piece.count for piece in own)):
                    heads = (replace(piece, count=min(piece.count, _OPENING)) for piece in chain)
                    rows = (row.tobytes() for head in heads for row in self.read(size, head))
                    opening, source = tuple(islice(rows, _OPENING)), chain[0].source
                    if hash(opening) in first and 2 * len({*opening}) > _OPENING:
                        copies |= set(map(id, chain))
                        yield f"Left out samples of {source} that repeat {first[hash(opening)]}."
                    first.setdefault(hash(opening), source)
            pieces[:] = [piece for piece in pieces if id(piece) not in copies]

    def chains(self, size: int, control: str) -> Iterator[tuple[float, list[list[Piece]]]]:
        """Each control value, rising, with the pieces of each of its chains in file order."""
        points: dict[float, dict[Any, list[Piece]]] = defaultdict(lambda: defaultdict(list))
        for piece in self.pieces[size]:
            points[piece.labels[control]][piece.run].append(piece)
        for value in sorted(points):
            yield value, list(points[value].values())


def second_setting(name: str, values: list[Any]) -> InputError:
    word = name.removeprefix("column ")
    return InputError(
        f"the samples have several values of {name} ({listed(values)}); import"
        f" one value of {name} at a time, as with {option('--where', **{word: values[0]})}; or"
        f" name the control with --control-column; or give {option('--columns', ignore=word)}"
    )


def _place(source: str, samples: Samples, block: Block, rows: Array, position: int) -> str:
    """The place of a position in some rows of a block."""
    sites = block.samples[0].size
    sample, site = divmod(position, sites)
    return f"{source}, {samples.place(block, rows[sample] * sites + site)}"
