"""Tables of one quantity at several sizes: long or wide, in one file or in many."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from critica.contracts import Curves
from critica.ensemble.readers.contents import Readers, opened
from critica.ensemble.readers.curves.arrays import as_tables
from critica.ensemble.readers.curves.frames import FILE, Frame, frames_of
from critica.ensemble.readers.curves.points import PARTS, points_of
from critica.ensemble.readers.curves.series import pooled_rates
from critica.ensemble.readers.curves.settings import review_settings
from critica.ensemble.readers.options import Options, listed, option
from critica.ensemble.readers.paths import File, find_files
from critica.ensemble.readers.sheets import Table, in_memory
from critica.errors import InputError
from critica.results.reading import Reading

Notes = dict[str, None]


def read_tables(
    sources: Sequence[Any], readers: Readers, options: Options
) -> tuple[Curves, Reading]:
    """From files, folders, patterns or objects in memory, the curves and how they were read."""
    if unknown := options.columns.keys() - {*PARTS, "ignore"}:
        raise InputError(f"--columns takes {', '.join(PARTS)} and ignore, not {min(unknown)}")
    notes: Notes = {}
    frames = _selected(list(frames_of(_tables(sources, readers, notes))), options.where, notes)
    first, *others = parts = [points_of(frame, options.columns, notes) for frame in frames]
    for other in (other for other in others if other.subject != first.subject):
        keep = option("--where", file=first.frame.data[FILE].iloc[0])
        raise InputError(
            f"{first.frame.source} holds {first.subject}, but {other.frame.source} holds"
            f" {other.subject}; scale one quantity at a time, as with {keep}"
        )
    rows = pd.concat([part.rows for part in parts], ignore_index=True)
    spare = pd.concat([part.spare for part in parts], ignore_index=True)
    own = {name for part in parts for name in part.frame.own}
    ignored = {name for part in parts for name in part.ignored}
    settings, count = review_settings(rows, spare, own, ignored, first.frame), len(rows)
    if all("trials" in part.rows for part in parts):
        rows = pooled_rates(rows)
    curves = Curves(
        size=rows["size"].to_numpy(),
        control=rows["control"].to_numpy() if "control" in rows else None,
        value=rows["value"].to_numpy(),
        error=rows["error"].to_numpy(),
        name=first.name,
        control_name=first.control_name,
    )
    sizes = np.unique(curves.size).tolist()
    return curves, Reading(columns=first.said, sizes=sizes, rows=count, notes=[*notes, *settings])


def _tables(
    sources: Sequence[Any], readers: Readers, notes: Notes
) -> list[tuple[File | None, Table]]:
    objects = [source for source in sources if not isinstance(source, str | os.PathLike)]
    files = find_files(source for source in sources if isinstance(source, str | os.PathLike))
    tables: list[tuple[File | None, Table]] = []
    for source in [*objects, *files]:
        file = source if isinstance(source, File) else None
        if file and file.is_document:
            notes[f"Left out {file.path.name}, which is no table."] = None
            continue
        with opened(file.path if file else source, readers, notes) as arrays:
            if file and file.in_folder and all(array.lattice for array in arrays):
                notes[f"Left out {file.path.name}, which is a picture."] = None
                continue
            found = [in_memory(table) for table in as_tables(arrays, notes)]
        # Beside tables of data, a sheet of notes may hold a number or two.
        is_large = [min(table.shape[0], table.shape[1] - len(table.words)) > 1 for table in found]
        for table, is_kept in zip(found, is_large, strict=True):
            if is_kept or not any(is_large):
                tables.append((file, table))
            else:
                notes[f"Left out {table.label}, which is too small to be a table."] = None
    if not tables:
        raise InputError("no table was given")
    return tables


def _selected(frames: list[Frame], where: dict[str, list[str]], notes: Notes) -> list[Frame]:
    total = sum(len(frame.data) for frame in frames)
    for word, wanted in sorted(where.items(), key=lambda item: item[0] != FILE):
        kept = [frame.keeping(frame.called(word), wanted) for frame in frames]
        if not any(len(frame.data) for frame in kept):
            values = pd.unique(pd.concat([frame.data[frame.called(word)] for frame in frames]))
            raise InputError(
                f"no row has {word} = {listed(wanted)}; it takes: {listed(values, 20)}"
            )
        frames = [frame for frame in kept if len(frame.data)]
    if where:
        conditions = " and ".join(f"{name} = {' or '.join(v)}" for name, v in where.items())
        left = sum(len(frame.data) for frame in frames)
        notes[f"Kept the {left} of {total} rows that have {conditions}."] = None
    return frames
