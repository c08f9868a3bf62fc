"""The points that one frame holds, and the columns that had no part in them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from critica.contracts import Array
from critica.ensemble.readers import names
from critica.ensemble.readers.curves.frames import ENTRY, Frame
from critica.ensemble.readers.curves.roles import assign
from critica.ensemble.readers.curves.series import (
    binomial_errors,
    counts_in,
    listed_errors,
    with_rate,
)
from critica.ensemble.readers.curves.sizes import sizes_in
from critica.ensemble.readers.curves.wide import lengthened
from critica.errors import InputError

PARTS = ("size", "control", "value", "error", "trials")
_MOST_NAMED = 8  # rows


@dataclass(frozen=True)
class Points:
    """``rows`` has the numbers of each part, and ``columns`` the column that they came from."""

    frame: Frame
    columns: dict[str, str]
    rows: pd.DataFrame
    spare: pd.DataFrame
    ignored: list[str]

    @property
    def name(self) -> str:
        return self.columns["value"] if self.frame.has_header else "value"

    @property
    def control_name(self) -> str:
        name = self.columns.get("control", "")
        return names.control_named(name) or (name if name and not name.isdigit() else "control")

    @property
    def subject(self) -> str:
        against = self.control_name.lower() if "control" in self.columns else "size"
        return f"{self.name.lower()} against {against}"

    @property
    def said(self) -> dict[str, str]:
        """Each part's column, as a user would point to it."""
        frame = self.frame
        origin = "the header" if frame.is_wide else "names or comments"
        elsewhere = {
            "size": origin,
            "value": self.columns["value"],
            "error": "the value's own cell",
        }
        if self.columns.get("error") == ENTRY:
            elsewhere["error"] = "the second number at each point"

        def word(part: str, name: str) -> str:
            if name not in frame.own:
                return elsewhere.get(part, f"{name} in {origin}")
            return frame.label(name)

        said = {part: word(part, self.columns[part]) for part in PARTS[:4] if part in self.columns}
        return said | ({"error": "the binomial law"} if "trials" in self.rows else {})


def points_of(frame: Frame, columns: dict[str, list[str]], notes: dict[str, None]) -> Points:
    frame = frame if "size" in columns else lengthened(frame)
    counts, rate = counts_in(frame), None
    if "trials" in columns:
        if "value" not in columns:
            raise InputError("--columns trials=COLUMN needs value=COLUMN, for what was counted")
        counts = frame.called(columns["value"][-1]), frame.called(columns["trials"][-1])
    if counts:
        frame, rate = with_rate(frame, *counts)
    ignored = [frame.called(word) for word in columns.get("ignore", ())]
    asked = {part: frame.called(columns[part][-1]) for part in PARTS if part in columns}
    if len({*asked.values()}) < len(asked):
        raise InputError("--columns gives one column two parts")
    if counts and rate and asked.setdefault("value", rate) in (rate, counts[0]):
        asked["value"] = rate
    roles = assign(frame, asked, [*ignored, *(counts or ())])
    parts, used = roles.columns, {*roles.columns.values()}
    if counts and parts["value"] == rate and "error" not in parts:
        parts["trials"], used = counts[1], {*used, *counts}
        counted, trials = map(frame.label, counts)
        notes[f"The value is {counted} over the {trials} that were kept."] = None
    rows = pd.DataFrame({"error": np.full(len(frame.data), np.nan)})
    for part, name in parts.items():
        is_lattice = part == "size" and frame.is_text(name)
        rows[part] = sizes_in(frame, name) if is_lattice else frame.numbers(name, strict=True)
        if is_lattice and frame.data[name].nunique() > rows[part].nunique():
            used.remove(name)  # Lattices such as 8x8 and 8x16 share a size.
    if "trials" in rows:
        rows["error"] = binomial_errors(rows)
    is_list = ENTRY in frame.data and ENTRY not in ignored and not {"error", "trials"} & {*parts}
    if is_list and (errors := listed_errors(frame, rows)) is not None:
        is_first, parts["error"] = frame.numbers(ENTRY) == 0, ENTRY
        frame, rows = replace(frame, data=frame.data[is_first]), rows[is_first].assign(error=errors)
    present = _with_value(frame, rows, parts["value"], notes)
    notes |= dict.fromkeys(roles.notes)
    spare = frame.data[[name for name in frame.names if name not in (*used, ENTRY)]]
    return Points(frame, parts, rows[present], spare[present], [*ignored, *roles.measured])


def _with_value(frame: Frame, rows: pd.DataFrame, name: str, notes: dict[str, None]) -> Array:
    """Mark the rows that have a value, and name the others. Refuse one that cannot be right."""
    present = np.asarray(rows["value"].notna())
    if not present.any():
        raise InputError(f"{frame.source}: the column {name} is empty")
    faults = {
        "the size must be a whole number above zero": ~(rows["size"] > 0) | (rows["size"] % 1 != 0),
        "the control value is missing": ~np.isfinite(rows.get("control", 0)),
        "the value is infinite": np.isinf(rows["value"]),
        "the error is negative or infinite": (rows["error"] < 0) | np.isinf(rows["error"]),
    }
    for cause, wrong in faults.items():
        if (wrong & present).any():
            raise InputError(f"{frame.place(int(np.argmax(wrong & present)))}: {cause}")
    if len(blank := np.flatnonzero(~present)):
        points = rows.filter(["size", "control"]).iloc[blank[:_MOST_NAMED]].to_numpy()
        places = [
            f"{Path(frame.place(row)).name} (size {' at '.join(f'{x:g}' for x in point)})"
            for row, point in zip(blank.tolist(), points, strict=False)
        ]
        more = f"; and {len(blank) - len(places)} more" * (len(blank) > len(places))
        count = "1 row" if len(blank) == 1 else f"{len(blank)} rows"
        notes[f"Left out {count} with no value: {'; '.join(places)}{more}."] = None
    return present
