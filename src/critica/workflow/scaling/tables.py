"""Curves from tables in files or in memory."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from critica.contracts import Curves
from critica.ensemble.readers.tables import read_tables
from critica.errors import InputError

_COLUMNS = {2: ["size", "value"], 3: ["size", "control", "value"]}
_COLUMNS[4] = [*_COLUMNS[3], "error"]


def read_curves(subject: Any, observable: str | None) -> Curves:
    if isinstance(subject, Curves):
        return subject
    if hasattr(subject, "to_dataframe"):
        unnamed = getattr(subject, "name", "") is None
        subject = (subject.rename("value") if unnamed else subject).to_dataframe().reset_index()
    elif isinstance(subject, np.ndarray) and subject.dtype.names is None:
        if subject.ndim != 2 or subject.shape[1] not in _COLUMNS:
            raise InputError(
                "an array needs the columns size, control, value and, if known, error; "
                f"this one has the shape {subject.shape}"
            )
        subject = pd.DataFrame(subject, columns=_COLUMNS[subject.shape[1]])
    elif isinstance(subject, Mapping | np.ndarray):
        try:
            subject = pd.DataFrame(subject)
        except ValueError as fault:
            raise InputError(f"the columns do not make a table: {fault}") from None
    parts = subject if isinstance(subject, list | tuple) else [subject]
    if not all(isinstance(part, str | os.PathLike | pd.DataFrame) for part in parts):
        raise InputError("scale takes an ensemble, or tables as files, data frames or an array")
    return read_tables(parts, observable=observable)
