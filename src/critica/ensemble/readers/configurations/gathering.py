"""Reads every source of an import into a spool, and names the file behind each fault."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from critica.contracts import NamedArray
from critica.ensemble.readers import names
from critica.ensemble.readers.configurations.chains import doubt_chains
from critica.ensemble.readers.configurations.columns import split_columns
from critica.ensemble.readers.configurations.companions import pair, series
from critica.ensemble.readers.configurations.labelling import Labelled, label
from critica.ensemble.readers.configurations.samples import Samples
from critica.ensemble.readers.configurations.spool import Spool
from critica.ensemble.readers.configurations.systems import refuse_other_systems
from critica.ensemble.readers.contents import Readers, naming, opened
from critica.ensemble.readers.options import FILE_WORDS, Options, column_called, listed
from critica.ensemble.readers.paths import File
from critica.ensemble.readers.sheets import Table, taking
from critica.errors import InputError


class Gatherer:
    """``control`` is the user's own control values: an array, or the file that holds them."""

    def __init__(self, spool: Spool, readers: Readers, options: Options, control: Any) -> None:
        self._spool, self._readers, self._options, self._control = spool, readers, options, control
        self.notes: dict[str, None] = {}
        self._chosen: str | None = None
        self._sources = 1
        self._places: dict[File, dict[int, int]] = defaultdict(dict)
        self._beside: dict[File, list[File]] = defaultdict(list)
        self._used, self._unused = 0, 0
        self._other_arrays: list[str] = []

    def control_label(self) -> str:
        """Check the whole, once all is read, and name the label that is the control."""
        spool, asked = self._spool, self._options.columns.get("control", [None])[-1]
        if self._unused:
            raise InputError(f"{self._used + self._unused} control values for {self._used} samples")
        if not spool.pieces:
            raise InputError(
                "--where keeps no sample" if spool.unwanted else "no sample was written"
            )
        if spool.unwritten:
            self.notes[f"Left out {spool.unwritten} samples that were never written."] = None
        if spool.unwanted:
            self.notes[f"Left out {spool.unwanted} samples by --where."] = None
        for name in self._options.columns.keys() - {"control", "ignore"} - spool.extras():
            if not (names.size_named(name) or names.control_named(name)):
                raise InputError(f"--columns: no file has {listed(self._options.columns[name])!r}")
        asked = asked and (names.control_named(asked) or asked)
        control = spool.control_name(self._chosen or asked, self._other_arrays)
        spool.refuse_stray_size(control)
        refuse_other_systems(spool, control, self._options)
        self.notes |= dict.fromkeys([*spool.drop_copies(control), *doubt_chains(spool)])
        return control

    def select(self, files: list[File]) -> list[File]:
        """Leave out the file of control values, and what in a folder is plainly no data."""
        tables = [f for f in files if names.control_named(f.path.stem) and not f.control]
        if self._control is None and len(tables) == 1 < len(files):
            self._control = tables[0].path
            self.notes[f"Took the control values from {tables[0].path}."] = None
        if isinstance(self._control, str | os.PathLike):
            files = [f for f in files if f.path.resolve() != Path(self._control).resolve()]

        def has_control(file: File) -> bool:
            return bool(file.labels.keys() - {"L", "N"})

        by_name = 2 * sum(map(has_control, files)) > len(files)
        strays = dict.fromkeys(
            file
            for file in files
            if file.is_document or (file.in_folder and by_name and not has_control(file))
        )
        for file in strays:
            self.notes[f"Left out {file.path}: its name gives no control value."] = None
        if len(strays) == len(files):
            raise InputError("found no file of configurations")
        files = self._paired([file for file in files if file not in strays])
        self._sources, by_size = len(files), defaultdict(list)
        for file in files:
            by_size[file.size or file.labels.get("L")].append(file)
        for group in (*by_size.values(), files):
            for position, file in enumerate(group):
                self._places[file][len(group)] = position
        return files

    def _paired(self, files: list[File]) -> list[File]:
        """The files of configurations that are wanted. Those of observables go with them."""
        only, never = (self._options.where.get(word) for word in FILE_WORDS)
        files = [file for file in files if not (never and file.is_among(never))]
        pairs = pair(files, self._readers, self._options.scratch)
        wanted = dict.fromkeys(f for f in files if f not in pairs and f.is_among(only or ["*"]))
        if not wanted:
            raise InputError(f"--where keeps none of the files {listed(f.name for f in files)}")
        if only or never:
            self.notes[f"Kept {len(wanted)} files of configurations by --where."] = None
        for file, owners in pairs.items():
            if len(kept := [owner for owner in owners if owner in wanted]) == 1:
                self._beside[kept[0]].append(file)
            elif kept or not owners:
                self.notes[f"Left out {file.path}: no one file has its configurations."] = None
        return list(wanted)

    def add(self, source: Any) -> None:
        """Spool the samples of a `File`, or of an object in memory."""
        file = source if isinstance(source, File) else None
        name, options = str(file.path) if file else "the data", self._options
        with opened(
            file.path if file else source, self._readers, self.notes, options.scratch
        ) as held:
            arrays = list(label(held, self._labels(file) if file else {}, options))
            self._other_arrays = [one.label for one in held if one.rank == 1 and one.key][:8]
            if file:
                self._attach_beside(file, arrays)
            for index, found in enumerate(arrays):
                place = f"{name} ({found.array.label})" if len(arrays) > 1 else name
                with naming(place):
                    self._complete(found, file or File(Path()), index, len(arrays))
                    self._spool_array((place, file.name if file else "", found.array.label), found)

    def _attach_beside(self, file: File, arrays: list[Labelled]) -> None:
        found, *others = arrays
        for beside in self._beside[file]:
            if others:
                self.notes[f"Left out {beside.path}: {file.path} holds several arrays."] = None
                continue
            for name, values in series(beside, file, self._readers, self._options.scratch):
                part = self._options.part_of(name, beside.path.name)
                if values.rank and found.controls and not part:
                    found.extras[name] = values  # A column t or p here is no second control.
                else:
                    found.attach(name, values, part)
                self._other_arrays.append(name)

    def _labels(self, file: File) -> dict[str, float]:
        labels = file.settings | file.labels
        for word in [*self._options.columns.get("control", ()), *self._options.where]:
            spelled = rf"(?<![^\W\d_]){re.escape(word)}[=_]?({names.NUMBER})"
            if word[:1].isalpha() and (match := re.search(spelled, file.name)):
                labels[word] = names.to_number(match[1])
        if not file.labels.keys() - {"L", "N"} and (bare := _bare_number(file.path)) is not None:
            labels["control"] = bare
        return labels

    def _complete(self, found: Labelled, file: File, index: int, arrays: int) -> None:
        """A pattern, and then the user's own control values, overrule what a file says."""
        if file.size:
            found.sizes, found.is_sized = {"L": file.size}, True
        for name, value in file.control.items():
            found.choose(name, NamedArray.of(np.array(value)))
        split_columns(found, self._options)
        if self._control is not None and not file.control:
            self._label(found, self._places[file], index, arrays)

    def _spool_array(self, origin: tuple[str, str, str], found: Labelled) -> None:
        if found.chosen:
            # Other candidates must still not vary at one control value, unless they are measured.
            self._chosen = self._chosen or found.chosen
            for name, other in list(found.controls.items()):
                if name != found.chosen and (other.rank or np.isnan(other.whole()).any()):
                    found.extras.setdefault(name, found.controls.pop(name))
        samples = Samples(found, self._options)
        self._spool.add(origin, samples)
        reading, last = samples.arrangement, "columns" if found.array.rank == 2 else "the last axis"
        notes = [*found.notes, reading.note, f"Read {last} as samples." * reading.in_columns]
        if samples.ends_blank:
            notes.append(
                f"Kept samples at the end of an array that are all {found.array.fill:g}. If their"
                " job was killed, they may never have been written."
            )
        if samples.misfits:
            notes.append(f"Left out {listed(samples.misfits)}: not one number for each sample.")
        self.notes |= dict.fromkeys(filter(None, notes))

    def _label(self, found: Labelled, places: dict[int, int], index: int, arrays: int) -> None:
        """The given values go one to a file, one to an array, or one to a sample.

        ``places`` has the file's position among all files, and among those of its size.
        """
        given = self._given(found.sizes.get("L"))
        values = np.squeeze(given.whole())
        is_per_file = values.size == self._sources or values.size not in (
            arrays,
            *found.array.shape,
        )
        if values.ndim == 1 and len(values) in places and is_per_file:
            given = NamedArray.of(values[places[len(values)], ...], given.key)
            self.notes["Gave each file one control value, in the natural order of names."] = None
        elif values.ndim == 1 and len(values) == arrays > 1:
            given = NamedArray.of(values[index, ...], given.key)
        elif values.ndim == 1 and self._sources > 1 and len(values) not in found.array.shape:
            # One list runs on through all the files.
            count = Samples(replace(found, controls={}), self._options).count
            if self._used + count > len(values):
                raise InputError(f"the {len(values)} control values run out within it")
            given = NamedArray.of(values[self._used : self._used + count], given.key)
            self._used, self._unused = self._used + count, len(values) - self._used - count
        found.choose(names.control_named(given.name) or "control", given)

    def _given(self, size: int | None) -> NamedArray:
        if not isinstance(self._control, str | os.PathLike):
            try:
                return NamedArray.of(np.asarray(self._control, float))
            except (TypeError, ValueError):
                raise InputError("control must be a number or an array of numbers") from None
        path = Path(str(self._control).replace("{size}", str(size)))
        with opened(path, self._readers, self.notes) as held:
            lists = {
                one.name or path.stem: one for one in held if one.dtype.kind in "biuf" and one.rank
            }
            if isinstance(table := held[0], Table) and table.header:
                lists = {name: taking(table, [i]) for i, name in enumerate(table.header)}
            asked = self._options.columns.get("control")
            index = column_called(asked[-1], list(lists), 0) if asked else None
            named = (
                [n for n in lists if names.control_named(n)] if index is None else [[*lists][index]]
            )
            if len(named or lists) != 1:
                raise InputError("it must hold one list of control values")
            (name,) = named or lists
            return NamedArray.of(lists[name].whole(), (name,))


def _bare_number(path: Path) -> float | None:
    """A file or folder called 2.25, and nothing else, can only be named for its control value."""
    parts: Sequence[str] = (path.stem, path.name, *path.parent.parts[:-3:-1])
    return next((float(part) for part in parts if re.fullmatch(r"-?\d+\.\d+", part)), None)
