"""Reads every source of an import into a spool, and names the file behind each fault."""

import os
import pickle
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from critica.ensemble.readers import names
from critica.ensemble.readers.control_column import split_control_column
from critica.ensemble.readers.fields import Field, field_of
from critica.ensemble.readers.formats import file_fields, object_fields
from critica.ensemble.readers.labelling import Labelled, label
from critica.ensemble.readers.options import Options
from critica.ensemble.readers.paths import File
from critica.ensemble.readers.samples import Samples
from critica.ensemble.readers.spool import Spool
from critica.ensemble.store import NO_ROOM
from critica.errors import InputError

# What the libraries raise for a file that is cut short, or is not what its extension says.
_UNREADABLE = (
    *(OSError, ValueError, EOFError, KeyError, TypeError, AttributeError, IndexError),
    *(RecursionError, pickle.UnpicklingError, zipfile.BadZipFile, zlib.error),
)
_DOCUMENTS = re.compile(r"(readme|licen[cs]e).*|.*\.(md|py|ipynb|sh|log|pdf|yaml|yml|toml)", re.I)


class Gatherer:
    """``control`` is the user's own control values: an array, or the file that holds them."""

    def __init__(self, spool: Spool, options: Options, control: Any = None) -> None:
        self._spool, self._options, self._control = spool, options, control
        self.notes: dict[str, None] = {}
        self.asked = options.control_column if isinstance(options.control_column, str) else None
        self.asked = self.asked and (names.control_named(self.asked) or self.asked)
        self._position, self._sources = 0, 1
        self._used, self._unused = 0, 0
        self._other_arrays: list[str] = []

    def control_label(self) -> str:
        """Check the whole, once all is read, and name the label that is the control."""
        if self._unused:
            raise InputError(f"{self._used + self._unused} control values for {self._used} samples")
        control = self._spool.control_name(self.asked, self._other_arrays)
        self._spool.refuse_stray_size(control)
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
        strays = [
            file
            for file in files
            if file.in_folder
            and (_DOCUMENTS.fullmatch(file.path.name) or (by_name and not has_control(file)))
        ]
        for file in strays:
            self.notes[f"Left out {file.path}: its name gives no control value."] = None
        if len(strays) == len(files):
            raise InputError("found no file of configurations")
        self._sources = len(files) - len(strays)
        return [file for file in files if file not in strays]

    def add_file(self, file: File) -> None:
        labels = file.labels
        column = self._options.control_column
        spelled = rf"(?<![^\W\d_]){re.escape(str(column))}[=_]?({names.NUMBER})"
        if self.asked and (match := re.search(spelled, file.path.name)):
            labels[self.asked] = names.to_number(match[1])
        if not labels.keys() - {"L", "N"} and (bare := _bare_number(file.path)) is not None:
            labels["control"] = bare
        with _naming(str(file.path)), ExitStack() as closing:
            fields = file_fields(file.path, closing, self._options)
            self._add(str(file.path), fields, labels, file)

    def add_object(self, item: Any, name: str = "the data") -> None:
        with _naming(name):
            self._add(name, list(object_fields(item)), {}, File(Path()))

    def _add(self, name: str, fields: list[Field], labels: dict[str, float], file: File) -> None:
        arrays = list(label(fields, labels, self._options))
        self._other_arrays = [one.label for one in fields if one.rank == 1 and one.key][:8]
        for index, found in enumerate(arrays):
            source = f"{name} ({found.array.label})" if len(arrays) > 1 else name
            with _naming(source):
                split_control_column(found, self._options)
                if file.size:
                    found.sizes = {"L": file.size}
                if file.control:
                    found.controls = {}
                    found.add(file.control)
                elif self._control is not None:
                    self._label(found, index, len(arrays))
                elif self.asked in found.controls:
                    kept = {
                        n: c for n, c in found.controls.items() if n == self.asked or not c.rank
                    }
                    found.controls = kept
                samples = Samples(found, self._options)
                self._spool.add(source, samples)
            reading = samples.arrangement
            notes = [*found.notes, reading.note, "Read columns as samples." * reading.in_columns]
            self.notes |= dict.fromkeys(filter(None, notes))
        self._position += 1

    def _label(self, found: Labelled, index: int, arrays: int) -> None:
        """The given values go one to a file, one to an array, or one to a sample."""
        given = self._given(found.sizes.get("L"))
        values = np.squeeze(given.whole())
        if values.ndim == 1 and len(values) == self._sources > 1:
            given = field_of(given.key, values[self._position, ...])
            self.notes["Gave each file one control value, in the natural order of names."] = None
        elif values.ndim == 1 and len(values) == arrays > 1:
            given = field_of(given.key, values[index, ...])
        elif values.ndim == 1 and self._sources > 1 and len(values) not in found.array.shape:
            # One list runs on through all the files.
            count = Samples(replace(found, controls={}), self._options).count
            if self._used + count > len(values):
                raise InputError(f"the {len(values)} control values run out within it")
            given = field_of(given.key, values[self._used : self._used + count])
            self._used, self._unused = self._used + count, len(values) - self._used - count
        found.controls = {names.control_named(given.name) or "control": given}
        self.asked = None

    def _given(self, size: int | None) -> Field:
        if not isinstance(self._control, str | os.PathLike):
            try:
                return field_of((), np.asarray(self._control, float))
            except (TypeError, ValueError):
                raise InputError("control must be a number or an array of numbers") from None
        path = Path(str(self._control).replace("{size}", str(size)))
        with _naming(str(path)), ExitStack() as closing:
            fields = [f for f in file_fields(path, closing, self._options) if f.rank]
            named = [f for f in fields if self.asked in (f.name, names.control_named(f.name))]
            named = named if self.asked else [f for f in fields if names.control_named(f.name)]
            if len(named or fields) != 1:
                raise InputError("it must hold one list of control values")
            (chosen,) = named or fields
            return replace(
                field_of((chosen.name or path.stem,), chosen.whole()), lines=chosen.lines
            )


def _bare_number(path: Path) -> float | None:
    """A file or folder called 2.25, and nothing else, can only be named for its control value."""
    parts: Sequence[str] = (path.stem, path.name, *path.parent.parts[:-3:-1])
    return next((float(part) for part in parts if re.fullmatch(r"-?\d+\.\d+", part)), None)


@contextmanager
def _naming(source: str) -> Iterator[None]:
    try:
        yield
    except InputError as fault:
        if str(fault).startswith(source):
            raise
        joint = "," if re.match(r"(line|sample|run|entry) ", str(fault)) else ":"
        raise InputError(f"{source}{joint} {fault}") from None
    except _UNREADABLE as fault:
        if isinstance(fault, OSError) and fault.errno in NO_ROOM:
            raise  # A full disk is no fault of the file.
        raise InputError(f"{source} cannot be read: {fault}") from fault
