"""Rows of different systems must not be pooled: a column that tells them apart is a question."""

from collections import defaultdict

import numpy as np
import pandas as pd

from critica.contracts import Array, Floats
from critica.ensemble.readers import names
from critica.ensemble.readers.curves.frames import BLOCK, FILE, Frame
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
_CORRELATED = "steps of one time series are not independent, and give errors that are too small"


def review_settings(
    rows: pd.DataFrame, spare: pd.DataFrame, own: set[str], ignored: set[str], frame: Frame
) -> list[str]:
    """Say what the ``spare`` columns are. The ``own`` ones are not from names or comments."""
    sizes = rows["size"].to_numpy()
    control = rows["control"].to_numpy() if "control" in rows else None
    point = [sizes] if control is None else [sizes, control]
    said, runs, suspects = defaultdict(list), [], [FILE, BLOCK]
    has_errors = bool((rows["error"] > 0).any())
    for name in (name for name in spare if name not in (FILE, BLOCK)):
        values = _comparable(spare[name])
        is_control = values.dtype.kind == "f" and names.control_named(name) and name != "P"
        kind, text = "Not used", f"column {name}" if name.isdigit() else name
        is_few = 2 * count(values) <= len(values)
        if count(values) == 1:
            kind, text = "Constant", f"{text} = {spelled(spare[name].iloc[0]).strip()}"
        elif name in ignored or (
            names.numbers_runs(name)
            and (names.numbers_disorder(name) or not (is_few and has_errors))
        ):
            runs += [values] * (is_few or names.numbers_runs(name))
        elif names.is_bookkeeping(name):
            # More sweeps give the same value; a later time or another sample need not.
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
            raise _question(frame, name, spare[name], sizes)
        if name and (name in own or is_control) and spare[name].notna().any():
            said[kind].append(text)
    notes = [f"{kind}: {listed(held, 12)}." for kind, held in said.items()]
    runs += [_comparable(spare[name]) for name in ignored & {FILE, BLOCK}]
    suspects = [name for name in suspects if name not in ignored and spare[name].nunique() > 1]
    alike = [sizes, *(run for run in runs if 2 * count(run) <= len(run))]
    for name in suspects if control is not None else ():
        rivals = _rival_curves(rows, _comparable(spare[name]), alike)
        if any(_disagree(curves, must_meet=name == FILE) for curves in rivals):
            raise _question(frame, name, spare[name], sizes)
        if rivals and name == FILE:
            notes.append(f"Pooled {listed(pd.unique(spare[FILE]))}, whose curves agree.")
    if not (repeats := len(rows) - count(*point)):
        return notes
    gaps, unexplained = _gaps(rows, point), len(rows) - count(*point, *runs)
    if unexplained and gaps.fillna(np.inf).quantile(0.75, "higher") > _DISAGREEMENT:
        for name in suspects:
            if 2 * (len(rows) - count(*point, *runs, _comparable(spare[name]))) < unexplained:
                raise _question(frame, name, spare[name], sizes)
        if gaps.median() > _CONTRADICTION and not ignored & {FILE, BLOCK}:
            raise InputError(
                f"{frame.source}: rows at one size and control value differ by about"
                f" {gaps.median():.0f} error bars; add a column that tells their systems apart, or"
                f" give {option('--columns', ignore=BLOCK)} if they are all one"
            )
    caveat = f"; {_CORRELATED}" * any(map(_may_be_time, ignored))
    return [*notes, f"Rows that repeat a point ({repeats}) count as independent runs{caveat}."]


def _may_be_time(name: str) -> bool:
    return name.isdigit() or (names.is_bookkeeping(name) and not names.numbers_runs(name))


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


def _rival_curves(rows: pd.DataFrame, origin: Array, alike: list[Array]) -> list[pd.DataFrame]:
    """Each set of ``alike`` rows that holds curves of several origins, with a row a point."""
    group = rows.groupby(alike, dropna=False).ngroup()
    points = rows.assign(group=group, origin=origin).groupby(["group", "origin", "control"])
    means = points[["value", "error"]].mean().reset_index()
    means = means[means.duplicated(["group", "origin"], keep=False)]
    means = means[means.groupby("group")["origin"].transform("nunique") > 1]
    return [curves for _, curves in means.groupby("group")]


def _disagree(curves: pd.DataFrame, must_meet: bool) -> bool:
    """Whether a curve strays from the finest one, or lies too far off to be compared with it."""
    origin = curves["origin"]
    steps = curves["control"].groupby(origin).diff().groupby(origin).median()
    is_finest = origin == steps.idxmin()
    x, y, dy = curves.loc[is_finest, ["control", "value", "error"]].to_numpy().T
    at, value, error = curves.loc[~is_finest, ["control", "value", "error"]].to_numpy().T
    right = np.searchsorted(x, at).clip(1, len(x) - 1)
    share = (at - x[right - 1]) / np.diff(x)[right - 1]
    # A chord misses a curve that bends; and where errors are missing, the bends show the noise.
    bends: Floats = np.pad(np.abs(np.diff(np.diff(y) / np.diff(x))), 1)
    slack = np.maximum(bends[right - 1], bends[right]) * np.abs((at - x[right]) * share) / 2
    noise = np.hypot(error, dy[right])
    noise[~(noise > 0)] = np.median(np.abs(np.diff(y, 2))) if len(y) > 2 else 0
    miss = np.abs(value - y[right - 1] - share * np.diff(y)[right - 1]) - slack
    strays = pd.Series(miss > _DISAGREEMENT * noise).where(np.abs(share - 0.5) < 2)
    shares = strays.astype(float).groupby(origin[~is_finest].to_numpy()).mean()
    return bool((shares > 0.25).any() or (must_meet and shares.isna().any()))


def _question(frame: Frame, name: str, column: "pd.Series[float]", sizes: Floats) -> InputError:
    values = list(pd.unique(column))
    others = [option("--columns", ignore=name) + " if they are all one system"]
    if _may_be_time(name):
        others[0] += f" ({_CORRELATED})"
    if column.dtype.kind == "f" and len(values) > 2 and name != BLOCK:
        part = "size" if is_whole(np.asarray(column) - 1) else "control"
        others.append(option("--columns", **{part: name}) + f" if it is the {part}")
    others += [frame.by_pattern] * (name == FILE and count(sizes) == 1)
    return InputError(
        f"{frame.source} holds curves for several values of {name} ({listed(values)}); keep one"
        f" with {option('--where', **{name: values[0]})}, or give {', or '.join(others)}"
    )
