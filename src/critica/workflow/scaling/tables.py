"""Curves from tables in files or in memory."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from critica import registry
from critica.contracts import Curves
from critica.ensemble.readers.curves.tables import read_tables
from critica.ensemble.readers.options import Assignments, Options, parse_assignments
from critica.errors import InputError
from critica.results import Reading

_COLUMNS = {2: ["size", "value"], 3: ["size", "control", "value"]}
_COLUMNS[4] = [*_COLUMNS[3], "error"]


def read_curves(
    subject: Any,
    observable: str | None = None,
    columns: Assignments = None,
    where: Assignments = None,
    reader: Any = None,
) -> tuple[Curves, Reading | None]:
    if isinstance(subject, Curves):
        return subject, None
    parts = parse_assignments("--columns", columns)
    if observable is not None and parts.setdefault("value", [observable]) != [observable]:
        raise InputError("--observable and --columns name two different values")
    if hasattr(subject, "to_dataframe"):
        unnamed = getattr(subject, "name", "") is None
        subject = (subject.rename("value") if unnamed else subject).to_dataframe().reset_index()
    elif isinstance(subject, np.ndarray) and subject.dtype.names is None and not columns:
        if subject.ndim != 2 or subject.shape[1] not in _COLUMNS:
            raise InputError(
                "an array needs the columns size, control, value and, if known, error; "
                f"this one has the shape {subject.shape}"
            )
        subject = pd.DataFrame(subject, columns=_COLUMNS[subject.shape[1]])
    sources = subject if isinstance(subject, list | tuple) else [subject]
    if not all(
        isinstance(s, str | os.PathLike | pd.DataFrame | Mapping | np.ndarray) for s in sources
    ):
        raise InputError("scale takes an ensemble, or tables as files, data frames or an array")
    options = Options(columns=parts, where=parse_assignments("--where", where))
    return read_tables(sources, registry.readers(reader), options)
