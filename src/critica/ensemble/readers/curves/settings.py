"""Rows of different systems must not be pooled: a column that tells them apart is a question."""

from collections import defaultdict

import numpy as np
import pandas as pd

from critica.contracts import Array
from critica.ensemble.readers import names
from critica.ensemble.readers.curves.frames import BLOCK, FILE
from critica.ensemble.readers.curves.patterns import (
    count,
    follows_size,
    is_on_grid,
    is_setting,
    is_whole,
)
from critica.ensemble.readers.options import listed, normal, option, spelled
from critica.errors import InputError

# In error bars: what independent runs hardly reach, and what no underestimate explains.
_DISAGREEMENT, _CONTRADICTION = 4, 10


def review_settings(
    rows: pd.DataFrame, spare: pd.DataFrame, own: set[str], ignored: set[str], source: str
) -> list[str]:
    """Say what the ``spare`` columns are. The ``own`` ones are not from names or comments."""
    sizes = rows["size"].to_numpy()
    control = rows["control"].to_numpy() if "control" in rows else None
    point = [sizes] if control is None else [sizes, control]
    said, runs, suspects = defaultdict(list), [], [FILE, BLOCK]
    for name in (name for name in spare if name not in (FILE, BLOCK)):
        values = _comparable(spare[name])
        is_control = values.dtype.kind == "f" and names.control_named(name) and name != "P"
        kind, text = "Not used", f"column {name}" if name.isdigit() else name
        is_few = 2 * count(values) <= len(values)
        if count(values) == 1:
            kind, text = "Constant", f"{text} = {spelled(spare[name].iloc[0]).strip()}"
        elif name in ignored or names.numbers_runs(name):
            runs += [values] * (is_few or names.numbers_runs(name))
        elif names.is_bookkeeping(name):
            # More sweeps give the same value, but a later time need not.
            suspects[:0] = [name] * is_few
        elif follows_size(sizes, values) and (
            count(values) == count(sizes) or not (name in own or is_control)
        ):
            kind = "Set by the size"
        elif is_setting(sizes, control, values) or (
            is_control
            and control is not None
            and count(control, values) > count(control)
            and is_on_grid(sizes, values)
        ):
            raise _question(source, name, spare[name])
        if name and (name in own or is_control) and spare[name].notna().any():
            said[kind].append(text)
    notes = [f"{kind}: {listed(held, 12)}." for kind, held in said.items()]
    if not (repeats := len(rows) - count(*point)):
        return notes
    gaps, unexplained = _gaps(rows, point), len(rows) - count(*point, *runs)
    if unexplained and gaps.fillna(np.inf).quantile(0.75, "higher") > _DISAGREEMENT:
        for name in (name for name in suspects if name not in ignored):
            if 2 * (len(rows) - count(*point, *runs, _comparable(spare[name]))) < unexplained:
                raise _question(source, name, spare[name])
        if gaps.median() > _CONTRADICTION and not ignored & {FILE, BLOCK}:
            raise InputError(
                f"{source}: rows at one size and control value differ by about {gaps.median():.0f}"
                " error bars; add a column that tells their systems apart, or give"
                f" {option('--columns', ignore=BLOCK)} if they are all one"
            )
    return [*notes, f"Rows that repeat a point ({repeats}) count as independent runs."]


def _comparable(column: "pd.Series[float]") -> Array:
    """Numbers as they are, and a code for each text, however it was typed."""
    if column.dtype.kind == "f":
        return np.asarray(column)
    codes, words = pd.factorize(column, use_na_sentinel=False)
    return np.asarray(pd.factorize(np.array(list(map(normal, words)), object))[0][codes])


def _gaps(rows: pd.DataFrame, point: list[Array]) -> "pd.Series[float]":
    """The scatter of each point's repeats, in their error bars; NaN if they have none."""
    groups = rows.groupby(point)
    scatter, error = groups["value"].std(), groups["error"].mean()
    return (scatter / error[error > 0])[scatter > 0]


def _question(source: str, name: str, column: "pd.Series[float]") -> InputError:
    values = list(pd.unique(column))
    others = [option("--columns", ignore=name) + " if they are all one system"]
    if column.dtype.kind == "f" and len(values) > 2 and name != BLOCK:
        part = "size" if is_whole(np.asarray(column) - 1) else "control"
        others.append(option("--columns", **{part: name}) + f" if it is the {part}")
    return InputError(
        f"{source} holds curves for several values of {name} ({listed(values)}); keep one with"
        f" {option('--where', **{name: values[0]})}, or give {', or '.join(others)}"
    )
